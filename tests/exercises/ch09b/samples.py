import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, stats

from answers import right, wrong
from simfirst import datasets

# effect_weights


def law_of(start, n_periods):
    return (start[:, None] != -1) & (np.arange(n_periods) >= start[:, None])


def demeaned(D):
    D = D - D.mean(axis=1, keepdims=True)
    return D - D.mean(axis=0)


def to_one(table):
    return table / table.sum()


def weights_of(D):
    return to_one(D * demeaned(D))


@right("effect_weights")
def weights_by_loop_and_pandas(start, n_periods):
    D = pd.DataFrame([[int(0 <= s <= t) for t in range(n_periods)] for s in start])
    e = D.sub(D.mean(axis=1), axis=0) - D.mean() + D.to_numpy().mean()
    return (e * D / (e**2).to_numpy().sum()).to_numpy().tolist()


@wrong("effect_weights", "set them to 0", 1, mistake="untreated-cells-kept")
def weights_everywhere(start, n_periods):
    e = demeaned(law_of(start, n_periods))
    return e / np.sum(e**2)


@wrong("effect_weights", "Divide", 0.5, mistake="not-scaled")
def weights_unscaled(start, n_periods):
    return law_of(start, n_periods) * demeaned(law_of(start, n_periods))


@wrong("effect_weights", "same weight", 0, mistake="equal-weights")
def weights_alike(start, n_periods):
    return to_one(law_of(start, n_periods))


@wrong("effect_weights", "only the unit means", 0, mistake="one-way")
def weights_within_units(start, n_periods):
    D = law_of(start, n_periods)
    return to_one(D * (D - D.mean(axis=1, keepdims=True)))


@wrong("effect_weights", "twice", 0, mistake="overall-mean-twice")
def weights_without_the_overall_mean(start, n_periods):
    D = law_of(start, n_periods)
    return to_one(D * (D - D.mean(axis=1, keepdims=True) - D.mean(axis=0)))


@wrong("effect_weights", "positive", 0, mistake="signs-lost")
def weights_absolute(start, n_periods):
    return to_one(np.abs(weights_of(law_of(start, n_periods))))


@wrong("effect_weights", "late", 0, mistake="starts-late")
def weights_after_the_start(start, n_periods):
    return weights_of((start[:, None] != -1) & (np.arange(n_periods) > start[:, None]))


@wrong("effect_weights", "as a date", 0, mistake="never-as-date")
def weights_with_the_never_always_treated(start, n_periods):
    return weights_of(np.arange(n_periods) >= start[:, None])


@wrong("effect_weights", "as a date", 0, mistake="never-as-date")
def weights_by_slices(start, n_periods):
    D = np.zeros((len(start), n_periods))
    for i, s in enumerate(start):
        D[i, s:] = 1
    return weights_of(D)


# cohort_effect


def welch(a, b):
    return np.hypot(stats.sem(a), stats.sem(b))


def compared(Y, start, cohort, period, controls=None, base=None, se=welch):
    controls = (start == -1) | (start > period) if controls is None else controls
    change = Y[:, period] - (Y[:, cohort - 1] if base is None else base)
    a, b = change[start == cohort], change[controls]
    return a.mean() - b.mean(), se(a, b)


@right("cohort_effect")
def cohort_by_regression(Y, start, cohort, period):
    kept = (start == cohort) | (start < 0) | (start > period)
    X = sm.add_constant((start[kept] == cohort).astype(float))
    fit = sm.OLS(Y[kept, period] - Y[kept, cohort - 1], X).fit(cov_type="HC2")
    return [fit.params[1], fit.bse[1]]


@wrong("cohort_effect", "not yet treated", 1, mistake="never-treated-only")
def cohort_against_the_never_treated(Y, start, cohort, period):
    return compared(Y, start, cohort, period, start == -1)


@wrong("cohort_effect", "leave out the never", 0, mistake="never-treated-lost")
def cohort_against_later_starts(Y, start, cohort, period):
    return compared(Y, start, cohort, period, start > period)


@wrong("cohort_effect", "itself", 0.5, mistake="starts-in-period")
def cohort_against_the_just_treated(Y, start, cohort, period):
    return compared(Y, start, cohort, period, (start == -1) | (start >= period))


@wrong("cohort_effect", "every later cohort", 0, mistake="all-later-cohorts")
def cohort_against_later_cohorts(Y, start, cohort, period):
    return compared(Y, start, cohort, period, (start == -1) | (start > cohort))


@wrong("cohort_effect", "forbidden", 0, mistake="forbidden-controls")
def cohort_against_all(Y, start, cohort, period):
    return compared(Y, start, cohort, period, start != cohort)


@wrong("cohort_effect", "own change", 0, mistake="before-after")
def cohort_alone(Y, start, cohort, period):
    change = Y[start == cohort, period] - Y[start == cohort, cohort - 1]
    return change.mean(), stats.sem(change)


