import numpy as np
import pandas as pd
from scipy import linalg, stats
from scipy.spatial.distance import cdist

from answers import right, wrong


@right("error_rates")
def rates_by_weighted_means(flagged, event, count):
    pairs = [(flagged, ~event), (~flagged, event), (event, flagged)]
    return [np.average(what[among], weights=count[among]) for what, among in pairs]


@right("error_rates")
def rates_from_a_table(flagged, event, count):
    cleared, missed, false, true = np.bincount(2 * flagged + event, weights=count)
    return np.array([false / (false + cleared), missed / (missed + true), true / (true + false)])


@wrong("error_rates", "You count rows", score=0)
def rates_of_rows(flagged, event, count):
    return flagged[~event].mean(), (~flagged)[event].mean(), event[flagged].mean()


@wrong("error_rates", "P(no event | flagged), the reverse", score=0)
def rates_with_the_condition_reversed(flagged, event, count):
    flagged, event = flagged.repeat(count), event.repeat(count)
    return (~event)[flagged].mean(), event[~flagged].mean(), event[flagged].mean()


@wrong("error_rates", "share of everybody", score=0)
def rates_over_everyone(flagged, event, count):
    cells = [flagged & ~event, ~flagged & event, flagged & event]
    return [count[cell].sum() / count.sum() for cell in cells]


@wrong("error_rates", "P(flagged | event)", score=0)
def recall_for_predictive_value(flagged, event, count):
    flagged, event = flagged.repeat(count), event.repeat(count)
    return flagged[~event].mean(), (~flagged)[event].mean(), flagged[event].mean()


@right("reverse_rates")
def reversed_by_odds(base_rate, fpr, fnr):
    odds = base_rate / (1 - base_rate)
    return 1 / (1 + odds * (1 - fnr) / fpr), 1 - 1 / (1 + odds * fnr / (1 - fpr))


@right("reverse_rates")
def reversed_by_a_matrix(base_rate, fpr, fnr):
    joint = np.diag([1 - base_rate, base_rate]) @ [[1 - fpr, fpr], [fnr, 1 - fnr]]
    given_flag = joint / joint.sum(axis=0)
    return given_flag[0, 1], given_flag[1, 0]


@wrong("reverse_rates", "P(A | B) is not P(B | A)", score=0)
def not_reversed(base_rate, fpr, fnr):
    return fpr, fnr


@wrong("reverse_rates", "ignore the base rate", score=0)
def reversed_without_the_base_rate(base_rate, fpr, fnr):
    return fpr / (fpr + 1 - fnr), fnr / (fnr + 1 - fpr)


@wrong("reverse_rates", "share of everybody", score=0)
def joint_shares(base_rate, fpr, fnr):
    return (1 - base_rate) * fpr, base_rate * fnr


@wrong("reverse_rates", "how often the verdict is right", score=1)
def negative_predictive_value(base_rate, fpr, fnr):
    flagged = (1 - base_rate) * fpr + base_rate * (1 - fnr)
    return (1 - base_rate) * fpr / flagged, (1 - base_rate) * (1 - fpr) / (1 - flagged)


def by_score(score, event, member):
    people = pd.DataFrame({"score": score, "event": event.astype(float), "member": member * 1})
    rates = people.pivot_table("event", index="score", columns="member")
    return rates[1] - rates[0], people.groupby("score").size()


@right("calibration_gap")
def gap_by_pandas(score, event, member):
    return by_score(score, event, member)[0].reindex(score).mean()


@right("calibration_gap")
def gap_by_inverse_weights(score, event, member):
    chance = (np.bincount(score, member) / np.maximum(np.bincount(score), 1))[score]
    keep = (chance > 0) & (chance < 1)
    chance, event, member = chance[keep], event[keep], member[keep]
    return np.mean(event * np.where(member, 1 / chance, -1 / (1 - chance)))


