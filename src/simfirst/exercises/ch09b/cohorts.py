"""Group-time effects and their average, in panels where each change is planted."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    as_array,
    as_numbers,
    case,
    expect_close,
    expect_coverage,
    illustrated_by,
)
from simfirst.exercises.ch09b import chapter
from simfirst.exercises.ch09b.groups import NEVER, difference, error_mistakes, standard_errors

NAMES = ("estimate", "se")
# The cohort, the period, the starts of the control units, and those of the other adopters.
DESIGNS = [
    (3, 5, [NEVER, NEVER, NEVER, 6, 7, 7], [1, 4, 5]),
    (4, 4, [NEVER, NEVER, 5, 7], [2, 3]),
    (1, 3, [4, 4, 6], [2, 3]),
    (2, 7, [NEVER] * 7, [1, 6, 7]),
]


@dataclass(frozen=True)
class Panel:
    """`change` is each unit's outcome in `period` minus its outcome in the base period."""

    Y: Array
    start: Array
    cohort: int
    period: int
    change: Array
    treated: Array
    controls: Array

    @property
    def setting(self) -> str:
        return f"For cohort {self.cohort} in period {self.period}"


def _panel(rng: Generator, cohort: int, period: int, clean: list[int], rest: list[int]) -> Panel:
    start = rng.permutation([*[cohort] * 4, *clean, *rest])
    treated, controls = start == cohort, np.isin(start, clean)
    Y = rng.normal(10, 2, size=(len(start), 8)) + rng.normal(size=(len(start), 1))
    change = 2 + 3 * ~controls + rng.normal(size=len(start)) * (1 + 2 * treated)
    # One table holds integers.
    Y, change = ((100 * v).astype(int) if cohort == 1 else v.round(2) for v in (Y, change))
    Y[:, period] = Y[:, cohort - 1] + change
    return Panel(Y, start, cohort, period, change, treated, controls)


def _estimate_mistakes(p: Panel) -> Iterator[Mistake]:
    def against(controls: Array) -> Array:
        return difference(p.change, p.treated, controls) if controls.any() else np.array(np.nan)

    never, gaps = p.start == NEVER, difference(p.Y, p.treated, p.controls)
    alone = "Your controls are the never treated alone. Add the units that are not yet treated."
    yield Mistake(against(never), alone, 1, name="never-treated-only")
    lost = "You leave out the never treated. Their `start` of −1 is not later than `period`."
    yield Mistake(against(p.controls & ~never), lost, name="never-treated-lost")
    edge = "Your controls include units that start in `period` itself. They are treated by then."
    yield Mistake(against(p.controls | (p.start == p.period)), edge, 0.5, name="starts-in-period")
    later = "Your controls include every later cohort, but some of those are treated by `period`."
    yield Mistake(against(never | (p.start > p.cohort)), later, name="all-later-cohorts")
    forbidden = "Your controls are all other units, so you make forbidden comparisons."
    yield Mistake(against(~p.treated), forbidden, name="forbidden-controls")
    mixed = "Your treated group holds other cohorts too. Take only those that start in `cohort`."
    for group in (~p.controls, ~never & (p.start <= p.cohort)):
        yield Mistake(difference(p.change, group, p.controls), mixed, name="other-cohorts-treated")
    bare = "That is the cohort's own change. Subtract the change of the controls."
    yield Mistake(p.change[p.treated].mean(), bare, name="before-after")
    level = "That is the gap in one period. Subtract the gap in the base period."
    yield Mistake(gaps[p.period], level, name="no-base")
    for base, words in [
        (gaps[p.cohort], "column `cohort`, which is already treated"),
        (gaps[p.period - 1], f"column {p.period - 1} here, the one before `period`"),
        (gaps[: p.cohort].mean(), "the mean of all the earlier columns"),
        (gaps[0], "column 0"),
    ]:
        other = f"Your base is {words}. Use column `cohort - 1`."
        yield Mistake(gaps[p.period] - base, other, name="other-base")


def _se_mistakes(p: Panel) -> Iterator[Mistake]:
    ses = standard_errors(p.change, p.treated, p.controls)
    levels = standard_errors(p.Y[:, [p.cohort - 1, p.period]], p.treated, p.controls)["welch"]
    four = (
        "You treat the four means as independent, but the same units are seen in both periods. "
        "Take the variance of each unit's change."
    )
    yield Mistake(np.linalg.norm(levels), four, name="four-means")
    yield Mistake(ses["ddof 0"], "Your variances divide by n. Pass `ddof=1`.", 0.5, name="ddof")
    outcomes = "You take the variances of the outcomes in one period. Take those of the changes."
    for value in levels:
        yield Mistake(value, outcomes, name="levels")
    yield from error_mistakes(p.change, p.treated, p.controls)


def _expect_coverage(answer: Answer, rng: Generator) -> None:
    start = np.repeat([1, NEVER], [60, 30])
    worlds = rng.normal(size=(300, 90, 2)) + rng.normal(scale=3, size=(300, 90, 1))
    results = np.array(
        [as_numbers(r, *NAMES) for r in answer.each((Y, start, 1, 1) for Y in worlds)]
    )
    expect_coverage(results[:, 0], results[:, 1], "whose units have different levels", slack=0.01)