@wrong("cohort_effect", "one period", 0, mistake="no-base")
def cohort_in_levels(Y, start, cohort, period):
    return compared(Y, start, cohort, period, base=0)


@wrong("cohort_effect", "already treated", 0, mistake="other-base")
def cohort_from_its_start(Y, start, cohort, period):
    return compared(Y, start, cohort, period, base=Y[:, cohort])


@wrong("cohort_effect", "coverage", 2, mistake="four-means")
def cohort_as_cross_sections(Y, start, cohort, period):
    groups = start == cohort, (start == -1) | (start > period)
    ses = [stats.sem(Y[rows, t]) for rows in groups for t in (cohort - 1, period)]
    return compared(Y, start, cohort, period)[0], np.linalg.norm(ses)


@wrong("cohort_effect", "ddof=1", 2.5, mistake="ddof")
def cohort_with_variances_over_n(*args):
    return compared(*args, se=lambda a, b: np.sqrt(a.var() / len(a) + b.var() / len(b)))


@wrong("cohort_effect", "pool", 2, mistake="pooled-variance")
def cohort_with_one_variance(*args):
    return compared(*args, se=lambda a, b: (a.mean() - b.mean()) / stats.ttest_ind(a, b).statistic)


@wrong("cohort_effect", "squares", 2, mistake="ses-added")
def cohort_with_added_errors(*args):
    return compared(*args, se=lambda a, b: stats.sem(a) + stats.sem(b))


@wrong("cohort_effect", "variance of the controls", 2, mistake="controls-as-exact")
def cohort_with_exact_controls(*args):
    return compared(*args, se=lambda a, b: stats.sem(a))


# balanced_study


def at_times(effects, starts, weights, times):
    rows = np.flatnonzero(weights)
    return np.array([effects[rows, starts[rows] + e] @ weights[rows] for e in times]) / sum(weights)


def reaches(effects, starts, e):
    return starts + e < effects.shape[1]


@right("balanced_study")
def study_by_repeating_rows(effects, starts, sizes, last):
    rows = [row[s:][: last + 1] for row, s, n in zip(effects, starts, sizes) for _ in range(n)]
    return pd.DataFrame([row for row in rows if len(row) > last]).mean()


@wrong("balanced_study", "composition", 0.5, mistake="composition-changes")
def study_of_all_who_are_seen(effects, starts, sizes, last):
    weights = [sizes * reaches(effects, starts, e) for e in range(last + 1)]
    return [at_times(effects, starts, w, [e])[0] for e, w in enumerate(weights)]


@wrong("balanced_study", "same weight", 0.5, mistake="cohorts-weighted-alike")
def study_unweighted(effects, starts, sizes, last):
    return at_times(effects, starts, 1 * reaches(effects, starts, last), range(last + 1))


@wrong("balanced_study", "all cohorts", 0, mistake="all-sizes")
def study_over_all_sizes(effects, starts, sizes, last):
    kept = sizes * reaches(effects, starts, last)
    return at_times(effects, starts, kept, range(last + 1)) * kept.sum() / sizes.sum()


@wrong("balanced_study", "last column", 0.5, mistake="edge-dropped")
def study_without_the_edge(effects, starts, sizes, last):
    return at_times(effects, starts, sizes * reaches(effects, starts, last + 1), range(last + 1))


@wrong("balanced_study", "early", 0, mistake="column-early")
def study_from_the_base(effects, starts, sizes, last):
    return at_times(effects, starts, sizes * reaches(effects, starts, last), range(-1, last))


@wrong("balanced_study", "stop before", 0, mistake="last-left-out")
def study_too_short(effects, starts, sizes, last):
    return at_times(effects, starts, sizes * reaches(effects, starts, last), range(last))


@wrong("balanced_study", "decimals", 0, mistake="whole-numbers")
def study_in_the_type_of_the_table(effects, starts, sizes, last):
    kept = sizes * reaches(effects, starts, last)
    return at_times(effects, starts, kept, range(last + 1)).astype(effects.dtype)


# pretest_power


def power(means, V, alpha, more_df=0):
    df = len(means) + more_df
    return stats.ncx2.sf(stats.chi2.isf(alpha, df), df, means @ np.linalg.solve(V, means))


@right("pretest_power")
def power_as_a_poisson_mixture(event_times, V, drift, alpha):
    z = np.linalg.solve(np.linalg.cholesky(V), drift * (event_times + 1))
    j, critical = np.arange(100), stats.chi2.isf(alpha, len(z))
    return stats.poisson.pmf(j, z @ z / 2) @ stats.chi2.sf(critical, len(z) + 2 * j)


@wrong("pretest_power", "missing", 0.5, mistake="type-ii-error")
def power_from_the_cdf(event_times, V, drift, alpha):
    return 1 - power(drift * (event_times + 1), V, alpha)


@wrong("pretest_power", "event time −1", 0.5, mistake="wrong-base")
def power_from_time_zero(event_times, V, drift, alpha):
    return power(drift * event_times, V, alpha)


