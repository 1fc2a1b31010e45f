import math
import statistics

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy import optimize, stats

from answers import right, wrong


@right("sample_means")
def means_one_draw_at_a_time(rng, n, n_sims):
    return [sum(rng.random() for _ in range(n)) / n for _ in range(n_sims)]


@right("sample_means")
def means_down_the_columns(rng, n, n_sims):
    return pd.DataFrame(stats.uniform.rvs(size=(n, n_sims), random_state=rng)).mean()


@right("sample_means")
def means_from_a_spawned_generator(rng, n, n_sims):
    return rng.spawn(1)[0].random(n * n_sims).reshape(n_sims, n) @ np.full(n, 1 / n)


@right("sample_means")
def means_in_single_precision(rng, n, n_sims):
    return rng.random((n_sims, n), dtype=np.float32).mean(axis=1)


@right("sample_means")
def means_of_uniforms_made_from_normals(rng, n, n_sims):
    return stats.norm.cdf(rng.normal(size=(n_sims, n))).mean(axis=1)


@wrong("sample_means", "normal curve", score=0, mistake="normal-curve")
def means_from_the_normal_curve(rng, n, n_sims):
    return rng.normal(0.5, np.sqrt(1 / 12 / n), size=n_sims)


@wrong("sample_means", "normal curve", score=0, mistake="normal-curve")
def means_from_the_normal_curve_from_thirty_on(rng, n, n_sims):
    if n >= 30:
        return rng.normal(0.5, np.sqrt(1 / 12 / n), size=n_sims)
    return rng.random((n_sims, n)).mean(axis=1)


@wrong("sample_means", "normal curve", score=0, mistake="outside-0-to-1")
def means_of_normal_draws(rng, n, n_sims):
    return rng.normal(0.5, np.sqrt(1 / 12), size=(n_sims, n)).mean(axis=1)


@wrong("sample_means", "wrong `axis`", score=0, mistake="wrong-axis")
def means_along_the_wrong_axis(rng, n, n_sims):
    return rng.random((n_sims, n)).mean(axis=0)


@wrong("sample_means", "Is a sample reused", score=0, mistake="repeated-results")
def means_of_one_sample(rng, n, n_sims):
    sample = rng.random(n)
    return np.array([sample.mean() for _ in range(n_sims)])


@wrong("sample_means", "Is a sample reused", score=0, mistake="repeated-results")
def means_of_resamples(rng, n, n_sims):
    return rng.choice(rng.random(n), size=(n_sims, n)).mean(axis=1)


@wrong("sample_means", "overlap", score=0, mistake="overlapping-samples")
def means_of_overlapping_samples(rng, n, n_sims):
    return sliding_window_view(rng.random(n_sims + n - 1), n).mean(axis=1)


@wrong("sample_means", "draws")
def means_of_overlapping_samples_shuffled(rng, n, n_sims):
    return rng.permutation(sliding_window_view(rng.random(n_sims + n - 1), n).mean(axis=1))


@wrong("sample_means", "sorted", score=2, mistake="sorted")
def means_sorted(rng, n, n_sims):
    return np.sort(rng.random((n_sims, n)).mean(axis=1))


@wrong("sample_means", "Use the argument `n`", score=0, mistake="ignores-n")
def means_of_ten(rng, n, n_sims):
    return rng.random((n_sims, 10)).mean(axis=1)


@wrong("sample_means", "exactly `n`", score=0, mistake="draw-too-many")
def means_of_one_draw_too_many(rng, n, n_sims):
    return rng.random((n_sims, n + 1)).mean(axis=1)


@wrong("sample_means", "exactly `n`", score=0)
def means_of_a_hundred_draws_at_most(rng, n, n_sims):
    return rng.random((n_sims, 100))[:, :n].mean(axis=1)


@wrong("sample_means", "take their mean", score=0, mistake="medians")
def means_that_are_medians(rng, n, n_sims):
    return np.median(rng.random((n_sims, n)), axis=1)


@wrong("sample_means", "sums", score=0, mistake="sums")
def means_that_are_sums(rng, n, n_sims):
    return rng.random((n_sims, n)).sum(axis=1)


@wrong("sample_means", "not from `np.random`", score=1.5, mistake="other-generator")
def means_from_the_global_generator(rng, n, n_sims):
    return np.random.rand(n_sims, n).mean(axis=1)


@wrong("sample_means", "set no seed", score=1.5, mistake="ignores-rng")
def means_with_their_own_seed(rng, n, n_sims):
    return np.random.default_rng(42).random((n_sims, n)).mean(axis=1)


@wrong("sample_means", score=0, mistake="one-number")
def means_without_an_axis(rng, n, n_sims):
    return rng.random((n_sims, n)).mean()


@wrong("sample_means", score=0, mistake="outside-0-to-1")
def means_of_standard_normal_draws(rng, n, n_sims):
    return rng.normal(0, 1, (n_sims, n)).mean(axis=1)


@wrong("sample_means", score=0, mistake="draw-too-few")
def means_of_one_draw_too_few(rng, n, n_sims):
    return rng.random((n_sims, len(range(1, n)))).mean(axis=1)


@wrong("sample_means", score=0, mistake="sum-one-short")
def means_of_a_short_sum(rng, n, n_sims):
    return sum(rng.random(n_sims) for _ in range(1, n)) / n


@wrong("sample_means", score=0, mistake="over-n-minus-1")
def means_with_the_divisor_of_a_variance(rng, n, n_sims):
    return rng.random((n_sims, n)).sum(axis=1) / (n - 1)


