import math
from statistics import NormalDist

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, stats
from sklearn.linear_model import LinearRegression
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import NormalIndPower, TTestIndPower

from answers import right, wrong

# Exercise 1


def arms(y, d):
    return y[d == 1].astype(float), y[d == 0].astype(float)


def gap(y, d):
    return y[d == 1].mean() - y[d == 0].mean()


def welch(y, d):
    return math.hypot(*map(stats.sem, arms(y, d)))


def with_se(se):
    return lambda y, d: (gap(y, d), se(*arms(y, d)))


def regression(y, d):
    return sm.OLS(y.astype(float), sm.add_constant(d.astype(float))).fit()


@right("difference_in_means")
def difference_by_pandas(y, d):
    table = pd.Series(y.astype(float)).groupby(d.astype(int)).agg(["mean", "var", "size"])
    return [table["mean"].diff().iloc[1], (table["var"] / table["size"]).sum() ** 0.5]


@right("difference_in_means")
def difference_by_regression(y, d):
    return np.array([regression(y, d).params[1], regression(y, d).HC2_se[1]])


@wrong("difference_in_means", "Subtract the controls", 0, mistake="control-minus-treated")
def difference_reversed(y, d):
    return -gap(y, d), welch(y, d)


@wrong("difference_in_means", "comes first", 0, mistake="se-first")
def difference_second(y, d):
    return welch(y, d), gap(y, d)


@wrong("difference_in_means", "everybody", 0, mistake="against-everybody")
def difference_from_everybody(y, d):
    return y[d == 1].mean() - y.mean(), welch(y, d)


@wrong("difference_in_means", "own size", 0, mistake="over-all-rows")
def difference_of_products(y, d):
    return np.mean(y * d) - np.mean(y * (1 - d)), welch(y, d)


@wrong("difference_in_means", "mask", 0, mistake="integers-as-mask")
def difference_by_row_numbers(y, d):
    return y[d].mean() - y[~d].mean(), welch(y, d)


@wrong("difference_in_means", "pools", 1, mistake="pooled-variance")
def difference_with_classical_se(y, d):
    return gap(y, d), regression(y, d).bse[1]


@wrong("difference_in_means", "HC1", 1.5, mistake="hc1")
def difference_with_hc1(y, d):
    return gap(y, d), regression(y, d).HC1_se[1]


se_over_n = wrong("difference_in_means", "ddof", 1.5, mistake="divisor-n")(
    with_se(lambda a, b: np.sqrt(a.var() / len(a) + b.var() / len(b)))
)
se_without_root = wrong("difference_in_means", "root", 1, mistake="variance")(
    with_se(lambda a, b: stats.sem(a) ** 2 + stats.sem(b) ** 2)
)
se_added = wrong("difference_in_means", "variances that add", 1, mistake="errors-added")(
    with_se(lambda a, b: stats.sem(a) + stats.sem(b))
)
se_from_sds = wrong("difference_in_means", "SD where", 1, mistake="sd-not-squared")(
    with_se(lambda a, b: np.sqrt(a.std(ddof=1) / len(a) + b.std(ddof=1) / len(b)))
)
se_over_total = wrong("difference_in_means", "own arm", 1, mistake="total-size")(
    with_se(lambda a, b: np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / (len(a) + len(b))))
)
se_crossed = wrong("difference_in_means", "other arm", 1, mistake="sizes-crossed")(
    with_se(lambda a, b: np.sqrt(a.var(ddof=1) / len(b) + b.var(ddof=1) / len(a)))
)
se_minus_one = wrong("difference_in_means", "minus 1", 1, mistake="minus-one-twice")(
    with_se(lambda a, b: np.sqrt(sum(v.var(ddof=1) / (len(v) - 1) for v in (a, b))))
)
se_undivided = wrong("difference_in_means", "as they are", 1, mistake="no-sizes")(
    with_se(lambda a, b: np.sqrt(a.var(ddof=1) + b.var(ddof=1)))
)
se_of_everybody = wrong("difference_in_means", "all of `y`", 1, mistake="variance-of-all")(
    with_se(lambda a, b: np.r_[a, b].std(ddof=1) * np.sqrt(1 / len(a) + 1 / len(b)))
)

# Exercise 2

z = NormalDist().inv_cdf


def planned(factor=None, se=None):
    """An `mde` with another multiple of the standard error, or another standard error."""
    factor = factor or (lambda alpha, power, df: z(1 - alpha / 2) + z(power))
    se = se or (lambda sd, n1, n0: math.sqrt(sd**2 / n1 + sd**2 / n0))
    return lambda sd, n1, n0, alpha, power: factor(alpha, power, n1 + n0 - 2) * se(sd, n1, n0)


