import numpy as np
import pandas as pd
from scipy import optimize, stats

from answers import right, wrong


@right("true_effects")
def effects_by_weights(y0, y1, d0, d1, z):
    groups = [np.ones(len(z)), z * d1 + (1 - z) * d0, d1 > d0]
    return [np.average(y1 - y0, weights=group) for group in groups]


@wrong("true_effects", "defiers among the compliers", score=0, mistake="defiers-counted")
def effects_of_all_who_switch(y0, y1, d0, d1, z):
    effect, d = y1 - y0, np.where(z, d1, d0)
    return effect.mean(), effect[d == 1].mean(), effect[d0 != d1].mean()


@wrong("true_effects", "whether or not they take it", score=0, mistake="all-offered")
def effects_on_the_offered(y0, y1, d0, d1, z):
    effect = y1 - y0
    return effect.mean(), effect[z == 1].mean(), effect[d1 > d0].mean()


@wrong("true_effects", "belongs to the ATE", score=0, mistake="ate")
def effects_with_the_ate_for_the_late(y0, y1, d0, d1, z):
    effect, d = y1 - y0, np.where(z, d1, d0)
    return effect.mean(), effect[d == 1].mean(), effect.mean()


@wrong("true_effects", "as-treated", score=0, mistake="as-treated")
def effects_from_what_is_seen(y0, y1, d0, d1, z):
    d = np.where(z, d1, d0)
    return np.mean(y1 - y0), y1[d == 1].mean() - y0[d == 0].mean(), (y1 - y0)[d1 > d0].mean()


def gap(values, z):
    return values[z == 1].mean() - values[z == 0].mean()


def three_means(y0, y1, treated, compliers):
    return np.mean(y1 - y0), np.mean((y1 - y0)[treated == 1]), np.mean((y1 - y0)[compliers == 1])


@wrong("true_effects", "That is the LATE", score=0, mistake="late")
def effects_in_another_order(y0, y1, d0, d1, z):
    return three_means(y0, y1, d1 > d0, np.where(z, d1, d0))


@wrong("true_effects", "That is the ATT", score=0, mistake="att")
def effects_with_the_treated_as_compliers(y0, y1, d0, d1, z):
    return three_means(y0, y1, np.where(z, d1, d0), np.where(z, d1, d0))


@wrong("true_effects", "if they had the offer", score=0, mistake="all-willing")
def effects_by_d1(y0, y1, d0, d1, z):
    return three_means(y0, y1, d1, d1 > d0)


@wrong("true_effects", "treated without it", score=0, mistake="treated-with-offer")
def effects_on_those_who_accept(y0, y1, d0, d1, z):
    return three_means(y0, y1, d1 * z, d1 > d0)


@wrong("true_effects", "the other arm", score=0, mistake="arms-swapped")
def effects_with_where_turned_round(y0, y1, d0, d1, z):
    return three_means(y0, y1, np.where(z, d0, d1), d1 > d0)


@wrong("true_effects", "as assigned", score=0, mistake="obedient-as-compliers")
def effects_on_the_obedient(y0, y1, d0, d1, z):
    return three_means(y0, y1, np.where(z, d1, d0), np.where(z, d1, d0) == z)


@wrong("true_effects", "number of everybody", score=0, mistake="divided-by-everybody")
def effects_times_an_indicator(y0, y1, d0, d1, z):
    return [np.mean((y1 - y0) * group) for group in (1, np.where(z, d1, d0), d1 > d0)]


@wrong("true_effects", "row numbers", score=0, mistake="integers-as-mask")
def effects_indexed_by_integers(y0, y1, d0, d1, z):
    effect = y1 - y0
    return effect.mean(), effect[np.where(z, d1, d0)].mean(), effect[d1 > d0].mean()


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


@wrong("type_shares", "in the order (always, never, compliers)", score=1, mistake="other-order")
def shares_with_compliers_last(d, z):
    always, never = d[z == 0].mean(), 1 - d[z == 1].mean()
    return always, never, 1 - always - never


@wrong("type_shares", "in the order (never, compliers, always)", score=1, mistake="other-order")
def shares_reversed(d, z):
    always, never = d[z == 0].mean(), 1 - d[z == 1].mean()
    return never, 1 - always - never, always


@wrong("type_shares", "joint shares", score=0, mistake="joint-shares")
def shares_of_the_whole_sample(d, z):
    always, never = np.mean((d == 1) & (z == 0)), np.mean((d == 0) & (z == 1))
    return always, 1 - always - never, never


@wrong("type_shares", "half the people have the offer", score=1, mistake="half-offered")
def shares_for_equal_arms(d, z):
    always, never = np.sum(d > z) / (len(z) / 2), np.sum(d < z) / (len(z) / 2)
    return always, 1 - always - never, never


@wrong("type_shares", "size of the other arm", score=1, mistake="other-arm")
def shares_over_the_other_arm(d, z):
    always, never = np.sum(d > z) / np.sum(z), np.sum(d < z) / np.sum(1 - z)
    return always, 1 - always - never, never