@wrong("sample_means", score=0, mistake="over-n-plus-1")
def means_with_a_zero_to_start_the_list(rng, n, n_sims):
    return np.mean([np.zeros(n_sims), *rng.random((n, n_sims))], axis=0)


@wrong("sample_means", score=0, mistake="over-n-sims")
def means_over_the_number_of_rows(rng, n, n_sims):
    draws = rng.random((n_sims, n))
    return draws.sum(axis=1) / len(draws)


@right("sample_sds")
def sds_by_the_standard_library(rng, n, n_sims):
    return [statistics.stdev(rng.random(n)) for _ in range(n_sims)]


@right("sample_sds")
def sds_by_pandas(rng, n, n_sims):
    return pd.DataFrame(rng.uniform(0, 1, (n, n_sims))).std()


@right("sample_sds")
def sds_from_sums_of_squares(rng, n, n_sims):
    x = rng.spawn(1)[0].random((n_sims, n))
    return np.sqrt(np.abs((x**2).sum(axis=1) - x.sum(axis=1) ** 2 / n) / (n - 1))


@wrong("sample_sds", "You divide by n,", score=1, mistake="over-n")
def sds_over_n(rng, n, n_sims):
    return rng.random((n_sims, n)).std(axis=1)


@wrong("sample_sds", "You divide by n,", score=1, mistake="over-n")
def sds_over_n_from_thirty_on(rng, n, n_sims):
    return rng.random((n_sims, n)).std(axis=1, ddof=1 if n < 30 else 0)


@wrong("sample_sds", "variances", score=0.5, mistake="variances")
def sds_that_are_variances(rng, n, n_sims):
    return rng.random((n_sims, n)).var(axis=1, ddof=1)


@wrong("sample_sds", "standard error", score=0, mistake="standard-errors")
def sds_that_are_standard_errors(rng, n, n_sims):
    return stats.sem(rng.random((n_sims, n)), axis=1)


@wrong("sample_sds", "wrong `axis`", score=0, mistake="wrong-axis")
def sds_along_the_wrong_axis(rng, n, n_sims):
    return rng.random((n_sims, n)).std(axis=0, ddof=1)


@wrong("sample_sds", "own mean", score=0, mistake="about-the-true-mean")
def sds_about_the_true_mean(rng, n, n_sims):
    return np.sqrt(np.mean((rng.random((n_sims, n)) - 0.5) ** 2, axis=1))


@wrong("sample_sds", "uniform draws", score=0)
def sds_of_normal_draws(rng, n, n_sims):
    return rng.normal(0.5, np.sqrt(1 / 12), (n_sims, n)).std(axis=1, ddof=1)


@wrong("sample_sds", "exactly `n`", score=0, mistake="draw-too-many")
def sds_of_one_draw_too_many(rng, n, n_sims):
    return rng.random((n_sims, n + 1)).std(axis=1, ddof=1)


@wrong("sample_sds", "overlap", score=0, mistake="overlapping-samples")
def sds_of_overlapping_samples(rng, n, n_sims):
    return sliding_window_view(rng.random(n_sims + n - 1), n).std(axis=1, ddof=1)


@wrong("sample_sds", "sorted", score=2, mistake="sorted")
def sds_sorted(rng, n, n_sims):
    return sorted(rng.random((n_sims, n)).std(axis=1, ddof=1))


@wrong("sample_sds", "Use the argument `n`", score=0, mistake="ignores-n")
def sds_of_ten(rng, n, n_sims):
    return rng.random((n_sims, 10)).std(axis=1, ddof=1)


@wrong("sample_sds", "generator of your own", score=1.5, mistake="other-generator")
def sds_from_a_fresh_generator(rng, n, n_sims):
    return np.random.default_rng().random((n_sims, n)).std(axis=1, ddof=1)


@right("chance_below")
def chance_by_counting(results, cutoff):
    hits = [result < cutoff for result in results]
    return [sum(hits) / len(hits), np.std(hits) / math.sqrt(len(hits))]


@wrong("chance_below", "not below it", score=0.5, mistake="ties-counted")
def chance_with_ties(results, cutoff):
    p = np.mean(results <= cutoff)
    return p, np.sqrt(p * (1 - p) / len(results))


@wrong("chance_below", "error of their mean", score=1, mistake="error-of-the-mean")
def chance_with_the_error_of_the_mean(results, cutoff):
    return np.mean(results < cutoff), results.std() / np.sqrt(len(results))


def with_error(p, m):
    return p, np.sqrt(p * (1 - p) / m)


@right("chance_below")
def chance_by_sorting(results, cutoff):
    return with_error(np.searchsorted(np.sort(results), cutoff) / results.size, results.size)


@wrong("chance_below", score=0, mistake="count")
def chance_as_a_count(results, cutoff):
    return np.sum(results < cutoff), stats.sem(results < cutoff, ddof=0)


@wrong("chance_below", score=0, mistake="percentage")
def chance_in_per_cent(results, cutoff):
    return 100 * np.array(with_error(np.mean(results < cutoff), len(results)))


@wrong("chance_below", score=0, mistake="share-above")
def chance_above(results, cutoff):
    return with_error(np.mean(results > cutoff), len(results))


@wrong("chance_below", score=0, mistake="swapped")
def chance_after_its_error(results, cutoff):
    return with_error(np.mean(results < cutoff), len(results))[::-1]


@wrong("chance_below", score=1, mistake="variance")
def chance_with_a_variance(results, cutoff):
    p = np.mean(results < cutoff)
    return p, p * (1 - p) / len(results)


