import itertools

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.linear_model import LinearRegression

from answers import right, wrong


@right("holdout_r2")
def r2_by_sums(y_train, y_test, predictions):
    guess = sum(y_train) / len(y_train)
    total = sum((y - guess) ** 2 for y in y_test)
    return (total - sum((y - p) ** 2 for y, p in zip(y_test, predictions))) / total


@wrong("holdout_r2", "nobody knows in advance", score=0.5, mistake="baseline-sees-test")
def r2_by_sklearn(y_train, y_test, predictions):
    from sklearn.metrics import r2_score

    return r2_score(y_test, predictions)


@wrong("holdout_r2", "Score both on the test rows", score=0.5, mistake="baseline-scored-on-train")
def r2_over_training_variance(y_train, y_test, predictions):
    return 1 - np.mean((y_test - predictions) ** 2) / y_train.var()


@wrong("holdout_r2", "negative score", score=1, mistake="clipped-at-zero")
def r2_clipped(y_train, y_test, predictions):
    return max(0, 1 - np.sum((y_test - predictions) ** 2) / np.sum((y_test - y_train.mean()) ** 2))


def _mse(y, predictions):
    return np.mean((y - predictions) ** 2)


@wrong("holdout_r2", score=1, mistake="share-remaining")
def r2_without_the_one(y_train, y_test, predictions):
    return _mse(y_test, predictions) / _mse(y_test, y_train.mean())


@wrong("holdout_r2", score=0.5, mistake="upside-down")
def r2_upside_down(y_train, y_test, predictions):
    return 1 - _mse(y_test, y_train.mean()) / _mse(y_test, predictions)


@wrong("holdout_r2", score=1, mistake="roots")
def r2_from_rmses(y_train, y_test, predictions):
    return 1 - np.linalg.norm(y_test - predictions) / np.linalg.norm(y_test - y_train.mean())


@wrong("holdout_r2", score=0.5, mistake="sum-and-mean")
def r2_from_a_sum_and_a_mean(y_train, y_test, predictions):
    return 1 - np.sum((y_test - predictions) ** 2) / _mse(y_test, y_train.mean())


@wrong("holdout_r2", score=0, mistake="squared-last")
def r2_with_misplaced_brackets(y_train, y_test, predictions):
    return 1 - np.mean(y_test - predictions) ** 2 / np.mean(y_test - y_train.mean()) ** 2


@wrong("holdout_r2", score=0, mistake="absolute")
def r2_from_absolute_errors(y_train, y_test, predictions):
    return 1 - abs(y_test - predictions).mean() / abs(y_test - y_train.mean()).mean()


@wrong("holdout_r2", score=0, mistake="squared-correlation")
def r2_as_a_correlation(y_train, y_test, predictions):
    return stats.pearsonr(y_test, predictions).statistic ** 2


@right("aic")
def aic_by_likelihood(X, y):
    residuals = y - X @ np.linalg.solve(X.T @ X, X.T @ y)
    return 2 * X.shape[1] - 2 * stats.norm.logpdf(residuals, scale=residuals.std()).sum()


@wrong("aic", "part of the constant", score=1.5, mistake="constant-missing")
def aic_without_the_constant(X, y):
    n, k = X.shape
    return n * np.log(np.linalg.lstsq(X, y)[1][0] / n) + 2 * k


@wrong("aic", "one coefficient too many", score=1, mistake="k-too-high")
def aic_counting_the_constant_twice(X, y):
    n, k = X.shape
    return n * np.log(2 * np.pi * np.linalg.lstsq(X, y)[1][0] / n) + n + 2 * (k + 1)


@wrong("aic", "not by n − k", score=1, mistake="divisor")
def aic_with_the_unbiased_variance(X, y):
    n, k = X.shape
    return n * np.log(2 * np.pi * np.linalg.lstsq(X, y)[1][0] / (n - k)) + n + 2 * k


@wrong("aic", "rules out", score=0)
def aic_by_statsmodels(X, y):
    return sm.OLS(y, X).fit().aic


def _aic(X, y, charge, error=np.mean, log=np.log):
    squares = (y - X @ np.linalg.lstsq(X, y)[0]) ** 2
    return len(y) * log(2 * np.pi * error(squares)) + len(y) + charge


@right("aic")
def aic_from_a_statsmodels_regression(X, y):
    n, k = X.shape
    return n * np.log(2 * np.pi * sm.OLS(y, X).fit().ssr / n) + n + 2 * k


@right("aic")
def aic_from_a_scikit_learn_regression(X, y):
    fitted = LinearRegression(fit_intercept=False).fit(X, y).predict(X)
    return len(y) * (np.log(2 * np.pi * _mse(y, fitted)) + 1) + 2 * X.shape[1]


@wrong("aic", score=1, mistake="k-too-low")
def aic_with_a_free_constant(X, y):
    return _aic(X, y, 2 * (X.shape[1] - 1))


@wrong("aic", score=0, mistake="no-charge")
def aic_without_a_charge(X, y):
    return _aic(X, y, 0)


@wrong("aic", score=0, mistake="charge-subtracted")
def aic_with_a_reward(X, y):
    return _aic(X, y, -2 * X.shape[1])


@wrong("aic", score=1, mistake="half-charge")
def aic_without_the_two(X, y):
    return _aic(X, y, X.shape[1])


@wrong("aic", score=1, mistake="bic")
def aic_by_schwarz(X, y):
    return _aic(X, y, np.log(len(y)) * X.shape[1])


@wrong("aic", score=1, mistake="sum-not-mean")
def aic_from_the_sum(X, y):
    return _aic(X, y, 2 * X.shape[1], error=np.sum)


