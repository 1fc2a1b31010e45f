import numpy as np
import pandas as pd
import statsmodels.api as sm

from answers import right, wrong


def four_cells(y, treated, after):
    return [y[(treated == g) & (after == t)] for g in (0, 1) for t in (0, 1)]


def four_cell_se(cells, ddof=1):
    return np.sqrt(sum(cell.var(ddof=ddof) / len(cell) for cell in cells))


@right("did")
def did_by_pandas(y, treated, after):
    cells = pd.Series(y).groupby([treated, after])
    return [cells.mean() @ np.array([1, -1, -1, 1]), np.linalg.norm(cells.sem())]


@right("did")
def did_by_regression(y, treated, after):
    X = np.column_stack([np.ones(len(y)), treated, after, treated * after])
    return np.array([np.linalg.lstsq(X, y)[0][3], four_cell_se(four_cells(y, treated, after))])


@wrong("did", "counts the common trend as an effect", 0, mistake="before-after")
def did_before_after(y, treated, after):
    cells = four_cells(y, treated, after)
    return cells[3].mean() - cells[2].mean(), four_cell_se(cells[2:])


@wrong("did", "the old gap", score=0, mistake="treated-minus-controls")
def did_treated_against_controls(y, treated, after):
    cells = four_cells(y, treated, after)
    return cells[3].mean() - cells[1].mean(), four_cell_se(cells[1::2])


@wrong("did", "pooled OLS", score=0, mistake="pooled-ols")
def did_on_the_product_alone(y, treated, after):
    return np.polyfit(treated * after, y, 1)[0], four_cell_se(four_cells(y, treated, after))


@wrong("did", "not a mask", score=0, mistake="integers-as-mask")
def did_with_integers_as_masks(y, treated, after):
    cells = [y[g & t] for g in (1 - treated, treated) for t in (1 - after, after)]
    return np.dot([cell.mean() for cell in cells], [1, -1, -1, 1]), four_cell_se(cells)


@wrong("did", "ddof=1", score=2.5, mistake="ddof")
def did_with_variances_over_n(y, treated, after):
    cells = four_cells(y, treated, after)
    return np.dot([cell.mean() for cell in cells], [1, -1, -1, 1]), four_cell_se(cells, ddof=0)


@wrong("did", "classical standard error", score=1.5, mistake="classical-se")
def did_with_one_variance(y, treated, after):
    cells = four_cells(y, treated, after)
    pooled = sum(len(cell) * cell.var() for cell in cells) / (len(y) - 4)
    se = np.sqrt(sum(pooled / len(cell) for cell in cells))
    return np.dot([cell.mean() for cell in cells], [1, -1, -1, 1]), se


def did_with(y, treated, after, variance):
    cells = four_cells(y, treated, after)
    return np.dot([cell.mean() for cell in cells], [1, -1, -1, 1]), sum(map(variance, cells)) ** 0.5


@wrong("did", "mind the brackets", score=0, mistake="wrong-sign")
def did_without_brackets(y, treated, after):
    cells = four_cells(y, treated, after)
    control_before, control_after, treated_before, treated_after = (c.mean() for c in cells)
    return treated_after - treated_before - control_after - control_before, four_cell_se(cells)


@wrong("did", "the old gap", score=0, mistake="treated-minus-controls")
def did_without_the_group(y, treated, after):
    return np.linalg.lstsq(np.column_stack([treated * after, after, np.ones(len(y))]), y)[0][0], 1.0


@wrong("did", "HC1", score=2.5, mistake="hc1")
def did_with_hc1(y, *flags):
    return did_with(y, *flags, lambda cell: cell.var() / len(cell) * len(y) / (len(y) - 4))


@wrong("did", "twice", score=2.5, mistake="n-minus-one-twice")
def did_over_n_minus_one(*args):
    return did_with(*args, lambda cell: cell.var(ddof=1) / (len(cell) - 1))


@wrong("did", "Take its root", score=2, mistake="variance")
def did_without_the_root(*args):
    estimate, se = did_with(*args, lambda cell: cell.var(ddof=1) / len(cell))
    return estimate, se**2


@wrong("did", "squares that add", score=1.5, mistake="ses-added")
def did_with_four_roots(*args):
    cells = four_cells(*args)
    se = sum(cell.std(ddof=1) / np.sqrt(len(cell)) for cell in cells)
    return np.dot([cell.mean() for cell in cells], [1, -1, -1, 1]), se


@wrong("did", "where variances belong", score=1.5, mistake="sd-for-variance")
def did_with_standard_deviations(*args):
    return did_with(*args, lambda cell: cell.std(ddof=1) / len(cell))


@wrong("did", "its own cell", score=1.5, mistake="not-by-cell-size")
def did_over_all_rows(y, *flags):
    return did_with(y, *flags, lambda cell: cell.var(ddof=1) / len(y))


@wrong("did", "rules out", score=0)
def did_by_statsmodels(y, treated, after):
    fit = sm.OLS(y, np.column_stack([np.ones(len(y)), treated, after, treated * after])).fit()
    return fit.params[3], fit.HC2_se[3]


def demeaned(values, labels):
    index = np.unique(labels, return_inverse=True)[1]
    return values - (np.bincount(index, values) / np.bincount(index))[index]


@right("fixed_effects")
def effects_by_repeated_demeaning(y, d, unit, period):
    for _ in range(30):
        d = demeaned(demeaned(d, unit), period)
    return d @ y / (d @ d)


@right("fixed_effects")
def effects_with_every_dummy(y, d, unit, period):
    dummies = [pd.get_dummies(labels, dtype=float) for labels in (unit, period)]
    return (np.linalg.pinv(np.column_stack([np.ones(len(y)), *dummies, d]), 1e-10) @ y)[-1]


@wrong("fixed_effects", "leaves both back doors open", score=0, mistake="pooled-ols")
def effects_pooled(y, d, unit, period):
    return np.polyfit(d, y, 1)[0]