def bad_plan(says, score, mistake, **parts):
    return wrong("mde", says, score, mistake=mistake)(planned(**parts))


mde_without_scipy = right("mde")(planned())


@right("mde")
def mde_by_search(sd, n_treated, n_control, alpha=0.05, power=0.8):
    se = sd * ((n_treated + n_control) / (n_treated * n_control)) ** 0.5
    edge = stats.norm.isf(alpha / 2) * se
    return optimize.fsolve(lambda effect: stats.norm.sf(edge, effect, se) - power, edge)


@right("mde")
def mde_by_bisection(sd, n_treated, n_control, alpha, power):
    se, edge = sd * (1 / n_treated + 1 / n_control) ** 0.5, -z(alpha / 2)
    return optimize.bisect(lambda x: NormalDist().cdf(x / se - edge) - power, 0, 20 * se, xtol=1e-6)


@wrong("mde", "t distribution", 2, mistake="t-distribution")
def mde_by_the_t_test(sd, n_treated, n_control, alpha, power):
    return sd * TTestIndPower().solve_power(None, n_treated, alpha, power, n_control / n_treated)


@wrong("mde", "`cdf`", 0, mistake="not-a-quantile")
def mde_with_areas(sd, n_treated, n_control, alpha, power):
    factor = stats.norm.cdf(1 - alpha / 2) + stats.norm.cdf(power)
    return factor * sd * np.sqrt(1 / n_treated + 1 / n_control)


@wrong("mde", "brackets", 1, mistake="no-brackets")
def mde_without_brackets(sd, n_treated, n_control, alpha, power):
    return z(1 - alpha / 2) + z(power) * sd * np.sqrt(1 / n_treated + 1 / n_control)


@wrong("mde", "far tail", 2, mistake="far-tail")
def mde_with_both_tails(sd, n_treated, n_control, alpha, power):
    return sd * NormalIndPower().solve_power(None, n_treated, alpha, power, n_control / n_treated)


mde_one_sided = bad_plan("one-sided", 1, "one-sided", factor=lambda a, p, df: z(1 - a) + z(p))
mde_typed = bad_plan("2.8", 1, "typed-factor", factor=lambda a, p, df: 2.8)
mde_at_5 = bad_plan("`alpha`", 1, "alpha-ignored", factor=lambda a, p, df: 1.96 + z(p))
mde_at_80 = bad_plan("80%", 1, "power-ignored", factor=lambda a, p, df: 0.84 - z(a / 2))
mde_as_margin = bad_plan("50%", 0, "power-left-out", factor=lambda a, p, df: -z(a / 2))
mde_with_beta = bad_plan("sign", 0, "quantile-sign", factor=lambda a, p, df: z(1 - p) - z(a / 2))
mde_lower_tail = bad_plan("sign", 0, "quantile-sign", factor=lambda a, p, df: z(a / 2) + z(p))
mde_abs = bad_plan("sign", 0, "quantile-sign", factor=lambda a, p, df: abs(z(p)) - z(a / 2))
mde_t_quantiles = bad_plan(
    "t dist", 2, "t-distribution", factor=lambda a, p, df: stats.t.ppf([1 - a / 2, p], df).sum()
)
mde_as_se = bad_plan("standard error", 0, "only-se", factor=lambda a, p, df: 1)
mde_squared = bad_plan(
    "variance", 1, "sd-or-variance", se=lambda s, a, b: s * s * (1 / a + 1 / b) ** 0.5
)
mde_rooted = bad_plan("variance", 1, "sd-or-variance", se=lambda s, a, b: (s / a + s / b) ** 0.5)
mde_in_sds = bad_plan("in SDs", 1, "in-sds", se=lambda s, a, b: (1 / a + 1 / b) ** 0.5)
mde_treated_twice = bad_plan("two arms of", 1, "equal-arms", se=lambda s, a, b: s * (2 / a) ** 0.5)
mde_half_each = bad_plan("two arms of", 1, "equal-arms", se=lambda s, a, b: 2 * s / (a + b) ** 0.5)
mde_one_mean = bad_plan("two means", 0, "one-mean", se=lambda s, a, b: s / (a + b) ** 0.5)
mde_added = bad_plan("that add", 0, "errors-added", se=lambda s, a, b: s / a**0.5 + s / b**0.5)
mde_no_root = bad_plan("root", 0, "no-root", se=lambda s, a, b: s * (1 / a + 1 / b))
mde_from_a_printed_table = bad_plan(
    "unrounded", 0, None, factor=lambda a, p, df: round(z(1 - a / 2), 2) + round(z(p), 2)
)

