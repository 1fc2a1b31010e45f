import numpy as np
import statsmodels.formula.api as smf
from scipy import linalg, optimize, stats

from answers import right, wrong


@right("loss")
def loss_by_loop(b, X, y):
    return sum((target - row @ b) ** 2 for row, target in zip(X, y)) / len(y)


@wrong("loss", "sum of the squares", score=1, mistake="sum")
def loss_summed(b, X, y):
    return np.sum((y - X @ b) ** 2)


@wrong("loss", "Square first", score=0, mistake="squared-last")
def loss_squared_last(b, X, y):
    return np.mean(y - X @ b) ** 2


@wrong("loss", "no 1/2", score=1, mistake="halved")
def loss_halved(b, X, y):
    return np.mean((y - X @ b) ** 2) / 2


@wrong("loss", "root", score=1, mistake="root")
def loss_rooted(b, X, y):
    return np.sqrt(np.mean((y - X @ b) ** 2))


@wrong("loss", "number of rows", score=1, mistake="divisor")
def loss_over_the_columns(b, X, y):
    return np.sum((y - X @ b) ** 2) / len(b)


@wrong("loss", "root of the sum", score=1, mistake="norm")
def loss_by_norm(b, X, y):
    return np.linalg.norm(y - X @ b) / len(y)


@wrong("loss", "Square each", score=0, mistake="no-square")
def loss_unsquared(b, X, y):
    return np.mean(y - X @ b)


@wrong("loss", "brackets", score=0, mistake="brackets")
def loss_without_brackets(b, X, y):
    return np.mean(y - (X @ b) ** 2)


@wrong("loss", "count once", score=0, mistake="intercept-count")
def loss_with_the_intercept_twice(b, X, y):
    return np.mean((y - b[0] - X @ b) ** 2)


@wrong("loss", "fit nothing", score=0, mistake="fits-its-own")
def loss_at_the_minimum(b, X, y):
    b = np.linalg.lstsq(X, y)[0]
    return np.mean((y - X @ b) ** 2)


@wrong("loss", "absolute", score=0, mistake="absolute")
def loss_absolute(b, X, y):
    return np.mean(np.abs(y - X @ b))


@wrong("loss", "variance", score=0, mistake="variance")
def loss_as_a_variance(b, X, y):
    return np.var(y - X @ b)


@wrong("loss", "Only one row", score=0, mistake="one-row-only")
def loss_of_the_last_row(b, X, y):
    total = 0
    for i in range(len(y)):
        total = (y[i] - np.dot(X[i], b)) ** 2
    return total / len(y)


@right("gradient_descent")
def descent_by_finite_differences(X, y, rate, n_steps):
    def mse(b):
        return np.mean((y - X @ b) ** 2)

    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b = b - rate * np.array([(mse(b + h) - mse(b - h)) / 2e-4 for h in 1e-4 * np.eye(len(b))])
    return list(b)