@chapter.exercise(points=3)
def check_cohort_effect(answer: Answer, rng: Generator) -> Steps:
    ses = []
    panels = [_panel(rng, *design) for design in DESIGNS]
    for p in panels:
        with case(p.setting):
            estimate, se = answer.numbers(p.Y, p.start, p.cohort, p.period, names=NAMES)
            expect_close(
                estimate,
                difference(p.change, p.treated, p.controls),
                "for `estimate`",
                mistakes=_estimate_mistakes(p),
                otherwise="Which units are untreated in `period`? Does each count once?",
            )
        ses.append(se)
    yield Earned(2, "Your estimate uses just the units that are still untreated as controls.")
    for p, se in zip(panels, ses):
        with illustrated_by(lambda: _expect_coverage(answer, rng)), case(p.setting):
            expect_close(
                se,
                standard_errors(p.change, p.treated, p.controls)["welch"],
                "for `se`",
                mistakes=_se_mistakes(p),
                otherwise="Is each group's variance of the changes divided by its own size?",
            )
    yield Earned(1, "Your standard error comes from the units' changes.")


def _average_mistakes(aligned: Array, sizes: Array, seen: Array, last: int) -> Iterator[Mistake]:
    """`aligned` has a column for each event time, and `seen` marks those inside the table."""

    def mean(weights: Array, shift: int = 0) -> Array:
        with np.errstate(invalid="ignore"):
            totals = np.sum(np.roll(aligned, shift, axis=1) * weights, axis=0)
            return (totals / weights.sum(axis=0))[: last + 1]

    sizes, kept = sizes[:, None], seen[:, [last]]
    changing = "You use every cohort that is seen at each event time, so the composition changes."
    yield Mistake(mean(sizes * seen), changing, 0.5, name="composition-changes")
    alike = "You give each cohort the same weight. Weight them by `sizes`."
    yield Mistake(mean(kept), alike, 0.5, name="cohorts-weighted-alike")
    diluted = "You divide by the sizes of all cohorts. Count only those that you keep."
    yield Mistake(mean(sizes * kept) * sizes[kept].sum() / sizes.sum(), diluted, name="all-sizes")
    edge = (
        "You leave out a cohort that does reach event time `last`. Is reaching it in the last "
        "column enough for your test? Do you count the columns of `effects`, or its rows?"
    )
    yield Mistake(mean(sizes * seen[:, [last + 1]]), edge, 0.5, name="edge-dropped")
    early = "You start a column early. Event time 0 is column `starts[g]`."
    yield Mistake(mean(sizes * kept, shift=1), early, name="column-early")
    undivided = "You multiply by the sizes, but do not divide by their sum."
    for divisor in (1, kept.sum()):
        total = mean(sizes * kept) * sizes[kept].sum()
        yield Mistake(total / divisor, undivided, name="sizes-not-shares")


def _row_mistakes(
    effects: Array, starts: Array, sizes: Array, kept: Array, last: int
) -> Iterator[Mistake]:
    calendar = "You average the first columns, which are periods. Begin each row at its own start."
    for weights in (sizes * kept, sizes):
        value = np.average(effects, axis=0, weights=weights)[: last + 1]
        yield Mistake(value, calendar, name="periods-as-event-times")
    apart = (
        "Your rows, starts and sizes no longer belong to the same cohorts. Do you drop cohorts "
        "from some of the three arrays, but not from all?"
    )
    own, first = np.flatnonzero(kept), np.arange(kept.sum())
    for rows, weights in [(first, own), (first, first), (own, first)]:
        cut = effects[rows[:, None], starts[own, None] + np.arange(last + 1)]
        yield Mistake(np.average(cut, axis=0, weights=sizes[weights]), apart, name="out-of-step")


@chapter.exercise(points=2)
def check_balanced_study(answer: Answer, rng: Generator) -> Steps:
    # The starts of the cohorts that stay and of those that go, the periods, and `last`.
    for stay, go, n_periods, last in [
        ([1, 2, 4], [5, 6], 7, 2),
        ([1, 2, 3, 4], [5, 6, 7], 8, 3),
        ([2], [3, 4], 7, 4),
        ([1, 2, 3], [], 4, 0),
    ]:
        starts = rng.permutation(stay + go)
        sizes = rng.choice(np.arange(1, 30), len(starts), replace=False)
        aligned = rng.normal(starts[:, None], size=(len(starts), n_periods)).round(2)
        aligned = (100 * aligned).astype(int) if last == 3 else aligned
        effects = np.array([np.roll(row, start) for row, start in zip(aligned, starts)])
        seen = np.arange(n_periods) < n_periods - starts[:, None]
        with case(f"With starts {starts.tolist()}, {n_periods} periods and `last` = {last}"):
            ends = "You are one entry short. Do you stop before event time `last`, or skip 0?"
            short = Mistake((last,), ends, name="last-left-out")
            expect_close(
                as_array(answer(effects, starts, sizes, last), (last + 1,), mistakes=[short]),
                np.average(aligned, axis=0, weights=sizes * np.isin(starts, stay))[: last + 1],
                mistakes=chain(
                    _average_mistakes(aligned, sizes, seen, last),
                    _row_mistakes(effects, starts, sizes, seen[:, last], last),
                ),
                otherwise="Does each cohort's row begin at its own start? Do the same cohorts "
                "count at every event time?",
            )
    yield Earned(2, "The same cohorts count at every event time, each by its size.")
