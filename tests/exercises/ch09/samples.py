import numpy as np
import pandas as pd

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


@wrong("did", "before-after comparison, which counts the common trend as an effect. In 200", 0)
def did_before_after(y, treated, after):
    cells = four_cells(y, treated, after)
    return cells[3].mean() - cells[2].mean(), four_cell_se(cells[2:])


@wrong("did", "the old gap", score=0)
def did_treated_against_controls(y, treated, after):
    cells = four_cells(y, treated, after)
    return cells[3].mean() - cells[1].mean(), four_cell_se(cells[1::2])


@wrong("did", "pooled OLS", score=0)
def did_on_the_product_alone(y, treated, after):
    return np.polyfit(treated * after, y, 1)[0], four_cell_se(four_cells(y, treated, after))


@wrong("did", "not a mask", score=0)
def did_with_integers_as_masks(y, treated, after):
    cells = [y[g & t] for g in (1 - treated, treated) for t in (1 - after, after)]
    return np.dot([cell.mean() for cell in cells], [1, -1, -1, 1]), four_cell_se(cells)


@wrong("did", "ddof=1", score=2.5)
def did_with_variances_over_n(y, treated, after):
    cells = four_cells(y, treated, after)
    return np.dot([cell.mean() for cell in cells], [1, -1, -1, 1]), four_cell_se(cells, ddof=0)


@wrong("did", "classical standard error", score=1.5)
def did_with_one_variance(y, treated, after):
    cells = four_cells(y, treated, after)
    pooled = sum(len(cell) * cell.var() for cell in cells) / (len(y) - 4)
    se = np.sqrt(sum(pooled / len(cell) for cell in cells))
    return np.dot([cell.mean() for cell in cells], [1, -1, -1, 1]), se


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


@wrong("fixed_effects", "pooled OLS, which leaves both back doors open. In", score=0)
def effects_pooled(y, d, unit, period):
    return np.polyfit(d, y, 1)[0]


@wrong("fixed_effects", "unit effects only", score=0)
def effects_of_units_alone(y, d, unit, period):
    return np.polyfit(demeaned(d, unit), demeaned(y, unit), 1)[0]


@wrong("fixed_effects", "only when the panel is balanced", score=1.5)
def effects_demeaned_once(y, d, unit, period):
    y, d = (demeaned(demeaned(v, unit), period) for v in (y, d))
    return d @ y / (d @ d)


@wrong("fixed_effects", "label as a number", score=0)
def effects_with_labels_as_numbers(y, d, unit, period):
    return np.linalg.lstsq(np.column_stack([d, unit, period, np.ones(len(y))]), y)[0][0]


@wrong("fixed_effects", "not out of `d`", score=0)
def effects_out_of_y_alone(y, d, unit, period):
    return np.polyfit(d, demeaned(demeaned(y, unit), period), 1)[0]


@wrong("fixed_effects", "linearmodels", score=0)
def effects_by_linearmodels(y, d, unit, period):
    from linearmodels import PanelOLS

    table = pd.DataFrame({"y": y, "d": d}, index=[unit, period])
    return PanelOLS(table["y"], table["d"], entity_effects=True, time_effects=True).fit().params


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


@wrong("clustered_se", "unclustered robust", score=0)
def clustered_that_is_hc1(X, y, cluster):
    n, k = X.shape
    return np.sqrt(sandwich(X, y, np.eye(n)) * n / (n - k))


@wrong("clustered_se", "plays no part. In worlds where 40 states", score=0)
def clustered_that_is_classical(X, y, cluster):
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    return np.sqrt(residuals.var(ddof=X.shape[1]) * np.diag(np.linalg.inv(X.T @ X)))


@wrong("clustered_se", "Only the factor", score=2)
def clustered_without_the_factor(X, y, cluster):
    return np.sqrt(sandwich(X, y, cluster[:, None] == cluster))


@wrong("clustered_se", "different labels", score=2)
def clustered_counting_to_the_largest_label(X, y, cluster):
    (n, k), G = X.shape, cluster.max() + 1
    return np.sqrt(sandwich(X, y, cluster[:, None] == cluster) * G / (G - 1) * (n - 1) / (n - k))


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


@wrong("placebo_rate", "negative t statistics", score=1)
def placebos_in_one_tail(*args):
    return np.mean(placebo_ts(*args) > 1.96)


@wrong("placebo_rate", "without replacement", score=0)
def placebos_with_replacement(*args):
    return np.mean(np.abs(placebo_ts(*args, replace=True)) > 1.96)


@wrong("placebo_rate", "period 0", score=0)
def placebos_from_period_zero(*args):
    return np.mean(np.abs(placebo_ts(*args, first=0)) > 1.96)


@wrong("placebo_rate", "upper end", score=0)
def placebos_never_in_the_last_period(*args):
    return np.mean(np.abs(placebo_ts(*args, short=1)) > 1.96)


@wrong("placebo_rate", "`rng` argument", score=1.5)
def placebos_with_a_seed_of_their_own(Y, t_stat, n_treated, rng, n_laws):
    return np.mean(
        np.abs(placebo_ts(Y, t_stat, n_treated, np.random.default_rng(1), n_laws)) > 1.96
    )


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


@wrong("event_study", "before-after", score=0)
def events_without_controls(Y, start, lag):
    return np.mean([y[s + lag] - y[s - 1] for y, s in zip(Y, start) if s > 0])


@wrong("event_study", "other adopters", score=0)
def events_against_everybody_else(Y, start, lag):
    return np.average(**cohort_effects(Y, start, lag, controls=lambda start, s: start != s))