@wrong("pretest_power", "adds up", 0, mistake="constant-gap")
def power_against_a_step(event_times, V, drift, alpha):
    return power(np.full(len(V), drift), V, alpha)


@wrong("pretest_power", "diagonal", 0, mistake="diagonal")
def power_of_independent_estimates(event_times, V, drift, alpha):
    return power(drift * (event_times + 1), np.diag(np.diag(V)), alpha)


@wrong("pretest_power", "inverse", 0, mistake="not-inverted")
def power_times_the_covariance(event_times, V, drift, alpha):
    return power(drift * (event_times + 1), np.linalg.inv(V), alpha)


@wrong("pretest_power", "as a matrix", 0, mistake="always-rejects")
def power_inverting_each_entry(event_times, V, drift, alpha):
    means = drift * (event_times + 1)
    return stats.ncx2.sf(stats.chi2.isf(alpha, len(V)), len(V), means @ (1 / V) @ means)


@wrong("pretest_power", "4 degrees", 0.5, mistake="degrees-of-freedom")
def power_counting_the_base_year(event_times, V, drift, alpha):
    return power(drift * (event_times + 1), V, alpha, more_df=1)


@wrong("pretest_power", "one tail", 0.5, mistake="two-tails")
def power_two_sided(event_times, V, drift, alpha):
    return power(drift * (event_times + 1), V, alpha / 2)


@wrong("pretest_power", "below it", 0, mistake="lower-tail")
def power_from_the_low_quantile(event_times, V, drift, alpha):
    return power(drift * (event_times + 1), V, 1 - alpha)


@wrong("pretest_power", "5% level", 1, mistake="alpha-ignored")
def power_at_five_percent(event_times, V, drift, alpha):
    return power(drift * (event_times + 1), V, 0.05)


@wrong("pretest_power", "p-value", 0, mistake="p-value")
def power_as_a_p_value(event_times, V, drift, alpha):
    means = drift * (event_times + 1)
    return stats.chi2.sf(means @ np.linalg.solve(V, means), len(V))


@wrong("pretest_power", score=0, mistake="consecutive-years")
def power_of_consecutive_years(event_times, V, drift, alpha):
    return power(drift * np.arange(-len(V), 0), V, alpha)


# synthetic_weights


def slsqp(target, donors, loss=np.square, kind="eq", **options):
    n = donors.shape[1]
    return optimize.minimize(
        lambda w: loss(target - donors @ w).sum(),
        np.full(n, 1 / n),
        bounds=[(0, 1)] * n,
        constraints={"type": kind, "fun": lambda w: 1 - w.sum()},
        method="SLSQP",
        options=options,
    ).x


def penalised(target, donors, size=None):
    size = size or 1e4 * np.abs(donors).max()
    A = np.vstack([donors, np.full(donors.shape[1], size)])
    return optimize.nnls(A, np.append(target, size), maxiter=1000)[0]


def least_squares(target, donors):
    return np.linalg.lstsq(donors, target, rcond=None)[0]


def summing_to_one(target, donors):
    n = donors.shape[1]
    return 1 / n + least_squares(target - donors.mean(axis=1), donors @ (np.eye(n) - 1 / n))


@right("synthetic_weights")
def mix_by_a_heavy_row(target, donors):
    return list(penalised(target, donors))


@right("synthetic_weights")
def mix_at_the_default_tolerance(target, donors):
    return slsqp(target / donors.std(), donors / donors.std())


@right("synthetic_weights")
def mix_by_slsqp_on_the_largest_value(target, donors):
    size = np.abs(donors).max()
    return pd.Series(slsqp(target / size, donors / size, ftol=1e-12, maxiter=500))


@right("synthetic_weights")
def mix_to_four_decimals(target, donors):
    return penalised(target, donors).round(4)


@right("synthetic_weights")
def mix_by_projected_gradient(target, donors):
    gaps = donors - target[:, None]
    n, H = gaps.shape[1], gaps.T @ gaps
    centre = np.eye(n) - 1 / n
    step, w = 1 / (np.linalg.norm(centre @ H @ centre, 2) or 1), np.full(n, 1 / n)
    for _ in range(5000):
        v = w - step * H @ w
        w, old = np.maximum(v - np.max((np.cumsum(-np.sort(-v)) - 1) / np.arange(1, n + 1)), 0), w
        if np.abs(w - old).max() < 1e-7:
            break
    return w


@wrong("synthetic_weights", "neither", 0, mistake="ols")
def mix_by_ols(target, donors):
    return least_squares(target, donors)


@wrong("synthetic_weights", "sum to one", 0, mistake="sum-is-free")
def mix_by_nnls(target, donors):
    return optimize.nnls(donors, target)[0]


@wrong("synthetic_weights", "negative", 0, mistake="negative")
def mix_with_negative_weights(target, donors):
    return summing_to_one(target, donors)


@wrong("synthetic_weights", "afterwards", 0, mistake="clipped")
def mix_by_clipped_ols(target, donors):
    return to_one(least_squares(target, donors).clip(0))


