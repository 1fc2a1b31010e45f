import numpy as np
import pandas as pd
from scipy import optimize, stats

from answers import right, wrong


@right("true_effects")
def effects_by_weights(y0, y1, d0, d1, z):
    groups = [np.ones(len(z)), z * d1 + (1 - z) * d0, d1 > d0]
    return [np.average(y1 - y0, weights=group) for group in groups]


@wrong("true_effects", "defiers among the compliers", score=0)
def effects_of_all_who_switch(y0, y1, d0, d1, z):
    effect, d = y1 - y0, np.where(z, d1, d0)
    return effect.mean(), effect[d == 1].mean(), effect[d0 != d1].mean()


@wrong("true_effects", "whether or not they take it", score=0)
def effects_on_the_offered(y0, y1, d0, d1, z):
    effect = y1 - y0
    return effect.mean(), effect[z == 1].mean(), effect[d1 > d0].mean()


@wrong("true_effects", "That is the ATE", score=0)
def effects_with_the_ate_for_the_late(y0, y1, d0, d1, z):
    effect, d = y1 - y0, np.where(z, d1, d0)
    return effect.mean(), effect[d == 1].mean(), effect.mean()


@wrong("true_effects", "as-treated", score=0)
def effects_from_what_is_seen(y0, y1, d0, d1, z):
    d = np.where(z, d1, d0)
    return np.mean(y1 - y0), y1[d == 1].mean() - y0[d == 0].mean(), (y1 - y0)[d1 > d0].mean()


@right("type_shares")
def shares_by_loop(d, z):
    counts = {(0, 0): 0, (0, 1): 0, (1, 0): 0, (1, 1): 0}
    for cell in zip(z, d):
        counts[cell] += 1
    always = counts[0, 1] / (counts[0, 0] + counts[0, 1])
    never = counts[1, 0] / (counts[1, 0] + counts[1, 1])
    return [always, 1 - always - never, never]


@right("type_shares")
def shares_by_regression(d, z):
    fit = stats.linregress(z, d)
    return np.array([fit.intercept, fit.slope, 1 - fit.intercept - fit.slope])


@right("type_shares")
def shares_as_a_series(d, z):
    take_up = pd.Series(d).groupby(z).mean()
    return pd.Series({"a": take_up[0], "c": take_up[1] - take_up[0], "n": 1 - take_up[1]})


@right("type_shares")
def shares_by_weighting(d, z):
    always = np.mean(d * (1 - z)) / (1 - z.mean())
    never = np.mean((1 - d) * z) / z.mean()
    return always, max(0.0, 1 - always - never), never


@right("type_shares")
def shares_by_optimiser(d, z):
    always, compliers = optimize.least_squares(lambda s: d - s[0] - s[1] * z, [0.3, 0.3]).x
    return always, compliers, 1 - always - compliers


@wrong("type_shares", "in the order (always, never, compliers)", score=1)
def shares_with_compliers_last(d, z):
    always, never = d[z == 0].mean(), 1 - d[z == 1].mean()
    return always, never, 1 - always - never


@wrong("type_shares", "in the order (never, compliers, always)", score=1)
def shares_reversed(d, z):
    always, never = d[z == 0].mean(), 1 - d[z == 1].mean()
    return never, 1 - always - never, always


@wrong("type_shares", "joint shares", score=0)
def shares_of_the_whole_sample(d, z):
    always, never = np.mean((d == 1) & (z == 0)), np.mean((d == 0) & (z == 1))
    return always, 1 - always - never, never


@wrong("type_shares", "half the people have the offer", score=1)
def shares_for_equal_arms(d, z):
    always, never = np.sum(d > z) / (len(z) / 2), np.sum(d < z) / (len(z) / 2)
    return always, 1 - always - never, never


@wrong("type_shares", "size of the other arm", score=1)
def shares_over_the_other_arm(d, z):
    always, never = np.sum(d > z) / np.sum(z), np.sum(d < z) / np.sum(1 - z)
    return always, 1 - always - never, never


