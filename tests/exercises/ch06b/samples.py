import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, spatial, special
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor

from answers import right, wrong
from simfirst import datasets

# ipw


def inverse(d, p):
    return np.where(d == 1, 1 / p, 1 / (1 - p))


def gap(y, d, w):
    return np.average(y[d == 1], 0, w[d == 1]) - np.average(y[d == 0], 0, w[d == 0])


@right("ipw")
def ipw_by_sums(y, d, p):
    return np.sum(d * y / p) / np.sum(d / p) - np.sum((1 - d) * y / (1 - p)) / sum(
        (1 - d) / (1 - p)
    )


@right("ipw")
def ipw_by_loop(y, d, p):
    totals, weights = [0, 0], [0, 0]
    for outcome, arm, score in zip(y.tolist(), d.tolist(), p.tolist()):
        totals[arm] += outcome / (score if arm else 1 - score)
        weights[arm] += 1 / (score if arm else 1 - score)
    return totals[1] / weights[1] - totals[0] / weights[0]


@right("ipw")
def ipw_by_normal_equations_with_stabilised_weights(y, d, p):
    X = np.column_stack([np.ones(len(d)), d])
    w = inverse(d, p) * np.where(d, d.mean(), 1 - d.mean())
    return np.linalg.solve(X.T * w @ X, X.T * w @ y)[1:]


@right("ipw")
def ipw_with_a_harmless_guard(y, d, p):
    return gap(y, d, 1 / (np.where(d, p, 1 - p) + 1e-12))


@wrong("ipw", "no account of `p`", 0, mistake="no-weights")
def ipw_unweighted(y, d, p):
    return y[d == 1].mean() - y[d == 0].mean()


@wrong("ipw", "1 − p", 0, mistake="one-over-p-for-all")
def ipw_over_p(y, d, p):
    return gap(y, d, 1 / p)


@wrong("ipw", "other arm", 0, mistake="weights-swapped")
def ipw_swapped(y, d, p):
    return gap(y, d, inverse(d, 1 - p))


@wrong("ipw", "multiply", 0, mistake="not-inverted")
def ipw_times(y, d, p):
    return gap(y, d, 1 / inverse(d, p))


@wrong("ipw", "200 worlds", 0, mistake="att-weights")
def ipw_att(y, d, p):
    return gap(y, d, np.where(d, 1, p / (1 - p)))


@wrong("ipw", "Horvitz", 0.5, mistake="not-normalised")
def ipw_over_n(y, d, p):
    return np.mean(d * y / p - (1 - d) * y / (1 - p))


@wrong("ipw", "in each arm", 0, mistake="arm-size")
def ipw_over_arm_sizes(y, d, p):
    return np.mean((y / p)[d == 1]) - np.mean((y / (1 - p))[d == 0])


@wrong("ipw", "together", 0, mistake="normalised-together")
def ipw_over_all_weights(y, d, p):
    return np.average(np.where(d, y, -y), weights=inverse(d, p))


@wrong("ipw", "two sums", 0, mistake="sums")
def ipw_summed(y, d, p):
    return np.where(d, y, -y) @ inverse(d, p)


@wrong("ipw", "clip", 1, mistake="clipped")
def ipw_clipped(y, d, p):
    return gap(y, d, inverse(d, p.clip(0.01, 0.99)))


@wrong("ipw", "clip", 1, mistake="clipped")
def ipw_clipped_slightly(y, d, p):
    return gap(y, d, inverse(d, p.clip(1e-6, 1 - 1e-6)))


@wrong("ipw", "0.004", 1)
def ipw_clipped_from_above(y, d, p):
    return gap(y, d, inverse(d, np.minimum(p, 0.99)))


@wrong("ipw", "estimand", 1, mistake="trimmed")
def ipw_trimmed(y, d, p):
    kept = (p > 0.05) & (p < 0.95)
    return gap(y[kept], d[kept], inverse(d, p)[kept])


@wrong("ipw", "mask", 0.5, mistake="integers-as-mask")
def ipw_indexed_by_d(y, d, p):
    return np.average(y[d], weights=1 / p[d]) - np.average(y[~d], weights=1 / (1 - p[~d]))


@wrong("ipw", "booleans", 0.5, mistake="fails-on-booleans")
def ipw_picked_by_d(y, d, p):
    return gap(y, d, 1 / np.array([1 - p, p])[d, np.arange(len(d))])


@wrong("ipw", "decimals", 1.5, mistake="integer-arrays")
def ipw_weights_like_y(y, d, p):
    w = np.zeros_like(y)
    w[:] = inverse(d, p)
    return gap(y, d, w)


@wrong("ipw", "opposite sign", 0, mistake="opposite-sign")
def ipw_size_only(y, d, p):
    return abs(gap(y, d, inverse(d, p)))


# predicted_outcomes


def line(y, X, rows):
    return X @ np.linalg.lstsq(X[rows], y[rows])[0]


@right("predicted_outcomes")
def predictions_by_interactions(y, d, X):
    b = sm.OLS(y, np.hstack([X, d[:, None] * X])).fit().params.reshape(2, -1)
    return np.cumsum(b @ X.T, axis=0)


@right("predicted_outcomes")
def predictions_by_sklearn(y, d, X):
    return [pd.Series(LinearRegression().fit(X[d == a], y[d == a]).predict(X)) for a in (0, 1)]


