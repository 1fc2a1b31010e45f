"""The self-defence laws: one cohort's event-study figure, and the imputation estimator."""

import re
from collections.abc import Iterator
from dataclasses import replace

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
    Plot,
    Steps,
    as_plot,
    blank_figure,
    case,
    diagnosed,
    figure,
    passes,
    show,
)
from simfirst.exercises.ch09b import chapter
from simfirst.exercises.ch09b.groups import difference, error_mistakes, standard_errors

WITHIN = 2e-4
YEARS = np.arange(2000, 2011)
# Burglary in the 2006 cohort, by year: the estimates, and their standard errors.
BURGLARY = 1e-5 * np.array(
    [
        [-761, 2145, 664, 1312, 614, 0, 3764, 4655, 5457, 8726, 7143],
        [3552, 3421, 3004, 2541, 2619, 0, 2487, 2727, 3808, 3510, 4830],
    ]
)


def _missing(plot: Plot, times: Array, values: Array, *, as_ends: bool = False) -> Array:
    """Which values are not drawn at their event times. The base year need not be drawn."""
    labels = {label.replace("−", "-"): at for label, at in plot.xticks.items()}
    ticks = {
        float(text): at for text, at in labels.items() if re.fullmatch(r"[-+]?\d+(\.\d*)?", text)
    }
    # A pandas bar chart stands at 0, 1, 2 and so on, whatever its labels say.
    shift = next((at - time for time, at in ticks.items() if time in times), 0)
    places = [ticks.get(time, time + shift) for time in times]
    marks = np.vstack([plot.points, plot.ranges.reshape(-1, 2)]) if as_ends else plot.points
    is_near = np.abs(np.column_stack([places, values])[:, None] - marks) <= WITHIN
    return ~is_near.all(axis=2).any(axis=1) & (np.abs(values) > 1e-12)


def _expect_estimates(plot: Plot, times: Array, truth: Array, rivals: Iterator[Mistake]) -> None:
    if (missing := _missing(plot, times, truth)).any():
        at = missing.argmax()
        failure = NotYet(
            f"Your figure has no point at event time {times[at]} and height {show(truth[at])}.",
            otherwise="Do you take logarithms first, and then each state's change from the year "
            "before `cohort`? Is every year drawn, on the axes that you return?",
        )
        raise failure.weigh(rivals, lambda wrong: not _missing(plot, *wrong).any())


def _expect_intervals(
    plot: Plot, times: Array, truth: Array, margins: Array, rivals: Iterator[Mistake]
) -> None:
    def missing(margins: Array) -> Array:
        below, above = np.broadcast_to(margins, (2, len(times)))
        low, high = (_missing(plot, times, truth + m, as_ends=True) for m in (-below, above))
        return low | high

    if missing(margins).any():
        at = missing(margins).argmax()
        low, high = show(truth[at] - margins[at]), show(truth[at] + margins[at])
        failure = NotYet(
            f"Your figure has no interval from {low} to {high} at event time {times[at]}.",
            otherwise="Do you draw 1.96 standard errors on each side, computed from the states' "
            "changes in both groups?",
        )
        raise failure.weigh(rivals, lambda wrong: not missing(wrong).any())


def _estimate_mistakes(logs: Array, first: Array, cohort: int, truth: Array) -> Iterator[Mistake]:
    def rebased(path: Array, year: int = cohort - 1) -> tuple[Array, Array]:
        return YEARS - cohort, path - path[year - YEARS[0]]

    treated, never = first == cohort, first == 0
    gap, rates = difference(logs, treated, never), np.exp(logs)
    calendar = "Your horizontal axis shows calendar years. Subtract `cohort`."
    yield Mistake((YEARS, truth), calendar, 0.5, name="calendar-years")
    late = "You put the base year at event time 0. It belongs at −1."
    yield Mistake((YEARS - cohort + 1, truth), late, 0.5, name="base-at-zero")
    level = "You plot the gap between the groups. Subtract the gap in the base year."
    yield Mistake((YEARS - cohort, gap), level, name="no-base")
    base = "Your base year is `cohort`, which is already treated. Go one year back."
    yield Mistake(rebased(gap, cohort), base, name="base-is-treated")
    raw = "You plot changes in the rate itself. Take its logarithm first."
    yield Mistake(rebased(difference(rates, treated, never)), raw, name="no-logarithm")
    after = "You take the logarithm of each group's mean. Take each state's logarithm first."
    ratio = rates[treated].mean(axis=0) / rates[never].mean(axis=0)
    yield Mistake(rebased(np.log(ratio)), after, name="logarithm-of-mean")
    others = "Your controls include the other cohorts. Use only the states that never adopt."
    yield Mistake(rebased(difference(logs, treated, ~treated)), others, name="adopters-as-controls")
    waiting = (never[:, None] | (first[:, None] > np.maximum(YEARS, cohort))) & ~treated[:, None]
    changes = logs - logs[:, [cohort - 1 - YEARS[0]]]
    own = changes[treated].mean(axis=0)
    not_yet = "Your controls include states that adopt later. Use only those that never adopt."
    for controls in (waiting, (never | (first > cohort))[:, None]):
        path = own - changes.mean(axis=0, where=controls)
        yield Mistake(rebased(path), not_yet, name="later-adopters-as-controls")
    bare = "You plot the cohort's own change. Subtract that of the states that never adopt."
    yield Mistake(rebased(own), bare, name="before-after")
    everyone = "Your treated group is all the adopters. Take only those that adopt in `cohort`."
    yield Mistake(rebased(difference(logs, ~never, never)), everyone, name="all-adopters")
    turned = "Your signs are reversed. Do you subtract the controls, and the base year, last?"
    yield Mistake(rebased(-gap), turned, name="signs-reversed")
    common = "You take logarithms to base 10. Use `np.log`."
    yield Mistake(rebased(gap / np.log(10)), common, name="base-ten")