@wrong("type_shares", "You condition on `d`", score=0, mistake="given-treatment")
def shares_given_the_treatment(d, z):
    always, never = 1 - z[d == 1].mean(), z[d == 0].mean()
    return always, 1 - always - never, never


@wrong("type_shares", "always-takers as well as compliers", score=0, mistake="take-up-as-compliers")
def shares_with_take_up_for_compliers(d, z):
    return d[z == 0].mean(), d[z == 1].mean(), 1 - d[z == 1].mean()


@wrong("type_shares", "no always-takers", score=0, mistake="no-always-takers")
def shares_without_always_takers(d, z):
    return 0.0, d[z == 1].mean(), 1 - d[z == 1].mean()


@wrong("type_shares", "no always-takers", score=2, mistake="needs-every-type")
def shares_that_need_every_cell(d, z):
    cells = pd.DataFrame({"z": z, "d": d}).groupby("z")["d"].value_counts(normalize=True)
    return cells[0, 1], 1 - cells[0, 1] - cells[1, 0], cells[1, 0]


@wrong("type_shares", "no always-takers", score=2, mistake="needs-every-type")
def shares_kept_off_zero(d, z):
    always, never = np.clip([d[z == 0].mean(), 1 - d[z == 1].mean()], 0.01, 0.99)
    return always, 1 - always - never, never


@wrong("type_shares", "must add up to 1", score=0, mistake="sum-not-one")
def shares_with_mixed_degrees_of_freedom(d, z):
    return d[z == 0].mean(), np.cov(d, z)[0, 1] / np.var(z), 1 - d[z == 1].mean()


@wrong("type_shares", "percentages", score=1, mistake="percentages")
def shares_in_per_cent(d, z):
    return 100 * np.diff([0, d[z == 0].mean(), d[z == 1].mean(), 1])


@wrong("type_shares", "Those are counts", score=1, mistake="counts")
def shares_as_people(d, z):
    return len(z) * np.diff([0, d[z == 0].mean(), d[z == 1].mean(), 1])


@wrong("type_shares", "counts of cells", score=0, mistake="cell-counts")
def shares_undivided(d, z):
    return np.sum(d > z), np.sum(d == z), np.sum(d < z)


@wrong("type_shares", "as assigned", score=0, mistake="obedient-as-compliers")
def shares_of_the_obedient(d, z):
    return d[z == 0].mean(), np.mean(d == z), 1 - d[z == 1].mean()


@wrong("type_shares", "the other way", score=0, mistake="negative-compliers")
def shares_subtracted_backwards(d, z):
    return d[z == 0].mean(), gap(d, 1 - z), 1 - d[z == 1].mean()


@wrong("type_shares", "mixed with compliers", score=0, mistake="mixed-arm")
def shares_from_one_arm(d, z):
    return d[z == 0].mean(), gap(d, z), 1 - d[z == 0].mean()


@wrong("type_shares", "row numbers", score=0, mistake="integers-as-mask")
def shares_with_a_tilde(d, z):
    return d[~z].mean(), d[z].mean() - d[~z].mean(), 1 - d[z].mean()


@right("complier_mean")
def mean_by_kappa(x, d, z):
    kappa = 1 - d * (1 - z) / (1 - z.mean()) - (1 - d) * z / z.mean()
    return np.average(x, weights=kappa)


@right("complier_mean")
def mean_from_the_untreated(x, d, z):
    return np.cov(x * (1 - d), z)[0, 1] / np.cov(1 - d, z)[0, 1]


@wrong("complier_mean", "include always-takers", score=0, mistake="with-always-takers")
def mean_of_those_who_accept(x, d, z):
    return x[(d == 1) & (z == 1)].mean()


@wrong("complier_mean", "all three types", score=0, mistake="obedient-as-compliers")
def mean_of_the_obedient(x, d, z):
    return x[d == z].mean()


@wrong("complier_mean", "no always-takers", score=1.5, mistake="needs-every-type")
def mean_with_an_empty_group(x, d, z):
    always, both = d[z == 0].mean(), d[z == 1].mean()
    return (both * x[d + z == 2].mean() - always * x[d > z].mean()) / (both - always)


@wrong("complier_mean", "whole arm", score=0, mistake="everybody")
def mean_of_the_offered(x, d, z):
    return x[z == 1].mean()


@wrong("complier_mean", "include never-takers", score=0, mistake="with-never-takers")
def mean_of_those_who_stay_out(x, d, z):
    return x[d + z == 0].mean()


@wrong("complier_mean", "all the treated", score=0, mistake="all-treated")
def mean_of_the_treated(x, d, z):
    return x[d == 1].mean()


@wrong("complier_mean", "Divide by their share", score=0, mistake="not-divided")
def mean_undivided(x, d, z):
    return gap(x * d, z)


@wrong("complier_mean", "its rise", score=0, mistake="divided-by-take-up")
def mean_over_take_up(x, d, z):
    return gap(x * d, z) / d[z == 1].mean()


@wrong("complier_mean", "is 0", score=0, mistake="zero")
def mean_as_a_wald_ratio(x, d, z):
    return gap(x, z) / gap(d, z)