@wrong("predicted_outcomes", "first", 0.5, mistake="models-swapped")
def predictions_swapped(y, d, X):
    return line(y, X, d == 1), line(y, X, d == 0)


@wrong("predicted_outcomes", "same slopes", 0, mistake="common-slopes")
def predictions_parallel(y, d, X):
    *b, effect = np.linalg.lstsq(np.column_stack([X, d]), y)[0]
    return X @ b, X @ b + effect


@wrong("predicted_outcomes", "all the rows", 0, mistake="all-rows")
def predictions_pooled(y, d, X):
    return line(y, X, d >= 0), line(y, X, d >= 0)


@wrong("predicted_outcomes", "observed", 0.5, mistake="observed-kept")
def predictions_imputed(y, d, X):
    return [np.where(d == a, y, line(y, X, d == a)) for a in (0, 1)]


@wrong("predicted_outcomes", "to 0", 0, mistake="zeroed")
def predictions_from_zeros(y, d, X):
    return [line(y * (d == a), X, d >= 0) for a in (0, 1)]


@wrong("predicted_outcomes", "its own arm", 0, mistake="own-arm-only")
def predictions_masked(y, d, X):
    return [(d == a) * line(y, X, d == a) for a in (0, 1)]


@wrong("predicted_outcomes", "own rows", 0, mistake="own-rows-only")
def predictions_fitted_values(y, d, X):
    return [line(y, X, d == a)[d == a] for a in (0, 1)]


@wrong("predicted_outcomes", "decimals", 1.5, mistake="integer-arrays")
def predictions_like_y(y, d, X):
    return [line(y, X, d == a).astype(y.dtype) for a in (0, 1)]


@wrong("predicted_outcomes", "overwrite", 0, mistake="one-model")
def predictions_from_one_object(y, d, X):
    model = LinearRegression()
    return [fit.predict(X) for fit in [model.fit(X[d == a], y[d == a]) for a in (0, 1)]]


@wrong("predicted_outcomes", "origin", 0, mistake="no-constant")
def predictions_through_the_origin(y, d, X):
    return [line(y, X[:, 1:], d == a) for a in (0, 1)]


@wrong("predicted_outcomes", "coefficients", 0, mistake="coefficients")
def predictions_never_made(y, d, X):
    return [np.linalg.lstsq(X[d == a], y[d == a])[0] for a in (0, 1)]


# aipw


def weighted_residuals(y, d, p, m0, m1):
    return np.where(d, y - m1, m0 - y) * inverse(d, p)


def augmented(y, d, p, m0, m1):
    return np.mean(m1 - m0 + weighted_residuals(y, d, p, m0, m1))


@right("aipw")
def aipw_as_robins_wrote_it(y, d, p, m0, m1):
    first = np.mean(d * y / p - (d - p) / p * m1)
    return first - np.mean((1 - d) * y / (1 - p) + (d - p) / (1 - p) * m0)


@right("aipw")
def aipw_by_one_weight(y, d, p, m0, m1):
    return float(np.mean(m1 - m0 + (d - p) / (p * (1 - p)) * (y - np.where(d, m1, m0))))


@right("aipw")
def aipw_with_a_harmless_guard(y, d, p, m0, m1):
    return augmented(y, d, p.clip(1e-12, 1 - 1e-12), m0, m1)


@wrong("aipw", "normalise", 1, mistake="normalised")
def aipw_normalised(y, d, p, m0, m1):
    return np.mean(m1 - m0) + gap(y - np.where(d, m1, m0), d, inverse(d, p))


@wrong("aipw", "arm's size", 0, mistake="arm-size")
def aipw_over_arm_sizes(y, d, p, m0, m1):
    terms = weighted_residuals(y, d, p, m0, m1)
    return np.mean(m1 - m0) + terms[d == 1].mean() + terms[d == 0].mean()


@wrong("aipw", "1 − p", 0, mistake="one-over-p-for-all")
def aipw_over_p(y, d, p, m0, m1):
    return np.mean(m1 - m0 + d * (y - m1) / p - (1 - d) * (y - m0) / p)


@wrong("aipw", "ATT", 0, mistake="att-weights")
def aipw_att_weights(y, d, p, m0, m1):
    return np.mean(m1 - m0 + d * (y - m1) - (1 - d) * (y - m0) * p / (1 - p))


@wrong("aipw", "ATT", 0, mistake="att")
def aipw_att(y, d, p, m0, m1):
    return np.sum((y - m0) * np.where(d, 1, -p / (1 - p))) / d.sum()


@wrong("aipw", "a sum", 0, mistake="sums")
def aipw_summed(y, d, p, m0, m1):
    return np.sum(m1 - m0 + weighted_residuals(y, d, p, m0, m1))


@wrong("aipw", "standardisation", 0, mistake="no-correction")
def aipw_uncorrected(y, d, p, m0, m1):
    return np.mean(m1 - m0)


@wrong("aipw", "correction alone", 0, mistake="correction-only")
def aipw_correction(y, d, p, m0, m1):
    return weighted_residuals(y, d, p, m0, m1).mean()


@wrong("aipw", "sign", 0, mistake="correction-sign")
def aipw_without_brackets(y, d, p, m0, m1):
    return np.mean(m1 + d * (y - m1) / p - m0 + (1 - d) * (y - m0) / (1 - p))


@wrong("aipw", "one arm", 0, mistake="one-arm")
def aipw_treated_only(y, d, p, m0, m1):
    return np.mean(m1 + d * (y - m1) / p - m0)


