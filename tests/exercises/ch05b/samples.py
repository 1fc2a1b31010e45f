import math
from fractions import Fraction

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, special, stats
from sklearn import metrics
from sklearn.calibration import CalibrationDisplay
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from answers import right, wrong


def row_terms(b, X, y):
    return special.log_expit((2 * y - 1) * (X @ b))


def plain_terms(b, X, y, tiny=0.0):
    p = 1 / (1 + np.exp(-X @ b))
    return y * np.log(p + tiny) + (1 - y) * np.log(1 - p + tiny)


@right("log_likelihood")
def likelihood_by_log_expit(b, X, y):
    return row_terms(b, X, y).sum()


@right("log_likelihood")
def likelihood_by_loop(b, X, y):
    pairs = zip(X @ b, y)
    return sum(z * bool(one) - max(z, 0) - math.log1p(math.exp(-abs(z))) for z, one in pairs)


@wrong("log_likelihood", "fails only for large", score=1, mistake="overflow")
def likelihood_from_probabilities(b, X, y):
    return plain_terms(b, X, y).sum()


@wrong("log_likelihood", score=1, mistake="overflow")
def likelihood_with_a_bare_exp(b, X, y):
    return np.sum(y * (X @ b) - np.log1p(np.exp(X @ b)))


@wrong("log_likelihood", score=1, mistake="clipped")
def likelihood_with_a_tiny_number(b, X, y):
    return plain_terms(b, X, y, 1e-15).sum()


@wrong("log_likelihood", score=0.5, mistake="negated")
def likelihood_negated(b, X, y):
    return -row_terms(b, X, y).sum()


@wrong("log_likelihood", score=0.5, mistake="mean")
def likelihood_averaged(b, X, y):
    return row_terms(b, X, y).mean()


@wrong("log_likelihood", score=0, mistake="log-loss")
def likelihood_as_log_loss(b, X, y):
    return -row_terms(b, X, y).mean()


@wrong("log_likelihood", score=0, mistake="no-logarithm")
def likelihood_as_product(b, X, y):
    return stats.bernoulli.pmf(y, special.expit(X @ b)).prod()


@wrong("log_likelihood", score=0, mistake="ones-only")
def likelihood_of_the_ones(b, X, y):
    return np.sum(y * special.log_expit(X @ b))


@wrong("log_likelihood", score=0, mistake="classes-swapped")
def likelihood_with_the_wrong_exponent(b, X, y):
    return row_terms(-b, X, y).sum()


@wrong("log_likelihood", "base 2", score=0.5, mistake="other-base")
def likelihood_in_bits(b, X, y):
    return row_terms(b, X, y).sum() / np.log(2)


@wrong("log_likelihood", score=1, mistake="boolean-labels")
def likelihood_negating_booleans(b, X, y):
    return -np.sum(-y * (X @ b) + np.logaddexp(0, X @ b))


def minimised(loss, X, **options):
    return optimize.minimize(loss, np.zeros(X.shape[1]), **options).x


def newton(X, y, steps=30, price=0):
    b = np.zeros(X.shape[1])
    for _ in range(steps):
        p = special.expit(X @ b)
        curvature = X.T * (p * (1 - p)) @ X + price * np.eye(len(b))
        b += np.linalg.solve(curvature, X.T @ (y - p) - price * b)
    return b


@right("logit")
def logit_by_default_optimiser(X, y):
    return minimised(lambda b: -plain_terms(b, X, y).sum(), X)


@right("logit")
def logit_by_mean_loss(X, y):
    return list(minimised(lambda b: -row_terms(b, X, y).mean(), X))


@right("logit")
def logit_by_limited_memory(X, y):
    return minimised(lambda b: -row_terms(b, X, y).sum(), X, method="L-BFGS-B")


@right("logit")
def logit_by_root(X, y):
    return optimize.root(lambda b: X.T @ (y - special.expit(X @ b)), np.zeros(X.shape[1])).x


@right("logit")
def logit_by_reweighted_regressions(X, y):
    z = np.zeros(len(y))
    for _ in range(12):
        p = special.expit(z)
        b = sm.WLS(z + (y - p) / (p * (1 - p)), X, weights=p * (1 - p)).fit().params
        z = X @ b
    return pd.Series(b).round(6)


@wrong("logit", "Don't call", score=0)
def logit_from_statsmodels(X, y):
    return sm.Logit(y, X).fit(disp=False).params


@wrong("logit", "Don't call", score=0)
def logit_from_scikit_learn(X, y):
    return LogisticRegression(fit_intercept=False).fit(X, y).coef_[0]


@wrong("logit", score=0, mistake="penalised")
def logit_with_the_default_penalty(X, y):
    return minimised(lambda b: b[1:] @ b[1:] / 2 - row_terms(b, X, y).sum(), X)


@wrong("logit", score=0, mistake="penalised")
def logit_with_a_small_penalty(X, y):
    return newton(X, y, price=0.02)


@wrong("logit", score=1, mistake="classes-swapped")
def logit_of_the_zeros(X, y):
    return newton(X, 1 - y)


