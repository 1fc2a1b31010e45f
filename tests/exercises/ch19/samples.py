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
    cleared, missed, false, true = np.bincount(2 * flagged + event, weights=count, minlength=4)
    return np.array([false / (false + cleared), missed / (missed + true), true / (true + false)])


@wrong("error_rates", "You count rows", score=0, mistake="rows-counted")
def rates_of_rows(flagged, event, count):
    return flagged[~event].mean(), (~flagged)[event].mean(), event[flagged].mean()


@wrong("error_rates", "P(no event | flagged), the reverse", score=0, mistake="reversed")
def rates_with_the_condition_reversed(flagged, event, count):
    flagged, event = flagged.repeat(count), event.repeat(count)
    return (~event)[flagged].mean(), event[~flagged].mean(), event[flagged].mean()


@wrong("error_rates", "share of everybody", score=0, mistake="share-of-everybody")
def rates_over_everyone(flagged, event, count):
    cells = [flagged & ~event, ~flagged & event, flagged & event]
    return [count[cell].sum() / count.sum() for cell in cells]


@wrong("error_rates", "P(flagged | event)", score=0, mistake="reversed")
def recall_for_predictive_value(flagged, event, count):
    flagged, event = flagged.repeat(count), event.repeat(count)
    return flagged[~event].mean(), (~flagged)[event].mean(), flagged[event].mean()


def four_cells(flagged, event, count):
    """True flags, false flags, the missed and the cleared."""
    return [count[(flagged == f) & (event == e)].sum() for f in (1, 0) for e in (1, 0)]


@wrong("error_rates", "only one row", score=0, mistake="one-row-of-each-kind")
def rates_from_a_dictionary(flagged, event, count):
    cells = dict(zip(zip(flagged, event), count))
    tp, fp, fn, tn = (cells[f, e] for f in (True, False) for e in (True, False))
    return fp / (fp + tn), fn / (fn + tp), tp / (tp + fp)


@wrong("error_rates", "1 minus", score=0, mistake="complement")
def recall_for_misses(flagged, event, count):
    tp, fp, fn, tn = four_cells(flagged, event, count)
    return fp / (fp + tn), tp / (fn + tp), tp / (tp + fp)


@wrong("error_rates", "leaves out", score=0, mistake="denominator-apart")
def rates_as_odds(flagged, event, count):
    tp, fp, fn, tn = four_cells(flagged, event, count)
    return fp / tn, fn / tp, tp / fp


@wrong("error_rates", "`fnr`", score=0, mistake="another-rate")
def rates_swapped(flagged, event, count):
    tp, fp, fn, tn = four_cells(flagged, event, count)
    return fn / (fn + tp), fp / (fp + tn), tp / (tp + fp)


@wrong("error_rates", "accuracy", score=0, mistake="accuracy")
def accuracy_for_predictive_value(flagged, event, count):
    tp, fp, fn, tn = four_cells(flagged, event, count)
    return fp / (fp + tn), fn / (fn + tp), (tp + tn) / count.sum()


@wrong("error_rates", "percentages", score=1, mistake="percentages")
def rates_in_per_cent(flagged, event, count):
    tp, fp, fn, tn = four_cells(flagged, event, count)
    return 100 * fp / (fp + tn), 100 * fn / (fn + tp), 100 * tp / (tp + fp)


@wrong("error_rates", "every kind", score=1.5, mistake="needs-every-cell")
def rates_by_grouping(flagged, event, count):
    tn, fn, fp, tp = pd.Series(count).groupby([flagged, event]).sum()
    return fp / (fp + tn), fn / (fn + tp), tp / (tp + fp)


@wrong("error_rates", "rules out", score=0)
def rates_by_sklearn(flagged, event, count):
    from sklearn.metrics import confusion_matrix

    tn, fp, fn, tp = confusion_matrix(event, flagged, sample_weight=count).ravel()
    return fp / (fp + tn), fn / (fn + tp), tp / (tp + fp)


@wrong("error_rates", "changed places", score=0, mistake="errors-swapped")
def rates_from_a_turned_table(flagged, event, count):
    t = np.zeros((2, 2))
    for f, e, c in zip(flagged, event, count):
        t[int(f), int(e)] += c
    (tn, fp), (fn, tp) = t
    return fp / (fp + tn), fn / (fn + tp), tp / (tp + fp)


@right("reverse_rates")
def reversed_by_odds(base_rate, fpr, fnr):
    odds = base_rate / (1 - base_rate)
    return 1 / (1 + odds * (1 - fnr) / fpr), 1 - 1 / (1 + odds * fnr / (1 - fpr))


@right("reverse_rates")
def reversed_by_a_matrix(base_rate, fpr, fnr):
    joint = np.diag([1 - base_rate, base_rate]) @ [[1 - fpr, fpr], [fnr, 1 - fnr]]
    given_flag = joint / joint.sum(axis=0)
    return given_flag[0, 1], given_flag[1, 0]


@wrong("reverse_rates", "P(A | B) is not P(B | A)", score=0, mistake="not-reversed")
def not_reversed(base_rate, fpr, fnr):
    return fpr, fnr


@wrong("reverse_rates", "base rate has no effect", score=0, mistake="base-rate-ignored")
def reversed_without_the_base_rate(base_rate, fpr, fnr):
    return fpr / (fpr + 1 - fnr), fnr / (fnr + 1 - fpr)


@wrong("reverse_rates", "share of everybody", score=0, mistake="joint-share")
def joint_shares(base_rate, fpr, fnr):
    return (1 - base_rate) * fpr, base_rate * fnr


@wrong("reverse_rates", "how often the verdict is right", score=1, mistake="complement")
def negative_predictive_value(base_rate, fpr, fnr):
    flagged = (1 - base_rate) * fpr + base_rate * (1 - fnr)
    return (1 - base_rate) * fpr / flagged, (1 - base_rate) * (1 - fpr) / (1 - flagged)