@wrong("aic", score=1, mistake="base-ten")
def aic_in_base_ten(X, y):
    return _aic(X, y, 2 * X.shape[1], log=np.log10)


@wrong("aic", score=1, mistake="root-error")
def aic_from_the_rmse(X, y):
    return _aic(X, y, 2 * X.shape[1], error=lambda squares: np.sqrt(squares.mean()))


@right("bias_variance")
def decomposition_point_by_point(draw, fit, x_new, truth, rng, n_sims):
    models = [fit(*draw(child)) for child in rng.spawn(n_sims)]
    at = [[model(point) for model in models] for point in x_new]
    return np.mean([[(np.mean(p) - t) ** 2, np.var(p)] for p, t in zip(at, truth)], axis=0)


@wrong("bias_variance", "before you square", score=0, mistake="squared-last")
def decomposition_squared_last(draw, fit, x_new, truth, rng, n_sims):
    fits = np.array([fit(*draw(rng))(x_new) for _ in range(n_sims)])
    return np.mean(fits - truth) ** 2, fits.var(axis=0).mean()


@wrong("bias_variance", "check the axis", score=1, mistake="variance-along-x")
def decomposition_with_one_big_variance(draw, fit, x_new, truth, rng, n_sims):
    fits = np.array([fit(*draw(rng))(x_new) for _ in range(n_sims)])
    return np.mean((fits.mean(axis=0) - truth) ** 2), fits.var()


@wrong("bias_variance", "Divide by `n_sims`", score=1.5, mistake="divisor")
def decomposition_by_pandas(draw, fit, x_new, truth, rng, n_sims):
    fits = pd.DataFrame([fit(*draw(rng))(x_new) for _ in range(n_sims)])
    return ((fits.mean() - truth) ** 2).mean(), fits.var().mean()


@wrong("bias_variance", "one fresh sample", score=0, mistake="draw-count")
def decomposition_of_one_sample(draw, fit, x_new, truth, rng, n_sims):
    x, y = draw(rng)
    fits = np.array([fit(x, y)(x_new) for _ in range(n_sims)])
    return np.mean((fits.mean(axis=0) - truth) ** 2), fits.var(axis=0).mean()


def _misses(draw, fit, x_new, truth, rng, n_sims):
    return np.array([fit(*draw(rng))(x_new) for _ in range(n_sims)]) - truth


@wrong("bias_variance", score=1, mistake="swapped")
def decomposition_backwards(*args):
    misses = _misses(*args)
    return misses.var(axis=0).mean(), np.mean(misses.mean(axis=0) ** 2)


@wrong("bias_variance", score=0, mistake="total-error-as-bias")
def decomposition_squared_first(*args):
    misses = _misses(*args)
    return np.mean(misses**2), misses.var(axis=0).mean()


@wrong("bias_variance", score=0, mistake="bias-summed")
def decomposition_summed(*args):
    misses = _misses(*args)
    return np.sum(misses.mean(axis=0) ** 2), misses.var(axis=0).sum()


@wrong("bias_variance", score=0, mistake="not-squared")
def decomposition_without_a_square(*args):
    misses = _misses(*args)
    return misses.mean(), misses.var(axis=0).mean()


@wrong("bias_variance", score=1, mistake="spread-around-truth")
def decomposition_around_the_truth(*args):
    misses = _misses(*args)
    return np.mean(misses.mean(axis=0) ** 2), np.mean(misses**2)


@wrong("bias_variance", score=1, mistake="variance-summed")
def decomposition_with_summed_variances(*args):
    misses = _misses(*args)
    return np.mean(misses.mean(axis=0) ** 2), np.sum((misses - misses.mean(axis=0)) ** 2) / len(
        misses
    )


@wrong("bias_variance", score=1, mistake="sd-not-variance")
def decomposition_with_sds(*args):
    misses = _misses(*args)
    return np.mean(misses.mean(axis=0) ** 2), misses.std(axis=0).mean()


@wrong("bias_variance", score=1.5, mistake="ignores-rng")
def decomposition_with_its_own_seed(draw, fit, x_new, truth, rng, n_sims):
    misses = _misses(draw, fit, x_new, truth, np.random.default_rng(1), n_sims)
    return np.mean(misses.mean(axis=0) ** 2), misses.var(axis=0).mean()


@right("kfold")
def folds_dealt_like_cards(n, k, rng):
    rows = list(range(n))
    rng.shuffle(rows)
    return [([r for r in rows if r not in rows[i::k]], rows[i::k]) for i in range(k)]


@right("kfold")
def folds_by_shuffled_labels(n, k, rng):
    labels = rng.permutation(np.arange(n) % k)
    return [(np.flatnonzero(labels != i), np.flatnonzero(labels == i)) for i in range(k)]


