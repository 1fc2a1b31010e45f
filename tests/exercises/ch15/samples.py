import itertools

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.preprocessing import StandardScaler
from torch import nn

from answers import right, wrong


@right("rmspe")
def rmspe_by_loop(actual, forecast):
    squares = [(100 * (f - a) / a) ** 2 for a, f in zip(actual, forecast) if a]
    return (sum(squares) / len(squares)) ** 0.5


@right("rmspe")
def rmspe_by_blanking(actual, forecast):
    return 100 * np.nanmean((forecast / np.where(actual > 0, actual, np.nan) - 1) ** 2) ** 0.5


@wrong("rmspe", "percentage of zero", score=1, mistake="divides-by-zero")
def rmspe_with_zeros(actual, forecast):
    return 100 * np.sqrt(np.mean((forecast / actual - 1) ** 2))


@wrong("rmspe", "percentage of zero", score=1, mistake="divides-by-zero")
def rmspe_with_epsilon(actual, forecast):
    return 100 * np.sqrt(np.mean(((forecast - actual) / (actual + 1e-8)) ** 2))


@wrong("rmspe", "as perfect forecasts", score=1, mistake="closed-days-perfect")
def rmspe_counting_closed_days(actual, forecast):
    return 100 * np.sqrt(np.mean(np.where(actual == 0, 0, forecast / actual - 1) ** 2))


@wrong("rmspe", "however small", score=1, mistake="small-sales-dropped")
def rmspe_without_small_days(actual, forecast):
    return 100 * np.sqrt(np.mean((forecast / actual - 1)[actual >= 1] ** 2))


@wrong("rmspe", "divide by the forecast", score=0, mistake="share-of-forecast")
def rmspe_of_the_forecast(actual, forecast):
    return 100 * np.sqrt(np.mean((actual / forecast - 1)[actual > 0] ** 2))


def shares(actual, forecast):
    return forecast[actual != 0] / actual[actual != 0] - 1


@wrong("rmspe", score=0.5, mistake="share")
def rmspe_as_a_share(actual, forecast):
    return np.sqrt(np.mean(shares(actual, forecast) ** 2))


@wrong("rmspe", score=0.5, mistake="100-inside-root")
def rmspe_with_100_inside(actual, forecast):
    return np.sqrt(100 * np.mean(shares(actual, forecast) ** 2))


@wrong("rmspe", score=0, mistake="no-root")
def rmspe_without_a_root(actual, forecast):
    return 100 * np.mean(shares(actual, forecast) ** 2)


@wrong("rmspe", score=0, mistake="absolute")
def rmspe_rooted_too_soon(actual, forecast):
    return 100 * np.mean(np.sqrt(shares(actual, forecast) ** 2))


@wrong("rmspe", score=0, mistake="squared-last")
def rmspe_squared_last(actual, forecast):
    return 100 * np.sqrt(np.mean(shares(actual, forecast)) ** 2)


@wrong("rmspe", score=0, mistake="sum")
def rmspe_summed(actual, forecast):
    return 100 * np.sqrt(np.sum(shares(actual, forecast) ** 2))


@wrong("rmspe", score=0, mistake="n-outside-root")
def rmspe_with_n_outside(actual, forecast):
    return 100 * np.sqrt(np.sum(shares(actual, forecast) ** 2)) / np.sum(actual != 0)


@wrong("rmspe", score=0, mistake="divisor")
def rmspe_over_n_minus_1(actual, forecast):
    return 100 * np.sqrt(np.sum(shares(actual, forecast) ** 2) / (np.sum(actual != 0) - 1))


@wrong("rmspe", score=0, mistake="sd")
def rmspe_as_an_sd(actual, forecast):
    return 100 * np.std(shares(actual, forecast))


@wrong("rmspe", score=0, mistake="share-of-mean")
def rmspe_of_the_mean(actual, forecast):
    return 100 * np.sqrt(np.mean((forecast - actual) ** 2)) / actual.mean()


@wrong("rmspe", score=0, mistake="in-items")
def rmspe_in_items(actual, forecast):
    return 100 * np.sqrt(np.mean((forecast - actual) ** 2))


@wrong("rmspe", score=1, mistake="zero-as-one")
def rmspe_with_ones_for_zeros(actual, forecast):
    return 100 * np.sqrt(np.mean(((forecast - actual) / np.where(actual, actual, 1)) ** 2))


@wrong("rmspe", score=1, mistake="zero-forecast-dropped")
def rmspe_without_zero_forecasts(actual, forecast):
    return 100 * np.sqrt(np.mean(shares(actual[forecast != 0], forecast[forecast != 0]) ** 2))


@wrong("rmspe", score=0, mistake="log-errors")
def rmspe_of_logs(actual, forecast):
    a, f = np.array(actual, float), np.array(forecast, float)
    keep = a != 0
    pct = np.log1p(a[keep]) - np.log1p(f[keep])
    return 100 * np.sqrt(np.sum(pct**2) / len(pct))


def by_search(rows, calendar, cap, by_shop=True):
    promos = list(calendar[calendar["promo"]].itertuples())
    counts = []
    for row in rows.itertuples():
        gaps = [(row.date - p.date).days for p in promos if p.shop == row.shop or not by_shop]
        counts.append([min([cap, *(s * g for g in gaps if s * g >= 0)]) for s in (1, -1)])
    return np.array(counts)


def by_walking(train, test, cap, by_shop=True, unseen=None):
    rows = pd.concat([train, test], ignore_index=True).sort_values(["shop", "date"])
    counts = np.zeros((len(rows), 2))
    for column, ordered in enumerate([rows, rows.iloc[::-1]]):
        shop, count = None, unseen
        for row in ordered.itertuples():
            if by_shop and row.shop != shop:
                shop, count = row.shop, None
            count = 0 if row.promo else None if count is None else min(count + 1, cap)
            counts[row.Index, column] = count if count is not None else cap if unseen is None else 0
    return counts[: len(train)], counts[len(train) :]


@right("promo_counters")
def counters_by_search(train, test, cap):
    return [by_search(rows, pd.concat([train, test]), cap) for rows in (train, test)]


@right("promo_counters")
def counters_by_merge_asof(train, test, cap):
    rows = pd.concat([train, test], ignore_index=True).reset_index().sort_values("date")
    promos = rows.loc[rows["promo"], ["shop", "date"]].assign(held=lambda t: t["date"])
    counts = pd.DataFrame(index=range(len(rows)))
    for direction in ("backward", "forward"):
        near = pd.merge_asof(rows, promos, on="date", by="shop", direction=direction)
        near = near.set_index("index")
        counts[direction] = (near["date"] - near["held"]).dt.days.abs().fillna(cap).clip(0, cap)
    return counts.iloc[: len(train)], counts.iloc[len(train) :]