@wrong("fixed_effects", "unit effects only", score=0, mistake="units-only")
def effects_of_units_alone(y, d, unit, period):
    return np.polyfit(demeaned(d, unit), demeaned(y, unit), 1)[0]


@wrong("fixed_effects", "only when the panel is balanced", score=1.5, mistake="balanced-only")
def effects_demeaned_once(y, d, unit, period):
    y, d = (demeaned(demeaned(v, unit), period) for v in (y, d))
    return d @ y / (d @ d)


@wrong("fixed_effects", "label as a number", score=0, mistake="label-as-number")
def effects_with_labels_as_numbers(y, d, unit, period):
    return np.linalg.lstsq(np.column_stack([d, unit, period, np.ones(len(y))]), y)[0][0]


@wrong("fixed_effects", "not out of `d`", score=0, mistake="d-not-demeaned")
def effects_out_of_y_alone(y, d, unit, period):
    return np.polyfit(d, demeaned(demeaned(y, unit), period), 1)[0]


@wrong("fixed_effects", "linearmodels", score=0)
def effects_by_linearmodels(y, d, unit, period):
    from linearmodels import PanelOLS

    table = pd.DataFrame({"y": y, "d": d}, index=[unit, period])
    return PanelOLS(table["y"], table["d"], entity_effects=True, time_effects=True).fit().params


@wrong("fixed_effects", "one intercept short", score=0, mistake="intercept-short")
def effects_with_both_first_columns_dropped(y, d, unit, period):
    columns = [pd.get_dummies(labels, drop_first=True, dtype=float) for labels in (unit, period)]
    return np.linalg.lstsq(np.column_stack([d, *columns]), y, rcond=None)[0][0]


@right("fixed_effects")
def effects_by_a_plain_library_regression(y, d, unit, period):
    columns = [pd.get_dummies(labels, drop_first=True, dtype=float) for labels in (unit, period)]
    return sm.OLS(y, sm.add_constant(np.column_stack([d, *columns]))).fit().params[1]


@wrong("fixed_effects", "rules out", score=0)
def effects_by_a_formula(y, d, unit, period):
    table = pd.DataFrame({"y": y, "d": d, "unit": unit, "period": period})
    return sm.OLS.from_formula("y ~ d + C(unit) + C(period)", table).fit().params["d"]


@wrong("fixed_effects", "period effects only", score=0, mistake="periods-only")
def effects_of_periods_alone(y, d, unit, period):
    return np.polyfit(demeaned(d, period), demeaned(y, period), 1)[0]


@wrong("fixed_effects", "Add it back", score=0, mistake="overall-mean-twice")
def effects_without_the_overall_mean(y, d, unit, period):
    y, d = (demeaned(v, unit) + demeaned(v, period) - v for v in (y, d))
    return d @ y / (d @ d)


@wrong("fixed_effects", "`d` on `y`", score=0, mistake="d-on-y")
def effects_turned_round(y, d, unit, period):
    return np.polyfit(*(demeaned(demeaned(v, unit), period) for v in (y, d)), 1)[0]


@wrong("fixed_effects", "any order", score=0, mistake="sorted-rows-only")
def effects_by_reshaping(y, d, unit, period):
    d = d.reshape(len(set(unit)), -1)
    d = (d - d.mean(axis=0) - d.mean(axis=1, keepdims=True) + d.mean()).ravel()
    return d @ y / (d @ d)


@wrong("fixed_effects", "labels that occur", score=0, mistake="consecutive-labels")
def effects_with_labels_as_positions(y, d, unit, period):
    columns = [np.eye(len(set(labels)))[labels] for labels in (unit, period)]
    return np.linalg.lstsq(np.column_stack([d, *columns])[:, :-1], y)[0][0]


@wrong("fixed_effects", "convert it to floats", score=0, mistake="integer-treatment")
def effects_demeaned_in_a_copy(y, d, unit, period):
    d = d.copy()
    for labels in (unit, period) * 30:
        d[:] = demeaned(d, labels)
    return d @ y / (d @ d)


def sandwich(X, y, cluster):
    """The clustered variances without their factor."""
    bread = np.linalg.inv(X.T @ X)
    residuals = y - X @ bread @ X.T @ y
    return np.diag(bread @ X.T @ (np.outer(residuals, residuals) * cluster) @ X @ bread)


@right("clustered_se")
def clustered_by_loop(X, y, cluster):
    n, k = X.shape
    weights = np.linalg.pinv(X)
    residuals = y - X @ weights @ y
    sums = [weights[:, cluster == g] @ residuals[cluster == g] for g in set(cluster)]
    factor = len(sums) / (len(sums) - 1) * (n - 1) / (n - k)
    return list(np.sqrt(factor * np.sum(np.square(sums), axis=0)))


@right("clustered_se")
def clustered_by_blocks(X, y, cluster):
    (n, k), G = X.shape, len(set(cluster))
    return np.sqrt(sandwich(X, y, cluster[:, None] == cluster) * G / (G - 1) * (n - 1) / (n - k))


@wrong("clustered_se", "unclustered robust", score=0, mistake="unclustered")
def clustered_that_is_hc1(X, y, cluster):
    n, k = X.shape
    return np.sqrt(sandwich(X, y, np.eye(n)) * n / (n - k))


@wrong("clustered_se", "plays no part", score=0, mistake="classical")
def clustered_that_is_classical(X, y, cluster):
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    return np.sqrt(residuals.var(ddof=X.shape[1]) * np.diag(np.linalg.inv(X.T @ X)))


@wrong("clustered_se", "Only the factor", score=2, mistake="factor")
def clustered_without_the_factor(X, y, cluster):
    return np.sqrt(sandwich(X, y, cluster[:, None] == cluster))


@wrong("clustered_se", "different labels", score=2, mistake="largest-label-as-g")
def clustered_counting_to_the_largest_label(X, y, cluster):
    (n, k), G = X.shape, cluster.max() + 1
    return np.sqrt(sandwich(X, y, cluster[:, None] == cluster) * G / (G - 1) * (n - 1) / (n - k))