@wrong("complier_mean", "Weight each", score=0, mistake="means-not-weighted")
def mean_without_shares(x, d, z):
    return gap(x[d == 1], z[d == 1]) / gap(d, z)


@wrong("complier_mean", "equal size", score=0, mistake="equal-arms-only")
def mean_from_sums(x, d, z):
    return (x[d + z == 2].sum() - x[d > z].sum()) / (np.sum(d + z == 2) - np.sum(d > z))


@right("complier_outcomes")
def outcomes_by_weights(y, d, z):
    weight = np.where(z == 1, 1 / z.mean(), -1 / (1 - z.mean()))
    return [np.average(y[d == side], weights=weight[d == side]) for side in (0, 1)]


@wrong("complier_outcomes", "per-protocol", score=0, mistake="per-protocol")
def outcomes_of_the_obedient(y, d, z):
    return y[d + z == 0].mean(), y[d + z == 2].mean()


@wrong("complier_outcomes", "as-treated", score=0, mistake="as-treated")
def outcomes_as_treated(y, d, z):
    return y[d == 0].mean(), y[d == 1].mean()


@wrong("complier_outcomes", "intention-to-treat", score=0, mistake="intention-to-treat")
def outcomes_by_arm(y, d, z):
    return y[z == 0].mean(), y[z == 1].mean()


@wrong("complier_outcomes", "mind that sign", score=0, mistake="untreated-sign")
def outcomes_with_one_denominator(y, d, z):
    return [np.cov(y * side, z)[0, 1] / np.cov(d, z)[0, 1] for side in (1 - d, d)]


@wrong("complier_outcomes", "comes first", score=0, mistake="treated-first")
def outcomes_in_the_other_order(y, d, z):
    return [gap(y * side, z) / gap(side, z) for side in (d, 1 - d)]


@wrong("complier_outcomes", "Divide by their share", score=0, mistake="not-divided")
def outcomes_undivided(y, d, z):
    return -gap(y * (1 - d), z), gap(y * d, z)


@wrong("complier_outcomes", "holds never-takers", score=0, mistake="with-never-takers")
def outcomes_with_never_takers(y, d, z):
    return y[d + z == 0].mean(), gap(y * d, z) / gap(d, z)


@wrong("complier_outcomes", "holds always-takers", score=0, mistake="with-always-takers")
def outcomes_with_always_takers(y, d, z):
    return gap(y * (1 - d), z) / gap(1 - d, z), y[d + z == 2].mean()


@wrong("complier_outcomes", "Weight each", score=0, mistake="means-not-weighted")
def outcomes_without_shares(y, d, z):
    return -gap(y[d == 0], z[d == 0]) / gap(d, z), gap(y[d == 1], z[d == 1]) / gap(d, z)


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
def effect_from_library_slopes(y, d, z):
    share = stats.linregress(z, d).slope
    estimate = stats.linregress(z, y).slope / share
    u = y - estimate * d
    return estimate, np.sqrt(sum(u[z == g].var(ddof=1) / np.sum(z == g) for g in (0, 1))) / share


@wrong("complier_effect", "naive as-treated", score=0, mistake="as-treated")
def effect_as_treated(y, d, z):
    return y[d == 1].mean() - y[d == 0].mean(), np.hypot(stats.sem(y[d == 1]), stats.sem(y[d == 0]))


@wrong("complier_effect", "per-protocol", score=0, mistake="per-protocol")
def effect_per_protocol(y, d, z):
    treated, untreated = y[d + z == 2], y[d + z == 0]
    return treated.mean() - untreated.mean(), np.hypot(stats.sem(treated), stats.sem(untreated))


@wrong("complier_effect", "intention-to-treat", score=0, mistake="intention-to-treat")
def effect_of_the_offer(y, d, z):
    return y[z == 1].mean() - y[z == 0].mean(), np.hypot(stats.sem(y[z == 1]), stats.sem(y[z == 0]))


@wrong("complier_effect", "Bloom's shortcut", score=0, mistake="divided-by-take-up")
def effect_over_take_up(y, d, z):
    se = np.hypot(stats.sem(y[z == 1]), stats.sem(y[z == 0]))
    return np.array([y[z == 1].mean() - y[z == 0].mean(), se]) / d[z == 1].mean()


@wrong("complier_effect", "classical standard error", score=2, mistake="classical-se")
def effect_with_pooled_variance(y, d, z):
    share = d[z == 1].mean() - d[z == 0].mean()
    estimate = (y[z == 1].mean() - y[z == 0].mean()) / share
    return estimate, np.std(y - estimate * d) * np.sqrt(1 / z.sum() + 1 / (1 - z).sum()) / share


@wrong("complier_effect", "Take the estimated effect out of `y`", score=2, mistake="two-step-se")
def effect_with_the_spread_of_y(y, d, z):
    se = np.sqrt(y[z == 1].var() / z.sum() + y[z == 0].var() / (1 - z).sum())
    share = d[z == 1].mean() - d[z == 0].mean()
    return (y[z == 1].mean() - y[z == 0].mean()) / share, se / share


