"""Days since and until a promotion, on tables that add one difficulty at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    as_floats,
    as_parts,
    case,
    curves,
    show,
)
from simfirst.exercises.ch15 import chain, chapter

COUNTERS = ["since", "until"]
N_DAYS = 70


def _shop(name: str, dates: pd.DatetimeIndex, waits: list[int], cap: int) -> pd.DataFrame:
    """A calendar put together from its counters. `waits` lead up to each promotion in turn."""
    lead, *gaps = waits
    tail = len(dates) - sum(waits)
    since = np.concatenate([np.full(lead, cap), *map(np.arange, [*gaps, tail])])
    runs = [np.arange(lead, 0, -1), *(-np.arange(gap) % gap for gap in gaps)]
    until = np.concatenate([*runs, [0], np.full(tail - 1, cap)])
    planted = {"since": since.clip(max=cap), "until": until.clip(max=cap)}
    return pd.DataFrame({"shop": name, "date": dates, "promo": since == 0, **planted})


@dataclass(frozen=True)
class _Trial:
    answer: Answer
    table: pd.DataFrame
    split: pd.Timestamp
    cap: int

    @property
    def truth(self) -> Array:
        return self.table[COUNTERS].to_numpy()

    def ask(self, **changed: pd.Series) -> Array:
        """The answer's counters for every row of the table, which it gets in two parts."""
        is_early = (self.table["date"] < self.split).to_numpy()
        given, sides = self.table.drop(columns=COUNTERS).assign(**changed), (is_early, ~is_early)
        result = self.answer(*(given[side].reset_index(drop=True) for side in sides), self.cap)
        seen, names = np.empty((len(given), 2)), ("for_train", "for_test")
        for name, side, part in zip(names, sides, as_parts(result, *names)):
            values, n = as_floats(part, f"`{name}`", "an array of numbers of days"), int(side.sum())
            if np.isnan(values).any() and not np.isnan(values).all():
                text = f"`{name}` holds NaN. With no promotion in sight, a counter is `cap`."
                raise NotYet(text, name="nan-for-cap")
            turned = Mistake(
                (2, n), "Your counters are rows. Make them columns.", name="transposed"
            )
            hint = "It has a row for each row of its table, and the columns `since` and `until`."
            seen[side] = as_array(values, (n, 2), f"`{name}`", hint, mistakes=[turned])
        return seen

    def expect(
        self, setting: str, mistakes: Callable[["_Trial", Array], Iterable[Mistake]]
    ) -> None:
        """A mistake's value says whether it fits."""
        with case(setting):
            if agrees(seen := self.ask(), self.truth):
                return
            at, column = np.argwhere(np.abs(seen - self.truth) > 1e-6)[0]
            row, name = self.table.iloc[at], COUNTERS[column]
            rows = self.table.assign(yours=seen[:, column])[self.table["shop"] == row["shop"]]
            rows = rows.sort_values("date")
            days = (rows["date"] - self.table["date"].min()).dt.days.to_numpy()
            lines = {"yours": rows["yours"].to_numpy(), "expected": rows[name].to_numpy()}
            raise NotYet(
                f"Your `{name}` for {row['shop']} on {chain.day(row['date'])} is "
                f"{show(seen[at, column])}; expected {row[name]}.",
                otherwise="Does each counter give the days to that shop's nearest promotion?",
                picture=curves(days, lines, f"day, at {row['shop']}", f"days {name} a promotion"),
            ).weigh(mistakes(self, seen), bool)


def _plain_mistakes(trial: _Trial, seen: Array) -> Iterator[Mistake]:
    truth, cap = trial.truth, trial.cap
    swapped = "The columns are swapped: `since` comes first."
    yield Mistake(agrees(seen[:, ::-1], truth), swapped, name="columns-swapped")
    over = f"No counter should exceed `cap`, which is {cap} here."
    yield Mistake(agrees(seen.clip(max=cap), truth), over, name="not-capped")
    promos = trial.table.loc[trial.table["promo"], "date"]
    in_sight = np.column_stack(
        [trial.table["date"] >= promos.min(), trial.table["date"] <= promos.max()]
    )
    none = "Before a shop's first promotion, and after its last, none is in sight: use `cap`."
    yield Mistake(agrees(seen[in_sight].clip(max=cap), truth[in_sight]), none, name="none-in-sight")
    near = (truth > 0) & (truth < cap - 1)
    negative = "Your counters are negative. Both count upwards."
    yield Mistake(np.any(seen[near] == -truth[near]), negative, name="negative")
    ones = "You count from 1. On the day of a promotion both counters are 0."
    yield Mistake(agrees(seen, (truth + 1).clip(max=cap)), ones, name="counted-from-1")
    own = "You overlook a promotion on the day itself, when both counters are 0."
    yield Mistake(agrees(seen[truth > 0], truth[truth > 0]), own, name="own-day-overlooked")
    dates, promo = trial.table["date"], trial.table["promo"]
    if not agrees(trial.ask(promo=promo.shift(fill_value=False)), seen):
        yield Mistake(
            agrees(trial.ask(promo=promo & (dates < trial.split)), seen),
            "Your counters stay the same when we cancel the promotions in `test`. Those are known "
            "in advance, so they count too.",
            name="test-promotions-ignored",
        )
        ends = trial.ask(promo=dates.isin([promos.min(), promos.max()]))
        yield Mistake(
            agrees(ends[:, 0], seen[:, 0]) or agrees(ends[:, 1], seen[:, 1]),
            "A counter stays the same when we cancel all promotions but the first and the last. "
            "Do you count from the nearest one on each side of the day?",
            name="not-the-nearest",
        )


