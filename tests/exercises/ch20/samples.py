import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, SplineTransformer, StandardScaler

from answers import right, wrong
from simfirst.exercises.ch20 import BACKGROUND


@right("best_policy")
def policy_greedily(uplift, cost, places):
    treat = [False] * len(uplift)
    for gain, person in sorted(zip(uplift - cost, range(len(uplift))), reverse=True):
        treat[person] = gain > 0 and sum(treat) < places
    return treat


@right("best_policy")
def policy_by_raising_the_bar(uplift, cost, places):
    bar = max(0, np.sort(np.append(uplift - cost, -np.inf))[::-1][places])
    return (uplift - cost > bar).astype(int)


@wrong("best_policy", "even at a loss", score=0, mistake="fills-at-a-loss")
def policy_filling_every_place(uplift, cost, places):
    return np.argsort(np.argsort(cost - uplift)) < places


@wrong("best_policy", "uplift alone", score=1, mistake="ranked-by-uplift")
def policy_by_uplift(uplift, cost, places):
    pays = uplift > cost
    return pays & (np.argsort(np.argsort(-uplift * pays)) < places)


@wrong("best_policy", "per dollar", score=1, mistake="ranked-by-ratio")
def policy_by_ratio(uplift, cost, places):
    return (uplift > cost) & (np.argsort(np.argsort(-uplift / cost)) < places)


@wrong("best_policy", "14 places, you treat 30", score=1, mistake="too-many-treated")
def policy_without_a_limit(uplift, cost, places):
    return uplift > cost


def first_by(key, allowed, places):
    return allowed & (np.argsort(np.argsort(np.where(allowed, key, np.inf))) < places)


@wrong("best_policy", "row numbers", score=0, mistake="positions")
def policy_as_positions(uplift, cost, places):
    return np.flatnonzero(first_by(cost - uplift, uplift > cost, places))


@wrong("best_policy", "amounts", score=0, mistake="amounts")
def policy_as_gains(uplift, cost, places):
    return (uplift - cost) * first_by(cost - uplift, uplift > cost, places)


@wrong("best_policy", "exceed their cost", score=0, mistake="cost-ignored")
def policy_for_free(uplift, cost, places):
    return first_by(-uplift, uplift > 0, places)


@wrong("best_policy", "cost more", score=0, mistake="losers-treated")
def policy_backwards(uplift, cost, places):
    return first_by(uplift - cost, cost > uplift, places)


@wrong("best_policy", "stop early", score=1, mistake="places-left-empty")
def policy_one_place_short(uplift, cost, places):
    return first_by(cost - uplift, uplift > cost, places - 1)


@wrong("best_policy", "sorted order", score=0, mistake="sorted-order")
def policy_left_sorted(uplift, cost, places):
    return (np.sort(uplift - cost)[::-1] > 0) & (np.arange(len(cost)) < places)


@wrong("best_policy", "each person's rank", mistake="argsort-as-rank")
def policy_with_positions_for_ranks(uplift, cost, places):
    return (np.argsort(cost - uplift) < places) & (uplift > cost)


@wrong("best_policy", "worth most", score=1, mistake="first-come")
def policy_first_come(uplift, cost, places):
    return first_by(np.arange(len(cost)), uplift > cost, places)


@wrong("best_policy", "smallest first", score=1, mistake="smallest-first")
def policy_ascending(uplift, cost, places):
    return first_by(uplift - cost, uplift > cost, places)


@wrong("best_policy", "`[-0:]`", score=1, mistake="too-many-treated")
def policy_by_a_slice_from_the_end(uplift, cost, places):
    return np.isin(range(len(cost)), np.argsort(uplift - cost)[-places:]) & (uplift > cost)


@right("trial_gain")
def gain_by_weighting(treat, y, d, cost):
    p = d.mean()
    return np.mean(treat * (y * d / p - y * (1 - d) / (1 - p) - cost))


@right("trial_gain")
def gain_by_regression(treat, y, d, cost):
    return (np.polyfit(d[treat], y[treat], 1)[0] - cost) * treat.mean() if treat.any() else 0


def contrast(y, d):
    return y[d == 1].mean() - y[d == 0].mean()


@wrong("trial_gain", "per person picked", score=1, mistake="per-person-picked")
def gain_among_the_picked(treat, y, d, cost):
    return contrast(y[treat], d[treat]) - cost


@wrong("trial_gain", "whole trial's average", score=0, mistake="average-effect")
def gain_from_the_ate(treat, y, d, cost):
    return treat.mean() * (contrast(y, d) - cost)


@wrong("trial_gain", "half were treated", score=1, mistake="fair-coin")
def gain_with_a_fair_coin(treat, y, d, cost):
    return np.mean(treat * (2 * y * d - 2 * y * (1 - d) - cost))


@wrong("trial_gain", "picks nobody", score=1.5, mistake="nobody-picked")
def gain_undefined_for_nobody(treat, y, d, cost):
    return treat.mean() * (contrast(y[treat], d[treat]) - cost)