@wrong("complier_effect", "not divided the standard error", score=2, mistake="se-not-divided")
def effect_with_an_undivided_se(y, d, z):
    estimate = np.cov(y, z)[0, 1] / np.cov(d, z)[0, 1]
    u = y - estimate * d
    return estimate, np.sqrt(u[z == 1].var() / z.sum() + u[z == 0].var() / (1 - z).sum())


@wrong("complier_effect", "linearmodels", score=0)
def effect_by_library(y, d, z):
    from linearmodels.iv import IV2SLS

    fit = IV2SLS(y, np.ones(len(y)), d, z).fit()
    return fit.params.iloc[-1], fit.std_errors.iloc[-1]


@wrong("complier_effect", "two-step standard error", score=2, mistake="two-step-se")
def effect_from_two_regressions(y, d, z):
    X = np.column_stack([np.polyval(np.polyfit(z, d, 1), z), np.ones(len(z))])
    weights = np.linalg.pinv(X)
    residuals = y - X @ (weights @ y)
    return weights[0] @ y, np.linalg.norm(weights[0] * residuals)


@wrong("complier_effect", "who are treated", score=0, mistake="divided-by-treated")
def effect_over_the_treated(y, d, z):
    return gap(y, z) / d.mean(), 1.0


@wrong("complier_effect", "as assigned", score=0, mistake="obedient-as-compliers")
def effect_over_the_obedient(y, d, z):
    return gap(y, z) / np.mean(d == z), 1.0


@wrong("complier_effect", "You multiply", score=0, mistake="times-first-stage")
def effect_as_a_product(y, d, z):
    return gap(y, z) * gap(d, z), 1.0


@wrong("complier_effect", "upside down", score=0, mistake="upside-down")
def effect_upside_down(y, d, z):
    return gap(d, z) / gap(y, z), 1.0


@wrong("complier_effect", "opposite sign", score=0, mistake="opposite-sign")
def effect_that_is_never_harmful(y, d, z):
    return abs(gap(y, z)) / gap(d, z), 1.0


def ingredients(y, d, z, groups):
    """The estimate, the share of compliers, and each group's variance of u and its size."""
    share = gap(d, z)
    estimate = gap(y, z) / share
    u = y - estimate * d
    return estimate, share, np.array([u[groups == g].var() for g in (0, 1)]), np.bincount(groups)


@wrong("complier_effect", "intention-to-treat effect", score=2, mistake="se-of-the-offer")
def effect_with_the_se_of_the_offer(y, d, z):
    return gap(y, z) / gap(d, z), np.sqrt(sum(y[z == g].var() / np.sum(z == g) for g in (0, 1)))


@wrong("complier_effect", "outside the root", score=2, mistake="share-inside-root")
def effect_with_the_share_inside(y, d, z):
    estimate, share, variances, sizes = ingredients(y, d, z, z)
    return estimate, np.sqrt(np.sum(variances / sizes) / share)


@wrong("complier_effect", "not taken the root", score=2, mistake="no-root")
def effect_without_the_root(y, d, z):
    estimate, share, variances, sizes = ingredients(y, d, z, z)
    return estimate, np.sum(variances / sizes) / share


@wrong("complier_effect", "split u by `d`", score=2, mistake="split-by-d")
def effect_split_by_treatment(y, d, z):
    estimate, share, variances, sizes = ingredients(y, d, z, d)
    return estimate, np.sqrt(np.sum(variances / sizes)) / share


@wrong("complier_effect", "squares that add", score=2, mistake="ses-added")
def effect_with_two_roots(y, d, z):
    estimate, share, variances, sizes = ingredients(y, d, z, z)
    return estimate, np.sum(np.sqrt(variances / sizes)) / share


@wrong("complier_effect", "where variances belong", score=2, mistake="sd-for-variance")
def effect_with_standard_deviations(y, d, z):
    estimate, share, variances, sizes = ingredients(y, d, z, z)
    return estimate, np.sqrt(np.sum(variances**0.5 / sizes)) / share


@wrong("complier_effect", "its own arm", score=2, mistake="whole-sample-size")
def effect_over_everybody(y, d, z):
    estimate, share, variances, _ = ingredients(y, d, z, z)
    return estimate, np.sqrt(variances.sum() / len(y)) / share


@right("ate_bounds")
def bounds_from_the_itt(y, d, z):
    itt = y[z == 1].mean() - y[z == 0].mean()
    lose = np.mean((y * (1 - d))[z == 1]) + np.mean(((1 - y) * d)[z == 0])
    gain = np.mean(((1 - y) * (1 - d))[z == 1]) + np.mean((y * d)[z == 0])
    return itt - lose, itt + gain


@wrong("ate_bounds", "from −1 to 1", score=0, mistake="seen-outcome-unused")
def bounds_that_forget_the_seen_outcome(y, d, z):
    itt = y[z == 1].mean() - y[z == 0].mean()
    others = 1 - d[z == 1].mean() + d[z == 0].mean()
    return itt - others, itt + others