@wrong("synthetic_weights", "afterwards", 0, mistake="clipped")
def mix_clipped_after_summing(target, donors):
    return to_one(summing_to_one(target, donors).clip(0))


@wrong("synthetic_weights", "divide by the sum", 0, mistake="rescaled")
def mix_by_rescaled_nnls(target, donors):
    return to_one(optimize.nnls(donors, target)[0])


@wrong("synthetic_weights", "all equal", 0, mistake="equal-weights")
def mix_of_all_alike(target, donors):
    return np.full(donors.shape[1], 1 / donors.shape[1])


@wrong("synthetic_weights", "single donor", 0, mistake="nearest")
def mix_of_one(target, donors):
    distances = np.sum((donors - target[:, None]) ** 2, axis=0)
    return distances == distances.min()


@wrong("synthetic_weights", "level", 1, mistake="intercept")
def mix_with_an_intercept(target, donors):
    return penalised(target - target.mean(), donors - donors.mean(axis=0))


@wrong("synthetic_weights", "each period", 0, mistake="transposed")
def mix_of_periods(target, donors):
    return np.full(len(donors), 1 / len(donors))


@wrong("synthetic_weights", "divided by 30", 3.5, mistake="large-values")
def mix_without_scaling(target, donors):
    return slsqp(target, donors)


@right("synthetic_weights")
def mix_by_the_mean_squared_gap(target, donors):
    return slsqp(target, donors, lambda gaps: gaps**2 / len(gaps), ftol=1e-12, maxiter=1000)


@right("synthetic_weights")
def mix_by_a_fixed_penalty(target, donors):
    return penalised(target, donors, size=1e4)


@wrong("synthetic_weights", score=0)
def mix_by_absolute_gaps(target, donors):
    return slsqp(target, donors, np.abs, maxiter=15)


@wrong("synthetic_weights", score=0)
def mix_with_each_period_standardised(target, donors):
    spread = donors.std(axis=1) + 1e-9
    return penalised(target / spread, donors / spread[:, None])


@wrong("synthetic_weights", "very small weight", 2)
def mix_without_small_weights(target, donors):
    weights = penalised(target, donors)
    return to_one(weights * (weights > 0.01))


@wrong("synthetic_weights", "sum to one", 0, mistake="sum-is-free")
def mix_that_sums_to_at_most_one(target, donors):
    return penalised(target, np.column_stack([donors, 0 * target]))[:-1]


@wrong("synthetic_weights", "rounded", 0, mistake="rounded")
def mix_to_two_decimals(target, donors):
    return penalised(target, donors).round(2)


@wrong("synthetic_weights", "several sets", 3)
def mix_that_gives_each_twin_the_whole_weight(target, donors):
    distinct, which = np.unique(donors, axis=1, return_inverse=True)
    return penalised(target, distinct)[which.ravel()]


@wrong("synthetic_weights")
def mix_by_dropping_negative_donors(target, donors):
    kept, weights = np.arange(donors.shape[1]), np.zeros(donors.shape[1])
    while (found := summing_to_one(target, donors[:, kept])).min() < 0:
        kept = kept[found > 0]
    weights[kept] = found
    return weights


# placebo_test


def without(Y, treated, n_before, effect):
    Y = Y.astype(float)
    Y[n_before:, treated] -= effect
    return Y


def gaps_of(Y, n_before, fit, pool=lambda unit, other: other != unit):
    gaps = []
    for unit in range(Y.shape[1]):
        donors = Y[:, [other for other in range(Y.shape[1]) if pool(unit, other)]]
        gaps.append(Y[:, unit] - donors @ fit(Y[:n_before, unit], donors[:n_before]))
    return np.transpose(gaps)


def rms(part, axis):
    return np.sqrt(np.mean(part**2, axis=axis))


def ranked(gaps, treated, n_before, size=rms):
    ratios = size(gaps[n_before:], axis=0) / size(gaps[:n_before], axis=0)
    return np.mean(ratios >= ratios[treated]), ratios


def placebos(Y, treated, n_before, effect, fit, size=rms):
    gaps = gaps_of(without(Y, treated, n_before, effect), n_before, fit)
    return ranked(gaps, treated, n_before, size)


@right("placebo_test")
def placebos_by_pandas_in_another_order(Y, treated, n_before, effect, fit):
    table, ratios = pd.DataFrame(without(Y, treated, n_before, effect)), []
    for unit in table:
        donors = table.drop(columns=unit).iloc[:, ::-1]
        weights = fit(target=table[unit][:n_before], donors=donors[:n_before])
        squares = (table[unit] - donors @ weights) ** 2
        ratios.append((squares[n_before:].mean() / squares[:n_before].mean()) ** 0.5)
    return [(1 + sum(r > ratios[treated] for r in ratios)) / len(ratios), ratios]


@wrong("placebo_test", "hides the effect", 0, mistake="fitted-to-later-periods")
def placebos_fitted_throughout(Y, treated, n_before, effect, fit):
    return ranked(gaps_of(Y, len(Y), fit), treated, n_before)