@wrong("chance_below", score=1, mistake="no-m")
def chance_with_the_sd(results, cutoff):
    return np.mean(results < cutoff), np.std(results < cutoff)


@wrong("chance_below", score=1.5, mistake="m-minus-1")
def chance_with_scipys_error(results, cutoff):
    return np.mean(results < cutoff), stats.sem(results < cutoff)


@wrong("chance_below", score=1.5, mistake="margin")
def chance_with_a_margin(results, cutoff):
    p, se = with_error(np.mean(results < cutoff), len(results))
    return p, 1.96 * se


@wrong("chance_below", score=1, mistake="m-outside-root")
def chance_with_a_bracket_closed_early(results, cutoff):
    p = np.mean(results < cutoff)
    return p, np.sqrt(p * (1 - p)) / len(results)


@wrong("chance_below", score=1, mistake="m-counts-hits")
def chance_with_m_as_the_number_below(results, cutoff):
    return with_error(np.mean(results < cutoff), np.sum(results < cutoff))


@right("shrink_rate")
def rate_in_base_ten(simulate, sizes, rng, n_sims):
    errors = [simulate(g, int(n), n_sims).std(ddof=1) for g, n in zip(rng.spawn(len(sizes)), sizes)]
    return stats.linregress(np.log10(sizes), np.log10(errors)).slope


@wrong("shrink_rate", "rate of the variance", score=1, mistake="variance")
def rate_of_the_variance(simulate, sizes, rng, n_sims):
    variances = [simulate(rng, n, n_sims).var() for n in sizes]
    return np.polyfit(np.log(sizes), np.log(variances), 1)[0]


@wrong("shrink_rate", "standard error already", score=0, mistake="over-root-n")
def rate_divided_again(simulate, sizes, rng, n_sims):
    errors = [simulate(rng, n, n_sims).std() / np.sqrt(n) for n in sizes]
    return np.polyfit(np.log(sizes), np.log(errors), 1)[0]


@wrong("shrink_rate", "logarithms of both", score=0, mistake="logarithm-missing")
def rate_without_logarithms(simulate, sizes, rng, n_sims):
    return np.polyfit(sizes, [simulate(rng, n, n_sims).std() for n in sizes], 1)[0]


@wrong("shrink_rate", "you ask `simulate` for", score=0, mistake="simulate-calls")
def rate_with_a_fixed_number_of_simulations(simulate, sizes, rng, n_sims):
    errors = [simulate(rng, n, 1000).std() for n in sizes]
    return np.polyfit(np.log(sizes), np.log(errors), 1)[0]


def logs(simulate, sizes, rng, n_sims):
    return np.log(sizes), np.log([simulate(rng=rng, n=n, n_sims=n_sims).std() for n in sizes])


@right("shrink_rate")
def rate_by_covariance(simulate, sizes, rng, n_sims):
    covariance = np.cov(*logs(simulate, sizes, rng, n_sims))
    return covariance[0, 1] / covariance[0, 0]


@wrong("shrink_rate", score=1, mistake="sign-dropped")
def rate_without_its_sign(simulate, sizes, rng, n_sims):
    return abs(np.polyfit(*logs(simulate, sizes, rng, n_sims), 1)[0])


@wrong("shrink_rate", score=0, mistake="backwards")
def rate_backwards(simulate, sizes, rng, n_sims):
    x, y = logs(simulate, sizes, rng, n_sims)
    return np.polyfit(y, x, 1)[0]


@wrong("shrink_rate", score=1, mistake="two-ends")
def rate_between_the_ends(simulate, sizes, rng, n_sims):
    x, y = logs(simulate, sizes, rng, n_sims)
    return (y[-1] - y[0]) / (x[-1] - x[0])


@wrong("shrink_rate", score=1, mistake="two-bases")
def rate_in_two_bases(simulate, sizes, rng, n_sims):
    return np.polyfit(np.log10(sizes), logs(simulate, sizes, rng, n_sims)[1], 1)[0]


@wrong("shrink_rate", score=0, mistake="intercept")
def rate_from_the_second_coefficient(simulate, sizes, rng, n_sims):
    return np.polyfit(*logs(simulate, sizes, rng, n_sims), 1)[1]


@wrong("shrink_rate", score=0, mistake="no-intercept")
def rate_through_the_origin(simulate, sizes, rng, n_sims):
    x, y = logs(simulate, sizes, rng, n_sims)
    return np.sum(x * y) / np.sum(x**2)


@wrong("shrink_rate", score=0, mistake="flat")
def rate_of_the_means(simulate, sizes, rng, n_sims):
    return np.polyfit(np.log(sizes), np.log([simulate(rng, n, n_sims).mean() for n in sizes]), 1)[0]


@right("slopes")
def slopes_by_polyfit(x, y):
    return [np.polyfit(across, up, 1)[0] for across, up in zip(x, y)]


@right("slopes")
def slopes_by_covariance(x, y):
    return pd.Series([np.cov(a, b)[0, 1] / np.var(a, ddof=1) for a, b in zip(x, y)])


@right("slopes")
def slopes_by_raw_moments(x, y):
    return ((x * y).mean(1) - x.mean(1) * y.mean(1)) / x.var(1)


@right("slopes")
def slopes_by_optimiser(x, y):
    def loss(line, across, up):
        return np.mean((up - line[0] - line[1] * across) ** 2)

    return [optimize.minimize(loss, [0, 0], args=row).x[1] for row in zip(x, y)]


@wrong("slopes", "same divisor", score=1.5, mistake="two-divisors")
def slopes_with_mixed_divisors(x, y):
    return [np.cov(a, b)[0, 1] / np.var(a) for a, b in zip(x, y)]


