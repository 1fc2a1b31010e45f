"""The event study, in panels where each unit's departure from the common path is planted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    as_number,
    case,
    diagnosed,
    expect_close,
    expect_unbiased,
    illustrated_by,
    passes,
)
from simfirst.exercises.ch09 import chapter
from simfirst.exercises.ch09.worlds import N_SHOWN, N_WORLDS, bias_report, indicators, slope

NEVER = -1
# The number of units with each start, and the number of periods.
DESIGNS = [({NEVER: 3, 3: 1, 4: 3, 6: 2}, 10), ({NEVER: 7, 1: 6, 6: 1, 9: 4}, 13)]


@dataclass(frozen=True)
class Panel:
    """`planted` is zero in an adopter's base period, and averages zero over the never treated."""

    start: Array
    level: Array
    trend: Array
    planted: Array

    @property
    def outcomes(self) -> Array:
        return self.level[:, None] + self.trend + self.planted

    @property
    def since(self) -> Array:
        """Periods since the start. NaN for the never treated."""
        return (
            np.arange(len(self.trend)) - np.where(self.start == NEVER, np.nan, self.start)[:, None]
        )

    def only(self, units: Array) -> "Panel":
        return Panel(self.start[units], self.level[units], self.trend, self.planted[units])

    def at(self, lag: int, table: Array | None = None) -> float:
        """The mean at this lag of what was planted, or of another table."""
        cells = self.since == lag
        return float(
            np.sum(cells * (self.planted if table is None else table)) / (cells.sum() or 1)
        )


def _panel(rng: Generator, cohorts: dict[int, int], n_periods: int) -> Panel:
    start = rng.permutation(np.repeat(list(cohorts), list(cohorts.values())))
    level = rng.normal(size=len(start)).round(2) + 3 * (start != NEVER)
    trend = np.cumsum(rng.uniform(0.5, 1.5, n_periods)).round(2)
    panel = Panel(start, level, trend, rng.normal(size=(len(start), n_periods)).round(2))
    planted = (panel.planted + np.fmax(panel.since + 1, 0)) * (panel.since != -1)
    planted[np.argmin(start)] -= planted[start == NEVER].sum(axis=0)
    return replace(panel, planted=planted)


def _bias(answer: Answer, rng: Generator, n_worlds: int) -> str:
    panel, kind = _panel(rng, {NEVER: 10, 2: 10, 4: 10}, 8), "with a growing effect, at lag 3"
    signal = replace(panel, planted=np.fmax(panel.since + 1, 0)).outcomes
    worlds = signal + rng.normal(size=(n_worlds, *signal.shape))
    estimates = np.array([as_number(r) for r in answer.each((Y, panel.start, 3) for Y in worlds)])
    # The 20 adopters bring two draws each; the controls' mean enters at four dates, halved.
    expect_unbiased(estimates, 4, np.sqrt(2 / 20 + 4 / (4 * 10)), kind)
    return bias_report(estimates, 4, kind)


def _control_mistakes(panel: Panel, seen: Array, lag: int) -> Iterator[Mistake]:
    adopters, start, never = panel.only(seen), panel.start, panel.start == NEVER
    truth, first = adopters.at(lag), adopters.start[:, None]

    def drift(table: Array) -> float:
        """What the controls fail to remove, or remove wrongly."""
        return adopters.at(lag, table) - adopters.at(-1, table)

    def against(controls: Array) -> float:
        """`controls` has a row for each adopter, which marks the units it is compared with."""
        return truth - drift(controls @ panel.planted / controls.sum(axis=1, keepdims=True))

    bare = (
        "That is a before-after comparison, with the common trend left in. Do you subtract the "
        "controls' mean, and take it in each of the two periods separately?"
    )
    yield Mistake(truth + drift(panel.trend), bare, name="before-after")
    added = "You add the controls' change. Subtract it."
    yield Mistake(truth + 2 * drift(panel.trend), added, name="controls-added")
    summed = "You add up the controls' changes. Take their mean."
    yield Mistake(truth - (never.sum() - 1) * drift(panel.trend), summed, name="controls-summed")
    once = "That is adopters minus controls in one period, which keeps the old gap between them."
    yield Mistake(truth + adopters.level.mean() - panel.level[never].mean(), once, name="no-base")
    unit, period = (indicators(index.ravel()) for index in np.indices(panel.planted.shape))
    yield Mistake(
        slope(panel.outcomes.ravel(), panel.since.ravel() >= 0, unit[:, 1:], period[:, 1:]),
        "That is two-way fixed effects, which uses the already treated as controls.",
        name="two-way-fixed-effects",
    )
    others = ~np.eye(len(start), dtype=bool)[seen]
    for controls in (start != first, others, np.ones_like(others)):
        spoilt = "Your controls include other adopters, whose own effects get subtracted."
        yield Mistake(against(controls), spoilt, name="adopters-as-controls")
    yield Mistake(
        against(never | (start > first + max(lag, 0))),
        "You add the not yet treated to the controls. That is sound, but the exercise asks for "
        "the never treated alone.",
        1,
        name="not-yet-treated",
    )
    diluted = (
        "You count the never treated as adopters. A `start` of −1 marks a control, not a date."
    )
    yield Mistake(truth * seen.sum() / (seen | never).sum(), diluted, name="controls-as-adopters")