@wrong("gradient_descent", "half as long", score=1.5, mistake="half-steps")
def descent_without_the_two(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b += rate * X.T @ (y - X @ b) / len(y)
    return b


@wrong("gradient_descent", "uphill", score=0, mistake="uphill")
def descent_uphill(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b -= rate * 2 * X.T @ (y - X @ b) / len(y)
    return b


@wrong("gradient_descent", "afresh", score=0, mistake="stale-residuals")
def descent_with_stale_residuals(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    residuals = y - X @ b
    for _ in range(n_steps):
        b += rate * 2 * X.T @ residuals / len(y)
    return b


@wrong("gradient_descent", "array of floats", score=0, mistake="whole-numbers")
def descent_in_an_integer_array(X, y, rate, n_steps):
    b = np.array([0] * X.shape[1])
    for _ in range(n_steps):
        b[:] = b + 2 * rate * X.T @ (y - X @ b) / len(y)
    return b


@wrong("gradient_descent", "too long", score=1, mistake="sum-gradient")
def descent_on_the_sum(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b += 2 * rate * X.T @ (y - X @ b)
    return b


@wrong("gradient_descent", "2/n", score=1, mistake="no-factor")
def descent_without_a_factor(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b += rate * X.T @ (y - X @ b)
    return b


@wrong("gradient_descent", "number of rows", score=1, mistake="divided-by-columns")
def descent_over_the_columns(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b += 2 * rate * X.T @ (y - X @ b) / len(b)
    return b


@wrong("gradient_descent", "too short", score=1, mistake="gradient-over-n-twice")
def descent_averaged_twice(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b += 2 * rate / len(y) * np.mean(X.T * (y - X @ b), axis=1)
    return b


@wrong("gradient_descent", "too few", score=1.5, mistake="step-too-few")
def descent_counting_from_one(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(1, n_steps):
        b += 2 * rate * X.T @ (y - X @ b) / len(y)
    return b


@wrong("gradient_descent", "too many", score=1.5, mistake="step-too-many")
def descent_with_a_step_more(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps + 1):
        b += 2 * rate * X.T @ (y - X @ b) / len(y)
    return b


@wrong("gradient_descent", "inside your loop", score=0, mistake="single-step")
def descent_returning_early(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b += 2 * rate * X.T @ (y - X @ b) / len(y)
        return b


@wrong("gradient_descent", "are equal", score=0, mistake="one-gradient-for-all")
def descent_without_an_axis(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b += 2 * rate * np.mean(X.T * (y - X @ b))
    return b


@wrong("gradient_descent", "the minimum", score=0, mistake="jumps-to-minimum")
def descent_in_one_jump(X, y, rate, n_steps):
    return np.linalg.solve(X.T @ X, X.T @ y)


@wrong("gradient_descent", "whole gradient", score=1.5, mistake="one-at-a-time")
def descent_column_by_column(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        for j in range(len(b)):
            b[j] += 2 * rate * np.mean(X[:, j] * (y - X @ b))
    return b


@wrong("gradient_descent", "replaces", score=0, mistake="step-replaces-b")
def descent_overwriting(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b = 2 * rate * X.T @ (y - X @ b) / len(y)
    return b


@wrong("gradient_descent", "from zeros", score=0, mistake="start-not-zero")
def descent_from_a_random_start(X, y, rate, n_steps):
    b = np.random.normal(size=X.shape[1])
    for _ in range(n_steps):
        b += 2 * rate * X.T @ (y - X @ b) / len(y)
    return b


@wrong("gradient_descent", "another `rate`", score=0, mistake="rate-ignored")
def descent_without_the_rate(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b += 2 * X.T @ (y - X @ b) / len(y)
    return b


@right("ols")
def ols_by_qr(X, y):
    q, r = linalg.qr(X, mode="economic")
    return linalg.solve_triangular(r, q.T @ y)


@right("ols")
def ols_by_inverse(X, y):
    return np.linalg.inv(X.T @ X) @ X.T @ y


@right("ols")
def ols_by_optimiser(X, y):
    return optimize.minimize(lambda b: np.mean((y - X @ b) ** 2), np.zeros(X.shape[1])).x


@right("ols")
def ols_with_a_convenience_of_statsmodels(X, y):
    import statsmodels.api as sm

    return np.linalg.pinv(sm.add_constant(X[:, 1:])) @ y


@wrong("ols", "each column on its own", score=0, mistake="columns-fitted-apart")
def ols_column_by_column(X, y):
    return np.array([x @ y / (x @ x) for x in X.T])


@wrong("ols", "already holds the constant", score=0)
def ols_with_a_second_constant(X, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y)[0]


@wrong("ols", "We regress `y` on `X`", score=0, mistake="backwards")
def ols_backwards(X, y):
    return np.linalg.lstsq(y[:, None], X)[0].ravel()


@wrong("ols", "a penalty", score=0)
def ols_with_a_ridge(X, y):
    return np.linalg.solve(X.T @ X + 0.01 * np.eye(X.shape[1]), X.T @ y)


@wrong("ols", "statsmodels", score=0)
def ols_by_statsmodels(X, y):
    import statsmodels.api as sm

    return sm.OLS(y, X).fit().params


@wrong("ols", "sklearn", score=0)
def ols_by_sklearn(X, y):
    from sklearn.linear_model import LinearRegression

    return LinearRegression(fit_intercept=False).fit(X, y).coef_


@wrong("ols", "second column of ones", score=1, mistake="second-constant")
def ols_with_a_second_constant_left_out(X, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y)[0][1:]


@wrong("ols", "each column on its own", score=0, mistake="columns-fitted-apart")
def ols_by_simple_slopes(X, y):
    slopes = np.array([np.polyfit(column, y, 1)[0] for column in X.T[1:]])
    return np.append(y.mean() - X[:, 1:].mean(axis=0) @ slopes, slopes)


@wrong("ols", "fixed number of steps", score=0, mistake="does-not-converge")
def ols_by_a_thousand_steps(X, y):
    b = np.zeros(X.shape[1])
    for _ in range(1000):
        b += 0.1 * 2 * X.T @ (y - X @ b) / len(y)
    return b


@wrong("ols", "four things", score=0, mistake="whole-lstsq-result")
def ols_with_all_of_lstsq(X, y):
    return np.linalg.lstsq(X, y)


@wrong("ols", "entry by entry", score=0, mistake="entrywise-inverse")
def ols_by_reciprocals(X, y):
    return (X.T @ X) ** -1.0 @ X.T @ y


@wrong("ols", "inverse missing", score=0, mistake="not-solved")
def ols_without_the_inverse(X, y):
    return X.T @ X @ X.T @ y


@wrong("ols", "taken twice", score=0, mistake="not-solved")
def ols_inverted_twice(X, y):
    return np.linalg.solve(np.linalg.inv(X.T @ X), X.T @ y)


@wrong("ols", "right-hand side", score=0, mistake="not-solved")
def ols_as_the_right_hand_side(X, y):
    return X.T @ y


@wrong("ols", "come first", score=1, mistake="constant-last")
def ols_with_the_intercept_last(X, y):
    means = X[:, 1:].mean(axis=0)
    slopes = np.linalg.lstsq(X[:, 1:] - means, y)[0]
    return np.append(slopes, y.mean() - means @ slopes)


@wrong("ols", "Centring", score=1, mistake="intercept-lost")
def ols_after_centring(X, y):
    return np.linalg.lstsq(X - X.mean(axis=0), y - y.mean())[0]


@wrong("ols", "standardised", score=0, mistake="left-standardised")
def ols_left_standardised(X, y):
    Z = X.copy()
    Z[:, 1:] = (X[:, 1:] - X[:, 1:].mean(0)) / X[:, 1:].std(0)
    Q, R = np.linalg.qr(Z)
    return np.linalg.solve(R, Q.T @ y)


@wrong("ols", "square matrix", score=0, mistake="square-matrix")
def ols_with_a_star(X, y):
    Q, R = np.linalg.qr(X)
    return np.linalg.inv(X.T @ X) * (X.T @ y)


@right("partial_out")
def partial_out_by_projection(y, d, W):
    annihilator = np.eye(len(y)) - W @ np.linalg.pinv(W)
    y_rest, d_rest = annihilator @ y, annihilator @ d
    return y_rest, d_rest, np.polyfit(d_rest, y_rest, 1)[0]


@wrong("partial_out", "Turn it round", score=1, mistake="d-on-y")
def partial_out_backwards(y, d, W):
    y_rest, d_rest = (v - W @ np.linalg.lstsq(W, v)[0] for v in (y, d))
    return y_rest, d_rest, y_rest @ d_rest / (y_rest @ y_rest)


@wrong("partial_out", "Nothing has been taken out", score=0, mistake="not-partialled")
def partial_out_of_y_alone(y, d, W):
    y_rest = y - W @ np.linalg.lstsq(W, y)[0]
    return y_rest, d, np.polyfit(d, y_rest, 1)[0]


@wrong("partial_out", "changes its argument `y`", score=1.5, mistake="changes-argument")
def partial_out_in_place(y, d, W):
    d = d - W @ np.linalg.lstsq(W, d)[0]
    y -= W @ np.linalg.lstsq(W, y)[0]
    return y, d, y @ d / (d @ d)


@wrong("partial_out", "same divisor", score=1, mistake="two-divisors")
def partial_out_with_two_divisors(y, d, W):
    y_rest, d_rest = (v - W @ np.linalg.lstsq(W, v)[0] for v in (y, d))
    return y_rest, d_rest, np.cov(y_rest, d_rest)[0, 1] / np.var(d_rest)


def _rest(v, W):
    return v - W @ np.linalg.lstsq(W, v)[0]


def _with_slope(y_rest, d_rest):
    return y_rest, d_rest, y_rest @ d_rest / (d_rest @ d_rest)


@right("partial_out")
def partial_out_with_the_outcome_whole(y, d, W):
    d_rest = _rest(d, W)
    return [_rest(y, W), d_rest, np.linalg.lstsq(d_rest[:, None], y)[0]]


@wrong("partial_out", "what is left", score=0, mistake="fitted-values")
def partial_out_keeping_the_fits(y, d, W):
    return _with_slope(*(W @ np.linalg.lstsq(W, v)[0] for v in (y, d)))


@wrong("partial_out", "minus its fit", score=0, mistake="fit-minus-value")
def partial_out_negated(y, d, W):
    return _with_slope(*(W @ np.linalg.lstsq(W, v)[0] - v for v in (y, d)))


@wrong("partial_out", "constant alone", score=0, mistake="only-centred")
def partial_out_by_centring(y, d, W):
    return _with_slope(y - y.mean(), d - d.mean())


@wrong("partial_out", "comes first", score=0, mistake="swapped")
def partial_out_swapped(y, d, W):
    return _with_slope(_rest(d, W), _rest(y, W))


@wrong("partial_out", "each need", score=0, mistake="one-fit-for-both")
def partial_out_with_one_fit(y, d, W):
    b = np.linalg.lstsq(W, y)[0]
    return _with_slope(y - W @ b, d - W @ b)


@wrong("partial_out", "all the columns", score=0, mistake="constant-dropped")
def partial_out_without_the_constant(y, d, W):
    return _with_slope(_rest(y, W[:, 1:]), _rest(d, W[:, 1:]))


@wrong("partial_out", "without `d`", score=0, mistake="long-residuals")
def partial_out_of_everything(y, d, W):
    return _with_slope(_rest(y, np.column_stack([W, d])), _rest(d, W))


@wrong("partial_out", "correlation", score=1, mistake="correlation")
def partial_out_with_a_correlation(y, d, W):
    y_rest, d_rest = _rest(y, W), _rest(d, W)
    return y_rest, d_rest, np.corrcoef(y_rest, d_rest)[0, 1]


@wrong("partial_out", "`d` itself", score=1, mistake="slope-on-raw-d")
def partial_out_with_the_slope_on_d(y, d, W):
    y_rest, d_rest = _rest(y, W), _rest(d, W)
    return y_rest, d_rest, np.polyfit(d, y_rest, 1)[0]


@wrong("partial_out", "intercept", score=1, mistake="slope-is-zero")
def partial_out_with_the_intercept(y, d, W):
    y_rest, d_rest = _rest(y, W), _rest(d, W)
    return y_rest, d_rest, np.polyfit(d_rest, y_rest, 1)[1]


@right("ols_se")
def se_by_pseudo_inverse(X, y):
    weights = np.linalg.pinv(X)
    return np.std(y - X @ weights @ y, ddof=X.shape[1]) * np.linalg.norm(weights, axis=1)


@wrong("ols_se", "which here is n.", score=1.5, mistake="degrees-of-freedom")
def se_over_n(X, y):
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    return np.sqrt(np.mean(residuals**2) * np.diag(np.linalg.inv(X.T @ X)))


@wrong("ols_se", "which here is n − 2", score=1.5, mistake="degrees-of-freedom")
def se_over_n_less_two(X, y):
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    return np.sqrt(residuals @ residuals / (len(y) - 2) * np.diag(np.linalg.inv(X.T @ X)))


@wrong("ols_se", "variances", score=1, mistake="variances")
def se_without_the_root(X, y):
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    return residuals.var(ddof=X.shape[1]) * np.diag(np.linalg.inv(X.T @ X))


@wrong("ols_se", "entry by entry", score=0, mistake="reciprocals")
def se_by_reciprocals(X, y):
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    return np.sqrt(residuals.var(ddof=X.shape[1]) / np.diag(X.T @ X))


def _s2(X, y):
    return _rest(y, X).var(ddof=X.shape[1])


def _diagonal(X):
    return np.diag(np.linalg.inv(X.T @ X))


@wrong("ols_se", "once too often", score=0, mistake="n-twice")
def se_over_root_n(X, y):
    return np.sqrt(_s2(X, y) * _diagonal(X) / len(y))


@wrong("ols_se", "too large", score=0, mistake="root-n-too-large")
def se_from_mean_products(X, y):
    return np.sqrt(_s2(X, y) * np.diag(np.linalg.inv(X.T @ X / len(y))))


@wrong("ols_se", "coefficients", score=0, mistake="coefficients")
def se_that_are_coefficients(X, y):
    return np.linalg.lstsq(X, y)[0]


@wrong("ols_se", "cancel", score=0, mistake="residuals-cancel")
def se_squared_last(X, y):
    return np.sqrt(_rest(y, X).sum() ** 2 / (len(y) - X.shape[1]) * _diagonal(X))


@wrong("ols_se", "are robust", score=0, mistake="robust")
def se_that_are_robust(X, y):
    n, k = X.shape
    return np.sqrt(np.linalg.pinv(X) ** 2 @ _rest(y, X) ** 2 * n / (n - k))


@wrong("ols_se", "is missing", score=0, mistake="no-noise")
def se_without_the_noise(X, y):
    return np.sqrt(_diagonal(X))


@wrong("ols_se", "Divide it", score=0, mistake="no-divisor")
def se_from_the_sum(X, y):
    return np.sqrt(np.sum(_rest(y, X) ** 2) * _diagonal(X))


@wrong("ols_se", "Invert it", score=0, mistake="not-inverted")
def se_without_the_inverse(X, y):
    return np.sqrt(_s2(X, y) * np.diag(X.T @ X))


@wrong("ols_se", "s² where s", score=0, mistake="s-squared")
def se_with_the_variance_outside(X, y):
    return _s2(X, y) * np.sqrt(_diagonal(X))


@wrong("ols_se", "s where s²", score=0, mistake="s-not-squared")
def se_with_the_deviation_inside(X, y):
    return np.sqrt(_rest(y, X).std(ddof=X.shape[1]) * _diagonal(X))


@wrong("ols_se", "spread of `y`", score=0, mistake="spread-of-y")
def se_from_the_outcome(X, y):
    return np.sqrt(y.var(ddof=X.shape[1]) * _diagonal(X))


@wrong("ols_se", "brackets", score=0, mistake="divisor-without-brackets")
def se_without_brackets(X, y):
    n, k = X.shape
    inv = np.linalg.inv(X.T @ X)
    e = y - X @ (inv @ X.T @ y)
    s2 = sum(e**2) / n - k
    return np.array([np.sqrt(s2 * inv[j, j]) for j in range(k)])


@right("robust_se")
def robust_by_loop(X, y):
    n, k = X.shape
    bread = np.linalg.inv(X.T @ X)
    residuals = y - X @ bread @ X.T @ y
    meat = sum(e**2 * np.outer(row, row) for e, row in zip(residuals, X))
    return np.sqrt(np.diag(bread @ meat @ bread) * n / (n - k))


@wrong("robust_se", "HC0", score=2, mistake="hc0")
def robust_without_correction(X, y):
    weights = np.linalg.pinv(X)
    return np.sqrt(weights**2 @ (y - X @ weights @ y) ** 2)


@wrong("robust_se", "Only the factor", score=2, mistake="factor")
def robust_corrected_outside_the_root(X, y):
    n, k = X.shape
    weights = np.linalg.pinv(X)
    return np.sqrt(weights**2 @ (y - X @ weights @ y) ** 2) * n / (n - k)


@wrong("robust_se", "coverage of your 95% intervals", score=0, mistake="classical")
def robust_that_is_classical(X, y):
    n, k = X.shape
    bread = np.linalg.inv(X.T @ X)
    residuals = y - X @ bread @ X.T @ y
    meat = X.T @ X * np.mean(residuals**2)
    return np.sqrt(np.diag(bread @ meat @ bread) * n / (n - k))


def _sandwich(X, squares):
    return np.sqrt(np.linalg.pinv(X) ** 2 @ squares)


@wrong("robust_se", "HC2", score=2, mistake="hc2")
def robust_by_leverage(X, y):
    leverage = np.diag(X @ np.linalg.pinv(X))
    return _sandwich(X, _rest(y, X) ** 2 / (1 - leverage))


@wrong("robust_se", "HC3", score=2, mistake="hc3")
def robust_by_leverage_squared(X, y):
    leverage = np.diag(X @ np.linalg.pinv(X))
    return _sandwich(X, (_rest(y, X) / (1 - leverage)) ** 2)


@wrong("robust_se", "not `*`", score=0, mistake="entrywise-sandwich")
def robust_entry_by_entry(X, y):
    n, k = X.shape
    bread, meat = np.linalg.inv(X.T @ X), X.T * _rest(y, X) ** 2 @ X
    return np.sqrt(np.diag(bread * meat * bread) * n / (n - k))


@wrong("robust_se", "exactly once", score=0, mistake="power-of-residuals")
def robust_squared_twice(X, y):
    n, k = X.shape
    bread, scores = np.linalg.inv(X.T @ X), X * _rest(y, X)[:, None] ** 2
    return np.sqrt(np.diag(bread @ scores.T @ scores @ bread) * n / (n - k))


@wrong("robust_se", "by a constant", score=0, mistake="not-the-residuals")
def robust_from_the_outcome(X, y):
    return _sandwich(X, y**2 * len(X) / (len(X) - X.shape[1]))


@wrong("robust_se", "np.outer", score=0, mistake="inner-product")
def robust_by_inner_products(X, y):
    n, k = X.shape
    inv = np.linalg.inv(X.T @ X)
    e = y - X @ (inv @ X.T @ y)
    meat = sum(e[i] ** 2 * X[i] @ X[i].T for i in range(n))
    V = n / (n - k) * meat * inv @ inv
    return np.sqrt(V.diagonal())


@right("coverage")
def coverage_with_a_look_at_the_shape(draw, se, truth, rng, n_sims):
    hits = np.zeros(draw(rng)[0].shape[1])
    for _ in range(n_sims):
        X, y = draw(rng)
        low, high = stats.norm.interval(0.95, np.linalg.pinv(X) @ y, se(X, y))
        hits += (low < truth) & (truth < high)
    return hits / n_sims


@wrong("coverage", score=0)
def coverage_with_one_world_too_many(draw, se, truth, rng, n_sims):
    worlds = [draw(rng) for _ in range(n_sims + 1)]
    hits = [abs(np.linalg.lstsq(X, y)[0] - truth) < 1.96 * se(X, y) for X, y in worlds]
    return np.sum(hits, axis=0) / n_sims


@wrong("coverage", "one fresh world", score=0, mistake="draw-count")
def coverage_in_one_world(draw, se, truth, rng, n_sims):
    X, y = draw(rng)
    hits = [abs(np.linalg.lstsq(X, y)[0] - truth) < 1.96 * se(X, y) for _ in range(n_sims)]
    return np.mean(hits, axis=0)


@wrong("coverage", "both ends", score=0, mistake="one-end")
def coverage_without_abs(draw, se, truth, rng, n_sims):
    worlds = [draw(rng) for _ in range(n_sims)]
    return np.mean([np.linalg.lstsq(X, y)[0] - truth < 1.96 * se(X, y) for X, y in worlds], axis=0)


def _fits(draw, se, rng, n_sims):
    """The estimates and the standard errors, with a row for each world."""
    worlds = [draw(rng) for _ in range(n_sims)]
    return np.swapaxes([(np.linalg.lstsq(X, y)[0], se(X, y)) for X, y in worlds], 0, 1)


@right("coverage")
def coverage_by_t_statistics(draw, se, truth, rng, n_sims):
    b, ses = _fits(draw, se, rng, n_sims)
    return list(1 - np.mean(abs(b - truth) / ses > 1.96, axis=0))


@wrong("coverage", "misses", score=1, mistake="misses")
def coverage_of_misses(draw, se, truth, rng, n_sims):
    b, ses = _fits(draw, se, rng, n_sims)
    return np.mean(abs(b - truth) > 1.96 * ses, axis=0)


@wrong("coverage", "counts", score=1, mistake="counts")
def coverage_counted(draw, se, truth, rng, n_sims):
    b, ses = _fits(draw, se, rng, n_sims)
    return np.sum(abs(b - truth) < 1.96 * ses, axis=0)


@wrong("coverage", "±1 standard", score=0, mistake="one-se")
def coverage_of_one_error(draw, se, truth, rng, n_sims):
    b, ses = _fits(draw, se, rng, n_sims)
    return np.mean(abs(b - truth) < ses, axis=0)


@wrong("coverage", "about ±2", score=1, mistake="other-width")
def coverage_of_two_errors(draw, se, truth, rng, n_sims):
    b, ses = _fits(draw, se, rng, n_sims)
    return np.mean(abs(b - truth) < 2 * ses, axis=0)


@wrong("coverage", "Every interval", score=0, mistake="always-covers")
def coverage_of_either_end(draw, se, truth, rng, n_sims):
    b, ses = _fits(draw, se, rng, n_sims)
    return np.mean((b - 1.96 * ses < truth) | (truth < b + 1.96 * ses), axis=0)


@wrong("coverage", "all the intervals", score=0, mistake="all-at-once")
def coverage_of_all_together(draw, se, truth, rng, n_sims):
    hits = np.zeros(len(truth))
    for b, ses in zip(*_fits(draw, se, rng, n_sims)):
        hits += np.all(abs(b - truth) < 1.96 * ses)
    return hits / n_sims


@wrong("coverage", "overwrite", score=0, mistake="last-world-only")
def coverage_overwritten(draw, se, truth, rng, n_sims):
    for b, ses in zip(*_fits(draw, se, rng, n_sims)):
        hits = abs(b - truth) < 1.96 * ses
    return hits / n_sims


@wrong("coverage", "√n", score=0, mistake="se-over-root-n")
def coverage_over_root_n(draw, se, truth, rng, n_sims):
    hits = []
    for _ in range(n_sims):
        X, y = draw(rng)
        hits.append(abs(np.linalg.lstsq(X, y)[0] - truth) < 1.96 * se(X, y) / np.sqrt(len(y)))
    return np.mean(hits, axis=0)


@wrong("coverage", "You square", score=0, mistake="se-squared")
def coverage_with_variances(draw, se, truth, rng, n_sims):
    b, ses = _fits(draw, se, rng, n_sims)
    return np.mean(abs(b - truth) < 1.96 * ses**2, axis=0)


@wrong("coverage", "on trial", score=0, mistake="se-count")
def coverage_of_its_own_errors(draw, se, truth, rng, n_sims):
    b, ses = _fits(draw, lambda X, y: np.sqrt(_s2(X, y) * _diagonal(X)), rng, n_sims)
    return np.mean(abs(b - truth) < 1.96 * ses, axis=0)


@wrong("coverage", "`rng` argument", score=1.5, mistake="other-generator")
def coverage_with_its_own_generator(draw, se, truth, rng, n_sims):
    b, ses = _fits(draw, se, np.random.default_rng(), n_sims)
    return np.mean(abs(b - truth) < 1.96 * ses, axis=0)


@right("schooling_and_iq")
def iq_by_hand(card):
    men = card[card["iq"].notna()].assign(one=1, square=lambda t: t["experience"] ** 2)
    short = ["education", "one", "experience", "square", "black", "south", "urban"]
    return [np.linalg.lstsq(men[c], men["log_wage"])[0][0] for c in (short, [*short, "iq"])]


@wrong("schooling_and_iq", "different men", score=0, mistake="different-rows")
def iq_on_different_rows(card):
    import statsmodels.formula.api as smf

    formula = "log_wage ~ education + experience + I(experience**2) + black + south + urban"
    return [smf.ols(f, card).fit().params["education"] for f in (formula, formula + " + iq")]


@wrong("schooling_and_iq", "any column", score=0, mistake="dropped-everything")
def iq_after_dropping_everything(card):
    import statsmodels.formula.api as smf

    formula = "log_wage ~ education + experience + I(experience**2) + black + south + urban"
    men = card.dropna()
    return [smf.ols(f, men).fit().params["education"] for f in (formula, formula + " + iq")]


def _two_fits(men, terms="experience + I(experience**2)"):
    import statsmodels.formula.api as smf

    formula = f"log_wage ~ education + {terms} + black + south + urban"
    return [smf.ols(f, men).fit().params for f in (formula, formula + " + iq")]


@wrong("schooling_and_iq", "with zeros", score=0, mistake="filled-with-zeros")
def iq_filled_with_zeros(card):
    return [b["education"] for b in _two_fits(card.fillna({"iq": 0}))]


@wrong("schooling_and_iq", "with the mean", score=0, mistake="filled-with-mean")
def iq_filled_with_the_mean(card):
    return [b["education"] for b in _two_fits(card.fillna({"iq": card["iq"].mean()}))]


@wrong("schooling_and_iq", "`I(...)`", score=0, mistake="no-square")
def iq_without_the_square(card):
    return [
        b["education"] for b in _two_fits(card.dropna(subset="iq"), "experience + experience**2")
    ]


@wrong("schooling_and_iq", "only its square", score=0, mistake="only-the-square")
def iq_with_only_the_square(card):
    return [b["education"] for b in _two_fits(card.dropna(subset="iq"), "I(experience**2)")]


@wrong("schooling_and_iq", "no constant", score=0, mistake="no-constant")
def iq_without_a_constant(card):
    return [
        b["education"]
        for b in _two_fits(card.dropna(subset="iq"), "experience + I(experience**2) - 1")
    ]


@wrong("schooling_and_iq", "comes first", score=0, mistake="iq-first")
def iq_in_reverse(card):
    return [b["education"] for b in _two_fits(card.dropna(subset="iq"))][::-1]


@wrong("schooling_and_iq", "of `iq`", score=0, mistake="coefficient-of-iq")
def iq_for_education(card):
    short, long = _two_fits(card.dropna(subset="iq"))
    return short["education"], long["iq"]


@wrong("schooling_and_iq", "intercepts", score=0, mistake="intercepts")
def iq_by_position(card):
    return [b.iloc[0] for b in _two_fits(card.dropna(subset="iq"))]


@wrong("schooling_and_iq", "rounded", score=0, mistake="rounded")
def iq_rounded(card):
    return [round(b["education"], 3) for b in _two_fits(card.dropna(subset="iq"))]


@wrong("schooling_and_iq", "stays the same", score=0, mistake="ignores-the-table")
def iq_typed_in(card):
    return 0.075843, 0.069265


@wrong("schooling_and_iq", "not a power", score=0, mistake="no-square")
def iq_with_a_caret(card):
    men = card.dropna(subset="iq").assign(square=lambda rows: rows["experience"] ^ 2)
    return [b["education"] for b in _two_fits(men, "experience + square")]


@wrong("ols_se", mistake="not-the-residuals")
def fitted_for_residuals(X, y):
    n, k = X.shape
    A = np.linalg.inv(X.T @ X)
    e = X @ A @ X.T @ y
    s2 = e @ e / (n - k)
    return np.sqrt(s2 * A.diagonal())


@wrong("robust_se", mistake="residuals-cancel")
def outer_of_residuals(X, y):
    n, k = X.shape
    A = np.linalg.inv(X.T @ X)
    e = y - X @ A @ X.T @ y
    meat = X.T @ np.outer(e, e) @ X
    return np.sqrt(np.diag(A @ meat @ A) * n / (n - k))


@wrong("robust_se", mistake="one-inverse")
def one_slice_of_bread(X, y):
    n, k = X.shape
    A = np.linalg.inv(X.T @ X)
    e = y - X @ A @ X.T @ y
    meat = X.T @ np.diag(e**2) @ X
    return np.sqrt(np.diag(A @ meat) * n / (n - k))


@wrong("coverage", mistake="covers-zero")
def covers_zero(draw, se, truth, rng, n_sims):
    hits = []
    for _ in range(n_sims):
        X, y = draw(rng)
        b = np.linalg.lstsq(X, y)[0]
        half = 1.96 * se(X, y)
        hits.append((b - half <= 0) & (b + half >= 0))
    return np.mean(hits, axis=0)


@wrong("schooling_and_iq", mistake="logarithm-twice")
def logs_twice(card):
    d = card[card.iq.notna()]
    f = "np.log(log_wage) ~ education + experience + np.square(experience) + black + south + urban"
    return smf.ols(f, d).fit().params["education"], smf.ols(f + " + iq", d).fit().params[
        "education"
    ]


@wrong("partial_out", score=0, mistake="long-coefficients")
def partial_out_by_the_long_fit(y, d, W):
    b = np.linalg.lstsq(np.column_stack([W, d]), y)[0]
    return _with_slope(y - W @ b[:-1], _rest(d, W))


def _schooling_with(card, terms="", added=" + iq"):
    short = "log_wage ~ education + experience + I(experience**2) + black + south + urban" + terms
    men = card.dropna(subset="iq")
    return [smf.ols(formula, men).fit().params["education"] for formula in (short, short + added)]


@wrong("schooling_and_iq", score=0, mistake="iq-never-added")
def iq_in_neither_fit(card):
    return _schooling_with(card, added="")


@wrong("schooling_and_iq", "`urban`", score=0, mistake="control-missing")
def iq_without_urban(card):
    return _schooling_with(card, " - urban")


@wrong("gradient_descent", "stay at zero", score=0, mistake="never-moves")
def descent_that_stores_no_step(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b + 2 * rate * X.T @ (y - X @ b) / len(y)
    return b


@wrong("robust_se", "not squared", score=0, mistake="residuals-cancel")
def robust_with_unsquared_residuals(X, y):
    n, k = X.shape
    bread = np.linalg.inv(X.T @ X)
    return np.sqrt(np.diag(bread @ (X.T * (y - X @ bread @ X.T @ y)) @ X @ bread) * n / (n - k))


@wrong("robust_se", "NaN", score=0)
def robust_with_an_unbracketed_factor(X, y):
    n, k = X.shape
    return _sandwich(X, (n / n - k) * _rest(y, X) ** 2)


@wrong("robust_se", "single number", score=0)
def robust_as_the_size_of_the_noise(X, y):
    return np.sqrt(_s2(X, y))


@wrong("coverage", "and then its `y`", score=0, mistake="se-arguments")
def coverage_with_the_estimate_for_y(draw, se, truth, rng, n_sims):
    b, ses = _fits(draw, lambda X, y: se(X, np.linalg.lstsq(X, y)[0]), rng, n_sims)
    return np.mean(abs(b - truth) < 1.96 * ses, axis=0)


@wrong("coverage", "its own `se(X, y)`", score=0)
def coverage_with_the_fit_for_y(draw, se, truth, rng, n_sims):
    b, ses = _fits(draw, lambda X, y: se(X, y - _rest(y, X)), rng, n_sims)
    return np.mean(abs(b - truth) < 1.96 * ses, axis=0)
