import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from linearmodels.iv import IV2SLS
from scipy import optimize, stats
from sklearn.linear_model import LinearRegression

from answers import right, wrong
from simfirst import datasets

# binned_plot


def finished(ax, cutoff):
    ax.axvline(cutoff)
    ax.set(xlabel="x", ylabel="y")
    return ax


def drawn(places, heights, cutoff):
    ax = plt.subplots()[1]
    ax.scatter(places, heights)
    return finished(ax, cutoff)


def by_number(x, y, number, statistic="mean"):
    return pd.Series(x).groupby(number).mean(), pd.Series(y).groupby(number).agg(statistic)


def means(x, y, cutoff, width, statistic="mean"):
    return by_number(x, y, (x - cutoff) // width, statistic)


@right("binned_plot")
def plot_over_the_rows_with_fitted_lines(x, y, cutoff, width):
    plt.plot(x, y, ".")
    for place, height in zip(*means(x, y, cutoff, width)):
        plt.plot(place, height, "o")
    for side in (x < cutoff, x >= cutoff):
        grid = np.linspace(x[side].min(), x[side].max())
        plt.plot(grid, np.polyval(np.polyfit(x[side], y[side], 1), grid))
    plt.plot([cutoff, cutoff], plt.ylim())
    plt.xlabel("x")
    plt.ylabel("y")
    return plt.gca()


@right("binned_plot")
def plot_by_pandas_with_error_bars(x, y, cutoff, width):
    bins = pd.cut(x, cutoff + width * np.arange(-50, 50), right=False)
    table = pd.Series(y).groupby(bins, observed=False).agg(["mean", "sem"])
    table.index = [each.mid for each in table.index]
    ax = table.plot(y="mean", yerr="sem", marker="o", xlabel="x", ylabel="y")
    ax.vlines(cutoff, y.min(), y.max())
    return ax.figure


@right("binned_plot")
def plot_of_short_lines(x, y, cutoff, width):
    heights = means(x, y, cutoff, width)[1]
    starts = cutoff + width * heights.index
    ax = plt.subplots()[1]
    ax.hlines(heights, starts, starts + width)
    return finished(ax, cutoff)


@right("binned_plot")
def plot_of_bars(x, y, cutoff, width):
    heights = means(x, y, cutoff, width)[1].round(2)
    ax = plt.subplots()[1]
    ax.bar(cutoff + width * heights.index, heights, width, align="edge")
    return finished(ax, cutoff)


@wrong("binned_plot", "straddles", 0, mistake="straddles")
def plot_from_the_smallest_value(x, y, cutoff, width):
    return drawn(*by_number(x, y, (x - x.min()) // width), cutoff)


@wrong("binned_plot", "straddles", 0, mistake="straddles")
def plot_rounded_towards_zero(x, y, cutoff, width):
    return drawn(*by_number(x, y, ((x - cutoff) / width).astype(int)), cutoff)


@wrong("binned_plot", "right edge", 1.5, mistake="right-edge-included")
def plot_with_right_edges(x, y, cutoff, width):
    return drawn(*by_number(x, y, np.ceil((x - cutoff) / width)), cutoff)


@wrong("binned_plot", "units of `x`", 1, mistake="centred-axis")
def plot_centred(x, y, cutoff, width):
    return drawn(*means(x - cutoff, y, 0, width), 0)


@wrong("binned_plot", "middle", 1, mistake="misplaced")
def plot_at_left_edges(x, y, cutoff, width):
    heights = means(x, y, cutoff, width)[1]
    return drawn(cutoff + width * heights.index, heights, cutoff)


@wrong("binned_plot", "outermost", 2, mistake="end-bin")
def plot_with_a_closed_last_bin(x, y, cutoff, width):
    first, last = np.floor((x.min() - cutoff) / width), np.ceil((x.max() - cutoff) / width)
    edges = cutoff + width * np.arange(first, last + 1)
    return drawn(edges[1:] - width / 2, stats.binned_statistic(x, y, bins=edges)[0], cutoff)


@wrong("binned_plot", "every row", 0, mistake="raw-rows")
def plot_of_the_rows(x, y, cutoff, width):
    return drawn(x, y, cutoff)


@wrong("binned_plot", "medians", 0, mistake="medians")
def plot_of_medians(x, y, cutoff, width):
    return drawn(*means(x, y, cutoff, width, "median"), cutoff)


@wrong("binned_plot", "no rows", 1.5, mistake="empty-bin-drawn")
def plot_with_zeros(x, y, cutoff, width):
    heights = means(x, y, cutoff, width)[1]
    numbers = np.arange(heights.index.min(), heights.index.max() + 1)
    return drawn(cutoff + width * (numbers + 0.5), heights.reindex(numbers, fill_value=0), cutoff)


@wrong("binned_plot", "vertical line", 2.5, mistake="no-cutoff-line")
def plot_with_a_line_at_zero(x, y, cutoff, width):
    return drawn(*means(x, y, cutoff, width), 0)


@wrong("binned_plot", "label", 2.5, mistake="no-labels")
def plot_without_a_label(x, y, cutoff, width):
    ax = drawn(*means(x, y, cutoff, width), cutoff)
    ax.set_ylabel("")
    return ax


# local_jump


def triangle(u):
    return np.maximum(1 - np.abs(u), 0)


def solved(columns, y, k):
    X = np.column_stack(columns).astype(float)
    return np.linalg.solve(X.T * k @ X, X.T * k @ y)


def height(u, y, k, degree=1):
    return solved([u**power for power in range(degree + 1)], y, k)[0]


def jump(x, y, cutoff, bandwidth, kernel=triangle, degree=1, sides=(np.less, np.greater_equal)):
    u = (x - cutoff) / bandwidth
    below, above = (height(u, y, kernel(u) * side(u, 0), degree) for side in sides)
    return above - below


def interacted(x, y, cutoff, bandwidth):
    above, centred = x >= cutoff, x - cutoff
    return [above, centred * above, centred, centred**0], y, triangle(centred / bandwidth)


@right("local_jump")
def jump_by_formula(x, y, cutoff, bandwidth):
    table = pd.DataFrame({"x": x - cutoff, "y": y, "z": (x >= cutoff).astype(int)})
    return smf.wls("y ~ z * x", table, weights=triangle(table["x"] / bandwidth)).fit().params["z"]


@right("local_jump")
def jump_by_scikit_learn_without_centring(x, y, cutoff, bandwidth):
    k, heights = bandwidth - np.abs(x - cutoff), []
    for side in (x < cutoff, x >= cutoff):
        rows = side & (k > 0)
        heights.append(LinearRegression().fit(x[rows, None], y[rows], k[rows]).predict([[cutoff]]))
    return heights[1] - heights[0]


@right("local_jump")
def jump_by_an_optimiser(*args):
    columns, y, k = interacted(*args)
    X = np.column_stack(columns)
    return optimize.minimize(lambda b: k @ (y - X @ b) ** 2, np.zeros(4)).x[0]


@right("local_jump")
def jump_by_normal_equations_without_centring(x, y, cutoff, bandwidth):
    above = x >= cutoff
    b = solved([above, x * above, x, x**0], y, triangle((x - cutoff) / bandwidth))
    return float(b[0] + b[1] * cutoff)


@wrong("local_jump", "count equally", 0.5, mistake="uniform-weights")
def jump_unweighted(*args):
    return jump(*args, kernel=lambda u: np.abs(u) <= 1)


@wrong("local_jump", "square root", 1, mistake="weights-squared")
def jump_with_the_kernel_as_polyfits_w(x, y, cutoff, bandwidth):
    u = (x - cutoff) / bandwidth
    below, above = (np.polyfit(u[s], y[s], 1, w=triangle(u[s]))[1] for s in (u < 0, u >= 0))
    return above - below


@wrong("local_jump", "as they are", 1, mistake="weights-rooted")
def jump_with_roots_for_statsmodels(*args):
    columns, y, k = interacted(*args)
    return sm.WLS(y, np.column_stack(columns), np.sqrt(k)).fit().params[0]


@wrong("local_jump", "Epanechnikov", 0.5, mistake="epanechnikov")
def jump_with_a_curved_kernel(*args):
    return jump(*args, kernel=lambda u: 0.75 * np.maximum(1 - u**2, 0))


@wrong("local_jump", "absolute value", 0, mistake="no-absolute-value")
def jump_with_signed_distances(*args):
    return jump(*args, kernel=lambda u: (1 - u) * (np.abs(u) <= 1))


@wrong("local_jump", "absolute value", 0, mistake="no-absolute-value")
def jump_with_signed_distances_and_no_window(*args):
    return jump(*args, kernel=lambda u: np.maximum(1 - u, 0))


@wrong("local_jump", "half", 0, mistake="half-bandwidth")
def jump_in_half_the_window(x, y, cutoff, bandwidth):
    return jump(x, y, cutoff, bandwidth / 2)


@wrong("local_jump", "must be zero", 1, mistake="rows-outside")
def jump_with_negative_weights(*args):
    return jump(*args, kernel=lambda u: 1 - np.abs(u))


@wrong("local_jump", "must be zero", 1, mistake="rows-outside")
def jump_with_roots_of_negative_weights(*args):
    return jump(*args, kernel=lambda u: np.sqrt(1 - np.abs(u)) ** 2)


@wrong("local_jump", "exactly at the cutoff", 2, mistake="cutoff-rows")
def jump_with_ties_below(*args):
    return jump(*args, sides=(np.less_equal, np.greater))


@wrong("local_jump", "exactly at the cutoff", 2, mistake="cutoff-rows")
def jump_with_ties_dropped(*args):
    return jump(*args, sides=(np.less, np.greater))


@wrong("local_jump", "exactly at the cutoff", 2, mistake="cutoff-rows")
def jump_with_ties_on_both_sides(*args):
    return jump(*args, sides=(np.less_equal, np.greater_equal))


@wrong("local_jump", "treated minus untreated", 1, mistake="left-minus-right")
def jump_backwards(*args):
    return -jump(*args)


@wrong("local_jump", "means", 0, mistake="local-means")
def jump_in_means(*args):
    return jump(*args, degree=0)


@wrong("local_jump", "one slope", 0.5, mistake="one-slope")
def jump_with_one_slope(*args):
    (above, _, centred, one), y, k = interacted(*args)
    return solved([above, centred, one], y, k)[0]


@wrong("local_jump", "x = 0", 0.5, mistake="not-centred")
def jump_at_zero(x, y, cutoff, bandwidth):
    above = x >= cutoff
    return solved([above, x * above, x, x**0], y, triangle((x - cutoff) / bandwidth))[0]


@wrong("local_jump", "slopes", 0, mistake="slopes")
def jump_in_slopes(*args):
    return solved(*interacted(*args))[1]


@wrong("local_jump", "integers", 2, mistake="integers")
def jump_with_weights_shaped_like_x(x, y, cutoff, bandwidth):
    k = np.zeros_like(x)
    k[:] = triangle((x - cutoff) / bandwidth)
    return jump(x, y, cutoff, bandwidth, kernel=lambda _: k)


@wrong("local_jump", score=0)
def jump_as_if_sorted(x, y, cutoff, bandwidth):
    return jump(np.sort(x), y, cutoff, bandwidth)


@wrong("local_jump", score=0)
def jump_with_the_farthest_row_as_bandwidth(x, y, cutoff, bandwidth):
    return jump(x, y, cutoff, min(bandwidth, np.abs(x - cutoff).max()))


@wrong("local_jump", score=2)
def jump_with_each_score_once(x, y, cutoff, bandwidth):
    merged = pd.Series(y).groupby(x).mean()
    return jump(merged.index.to_numpy(), merged.to_numpy(), cutoff, bandwidth)


# jump_weights


def implied(x, cutoff, bandwidth, degree, **options):
    return jump(x, np.eye(len(x)), cutoff, bandwidth, degree=degree, **options)


@right("jump_weights")
def weights_by_one_row_at_a_time(x, cutoff, bandwidth, degree):
    return [jump(x, y, cutoff, bandwidth, degree=degree) for y in np.eye(len(x))]


@wrong("jump_weights", "the kernel", 0, mistake="kernel-itself")
def weights_of_the_kernel(x, cutoff, bandwidth, degree):
    return triangle((x - cutoff) / bandwidth)


@wrong("jump_weights", "subtracted", 0.5, mistake="heights-added")
def weights_of_a_sum(x, cutoff, bandwidth, degree):
    return implied(x, cutoff, bandwidth, degree) * np.where(x < cutoff, -1, 1)


@wrong("jump_weights", "degree 1", 1, mistake="other-degree")
def weights_always_of_lines(x, cutoff, bandwidth, degree):
    return implied(x, cutoff, bandwidth, 1)


@wrong("jump_weights", "highest power", 0, mistake="highest-power")
def weights_with_falling_powers(x, cutoff, bandwidth, degree):
    powers, root = np.vander(x - cutoff, degree + 1), np.sqrt(triangle((x - cutoff) / bandwidth))
    X = np.hstack([powers * (x >= cutoff)[:, None], powers])
    return np.linalg.pinv(X * root[:, None])[0] * root


@wrong("jump_weights", "weight of 0", 0, mistake="window-only")
def weights_of_the_window(x, cutoff, bandwidth, degree):
    return implied(x[np.abs(x - cutoff) < bandwidth], cutoff, bandwidth, degree)


@wrong("jump_weights", "another order", 0, mistake="other-order")
def weights_sorted(x, *args):
    return implied(np.sort(x), *args)


@wrong("jump_weights", "exactly at the cutoff", 1, mistake="cutoff-rows")
def weights_with_ties_below(*args):
    return implied(*args, sides=(np.less_equal, np.greater))


# honest_interval


def folded(bias, sd):
    return sd * np.sqrt(stats.ncx2.ppf(0.95, 1, (bias / sd) ** 2))


def interval(x, y, W, sigma, bound, margin=folded, choose=folded, bend=np.abs):
    sd, bias = sigma * np.linalg.norm(W, axis=1), bound / 2 * np.abs(W @ (x * bend(x)))
    row = np.argmin(choose(bias, sd))
    return W[row] @ y + margin(bias, sd)[row] * np.array([-1, 1])


@right("honest_interval")
def interval_by_the_folded_normal(*args):
    return interval(*args, margin=lambda bias, sd: stats.foldnorm.ppf(0.95, bias / sd, scale=sd))


@right("honest_interval")
def interval_by_a_root(x, y, W, sigma, bound):
    def excess(t, b):
        return stats.norm.cdf(t - b) - stats.norm.cdf(-t - b) - 0.95

    found = []
    for w in W:
        sd = sigma * np.sqrt(w @ w)
        bias = bound / 2 * sum(abs(w[side] @ x[side] ** 2) for side in (x < 0, x >= 0))
        margin = sd * optimize.brentq(excess, 0, bias / sd + 3, args=bias / sd)
        found.append([w @ y - margin, w @ y + margin])
    return min(found, key=np.ptp)


@wrong("honest_interval", "no allowance", 0, mistake="bias-ignored")
def interval_as_usual(*args):
    return interval(*args, margin=lambda bias, sd: 1.96 * sd)


@wrong("honest_interval", "too wide", 1, mistake="bias-added")
def interval_with_the_bias_added(*args):
    return interval(*args, margin=lambda bias, sd: bias + 1.96 * sd)


@wrong("honest_interval", "twice", 1, mistake="no-half")
def interval_without_the_half(x, y, W, sigma, bound):
    return interval(x, y, W, sigma, 2 * bound)


@wrong("honest_interval", "cancel", 0.5, mistake="same-bend")
def interval_for_a_parabola(*args):
    return interval(*args, bend=lambda x: x)


@wrong("honest_interval", "ignores the bias", 2, mistake="smallest-spread")
def interval_of_the_widest_bandwidth(*args):
    return interval(*args, choose=lambda bias, sd: sd)


@wrong("honest_interval", "mean squared error", 2.5, mistake="smallest-mse")
def interval_of_the_most_accurate(*args):
    return interval(*args, choose=np.hypot)


@wrong("honest_interval", "not 95%", 0, mistake="one-tail")
def interval_with_one_tail(*args):
    return interval(*args, margin=lambda bias, sd: bias + 1.645 * sd)


@wrong("honest_interval", "shorter", 2, mistake="first-row")
def interval_of_the_first_row(x, y, W, sigma, bound):
    return interval(x, y, W[:1], sigma, bound)


# density_test


def counted(x, cutoff, width, n_bins):
    starts = cutoff + width * np.arange(-n_bins, n_bins)
    counts = np.array([np.sum((start <= x) & (x < start + width)) for start in starts])
    return (np.arange(-n_bins, n_bins) + 0.5) / n_bins, counts / width, width * n_bins


def ends(u, f, kernel=triangle, degree=1):
    return np.array([height(u, f, kernel(u) * side, degree) for side in (u < 0, u >= 0)])


def mccrary(u, f, h, **options):
    below, above = ends(u, f, **options)
    return np.log(above / below), np.sqrt(24 / 5 / h * (1 / above + 1 / below))


@right("density_test")
def density_by_a_loop(*args):
    return list(mccrary(*counted(*args)))


@wrong("density_test", "totals", 0, mistake="totals")
def density_of_totals(*args):
    return mccrary(*counted(*args), kernel=np.ones_like, degree=0)


@wrong("density_test", "count equally", 0.5, mistake="uniform-weights")
def density_unweighted(*args):
    return mccrary(*counted(*args), kernel=np.ones_like)


@wrong("density_test", "square root", 1, mistake="weights-squared")
def density_with_squares(*args):
    return mccrary(*counted(*args), kernel=lambda u: triangle(u) ** 2)


@wrong("density_test", "logarithm", 0.5, mistake="no-logarithm")
def density_as_a_difference(*args):
    u, f, h = counted(*args)
    return np.diff(ends(u, f))[0], mccrary(u, f, h)[1]


@wrong("density_test", "only at the end", 0, mistake="logarithms-first")
def density_of_logarithms(*args):
    u, f, h = counted(*args)
    return np.diff(ends(u, np.log(f)))[0], mccrary(u, f, h)[1]


@wrong("density_test", "middle", 0.5, mistake="left-edges")
def density_at_left_edges(x, cutoff, width, n_bins):
    u, f, h = counted(x, cutoff, width, n_bins)
    return mccrary(np.arange(-n_bins, n_bins) / n_bins, f, h)


@wrong("density_test", "empty bin", 1, mistake="empty-bin-dropped")
def density_of_filled_bins(*args):
    u, f, h = counted(*args)
    return mccrary(u[f > 0], f[f > 0], h)


@wrong("density_test", "Divide", 1.5, mistake="rows-per-bin")
def density_in_counts(x, cutoff, width, n_bins):
    u, f, h = counted(x, cutoff, width, n_bins)
    return mccrary(u, f * width, h)


@wrong("density_test", "shares", 1.5, mistake="shares")
def density_in_shares(x, *args):
    u, f, h = counted(x, *args)
    return mccrary(u, f / len(x), h)


@wrong("density_test", "one bin", 1.5, mistake="width-as-bandwidth")
def density_with_one_width(x, cutoff, width, n_bins):
    return mccrary(*counted(x, cutoff, width, n_bins)[:2], width)


@wrong("density_test", "on an edge", 2.5, mistake="rows-on-edges")
def density_by_histogram(x, cutoff, width, n_bins):
    u, _, h = counted(x, cutoff, width, n_bins)
    return mccrary(u, np.histogram(x, 2 * n_bins, (cutoff - h, cutoff + h))[0] / width, h)


# placebo_jumps


def placebos(x, y, fakes, estimate, rows):
    return [estimate(x[rows(fake)], y[rows(fake)], fake) for fake in fakes]


@right("placebo_jumps")
def placebos_centred_and_by_keyword(x, y, cutoff, fakes, estimate):
    table = pd.DataFrame({"x": x, "y": y})
    sides = [table[table["x"].ge(cutoff) == (fake > cutoff)] for fake in fakes]
    return pd.Series(estimate(x=s["x"] - f, y=s["y"], cutoff=0) for s, f in zip(sides, fakes))


@wrong("placebo_jumps", "both sides", 0, mistake="both-sides")
def placebos_on_all_rows(x, y, cutoff, fakes, estimate):
    return [estimate(x, y, fake) for fake in fakes]


@wrong("placebo_jumps", "upper side only", 1, mistake="cutoff-rows")
def placebos_without_ties(x, y, cutoff, fakes, estimate):
    return placebos(x, y, fakes, estimate, lambda fake: (x - cutoff) * (fake - cutoff) > 0)


@wrong("placebo_jumps", "upper side only", 1, mistake="cutoff-rows")
def placebos_with_ties_on_both_sides(x, y, cutoff, fakes, estimate):
    return placebos(x, y, fakes, estimate, lambda fake: (x - cutoff) * (fake - cutoff) >= 0)


@wrong("placebo_jumps", "its own bandwidth", 1, mistake="own-window")
def placebos_in_a_window(x, y, cutoff, fakes, estimate):
    def rows(fake):
        return ((x < cutoff) == (fake < cutoff)) & (np.abs(x - fake) <= 5)

    return placebos(x, y, fakes, estimate, rows)


@wrong("placebo_jumps", "same side", 0, mistake="one-side")
def placebos_on_the_untreated(x, y, cutoff, fakes, estimate):
    return placebos(x, y, fakes, estimate, lambda fake: x < cutoff)


@wrong("placebo_jumps", "another order", 0, mistake="other-order")
def placebos_sorted(x, y, cutoff, fakes, estimate):
    return placebos(x, y, sorted(fakes), estimate, lambda fake: (x < cutoff) == (fake < cutoff))


@wrong("placebo_jumps", "same rows", 0)
def placebos_with_all_of_y(x, y, cutoff, fakes, estimate):
    return [estimate(x[x < cutoff], y, fake) for fake in fakes]


# fuzzy_jump


def two_stages(x, y, d, cutoff, bandwidth, kernel=triangle, slopes=2, instrumented=True, **options):
    u = (x - cutoff) / bandwidth
    k, above = kernel(u), 1.0 * (u >= 0)
    rows, controls = k > 0, np.column_stack([u**0, u, u * above][: slopes + 1])
    instrument = above if instrumented else d
    model = IV2SLS(y[rows], controls[rows], d[rows], instrument[rows], weights=k[rows])
    fit = model.fit(**options)
    first = sm.WLS(d[rows], np.c_[above, controls][rows], k[rows])
    return fit.params.iloc[-1], fit.std_errors.iloc[-1], first.fit(cov_type="HC1").tvalues[0] ** 2


def by_hand(x, y, d, cutoff, bandwidth, residual_uses_d=True, cov_type="HC0"):
    columns, _, k = interacted(x, y, cutoff, bandwidth)
    X = np.column_stack(columns)[k > 0]
    y, d, k = y[k > 0], d[k > 0], k[k > 0]
    first = sm.WLS(d, X, k).fit(cov_type=cov_type)
    estimate = sm.WLS(y, X, k).fit().params[0] / first.params[0]
    rest = sm.WLS(y - residual_uses_d * estimate * d, X, k).fit(cov_type="HC0")
    return estimate, rest.bse[0] / abs(first.params[0]), first.tvalues[0] ** 2


@right("fuzzy_jump")
def fuzzy_with_a_correction_for_small_samples(*args):
    return two_stages(*args, debiased=True)


@right("fuzzy_jump")
def fuzzy_by_hand(*args):
    return np.array(by_hand(*args))


@right("fuzzy_jump")
def fuzzy_by_formula_and_diagnostics(x, y, d, cutoff, bandwidth):
    table = pd.DataFrame({"x": x - cutoff, "y": y, "d": d, "z": 1 * (x >= cutoff)})
    table = table[table["x"].abs() < bandwidth]
    weights = bandwidth - table["x"].abs()
    fit = IV2SLS.from_formula("y ~ 1 + x + x:z + [d ~ z]", table, weights=weights).fit()
    return fit.params["d"], fit.std_errors["d"], fit.first_stage.diagnostics.loc["d", "f.stat"]


@wrong("fuzzy_jump", "reduced form", 0, mistake="reduced-form")
def fuzzy_undivided(x, y, d, *window):
    return jump(x, y, *window), 1, 1


@wrong("fuzzy_jump", score=0)
def fuzzy_with_a_fixed_bandwidth(x, y, d, cutoff, bandwidth):
    return by_hand(x, y, d, cutoff, 6)


@wrong("fuzzy_jump", "people chose", 0, mistake="ols")
def fuzzy_by_least_squares(*args):
    return two_stages(*args, instrumented=False)


@wrong("fuzzy_jump", "count equally", 0.5, mistake="uniform-weights")
def fuzzy_unweighted(*args):
    return two_stages(*args, kernel=lambda u: 1.0 * (np.abs(u) <= 1))


@wrong("fuzzy_jump", "square root", 0, mistake="weights-squared")
def fuzzy_with_squares(*args):
    return two_stages(*args, kernel=lambda u: triangle(u) ** 2)


@wrong("fuzzy_jump", "one slope", 0.5, mistake="one-slope")
def fuzzy_with_one_slope(*args):
    return two_stages(*args, slopes=1)


@wrong("fuzzy_jump", "means", 0, mistake="local-means")
def fuzzy_without_slopes(*args):
    return two_stages(*args, slopes=0)


@wrong("fuzzy_jump", "upper side", 1, mistake="cutoff-rows")
def fuzzy_with_ties_below(x, y, d, cutoff, bandwidth):
    return by_hand(x, y, d, cutoff + 1e-9, bandwidth)


@wrong("fuzzy_jump", "as known", 1.5, mistake="first-stage-as-known")
def fuzzy_with_the_reduced_forms_error(*args):
    return by_hand(*args, residual_uses_d=False)


@wrong("fuzzy_jump", "classical", 1.5, mistake="classical")
def fuzzy_with_a_classical_error(*args):
    return two_stages(*args, cov_type="unadjusted")


@wrong("fuzzy_jump", "classical", 2.5, mistake="classical-f")
def fuzzy_with_a_classical_f(*args):
    return by_hand(*args, cov_type="nonrobust")


@wrong("fuzzy_jump", "its square", 2.5, mistake="t-for-f")
def fuzzy_with_t(*args):
    estimate, se, f = by_hand(*args)
    return estimate, se, np.sqrt(f)


@wrong("fuzzy_jump", "slopes as well", 2.5, mistake="overall-f")
def fuzzy_with_the_whole_first_stages_f(x, y, d, *window):
    columns, _, k = interacted(x, y, *window)
    first = sm.WLS(d[k > 0], np.column_stack(columns)[k > 0], k[k > 0]).fit(cov_type="HC1")
    return *by_hand(x, y, d, *window)[:2], first.fvalue


# donut_percent


def rates(deaths, cause, hole, kernel=triangle):
    age = deaths["age"].to_numpy() - 21
    return ends(age / 2, deaths[cause].to_numpy(), lambda u: kernel(u) * (np.abs(age) > hole))


def percent(below, above):
    return 100 * (above - below) / below


@right("donut_percent")
def donut_by_formula(deaths, cause, hole):
    kept = deaths.assign(x=deaths["age"] - 21).query("abs(x) > @hole")
    fit = smf.wls(f"{cause} ~ I(1 * (x >= 0)) * x", kept, weights=2 - kept["x"].abs()).fit()
    return 100 * fit.params.iloc[1] / fit.params["Intercept"]


@wrong("donut_percent", "hole", 0, mistake="no-hole")
def donut_without_a_hole(deaths, cause, hole):
    return percent(*rates(deaths, cause, 0))


@wrong("donut_percent", "both sides", 0, mistake="one-sided-hole")
def donut_only_after_the_birthday(deaths, cause, hole):
    return percent(*rates(deaths[~deaths["age"].between(21, 21 + hole)], cause, 0))


@wrong("donut_percent", "half", 0, mistake="half-hole")
def donut_with_the_hole_as_a_diameter(deaths, cause, hole):
    return percent(*rates(deaths, cause, hole / 2))


@wrong("donut_percent", "triangular", 0, mistake="uniform-weights")
def donut_unweighted(*args):
    return percent(*rates(*args, kernel=np.ones_like))


@wrong("donut_percent", "square root", 0, mistake="weights-squared")
def donut_with_squares(*args):
    return percent(*rates(*args, kernel=lambda u: triangle(u) ** 2))


@wrong("donut_percent", "per 100,000", 0, mistake="not-a-percentage")
def donut_in_deaths(*args):
    return np.diff(rates(*args))[0]


@wrong("donut_percent", "by 100", 0, mistake="share")
def donut_as_a_share(*args):
    return percent(*rates(*args)) / 100


@wrong("donut_percent", "younger side", 0, mistake="other-base")
def donut_of_the_upper_rate(*args):
    return -percent(*rates(*args)[::-1])


@wrong("donut_percent", "younger side", 0, mistake="other-base")
def donut_of_the_mean_rate(deaths, cause, hole):
    younger = deaths.loc[deaths["age"] < 21 - hole, cause]
    return 100 * np.diff(rates(deaths, cause, hole))[0] / younger.mean()


@wrong("donut_percent", "argument", 0, mistake="ignores-the-table")
def donut_of_the_whole_table(deaths, cause, hole):
    return percent(*rates(datasets.load("drinking_age"), cause, hole))


@wrong("binned_plot", score=0, mistake="running-means")
def plot_with_one_edge_tested(x, y, cutoff, width):
    ends = cutoff + width * (np.unique((x - cutoff) // width) + 1)
    return drawn(ends - width / 2, [y[x < end].mean() for end in ends], cutoff)


@wrong("binned_plot", score=0, mistake="sums")
def plot_of_sums(x, y, cutoff, width):
    return drawn(*means(x, y, cutoff, width, "sum"), cutoff)


@wrong("binned_plot", score=0, mistake="counts")
def plot_of_counts(x, y, cutoff, width):
    return drawn(*means(x, y, cutoff, width, "count"), cutoff)


@wrong("binned_plot", score=0, mistake="axes-swapped")
def plot_on_its_side(x, y, cutoff, width):
    return drawn(*means(x, y, cutoff, width)[::-1], cutoff)


@wrong("binned_plot", score=0, mistake="one-side")
def plot_from_the_cutoff_up(x, y, cutoff, width):
    return drawn(*means(x[x >= cutoff], y[x >= cutoff], cutoff, width), cutoff)


@wrong("binned_plot", score=0, mistake="one-bin")
def plot_of_the_last_bin(x, y, cutoff, width):
    return drawn(*(values.iloc[-1] for values in means(x, y, cutoff, width)), cutoff)


@wrong("local_jump", score=0, mistake="weights-reversed")
def jump_with_distances_as_weights(*args):
    return jump(*args, kernel=lambda u: np.abs(u) * (np.abs(u) < 1))


@wrong("local_jump", score=0, mistake="outcome-weighted")
def jump_in_weighted_outcomes(*args):
    columns, y, k = interacted(*args)
    return solved(columns, k * y, k > 0)[0]


@wrong("local_jump", score=0, mistake="centred-twice")
def jump_centred_twice(x, y, cutoff, bandwidth):
    b = solved(*interacted(x, y, cutoff, bandwidth))
    return b[0] + b[1] * cutoff


@wrong("local_jump", score=0, mistake="one-height")
def jump_as_the_constant(*args):
    return solved(*interacted(*args))[3]


@wrong("local_jump", score=0, mistake="no-constant")
def jump_without_constants(x, y, cutoff, bandwidth):
    u = x - cutoff
    below, above = (solved([u], y, triangle(u / bandwidth) * side)[0] for side in (u < 0, u >= 0))
    return above - below


@wrong("jump_weights", score=0, mistake="one-side")
def weights_of_the_upper_side(x, cutoff, *args):
    return implied(x, cutoff, *args) * (x >= cutoff)


def by_sides(x, cutoff, bandwidth, degree, origin, again=1):
    w, k = np.zeros(len(x)), triangle((x - cutoff) / bandwidth)
    for side, sign in [(x >= cutoff, 1), (x < cutoff, -1)]:
        X = np.vander(x[side] - origin, degree + 1, increasing=True)
        w[side] = sign * np.linalg.solve(X.T * k[side] @ X, X.T * k[side] ** again)[0]
    return w


@wrong("jump_weights", score=0, mistake="kernel-once")
def weights_with_the_kernel_once(x, cutoff, *args):
    return by_sides(x, cutoff, *args, origin=cutoff, again=0)


@wrong("jump_weights", score=0, mistake="not-centred")
def weights_from_powers_of_x(*args):
    return by_sides(*args, origin=0)


@wrong("jump_weights", score=1, mistake="integers")
def weights_shaped_like_x(x, *args):
    return implied(x, *args).astype(x.dtype)


@wrong("honest_interval", score=0, mistake="tails-twice")
def interval_at_the_usual_quantile(*args):
    return interval(*args, margin=lambda bias, sd: sd * stats.foldnorm.ppf(0.975, bias / sd))


@wrong("honest_interval", score=0, mistake="t-alone")
def interval_of_the_critical_value(*args):
    return interval(*args, margin=lambda bias, sd: folded(bias, sd) / sd)


@wrong("honest_interval", "leaves out `sigma`", 0, mistake="spread")
def interval_without_sigma(x, y, W, sigma, bound):
    return interval(x, y, W, 1, bound)


@wrong("honest_interval", score=0, mistake="bias-not-scaled")
def interval_with_the_bias_unscaled(*args):
    return interval(*args, margin=lambda bias, sd: sd * folded(bias, 1))


@wrong("honest_interval", score=0, mistake="absolute-terms")
def interval_with_absolute_terms(x, y, W, sigma, bound):
    margins = folded(bound / 2 * np.abs(W) @ x**2, sigma * np.linalg.norm(W, axis=1))
    return W[margins.argmin()] @ y + margins.min() * np.array([-1, 1])


@wrong("honest_interval", score=2, mistake="rows-mixed")
def interval_round_the_last_estimate(x, y, W, sigma, bound):
    ends = interval(x, y, W, sigma, bound)
    return ends - ends.mean() + W[-1] @ y


@wrong("honest_interval", score=2, mistake="last-row")
def interval_of_the_last_row(x, y, W, sigma, bound):
    return interval(x, y, W[-1:], sigma, bound)


@wrong("density_test", score=0, mistake="right-edges")
def density_at_right_edges(x, cutoff, width, n_bins):
    u, f, h = counted(x, cutoff, width, n_bins)
    moved = u + 0.5 / n_bins
    below, above = (height(moved, f, triangle(moved) * side) for side in (u < 0, u > 0))
    return np.log(above / below), mccrary(u, f, h)[1]


@wrong("density_test", score=0, mistake="nearest-bins")
def density_of_two_bins(x, cutoff, width, n_bins):
    u, f, h = counted(x, cutoff, width, n_bins)
    return np.log(f[n_bins] / f[n_bins - 1]), mccrary(u, f, h)[1]


@wrong("density_test", score=0, mistake="log10")
def density_to_base_ten(*args):
    theta, se = mccrary(*counted(*args))
    return theta / np.log(10), se


@wrong("density_test", score=1.5, mistake="both-sides-as-bandwidth")
def density_with_the_whole_span(*args):
    u, f, h = counted(*args)
    return mccrary(u, f, 2 * h)


@wrong("density_test", score=1.5, mistake="brackets")
def density_without_brackets(*args):
    u, f, h = counted(*args)
    below, above = ends(u, f)
    return np.log(above / below), np.sqrt(4.8 / h * 1 / above + 1 / below)


@wrong("density_test", score=1.5, mistake="heights-summed")
def density_over_the_sum(*args):
    u, f, h = counted(*args)
    return mccrary(u, f, h)[0], np.sqrt(4.8 / h / ends(u, f).sum())


@wrong("placebo_jumps", score=0, mistake="no-rows")
def placebos_overwriting_the_rows(x, y, cutoff, fakes, estimate):
    jumps = []
    for fake in fakes:
        rows = (x >= cutoff) == (fake > cutoff)
        x, y = x[rows], y[rows]
        jumps.append(estimate(x, y, fake))
    return jumps


@wrong("placebo_jumps", score=0, mistake="other-side")
def placebos_across_the_cutoff(x, y, cutoff, fakes, estimate):
    return placebos(x, y, fakes, estimate, lambda fake: (x < cutoff) == (fake > cutoff))


@wrong("placebo_jumps", score=0, mistake="real-cutoff")
def placebos_at_the_real_cutoff(x, y, cutoff, fakes, estimate):
    sides = [(x < cutoff) == (fake < cutoff) for fake in fakes]
    return [estimate(x[rows], y[rows], cutoff) for rows in sides]


@wrong("placebo_jumps", score=0, mistake="split-at-placebo")
def placebos_split_at_themselves(x, y, cutoff, fakes, estimate):
    return placebos(x, y, fakes, estimate, lambda fake: (x < fake) == (fake < cutoff))


@wrong("placebo_jumps", "lost its decimals", 0, mistake="whole-numbers")
def placebos_stored_as_integers(x, y, cutoff, fakes, estimate):
    jumps = np.zeros_like(fakes)
    for i, fake in enumerate(fakes):
        rows = x >= cutoff if fake > cutoff else x < cutoff
        jumps[i] = estimate(x[rows], y[rows], fake)
    return jumps


@wrong("placebo_jumps", "both sides of the placebo", 0, mistake="no-jumps")
def placebos_from_the_rows_below(x, y, cutoff, fakes, estimate):
    return placebos(x, y, fakes, estimate, lambda fake: x < fake)


def by_formula(formula, x, y, d, cutoff, bandwidth):
    table = pd.DataFrame({"x": x, "u": x - cutoff, "y": y, "d": d, "z": 1 * (x >= cutoff)})
    table = table[table["u"].abs() < bandwidth]
    fit = IV2SLS.from_formula(formula, table, weights=bandwidth - table["u"].abs()).fit()
    return fit.params["d"], fit.std_errors["d"], 1


@wrong("fuzzy_jump", score=0, mistake="no-constant")
def fuzzy_without_a_constant(*args):
    return by_formula("y ~ u + u:z + [d ~ z]", *args)


@wrong("fuzzy_jump", score=0, mistake="not-centred")
def fuzzy_at_zero(*args):
    return by_formula("y ~ 1 + x + x:z + [d ~ z]", *args)


@wrong("fuzzy_jump", score=0, mistake="slope-as-instrument")
def fuzzy_with_two_instruments(*args):
    return by_formula("y ~ 1 + u + [d ~ z + u:z]", *args)


def lines(deaths, cause, hole, sides=None):
    """Each side's slope and height at 21, the younger side first."""
    age, y = deaths["age"].to_numpy() - 21, deaths[cause].to_numpy()
    masks = sides(age) if sides else (age < -hole, age > hole)
    return np.array([solved([age, age**0], y, triangle(age / 2) * rows) for rows in masks])


@wrong("donut_percent", score=0, mistake="younger-side-too-long")
def donut_with_a_lost_minus(deaths, cause, hole):
    return percent(*lines(deaths, cause, hole, lambda age: (age < hole, age > hole))[:, 1])


@wrong("donut_percent", score=0, mistake="one-sided-hole")
def donut_only_before_the_birthday(deaths, cause, hole):
    return percent(*lines(deaths, cause, hole, lambda age: (age < -hole, age > 0))[:, 1])


@wrong("donut_percent", score=0, mistake="not-centred")
def donut_at_birth(*args):
    return percent(*lines(*args) @ [-21, 1])


@wrong("donut_percent", score=0, mistake="centred-twice")
def donut_centred_twice(*args):
    return percent(*lines(*args) @ [21, 1])


@wrong("donut_percent", score=0, mistake="slopes")
def donut_of_slopes(*args):
    return percent(*lines(*args)[:, 0])


@wrong("donut_percent", score=0, mistake="read-at-the-edges")
def donut_at_the_edges(deaths, cause, hole):
    below, above = lines(deaths, cause, hole)
    return percent(below @ [-hole, 1], above @ [hole, 1])


@wrong("donut_percent", score=0, mistake="weights-from-the-edge")
def donut_weighted_from_the_edge(deaths, cause, hole):
    return percent(*rates(deaths, cause, hole, lambda u: triangle(np.abs(u) - hole / 2)))


@wrong("donut_percent", score=0, mistake="half-bandwidth")
def donut_within_a_year(*args):
    return percent(*rates(*args, kernel=lambda u: triangle(2 * u)))


@wrong("donut_percent", score=0, mistake="weights-rooted")
def donut_with_roots(*args):
    return percent(*rates(*args, kernel=lambda u: triangle(u) ** 0.5))


@wrong("donut_percent", score=0, mistake="no-absolute-value")
def donut_with_signed_distances(*args):
    return percent(*rates(*args, kernel=lambda u: 1 - u))


@wrong("donut_percent", score=0, mistake="ratio")
def donut_as_a_ratio(*args):
    return 100 + percent(*rates(*args))


@wrong("donut_percent", score=0, mistake="left-minus-right")
def donut_backwards(*args):
    return -percent(*rates(*args))


@wrong("donut_percent", score=0, mistake="one-cause")
def donut_of_all_causes(deaths, cause, hole):
    return percent(*rates(deaths, "all_causes", hole))


@wrong("donut_percent", score=0, mistake="one-slope")
def donut_with_one_slope(deaths, cause, hole):
    age = deaths["age"].to_numpy() - 21
    k = triangle(age / 2) * (np.abs(age) > hole)
    return percent(*solved([age < 0, age > 0, age], deaths[cause].to_numpy(), k)[:2])


@wrong("donut_percent", score=0, mistake="local-means")
def donut_in_means(deaths, cause, hole):
    u = (deaths["age"].to_numpy() - 21) / 2
    k = triangle(u) * (np.abs(u) > hole / 2)
    return percent(*ends(u, deaths[cause].to_numpy(), lambda _: k, degree=0))


@wrong("donut_percent", score=0, mistake="local-means")
def donut_in_plain_means(deaths, cause, hole):
    age = deaths["age"] - 21
    return percent(deaths.loc[age < -hole, cause].mean(), deaths.loc[age > hole, cause].mean())


@wrong("density_test", score=0, mistake="no-absolute-value")
def density_with_signed_distances(x, cutoff, width, n_bins):
    u, f, _ = counted(x, cutoff, width, n_bins)
    below, above = (np.polyfit(u[s], f[s], 1, w=np.sqrt(1 - u[s]))[1] for s in (u < 0, u > 0))
    return np.log(above / below), 1.0


@wrong("density_test", score=0, mistake="half-a-unit")
def density_half_a_unit_from_the_edges(x, cutoff, width, n_bins):
    u, f, h = counted(x, cutoff, width, n_bins)
    return mccrary(u + (0.5 - width / 2) / h, f, h)


@wrong("jump_weights", score=0, mistake="one-slope")
def weights_of_one_curve_with_a_step(x, cutoff, bandwidth, degree):
    root = np.sqrt(triangle((x - cutoff) / bandwidth))
    X = np.column_stack([x >= cutoff, np.vander(x - cutoff, degree + 1)])
    return np.linalg.pinv(X * root[:, None])[0] * root


@wrong("jump_weights", score=1, mistake="lower-powers-missing")
def weights_without_the_lower_powers(x, cutoff, bandwidth, degree):
    root = np.sqrt(triangle((x - cutoff) / bandwidth))
    powers = (x - cutoff)[:, None] ** np.unique([0, degree])
    X = np.hstack([powers * (x >= cutoff)[:, None], powers])
    return np.linalg.pinv(X * root[:, None])[0] * root


@wrong("donut_percent", score=0, mistake="log-difference")
def donut_in_log_points(deaths, cause, hole):
    below, above = rates(deaths, cause, hole)
    return 100 * np.log(above / below)


@wrong("donut_percent", score=0, mistake="double-hole")
def donut_with_twice_the_hole(deaths, cause, hole):
    return percent(*rates(deaths, cause, 2 * hole))


@wrong("donut_percent", score=0, mistake="other-base")
def donut_over_the_overall_mean(deaths, cause, hole):
    below, above = rates(deaths, cause, hole)
    return 100 * (above - below) / deaths[cause].mean()
