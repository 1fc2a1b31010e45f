import numpy as np
import statsmodels.api as sm
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.model_selection import cross_val_predict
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


@wrong("best_policy", "even at a loss", score=0)
def policy_filling_every_place(uplift, cost, places):
    return np.argsort(np.argsort(cost - uplift)) < places


@wrong("best_policy", "uplift alone", score=1)
def policy_by_uplift(uplift, cost, places):
    pays = uplift > cost
    return pays & (np.argsort(np.argsort(-uplift * pays)) < places)


@wrong("best_policy", "per dollar", score=1)
def policy_by_ratio(uplift, cost, places):
    return (uplift > cost) & (np.argsort(np.argsort(-uplift / cost)) < places)


@wrong("best_policy", "There are 12 places", score=1)
def policy_without_a_limit(uplift, cost, places):
    return uplift > cost


@right("trial_gain")
def gain_by_weighting(treat, y, d, cost):
    p = d.mean()
    return np.mean(treat * (y * d / p - y * (1 - d) / (1 - p) - cost))


@right("trial_gain")
def gain_by_regression(treat, y, d, cost):
    return (np.polyfit(d[treat], y[treat], 1)[0] - cost) * treat.mean() if treat.any() else 0


def contrast(y, d):
    return y[d == 1].mean() - y[d == 0].mean()


@wrong("trial_gain", "per person picked", score=1)
def gain_among_the_picked(treat, y, d, cost):
    return contrast(y[treat], d[treat]) - cost


@wrong("trial_gain", "whole trial's average", score=0)
def gain_from_the_ate(treat, y, d, cost):
    return treat.mean() * (contrast(y, d) - cost)


@wrong("trial_gain", "half were treated", score=1)
def gain_with_a_fair_coin(treat, y, d, cost):
    return np.mean(treat * (2 * y * d - 2 * y * (1 - d) - cost))


@wrong("trial_gain", "picks nobody", score=1.5)
def gain_undefined_for_nobody(treat, y, d, cost):
    return treat.mean() * (contrast(y[treat], d[treat]) - cost)


@right("predict_uplift")
def uplift_by_signs(learner, y, d, X, X_new):
    return sum(sign * learner(X[rows], y[rows], X_new) for sign, rows in [(1, d > 0), (-1, d < 1)])


@right("predict_uplift")
def uplift_row_by_row(learner, y, d, X, X_new):
    on, off = np.flatnonzero(d), np.flatnonzero(1 - d)
    return [(learner(X[on], y[on], [x]) - learner(X[off], y[off], [x]))[0] for x in X_new]


@wrong("predict_uplift", "outcome if treated", score=0)
def uplift_as_outcome(learner, y, d, X, X_new):
    return learner(X[d == 1], y[d == 1], X_new)


@wrong("predict_uplift", "same uplift", score=0)
def uplift_from_one_model(learner, y, d, X, X_new):
    on, off = (np.column_stack([X_new, np.full(len(X_new), arm)]) for arm in (1, 0))
    return learner(np.column_stack([X, d]), y, on) - learner(np.column_stack([X, d]), y, off)


@wrong("predict_uplift", "rows number 0 and 1", score=0)
def uplift_indexed_by_integers(learner, y, d, X, X_new):
    return learner(X[d], y[d], X_new) - learner(X[~d], y[~d], X_new)


@wrong("predict_uplift", "rows number 0 and 1", score=0)
def uplift_indexed_by_one_less_d(learner, y, d, X, X_new):
    return learner(X[d], y[d], X_new) - learner(X[1 - d], y[1 - d], X_new)


def held_out(learner, X, target, folds):
    stacked = np.concatenate([learner(X[a], target[a], X[b]) for a, b in folds])
    return stacked[np.argsort(np.concatenate([b for _, b in folds]))]


cross_fit_then_unshuffle = right("cross_fit")(held_out)


@right("cross_fit")
def cross_fit_by_masks(learner, X, target, folds):
    rows = np.arange(len(X))
    return sum(np.isin(rows, b) * learner(X[a], target[a], X) for a, b in folds)


@wrong("cross_fit", "has seen the rows", score=0)
def cross_fit_in_name_only(learner, X, target, folds):
    return learner(X, target, X)


@wrong("cross_fit", "order of the folds", score=1)
def cross_fit_left_shuffled(learner, X, target, folds):
    return np.concatenate([learner(X[a], target[a], X[b]) for a, b in folds])