def clustered(X, y, groups, outer=np.outer, product=np.matmul, like=np.zeros):
    """The clustered variances, from a mask or a slice for each cluster."""
    (n, k), G, bread = X.shape, len(groups), np.linalg.inv(X.T @ X)
    scores = like(X.shape)
    scores[:] = X * (y - X @ bread @ X.T @ y)[:, None]
    filling = np.zeros((k, k))
    for rows in groups:
        filling += outer(scores[rows].sum(axis=0), scores[rows].sum(axis=0))
    return G / (G - 1) * (n - 1) / (n - k) * np.diag(product(product(bread, filling), bread))


def masks(cluster):
    return [cluster == label for label in np.unique(cluster)]


@wrong("clustered_se", "Take their roots", score=1, mistake="variances")
def clustered_without_the_root(X, y, cluster):
    return clustered(X, y, masks(cluster))


@wrong("clustered_se", "entry by entry", score=1, mistake="entrywise")
def clustered_with_stars(X, y, cluster):
    return np.sqrt(clustered(X, y, masks(cluster), product=np.multiply))


@wrong("clustered_se", "`np.outer`", score=1, mistake="inner-product")
def clustered_with_a_transposed_vector(X, y, cluster):
    return np.sqrt(clustered(X, y, masks(cluster), outer=lambda a, b: a @ b.T))


@wrong("clustered_se", "replace it", score=1, mistake="last-cluster-only")
def clustered_overwritten(X, y, cluster):
    (n, k), G = X.shape, len(set(cluster))
    for rows in masks(cluster):
        variances = sandwich(X, y, np.outer(rows, rows))
    return np.sqrt(variances * G / (G - 1) * (n - 1) / (n - k))


@wrong("clustered_se", "neighbours", score=0, mistake="sorted-rows-only")
def clustered_by_slices(X, y, cluster):
    ends = np.cumsum(np.unique(cluster, return_counts=True)[1])
    return np.sqrt(clustered(X, y, np.split(np.arange(len(y)), ends[:-1])))


@wrong("clustered_se", "labels that occur", score=0, mistake="consecutive-labels")
def clustered_counting_from_zero(X, y, cluster):
    return np.sqrt(clustered(X, y, [cluster == g for g in range(len(set(cluster)))]))


@wrong("clustered_se", "hold integers", score=2, mistake="integer-arrays")
def clustered_in_an_array_like_x(X, y, cluster):
    return np.sqrt(clustered(X, y, masks(cluster), like=lambda _: np.zeros_like(X)))


@right("clustered_se")
def clustered_from_library_residuals(X, y, cluster):
    (n, k), G, fit = X.shape, len(set(cluster)), sm.OLS(y, X).fit()
    sums = np.array(masks(cluster)) @ (X * fit.resid[:, None]) @ fit.normalized_cov_params
    return np.linalg.norm(sums, axis=0) * np.sqrt(G / (G - 1) * (n - 1) / (n - k))


@wrong("clustered_se", "rules out", score=0)
def clustered_by_statsmodels(X, y, cluster):
    return sm.OLS(y, X).fit(cov_type="cluster", cov_kwds={"groups": cluster}).bse


@wrong("clustered_se", "rules out", score=0)
def clustered_by_linearmodels(X, y, cluster):
    from linearmodels.iv import IV2SLS

    fit = IV2SLS(y, X, None, None).fit(cov_type="clustered", clusters=cluster, debiased=True)
    return fit.std_errors


def law(Y, units, start):
    D = np.zeros_like(Y)
    D[units, start:] = 1
    return D


def placebo_ts(Y, t_stat, n_treated, rng, n_laws, first=1, short=0, replace=False):
    starts = rng.integers(first, Y.shape[1] - short, size=n_laws)
    return np.array([t_stat(Y, law(Y, rng.choice(len(Y), n_treated, replace), s)) for s in starts])


@right("placebo_rate")
def placebos_with_booleans_and_two_calls(Y, t_stat, n_treated, rng, n_laws):
    hits = []
    for child in rng.spawn(n_laws):
        after = np.arange(Y.shape[1]) > child.integers(Y.shape[1] - 1)
        D = np.outer(child.permutation(len(Y)) < n_treated, after)
        hits.append(t_stat(Y, D) > 1.96 or t_stat(Y=Y, D=D) < -1.96)
    return np.mean(hits)


@right("placebo_rate")
def placebos_in_one_reused_table(Y, t_stat, n_treated, rng, n_laws):
    D, hits = np.empty(Y.shape, dtype=int), 0
    for start in rng.choice(np.arange(1, Y.shape[1]), n_laws):
        D[:] = 0
        D[rng.permutation(len(Y))[:n_treated], start:] = 1
        hits += abs(t_stat(Y, D)) > 1.96
    return hits / n_laws


@wrong("placebo_rate", "negative t statistics", score=1, mistake="one-tail")
def placebos_in_one_tail(*args):
    return np.mean(placebo_ts(*args) > 1.96)


@wrong("placebo_rate", "without replacement", score=0, mistake="too-few-units")
def placebos_with_replacement(*args):
    return np.mean(np.abs(placebo_ts(*args, replace=True)) > 1.96)


@wrong("placebo_rate", "period 0", score=0, mistake="starts-at-zero")
def placebos_from_period_zero(*args):
    return np.mean(np.abs(placebo_ts(*args, first=0)) > 1.96)


@wrong("placebo_rate", "upper end", score=0, mistake="never-last-column")
def placebos_never_in_the_last_period(*args):
    return np.mean(np.abs(placebo_ts(*args, short=1)) > 1.96)


@wrong("placebo_rate", "`rng` argument", score=1.5, mistake="ignores-rng")
def placebos_with_a_seed_of_their_own(Y, t_stat, n_treated, rng, n_laws):
    return np.mean(
        np.abs(placebo_ts(Y, t_stat, n_treated, np.random.default_rng(1), n_laws)) > 1.96
    )