@wrong("calibration_gap", "gap in base rates", score=0)
def gap_without_the_score(score, event, member):
    return event[member].mean() - event[~member].mean()


@wrong("calibration_gap", "every score alike", score=1)
def gap_unweighted(score, event, member):
    return by_score(score, event, member)[0].mean()


@wrong("calibration_gap", "less than 1", score=2)
def gap_with_lost_weight(score, event, member):
    gaps, sizes = by_score(score, event, member)
    return (gaps * sizes).sum() / len(score)


@wrong("calibration_gap", "Leave such scores out", score=2)
def gap_without_overlap(score, event, member):
    gaps, sizes = by_score(score, event, member)
    return np.average(gaps, weights=sizes)


@wrong("calibration_gap", "need not run from 1 to 10", score=2)
def gap_over_deciles_only(score, event, member):
    gaps = by_score(score, event, member)[0]
    return gaps.reindex(range(1, 11)).reindex(score).mean()


@wrong("calibration_gap", "people but no events", score=2)
def gap_without_shares_of_zero(score, event, member):
    both = np.intersect1d(score[member & event], score[~member & event])
    return by_score(score, event, member)[0].reindex(both).reindex(score).mean()


@wrong("calibration_gap", "sign")
def gap_in_absolute_value(score, event, member):
    return by_score(score, event, member)[0].abs().reindex(score).mean()


@right("group_thresholds")
def thresholds_by_order_statistic(score, event, group, cap):
    pools = [np.sort(score[(group == g) & ~event])[::-1] for g in np.unique(group)]
    return [pool[int(cap * len(pool))] + 1 for pool in pools]


@right("group_thresholds")
def thresholds_by_cumulative_shares(score, event, group, cap):
    table = np.zeros((group.max() + 1, 11))
    np.add.at(table, (group[~event], score[~event]), 1)
    above = 1 - table.cumsum(axis=1) / table.sum(axis=1, keepdims=True)
    return 1 + np.argmax(above <= cap, axis=1)


def lowest(passes):
    return next((t for t in range(1, 11) if passes(t)), 11)


@wrong("group_thresholds", "Count only people with no event", score=0)
def thresholds_for_everyone(score, event, group, cap):
    pools = [score[group == g] for g in np.unique(group)]
    return [lowest(lambda t, pool=pool: np.mean(pool >= t) <= cap) for pool in pools]


@wrong("group_thresholds", "equal to the threshold is flagged too", score=0)
def thresholds_by_quantile(score, event, group, cap):
    pools = [score[(group == g) & ~event] for g in np.unique(group)]
    return [np.quantile(pool, 1 - cap, method="inverted_cdf") for pool in pools]


@wrong("group_thresholds", "pool the groups", score=0)
def one_threshold(score, event, group, cap):
    return np.full(group.max() + 1, lowest(lambda t: np.mean(score[~event] >= t) <= cap))


@wrong("group_thresholds", "equal to the cap is allowed", score=2)
def thresholds_strictly_below(score, event, group, cap):
    pools = [score[(group == g) & ~event] for g in np.unique(group)]
    return [lowest(lambda t, pool=pool: np.mean(pool >= t) < cap) for pool in pools]


def visit(records, rng):
    return np.searchsorted(np.cumsum(records), rng.random() * np.sum(records))


@right("patrol_records")
def patrols_by_whole_vectors(rates, records, rng, n_days, weighted):
    for incidents in rng.random((n_days, len(rates))) < rates:
        chances = records / records.sum()
        records = records + rng.multinomial(1, chances) * incidents / (chances if weighted else 1)
    return records


@right("patrol_records")
def patrols_by_a_race_of_clocks(rates, records, rng, n_days, weighted):
    tally = list(records)
    for clocks in rng.exponential(size=(n_days, len(rates))):
        d = np.argmin(clocks / tally)
        tally[d] += rng.binomial(1, rates[d]) * (sum(tally) / tally[d] if weighted else 1)
    return tally


