import itertools

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import optimize, stats
from sklearn.linear_model import Lasso, LinearRegression

from answers import right, wrong


@right("lasso_loss")
def loss_by_loop(a, b, X, y, lam):
    squares = sum((target - a - row @ b) ** 2 for row, target in zip(X, y))
    return squares / (2 * len(y)) + lam * sum(map(abs, b))


@wrong("lasso_loss", "multiplies by n", score=1, mistake="brackets")
def loss_without_brackets(a, b, X, y, lam):
    return np.sum((y - a - X @ b) ** 2) / 2 * len(y) + lam * np.abs(b).sum()


@wrong("lasso_loss", "intercept pays no penalty", score=1, mistake="intercept-penalised")
def loss_charging_the_intercept(a, b, X, y, lam):
    return np.mean((y - a - X @ b) ** 2) / 2 + lam * np.abs([a, *b]).sum()


@wrong("lasso_loss", "absolute values before", score=0, mistake="slopes-cancel")
def loss_with_cancelling_slopes(a, b, X, y, lam):
    return np.mean((y - a - X @ b) ** 2) / 2 + lam * abs(b.sum())


def half_mse(a, b, X, y):
    return np.mean((y - a - X @ b) ** 2) / 2


@wrong("lasso_loss", score=1, mistake="divisor")
def loss_without_the_half(a, b, X, y, lam):
    return 2 * half_mse(a, b, X, y) + lam * abs(b).sum()


@wrong("lasso_loss", score=1, mistake="divided-twice")
def loss_of_a_mean_over_2n(a, b, X, y, lam):
    return np.mean((y - a - X @ b) ** 2) / (2 * len(y)) + lam * abs(b).sum()


@wrong("lasso_loss", score=1, mistake="penalty-divided")
def loss_with_the_mean_slope(a, b, X, y, lam):
    return half_mse(a, b, X, y) + lam * abs(b).mean()


@wrong("lasso_loss", score=0, mistake="ridge-penalty")
def loss_of_ridge(a, b, X, y, lam):
    return half_mse(a, b, X, y) + lam * np.sum(b**2)


@wrong("lasso_loss", score=0, mistake="l2-norm")
def loss_with_the_default_norm(a, b, X, y, lam):
    return half_mse(a, b, X, y) + lam * np.linalg.norm(b)


@wrong("lasso_loss", "wrong sign", score=0, mistake="intercept-misused")
def loss_that_adds_the_intercept(a, b, X, y, lam):
    return np.mean((y - X @ b + a) ** 2) / 2 + lam * abs(b).sum()


@wrong("lasso_loss", score=0, mistake="squared-last")
def loss_squared_last(a, b, X, y, lam):
    return np.sum(y - a - X @ b) ** 2 / (2 * len(y)) + lam * abs(b).sum()


@wrong("lasso_loss", score=0, mistake="no-penalty")
def loss_without_a_penalty(a, b, X, y, lam):
    return half_mse(a, b, X, y)


@wrong("lasso_loss", score=1, mistake="no-price")
def loss_without_lam(a, b, X, y, lam):
    return half_mse(a, b, X, y) + abs(b).sum()


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


def with_intercept(X, y, b):
    return np.mean(y - X @ b), b


def ridge_slopes(X, y, lam):
    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)


@right("ridge")
def ridge_with_a_free_constant(X, y, lam):
    design = with_ones(X)
    a, *b = np.linalg.inv(design.T @ design + np.diag([0] + [lam] * X.shape[1])) @ design.T @ y
    return [a, b]


@right("ridge")
def ridge_by_added_rows(X, y, lam):
    p = X.shape[1]
    design = np.vstack([with_ones(X), np.sqrt(lam) * np.eye(p + 1)[1:]])
    fit = np.linalg.lstsq(design, np.r_[y, np.zeros(p)])[0]
    return fit[:1], pd.Series(fit[1:])


@right("ridge")
def ridge_by_svd(X, y, lam):
    u, s, vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return with_intercept(X, y, vt.T @ (s / (s**2 + lam) * (u.T @ y)))


@right("ridge")
def ridge_by_optimiser(X, y, lam):
    def loss(w):
        return np.sum((y - w[0] - X @ w[1:]) ** 2) + lam * w[1:] @ w[1:]

    w = optimize.minimize(loss, np.zeros(X.shape[1] + 1)).x
    return w[0], w[1:]


@wrong("ridge", "penalise the intercept", score=0.5, mistake="intercept-penalised")
def ridge_with_a_penalised_constant(X, y, lam):
    w = ridge_slopes(with_ones(X), y, lam)
    return w[0], w[1:]


@wrong("ridge", "Centre the columns", score=1, mistake="not-centred")
def ridge_for_centred_columns(X, y, lam):
    return y.mean(), ridge_slopes(X, y - y.mean(), lam)


@wrong("ridge", "suits only centred columns", score=1.5, mistake="intercept-is-mean")
def ridge_with_the_mean_as_intercept(X, y, lam):
    return y.mean(), ridge_slopes(X - X.mean(axis=0), y, lam)


@wrong("ridge", "don't scale", score=1.5, mistake="standardised")
def ridge_that_standardises(X, y, lam):
    return with_intercept(X, y, ridge_slopes(stats.zscore(X), y, lam) / X.std(axis=0))


@wrong("ridge", "n times `lam`", score=0.5, mistake="penalty-size")
def ridge_on_the_mean_square(X, y, lam):
    return with_intercept(X, y, ridge_slopes(X - X.mean(axis=0), y, len(y) * lam))


@wrong("ridge", "every entry", score=0, mistake="not-only-diagonal")
def ridge_without_the_identity(X, y, lam):
    centred = X - X.mean(axis=0)
    return with_intercept(X, y, np.linalg.solve(centred.T @ centred + lam, centred.T @ y))


@wrong("ridge", "the same as OLS", score=2)
def ridge_with_a_floor(X, y, lam):
    return with_intercept(X, y, ridge_slopes(X - X.mean(axis=0), y, lam or 0.3))