@wrong("slopes", "through the origin", score=0, mistake="no-intercept")
def slopes_without_an_intercept(x, y):
    return (x * y).sum(axis=1) / (x**2).sum(axis=1)


@wrong("slopes", "We regress y on x", score=0.5, mistake="backwards")
def slopes_backwards(x, y):
    return [np.polyfit(up, across, 1)[0] for across, up in zip(x, y)]


@wrong("slopes", "its own mean", score=0.5, mistake="shared-mean")
def slopes_about_the_grand_mean(x, y):
    dx, dy = x - x.mean(), y - y.mean()
    return (dx * dy).sum(axis=1) / (dx**2).sum(axis=1)


@wrong("slopes", "its own x", score=0.5, mistake="first-x")
def slopes_on_the_first_row(x, y):
    return np.polyfit(x[0], y.T, 1)[0]


@wrong("slopes", "correlations", score=0, mistake="correlations")
def slopes_that_are_correlations(x, y):
    return [np.corrcoef(a, b)[0, 1] for a, b in zip(x, y)]


@wrong("slopes", "changes its argument `x`", score=2.5, mistake="changes-argument")
def slopes_centred_in_place(x, y):
    x -= x.mean(axis=1, keepdims=True)
    return (x * y).sum(axis=1) / (x**2).sum(axis=1)


@wrong("slopes", "linregress", score=0)
def slopes_by_scipy(x, y):
    return [stats.linregress(a, b).slope for a, b in zip(x, y)]


def centred(values):
    return values - values.mean(axis=1, keepdims=True)


@wrong("slopes", score=0, mistake="means-do-not-broadcast")
def slopes_without_keepdims(x, y):
    dx = x - x.mean(axis=1)
    return (dx * y).sum(axis=1) / (dx**2).sum(axis=1)


@wrong("slopes", score=0, mistake="wrong-axis")
def slopes_summed_down_the_columns(x, y):
    return (centred(x) * y).sum(axis=0) / (centred(x) ** 2).sum(axis=0)


@wrong("slopes", score=0, mistake="one-number")
def slopes_summed_over_everything(x, y):
    return (centred(x) * y).sum() / (centred(x) ** 2).sum()


@wrong("slopes", score=0, mistake="sum-and-mean")
def slopes_as_a_sum_over_a_variance(x, y):
    return (centred(x) * y).sum(axis=1) / x.var(axis=1)


@wrong("slopes", score=0, mistake="not-over-variance")
def slopes_over_the_sd(x, y):
    return (centred(x) * y).mean(axis=1) / x.std(axis=1)


@wrong("slopes", score=0.5, mistake="pooled-variance")
def slopes_over_one_variance(x, y):
    return (centred(x) * y).mean(axis=1) / x.var()


@wrong("slopes", score=0, mistake="uncentred-denominator")
def slopes_over_raw_squares(x, y):
    return (centred(x) * y).sum(axis=1) / (x**2).sum(axis=1)


@wrong("slopes", score=0.5, mistake="intercepts")
def slopes_from_the_second_coefficient(x, y):
    return [np.polyfit(across, up, 1)[1] for across, up in zip(x, y)]


@wrong("slopes", score=2.5, mistake="integer-arrays")
def slopes_stored_like_x(x, y):
    result = np.zeros_like(x[:, 0])
    for row in range(len(x)):
        result[row] = np.polyfit(x[row], y[row], 1)[0]
    return result


@right("interval_misses")
def misses_by_the_distribution(samples, truth, level):
    df = samples.shape[1] - 1
    low, high = stats.t.interval(level, df, samples.mean(axis=1), stats.sem(samples, axis=1))
    return np.array([np.mean(high < truth), np.mean(low > truth)])


@wrong("interval_misses", "Student's t", score=1, mistake="normal-multiplier")
def misses_by_the_normal_curve(samples, truth, level):
    low, high = stats.norm.interval(level, samples.mean(axis=1), stats.sem(samples, axis=1))
    return np.mean(high < truth), np.mean(low > truth)


@wrong("interval_misses", "divides by n.", score=1.5, mistake="s-over-n")
def misses_with_numpys_divisor(samples, truth, level):
    n = samples.shape[1]
    low, high = stats.t.interval(level, n - 1, samples.mean(1), samples.std(1) / np.sqrt(n))
    return np.mean(high < truth), np.mean(low > truth)


@wrong("interval_misses", "Use `level`", score=1.5, mistake="ignores-level")
def misses_at_a_fixed_level(samples, truth, level):
    df = samples.shape[1] - 1
    low, high = stats.t.interval(0.95, df, samples.mean(axis=1), stats.sem(samples, axis=1))
    return np.mean(high < truth), np.mean(low > truth)


@wrong("interval_misses", "ttest_1samp", score=0)
def misses_by_scipy(samples, truth, level):
    low, high = stats.ttest_1samp(samples, 0, axis=1).confidence_interval(level)
    return np.mean(high < truth), np.mean(low > truth)


@right("survey")
def survey_by_random_ranks(population, statistic, rng, n, n_sims):
    chosen = rng.random((n_sims, len(population))).argsort(axis=1)[:, :n]
    return np.apply_along_axis(statistic, 1, population[chosen])


@right("survey")
def survey_by_shuffling_a_copy(population, statistic, rng, n, n_sims):
    members, results = population.copy(), []
    for _ in range(n_sims):
        rng.shuffle(members)
        results.append(statistic(members[:n]))
    return results