def joint(base_rate, fpr, fnr):
    no_event = 1 - base_rate
    return base_rate * (1 - fnr), no_event * fpr, base_rate * fnr, no_event * (1 - fpr)


@wrong("reverse_rates", "comes first", score=0, mistake="order")
def reversed_in_the_other_order(base_rate, fpr, fnr):
    tp, fp, fn, tn = joint(base_rate, fpr, fnr)
    return fn / (fn + tn), fp / (fp + tp)


@wrong("reverse_rates", "two kinds of error", score=0, mistake="errors-added")
def reversed_among_errors(base_rate, fpr, fnr):
    fp, fn = (1 - base_rate) * fpr, base_rate * fnr
    return fp / (fp + fn), fn / (fp + fn)


@wrong("reverse_rates", "swap the base rate", score=0, mistake="base-rate-swapped")
def reversed_with_the_groups_swapped(base_rate, fpr, fnr):
    tp, fp, fn, tn = joint(1 - base_rate, fpr, fnr)
    return fp / (fp + tp), fn / (fn + tn)


@wrong("reverse_rates", "ratio of two", score=0, mistake="odds")
def reversed_as_odds(base_rate, fpr, fnr):
    tp, fp, fn, tn = joint(base_rate, fpr, fnr)
    return fp / tp, fn / tn


@wrong("reverse_rates", "bare error rate", score=0, mistake="bare-numerator")
def reversed_without_the_prior(base_rate, fpr, fnr):
    tp, fp, fn, tn = joint(base_rate, fpr, fnr)
    return fpr / (fp + tp), fnr / (fn + tn)


@wrong("reverse_rates", "do not meet", score=1, mistake="other-condition")
def reversed_with_one_denominator(base_rate, fpr, fnr):
    p_flag = base_rate * (1 - fnr) + (1 - base_rate) * fpr
    return fpr * (1 - base_rate) / p_flag, fnr * base_rate / p_flag


@wrong("reverse_rates", "one error rate", score=0, mistake="one-error-rate")
def reversed_with_one_error_rate(base_rate, fpr, fnr):
    p_flag = base_rate * (1 - fpr) + (1 - base_rate) * fpr
    return fpr * (1 - base_rate) / p_flag, fnr * base_rate / (1 - p_flag)


@wrong("reverse_rates", "only one kind", score=0, mistake="other-error-ignored")
def reversed_without_misses(base_rate, fpr, fnr):
    p_flag = base_rate + (1 - base_rate) * fpr
    return fpr * (1 - base_rate) / p_flag, fnr * base_rate / (1 - p_flag)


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


@wrong("calibration_gap", "gap in base rates", score=0, mistake="base-rates")
def gap_without_the_score(score, event, member):
    return event[member].mean() - event[~member].mean()


@wrong("calibration_gap", "every score alike", score=1, mistake="unweighted")
def gap_unweighted(score, event, member):
    return by_score(score, event, member)[0].mean()


@wrong("calibration_gap", "less than 1", score=2, mistake="lost-weight")
def gap_with_lost_weight(score, event, member):
    gaps, sizes = by_score(score, event, member)
    return (gaps * sizes).sum() / len(score)


@wrong("calibration_gap", "Leave such scores out", score=2, mistake="no-overlap")
def gap_without_overlap(score, event, member):
    gaps, sizes = by_score(score, event, member)
    return np.average(gaps, weights=sizes)


@wrong("calibration_gap", "need not run from 1 to 10", score=2, mistake="assumes-deciles")
def gap_over_deciles_only(score, event, member):
    gaps = by_score(score, event, member)[0]
    return gaps.reindex(range(1, 11)).reindex(score).mean()


@wrong("calibration_gap", "people but no events", score=2, mistake="zero-share-skipped")
def gap_without_shares_of_zero(score, event, member):
    both = np.intersect1d(score[member & event], score[~member & event])
    return by_score(score, event, member)[0].reindex(both).reindex(score).mean()


@wrong("calibration_gap", "sign", score=1, mistake="absolute-gaps")
def gap_in_absolute_value(score, event, member):
    return by_score(score, event, member)[0].abs().reindex(score).mean()


def averaged(score, difference):
    """`difference` takes the mask of the people who have one score."""
    masks = [score == level for level in np.unique(score)]
    return np.average([difference(at) for at in masks], weights=[at.sum() for at in masks])


@wrong("calibration_gap", "one group alone", score=1, mistake="one-groups-weights")
def gap_among_members(score, event, member):
    return by_score(score, event, member)[0].reindex(score[member]).mean()


@wrong("calibration_gap", "sign is wrong", score=1, mistake="others-minus-members")
def gap_the_other_way(score, event, member):
    return by_score(score, event, ~member)[0].reindex(score).mean()


@wrong("calibration_gap", "with everyone", score=0, mistake="against-everyone")
def gap_to_everyone(score, event, member):
    return averaged(score, lambda at: event[at & member].mean() - event[at].mean())


@wrong("calibration_gap", "own people", score=0, mistake="joint-shares")
def gap_in_joint_shares(score, event, member):
    return averaged(score, lambda at: (event & member)[at].mean() - (event & ~member)[at].mean())


@wrong("calibration_gap", "add up to 1", score=1, mistake="weights-not-scaled")
def gap_times_head_counts(score, event, member):
    gaps, sizes = by_score(score, event, member)
    return (gaps * sizes).mean()


@wrong("calibration_gap", "share of 0", score=2, mistake="absent-as-zero")
def gap_filled_with_zeros(score, event, member):
    def share(people):
        return event[people].mean() if people.any() else 0

    return averaged(score, lambda at: share(at & member) - share(at & ~member))


@wrong("calibration_gap", "need not run", score=0, mistake="assumes-deciles")
def gap_needing_every_decile(score, event, member):
    gaps, sizes = by_score(score, event, member)
    return np.average(gaps[range(1, 11)], weights=sizes)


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


@wrong("group_thresholds", "Count only people with no event", score=0, mistake="whole-group")
def thresholds_for_everyone(score, event, group, cap):
    pools = [score[group == g] for g in np.unique(group)]
    return [lowest(lambda t, pool=pool: np.mean(pool >= t) <= cap) for pool in pools]