@wrong("ridge", "sklearn", score=0)
def ridge_by_sklearn(X, y, lam):
    from sklearn.linear_model import Ridge

    model = Ridge(lam).fit(X, y)
    return model.intercept_, model.coef_


@right("ridge")
def ridge_by_a_library_regression_on_added_rows(X, y, lam):
    rows = np.vstack([X - X.mean(axis=0), np.sqrt(lam) * np.eye(X.shape[1])])
    fit = LinearRegression(fit_intercept=False).fit(rows, np.r_[y, np.zeros(X.shape[1])])
    return with_intercept(X, y, fit.coef_)


@wrong("ridge", score=0, mistake="not-shrunk")
def ridge_without_a_penalty(X, y, lam):
    return with_intercept(X, y, ridge_slopes(X - X.mean(axis=0), y, 0))


@wrong("ridge", score=1, mistake="one-mean")
def ridge_centred_without_an_axis(X, y, lam):
    return with_intercept(X, y, ridge_slopes(X - X.mean(), y - y.mean(), lam))


@wrong("ridge", score=0.5, mistake="intercept-lost")
def ridge_with_the_centred_means(X, y, lam):
    X, y = X - X.mean(axis=0), y - y.mean()
    return with_intercept(X, y, ridge_slopes(X, y, lam))


@wrong("ridge", score=1.5, mistake="intercept-sign")
def ridge_that_adds_the_means(X, y, lam):
    b = ridge_slopes(X - X.mean(axis=0), y, lam)
    return y.mean() + X.mean(axis=0) @ b, b


@wrong("ridge", score=0, mistake="columns-fitted-apart")
def ridge_column_by_column(X, y, lam):
    centred = X - X.mean(axis=0)
    return with_intercept(X, y, centred.T @ y / (np.sum(centred**2, axis=0) + lam))


@wrong("ridge", score=2.5, mistake="integer-arrays")
def ridge_centred_in_a_copy(X, y, lam):
    centred = X.copy()
    centred -= X.mean(axis=0)
    return with_intercept(X, y, ridge_slopes(centred, y, lam))


def soft(z, threshold):
    return np.sign(z) * np.maximum(np.abs(z) - threshold, 0)


@right("lasso_slope")
def slope_by_cases(x, y, lam):
    if x @ y > len(x) * lam:
        return (x @ y - len(x) * lam) / (x @ x)
    if x @ y < -len(x) * lam:
        return (x @ y + len(x) * lam) / (x @ x)
    return 0


@wrong("lasso_slope", "variance 1", score=1, mistake="unit-variance")
def slope_for_unit_variance(x, y, lam):
    return soft(np.mean(x * y), lam)


@wrong("lasso_slope", "threshold the OLS slope", score=1, mistake="thresholded-after-dividing")
def slope_thresholded_after_dividing(x, y, lam):
    return soft(x @ y / (x @ x), lam)


@wrong("lasso_slope", "three cases", score=0, mistake="never-negative")
def slope_never_negative(x, y, lam):
    return max(np.mean(x * y) - lam, 0) / x.var()


@wrong("lasso_slope", "exactly 0", score=1, mistake="no-exact-zeros")
def slope_by_optimiser(x, y, lam):
    def loss(b):
        return np.mean((y - b * x) ** 2) / 2 + lam * abs(b)

    return optimize.minimize_scalar(loss, bounds=(-7, 9), options={"xatol": 1e-8}).x


@wrong("lasso_slope", score=0, mistake="not-shrunk")
def slope_by_hard_thresholding(x, y, lam):
    return x @ y / (x @ x) if abs(np.mean(x * y)) > lam else 0


@wrong("lasso_slope", score=1, mistake="sd-not-variance")
def slope_over_the_sd(x, y, lam):
    return soft(np.mean(x * y), lam) / x.std()


@wrong("lasso_slope", score=1, mistake="penalty-size")
def slope_from_sums(x, y, lam):
    return soft(x @ y, lam) / (x @ x)


@wrong("lasso_slope", score=1, mistake="divisor")
def slope_over_the_sample_variance(x, y, lam):
    return soft(np.mean(x * y), lam) / x.var(ddof=1)


@wrong("lasso_slope", score=0.5, mistake="sign-lost")
def slope_without_its_sign(x, y, lam):
    return max(abs(np.mean(x * y)) - lam, 0) / x.var()


@wrong("lasso_slope", score=0, mistake="shrunk-outwards")
def slope_that_always_subtracts(x, y, lam):
    return (np.mean(x * y) - lam) / x.var() if abs(np.mean(x * y)) > lam else 0


@wrong("lasso_slope", score=0, mistake="zero-too-soon")
def slope_with_a_mean_against_n_lam(x, y, lam):
    return soft(np.mean(x * y), len(x) * lam) / x.var()


@wrong("lasso_slope", score=0, mistake="shrunk-past-zero")
def slope_with_two_cases(x, y, lam):
    return (np.mean(x * y) - np.sign(x @ y) * lam) / x.var()


def descend(X, y, lam, sweeps=1000, tol=1e-9, rule=soft):
    """Coordinate descent with no intercept."""
    b = np.zeros(X.shape[1])
    for _ in range(sweeps):
        before = b.copy()
        for j, x in enumerate(X.T):
            b[j] = rule(np.mean(x * (y - X @ b + x * b[j])), lam) / np.mean(x**2)
        if np.abs(b - before).max() < tol:
            break
    return b


def descend_centred(X, y, lam, **options):
    return with_intercept(X, y, descend(X - X.mean(axis=0), y - y.mean(), lam, **options))


@right("lasso")
def lasso_with_a_loose_tolerance(X, y, lam):
    return descend_centred(X, y, lam, tol=1e-4)


@right("lasso")
def lasso_by_1000_sweeps_without_centring(X, y, lam):
    a, b = 0, np.zeros(X.shape[1])
    for _ in range(1000):
        a = np.mean(y - X @ b)
        for j, x in enumerate(X.T):
            b[j] = soft(x @ (y - a - X @ b + x * b[j]), len(y) * lam) / (x @ x)
    return a, list(b)