@wrong("aipw", "swapped", 0, mistake="models-swapped")
def aipw_swapped(y, d, p, m0, m1):
    return augmented(y, d, p, m1, m0)


@wrong("aipw", "swapped", 0, mistake="models-swapped")
def aipw_residuals_swapped(y, d, p, m0, m1):
    return np.mean(m1 - m0 + weighted_residuals(y, d, p, m1, m0))


@wrong("aipw", "residuals", 0, mistake="outcomes-not-residuals")
def aipw_of_outcomes(y, d, p, m0, m1):
    return np.mean(m1 - m0 + weighted_residuals(y, d, p, 0, 0))


@wrong("aipw", "clip", 2, mistake="clipped")
def aipw_clipped(y, d, p, m0, m1):
    return augmented(y, d, p.clip(0.01, 0.99), m0, m1)


@wrong("aipw", "clip", 2, mistake="clipped")
def aipw_clipped_slightly(y, d, p, m0, m1):
    return augmented(y, d, p.clip(1e-6, 1 - 1e-6), m0, m1)


@wrong("aipw", "estimand", 2, mistake="trimmed")
def aipw_trimmed(y, d, p, m0, m1):
    kept = (p >= 0.1) & (p <= 0.9)
    return augmented(y[kept], d[kept], p[kept], m0[kept], m1[kept])


@wrong("aipw", "mask", 0.5, mistake="integers-as-mask")
def aipw_with_tilde(y, d, p, m0, m1):
    return np.mean(m1 - m0 + d * (y - m1) / p - ~d * (y - m0) / (1 - p))


@wrong("aipw", "decimals", 2.5, mistake="integer-arrays")
def aipw_terms_like_y(y, d, p, m0, m1):
    return np.mean(m1 - m0) + weighted_residuals(y, d, p, m0, m1).astype(y.dtype).mean()


@wrong("aipw", "changes its argument", 2.5, mistake="changes-argument")
def aipw_in_place(y, d, p, m0, m1):
    result = augmented(y, d, p, m0, m1)
    p[d == 0] = 1 - p[d == 0]
    return result


@wrong("aipw", "own arm only", 0, mistake="own-arm-predictions")
def aipw_averaged_within_arms(y, d, p, m0, m1):
    return m1[d == 1].mean() - m0[d == 0].mean() + weighted_residuals(y, d, p, m0, m1).mean()


@wrong("aipw", "one model", 0, mistake="one-model")
def aipw_from_one_model(y, d, p, m0, m1):
    return np.mean(m1 - m0 + weighted_residuals(y, d, p, m1, m1))


@wrong("aipw", "both corrections", 0, mistake="arms-ignored")
def aipw_without_masks(y, d, p, m0, m1):
    return np.mean(m1 + (y - m1) / p) - np.mean(m0 + (y - m0) / (1 - p))


# matched_effect


def matched(y, d, Z, k, metric="euclidean"):
    nearest = spatial.distance.cdist(Z[d == 1], Z[d == 0], metric).argsort(axis=1)[:, :k]
    return np.mean(y[d == 1] - y[d == 0][nearest].mean(axis=1))


@right("matched_effect")
def matching_by_tree(y, d, X, k):
    Z = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    _, nearest = spatial.KDTree(Z[d == 0]).query(Z[d == 1], k)
    return y[d == 1].mean() - y[d == 0][nearest].mean()


@right("matched_effect")
def matching_by_loop(y, d, X, k):
    differences = []
    for i in np.flatnonzero(d):
        distances = np.where(d, np.inf, np.linalg.norm((X - X[i]) / X.std(axis=0), axis=1))
        differences.append(y[i] - y[np.argpartition(distances, k - 1)[:k]].mean())
    return sum(differences) / len(differences)


@wrong("matched_effect", "rules out", 0)
def matching_by_library(y, d, X, k):
    Z = X / X.std(axis=0)
    return np.mean(y[d == 1] - KNeighborsRegressor(k).fit(Z[d == 0], y[d == 0]).predict(Z[d == 1]))


@wrong("matched_effect", "whatever `k`", 0.5, mistake="one-match")
def matching_one(y, d, X, k):
    return matched(y, d, X / X.std(axis=0), 1)


@wrong("matched_effect", "too many", 0, mistake="off-by-one")
def matching_one_more(y, d, X, k):
    return matched(y, d, X / X.std(axis=0), k + 1)


@wrong("matched_effect", "all the rows", 0, mistake="own-arm")
def matching_anyone(y, d, X, k):
    Z = X / X.std(axis=0)
    return y[d == 1].mean() - y[spatial.distance.cdist(Z[d == 1], Z).argsort()[:, :k]].mean()


@wrong("matched_effect", "for the untreated", 0, mistake="effect-on-untreated")
def matching_the_untreated(y, d, X, k):
    return -matched(y, 1 - d, X / X.std(axis=0), k)


@wrong("matched_effect", "both directions", 0, mistake="ate")
def matching_both_ways(y, d, X, k):
    Z = X / X.std(axis=0)
    return d.mean() * matched(y, d, Z, k) - (1 - d.mean()) * matched(y, 1 - d, Z, k)


@wrong("matched_effect", "largest numbers", 1.5, mistake="not-scaled")
def matching_unscaled(y, d, X, k):
    return matched(y, d, X / X.std(), k)