@wrong("placebo_test", "own donors", 0, mistake="own-donor")
def placebos_among_their_own_donors(Y, treated, n_before, effect, fit):
    return ranked(gaps_of(Y, n_before, fit, lambda unit, other: True), treated, n_before)


@wrong("placebo_test", "all units alike", 0, mistake="treated-not-a-donor")
def placebos_without_the_treated(Y, treated, n_before, effect, fit):
    gaps = gaps_of(Y, n_before, fit, lambda unit, other: other not in (unit, treated))
    return ranked(gaps, treated, n_before)


@wrong("placebo_test", "do not remove", 0, mistake="effect-ignored")
def placebos_of_no_effect(Y, treated, n_before, effect, fit):
    return placebos(Y, treated, n_before, 0, fit)


@wrong("placebo_test", "Subtract", 0, mistake="effect-added")
def placebos_with_the_effect_added(Y, treated, n_before, effect, fit):
    return placebos(Y, treated, n_before, -effect, fit)


@wrong("placebo_test", "where it is a donor", 0.5, mistake="effect-left-in-donors")
def placebos_with_one_gap_mended(Y, treated, n_before, effect, fit):
    return ranked(without(gaps_of(Y, n_before, fit), treated, n_before, effect), treated, n_before)


@wrong("placebo_test", "integers", 1, mistake="integer-copy")
def placebos_on_an_integer_copy(Y, treated, n_before, effect, fit):
    Y = Y.copy()
    Y[n_before:, treated] = Y[n_before:, treated] - effect
    return placebos(Y, treated, n_before, 0, fit)


@wrong("placebo_test", "changes its argument", 2.5, mistake="changes-argument")
def placebos_in_place(Y, treated, n_before, effect, fit):
    Y = np.asarray(Y, dtype=float)
    Y[n_before:, treated] -= effect
    return placebos(Y, treated, n_before, 0, fit)


@wrong("placebo_test", "square root", 1, mistake="no-root")
def placebos_by_mean_squares(*args):
    return placebos(*args, size=lambda part, axis: rms(part, axis) ** 2)


@wrong("placebo_test", "earlier RMSPE by", 0, mistake="upside-down")
def placebos_upside_down(*args):
    return placebos(*args, size=lambda part, axis: 1 / rms(part, axis))


@wrong("placebo_test", "Take their mean", 1, mistake="sums-not-means")
def placebos_by_norms(*args):
    return placebos(*args, size=np.linalg.norm)


@wrong("placebo_test", "stays constant", 0, mistake="standard-deviation")
def placebos_by_spread(*args):
    return placebos(*args, size=np.std)


@wrong("placebo_test", "could be zero", 2, mistake="itself-not-counted")
def placebos_strictly_larger(Y, treated, *rest):
    ratios = placebos(Y, treated, *rest)[1]
    return np.mean(ratios > ratios[treated]), ratios


@wrong("placebo_test", "twice", 2, mistake="counted-twice")
def placebos_plus_one(Y, treated, *rest):
    ratios = placebos(Y, treated, *rest)[1]
    return (np.sum(ratios >= ratios[treated]) + 1) / (len(ratios) + 1), ratios


@wrong("placebo_test", "smaller", 2, mistake="smaller-ratios")
def placebos_from_below(Y, treated, *rest):
    ratios = placebos(Y, treated, *rest)[1]
    return np.mean(ratios <= ratios[treated]), ratios


# plot_cohort


def study(castle, outcome, cohort, base=1, scale=np.log, others=False, ddof=1):
    table = scale(castle.pivot(index=["first_treated", "state"], columns="year", values=outcome))
    table = table.sub(table[cohort - base], axis=0) if base is not None else table
    a, b = table.loc[cohort], table.drop(cohort) if others else table.loc[0]
    margins = 1.96 * np.hypot(a.sem(ddof=ddof), b.sem(ddof=ddof))
    return table.columns.to_numpy() - cohort, (a.mean() - b.mean()).to_numpy(), margins.to_numpy()


def finished(ax):
    ax.axhline(0)
    ax.set(xlabel="years since the law", ylabel="effect")
    return ax


def drawn(times, estimates, margins):
    ax = plt.subplots()[1]
    ax.errorbar(times, estimates, margins, fmt="o", capsize=3)
    return finished(ax)


@right("plot_cohort")
def figure_with_a_band_on_the_current_axes(*args):
    times, estimates, margins = study(*args)
    plt.plot(times, estimates)
    plt.fill_between(times, estimates - margins, estimates + margins)
    plt.hlines(0, times[0], times[-1])
    plt.axvline(-0.5)
    plt.xlabel("event time")
    plt.ylabel("effect")
    return plt.gca()


@right("plot_cohort")
def figure_of_pandas_bars_without_the_base_year(*args):
    times, estimates, margins = study(*args)
    table = pd.DataFrame({"effect": estimates, "margin": margins}, index=times).drop(-1)
    return finished(table.plot.bar(y="effect", yerr="margin"))