@wrong("logit", score=0, mistake="probit")
def logit_by_the_normal_curve(X, y):
    return minimised(lambda b: -special.log_ndtr((2 * y - 1) * (X @ b)).sum(), X)


@wrong("logit", score=0, mistake="linear-probability")
def logit_by_ols(X, y):
    return np.linalg.lstsq(X, y)[0]


@wrong("logit", score=1, mistake="odds-ratios")
def logit_exponentiated(X, y):
    return np.exp(newton(X, y))


@wrong("logit", "after step 1", score=0, mistake="too-few-steps")
def logit_in_one_step(X, y):
    return newton(X, y, 1)


@wrong("logit", "after step 5", score=1, mistake="too-few-steps")
def logit_in_five_steps(X, y):
    return newton(X, y, 5)


@wrong("logit", "enough steps", score=1)
def logit_by_short_descent(X, y):
    b = np.zeros(X.shape[1])
    for _ in range(1000):
        b += 0.2 * X.T @ (y - special.expit(X @ b)) / len(y)
    return b


@wrong("logit", score=0, mistake="squared-error")
def logit_by_squared_error(X, y):
    return minimised(lambda b: np.sum((y - special.expit(X @ b)) ** 2), X)


@wrong("logit", "enough steps")
def logit_by_default_simplex(X, y):
    return minimised(lambda b: -row_terms(b, X, y).sum(), X, method="Nelder-Mead")


@wrong("logit", score=0, mistake="not-converted-back")
def logit_left_standardised(X, y):
    return newton(np.column_stack([X[:, 0], stats.zscore(X[:, 1:])]), y)


@wrong("logit", score=0, mistake="second-constant")
def logit_with_another_constant(X, y):
    wider = np.column_stack([np.ones(len(y)), X])
    return minimised(lambda b: -row_terms(b, wider, y).sum(), wider)


@wrong("logit", score=2, mistake="integer-columns")
def logit_stored_like_a_row(X, y):
    b = np.zeros_like(X[0])
    b[:] = newton(X, y)
    return b


@wrong("logit", score=2, mistake="boolean-labels")
def logit_negating_booleans(X, y):
    return newton(X, 1 + -y) * -1


def is_binary(column):
    return set(column) <= {0, 1}


def effects(b, X, is_dummy=is_binary, step=1e-6):
    def mean_at(j, values):
        changed = X.astype(float)
        changed[:, j] = values
        return special.expit(changed @ b).mean()

    return [
        mean_at(j, 1) - mean_at(j, 0)
        if is_dummy(X[:, j])
        else (mean_at(j, X[:, j] + step) - mean_at(j, X[:, j])) / step
        for j in range(1, len(b))
    ]


@right("marginal_effects")
def effects_by_small_steps(b, X):
    return effects(b, X)


@wrong("marginal_effects", score=0, mistake="coefficients")
def effects_as_coefficients(b, X):
    return b[1:]


@wrong("marginal_effects", score=0, mistake="at-the-mean")
def effects_of_the_mean_row(b, X):
    return b[1:] * stats.logistic.pdf(X.mean(axis=0) @ b)


@wrong("marginal_effects", score=0, mistake="mean-probability")
def effects_at_the_mean_probability(b, X):
    p = special.expit(X @ b).mean()
    return b[1:] * p * (1 - p)


@wrong("marginal_effects", score=0, mistake="factor-missing")
def effects_with_p_alone(b, X):
    return b[1:] * special.expit(X @ b).mean()


@wrong("marginal_effects", score=0, mistake="quarter-rule")
def effects_at_one_half(b, X):
    return b[1:] / 4


@wrong("marginal_effects", score=0, mistake="summed")
def effects_summed(b, X):
    return len(X) * np.array(effects(b, X))


@wrong("marginal_effects", score=0, mistake="whole-unit")
def effects_of_a_unit(b, X):
    return effects(b, X, step=1)


@wrong("marginal_effects", score=0, mistake="constant-included")
def effects_with_the_constant(b, X):
    return [0, *effects(b, X)]


@wrong("marginal_effects", score=1, mistake="dummy-as-continuous")
def effects_all_by_derivative(b, X):
    return effects(b, X, lambda column: False)


@wrong("marginal_effects", "1s and 2s", score=2, mistake="taken-for-a-dummy")
def effects_with_any_two_values_as_dummy(b, X):
    return effects(b, X, lambda column: len(set(column)) == 2)


@wrong("marginal_effects", "a share", score=2, mistake="taken-for-a-dummy")
def effects_with_a_share_as_dummy(b, X):
    return effects(b, X, lambda column: (column.min(), column.max()) == (0, 1))


@wrong("marginal_effects", score=2, mistake="integer-columns")
def effects_stored_like_a_row(b, X):
    found = np.zeros_like(X[0, 1:])
    found[:] = effects(b, X)
    return found


def from_ranks(y, ranks):
    ones = np.sum(y == 1)
    return (ranks[y == 1].sum() - ones * (ones + 1) / 2) / (ones * (len(y) - ones))


def gaps(y, score):
    return np.subtract.outer(score[y == 1], score[y == 0])