@wrong("group_thresholds", "equal to the threshold is flagged too", score=0, mistake="one-too-low")
def thresholds_by_quantile(score, event, group, cap):
    pools = [score[(group == g) & ~event] for g in np.unique(group)]
    return [np.quantile(pool, 1 - cap, method="inverted_cdf") for pool in pools]


@wrong("group_thresholds", "pool the groups", score=0, mistake="groups-pooled")
def one_threshold(score, event, group, cap):
    return np.full(group.max() + 1, lowest(lambda t: np.mean(score[~event] >= t) <= cap))


@wrong("group_thresholds", "equal to the cap is allowed", score=2, mistake="cap-excluded")
def thresholds_strictly_below(score, event, group, cap):
    pools = [score[(group == g) & ~event] for g in np.unique(group)]
    return [lowest(lambda t, pool=pool: np.mean(pool >= t) < cap) for pool in pools]


def by_rate(score, event, group, passes, candidates=lambda pool: range(1, 12)):
    pools = [score[(group == g) & ~event] for g in np.unique(group)]
    return [next((t for t in candidates(p) if passes(np.mean(p >= t))), 11) for p in pools]


@wrong("group_thresholds", "1 too high", score=0, mistake="one-too-high")
def thresholds_a_step_late(score, event, group, cap):
    thresholds = []
    for g in np.unique(group):
        t, rate = 1, 1
        while rate > cap:
            rate = np.mean(score[(group == g) & ~event] >= t)
            t += 1
        thresholds.append(t)
    return thresholds


@wrong("group_thresholds", "with the event", score=0, mistake="people-with-the-event")
def thresholds_for_the_struck(score, event, group, cap):
    return by_rate(score, ~event, group, lambda rate: rate <= cap)


@wrong("group_thresholds", "whole group", score=0, mistake="divided-by-group")
def thresholds_over_the_group(score, event, group, cap):
    masks = [group == g for g in np.unique(group)]
    return [lowest(lambda t, m=m: np.mean(((score >= t) & ~event)[m]) <= cap) for m in masks]


@wrong("group_thresholds", "highest", score=0, mistake="highest-threshold")
def thresholds_from_the_top(score, event, group, cap):
    return by_rate(score, event, group, lambda rate: rate <= cap, lambda pool: range(11, 0, -1))


@wrong("group_thresholds", "right way round", score=0, mistake="always-one")
def thresholds_above_the_cap(score, event, group, cap):
    return by_rate(score, event, group, lambda rate: rate >= cap)


@wrong("group_thresholds", "nobody scored", score=2, mistake="observed-scores-only")
def thresholds_among_the_scores(score, event, group, cap):
    return by_rate(score, event, group, lambda rate: rate <= cap, np.unique)


@wrong("group_thresholds", "stop at 10", score=2, mistake="stops-at-ten")
def thresholds_up_to_ten(score, event, group, cap):
    pools = [score[(group == g) & ~event] for g in np.unique(group)]
    return [min(t for t in range(1, 11) if np.mean(pool >= t) <= cap) for pool in pools]


@wrong("group_thresholds", "all the groups", score=0, mistake="divided-by-all-groups")
def thresholds_over_all_the_groups(score, event, group, cap):
    out = []
    for g in sorted(set(group)):
        s = score[(group == g) & ~event]
        ok = [t for t in range(1, 12) if (s >= t).sum() / (~event).sum() <= cap]
        out.append(min(ok))
    return np.array(out)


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


@wrong("patrol_records", "weak or missing", score=1, mistake="no-feedback")
def patrols_with_smoothed_chances(rates, records, rng, n_days, weighted):
    records = records.copy()
    for _ in range(n_days):
        chances = (records + 1) / (records + 1).sum()
        at = rng.choice(len(rates), p=chances)
        if rng.random() < rates[at]:
            records[at] += 1 / chances[at] if weighted else 1
    return records


@wrong("patrol_records", "weak or missing", score=1, mistake="no-feedback")
def patrols_with_fixed_chances(rates, records, rng, n_days, weighted):
    chances = records / records.sum()
    finds = rng.binomial(rng.multinomial(n_days, chances), rates)
    return records + finds / (chances if weighted else 1)


@wrong("patrol_records", "to the leader", score=0, mistake="one-district-only")
def patrols_to_the_leader(rates, records, rng, n_days, weighted):
    records = records.copy()
    for _ in range(n_days):
        d = records.argmax()
        records[d] += rng.random() < rates[d]
    return records


@wrong("patrol_records", "multiply by the chance", score=2, mistake="times-the-chance")
def patrols_weighted_upside_down(rates, records, rng, n_days, weighted):
    records = records.copy()
    for _ in range(n_days):
        d = visit(records, rng)
        records[d] += (rng.random() < rates[d]) * (records[d] / records.sum() if weighted else 1)
    return records


@wrong("patrol_records", "that day's chance", score=2, mistake="stale-weights")
def patrols_with_stale_weights(rates, records, rng, n_days, weighted):
    weights, records = records.sum() / records, records.copy()
    for _ in range(n_days):
        d = visit(records, rng)
        records[d] += (rng.random() < rates[d]) * (weights[d] if weighted else 1)
    return records


def patrolled(rates, records, rng, n_days, gain, where=visit):
    """`gain` takes the records and the district of a find."""
    records = records.copy()
    for _ in range(n_days):
        d = where(records, rng)
        if rng.random() < rates[d]:
            records[d] += gain(records, d)
    return records


def weight(weighted):
    return lambda records, d: records.sum() / records[d] if weighted else 1


@wrong("patrol_records", "started with", score=0, mistake="only-the-gains")
def patrols_without_the_start(rates, records, rng, n_days, weighted):
    return patrolled(rates, records, rng, n_days, weight(weighted)) - records


@wrong("patrol_records", "keep floats", score=0, mistake="integer-records")
def patrols_in_integers(rates, records, rng, n_days, weighted):
    return patrolled(rates, records.astype(int), rng, n_days, weight(weighted))