@wrong("event_study", "two-way fixed effects", score=0)
def events_by_two_way_fixed_effects(Y, start, lag):
    D = (np.arange(Y.shape[1]) >= start[:, None]) & (start[:, None] > 0)
    d = D - D.mean(axis=0) - D.mean(axis=1, keepdims=True) + D.mean()
    return np.sum(d * Y) / np.sum(d**2)


@wrong("event_study", "already treated", score=0)
def events_from_the_start(Y, start, lag):
    return np.average(**cohort_effects(Y, start, lag, base=0))


@wrong("event_study", "each adopter the same weight", score=1)
def events_with_cohorts_weighted_alike(Y, start, lag):
    return np.mean(cohort_effects(Y, start, lag)["a"])


@wrong("event_study", "negative column", score=2)
def events_that_wrap_round(Y, start, lag):
    return np.average(**cohort_effects(Y, start, lag, first=-99))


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


@wrong("rd_jump", "counts the slope as part of the jump. In 200 worlds", score=0)
def jump_in_means(*args):
    return jump(*args, terms=2)


@wrong("rd_jump", "one slope", score=0.5)
def jump_with_one_slope(*args):
    return jump(*args, terms=3)


@wrong("rd_jump", "all the rows", score=0)
def jump_without_a_window(y, x, cutoff, bandwidth):
    return jump(y, x, cutoff, np.inf)


@wrong("rd_jump", "x = 0", score=0.5)
def jump_in_intercepts(y, x, cutoff, bandwidth):
    sides = [(cutoff - bandwidth <= x) & (x < cutoff), (cutoff <= x) & (x <= cutoff + bandwidth)]
    return np.diff([np.polyfit(x[s], y[s], 1)[1] for s in sides])


@wrong("rd_jump", "belongs to the upper side", score=1.5)
def jump_strictly_above(*args):
    return jump(*args, side=np.greater)


@wrong("rd_jump", "belongs in the window", score=1.5)
def jump_in_an_open_window(*args):
    return jump(*args, inside=np.less)


@right("fuzzy_rd")
def fuzzy_by_instrumental_variables(y, d, x, cutoff, bandwidth):
    near = np.abs(x - cutoff) <= bandwidth
    y, d, x = y[near], d[near], x[near] - cutoff
    W = np.column_stack([np.ones(len(x)), x, np.maximum(x, 0)])
    Z, X = np.column_stack([x >= 0, W]), np.column_stack([d, W])
    return np.linalg.solve(Z.T @ X, Z.T @ y)[0]


@wrong("fuzzy_rd", "raw jump", score=0)
def fuzzy_taken_as_sharp(y, d, *design):
    return jump(y, *design)


@wrong("fuzzy_rd", "chose for themselves", score=0)
def fuzzy_as_treated(y, d, x, cutoff, bandwidth):
    near = np.abs(x - cutoff) <= bandwidth
    return y[near & (d == 1)].mean() - y[near & (d == 0)].mean()


@wrong("fuzzy_rd", "two sides' means", score=0)
def fuzzy_by_plain_wald(y, d, *design):
    return jump(y, *design, terms=2) / jump(d, *design, terms=2)


@wrong("fuzzy_rd", "upside down", score=0)
def fuzzy_upside_down(y, d, *design):
    return jump(d, *design) / jump(y, *design)


@wrong("fuzzy_rd", "keep their signs", score=1)
def fuzzy_with_an_absolute_first_stage(y, d, *design):
    return jump(y, *design) / abs(jump(d, *design))


@right("benefit_effect")
def benefit_by_hand(injury, state):
    claims = injury[injury["state"] == state].dropna()
    claims = claims.assign(one=1, both=claims["high_earner"] * claims["after_change"])
    X = claims[["both", "one", "high_earner", "after_change", "male", "married", "age"]].to_numpy()
    y, weights = np.log(claims["weeks_on_benefit"].to_numpy()), np.linalg.pinv(X)
    variance = weights[0] ** 2 @ (y - X @ (weights @ y)) ** 2
    return weights[0] @ y, np.sqrt(variance * len(y) / (len(y) - 7))


def benefit_fit(claims, regressors, cov_type="HC1"):
    import statsmodels.formula.api as smf

    formula = f"np.log(weeks_on_benefit) ~ {regressors} + male + married + age"
    fit = smf.ols(formula, claims).fit(cov_type=cov_type)
    return fit.params["high_earner:after_change"], fit.bse["high_earner:after_change"]


@wrong("benefit_effect", "classical", score=0)
def benefit_with_classical_errors(injury, state):
    return benefit_fit(injury[injury["state"] == state], "high_earner * after_change", "nonrobust")


@wrong("benefit_effect", "pool both states", score=0)
def benefit_in_both_states(injury, state):
    return benefit_fit(injury, "high_earner * after_change")


@wrong("benefit_effect", "without its two parts", score=0)
def benefit_from_the_product_alone(injury, state):
    return benefit_fit(injury[injury["state"] == state], "high_earner:after_change")


@wrong("fixed_effects", "one intercept short", score=0)
def both_first_columns_dropped(y, d, unit, period):
    columns = [pd.get_dummies(labels, drop_first=True, dtype=float) for labels in (unit, period)]
    return np.linalg.lstsq(np.column_stack([d, *columns]), y, rcond=None)[0][0]


@wrong("event_study", "in the last column", score=1)
def event_study_without_the_last_column(Y, start, lag):
    gaps = Y - Y[start == -1].mean(axis=0)
    rows = np.flatnonzero((start > 0) & (start + lag >= 0) & (start + lag < Y.shape[1] - 1))
    return np.mean(gaps[rows, start[rows] + lag] - gaps[rows, start[rows] - 1])