@wrong("matched_effect", "variance", 1.5, mistake="variance")
def matching_by_variance(y, d, X, k):
    return matched(y, d, X / X.var(axis=0), k)


@wrong("matched_effect", "one arm", 1.5, mistake="sd-of-one-arm")
def matching_by_untreated_sd(y, d, X, k):
    return matched(y, d, X / X[d == 0].std(axis=0), k)


@wrong("matched_effect", "squares", 1.5, mistake="absolute-distance")
def matching_by_blocks(y, d, X, k):
    return matched(y, d, X / X.std(axis=0), k, "cityblock")


@wrong("matched_effect", "same array", 0, mistake="other-positions")
def matching_with_positions_in_all_rows(y, d, X, k):
    Z = X / X.std(axis=0)
    nearest = spatial.distance.cdist(Z[d == 1], Z[d == 0]).argsort()[:, :k]
    return y[d == 1].mean() - y[nearest].mean()


@wrong("matched_effect", "ValueError", 2.5)
def matching_that_needs_a_spare_row(y, d, X, k):
    Z = X / X.std(axis=0)
    nearest = spatial.distance.cdist(Z[d == 1], Z[d == 0]).argpartition(k)[:, :k]
    return y[d == 1].mean() - y[d == 0][nearest].mean()


@wrong("matched_effect", "Square them first", 1.5, mistake="squared-after-summing")
def matching_by_the_square_of_a_sum(y, d, X, k):
    return matched(y, d, X / X.std(axis=0), k, lambda a, b: np.sum(a - b) ** 2)


@wrong("matched_effect", "by itself", 0, mistake="arms-scaled-apart")
def matching_within_each_arms_scale(y, d, X, k):
    Z = np.zeros(X.shape)
    for arm in (d == 0, d == 1):
        Z[arm] = (X[arm] - X[arm].mean(axis=0)) / X[arm].std(axis=0)
    return matched(y, d, Z, k)


@wrong("matched_effect", "their mean", 0, mistake="matches-summed")
def matching_with_a_sum(y, d, X, k):
    return matched(np.where(d, y, k * y), d, X / X.std(axis=0), k)


# balancing_weights


def gaps_of(X, d):
    return (X[d == 0] - X[d == 1].mean(axis=0)) / X.std(axis=0)


def tilt(Z, **options):
    return Z @ optimize.minimize(lambda b: np.log(np.exp(Z @ b).sum()), 0 * Z[0], **options).x


@right("balancing_weights")
def balancing_by_default_bfgs(X, d):
    return special.softmax(tilt(gaps_of(X, d))).tolist()


@right("balancing_weights")
def balancing_by_lbfgs(X, d):
    return pd.Series(special.softmax(tilt(gaps_of(X, d), method="L-BFGS-B")))


@right("balancing_weights")
def balancing_by_root(X, d):
    Z = gaps_of(X, d)
    return special.softmax(Z @ optimize.root(lambda b: special.softmax(Z @ b) @ Z, 0 * Z[0]).x)


@right("balancing_weights")
def balancing_by_newton(X, d):
    Z = gaps_of(X, d)
    b = np.zeros(Z.shape[1])
    for _ in range(50):
        w = np.exp(Z @ b)
        b -= np.linalg.solve(Z.T * w @ Z, w @ Z)
    return w / w.sum()


@wrong("balancing_weights", "their sum", 1, mistake="sum")
def balancing_unnormalised(X, d):
    return np.exp(tilt(gaps_of(X, d)))


@wrong("balancing_weights", "all equal", 0, mistake="equal-weights")
def balancing_nothing(X, d):
    return np.full(np.sum(d == 0), 1 / np.sum(d == 0))


@wrong("balancing_weights", "the untreated's own", 0, mistake="equal-weights")
def balancing_centred_again(X, d):
    Z = gaps_of(X, d)
    return special.softmax(tilt((Z - Z.mean(axis=0)) / Z.std(axis=0)))


@wrong("balancing_weights", "sign", 0, mistake="exponent-sign")
def balancing_upside_down(X, d):
    return special.softmax(-tilt(gaps_of(X, d)))


@wrong("balancing_weights", "all the rows", 0, mistake="target-is-all")
def balancing_to_everybody(X, d):
    return special.softmax(tilt((X[d == 0] - X.mean(axis=0)) / X.std(axis=0)))


@wrong("balancing_weights", "not exponential", 1, mistake="not-exponential")
def balancing_by_least_squares(X, d):
    Z = gaps_of(X, d)
    return np.linalg.pinv(np.vstack([np.ones(len(Z)), Z.T]))[:, 0]


@wrong("balancing_weights", "logit", mistake="logit-odds")
def balancing_by_logit(X, d):
    fit = sm.Logit(d, sm.add_constant(X)).fit(disp=False)
    return special.softmax(fit.fittedvalues[d == 0])


@wrong("balancing_weights", "untreated rows only", 0, mistake="every-row")
def balancing_every_row(X, d):
    w = np.ones(len(d))
    w[d == 0] = special.softmax(tilt(gaps_of(X, d)))
    return w


@wrong("balancing_weights", "other units", 2, mistake="depends-on-units")
def balancing_in_raw_units(X, d):
    Z = X[d == 0] - X[d == 1].mean(axis=0)
    b = np.zeros(Z.shape[1])
    for _ in range(600):
        b -= 0.5 * special.softmax(Z @ b) @ Z
    return special.softmax(Z @ b)