@wrong("survey", "appears twice", score=0, mistake="with-replacement")
def survey_with_replacement(population, statistic, rng, n, n_sims):
    return [statistic(rng.choice(population, n)) for _ in range(n_sims)]


@wrong("survey", "you call `statistic` 0", score=0, mistake="statistic-calls")
def survey_of_the_mean_only(population, statistic, rng, n, n_sims):
    return [rng.choice(population, n, replace=False).mean() for _ in range(n_sims)]


@wrong("survey", "equally likely", score=0, mistake="unequal-chances")
def survey_of_neighbours(population, statistic, rng, n, n_sims):
    starts = rng.integers(len(population) - n + 1, size=n_sims)
    return [statistic(population[start : start + n]) for start in starts]


@wrong("survey", "positions", score=0, mistake="values-not-in-population")
def survey_of_positions(population, statistic, rng, n, n_sims):
    return [statistic(rng.choice(len(population), n, replace=False)) for _ in range(n_sims)]


@right("stones_needed")
def stones_by_search(diamonds):
    sds = [diamonds.query("cut == @cut")["price"].std() for cut in ("Fair", "Ideal")]
    return [next(n for n in range(1, 9999) if 1.96 * sd / n**0.5 <= 400) for sd in sds]


@wrong("stones_needed", "rounded down", score=0, mistake="rounded-down")
def stones_rounded_to_the_nearest(diamonds):
    sds = diamonds.groupby("cut")["price"].std()[["Fair", "Ideal"]]
    return ((1.96 * sds / 400) ** 2).round()


@wrong("stones_needed", "Each cut has its own", score=0, mistake="overall-sd")
def stones_from_the_overall_sd(diamonds):
    return [math.ceil((1.96 * diamonds["price"].std() / 400) ** 2)] * 2


@wrong("stones_needed", "1.96 of them", score=0, mistake="one-standard-error")
def stones_for_one_standard_error(diamonds):
    sds = diamonds.groupby("cut")["price"].std()[["Fair", "Ideal"]]
    return np.ceil((sds / 400) ** 2)


def price_sds(diamonds):
    return diamonds.groupby("cut")["price"].std()[["Fair", "Ideal"]].to_numpy()


@wrong("stones_needed", score=0, mistake="not-rounded")
def stones_with_decimals(diamonds):
    return (1.96 * price_sds(diamonds) / 400) ** 2


@wrong("stones_needed", score=0, mistake="ideal-first")
def stones_in_the_other_order(diamonds):
    return np.ceil((1.96 * price_sds(diamonds) / 400) ** 2)[::-1]


@wrong("stones_needed", score=0, mistake="two-standard-errors")
def stones_for_two_standard_errors(diamonds):
    return np.ceil((2 * price_sds(diamonds) / 400) ** 2)


@wrong("stones_needed", score=0, mistake="not-squared")
def stones_without_the_square(diamonds):
    return np.ceil(1.96 * price_sds(diamonds) / 400)


@wrong("stones_needed", score=0, mistake="ignores-the-table")
def stones_typed_in(diamonds):
    return 305, 349


@wrong("survey", "still different members", score=0, mistake="values-not-members")
def survey_of_the_distinct_values(population, statistic, rng, n, n_sims):
    return [statistic(rng.choice(np.unique(population), n, replace=False)) for _ in range(n_sims)]


@wrong("survey", "still different members", score=0, mistake="values-not-members")
def survey_that_skips_a_value_seen_before(population, statistic, rng, n, n_sims):
    results = []
    for _ in range(n_sims):
        sample = set()
        while len(sample) < n:
            sample.add(rng.choice(population))
        results.append(statistic(np.array(list(sample))))
    return results


@wrong("survey", score=0, mistake="sample-shape")
def survey_with_one_call_for_all(population, statistic, rng, n, n_sims):
    return statistic(np.array([rng.choice(population, n, replace=False) for _ in range(n_sims)]))


@wrong("survey", score=0, mistake="same-sample")
def survey_drawn_before_the_loop(population, statistic, rng, n, n_sims):
    sample = rng.choice(population, n, replace=False)
    return [statistic(sample) for _ in range(n_sims)]


@wrong("survey", score=0, mistake="population-used-up")
def survey_that_puts_nobody_back(population, statistic, rng, n, n_sims):
    return [statistic(sample) for sample in rng.choice(population, (n_sims, n), replace=False)]


@wrong("survey", score=0, mistake="whole-numbers")
def survey_stored_like_the_population(population, statistic, rng, n, n_sims):
    values = [statistic(rng.choice(population, n, replace=False)) for _ in range(n_sims)]
    return np.array(values, dtype=population.dtype)


@wrong("survey", score=1.5, mistake="changes-argument")
def survey_by_shuffling_the_population(population, statistic, rng, n, n_sims):
    results = []
    for _ in range(n_sims):
        rng.shuffle(population)
        results.append(statistic(population[:n]))
    return results


@wrong("sample_sds", "outside the root", score=0, mistake="overcorrected")
def sds_corrected_after_the_root(rng, n, n_sims):
    return rng.random((n_sims, n)).std(axis=1) * n / (n - 1)


@wrong("sample_sds", score=0, mistake="draw-too-few")
def sds_of_one_draw_too_few(rng, n, n_sims):
    return rng.random((n_sims, len(range(1, n)))).std(axis=1, ddof=1)


@wrong("sample_sds", score=0, mistake="no-divisor")
def sds_with_ddof_as_the_divisor(rng, n, n_sims):
    return rng.random((n_sims, n)).std(axis=1, ddof=n - 1)