# Exercise 3


def in_blocks(lottery):
    def assign(block, rng):
        d = np.zeros(len(block), dtype=int)
        for label in set(block):
            d[block == label] = lottery(np.sum(block == label), rng)
        return d

    return assign


def fair(n, rng):
    return (rng.permutation(n) + rng.integers(2)) % 2


def bad_lottery(says, score, mistake, lottery):
    return wrong("assign_in_blocks", says, score, mistake=mistake)(in_blocks(lottery))


blocks_by_parity = right("assign_in_blocks")(in_blocks(fair))


@right("assign_in_blocks")
def blocks_by_ranks(block, rng):
    luck, coins = rng.random(len(block)), dict(zip(block, rng.random(len(block)) - 0.5))
    same = block[:, None] == block
    rank = (same & (luck < luck[:, None])).sum(axis=1)
    return list(rank + 0.5 < same.sum(axis=1) / 2 + np.array([coins[b] for b in block]))


@wrong("assign_in_blocks", "half of all", 0, mistake="blocks-ignored")
def one_lottery_for_all(block, rng):
    return fair(len(block), rng)


@wrong("assign_in_blocks", "sorted by block", 0, mistake="needs-sorted-rows")
def blocks_joined(block, rng):
    return np.concatenate([fair(n, rng) for n in np.unique(block, return_counts=True)[1]])


@wrong("assign_in_blocks", "count from 0", 0, mistake="needs-labels-from-zero")
def blocks_numbered(block, rng):
    d = np.zeros(len(block))
    for label in range(len(set(block))):
        d[block == label] = fair(np.sum(block == label), rng)
    return d


@wrong("assign_in_blocks", "related", 0.5, mistake="blocks-linked")
def blocks_with_one_coin(block, rng):
    coin = rng.integers(2)
    return in_blocks(lambda n, rng: (rng.permutation(n) + coin) % 2)(block, rng)


@wrong("assign_in_blocks", "related", 0.5, mistake="blocks-linked")
def blocks_with_one_seed(block, rng):
    seed = rng.integers(2**32)
    return in_blocks(lambda n, rng: fair(n, np.random.default_rng(seed)))(block, rng)


