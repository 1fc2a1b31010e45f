"""A whole forecasting method on Chicago's stations: first for leaks, then for accuracy."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    curves,
    diagnosed,
    passes,
)
from simfirst.exercises.ch15 import chain, chapter

HORIZON = 28
N_STATIONS, N_HISTORY, N_SCORED = 6, 4 * 364, 364
TARGET = 0.75  # The share of the seasonal naive forecast's MAE to get below.
PASSABLE = 1.25
FAR_OFF = 2  # Beyond this, a leak is not the first thing to mend.

# In some years the count from 52 weeks earlier rivals a good model, and luck would part them. We
# score years, and stations, whose levels had moved: there it stays well short of the target.
STARTS = ("2011-04-01", "2011-11-30")
LAST_YEAR_AT_BEST = 0.88


@functools.cache
def _chicago() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The assignment's practice year and the lesson's test period both come later."""
    entries = datasets.load("chicago_l_entries").pivot(index="date", columns="station")["entries"]
    days = datasets.load("chicago_l_days").set_index("date")
    entries.index = days.index = pd.to_datetime(days.index)
    return entries.loc["2007":"2012"], days[["holiday", "federal_day_off", "temp_f"]]


def _five_years(rng: Generator, counts: Array, first: int) -> tuple[Array, Array]:
    """Some stations' positions among the columns, and their entries with a row for each day."""
    wide = counts[first : first + N_HISTORY + N_SCORED]
    # Every draw gets the same kind of closures, so what copes with them at home copes in grading.
    chosen = np.sort(rng.choice(np.flatnonzero(wide.min(axis=0) >= 100), N_STATIONS, replace=False))
    # Stations of like size keep one large station's luck from deciding the score.
    sizes = rng.uniform(3000, 4500, N_STATIONS)
    wide = (wide[:, chosen] * sizes / wide[:, chosen].mean(axis=0)).round().astype(int)
    for closed in (rng.integers(400, 1300), N_HISTORY + rng.integers(30, 300)):
        wide[closed : closed + 2, rng.integers(N_STATIONS)] = 0
    return chosen, wide


def _naive_mae(wide: Array, lag: int) -> float:
    return float(np.abs(wide[N_HISTORY:] - wide[N_HISTORY - lag : -lag]).mean())


def stations(rng: Generator) -> tuple[pd.DataFrame, pd.Timestamp]:
    """Five years at a few stations, and the first day of the fifth."""
    entries, days = _chicago()
    counts, starts = entries.to_numpy(), entries.index.slice_locs(*STARTS)
    while True:
        first = int(rng.integers(*starts)) - N_HISTORY
        chosen, wide = _five_years(rng, counts, first)
        if _naive_mae(wide, 364) >= LAST_YEAR_AT_BEST * _naive_mae(wide, HORIZON):
            break
    dates = entries.index[first : first + len(wide)]
    table = pd.DataFrame(wide, dates, entries.columns[chosen]).reset_index()
    table = table.melt("date", value_name="entries")[["station", "date", "entries"]]
    return table.join(days, on="date"), dates[N_HISTORY]


@dataclass(frozen=True)
class _Trial:
    answer: Answer
    table: pd.DataFrame
    start: pd.Timestamp

    @functools.cached_property
    def scored(self) -> pd.DataFrame:
        return self.table[self.table["date"] >= self.start]

    def earlier(self, days: int) -> Array:
        return self.table["entries"].to_numpy()[self.scored.index - days]

    def ask(self, **changed: pd.Series) -> Array:
        n, hint = len(self.scored), "Give one forecast for each row dated `start` or later."
        n_open = int((self.scored["entries"] > 0).sum())
        mistakes = [
            Mistake((len(self.table),), "You forecast the first four years too.", name="all-rows"),
            Mistake(
                (n - N_STATIONS,), "You leave out one day. Is it `start`?", name="day-left-out"
            ),
            Mistake((n_open,), "You leave out the closed days.", name="closed-days-left-out"),
        ]
        result = self.answer(self.table.assign(**changed), self.start)
        return as_array(result, (n,), hint=hint, mistakes=mistakes)

    def expect_no_leak(self, seen: Array, origin: pd.Timestamp, rng: Generator) -> None:
        later, n = self.table["date"] > origin, len(self.table)
        entries = self.table["entries"] * (1 + later * rng.integers(1, 4, n))
        temp_f = self.table["temp_f"].where(~later, rng.uniform(-10, 90, n))
        due, dates = origin + pd.Timedelta(days=HORIZON), self.scored["date"]

        def moved(**changed: pd.Series) -> pd.Series:
            """The dates of the forecasts that move, although they were made by the origin."""
            return dates[~np.isclose(self.ask(**changed), seen, 1e-4) & (dates <= due)]

        if moved(entries=entries, temp_f=temp_f).empty:
            return
        if not moved().empty:
            raise NotYet(
                "The same table gives different forecasts each time, so we can't test for leaks. "
                "Fix your seeds inside the function, and predict in evaluation mode.",
                name="not-repeatable",
            )
        by_entries = moved(entries=entries)
        weather = "Your forecasts use the temperature. Nobody knows the weather four weeks ahead."
        gap = (
            f"Your first forecast uses entries from the {HORIZON - 1} days before `start`. Do you "
            f"train on them? Leave a gap: the model that forecasts `start` is fitted {HORIZON} "
            "days before it."
        )
        future = (
            "Your forecasts depend on the entries of later days. Is there a mean or a scaling over "
            "all the rows, or training on the days that you forecast?"
        )
        fresh = (
            "Your forecasts use entries that are not yet known at their origin. Is there a shift "
            f"of less than {HORIZON} days?"
        )
        mistakes = [
            Mistake(by_entries.empty, weather, name="weather-leak"),
            Mistake(origin < self.start, gap, name="no-gap"),
            Mistake((by_entries <= origin).any(), future, name="fitted-on-the-future"),
            Mistake(True, fresh, name="shift-too-short"),
        ]
        raise NotYet(
            f"We changed the {'temperatures' if by_entries.empty else 'entries'} after "
            f"{chain.day(origin)}, and forecasts for days up to {chain.day(due)} moved, although "
            "they were made by then. That is a leak."
        ).weigh(mistakes, bool)


