import random

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import utils

from answers import right, wrong


def draw_rows(x, rng):
    return x[rng.integers(len(x), size=len(x))]


def replicates(x, statistic, rng, n_boot):
    return np.array([statistic(draw_rows(x, rng)) for _ in range(n_boot)])


@right("resample_rows")
def rows_by_choice(x, rng):
    return rng.choice(x, len(x))


@right("resample_rows")
def rows_as_a_list(x, rng):
    return [x[int(rng.random() * len(x))] for _ in x]


@right("resample_rows")
def rows_by_pandas(x, rng):
    return pd.DataFrame(x).sample(frac=1, replace=True, random_state=rng)


@wrong("resample_rows", "only a reshuffle", score=0, mistake="no-replacement")
def rows_shuffled(x, rng):
    return rng.permutation(x)


@wrong("resample_rows", "never draw the last row", score=0, mistake="last-never-drawn")
def rows_but_the_last(x, rng):
    return x[rng.integers(0, len(x) - 1, len(x))]


@wrong("resample_rows", "other partners", score=1, mistake="rows-torn-apart")
def rows_taken_apart(x, rng):
    return rng.choice(x.ravel(), size=x.shape)


@wrong("resample_rows", "not their positions", score=0, mistake="values-not-in-data")
def rows_as_numbers(x, rng):
    return rng.integers(len(x), size=len(x))


@wrong("resample_rows", "set no seed", score=0, mistake="ignores-rng")
def rows_with_their_own_seed(x, rng):
    return draw_rows(x, np.random.default_rng(0))


@wrong("resample_rows", "Positions start at 0", score=0, mistake="first-never-drawn")
def rows_but_the_first(x, rng):
    return x[rng.integers(1, len(x), len(x))]