@wrong("type_shares", "You condition on `d`", score=0)
def shares_given_the_treatment(d, z):
    always, never = 1 - z[d == 1].mean(), z[d == 0].mean()
    return always, 1 - always - never, never


@wrong("type_shares", "always-takers as well as compliers", score=0)
def shares_with_take_up_for_compliers(d, z):
    return d[z == 0].mean(), d[z == 1].mean(), 1 - d[z == 1].mean()


@wrong("type_shares", "You assume one-sided", score=0)
def shares_without_always_takers(d, z):
    return 0.0, d[z == 1].mean(), 1 - d[z == 1].mean()


@wrong("type_shares", "no always-takers", score=2)
def shares_that_need_every_cell(d, z):
    cells = pd.DataFrame({"z": z, "d": d}).groupby("z")["d"].value_counts(normalize=True)
    return cells[0, 1], 1 - cells[0, 1] - cells[1, 0], cells[1, 0]


@wrong("type_shares", "no always-takers", score=2)
def shares_kept_off_zero(d, z):
    always, never = np.clip([d[z == 0].mean(), 1 - d[z == 1].mean()], 0.01, 0.99)
    return always, 1 - always - never, never


@wrong("type_shares", "must add up to 1", score=0)
def shares_with_mixed_degrees_of_freedom(d, z):
    return d[z == 0].mean(), np.cov(d, z)[0, 1] / np.var(z), 1 - d[z == 1].mean()


@wrong("type_shares", "percentages", score=1)
def shares_in_per_cent(d, z):
    return 100 * np.diff([0, d[z == 0].mean(), d[z == 1].mean(), 1])


@right("complier_mean")
def mean_by_kappa(x, d, z):
    kappa = 1 - d * (1 - z) / (1 - z.mean()) - (1 - d) * z / z.mean()
    return np.average(x, weights=kappa)


@right("complier_mean")
def mean_from_the_untreated(x, d, z):
    return np.cov(x * (1 - d), z)[0, 1] / np.cov(1 - d, z)[0, 1]


@wrong("complier_mean", "include always-takers", score=0)
def mean_of_those_who_accept(x, d, z):
    return x[(d == 1) & (z == 1)].mean()


@wrong("complier_mean", "all three types", score=0)
def mean_of_the_obedient(x, d, z):
    return x[d == z].mean()


@wrong("complier_mean", "no always-takers", score=1.5)
def mean_with_an_empty_group(x, d, z):
    always, both = d[z == 0].mean(), d[z == 1].mean()
    return (both * x[d + z == 2].mean() - always * x[d > z].mean()) / (both - always)


@right("complier_outcomes")
def outcomes_by_weights(y, d, z):
    weight = np.where(z == 1, 1 / z.mean(), -1 / (1 - z.mean()))
    return [np.average(y[d == side], weights=weight[d == side]) for side in (0, 1)]


@wrong("complier_outcomes", "per-protocol", score=0)
def outcomes_of_the_obedient(y, d, z):
    return y[d + z == 0].mean(), y[d + z == 2].mean()


@wrong("complier_outcomes", "as-treated", score=0)
def outcomes_as_treated(y, d, z):
    return y[d == 0].mean(), y[d == 1].mean()


@wrong("complier_outcomes", "intention-to-treat", score=0)
def outcomes_by_arm(y, d, z):
    return y[z == 0].mean(), y[z == 1].mean()


@wrong("complier_outcomes", "mind that sign", score=0)
def outcomes_with_one_denominator(y, d, z):
    return [np.cov(y * side, z)[0, 1] / np.cov(d, z)[0, 1] for side in (1 - d, d)]


@right("complier_effect")
def effect_by_sandwich(y, d, z):
    X, Z = (np.column_stack([np.ones(len(y)), column]) for column in (d, z))
    weights = np.linalg.solve(Z.T @ X, Z.T)
    b = weights @ y
    return b[1], np.linalg.norm(weights[1] * (y - X @ b))