@right("kfold")
def folds_with_the_larger_spread_out(n, k, rng):
    order = np.argsort(rng.random(n))
    edges = [i * n // k for i in range(k + 1)]
    return tuple([np.r_[order[:a], order[b:]], order[a:b]] for a, b in itertools.pairwise(edges))


@right("kfold")
def folds_drawn_from_what_is_left(n, k, rng):
    left, pairs = np.arange(n), []
    for i in range(k):
        test = rng.choice(left, len(left) // (k - i), replace=False)
        left = np.setdiff1d(left, test)
        pairs.append((np.setdiff1d(np.arange(n), test), test))
    return pairs


@right("kfold")
def folds_in_sorted_order(n, k, rng):
    tests = sorted(sorted(t.tolist()) for t in np.array_split(rng.spawn(1)[0].permutation(n), k))
    return [(sorted(set(range(n)) - set(test)), test) for test in tests]


@right("kfold")
def folds_by_fisher_and_yates(n, k, rng):
    rows = np.arange(n, dtype=np.uint32)
    for i in range(n - 1, 0, -1):
        j = rng.integers(i + 1)
        rows[i], rows[j] = rows[j], rows[i]
    parts = np.array_split(rows, k)
    return [(np.concatenate(parts[:i] + parts[i + 1 :]), parts[i]) for i in range(k)]


@right("kfold")
def folds_as_indexes_from_a_derived_seed(n, k, rng):
    order = np.random.default_rng(rng.integers(2**32)).permutation(n)
    return [(pd.Index(np.delete(order, np.s_[i::k])), pd.Index(order[i::k])) for i in range(k)]


@wrong("kfold", "never tested", score=1, mistake="left-over-dropped")
def folds_that_drop_the_rest(n, k, rng):
    order, size = rng.permutation(n), n // k
    tests = [order[i * size : (i + 1) * size] for i in range(k)]
    return [(np.setdiff1d(order, test), test) for test in tests]


@wrong("kfold", "within one of each other", score=1, mistake="left-over-in-one-fold")
def folds_with_the_rest_in_the_last(n, k, rng):
    tests = np.split(rng.permutation(n), n // k * np.arange(1, k))
    return [(np.delete(np.arange(n), test), test) for test in tests]


@wrong("kfold", "within one of each other", score=1, mistake="uneven-folds")
def folds_rounded_up(n, k, rng):
    tests = np.split(rng.permutation(n), -(-n // k) * np.arange(1, k))
    return [(np.delete(np.arange(n), test), test) for test in tests]


@wrong("kfold", "With n = ", score=0, mistake="sizes-by-chance")
def folds_by_independent_labels(n, k, rng):
    labels = rng.integers(k, size=n)
    return [(np.flatnonzero(labels != i), np.flatnonzero(labels == i)) for i in range(k)]


@wrong("kfold", "drawn afresh", score=0, mistake="tested-twice")
def folds_shuffled_every_turn(n, k, rng):
    tests = [np.array_split(rng.permutation(n), k)[i] for i in range(k)]
    return [(np.delete(np.arange(n), test), test) for test in tests]


@wrong("kfold", "which is a leak", score=0, mistake="trains-on-test-rows")
def folds_that_delete_by_position(n, k, rng):
    order = rng.permutation(n)
    return [(np.delete(order, test), test) for test in np.array_split(order, k)]


@wrong("kfold", "leaves some unused", score=0, mistake="rows-unused")
def folds_trained_on_the_neighbour(n, k, rng):
    parts = np.array_split(rng.permutation(n), k)
    return [(np.concatenate(parts[i + 1 :] or parts[:1]), parts[i]) for i in range(k)]


@wrong("kfold", "training rows come first", score=0, mistake="test-first")
def folds_the_wrong_way_round(n, k, rng):
    return [(t, np.delete(np.arange(n), t)) for t in np.array_split(rng.permutation(n), k)]


@wrong("kfold", "boolean mask", score=0, mistake="boolean-mask")
def folds_as_masks(n, k, rng):
    labels = rng.permutation(n) % k
    return [(labels != i, labels == i) for i in range(k)]


@wrong("kfold", "holds floats", score=0, mistake="float-rows")
def folds_appended_to_an_empty_list(n, k, rng):
    tests = np.array_split(rng.permutation(n), k)
    return [(np.append([], np.delete(np.arange(n), test)), test) for test in tests]


@wrong("kfold", "numbered from 0", score=0, mistake="row-out-of-range")
def folds_numbered_from_one(n, k, rng):
    order = rng.permutation(n) + 1
    return [(np.setdiff1d(order, test), test) for test in np.array_split(order, k)]


@wrong("kfold", "each should be a pair", score=0, mistake="not-pairs")
def folds_without_training_sets(n, k, rng):
    return np.array_split(rng.permutation(n), k)


@wrong("kfold", "which you have to keep", score=2, mistake="not-shuffled")
def folds_with_the_shuffle_thrown_away(n, k, rng):
    rows = np.arange(n)
    rng.permutation(rows)
    return [(np.delete(rows, test), test) for test in np.array_split(rows, k)]


@wrong("kfold", "not shuffled", score=2, mistake="not-shuffled")
def folds_shuffled_after_the_cut(n, k, rng):
    tests = [rng.permutation(np.arange(i, n, k)) for i in rng.permutation(k)]
    return [(np.delete(np.arange(n), test), test) for test in tests]


@wrong("kfold", "equally seeded", score=2, mistake="other-generator")
def folds_from_the_global_generator(n, k, rng):
    return [(np.delete(np.arange(n), t), t) for t in np.array_split(np.random.permutation(n), k)]


@wrong("kfold", "set no seed", score=2, mistake="ignores-rng")
def folds_from_a_fixed_seed(n, k, rng):
    order = np.random.default_rng(42).permutation(n)
    return [(np.delete(np.arange(n), test), test) for test in np.array_split(order, k)]


@wrong("kfold", "not uniform", score=3, mistake="biased-shuffle")
def folds_rotated(n, k, rng):
    order = np.roll(np.random.default_rng(1).permutation(n), rng.integers(n))
    return [(np.delete(np.arange(n), test), test) for test in np.array_split(order, k)]


@wrong("kfold", "not uniform", score=3, mistake="biased-shuffle")
def folds_shuffled_in_blocks(n, k, rng):
    labels = np.concatenate([rng.permutation(k) for _ in range(n // k + 1)])[:n]
    return [(np.flatnonzero(labels != i), np.flatnonzero(labels == i)) for i in range(k)]


@wrong("kfold", "not uniform", score=3, mistake="biased-shuffle")
def folds_with_an_unshuffled_tail(n, k, rng):
    order = np.r_[rng.permutation(n - n % k), np.arange(n - n % k, n)]
    return [(np.delete(np.arange(n), order[i::k]), order[i::k]) for i in range(k)]


@wrong("kfold", "not uniform", score=3, mistake="biased-shuffle")
def folds_by_swapping_with_any_row(n, k, rng):
    rows = list(range(n))
    for i, j in enumerate(rng.integers(n, size=n)):
        rows[i], rows[j] = rows[j], rows[i]
    return [([r for r in rows if r not in rows[i::k]], rows[i::k]) for i in range(k)]


@wrong("kfold", "order of the rows still show", score=3)
def folds_after_a_hundred_swaps(n, k, rng):
    rows = list(range(n))
    for i, j in rng.integers(n, size=(100, 2)).tolist():
        rows[i], rows[j] = rows[j], rows[i]
    return [(np.delete(np.arange(n), test), test) for test in np.array_split(rows, k)]


@wrong("kfold", "rules out", score=0)
def folds_by_sklearn(n, k, rng):
    from sklearn.model_selection import KFold

    return list(KFold(k, shuffle=True, random_state=rng.integers(2**31)).split(range(n)))


@wrong("kfold", score=0, mistake="set-of-rows")
def folds_as_sets(n, k, rng):
    return [(set(range(n)) - set(test), test) for test in np.array_split(rng.permutation(n), k)]


@wrong("kfold", score=0, mistake="fold-count")
def folds_but_the_first(n, k, rng):
    order = rng.permutation(n)
    return [(np.setdiff1d(order, order[i::k]), order[i::k]) for i in range(1, k)]


@wrong("kfold", score=0, mistake="never-tested")
def folds_with_short_slices(n, k, rng):
    order = rng.permutation(n)
    tests = [order[i * n // k : (i + 1) * n // k - 1] for i in range(k)]
    return [(np.setdiff1d(order, test), test) for test in tests]


@wrong("kfold", score=1, mistake="needs-equal-folds")
def folds_by_an_equal_split(n, k, rng):
    return [(np.delete(np.arange(n), test), test) for test in np.split(rng.permutation(n), k)]


@right("cv_predict")
def cv_row_by_row(fit, X, y, folds):
    models = {row: fit(X[sorted(a)], y[sorted(a)]) for a, b in folds for row in b}
    return [models[row](X[[row]])[0] for row in range(len(y))]


@right("cv_predict")
def cv_by_series(fit, X, y, folds):
    return pd.concat([pd.Series(fit(X[a], y[a])(X[b]), b) for a, b in folds]).sort_index()


@wrong("cv_predict", "fold after fold", score=0.5, mistake="fold-after-fold")
def cv_concatenated(fit, X, y, folds):
    return np.concatenate([fit(X[a], y[a])(X[b]) for a, b in folds])


@wrong("cv_predict", "That is a leak", score=0, mistake="fitted-to-all-rows")
def cv_fitted_once(fit, X, y, folds):
    predictions, model = np.zeros(len(y)), fit(X, y)
    for _, test in folds:
        predictions[test] = model(X[test])
    return predictions


@wrong("cv_predict", "never reach `fit`", score=0, mistake="turns-missing")
def cv_returned_early(fit, X, y, folds):
    predictions = np.zeros(len(y))
    for train, test in folds:
        predictions[test] = fit(X[train], y[train])(X[test])
        return predictions


@wrong("cv_predict", "lost its decimals", score=1.5, mistake="whole-numbers")
def cv_in_the_likeness_of_y(fit, X, y, folds):
    predictions = np.zeros_like(y)
    for train, test in folds:
        predictions[test] = fit(X[train], y[train])(X[test])
    return predictions


@wrong("cv_predict", "not a score", score=0)
def cv_error_alone(fit, X, y, folds):
    return np.mean([np.mean((y[b] - fit(X[a], y[a])(X[b])) ** 2) for a, b in folds])


def _by_turns(n, folds, predict):
    predictions = np.zeros(n)
    for train, test in folds:
        predictions[test] = predict(train, test)
    return predictions


@wrong("cv_predict", score=0, mistake="fitted-to-test-rows")
def cv_fitted_to_the_test_rows(fit, X, y, folds):
    return _by_turns(len(y), folds, lambda a, b: fit(X[b], y[b])(X[b]))


@wrong("cv_predict", score=0, mistake="not-rows-of-x")
def cv_with_a_constant(fit, X, y, folds):
    X = np.column_stack([np.ones(len(y)), X])
    return _by_turns(len(y), folds, lambda a, b: fit(X[a], y[a])(X[b]))


@wrong("cv_predict", score=0, mistake="outcomes-misaligned")
def cv_with_every_outcome(fit, X, y, folds):
    return _by_turns(len(y), folds, lambda a, b: fit(X[a], y)(X[b]))


@wrong("cv_predict", score=0, mistake="in-sample")
def cv_of_the_training_rows(fit, X, y, folds):
    return _by_turns(len(y), [(a, a) for a, _ in folds], lambda a, b: fit(X[a], y[a])(X[b]))


@wrong("cv_predict", score=0, mistake="residuals")
def cv_residuals(fit, X, y, folds):
    return _by_turns(len(y), folds, lambda a, b: y[b] - fit(X[a], y[a])(X[b]))


@wrong("cv_predict", score=0, mistake="last-model-only")
def cv_overwritten(fit, X, y, folds):
    for train, _ in folds:
        predictions = fit(X[train], y[train])(X)
    return predictions


@wrong("cv_predict", score=0, mistake="last-fold-only")
def cv_emptied_in_every_turn(fit, X, y, folds):
    for train, test in folds:
        predictions = np.zeros(len(y))
        predictions[test] = fit(X[train], y[train])(X[test])
    return predictions


def _screened(X, y, m, folds, strength, constant=1):
    """The loop that the answers below share. `strength(train)` scores the columns."""
    predictions = np.zeros(len(y))
    for train, test in folds:
        design = np.column_stack(
            [np.full(len(y), constant), X[:, np.argsort(-strength(train))[:m]]]
        )
        predictions[test] = design[test] @ np.linalg.pinv(design[train]) @ y[train]
    return predictions


def _correlations(X, y):
    return np.corrcoef(X.T, y)[-1, :-1]


@right("screened_predict")
def screened_by_pearson(X, y, m, folds):
    def strength(train):
        return np.array([-stats.pearsonr(column, y[train]).pvalue for column in X[train].T])

    return _screened(X, y, m, folds, strength).tolist()


@right("screened_predict")
def screened_after_scaling_that_changes_nothing(X, y, m, folds):
    X = stats.zscore(X)
    return _screened(X, y, m, folds, lambda train: _correlations(X[train], y[train]) ** 2)


@wrong("screened_predict", "worlds of pure noise", score=0, mistake="screened-on-all-rows")
def screened_on_all_rows(X, y, m, folds):
    return _screened(X, y, m, folds, lambda train: abs(_correlations(X, y)))


@wrong("screened_predict", "That is a leak", score=0, mistake="outcome-leak")
def screened_in_the_first_turn_only(X, y, m, folds):
    first = folds[0][0]
    return _screened(X, y, m, folds, lambda train: abs(_correlations(X[first], y[first])))


@wrong("screened_predict", "That is a leak", score=0, mistake="outcome-leak")
def screened_and_fitted_on_the_test_rows(X, y, m, folds):
    folds = [(test, test) for _, test in folds]
    return _screened(X, y, m, folds, lambda rows: abs(_correlations(X[rows], y[rows])))


@wrong("screened_predict", "correlation come from", score=0, mistake="feature-leak")
def screened_with_rows_aligned_by_pandas(X, y, m, folds):
    predictions = np.zeros(len(y))
    for train, test in folds:
        kept = pd.DataFrame(X).corrwith(pd.Series(y[train])).abs().nlargest(m).index
        design = np.column_stack([np.ones(len(y)), X[:, kept]])
        predictions[test] = design[test] @ np.linalg.lstsq(design[train], y[train])[0]
    return predictions


@wrong("screened_predict", "every mean, SD", score=0, mistake="feature-leak")
def screened_with_each_set_scaled_by_itself(X, y, m, folds):
    predictions = np.zeros(len(y))
    for train, test in folds:
        keep = np.argsort(abs(_correlations(X[train], y[train])))[-m:]
        b = np.linalg.pinv(stats.zscore(X[train][:, keep])) @ y[train]
        predictions[test] = y[train].mean() + stats.zscore(X[test][:, keep]) @ b
    return predictions


@wrong("screened_predict", "negative correlation", score=1.5, mistake="signed-correlation")
def screened_by_signed_correlation(X, y, m, folds):
    return _screened(X, y, m, folds, lambda train: _correlations(X[train], y[train]))


@wrong("screened_predict", "You use covariance", score=1.5, mistake="ranked-by-covariance")
def screened_by_covariance(X, y, m, folds):
    return _screened(X, y, m, folds, lambda train: abs(np.cov(X[train].T, y[train])[-1, :-1]))


@wrong("screened_predict", "no intercept", score=1.5, mistake="no-intercept")
def screened_without_a_constant(X, y, m, folds):
    return _screened(X, y, m, folds, lambda a: abs(_correlations(X[a], y[a])), constant=0)


@wrong("screened_predict", "fold after fold", score=1.5, mistake="fold-after-fold")
def screened_and_concatenated(X, y, m, folds):
    predictions = _screened(X, y, m, folds, lambda train: abs(_correlations(X[train], y[train])))
    return np.concatenate([predictions[test] for _, test in folds])


@right("screened_predict")
def screened_with_a_library_regression(X, y, m, folds):
    def predict(train, test):
        kept = X[:, np.argsort(abs(_correlations(X[train], y[train])))[-m:]]
        return LinearRegression().fit(kept[train], y[train]).predict(kept[test])

    return _by_turns(len(y), folds, predict)


@wrong("screened_predict", "rules out", score=0)
def screened_by_sklearn(X, y, m, folds):
    from sklearn.feature_selection import f_regression

    return _screened(X, y, m, folds, lambda a: f_regression(X[a], y[a])[0])


@wrong("screened_predict", score=1.5, mistake="weakest-columns")
def screened_from_the_wrong_end(X, y, m, folds):
    return _screened(X, y, m, folds, lambda a: -abs(_correlations(X[a], y[a])))


@wrong("screened_predict", score=1.5, mistake="ranked-by-slope")
def screened_by_slope(X, y, m, folds):
    return _screened(X, y, m, folds, lambda a: abs(np.cov(X[a].T, y[a])[-1, :-1] / X[a].var(0)))


@wrong("screened_predict", score=1.5, mistake="not-centred")
def screened_by_cosine(X, y, m, folds):
    return _screened(X, y, m, folds, lambda a: abs(y[a] @ X[a]) / np.linalg.norm(X[a], axis=0))


@wrong("screened_predict", score=1.5, mistake="column-count")
def screened_to_one_too_many(X, y, m, folds):
    return _screened(X, y, m + 1, folds, lambda a: abs(_correlations(X[a], y[a])))


@wrong("screened_predict", score=0, mistake="not-repeatable")
def screened_on_folds_of_its_own(X, y, m, folds):
    order = np.random.permutation(len(y))
    folds = [(order[train], order[test]) for train, test in folds]
    return _screened(X, y, m, folds, lambda a: abs(_correlations(X[a], y[a])))


@wrong("screened_predict", score=2.5, mistake="whole-numbers")
def screened_in_the_likeness_of_y(X, y, m, folds):
    predictions = np.zeros_like(y)
    predictions[:] = _screened(X, y, m, folds, lambda a: abs(_correlations(X[a], y[a])))
    return predictions


@right("winners_curse")
def curse_by_loop(skills, noise, rng, n_sims):
    def contest():
        return max((rng.normal(skill, noise), rng.normal(skill, noise)) for skill in skills)

    return tuple(zip(*(contest() for _ in range(n_sims))))


@right("winners_curse")
def curse_with_both_boards(skills, noise, rng, n_sims):
    boards = skills[:, None] + noise * rng.standard_normal((2, len(skills), n_sims))
    return boards[:, boards[0].argmax(axis=0), np.arange(n_sims)]


@wrong("winners_curse", "as high as the public score", score=1, mistake="luck-kept")
def curse_with_two_winners(skills, noise, rng, n_sims):
    return tuple(rng.normal(skills, noise, (2, n_sims, len(skills))).max(axis=2))


@wrong("winners_curse", "as high as the public score", score=1, mistake="luck-kept")
def curse_that_keeps_its_luck(skills, noise, rng, n_sims):
    public = rng.normal(skills, noise, (n_sims, len(skills))).max(axis=1)
    return public, rng.normal(public, noise)


@wrong("winners_curse", "fresh normal noise", score=1, mistake="no-private-noise")
def curse_without_private_noise(skills, noise, rng, n_sims):
    public = rng.normal(skills, noise, (n_sims, len(skills)))
    return public.max(axis=1), skills[public.argmax(axis=1)]


@wrong("winners_curse", "need not be the most skilled", score=0, mistake="no-luck")
def curse_of_the_best_team(skills, noise, rng, n_sims):
    return tuple(rng.normal(skills.max(), noise, (2, n_sims)))


@wrong("winners_curse", "share the winner's skill", score=1, mistake="scores-unpaired")
def curse_of_two_separate_contests(skills, noise, rng, n_sims):
    first, second = rng.normal(skills, noise, (2, n_sims, len(skills)))
    return first.max(axis=1), rng.normal(skills[second.argmax(axis=1)], noise)


def _contest(train, test, pairs=itertools.combinations):
    """The three errors, for whichever men an answer below fits to and scores."""
    names = ["education", "experience", "black", "south", "urban"]
    names += ["near_4yr_college", "near_2yr_college", "both_parents_at_14"]

    def design(men):
        products = [men[a] * men[b] for a, b in pairs(names, 2)]
        return np.column_stack([np.ones(len(men)), men[names], *products])

    fits = {k: np.linalg.lstsq(design(train)[:, :k], train["log_wage"])[0] for k in (1, 9, None)}
    return [np.mean((test["log_wage"] - design(test)[:, :k] @ b) ** 2) for k, b in fits.items()]


@right("wage_contest")
def contest_by_hand(card):
    return _contest(card.query("id % 25 == 0"), card.query("id % 25 != 0"))


@wrong("wage_contest", "training errors", score=0, mistake="training-errors")
def contest_on_the_training_set(card):
    return _contest(card.query("id % 25 == 0"), card.query("id % 25 == 0"))


@wrong("wage_contest", "saw the test set", score=0, mistake="fitted-to-everyone")
def contest_fitted_to_everyone(card):
    return _contest(card, card.query("id % 25 != 0"))


@wrong("wage_contest", "every 25th row", score=0, mistake="split-by-position")
def contest_split_by_position(card):
    return _contest(card.iloc[::25], card.drop(card.index[::25]))


@wrong("wage_contest", score=0, mistake="scored-on-everyone")
def contest_scored_on_everyone(card):
    return _contest(card.query("id % 25 == 0"), card)


@wrong("wage_contest", score=0, mistake="sets-swapped")
def contest_the_other_way_round(card):
    return _contest(card.query("id % 25 != 0"), card.query("id % 25 == 0"))


@wrong("wage_contest", score=0, mistake="baseline-sees-test")
def contest_with_the_variance_as_baseline(card):
    test = card.query("id % 25 != 0")
    return test["log_wage"].var(ddof=0), *_contest(card.query("id % 25 == 0"), test)[1:]


@wrong("wage_contest", score=0, mistake="roots")
def contest_in_rmses(card):
    return np.sqrt(_contest(card.query("id % 25 == 0"), card.query("id % 25 != 0")))


@wrong("wage_contest", score=0, mistake="with-squares")
def contest_with_squares(card):
    pairs = itertools.combinations_with_replacement
    return _contest(card.query("id % 25 == 0"), card.query("id % 25 != 0"), pairs)


@wrong("wage_contest", score=0, mistake="ignores-the-table")
def contest_typed_in(card):
    return 0.199243, 0.152441, 0.250432


@wrong("winners_curse", "afresh for that contest", score=1, mistake="no-private-noise")
def curse_with_one_private_noise(skills, noise, rng, n_sims):
    public = rng.normal(skills, noise, size=(n_sims, len(skills)))
    return public.max(axis=1), skills[public.argmax(axis=1)] + rng.normal(0, noise)


@wrong("winners_curse", score=0, mistake="one-per-team")
def curse_along_the_wrong_axis(skills, noise, rng, n_sims):
    return tuple(rng.normal(skills, noise, (2, n_sims, len(skills))).max(axis=1))


@wrong("winners_curse", score=0, mistake="lowest-wins")
def curse_of_the_lowest_score(skills, noise, rng, n_sims):
    public = rng.normal(skills, noise, (n_sims, len(skills)))
    return public.min(axis=1), rng.normal(skills[public.argmin(axis=1)], noise)


@wrong("winners_curse", score=0, mistake="average-public-score")
def curse_of_the_average(skills, noise, rng, n_sims):
    return tuple(rng.normal(skills, noise, (2, n_sims, len(skills))).mean(axis=2))


@wrong("winners_curse", score=0, mistake="public-noise-size")
def curse_with_noise_as_a_variance(skills, noise, rng, n_sims):
    public = rng.normal(skills, np.sqrt(noise), (n_sims, len(skills)))
    return public.max(axis=1), rng.normal(skills[public.argmax(axis=1)], np.sqrt(noise))


@wrong("winners_curse", score=0, mistake="same-contest")
def curse_with_one_public_board(skills, noise, rng, n_sims):
    public = rng.normal(skills, noise)
    return np.full(n_sims, public.max()), rng.normal(skills[public.argmax()], noise, n_sims)


@wrong("winners_curse", score=1, mistake="average-private-score")
def curse_of_any_team(skills, noise, rng, n_sims):
    public = rng.normal(skills, noise, (n_sims, len(skills)))
    return public.max(axis=1), rng.normal(rng.choice(skills, n_sims), noise)


@wrong("winners_curse", score=1, mistake="most-skilled-private-score")
def curse_with_the_best_skill(skills, noise, rng, n_sims):
    public = rng.normal(skills, noise, (n_sims, len(skills)))
    return public.max(axis=1), rng.normal(skills.max(), noise, n_sims)


@wrong("winners_curse", score=1, mistake="private-noise-size")
def curse_with_standard_private_noise(skills, noise, rng, n_sims):
    public = rng.normal(skills, noise, (n_sims, len(skills)))
    return public.max(axis=1), rng.normal(skills[public.argmax(axis=1)])


@wrong("holdout_r2", score=0, mistake="variance-of-misses")
def r2_from_the_variance_of_the_misses(y_train, y_test, predictions):
    return 1 - np.var(y_test - predictions) / _mse(y_test, y_train.mean())


@wrong("bias_variance", score=0, mistake="squared-last")
def bias_from_the_mean_size(draw, fit, x_new, truth, rng, n_sims):
    fits = np.array([fit(*draw(rng))(x_new) for _ in range(n_sims)])
    return np.abs(fits.mean(axis=0) - truth).mean() ** 2, fits.var(axis=0).mean()


@wrong("cv_predict", score=0, mistake="models-averaged")
def predictions_averaged_over_the_turns(fit, X, y, folds):
    return np.mean([fit(X[train], y[train])(X) for train, _ in folds], axis=0)


@wrong("screened_predict", score=1.5, mistake="test-rows-not-scaled")
def screened_with_raw_test_rows(X, y, m, folds):
    predictions = np.zeros(len(y))
    for train, test in folds:
        Z = stats.zscore(X[train])
        kept = np.argsort(np.abs(Z.T @ y[train]))[-m:]
        predictions[test] = LinearRegression().fit(Z[:, kept], y[train]).predict(X[test][:, kept])
    return predictions


@wrong("holdout_r2", mistake="explained-spread")
def explained_over_total(y_train, y_test, predictions):
    base = np.sum((y_test - np.mean(y_train)) ** 2)
    return np.sum((predictions - np.mean(y_train)) ** 2) / base


@wrong("aic", mistake="mse-outside-log")
def mse_outside_log(X, y):
    n, k = X.shape
    e = y - X @ np.linalg.pinv(X) @ y
    mse = e @ e / n
    return n * (np.log(2 * np.pi) * mse + 1) + 2 * k


@wrong("aic", mistake="constant-dropped")
def strips_constant(X, y):
    n, k = X.shape
    e = y - X @ np.r_[0, np.linalg.pinv(X[:, 1:]) @ y]
    mse = e @ e / n
    return n * (np.log(2 * np.pi * mse) + 1) + 2 * k


@wrong("bias_variance", mistake="variance-along-x")
def variance_of_mean_curve(draw, fit, x_new, truth, rng, n_sims):
    P = np.vstack([fit(*draw(rng))(x_new) for _ in range(n_sims)])
    centre = P.mean(0)
    return np.mean((centre - truth) ** 2), centre.var()


@wrong("bias_variance", mistake="mean-sd-squared")
def mean_sd_squared(draw, fit, x_new, truth, rng, n_sims):
    P = np.vstack([fit(*draw(rng))(x_new) for _ in range(n_sims)])
    centre = P.mean(0)
    return np.mean((centre - truth) ** 2), P.std(0).mean() ** 2


@wrong("screened_predict", mistake="ranked-by-joint-fit")
def ranks_by_joint_fit(X, y, m, folds):
    out = np.zeros(len(y))
    for tr, te in folds:
        r = np.linalg.lstsq(X[tr], y[tr])[0]
        keep = np.argsort(-abs(r))[:m]
        Z = np.column_stack([np.ones(len(y)), X[:, keep]])
        out[te] = Z[te] @ np.linalg.lstsq(Z[tr], y[tr])[0]
    return out


@wrong("winners_curse", mistake="public-score-redrawn")
def public_redrawn(skills, noise, rng, n_sims):
    pub = rng.normal(skills, noise, (n_sims, len(skills)))
    pri = rng.normal(skills, noise, (n_sims, len(skills)))
    w = pub.argmax(1)
    i = np.arange(n_sims)
    return rng.normal(skills[w], noise), pri[i, w]


@wrong("wage_contest", mistake="variance-of-misses")
def error_variance(card):
    f = "education + experience + black + south + urban"
    f += " + near_4yr_college + near_2yr_college + both_parents_at_14"
    tr, te = card[card.id % 25 == 0], card[card.id % 25 != 0]
    return tuple(
        np.var(te.log_wage - smf.ols("log_wage ~ " + r, tr).fit().predict(te))
        for r in ["1", f, f"({f})**2"]
    )


@wrong("wage_contest", mistake="square-of-the-sum")
def square_of_sum(card):
    f = "education + experience + black + south + urban"
    f += " + near_4yr_college + near_2yr_college + both_parents_at_14"
    tr, te = card[card.id % 25 == 0], card[card.id % 25 != 0]
    return tuple(
        np.mean((te.log_wage - smf.ols("log_wage ~ " + r, tr).fit().predict(te)) ** 2)
        for r in ["1", f, f"{f} + I(({f})**2)"]
    )


@wrong("holdout_r2", score=0, mistake="other-mean")
def r2_against_the_pooled_mean(y_train, y_test, predictions):
    return 1 - _mse(y_test, predictions) / _mse(y_test, np.mean([*y_train, *y_test]))


@wrong("bias_variance", score=0, mistake="bias-along-x")
def decomposition_along_the_other_axis(*args):
    misses = _misses(*args)
    return np.mean(misses.mean(axis=1) ** 2), misses.var(axis=1).mean()


@wrong("bias_variance", score=0, mistake="last-fit-only")
def decomposition_of_the_last_fit(*args):
    misses = _misses(*args)
    return np.mean(misses[-1] ** 2), misses.var(axis=0).mean()


@wrong("cv_predict", score=0, mistake="order-not-inverted")
def cv_indexed_by_the_order(fit, X, y, folds):
    joined = np.concatenate([fit(X[a], y[a])(X[b]) for a, b in folds])
    return joined[np.concatenate([b for _, b in folds])]


@wrong("cv_predict", score=0.5, mistake="fold-after-fold")
def cv_joined_from_masks(fit, X, y, folds):
    return np.concatenate([fit(X[a], y[a])(np.delete(X, a, axis=0)) for a, _ in folds])


EIGHT = "education + experience + black + south + urban"
EIGHT += " + near_4yr_college + near_2yr_college + both_parents_at_14"


def _by_formulas(card, plain=EIGHT, rich=f"({EIGHT})**2", error=lambda misses: np.mean(misses**2)):
    train, test = card.query("id % 25 == 0"), card.query("id % 25 != 0")
    fits = (smf.ols(f"log_wage ~ {terms}", train).fit() for terms in ("1", plain, rich))
    return [error(test["log_wage"] - fit.predict(test)) for fit in fits]


@wrong("wage_contest", score=0, mistake="rich-is-plain")
def contest_without_brackets(card):
    return _by_formulas(card, rich=f"{EIGHT}**2")


@wrong("wage_contest", score=0, mistake="products-only")
def contest_without_the_features(card):
    return _by_formulas(card, rich=f"({EIGHT})**2 - ({EIGHT})")


@wrong("wage_contest", score=0, mistake="last-feature-unpaired")
def contest_one_short(card):
    return _by_formulas(card, rich=f"{EIGHT} + ({EIGHT} - both_parents_at_14)**2")


@wrong("wage_contest", score=0, mistake="no-constant")
def contest_through_the_origin(card):
    return _by_formulas(card, f"0 + {EIGHT}", f"0 + ({EIGHT})**2")


@wrong("wage_contest", score=0, mistake="squared-last")
def contest_squared_last(card):
    return _by_formulas(card, error=lambda misses: misses.mean() ** 2)


@wrong("wage_contest", score=0, mistake="absolute")
def contest_in_absolute_errors(card):
    return _by_formulas(card, error=lambda misses: misses.abs().mean())


@wrong("wage_contest", score=0, mistake="sum-not-mean")
def contest_in_sums(card):
    return _by_formulas(card, error=lambda misses: misses @ misses)


@wrong("wage_contest", score=0, mistake="baseline-scored-on-train")
def contest_with_the_training_variance(card):
    return card.query("id % 25 == 0")["log_wage"].var(ddof=0), *_by_formulas(card)[1:]


@wrong("wage_contest", score=0, mistake="fitted-to-everyone")
def contest_fitted_to_the_others(card):
    return _contest(card.query("id % 25 != 0"), card.query("id % 25 != 0"))


@wrong("winners_curse", score=0, mistake="noise-as-mean")
def curse_with_noise_as_the_mean(skills, noise, rng, n_sims):
    public = skills + rng.normal(noise, size=(n_sims, len(skills)))
    return public.max(axis=1), skills[public.argmax(axis=1)] + rng.normal(noise, size=n_sims)


@wrong("wage_contest", score=0, mistake="r-squared")
def contest_by_score(card):
    variance = card.query("id % 25 != 0")["log_wage"].var(ddof=0)
    return 1 - np.array(_by_formulas(card)) / variance


@wrong("wage_contest", score=0, mistake="not-squared")
def contest_by_mean_misses(card):
    return _by_formulas(card, error=np.mean)