@wrong("trial_gain", "total", score=1, mistake="total")
def gain_in_total(treat, y, d, cost):
    return treat.sum() * (contrast(y[treat], d[treat]) - cost)


@wrong("trial_gain", "leave out the cost", score=1, mistake="cost-left-out")
def gain_before_costs(treat, y, d, cost):
    return treat.mean() * contrast(y[treat], d[treat])


@wrong("trial_gain", "for everybody", score=1, mistake="cost-for-everybody")
def gain_without_brackets(treat, y, d, cost):
    return treat.mean() * contrast(y[treat], d[treat]) - cost


@wrong("trial_gain", "all that it picks", score=1, mistake="only-the-treated-count")
def gain_of_the_treated(treat, y, d, cost):
    return np.mean(treat * d) * (contrast(y[treat], d[treat]) - cost)


@wrong("trial_gain", "wrong sign", score=0, mistake="arms-swapped")
def gain_backwards(treat, y, d, cost):
    return treat.mean() * (contrast(y[treat], 1 - d[treat]) - cost)


@wrong("trial_gain", "The coin is `d`", score=0, mistake="by-treat")
def gain_of_being_picked(treat, y, d, cost):
    return treat.mean() * (contrast(y, treat) - cost)


@wrong("trial_gain", "brackets", score=0, mistake="unpicked-controls")
def gain_against_everybody_else(treat, y, d, cost):
    return treat.mean() * (y[treat & d == 1].mean() - y[treat & d == 0].mean() - cost)


@right("predict_uplift")
def uplift_by_signs(learner, y, d, X, X_new):
    return sum(sign * learner(X[rows], y[rows], X_new) for sign, rows in [(1, d > 0), (-1, d < 1)])


@right("predict_uplift")
def uplift_row_by_row(learner, y, d, X, X_new):
    on, off = np.flatnonzero(d), np.flatnonzero(1 - d)
    return [(learner(X[on], y[on], [x]) - learner(X[off], y[off], [x]))[0] for x in X_new]


@wrong("predict_uplift", "outcome if treated", score=0, mistake="level")
def uplift_as_outcome(learner, y, d, X, X_new):
    return learner(X[d == 1], y[d == 1], X_new)


@wrong("predict_uplift", "one model to each arm", score=0, mistake="one-model")
def uplift_from_one_model(learner, y, d, X, X_new):
    on, off = (np.column_stack([X_new, np.full(len(X_new), arm)]) for arm in (1, 0))
    return learner(np.column_stack([X, d]), y, on) - learner(np.column_stack([X, d]), y, off)


@wrong("predict_uplift", "rows number 0 and 1", score=0, mistake="integer-index")
def uplift_indexed_by_integers(learner, y, d, X, X_new):
    return learner(X[d], y[d], X_new) - learner(X[~d], y[~d], X_new)


@wrong("predict_uplift", "rows number 0 and 1", score=0, mistake="integer-index")
def uplift_indexed_by_one_less_d(learner, y, d, X, X_new):
    return learner(X[d], y[d], X_new) - learner(X[1 - d], y[1 - d], X_new)


def arms(learner, y, d, X, X_new):
    return np.array([learner(X[d == arm], y[d == arm], X_new) for arm in (0, 1)])


@wrong("predict_uplift", "reversed", score=1, mistake="opposite-sign")
def uplift_backwards(learner, y, d, X, X_new):
    off, on = arms(learner, y, d, X, X_new)
    return off - on


@wrong("predict_uplift", "one arm only", score=0, mistake="fitted-to-everybody")
def uplift_over_everybody(learner, y, d, X, X_new):
    return arms(learner, y, d, X, X_new)[1] - learner(X, y, X_new)


@wrong("predict_uplift", "Leave those rows out", score=0, mistake="other-arm-zeroed")
def uplift_by_multiplying(learner, y, d, X, X_new):
    return learner(X, y * d, X_new) - learner(X, y * (1 - d), X_new)


@wrong("predict_uplift", "a model of their own", score=0, mistake="untreated-mean")
def uplift_over_the_untreated_mean(learner, y, d, X, X_new):
    return learner(X[d == 1], y[d == 1], X_new) - y[d == 0].mean()


@wrong("predict_uplift", "same rows", score=0, mistake="same-model-twice")
def uplift_with_a_pasted_line(learner, y, d, X, X_new):
    return learner(X[d == 1], y[d == 1], X_new) - learner(X[d == 1], y[d == 1], X_new)


@wrong("predict_uplift", "never call", score=0, mistake="learner-unused")
def uplift_by_a_model_of_ones_own(learner, y, d, X, X_new):
    off, on = arms(ols_learner, y, d, X, X_new)
    return on - off


@wrong("predict_uplift", "`X_new`", score=0, mistake="predicts-x")
def uplift_of_the_old_rows(learner, y, d, X, X_new):
    off, on = arms(learner, y, d, X, X)
    return on - off