def significant(Y, t_stat, laws):
    return np.mean([abs(t_stat(Y, D)) > 1.96 for D in laws])


def choices(Y, n_treated, rng, n_laws):
    """The units and the start of each law."""
    starts = rng.integers(1, Y.shape[1], size=n_laws)
    return [(rng.choice(len(Y), n_treated, replace=False), start) for start in starts]


@wrong("placebo_rate", "shape of `Y`", score=0, mistake="not-a-table-of-flags")
def placebos_flattened(Y, t_stat, *args):
    return significant(Y, t_stat, (law(Y, *choice).ravel() for choice in choices(Y, *args)))


@wrong("placebo_rate", "treats nobody", score=0, mistake="empty-law")
def placebos_past_the_end(*args):
    return np.mean(np.abs(placebo_ts(*args, short=-1)) > 1.96)


@wrong("placebo_rate", "table of zeros", score=0, mistake="too-many-units")
def placebos_in_a_table_never_cleared(Y, t_stat, n_treated, rng, n_laws):
    D, hits = np.zeros_like(Y), 0
    for units, start in choices(Y, n_treated, rng, n_laws):
        D[units, start:] = 1
        hits += abs(t_stat(Y, D)) > 1.96
    return hits / n_laws


@wrong("placebo_rate", "switches off", score=0, mistake="law-switches-off")
def placebos_for_one_period(Y, t_stat, *args):
    rows, columns = np.indices(Y.shape)
    laws = (np.isin(rows, units) & (columns == start) for units, start in choices(Y, *args))
    return significant(Y, t_stat, laws)


@wrong("placebo_rate", "share one start", score=0, mistake="separate-starts")
def placebos_staggered(Y, t_stat, n_treated, rng, n_laws):
    draws = (rng.choice(len(Y), n_treated, replace=False) for _ in range(n_laws))
    laws = (sum(law(Y, unit, rng.integers(1, Y.shape[1])) for unit in units) for units in draws)
    return significant(Y, t_stat, laws)


@wrong("placebo_rate", "same start", score=0, mistake="one-start")
def placebos_with_one_start(Y, t_stat, n_treated, rng, n_laws):
    start = rng.integers(1, Y.shape[1])
    draws = (rng.choice(len(Y), n_treated, replace=False) for _ in range(n_laws))
    return significant(Y, t_stat, (law(Y, units, start) for units in draws))


@wrong("placebo_rate", "all the rows", score=0, mistake="uneven-units")
def placebos_without_the_first_unit(Y, t_stat, n_treated, rng, n_laws):
    draws = (rng.choice(np.arange(1, len(Y)), n_treated, replace=False) for _ in range(n_laws))
    return significant(Y, t_stat, (law(Y, units, rng.integers(1, Y.shape[1])) for units in draws))


@wrong("placebo_rate", "changes no outcome", score=0, mistake="outcomes-changed")
def placebos_with_an_effect(Y, t_stat, *args):
    laws = (law(Y, *choice) for choice in choices(Y, *args))
    return np.mean([abs(t_stat(Y + D, D)) > 1.96 for D in laws])


@wrong("placebo_rate", "afresh", score=0, mistake="law-count")
def placebos_for_the_same_units(Y, t_stat, n_treated, rng, n_laws):
    units = rng.choice(len(Y), n_treated, replace=False)
    return significant(Y, t_stat, (law(Y, units, s) for s in rng.integers(1, Y.shape[1], n_laws)))


@wrong("placebo_rate", "not significant", score=1, mistake="complement")
def placebos_that_pass(*args):
    return np.mean(np.abs(placebo_ts(*args)) < 1.96)


@wrong("placebo_rate", "the count", score=1, mistake="count")
def placebos_counted(*args):
    return np.sum(np.abs(placebo_ts(*args)) > 1.96)


@wrong("placebo_rate", "percentage", score=1, mistake="percentage")
def placebos_in_per_cent(*args):
    return 100 * np.mean(np.abs(placebo_ts(*args)) > 1.96)


@wrong("placebo_rate", "not 2", score=1, mistake="threshold-two")
def placebos_beyond_two(*args):
    return np.mean(np.abs(placebo_ts(*args)) > 2)


def cohort_effects(Y, start, lag, controls=lambda start, s: start == -1, base=-1, first=0):
    """The effect and the size of each cohort that is seen at this lag."""
    effects, sizes = [], []
    for s in set(start) - {-1}:
        if first <= s + lag < Y.shape[1]:
            change = Y[:, s + lag] - Y[:, s + base]
            effects.append(change[start == s].mean() - change[controls(start, s)].mean())
            sizes.append(np.sum(start == s))
    return {"a": effects, "weights": sizes}


@right("event_study")
def events_by_cohort(Y, start, lag):
    return np.average(**cohort_effects(Y, start, lag))


@wrong("event_study", "before-after", score=0, mistake="before-after")
def events_without_controls(Y, start, lag):
    return np.mean([y[s + lag] - y[s - 1] for y, s in zip(Y, start) if s > 0])


@wrong("event_study", "other adopters", score=0, mistake="adopters-as-controls")
def events_against_everybody_else(Y, start, lag):
    return np.average(**cohort_effects(Y, start, lag, controls=lambda start, s: start != s))


@wrong("event_study", "two-way fixed effects", score=0, mistake="two-way-fixed-effects")
def events_by_two_way_fixed_effects(Y, start, lag):
    D = (np.arange(Y.shape[1]) >= start[:, None]) & (start[:, None] > 0)
    d = D - D.mean(axis=0) - D.mean(axis=1, keepdims=True) + D.mean()
    return np.sum(d * Y) / np.sum(d**2)


@wrong("event_study", "already treated", score=0, mistake="base-is-start")
def events_from_the_start(Y, start, lag):
    return np.average(**cohort_effects(Y, start, lag, base=0))


@wrong("event_study", "each adopter the same weight", score=1, mistake="dates-weighted-alike")
def events_with_cohorts_weighted_alike(Y, start, lag):
    return np.mean(cohort_effects(Y, start, lag)["a"])