@wrong("balancing_weights", "the same `z`", 2, mistake="scales-mixed")
def balancing_with_the_unscaled_columns(X, d):
    Z = X[d == 0] - X[d == 1].mean(axis=0)
    scaled = Z / Z.std(axis=0)
    b = optimize.minimize(lambda b: special.logsumexp(scaled @ b), 0 * Z[0]).x
    return special.softmax(Z @ b)


# effect_range


def pieces(y, d, X):
    d = d.astype(float)
    e_d = d - line(d, X, d >= 0)
    return e_d @ y / (e_d @ e_d), y - line(y, np.column_stack([d, X]), d >= 0), e_d


def ends(centre, e_y, e_d, factor):
    return centre + np.array([-1, 1]) * np.sqrt(factor) * e_y.std() / e_d.std()


@right("effect_range")
def range_from_the_standard_error(y, d, X, r2_d, r2_y):
    fit = sm.OLS(y, np.column_stack([X, d])).fit()
    bias = fit.bse[-1] * np.sqrt(fit.df_resid * r2_y * r2_d / (1 - r2_d))
    return [fit.params[-1] - bias, fit.params[-1] + bias]


@right("effect_range")
def range_by_partialling_out(y, d, X, r2_d, r2_y):
    return ends(*pieces(y, d, X), r2_y * r2_d / (1 - r2_d))


@wrong("effect_range", "lower end", 1, mistake="ends-reversed")
def range_reversed(y, d, X, r2_d, r2_y):
    return ends(*pieces(y, d, X), r2_y * r2_d / (1 - r2_d))[::-1]


@wrong("effect_range", "of the bias", 0.5, mistake="bias-only")
def range_around_zero(y, d, X, r2_d, r2_y):
    return ends(0, *pieces(y, d, X)[1:], r2_y * r2_d / (1 - r2_d))


@wrong("effect_range", "difference in means", 0, mistake="no-controls")
def range_around_the_gap(y, d, X, r2_d, r2_y):
    return ends(gap(y, d, X[:, 0]), *pieces(y, d, X)[1:], r2_y * r2_d / (1 - r2_d))


@wrong("effect_range", "division", 0, mistake="no-denominator")
def range_undivided(y, d, X, r2_d, r2_y):
    return ends(*pieces(y, d, X), r2_y * r2_d)


@wrong("effect_range", "1 - r2_y", 0, mistake="shares-swapped")
def range_swapped(y, d, X, r2_d, r2_y):
    return ends(*pieces(y, d, X), r2_y * r2_d / (1 - r2_y))


@wrong("effect_range", "square root", 0, mistake="no-root")
def range_unrooted(y, d, X, r2_d, r2_y):
    return ends(*pieces(y, d, X), (r2_y * r2_d / (1 - r2_d)) ** 2)


@wrong("effect_range", "sums of squares", 0, mistake="squared-norms")
def range_from_sums_of_squares(y, d, X, r2_d, r2_y):
    centre, e_y, e_d = pieces(y, d, X)
    bias = np.sqrt(r2_y * r2_d / (1 - r2_d)) * (e_y @ e_y) / (e_d @ e_d)
    return centre - bias, centre + bias


@wrong("effect_range", "Include `d`", 0, mistake="d-left-out")
def range_from_y_on_x(y, d, X, r2_d, r2_y):
    centre, _, e_d = pieces(y, d, X)
    return ends(centre, y - line(y, X, d >= 0), e_d, r2_y * r2_d / (1 - r2_d))


@wrong("effect_range", "`d` itself", 0, mistake="raw-treatment")
def range_from_raw_d(y, d, X, r2_d, r2_y):
    return ends(*pieces(y, d, X)[:2], d, r2_y * r2_d / (1 - r2_d))


@wrong("effect_range", "a column of `X`", 0, mistake="other-coefficient")
def range_around_the_intercept(y, d, X, r2_d, r2_y):
    centre = np.linalg.lstsq(np.column_stack([d, X]), y)[0][1]
    return ends(centre, *pieces(y, d, X)[1:], r2_y * r2_d / (1 - r2_d))


@wrong("effect_range", "squares already", 0, mistake="shares-squared")
def range_squared_again(y, d, X, r2_d, r2_y):
    return ends(*pieces(y, d, X), r2_y**2 * r2_d**2 / (1 - r2_d**2))


@wrong("effect_range", "degrees of freedom", 0, mistake="residual-sds")
def range_from_residual_sds(y, d, X, r2_d, r2_y):
    free = len(y) - X.shape[1]
    return ends(*pieces(y, d, X), r2_y * r2_d / (1 - r2_d) * free / (free - 1))


@wrong("effect_range", "standard error", 0, mistake="standard-error")
def range_in_standard_errors(y, d, X, r2_d, r2_y):
    fit = sm.OLS(y, np.column_stack([X, d])).fit()
    return fit.params[-1] + np.array([-1, 1]) * fit.bse[-1] * np.sqrt(r2_y * r2_d / (1 - r2_d))


@wrong("effect_range", "needs OLS", 0, mistake="logit")
def range_from_a_logit(y, d, X, r2_d, r2_y):
    centre, e_y, _ = pieces(y, d, X)
    e_d = d - sm.GLM(d, X, sm.families.Binomial()).fit().fittedvalues
    bias = np.sqrt(r2_y * r2_d / (1 - r2_d) * (e_y @ e_y) / (e_d @ e_d))
    return centre - bias, centre + bias


# plot_balance


