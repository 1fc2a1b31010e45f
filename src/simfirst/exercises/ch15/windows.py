"""A rolling mean of past sales. A wrong one is explained by raising sales to see what moves."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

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
    as_array,
    as_floats,
    case,
    diagnosed,
    passes,
    show,
)
from simfirst.exercises.ch15 import chain, chapter

N_DAYS = 30
MIDDLE = 20  # A day with more than a horizon and a window before it, and a horizon after it.


def _shop(
    rng: Generator, name: str, dates: pd.DatetimeIndex, horizon: int, window: int
) -> pd.DataFrame:
    """A trend plus a cycle as long as the window, so a window's mean is the trend at its middle."""
    day, base, slope = np.arange(len(dates)), rng.integers(200, 600), rng.choice([3, 5, 7])
    cycle = np.round(rng.exponential(20, window))
    truth = base + cycle.mean() + slope * (day - horizon - (window - 1) / 2)
    truth[: horizon + window - 1] = np.nan
    sales = base + slope * day + cycle[day % window]
    return pd.DataFrame({"shop": name, "date": dates, "sales": sales, "truth": truth})


def _differ(a: Array, b: Array) -> Array:
    return ~np.isclose(a, b, rtol=1e-5, equal_nan=True)


@dataclass(frozen=True)
class _Trial:
    answer: Answer
    table: pd.DataFrame
    horizon: int
    window: int

    @property
    def truth(self) -> Array:
        return self.table["truth"].to_numpy()

    def on(self, table: pd.DataFrame) -> "_Trial":
        return replace(self, table=table.reset_index(drop=True))

    def ask(self, raised: Iterable[Array | bool]) -> Array:
        """The answer's feature, NaN included, with the sales of each set of rows raised in turn."""
        given, n = self.table.drop(columns="truth"), len(self.table)
        tables = (given.assign(sales=given["sales"] + 500 * rows) for rows in raised)
        results = self.answer.each((table, self.horizon, self.window) for table in tables)
        features = [as_floats(result) for result in results]
        dropped = "You drop the rows that have no value. Keep them, with NaN."
        mistake = Mistake((int(np.isfinite(self.truth).sum()),), dropped, name="rows-dropped")
        for values in features:
            as_array(np.zeros_like(values), (n,), hint="Give one for each row.", mistakes=[mistake])
        return np.array(features)

    def expect(
        self, mistakes: Callable[["_Trial", Array], Iterable[Mistake]] | None = None
    ) -> None:
        """A mistake's value says whether it fits."""
        (seen,) = self.ask([False])
        if (wrong := np.flatnonzero(_differ(seen, self.truth))).size:
            row = self.table.iloc[at := wrong[-1]]
            yours, right = ("NaN" if np.isnan(v) else show(v, 6) for v in (seen[at], row["truth"]))
            raise NotYet(
                f"With horizon {self.horizon} and window {self.window}, your value for "
                f"{row['shop']} on {chain.day(row['date'])} is {yours}; expected {right}.",
                otherwise="Is it the plain mean over that shop's days that end at the origin?",
            ).weigh(mistakes(self, seen) if mistakes else (), bool)