@right("auc")
def auc_by_ranks(y, score):
    return from_ranks(y, stats.rankdata(score))


@right("auc")
def auc_by_mann_whitney(y, score):
    ones, zeros = score[y == 1], score[y == 0]
    return stats.mannwhitneyu(ones, zeros, method="asymptotic").statistic / len(ones) / len(zeros)


def area_over(y, score, thresholds):
    recall = [0, *(np.mean(score[y == 1] >= t) for t in thresholds)]
    return np.trapezoid(recall, [0, *(np.mean(score[y == 0] >= t) for t in thresholds)])


@right("auc")
def auc_by_trapezoids(y, score):
    return area_over(y, score, np.unique(score)[::-1])


@wrong("auc", "Don't call", score=0)
def auc_from_the_library(y, score):
    return metrics.roc_auc_score(y, score)


@wrong("auc", score=0, mistake="reversed")
def auc_reversed(y, score):
    return from_ranks(y, stats.rankdata(-score))


@wrong("auc", score=2, mistake="never-below-half")
def auc_folded(y, score):
    return 0.5 + abs(from_ranks(y, stats.rankdata(score)) - 0.5)


@wrong("auc", score=0, mistake="thresholded")
def auc_of_decisions(y, score):
    return from_ranks(y, stats.rankdata(score >= 0.5))


@wrong("auc", score=0, mistake="accuracy")
def auc_as_accuracy(y, score):
    return np.mean((score >= 0.5) == y)


@wrong("auc", score=1, mistake="ties-lose")
def auc_strict(y, score):
    return np.mean(gaps(y, score) > 0)


@wrong("auc", score=1, mistake="ties-win")
def auc_generous(y, score):
    return np.mean(gaps(y, score) >= 0)


@wrong("auc", score=1, mistake="ties-by-position")
def auc_by_double_argsort(y, score):
    return from_ranks(y, score.argsort(kind="stable").argsort() + 1)


@wrong("auc", "tied", score=1)
def auc_by_lowest_ranks(y, score):
    return from_ranks(y, stats.rankdata(score, "min"))


@wrong("auc", "all scores equal", score=1, mistake="ties-dropped")
def auc_without_the_tied_pairs(y, score):
    return np.sum(gaps(y, score) > 0) / np.sum(gaps(y, score) != 0)


@wrong("auc", score=0, mistake="divisor")
def auc_over_all_pairs(y, score):
    return np.heaviside(gaps(y, score), 0.5).sum() / math.comb(len(y), 2)


@wrong("auc", score=0, mistake="losses-subtracted")
def auc_by_signs(y, score):
    return np.sign(gaps(y, score)).mean()


@wrong("auc", "outside 0 to 1", score=2, mistake="not-only-order")
def auc_on_a_grid(y, score):
    return area_over(y, score, np.linspace(1, 0, 101))


@wrong("auc", "very close", score=2, mistake="not-only-order")
def auc_with_near_ties(y, score):
    return from_ranks(y, stats.rankdata(score.round(6)))


@wrong("auc", score=2, mistake="integer-scores")
def auc_with_ranks_like_the_scores(y, score):
    return from_ranks(y, stats.rankdata(score).astype(score.dtype))


@wrong("auc", score=0, mistake="integers-as-mask")
def auc_indexing_by_y(y, score):
    return np.heaviside(np.subtract.outer(score[y], score[~y]), 0.5).mean()


def cheapest(y, score, cost_fp, cost_fn, candidates=None, flags=np.greater_equal):
    def cost(threshold):
        flagged = flags(score, threshold)
        return cost_fp * np.sum(flagged & (y == 0)) + cost_fn * np.sum(~flagged & (y == 1))

    best = min([np.inf, *score] if candidates is None else candidates, key=cost)
    return best, cost(best)


@right("cheapest_threshold")
def threshold_between_scores(y, score, cost_fp, cost_fn):
    values = np.unique(score)
    between = [-np.inf, *(values[1:] + values[:-1]) / 2, values[-1] + 1]
    return cheapest(y, score, cost_fp, cost_fn, between, np.greater)[0]


@right("cheapest_threshold")
def threshold_by_running_savings(y, score, cost_fp, cost_fn):
    savings = pd.Series(np.where(y, cost_fn, -cost_fp)).groupby(score).sum()[::-1].cumsum()
    return savings.idxmax() if savings.max() > 0 else math.inf


@wrong("cheapest_threshold", score=0, mistake="formula")
def threshold_by_formula(y, score, cost_fp, cost_fn):
    return cost_fp / (cost_fp + cost_fn)


@wrong("cheapest_threshold", score=0, mistake="returns-cost")
def threshold_as_its_cost(y, score, cost_fp, cost_fn):
    return cheapest(y, score, cost_fp, cost_fn)[1]


@wrong("cheapest_threshold", score=0, mistake="returns-position")
def threshold_as_its_position(y, score, cost_fp, cost_fn):
    return np.searchsorted(np.unique(score), cheapest(y, score, cost_fp, cost_fn)[0])