@wrong("predict_uplift", "of its own", score=0, mistake="one-effect")
def uplift_averaged(learner, y, d, X, X_new):
    off, on = arms(learner, y, d, X, X_new)
    return np.mean(on - off)


def held_out(learner, X, target, folds):
    stacked = np.concatenate([learner(X[a], target[a], X[b]) for a, b in folds])
    return stacked[np.argsort(np.concatenate([b for _, b in folds]))]


@right("cross_fit")
def cross_fit_then_unshuffle(*args):
    return held_out(*args)


@right("cross_fit")
def cross_fit_by_masks(learner, X, target, folds):
    rows = np.arange(len(X))
    return sum(np.isin(rows, b) * learner(X[a], target[a], X) for a, b in folds)


@wrong("cross_fit", "has seen the rows", score=0, mistake="in-sample")
def cross_fit_in_name_only(learner, X, target, folds):
    return learner(X, target, X)


@wrong("cross_fit", "order of the folds", score=1, mistake="fold-order")
def cross_fit_left_shuffled(learner, X, target, folds):
    return np.concatenate([learner(X[a], target[a], X[b]) for a, b in folds])


@wrong("cross_fit", "whole numbers", score=1, mistake="whole-numbers")
def cross_fit_into_integers(learner, X, target, folds):
    result = np.zeros_like(target)
    for a, b in folds:
        result[b] = learner(X[a], target[a], X[b])
    return result


@wrong("cross_fit", "rules out", score=0)
def cross_fit_by_the_library(learner, X, target, folds):
    return cross_val_predict(KNeighborsRegressor(4), X, target, cv=folds)


@wrong("cross_fit", "residuals", score=1, mistake="residuals")
def cross_fit_residuals(learner, X, target, folds):
    return target - held_out(learner, X, target, folds)


@wrong("cross_fit", "one fold", score=0, mistake="one-fold")
def cross_fit_returning_early(learner, X, target, folds):
    result = np.zeros(len(X))
    for a, b in folds:
        result[b] = learner(X[a], target[a], X[b])
        return result


@wrong("cross_fit", "average all", score=0, mistake="models-averaged")
def cross_fit_as_an_ensemble(learner, X, target, folds):
    return np.mean([learner(X[a], target[a], X) for a, _ in folds], axis=0)


@wrong("cross_fit", "test rows", score=0, mistake="fitted-on-test")
def cross_fit_with_the_pair_swapped(learner, X, target, folds):
    result = np.zeros(len(X))
    for b, a in folds:
        result[b] = learner(X[a], target[a], X[b])
    return result


def rests(learner, y, d, X, folds):
    return y - held_out(learner, X, y, folds), d - held_out(learner, X, d, folds)


def slope(u, v):
    theta = np.mean(u * v) / np.mean(v**2)
    return theta, np.std(v * (u - theta * v) / np.mean(v**2)) / np.sqrt(len(u))


@right("double_ml")
def dml_by_influence(learner, y, d, X, folds):
    return slope(*rests(learner, y, d, X, folds))


@right("double_ml")
def dml_with_a_constant_and_hc1(learner, y, d, X, folds):
    u, v = rests(learner, y, d, X, folds)
    A = np.column_stack([v, np.ones(len(v))])
    weights = np.linalg.pinv(A)
    e = u - A @ weights @ u
    return [weights[0] @ u, np.sqrt(weights[0] ** 2 @ e**2 * len(u) / (len(u) - 2))]


@wrong("double_ml", "Cross-fit them", score=0, mistake="in-sample")
def dml_on_training_rows(learner, y, d, X, folds):
    return slope(y - learner(X, y, X), d - learner(X, d, X))


@wrong("double_ml", "out of `d` too", score=0, mistake="one-residual")
def dml_done_singly(learner, y, d, X, folds):
    return slope(y - held_out(learner, X, y, folds), d)


@wrong("double_ml", "classical", score=2, mistake="classical")
def dml_with_classical_se(learner, y, d, X, folds):
    u, v = rests(learner, y, d, X, folds)
    theta = slope(u, v)[0]
    return theta, np.sqrt(np.mean((u - theta * v) ** 2) / (v @ v))


@right("double_ml")
def dml_with_a_library_regression(learner, y, d, X, folds):
    fit = sm.OLS(*rests(learner, y, d, X, folds)).fit(cov_type="HC1")
    return fit.params[0], fit.bse[0]


@wrong("double_ml", "Turn it round", score=0, mistake="d-on-y")
def dml_turned_round(learner, y, d, X, folds):
    return slope(*rests(learner, y, d, X, folds)[::-1])


@wrong("double_ml", "leave over", score=0, mistake="predictions-regressed")
def dml_of_the_predictions(learner, y, d, X, folds):
    return slope(held_out(learner, X, y, folds), held_out(learner, X, d, folds))


@wrong("double_ml", "whole numbers", score=0, mistake="whole-numbers")
def dml_into_integers(learner, y, d, X, folds):
    chance = held_out(learner, X, d, folds).astype(d.dtype)
    return slope(y - held_out(learner, X, y, folds), d - chance)