@right("lasso")
def lasso_by_ista(X, y, lam):
    design = with_ones(X)
    w, step = np.zeros(design.shape[1]), len(y) / np.linalg.norm(design, 2) ** 2
    for _ in range(1000):
        w = w + step * design.T @ (y - design @ w) / len(y)
        w[1:] = soft(w[1:], step * lam)
    return w[0], w[1:]


@right("lasso")
def lasso_by_fista(X, y, lam):
    centred = X - X.mean(axis=0)
    b = ahead = np.zeros(X.shape[1])
    step = len(y) / np.linalg.norm(centred, 2) ** 2
    for t in range(1, 501):
        new = soft(ahead + step * centred.T @ (y - centred @ ahead) / len(y), step * lam)
        b, ahead = new, new + (t - 1) / (t + 2) * (new - b)
    return with_intercept(X, y, b)


@right("lasso")
def lasso_by_split_variables(X, y, lam):
    p = X.shape[1]

    def loss(w):
        return np.var(y - X @ (w[:p] - w[p:])) / 2 + lam * w.sum()

    w = optimize.minimize(loss, np.zeros(2 * p), bounds=[(0, None)] * (2 * p), tol=1e-12).x
    return with_intercept(X, y, w[:p] - w[p:])


@right("lasso")
def lasso_by_split_variables_and_an_intercept(X, y, lam):
    p = X.shape[1]

    def loss(w):
        return np.mean((y - w[-1] - X @ (w[:p] - w[p:-1])) ** 2) / 2 + lam * w[:-1].sum()

    bounds = [(0, None)] * (2 * p) + [(None, None)]
    w = optimize.minimize(loss, np.zeros(2 * p + 1), bounds=bounds, tol=1e-12).x
    return w[-1], w[:p] - w[p:-1]


@right("lasso")
def lasso_on_standardised_columns_at_rescaled_prices(X, y, lam):
    Z, sds, b = stats.zscore(X), X.std(axis=0), np.zeros(X.shape[1])
    loss, before = y.var() / 2, np.inf
    while before - loss > 1e-14:
        for j, z in enumerate(Z.T):
            b[j] = soft(b[j] + np.mean(z * (y - Z @ b)), lam / sds[j])
        loss, before = np.var(y - Z @ b) / 2 + lam * np.abs(b / sds).sum(), loss
    return with_intercept(X, y, b / sds)


@right("lasso")
def lasso_by_admm(X, y, lam):
    centred = X - X.mean(axis=0)
    inverse = np.linalg.inv(centred.T @ centred / len(y) + np.eye(X.shape[1]))
    sparse = gap = np.zeros(X.shape[1])
    for _ in range(500):
        smooth = inverse @ (centred.T @ y / len(y) + sparse - gap)
        sparse = soft(smooth + gap, lam)
        gap = gap + smooth - sparse
    return with_intercept(X, y, sparse)


@wrong("lasso", "smooth optimiser", mistake="no-exact-zeros")
def lasso_by_a_smooth_optimiser(X, y, lam):
    def loss(b):
        return np.var(y - X @ b) / 2 + lam * np.abs(b).sum()

    return with_intercept(X, y, optimize.minimize(loss, np.ones(X.shape[1])).x)


@wrong("lasso", "exactly 0", score=3, mistake="no-exact-zeros")
def lasso_by_reweighted_ridge(X, y, lam):
    centred, b = X - X.mean(axis=0), np.ones(X.shape[1])
    for _ in range(3000):
        weights = np.diag(len(y) * lam / (np.abs(b) + 1e-10))
        b = np.linalg.solve(centred.T @ centred + weights, centred.T @ y)
    return with_intercept(X, y, b)


@wrong("lasso", "small but real", score=1, mistake="small-slope-lost")
def lasso_with_a_cut_off(X, y, lam):
    a, b = descend_centred(X, y, lam)
    return a, np.where(np.abs(b) < 0.01, 0, b)


@wrong("lasso", "small but real", score=1, mistake="small-slope-lost")
def lasso_with_a_fine_cut_off(X, y, lam):
    b = descend_centred(X, y, lam)[1]
    return with_intercept(X, y, np.where(np.abs(b) < 0.001, 0, b))


@wrong("lasso", "penalise the intercept", score=0.5, mistake="intercept-penalised")
def lasso_with_a_penalised_constant(X, y, lam):
    w = descend(with_ones(X), y, lam)
    return w[0], w[1:]


@wrong("lasso", "Centre the columns", score=1, mistake="not-centred")
def lasso_for_centred_columns(X, y, lam):
    return with_intercept(X, y, descend(X, y - y.mean(), lam))


@wrong("lasso", "don't scale", score=1.5, mistake="standardised")
def lasso_that_standardises(X, y, lam):
    return with_intercept(X, y, descend(stats.zscore(X), y - y.mean(), lam) / X.std(axis=0))


@wrong("lasso", "1/n of `lam`", score=0.5, mistake="penalty-size")
def lasso_on_the_sum_of_squares(X, y, lam):
    return descend_centred(X, y, lam / len(y))


@wrong("lasso", "half `lam`", score=0.5, mistake="penalty-size")
def lasso_on_the_mean_square(X, y, lam):
    return descend_centred(X, y, lam / 2)


@wrong("lasso", "stopped moving", score=0, mistake="one-sweep")
def lasso_after_one_sweep(X, y, lam):
    return descend_centred(X, y, lam, sweeps=1)


@wrong("lasso", "not within 0.0001", score=1.5, mistake="close-but-inexact")
def lasso_after_twenty_sweeps(X, y, lam):
    return descend_centred(X, y, lam, sweeps=20)


@wrong("lasso", "expected", score=0, mistake="not-shrunk")
def lasso_by_hard_thresholding(X, y, lam):
    return descend_centred(X, y, lam, rule=lambda z, threshold: z * (abs(z) > threshold))


@wrong("lasso", "threshold OLS slopes once", score=0, mistake="thresholded-once")
def lasso_by_thresholding_ols(X, y, lam):
    return with_intercept(X, y, soft(np.linalg.lstsq(with_ones(X), y)[0][1:], lam))