def weighed(nhefs):
    return nhefs.dropna(subset="weight_change")


def scores(rows, covariates):
    X = pd.get_dummies(rows[covariates], drop_first=True).assign(constant=1).astype(float)
    return sm.Logit(rows["quit_smoking"], X).fit(disp=False).predict(X)


def pooled_sd(x, d, w):
    return np.sqrt(x.groupby(d).var().mean())


def smds(rows, covariates, weigh=inverse, sd=pooled_sd, p=None, **dummies):
    x, d = pd.get_dummies(rows[covariates], **dummies).astype(float), rows["quit_smoking"]
    w = np.asarray(weigh(d, scores(rows, covariates) if p is None else p))
    weights = {"before": np.ones(len(d)), "after": w}
    return pd.DataFrame({when: gap(x, d, w) / sd(x, d, w) for when, w in weights.items()})


def dots(table, xlabel="SMD", labels=None):
    _, ax = plt.subplots()
    for when in table:
        ax.scatter(table[when], table.index, label=when)
    ax.set_xlabel(xlabel)
    ax.legend(*[labels] if labels else [])
    return ax


@right("plot_balance")
def balance_as_flat_bars_from_a_formula(nhefs, covariates):
    rows = weighed(nhefs)
    p = smf.logit("quit_smoking ~ " + " + ".join(covariates), rows).fit(disp=False).predict()
    return smds(rows, covariates, p=p).sort_values("before").plot.barh(xlabel="SMD")


@right("plot_balance")
def balance_as_upright_bars_from_sklearn(nhefs, covariates):
    rows = weighed(nhefs)
    X = pd.get_dummies(rows[covariates], dtype=float)
    X = (X - X.mean()) / X.std()
    p = LogisticRegression(C=1e9).fit(X, rows["quit_smoking"]).predict_proba(X)[:, 1]
    table = smds(rows, covariates, p=p, sd=lambda x, d, w: x.groupby(d).var(ddof=0).mean() ** 0.5)
    return table.plot.bar(ylabel="SMD").figure


@right("plot_balance")
def balance_as_dumbbells_on_the_current_axes(nhefs, covariates):
    table = smds(weighed(nhefs), covariates, prefix_sep=": ")
    at = -3 * np.arange(len(table))
    plt.hlines(at, table["before"], table["after"], color="grey")
    (hollow,) = plt.plot(table["before"], at + 0.2, "ko", markerfacecolor="none")
    (full,) = plt.plot(table["after"], at - 0.2, "ko")
    plt.axvline(0)
    plt.axvspan(-0.1, 0.1, alpha=0.1)
    plt.yticks(at, [name.replace("_", " ").title() for name in table.index])
    plt.legend([full, hollow], ["After weighting", "Before weighting"])
    plt.xlabel("SMD")
    return plt.gca()


@wrong("plot_balance", "every level", 0, mistake="row-missing")
def balance_without_first_levels(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates, drop_first=True))


@wrong("plot_balance", "does not ask", 0, mistake="extra-row")
def balance_of_the_outcome_too(nhefs, covariates):
    return dots(smds(weighed(nhefs), [*covariates, "weight_change"]))


@wrong("plot_balance", "`subset`", 0, mistake="drops-too-much")
def balance_of_complete_rows(nhefs, covariates):
    return dots(smds(nhefs.dropna(), covariates))


@wrong("plot_balance", "is missing", 0, mistake="missing-outcomes-kept")
def balance_of_all_rows(nhefs, covariates):
    return dots(smds(nhefs, covariates))


@wrong("plot_balance", "own units", 0, mistake="not-standardised")
def balance_in_raw_units(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates, sd=lambda x, d, w: 1 + 0 * x.std()))


@wrong("plot_balance", "all the rows", 0.5, mistake="overall-sd")
def balance_by_overall_sd(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates, sd=lambda x, d, w: x.std()))


@wrong("plot_balance", "their mean", 0.5, mistake="variances-added")
def balance_by_added_variances(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates) / np.sqrt(2))


@wrong("plot_balance", "sign", 1, mistake="sign")
def balance_without_signs(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates).abs())


@wrong("plot_balance", "variances too", 2, mistake="weighted-sd")
def balance_by_weighted_sd(nhefs, covariates):
    def sd(x, d, w):
        variances = [np.diag(np.cov(x[d == a].T, aweights=w[d == a])) for a in (0, 1)]
        return pd.Series(np.sqrt(np.mean(variances, axis=0)), x.columns)

    return dots(smds(weighed(nhefs), covariates, sd=sd))


@wrong("plot_balance", "ATT", 1.5, mistake="att-weights")
def balance_for_the_att(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates, lambda d, p: p * inverse(d, p)))


@wrong("plot_balance", "1 − p", 1.5, mistake="one-over-p-for-all")
def balance_over_p(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates, lambda d, p: 1 / p))


@wrong("plot_balance", "first", 1.5, mistake="logit-before-dropping")
def balance_from_an_early_logit(nhefs, covariates):
    rows = weighed(nhefs)
    return dots(smds(rows, covariates, p=scores(nhefs, covariates)[rows.index]))


@wrong("plot_balance", "beside its own", 0, mistake="labels-misplaced")
def balance_with_labels_in_another_order(nhefs, covariates):
    table = smds(weighed(nhefs), covariates)
    return dots(table.set_axis(table.index[::-1]))