@wrong("double_ml", "predicted chance itself", score=0, mistake="chance-rounded")
def dml_with_predicted_classes(learner, y, d, X, folds):
    u, v = rests(learner, y, d, X, folds)
    return slope(u, d - np.round(d - v))


@wrong("double_ml", "`X` alone", score=0, mistake="model-sees-d")
def dml_given_the_treatment(learner, y, d, X, folds):
    return slope(y - held_out(learner, np.c_[d, X], y, folds), rests(learner, y, d, X, folds)[1])


@wrong("double_ml", "Pool", score=1, mistake="slope-for-each-fold")
def dml_fold_by_fold(learner, y, d, X, folds):
    u, v = rests(learner, y, d, X, folds)
    return np.mean([slope(u[b], v[b]) for _, b in folds], axis=0)


@wrong("double_ml", "root", score=2, mistake="variance")
def dml_with_a_variance(learner, y, d, X, folds):
    theta, se = slope(*rests(learner, y, d, X, folds))
    return theta, se**2


@wrong("double_ml", "√n", score=2, mistake="factor-of-n")
def dml_divided_again(learner, y, d, X, folds):
    theta, se = slope(*rests(learner, y, d, X, folds))
    return theta, se / np.sqrt(len(y))


@wrong("double_ml", "denominator", score=2, mistake="root-of-both")
def dml_under_one_root(learner, y, d, X, folds):
    u, v = rests(learner, y, d, X, folds)
    theta = slope(u, v)[0]
    return theta, np.sqrt(v**2 @ (u - theta * v) ** 2 / (v @ v))


@wrong("double_ml", "errors e", score=2, mistake="e-is-y")
def dml_with_the_wrong_errors(learner, y, d, X, folds):
    u, v = rests(learner, y, d, X, folds)
    return slope(u, v)[0], np.sqrt(v**2 @ u**2) / (v @ v)


def ols_learner(X, target, X_new):
    return LinearRegression().fit(X, target).predict(X_new)


def by_income(pension, estimate, extra=(), squares=True, closed="left"):
    results = []
    for low, high in [(0, 30), (30, 60), (60, np.inf)]:
        group = pension[pension["income"].between(low, high, inclusive=closed)]
        X = group[["income", "age", "married", "family_size", *extra]].to_numpy()
        X = np.column_stack([X, X[:, :2] ** 2]) if squares else X
        rows = np.arange(len(group))
        folds = [(np.delete(rows, rows[k::5]), rows[k::5]) for k in range(5)]
        y, d = group["net_financial_assets"].to_numpy(), group["eligible"].to_numpy()
        results.append(estimate(y, d, X, folds))
    return np.array(results)


def by_dml(*data):
    return slope(*rests(ols_learner, *data))[0]


@right("effect_by_income")
def income_by_own_parts(pension):
    return by_income(pension, by_dml)


@right("effect_by_income")
def income_by_statsmodels(pension):
    def learner(X, target, X_new):
        return sm.OLS(target, sm.add_constant(X)).fit().predict(sm.add_constant(X_new))

    return by_income(pension, lambda *data: np.polyfit(*rests(learner, *data)[::-1], 1)[0])


@wrong("effect_by_income", "plain differences", score=0, mistake="no-controls")
def income_without_controls(pension):
    return by_income(pension, lambda y, d, X, folds: contrast(y, d))


@wrong("effect_by_income", "not cross-fitted", score=0, mistake="not-cross-fitted")
def income_without_folds(pension):
    return by_income(pension, lambda y, d, X, _: LinearRegression().fit(np.c_[d, X], y).coef_[0])


@wrong("effect_by_income", "squares", score=0, mistake="no-squares")
def income_without_squares(pension):
    return by_income(pension, by_dml, squares=False)


@wrong("effect_by_income", "`has_ira`", score=0, mistake="bad-control")
def income_with_a_bad_control(pension):
    return by_income(pension, by_dml, extra=["has_ira"])


@wrong("effect_by_income", "blocks", score=0, mistake="block-folds")
def income_with_blocks_for_folds(pension):
    def by_blocks(y, d, X, _):
        return by_dml(y, d, X, list(KFold(5).split(X)))

    return by_income(pension, by_blocks)


@wrong("effect_by_income", "higher group", score=0, mistake="boundaries")
def income_with_closed_upper_ends(pension):
    return by_income(pension, by_dml, closed="right")


@wrong("effect_by_income", "come first", score=0, mistake="highest-first")
def income_from_the_top(pension):
    return by_income(pension, by_dml)[::-1]


def columns(people, controls=BACKGROUND):
    return people[controls].to_numpy(), people["trained"].to_numpy(), people["earnings"].to_numpy()


def splines():
    return make_pipeline(SplineTransformer(n_knots=3), LinearRegression())


def forest(leaf, trees=15):
    return RandomForestRegressor(trees, min_samples_leaf=leaf, max_samples=0.5)


def partialled(model, X, d, y):
    return slope(*(t - cross_val_predict(model, X, t, cv=2) for t in (y, d)))