def _reach_mistakes(trial: _Trial, seen: Array, back: Array) -> Iterator[Mistake]:
    """`back` holds how many days back lie the sales that the value for one day depends on."""
    h, w, reach = trial.horizon, trial.window, (back.min(), back.max())
    wanted = f"Your window reaches from {reach[0]} to {reach[1]} days back, not {h} to {h + w - 1}."
    leak = f"Your feature leaks: it uses sales that are unknown at the origin. {wanted}"
    yield Mistake(reach == (0, w - 1), f"{leak} The shift is missing.", name="no-shift")
    yield Mistake(reach == (1, w), f"{leak} Shift by the whole horizon.", name="shifted-one-day")
    yield Mistake(reach == (h - 1, h + w - 2), leak, name="one-day-too-fresh")
    centred = f"{leak} It is centred on the origin, but should end there."
    yield Mistake(reach == (h - w // 2, h + w // 2), centred, name="window-centred")
    ahead = (
        "Your feature leaks: it uses the sales of later days. Is your shift the wrong way round, "
        "or do you take a mean over all the days?"
    )
    yield Mistake(reach[0] < 0, ahead, name="looks-ahead")
    swapped = f"You swap `horizon` and `window`. {wanted}"
    yield Mistake(reach == (w, h + w - 1), swapped, name="arguments-swapped")
    origin = f"You leave out the origin, whose sales are known. {wanted}"
    yield Mistake(reach[0] == h + 1, origin, name="origin-left-out")
    length = f"Your window does not have `window` days. {wanted}"
    yield Mistake(reach[0] == h and reach[1] != h + w - 1, length, name="window-length")
    summed = "That is the sum over the window. Take the mean."
    yield Mistake(not _differ(seen, w * trial.truth).any(), summed, name="sum")


def _one_shop_mistakes(trial: _Trial, seen: Array) -> Iterator[Mistake]:
    day, first = np.arange(N_DAYS), trial.horizon + trial.window - 1
    moved = _differ(trial.ask(day == d for d in day), seen)  # By raised day, then by row.
    if _differ(seen, trial.truth)[first + 1 :].any():
        if moved[:, MIDDLE].any():
            yield from _reach_mistakes(trial, seen, MIDDLE - day[moved[:, MIDDLE]])
        return
    leaks = moved[day[:, None] > day - trial.horizon].any()
    filled = "Your feature leaks: you fill the first rows from later days. Leave them NaN."
    yield Mistake(leaks, filled, name="first-rows-filled")
    early = "Until a whole window is known, the value is NaN."
    yield Mistake(
        moved[:, :first].any(), f"You use part of a window. {early}", 1, name="part-window"
    )
    constant = f"You put a number in the first rows. {early}"
    yield Mistake(np.isfinite(seen[:first]).any(), constant, 1, name="number-for-nan")
    late = "You give NaN on the first day for which a whole window is known."
    yield Mistake(np.isnan(seen[first]), late, 1, name="nan-one-day-long")


def _order_mistakes(trial: _Trial, seen: Array) -> Iterator[Mistake]:
    moved = "You have the right values, in other rows. The rows may come in any order: keep it."
    yield Mistake(not _differ(np.sort(seen), np.sort(trial.truth)).any(), moved, name="left-sorted")


def _shop_mistakes(trial: _Trial, seen: Array) -> Iterator[Mistake]:
    yield from _order_mistakes(trial, seen)
    others = (trial.table["shop"] != trial.table["shop"].unique()[1]).to_numpy()
    yield Mistake(
        _differ(trial.ask([others])[0], seen)[~others].any(),
        "A shop's values move when we raise the other shops' sales, so your window runs across "
        "shops. Both shift and roll within each shop.",
        name="across-shops",
    )


def _shuffle_mistakes(trial: _Trial, seen: Array) -> Iterator[Mistake]:
    yield from _order_mistakes(trial, seen)
    unsorted = (
        "Your values are right for sorted rows, but they may come in any order. Sort by date."
    )
    yield Mistake(True, unsorted, name="assumes-sorted")


@chapter.exercise(points=3)
def check_past_mean(answer: Answer, rng: Generator) -> Steps:
    dates, names = chain.calendar(rng, N_DAYS), chain.towns(rng, 4)
    for horizon, window in [(int(rng.integers(6, 8)), 9), (3, 1), (1, 4)]:
        trial = _Trial(answer, _shop(rng, names[0], dates, horizon, window), horizon, window)
        trial.expect(_one_shop_mistakes)
    with diagnosed(
        "Your values are right for sales that are floats, but not for the same sales as integers. "
        "Do you store the means in an array of integers?",
        name="integer-sales",
        when=lambda _: passes(trial.expect),
        credit=1,
    ):
        trial.on(trial.table.astype({"sales": int})).expect()
    yield Earned(1.5, "Your window ends at the origin, so it uses no later sales.")

    horizon, window = int(rng.integers(3, 7)), int(rng.integers(3, 7))
    shops = [_shop(rng, n, dates[k:], horizon, window) for n, k in zip(names, [0, 4, 8, -2])]
    trial = _Trial(answer, table := pd.concat(shops, ignore_index=True), horizon, window)
    with case("For four shops, of which one opened two days ago"):
        trial.expect(_shop_mistakes)
    with case("For four shops in order of date", credit=1):
        trial.on(table.sort_values("date")).expect(_shop_mistakes)
    yield Earned(1, "Each shop has its own window.")
    shuffled = table.sample(frac=1, random_state=rng)
    with case("In shuffled rows"):
        trial.on(shuffled).expect(_shuffle_mistakes)
    with diagnosed(
        "Your values are right only if the table's index runs 0, 1, 2. Reset it before you sort.",
        name="needs-default-index",
        when=lambda _: passes(trial.on(shuffled).expect),
    ):
        replace(trial, table=shuffled).expect()
    yield Earned(0.5, "The order of the rows makes no difference.")