@wrong("lasso", "expected", mistake="column-shut-out")
def lasso_that_screens_by_correlation(X, y, lam):
    kept, b = np.abs(X.T @ (y - y.mean())) / len(y) > lam, np.zeros(X.shape[1])
    if kept.any():
        b[kept] = descend_centred(X[:, kept], y, lam)[1]
    return with_intercept(X, y, b)


@wrong("lasso", "sklearn", score=0)
def lasso_by_sklearn(X, y, lam):
    from sklearn.linear_model import Lasso

    model = Lasso(lam, tol=1e-10).fit(X, y)
    return model.intercept_, model.coef_


@right("fit_standardised")
def standardised_by_a_scaler(fit, X, y, lam):
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(X)
    a, b = fit(scaler.transform(X), y, lam=lam)
    return a - sum(b * scaler.mean_ / scaler.scale_), list(b / scaler.scale_)


@right("fit_standardised")
def standardised_without_centring(fit, X, y, lam):
    a, b = fit(X / X.std(axis=0), y, lam)
    return a, b / X.std(axis=0)


@wrong("fit_standardised", "that `fit` returns", score=1.5, mistake="intercept-ignored")
def standardised_with_the_mean_as_intercept(fit, X, y, lam):
    b = fit(stats.zscore(X), y, lam)[1] / X.std(axis=0)
    return y.mean() - X.mean(axis=0) @ b, b


@wrong("fit_standardised", "Convert them back", score=0.5, mistake="not-converted")
def standardised_and_left_so(fit, X, y, lam):
    return fit(stats.zscore(X), y, lam)


@wrong("fit_standardised", "Undo the centring", score=1, mistake="intercept-not-converted")
def standardised_with_the_old_intercept(fit, X, y, lam):
    a, b = fit(stats.zscore(X), y, lam)
    return a, b / X.std(axis=0)


@wrong("fit_standardised", "n − 1", score=1, mistake="divisor")
def standardised_by_the_sample_sd(fit, X, y, lam):
    b = fit(stats.zscore(X, ddof=1), y, lam)[1] / X.std(axis=0, ddof=1)
    return with_intercept(X, y, b)


def fitted_on(fit, X, y, lam, scale):
    return with_intercept(X, y, fit((X - X.mean(axis=0)) / scale, y, lam)[1] / scale)


@wrong("fit_standardised", score=0.5, mistake="converted-backwards")
def standardised_and_multiplied(fit, X, y, lam):
    return with_intercept(X, y, fit(stats.zscore(X), y, lam)[1] * X.std(axis=0))


@wrong("fit_standardised", score=0, mistake="not-scaled")
def standardised_but_not_passed_on(fit, X, y, lam):
    return with_intercept(X, y, fit(X, y, lam)[1] / X.std(axis=0))


@wrong("fit_standardised", score=0, mistake="one-sd")
def standardised_without_an_axis(fit, X, y, lam):
    return fitted_on(fit, X, y, lam, X.std())


@wrong("fit_standardised", score=0.5, mistake="variance-not-sd")
def standardised_by_the_variance(fit, X, y, lam):
    return fitted_on(fit, X, y, lam, X.var(axis=0))


@wrong("fit_standardised", score=0, mistake="outcome-scaled")
def standardised_with_the_outcome(fit, X, y, lam):
    b = fit(stats.zscore(X), stats.zscore(y), lam)[1]
    return with_intercept(X, y, b * y.std() / X.std(axis=0))


@wrong("fit_standardised", score=1, mistake="intercept-from-old-slopes")
def standardised_with_the_old_slopes(fit, X, y, lam):
    a, b = fit(stats.zscore(X), y, lam)
    return a - X.mean(axis=0) @ b, b / X.std(axis=0)


@wrong("fit_standardised", score=1, mistake="intercept-sign")
def standardised_with_the_means_added(fit, X, y, lam):
    a, b = fit(stats.zscore(X), y, lam)
    return a + X.mean(axis=0) @ (b / X.std(axis=0)), b / X.std(axis=0)


def fold_errors(fit, X, y, lams, folds):
    def error(lam, train, test):
        a, b = fit(X[train], y[train], lam)
        return np.mean((y[test] - a - X[test] @ b) ** 2)

    return np.array([[error(lam, *fold) for fold in folds] for lam in lams])


def by_rule(errors, lams, se):
    means = errors.mean(axis=1)
    return errors, max(lams[means <= means.min() + se(errors[means.argmin()])])


@right("choose_lam")
def choice_in_pandas(fit, X, y, lams, folds):
    backwards = [(train[::-1], test) for train, test in folds]
    table = pd.DataFrame(fold_errors(fit, X, y, lams, backwards), index=lams)
    means = table.mean(axis=1)
    lam = means[means <= means.min() + table.loc[means.idxmin()].sem()].index.max()
    fit(X, y, lam)
    return table, lam


@wrong("choose_lam", "lowest error", score=1.5, mistake="lowest-error")
def choice_of_the_minimum(fit, X, y, lams, folds):
    return by_rule(fold_errors(fit, X, y, lams, folds), lams, lambda row: 0)


@wrong("choose_lam", "a little low", score=2, mistake="limit-too-low")
def choice_with_the_population_sd(fit, X, y, lams, folds):
    errors = fold_errors(fit, X, y, lams, folds)
    return by_rule(errors, lams, lambda row: row.std() / np.sqrt(len(row)))


@wrong("choose_lam", "too high", score=2, mistake="limit-too-high")
def choice_within_one_sd(fit, X, y, lams, folds):
    return by_rule(fold_errors(fit, X, y, lams, folds), lams, lambda row: row.std(ddof=1))


@wrong("choose_lam", "never see", score=0, mistake="fitted-to-other-rows")
def choice_after_fitting_on_everything(fit, X, y, lams, folds):
    leaky = [(np.arange(len(y)), test) for _, test in folds]
    return by_rule(fold_errors(fit, X, y, lams, leaky), lams, stats.sem)


@wrong("choose_lam", "Those are training errors", score=0, mistake="training-errors")
def choice_by_training_error(fit, X, y, lams, folds):
    own = [(train, train) for train, _ in folds]
    return by_rule(fold_errors(fit, X, y, lams, own), lams, stats.sem)