@wrong("resample_rows", score=0, mistake="resample-size")
def rows_half_as_many(x, rng):
    return rng.choice(x, len(x) // 2)


@wrong("resample_rows", score=0, mistake="resample-shape")
def rows_without_a_size(x, rng):
    return rng.choice(x)


@wrong("resample_rows", score=0, mistake="equal-rows-merged")
def rows_among_the_different_ones(x, rng):
    return rng.choice(np.unique(x, axis=0), len(x))


@wrong("resample_rows", score=1, mistake="one-column-only")
def rows_counted_by_size(x, rng):
    return x[rng.integers(x.size, size=x.size)]


@wrong("resample_rows", score=1.5, mistake="other-generator")
def rows_from_the_global_generator(x, rng):
    return x[np.random.randint(len(x), size=len(x))]


@wrong("resample_rows", "rules out", score=0)
def rows_by_scikit_learn(x, rng):
    return utils.resample(x, random_state=rng.integers(2**31))


@right("bootstrap_se")
def se_from_one_matrix_of_positions(x, statistic, rng, n_boot):
    return np.std([statistic(s) for s in x[rng.integers(len(x), size=(len(x), n_boot)).T]])


@right("bootstrap_se")
def se_from_lists_of_rows(x, statistic, rng, n_boot):
    rows = x.tolist()
    values = [statistic([rows[rng.integers(len(x))] for _ in rows]) for _ in range(n_boot)]
    return pd.Series(values).std()


@right("bootstrap_se")
def se_from_counts_and_spawned_generators(x, statistic, rng, n_boot):
    counts = [g.multinomial(len(x), np.full(len(x), 1 / len(x))) for g in rng.spawn(n_boot)]
    return np.std([statistic(np.repeat(x, c, axis=0)) for c in counts], ddof=1)


@right("bootstrap_se")
def se_of_deviations_from_the_original(x, statistic, rng, n_boot):
    return np.std([statistic(draw_rows(x, rng)) - statistic(x) for _ in range(n_boot)])


@right("bootstrap_se")
def se_from_running_sums_and_one_buffer(x, statistic, rng, n_boot):
    buffer, total, squares = np.empty_like(x), 0, 0
    for _ in range(n_boot):
        buffer[:] = rng.choice(x, len(x))
        total += statistic(buffer)
        squares += statistic(buffer) ** 2
    return np.sqrt(squares / n_boot - (total / n_boot) ** 2)


@right("bootstrap_se")
def se_with_an_axis_where_there_is_one(x, statistic, rng, n_boot):
    samples = x[rng.choice(len(x), (n_boot, len(x)))]
    try:
        return statistic(samples, axis=1).std()
    except TypeError:
        return np.std(list(map(statistic, samples)))


@right("bootstrap_se")
def se_by_pandas(x, statistic, rng, n_boot):
    table = pd.DataFrame(x)
    draws = (table.sample(frac=1, replace=True, random_state=rng) for _ in range(n_boot))
    return np.std([statistic(draw.to_numpy()) for draw in draws])


@wrong("bootstrap_se", "only a reshuffle", score=0, mistake="no-replacement")
def se_without_replacement(x, statistic, rng, n_boot):
    return np.std([statistic(rng.choice(x, len(x), replace=False)) for _ in range(n_boot)])


@wrong("bootstrap_se", "root of n.", score=1, mistake="over-root-n")
def se_over_root_n(x, statistic, rng, n_boot):
    return replicates(x, statistic, rng, n_boot).std() / np.sqrt(len(x))


@wrong("bootstrap_se", "root of `n_boot`", score=1, mistake="over-root-n-boot")
def se_of_the_mean_replicate(x, statistic, rng, n_boot):
    return stats.sem(replicates(x, statistic, rng, n_boot))


@wrong("bootstrap_se", "That is a variance", score=1, mistake="variance")
def se_squared(x, statistic, rng, n_boot):
    return replicates(x, statistic, rng, n_boot).var()


@wrong("bootstrap_se", "never call `statistic`", score=0, mistake="statistic-not-called")
def se_of_the_mean_only(x, statistic, rng, n_boot):
    return replicates(x, np.mean, rng, n_boot).std()


@wrong("bootstrap_se", "exactly as many rows", score=0, mistake="resample-size")
def se_from_resamples_one_short(x, statistic, rng, n_boot):
    return np.std([statistic(rng.choice(x, len(x) - 1)) for _ in range(n_boot)])


@wrong("bootstrap_se", "never draw the last row", score=0, mistake="last-never-drawn")
def se_without_the_last_row(x, statistic, rng, n_boot):
    return np.std([statistic(x[rng.integers(len(x) - 1, size=len(x))]) for _ in range(n_boot)])


@wrong("bootstrap_se", "the same chance", score=0)
def se_with_rounded_positions(x, statistic, rng, n_boot):
    rows = rng.uniform(0, len(x) - 1, (n_boot, len(x))).round().astype(int)
    return np.std([statistic(x[i]) for i in rows])


@wrong("bootstrap_se", "the one before it", score=0, mistake="resample-of-resample")
def se_from_resamples_of_resamples(x, statistic, rng, n_boot):
    values = []
    for _ in range(n_boot):
        x = draw_rows(x, rng)
        values.append(statistic(x))
    return np.std(values)


@wrong("bootstrap_se", "All your resamples are the same", score=0, mistake="same-resample")
def se_seeded_in_the_loop(x, statistic, rng, n_boot):
    return np.std([statistic(draw_rows(x, np.random.default_rng(1))) for _ in range(n_boot)])


@wrong("bootstrap_se", "1000 different resample", score=0, mistake="resample-count")
def se_ignoring_n_boot(x, statistic, rng, n_boot):
    return replicates(x, statistic, rng, 1000).std()


@wrong("bootstrap_se", "lose their decimals", score=0, mistake="stored-as-integers")
def se_stored_as_the_type_of_x(x, statistic, rng, n_boot):
    return replicates(x, statistic, rng, n_boot).astype(x.dtype).std()


@wrong("bootstrap_se", "still separate observations", score=0, mistake="equal-rows-merged")
def se_of_the_different_values(x, statistic, rng, n_boot):
    values = np.unique(x, axis=0)
    return np.std([statistic(rng.choice(values, len(x))) for _ in range(n_boot)])


@wrong("bootstrap_se", "other partners", score=1.5, mistake="rows-torn-apart")
def se_column_by_column(x, statistic, rng, n_boot):
    draws = (np.take_along_axis(x, rng.integers(len(x), size=x.shape), 0) for _ in range(n_boot))
    return np.std([statistic(draw) for draw in draws])


@wrong("bootstrap_se", "one at a time", score=1.5, mistake="resample-shape")
def se_for_one_column_only(x, statistic, rng, n_boot):
    return np.apply_along_axis(statistic, 1, rng.choice(x, (n_boot, len(x)))).std()


@wrong("bootstrap_se", "Draw from the `rng`", score=2.5, mistake="other-generator")
def se_from_the_global_generator(x, statistic, rng, n_boot):
    return np.std([statistic(random.choices(x, k=len(x))) for _ in range(n_boot)])


@wrong("bootstrap_se", "rules out", score=0)
def se_by_scipy(x, statistic, rng, n_boot):
    return stats.bootstrap((x,), statistic, n_resamples=n_boot, rng=rng).standard_error


@wrong("bootstrap_se", score=0, mistake="mean")
def se_as_the_mean(x, statistic, rng, n_boot):
    return replicates(x, statistic, rng, n_boot).mean()


@wrong("bootstrap_se", score=0, mistake="no-spread")
def se_of_the_last_statistic(x, statistic, rng, n_boot):
    for _ in range(n_boot):
        values = [statistic(draw_rows(x, rng))]
    return np.std(values)


@wrong("bootstrap_se", score=0, mistake="resample-count")
def se_returned_inside_the_loop(x, statistic, rng, n_boot):
    values = []
    for _ in range(n_boot):
        values.append(statistic(draw_rows(x, rng)))
        return np.std(values)


@wrong("bootstrap_se", score=1, mistake="around-the-estimate")
def se_around_the_estimate(x, statistic, rng, n_boot):
    return np.sqrt(np.mean((replicates(x, statistic, rng, n_boot) - statistic(x)) ** 2))


@wrong("bootstrap_se", score=1, mistake="original-counted")
def se_with_the_original_sample(x, statistic, rng, n_boot):
    return np.std([statistic(x), *replicates(x, statistic, rng, n_boot)])


def with_quantile_method(method):
    def interval(x, statistic, rng, n_boot, level):
        values = replicates(x, statistic, rng, n_boot)
        return np.percentile(values, [50 - 50 * level, 50 + 50 * level], method=method)

    return right("bootstrap_ci")(interval)


ci_by_lower = with_quantile_method("lower")
ci_by_higher = with_quantile_method("higher")
ci_by_weibull = with_quantile_method("weibull")
ci_by_closest_observation = with_quantile_method("closest_observation")


@right("bootstrap_ci")
def ci_by_sorting(x, statistic, rng, n_boot, level):
    statistic(x)
    values = sorted(statistic(list(rng.choice(x, len(x)))) for _ in range(n_boot))
    cut = int(n_boot * (1 - level) / 2)
    return [values[cut - 1], values[-cut]]


@right("bootstrap_ci")
def ci_as_a_series(x, statistic, rng, n_boot, level):
    values = pd.Series(replicates(x, statistic, rng, n_boot))
    return values.quantile([(1 - level) / 2, (1 + level) / 2])


@wrong("bootstrap_ci", "between the two tails", score=1, mistake="tail-not-halved")
def ci_with_alpha_not_halved(x, statistic, rng, n_boot, level):
    return np.quantile(replicates(x, statistic, rng, n_boot), [1 - level, level])


@wrong("bootstrap_ci", "whatever `level` says", score=1, mistake="ignores-level")
def ci_ignoring_level(x, statistic, rng, n_boot, level):
    return np.quantile(replicates(x, statistic, rng, n_boot), [0.025, 0.975])


@wrong("bootstrap_ci", "counts from 0 to 100", score=1, mistake="shares-as-percentages")
def ci_with_shares_as_percentages(x, statistic, rng, n_boot, level):
    return np.percentile(replicates(x, statistic, rng, n_boot), [(1 - level) / 2, (1 + level) / 2])


@wrong("bootstrap_ci", "each tail should hold 2.5%", score=0, mistake="whole-percentages")
def ci_with_whole_percentages(x, statistic, rng, n_boot, level):
    tail = round(50 * (1 - level) - 0.01)
    return np.percentile(replicates(x, statistic, rng, n_boot), [tail, 100 - tail])


@wrong("bootstrap_ci", "normal interval", score=0.5, mistake="normal-interval")
def ci_normal(x, statistic, rng, n_boot, level):
    return stats.norm.interval(level, statistic(x), replicates(x, statistic, rng, n_boot).std())


@wrong("bootstrap_ci", "basic interval", score=1, mistake="basic-interval")
def ci_basic(x, statistic, rng, n_boot, level):
    values = replicates(x, statistic, rng, n_boot)
    return 2 * statistic(x) - np.quantile(values, [(1 + level) / 2, (1 - level) / 2])


@wrong("bootstrap_ci", "original sample among the resamples", score=1, mistake="original-counted")
def ci_with_the_original_sample(x, statistic, rng, n_boot, level):
    values = [statistic(x), *replicates(x, statistic, rng, n_boot)]
    return np.quantile(values, [(1 - level) / 2, (1 + level) / 2])


@wrong("bootstrap_ci", "low end comes first", score=1, mistake="high-end-first")
def ci_backwards(x, statistic, rng, n_boot, level):
    return np.quantile(replicates(x, statistic, rng, n_boot), [(1 + level) / 2, (1 - level) / 2])


@wrong("bootstrap_ci", "never call `statistic`", score=0, mistake="statistic-not-called")
def ci_of_the_data(x, statistic, rng, n_boot, level):
    return np.quantile(x, [(1 - level) / 2, (1 + level) / 2])


@wrong("bootstrap_ci", "With `n_boot` = 200", score=0, mistake="resample-count")
def ci_ignoring_n_boot(x, statistic, rng, n_boot, level):
    return np.quantile(replicates(x, statistic, rng, 1000), [(1 - level) / 2, (1 + level) / 2])


@wrong("bootstrap_ci", "exactly as many rows", score=0, mistake="resample-size")
def ci_from_resamples_of_n_boot_rows(x, statistic, rng, n_boot, level):
    values = [statistic(rng.choice(x, n_boot)) for _ in range(n_boot)]
    return np.quantile(values, [(1 - level) / 2, (1 + level) / 2])


def mean_gap(a, b):
    return a.mean(axis=-1) - b.mean(axis=-1)


def shuffled_gaps(a, b, rng, n_perm, gap=mean_gap):
    """The observed difference, and those of the shuffles, with their signs."""
    shuffled = rng.permuted(np.tile(np.r_[a, b], (n_perm, 1)), axis=1)
    return gap(a, b), gap(shuffled[:, : len(a)], shuffled[:, len(a) :])


def pvalue(a, b, rng, n_perm, gap=mean_gap):
    observed, gaps = shuffled_gaps(a, b, rng, n_perm, gap)
    return (np.sum(abs(gaps) >= abs(observed)) + 1) / (n_perm + 1)


@right("permutation_pvalue")
def p_without_a_loop(a, b, rng, n_perm):
    return pvalue(a, b, rng, n_perm)


@right("permutation_pvalue")
def p_by_shuffling_a_list_again_and_again(a, b, rng, n_perm):
    def gap(values):
        return abs(sum(values[: len(a)]) / len(a) - sum(values[len(a) :]) / len(b))

    pooled = [*a, *b]
    observed, k = gap(pooled), 1
    for _ in range(n_perm):
        rng.shuffle(pooled)
        k += gap(pooled) >= observed
    return k / (n_perm + 1)


@right("permutation_pvalue")
def p_by_shuffling_labels(a, b, rng, n_perm):
    pooled, labels = np.r_[a, b], np.arange(len(a) + len(b)) < len(a)
    masks = [labels, *(g.permutation(labels) for g in rng.spawn(n_perm))]
    gaps = np.abs([pooled[mask].mean() - pooled[~mask].mean() for mask in masks])
    return np.mean((gaps > gaps[0]) | np.isclose(gaps, gaps[0]))


@right("permutation_pvalue")
def p_from_the_centred_sum_of_one_group(a, b, rng, n_perm):
    pooled = np.r_[b, a] - np.r_[b, a].mean()
    chosen = rng.random((n_perm, len(pooled))).argsort(axis=1)[:, : len(b)]
    k = np.sum(abs(pooled[chosen].sum(axis=1)) >= abs(pooled[: len(b)].sum()))
    return (k + 1) / (n_perm + 1)


@wrong("permutation_pvalue", "which group comes first", score=0, mistake="one-sided")
def p_one_sided(a, b, rng, n_perm):
    observed, gaps = shuffled_gaps(a, b, rng, n_perm)
    return (np.sum(gaps >= observed) + 1) / (n_perm + 1)


@wrong("permutation_pvalue", "which group comes first", score=0, mistake="one-sided")
def p_with_a_signed_observed_gap(a, b, rng, n_perm):
    observed, gaps = shuffled_gaps(a, b, rng, n_perm)
    return (np.sum(abs(gaps) >= observed) + 1) / (n_perm + 1)


@wrong("permutation_pvalue", "only one tail", score=0, mistake="signed-shuffles")
def p_with_signed_shuffles(a, b, rng, n_perm):
    observed, gaps = shuffled_gaps(a, b, rng, n_perm)
    return (np.sum(gaps >= abs(observed)) + 1) / (n_perm + 1)


@wrong("permutation_pvalue", "Doubling one tail", score=0, mistake="one-tail-doubled")
def p_doubled(a, b, rng, n_perm):
    observed, gaps = shuffled_gaps(a, b, rng, n_perm)
    k = 2 * min(np.sum(gaps >= observed), np.sum(gaps <= observed))
    return min(1, (k + 1) / (n_perm + 1))


@wrong("permutation_pvalue", "means `>=`", score=1, mistake="ties-not-counted")
def p_without_ties(a, b, rng, n_perm):
    observed, gaps = shuffled_gaps(a, b, rng, n_perm)
    return (np.sum(abs(gaps) > abs(observed)) + 1) / (n_perm + 1)


@wrong("permutation_pvalue", "never zero", score=1.5, mistake="nothing-added")
def p_as_a_plain_share(a, b, rng, n_perm):
    observed, gaps = shuffled_gaps(a, b, rng, n_perm)
    return np.mean(abs(gaps) >= abs(observed))


@wrong("permutation_pvalue", "You divide by `n_perm`", score=1.5, mistake="over-n-perm")
def p_with_one_added_above_only(a, b, rng, n_perm):
    return pvalue(a, b, rng, n_perm) * (n_perm + 1) / n_perm


@wrong("permutation_pvalue", "exactly `n_perm` shuffles", score=1.5, mistake="shuffle-too-few")
def p_one_shuffle_short(a, b, rng, n_perm):
    return pvalue(a, b, rng, n_perm - 1) * n_perm / (n_perm + 1)


@wrong("permutation_pvalue", "exactly `n_perm` shuffles", score=1.5, mistake="ignores-n-perm")
def p_ignoring_n_perm(a, b, rng, n_perm):
    return pvalue(a, b, rng, 4999)


@wrong("permutation_pvalue", "with replacement", score=0, mistake="with-replacement")
def p_with_replacement(a, b, rng, n_perm):
    drawn = rng.choice(np.r_[a, b], (n_perm, len(a) + len(b)))
    gaps = mean_gap(drawn[:, : len(a)], drawn[:, len(a) :])
    return (np.sum(abs(gaps) >= abs(mean_gap(a, b))) + 1) / (n_perm + 1)


@wrong("permutation_pvalue", "original sizes", score=0, mistake="cut-in-half")
def p_split_in_half(a, b, rng, n_perm):
    _, gaps = shuffled_gaps(*np.array_split(np.r_[a, b], 2), rng, n_perm)
    return (np.sum(abs(gaps) >= abs(mean_gap(a, b))) + 1) / (n_perm + 1)


@wrong("permutation_pvalue", "plain means", score=0, mistake="medians")
def p_of_medians(a, b, rng, n_perm):
    return pvalue(a, b, rng, n_perm, lambda u, v: np.median(u, -1) - np.median(v, -1))


@wrong("permutation_pvalue", "plain means", score=0, mistake="ranks")
def p_of_ranks(a, b, rng, n_perm):
    return pvalue(*np.split(stats.rankdata(np.r_[a, b]), [len(a)]), rng, n_perm)


@wrong("permutation_pvalue", "plain means", score=0, mistake="t-statistics")
def p_of_welch_statistics(a, b, rng, n_perm):
    def welch(u, v):
        return mean_gap(u, v) / np.hypot(stats.sem(u, -1), stats.sem(v, -1))

    return pvalue(a, b, rng, n_perm, welch)


@wrong("permutation_pvalue", "mix the two groups", score=0, mistake="always-one")
def p_shuffled_within_groups(a, b, rng, n_perm):
    gaps = [mean_gap(rng.permutation(a), rng.permutation(b)) for _ in range(n_perm)]
    return (np.sum(np.abs(gaps) >= abs(mean_gap(a, b)) - 1e-12) + 1) / (n_perm + 1)


@wrong("permutation_pvalue", "no t-test or normal curve", score=0, mistake="not-a-count")
def p_from_a_normal_curve(a, b, rng, n_perm):
    observed, gaps = shuffled_gaps(a, b, rng, n_perm)
    return 2 * stats.norm.sf(abs(observed) / (gaps.std() * np.sqrt(n_perm / (n_perm - 1))))


@wrong("permutation_pvalue", "rules out", score=0)
def p_from_a_t_test(a, b, rng, n_perm):
    return stats.ttest_ind(a, b).pvalue


@wrong("permutation_pvalue", "changes its argument", score=2.5, mistake="changes-argument")
def p_after_shuffling_the_arguments(a, b, rng, n_perm):
    rng.shuffle(a)
    return pvalue(a, b, rng, n_perm)


@wrong("permutation_pvalue", "set no seed", score=2.5, mistake="ignores-rng")
def p_with_its_own_seed(a, b, rng, n_perm):
    return pvalue(a, b, np.random.default_rng(0), n_perm)


@right("rejection_rate")
def rate_with_all_the_draws_first(draw, test, alpha, rng, n_sims):
    pairs = [draw(generator) for generator in rng.spawn(n_sims)]
    return 1 - np.mean([test(*pair, rng) > alpha for pair in pairs])


@wrong("rejection_rate", "equal to `alpha` rejects too", score=1, mistake="strict")
def rate_with_a_strict_comparison(draw, test, alpha, rng, n_sims):
    return np.mean([test(*draw(rng), rng) < alpha for _ in range(n_sims)])


@wrong("rejection_rate", "whatever `alpha` says", score=1, mistake="ignores-alpha")
def rate_ignoring_alpha(draw, test, alpha, rng, n_sims):
    return np.mean([test(*draw(rng), rng) <= 0.05 for _ in range(n_sims)])


@wrong("rejection_rate", "call `draw` 1 time", score=0, mistake="draw-count")
def rate_from_one_world(draw, test, alpha, rng, n_sims):
    a, b = draw(rng)
    return np.mean([test(a, b, rng) <= alpha for _ in range(n_sims)])


def p_values(draw, test, rng, n_sims):
    return np.array([test(*draw(rng=rng), rng=rng) for _ in range(n_sims)])


@right("rejection_rate")
def rate_with_keywords(draw, test, alpha, rng, n_sims):
    return np.count_nonzero(p_values(draw, test, rng, n_sims) <= alpha) / n_sims


@wrong("rejection_rate", score=0.5, mistake="not-rejected")
def rate_of_large_p_values(draw, test, alpha, rng, n_sims):
    return np.mean(p_values(draw, test, rng, n_sims) >= alpha)


@wrong("rejection_rate", score=1, mistake="count")
def rate_as_a_count(draw, test, alpha, rng, n_sims):
    return np.sum(p_values(draw, test, rng, n_sims) <= alpha)


@wrong("rejection_rate", score=1, mistake="alpha-halved")
def rate_at_half_of_alpha(draw, test, alpha, rng, n_sims):
    return np.mean(p_values(draw, test, rng, n_sims) <= alpha / 2)


@wrong("rejection_rate", score=0, mistake="average-p")
def rate_as_the_average(draw, test, alpha, rng, n_sims):
    return p_values(draw, test, rng, n_sims).mean()


@wrong("rejection_rate", score=0, mistake="never-rejects")
def rate_with_one_group_twice(draw, test, alpha, rng, n_sims):
    pairs = [draw(rng) for _ in range(n_sims)]
    return np.mean([test(a, a, rng) <= alpha for a, b in pairs])


@wrong("rejection_rate", score=1.5, mistake="ignores-rng")
def rate_with_a_seed_for_the_test(draw, test, alpha, rng, n_sims):
    return np.mean([test(*draw(rng), np.random.default_rng(0)) <= alpha for _ in range(n_sims)])


@wrong("rejection_rate", "rules out", score=0)
def rate_by_scipy(draw, test, alpha, rng, n_sims):
    return stats.power(test, [rng.normal] * 2, [5, 8], significance=alpha, n_resamples=n_sims).power


@right("cluster_se")
def clusters_by_weights(x, groups, statistic, rng, n_boot):
    labels, cluster = np.unique(groups, return_inverse=True)
    counts = rng.multinomial(len(labels), np.full(len(labels), 1 / len(labels)), n_boot)
    return np.std([statistic(np.repeat(x, times[cluster], axis=0)) for times in counts])


@right("cluster_se")
def clusters_by_a_dictionary(x, groups, statistic, rng, n_boot):
    rows = {}
    for label, row in zip(groups, x):
        rows.setdefault(label, []).append(row)
    draws = rng.choice(list(rows), (n_boot, len(rows)))
    return np.std([statistic([row for label in draw for row in rows[label]]) for draw in draws])


@wrong("cluster_se", "break clusters apart", score=0, mistake="clusters-broken")
def clusters_ignored(x, groups, statistic, rng, n_boot):
    return replicates(x, statistic, rng, n_boot).std()


@wrong("cluster_se", "keeps it only once", score=0, mistake="never-twice")
def clusters_by_a_mask(x, groups, statistic, rng, n_boot):
    labels = np.unique(groups)
    return np.std([statistic(x[np.isin(groups, draw_rows(labels, rng))]) for _ in range(n_boot)])


@wrong("cluster_se", "need not be 0, 1, 2", score=0, mistake="needs-consecutive-labels")
def clusters_numbered_from_zero(x, groups, statistic, rng, n_boot):
    draws = rng.integers(groups.max() + 1, size=(n_boot, groups.max() + 1))
    return np.std([statistic(np.concatenate([x[groups == g] for g in draw])) for draw in draws])


@wrong("cluster_se", "every cluster the same chance", score=0, mistake="drawn-by-size")
def clusters_drawn_by_size(x, groups, statistic, rng, n_boot):
    draws = rng.choice(groups, (n_boot, len(set(groups))))
    return np.std([statistic(np.concatenate([x[groups == g] for g in draw])) for draw in draws])


@wrong("cluster_se", "not averages", score=0, mistake="values-not-in-data")
def clusters_as_their_means(x, groups, statistic, rng, n_boot):
    means = np.array([x[groups == label].mean(axis=0) for label in np.unique(groups)])
    return replicates(means, statistic, rng, n_boot).std()


@wrong("cluster_se", score=0, mistake="cluster-count")
def clusters_one_for_each_row(x, groups, statistic, rng, n_boot):
    rows = {label: x[groups == label] for label in set(groups)}
    draws = rng.choice(list(rows), (n_boot, len(x)))
    return np.std([statistic(np.concatenate([rows[g] for g in draw])) for draw in draws])


@wrong("cluster_se", score=0, mistake="needs-sorted-rows")
def clusters_cut_in_order(x, groups, statistic, rng, n_boot):
    pieces = np.split(x, np.cumsum(np.unique(groups, return_counts=True)[1])[:-1])
    draws = rng.integers(len(pieces), size=(n_boot, len(pieces)))
    return np.std([statistic(np.concatenate([pieces[i] for i in draw])) for draw in draws])


def weighted(bags, statistic, rng, total, n_boot):
    def counts(size):
        return np.bincount(rng.integers(size, size=total), minlength=size)

    return np.array([[statistic(bag, counts(len(bag))) for _ in range(n_boot)] for bag in bags])


def random_bags(x, rng, size, n_bags):
    return rng.permutation(x)[: size * n_bags].reshape(n_bags, size)


@right("little_bootstraps_se")
def bags_that_do_not_overlap(x, statistic, rng, size, n_bags, n_boot):
    bags = random_bags(x, rng, size, n_bags)
    return weighted(bags, statistic, rng, len(x), n_boot).std(axis=1).mean()


@wrong("little_bootstraps_se", "add up to n", score=0, mistake="counts-total")
def bags_resampled_at_their_own_size(x, statistic, rng, size, n_bags, n_boot):
    bags = random_bags(x, rng, size, n_bags)
    return weighted(bags, statistic, rng, size, n_boot).std(axis=1).mean()


@wrong("little_bootstraps_se", "one SD over all the bags", score=0.5, mistake="bags-pooled")
def bags_pooled(x, statistic, rng, size, n_bags, n_boot):
    return weighted(random_bags(x, rng, size, n_bags), statistic, rng, len(x), n_boot).std()


@wrong("little_bootstraps_se", "one stretch", score=0, mistake="bag-not-random")
def bags_from_the_top(x, statistic, rng, size, n_bags, n_boot):
    bags = x[: size * n_bags].reshape(n_bags, size)
    return weighted(bags, statistic, rng, len(x), n_boot).std(axis=1).mean()


@wrong("little_bootstraps_se", "without replacement", score=0, mistake="bag-with-replacement")
def bags_with_replacement(x, statistic, rng, size, n_bags, n_boot):
    bags = rng.choice(x, (n_bags, size))
    return weighted(bags, statistic, rng, len(x), n_boot).std(axis=1).mean()


@right("little_bootstraps_se")
def bags_by_positions(x, statistic, rng, size, n_bags, n_boot):
    bags = [x[rng.permutation(len(x))[:size]] for _ in range(n_bags)]
    return pd.DataFrame(weighted(bags, statistic, rng, len(x), n_boot).T).std().mean()


def bag_results(x, statistic, rng, size, n_bags, n_boot):
    return weighted(random_bags(x, rng, size, n_bags), statistic, rng, len(x), n_boot)


@wrong("little_bootstraps_se", score=0, mistake="statistic-not-called")
def bags_for_the_mean_only(x, statistic, rng, size, n_bags, n_boot):
    means = bag_results(x, lambda bag, counts: bag @ counts / len(x), rng, size, n_bags, n_boot)
    return means.std(axis=1).mean()


@wrong("little_bootstraps_se", score=0, mistake="bag-shape")
def bags_without_the_last_zero_counts(x, statistic, rng, size, n_bags, n_boot):
    def spread(bag):
        draws = rng.integers(size, size=(n_boot, len(x)))
        return np.std([statistic(bag, np.bincount(draw)) for draw in draws])

    return np.mean([spread(bag) for bag in random_bags(x, rng, size, n_bags)])


@wrong("little_bootstraps_se", score=0, mistake="values-not-in-data")
def bags_of_positions(x, statistic, rng, size, n_bags, n_boot):
    return bag_results(np.arange(len(x)), statistic, rng, size, n_bags, n_boot).std(axis=1).mean()


@wrong("little_bootstraps_se", score=0, mistake="bag-count")
def bags_drawn_before_the_loop(x, statistic, rng, size, n_bags, n_boot):
    bag = rng.choice(x, size, replace=False)
    return weighted([bag] * n_bags, statistic, rng, len(x), n_boot).std(axis=1).mean()


@wrong("little_bootstraps_se", "from all of `x`", score=0, mistake="bag-count")
def bags_cut_before_the_shuffle(x, statistic, rng, size, n_bags, n_boot):
    bags = [rng.permutation(x[:size]) for _ in range(n_bags)]
    return weighted(bags, statistic, rng, len(x), n_boot).std(axis=1).mean()


@wrong("little_bootstraps_se", score=0.5, mistake="list-not-emptied")
def bags_with_one_growing_list(x, statistic, rng, size, n_bags, n_boot):
    values, errors = [], []
    for results in bag_results(x, statistic, rng, size, n_bags, n_boot):
        values.extend(results)
        errors.append(np.std(values))
    return np.mean(errors)


@wrong("little_bootstraps_se", score=0.5, mistake="across-bags")
def bags_along_the_wrong_axis(x, statistic, rng, size, n_bags, n_boot):
    return bag_results(x, statistic, rng, size, n_bags, n_boot).std(axis=0).mean()


@wrong("little_bootstraps_se", score=0.5, mistake="last-bag")
def bags_overwritten(x, statistic, rng, size, n_bags, n_boot):
    for results in bag_results(x, statistic, rng, size, n_bags, n_boot):
        errors = [results.std()]
    return np.mean(errors)


@wrong("little_bootstraps_se", score=1, mistake="variances")
def bags_with_variances_averaged(x, statistic, rng, size, n_bags, n_boot):
    return np.sqrt(bag_results(x, statistic, rng, size, n_bags, n_boot).var(axis=1).mean())


@wrong("little_bootstraps_se", score=0.5, mistake="sd-of-sds")
def bags_with_an_sd_twice(x, statistic, rng, size, n_bags, n_boot):
    return bag_results(x, statistic, rng, size, n_bags, n_boot).std(axis=1).std()


@wrong("little_bootstraps_se", score=0.5, mistake="rescaled")
def bags_rescaled(x, statistic, rng, size, n_bags, n_boot):
    error = bag_results(x, statistic, rng, size, n_bags, n_boot).std(axis=1).mean()
    return error * np.sqrt(size / len(x))


@wrong("little_bootstraps_se", score=0.5, mistake="over-root-bags")
def bags_over_the_root_of_their_number(x, statistic, rng, size, n_bags, n_boot):
    sds = []
    for _ in range(n_bags):
        bag = rng.choice(x, size, replace=False)
        counts = rng.multinomial(len(x), np.ones(size) / size, n_boot)
        sds.append(np.std([statistic(bag, c) for c in counts]))
    return np.mean(sds) / np.sqrt(n_bags)


def rise_by_scipy(kept, rng, level=0.95, count=5000):
    periods = [kept.loc[kept.after_change == p, "weeks_on_benefit"].to_numpy() for p in (1, 0)]

    def rise(after, before, axis=0):
        return after.mean(axis) - before.mean(axis)

    options = {"n_resamples": count, "rng": rng}
    fit = stats.bootstrap(periods, rise, confidence_level=level, method="percentile", **options)
    return rise(*periods), *fit.confidence_interval, pvalue(*periods, rng, count)


@right("benefit_rise")
def rise_with_all_the_claims_together(claims, rng):
    kept = claims.query("state == 'Michigan' and high_earner == 1")
    table = kept[["weeks_on_benefit", "after_change"]].to_numpy()

    def periods(rows):
        return rows[rows[:, 1] == 1, 0], rows[rows[:, 1] == 0, 0]

    values = replicates(table, lambda rows: mean_gap(*periods(rows)), rng, 5000)
    interval = np.quantile(values, [0.025, 0.975])
    return [mean_gap(*periods(table)), *interval, pvalue(*periods(table), rng, 5000)]


@wrong("benefit_rise", "kept the low earners", score=0, mistake="low-earners-kept")
def rise_for_all_of_michigan(claims, rng):
    return rise_by_scipy(claims.query("state == 'Michigan'"), rng, count=1500)


@wrong("benefit_rise", "column you never use", score=0, mistake="rows-dropped")
def rise_for_complete_rows(claims, rng):
    return rise_by_scipy(claims.query("state == 'Michigan' and high_earner == 1").dropna(), rng)


@wrong("benefit_rise", "90% interval", score=0, mistake="ninety-per-cent")
def rise_with_five_per_cent_in_each_tail(claims, rng):
    return rise_by_scipy(claims.query("state == 'Michigan' and high_earner == 1"), rng, 0.9)


def michigan(claims):
    return claims.query("state == 'Michigan' and high_earner == 1")


@wrong("benefit_rise", score=0, mistake="before-minus-after")
def rise_backwards(claims, rng):
    return rise_by_scipy(michigan(claims).eval("after_change = 1 - after_change"), rng)


@wrong("benefit_rise", score=0, mistake="one-sided")
def rise_with_half_the_p_value(claims, rng):
    *interval, p = rise_by_scipy(michigan(claims), rng)
    return *interval, p / 2


@wrong("benefit_rise", score=0, mistake="kentucky-kept")
def rise_for_both_states(claims, rng):
    return rise_by_scipy(claims.query("high_earner == 1"), rng, count=1500)


@wrong("benefit_rise", score=0, mistake="ignores-the-table")
def rise_typed_in(claims, rng):
    return 4.6545, -2.1, 11.5, 0.18


@wrong("permutation_pvalue", "afresh for each group", score=0, mistake="shuffle-for-each-group")
def p_with_a_shuffle_for_each_group(a, b, rng, n_perm):
    pooled, k = np.concatenate([a, b]), 0
    for _ in range(n_perm):
        gap = rng.permutation(pooled)[: len(a)].mean() - rng.permutation(pooled)[len(a) :].mean()
        k += abs(gap) >= abs(a.mean() - b.mean())
    return (k + 1) / (n_perm + 1)


@wrong("permutation_pvalue", "shuffles a new one", score=0, mistake="same-shuffle")
def p_with_one_shuffle_for_every_row(a, b, rng, n_perm):
    table = rng.permutation(np.tile(np.concatenate([a, b]), (n_perm, 1)), axis=1)
    gaps = table[:, : len(a)].mean(axis=1) - table[:, len(a) :].mean(axis=1)
    return (np.sum(abs(gaps) >= abs(a.mean() - b.mean())) + 1) / (n_perm + 1)


@wrong("permutation_pvalue", score=0, mistake="above-one")
def p_without_brackets(a, b, rng, n_perm):
    observed, gaps = shuffled_gaps(a, b, rng, n_perm)
    return (np.sum(abs(gaps) >= abs(observed)) + 1) / n_perm + 1


@wrong("permutation_pvalue", score=0, mistake="comparison-reversed")
def p_of_the_closer_shuffles(a, b, rng, n_perm):
    observed, gaps = shuffled_gaps(a, b, rng, n_perm)
    return (np.sum(abs(gaps) <= abs(observed)) + 1) / (n_perm + 1)


@wrong("permutation_pvalue", score=0, mistake="always-tiny")
def p_with_k_as_a_share(a, b, rng, n_perm):
    observed, gaps = shuffled_gaps(a, b, rng, n_perm)
    return (np.mean(abs(gaps) >= abs(observed)) + 1) / (n_perm + 1)


@wrong("permutation_pvalue", score=0, mistake="sums")
def p_of_sums(a, b, rng, n_perm):
    return pvalue(a, b, rng, n_perm, lambda u, v: u.sum(-1) - v.sum(-1))


@wrong("permutation_pvalue", score=1.5, mistake="counted-twice")
def p_with_k_started_at_one(a, b, rng, n_perm):
    return pvalue(a, b, rng, n_perm) + 1 / (n_perm + 1)


@wrong("permutation_pvalue", "where the first ends", score=0, mistake="equal-sizes-only")
def p_with_overlapping_groups(a, b, rng, n_perm):
    shuffled = rng.permuted(np.tile(np.r_[a, b], (n_perm, 1)), axis=1)
    gaps = mean_gap(shuffled[:, : len(a)], shuffled[:, len(b) :])
    return (np.sum(abs(gaps) >= abs(mean_gap(a, b))) + 1) / (n_perm + 1)


@wrong("bootstrap_ci", "each tail should hold", score=0, mistake="whole-percentages")
def ci_with_a_whole_percentage(x, statistic, rng, n_boot, level):
    tail = int(100 * (1 - level) / 2)
    return np.percentile(replicates(x, statistic, rng, n_boot), [tail, 100 - tail])


@wrong("bootstrap_ci", score=1, mistake="upper-end-at-level")
def ci_up_to_the_level(x, statistic, rng, n_boot, level):
    return np.quantile(replicates(x, statistic, rng, n_boot), [(1 - level) / 2, level])


@wrong("bootstrap_ci", score=1, mistake="level-left-out")
def ci_with_level_for_alpha(x, statistic, rng, n_boot, level):
    return np.quantile(replicates(x, statistic, rng, n_boot), [level / 2, 1 - level / 2])


@wrong("bootstrap_ci", score=0, mistake="not-sorted")
def ci_from_an_unsorted_list(x, statistic, rng, n_boot, level):
    values = replicates(x, statistic, rng, n_boot)
    return values[int(n_boot * (1 - level) / 2)], values[int(n_boot * (1 + level) / 2)]


@wrong("rejection_rate", score=1, mistake="one-added")
def rate_with_one_added(draw, test, alpha, rng, n_sims):
    return (sum(test(*draw(rng), rng) <= alpha for _ in range(n_sims)) + 1) / (n_sims + 1)


@wrong("rejection_rate", score=0, mistake="one-counted")
def rate_with_a_count_that_is_set_to_one(draw, test, alpha, rng, n_sims):
    count = 0
    for _ in range(n_sims):
        if test(*draw(rng), rng) <= alpha:
            count = +1
    return count / n_sims


@wrong("cluster_se", score=0, mistake="list-not-emptied")
def clusters_piled_up(x, groups, statistic, rng, n_boot):
    labels, pieces, values = np.unique(groups), [], []
    for _ in range(n_boot):
        pieces += [x[groups == label] for label in rng.choice(labels, len(labels))]
        values.append(statistic(np.concatenate(pieces)))
    return np.std(values)


@wrong("benefit_rise", score=0, mistake="interval-around-zero")
def rise_with_an_interval_from_the_shuffles(claims, rng):
    rows = claims.query("state == 'Michigan' and high_earner == 1")
    weeks, after = rows["weeks_on_benefit"].to_numpy(), rows["after_change"].to_numpy() == 1
    rise, gaps = shuffled_gaps(weeks[after], weeks[~after], rng, 5000)
    return rise, *np.percentile(gaps, [2.5, 97.5]), (np.sum(abs(gaps) >= abs(rise)) + 1) / 5001


@wrong("resample_rows", mistake="one-row-repeated")
def one_row_repeated(x, rng):
    return np.array([x[rng.integers(len(x))]] * len(x))


@wrong("bootstrap_se", mistake="absolute-deviation")
def se_as_absolute_deviation(x, statistic, rng, n_boot):
    reps = []
    for _ in range(n_boot):
        reps.append(statistic(x[rng.integers(len(x), size=len(x))]))
    return np.mean(np.abs(np.array(reps) - np.mean(reps)))


@wrong("bootstrap_ci", mistake="of-the-data")
def quantiles_of_data(x, statistic, rng, n_boot, level):
    reps = []
    for _ in range(n_boot):
        reps.append(statistic(x[rng.integers(len(x), size=len(x))]))
    tail = (1 - level) / 2
    return np.percentile(x, 100 * tail), np.percentile(x, 100 * (1 - tail))


@wrong("bootstrap_ci", mistake="share-of-the-range")
def share_of_range(x, statistic, rng, n_boot, level):
    reps = []
    for _ in range(n_boot):
        reps.append(statistic(x[rng.integers(len(x), size=len(x))]))
    tail = (1 - level) / 2
    return min(reps) + tail * np.ptp(reps), max(reps) - tail * np.ptp(reps)


@wrong("permutation_pvalue", mistake="p-doubled")
def doubles_two_sided(a, b, rng, n_perm):
    pool = np.r_[a, b]
    seen = abs(a.mean() - b.mean())
    k = 0
    for _ in range(n_perm):
        s = rng.permutation(pool)
        k += abs(s[: len(a)].mean() - s[len(a) :].mean()) >= seen - 1e-12
    return min(1, 2 * (k + 1) / (n_perm + 1))


@wrong("permutation_pvalue", mistake="one-group-shuffled")
def against_original_b(a, b, rng, n_perm):
    pool = np.r_[a, b]
    seen = abs(a.mean() - b.mean())
    k = 0
    for _ in range(n_perm):
        s = rng.permutation(pool)
        k += abs(s[: len(a)].mean() - b.mean()) >= seen - 1e-12
    return (k + 1) / (n_perm + 1)


@wrong("rejection_rate", mistake="p-values-added")
def sums_small_ps(draw, test, alpha, rng, n_sims):
    ps = np.array([test(*draw(rng), rng) for _ in range(n_sims)])
    return ps[ps <= alpha].sum() / n_sims


@wrong("cluster_se", mistake="one-cluster-at-a-time")
def mean_of_cluster_stats(x, groups, statistic, rng, n_boot):
    labels = np.unique(groups)
    reps = []
    for _ in range(n_boot):
        picked = rng.choice(labels, len(labels))
        reps.append(np.mean([statistic(x[groups == g]) for g in picked]))
    return np.std(reps)


@wrong("little_bootstraps_se", mistake="sd-of-means")
def sd_of_bag_means(x, statistic, rng, size, n_bags, n_boot):
    sds = []
    for _ in range(n_bags):
        bag = rng.permutation(x)[:size]
        counts = rng.multinomial(len(x), np.ones(size) / size, n_boot)
        reps = [statistic(bag, c) for c in counts]
        sds.append(np.mean(reps))
    return np.std(sds)


@wrong("benefit_rise", mistake="p-from-resamples")
def p_from_bootstrap(claims, rng):
    d = claims.query("state == 'Michigan' and high_earner == 1")
    a = d.loc[d.after_change == 1, "weeks_on_benefit"].to_numpy()
    b = d.loc[d.after_change == 0, "weeks_on_benefit"].to_numpy()
    rise = a.mean() - b.mean()
    boot = rng.choice(a, (5000, len(a))).mean(1) - rng.choice(b, (5000, len(b))).mean(1)
    low, high = np.quantile(boot, [0.025, 0.975])
    return rise, low, high, (np.sum(abs(boot) >= abs(rise)) + 1) / 5001


@wrong("benefit_rise", mistake="either-condition")
def or_filter(claims, rng):
    d = claims.query("state == 'Michigan' or high_earner == 1")
    a = d.loc[d.after_change == 1, "weeks_on_benefit"].to_numpy()
    b = d.loc[d.after_change == 0, "weeks_on_benefit"].to_numpy()
    rise = a.mean() - b.mean()
    boot = rng.choice(a, (5000, len(a))).mean(1) - rng.choice(b, (5000, len(b))).mean(1)
    s = rng.permuted(np.tile(np.r_[a, b], (5000, 1)), axis=1)
    null = s[:, : len(a)].mean(1) - s[:, len(a) :].mean(1)
    low, high = np.quantile(boot, [0.025, 0.975])
    return rise, low, high, (np.sum(abs(null) >= abs(rise)) + 1) / 5001


@wrong("benefit_rise", mistake="ninety-per-cent")
def only_after_resampled(claims, rng):
    d = claims.query("state == 'Michigan' and high_earner == 1")
    a = d.loc[d.after_change == 1, "weeks_on_benefit"].to_numpy()
    b = d.loc[d.after_change == 0, "weeks_on_benefit"].to_numpy()
    rise = a.mean() - b.mean()
    boot = rng.choice(a, (5000, len(a))).mean(1) - b.mean()
    s = rng.permuted(np.tile(np.r_[a, b], (5000, 1)), axis=1)
    null = s[:, : len(a)].mean(1) - s[:, len(a) :].mean(1)
    low, high = np.quantile(boot, [0.025, 0.975])
    return rise, low, high, (np.sum(abs(null) >= abs(rise)) + 1) / 5001


@wrong("resample_rows", "`axis`", score=1, mistake="table-flattened")
def rows_taken_without_an_axis(x, rng):
    return np.take(x, rng.integers(len(x), size=len(x)))


@wrong("cluster_se", "inside the loop", score=0, mistake="statistic-in-inner-loop")
def clusters_judged_as_they_arrive(x, groups, statistic, rng, n_boot):
    labels, values = np.unique(groups), []
    for _ in range(n_boot):
        parts = []
        for label in rng.choice(labels, len(labels)):
            parts.append(x[groups == label])
            values.append(statistic(np.concatenate(parts)))
    return np.std(values)


@wrong("resample_rows", score=1, mistake="row-for-each-cell")
def rows_as_many_as_cells(x, rng):
    return x[rng.integers(len(x), size=x.size)]


@wrong("bootstrap_ci", score=0, mistake="narrowed-by-root-n")
def ci_over_root_n(x, statistic, rng, n_boot, level):
    values = replicates(x, statistic, rng, n_boot)
    ends = np.quantile(values, [(1 - level) / 2, (1 + level) / 2])
    return values.mean() + (ends - values.mean()) / np.sqrt(len(x))


@wrong("rejection_rate", score=0, mistake="last-world-only")
def rate_compared_after_the_loop(draw, test, alpha, rng, n_sims):
    for _ in range(n_sims):
        p = test(*draw(rng), rng)
    return (p <= alpha) / n_sims


def rise_and_shuffles(claims, rng):
    weeks, after = michigan(claims)[["weeks_on_benefit", "after_change"]].to_numpy().T
    periods = weeks[after == 1], weeks[after == 0]
    means = [rng.choice(period, (5000, len(period))).mean(axis=1) for period in periods]
    shuffled = rng.permuted(np.tile(weeks, (3000, 1)), axis=1)
    gaps = shuffled[:, after == 1].mean(axis=1) - shuffled[:, after == 0].mean(axis=1)
    return mean_gap(*periods), np.quantile(means[0] - means[1], [0.025, 0.975]), gaps


@wrong("benefit_rise", score=0, mistake="less-extreme-counted")
def rise_with_the_comparison_reversed(claims, rng):
    rise, ends, gaps = rise_and_shuffles(claims, rng)
    return rise, *ends, np.mean(abs(gaps) <= abs(rise))


@wrong("benefit_rise", score=0, mistake="no-width")
def rise_without_replacement(claims, rng):
    rise, _, gaps = rise_and_shuffles(claims, rng)
    return rise, rise, rise, np.mean(abs(gaps) >= abs(rise))


@wrong("benefit_rise", "takes percentages", score=0, mistake="shares-for-percentages")
def rise_with_shares_for_percentages(claims, rng):
    rise, _, _, p = rise_by_scipy(kept := michigan(claims), rng)
    periods = [kept.loc[kept.after_change == p, "weeks_on_benefit"] for p in (1, 0)]
    after, before = (rng.choice(weeks, (5000, len(weeks))).mean(axis=1) for weeks in periods)
    return rise, *np.percentile(after - before, [0.025, 0.975]), p


@wrong("rejection_rate", score=0, mistake="always-rejects")
def rate_without_a_comparison(draw, test, alpha, rng, n_sims):
    return sum(1 for _ in range(n_sims) if test(*draw(rng), rng)) / n_sims


@wrong("benefit_rise", score=0)
def rise_taken_to_be_positive(claims, rng):
    rise, low, high, _ = rise_by_scipy(kept := michigan(claims), rng)
    periods = [kept.loc[kept.after_change == p, "weeks_on_benefit"].to_numpy() for p in (1, 0)]
    _, gaps = shuffled_gaps(*periods, rng, 5000, mean_gap)
    return rise, low, high, (np.sum(abs(gaps) >= rise) + 1) / 5001