def _mistakes(trial: _Trial, seen: Array, limit: float) -> Iterator[Mistake]:
    """A mistake's value says whether it fits. An MAE below `limit` would be passable."""
    actual = trial.scored["entries"].to_numpy()

    def is_passable(forecasts: Array) -> bool:
        return bool(np.abs(seen - actual).mean() > limit > np.abs(forecasts - actual).mean())

    logs = "Your forecasts are logs. Undo the log."
    yield Mistake(is_passable(np.exp(seen.clip(max=30))), logs, name="log-forecasts")
    small = "Your forecasts are far too small. Do you put back the level that you took out?"
    yield Mistake(1 < seen.max() < np.median(actual) / 20, small, name="level-left-out")
    order = "Your forecasts are in order of date. The rows go by station, then by date."
    yield Mistake(is_passable(seen.reshape(-1, N_STATIONS).T.ravel()), order, name="order-of-date")
    naive = "That is the seasonal naive forecast itself. Now improve on it."
    yield Mistake(agrees(seen, trial.earlier(HORIZON)), naive, name="seasonal-naive")
    copied = "You copy the count from 52 weeks earlier, but the stations' levels have moved since."
    yield Mistake(agrees(seen, trial.earlier(364)), copied, name="last-year-copied")
    is_weekend = (trial.scored["date"].dt.day_of_week >= 5).to_numpy()
    dips = [1 - v[is_weekend].mean() / v[~is_weekend].mean() for v in (seen, actual)]
    flat = "Your forecasts miss the fall at weekends. Does your model know the weekday?"
    yield Mistake(abs(dips[0]) < dips[1] / 4, flat, name="no-weekday")


@chapter.exercise(points=3)
def check_backtest(answer: Answer, rng: Generator) -> Steps:
    trial = _Trial(answer, *stations(rng))
    with diagnosed(
        "Your method gives a forecast for every row only if no count is zero. Blank the zeros "
        "before you take logs or divide, and give `rolling` a `min_periods`.",
        name="zero-counts",
        when=lambda failure: (
            not failure.suspects
            and passes(lambda: trial.ask(entries=trial.table["entries"].clip(lower=100)))
        ),
    ):
        seen = trial.ask()
    actual = trial.scored["entries"].to_numpy()
    misses = {
        "yours": np.abs(seen - actual),
        "seasonal naive": np.abs(trial.earlier(HORIZON) - actual),
    }
    yours, baseline = (miss.mean() for miss in misses.values())
    scores = (
        f"Over 52 weeks at {N_STATIONS} stations your MAE is {yours:,.0f} entries, which is "
        f"{yours / baseline:.0%} of the seasonal naive forecast's {baseline:,.0f}."
    )
    if yours <= FAR_OFF * baseline:
        for days in (int(rng.integers(60, 240)), -HORIZON):
            trial.expect_no_leak(seen, trial.start + pd.Timedelta(days=days), rng)
    if yours <= PASSABLE * baseline:
        yield Earned(1, "Nothing after a forecast's origin can move it.")
    if yours > TARGET * baseline:
        weekly = {k: m.reshape(N_STATIONS, 52, 7).mean(axis=(0, 2)) for k, m in misses.items()}
        raise NotYet(
            f"{scores} The target is {TARGET:.0%}.",
            otherwise="Does your method follow each station's recent level? Does it know the "
            "holidays, and the time of year, which has moved on in four weeks?",
            picture=curves(np.arange(1, 53), weekly, "week after start", "MAE (entries)"),
            by_chance=True,
        ).weigh(_mistakes(trial, seen, FAR_OFF * baseline), bool)
    yield Earned(2, scores)