def _margin_mistakes(logs: Array, planted: Array, *groups: Array) -> Iterator[Mistake]:
    ses, drawn = standard_errors(planted, *groups), planted.any(axis=0)
    short = "Your intervals reach one standard error each way. A 95% interval reaches 1.96."
    yield Mistake(ses["welch"], short, name="one-standard-error")
    long = "Your intervals are twice as wide as they should be. `yerr` is half of the width."
    yield Mistake(2 * 1.96 * ses["welch"], long, name="width-as-margin")
    yield Mistake(1.96 * ses["ddof 0"], "Your variances divide by n, not n − 1.", 0.5, name="ddof")
    levels = "Your standard errors come from the states' levels. Use their changes."
    yield Mistake(1.96 * standard_errors(logs, *groups)["welch"] * drawn, levels, name="levels")
    for slip in error_mistakes(planted, *groups):
        yield replace(slip, value=1.96 * slip.value)
    ends = "You give `yerr` the ends of the intervals. It takes their distances from the estimate."
    value = difference(planted, *groups) + np.outer([-1.96, 1.96], ses["welch"])
    yield Mistake(np.abs(value), ends, name="ends-as-margins")


def _drawn(answer: Answer, table: pd.DataFrame, outcome: str, cohort: int) -> Plot:
    answer.ask(blank_figure)
    return as_plot(answer, answer(table, outcome, cohort))


@chapter.exercise(points=3)
def check_plot_cohort(answer: Answer, rng: Generator) -> Steps:
    castle, cohort, times = datasets.load("castle_doctrine"), 2007, YEARS - 2007
    first = castle["first_treated"].to_numpy()[:: len(YEARS)]
    groups = first == cohort, first == 0
    law = (first[:, None] > 0) & (first[:, None] <= YEARS)
    planted = rng.normal(0.3 * law, 0.2) * (times != -1)
    logs = rng.normal(5, 0.5, (50, 1)) + groups[0][:, None] + rng.normal(0, 0.2, 11) + planted
    made_up = castle.assign(vehicle_theft_rate=np.exp(logs).ravel()).sample(
        frac=1, random_state=rng
    )
    truth, margins = difference(planted, *groups), 1.96 * standard_errors(planted, *groups)["welch"]

    def estimated(table: pd.DataFrame, rivals: Iterator[Mistake]) -> Plot:
        plot = _drawn(answer, table.reset_index(drop=True), "vehicle_theft_rate", cohort)
        _expect_estimates(plot, times, truth, rivals)
        return plot

    with case("For made-up values of `vehicle_theft_rate` in shuffled rows, and the 2007 cohort"):
        with diagnosed(
            "Your estimates are right only when the rows are sorted by state and year. Do you pair "
            "values by position, such as adoption years with the rows of a pivot, which sorts "
            "itself? Match them by `state` and `year`.",
            name="needs-sorted-rows",
            when=lambda _: passes(estimated, made_up.sort_index(), iter(())),
        ):
            plot = estimated(made_up, _estimate_mistakes(logs, first, cohort, truth))
        yield Earned(1, "Your figure shows the planted effect at every event time.")
        _expect_intervals(plot, times, truth, margins, _margin_mistakes(logs, planted, *groups))
    with case("For the real `burglary_rate`, and the 2006 cohort"):
        plot = _drawn(answer, castle, "burglary_rate", 2006)
        _expect_estimates(plot, YEARS - 2006, BURGLARY[0], iter(()))
        _expect_intervals(plot, YEARS - 2006, BURGLARY[0], 1.96 * BURGLARY[1], iter(()))
    yield Earned(1.5, "Its 95% intervals are right, on the real data too.")

    segments = [*plot.lines, *plot.ranges.reshape(-1, 2, 2)]
    flat = [np.abs(s[:, 1]).max() for s in segments if len(s) and np.ptp(s[:, 0]) > 0]
    if not any(abs(height) < WITHIN for height in plot.horizontals + flat):
        raise NotYet("Your figure has no horizontal line at zero.", name="no-zero-line")
    if not (plot.xlabel.strip() and plot.ylabel.strip()):
        raise NotYet("Your figure needs a label on each axis.", name="no-labels")
    yield Earned(0.5, "It has a line at zero, and labelled axes.")


@chapter.exercise(points=2)
def check_imputed_effect(answer: Answer, rng: Generator) -> Steps:
    def read(table: pd.DataFrame) -> Array:
        return np.array([answer.number(table, name) for name in ("homicide_rate", "burglary_rate")])

    castle = datasets.load("castle_doctrine")
    states = rng.choice(castle["state"].unique(), 35, replace=False)
    yield figure(read, castle, castle[castle["state"].isin(states)].reset_index(drop=True))