@wrong("event_study", "negative column", score=2, mistake="unseen-adopters-kept")
def events_that_wrap_round(Y, start, lag):
    return np.average(**cohort_effects(Y, start, lag, first=-99))


@wrong("event_study", "in the last column", score=1, mistake="edge-dropped")
def event_study_without_the_last_column(Y, start, lag):
    gaps = Y - Y[start == -1].mean(axis=0)
    rows = np.flatnonzero((start > 0) & (start + lag >= 0) & (start + lag < Y.shape[1] - 1))
    return np.mean(gaps[rows, start[rows] + lag] - gaps[rows, start[rows] - 1])


def adopters_gaps(Y, start):
    """Each adopter's path minus the controls', with its start."""
    return [(y, s) for y, s in zip(Y - Y[start == -1].mean(axis=0), start) if s > 0]


@wrong("event_study", "Subtract it", score=0, mistake="controls-added")
def events_plus_the_controls(Y, start, lag):
    sums = Y + Y[start == -1].mean(axis=0)
    return np.mean([y[s + lag] - y[s - 1] for y, s in zip(sums, start) if s > 0])


@wrong("event_study", "old gap", score=0, mistake="no-base")
def events_in_levels(Y, start, lag):
    return np.mean([y[s + lag] for y, s in adopters_gaps(Y, start)])


@wrong("event_study", "not yet treated", score=1, mistake="not-yet-treated")
def events_against_later_adopters(Y, start, lag):
    return np.average(**cohort_effects(Y, start, lag, lambda at, s: (at == -1) | (at > s + lag)))


@wrong("event_study", "marks a control", score=0, mistake="controls-as-adopters")
def events_for_every_unit(Y, start, lag):
    gaps = Y - Y[start == -1].mean(axis=0)
    return np.mean([y[s + lag] - y[s - 1] for y, s in zip(gaps, start) if 0 <= s + lag < len(y)])


@wrong("event_study", "a period early", score=0, mistake="period-early")
def events_counted_from_the_base(Y, start, lag):
    return np.average(**cohort_effects(Y, start, lag - 1))


@wrong("event_study", "a period late", score=0, mistake="period-late")
def events_counted_from_one(Y, start, lag):
    return np.average(**cohort_effects(Y, start, lag + 1))


@wrong("event_study", "all the earlier periods", score=1, mistake="base-averaged")
def events_from_the_earlier_mean(Y, start, lag):
    return np.mean([y[s + lag] - y[:s].mean() for y, s in adopters_gaps(Y, start)])


@wrong("event_study", "after the loop", score=0, mistake="one-adopter")
def events_returned_in_the_loop(Y, start, lag):
    for y, s in adopters_gaps(Y, start):
        return y[s + lag] - y[s - 1]


@wrong("event_study", "outside the table", score=2, mistake="unseen-adopters-kept")
def events_past_the_end(Y, start, lag):
    return np.mean([y[s + lag] - y[s - 1] for y, s in adopters_gaps(Y, start) if s + lag >= 0])


@wrong("event_study", "in column 0", score=2, mistake="edge-dropped")
def events_without_the_first_column(Y, start, lag):
    return np.average(**cohort_effects(Y, start, lag, first=1))


def jump(y, x, cutoff, bandwidth, terms=4, side=np.greater_equal, inside=np.less_equal):
    near, z = inside(np.abs(x - cutoff), bandwidth), side(x, cutoff)
    X = np.column_stack([z, np.ones(len(x)), x - cutoff, z * (x - cutoff)])
    return np.linalg.lstsq(X[near, :terms], y[near])[0][0]


@right("rd_jump")
def jump_by_one_regression(y, x, cutoff, bandwidth):
    return jump(y, x, cutoff, bandwidth)


@right("rd_jump")
def jump_without_centring(y, x, cutoff, bandwidth):
    sides = [(cutoff - bandwidth <= x) & (x < cutoff), (cutoff <= x) & (x <= cutoff + bandwidth)]
    return np.diff([np.polyval(np.polyfit(x[s], y[s], 1), cutoff) for s in sides])


@wrong("rd_jump", "counts the slope as part of the jump", score=0, mistake="means-not-lines")
def jump_in_means(*args):
    return jump(*args, terms=2)


@wrong("rd_jump", "one slope", score=0.5, mistake="one-slope")
def jump_with_one_slope(*args):
    return jump(*args, terms=3)


@wrong("rd_jump", "all the rows", score=0, mistake="rows-outside-window")
def jump_without_a_window(y, x, cutoff, bandwidth):
    return jump(y, x, cutoff, np.inf)


@wrong("rd_jump", "x = 0", score=0.5, mistake="not-centred")
def jump_in_intercepts(y, x, cutoff, bandwidth):
    sides = [(cutoff - bandwidth <= x) & (x < cutoff), (cutoff <= x) & (x <= cutoff + bandwidth)]
    return np.diff([np.polyfit(x[s], y[s], 1)[1] for s in sides])


@wrong("rd_jump", "belongs to the upper side", score=1.5, mistake="cutoff-row-misplaced")
def jump_strictly_above(*args):
    return jump(*args, side=np.greater)


@wrong("rd_jump", "belongs in the window", score=1.5, mistake="edges-left-out")
def jump_in_an_open_window(*args):
    return jump(*args, inside=np.less)


@right("rd_jump")
def jump_by_library_lines(y, x, cutoff, bandwidth):
    u = x - cutoff
    sides = [(-bandwidth <= u) & (u < 0), (u >= 0) & (u <= bandwidth)]
    below, above = (sm.OLS(y[s], np.vander(u[s], 2)).fit().params[1] for s in sides)
    return above - below


@wrong("rd_jump", "half as wide", score=1, mistake="half-window")
def jump_in_half_a_window(y, x, cutoff, bandwidth):
    return jump(y, x, cutoff, bandwidth / 2)


