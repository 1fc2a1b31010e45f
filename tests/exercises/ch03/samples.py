import numpy as np
from scipy import linalg, optimize, stats

from answers import right, wrong


@right("loss")
def loss_by_loop(b, X, y):
    return sum((target - row @ b) ** 2 for row, target in zip(X, y)) / len(y)


@wrong("loss", "sum of the squares", score=1)
def loss_summed(b, X, y):
    return np.sum((y - X @ b) ** 2)


@wrong("loss", "Square first", score=0)
def loss_squared_last(b, X, y):
    return np.mean(y - X @ b) ** 2


@right("gradient_descent")
def descent_by_finite_differences(X, y, rate, n_steps):
    def mse(b):
        return np.mean((y - X @ b) ** 2)

    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b = b - rate * np.array([(mse(b + h) - mse(b - h)) / 2e-4 for h in 1e-4 * np.eye(len(b))])
    return list(b)


@wrong("gradient_descent", "half as long", score=1.5)
def descent_without_the_two(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b += rate * X.T @ (y - X @ b) / len(y)
    return b


@wrong("gradient_descent", "uphill", score=0)
def descent_uphill(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    for _ in range(n_steps):
        b -= rate * 2 * X.T @ (y - X @ b) / len(y)
    return b


@wrong("gradient_descent", "afresh", score=0)
def descent_with_stale_residuals(X, y, rate, n_steps):
    b = np.zeros(X.shape[1])
    residuals = y - X @ b
    for _ in range(n_steps):
        b += rate * 2 * X.T @ residuals / len(y)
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


@wrong("ols", "each column on its own", score=0)
def ols_column_by_column(X, y):
    return np.array([x @ y / (x @ x) for x in X.T])


@wrong("ols", "already holds the constant", score=0)
def ols_with_a_second_constant(X, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y)[0]


@wrong("ols", "We regress `y` on `X`", score=0)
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


@right("partial_out")
def partial_out_by_projection(y, d, W):
    annihilator = np.eye(len(y)) - W @ np.linalg.pinv(W)
    y_rest, d_rest = annihilator @ y, annihilator @ d
    return y_rest, d_rest, np.polyfit(d_rest, y_rest, 1)[0]


@wrong("partial_out", "Turn it round", score=1)
def partial_out_backwards(y, d, W):
    y_rest, d_rest = (v - W @ np.linalg.lstsq(W, v)[0] for v in (y, d))
    return y_rest, d_rest, y_rest @ d_rest / (y_rest @ y_rest)


@wrong("partial_out", "nothing has been taken out", score=0)
def partial_out_of_y_alone(y, d, W):
    y_rest = y - W @ np.linalg.lstsq(W, y)[0]
    return y_rest, d, np.polyfit(d, y_rest, 1)[0]


@wrong("partial_out", "changes its argument `y`", score=1.5)
def partial_out_in_place(y, d, W):
    d = d - W @ np.linalg.lstsq(W, d)[0]
    y -= W @ np.linalg.lstsq(W, y)[0]
    return y, d, y @ d / (d @ d)


@right("ols_se")
def se_by_pseudo_inverse(X, y):
    weights = np.linalg.pinv(X)
    return np.std(y - X @ weights @ y, ddof=X.shape[1]) * np.linalg.norm(weights, axis=1)


@wrong("ols_se", "squared residuals by n,", score=1.5)
def se_over_n(X, y):
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    return np.sqrt(np.mean(residuals**2) * np.diag(np.linalg.inv(X.T @ X)))


@wrong("ols_se", "by n − 2", score=1.5)
def se_over_n_less_two(X, y):
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    return np.sqrt(residuals @ residuals / (len(y) - 2) * np.diag(np.linalg.inv(X.T @ X)))


@wrong("ols_se", "variances", score=1)
def se_without_the_root(X, y):
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    return residuals.var(ddof=X.shape[1]) * np.diag(np.linalg.inv(X.T @ X))


@wrong("ols_se", "entry by entry", score=0)
def se_by_reciprocals(X, y):
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    return np.sqrt(residuals.var(ddof=X.shape[1]) / np.diag(X.T @ X))


@right("robust_se")
def robust_by_loop(X, y):
    n, k = X.shape
    bread = np.linalg.inv(X.T @ X)
    residuals = y - X @ bread @ X.T @ y
    meat = sum(e**2 * np.outer(row, row) for e, row in zip(residuals, X))
    return np.sqrt(np.diag(bread @ meat @ bread) * n / (n - k))


@wrong("robust_se", "HC0", score=2)
def robust_without_correction(X, y):
    weights = np.linalg.pinv(X)
    return np.sqrt(weights**2 @ (y - X @ weights @ y) ** 2)


@wrong("robust_se", "Only the factor", score=2)
def robust_corrected_outside_the_root(X, y):
    n, k = X.shape
    weights = np.linalg.pinv(X)
    return np.sqrt(weights**2 @ (y - X @ weights @ y) ** 2) * n / (n - k)


@wrong("robust_se", "intervals cover the truth", score=0)
def robust_that_is_classical(X, y):
    n, k = X.shape
    bread = np.linalg.inv(X.T @ X)
    residuals = y - X @ bread @ X.T @ y
    meat = X.T @ X * np.mean(residuals**2)
    return np.sqrt(np.diag(bread @ meat @ bread) * n / (n - k))


@right("coverage")
def coverage_with_a_look_at_the_shape(draw, se, truth, rng, n_sims):
    hits = np.zeros(draw(rng)[0].shape[1])
    for _ in range(n_sims):
        X, y = draw(rng)
        low, high = stats.norm.interval(0.95, np.linalg.pinv(X) @ y, se(X, y))
        hits += (low < truth) & (truth < high)
    return hits / n_sims


@wrong("coverage", "one fresh world", score=0)
def coverage_in_one_world(draw, se, truth, rng, n_sims):
    X, y = draw(rng)
    hits = [abs(np.linalg.lstsq(X, y)[0] - truth) < 1.96 * se(X, y) for _ in range(n_sims)]
    return np.mean(hits, axis=0)


@wrong("coverage", "both ends", score=0)
def coverage_without_abs(draw, se, truth, rng, n_sims):
    worlds = [draw(rng) for _ in range(n_sims)]
    return np.mean([np.linalg.lstsq(X, y)[0] - truth < 1.96 * se(X, y) for X, y in worlds], axis=0)


@right("schooling_and_iq")
def iq_by_hand(card):
    men = card[card["iq"].notna()].assign(one=1, square=lambda t: t["experience"] ** 2)
    short = ["education", "one", "experience", "square", "black", "south", "urban"]
    return [np.linalg.lstsq(men[c], men["log_wage"])[0][0] for c in (short, [*short, "iq"])]


@wrong("schooling_and_iq", "different men", score=0)
def iq_on_different_rows(card):
    import statsmodels.formula.api as smf

    formula = "log_wage ~ education + experience + I(experience**2) + black + south + urban"
    return [smf.ols(f, card).fit().params["education"] for f in (formula, formula + " + iq")]


@wrong("schooling_and_iq", "any column", score=0)
def iq_after_dropping_everything(card):
    import statsmodels.formula.api as smf

    formula = "log_wage ~ education + experience + I(experience**2) + black + south + urban"
    men = card.dropna()
    return [smf.ols(f, men).fit().params["education"] for f in (formula, formula + " + iq")]


@wrong("gradient_descent", "array of integers", score=0)
def descent_in_an_integer_array(X, y, rate, n_steps):
    b = np.array([0] * X.shape[1])
    for _ in range(n_steps):
        b[:] = b + 2 * rate * X.T @ (y - X @ b) / len(y)
    return b


@wrong("ols", "second column of ones", score=1)
def ols_with_a_second_constant_left_out(X, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y)[0][1:]


@wrong("ols", "each column on its own", score=0)
def ols_by_simple_slopes(X, y):
    slopes = np.array([np.polyfit(column, y, 1)[0] for column in X.T[1:]])
    return np.append(y.mean() - X[:, 1:].mean(axis=0) @ slopes, slopes)


@wrong("partial_out", "same divisor", score=1)
def partial_out_with_two_divisors(y, d, W):
    y_rest, d_rest = (v - W @ np.linalg.lstsq(W, v)[0] for v in (y, d))
    return y_rest, d_rest, np.cov(y_rest, d_rest)[0, 1] / np.var(d_rest)