def regression(X, d, y):
    fit = sm.OLS(y, np.column_stack([d, X, np.ones(len(y))])).fit(cov_type="HC1")
    return fit.params[0], fit.bse[0]


def quadratic(X):
    X = StandardScaler().fit_transform(X)
    return PolynomialFeatures(2, include_bias=False).fit_transform(X)


@right("estimate_effect")
def effect_by_forests(people):
    return partialled(forest(10), *columns(people))


@right("estimate_effect")
def effect_by_a_rich_regression(people):
    X, d, y = columns(people)
    return regression(quadratic(X), d, y)


@right("estimate_effect")
def effect_from_half_of_the_rows(people):
    X, d, y = columns(people)
    return slope(*(t[750:] - splines().fit(X[:750], t[:750]).predict(X[750:]) for t in (y, d)))


@right("estimate_effect")
def effect_doubly_robust(people):
    X, d, y = columns(people)
    p = cross_val_predict(splines(), X, d, cv=3).clip(0.1, 0.9)
    off, on = (splines().fit(X[d == arm], y[d == arm]).predict(X) for arm in (0, 1))
    scores = on - off + d * (y - on) / p - (1 - d) * (y - off) / (1 - p)
    return scores.mean(), scores.std() / np.sqrt(len(y))


@wrong("estimate_effect", "plain comparison", score=0, mistake="no-controls")
def effect_without_controls(people):
    return regression(*columns(people, []))


@wrong("estimate_effect", "straight-line controls", score=0, mistake="straight-lines")
def effect_by_straight_lines(people):
    return partialled(LinearRegression(), *columns(people))


@wrong("estimate_effect", "bad control", score=0, mistake="skill-held-fixed")
def effect_given_the_skill_test(people):
    return partialled(splines(), *columns(people, [*BACKGROUND, "skill_test"]))


@wrong("estimate_effect", "plug-in", score=0)
def effect_from_one_lasso(people):
    X, d, y = columns(people)
    return Lasso(0.15).fit(np.c_[d, quadratic(X)], y).coef_[0], regression(X, d, y)[1]


@wrong("estimate_effect", "Nobody can be surer", score=2, mistake="se-too-small")
def effect_with_the_spread_of_predictions(people):
    X, d, y = columns(people)
    off, on = (splines().fit(X[d == arm], y[d == arm]).predict(X) for arm in (0, 1))
    return np.mean(on - off), np.std(on - off) / np.sqrt(len(y))


@wrong("estimate_effect", "saying little", score=2, mistake="se-too-large")
def effect_hedged(people):
    return partialled(splines(), *columns(people))[0], 2.0


@wrong("estimate_effect", "saying little", score=2, mistake="se-too-large")
def effect_with_the_half_width(people):
    estimate, se = partialled(splines(), *columns(people))
    return estimate, 1.96 * se


@wrong("estimate_effect", "too low", score=0)
def effect_biased_behind_a_doubled_error(people):
    estimate, se = partialled(splines(), *columns(people))
    return estimate - 2.5 * se, 2 * se


@wrong("estimate_effect", "too low", score=0)
def effect_from_one_lasso_with_a_padded_error(people):
    X, d, y = columns(people)
    return Lasso(0.15).fit(np.c_[d, quadratic(X)], y).coef_[0], 1.8 * regression(X, d, y)[1]


def in_sample(model, X, d, y):
    return slope(*(t - model.fit(X, t).predict(X) for t in (y, d)))


@right("estimate_effect")
def effect_within_bands(people):
    bands = people[BACKGROUND].apply(pd.qcut, q=10, labels=False).astype(str)
    return regression(pd.get_dummies(bands, drop_first=True).to_numpy(float), *columns(people)[1:])


@right("estimate_effect")
def effect_by_a_double_lasso_without_folds(people):
    X, d, y = columns(people)
    return in_sample(Lasso(0.005), quadratic(X), d, y)


@wrong("estimate_effect", "Cross-fit", score=2, mistake="not-cross-fitted")
def effect_by_boosting_without_folds(people):
    return in_sample(HistGradientBoostingRegressor(), *columns(people))


@wrong("estimate_effect", "too high", score=0)
def effect_a_little_too_high(people):
    X, d, y = columns(people)
    estimate, se = regression(quadratic(X), d, y)
    return estimate + 1.4 * se, se  # The regression is about 0.1 low, which leaves 1.3.


@wrong("estimate_effect", "every column", score=0, mistake="every-column-straight")
def effect_given_every_column(people):
    return regression(*columns(people, [*BACKGROUND, "skill_test"]))


@wrong("estimate_effect", "same estimate", score=0, mistake="ignores-the-table")
def effect_of_the_practice_city(people):
    return 2.56, 0.29


def two_models(model, people, applicants):
    X, d, y = columns(people)
    return [model.fit(X[d == arm], y[d == arm]).predict(applicants.to_numpy()) for arm in (0, 1)]