@wrong("rd_jump", "sign is reversed", score=1, mistake="wrong-sign")
def jump_downwards(*args):
    return -jump(*args)


@wrong("rd_jump", "difference in slopes", score=0, mistake="slopes-not-heights")
def jump_in_the_first_coefficient(y, x, cutoff, bandwidth):
    sides = [(cutoff - bandwidth <= x) & (x < cutoff), (cutoff <= x) & (x <= cutoff + bandwidth)]
    return np.diff([np.polyfit(x[s] - cutoff, y[s], 1)[0] for s in sides])


@right("fuzzy_rd")
def fuzzy_by_instrumental_variables(y, d, x, cutoff, bandwidth):
    near = np.abs(x - cutoff) <= bandwidth
    y, d, x = y[near], d[near], x[near] - cutoff
    W = np.column_stack([np.ones(len(x)), x, np.maximum(x, 0)])
    Z, X = np.column_stack([x >= 0, W]), np.column_stack([d, W])
    return np.linalg.solve(Z.T @ X, Z.T @ y)[0]


@wrong("fuzzy_rd", "raw jump", score=0, mistake="reduced-form")
def fuzzy_taken_as_sharp(y, d, *design):
    return jump(y, *design)


@wrong("fuzzy_rd", "chose for themselves", score=0, mistake="as-treated")
def fuzzy_as_treated(y, d, x, cutoff, bandwidth):
    near = np.abs(x - cutoff) <= bandwidth
    return y[near & (d == 1)].mean() - y[near & (d == 0)].mean()


@wrong("fuzzy_rd", "two sides' means", score=0, mistake="means-not-lines")
def fuzzy_by_plain_wald(y, d, *design):
    return jump(y, *design, terms=2) / jump(d, *design, terms=2)


@wrong("fuzzy_rd", "upside down", score=0, mistake="upside-down")
def fuzzy_upside_down(y, d, *design):
    return jump(d, *design) / jump(y, *design)


@wrong("fuzzy_rd", "keep their signs", score=1, mistake="wrong-sign")
def fuzzy_with_an_absolute_first_stage(y, d, *design):
    return jump(y, *design) / abs(jump(d, *design))


@wrong("fuzzy_rd", "first stage", score=0, mistake="first-stage")
def fuzzy_first_stage(y, d, *design):
    return jump(d, *design)


@wrong("fuzzy_rd", "You multiply", score=0, mistake="times-first-stage")
def fuzzy_as_a_product(y, d, *design):
    return jump(y, *design) * jump(d, *design)


@wrong("fuzzy_rd", "from two lines", score=0.5, mistake="first-stage-from-means")
def fuzzy_over_a_gap_in_means(y, d, *design):
    return jump(y, *design) / jump(d, *design, terms=2)


@wrong("fuzzy_rd", "one slope", score=0.5, mistake="one-slope")
def fuzzy_with_one_slope(y, d, *design):
    return jump(y, *design, terms=3) / jump(d, *design, terms=3)


@wrong("fuzzy_rd", "outside the window", score=0, mistake="rows-outside-window")
def fuzzy_with_a_first_stage_from_all_rows(y, d, x, cutoff, bandwidth):
    return jump(y, x, cutoff, bandwidth) / jump(d, x, cutoff, np.inf)


@wrong("fuzzy_rd", "upper side", score=1.5, mistake="cutoff-row-misplaced")
def fuzzy_strictly_above(y, d, *design):
    return jump(y, *design, side=np.greater) / jump(d, *design, side=np.greater)


@wrong("fuzzy_rd", "rules out", score=0)
def fuzzy_by_linearmodels(y, d, x, cutoff, bandwidth):
    from linearmodels.iv import IV2SLS

    near = np.abs(x - cutoff) <= bandwidth
    u = x[near] - cutoff
    W = np.column_stack([np.ones(len(u)), u, np.maximum(u, 0)])
    return IV2SLS(y[near], W, d[near], 1.0 * (u >= 0)).fit().params["endog"]


@right("benefit_effect")
def benefit_by_hand(injury, state):
    claims = injury[injury["state"] == state].dropna()
    claims = claims.assign(one=1, both=claims["high_earner"] * claims["after_change"])
    X = claims[["both", "one", "high_earner", "after_change", "male", "married", "age"]].to_numpy()
    y, weights = np.log(claims["weeks_on_benefit"].to_numpy()), np.linalg.pinv(X)
    variance = weights[0] ** 2 @ (y - X @ (weights @ y)) ** 2
    return weights[0] @ y, np.sqrt(variance * len(y) / (len(y) - 7))


def benefit_fit(
    claims,
    parts=("high_earner", "after_change"),
    controls=("male", "married", "age"),
    scale=np.log,
    cov_type="HC1",
):
    claims = claims.dropna(subset=list(controls))
    product = claims["high_earner"] * claims["after_change"]
    X = np.column_stack([product, np.ones(len(claims)), claims[[*parts, *controls]]])
    fit = sm.OLS(scale(claims["weeks_on_benefit"].to_numpy()), X).fit(cov_type=cov_type)
    return fit.params[0], fit.bse[0]


@wrong("benefit_effect", "classical", score=0, mistake="classical")
def benefit_with_classical_errors(injury, state):
    return benefit_fit(injury[injury["state"] == state], cov_type="nonrobust")


@wrong("benefit_effect", "pool both states", score=0, mistake="states-pooled")
def benefit_in_both_states(injury, state):
    return benefit_fit(injury)


@wrong("benefit_effect", "without its two parts", score=0, mistake="product-alone")
def benefit_from_the_product_alone(injury, state):
    return benefit_fit(injury[injury["state"] == state], parts=[])


@wrong("benefit_effect", "HC0", score=0, mistake="hc0")
def benefit_with_hc0(injury, state):
    return benefit_fit(injury[injury["state"] == state], cov_type="HC0")


@wrong("benefit_effect", "HC3", score=0, mistake="hc3")
def benefit_with_hc3(injury, state):
    return benefit_fit(injury[injury["state"] == state], cov_type="HC3")