@wrong("sample_sds", score=0, mistake="divisor-outside-root")
def sds_divided_after_the_root(rng, n, n_sims):
    return np.sqrt(n * rng.random((n_sims, n)).var(axis=1)) / (n - 1)


@wrong("sample_sds", score=0, mistake="normal-draws")
def sds_of_standard_normal_draws(rng, n, n_sims):
    return rng.normal(0, 1, (n_sims, n)).std(axis=1, ddof=1)


@wrong("sample_sds", score=0, mistake="means")
def sds_copied_from_the_first_exercise(rng, n, n_sims):
    return rng.random((n_sims, n)).mean(axis=1)


def misses_with_multiplier(samples, truth, t):
    means, reach = samples.mean(axis=1), t * stats.sem(samples, axis=1)
    return np.mean(means + reach < truth), np.mean(means - reach > truth)


@wrong("interval_misses", "t negative", score=1, mistake="wrong-ends")
def misses_with_the_lower_quantile(samples, truth, level):
    t = stats.t.ppf((1 - level) / 2, samples.shape[1] - 1)
    return misses_with_multiplier(samples, truth, t)


@wrong("interval_misses", "length of one row", score=1, mistake="normal-multiplier")
def misses_with_a_degree_of_freedom_for_each_row(samples, truth, level):
    return misses_with_multiplier(samples, truth, stats.t.ppf((1 + level) / 2, len(samples) - 1))


def multiplier(samples, level):
    return stats.t.ppf((1 + level) / 2, samples.shape[1] - 1)


def misses_with_error(samples, truth, level, se):
    means, reach = samples.mean(axis=1), multiplier(samples, level) * se
    return np.mean(means + reach < truth), np.mean(means - reach > truth)


@right("interval_misses")
def misses_by_t_statistics(samples, truth, level):
    t = (samples.mean(axis=1) - truth) / stats.sem(samples, axis=1)
    below = stats.t.cdf(t, samples.shape[1] - 1)
    return [np.mean(below < (1 - level) / 2), np.mean(below > (1 + level) / 2)]


@wrong("interval_misses", score=2, mistake="swapped")
def misses_in_the_other_order(samples, truth, level):
    return misses_with_multiplier(samples, truth, multiplier(samples, level))[::-1]


@wrong("interval_misses", score=2, mistake="counts")
def misses_as_counts(samples, truth, level):
    means, reach = samples.mean(axis=1), multiplier(samples, level) * stats.sem(samples, axis=1)
    return np.sum(means + reach < truth), np.sum(means - reach > truth)


@wrong("interval_misses", score=1.5, mistake="n-degrees-of-freedom")
def misses_with_n_degrees_of_freedom(samples, truth, level):
    return misses_with_multiplier(samples, truth, stats.t.ppf((1 + level) / 2, samples.shape[1]))


@wrong("interval_misses", score=1, mistake="tail-not-halved")
def misses_with_the_quantile_at_the_level(samples, truth, level):
    return misses_with_multiplier(samples, truth, stats.t.ppf(level, samples.shape[1] - 1))


@wrong("interval_misses", score=0, mistake="cdf-for-ppf")
def misses_with_the_cdf(samples, truth, level):
    t = stats.t.cdf((1 + level) / 2, samples.shape[1] - 1)
    return misses_with_multiplier(samples, truth, t)


@wrong("interval_misses", score=0, mistake="never-miss")
def misses_with_the_sd(samples, truth, level):
    return misses_with_error(samples, truth, level, samples.std(axis=1, ddof=1))


@wrong("interval_misses", score=0, mistake="no-root")
def misses_with_s_over_n(samples, truth, level):
    return misses_with_error(samples, truth, level, samples.std(axis=1, ddof=1) / samples.shape[1])


@wrong("interval_misses", score=0, mistake="variance")
def misses_with_the_variance(samples, truth, level):
    se = samples.var(axis=1, ddof=1) / np.sqrt(samples.shape[1])
    return misses_with_error(samples, truth, level, se)


@wrong("interval_misses", score=0, mistake="rows-pooled")
def misses_with_one_s_for_all(samples, truth, level):
    return misses_with_error(samples, truth, level, samples.std(ddof=1) / np.sqrt(samples.shape[1]))


@wrong("interval_misses", score=0, mistake="n-rows")
def misses_with_n_as_the_number_of_rows(samples, truth, level):
    n = len(samples)
    low, high = stats.t.interval(level, n - 1, samples.mean(1), samples.std(1, ddof=1) / np.sqrt(n))
    return np.mean(high < truth), np.mean(low > truth)


@wrong("sample_means", "between 0 and `n`", score=0, mistake="sums")
def means_of_draws_up_to_n(rng, n, n_sims):
    return rng.uniform(0, n, (n_sims, n)).mean(axis=1)


@wrong("sample_sds", "all the samples together", score=0, mistake="one-centre")
def sds_about_the_mean_of_all_the_samples(rng, n, n_sims):
    x = rng.random((n_sims, n))
    return np.sqrt(np.sum((x - x.mean()) ** 2, axis=1) / (n - 1))


@wrong("sample_sds", "once more", score=0, mistake="standard-errors")
def sds_divided_twice(rng, n, n_sims):
    x = rng.random((n_sims, n))
    return np.sqrt(np.mean((x - x.mean(axis=1, keepdims=True)) ** 2, axis=1) / (n - 1))


@wrong("chance_below", score=1, mistake="half-for-root")
def chance_with_an_unbracketed_power(results, cutoff):
    p = np.mean(results < cutoff)
    return p, (p * (1 - p) / len(results)) ** 1 / 2