@wrong("promo_counters", "restart at the split", score=1, mistake="restart-at-split")
def counters_for_each_table(train, test, cap):
    return by_search(train, train, cap), by_search(test, test, cap)


@wrong("promo_counters", "restart at the split", score=1, mistake="restart-at-split")
def counters_blind_to_planned_promotions(train, test, cap):
    return by_search(train, train, cap), by_search(test, pd.concat([train, test]), cap)


@wrong("promo_counters", "run across shops", score=1.5, mistake="across-shops")
def counters_down_the_column(train, test, cap):
    return by_walking(train, test, cap, by_shop=False)


@wrong("promo_counters", "run across shops", score=1.5, mistake="across-shops")
def counters_of_the_whole_chain(train, test, cap):
    return [by_search(t, pd.concat([train, test]), cap, by_shop=False) for t in (train, test)]


@wrong("promo_counters", "don't count rows", score=2, mistake="counts-rows")
def counters_of_rows(train, test, cap):
    return by_walking(train, test, cap)


@wrong("promo_counters", "none is in sight", score=0, mistake="none-in-sight")
def counters_from_zero(train, test, cap):
    return by_walking(train, test, cap, unseen=0)


@wrong("promo_counters", "order given", score=2.5, mistake="left-sorted")
def counters_left_sorted(train, test, cap):
    both = pd.concat([train, test])
    return [by_search(rows.sort_values(["shop", "date"]), both, cap) for rows in (train, test)]


def by_filling(train, test, order="date"):
    """Days since and until, with NaN where no promotion is in sight."""
    rows = pd.concat([train, test], ignore_index=True)
    rows = rows.sort_values(order) if order else rows
    held = rows["date"].where(rows["promo"]).groupby(rows["shop"])
    gaps = [rows["date"] - held.ffill(), held.bfill() - rows["date"]]
    return pd.concat([gap.dt.days for gap in gaps], axis=1).sort_index().to_numpy(float)


@wrong("promo_counters", score=0, mistake="columns-swapped")
def counters_swapped(train, test, cap):
    return np.split(np.fmin(by_filling(train, test), cap)[:, ::-1], [len(train)])


@wrong("promo_counters", score=0, mistake="not-capped")
def counters_without_a_cap(train, test, cap):
    return np.split(np.nan_to_num(by_filling(train, test), nan=cap), [len(train)])


@wrong("promo_counters", score=0, mistake="nan-for-cap")
def counters_with_gaps(train, test, cap):
    return np.split(by_filling(train, test).clip(max=cap), [len(train)])


@wrong("promo_counters", score=0, mistake="negative")
def counters_subtracted_backwards(train, test, cap):
    return np.split(np.fmin(by_filling(train, test) * [1, -1], cap), [len(train)])


@wrong("promo_counters", score=0, mistake="counted-from-1")
def counters_from_one(train, test, cap):
    return np.split(np.fmin(by_filling(train, test) + 1, cap), [len(train)])


@wrong("promo_counters", score=0, mistake="transposed")
def counters_in_rows(train, test, cap):
    return [part.T for part in np.split(np.fmin(by_filling(train, test), cap), [len(train)])]


@wrong("promo_counters", "shuffled the rows", score=2.5, mistake="assumes-sorted")
def counters_without_sorting(train, test, cap):
    return np.split(np.fmin(by_filling(train, test, order=None), cap), [len(train)])


@wrong("promo_counters", score=0, mistake="own-day-overlooked")
def counters_strictly_before_and_after(train, test, cap):
    rows = pd.concat([train, test])
    gaps = (rows["date"].to_numpy()[:, None] - rows["date"][rows["promo"]].to_numpy()).astype(
        "m8[D]"
    )
    counts = [
        np.where(g > 0, g, cap).min(1).clip(max=cap) for g in (gaps.astype(int), -gaps.astype(int))
    ]
    return np.split(np.column_stack(counts), [len(train)])


@wrong("promo_counters", "in `test` only", score=2)
def counters_of_known_shops(train, test, cap):
    rows = pd.concat([train, test])
    counts = (
        np.fmin(by_filling(train, test), cap) * rows[["shop"]].isin(set(train["shop"])).to_numpy()
    )
    return np.split(counts, [len(train)])


@wrong("promo_counters", score=0, mistake="test-promotions-ignored")
def counters_from_training_promotions(train, test, cap):
    both = pd.concat([train, test], ignore_index=True)
    out = np.full((len(both), 2), float(cap))
    for shop, part in both.groupby("shop"):
        promos = train.loc[train["promo"] & (train["shop"] == shop), "date"].to_numpy()
        for i, day in zip(part.index, part["date"].to_numpy()):
            gaps = (day - promos) / np.timedelta64(1, "D")
            back, ahead = gaps[gaps >= 0], -gaps[gaps <= 0]
            if len(back):
                out[i, 0] = min(back.min(), cap)
            if len(ahead):
                out[i, 1] = min(ahead.min(), cap)
    return out[: len(train)], out[len(train) :]


@wrong("promo_counters", score=0, mistake="not-the-nearest")
def counters_from_the_first_promotion(train, test, cap):
    both = pd.concat([train, test], ignore_index=True)
    out = np.full((len(both), 2), float(cap))
    for _, part in both.groupby("shop"):
        promos = part.loc[part["promo"], "date"].to_numpy()
        for i, day in zip(part.index, part["date"].to_numpy()):
            gaps = (day - promos) / np.timedelta64(1, "D")
            back, ahead = gaps[gaps >= 0], -gaps[gaps <= 0]
            if len(back):
                out[i, 0] = min(back.max(), cap)
            if len(ahead):
                out[i, 1] = min(ahead.min(), cap)
    return out[: len(train)], out[len(train) :]


def within_shops(table, roll):
    by_shop = table.reset_index(drop=True).sort_values("date").groupby("shop")["sales"]
    return by_shop.transform(roll).sort_index()


@right("past_mean")
def mean_by_masks(table, horizon, window):
    day = (table["date"] - table["date"].min()).dt.days.to_numpy()
    shop, back = table["shop"].to_numpy(), day[:, None] - day
    used = (shop[:, None] == shop) & (back >= horizon) & (back < horizon + window)
    return np.where(used.sum(axis=1) == window, used @ table["sales"].to_numpy() / window, np.nan)


@right("past_mean")
def mean_by_pivot(table, horizon, window):
    wide = table.pivot(index="date", columns="shop", values="sales")
    means = wide.rolling(window).mean().shift(horizon)
    return [means.at[date, shop] for date, shop in zip(table["date"], table["shop"])]