@right("choose_trainees")
def trainees_by_forests(people, applicants, cost):
    off, on = two_models(forest(15), people, applicants)
    return on - off > cost


@right("choose_trainees")
def trainees_by_weighted_residuals(people, applicants, cost):
    X, d, y = columns(people)
    u, v = (t - cross_val_predict(splines(), X, t, cv=2) for t in (y, d))
    model = splines().fit(X, u / v, linearregression__sample_weight=v**2)
    return list(model.predict(applicants.to_numpy()) > cost)


@wrong("choose_trainees", "one decision for everybody", score=0, mistake="one-decision")
def trainees_by_the_average(people, applicants, cost):
    return np.full(len(applicants), partialled(splines(), *columns(people))[0] > cost)


@wrong("choose_trainees", "earn most anyway", mistake="by-earnings")
def trainees_who_will_earn_most(people, applicants, cost):
    _, on = two_models(splines(), people, applicants)
    return on - cost > people["earnings"].mean()


@wrong("choose_trainees", "earn least anyway", score=0, mistake="by-earnings")
def trainees_in_most_need(people, applicants, cost):
    off, _ = two_models(splines(), people, applicants)
    return off < np.median(off)


@wrong("choose_trainees", "tended to enrol", score=0, mistake="by-enrolment")
def trainees_as_before(people, applicants, cost):
    return splines().fit(people[BACKGROUND], people["trained"]).predict(applicants) > 0.5


@wrong("choose_trainees", "straight-line models", mistake="straight-lines")
def trainees_by_straight_lines(people, applicants, cost):
    off, on = two_models(LinearRegression(), people, applicants)
    return on - off > cost


@wrong("choose_trainees", "exceeds its cost", mistake="cost-ignored")
def trainees_whatever_the_cost(people, applicants, cost):
    off, on = two_models(splines(), people, applicants)
    return on > off


@wrong("choose_trainees", "gain least", score=0, mistake="opposite-sign")
def trainees_backwards(people, applicants, cost):
    off, on = two_models(splines(), people, applicants)
    return on - off < cost


def smooth():
    return make_pipeline(SplineTransformer(n_knots=5, knots="quantile"), LinearRegression())


@wrong("trial_gain", mistake="totals-compared")
def sums_not_means(treat, y, d, cost):
    if not treat.any():
        return 0.0
    effect = y[treat][d[treat] == 1].sum() - y[treat][d[treat] == 0].sum()
    return (effect - cost * treat.sum()) / len(y)


@wrong("cross_fit", mistake="one-model-for-all")
def first_train_for_all(learner, X, target, folds):
    pieces = [learner(X[folds[0][0]], target[folds[0][0]], X[b]) for a, b in folds]
    rows = np.concatenate([b for a, b in folds])
    return np.concatenate(pieces)[np.argsort(rows)]


@wrong("double_ml", mistake="other-target")
def trains_on_overwritten_targets(learner, y, d, X, folds):
    u, v = y.astype(float), d.astype(float)
    for a, b in folds:
        u[b] -= learner(X[a], u[a], X[b])
        v[b] -= learner(X[a], v[a], X[b])
    theta = v @ u / (v @ v)
    e = u - theta * v
    return theta, np.linalg.norm(v * e) / (v @ v)


@wrong("double_ml", mistake="e-from-raw-d")
def raw_d_in_last_residual(learner, y, d, X, folds):
    u, v = y.astype(float), d.astype(float)
    for a, b in folds:
        u[b] -= learner(X[a], y[a], X[b])
        v[b] -= learner(X[a], d[a], X[b])
    theta = v @ u / (v @ v)
    e = u - theta * d
    return theta, np.linalg.norm(v * e) / (v @ v)


@wrong("double_ml", mistake="other-training-rows")
def y_model_on_untreated(learner, y, d, X, folds):
    u, v = y.astype(float), d.astype(float)
    for a, b in folds:
        u[b] -= learner(X[a][d[a] == 0], y[a][d[a] == 0], X[b])
        v[b] -= learner(X[a], d[a], X[b])
    theta = v @ u / (v @ v)
    e = u - theta * v
    return theta, np.linalg.norm(v * e) / (v @ v)


@wrong("effect_by_income", mistake="folds-from-whole-table")
def folds_from_table_index(pension):
    out = []
    for lo, hi in [(-np.inf, 30), (30, 60), (60, np.inf)]:
        g = pension[(pension.income >= lo) & (pension.income < hi)]
        Z = np.c_[np.ones(len(g)), g.income, g.income**2, g.age, g.age**2, g.married, g.family_size]
        T = g[["net_financial_assets", "eligible"]].to_numpy(float)
        R, fold = T.copy(), g.index.to_numpy() % 5
        for k in range(5):
            R[fold == k] -= (
                Z[fold == k] @ np.linalg.lstsq(Z[fold != k], T[fold != k], rcond=None)[0]
            )
        out.append(R[:, 0] @ R[:, 1] / (R[:, 1] @ R[:, 1]))
    return out