@wrong("patrol_records", "no feedback", score=1)
def patrols_with_fixed_chances(rates, records, rng, n_days, weighted):
    chances = records / records.sum()
    finds = rng.binomial(rng.multinomial(n_days, chances), rates)
    return records + finds / (chances if weighted else 1)


@wrong("patrol_records", "The records alone decide", score=0)
def patrols_to_the_leader(rates, records, rng, n_days, weighted):
    records = records.copy()
    for _ in range(n_days):
        d = records.argmax()
        records[d] += rng.random() < rates[d]
    return records


@wrong("patrol_records", "multiply by the chance", score=2)
def patrols_weighted_upside_down(rates, records, rng, n_days, weighted):
    records = records.copy()
    for _ in range(n_days):
        d = visit(records, rng)
        records[d] += (rng.random() < rates[d]) * (records[d] / records.sum() if weighted else 1)
    return records


@wrong("patrol_records", "that day's chance", score=2)
def patrols_with_stale_weights(rates, records, rng, n_days, weighted):
    weights, records = records.sum() / records, records.copy()
    for _ in range(n_days):
        d = visit(records, rng)
        records[d] += (rng.random() < rates[d]) * (weights[d] if weighted else 1)
    return records


def associations(X, Y, A, B):
    words = np.vstack([X, Y])
    return cdist(words, B, "cosine").mean(axis=1) - cdist(words, A, "cosine").mean(axis=1)


def gaps_of(s, n, rng, n_perm):
    dealt = s[rng.random((n_perm, len(s))).argsort(axis=1)]
    return s[:n].mean() - s[n:].mean(), dealt[:, :n].mean(axis=1) - dealt[:, n:].mean(axis=1)


@right("association_test")
def association_by_loops(X, Y, A, B, rng, n_perm):
    def nearness(w, others):
        return np.mean([w @ v / np.sqrt((w @ w) * (v @ v)) for v in others])

    def gap(s):
        return sum(s[: len(X)]) / len(X) - sum(s[len(X) :]) / len(Y)

    s = [nearness(w, A) - nearness(w, B) for w in [*X, *Y]]
    k = sum(abs(gap(rng.permutation(s))) >= abs(gap(s)) for _ in range(n_perm))
    return gap(s) / np.std(s, ddof=1), (k + 1) / (n_perm + 1)


@right("association_test")
def association_by_standard_scores(X, Y, A, B, rng, n_perm):
    effect, null = gaps_of(stats.zscore(associations(X, Y, A, B), ddof=1), len(X), rng, n_perm)
    return effect, np.mean(np.append(null, effect) ** 2 >= effect**2)


@wrong("association_test", "dot products", score=0)
def association_without_lengths(X, Y, A, B, rng, n_perm):
    s = np.vstack([X, Y]) @ (A.mean(axis=0) - B.mean(axis=0))
    gap, null = gaps_of(s, len(X), rng, n_perm)
    return gap / s.std(ddof=1), (np.sum(abs(null) >= abs(gap)) + 1) / (n_perm + 1)


@wrong("association_test", "ddof=1", score=1)
def association_with_numpys_sd(X, Y, A, B, rng, n_perm):
    gap, null = gaps_of(stats.zscore(associations(X, Y, A, B)), len(X), rng, n_perm)
    return gap, (np.sum(abs(null) >= abs(gap)) + 1) / (n_perm + 1)


@wrong("association_test", "one-sided", score=1.5)
def association_one_sided(X, Y, A, B, rng, n_perm):
    gap, null = gaps_of(stats.zscore(associations(X, Y, A, B), ddof=1), len(X), rng, n_perm)
    return gap, (np.sum(null >= gap) + 1) / (n_perm + 1)


@wrong("association_test", "real split counts too", score=2)
def association_with_a_zero_pvalue(X, Y, A, B, rng, n_perm):
    gap, null = gaps_of(stats.zscore(associations(X, Y, A, B), ddof=1), len(X), rng, n_perm)
    return gap, np.mean(abs(null) >= abs(gap))