@wrong("shrink_rate", score=1, mistake="two-divisors")
def rate_from_cov_over_var(simulate, sizes, rng, n_sims):
    sds = [np.std(simulate(rng, n, n_sims)) for n in sizes]
    return np.cov(np.log(sizes), np.log(sds))[0, 1] / np.var(np.log(sizes))


@wrong("interval_misses", "`stats.sem`", score=0, mistake="no-root")
def misses_with_the_error_divided_again(samples, truth, level):
    se = stats.sem(samples, axis=1) / np.sqrt(samples.shape[1])
    return misses_with_error(samples, truth, level, se)


@wrong("stones_needed", score=0, mistake="rounded-too-early")
def stones_rounded_before_the_square(diamonds):
    return np.ceil(1.96 * price_sds(diamonds) / 400) ** 2


@wrong("sample_sds", mistake="absolute-deviations")
def absolute_deviation(rng, n, n_sims):
    x = rng.random((n_sims, n))
    d = x - x.mean(axis=1)[:, None]
    return np.abs(d).sum(axis=1) / (n - 1)


@wrong("sample_sds", mistake="not-centred")
def no_centring(rng, n, n_sims):
    x = rng.random((n_sims, n))
    d = x
    return np.sqrt((d**2).sum(axis=1) / (n - 1))


@wrong("chance_below", mistake="not-a-count")
def normal_cdf(results, cutoff):
    m = len(results)
    p = stats.norm.cdf(cutoff, results.mean(), results.std())
    return p, (p * (1 - p) / m) ** 0.5


@wrong("chance_below", mistake="all-counted")
def len_of_mask(results, cutoff):
    m = len(results)
    p = len(results < cutoff) / m
    return p, (p * (1 - p) / m) ** 0.5


@wrong("chance_below", mistake="not-a-count")
def mean_of_those_below(results, cutoff):
    m = len(results)
    p = results[results < cutoff].sum() / m
    return p, (p * (1 - p) / m) ** 0.5


@wrong("shrink_rate", mistake="not-the-sd")
def sd_of_logs(simulate, sizes, rng, n_sims):
    sds = [np.std(np.log(np.abs(simulate(rng, n, n_sims)))) for n in sizes]
    return stats.linregress(np.log(sizes), sds).slope


@wrong("shrink_rate", mistake="correlation")
def correlation_not_slope(simulate, sizes, rng, n_sims):
    sds = [np.std(simulate(rng, n, n_sims)) for n in sizes]
    return stats.linregress(np.log(sizes), np.log(sds)).rvalue


@wrong("shrink_rate", mistake="steps-averaged")
def average_of_steps(simulate, sizes, rng, n_sims):
    sds = [np.std(simulate(rng, n, n_sims)) for n in sizes]
    return np.mean(np.diff(np.log(sds)) / np.diff(np.log(sizes)))


@wrong("shrink_rate", mistake="array-as-size")
def all_sizes_at_once(simulate, sizes, rng, n_sims):
    sds = np.std(simulate(rng, sizes, n_sims), axis=1)
    return np.polyfit(np.log(sizes), np.log(sds), 1)[0]


@wrong("slopes", mistake="variance-ratio")
def variance_ratio(x, y):
    out = []
    for a, b in zip(x, y):
        out.append(np.corrcoef(a, b)[0, 1] * b.var() / a.var() if b.std() else 0.0)
    return np.array(out)


@wrong("slopes", mistake="two-points")
def rise_over_run(x, y):
    return (y[:, -1] - y[:, 0]) / (x[:, -1] - x[:, 0])


@wrong("slopes", mistake="mean-of-ratios")
def mean_of_ratios(x, y):
    dx = x - x.mean(1, keepdims=True)
    dy = y - y.mean(1, keepdims=True)
    return np.nanmean(dx * dy / dx**2, axis=1)


@wrong("interval_misses", mistake="never-miss")
def se_across_samples(samples, truth, level):
    n = samples.shape[1]
    se = samples.mean(axis=1).std(ddof=1)
    z = (samples.mean(axis=1) - truth) / se
    t = stats.t.isf((1 - level) / 2, n - 1)
    return np.mean(z < -t), np.mean(z > t)


@wrong("interval_misses", mistake="share-of-misses")
def share_of_misses(samples, truth, level):
    n = samples.shape[1]
    se = samples.std(axis=1, ddof=1) / np.sqrt(n)
    z = (samples.mean(axis=1) - truth) / se
    t = stats.t.isf((1 - level) / 2, n - 1)
    return np.sum(z < -t) / np.sum(abs(z) > t), np.sum(z > t) / np.sum(abs(z) > t)


@wrong("stones_needed", mistake="whole-width")
def whole_width(diamonds):
    sd = diamonds.groupby("cut", observed=True)["price"].std()
    n = np.ceil((1.96 * sd / 200) ** 2)
    return int(n["Fair"]), int(n["Ideal"])


@wrong("stones_needed", mistake="multiplier-not-squared")
def z_not_squared(diamonds):
    sd = diamonds.groupby("cut", observed=True)["price"].std()
    n = np.ceil(1.96 * (sd / 400) ** 2)
    return int(n["Fair"]), int(n["Ideal"])


@wrong("stones_needed", mistake="mean-for-sd")
def mean_for_sd(diamonds):
    sd = diamonds.groupby("cut", observed=True)["price"].mean()
    n = np.ceil((1.96 * sd / 400) ** 2)
    return int(n["Fair"]), int(n["Ideal"])