@right("plot_cohort")
def figure_of_three_lines(*args):
    times, estimates, margins = study(*args)
    figure, ax = plt.subplots(subplot_kw={"xlabel": "event time", "ylabel": "effect"})
    ax.scatter(times, estimates)
    ax.plot(times, np.transpose([estimates - margins, estimates + margins, 0 * times]), "--")
    return figure


@wrong("plot_cohort", "calendar", 0.5, mistake="calendar-years")
def figure_by_calendar_year(castle, outcome, cohort):
    times, *rest = study(castle, outcome, cohort)
    return drawn(times + cohort, *rest)


@wrong("plot_cohort", "belongs at −1", 0.5, mistake="base-at-zero")
def figure_from_the_base_year(*args):
    times, *rest = study(*args)
    return drawn(times + 1, *rest)


@wrong("plot_cohort", "Subtract the gap", 0, mistake="no-base")
def figure_of_the_gap(*args):
    return drawn(*study(*args, base=None))


@wrong("plot_cohort", "one year back", 0, mistake="base-is-treated")
def figure_from_the_first_treated_year(*args):
    return drawn(*study(*args, base=0))


@wrong("plot_cohort", "logarithm", 0, mistake="no-logarithm")
def figure_of_rates(*args):
    return drawn(*study(*args, scale=np.positive))


@wrong("plot_cohort", "each state's", 0, mistake="logarithm-of-mean")
def figure_of_mean_rates(castle, outcome, cohort):
    paths = np.log(castle.groupby(["first_treated", "year"])[outcome].mean())
    gap = paths[cohort] - paths[0]
    return drawn(gap.index - cohort, gap - gap[cohort - 1], 0.1)


@wrong("plot_cohort", "other cohorts", 0, mistake="adopters-as-controls")
def figure_against_all_others(*args):
    return drawn(*study(*args, others=True))


@wrong("plot_cohort", "1.96", 1, mistake="one-standard-error")
def figure_with_standard_errors(*args):
    times, estimates, margins = study(*args)
    return drawn(times, estimates, margins / 1.96)


@wrong("plot_cohort", "twice", 1, mistake="width-as-margin")
def figure_with_whole_widths(*args):
    times, estimates, margins = study(*args)
    return drawn(times, estimates, 2 * margins)


@wrong("plot_cohort", "n − 1", 1.5, mistake="ddof")
def figure_with_variances_over_n(*args):
    return drawn(*study(*args, ddof=0))


@wrong("plot_cohort", "levels", 1, mistake="levels")
def figure_with_errors_of_levels(*args):
    return drawn(*study(*args)[:2], study(*args, base=None)[2])


@wrong("plot_cohort", "no interval", 1)
def figure_without_intervals(*args):
    return drawn(*study(*args)[:2], None)


@wrong("plot_cohort", "no point", 0)
def figure_of_the_courses_table(castle, outcome, cohort):
    return drawn(*study(datasets.load("castle_doctrine"), outcome, cohort))


@wrong("plot_cohort", "line at zero", 2.5, mistake="no-zero-line")
def figure_without_zero(*args):
    ax = drawn(*study(*args))
    ax.lines[-1].remove()
    return ax


@wrong("plot_cohort", "label", 2.5, mistake="no-labels")
def figure_with_one_label(*args):
    ax = drawn(*study(*args))
    ax.set_ylabel("")
    return ax


# imputed_effect


def misses(castle, y, terms="C(state) + C(year)", rows="treated == 0"):
    table = castle.assign(y=y)
    return y - smf.ols(f"y ~ {terms}", table.query(rows)).fit().predict(table)


@right("imputed_effect")
def imputed_by_alternating_means(castle, outcome):
    table = np.log(castle.pivot(index="state", columns="year", values=outcome)).to_numpy()
    law = castle.pivot(index="state", columns="year", values="treated").to_numpy() == 1
    for _ in range(50):
        for axis in (0, 1):
            table = table - table.mean(axis=axis, where=~law, keepdims=True)
    return table[law].mean()


@wrong("imputed_effect", "two-way", 0, mistake="two-way-fixed-effects")
def imputed_by_one_regression(castle, outcome):
    return (
        smf.ols(f"np.log({outcome}) ~ treated + C(state) + C(year)", castle).fit().params["treated"]
    )


@wrong("imputed_effect", "treated rows too", 0, mistake="fitted-to-all-rows")
def imputed_from_all_rows(castle, outcome):
    return misses(castle, np.log(castle[outcome]), rows="year > 0")[castle["treated"] == 1].mean()


@wrong("imputed_effect", "logarithm", 0, mistake="no-logarithm")
def imputed_rates(castle, outcome):
    return misses(castle, castle[outcome])[castle["treated"] == 1].mean()