@wrong("effect_by_income", mistake="no-constant")
def learner_without_constant(pension):
    out = []
    for lo, hi in [(-np.inf, 30), (30, 60), (60, np.inf)]:
        g = pension[(pension.income >= lo) & (pension.income < hi)]
        Z = np.c_[g.income, g.income**2, g.age, g.age**2, g.married, g.family_size]
        T = g[["net_financial_assets", "eligible"]].to_numpy(float)
        R, fold = T.copy(), np.arange(len(g)) % 5
        for k in range(5):
            R[fold == k] -= (
                Z[fold == k] @ np.linalg.lstsq(Z[fold != k], T[fold != k], rcond=None)[0]
            )
        out.append(R[:, 0] @ R[:, 1] / (R[:, 1] @ R[:, 1]))
    return out


@wrong("effect_by_income", mistake="groups-overlap")
def cumulative_groups(pension):
    out = []
    for hi in (30, 60, np.inf):
        g = pension[(pension.income < hi)]
        Z = np.c_[np.ones(len(g)), g.income, g.income**2, g.age, g.age**2, g.married, g.family_size]
        T = g[["net_financial_assets", "eligible"]].to_numpy(float)
        R, fold = T.copy(), np.arange(len(g)) % 5
        for k in range(5):
            R[fold == k] -= (
                Z[fold == k] @ np.linalg.lstsq(Z[fold != k], T[fold != k], rcond=None)[0]
            )
        out.append(R[:, 0] @ R[:, 1] / (R[:, 1] @ R[:, 1]))
    return out


@wrong("effect_by_income", mistake="one-residual")
def raw_eligibility(pension):
    out = []
    for lo, hi in [(-np.inf, 30), (30, 60), (60, np.inf)]:
        g = pension[(pension.income >= lo) & (pension.income < hi)]
        Z = np.c_[np.ones(len(g)), g.income, g.income**2, g.age, g.age**2, g.married, g.family_size]
        T = g[["net_financial_assets", "eligible"]].to_numpy(float)
        R, fold = T.copy(), np.arange(len(g)) % 5
        for k in range(5):
            R[fold == k] -= (
                Z[fold == k] @ np.linalg.lstsq(Z[fold != k], T[fold != k], rcond=None)[0]
            )
        out.append(R[:, 0] @ T[:, 1] / (T[:, 1] @ T[:, 1]))
    return out


@wrong("effect_by_income", mistake="trained-on-one-fold")
def trains_on_one_fold(pension):
    out = []
    for lo, hi in [(-np.inf, 30), (30, 60), (60, np.inf)]:
        g = pension[(pension.income >= lo) & (pension.income < hi)]
        Z = np.c_[np.ones(len(g)), g.income, g.income**2, g.age, g.age**2, g.married, g.family_size]
        T = g[["net_financial_assets", "eligible"]].to_numpy(float)
        R, fold = T.copy(), np.arange(len(g)) % 5
        for k in range(5):
            R[fold == k] -= (
                Z[fold == k]
                @ np.linalg.lstsq(Z[fold == (k + 1) % 5], T[fold == (k + 1) % 5], rcond=None)[0]
            )
        out.append(R[:, 0] @ R[:, 1] / (R[:, 1] @ R[:, 1]))
    return out


@wrong("effect_by_income", mistake="no-age-squared")
def only_income_squared(pension):
    out = []
    for lo, hi in [(-np.inf, 30), (30, 60), (60, np.inf)]:
        g = pension[(pension.income >= lo) & (pension.income < hi)]
        Z = np.c_[np.ones(len(g)), g.income, g.income**2, g.age, g.married, g.family_size]
        T = g[["net_financial_assets", "eligible"]].to_numpy(float)
        R, fold = T.copy(), np.arange(len(g)) % 5
        for k in range(5):
            R[fold == k] -= (
                Z[fold == k] @ np.linalg.lstsq(Z[fold != k], T[fold != k], rcond=None)[0]
            )
        out.append(R[:, 0] @ R[:, 1] / (R[:, 1] @ R[:, 1]))
    return out


@wrong("estimate_effect", mistake="effect-absorbed")
def outcome_model_sees_treatment(people):
    X, y, d = people[BACKGROUND].to_numpy(), people.earnings.to_numpy(), people.trained.to_numpy()
    u = y - cross_val_predict(smooth(), np.c_[X, d], y, cv=5)
    v = d - cross_val_predict(smooth(), X, d, cv=5)
    theta = u @ v / (v @ v)
    return theta, np.linalg.norm(v * (u - theta * v)) / (v @ v)


@wrong("estimate_effect", mistake="effect-muted")
def compares_residuals_by_arm(people):
    X, y, d = people[BACKGROUND].to_numpy(), people.earnings.to_numpy(), people.trained.to_numpy()
    u = y - cross_val_predict(smooth(), X, y, cv=5)
    v = d - cross_val_predict(smooth(), X, d, cv=5)
    theta = u[d == 1].mean() - u[d == 0].mean()
    return theta, np.linalg.norm(v * (u - theta * v)) / (v @ v)