@wrong("stones_needed", mistake="one-stone")
def sem_for_sigma(diamonds):
    sd = diamonds.groupby("cut", observed=True)["price"].sem()
    n = np.ceil((1.96 * sd / 400) ** 2)
    return int(n["Fair"]), int(n["Ideal"])


@wrong("stones_needed", mistake="finite-population")
def finite_correction(diamonds):
    sd = diamonds.groupby("cut", observed=True)["price"].std()
    n = (1.96 * sd / 400) ** 2
    n = np.ceil(n / (1 + n / diamonds["cut"].value_counts()))
    return int(n["Fair"]), int(n["Ideal"])


@wrong("chance_below", score=1, mistake="root-of-m-only")
def chance_over_the_root_of_m(results, cutoff):
    p = np.mean(results < cutoff)
    return p, p * (1 - p) / np.sqrt(len(results))


@wrong("chance_below", score=1, mistake="no-brackets")
def chance_without_brackets(results, cutoff):
    p = np.mean(results < cutoff)
    return p, np.sqrt(p * 1 - p / len(results))


@wrong("slopes", score=0, mistake="sd-ratio")
def slopes_as_a_ratio_of_sds(x, y):
    return y.std(axis=1) / x.std(axis=1)


@wrong("slopes", score=0, mistake="ratio-of-means")
def slopes_as_a_ratio_of_means(x, y):
    return y.mean(axis=1) / x.mean(axis=1)


@wrong("slopes", score=0, mistake="square-and-sum")
def slopes_with_the_squares_summed_twice(x, y):
    n, squares = x.shape[1], (x**2).sum(1)
    return (n * (x * y).sum(1) - x.sum(1) * y.sum(1)) / (n * squares - squares)


def wrong_sizes(mistake, size):
    return wrong("stones_needed", score=0, mistake=mistake)(lambda d: np.ceil(size(price_sds(d))))


sizes_fair_twice = wrong_sizes("one-cut", lambda sd: (1.96 * sd[[0, 0]] / 400) ** 2)
sizes_ideal_twice = wrong_sizes("one-cut", lambda sd: (1.96 * sd[[1, 1]] / 400) ** 2)
sizes_one_sided = wrong_sizes("one-sided", lambda sd: (1.645 * sd / 400) ** 2)
sizes_with_z_squared = wrong_sizes("only-z-squared", lambda sd: 1.96**2 * sd / 400)
sizes_over_400 = wrong_sizes("margin-not-squared", lambda sd: (1.96 * sd) ** 2 / 400)
sizes_from_variances = wrong_sizes("variance-for-sd", lambda sd: (1.96 * sd**2 / 400) ** 2)


@wrong("survey", score=0, mistake="one-survey")
def survey_summarised_after_the_loop(population, statistic, rng, n, n_sims):
    for _ in range(n_sims):
        sample = rng.choice(population, n, replace=False)
    return [statistic(sample)]


@wrong("survey", score=0, mistake="first-members")
def survey_of_n_positions(population, statistic, rng, n, n_sims):
    return [statistic(population[rng.permutation(n)]) for _ in range(n_sims)]


@wrong("stones_needed", score=0, mistake="one-too-many")
def sizes_rounded_up_twice(diamonds):
    return np.ceil((1.96 * price_sds(diamonds) / 400) ** 2) + 1


@wrong("stones_needed", score=0, mistake="other-cut")
def sizes_of_the_first_two_cuts(diamonds):
    sds = diamonds.groupby("cut", observed=True)["price"].std()
    return np.ceil((1.96 * sds[["Fair", "Good"]].to_numpy() / 400) ** 2)


@wrong("survey", "overwrite `population`", score=0, mistake="same-sample")
def survey_that_overwrites_the_population(population, statistic, rng, n, n_sims):
    results = []
    for _ in range(n_sims):
        population = rng.choice(population, n, replace=False)
        results.append(statistic(population))
    return results


@wrong("stones_needed", mistake="finite-population")
def finite_correction_with_one_less(diamonds):
    n = (1.96 * diamonds.groupby("cut", observed=True)["price"].std() / 400) ** 2
    n = np.ceil(n / (1 + (n - 1) / diamonds["cut"].value_counts()))
    return int(n["Fair"]), int(n["Ideal"])


@wrong("sample_means", "loop run `n` times", score=0, mistake="wrong-axis")
def means_in_a_loop_over_n(rng, n, n_sims):
    return [rng.random(n).mean() for _ in range(n)]


@wrong("chance_below", "factor p missing", score=1, mistake="m-counts-hits")
def chance_without_the_factor_p(results, cutoff):
    p = np.mean(results < cutoff)
    return p, np.sqrt((1 - p) / len(results))


@wrong("shrink_rate", "log SD against log n", score=0)
def rate_of_the_range(simulate, sizes, rng, n_sims):
    ranges = [np.ptp(simulate(rng, n, n_sims)) for n in sizes]
    return np.polyfit(np.log(sizes), np.log(ranges), 1)[0]


@wrong("interval_misses", "probability above 1", score=0, mistake="never-miss")
def misses_without_brackets_round_the_level(samples, truth, level):
    return misses_with_multiplier(samples, truth, stats.t.ppf(1 + level / 2, samples.shape[1] - 1))


@wrong("shrink_rate", "log SD against log n", score=0)
def rate_around_one_mean(simulate, sizes, rng, n_sims):
    results = np.array([simulate(rng, n, n_sims) for n in sizes])
    errors = np.sqrt(np.mean((results - results.mean()) ** 2, axis=1))
    return np.polyfit(np.log(sizes), np.log(errors), 1)[0]