@wrong("patrol_records", "shares", score=0, mistake="shares")
def patrols_as_shares(rates, records, rng, n_days, weighted):
    records = patrolled(rates, records, rng, n_days, weight(weighted))
    return records / records.sum()


@wrong("patrol_records", "only one district", score=0, mistake="visits-everywhere")
def patrols_everywhere(rates, records, rng, n_days, weighted):
    return records + rng.binomial(n_days, rates)


@wrong("patrol_records", "too few", score=0, mistake="day-too-few")
def patrols_counting_from_one(rates, records, rng, n_days, weighted):
    return patrolled(rates, records, rng, len(range(1, n_days)), weight(weighted))


@wrong("patrol_records", "inside your loop", score=0, mistake="single-day")
def patrols_copying_each_day(rates, records, rng, n_days, weighted):
    for _ in range(n_days):
        final = patrolled(rates, records, rng, 1, weight(weighted))
    return final


@wrong("patrol_records", "right way round", score=0, mistake="never-finds")
def patrols_finding_the_opposite(rates, records, rng, n_days, weighted):
    records = records.copy()
    for _ in range(n_days):
        d = visit(records, rng)
        records[d] += (rng.random() > rates[d]) * weight(weighted)(records, d)
    return records


@wrong("patrol_records", "no difference", score=0, mistake="always-weighted")
def patrols_always_weighted(rates, records, rng, n_days, weighted):
    return patrolled(rates, records, rng, n_days, weight(True))


@wrong("patrol_records", "not whole finds", score=0, mistake="fractions-of-finds")
def patrols_adding_the_rate(rates, records, rng, n_days, weighted):
    records = records.copy()
    for _ in range(n_days):
        d = visit(records, rng)
        records[d] += rates[d] * weight(weighted)(records, d)
    return records


@wrong("patrol_records", "about equally", score=0, mistake="records-ignored")
def patrols_following_the_rates(rates, records, rng, n_days, weighted):
    return patrolled(
        rates, records, rng, n_days, weight(weighted), lambda _, rng: visit(rates, rng)
    )


@wrong("patrol_records", "rate is 0", score=0, mistake="finds-at-rate-zero")
def patrols_that_always_find(rates, records, rng, n_days, weighted):
    records = records.copy()
    for _ in range(n_days):
        d = visit(records, rng)
        records[d] += weight(weighted)(records, d)
    return records


@wrong("patrol_records", "records alone", score=0, mistake="follows-the-rates")
def patrols_following_both(rates, records, rng, n_days, weighted):
    return patrolled(
        rates, records, rng, n_days, weight(weighted), lambda now, rng: visit(now * rates, rng)
    )


@wrong("patrol_records", "ignore `weighted`", score=2, mistake="never-weighted")
def patrols_never_weighted(rates, records, rng, n_days, weighted):
    return patrolled(rates, records, rng, n_days, weight(False))


@wrong("patrol_records", "rate of incidents", score=2, mistake="divided-by-rate")
def patrols_weighted_by_the_rate(rates, records, rng, n_days, weighted):
    return patrolled(rates, records, rng, n_days, lambda _, d: 1 / rates[d] if weighted else 1)


@wrong("patrol_records", "array of integers", score=2, mistake="integer-weights")
def patrols_with_integer_finds(rates, records, rng, n_days, weighted):
    finds = np.zeros(len(rates), dtype=int)
    for _ in range(n_days):
        d = visit(records + finds, rng)
        finds[d] += (rng.random() < rates[d]) * weight(weighted)(records + finds, d)
    return records + finds


@wrong("patrol_records", "its share", score=2, mistake="divided-by-record")
def patrols_weighted_by_the_record(rates, records, rng, n_days, weighted):
    return patrolled(rates, records, rng, n_days, lambda now, d: 1 / now[d] if weighted else 1)


@wrong("patrol_records", "as well as", score=2, mistake="both-added")
def patrols_adding_both(rates, records, rng, n_days, weighted):
    return patrolled(rates, records, rng, n_days, lambda now, d: 1 + weighted * now.sum() / now[d])


@wrong("patrol_records", "`weighted` is false", score=0, mistake="never-finds")
def patrols_recording_only_if_weighted(rates, records, rng, n_days, weighted):
    r = list(records)
    for _ in range(n_days):
        p = np.array(r) / sum(r)
        d = rng.multinomial(1, p).argmax()
        if rng.binomial(1, rates[d]):
            r[d] += 1 / p[d] if weighted else 0
    return np.array(r)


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


@wrong("association_test", "dot products", score=0, mistake="dot-products")
def association_without_lengths(X, Y, A, B, rng, n_perm):
    s = np.vstack([X, Y]) @ (A.mean(axis=0) - B.mean(axis=0))
    gap, null = gaps_of(s, len(X), rng, n_perm)
    return gap / s.std(ddof=1), (np.sum(abs(null) >= abs(gap)) + 1) / (n_perm + 1)


@wrong("association_test", "ddof=1", score=1, mistake="sd-over-n")
def association_with_numpys_sd(X, Y, A, B, rng, n_perm):
    gap, null = gaps_of(stats.zscore(associations(X, Y, A, B)), len(X), rng, n_perm)
    return gap, (np.sum(abs(null) >= abs(gap)) + 1) / (n_perm + 1)


@wrong("association_test", "and the real one", score=1.5, mistake="one-sided")
def association_against_the_signed_gap(X, Y, A, B, rng, n_perm):
    gap, null = gaps_of(stats.zscore(associations(X, Y, A, B), ddof=1), len(X), rng, n_perm)
    return gap, (np.sum(abs(null) >= gap - 1e-12) + 1) / (n_perm + 1)


@wrong("association_test", "both the shuffled gaps", score=1.5, mistake="one-sided")
def association_one_sided(X, Y, A, B, rng, n_perm):
    gap, null = gaps_of(stats.zscore(associations(X, Y, A, B), ddof=1), len(X), rng, n_perm)
    return gap, (np.sum(null >= gap) + 1) / (n_perm + 1)