@wrong("cheapest_threshold", score=0, mistake="costs-swapped")
def threshold_with_swapped_costs(y, score, cost_fp, cost_fn):
    return cheapest(y, score, cost_fn, cost_fp)[0]


@wrong("cheapest_threshold", score=0, mistake="costs-ignored")
def threshold_for_accuracy(y, score, cost_fp, cost_fn):
    return cheapest(y, score, 1, 1)[0]


@wrong("cheapest_threshold", score=0, mistake="rates")
def threshold_from_rates(y, score, cost_fp, cost_fn):
    return cheapest(y, score, cost_fp / np.sum(y == 0), cost_fn / np.sum(y == 1))[0]


@wrong("cheapest_threshold", score=0, mistake="strict")
def threshold_flagging_above(y, score, cost_fp, cost_fn):
    return cheapest(y, score, cost_fp, cost_fn, flags=np.greater)[0]


@wrong("cheapest_threshold", score=1, mistake="ties-by-position")
def threshold_splitting_ties(y, score, cost_fp, cost_fn):
    order = np.argsort(-score, kind="stable")
    savings = np.cumsum([0, *np.where(y[order], cost_fn, -cost_fp)])
    return [np.inf, *score[order]][savings.argmax()]


@wrong("cheapest_threshold", score=1.5, mistake="never-nobody")
def threshold_among_the_scores(y, score, cost_fp, cost_fn):
    return cheapest(y, score, cost_fp, cost_fn, score)[0]


@wrong("cheapest_threshold", "a 1 at the bottom", score=1.5)
def threshold_never_for_everybody(y, score, cost_fp, cost_fn):
    return cheapest(y, score, cost_fp, cost_fn, [*np.unique(score)[1:], np.inf])[0]


@wrong("cheapest_threshold", score=1.5, mistake="not-only-order")
def threshold_on_a_grid(y, score, cost_fp, cost_fn):
    return cheapest(y, score, cost_fp, cost_fn, np.linspace(0, 1, 101))[0]


def rank_of(residuals, alpha, rounding=math.ceil):
    return rounding((len(residuals) + 1) * (1 - alpha))


def kth(values, k):
    return sorted(values)[k - 1] if k <= len(values) else math.inf


@right("conformal_radius")
def radius_by_exact_fractions(residuals, alpha):
    return kth(abs(residuals), rank_of(residuals, Fraction(str(alpha))))


@right("conformal_radius")
def radius_with_an_infinite_row(residuals, alpha):
    return np.quantile(np.append(abs(residuals), np.inf), 1 - alpha, method="inverted_cdf")


@right("conformal_radius")
def radius_by_corrected_level(residuals, alpha):
    level = rank_of(residuals, alpha) / len(residuals)
    return np.inf if level > 1 else np.quantile(abs(residuals), level, method="inverted_cdf")


@right("conformal_radius")
def radius_from_the_top(residuals, alpha):
    outside = math.floor((len(residuals) + 1) * alpha + 1e-9)
    return np.sort(abs(residuals))[-outside] if outside else float("inf")


@wrong("conformal_radius", score=0, mistake="rank-above")
def radius_at_position_k(residuals, alpha):
    return kth(abs(residuals), rank_of(residuals, alpha) + 1)


@wrong("conformal_radius", score=0, mistake="rank-above")
def radius_by_the_higher_quantile(residuals, alpha):
    level = rank_of(residuals, alpha) / len(residuals)
    return np.inf if level > 1 else np.quantile(abs(residuals), level, method="higher")


@wrong("conformal_radius", score=1, mistake="rank-above")
def radius_rounding_up_a_whole_number(residuals, alpha):
    return kth(abs(residuals), rank_of(residuals, alpha, int) + 1)


@wrong("conformal_radius", "share of new rows", score=0, mistake="rank-below")
def radius_rounded_down(residuals, alpha):
    return kth(abs(residuals), rank_of(residuals, alpha, int))


@wrong("conformal_radius", score=0, mistake="rounded-to-nearest")
def radius_rounded(residuals, alpha):
    return kth(abs(residuals), rank_of(residuals, alpha, round))


@wrong("conformal_radius", score=0, mistake="no-plus-one")
def radius_with_n(residuals, alpha):
    return kth(abs(residuals), math.ceil(len(residuals) * (1 - alpha)))


@wrong("conformal_radius", score=0, mistake="plain-quantile")
def radius_as_a_quantile(residuals, alpha):
    return np.quantile(abs(residuals), 1 - alpha)


@wrong("conformal_radius", score=0, mistake="interpolated")
def radius_interpolated(residuals, alpha):
    level = rank_of(residuals, alpha) / len(residuals)
    return np.inf if level > 1 else np.quantile(abs(residuals), level)


@wrong("conformal_radius", score=0, mistake="signed")
def radius_of_signed_residuals(residuals, alpha):
    return kth(residuals, rank_of(residuals, alpha))


@wrong("conformal_radius", score=0, mistake="unsorted")
def radius_without_sorting(residuals, alpha):
    return abs(residuals[rank_of(residuals, alpha) - 1])