@wrong("benefit_effect", "controls are missing", score=0, mistake="no-controls")
def benefit_as_in_the_lesson(injury, state):
    return benefit_fit(injury[injury["state"] == state], controls=[])


@wrong("benefit_effect", "in weeks", score=0, mistake="no-logarithm")
def benefit_in_weeks(injury, state):
    return benefit_fit(injury[injury["state"] == state], scale=np.asarray)


@wrong("benefit_effect", "log1p", score=0, mistake="log1p")
def benefit_with_one_added(injury, state):
    return benefit_fit(injury[injury["state"] == state], scale=np.log1p)


@wrong("benefit_effect", "always take", score=0, mistake="one-state")
def benefit_in_kentucky(injury, state):
    return benefit_fit(injury[injury["state"] == "Kentucky"])


@wrong("benefit_effect", "with zeros", score=0, mistake="filled-with-zeros")
def benefit_with_gaps_filled(injury, state):
    return benefit_fit(injury[injury["state"] == state].fillna(0))


@wrong("placebo_rate", "changes only a copy", score=0, mistake="empty-law")
def placebos_marked_in_a_copy(Y, t_stat, n_treated, rng, n_laws):
    hits = 0
    for units, start in choices(Y, n_treated, rng, n_laws):
        D = np.zeros_like(Y)
        D[units][:, start:] = 1
        hits += abs(t_stat(Y, D)) > 1.96
    return hits / n_laws


@wrong("fuzzy_rd", "chose for themselves", score=0, mistake="as-treated")
def fuzzy_with_a_line_for_each_treatment(y, d, x, cutoff, bandwidth):
    near = np.abs(x - cutoff) <= bandwidth
    X = np.column_stack([d, np.ones(len(d)), x - cutoff, d * (x - cutoff)])
    return np.linalg.lstsq(X[near], y[near], rcond=None)[0][0]


@wrong("did", score=1.5, mistake="variances-subtracted")
def did_with_signed_variances(y, treated, after):
    cells, signs = pd.Series(y).groupby([treated, after]), np.array([1, -1, -1, 1])
    return cells.mean() @ signs, np.sqrt(abs(cells.sem() ** 2 @ signs))


@wrong("did", score=1.5, mistake="overall-variance")
def did_with_the_variance_of_all_rows(y, treated, after):
    return did_with(y, treated, after, lambda cell: y.var(ddof=1) / len(cell))


@wrong("did", score=1.5, mistake="terms-averaged")
def did_with_the_terms_averaged(y, treated, after):
    return did_with(y, treated, after, lambda cell: cell.var(ddof=1) / len(cell) / 4)


@wrong("fixed_effects", score=1.5, mistake="gaps-as-zeros")
def effects_with_zeros_in_the_gaps(y, d, unit, period):
    y, d = (pd.Series(v, [unit, period]).unstack(fill_value=0).to_numpy() for v in (y, d))
    d = d - d.mean(axis=0) - d.mean(axis=1, keepdims=True) + d.mean()
    return np.sum(d * y) / np.sum(d**2)


@wrong("clustered_se", score=0, mistake="sums-multiplied")
def clustered_from_a_product_of_sums(X, y, cluster):
    (n, k), bread = X.shape, np.linalg.inv(X.T @ X)
    e = y - X @ bread @ X.T @ y
    S = np.array([X[cluster == g].sum(axis=0) * e[cluster == g].sum() for g in set(cluster)])
    return np.sqrt(len(S) / (len(S) - 1) * (n - 1) / (n - k) * np.diag(bread @ S.T @ S @ bread))


@wrong("event_study", "just before `start + lag`", score=0, mistake="other-base")
def events_from_the_period_before(Y, start, lag):
    return np.mean([y[s + lag] - y[s + lag - 1] for y, s in adopters_gaps(Y, start)])


@wrong("benefit_effect", "`after_change`", score=0, mistake="other-coefficient")
def benefit_of_the_later_period(injury, state):
    formula = "np.log(weeks_on_benefit) ~ high_earner * after_change + male + married + age"
    fit = sm.OLS.from_formula(formula, injury[injury["state"] == state]).fit(cov_type="HC1")
    return fit.params["after_change"], fit.bse["after_change"]


@wrong("benefit_effect", score=0, mistake="log10")
def benefit_to_base_ten(injury, state):
    return benefit_fit(injury[injury["state"] == state], scale=np.log10)


@wrong("fixed_effects", score=0, mistake="other-coefficient")
def effects_from_the_first_place(y, d, unit, period):
    columns = [pd.get_dummies(labels, drop_first=True, dtype=float) for labels in (unit, period)]
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), d, *columns]), y)[0][0]


def clustered_from(X, cluster, values, combine=np.sum):
    (n, k), G = X.shape, len(set(cluster))
    S = np.array([combine(X[rows].T * values[rows], axis=1) for rows in masks(cluster)])
    return np.linalg.norm(S @ np.linalg.inv(X.T @ X), axis=0) * np.sqrt(
        G / (G - 1) * (n - 1) / (n - k)
    )


@wrong("clustered_se", score=0, mistake="all-zero")
def clustered_with_a_fit_for_each(X, y, cluster):
    e = np.zeros(len(y))
    for rows in masks(cluster):
        e[rows] = y[rows] - X[rows] @ np.linalg.lstsq(X[rows], y[rows])[0]
    return clustered_from(X, cluster, e)


@wrong("clustered_se", score=0, mistake="cluster-means")
def clustered_from_means(X, y, cluster):
    return clustered_from(X, cluster, y - X @ np.linalg.lstsq(X, y)[0], np.mean)


@wrong("clustered_se", "`y` itself", score=0, mistake="not-the-residuals")
def clustered_from_the_outcome(X, y, cluster):
    return clustered_from(X, cluster, y)


@wrong("event_study", score=0, mistake="controls-summed")
def events_against_the_controls_total(Y, start, lag):
    gaps = Y - Y[start == -1].sum(axis=0)
    return np.mean([y[s + lag] - y[s - 1] for y, s in zip(gaps, start) if s > 0])