@wrong("association_test", "real split counts too", score=2, mistake="no-plus-one")
def association_with_a_zero_pvalue(X, Y, A, B, rng, n_perm):
    gap, null = gaps_of(stats.zscore(associations(X, Y, A, B), ddof=1), len(X), rng, n_perm)
    return gap, np.mean(abs(null) >= abs(gap))


@wrong("association_test", "gaps that tie", score=1.5, mistake="ties-left-out")
def association_without_ties(X, Y, A, B, rng, n_perm):
    gap, null = gaps_of(stats.zscore(associations(X, Y, A, B), ddof=1), len(X), rng, n_perm)
    return gap, (np.sum(abs(null) > abs(gap)) + 1) / (n_perm + 1)


@wrong("association_test", "length", score=1.5, mistake="dealt-in-halves")
def association_dealt_in_halves(X, Y, A, B, rng, n_perm):
    s = stats.zscore(associations(X, Y, A, B), ddof=1)
    gap, null = gaps_of(s, len(X), rng, 1)[0], gaps_of(s, len(s) // 2, rng, n_perm)[1]
    return gap, (np.sum(abs(null) >= abs(gap)) + 1) / (n_perm + 1)


@wrong("association_test", "shuffle", score=1.5, mistake="with-replacement")
def association_by_bootstrap(X, Y, A, B, rng, n_perm):
    s, n = stats.zscore(associations(X, Y, A, B), ddof=1), len(X)
    drawn = np.vstack([s, rng.choice(s, (n_perm, len(s)))])
    gaps = drawn[:, :n].mean(axis=1) - drawn[:, n:].mean(axis=1)
    return gaps[0], np.mean(abs(gaps) >= abs(gaps[0]))


def with_pvalue(s, n, rng, n_perm, counts=lambda null, gap: abs(null) >= abs(gap)):
    gap, null = gaps_of(s, n, rng, n_perm)
    return gap / s.std(ddof=1), (np.sum(counts(null, gap)) + 1) / (n_perm + 1)


@wrong("association_test", "its own norm", score=0, mistake="norm-without-axis")
def association_with_one_norm(X, Y, A, B, rng, n_perm):
    X, Y, A, B = (rows / np.linalg.norm(rows) for rows in (X, Y, A, B))
    s = np.vstack([X, Y]) @ (A.mean(axis=0) - B.mean(axis=0))
    return with_pvalue(s, len(X), rng, n_perm)


@wrong("association_test", "their means", score=0, mistake="sums")
def association_summed(X, Y, A, B, rng, n_perm):
    words = unit(np.vstack([X, Y]))
    s = (words @ unit(A).T).sum(axis=1) - (words @ unit(B).T).sum(axis=1)
    return with_pvalue(s, len(X), rng, n_perm)


@wrong("association_test", "mean vector", score=0, mistake="cosine-with-mean")
def association_with_centres(X, Y, A, B, rng, n_perm):
    s = associations(X, Y, [A.mean(axis=0)], [B.mean(axis=0)])
    return with_pvalue(s, len(X), rng, n_perm)


@wrong("association_test", "gap itself", score=0, mistake="gap-not-scaled")
def association_as_a_gap(X, Y, A, B, rng, n_perm):
    s = associations(X, Y, A, B)
    return s[: len(X)].mean() - s[len(X) :].mean(), with_pvalue(s, len(X), rng, n_perm)[1]


@wrong("association_test", "variance", score=0, mistake="over-variance")
def association_over_the_variance(X, Y, A, B, rng, n_perm):
    s = associations(X, Y, A, B)
    gap = s[: len(X)].mean() - s[len(X) :].mean()
    return gap / s.var(ddof=1), with_pvalue(s, len(X), rng, n_perm)[1]


@wrong("association_test", "separate SDs", score=0, mistake="pooled-sd")
def association_by_cohens_d(X, Y, A, B, rng, n_perm):
    s = associations(X, Y, A, B)
    x, y = np.split(s, [len(X)])
    sd = np.sqrt((len(x) * x.var() + len(y) * y.var()) / (len(s) - 2))
    return (x.mean() - y.mean()) / sd, with_pvalue(s, len(X), rng, n_perm)[1]


@wrong("association_test", "sign is wrong", score=0, mistake="sign")
def association_by_distance(X, Y, A, B, rng, n_perm):
    words = np.vstack([X, Y])
    s = cdist(words, A, "cosine").mean(axis=1) - cdist(words, B, "cosine").mean(axis=1)
    return with_pvalue(s, len(X), rng, n_perm)


@wrong("association_test", "only the tail", score=1.5, mistake="one-tail")
def association_in_the_nearer_tail(X, Y, A, B, rng, n_perm):
    return with_pvalue(
        associations(X, Y, A, B),
        len(X),
        rng,
        n_perm,
        lambda null, gap: null * np.sign(gap) >= abs(gap),
    )


@wrong("association_test", "double nothing", score=1.5, mistake="tail-doubled")
def association_doubled(X, Y, A, B, rng, n_perm):
    effect, pvalue = with_pvalue(associations(X, Y, A, B), len(X), rng, n_perm)
    return effect, 2 * pvalue


@wrong("association_test", "every shuffle", score=1.5, mistake="every-shuffle-counts")
def association_counting_smaller_gaps(X, Y, A, B, rng, n_perm):
    return with_pvalue(
        associations(X, Y, A, B), len(X), rng, n_perm, lambda null, gap: abs(null) <= abs(gap)
    )


@wrong("association_test", "Shuffle `X` and `Y`", score=1.5, mistake="attributes-shuffled")
def association_shuffling_attributes(X, Y, A, B, rng, n_perm):
    pvalue = with_pvalue(associations(A, B, X, Y), len(A), rng, n_perm)[1]
    return with_pvalue(associations(X, Y, A, B), len(X), rng, n_perm)[0], pvalue


@wrong("association_test", "rules out", score=0)
def association_by_scipy(X, Y, A, B, rng, n_perm):
    s = associations(X, Y, A, B)
    parts = np.split(s, [len(X)])
    test = stats.permutation_test(
        parts, lambda x, y: x.mean() - y.mean(), n_resamples=n_perm, rng=rng
    )
    return test.statistic / s.std(ddof=1), test.pvalue


@wrong("association_test", "brackets", score=0, mistake="cosine-without-brackets")
def association_without_brackets(X, Y, A, B, rng, n_perm):
    def cos(u, v):
        return u @ v / np.linalg.norm(u) * np.linalg.norm(v)

    s = np.array(
        [
            np.mean([cos(w, a) for a in A]) - np.mean([cos(w, b) for b in B])
            for w in list(X) + list(Y)
        ]
    )
    n = len(X)
    gap = s[:n].mean() - s[n:].mean()
    k = 0
    for _ in range(n_perm):
        z = rng.permutation(s)
        k += abs(z[:n].mean() - z[n:].mean()) >= abs(gap) - 1e-12
    return gap / s.std(ddof=1), (k + 1) / (n_perm + 1)


@wrong("association_test", "real gap", score=1.5, mistake="gaps-against-effect")
def association_against_the_effect(X, Y, A, B, rng, n_perm):
    def cos(u, v):
        return u @ v / (np.linalg.norm(u) * np.linalg.norm(v))

    s = np.array(
        [
            np.mean([cos(w, a) for a in A]) - np.mean([cos(w, b) for b in B])
            for w in list(X) + list(Y)
        ]
    )
    n = len(X)
    gap = s[:n].mean() - s[n:].mean()
    k = 0
    for _ in range(n_perm):
        z = rng.permutation(s)
        k += abs(z[:n].mean() - z[n:].mean()) >= abs(gap / s.std(ddof=1)) - 1e-12
    return gap / s.std(ddof=1), (k + 1) / (n_perm + 1)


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


@wrong("neutralise", "remove too much", score=0, mistake="direction-not-unit")
def neutralise_with_a_long_direction(words, direction):
    return unit(words - np.outer(words @ direction, direction))


@wrong("neutralise", "Now scale each row", score=1, mistake="unscaled")
def neutralise_without_scaling(words, direction):
    return words - np.outer(words @ unit(direction), unit(direction))


@wrong("neutralise", "same vector from every word", score=0, mistake="same-step-for-all")
def neutralise_by_subtraction(words, direction):
    return unit(words - direction)


def component(words, direction):
    return np.outer(words @ unit(direction), unit(direction))


@wrong("neutralise", "own norm", score=1, mistake="wrong-axis")
def neutralise_with_one_norm(words, direction):
    rest = words - component(words, direction)
    return rest / np.linalg.norm(rest)


@wrong("neutralise", "squared norm", score=1, mistake="squared-length")
def neutralise_without_the_root(words, direction):
    rest = words - component(words, direction)
    return rest / np.sum(rest**2, axis=1, keepdims=True)


@wrong("neutralise", "afterwards", score=1, mistake="scaled-first")
def neutralise_after_scaling(words, direction):
    return unit(words) - component(unit(words), direction)


@wrong("neutralise", "at the start", score=1, mistake="scaled-first")
def neutralise_with_old_lengths(words, direction):
    rest = words - component(words, direction)
    return rest / np.linalg.norm(words, axis=1, keepdims=True)


@wrong("neutralise", "what is left", score=0, mistake="component-kept")
def neutralise_to_the_component(words, direction):
    return unit(component(words, direction))


@wrong("neutralise", "Subtract it", score=0, mistake="added")
def neutralise_by_adding(words, direction):
    return unit(words + component(words, direction))


@wrong("neutralise", "as they were", score=0, mistake="nothing-removed")
def neutralise_scaling_the_words(words, direction):
    rest = words.copy()
    for word in rest:
        word = word - (word @ unit(direction)) * unit(direction)
    return unit(rest)


@wrong("neutralise", "dot product", score=0, mistake="entrywise")
def neutralise_entry_by_entry(words, direction):
    return unit(words - words * unit(direction) * unit(direction))


@wrong("neutralise", "as integers", score=1.5, mistake="integer-arrays")
def neutralise_into_a_copy(words, direction):
    result = words.copy()
    result[:] = unit(words - component(words, direction))
    return result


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


@wrong("audit_by_sex", "You counted rows", score=0, mistake="rows-counted")
def audit_of_rows(counts):
    return audit(counts)


@wrong("audit_by_sex", "exactly 5", score=0, mistake="five-not-flagged")
def audit_above_five(counts):
    return audit(expanded(counts), threshold=6)


@wrong("audit_by_sex", "men minus women", score=0, mistake="men-minus-women")
def audit_the_other_way(counts):
    return -np.array(audit(expanded(counts)))


def by_sex(counts):
    people = expanded(counts)
    return (
        people["decile_score"].to_numpy(),
        people["two_year_recid"].to_numpy() == 1,
        people["sex"].to_numpy() == "Female",
    )


def difference(what, among, woman):
    return what[among & woman].mean() - what[among & ~woman].mean()


@wrong("audit_by_sex", "comes first", score=0, mistake="order")
def audit_in_reverse(counts):
    return audit(expanded(counts))[::-1]


@wrong("audit_by_sex", "first gap", score=0, mistake="condition-reversed")
def audit_among_the_flagged(counts):
    score, event, woman = by_sex(counts)
    return difference(~event, score >= 5, woman), audit(expanded(counts))[1]


@wrong("audit_by_sex", "false negative", score=0, mistake="false-negatives")
def audit_of_misses(counts):
    score, event, woman = by_sex(counts)
    return difference(score < 5, event, woman), audit(expanded(counts))[1]


@wrong("audit_by_sex", "base rates", score=0, mistake="base-rates")
def audit_of_base_rates(counts):
    _, event, woman = by_sex(counts)
    return audit(expanded(counts))[0], event[woman].mean() - event[~woman].mean()


@wrong("audit_by_sex", "Weight each", score=0, mistake="unweighted")
def audit_unweighted(counts):
    return audit(expanded(counts))[0], by_score(*by_sex(counts))[0].mean()


@wrong("audit_by_sex", "within the flag", score=0, mistake="within-the-flag")
def audit_within_the_flag(counts):
    score, event, woman = by_sex(counts)
    gaps, sizes = by_score(score >= 5, event, woman)
    return audit(expanded(counts))[0], np.average(gaps, weights=sizes)


@wrong("audit_by_sex", "every race", score=0, mistake="two-races")
def audit_of_two_races(counts):
    return audit(expanded(counts[counts["race"].isin(["African-American", "Caucasian"])]))


@wrong("audit_by_sex", "percentage points", score=0, mistake="percentages")
def audit_in_per_cent(counts):
    return 100 * np.array(audit(expanded(counts)))


@wrong("audit_by_sex", "stays the same", score=0, mistake="ignores-the-table")
def audit_typed_in(counts):
    return -0.003131, -0.092134


@wrong("audit_by_sex", "share of all", score=0, mistake="share-of-everybody")
def audit_of_joint_shares(counts):
    p = counts.loc[counts.index.repeat(counts["count"])]
    w, m = p[p.sex == "Female"], p[p.sex == "Male"]

    def fpr(t):
        return ((t.two_year_recid == 0) & (t.decile_score >= 5)).mean()

    d = (
        w.groupby("decile_score").two_year_recid.mean()
        - m.groupby("decile_score").two_year_recid.mean()
    ).dropna()
    n = p.groupby("decile_score").size()[d.index]
    return fpr(w) - fpr(m), (d * n).sum() / n.sum()


@wrong("audit_by_sex", "number of rows", score=0, mistake="weighted-by-rows")
def audit_weighted_by_rows(counts):
    p = counts.loc[counts.index.repeat(counts["count"])]
    w, m = p[p.sex == "Female"], p[p.sex == "Male"]

    def fpr(t):
        return (t[t.two_year_recid == 0].decile_score >= 5).mean()

    d = (
        w.groupby("decile_score").two_year_recid.mean()
        - m.groupby("decile_score").two_year_recid.mean()
    ).dropna()
    n = counts.groupby("decile_score").size()[d.index]
    return fpr(w) - fpr(m), (d * n).sum() / n.sum()


@wrong("error_rates", mistake="other-cells")
def fnr_is_one_minus_fpr(flagged, event, count):
    fpr = np.average(flagged[~event], weights=count[~event])
    fnr = 1 - fpr
    ppv = np.average(event[flagged], weights=count[flagged])
    return fpr, fnr, ppv


@wrong("error_rates", mistake="base-rate-ignored")
def ppv_from_rates_alone(flagged, event, count):
    fpr = np.average(flagged[~event], weights=count[~event])
    fnr = np.average(~flagged[event], weights=count[event])
    ppv = (1 - fnr) / (1 - fnr + fpr)
    return fpr, fnr, ppv


@wrong("error_rates", mistake="people-and-rows")
def people_over_rows(flagged, event, count):
    fpr = count[flagged & ~event].sum() / (~event).sum()
    fnr = np.average(~flagged[event], weights=count[event])
    ppv = np.average(event[flagged], weights=count[flagged])
    return fpr, fnr, ppv


@wrong("error_rates", mistake="other-cells")
def ppv_is_npv(flagged, event, count):
    fpr = np.average(flagged[~event], weights=count[~event])
    fnr = np.average(~flagged[event], weights=count[event])
    ppv = np.average(~event[~flagged], weights=count[~flagged])
    return fpr, fnr, ppv


@wrong("reverse_rates", mistake="one-minus-the-other")
def second_is_complement(base_rate, fpr, fnr):
    tp, fp = base_rate * (1 - fnr), (1 - base_rate) * fpr
    return fp / (fp + tp), tp / (fp + tp)


@wrong("reverse_rates", mistake="divided-by-base-rate")
def flag_share_is_base_rate(base_rate, fpr, fnr):
    fp, fn = (1 - base_rate) * fpr, base_rate * fnr
    return fp / base_rate, fn / (1 - base_rate)


@wrong("calibration_gap", mistake="other-weights")
def weights_by_events(score, event, member):
    gaps, sizes = [], []
    for s in set(score[member]) & set(score[~member]):
        a, b = event[(score == s) & member], event[(score == s) & ~member]
        gaps.append(a.mean() - b.mean())
        sizes.append(a.sum() + b.sum())
    return np.dot(gaps, sizes) / sum(sizes)


@wrong("calibration_gap", mistake="other-weights")
def weights_by_score(score, event, member):
    gaps, sizes = [], []
    for s in set(score[member]) & set(score[~member]):
        a, b = event[(score == s) & member], event[(score == s) & ~member]
        gaps.append(a.mean() - b.mean())
        sizes.append(s)
    return np.dot(gaps, sizes) / sum(sizes)


@wrong("calibration_gap", mistake="shares-of-whole-group")
def shares_of_whole_group(score, event, member):
    gaps, sizes = [], []
    for s in set(score[member]) & set(score[~member]):
        a, b = event[(score == s) & member], event[(score == s) & ~member]
        gaps.append(a.sum() / member.sum() - b.sum() / (~member).sum())
        sizes.append(len(a) + len(b))
    return np.dot(gaps, sizes) / sum(sizes)


@wrong("group_thresholds", mistake="nearest-to-cap")
def nearest_to_cap(score, event, group, cap):
    out = []
    for g in np.unique(group):
        mine = group == g
        out.append(
            1 + np.argmin([abs(np.mean(score[mine & ~event] >= t) - cap) for t in range(1, 12)])
        )
    return np.array(out)


@wrong("group_thresholds", mistake="groups-out-of-order")
def groups_in_order_met(score, event, group, cap):
    out = []
    for g in pd.unique(group):
        mine = group == g
        ok = [t for t in range(1, 12) if np.mean(score[mine & ~event] >= t) <= cap]
        out.append(min(ok))
    return np.array(out)


@wrong("audit_by_sex", mistake="share-flagged")
def audit_flag_rate(counts):
    p = counts.loc[counts.index.repeat(counts["count"])].reset_index(drop=True)
    neg = p
    fpr = (neg.decile_score >= 5).groupby(neg.sex).mean()
    t = p.pivot_table(index="decile_score", columns="sex", values="two_year_recid").dropna()
    w = p.decile_score.value_counts()[t.index]
    return fpr["Female"] - fpr["Male"], np.average(t["Female"] - t["Male"], weights=w)


@wrong("audit_by_sex", mistake="womens-weights")
def audit_weights_women(counts):
    p = counts.loc[counts.index.repeat(counts["count"])].reset_index(drop=True)
    neg = p[p.two_year_recid == 0]
    fpr = (neg.decile_score >= 5).groupby(neg.sex).mean()
    t = p.pivot_table(index="decile_score", columns="sex", values="two_year_recid").dropna()
    w = p[p.sex == "Female"].decile_score.value_counts()[t.index]
    return fpr["Female"] - fpr["Male"], np.average(t["Female"] - t["Male"], weights=w)


@wrong("group_thresholds", "at 1 again", score=0, mistake="not-reset")
def thresholds_carried_over(score, event, group, cap):
    return np.maximum.accumulate(by_rate(score, event, group, lambda rate: rate <= cap))


def mean_cosines(words, others):
    return 1 - cdist(words, others, "cosine").mean(axis=1)


@wrong("association_test", "one list alone", score=0, mistake="sd-of-one-list")
def effect_over_the_sd_of_x(X, Y, A, B, rng, n_perm):
    x, y = (mean_cosines(words, A) - mean_cosines(words, B) for words in (X, Y))
    return (x.mean() - y.mean()) / x.std(ddof=1), 0.5


@wrong("association_test", "`A` alone", score=0, mistake="b-left-out")
def effect_from_a_alone(X, Y, A, B, rng, n_perm):
    x, y = mean_cosines(X, A), mean_cosines(Y, A)
    return (x.mean() - y.mean()) / np.r_[x, y].std(ddof=1), 0.5


def audit_with(counts, first=None, second=None):
    right_first, right_second = audit(expanded(counts))
    return first or right_first, second or right_second


@wrong("audit_by_sex", score=0, mistake="tenth-left-out")
def audit_of_nine_scores(counts):
    return audit_with(counts, second=audit(expanded(counts.query("decile_score < 10")))[1])


@wrong("audit_by_sex", score=0, mistake="mens-weights")
def audit_weighted_by_men(counts):
    score, event, woman = by_sex(counts)
    return audit_with(counts, second=by_score(score, event, woman)[0].loc[score[~woman]].mean())


@wrong("audit_by_sex", score=0, mistake="calibration-sign")
def audit_with_men_as_members(counts):
    return audit_with(counts, second=-audit(expanded(counts))[1])


@wrong("audit_by_sex", score=0, mistake="first-sign")
def audit_of_the_rightly_cleared(counts):
    score, event, woman = by_sex(counts)
    return audit_with(counts, first=difference(score < 5, ~event, woman))


@wrong("audit_by_sex", score=0, mistake="against-everyone")
def audit_against_everyone(counts):
    score, event, woman = by_sex(counts)
    women = pd.Series(event[woman]).groupby(score[woman]).mean()
    return audit_with(counts, second=women.loc[score].mean() - event.mean())


@wrong("audit_by_sex", score=0, mistake="joint-shares")
def audit_over_both_sexes(counts):
    _, event, woman = by_sex(counts)
    return audit_with(counts, second=np.mean(event & woman) - np.mean(event & ~woman))


@wrong("audit_by_sex", score=0, mistake="calibration-of-rows")
def audit_calibrated_on_rows(counts):
    return audit_with(counts, second=audit(counts)[1])


@wrong("audit_by_sex", score=0, mistake="rates-of-rows")
def audit_with_rates_of_rows(counts):
    return audit_with(counts, first=audit(counts)[0])


@wrong("audit_by_sex", score=0, mistake="true-positives")
def audit_of_the_rearrested(counts):
    people = expanded(counts)
    return audit_with(
        counts, first=audit(people.assign(two_year_recid=1 - people.two_year_recid))[0]
    )


@wrong("audit_by_sex", score=0, mistake="gaps-summed")
def audit_with_the_gaps_added_up(counts):
    rates = expanded(counts).groupby(["sex", "decile_score"])["two_year_recid"].mean()
    return audit_with(counts, second=(rates["Female"] - rates["Male"]).sum())


@wrong("audit_by_sex", score=0, mistake="rounded")
def audit_to_three_places(counts):
    return np.round(audit_with(counts), 3)


@wrong("error_rates", "no row for the true flags", score=1.5, mistake="needs-every-cell")
def rates_from_a_short_bincount(flagged, event, count):
    cleared, missed, false, true = np.bincount(2 * flagged + event, weights=count)
    return false / (false + cleared), missed / (missed + true), true / (true + false)


@wrong("patrol_records", "leading district", score=1)
def patrols_of_two_districts(rates, records, rng, n_days, weighted):
    records = records.copy()
    for _ in range(n_days):
        chances = records / records.sum()
        district = int(rng.random() > chances[0])
        if rng.random() < rates[district]:
            records[district] += 1 / chances[district] if weighted else 1
    return records


@wrong("association_test", score=1.5)
def association_skipping_a_word(X, Y, A, B, rng, n_perm):
    s, n = stats.zscore(associations(X, Y, A, B), ddof=1), len(X)
    dealt, gap = rng.permuted(np.tile(s, (n_perm, 1)), axis=1), s[:n].mean() - s[n:].mean()
    null = dealt[:, :n].mean(axis=1) - dealt[:, n + 1 :].mean(axis=1)
    return gap, (np.sum(abs(null) >= abs(gap) - 1e-12) + 1) / (n_perm + 1)