@wrong("imputed_effect", "each state", 0, mistake="states-weighted-alike")
def imputed_state_by_state(castle, outcome):
    treated = misses(castle, np.log(castle[outcome]))[castle["treated"] == 1]
    return treated.groupby(castle["state"]).mean().mean()


@wrong("imputed_effect", "untreated rows", 0, mistake="untreated-rows-averaged")
def imputed_for_adopters(castle, outcome):
    return misses(castle, np.log(castle[outcome]))[castle["first_treated"] > 0].mean()


@wrong("imputed_effect", "straight line", 0, mistake="year-as-number")
def imputed_with_a_trend(castle, outcome):
    return misses(castle, np.log(castle[outcome]), "C(state) + year")[castle["treated"] == 1].mean()


@wrong("imputed_effect", "both kinds", 0, mistake="one-way")
def imputed_without_years(castle, outcome):
    return misses(castle, np.log(castle[outcome]), "C(state)")[castle["treated"] == 1].mean()


@wrong("imputed_effect", "same", 0, mistake="ignores-the-table")
def imputed_from_memory(castle, outcome):
    return {"homicide_rate": 0.0798, "burglary_rate": 0.0521}[outcome]


@wrong("effect_weights", score=0, mistake="over-the-count")
def weights_over_the_number_of_cells(start, n_periods):
    D = law_of(start, n_periods)
    return D * demeaned(D) / D.sum()


@wrong("cohort_effect", score=0, mistake="other-cohorts-treated")
def cohort_with_all_the_treated(Y, start, cohort, period):
    return compared(Y, np.where((start > 0) & (start <= period), cohort, start), cohort, period)


@wrong("cohort_effect", "column 0", 0, mistake="other-base")
def cohort_from_the_first_period(Y, start, cohort, period):
    return compared(Y, start, cohort, period, base=Y[:, 0])


@wrong("cohort_effect", score=2, mistake="levels")
def cohort_with_errors_of_levels(*args):
    return compared(*args)[0], compared(*args, base=0)[1]


@wrong("cohort_effect", score=2, mistake="no-root")
def cohort_with_a_variance(*args):
    return compared(*args, se=lambda a, b: welch(a, b) ** 2)


@wrong("cohort_effect", score=2, mistake="sizes-left-out")
def cohort_without_sizes(*args):
    return compared(*args, se=lambda a, b: np.hypot(a.std(ddof=1), b.std(ddof=1)))


@wrong("cohort_effect", score=2, mistake="whole-sample-size")
def cohort_over_the_length_of_a_mask(Y, *rest):
    return compared(Y, *rest, se=lambda a, b: np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / len(Y)))


@wrong("cohort_effect", score=2, mistake="sd-for-variance")
def cohort_with_standard_deviations(*args):
    return compared(*args, se=lambda *groups: sum(g.std(ddof=1) / len(g) for g in groups) ** 0.5)


@wrong("balanced_study", score=0, mistake="sizes-not-shares")
def study_of_totals(effects, starts, sizes, last):
    kept = sizes * reaches(effects, starts, last)
    return at_times(effects, starts, kept, range(last + 1)) * kept.sum()


@wrong("balanced_study", score=0, mistake="periods-as-event-times")
def study_of_the_first_columns(effects, starts, sizes, last):
    return at_times(effects, 0 * starts, sizes * reaches(effects, starts, last), range(last + 1))


@wrong("balanced_study", score=0, mistake="out-of-step")
def study_with_every_row_kept(effects, starts, sizes, last):
    kept = reaches(effects, starts, last)
    return at_times(effects, starts[kept], sizes[kept], range(last + 1))


@wrong("pretest_power", score=0, mistake="root-of-noncentrality")
def power_from_the_distance(event_times, V, drift, alpha):
    means = drift * (event_times + 1)
    distance = np.sqrt(means @ np.linalg.solve(V, means))
    return stats.ncx2.sf(stats.chi2.isf(alpha, len(V)), len(V), distance)


@wrong("synthetic_weights", score=0, mistake="sum-before-square")
def mix_by_the_squared_sum(target, donors):
    return slsqp(target / 10, donors / 10, lambda gaps: gaps.sum() ** 2, ftol=1e-12)


@wrong("synthetic_weights", score=0, mistake="scaled-apart")
def mix_with_two_scales(target, donors):
    return penalised(target / target.std(), donors / donors.std())


@wrong("placebo_test", score=0, mistake="effect-from-every-target")
def placebos_each_with_the_effect_removed(Y, treated, n_before, effect, fit):
    gaps = gaps_of(Y, n_before, fit)
    gaps[n_before:] -= effect[:, None]
    return ranked(gaps, treated, n_before)


@wrong("placebo_test", score=0, mistake="mean-before-square")
def placebos_by_the_mean_gap(*args):
    return placebos(*args, size=lambda part, axis: np.abs(part.mean(axis)))


@wrong("placebo_test", score=0, mistake="root-before-mean")
def placebos_by_absolute_gaps(*args):
    return placebos(*args, size=lambda part, axis: np.abs(part).mean(axis))