def _mistakes(panel: Panel, seen: Array, lag: int) -> Iterator[Mistake]:
    yield from _control_mistakes(panel, seen, lag)
    adopters = panel.only(seen)
    truth, first = adopters.at(lag), adopters.start
    treated = "Your base period is already treated. Go one back."
    yield Mistake(truth - adopters.at(0), treated, name="base-is-start")
    early = "You stop a period early: lag 0 is `start`."
    yield Mistake(adopters.at(lag - 1), early, name="period-early")
    late = "You stop a period late: lag 0 is `start`."
    yield Mistake(adopters.at(lag + 1), late, name="period-late")
    earlier = adopters.planted.mean(axis=1, where=adopters.since < 0).mean()
    averaged = "Your base is the mean of all the earlier periods. Use only the last of them."
    yield Mistake(truth - earlier, averaged, 1, name="base-averaged")
    total = "That is the sum over the adopters. We want their mean."
    yield Mistake(truth * len(first), total, name="sum-not-mean")
    by_date = np.mean([adopters.only(first == date).at(lag) for date in np.unique(first)])
    alike = "You give each adoption date the same weight. Give each adopter the same weight."
    yield Mistake(by_date, alike, 1, name="dates-weighted-alike")
    for value in adopters.planted[adopters.since == lag][[0, -1]]:
        alone = "That is one adopter's figure. Do you collect them all, and return after the loop?"
        yield Mistake(value, alone, name="one-adopter")
    for kept, edge in [
        (first + lag < len(panel.trend) - 1, "reach this lag in the last column"),
        (first + lag > 0, "reach this lag in column 0"),
        (first > 1, "have column 0 as their base period"),
    ]:
        if kept.any():
            dropped = f"You leave out adopters who {edge}. Keep them."
            # At the other lags, the first part has been earned by the time that this shows.
            credit = 1 if 0 <= lag <= 3 else 0
            yield Mistake(adopters.only(kept).at(lag), dropped, credit, name="edge-dropped")
    for base, period in [
        (adopters.at(lag - 1), "the period just before `start + lag`"),
        (adopters.planted[:, 0].mean(), "column 0"),
    ]:
        other = f"At this lag your base is {period}. It should be the last period before `start`."
        yield Mistake(truth - base, other, name="other-base")


def _expect_effect(answer: Answer, panel: Panel, lag: int) -> None:
    dates = ", ".join(map(str, np.unique(panel.start)[1:]))
    with case(f"At lag {lag}, with {len(panel.trend)} periods and starts in columns {dates}"):
        expect_close(
            answer.number(panel.outcomes, panel.start, lag),
            panel.at(lag),
            mistakes=_mistakes(panel, (panel.since == lag).any(axis=1), lag),
            otherwise="For each adopter, does the controls' change span the same two periods as "
            "its own? Do you average over just those adopters who are seen at this lag?",
        )


def _expect_edge(answer: Answer, panel: Panel, lag: int) -> None:
    kept = (panel.since == lag).any(axis=1) | (panel.start == NEVER)
    with (
        diagnosed(
            "Your code is right only if the adopters who are not seen at this lag come last. Do "
            "you stop the loop at the first of them? `break` ends it, and `continue` skips one.",
            name="loop-stops-early",
            when=lambda _: passes(_expect_effect, answer, panel.only(np.argsort(~kept)), lag),
        ),
        diagnosed(
            "Your code is right only if every adopter is seen at this lag. Do you leave out those "
            "for whom `start + lag` lies outside the table, and count only the rest? NumPy "
            "reads a negative column from the far end, without complaint.",
            name="unseen-adopters-kept",
            when=lambda _: passes(_expect_effect, answer, panel.only(kept), lag),
        ),
    ):
        _expect_effect(answer, panel, lag)


@chapter.exercise(points=3, integers=[0])
def check_event_study(answer: Answer, rng: Generator) -> Steps:
    panels = [_panel(rng, *design) for design in DESIGNS]
    with illustrated_by(partial(_bias, answer, rng, N_SHOWN)):
        for panel, lag in product(panels, [2, 0, 3]):
            _expect_effect(answer, panel, lag)
    yield Earned(2, _bias(answer, rng, N_WORLDS))
    for panel, lag in product(panels, [-2, -1, -3, 4, 6, -4, -6]):
        _expect_edge(answer, panel, lag)
    yield Earned(1, "Early and late lags use only the adopters who are seen then.")