@right("complier_effect")
def effect_by_loop(y, d, z):
    arms = [[(a, b) for a, b, c in zip(y, d, z) if c == arm] for arm in (0, 1)]
    (y0, d0), (y1, d1) = (np.mean(arm, axis=0) for arm in arms)
    estimate = (y1 - y0) / (d1 - d0)
    variance = sum(np.var([a - estimate * b for a, b in arm]) / len(arm) for arm in arms)
    return [estimate, variance**0.5 / (d1 - d0)]


@right("complier_effect")
def effect_from_an_earlier_answer_that_uses_a_library(y, d, z):
    share = shares_by_regression.function(d, z)[1]
    estimate = stats.linregress(z, y).slope / share
    u = y - estimate * d
    return estimate, np.hypot(stats.sem(u[z == 1]), stats.sem(u[z == 0])) / share


@wrong("complier_effect", "naive as-treated", score=0)
def effect_as_treated(y, d, z):
    return y[d == 1].mean() - y[d == 0].mean(), np.hypot(stats.sem(y[d == 1]), stats.sem(y[d == 0]))


@wrong("complier_effect", "per-protocol", score=0)
def effect_per_protocol(y, d, z):
    treated, untreated = y[d + z == 2], y[d + z == 0]
    return treated.mean() - untreated.mean(), np.hypot(stats.sem(treated), stats.sem(untreated))


@wrong("complier_effect", "intention-to-treat", score=0)
def effect_of_the_offer(y, d, z):
    return y[z == 1].mean() - y[z == 0].mean(), np.hypot(stats.sem(y[z == 1]), stats.sem(y[z == 0]))


@wrong("complier_effect", "Bloom's shortcut", score=0)
def effect_over_take_up(y, d, z):
    se = np.hypot(stats.sem(y[z == 1]), stats.sem(y[z == 0]))
    return np.array([y[z == 1].mean() - y[z == 0].mean(), se]) / d[z == 1].mean()


@wrong("complier_effect", "classical standard error", score=2)
def effect_with_pooled_variance(y, d, z):
    share = d[z == 1].mean() - d[z == 0].mean()
    estimate = (y[z == 1].mean() - y[z == 0].mean()) / share
    return estimate, np.std(y - estimate * d) * np.sqrt(1 / z.sum() + 1 / (1 - z).sum()) / share


@wrong("complier_effect", "Take the estimated effect out of `y`")
def effect_with_the_spread_of_y(y, d, z):
    se = np.sqrt(y[z == 1].var() / z.sum() + y[z == 0].var() / (1 - z).sum())
    share = d[z == 1].mean() - d[z == 0].mean()
    return (y[z == 1].mean() - y[z == 0].mean()) / share, se / share


@wrong("complier_effect", "not divided the standard error", score=2)
def effect_with_an_undivided_se(y, d, z):
    estimate = np.cov(y, z)[0, 1] / np.cov(d, z)[0, 1]
    u = y - estimate * d
    return estimate, np.sqrt(u[z == 1].var() / z.sum() + u[z == 0].var() / (1 - z).sum())


@wrong("complier_effect", "linearmodels", score=0)
def effect_by_library(y, d, z):
    from linearmodels.iv import IV2SLS

    fit = IV2SLS(y, np.ones(len(y)), d, z).fit()
    return fit.params.iloc[-1], fit.std_errors.iloc[-1]


@right("ate_bounds")
def bounds_from_the_itt(y, d, z):
    itt = y[z == 1].mean() - y[z == 0].mean()
    lose = np.mean((y * (1 - d))[z == 1]) + np.mean(((1 - y) * d)[z == 0])
    gain = np.mean(((1 - y) * (1 - d))[z == 1]) + np.mean((y * d)[z == 0])
    return itt - lose, itt + gain


