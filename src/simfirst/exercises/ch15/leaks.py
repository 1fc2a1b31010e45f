"""The student's leak detector, tried on features whose honesty we know."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    diagnosed,
    passes,
    wrong_form,
)
from simfirst.exercises.ch15 import chapter

N_DAYS = 40


@dataclass(frozen=True)
class _Feature:
    make: Callable[[Array], Array]
    leaks: bool
    what: str


Features = dict[str, _Feature]


def _day(sales: Array) -> Array:
    return np.arange(len(sales))


def _lag(sales: Array, days: int, fill: float = 0) -> Array:
    return np.r_[np.full(days, fill), sales][: len(sales)]


def _lagged(days: int, horizon: int) -> _Feature:
    what = {0: "the day's own sales", 1: "yesterday's sales"}.get(
        days, f"sales {days} days earlier"
    )
    return _Feature(lambda s: _lag(s, days), days < horizon, what)


def _plain(horizon: int) -> Features:
    lags = {"old": horizon + 3, "own": 0, "yesterday": 1, "origin": horizon, "fresh": horizon - 1}
    weekday = _Feature(lambda s: _day(s) % 7, False, "the weekday")
    lagged = {key: _lagged(days, horizon) for key, days in lags.items()}
    tomorrow = _Feature(lambda s: np.r_[s[1:], 0], True, "tomorrow's sales")
    return {"weekday": weekday, **lagged, "tomorrow": tomorrow}


def _subtle(horizon: int, rng: Generator) -> Features:
    def looks_ahead_on(day: int) -> _Feature:
        what = f"a feature that looks ahead on day {day} only"
        return _Feature(lambda s: _lag(s, horizon) + (_day(s) == day) * s, True, what)

    total = "total sales up to the origin, which is NaN on the first days"
    centred = "old sales minus the mean of all days"
    filled = "old sales, with the first days filled in from day 0"
    change = "the change since yesterday"
    gappy = "yesterday's sales, which are NaN on the first day"
    return {
        "missing": _Feature(lambda s: _lag(s.cumsum(), horizon, np.nan), False, total),
        "centred": _Feature(lambda s: _lag(s, horizon) - s.mean(), True, centred),
        # More than a horizon apart, so that no single origin shows both.
        "early": looks_ahead_on(int(rng.integers(10, 15))),
        "late": looks_ahead_on(int(rng.integers(25, 30))),
        "filled": _Feature(lambda s: _lag(s, horizon, s[0]), True, filled),
        "change": _Feature(lambda s: np.diff(s, prepend=s[0]), True, change),
        "last": looks_ahead_on(N_DAYS - 1),
        "gappy": _Feature(lambda s: _lag(s, 1, np.nan), True, gappy),
    }


def _mistakes(features: Features, misjudged: set[str], n_changed: int) -> Iterator[Mistake]:
    """A mistake's value says whether it fits. The answer ever changed `n_changed` days' sales."""
    leaking = {key for key, feature in features.items() if feature.leaks}
    honest = features.keys() - leaking
    inverted = "You return the honest columns. Return those that leak."
    yield Mistake(leaking and misjudged == features.keys(), inverted, name="honest-columns")
    one = "You only ever change one day's sales, so you miss a leak from any other. Try every day."
    yield Mistake(n_changed == 1 and misjudged <= leaking, one, name="one-day-changed")
    nothing = (
        "You find no leak at all. Do you compare the tables of unchanged and changed sales? Is a "
        "single moved value enough for you to report its column?"
    )
    yield Mistake(misjudged == leaking, nothing, name="finds-nothing")
    everything = (
        "You accuse every feature that depends on sales. Do you compare only the days up to origin "
        "+ horizon? Later ones may move. Does each trial start from a fresh copy of `sales`?"
    )
    yield Mistake(misjudged == honest - {"weekday"}, everything, name="all-days-compared")
    later = "You find only a leak from later days. Do you compare all days up to origin + horizon?"
    yield Mistake(misjudged == leaking - {"tomorrow"}, later, name="only-later-days")
    earlier = "You miss a leak from a later day. Do you compare the rows before a changed day too?"
    yield Mistake(misjudged == {"tomorrow"}, earlier, name="earlier-rows-unchecked")
    horizon = (
        "You find no leak from the days just before a row's own. Do you use `horizon`? Does every "
        "trial count, or only the last?"
    )
    yield Mistake(misjudged == {"yesterday", "fresh"}, horizon, name="horizon-ignored")
    fresh = "You allow one day too many. The day after the origin is not known."
    yield Mistake(misjudged == {"fresh"}, fresh, name="one-day-lenient")
    origin = "You allow one day too few. The origin itself is known."
    yield Mistake(misjudged == {"origin"}, origin, name="one-day-strict")
    missing = (
        "You accuse an honest feature that holds NaN. NaN is not equal to NaN, but has it moved?"
    )
    yield Mistake("missing" in misjudged, missing, name="nan-accused")
    single = "You miss a leak that shows on a single day. One origin is not enough: do you try all?"
    yield Mistake(misjudged & {"early", "late"}, single, name="too-few-origins")
    first = "You miss a leak on the first days. Do you try their origins, which lie before day 0?"
    yield Mistake("filled" in misjudged, first, name="first-days-unchecked")
    same = "You miss a leak in a difference. Do you add the same amount to every day?"
    yield Mistake("change" in misjudged, same, name="same-change-everywhere")
    last = "You miss a leak on the last day. Does your loop reach the end?"
    yield Mistake("last" in misjudged, last, name="last-day-unchecked")
    own = "You find only the day's own sales. Do you compare other rows than the changed day's?"
    yield Mistake(misjudged == leaking - {"own"}, own, name="changed-row-only")
    hidden = (
        "You find a leak in yesterday's sales, but not if that column holds a NaN. Do you skip "
        "such columns, or take a maximum or a sum that the NaN spoils?"
    )
    yield Mistake("gappy" in misjudged, hidden, name="nan-hides-leak")


def _as_names(result: Any, columns: list[str]) -> set[str]:
    if not (isinstance(result, list | tuple | set) or getattr(result, "ndim", 0) == 1):
        raise wrong_form(result, "a list of column names")
    if not all(isinstance(name, str) and name in columns for name in result):
        text = f"Your list should hold only names of columns, such as `{columns[0]!r}`."
        raise NotYet(text, cause=Cause.FORM)
    return set(result)


def _expect_found(
    answer: Answer, rng: Generator, features: Features, horizon: int, kind: type = float
) -> None:
    names = dict(zip(features, (f"x{n}" for n in rng.permutation(90) + 10)))
    keys = sorted(names, key=names.__getitem__)
    columns = [names[key] for key in keys]
    asked: list[Array] = []

    def make_features(sales: Any) -> pd.DataFrame:
        values = np.array(sales, dtype=float)
        asked.append(values)
        return pd.DataFrame(
            np.column_stack([features[k].make(values) for k in keys]), None, columns
        )

    sales: Array = rng.uniform(50, 150, N_DAYS).astype(kind)
    found = _as_names(answer(make_features, sales, horizon), columns)
    if misjudged := [key for key in features if (names[key] in found) != features[key].leaks]:
        feature = features[misjudged[0]]
        changed = np.any([tried != sales for tried in asked if tried.shape == sales.shape], axis=0)
        verdict = "miss the leak in" if feature.leaks else "wrongly accuse"
        raise NotYet(
            f"With a horizon of {horizon} you {verdict} `{names[misjudged[0]]}`: {feature.what}.",
            otherwise="If you change the sales after an origin, which days must stay as they were?",
        ).weigh(_mistakes(features, set(misjudged), int(changed.sum())), bool)


@chapter.exercise(points=2)
def check_find_leaks(answer: Answer, rng: Generator) -> Steps:
    for horizon in (int(rng.integers(3, 5)), 1):
        _expect_found(answer, rng, _plain(horizon), horizon)
    horizon = int(rng.integers(5, 9))
    _expect_found(answer, rng, {k: f for k, f in _plain(horizon).items() if not f.leaks}, horizon)
    yield Earned(1, "You tell plain leaks from honest lags, to the day.")
    _expect_found(answer, rng, _plain(horizon) | _subtle(horizon, rng), horizon)
    with diagnosed(
        "Your detector works for sales that are floats, but not for integers. Do you change a copy "
        "that can hold decimals?",
        name="integer-sales",
        when=lambda _: passes(_expect_found, answer, rng, _plain(horizon), horizon),
    ):
        _expect_found(answer, rng, _plain(horizon), horizon, int)
    yield Earned(1, "You find the well-hidden leaks too, and missing values don't fool you.")