@wrong("ate_bounds", "no use of the offer", score=0, mistake="offer-unused")
def bounds_without_the_offer(y, d, z):
    return [np.mean(np.where(d, y, fill) - np.where(d, 1 - fill, y)) for fill in (0, 1)]


@wrong("ate_bounds", "opposite directions", score=0, mistake="like-ends-paired")
def bounds_with_like_ends_paired(y, d, z):
    return [np.where(d, y, v)[z == 1].mean() - np.where(d, v, y)[z == 0].mean() for v in (0, 1)]


def ate_if(y, d, z, unseen_y1, unseen_y0):
    return np.where(d, y, unseen_y1)[z == 1].mean() - np.where(d, unseen_y0, y)[z == 0].mean()


@wrong("ate_bounds", "lower one comes first", score=0, mistake="high-first")
def bounds_in_the_other_order(*trial):
    return ate_if(*trial, 1, 0), ate_if(*trial, 0, 1)


@wrong("ate_bounds", "must differ", score=0, mistake="no-width")
def bounds_that_are_the_late(y, d, z):
    return [gap(y, z) / gap(d, z)] * 2


@wrong("ate_bounds", "no harm", score=0, mistake="no-harm")
def bounds_as_in_the_lesson(y, d, z):
    return gap(y, z), ate_if(y, d, z, 1, 0)


@wrong("ate_bounds", "no harm", score=0, mistake="no-harm")
def bounds_kept_above_zero(*trial):
    return max(ate_if(*trial, 0, 1), 0), ate_if(*trial, 1, 0)


@wrong("ate_bounds", "never-takers only", score=0, mistake="always-takers-forgotten")
def bounds_for_one_sided_trials(y, d, z):
    return [np.where(d, y, fill)[z == 1].mean() - y[z == 0].mean() for fill in (0, 1)]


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


@wrong("stratified_late", "pooled data", score=0, mistake="strata-ignored")
def strata_ignored(y, d, z, w):
    return np.cov(y, z)[0, 1] / np.cov(d, z)[0, 1]


@wrong("stratified_late", "saturated 2SLS", score=0, mistake="saturated-2sls")
def strata_partialled_out(y, d, z, w):
    rest = z - pd.Series(z).groupby(w).transform("mean").to_numpy()
    return (rest @ y) / (rest @ d)


@wrong("stratified_late", "by its size", score=0, mistake="weighted-by-size")
def strata_weighted_by_size(y, d, z, w):
    groups = [w == label for label in np.unique(w)]
    lates = [np.cov(y[g], z[g])[0, 1] / np.cov(d[g], z[g])[0, 1] for g in groups]
    return np.average(lates, weights=np.sum(groups, axis=1))


@wrong("stratified_late", "intention-to-treat", score=0, mistake="intention-to-treat")
def strata_never_divided(y, d, z, w):
    groups = [w == label for label in np.unique(w)]
    return sum(g.mean() * np.polyfit(z[g], y[g], 1)[0] for g in groups)


def by_stratum(y, d, z, w, labels=None):
    """Each stratum's LATE, share of compliers, size and number with the offer."""
    groups = [w == label for label in (np.unique(w) if labels is None else labels)]
    rows = [(gap(y[g], z[g]), gap(d[g], z[g]), g.sum(), z[g].sum()) for g in groups]
    itts, shares, sizes, offered = np.transpose(rows)
    return itts / shares, shares, sizes, offered


@wrong("stratified_late", "same weight", score=0, mistake="equal-weights")
def strata_weighted_alike(*trial):
    return by_stratum(*trial)[0].mean()


@wrong("stratified_late", "not for its size", score=0, mistake="weighted-by-share")
def strata_weighted_by_share(*trial):
    lates, shares, _, _ = by_stratum(*trial)
    return np.average(lates, weights=shares)


@wrong("stratified_late", "one arm only", score=0, mistake="one-arm-counted")
def strata_weighted_by_offered_compliers(*trial):
    lates, shares, _, offered = by_stratum(*trial)
    return np.average(lates, weights=shares * offered)


@wrong("stratified_late", "one stratum alone", score=0, mistake="one-stratum")
def strata_overwritten(y, d, z, w):
    for label in np.unique(w):
        rows = w == label
        gain, compliers = rows.sum() * gap(y[rows], z[rows]), rows.sum() * gap(d[rows], z[rows])
    return gain / compliers


@wrong("stratified_late", "only labels", score=0, mistake="label-as-number")
def strata_as_a_line(y, d, z, w):
    rest = z - np.polyval(np.polyfit(w, z, 1), w)
    return (rest @ y) / (rest @ d)


@wrong("stratified_late", "consecutive", score=0, mistake="consecutive-labels")
def strata_counted_from_zero(y, d, z, w):
    lates, shares, sizes, _ = by_stratum(y, d, z, w, range(len(set(w))))
    return np.average(lates, weights=shares * sizes)


@wrong("stratified_late", "rules out", score=0)
def strata_by_library(y, d, z, w):
    from statsmodels.sandbox.regression.gmm import IV2SLS

    W = pd.get_dummies(w, dtype=float)
    return IV2SLS(y, np.column_stack([d, W]), np.column_stack([z, W])).fit().params[0]