@wrong("ate_bounds", "from −1 to 1", score=0)
def bounds_that_forget_the_seen_outcome(y, d, z):
    itt = y[z == 1].mean() - y[z == 0].mean()
    others = 1 - d[z == 1].mean() + d[z == 0].mean()
    return itt - others, itt + others


@wrong("ate_bounds", "no use of the offer", score=0)
def bounds_without_the_offer(y, d, z):
    return [np.mean(np.where(d, y, fill) - np.where(d, 1 - fill, y)) for fill in (0, 1)]


@wrong("ate_bounds", "opposite directions", score=0)
def bounds_with_like_ends_paired(y, d, z):
    return [np.where(d, y, v)[z == 1].mean() - np.where(d, v, y)[z == 0].mean() for v in (0, 1)]


@right("stratified_late")
def strata_by_inverse_weights(y, d, z, w):
    chance = pd.Series(z).groupby(w).transform("mean").to_numpy()
    weight = z / chance - (1 - z) / (1 - chance)
    return (weight @ y) / (weight @ d)


@right("stratified_late")
def strata_by_counting_compliers(y, d, z, w):
    lates, compliers = [], []
    for label in set(w):
        itt, share = (np.polyfit(z[w == label], v[w == label], 1)[0] for v in (y, d))
        lates.append(itt / share)
        compliers.append(share * np.sum(w == label))
    return np.average(lates, weights=compliers)


@wrong("stratified_late", "pooled data", score=0)
def strata_ignored(y, d, z, w):
    return np.cov(y, z)[0, 1] / np.cov(d, z)[0, 1]


@wrong("stratified_late", "saturated 2SLS", score=0)
def strata_partialled_out(y, d, z, w):
    rest = z - pd.Series(z).groupby(w).transform("mean").to_numpy()
    return (rest @ y) / (rest @ d)


@wrong("stratified_late", "by its size", score=0)
def strata_weighted_by_size(y, d, z, w):
    groups = [w == label for label in np.unique(w)]
    lates = [np.cov(y[g], z[g])[0, 1] / np.cov(d[g], z[g])[0, 1] for g in groups]
    return np.average(lates, weights=np.sum(groups, axis=1))


@wrong("stratified_late", "intention-to-treat", score=0)
def strata_never_divided(y, d, z, w):
    groups = [w == label for label in np.unique(w)]
    return sum(g.mean() * np.polyfit(z[g], y[g], 1)[0] for g in groups)


@right("ira_effect")
def ira_with_cuts_closed_on_the_right(pension):
    z = pension["eligible"]
    bands = pd.cut(pension["income"], [0, 20, 30, 40, 50, 75, np.inf], labels=False)
    weights = [z / p - (1 - z) / (1 - p) for p in (z.mean(), z.groupby(bands).transform("mean"))]
    return [(w @ pension["has_ira"]) / (w @ pension["participates"]) for w in weights]


@wrong("ira_effect", "saturated 2SLS", score=0)
def ira_by_two_stages(pension):
    z = pension["eligible"]
    bands = np.digitize(pension["income"], [20, 30, 40, 50, 75])
    rests = [z - z.mean(), z - z.groupby(bands).transform("mean")]
    return [(rest @ pension["has_ira"]) / (rest @ pension["participates"]) for rest in rests]


@wrong("ira_effect", "intention-to-treat", score=0)
def ira_by_eligibility(pension):
    z = pension["eligible"]
    bands = np.digitize(pension["income"], [20, 30, 40, 50, 75])
    weights = [z / p - (1 - z) / (1 - p) for p in (z.mean(), z.groupby(bands).transform("mean"))]
    return [np.mean(w * pension["has_ira"]) for w in weights]


@wrong("complier_effect", "two-step standard error")
def effect_from_two_regressions(y, d, z):
    X = np.column_stack([np.polyval(np.polyfit(z, d, 1), z), np.ones(len(z))])
    weights = np.linalg.pinv(X)
    residuals = y - X @ (weights @ y)
    return weights[0] @ y, np.linalg.norm(weights[0] * residuals)