@wrong("choose_trainees", mistake="unrelated-to-uplift")
def scores_the_records(people, applicants, cost):
    m = {
        a: smooth().fit(g[BACKGROUND], g.earnings).predict(people[BACKGROUND])
        for a, g in people.groupby("trained")
    }
    return m[1] - m[0] > cost


@wrong("best_policy", score=0, mistake="filtered-positions")
def policy_by_positions_among_the_gainers(uplift, cost, places):
    net = uplift - cost
    return np.isin(range(len(net)), np.argsort(-net[net > 0])[:places])


@wrong("trial_gain", score=0, mistake="integers-as-a-mask")
def gain_indexed_by_integers(treat, y, d, cost):
    return treat.mean() * (y[treat & d].mean() - y[treat & ~d].mean() - cost)


@wrong("cross_fit", score=0, mistake="shuffled-twice")
def cross_fit_shuffled_again(learner, X, target, folds):
    stacked = np.concatenate([learner(X[a], target[a], X[b]) for a, b in folds])
    return stacked[np.concatenate([b for _, b in folds])]


@wrong("cross_fit", score=0, mistake="predicts-train")
def cross_fit_of_the_training_rows(learner, X, target, folds):
    result = np.zeros(len(X))
    for a, _ in folds:
        result[a] = learner(X[a], target[a], X[a])
    return result


@wrong("double_ml", score=0, mistake="on-predicted-d")
def dml_in_two_stages(learner, y, d, X, folds):
    u, v = rests(learner, y, d, X, folds)
    return slope(u, d - v)


@wrong("effect_by_income", score=0, mistake="one-residual")
def income_on_eligibility_and_a_constant(pension):
    return by_income(pension, lambda y, d, *rest: contrast(rests(ols_learner, y, d, *rest)[0], d))


@wrong("effect_by_income", score=0, mistake="raw-outcome")
def income_with_raw_assets(pension):
    return by_income(pension, lambda y, *rest: slope(y, rests(ols_learner, y, *rest)[1])[0])


@wrong("effect_by_income", score=0, mistake="participation")
def income_by_participation(pension):
    return by_income(pension.assign(eligible=pension["participates"]), by_dml)


@wrong("effect_by_income", score=0, mistake="split-afterwards")
def income_from_one_pair_of_models(pension):
    X = pension[["income", "age", "married", "family_size"]].to_numpy(float)
    both, rows = pension[["net_financial_assets", "eligible"]].to_numpy(), np.arange(len(X))
    folds = [(np.delete(rows, rows[k::5]), rows[k::5]) for k in range(5)]
    u, v = rests(ols_learner, *both.T, np.c_[X, X[:, :2] ** 2], folds)
    group = np.digitize(pension["income"], [30, 60])
    return [slope(u[group == g], v[group == g])[0] for g in range(3)]


def quickly_partialled(people):
    X, d, y = columns(people)
    A, both = np.c_[np.ones(len(y)), quadratic(X)], np.c_[y, d]
    return (both - A @ np.linalg.lstsq(A, both)[0]).T


@wrong("estimate_effect", score=2, mistake="se-is-a-variance")
def effect_with_a_variance(people):
    estimate, se = slope(*quickly_partialled(people))
    return estimate, se**2


@wrong("estimate_effect", score=2, mistake="se-of-the-constant")
def effect_with_the_constants_error(people):
    u, v = quickly_partialled(people)
    fit = sm.OLS(u, sm.add_constant(v)).fit()
    return fit.params[1], fit.bse[0]


@wrong("estimate_effect", score=2, mistake="se-of-one-person")
def effect_under_one_root(people):
    u, v = quickly_partialled(people)
    estimate, se = slope(u, v)
    return estimate, se * np.sqrt(v @ v)


@wrong("choose_trainees", "one model object twice", score=0, mistake="same-model-twice")
def trainees_by_one_model_refitted(people, applicants, cost):
    model, (X, d, y) = LinearRegression(), columns(people)
    off, on = [model.fit(X[d == arm], y[d == arm]) for arm in (0, 1)]
    return on.predict(applicants.to_numpy()) - off.predict(applicants.to_numpy()) > cost


@wrong("trial_gain", "loses money", score=1, mistake="loss-hidden")
def gain_never_below_zero(treat, y, d, cost):
    return max(0, treat.mean() * (contrast(y[treat], d[treat]) - cost)) if treat.any() else 0


@wrong("trial_gain", "loses money", score=1, mistake="loss-hidden")
def gain_from_the_size_of_the_effect(treat, y, d, cost):
    return treat.mean() * (abs(contrast(y[treat], d[treat])) - cost) if treat.any() else 0


@right("predict_uplift")
def uplift_with_a_constant_added(learner, y, d, X, X_new):
    X, X_new = (np.column_stack([np.ones(len(A)), A]) for A in (X, X_new))
    return learner(X[d == 1], y[d == 1], X_new) - learner(X[d == 0], y[d == 0], X_new)