@right("ira_effect")
def ira_with_cuts_closed_on_the_right(pension):
    z = pension["eligible"]
    bands = pd.cut(pension["income"], [0, 20, 30, 40, 50, 75, np.inf], labels=False)
    weights = [z / p - (1 - z) / (1 - p) for p in (z.mean(), z.groupby(bands).transform("mean"))]
    return [(w @ pension["has_ira"]) / (w @ pension["participates"]) for w in weights]


@wrong("ira_effect", "saturated 2SLS", score=0, mistake="saturated-2sls")
def ira_by_two_stages(pension):
    z = pension["eligible"]
    bands = np.digitize(pension["income"], [20, 30, 40, 50, 75])
    rests = [z - z.mean(), z - z.groupby(bands).transform("mean")]
    return [(rest @ pension["has_ira"]) / (rest @ pension["participates"]) for rest in rests]


@wrong("ira_effect", "intention-to-treat", score=0, mistake="intention-to-treat")
def ira_by_eligibility(pension):
    z = pension["eligible"]
    bands = np.digitize(pension["income"], [20, 30, 40, 50, 75])
    weights = [z / p - (1 - z) / (1 - p) for p in (z.mean(), z.groupby(bands).transform("mean"))]
    return [np.mean(w * pension["has_ira"]) for w in weights]


def ira_columns(pension):
    y, d, z = pension[["has_ira", "participates", "eligible"]].to_numpy().T
    return y, d, z, np.digitize(pension["income"], [20, 30, 40, 50, 75])


def ira_weighted(pension, weights):
    y, d, z, bands = ira_columns(pension)
    lates, *facts = by_stratum(y, d, z, bands)
    return gap(y, z) / gap(d, z), np.average(lates, weights=weights(*facts))


@wrong("ira_effect", "by its size", score=0, mistake="weighted-by-size")
def ira_weighted_by_size(pension):
    return ira_weighted(pension, lambda shares, sizes, offered: sizes)


@wrong("ira_effect", "same weight", score=0, mistake="equal-weights")
def ira_weighted_alike(pension):
    return ira_weighted(pension, lambda shares, sizes, offered: None)


@wrong("ira_effect", "not for its size", score=0, mistake="weighted-by-share")
def ira_weighted_by_share(pension):
    return ira_weighted(pension, lambda shares, sizes, offered: shares)


@wrong("ira_effect", "who are eligible", score=0, mistake="one-arm-counted")
def ira_weighted_by_participants(pension):
    return ira_weighted(pension, lambda shares, sizes, offered: shares * offered)


@wrong("ira_effect", "comes first", score=0, mistake="pooled-last")
def ira_in_the_other_order(pension):
    return ira_weighted(pension, lambda shares, sizes, offered: shares * sizes)[::-1]


@wrong("ira_effect", "as-treated", score=0, mistake="as-treated")
def ira_by_participation(pension):
    _, by_income = ira_weighted(pension, lambda shares, sizes, offered: shares * sizes)
    return gap(pension["has_ira"], pension["participates"]), by_income


@wrong("ira_effect", "straight line", score=0, mistake="income-as-line")
def ira_with_a_line(pension):
    y, d, z, _ = ira_columns(pension)
    rest = z - np.polyval(np.polyfit(pension["income"], z, 1), pension["income"])
    return gap(y, z) / gap(d, z), (rest @ y) / (rest @ d)


@wrong("type_shares", "counts always-takers as well", score=0, mistake="take-up-as-compliers")
def shares_with_take_up_and_the_rest(d, z):
    always, compliers = d[z == 0].mean(), d[z == 1].mean()
    return always, compliers, 1 - always - compliers


@wrong("complier_outcomes", "whole arm without the offer", score=0, mistake="whole-arm-as-base")
def outcomes_from_the_control_arm(y, d, z):
    return y[z == 0].mean(), y[z == 0].mean() + gap(y, z) / gap(d, z)


@wrong("complier_effect", "not with `z`", score=2, mistake="two-step-se")
def effect_taken_out_by_the_offer(y, d, z):
    estimate = gap(y, z) / gap(d, z)
    u = y - estimate * z
    return estimate, np.hypot(stats.sem(u[z == 1]), stats.sem(u[z == 0])) / gap(d, z)


@wrong("ate_bounds", "changed places", score=0, mistake="types-swapped")
def bounds_with_the_types_swapped(y, d, z):
    known = (y * d)[z == 1].mean() - (y * (1 - d))[z == 0].mean()
    return known - (1 - d[z == 1].mean()), known + d[z == 0].mean()


@wrong("ate_bounds", "by its share of its arm", score=0, mistake="means-not-weighted")
def bounds_from_cell_means(y, d, z):
    known = y[d + z == 2].mean() - y[d + z == 0].mean()
    return known - d[z == 0].mean(), known + 1 - d[z == 1].mean()