def _split_mistakes(trial: _Trial, seen: Array) -> Iterator[Mistake]:
    yield Mistake(
        True,
        "Your counters change when only the start of `test` moves. Do they restart at the split? "
        "Count over both tables together, then part them.",
        name="restart-at-split",
    )


def _order_mistakes(trial: _Trial, seen: Array) -> Iterator[Mistake]:
    moved = "You have the right counters, in other rows. Put them back in the order given."
    yield Mistake(sorted(seen.tolist()) == sorted(trial.truth.tolist()), moved, name="left-sorted")


def _shop_mistakes(trial: _Trial, seen: Array) -> Iterator[Mistake]:
    yield from _order_mistakes(trial, seen)
    shops, promos = trial.table["shop"], trial.table["promo"]
    owns = ((shops == name).to_numpy() for name in shops.unique())
    yield Mistake(
        any(not agrees(trial.ask(promo=promos & own)[own], seen[own]) for own in owns),
        "A shop's counters move when we cancel the other shops' promotions, so they run across "
        "shops. Count within each shop.",
        name="across-shops",
    )


def _gap_mistakes(trial: _Trial, seen: Array) -> Iterator[Mistake]:
    dates = trial.table["date"]
    yield Mistake(
        agrees(trial.ask(date=dates + (dates - dates.min())), seen),
        "Your counters ignore how far apart the dates are. Subtract dates; don't count rows.",
        name="counts-rows",
    )


def _shuffle_mistakes(trial: _Trial, seen: Array) -> Iterator[Mistake]:
    yield from _order_mistakes(trial, seen)
    unsorted = "Your counters were right until we shuffled the rows. Do you sort by date to count?"
    yield Mistake(True, unsorted, name="assumes-sorted")


@chapter.exercise(points=3)
def check_promo_counters(answer: Answer, rng: Generator) -> Steps:
    dates, cap = chain.calendar(rng, N_DAYS), int(rng.integers(8, 13))
    names = chain.towns(rng, 5)
    waits = [int(rng.integers(3, 7)), cap + 5, 1, int(rng.integers(6, 9)), 9]
    one = _shop(names[0], dates, waits, cap)
    # Between two promotions on consecutive days, a counter has nothing to carry over the split.
    harmless, at = sum(waits[:3]), sum(waits[:3]) + 3
    _Trial(answer, one, dates[harmless], cap).expect("With one shop", _plain_mistakes)
    yield Earned(1, "Both counters are right for one shop.")

    def trial(table: pd.DataFrame) -> _Trial:
        return _Trial(answer, table, dates[at], cap)

    trial(one).expect(f"When `test` starts on {chain.day(dates[at])}", _split_mistakes)
    yield Earned(0.5, "They carry on across the split.")

    # These shops end just after a promotion, so that a count has something to spill over.
    schedules = [np.diff([0, 2 + k, *np.sort(rng.choice(55, 4, False)) + 8, 67]) for k in range(2)]
    others = [_shop(name, dates, s.tolist(), cap) for name, s in zip(names[1:], schedules)]
    never = one.assign(shop=names[3], promo=False, since=cap, until=cap)
    table = pd.concat([one, *others, never], ignore_index=True)
    trial(table).expect("With four shops, of which one has no promotion", _shop_mistakes)
    yield Earned(0.5, "Each shop has its own counters.")

    table = table[table["promo"] | (rng.random(len(table)) < 0.7)]
    trial(table).expect("When some days have no row", _gap_mistakes)
    table = pd.concat([table, _shop(names[4], dates[-15:], [3, 4], cap)], ignore_index=True)
    trial(table).expect("With a shop that has rows in `test` only", _order_mistakes)
    yield Earned(0.5, "You count days, even where rows are missing.")

    trial(table.sample(frac=1, random_state=rng)).expect("In shuffled rows", _shuffle_mistakes)
    yield Earned(0.5, "The order of the rows makes no difference.")