a_coin_each = bad_lottery("varies", 0, "count-varies", lambda n, rng: rng.integers(2, size=n))
drawn_twice = bad_lottery(
    "varies", 0, "count-varies", lambda n, rng: np.isin(range(n), rng.choice(n, n // 2))
)
row_numbers = bad_lottery("0 and 1", 0, "not-zero-or-one", lambda n, rng: rng.permutation(n))
rounded_down = bad_lottery("coin", 0.5, "odd-block-rounded", lambda n, rng: rng.permutation(n) % 2)
alternating = bad_lottery(
    "more likely", 0.5, "pattern-in-block", lambda n, rng: (np.arange(n) + rng.integers(2)) % 2
)
first_rows = bad_lottery(
    "same chance", 0.5, None, lambda n, rng: np.arange(n) < (n + rng.integers(2)) // 2
)
no_lottery = bad_lottery("whatever generator", 0.5, "ignores-rng", lambda n, rng: np.arange(n) % 2)
global_lottery = bad_lottery(
    "`rng`", 0.5, "other-generator", lambda n, _: (np.random.permutation(n) + 1) % 2
)
blocks_on_a_copy = bad_lottery("nobody", 0, "nobody-treated", lambda n, rng: np.zeros(n))


@wrong("assign_in_blocks", "one block only", 0, mistake="one-block-only")
def blocks_left_after_the_first(block, rng):
    return in_blocks(fair)(block, rng) * (block == block.min())


@wrong("assign_in_blocks", "positions", 0, mistake="positions-in-block")
def blocks_by_inner_positions(block, rng):
    d = np.zeros(len(block))
    for n in np.unique(block, return_counts=True)[1]:
        d[rng.permutation(n)[: n // 2]] = 1
    return d


# Exercise 4


def gains(y, d, X, at, constant=True):
    design = (lambda rows: np.column_stack([np.ones(len(rows)), rows])) if constant else np.array
    b0, b1 = (np.linalg.pinv(design(X[d == arm])) @ y[d == arm] for arm in (0, 1))
    return np.mean(design(at) @ (b1 - b0))


@right("adjusted_effect")
def adjusted_by_interactions(y, d, X):
    centred = X - X.mean(axis=0)
    columns = np.column_stack([d, np.ones(len(y)), centred, centred * d[:, None]])
    return sm.OLS(y, columns).fit().params[0]


@right("adjusted_effect")
def adjusted_by_optimiser(y, d, X):
    def level(arm):
        rows, start = (X - X.mean(axis=0))[d == arm], np.zeros(X.shape[1] + 1)
        return optimize.minimize(lambda b: np.mean((y[d == arm] - b[0] - rows @ b[1:]) ** 2), start)

    return level(1).x[0] - level(0).x[0]


@wrong("adjusted_effect", "plain difference", 0, mistake="not-adjusted")
def adjusted_within_own_arm(y, d, X):
    one, zero = (sm.OLS(y[d == arm], sm.add_constant(X[d == arm])).fit() for arm in (1, 0))
    return one.fittedvalues.mean() - zero.fittedvalues.mean()


@wrong("adjusted_effect", "share their slopes", 0.5, mistake="common-slopes")
def adjusted_with_one_fit(y, d, X):
    return sm.OLS(y, np.column_stack([d, np.ones(len(y)), X])).fit().params[0]


@wrong("adjusted_effect", "is 0", 0.5, mistake="effect-at-zero")
def adjusted_at_zero(y, d, X):
    return gains(y, d, X, 0 * X)


@wrong("adjusted_effect", "only the treated", 1, mistake="one-arm-only")
def adjusted_for_the_treated(y, d, X):
    return gains(y, d, X, X[d == 1])


@wrong("adjusted_effect", "no intercept", 0, mistake="no-intercept")
def adjusted_through_the_origin(y, d, X):
    return gains(y, d, X, X, constant=False)


@wrong("adjusted_effect", "only if `d` holds booleans", 0, mistake="integers-as-mask")
def adjusted_with_d_as_a_mask(y, d, X):
    A = np.column_stack([np.ones(len(y)), X])
    return np.mean(A @ (np.linalg.lstsq(A[d], y[d])[0] - np.linalg.lstsq(A[~d], y[~d])[0]))


@wrong("adjusted_effect", "every column", 0)
def adjusted_for_one_column(y, d, X):
    return gains(y, d, X[:, :1], X[:, :1])


@wrong("adjusted_effect", "object twice", 0, mistake="same-fit-twice")
def adjusted_with_one_model_object(y, d, X):
    model = LinearRegression()
    one, zero = (model.fit(X[d == arm], y[d == arm]) for arm in (1, 0))
    return np.mean(one.predict(X) - zero.predict(X))


@wrong("adjusted_effect", "Turn it round", 0, mistake="control-minus-treated")
def adjusted_reversed(y, d, X):
    return -gains(y, d, X, X)


@wrong("adjusted_effect", "the sum", 0, mistake="sum")
def adjusted_summed(y, d, X):
    return len(y) * gains(y, d, X, X)


@wrong("adjusted_effect", "observed", 0, mistake="against-observed")
def adjusted_against_y(y, d, X):
    return np.mean(y - LinearRegression().fit(X[d == 0], y[d == 0]).predict(X))


# Exercise 5


def trimming(keep=None, ends=None, fuller=None, finish=sorted):
    """`keep` gives k from the fuller arm's (rows, seen) and then the other arm's."""
    keep = keep or (lambda n, m, n_other, m_other: round(n * m_other / n_other))
    ends = ends or (lambda values, k: (values[:k], values[::-1][:k]))

    def bounds(y, d):
        rows = [pd.Series(y[d == arm]) for arm in (0, 1)]
        seen = [arm.dropna().sort_values().to_numpy() for arm in rows]
        full = int(rows[1].notna().mean() >= rows[0].notna().mean()) if fuller is None else fuller
        k = keep(len(rows[full]), len(seen[full]), len(rows[1 - full]), len(seen[1 - full]))
        sign = 1 if full else -1
        return finish([sign * (end.mean() - seen[1 - full].mean()) for end in ends(seen[full], k)])

    return bounds


def bad_bounds(says, score, mistake, **parts):
    return wrong("trimming_bounds", says, score, mistake=mistake)(trimming(**parts))


def by_value(values, k):
    return values[values <= values[k - 1]], values[values >= values[-k]]


@wrong("trimming_bounds", "shares that must", 0, mistake="counts")
def bounds_by_counts(y, d):
    control, treated = (np.sort(y[(d == arm) & ~np.isnan(y)]) for arm in (0, 1))
    k = min(len(control), len(treated))
    return treated[:k].mean() - control[-k:].mean(), treated[-k:].mean() - control[:k].mean()


bounds_by_pandas = right("trimming_bounds")(trimming())
bounds_by_dropping = right("trimming_bounds")(
    trimming(keep=lambda n, m, a, b: m - round(m * (1 - (b / a) / (m / n))), finish=np.sort)
)
bounds_high_first = bad_bounds("first", 0, "high-first", finish=lambda both: sorted(both)[::-1])
bounds_unsorted = bad_bounds("controls have the higher", 1, "high-first", finish=tuple)
bounds_reversed = bad_bounds(
    "controls minus", 0, "control-minus-treated", finish=lambda both: np.sort(np.negative(both))
)
bounds_uncut = bad_bounds("plain", 0, "nothing-cut", keep=lambda n, m, a, b: m)
bounds_treated_only = bad_bounds("controls have the higher", 1, "nothing-cut", fuller=1)
bounds_by_the_gap = bad_bounds(
    "keep 6 outcomes where k is 5",
    0,
    "wrong-k",
    keep=lambda n, m, a, b: m - round(m * (m / n - b / a)),
)
bounds_of_the_rest = bad_bounds(
    "keep 4 outcomes", 0, "wrong-k", keep=lambda n, m, a, b: m - round(n * b / a)
)
bounds_rounded_down = bad_bounds("k is 7", 1, "wrong-k", keep=lambda n, m, a, b: n * b // a)
bounds_rounded_up = bad_bounds("k is 8", 1, "wrong-k", keep=lambda n, m, a, b: -(-n * b // a))
bounds_by_value = bad_bounds("tied", 1, "ties", ends=by_value)
bounds_with_minus_zero = bad_bounds(
    "shares are equal", 1, None, ends=lambda v, k: (v[: -(len(v) - k)], v[len(v) - k :])
)
bounds_skipping_k = bad_bounds("`[k:]`", 0, "wrong-slice", ends=lambda v, k: (v[:k], v[k:]))


@wrong("trimming_bounds", "order given", 0, mistake="not-sorted")
def bounds_in_the_given_order(y, d):
    control, treated = (y[(d == arm) & ~np.isnan(y)] for arm in (0, 1))
    k = round(d.sum() * len(control) / np.sum(d == 0))
    return np.sort([treated[:k].mean(), treated[-k:].mean()]) - control.mean()


@wrong("trimming_bounds", "NaNs", 0, mistake="nans-kept")
def bounds_with_the_nans(y, d):
    return gap(y, d), gap(y, d)


# Exercise 6


def stepwise(
    multipliers=lambda m: np.arange(m, 0, -1),
    running=np.maximum.accumulate,
    cap=1,
    back=np.argsort,
    order=np.argsort,
):
    def adjust(p):
        values = np.minimum(running(p[order(p)] * multipliers(len(p))), cap)
        return values[back(order(p))]

    return adjust


def bad_holm(says, score, mistake, **parts):
    return wrong("holm", says, score, mistake=mistake)(stepwise(**parts))


def from_the_top(values):
    return np.minimum.accumulate(values[::-1])[::-1]


def in_place(values):
    return np.arange(len(values))


holm_by_ranks = right("holm")(stepwise())


@right("holm")
def holm_by_counting(p):
    return [min(1, max(q * sum(r >= q for r in p) for q in p if q <= own)) for own in p]


@right("holm")
def holm_by_pandas(p):
    ordered = pd.Series(p).sort_values()
    return (ordered * range(len(p), 0, -1)).cummax().clip(upper=1).sort_index()


@wrong("holm", "rules out", 0)
def holm_by_the_library(p):
    return multipletests(p, method="holm-sidak")[1]


@wrong("holm", "given", 0, mistake="not-adjusted")
def holm_unchanged(p):
    return p


@wrong("holm", "Šidák's, which assumes", 0, mistake="another-method")
def sidak(p):
    return 1 - (1 - p) ** len(p)


@wrong("holm", "Holm and Šidák", 0, mistake="another-method")
def holm_sidak(p):
    powers = 1 - (1 - np.sort(p)) ** np.arange(len(p), 0, -1)
    return np.maximum.accumulate(powers)[np.argsort(np.argsort(p))]


@wrong("holm", "Benjamini", 0, mistake="another-method")
def benjamini_hochberg(p):
    return stats.false_discovery_control(p)


@wrong("holm", "given order", 0.5, mistake="maximum-in-given-order")
def holm_maximum_last(p):
    return np.maximum.accumulate(stepwise(running=np.array)(p))


@wrong("holm", "decisions", 0, mistake="decisions")
def holm_decisions(p):
    return stepwise()(p) <= 0.05


def by_rank(method):
    def adjust(p):
        products = p * (len(p) + 1 - stats.rankdata(p, method))
        return np.minimum([products[p <= own].max() for own in p], 1)

    return adjust


holm_lowest_rank = right("holm")(by_rank("min"))
holm_average_rank = wrong("holm", "tied", 1.5, mistake="ties")(by_rank("average"))
holm_dense_rank = wrong("holm", "tied", 1.5, mistake="ties")(by_rank("dense"))


@wrong("holm", "changes its argument", 2.5, mistake="changes-argument")
def holm_in_place(p):
    p[:] = stepwise()(p)
    return p


@wrong("holm", "shape", 1.5)
def holm_squeezed(p):
    return stepwise()(p).squeeze()


bonferroni = bad_holm("Bonferroni", 0, "another-method", multipliers=lambda m: m)
hochberg = bad_holm("Hochberg's, which takes", 0, "another-method", running=from_the_top)
holm_uncapped = bad_holm("above 1", 1.5, "no-cap", cap=np.inf)
holm_products = bad_holm("running maximum", 0.5, "no-running-maximum", running=np.array)
holm_sorted = bad_holm("still sorted", 1, "left-sorted", back=in_place)
holm_sorted_twice = bad_holm("second time", 1, "sorted-twice", back=np.array)
holm_never_sorted = bad_holm("as if", 0, "not-sorted", order=in_place)
holm_upwards = bad_holm(
    "1 up to m", 0, "multipliers-reversed", multipliers=lambda m: np.arange(1, m + 1)
)
holm_one_fewer = bad_holm(
    "off by one", 0.5, "multipliers-off-by-one", multipliers=lambda m: np.arange(m)[::-1]
)
holm_one_more = bad_holm(
    "off by one", 0.5, "multipliers-off-by-one", multipliers=lambda m: np.arange(m + 1, 1, -1)
)
holm_one_neighbour = bad_holm(
    "the one before", 0.5, "one-neighbour", running=lambda v: np.maximum(v, np.append(0, v[:-1]))
)

# Exercise 7


def t_paths(looks, rng, n_sims):
    return rng.normal(size=(n_sims, looks[-1])).cumsum(axis=1)[:, looks - 1] / np.sqrt(looks)


def peeking(summary=lambda t: abs(t).max(axis=1), level=lambda alpha: 1 - alpha, paths=t_paths):
    return lambda looks, alpha, rng, n: np.quantile(summary(paths(looks, rng, n)), level(alpha))


def bad_threshold(says, score, mistake, **parts):
    return wrong("peeking_threshold", says, score, mistake=mistake)(peeking(**parts))


threshold_from_each_observation = right("peeking_threshold")(peeking())


@right("peeking_threshold")
def threshold_on_a_grid(looks, alpha, rng, n_sims):
    correlation = np.sqrt(np.minimum.outer(looks, looks) / np.maximum.outer(looks, looks))
    largest = abs(rng.multivariate_normal(np.zeros(len(looks)), correlation, n_sims)).max(axis=1)
    return next(c for c in np.arange(0, 6, 0.005) if np.mean(largest > c) <= alpha)


@wrong("peeking_threshold", "unrelated", 0, mistake="looks-unrelated")
def threshold_by_bonferroni(looks, alpha, rng, n_sims):
    return stats.norm.isf(alpha / 2 / len(looks))


threshold_signed = bad_threshold("one tail", 0, "one-tail", summary=lambda t: t.max(axis=1))
threshold_halved = bad_threshold("half", 0, "alpha-halved", level=lambda alpha: 1 - alpha / 2)
threshold_low = bad_threshold("wrong end", 0, "wrong-end", level=lambda alpha: alpha)
threshold_at_5 = bad_threshold("5% level", 0, "alpha-ignored", level=lambda alpha: 0.95)
threshold_pooled = bad_threshold("one look", 0, "one-look", summary=abs)
threshold_of_sums = bad_threshold(
    "SD of 1", 0, "not-standardised", paths=lambda at, rng, n: t_paths(at, rng, n) * np.sqrt(at)
)
threshold_afresh = bad_threshold(
    "unrelated", 0, "looks-unrelated", paths=lambda at, rng, n: rng.normal(size=(n, len(at)))
)
threshold_evenly = bad_threshold(
    "when", 1, "spacing-ignored", paths=lambda at, rng, n: t_paths(in_place(at) + 1, rng, n)
)
threshold_own_count = bad_threshold(
    "`n_sims`", 1, "n-sims-ignored", paths=lambda at, rng, n: t_paths(at, rng, 20_000)
)
threshold_of_means = bad_threshold(
    "take the mean", 0, "mean-for-t", paths=lambda at, rng, n: t_paths(at, rng, n) / np.sqrt(at)
)
threshold_by_percentile = bad_threshold(
    "percentile", 0, "percentile-of-a-share", level=lambda alpha: (1 - alpha) / 100
)
threshold_at_every_n = bad_threshold(
    "every observation",
    0,
    "every-observation",
    paths=lambda at, rng, n: t_paths(np.arange(at[-1]) + 1, rng, n),
)
threshold_absolute_last = bad_threshold(
    "before the maximum", 0, "maximum-before-absolute", summary=lambda t: abs(t.max(axis=1))
)

# Exercise 8


def two_arms(star):
    return star[star["class_type"] != "regular_with_aide"]


def star_rows(star, row):
    table = {}
    for subject in ["math", "reading"]:
        for lunch, pupils in star.groupby("free_lunch"):
            used = pupils[pupils[subject].notna()]
            used = used.assign(y=used[subject], small=1.0 * (used["class_type"] == "small"))
            table[f"{subject}, {'free' if lunch else 'paid'} lunch"] = [len(used), *row(used)]
    return pd.DataFrame(table, index=["pupils", "control_mean", "effect", "se"]).T


def demeaned(used):
    y, d = (used[c] - used.groupby("school")[c].transform("mean") for c in ("y", "small"))
    effect = y @ d / (d @ d)
    sums = (d * (y - effect * d)).groupby(used["school"]).sum()
    return used["y"][used["small"] == 0].mean(), effect, np.sqrt(sums @ sums) / (d @ d)


def fitted(formula="y ~ small + C(school)", mean=None, sign=1, cov_type="cluster"):
    def row(used):
        options = {"groups": used["school"]} if cov_type == "cluster" else None
        fit = smf.ols(formula, used).fit(cov_type=cov_type, cov_kwds=options)
        level = mean(used, fit) if mean else used["y"][used["small"] == 0].mean()
        return level, sign * fit.params["small"], fit.bse["small"]

    return lambda star: star_rows(two_arms(star), row)


def bad_rows(says, mistake, clean):
    return wrong("star_table", says, 0, mistake=mistake)(lambda s: star_rows(clean(s), demeaned))


def bad_fit(says, mistake, **options):
    return wrong("star_table", says, 1, mistake=mistake)(fitted(**options))


@right("star_table")
def star_by_demeaning(star):
    return star_rows(two_arms(star), demeaned).assign(note="extra").iloc[:, ::-1]


@wrong("star_table", "`.T`", 0, mistake="transposed")
def star_transposed(star):
    return star_rows(two_arms(star), demeaned).T


@wrong("star_table", 'no column labelled "se"', 0)
def star_mislabelled(star):
    return star_rows(two_arms(star), demeaned).rename(columns={"se": "SE"})


star_with_aides = bad_rows("third arm", "aides-kept", lambda s: s)
star_unique = bad_rows("repeat", "repeats-dropped", lambda s: two_arms(s).drop_duplicates())
star_complete = bad_rows("does not use", "dropped-too-many", lambda s: two_arms(s).dropna())
star_both_scores = bad_rows(
    "does not use", "dropped-too-many", lambda s: two_arms(s).dropna(subset=["reading", "math"])
)
star_unknown_as_paid = bad_rows(
    "is missing", "unknown-lunch-kept", lambda s: two_arms(s).fillna({"free_lunch": 0})
)
star_filled = bad_rows(
    "no score", "unscored-counted", lambda s: two_arms(s).fillna({"reading": 437, "math": 485})
)
star_robust = bad_fit("Cluster", "not-clustered", cov_type="HC1")
star_classical = bad_fit("Cluster", "not-clustered", cov_type="nonrobust")
star_across_schools = bad_fit("own lottery", "no-school-dummies", formula="y ~ small")
star_school_slope = bad_fit("label", "school-as-number", formula="y ~ small + school")
star_reversed = bad_fit("marks the regular", "regular-minus-small", sign=-1)
star_intercept = bad_fit("intercept", "intercept-as-mean", mean=lambda _, fit: fit.params.iloc[0])
star_overall = bad_fit("includes", "mean-of-both-arms", mean=lambda used, _: used["y"].mean())


@wrong("star_table", "`dropna`", 0, mistake="drops-carried-over")
def star_dropped_in_turn(star):
    star = star.assign(math=star["math"].where(star["reading"].notna()))
    return star_rows(two_arms(star), demeaned)


def with_column(name, values):
    def table(star):
        result = star_rows(two_arms(star), demeaned)
        return result.assign(**{name: values(two_arms(star))})

    return table


def each_row(summary):
    return lambda star: star_rows(star, lambda used: [summary(used)] * 3)["se"]


def small_mean(used):
    return used["y"][used["small"] == 1].mean()


def by_subject(star, summary):
    labels = star_rows(star, demeaned).index
    return [summary(star[label.split(",")[0]]) for label in labels]


def by_position(used):
    fit = smf.ols("y ~ small + C(school)", used)
    fit = fit.fit(cov_type="cluster", cov_kwds={"groups": used["school"]})
    return demeaned(used)[0], fit.params.iloc[1], fit.bse.iloc[1]


star_reading_twice = bad_rows(
    "typed", "one-subject", lambda s: two_arms(s).assign(math=s["reading"])
)
star_lunch_swapped = bad_rows(
    "wrong way", "lunch-swapped", lambda s: two_arms(s).assign(free_lunch=1 - s["free_lunch"])
)
star_small_counted = wrong("star_table", "Count both", 0, mistake="one-arm-counted")(
    with_column("pupils", each_row(lambda used: used["small"].sum()))
)
star_all_lunches = wrong("star_table", "both lunch", 0, mistake="lunch-ignored")(
    with_column("pupils", lambda s: by_subject(s, pd.Series.count))
)
star_treated_mean = wrong("star_table", "regular ones", 1, mistake="mean-of-treated")(
    with_column("control_mean", each_row(small_mean))
)
star_one_mean = wrong("star_table", "both lunch", 1, mistake="mean-of-both-groups")(
    with_column(
        "control_mean", lambda s: by_subject(s, lambda y: y[s["class_type"] == "regular"].mean())
    )
)
star_plain_gap = wrong("star_table", "plain", 1, mistake="plain-difference")(
    with_column("effect", each_row(lambda used: gap(used["y"], used["small"])))
)
star_by_position = wrong("star_table", "by its name", 1, mistake="coefficient-by-position")(
    lambda star: star_rows(two_arms(star), by_position)
)


def last_row_apart(n, rng):
    return np.append(rng.permutation(n - n % 2) % 2, rng.integers(2, size=n % 2))


coin_for_the_last_row = bad_lottery("odd one", 0.5, "odd-row-fixed", last_row_apart)


@wrong("star_table", score=1, mistake="variance-for-se")
def star_with_variances(star):
    return star_rows(two_arms(star), demeaned).eval("se = se**2")


@wrong("star_table", score=1, mistake="aides-in-control-mean")
def star_with_aides_in_the_mean(star):
    means = each_row(lambda used: used["y"][used["small"] == 0].mean())
    return star_rows(two_arms(star), demeaned).assign(control_mean=means(star))


@wrong("difference_in_means", "absolute value", 0, mistake="sign-lost")
def difference_in_size(y, d):
    return abs(gap(y, d)), welch(y, d)


@wrong("adjusted_effect", "absolute value", 0, mistake="sign-lost")
def adjusted_in_size(y, d, X):
    return abs(gains(y, d, X, X))


@wrong("adjusted_effect", "its own arm alone", 0, mistake="against-observed")
def adjusted_with_one_fit_on_everybody(y, d, X):
    one, zero = LinearRegression().fit(X[d == 1], y[d == 1]), LinearRegression().fit(X, y)
    return np.mean(one.predict(X) - zero.predict(X))


def last_rows(n, rng):
    return np.isin(range(n), rng.permutation(n)[-((n + rng.integers(2)) // 2) :])


blocks_cut_from_the_end = bad_lottery("`[-k:]`", 0.5, "single-row-fixed", last_rows)


@wrong("trimming_bounds", score=0)
def bounds_of_positive_outcomes(y, d):
    return trimming()(np.where(y > 0, y, np.nan), d)


threshold_below_zero = bad_threshold(
    "upper end", 0, "percentile-of-a-share", summary=lambda t: t.max(axis=1), level=lambda a: a
)