@wrong("stratified_late", "number who are treated", score=0, mistake="weighted-by-treated")
def strata_weighted_by_the_treated(y, d, z, w):
    lates = by_stratum(y, d, z, w)[0]
    return np.average(lates, weights=[d[w == label].sum() for label in np.unique(w)])


@wrong("stratified_late", "first stage of the pooled", score=0, mistake="first-stage-pooled")
def strata_over_one_first_stage(y, d, z, w):
    groups = [w == label for label in np.unique(w)]
    return sum(rows.mean() * gap(y[rows], z[rows]) for rows in groups) / gap(d, z)


def ira_in_bands(y, d, z, bands):
    lates, shares, sizes, _ = by_stratum(y, d, z, bands)
    return gap(y, z) / gap(d, z), np.average(lates, weights=shares * sizes)


@wrong("ira_effect", "in thousands", score=0, mistake="pooled-twice")
def ira_cut_in_dollars(pension):
    bands = np.digitize(pension["income"], [20_000, 30_000, 40_000, 50_000, 75_000])
    return ira_in_bands(*ira_columns(pension)[:3], bands)


@wrong("ira_effect", "changed places", score=0, mistake="instrument-as-treatment")
def ira_with_the_roles_swapped(pension):
    y, d, z, bands = ira_columns(pension)
    return ira_in_bands(y, z, d, bands)


@wrong("true_effects", score=0, mistake="wald-with-defiers")
def effects_with_the_wald_ratio(y0, y1, d0, d1, z):
    effect, d = y1 - y0, np.where(z, d1, d0)
    return effect.mean(), effect[d == 1].mean(), np.mean(effect * (d1 - d0)) / np.mean(d1 - d0)


@wrong("type_shares", score=0, mistake="arms-pooled")
def shares_with_all_the_untreated_as_never_takers(d, z):
    always, never = d[z == 0].mean(), np.mean(1 - d)
    return always, 1 - always - never, never


@wrong("complier_mean", score=0, mistake="share-twice")
def mean_with_a_share_twice(x, d, z):
    return ((x * d)[z == 1].mean() - d[z == 0].mean() * (x * d)[z == 0].mean()) / gap(d, z)


@wrong("complier_mean", score=0, mistake="joint-means")
def mean_with_cells_over_everybody(x, d, z):
    return (x.mean() - np.mean(x * d * (1 - z)) - np.mean(x * (1 - d) * z)) / gap(d, z)


@wrong("complier_mean", score=0, mistake="type-from-both-arms")
def mean_with_all_the_treated_as_always_takers(x, d, z):
    return ((x * d)[z == 1].mean() - d[z == 0].mean() * x[d == 1].mean()) / gap(d, z)


@wrong("complier_outcomes", score=0, mistake="itt-apart")
def outcomes_an_itt_apart(y, d, z):
    treated = gap(y * d, z) / gap(d, z)
    return treated - gap(y, z), treated


@wrong("complier_outcomes", score=0, mistake="mixed-cell-as-base")
def outcomes_from_the_treated_cell(y, d, z):
    treated = y[d + z == 2].mean()
    return treated - gap(y, z) / gap(d, z), treated


@wrong("complier_outcomes", score=0, mistake="divided-by-take-up")
def outcomes_over_their_cells_shares(y, d, z):
    return -gap(y * (1 - d), z) / (1 - d[z == 0].mean()), gap(y * d, z) / d[z == 1].mean()


@wrong("ate_bounds", score=0, mistake="whole-arms-as-base")
def bounds_from_the_whole_arms(y, d, z):
    return gap(y, z) - d[z == 0].mean(), gap(y, z) + 1 - d[z == 1].mean()


@wrong("complier_effect", score=2, mistake="u-with-itt")
def effect_with_the_itt_taken_out(y, d, z):
    u = y - gap(y, z) * d
    se = np.sqrt(sum(u[z == arm].var() / np.sum(z == arm) for arm in (0, 1)))
    return gap(y, z) / gap(d, z), se / gap(d, z)


@wrong("stratified_late", score=0, mistake="obedient-as-compliers")
def strata_weighted_by_the_obedient(y, d, z, w):
    obeying = [np.sum((d == z) & (w == label)) for label in np.unique(w)]
    return np.average(by_stratum(y, d, z, w)[0], weights=obeying)


@wrong("stratified_late", score=0, mistake="itts-averaged")
def strata_with_their_itts_averaged(y, d, z, w):
    _, shares, sizes, _ = by_stratum(y, d, z, w)
    itts = [gap(y[w == label], z[w == label]) for label in np.unique(w)]
    return np.average(itts, weights=shares * sizes)


@wrong("ira_effect", "above 75", score=0, mistake="outer-band-lost")
def ira_without_the_top_band(pension):
    y, d, z, bands = ira_columns(pension)
    lates, shares, sizes, _ = by_stratum(y, d, z, bands, range(5))
    return gap(y, z) / gap(d, z), np.average(lates, weights=shares * sizes)


@wrong("ira_effect", score=0, mistake="quantile-bands")
def ira_in_equal_bands(pension):
    bands = pd.qcut(pension["income"], 6, labels=False).to_numpy()
    return ira_in_bands(*ira_columns(pension)[:3], bands)