@wrong("past_mean", "Shift by the whole horizon", score=0, mistake="shifted-one-day")
def mean_up_to_yesterday(table, horizon, window):
    return within_shops(table, lambda s: s.shift(1).rolling(window).mean())


@wrong("past_mean", "Your feature leaks", score=0, mistake="one-day-too-fresh")
def mean_one_day_too_fresh(table, horizon, window):
    return within_shops(table, lambda s: s.shift(horizon - 1).rolling(window).mean())


@wrong("past_mean", "Your feature leaks", score=0, mistake="window-centred")
def mean_centred(table, horizon, window):
    return within_shops(table, lambda s: s.shift(horizon).rolling(window, center=True).mean())


@wrong("past_mean", "fill the first rows", score=0, mistake="first-rows-filled")
def mean_filled_backwards(table, horizon, window):
    return within_shops(table, lambda s: s.shift(horizon).rolling(window).mean().bfill())


@wrong("past_mean", "Your window reaches from", score=0, mistake="origin-left-out")
def mean_one_day_too_stale(table, horizon, window):
    return within_shops(table, lambda s: s.shift(horizon + 1).rolling(window).mean())


@wrong("past_mean", "whole window", score=1, mistake="part-window")
def mean_of_part_windows(table, horizon, window):
    return within_shops(table, lambda s: s.shift(horizon).rolling(window, min_periods=1).mean())


@wrong("past_mean", "runs across shops", score=1.5, mistake="across-shops")
def mean_shifted_across_shops(table, horizon, window):
    rows = table.sort_values(["shop", "date"])
    means = rows.groupby("shop")["sales"].transform(lambda s: s.rolling(window).mean())
    return means.shift(horizon).sort_index()


@wrong("past_mean", "any order", score=2.5, mistake="assumes-sorted")
def mean_without_sorting(table, horizon, window):
    by_shop = table.groupby("shop")["sales"]
    return by_shop.transform(lambda s: s.shift(horizon).rolling(window).mean())


@wrong("past_mean", "any order", score=2.5, mistake="left-sorted")
def mean_left_sorted(table, horizon, window):
    by_shop = table.sort_values(["shop", "date"]).groupby("shop")["sales"]
    return by_shop.transform(lambda s: s.shift(horizon).rolling(window).mean()).to_numpy()


@wrong("past_mean", score=0, mistake="no-shift")
def mean_without_a_shift(table, horizon, window):
    return within_shops(table, lambda s: s.rolling(window).mean())


@wrong("past_mean", score=0, mistake="looks-ahead")
def mean_shifted_backwards(table, horizon, window):
    return within_shops(table, lambda s: s.shift(-horizon).rolling(window).mean())


@wrong("past_mean", score=0, mistake="arguments-swapped")
def mean_with_swapped_arguments(table, horizon, window):
    return within_shops(table, lambda s: s.shift(window).rolling(horizon).mean())


@wrong("past_mean", score=0, mistake="window-length")
def mean_of_all_the_past(table, horizon, window):
    return within_shops(table, lambda s: s.shift(horizon).expanding(window).mean())


@wrong("past_mean", score=0, mistake="sum")
def mean_as_a_sum(table, horizon, window):
    return within_shops(table, lambda s: s.shift(horizon).rolling(window).sum())


@wrong("past_mean", score=1, mistake="number-for-nan")
def mean_with_zeros_first(table, horizon, window):
    return within_shops(table, lambda s: s.shift(horizon).rolling(window).mean().fillna(0))


@wrong("past_mean", score=0, mistake="rows-dropped")
def mean_without_the_first_rows(table, horizon, window):
    return within_shops(table, lambda s: s.shift(horizon).rolling(window).mean()).dropna()


@wrong("past_mean", score=1, mistake="nan-one-day-long")
def mean_starting_late(table, horizon, window):
    means = within_shops(table, lambda s: s.shift(horizon).rolling(window).mean())
    return means.where(table.groupby("shop").cumcount() >= horizon + window)


@wrong("past_mean", score=1, mistake="integer-sales")
def mean_in_the_type_of_the_sales(table, horizon, window):
    means = np.zeros_like(table["sales"])
    means[:] = within_shops(table, lambda s: s.shift(horizon).rolling(window).mean())
    return means


@wrong("past_mean", score=2.5, mistake="needs-default-index")
def mean_sorted_back_by_label(table, horizon, window):
    by_shop = table.sort_values("date").groupby("shop")["sales"]
    return by_shop.transform(lambda s: s.shift(horizon).rolling(window).mean()).sort_index()


def by_origin(make_features, sales, horizon, origins=None, noisy=True, nan_is_nan=True):
    before, rng, found = make_features(sales), np.random.default_rng(0), set()
    for origin in range(-horizon, len(sales) - horizon) if origins is None else origins:
        change = rng.uniform(10, 90, len(sales)) if noisy else 1
        after = make_features(sales + change * (np.arange(len(sales)) > origin))
        day = origin + horizon
        same = np.isclose(after.to_numpy()[day], before.to_numpy()[day], equal_nan=nan_is_nan)
        found |= set(before.columns[~same])
    return found


@right("find_leaks")
def leaks_by_origin(make_features, sales, horizon):
    return by_origin(make_features, sales, horizon)


@right("find_leaks")
def leaks_by_doubling_the_future(make_features, sales, horizon):
    before, found = make_features(sales).fillna(-1), False
    for cut in range(len(sales)):
        after = make_features(np.r_[sales[:cut], 2 * sales[cut:]]).fillna(-1)
        found = (after != before).iloc[: cut + horizon].any() | found
    return found.index[found]


def by_changed_day(make_features, sales, rows):
    before, found = make_features(sales).fillna(0), set()
    for day in range(len(sales)):
        after = make_features(sales + 100 * (np.arange(len(sales)) == day)).fillna(0)
        found |= set(before.columns[(after != before).iloc[rows(day)].any()])
    return found


@wrong("find_leaks", "tomorrow's sales", score=0, mistake="earlier-rows-unchecked")
def leaks_from_the_changed_day_on(make_features, sales, horizon):
    return by_changed_day(make_features, sales, lambda day: slice(day, day + horizon))


@wrong("find_leaks", score=0, mistake="only-later-days")
def leaks_before_the_changed_day(make_features, sales, horizon):
    return by_changed_day(make_features, sales, lambda day: slice(day))


@wrong("find_leaks", "One origin is not enough", score=1, mistake="too-few-origins")
def leaks_at_one_origin(make_features, sales, horizon):
    return by_origin(make_features, sales, horizon, origins=[30])


