"""Validation from a rolling origin, on tables with several rows for each day."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from simfirst.checks import (
    MODEL_SELECTION,
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    as_parts,
    case,
    diagnosed,
    passes,
    wrong_form,
)
from simfirst.exercises.ch15 import chain, chapter

Folds = list[tuple[Array, Array]]


def _positions(value: Any, n: int, what: str) -> Array:
    if isinstance(value, tuple) and len(value) == 1 and getattr(value[0], "ndim", 0) == 1:
        text = f"{what} is a tuple that holds one array, as `np.where` returns. Take the array out."
        raise NotYet(text, name="array-in-a-tuple", cause=Cause.FORM)
    is_flat = isinstance(value, list | tuple) and all(map(np.isscalar, value))
    rows = np.asarray(value if is_flat or hasattr(value, "dtype") else None)
    if rows.dtype == bool:
        text = f"{what} is a mask. `np.flatnonzero` turns one into row positions."
        raise NotYet(text, name="mask", cause=Cause.FORM)
    if rows.dtype.kind == "M":
        raise NotYet(f"{what} holds dates, not row positions.", name="dates", cause=Cause.FORM)
    if rows.ndim != 1 or not rows.size or rows.dtype.kind not in "iu":
        raise wrong_form(value, "a non-empty array of integer row positions", what)
    if rows.min() < 0 or rows.max() >= n or len(set(rows)) < len(rows):
        raise NotYet(f"{what} should hold positions from 0 to {n - 1}, each at most once.")
    return rows


@dataclass(frozen=True)
class _Task:
    answer: Answer
    dates: pd.Series
    n_folds: int
    length: int
    horizon: int

    def folds(self) -> Folds:
        result, n = (
            self.answer(self.dates, self.n_folds, self.length, self.horizon),
            len(self.dates),
        )
        if not isinstance(result, list | tuple) or len(result) != self.n_folds:
            raise wrong_form(result, f"a list of {self.n_folds} fold(s)")
        pairs = [as_parts(fold, "train", "validation", what="A fold") for fold in result]
        return [(_positions(a, n, "`train`"), _positions(b, n, "`validation`")) for a, b in pairs]

    def on(self, dates: pd.Series) -> "_Task":
        return replace(self, dates=dates.reset_index(drop=True))


def _period_mistakes(task: _Task, folds: Folds, spans: Array, wanted: Array) -> Iterator[Mistake]:
    """Spans are first and last days, counted from the last date. A value says whether it fits."""

    def is_span(value: Array) -> bool:
        return np.array_equal(spans, value)

    yield Mistake(
        is_span(wanted[::-1]), "The earliest fold should come first.", name="latest-first"
    )
    early = "Your periods all end one day early. The last one includes the last date."
    yield Mistake(is_span(wanted - 1), early, name="last-date-left-out")
    late = "Your periods all start one day late, so the last one is cut short."
    yield Mistake(is_span((wanted + 1).clip(max=0)), late, name="periods-one-day-late")
    extra = spans[0, 1] - spans[0, 0] + 1 - task.length
    long = "A period has one day too many. Both of its ends count."
    yield Mistake(extra == 1, long, name="period-too-long")
    yield Mistake(extra == -1, "A period has one day too few.", name="period-too-short")
    ends = [(task.dates.iloc[train].max() - task.dates.max()).days for train, _ in folds]
    swapped = "Your pairs are `(validation, train)`. The training rows come first."
    yield Mistake(np.array_equal(ends, wanted[:, 1]) and extra > 1, swapped, name="pair-swapped")
    step = np.diff(spans[:, 0])
    overlap = "Your periods overlap. Each should start on the day after the one before it ends."
    yield Mistake(
        extra == 0 and np.any((step >= 0) & (step < task.length)), overlap, name="periods-overlap"
    )
    endless = "Every period runs on to the last date. Each should stop after `length` days."
    yield Mistake(is_span(wanted * [1, 0]), endless, name="periods-never-end")


def _expect_periods(task: _Task) -> Folds:
    folds, dates = task.folds(), task.dates
    held_out = [dates.iloc[rows] for _, rows in folds]
    if any(dates.isin(days).sum() != len(days) for days in held_out):
        raise NotYet("One of your folds validates on some rows of a day and not on the others.")
    wanted = np.arange(1 - task.n_folds * task.length, 1).reshape(task.n_folds, -1)
    counted = [np.unique((days - dates.max()).dt.days) for days in held_out]
    for number, (seen, period) in enumerate(zip(counted, wanted), start=1):
        if not np.array_equal(seen, period):
            days = [chain.day(dates.max() + pd.Timedelta(days=d)) for d in seen[[0, -1]]]
            right = [chain.day(dates.max() + pd.Timedelta(days=d)) for d in period[[0, -1]]]
            spans = np.array([days[[0, -1]] for days in counted])
            raise NotYet(
                f"Fold {number} of {task.n_folds} validates on {len(seen)} day(s), from "
                f"{' to '.join(days)}; expected {task.length}, from {' to '.join(right)}.",
                otherwise="Do you count back from the last date, and do both ends count?",
            ).weigh(_period_mistakes(task, folds, spans, wanted[:, [0, -1]]), bool)
    return folds


def _expect_periods_in_any_table(task: _Task) -> Folds:
    """Each control takes away one more thing that makes a long table hard."""
    in_order = task.dates.sort_values()
    with (
        diagnosed(
            "Your folds are right within one year, but not across New Year. Subtract dates.",
            name="day-of-year",
            when=lambda _: passes(_expect_periods, task.on(task.dates + pd.Timedelta(days=90))),
        ),
        diagnosed(
            "Your folds are right only if the dates are in order. Are your positions those in "
            "`dates` as it was given, not in a sorted copy? Is the last row the last date?",
            name="assumes-sorted",
            when=lambda _: passes(_expect_periods, task.on(in_order)),
        ),
        diagnosed(
            "Your folds are right only if each day has one row. Count days, and split by date.",
            name="counts-rows",
            when=lambda _: (
                passes(_expect_periods, task.on(in_order.drop_duplicates()))
                and not passes(_expect_periods, task.on(in_order))
            ),
        ),
    ):
        return _expect_periods(task)


def _expect_history(task: _Task, train: Array, held_out: Array) -> None:
    dates, horizon = task.dates, task.horizon
    last, first = dates.iloc[train].max(), dates.iloc[held_out].min()
    if (gap := (first - last).days) != horizon:
        unknown = "so a day is forecast before the last of your training outcomes is known."
        future = "You train on days after the validation period. A forecaster has only the past."
        wasted = "You stop one day before the origin, which is known itself, so you waste days."
        from_end = "You count the horizon back from the last validation day, not from the first."
        mistakes = [
            Mistake(1, f"You leave no gap, {unknown}", name="no-gap"),
            Mistake(horizon - 1, f"Your gap is one day short, {unknown}", name="gap-one-short"),
            Mistake(horizon + 1, wasted, name="origin-left-out"),
            Mistake(horizon + 1 - task.length, from_end, name="gap-from-last-day"),
            Mistake(min(gap, -task.length), future, name="trains-on-the-future"),
        ]
        raise NotYet(
            f"With a horizon of {horizon}, a fold that validates from {chain.day(first)} trains on "
            f"days up to {chain.day(last)}.",
            otherwise="Which day is the origin of the first validation day?",
        ).weigh(mistakes, lambda wrong: wrong == gap)
    if (dates <= last).sum() != len(train):
        text = "Your training ends on the right day, but leaves out some earlier rows."
        raise NotYet(text, name="history-cut")


@chapter.exercise(points=2, banned=[MODEL_SELECTION])
def check_time_folds(answer: Answer, rng: Generator) -> Steps:
    done = []
    for n_folds, length, horizon in [(3, 7, 5), (2, 10, 1), (1, 1, 3), (4, 6, 14)]:
        days = chain.calendar(rng, int(rng.integers(55, 70)))
        dates = pd.Series(rng.permutation(days.repeat(rng.integers(2, 5, len(days)))))
        task = _Task(answer, dates, n_folds, length, horizon)
        done.append((task, _expect_periods_in_any_table(task)))
    yield Earned(1, "Your validation periods are whole days, end to end, up to the last date.")
    for task, folds in done:
        for fold in folds:
            _expect_history(task, *fold)
    # The last task again, as it would come out of a table that had been sorted.
    with case("When `dates` keeps its order but has another index"):
        again = replace(task, dates=dates.set_axis(rng.permutation(len(dates)))).folds()
        if any(set(a) != set(b) for pair in zip(folds, again) for a, b in zip(*pair)):
            raise NotYet(
                "Your folds change.",
                diagnosis="Your folds depend on the index. Return positions, as `iloc` takes them, "
                "not the labels in the index.",
                name="labels-not-positions",
            )
    yield Earned(1, "Each fold trains on all that is known at its first origin, and no more.")