@wrong("ira_effect", score=0, mistake="first-stage-pooled")
def ira_over_the_pooled_first_stage(pension):
    y, d, z, bands = ira_columns(pension)
    lates, shares, sizes, _ = by_stratum(y, d, z, bands)
    return np.array([gap(y, z), np.average(lates * shares, weights=sizes)]) / gap(d, z)


@wrong("complier_mean", score=0, mistake="mixed-cell-not-weighted")
def mean_with_a_whole_cell(x, d, z):
    return (x[d + z == 2].mean() - (x * d)[z == 0].mean()) / gap(d, z)


def unmixed(y, d, z, cell, other):
    """`cell` and `other` get the outcomes, and the rows of a cell and of its arm."""
    sides = [(d == side, z == side) for side in (0, 1)]
    return [(cell(y, s & arm, arm) - other(y, s & ~arm, ~arm)) / gap(d, z) for s, arm in sides]


def part_of_arm(y, rows, arm):
    return y[rows].sum() / arm.sum()


@wrong("complier_outcomes", score=0, mistake="mixed-cell-not-weighted")
def outcomes_with_whole_cells(*trial):
    return unmixed(*trial, lambda y, rows, arm: y[rows].mean(), part_of_arm)


@wrong("complier_outcomes", score=0, mistake="share-twice")
def outcomes_with_a_share_twice(*trial):
    return unmixed(
        *trial, part_of_arm, lambda y, rows, arm: part_of_arm(y, rows, arm) * rows[arm].mean()
    )


@wrong("complier_outcomes", score=0, mistake="joint-means")
def outcomes_with_cells_over_everybody(*trial):
    return unmixed(*trial, *[lambda y, rows, arm: np.mean(y * rows)] * 2)


@wrong("complier_effect", score=2, mistake="sizes-left-out")
def effect_without_sizes(y, d, z):
    estimate, share, variances, _ = ingredients(y, d, z, z)
    return estimate, np.sqrt(variances.sum()) / share


@wrong("ate_bounds", score=0, mistake="late-not-weighted")
def bounds_around_the_whole_late(y, d, z):
    return np.array([ate_if(y, d, z, v, 1 - v) for v in (0, 1)]) + gap(y, z) * (1 / gap(d, z) - 1)


@wrong("ira_effect", "below 20", score=0, mistake="outer-band-lost")
def ira_without_the_lowest_band(pension):
    return ira_weighted(pension, lambda shares, sizes, offered: shares * sizes * (np.arange(6) > 0))


@wrong("ira_effect", score=0, mistake="last-band-alone")
def ira_overwritten_in_the_loop(pension):
    return ira_weighted(pension, lambda shares, sizes, offered: np.arange(6) == 5)


@wrong("ira_effect", score=0, mistake="first-band-alone")
def ira_returned_in_the_loop(pension):
    return ira_weighted(pension, lambda shares, sizes, offered: np.arange(6) == 0)


@wrong("ira_effect", score=0, mistake="bands-not-divided")
def ira_with_the_bands_itt(pension):
    y, d, z, bands = ira_columns(pension)
    lates, shares, sizes, _ = by_stratum(y, d, z, bands)
    return gap(y, z) / gap(d, z), np.average(lates * shares, weights=sizes)


@wrong("ira_effect", score=0, mistake="pooled-not-divided")
def ira_with_the_pooled_itt(pension):
    y, d, z, bands = ira_columns(pension)
    return gap(y, z), ira_in_bands(y, d, z, bands)[1]


@wrong("ate_bounds", score=0, mistake="treated-kept-in-both-arms")
def bounds_from_the_treated_twice(y, d, z):
    low, high = np.where(d == 1, y, 0), np.where(d == 1, y, 1)
    return low[z == 1].mean() - high[z == 0].mean(), high[z == 1].mean() - low[z == 0].mean()


@wrong("complier_effect", "do as assigned", score=2, mistake="se-over-other-share")
def effect_with_se_over_the_obedient(y, d, z):
    estimate = gap(y, z) / gap(d, z)
    u = y - estimate * d
    return estimate, np.hypot(stats.sem(u[z == 1]), stats.sem(u[z == 0])) / np.mean(d == z)


@wrong("ira_effect", score=0, mistake="percentages")
def ira_in_percentages(pension):
    return 100 * np.array(ira_weighted(pension, lambda shares, sizes, _: shares * sizes))


@wrong("ira_effect", score=0, mistake="other-outcome")
def ira_of_the_assets(pension):
    assets = pension.assign(has_ira=pension["net_financial_assets"])
    return ira_weighted(assets, lambda shares, sizes, _: shares * sizes)


@wrong("ira_effect", score=0, mistake="itts-averaged")
def ira_from_the_itts(pension):
    y, d, z, bands = ira_columns(pension)
    lates, shares, sizes, _ = by_stratum(y, d, z, bands)
    return gap(y, z) / gap(d, z), np.average(lates * shares, weights=shares * sizes)