@wrong("find_leaks", "NaN is not equal to NaN", score=1, mistake="nan-accused")
def leaks_in_missing_values(make_features, sales, horizon):
    return by_origin(make_features, sales, horizon, nan_is_nan=False)


@wrong("find_leaks", "the same amount", score=1, mistake="same-change-everywhere")
def leaks_by_adding_one(make_features, sales, horizon):
    return by_origin(make_features, sales, horizon, noisy=False)


@wrong("find_leaks", "before day 0", score=1, mistake="first-days-unchecked")
def leaks_from_day_zero(make_features, sales, horizon):
    return by_origin(make_features, sales, horizon, origins=range(len(sales) - horizon))


@wrong("find_leaks", "yesterday's sales", score=0, mistake="horizon-ignored")
def leaks_without_the_horizon(make_features, sales, horizon):
    return by_origin(make_features, sales, 1)


@wrong("find_leaks", score=0, mistake="honest-columns")
def leaks_inverted(make_features, sales, horizon):
    return set(make_features(sales)) - by_origin(make_features, sales, horizon)


@wrong("find_leaks", score=0, mistake="one-day-lenient")
def leaks_one_day_lenient(make_features, sales, horizon):
    return by_origin(make_features, sales, horizon - 1)


@wrong("find_leaks", score=0, mistake="one-day-strict")
def leaks_one_day_strict(make_features, sales, horizon):
    return by_origin(make_features, sales, horizon + 1)


@wrong("find_leaks", score=1, mistake="last-day-unchecked")
def leaks_without_the_last_day(make_features, sales, horizon):
    return by_origin(make_features, sales, horizon, range(-horizon, len(sales) - horizon - 1))


@wrong("find_leaks", score=0, mistake="all-days-compared")
def leaks_on_any_day(make_features, sales, horizon):
    moved = make_features(2 * sales).fillna(0) != make_features(sales).fillna(0)
    return list(moved.columns[moved.any()])


@wrong("find_leaks", score=0, mistake="finds-nothing")
def leaks_in_one_array(make_features, sales, horizon):
    changed = sales = sales.copy()
    changed[20:] += 100
    moved = (make_features(changed) != make_features(sales)).iloc[: 20 + horizon]
    return list(moved.columns[moved.any()])


@wrong("find_leaks", score=1, mistake="integer-sales")
def leaks_by_half_an_item(make_features, sales, horizon):
    before, found = make_features(sales), set()
    for day in range(len(sales)):
        changed = sales.copy()
        changed[day] += 0.5
        same = np.isclose(make_features(changed), before, rtol=0, equal_nan=True)
        found |= set(before.columns[~same[: day + horizon].all(axis=0)])
    return found


@wrong("find_leaks", score=0, mistake="changed-row-only")
def leaks_in_the_changed_row(make_features, sales, horizon):
    base = make_features(sales.copy())
    bad = set()
    for d in range(len(sales)):
        changed = sales.astype(float)
        changed[d] = changed[d] * 3 + 1000
        new = make_features(changed)
        for c in base.columns:
            old_v, new_v = base[c].to_numpy(float)[d : d + 1], new[c].to_numpy(float)[d : d + 1]
            if not np.allclose(old_v, new_v, equal_nan=True):
                bad.add(c)
    return sorted(bad)


@wrong("find_leaks", score=0, mistake="one-day-changed")
def leaks_from_the_last_day(make_features, sales, horizon):
    base = make_features(sales.copy())
    bad = set()
    for d in [len(sales) - 1]:
        changed = sales.astype(float)
        changed[d] = changed[d] * 3 + 1000
        new = make_features(changed)
        for c in base.columns:
            old_v, new_v = (
                base[c].to_numpy(float)[: d + horizon],
                new[c].to_numpy(float)[: d + horizon],
            )
            if not np.allclose(old_v, new_v, equal_nan=True):
                bad.add(c)
    return sorted(bad)


@right("time_folds")
def folds_by_slicing_the_calendar(dates, n_folds, length, horizon):
    days, folds = sorted(set(dates)), []
    for _ in range(n_folds):
        days, last = days[:-length], days[-length:]
        known = days[: len(days) - horizon + 1]
        folds.insert(0, [list(np.flatnonzero(dates.isin(part))) for part in (known, last)])
    return folds