@wrong("conformal_radius", score=0, mistake="sign")
def radius_with_its_sign(residuals, alpha):
    return sorted(residuals, key=abs)[rank_of(residuals, alpha) - 1]


@wrong("conformal_radius", score=0, mistake="from-the-top")
def radius_as_kth_largest(residuals, alpha):
    return -kth(-abs(residuals), rank_of(residuals, alpha))


@wrong("conformal_radius", score=1, mistake="infinite-too-soon")
def radius_infinite_at_n(residuals, alpha):
    k = rank_of(residuals, alpha)
    return np.inf if k >= len(residuals) else kth(abs(residuals), k)


@wrong("conformal_radius", "tied", score=1, mistake="ties-merged")
def radius_of_distinct_sizes(residuals, alpha):
    sizes = np.unique(abs(residuals))
    return kth(sizes, rank_of(sizes, alpha))


@wrong("conformal_radius", score=2, mistake="no-such-rank")
def radius_beyond_the_end(residuals, alpha):
    return np.sort(abs(residuals))[rank_of(residuals, alpha) - 1]


@wrong("conformal_radius", score=2, mistake="largest-instead")
def radius_capped(residuals, alpha):
    return kth(abs(residuals), min(rank_of(residuals, alpha), len(residuals)))


@wrong("conformal_radius", score=2.5, mistake="changes-argument")
def radius_in_place(residuals, alpha):
    np.abs(residuals, out=residuals)
    return kth(residuals, rank_of(residuals, alpha))


def out_of_fold(mroz, leave=("hours", "wage"), folds=None, fit=newton, constant=1):
    y = mroz["in_labor_force"].to_numpy()
    X = mroz.drop(columns=["in_labor_force", *leave]).to_numpy()
    X = sm.add_constant(X) if constant else X
    folds, p = np.arange(len(y)) % 5 if folds is None else folds, np.zeros(len(y))
    for held in (folds == turn for turn in range(5)):
        p[held] = special.expit(X[held] @ fit(X[~held], y[~held]))
    return p