@wrong("event_study", score=0, mistake="sum-not-mean")
def events_added_up(Y, start, lag):
    return sum(y[s + lag] - y[s - 1] for y, s in adopters_gaps(Y, start))


@wrong("event_study", score=2, mistake="loop-stops-early")
def events_with_a_break(Y, start, lag):
    effects = []
    for y, s in adopters_gaps(Y, start):
        if not 0 <= s + lag < len(y):
            break
        effects.append(y[s + lag] - y[s - 1])
    return np.mean(effects)


def read_off(y, x, cutoff, bandwidth, read):
    """The upper side's `read(line, distances)` minus the lower side's."""
    u = x - cutoff
    sides = [(-bandwidth <= u) & (u < 0), (u >= 0) & (u <= bandwidth)]
    below, above = (read(np.polyfit(u[s], y[s], 1), u[s]) for s in sides)
    return above - below


@wrong("rd_jump", score=0.5, mistake="centred-twice")
def jump_centred_twice(y, x, cutoff, bandwidth):
    return read_off(y, x, cutoff, bandwidth, lambda line, u: np.polyval(line, cutoff))


@wrong("rd_jump", score=0, mistake="one-height")
def jump_as_the_constant(y, x, cutoff, bandwidth):
    below = (cutoff - bandwidth <= x) & (x < cutoff)
    return np.polyfit(x[below] - cutoff, y[below], 1)[1]


@wrong("rd_jump", score=0, mistake="read-at-nearest-rows")
def jump_between_the_nearest_rows(*args):
    return read_off(*args, lambda line, u: np.polyval(line, min(u, key=abs)))


@wrong("fuzzy_rd", score=0, mistake="slopes-not-heights")
def fuzzy_in_slopes(y, d, *design):
    return np.divide(*(read_off(v, *design, lambda line, u: line[0]) for v in (y, d)))


def benefit_by_formula(injury, state, terms="high_earner * after_change + male + married + age"):
    claims = injury[injury["state"] == state]
    return sm.OLS.from_formula(f"np.log(weeks_on_benefit) ~ {terms}", claims).fit(cov_type="HC1")


@wrong("benefit_effect", "`age`", score=0, mistake="other-coefficient")
def benefit_of_the_last_column(*args):
    fit = benefit_by_formula(*args)
    return fit.params.iloc[-1], fit.bse.iloc[-1]


@wrong("benefit_effect", score=0, mistake="constant")
def benefit_of_the_first_column(*args):
    fit = benefit_by_formula(*args)
    return fit.params.iloc[0], fit.bse.iloc[0]


@wrong("benefit_effect", score=0, mistake="no-product")
def benefit_without_the_product(*args):
    fit = benefit_by_formula(*args, "high_earner + after_change + male + married + age")
    return fit.params["after_change"], fit.bse["after_change"]


@wrong("benefit_effect", "`age`", score=0, mistake="control-missing")
def benefit_without_age(injury, state):
    return benefit_fit(injury[injury["state"] == state], controls=["male", "married"])


@wrong("benefit_effect", "`after_change`", score=0, mistake="part-missing")
def benefit_without_the_period(injury, state):
    return benefit_fit(injury[injury["state"] == state], parts=["high_earner"])


@wrong("benefit_effect", score=0, mistake="filled-with-means")
def benefit_with_means_in_the_gaps(injury, state):
    claims = injury[injury["state"] == state]
    return benefit_fit(claims.fillna(claims.mean(numeric_only=True)))


@wrong("benefit_effect", score=0, mistake="se-first")
def benefit_in_reverse(injury, state):
    return benefit_fit(injury[injury["state"] == state])[::-1]


@wrong("benefit_effect", score=0, mistake="variance")
def benefit_with_a_variance(injury, state):
    return np.power(benefit_fit(injury[injury["state"] == state]), [1, 2])


@wrong("benefit_effect", score=0, mistake="exponentiated")
def benefit_as_a_share(injury, state):
    estimate, se = benefit_fit(injury[injury["state"] == state])
    return np.expm1(estimate), se


@wrong("benefit_effect", "`male`", score=0, mistake="other-coefficient")
def benefit_of_the_next_column(*args):
    fit = benefit_by_formula(*args)
    return fit.params["male"], fit.bse["male"]


@wrong("benefit_effect", "`married`", score=0, mistake="control-missing")
def benefit_without_married(injury, state):
    return benefit_fit(injury[injury["state"] == state], controls=["male", "age"])


@wrong("benefit_effect", "`male`", score=0, mistake="control-missing")
def benefit_without_male(injury, state):
    return benefit_fit(injury[injury["state"] == state], controls=["married", "age"])


@wrong("benefit_effect", "`high_earner`", score=0, mistake="part-missing")
def benefit_without_the_group(injury, state):
    return benefit_fit(injury[injury["state"] == state], parts=["after_change"])


@wrong("fuzzy_rd", score=0, mistake="divided-by-take-up")
def fuzzy_over_take_up_above(y, d, x, cutoff, bandwidth):
    above = (x >= cutoff) & (x <= cutoff + bandwidth)
    return jump(y, x, cutoff, bandwidth) / np.polyfit(x[above] - cutoff, d[above], 1)[1]


@wrong("benefit_effect", score=0, mistake="t-for-se")
def benefit_with_a_t_statistic(injury, state):
    estimate, se = benefit_fit(injury[injury["state"] == state])
    return estimate, estimate / se


@wrong("benefit_effect", score=0, mistake="other-state")
def benefit_of_the_other_state(injury, state):
    return benefit_fit(injury[injury["state"] != state])


@wrong("fuzzy_rd", "followed the rule", score=0, mistake="per-protocol")
def fuzzy_among_those_who_followed_the_rule(y, d, x, cutoff, bandwidth):
    kept = d == (x >= cutoff)
    return jump(y[kept], x[kept], cutoff, bandwidth)