@wrong("plot_balance", "legend", 3.5, mistake="no-legend")
def balance_unexplained(nhefs, covariates):
    return smds(weighed(nhefs), covariates).plot.barh(legend=False, xlabel="SMD")


@wrong("plot_balance", "legend says", 3.5, mistake="legend-swapped")
def balance_with_swapped_legend(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates), labels=["after", "before"])


@wrong("plot_balance", "legend says", 3.5, mistake="legend-swapped")
def balance_with_swapped_bars(nhefs, covariates):
    table = smds(weighed(nhefs), covariates).set_axis(["after", "before"], axis=1)
    return table.plot.barh(xlabel="SMD")


@wrong("plot_balance", "label", 3.5, mistake="no-label")
def balance_unlabelled(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates), xlabel="")


@wrong("plot_balance", "its root", 0, mistake="no-root")
def balance_by_the_variance(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates, sd=lambda x, d, w: pooled_sd(x, d, w) ** 2))


@wrong("plot_balance", "two SDs", 0, mistake="sds-averaged")
def balance_by_the_mean_sd(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates, sd=lambda x, d, w: x.groupby(d).std().mean()))


@wrong("plot_balance", "its size", 0, mistake="pooled-by-size")
def balance_as_in_a_t_test(nhefs, covariates):
    def sd(x, d, w):
        return (x - x.groupby(d).transform("mean")).std(ddof=2)

    return dots(smds(weighed(nhefs), covariates, sd=sd))


@wrong("plot_balance", "SD alone", 0, mistake="sd-of-one-arm")
def balance_by_the_quitters_sd(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates, sd=lambda x, d, w: x[d == 1].std()))


@wrong("plot_balance", "other arm", 1.5, mistake="weights-swapped")
def balance_with_swapped_weights(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates, lambda d, p: inverse(d, 1 - p)))


@wrong("plot_balance", "one over it", 1.5, mistake="not-inverted")
def balance_by_the_probabilities(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates, lambda d, p: 1 / inverse(d, p)))


@wrong("plot_balance", "log-odds", 1.5, mistake="log-odds")
def balance_by_fitted_values(nhefs, covariates):
    return dots(smds(weighed(nhefs), covariates, lambda d, p: inverse(d, special.logit(p))))


@wrong("plot_balance", "sum of the weights", 1.5, mistake="not-normalised")
def balance_over_the_arm_sizes(nhefs, covariates):
    rows = weighed(nhefs)
    x, d = pd.get_dummies(rows[covariates]).astype(float), rows["quit_smoking"]
    means = x.mul(inverse(d, scores(rows, covariates)), axis=0).groupby(d).mean()
    after = (means.loc[1] - means.loc[0]) / pooled_sd(x, d, None)
    return dots(smds(rows, covariates).assign(after=after))


# effect_with_dropouts

QUANTITIES = ["age", "cigarettes_per_day", "years_smoking", "weight_1971"]
LINEAR = [*QUANTITIES, "female", "nonwhite", "education", "exercise", "daily_activity"]
TERMS = [*LINEAR, *(f"{name}_squared" for name in QUANTITIES)]


def chances(nhefs, terms=TERMS, also=("quit_smoking",), early=True):
    """The outcome, the treatment, its weight and the chance of being weighed, for every row."""
    table = nhefs.join((nhefs[QUANTITIES] ** 2).add_suffix("_squared"))
    X = pd.get_dummies(table[[*terms, *also]], drop_first=True).assign(constant=1).astype(float)
    y, d = nhefs["weight_change"], nhefs["quit_smoking"]
    p = scores(table if early else weighed(table), terms).reindex(d.index)
    return y, d, inverse(d, p), sm.Logit(y.notna(), X).fit(disp=False).predict()


def among_present(y, d, w):
    return gap(y[y.notna()], d[y.notna()], w[y.notna()])


def repaired(y, d, w, stays):
    return among_present(y, d, w / stays)


@right("effect_with_dropouts")
def dropouts_by_formulas(nhefs):
    terms = " + ".join(LINEAR + [f"I({name}**2)" for name in QUANTITIES])
    nhefs["lost"] = nhefs["weight_change"].isna().astype(int)
    p = smf.logit(f"quit_smoking ~ {terms}", nhefs).fit().predict()
    lost = smf.logit(f"lost ~ quit_smoking + {terms}", nhefs).fit().predict()
    rows = weighed(nhefs.assign(w=inverse(nhefs["quit_smoking"], p) / (1 - lost)))
    return smf.wls("weight_change ~ quit_smoking", rows, weights=rows["w"]).fit().params.iloc[1]


@wrong("effect_with_dropouts", "don't allow", 0, mistake="dropouts-ignored")
def dropouts_left_out(nhefs):
    return among_present(*chances(nhefs)[:3])


@wrong("effect_with_dropouts", "all the rows", 0, mistake="logit-after-dropping")
def dropouts_with_a_late_logit(nhefs):
    return repaired(*chances(nhefs, early=False))


@wrong("effect_with_dropouts", "leaves out", 0, mistake="treatment-left-out")
def dropouts_whatever_the_arm(nhefs):
    return repaired(*chances(nhefs, also=()))


@wrong("effect_with_dropouts", "of dropping out", 0, mistake="chance-of-dropping-out")
def dropouts_by_the_other_chance(nhefs):
    *rest, stays = chances(nhefs)
    return repaired(*rest, 1 - stays)