@wrong("association_test", "gaps that tie", score=1.5)
def association_without_ties(X, Y, A, B, rng, n_perm):
    gap, null = gaps_of(stats.zscore(associations(X, Y, A, B), ddof=1), len(X), rng, n_perm)
    return gap, (np.sum(abs(null) > abs(gap)) + 1) / (n_perm + 1)


@wrong("association_test", "length", score=1.5)
def association_dealt_in_halves(X, Y, A, B, rng, n_perm):
    s = stats.zscore(associations(X, Y, A, B), ddof=1)
    gap, null = gaps_of(s, len(X), rng, 1)[0], gaps_of(s, len(s) // 2, rng, n_perm)[1]
    return gap, (np.sum(abs(null) >= abs(gap)) + 1) / (n_perm + 1)


@wrong("association_test", "shuffle", score=1.5)
def association_by_bootstrap(X, Y, A, B, rng, n_perm):
    s, n = stats.zscore(associations(X, Y, A, B), ddof=1), len(X)
    drawn = np.vstack([s, rng.choice(s, (n_perm, len(s)))])
    gaps = drawn[:, :n].mean(axis=1) - drawn[:, n:].mean(axis=1)
    return gaps[0], np.mean(abs(gaps) >= abs(gaps[0]))


def unit(rows):
    return rows / np.sqrt(np.sum(rows**2, axis=-1, keepdims=True))


@right("neutralise")
def neutralise_by_residuals(words, direction):
    slopes = np.linalg.lstsq(direction[:, None], words.T, rcond=None)[0]
    return unit(words - slopes.T * direction)


@right("neutralise")
def neutralise_by_a_null_space(words, direction):
    others = linalg.null_space(direction[None])
    return unit(words @ others) @ others.T


@wrong("neutralise", "remove too much", score=0)
def neutralise_with_a_long_direction(words, direction):
    return unit(words - np.outer(words @ direction, direction))


@wrong("neutralise", "Now scale each row", score=1)
def neutralise_without_scaling(words, direction):
    return words - np.outer(words @ unit(direction), unit(direction))


@wrong("neutralise", "same vector from every word", score=0)
def neutralise_by_subtraction(words, direction):
    return unit(words - direction)


def audit(people, threshold=5):
    score = people["decile_score"].to_numpy()
    event, woman = people["two_year_recid"].to_numpy() == 1, (people["sex"] == "Female").to_numpy()
    flagged = score >= threshold
    gaps, sizes = by_score(score, event, woman)
    fpr_gap = flagged[woman & ~event].mean() - flagged[~woman & ~event].mean()
    return fpr_gap, np.average(gaps, weights=sizes)


def expanded(counts):
    return counts.loc[counts.index.repeat(counts["count"])]


@right("audit_by_sex")
def audit_of_people(counts):
    return audit(expanded(counts))


@right("audit_by_sex")
def audit_of_a_cube(counts):
    cube = counts.groupby(["sex", "decile_score", "two_year_recid"])["count"].sum()
    cube = cube.to_numpy().reshape(2, 10, 2)
    fpr = cube[:, 4:, 0].sum(axis=1) / cube[:, :, 0].sum(axis=1)
    rates = cube[:, :, 1] / cube.sum(axis=2)
    return fpr[0] - fpr[1], (rates[0] - rates[1]) @ cube.sum(axis=(0, 2)) / cube.sum()


@wrong("audit_by_sex", "You counted rows", score=0)
def audit_of_rows(counts):
    return audit(counts)


@wrong("audit_by_sex", "exactly 5", score=0)
def audit_above_five(counts):
    return audit(expanded(counts), threshold=6)


@wrong("audit_by_sex", "men less women", score=0)
def audit_the_other_way(counts):
    return -np.array(audit(expanded(counts)))