def by_age(dates, n_folds, length, trains):
    age = (dates.max() - dates).dt.days.to_numpy()
    return [
        (np.where(trains(age - (k + 1) * length + 1))[0], np.where(age // length == k)[0])
        for k in reversed(range(n_folds))
    ]


@right("time_folds")
def folds_by_age(dates, n_folds, length, horizon):
    return by_age(dates, n_folds, length, lambda lead: lead >= horizon)


@wrong("time_folds", "before the last of your training outcomes", score=1, mistake="no-gap")
def folds_without_a_gap(dates, n_folds, length, horizon):
    return by_age(dates, n_folds, length, lambda lead: lead > 0)


@wrong("time_folds", "you waste days", score=1, mistake="origin-left-out")
def folds_without_the_origin(dates, n_folds, length, horizon):
    return by_age(dates, n_folds, length, lambda lead: lead > horizon)


@wrong("time_folds", "only the past", score=1, mistake="trains-on-the-future")
def folds_that_train_on_the_rest(dates, n_folds, length, horizon):
    return by_age(dates, n_folds, length, lambda lead: (lead >= horizon) | (lead <= -length))


@wrong("time_folds", "split by date", score=0, mistake="counts-rows")
def folds_of_rows(dates, n_folds, length, horizon):
    firsts = len(dates) - length * np.arange(n_folds, 0, -1)
    return [(np.arange(t - horizon + 1), np.arange(t, t + length)) for t in firsts]


@wrong("time_folds", "not the labels", score=1, mistake="labels-not-positions")
def folds_of_labels(dates, n_folds, length, horizon):
    folds = by_age(dates, n_folds, length, lambda lead: lead >= horizon)
    return [[dates.index[rows] for rows in fold] for fold in folds]


@wrong("time_folds", "rules out", score=0)
def folds_by_the_library(dates, n_folds, length, horizon):
    return list(TimeSeriesSplit(n_folds, test_size=length, gap=horizon).split(dates))


def by_day(day, n_folds, length, horizon, end=1, step=None, extra=0):
    """`end` is how far beyond the last day the last period stops."""
    firsts = day.max() + end - length - (step or length) * np.arange(n_folds)[::-1]
    return [
        (
            np.flatnonzero(day <= t - horizon),
            np.flatnonzero((day >= t) & (day < t + length + extra)),
        )
        for t in firsts
    ]


def days(dates):
    return (dates - dates.min()).dt.days.to_numpy()


@wrong("time_folds", score=0, mistake="latest-first")
def folds_latest_first(dates, n_folds, length, horizon):
    return by_day(days(dates), n_folds, length, horizon)[::-1]


@wrong("time_folds", score=0, mistake="last-date-left-out")
def folds_before_the_last_date(dates, n_folds, length, horizon):
    return by_day(days(dates), n_folds, length, horizon, end=0)


@wrong("time_folds", score=0, mistake="periods-one-day-late")
def folds_one_day_late(dates, n_folds, length, horizon):
    return by_day(days(dates), n_folds, length, horizon, end=2)


@wrong("time_folds", score=0, mistake="period-too-long")
def folds_with_both_ends(dates, n_folds, length, horizon):
    return by_day(days(dates), n_folds, length, horizon, extra=1)


@wrong("time_folds", score=0, mistake="period-too-short")
def folds_with_neither_end(dates, n_folds, length, horizon):
    return by_day(days(dates), n_folds, length, horizon, extra=-1)


@wrong("time_folds", score=0, mistake="periods-overlap")
def folds_a_day_apart(dates, n_folds, length, horizon):
    return by_day(days(dates), n_folds, length, horizon, step=1)


@wrong("time_folds", score=0, mistake="pair-swapped")
def folds_turned_round(dates, n_folds, length, horizon):
    return [fold[::-1] for fold in by_day(days(dates), n_folds, length, horizon)]


@wrong("time_folds", score=0, mistake="day-of-year")
def folds_by_day_of_year(dates, n_folds, length, horizon):
    return by_day(dates.dt.day_of_year, n_folds, length, horizon)


@wrong("time_folds", score=0, mistake="assumes-sorted")
def folds_of_a_sorted_copy(dates, n_folds, length, horizon):
    return by_day(days(dates.sort_values()), n_folds, length, horizon)


@wrong("time_folds", score=0, mistake="mask")
def folds_as_masks(dates, n_folds, length, horizon):
    rows = np.arange(len(dates))
    return [
        [np.isin(rows, part) for part in fold]
        for fold in by_day(days(dates), n_folds, length, horizon)
    ]


@wrong("time_folds", score=0, mistake="dates")
def folds_as_dates(dates, n_folds, length, horizon):
    return [
        [dates.iloc[part] for part in fold]
        for fold in by_day(days(dates), n_folds, length, horizon)
    ]


@wrong("time_folds", score=1, mistake="gap-one-short")
def folds_with_a_short_gap(dates, n_folds, length, horizon):
    return by_age(dates, n_folds, length, lambda lead: lead >= horizon - 1)


@wrong("time_folds", score=1, mistake="gap-from-last-day")
def folds_with_a_gap_from_the_end(dates, n_folds, length, horizon):
    return by_age(dates, n_folds, length, lambda lead: lead + length - 1 >= horizon)


@wrong("time_folds", score=1, mistake="history-cut")
def folds_on_a_sliding_window(dates, n_folds, length, horizon):
    return by_age(
        dates, n_folds, length, lambda lead: (lead >= horizon) & (lead < horizon + length)
    )


@wrong("time_folds", score=0, mistake="periods-never-end")
def folds_that_run_to_the_end(dates, n_folds, length, horizon):
    folds = []
    day = pd.Timedelta(days=1)
    for k in range(n_folds, 0, -1):
        first = dates.max() - (k * length - 1) * day
        val = dates >= first
        tr = dates <= first - horizon * day
        folds.append((np.where(tr)[0], np.where(val)[0]))
    return folds


def looked_up(source, new, names, first=1, order=sorted):
    books = {c: dict(zip(order(source[c].unique()), itertools.count(first))) for c in names}
    return np.array([[books[c].get(row[c], first - 1) for c in names] for _, row in new.iterrows()])


def scaled(source, new, names):
    return (new[names] - source[names].mean()) / source[names].std().where(lambda sd: sd > 0, 1)


@right("encode")
def encode_by_dictionary(train, new, categorical, continuous):
    return looked_up(train, new, categorical), scaled(train, new, continuous)


@right("encode")
def encode_by_one_hot(train, new, categorical, continuous):
    hot = [new[c].to_numpy()[:, None] == np.unique(train[c].to_numpy()) for c in categorical]
    codes = np.stack([(h.argmax(axis=1) + 1) * h.any(axis=1) for h in hot], axis=1)
    old = train[continuous].to_numpy()
    numbers = (new[continuous].to_numpy() - old.mean(0)) / np.where(old.std(0) > 0, old.std(0), 1)
    return torch.tensor(codes), torch.tensor(numbers, dtype=torch.float32)


@wrong("encode", score=0, mistake="repeats-numbered")
def encode_with_repeats(train, new, categorical, continuous):
    books = {c: {value: i for i, value in enumerate(sorted(train[c]), 1)} for c in categorical}
    codes = np.column_stack([new[c].map(books[c]).fillna(0).astype(int) for c in categorical])
    return codes, ((new[continuous] - train[continuous].mean()) / train[continuous].std()).values


@wrong("encode", "another's embedding", score=0, mistake="codes-from-new")
def encode_afresh(train, new, categorical, continuous):
    return looked_up(new, new, categorical), scaled(train, new, continuous)


@wrong("encode", "another's embedding", score=0, mistake="codes-from-new")
def encode_both_tables(train, new, categorical, continuous):
    return looked_up(pd.concat([train, new]), new, categorical), scaled(train, new, continuous)


@wrong("encode", "Add 1", score=0, mistake="codes-from-minus-1")
def encode_from_zero(train, new, categorical, continuous):
    return looked_up(train, new, categorical, first=0), scaled(train, new, continuous)


@wrong("encode", "in sorted order", score=0, mistake="order-of-appearance")
def encode_by_appearance(train, new, categorical, continuous):
    return looked_up(train, new, categorical, order=list), scaled(train, new, continuous)


@wrong("encode", "uses the future", score=1, mistake="scaling-from-new")
def encode_scaled_on_everything(train, new, categorical, continuous):
    return looked_up(train, new, categorical), scaled(pd.concat([train, new]), new, continuous)


@wrong("encode", "an SD of 0", score=1.5, mistake="divides-by-zero")
def encode_dividing_by_zero(train, new, categorical, continuous):
    old = train[continuous]
    return looked_up(train, new, categorical), (new[continuous] - old.mean()) / old.std()


@wrong("encode", "rules out", score=0)
def encode_by_the_library(train, new, categorical, continuous):
    scaler = StandardScaler().fit(train[continuous])
    return looked_up(train, new, categorical), scaler.transform(new[continuous])


@wrong("encode", score=0, mistake="codes-from-0")
def encode_with_0_twice(train, new, categorical, continuous):
    return looked_up(train, new, categorical, first=0).clip(0), scaled(train, new, continuous)


@wrong("encode", score=0, mistake="code-columns-swapped")
def encode_in_the_order_of_the_table(train, new, categorical, continuous):
    return looked_up(train, new, [c for c in new if c in categorical]), scaled(
        train, new, continuous
    )


@wrong("encode", score=0, mistake="neighbours-code")
def encode_by_searching(train, new, categorical, continuous):
    return np.column_stack(
        [np.unique(train[c]).searchsorted(new[c]) + 1 for c in categorical]
    ), scaled(train, new, continuous)


@wrong("encode", score=0, mistake="sorted-as-text")
def encode_as_text(train, new, categorical, continuous):
    return looked_up(train.astype(str), new.astype(str), categorical), scaled(
        train, new, continuous
    )


@wrong("encode", score=0, mistake="nan-for-unseen")
def encode_by_mapping(train, new, categorical, continuous):
    books = {c: dict(zip(np.unique(train[c]), itertools.count(1))) for c in categorical}
    return np.column_stack([new[c].map(books[c]) for c in categorical]), scaled(
        train, new, continuous
    )


@wrong("encode", score=0, mistake="transposed")
def encode_into_rows(train, new, categorical, continuous):
    return looked_up(train, new, categorical).T, scaled(train, new, continuous)


@wrong("encode", score=0, mistake="encodes-train")
def encode_the_training_rows(train, new, categorical, continuous):
    return looked_up(train, train, categorical), scaled(train, train, continuous)


@wrong("encode", score=1, mistake="not-scaled")
def encode_only_the_codes(train, new, categorical, continuous):
    return looked_up(train, new, categorical), new[continuous]


@wrong("encode", score=1, mistake="only-centred")
def encode_only_centred(train, new, categorical, continuous):
    old, raw = train[continuous], new[continuous]
    return looked_up(train, new, categorical), raw - old.mean()


@wrong("encode", score=1, mistake="variance-for-sd")
def encode_over_the_variance(train, new, categorical, continuous):
    old, raw = train[continuous], new[continuous]
    return looked_up(train, new, categorical), (raw - old.mean()) / old.var()


@wrong("encode", score=1, mistake="sd-at-least-1")
def encode_with_a_floor(train, new, categorical, continuous):
    old, raw = train[continuous], new[continuous]
    return looked_up(train, new, categorical), (raw - old.mean()) / old.std().clip(lower=1)


@wrong("encode", score=1, mistake="columns-pooled")
def encode_without_an_axis(train, new, categorical, continuous):
    old, raw = train[continuous], new[continuous]
    return looked_up(train, new, categorical), (raw - old.to_numpy().mean()) / old.to_numpy().std()


@wrong("encode", score=1.5, mistake="divides-by-zero")
def encode_with_an_epsilon(train, new, categorical, continuous):
    old, raw = train[continuous], new[continuous]
    return looked_up(train, new, categorical), (raw - old.mean()) / (old.std() + 1e-8)


@wrong("encode", score=1, mistake="constant-zeroed")
def encode_zeroing_a_constant(train, new, categorical, continuous):
    old, raw = train[continuous], new[continuous]
    return looked_up(train, new, categorical), ((raw - old.mean()) / old.std()).replace(
        [np.inf, -np.inf], 0
    )


@wrong("encode", score=1, mistake="number-columns-swapped")
def encode_numbers_in_alphabetical_order(train, new, categorical, continuous):
    return looked_up(train, new, categorical), scaled(train, new, sorted(continuous))


@wrong("encode", score=0, mistake="other-numbering")
def encode_in_falling_order(train, new, categorical, continuous):
    codes = np.zeros((len(new), len(categorical)), int)
    for j, c in enumerate(categorical):
        book = {v: i + 1 for i, v in enumerate(sorted(set(train[c]), reverse=True))}
        codes[:, j] = [book.get(v, 0) for v in new[c]]
    mean = train[continuous].to_numpy(float).mean(axis=0)
    sd = train[continuous].to_numpy(float).std(axis=0)
    sd = np.where(sd == 0, 1, sd)
    return codes, (new[continuous].to_numpy(float) - mean) / sd


class Tables(nn.Module):
    def __init__(self, counts, sizes, dropout, keep=nn.ModuleList, padding=0):
        super().__init__()
        self.tables = keep([nn.Embedding(n + 1, s, padding) for n, s in zip(counts, sizes)])
        self.drop = nn.Dropout(dropout)

    def forward(self, codes, numbers):
        return torch.hstack([*(self.drop(t(c)) for t, c in zip(self.tables, codes.T)), numbers])


@right("embedding_layer")
def layer_with_dropout_for_each_table(counts, sizes, dropout):
    return Tables(counts, sizes, dropout)


@right("embedding_layer")
def layer_of_one_hot_products(counts, sizes, dropout):
    class Products(nn.Module):
        def __init__(self):
            super().__init__()
            self.weights = nn.ParameterList(torch.randn(n, s) for n, s in zip(counts, sizes))

        def forward(self, codes, numbers):
            parts = [torch.eye(len(w) + 1)[c, 1:] @ w for w, c in zip(self.weights, codes.T)]
            vectors = nn.functional.dropout(torch.hstack(parts), dropout, self.training)
            return torch.hstack([vectors, numbers])

    return Products()


@wrong("embedding_layer", "nn.ModuleList", score=1, mistake="table-does-not-learn")
def layer_in_a_plain_list(counts, sizes, dropout):
    return Tables(counts, sizes, dropout, keep=list)


@wrong("embedding_layer", "How many rows", score=0, mistake="table-one-row-short")
def layer_one_row_short(counts, sizes, dropout):
    return Tables([n - 1 for n in counts], sizes, dropout)


@wrong("embedding_layer", "padding_idx", score=2, mistake="code-0-not-zero")
def layer_without_padding(counts, sizes, dropout):
    return Tables(counts, sizes, dropout, padding=None)


@wrong("embedding_layer", "Pass the embeddings through", score=2.5, mistake="no-dropout")
def layer_without_dropout(counts, sizes, dropout):
    return Tables(counts, sizes, 0)


@wrong("embedding_layer", "changes `numbers`", score=2.5, mistake="numbers-dropped")
def layer_dropping_the_numbers(counts, sizes, dropout):
    class Everything(Tables):
        def forward(self, codes, numbers):
            return super().forward(codes, self.drop(numbers))

    return Everything(counts, sizes, dropout)


@wrong("embedding_layer", "different outputs each time", score=0, mistake="not-repeatable")
def layer_always_dropping(counts, sizes, dropout):
    layer = Tables(counts, sizes, dropout)
    del layer.drop
    layer.drop = lambda vectors: nn.functional.dropout(vectors, dropout)
    return layer


@wrong("embedding_layer", score=0, mistake="numbers-left-out")
def layer_without_the_numbers(counts, sizes, dropout):
    class Alone(Tables):
        def forward(self, codes, numbers):
            return torch.hstack([self.drop(t(c)) for t, c in zip(self.tables, codes.T)])

    return Alone(counts, sizes, dropout)


@wrong("embedding_layer", score=0, mistake="numbers-first")
def layer_with_the_numbers_first(counts, sizes, dropout):
    class Turned(Tables):
        def forward(self, codes, numbers):
            return torch.hstack([numbers, *(self.drop(t(c)) for t, c in zip(self.tables, codes.T))])

    return Turned(counts, sizes, dropout)


@wrong("embedding_layer", score=0, mistake="other-column")
def layer_in_reverse_order(counts, sizes, dropout):
    class Reversed(Tables):
        def forward(self, codes, numbers):
            vectors = [self.drop(t(c)) for t, c in zip(self.tables, codes.T)]
            return torch.hstack([*vectors[::-1], numbers])

    return Reversed(counts, sizes, dropout)


@wrong("embedding_layer", score=0)
def layer_squeezing(counts, sizes, dropout):
    class Squeezed(Tables):
        def forward(self, codes, numbers):
            return super().forward(codes, numbers).squeeze()

    return Squeezed(counts, sizes, dropout)


@wrong("embedding_layer", score=0, mistake="start-not-random")
def layer_starting_at_zero(counts, sizes, dropout):
    layer = Tables(counts, sizes, dropout)
    for table in layer.tables:
        nn.init.zeros_(table.weight)
    return layer


@wrong("embedding_layer", score=2, mistake="code-0-learns")
def layer_zeroed_by_hand(counts, sizes, dropout):
    layer = Tables(counts, sizes, dropout, padding=None)
    for table in layer.tables:
        table.weight.data[0] = 0
    return layer


@wrong("embedding_layer", score=1, mistake="table-shared")
def layer_with_a_table_for_each_shape(counts, sizes, dropout):
    layer = Tables(counts, sizes, dropout)
    by_shape = dict(zip(zip(counts, sizes), layer.tables))
    layer.tables = nn.ModuleList(by_shape[shape] for shape in zip(counts, sizes))
    return layer


@wrong("embedding_layer", score=2.5, mistake="default-rate")
def layer_at_the_default_rate(counts, sizes, dropout):
    layer = Tables(counts, sizes, dropout)
    layer.drop = nn.Dropout()
    return layer


@wrong("embedding_layer", score=2.5, mistake="rate-kept")
def layer_keeping_the_rate(counts, sizes, dropout):
    return Tables(counts, sizes, 1 - dropout)


@wrong("embedding_layer", score=2.5, mistake="dropout-twice")
def layer_dropping_twice(counts, sizes, dropout):
    layer = Tables(counts, sizes, dropout)
    layer.drop = nn.Sequential(layer.drop, nn.Dropout(dropout))
    return layer


@wrong("embedding_layer", score=0, mistake="negatives-cut-off")
def layer_with_a_relu(counts, sizes, dropout):
    class Layer(nn.Module):
        def __init__(self):
            super().__init__()
            self.tables = nn.ModuleList(
                nn.Embedding(c + 1, s, padding_idx=0) for c, s in zip(counts, sizes)
            )
            self.drop = nn.Dropout(dropout)

        def forward(self, codes, numbers):
            parts = [torch.relu(t(codes[:, j])) for j, t in enumerate(self.tables)]
            return torch.hstack([self.drop(torch.hstack(parts)), numbers])

    return Layer()


def prepared(table, lag=28):
    logs = np.log(table["entries"].replace(0, np.nan))
    level = logs.groupby(table["station"]).transform(lambda s: s.shift(lag).rolling(84, 14).mean())
    return level, logs - level


def by_regression(table, start):
    level, target = prepared(table)
    calendar = table["date"].dt
    station = pd.factorize(table["station"])[0]
    weekend = calendar.day_of_week >= 5
    groups = [
        7 * station + calendar.day_of_week,
        pd.factorize(table["holiday"])[0] * 2 + weekend,
        2 * station + table["federal_day_off"],
        calendar.day_of_year // 7 * 2 + weekend,
    ]
    X = np.hstack([pd.get_dummies(g).to_numpy(float) for g in groups])
    known = target.notna() & (table["date"] <= start - pd.Timedelta(days=28))
    fit = Ridge(alpha=0.3).fit(X[known], target[known])
    return np.exp(level + fit.predict(X))[table["date"] >= start]


def by_weekday(table, start, lag=28, gap=28):
    """A station's level, plus its usual distance from that level on the weekday."""
    level, target = prepared(table, lag)
    known = target.where(table["date"] <= start - pd.Timedelta(days=gap))
    usual = known.groupby([table["station"], table["date"].dt.day_of_week]).transform("mean")
    return np.exp(level + usual)[table["date"] >= start]


@right("backtest")
def backtest_by_regression(table, start):
    return by_regression(table, start)


@right("backtest")
def backtest_by_embeddings(table, start):
    level, target = prepared(table)
    known = target.notna() & (table["date"] <= start - pd.Timedelta(days=28))
    calendar = table["date"].dt
    columns = [table["station"], calendar.day_of_week, table["holiday"], calendar.day_of_year // 7]
    codes = torch.tensor(np.column_stack([pd.factorize(c)[0] + 1 for c in columns]))
    last_year = target.groupby(table["station"]).shift(364).fillna(0)
    numbers = torch.tensor(np.column_stack([table["federal_day_off"], last_year])).float()
    y, rows = torch.tensor(target.to_numpy("float32")), torch.tensor(np.flatnonzero(known))
    torch.manual_seed(0)
    layer = Tables(codes.amax(0).tolist(), [3, 3, 3, 3], 0)
    head = nn.Sequential(nn.Linear(14, 48), nn.ReLU(), nn.Linear(48, 1))
    optimiser = torch.optim.AdamW([*layer.parameters(), *head.parameters()], weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.05, total_steps=500)
    for batch in rows[torch.randint(len(rows), (500, 256))]:
        optimiser.zero_grad()
        (head(layer(codes[batch], numbers[batch]))[:, 0] - y[batch]).abs().mean().backward()
        optimiser.step()
        schedule.step()
    rest = head(layer(codes, numbers))[:, 0].detach().numpy()
    return np.exp(level + rest)[table["date"] >= start]


@wrong("backtest", "The target is", score=1, mistake="seasonal-naive")
def backtest_naive(table, start):
    return table.groupby("station")["entries"].shift(28)[table["date"] >= start]


@right("backtest")
def backtest_from_last_year_at_this_years_level(table, start):
    entries = table.groupby("station")["entries"]
    level = entries.transform(lambda s: s.shift(28).rolling(56).mean())
    growth = level / level.groupby(table["station"]).shift(364)
    return (entries.shift(364) * growth)[table["date"] >= start]


@wrong("backtest", "the time of year", score=1)
def backtest_from_the_usual_weekday(table, start):
    lags = [table.groupby("station")["entries"].shift(k) for k in (28, 35, 42, 49)]
    return np.median(lags, axis=0)[table["date"] >= start]


@wrong("backtest", "The target is", score=1, mistake="last-year-copied")
def backtest_from_last_year(table, start):
    return table.groupby("station")["entries"].shift(364)[table["date"] >= start]


@wrong("backtest", "a shift of less than 28 days", score=0, mistake="shift-too-short")
def backtest_from_last_week(table, start):
    return table.groupby("station")["entries"].shift(7)[table["date"] >= start]


@wrong("backtest", "a shift of less than 28 days", score=0, mistake="shift-too-short")
def backtest_one_day_too_fresh(table, start):
    return by_weekday(table, start, lag=27)


@wrong(
    "backtest", "training on the days that you forecast", score=0, mistake="fitted-on-the-future"
)
def backtest_trained_on_everything(table, start):
    return by_weekday(table, start, gap=-400)


@wrong("backtest", "Leave a gap", score=0, mistake="no-gap")
def backtest_without_a_gap(table, start):
    return by_weekday(table, start, gap=1)


@wrong("backtest", "Nobody knows the weather", score=0, mistake="weather-leak")
def backtest_with_the_weather(table, start):
    return by_weekday(table, start) + (table["temp_f"] - 50)[table["date"] >= start]


@wrong("backtest", "Undo the log", score=0, mistake="log-forecasts")
def backtest_in_logs(table, start):
    return np.log1p(table.groupby("station")["entries"].shift(28))[table["date"] >= start]


@wrong("backtest", "Fix your seeds", score=0, mistake="not-repeatable")
def backtest_unseeded(table, start):
    naive = table.groupby("station")["entries"].shift(28)[table["date"] >= start]
    return naive * (1 + 0.01 * torch.randn(len(naive)).numpy())


@wrong("backtest", score=0, mistake="all-rows")
def backtest_of_every_row(table, start):
    return table.groupby("station")["entries"].shift(28)


@wrong("backtest", score=0, mistake="day-left-out")
def backtest_after_start(table, start):
    return table.groupby("station")["entries"].shift(28)[table["date"] > start]


@wrong("backtest", score=0, mistake="closed-days-left-out")
def backtest_of_open_days(table, start):
    return table.groupby("station")["entries"].shift(28)[
        (table["date"] >= start) & (table["entries"] > 0)
    ]


@wrong("backtest", score=0, mistake="order-of-date")
def backtest_in_order_of_date(table, start):
    rows = table.assign(naive=table.groupby("station")["entries"].shift(28)).sort_values(
        ["date", "station"]
    )
    return rows.loc[rows["date"] >= start, "naive"]


@wrong("backtest", score=0, mistake="level-left-out")
def backtest_without_the_level(table, start):
    return np.exp(prepared(table)[1].groupby(table["station"]).shift(28).fillna(0))[
        table["date"] >= start
    ]


@wrong("backtest", score=0, mistake="no-weekday")
def backtest_of_the_level_alone(table, start):
    return np.exp(prepared(table)[0])[table["date"] >= start]


@wrong("backtest", score=0, mistake="zero-counts")
def backtest_with_the_log_of_zero(table, start):
    logs = np.log(table["entries"]).groupby(table["station"])
    return np.exp(logs.transform(lambda s: s.shift(28).rolling(7).mean()))[table["date"] >= start]


@wrong("encode", score=0, mistake="unseen-not-0")
def encode_with_the_unseen_last(train, new, categorical, continuous):
    codes = looked_up(train, new, categorical)
    return np.where(codes, codes, train[categorical].nunique() + 1), scaled(train, new, continuous)


@wrong("encode", score=1, mistake="only-the-mean-divided")
def encode_without_brackets(train, new, categorical, continuous):
    old = train[continuous]
    return looked_up(train, new, categorical), new[continuous] - old.mean() / old.std()


@wrong("time_folds", score=0, mistake="array-in-a-tuple")
def folds_straight_from_where(dates, n_folds, length, horizon):
    day = (dates - dates.min()).dt.days.to_numpy()
    firsts = day.max() + 1 - length * np.arange(n_folds, 0, -1)
    return [(np.where(day <= f - horizon), np.where((day - f) // length == 0)) for f in firsts]


@wrong("rmspe", "for a closed day", score=1)
def rmspe_without_infinite_shares(actual, forecast):
    misses = forecast / actual - 1
    return 100 * np.sqrt(np.mean(misses[~np.isinf(misses)] ** 2))


@wrong("find_leaks", "holds a NaN", score=1, mistake="nan-hides-leak")
def leaks_by_the_largest_move(make_features, sales, horizon):
    before, found = make_features(sales), set()
    for day in range(len(sales)):
        moves = make_features(sales + 100 * (np.arange(len(sales)) == day)) - before
        found |= set(before.columns[np.abs(moves.to_numpy()[: day + horizon]).max(axis=0) > 1e-9])
    return found


@wrong("encode", "first known value", score=0)
def encode_with_position_0_as_unseen(train, new, categorical, continuous):
    places = looked_up(train, new, categorical, first=0)
    return np.where(places > 0, places + 1, 0), scaled(train, new, continuous)


@wrong("encode", "IndexError", score=0)
def encode_by_searching_past_the_end(train, new, categorical, continuous):
    def codes(name):
        known, values = np.unique(train[name]), new[name].to_numpy()
        places = known.searchsorted(values)
        return np.where(known[places] == values, places + 1, 0)

    return np.column_stack([codes(name) for name in categorical]), scaled(train, new, continuous)


@wrong("encode", "holds floats", 1.5, mistake="float-codes")
def encode_with_float_codes(train, new, categorical, continuous):
    books = {c: dict(zip(sorted(set(train[c])), itertools.count(1))) for c in categorical}
    codes = [new[c].map(books[c]).fillna(0) for c in categorical]
    return np.column_stack(codes), scaled(train, new, continuous)


@right("encode")
def encode_as_nullable_integers(train, new, categorical, continuous):
    codes = pd.DataFrame(looked_up(train, new, categorical), dtype="Int64")
    return codes, scaled(train, new, continuous)