@wrong("effect_with_dropouts", "multiply", 0, mistake="not-inverted")
def dropouts_multiplied(nhefs):
    *rest, stays = chances(nhefs)
    return repaired(*rest, 1 / stays)


@wrong("effect_with_dropouts", "0 kg", 0, mistake="missing-as-zero")
def dropouts_as_zeros(nhefs):
    y, *rest = chances(nhefs)
    return repaired(y.fillna(0), *rest)


@wrong("effect_with_dropouts", "squares", 0, mistake="no-squares")
def dropouts_without_squares(nhefs):
    return repaired(*chances(nhefs, LINEAR))


@wrong("effect_with_dropouts", "stays the same", 0, mistake="ignores-the-table")
def dropouts_from_the_file(nhefs):
    return repaired(*chances(datasets.load("nhefs")))


@wrong("effect_with_dropouts", "log-odds", 0, mistake="log-odds")
def dropouts_by_fitted_values(nhefs):
    y, d, w, stays = chances(nhefs)
    p = np.where(d, 1 / w, 1 - 1 / w)
    return repaired(y, d, inverse(d, special.logit(p)), special.logit(stays))


@wrong("effect_with_dropouts", "1 − p", 0, mistake="one-over-p-for-all")
def dropouts_over_p(nhefs):
    y, d, w, stays = chances(nhefs)
    return repaired(y, d, np.where(d, w, w / (w - 1)), stays)


@wrong("effect_with_dropouts", "who quits", 0, mistake="quitting-ignored")
def dropouts_alone(nhefs):
    y, d, _, stays = chances(nhefs)
    return repaired(y, d, 1, stays)


@wrong("effect_with_dropouts", "plain difference", 0, mistake="no-weights")
def dropouts_unweighted(nhefs):
    return among_present(nhefs["weight_change"], nhefs["quit_smoking"], np.ones(len(nhefs)))


@wrong("effect_with_dropouts", "a number of rows", 0, mistake="not-normalised")
def dropouts_over_n(nhefs):
    y, d, w, stays = chances(nhefs)
    return ((2 * d - 1) * y * w / stays).mean()


@wrong("effect_with_dropouts", "the product", 0, mistake="product-not-inverted")
def dropouts_by_the_product(nhefs):
    y, d, w, stays = chances(nhefs)
    return among_present(y, d, stays / w)


@wrong("effect_with_dropouts", "Multiply them", 0, mistake="weights-added")
def dropouts_with_weights_added(nhefs):
    y, d, w, stays = chances(nhefs)
    return among_present(y, d, w + 1 / stays)


@wrong("effect_with_dropouts", "sign", 0, mistake="sign")
def dropouts_the_other_way(nhefs):
    return -repaired(*chances(nhefs))


def matched_by_ranks(y, d, X, ranks):
    Z = X / X.std(axis=0)
    order = np.linalg.norm(Z[d == 1, None] - Z[d == 0], axis=2).argsort(axis=1)
    return y[d == 1].mean() - y[d == 0][order[:, ranks]].mean()


@wrong("matched_effect", score=0, mistake="nearest-skipped")
def matched_from_the_second_nearest(y, d, X, k):
    return matched_by_ranks(y, d, X, slice(1, k + 1))


@wrong("matched_effect", score=0, mistake="farthest")
def matched_from_the_far_end(y, d, X, k):
    return matched_by_ranks(y, d, X, slice(-k, None))


@wrong("plot_balance", "inside it", 0, mistake="halved-outside-root")
def balance_halved_after_the_root(nhefs, covariates):
    return dots(
        smds(weighed(nhefs), covariates, sd=lambda x, d, w: x.groupby(d).var().sum() ** 0.5 / 2)
    )


@wrong("plot_balance", "brackets", 0, mistake="one-variance-halved")
def balance_without_brackets(nhefs, covariates):
    return dots(
        smds(
            weighed(nhefs),
            covariates,
            sd=lambda x, d, w: np.sqrt(x[d == 1].var() + x[d == 0].var() / 2),
        )
    )


@wrong("effect_with_dropouts", "other arm", 0, mistake="weights-swapped")
def dropouts_by_the_other_arm(nhefs):
    y, d, w, stays = chances(nhefs)
    return repaired(y, d, w / (w - 1), stays)


@wrong("effect_with_dropouts", "Divide by both", 0, mistake="arm-not-inverted")
def dropouts_times_the_chance_of_the_arm(nhefs):
    y, d, w, stays = chances(nhefs)
    return repaired(y, d, 1 / w, stays)


@wrong("balancing_weights", "other units", 2, mistake="depends-on-units")
def balancing_in_raw_units_with_the_gradient(X, d):
    Z = X[d == 0] - X[d == 1].mean(axis=0)
    best = optimize.minimize(
        lambda b: np.logaddexp.reduce(Z @ b), 0 * Z[0], jac=lambda b: special.softmax(Z @ b) @ Z
    )
    return special.softmax(Z @ best.x)


@wrong("plot_balance", "only columns of numbers", 3.5)
def balance_that_needs_text(nhefs, covariates):
    pd.get_dummies(nhefs[covariates].select_dtypes(exclude="number"))
    return dots(smds(weighed(nhefs), covariates))


@wrong("plot_balance", "only a column of text", 3.5)
def balance_that_needs_numbers(nhefs, covariates):
    np.column_stack([nhefs[name] for name in nhefs[covariates].select_dtypes("number")])
    return dots(smds(weighed(nhefs), covariates))