@wrong("choose_lam", "on all the rows", score=0, mistake="scored-on-all-rows")
def choice_by_the_error_on_every_row(fit, X, y, lams, folds):
    everyone = [(train, np.arange(len(y))) for train, _ in folds]
    return by_rule(fold_errors(fit, X, y, lams, everyone), lams, stats.sem)


def choose_and_estimate(select, X, y, choosing, estimating):
    design = with_ones(X[estimating][:, select(X[choosing], y[choosing])])
    b, squares, *_ = np.linalg.lstsq(design, y[estimating])
    variances = squares / np.subtract(*design.shape) * np.diag(np.linalg.inv(design.T @ design))
    return b[1:], np.sqrt(variances[1:])


@right("split_fit")
def split_by_a_mask(select, X, y, rng):
    mask = np.zeros(len(y), bool)
    mask[rng.spawn(1)[0].choice(len(y), len(y) // 2, replace=False)] = True
    return np.array(choose_and_estimate(select, X, y, mask, ~mask))


@wrong("split_fit", "all the rows", score=0, mistake="fitted-to-all-rows")
def split_that_estimates_on_everything(select, X, y, rng):
    rows = rng.permutation(len(y))
    return choose_and_estimate(select, X, y, rows[: len(y) // 2], rows)


@wrong("split_fit", "a second time", score=0, mistake="halves-overlap")
def split_by_two_shuffles(select, X, y, rng):
    n = len(y)
    return choose_and_estimate(
        select, X, y, rng.permutation(n)[: n // 2], rng.permutation(n)[n // 2 :]
    )


@wrong("split_fit", "same rows choose every time", score=1.5, mistake="fixed-halves")
def split_down_the_middle(select, X, y, rng):
    return choose_and_estimate(select, X, y, slice(len(y) // 2), slice(len(y) // 2, None))


@wrong("split_fit", "np.random", score=1.5, mistake="other-generator")
def split_by_the_global_generator(select, X, y, rng):
    return choose_and_estimate(
        select, X, y, *np.split(np.random.permutation(len(y)), [len(y) // 2])
    )


def halves(select, X, y, rng):
    """The columns that one half chooses, and the other half's `X` and `y`."""
    first, second = np.split(rng.permutation(len(y)), [len(y) // 2])
    return select(X[first], y[first]), X[second], y[second]


def split_regression(select, X, y, rng, **options):
    columns, X, y = halves(select, X, y, rng)
    return sm.OLS(y, with_ones(X[:, columns])).fit(**options)


@wrong("split_fit", score=0, mistake="not-half")
def split_that_chooses_on_everything(select, X, y, rng):
    return choose_and_estimate(select, X, y, slice(None), rng.permutation(len(y))[len(y) // 2 :])


@wrong("split_fit", score=0, mistake="outcomes-misaligned")
def split_with_each_array_shuffled(select, X, y, rng):
    half = len(y) // 2
    X, y = rng.permutation(X), rng.permutation(y)
    return choose_and_estimate(select, X, y, slice(half), slice(half, None))


@wrong("split_fit", score=0, mistake="with-replacement")
def split_with_replacement(select, X, y, rng):
    rows = rng.choice(len(y), len(y) // 2)
    return choose_and_estimate(select, X, y, rows, np.setdiff1d(np.arange(len(y)), rows))


@wrong("split_fit", score=0, mistake="select-count")
def split_once_for_each_result(*args):
    return split_regression(*args).params[1:], split_regression(*args).bse[1:]


@wrong("split_fit", score=0, mistake="fitted-to-choosing-rows")
def split_that_reuses_the_half(select, X, y, rng):
    rows = rng.permutation(len(y))[: len(y) // 2]
    return choose_and_estimate(select, X, y, rows, rows)


@wrong("split_fit", score=0, mistake="negated-row-numbers")
def split_with_a_tilde(select, X, y, rng):
    rows = rng.permutation(len(y))[: len(y) // 2]
    return choose_and_estimate(select, X, y, rows, ~rows)


@wrong("split_fit", score=1, mistake="odd-row-lost")
def split_into_equal_halves(select, X, y, rng):
    rows, half = rng.permutation(len(y)), len(y) // 2
    return choose_and_estimate(select, X, y, rows[:half], rows[-half:])


@wrong("split_fit", score=1.5, mistake="row-never-drawn")
def split_that_never_draws_the_last(select, X, y, rng):
    rows = rng.choice(len(y) - 1, len(y) // 2, replace=False)
    return choose_and_estimate(select, X, y, rows, np.setdiff1d(np.arange(len(y)), rows))


@wrong("split_fit", score=0.5, mistake="no-constant")
def split_without_a_constant(*args):
    columns, X, y = halves(*args)
    fit = sm.OLS(y, X[:, columns]).fit()
    return fit.params, fit.bse


@wrong("split_fit", score=0, mistake="every-column")
def split_with_every_column(*args):
    columns, X, y = halves(*args)
    fit = sm.OLS(y, with_ones(X)).fit()
    return fit.params[1:][columns], fit.bse[1:][columns]


@wrong("split_fit", score=0.5, mistake="last-slope-dropped")
def split_that_drops_the_last(*args):
    fit = split_regression(*args)
    return fit.params[:-1], fit.bse[:-1]


@wrong("split_fit", score=0, mistake="constant-reported")
def split_that_keeps_the_constant(*args):
    fit = split_regression(*args)
    return fit.params, fit.bse


@wrong("split_fit", score=1, mistake="robust")
def split_with_robust_errors(*args):
    fit = split_regression(*args, cov_type="HC1")
    return fit.params[1:], fit.bse[1:]


@wrong("split_fit", score=1, mistake="divisor")
def split_with_the_mean_square(*args):
    fit = split_regression(*args)
    return fit.params[1:], np.sqrt(np.mean(fit.resid**2) * fit.normalized_cov_params.diagonal()[1:])


def product_errors(prostate, scale, pairs=itertools.combinations):
    table = prostate.drop(columns=["lpsa", "train"])
    for first, second in pairs(list(table), 2):
        table[f"{first}*{second}"] = table[first] * table[second]
    train, y = (prostate["train"] == 1).to_numpy(), prostate["lpsa"].to_numpy()
    Z = scale(table, train).to_numpy()
    a, *b = np.linalg.lstsq(with_ones(Z[train]), y[train])[0]
    fits = [(a, b), descend_centred(Z[train], y[train], 0.1, tol=1e-5)]
    return [np.mean((y[~train] - a - Z[~train] @ b) ** 2) for a, b in fits]


def by_training_rows(table, train):
    return (table - table[train].mean()) / table[train].std()


@right("prostate_products")
def products_in_pandas(prostate):
    return product_errors(prostate, by_training_rows)


@wrong("prostate_products", "all 97 men", score=0, mistake="scaled-otherwise")
def products_scaled_by_everyone(prostate):
    return product_errors(prostate, lambda table, _: (table - table.mean()) / table.std(ddof=0))


@wrong("prostate_products", "all 97 men", score=0, mistake="scaled-otherwise")
def products_scaled_by_everyone_in_pandas(prostate):
    return product_errors(prostate, lambda table, _: (table - table.mean()) / table.std())


@wrong("prostate_products", "did not standardise", score=0, mistake="not-scaled")
def products_unscaled(prostate):
    return product_errors(prostate, lambda table, _: table)


@wrong("prostate_products", "included the squares", score=0, mistake="with-squares")
def products_with_squares(prostate):
    return product_errors(prostate, by_training_rows, itertools.combinations_with_replacement)


@wrong("prostate_products", score=0, mistake="test-scaled-by-itself")
def products_with_each_set_scaled_by_itself(prostate):
    return product_errors(
        prostate, lambda table, train: table.groupby(train).transform(stats.zscore)
    )


@wrong("prostate_products", score=0, mistake="no-products")
def products_left_out(prostate):
    return product_errors(prostate, by_training_rows, lambda names, size: [])


@wrong("prostate_products", score=0, mistake="training-errors")
def products_scored_on_the_training_rows(prostate):
    training = prostate[prostate["train"] == 1]
    both = pd.concat([training, training.assign(train=0)], ignore_index=True)
    return product_errors(both, lambda table, _: (table - table.mean()) / table.std(ddof=0))


@wrong("prostate_products", score=0, mistake="lasso-first")
def products_the_other_way_round(prostate):
    return product_errors(prostate, by_training_rows)[::-1]


@wrong("lasso", "grew without limit", score=1, mistake="diverges")
def lasso_that_overflows(X, y, lam):
    centred, b = X - X.mean(axis=0), np.zeros(X.shape[1])
    for _ in range(200):
        pulls = centred.T @ (y - centred @ b) / len(y) + X.var(axis=0) * b
        b = (pulls - np.clip(pulls, -lam, lam)) / X.var(axis=0)
    return with_intercept(X, y, b)


def descend_by(update, X, y):
    """Coordinate descent, in which `update(x, partial)` gives a centred column's new slope."""
    centred, b = X - X.mean(axis=0), np.zeros(X.shape[1])
    for _ in range(60):
        for j, x in enumerate(centred.T):
            b[j] = update(x, y - centred @ b + x * b[j])
    return with_intercept(X, y, b)


@wrong("lasso", score=0, mistake="all-zero")
def lasso_with_a_mean_against_n_lam(X, y, lam):
    return descend_centred(X, y, len(y) * lam)


@wrong("lasso", score=1.5, mistake="unit-variance")
def lasso_for_unit_variances(X, y, lam):
    return descend_by(lambda x, partial: soft(np.mean(x * partial), lam), X, y)


@wrong("lasso", score=1.5, mistake="thresholded-after-dividing")
def lasso_thresholded_after_dividing(X, y, lam):
    return descend_by(lambda x, partial: soft(x @ partial / (x @ x), lam), X, y)


@wrong("choose_lam", "is not sorted", score=1.5, mistake="assumes-sorted")
def choice_of_the_last_within_the_limit(fit, X, y, lams, folds):
    errors = fold_errors(fit, X, y, lams, folds)
    means = errors.mean(axis=1)
    return errors, lams[means <= means.min() + stats.sem(errors[means.argmin()])][-1]


@wrong("choose_lam", "use its own", score=1.5, mistake="other-standard-error")
def choice_by_each_standard_error(fit, X, y, lams, folds):
    errors = fold_errors(fit, X, y, lams, folds)
    means = errors.mean(axis=1)
    return errors, max(lams[means <= means.min() + stats.sem(errors, axis=1)])


@wrong("choose_lam", score=0.5, mistake="sum-not-mean")
def choice_by_sums(fit, X, y, lams, folds):
    sums = fold_errors(fit, X, y, lams, folds) * [len(test) for _, test in folds]
    return by_rule(sums, lams, stats.sem)


@wrong("choose_lam", score=0.5, mistake="roots")
def choice_by_rmses(fit, X, y, lams, folds):
    return by_rule(np.sqrt(fold_errors(fit, X, y, lams, folds)), lams, stats.sem)


@wrong("choose_lam", score=1, mistake="rows-sorted")
def choice_after_sorting(fit, X, y, lams, folds):
    lams = np.sort(lams)
    return by_rule(fold_errors(fit, X, y, lams, folds), lams, stats.sem)


@wrong("choose_lam", score=0, mistake="no-intercept")
def choice_from_the_slopes_alone(fit, X, y, lams, folds):
    errors = fold_errors(lambda *args: (0, fit(*args)[1]), X, y, lams, folds)
    return by_rule(errors, lams, stats.sem)


@wrong("choose_lam", score=1, mistake="transposed")
def choice_with_a_row_for_each_fold(fit, X, y, lams, folds):
    errors, lam = by_rule(fold_errors(fit, X, y, lams, folds), lams, stats.sem)
    return errors.T, lam


@wrong("choose_lam", score=1.5, mistake="smallest-price")
def choice_of_the_smallest(fit, X, y, lams, folds):
    errors = fold_errors(fit, X, y, lams, folds)
    means = errors.mean(axis=1)
    return errors, min(lams[means <= means.min() + stats.sem(errors[means.argmin()])])


@wrong("choose_lam", score=1.5, mistake="stops-short")
def choice_that_stops_at_the_limit(fit, X, y, lams, folds):
    errors = fold_errors(fit, X, y, lams, folds)
    means = errors.mean(axis=1)
    over = means > means.min() + stats.sem(errors[means.argmin()])
    first_over = min(lams[over & (lams > lams[means.argmin()])], default=np.inf)
    return errors, max(lams[lams < first_over])


@wrong("choose_lam", score=2.5, mistake="position")
def choice_as_a_position(fit, X, y, lams, folds):
    errors, lam = by_rule(fold_errors(fit, X, y, lams, folds), lams, stats.sem)
    return errors, list(lams).index(lam)


@wrong("choose_lam", "rules out", score=0)
def choice_on_folds_from_sklearn(fit, X, y, lams, folds):
    from sklearn.model_selection import KFold

    return by_rule(fold_errors(fit, X, y, lams, list(KFold(len(folds)).split(X))), lams, stats.sem)


@wrong("lasso_slope", score=1, mistake="standardised")
def slope_for_the_standardised_x(x, y, lam):
    return soft(np.mean(x / x.std() * y), lam) / x.std()


@wrong("choose_lam", score=1.5, mistake="largest-error")
def choice_of_the_largest_error(fit, X, y, lams, folds):
    errors = fold_errors(fit, X, y, lams, folds)
    means = errors.mean(axis=1)
    within = means <= means.min() + stats.sem(errors[means.argmin()])
    return errors, lams[within][means[within].argmax()]


@wrong("prostate_products", "multiply first", score=0, mistake="scaled-otherwise")
def products_of_standardised_columns(prostate):
    eight = by_training_rows(prostate.drop(columns=["lpsa", "train"]), prostate["train"] == 1)
    return product_errors(prostate.assign(**eight), lambda table, _: table)


@wrong("prostate_products", score=0, mistake="products-only")
def products_without_the_measurements(prostate):
    return product_errors(prostate, lambda table, train: by_training_rows(table.iloc[:, 8:], train))


@wrong("lasso_loss", mistake="slopes-counted")
def counts_nonzero(a, b, X, y, lam):
    e = y - a - X.dot(b)
    return e.dot(e) / (2 * len(y)) + lam * np.count_nonzero(b)


@wrong("ridge", mistake="ols-scaled")
def shrinks_ols(X, y, lam):
    Z = X - X.mean(0)
    b = np.linalg.lstsq(Z, y - y.mean())[0] / (1 + lam)
    return y.mean() - X.mean(0) @ b, b


@wrong("lasso_slope", mistake="sample-covariance")
def sample_covariance(x, y, lam):
    c, v = np.cov(x, y)[0, 1], np.var(x, ddof=1)
    if abs(c) <= lam:
        return 0.0
    return (c - np.sign(c) * lam) / v


@wrong("lasso_slope", mistake="correlation")
def correlation_for_c(x, y, lam):
    c, v = np.corrcoef(x, y)[0, 1], np.mean(x * x)
    if abs(c) <= lam:
        return 0.0
    return (c - np.sign(c) * lam) / v


@wrong("lasso", mistake="stops-early")
def two_sweeps_only(X, y, lam):
    Z, w = X - X.mean(0), y - y.mean()
    b = np.zeros(X.shape[1])
    for _ in range(2):
        for j in range(len(b)):
            r = w - Z @ b + Z[:, j] * b[j]
            c = np.mean(Z[:, j] * r)
            b[j] = np.sign(c) * max(abs(c) - lam, 0) / Z[:, j].var()
    return y.mean() - X.mean(0) @ b, b


@wrong("fit_standardised", mistake="corrections-averaged")
def mean_of_leftovers(fit, X, y, lam):
    m, s = X.mean(0), X.std(0)
    c, d = fit((X - m) / s, y, lam)
    return c - np.mean(d * m / s), d / s


@wrong("fit_standardised", mistake="never-centred")
def never_centres(fit, X, y, lam):
    m, s = X.mean(0), X.std(0)
    c, d = fit(X / s, y, lam)
    return c - np.sum(d * m / s), d / s


@wrong("prostate_products", mistake="price-too-high")
def default_alpha(prostate):
    X = prostate.drop(columns=["lpsa", "train"]).to_numpy(float)
    y, t = prostate.lpsa.to_numpy(), prostate.train.to_numpy() == 1
    i, j = np.triu_indices(8, 1)
    X = np.hstack([X, X[:, i] * X[:, j]])
    Z = (X - X[t].mean(0)) / X[t].std(0)
    return tuple(
        np.mean((y[~t] - m.fit(Z[t], y[t]).predict(Z[~t])) ** 2)
        for m in [LinearRegression(), Lasso()]
    )


@wrong("prostate_products", mistake="fitted-to-everyone")
def fit_on_everyone(prostate):
    X = prostate.drop(columns=["lpsa", "train"]).to_numpy(float)
    y, t = prostate.lpsa.to_numpy(), prostate.train.to_numpy() == 1
    i, j = np.triu_indices(8, 1)
    X = np.hstack([X, X[:, i] * X[:, j]])
    Z = (X - X[t].mean(0)) / X[t].std(0)
    return tuple(
        np.mean((y[~t] - m.fit(Z, y).predict(Z[~t])) ** 2)
        for m in [LinearRegression(), Lasso(alpha=0.1)]
    )


@wrong("prostate_products", mistake="no-intercept")
def no_intercepts(prostate):
    X = prostate.drop(columns=["lpsa", "train"]).to_numpy(float)
    y, t = prostate.lpsa.to_numpy(), prostate.train.to_numpy() == 1
    i, j = np.triu_indices(8, 1)
    X = np.hstack([X, X[:, i] * X[:, j]])
    Z = (X - X[t].mean(0)) / X[t].std(0)
    return tuple(
        np.mean((y[~t] - m.fit(Z[t], y[t]).predict(Z[~t])) ** 2)
        for m in [LinearRegression(fit_intercept=False), Lasso(alpha=0.1, fit_intercept=False)]
    )


@wrong("choose_lam", score=0, mistake="squared-last")
def choice_from_squared_means(fit, X, y, lams, folds):
    def error(lam, train, test):
        a, b = fit(X[train], y[train], lam)
        return np.mean(y[test] - a - X[test] @ b) ** 2

    errors = np.array([[error(lam, *fold) for fold in folds] for lam in lams])
    return by_rule(errors, lams, stats.sem)


@wrong("choose_lam", score=0, mistake="rows-alike")
def choice_with_one_row_repeated(fit, X, y, lams, folds):
    errors = [[0] * len(folds)] * len(lams)
    for row, found in zip(errors, fold_errors(fit, X, y, lams, folds)):
        row[:] = found
    return by_rule(np.array(errors), lams, stats.sem)


def errors_with_pairs(prostate, pairs):
    return product_errors(prostate, by_training_rows, lambda names, _: pairs(names))


@wrong("prostate_products", score=0, mistake="last-column-unpaired")
def products_one_short(prostate):
    return errors_with_pairs(prostate, lambda names: itertools.combinations(names[:-1], 2))


@wrong("prostate_products", score=0, mistake="first-column-unpaired")
def products_from_the_second(prostate):
    return errors_with_pairs(prostate, lambda names: itertools.combinations(names[1:], 2))


@wrong("prostate_products", score=0, mistake="neighbours-only")
def products_of_neighbours(prostate):
    return errors_with_pairs(prostate, itertools.pairwise)


@wrong("prostate_products", score=0, mistake="roots")
def products_in_rmses(prostate):
    return np.sqrt(product_errors(prostate, by_training_rows))


@wrong("prostate_products", score=0, mistake="r-squared")
def products_by_score(prostate):
    variance = prostate.query("train == 0")["lpsa"].var(ddof=0)
    return 1 - np.array(product_errors(prostate, by_training_rows)) / variance


@wrong("prostate_products", score=0, mistake="scaled-twice")
def products_standardised_before_and_after(prostate):
    eight = by_training_rows(prostate.drop(columns=["lpsa", "train"]), prostate["train"] == 1)
    return product_errors(prostate.assign(**eight), by_training_rows)


@wrong("prostate_products", score=0, mistake="one-sd")
def products_with_one_sd(prostate):
    return product_errors(prostate, lambda table, train: table / table[train].to_numpy().std())


@wrong("prostate_products", score=0, mistake="test-not-scaled")
def products_with_raw_test_rows(prostate):
    def scale(table, train):
        return pd.concat([by_training_rows(table, train)[train], table[~train]]).loc[table.index]

    return product_errors(prostate, scale)


@wrong("fit_standardised", score=0, mistake="converted-as-data")
def slopes_converted_like_columns(fit, X, y, lam):
    c, d = fit(stats.zscore(X), y, lam)
    return c, d * X.std(axis=0) + X.mean(axis=0)


@wrong("fit_standardised", score=1, mistake="last-correction-only")
def intercept_overwritten_in_a_loop(fit, X, y, lam):
    c, d = fit(stats.zscore(X), y, lam)
    b = d / X.std(axis=0)
    return c - b[-1] * X[:, -1].mean(), b


@wrong("choose_lam", score=1.5, mistake="spread-across-prices")
def choice_by_the_spread_of_the_means(fit, X, y, lams, folds):
    errors = fold_errors(fit, X, y, lams, folds)
    means = errors.mean(axis=1)
    return errors, lams[means <= means.min() + means.std(ddof=1) / np.sqrt(len(folds))].max()


def product_misses(prostate):
    eight, y = prostate.drop(columns=["lpsa", "train"]).to_numpy(), prostate["lpsa"].to_numpy()
    X = np.column_stack([eight, *(a * b for a, b in itertools.combinations(eight.T, 2))])
    train = prostate["train"].to_numpy() == 1
    Z = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
    fits = (model.fit(Z[train], y[train]) for model in (LinearRegression(), Lasso(alpha=0.1)))
    return np.array([y[~train] - fit.predict(Z[~train]) for fit in fits])


@wrong("prostate_products", score=0, mistake="squared-last")
def products_averaged_before_squaring(prostate):
    return product_misses(prostate).mean(axis=1) ** 2


@wrong("prostate_products", score=0, mistake="absolute")
def products_by_absolute_errors(prostate):
    return abs(product_misses(prostate)).mean(axis=1)


@wrong("lasso_loss", "centred data", score=0, mistake="centred")
def loss_on_centred_data(a, b, X, y, lam):
    return half_mse(a, b, X - X.mean(axis=0), y - y.mean()) + lam * abs(b).sum()


@wrong("lasso_loss", "centred data", score=0, mistake="centred")
def loss_centred_in_place_of_the_intercept(a, b, X, y, lam):
    return half_mse(0, b, X - X.mean(axis=0), y - y.mean()) + lam * abs(b).sum()


@wrong("lasso_loss", "centred data", score=0, mistake="centred")
def loss_on_centred_columns(a, b, X, y, lam):
    return half_mse(a, b, X - X.mean(axis=0), y) + lam * abs(b).sum()


@wrong("lasso_slope", "past zero", score=0, mistake="shrunk-past-zero")
def slope_stopped_only_from_above(x, y, lam):
    pull = np.mean(x * y)
    return (max(pull - lam, 0) if pull > 0 else pull + lam) / x.var()


@wrong("choose_lam", "equals the limit", score=2.5)
def price_strictly_below_the_limit(fit, X, y, lams, folds):
    errors = np.zeros((len(lams), len(folds)))
    for (i, lam), (j, (train, test)) in itertools.product(enumerate(lams), enumerate(folds)):
        a, b = fit(X[train], y[train], lam)
        errors[i, j] = np.mean((y[test] - a - X[test] @ b) ** 2)
    means = errors.mean(axis=1)
    return errors, lams[means < means.min() + stats.sem(errors[means.argmin()])].max()