def curve(mroz, p, change=lambda x, y: (x, y), diagonal=True, labels=("predicted", "observed")):
    groups = pd.DataFrame({"p": p, "y": mroz["in_labor_force"]}).groupby(np.minimum(p // 0.2, 4))
    ax = plt.gca()
    ax.scatter(*change(*groups.mean().to_numpy().T))
    if diagonal:
        ax.axline((0, 0), slope=1)
    ax.set(xlabel=labels[0], ylabel=labels[1])
    return ax


@right("plot_calibration")
def calibration_on_the_current_axes(mroz):
    return curve(mroz, out_of_fold(mroz))


@right("plot_calibration")
def calibration_by_scikit_learn(mroz):
    X, y = mroz.drop(columns=["in_labor_force", "hours", "wage"]), mroz["in_labor_force"]
    model, folds = (
        LogisticRegression(C=1e12, max_iter=10_000),
        PredefinedSplit(np.arange(len(y)) % 5),
    )
    p = cross_val_predict(model, X, y, cv=folds, method="predict_proba")[:, 1]
    return CalibrationDisplay.from_predictions(y, p, n_bins=5).figure_


@wrong("plot_calibration", "old labels", score=2, mistake="needs-default-index")
def calibration_with_folds_from_labels(mroz):
    X, y = mroz.iloc[:, 3:], mroz["in_labor_force"]
    model = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-7)
    p = cross_val_predict(model, X, y, cv=PredefinedSplit(mroz.index % 5), method="predict_proba")
    return curve(mroz, p[:, 1])


@wrong("plot_calibration", score=0, mistake="leakage")
def calibration_with_hours(mroz):
    p = out_of_fold(mroz, ["wage"], fit=lambda X, y: newton(X, y, 12, price=1))
    return curve(mroz, p)


@wrong("plot_calibration", score=0, mistake="leakage")
def calibration_of_complete_rows(mroz):
    workers = mroz.dropna()
    LogisticRegression(solver="newton-cholesky").fit(workers.iloc[:, 3:], workers.iloc[:, 0])
    return curve(workers, out_of_fold(workers))


@wrong("plot_calibration", score=0, mistake="in-sample")
def calibration_in_sample(mroz):
    X = sm.add_constant(mroz.iloc[:, 3:].to_numpy())
    return curve(mroz, special.expit(X @ newton(X, mroz["in_labor_force"].to_numpy())))


@wrong("plot_calibration", score=0, mistake="sorted-folds")
def calibration_with_blocks(mroz):
    blocks = np.sort(np.arange(len(mroz)) % 5)
    return curve(mroz, out_of_fold(mroz, folds=blocks))


@wrong("plot_calibration", score=0, mistake="penalised")
def calibration_with_the_default_penalty(mroz):
    return curve(mroz, out_of_fold(mroz, fit=lambda X, y: newton(X, y, price=np.arange(8) > 0)))


@wrong("plot_calibration", score=0, mistake="no-intercept")
def calibration_without_a_constant(mroz):
    return curve(mroz, out_of_fold(mroz, constant=0))


@wrong("plot_calibration", "seven other columns", score=0, mistake="column-left-out")
def calibration_without_urban(mroz):
    return curve(mroz, out_of_fold(mroz, ["hours", "wage", "urban"]))


@wrong("plot_calibration", score=0, mistake="axes-swapped")
def calibration_swapped(mroz):
    return curve(mroz, out_of_fold(mroz), lambda x, y: (y, x))


@wrong("plot_calibration", score=0, mistake="percentages")
def calibration_in_percent(mroz):
    return curve(mroz, out_of_fold(mroz), lambda x, y: (100 * x, 100 * y))


@wrong("plot_calibration", score=0, mistake="middles")
def calibration_at_the_middles(mroz):
    return curve(mroz, out_of_fold(mroz), lambda x, y: (x // 0.2 * 0.2 + 0.1, y))


@wrong("plot_calibration", score=2.5, mistake="no-diagonal")
def calibration_without_the_diagonal(mroz):
    return curve(mroz, out_of_fold(mroz), diagonal=False)


@wrong("plot_calibration", score=2.5, mistake="no-labels")
def calibration_unlabelled(mroz):
    return curve(mroz, out_of_fold(mroz), labels=("predicted", ""))


OTHERS = ["other_income", "education", "age", "children_under_6", "children_6_to_18"]


def fitted(mroz, square=True):
    """The logit's log-odds as a function of a table, and its two coefficients of experience."""

    def columns(table):
        years = table["experience"]
        return np.column_stack([years, np.ones(len(table)), table[OTHERS], *[years**2] * square])

    b = newton(columns(mroz), mroz["in_labor_force"].to_numpy(), 10)
    return lambda table: columns(table) @ b, b[0], b[-1] * square


def by_group(mroz, effect, cut=10):
    return tuple(pd.Series(np.asarray(effect)).groupby(mroz["experience"].values >= cut).mean())


def derivatives(mroz, rows=None, two=2, square=True):
    log_odds, linear, curved = fitted(mroz, square)
    rows = mroz if rows is None else rows
    return (linear + two * curved * rows["experience"]) * stats.logistic.pdf(log_odds(rows))


@right("experience_effects")
def experience_by_a_small_step(mroz):
    formula = f"in_labor_force ~ experience + I(experience**2) + {' + '.join(OTHERS)}"
    fit = smf.logit(formula, mroz).fit(disp=False)
    later = mroz.assign(experience=mroz["experience"] + 1e-6)
    return list(by_group(mroz, (fit.predict(later) - fit.predict(mroz)) / 1e-6))


@right("experience_effects")
def experience_by_scikit_learn(mroz):
    years = mroz["experience"]
    X = mroz[OTHERS].assign(years=years, square=years**2)
    model = LogisticRegression(C=1e12, max_iter=10_000).fit(X, mroz["in_labor_force"])
    linear, curved = model.coef_[0, -2:]
    return by_group(mroz, (linear + 2 * curved * years) * model.predict_proba(X).prod(axis=1))


@wrong("experience_effects", score=0, mistake="square-held-fixed")
def experience_as_get_margeff(mroz):
    return by_group(mroz, derivatives(mroz, two=0))


@wrong("experience_effects", score=0, mistake="no-two")
def experience_without_the_two(mroz):
    return by_group(mroz, derivatives(mroz, two=1))


@wrong("experience_effects", score=0, mistake="no-square")
def experience_without_the_square(mroz):
    return by_group(mroz, derivatives(mroz, square=False))


@wrong("experience_effects", score=0, mistake="ten-in-first-group")
def experience_cut_after_ten(mroz):
    return by_group(mroz, derivatives(mroz), cut=11)


@wrong("experience_effects", score=0, mistake="log-odds")
def experience_in_log_odds(mroz):
    _, linear, curved = fitted(mroz)
    return by_group(mroz, linear + 2 * curved * mroz["experience"])


@wrong("experience_effects", score=0, mistake="at-the-mean")
def experience_at_the_means(mroz):
    return tuple(derivatives(mroz, mroz.groupby(mroz["experience"].values >= 10).mean()))


@wrong("experience_effects", score=0, mistake="whole-year")
def experience_of_a_year(mroz):
    log_odds, later = fitted(mroz)[0], mroz.assign(experience=mroz["experience"] + 1)
    return by_group(mroz, special.expit(log_odds(later)) - special.expit(log_odds(mroz)))


@wrong("experience_effects", score=0, mistake="fitted-apart")
def experience_in_two_models(mroz):
    return [derivatives(group).mean() for _, group in mroz.groupby(mroz["experience"] >= 10)]


@wrong("experience_effects", score=0, mistake="ignores-the-table")
def experience_typed_in(mroz):
    return 0.033527, 0.01686


@wrong("log_likelihood", score=0, mistake="probabilities-added")
def likelihood_with_the_logarithm_last(b, X, y):
    return np.log(np.exp(row_terms(b, X, y)).sum())


@wrong("log_likelihood", score=0, mistake="no-intercept")
def likelihood_of_the_slopes(b, X, y):
    return row_terms(b[1:], X[:, 1:], y).sum()


@wrong("logit", score=0, mistake="runs-away")
def logit_that_minimises_the_likelihood(X, y):
    return minimised(lambda b: row_terms(b, X, y).sum(), X)


def with_dummy_effects(b, X, effect):
    return [effect(j) if is_binary(X[:, j]) else e for j, e in enumerate(effects(b, X), 1)]


@wrong("marginal_effects", score=1, mistake="one-array")
def effects_from_one_copy(b, X):
    def effect(j):
        ones = zeros = X.copy()
        ones[:, j], zeros[:, j] = 1, 0
        return np.mean(special.expit(ones @ b) - special.expit(zeros @ b))

    return with_dummy_effects(b, X, effect)


@wrong("marginal_effects", score=1, mistake="groups-compared")
def effects_between_groups(b, X):
    p = special.expit(X @ b)
    return with_dummy_effects(b, X, lambda j: p[X[:, j] == 1].mean() - p[X[:, j] == 0].mean())


@wrong("marginal_effects", score=1, mistake="dummy-not-restored")
def effects_with_copies_made_once(b, X):
    changed = X.copy()

    def mean_at(j, value):
        changed[:, j] = value
        return special.expit(changed @ b).mean()

    return with_dummy_effects(b, X, lambda j: mean_at(j, 1) - mean_at(j, 0))


@wrong("cheapest_threshold", score=0, mistake="highest-cost")
def threshold_flagging_below(y, score, cost_fp, cost_fn):
    return cheapest(y, score, cost_fp, cost_fn, flags=np.less)[0]


@wrong("cheapest_threshold", score=0, mistake="best-not-kept")
def threshold_against_the_first_cost(y, score, cost_fp, cost_fn):
    costs = {t: cheapest(y, score, cost_fp, cost_fn, [t])[1] for t in np.unique(score)}
    return [t for t, cost in costs.items() if cost < cost_fn * np.sum(y)][-1]


@wrong("conformal_radius", score=0, mistake="alpha-halved")
def radius_for_two_sides(residuals, alpha):
    return kth(abs(residuals), rank_of(residuals, alpha / 2))


@wrong("conformal_radius", score=0, mistake="alpha-as-coverage")
def radius_at_alpha(residuals, alpha):
    return kth(abs(residuals), rank_of(residuals, 1 - alpha))


@wrong("plot_calibration", score=0, mistake="other-class")
def calibration_of_column_zero(mroz):
    return curve(mroz, 1 - out_of_fold(mroz))


@wrong("plot_calibration", score=0, mistake="quintiles")
def calibration_by_quintiles(mroz):
    p, y = out_of_fold(mroz), mroz["in_labor_force"]
    return CalibrationDisplay.from_predictions(y, p, n_bins=5, strategy="quantile").ax_


@wrong("plot_calibration", score=0, mistake="decisions")
def calibration_of_decisions(mroz):
    return curve(mroz, out_of_fold(mroz).round())


@wrong("plot_calibration", score=0, mistake="group-missing")
def calibration_from_group_one(mroz):
    return curve(mroz, out_of_fold(mroz), lambda x, y: (x[1:], y[1:]))


@wrong("plot_calibration", score=0, mistake="stratified-folds")
def calibration_with_default_folds(mroz):
    model = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-7)
    p = cross_val_predict(model, mroz.iloc[:, 3:], mroz["in_labor_force"], method="predict_proba")
    return curve(mroz, p[:, 1])


def chain(mroz):
    """Each woman's log-odds, and their derivative."""
    log_odds, linear, curved = fitted(mroz)
    return log_odds(mroz), linear + 2 * curved * mroz["experience"].to_numpy()


@wrong("experience_effects", score=0, mistake="log-odds-as-probabilities")
def experience_from_fitted_values(mroz):
    z, slope = chain(mroz)
    return by_group(mroz, z * (1 - z) * slope)


@wrong("experience_effects", score=0, mistake="factor-missing")
def experience_with_p_alone(mroz):
    z, slope = chain(mroz)
    return by_group(mroz, special.expit(z) * slope)


@wrong("experience_effects", score=0, mistake="averaged-early")
def experience_at_each_mean_probability(mroz):
    z, slope = chain(mroz)
    p = np.array(by_group(mroz, special.expit(z)))
    return p * (1 - p) * by_group(mroz, slope)


@wrong("experience_effects", score=0, mistake="averaged-early")
def experience_as_a_product_of_means(mroz):
    z, slope = chain(mroz)
    return np.multiply(by_group(mroz, stats.logistic.pdf(z)), by_group(mroz, slope))


@wrong("experience_effects", score=0, mistake="averaged-early")
def experience_with_one_mean_factor(mroz):
    z, slope = chain(mroz)
    return by_group(mroz, stats.logistic.pdf(z).mean() * slope)


@wrong("experience_effects", score=0, mistake="brackets")
def experience_without_brackets(mroz):
    z, slope = chain(mroz)
    return by_group(mroz, slope + (stats.logistic.pdf(z) - 1) * fitted(mroz)[1])


@wrong("experience_effects", score=0, mistake="years-left-out")
def experience_without_the_years(mroz):
    log_odds, linear, curved = fitted(mroz)
    return by_group(mroz, stats.logistic.pdf(log_odds(mroz)) * (linear + 2 * curved))


@wrong("experience_effects", score=0, mistake="groups-swapped")
def experience_the_other_way_round(mroz):
    return by_group(mroz, derivatives(mroz))[::-1]


@wrong("experience_effects", score=0, mistake="divided-by-everyone")
def experience_masked_by_multiplying(mroz):
    is_new = mroz["experience"] < 10
    return [np.mean(derivatives(mroz) * group) for group in (is_new, ~is_new)]


def effects_of_another_fit(mroz, constant=1, price=0):
    years = mroz["experience"].to_numpy()
    X = np.column_stack([years, years**2, mroz[OTHERS], *[np.ones(len(mroz))] * constant])
    b = newton(X, mroz["in_labor_force"].to_numpy(), 10, price * (np.arange(7 + constant) < 7))
    return by_group(mroz, (b[0] + 2 * b[1] * years) * stats.logistic.pdf(X @ b))


@wrong("experience_effects", score=0, mistake="no-intercept")
def experience_without_a_constant(mroz):
    return effects_of_another_fit(mroz, constant=0)


@wrong("experience_effects", score=0, mistake="penalised")
def experience_with_the_default_penalty(mroz):
    return effects_of_another_fit(mroz, price=1)


@wrong("log_likelihood", "1 − log p", score=0, mistake="subtracted-after-logarithm")
def likelihood_with_one_minus_the_logarithm(b, X, y):
    log_p = special.log_expit(X @ b)
    return np.where(y, log_p, 1 - log_p).sum()


@wrong("logit", score=0, mistake="ols-on-log-odds")
def logit_of_clipped_outcomes(X, y):
    return np.linalg.lstsq(X, special.logit(np.clip(y, 0.01, 0.99)))[0]


@wrong("auc", score=0, mistake="divided-by-one-class")
def auc_over_the_ones(y, score):
    return np.sum(score[y == 1, None] > score[y == 0]) / np.sum(y)


@wrong("plot_calibration", score=0, mistake="accuracy-plotted")
def calibration_of_hits(mroz):
    p = out_of_fold(mroz)
    return curve(mroz.assign(in_labor_force=(p > 0.5) == mroz["in_labor_force"]), p)


@wrong("plot_calibration", score=0, mistake="decisions-plotted")
def calibration_against_decisions(mroz):
    p = out_of_fold(mroz)
    return curve(mroz.assign(in_labor_force=p > 0.5), p)


@wrong("plot_calibration", "fold 4", score=0, mistake="fold-skipped")
def calibration_over_four_folds(mroz):
    return curve(mroz, out_of_fold(mroz) * (np.arange(len(mroz)) % 5 < 4))


@wrong("plot_calibration", score=0, mistake="folds-swapped")
def calibration_fitted_to_one_fold(mroz):
    X, y = sm.add_constant(mroz.iloc[:, 3:].to_numpy()), mroz["in_labor_force"].to_numpy()
    p = np.zeros(len(y))
    for held in (np.arange(len(y)) % 5 == turn for turn in range(5)):
        p[~held] = special.expit(X[~held] @ newton(X[held], y[held]))
    return curve(mroz, p)


@wrong("experience_effects", score=0, mistake="ten-left-out")
def experience_without_the_tens(mroz):
    effect, years = derivatives(mroz), mroz["experience"]
    return effect[years < 10].mean(), effect[years > 10].mean()


@wrong("experience_effects", score=0, mistake="square-not-differentiated")
def experience_with_the_square_kept(mroz):
    log_odds, linear, curved = fitted(mroz)
    slope = linear + 2 * curved * mroz["experience"] ** 2
    return by_group(mroz, slope * stats.logistic.pdf(log_odds(mroz)))


@wrong("experience_effects", score=0, mistake="at-the-mean")
def experience_at_the_mean_log_odds(mroz):
    z, slope = chain(mroz)
    return stats.logistic.pdf(by_group(mroz, z)) * by_group(mroz, slope)


@wrong("logit", "never updated", score=0, mistake="ols-on-log-odds")
def logit_with_stale_probabilities(X, y):
    return 20 * newton(X, y, 1)


@wrong("logit", "largest absolute step", score=2, mistake="too-few-steps")
def logit_stopped_by_the_smallest_step(X, y):
    b, step = np.zeros(X.shape[1]), np.ones(X.shape[1])
    while abs(step).min() > 1e-10:
        p = special.expit(X @ b)
        b += (step := np.linalg.solve(X.T * (p * (1 - p)) @ X, X.T @ (y - p)))
    return b


@wrong("marginal_effects", "only 0s", score=2, mistake="one-valued-dummy")
def effects_with_both_values_demanded(b, X):
    return effects(b, X, lambda column: set(column) == {0, 1})


@wrong("cheapest_threshold", "below 0", score=1.5)
def threshold_of_zero_for_everybody(y, score, cost_fp, cost_fn):
    return cheapest(y, score, cost_fp, cost_fn, [0, *np.unique(score)[1:], np.inf])[0]