@wrong("placebo_test", score=2, mistake="over-the-donors")
def placebos_over_the_donors(Y, treated, *rest):
    ratios = placebos(Y, treated, *rest)[1]
    return np.sum(ratios >= ratios[treated]) / (len(ratios) - 1), ratios


@wrong("plot_cohort", score=0, mistake="later-adopters-as-controls")
def figure_against_later_adopters(castle, outcome, cohort):
    first = castle["first_treated"]
    return drawn(*study(castle.assign(first_treated=first * (first <= cohort)), outcome, cohort))


@wrong("plot_cohort", score=0, mistake="all-adopters")
def figure_of_all_adopters(castle, outcome, cohort):
    first = cohort * (castle["first_treated"] > 0)
    return drawn(*study(castle.assign(first_treated=first), outcome, cohort))


@wrong("plot_cohort", score=0, mistake="before-after")
def figure_of_the_cohort_alone(castle, outcome, cohort):
    rows = castle[castle["first_treated"] == cohort]
    path = np.log(rows[outcome]).groupby(rows["year"]).mean()
    return drawn(path.index - cohort, path - path[cohort - 1], 0.1)


@wrong("plot_cohort", score=0, mistake="signs-reversed")
def figure_upside_down(*args):
    times, estimates, margins = study(*args)
    return drawn(times, -estimates, margins)


@wrong("plot_cohort", score=0, mistake="base-ten")
def figure_in_base_ten(*args):
    return drawn(*study(*args, scale=np.log10))


@wrong("plot_cohort", score=1, mistake="no-root")
def figure_with_variances(*args):
    times, estimates, margins = study(*args)
    return drawn(times, estimates, margins**2 / 1.96)


@wrong("plot_cohort", score=1, mistake="ends-as-margins")
def figure_with_ends_for_margins(*args):
    times, estimates, margins = study(*args)
    return drawn(times, estimates, np.abs([estimates - margins, estimates + margins]))


@wrong("imputed_effect", score=0, mistake="rate-minus-logarithm")
def imputed_against_the_rate(castle, outcome):
    logs = np.log(castle[outcome])
    return (castle[outcome] - logs + misses(castle, logs))[castle["treated"] == 1].mean()


@wrong("imputed_effect", score=0, mistake="logarithm-minus-rate")
def imputed_from_a_fit_to_rates(castle, outcome):
    rates = castle[outcome]
    return (np.log(rates) - rates + misses(castle, rates))[castle["treated"] == 1].mean()


@wrong("imputed_effect", score=0, mistake="back-to-rates")
def imputed_as_a_difference_of_rates(castle, outcome):
    predicted = castle[outcome] / np.exp(misses(castle, np.log(castle[outcome])))
    return (castle[outcome] - predicted)[castle["treated"] == 1].mean()


@wrong("imputed_effect", score=0, mistake="prediction-alone")
def imputed_without_the_actual(castle, outcome):
    logs = np.log(castle[outcome])
    return (logs - misses(castle, logs))[castle["treated"] == 1].mean()


@wrong("imputed_effect", score=0, mistake="base-ten")
def imputed_in_base_ten(castle, outcome):
    return misses(castle, np.log10(castle[outcome]))[castle["treated"] == 1].mean()


@wrong("imputed_effect", score=0, mistake="starts-late")
def imputed_from_the_year_after(castle, outcome):
    late = castle.assign(treated=castle["treated"] * (castle["year"] > castle["first_treated"]))
    return misses(late, np.log(late[outcome]))[late["treated"] == 1].mean()


@wrong("plot_cohort", score=0, mistake="needs-sorted-rows")
def figure_with_cohorts_by_position(castle, outcome, cohort):
    first = castle.drop_duplicates("state")["first_treated"]
    paired = castle["state"].map(dict(zip(sorted(set(castle["state"])), first)))
    return drawn(*study(castle.assign(first_treated=paired), outcome, cohort))


@wrong("imputed_effect", score=0, mistake="sum-not-mean")
def imputed_and_summed(castle, outcome):
    return misses(castle, np.log(castle[outcome]))[castle["treated"] == 1].sum()


@wrong("imputed_effect", score=0, mistake="log1p")
def imputed_with_log1p(castle, outcome):
    return misses(castle, np.log1p(castle[outcome]))[castle["treated"] == 1].mean()


@wrong("imputed_effect", score=0, mistake="one-outcome")
def imputed_for_homicide_always(castle, outcome):
    return misses(castle, np.log(castle["homicide_rate"]))[castle["treated"] == 1].mean()


@wrong("effect_weights", "controls too", score=0, mistake="never-treated-dropped")
def weights_among_the_adopters(start, n_periods):
    ever = start != -1
    law = np.arange(n_periods) >= start[ever, None]
    residuals = law - law.mean(axis=0) - law.mean(axis=1, keepdims=True) + law.mean()
    weights = np.zeros((len(start), n_periods))
    weights[ever] = law * residuals / (law * residuals).sum()
    return weights