@wrong("cross_fit", "whole numbers", score=1)
def cross_fit_into_integers(learner, X, target, folds):
    result = np.zeros_like(target)
    for a, b in folds:
        result[b] = learner(X[a], target[a], X[b])
    return result


@wrong("cross_fit", "does the exercise for you", score=0)
def cross_fit_by_the_library(learner, X, target, folds):
    return cross_val_predict(KNeighborsRegressor(4), X, target, cv=folds)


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


@wrong("double_ml", "Cross-fit them", score=0)
def dml_on_training_rows(learner, y, d, X, folds):
    return slope(y - learner(X, y, X), d - learner(X, d, X))


@wrong("double_ml", "out of `d` too", score=0)
def dml_done_singly(learner, y, d, X, folds):
    return slope(y - held_out(learner, X, y, folds), d)


@wrong("double_ml", "classical", score=2)
def dml_with_classical_se(learner, y, d, X, folds):
    u, v = rests(learner, y, d, X, folds)
    theta = slope(u, v)[0]
    return theta, np.sqrt(np.mean((u - theta * v) ** 2) / (v @ v))


def ols_learner(X, target, X_new):
    return LinearRegression().fit(X, target).predict(X_new)


def by_income(pension, estimate, extra=(), squares=True):
    results = []
    for low, high in [(0, 30), (30, 60), (60, np.inf)]:
        group = pension[pension["income"].between(low, high, inclusive="left")]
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


@wrong("effect_by_income", "plain differences", score=0)
def income_without_controls(pension):
    return by_income(pension, lambda y, d, X, folds: contrast(y, d))


@wrong("effect_by_income", "not cross-fitted", score=0)
def income_without_folds(pension):
    return by_income(pension, lambda y, d, X, _: LinearRegression().fit(np.c_[d, X], y).coef_[0])


@wrong("effect_by_income", "squares", score=0)
def income_without_squares(pension):
    return by_income(pension, by_dml, squares=False)


@wrong("effect_by_income", "`has_ira`", score=0)
def income_with_a_bad_control(pension):
    return by_income(pension, by_dml, extra=["has_ira"])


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


@wrong("estimate_effect", "plain comparison", score=0)
def effect_without_controls(people):
    return regression(*columns(people, []))


@wrong("estimate_effect", "straight-line controls", score=0)
def effect_by_straight_lines(people):
    return partialled(LinearRegression(), *columns(people))


@wrong("estimate_effect", "bad control", score=0)
def effect_given_the_skill_test(people):
    return partialled(splines(), *columns(people, [*BACKGROUND, "skill_test"]))


@wrong("estimate_effect", "plug-in", score=0)
def effect_from_one_lasso(people):
    X, d, y = columns(people)
    return Lasso(0.15).fit(np.c_[d, quadratic(X)], y).coef_[0], regression(X, d, y)[1]


@wrong("estimate_effect", "nobody can be that sure", score=2)
def effect_with_the_spread_of_predictions(people):
    X, d, y = columns(people)
    off, on = (splines().fit(X[d == arm], y[d == arm]).predict(X) for arm in (0, 1))
    return np.mean(on - off), np.std(on - off) / np.sqrt(len(y))


@wrong("estimate_effect", "saying little", score=2)
def effect_hedged(people):
    return partialled(splines(), *columns(people))[0], 2.0


@wrong("estimate_effect", "saying little", score=2)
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


@wrong("choose_trainees", "one decision for everybody", score=0)
def trainees_by_the_average(people, applicants, cost):
    return np.full(len(applicants), partialled(splines(), *columns(people))[0] > cost)


@wrong("choose_trainees", "earn most anyway")
def trainees_who_will_earn_most(people, applicants, cost):
    _, on = two_models(splines(), people, applicants)
    return on - cost > people["earnings"].mean()


@wrong("choose_trainees", "earn least anyway", score=0)
def trainees_in_most_need(people, applicants, cost):
    off, _ = two_models(splines(), people, applicants)
    return off < np.median(off)


@wrong("choose_trainees", "tended to enrol", score=0)
def trainees_as_before(people, applicants, cost):
    return splines().fit(people[BACKGROUND], people["trained"]).predict(applicants) > 0.5


@wrong("choose_trainees", "straight-line models")
def trainees_by_straight_lines(people, applicants, cost):
    off, on = two_models(LinearRegression(), people, applicants)
    return on - off > cost


@wrong("choose_trainees", "exceeds its cost")
def trainees_whatever_the_cost(people, applicants, cost):
    off, on = two_models(splines(), people, applicants)
    return on > off
