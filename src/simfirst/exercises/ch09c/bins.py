"""The binned plot, judged by the points that it shows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import stats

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
    show,
)
from simfirst.exercises.ch09c import chapter

WITHIN = 0.006


@dataclass(frozen=True)
class Bins:
    """`edges` reach beyond the data at both ends."""

    x: Array
    y: Array
    cutoff: float
    edges: Array

    def of(self, values: Array, statistic: str = "mean", nudge: float = 0) -> Array:
        """One value for each bin that has rows."""
        found = stats.binned_statistic(self.x + nudge, values, statistic, self.edges)
        return np.asarray(found.statistic[np.unique(found.binnumber) - 1])

    @property
    def width(self) -> float:
        return float(self.edges[1] - self.edges[0])

    @property
    def starts(self) -> Array:
        return self.edges[:-1][np.histogram(self.x, self.edges)[0] > 0]


def _marks(plot: Plot) -> Array:
    """A short horizontal line counts as a point at its middle."""
    flat = plot.ranges[plot.ranges[:, 1] == plot.ranges[:, 3]]
    return np.vstack([plot.points, (flat[:, :2] + flat[:, 2:]) / 2])


def _shown(marks: Array, bins: Bins, shift: float = 0) -> Array:
    def at(places: Array) -> Array:
        wanted = np.column_stack([places + shift, bins.of(bins.y)])
        return np.asarray((np.abs(wanted[:, None] - marks) <= WITHIN).all(axis=2).any(axis=1))

    return at(bins.starts + bins.width / 2) | at(bins.of(bins.x))


def _mistakes(marks: Array, bins: Bins) -> Iterator[Mistake]:
    """Each one's value says whether the figure has it."""

    def drawn(heights: Array) -> Array:
        return np.asarray((np.abs(heights.reshape(-1, 1) - marks[:, 1]) < 1e-8).any(axis=1))

    sums, below = np.append(0, bins.y[bins.x.argsort()].cumsum()), np.sum(bins.x < bins.cutoff)
    first, last = np.ix_(np.arange(below), np.arange(below + 1, len(sums)))
    yield Mistake(
        drawn(bins.of(bins.y, nudge=-1e-6)[1:]).all() and np.isin(bins.edges, bins.x).any(),
        "Your bins include their right edge. A row on an edge belongs to the bin that starts "
        "there, so that a row at the cutoff is counted with the treated.",
        name="right-edge-included",
    )
    totals, counts = bins.of(bins.y, "sum"), bins.of(bins.y, "count")
    for order in (1, -1):
        yield Mistake(
            drawn(totals[::order].cumsum() / counts[::order].cumsum()).all(),
            "Each of your means takes in the bins on one side of it too. Does your mask test both "
            "edges? Do you start afresh for each bin?",
            name="running-means",
        )
    yield Mistake(
        bins.y.dtype == float and drawn((sums[last] - sums[first]) / (last - first)).any(),
        "One of your bins straddles the cutoff: its mean mixes rows from both sides. Do you count "
        "the bins outwards from the cutoff? Do you round down, and not towards zero?",
        name="straddles",
    )
    centred = "Your horizontal axis is measured from the cutoff. Keep the units of `x`."
    yield Mistake(_shown(marks, bins, -bins.cutoff).all(), centred, 1, name="centred-axis")
    placed = "Your means are right, but not their places. Put each at the middle of its bin."
    yield Mistake(drawn(bins.of(bins.y)).all(), placed, 1, name="misplaced")
    ends = "Only the outermost bins are wrong or missing. Your edges must reach beyond all of `x`."
    yield Mistake(_shown(marks, bins)[1:-2].all(), ends, 0.5, name="end-bin")
    yield Mistake(drawn(bins.y).all(), "You draw every row, but not the means.", name="raw-rows")
    medians = "Those are the bins' medians. Draw their means."
    yield Mistake(drawn(bins.of(bins.y, "median")).all(), medians, name="medians")
    yield Mistake(drawn(totals).all(), "Those are the bins' sums. Draw their means.", name="sums")
    histogram = "Those are the numbers of rows in the bins. Draw each bin's mean of `y`."
    yield Mistake(drawn(counts).all(), histogram, name="counts")
    turned = "Your means of `y` are on the horizontal axis. They belong on the vertical one."
    yield Mistake(_shown(marks[:, ::-1], bins).all(), turned, name="axes-swapped")
    shown, above = _shown(marks, bins), bins.starts >= bins.cutoff
    yield Mistake(
        np.array_equal(shown, above) or np.array_equal(shown, ~above),
        "Your points are right on one side of the cutoff only. Do your bins run outwards from it "
        "in both directions, and do you place those on both sides by the same rule?",
        name="one-side",
    )
    single = "You show just one bin. Do you collect every mean, and return only after the loop?"
    yield Mistake(len(marks) == shown.sum() == 1, single, name="one-bin")


def _expect_means(answer: Answer, bins: Bins, width: float) -> Plot:
    answer.ask(blank_figure)
    plot = as_plot(answer, answer(bins.x, bins.y, bins.cutoff, width))
    if not (shown := _shown(_marks(plot), bins)).all():
        start, mean = bins.starts[shown.argmin()], bins.of(bins.y)[shown.argmin()]
        failure = NotYet(
            f"Your figure has no point for the bin from {start:g} to {start + width:g}, whose "
            f"mean is {show(mean)}.",
            otherwise="Is every edge a whole number of widths from the cutoff? Do you draw on the "
            "axes that you return?",
        )
        raise failure.weigh(_mistakes(_marks(plot), bins), bool)
    return plot


@chapter.exercise(points=3)
def check_binned_plot(answer: Answer, rng: Generator) -> Steps:
    cutoff, edges = 21.25, 21.25 + 1.5 * np.arange(-6, 7)
    x = rng.permutation(cutoff + 1.5 * (np.arange(-17, 13) + rng.uniform(0.1, 0.9, 30)) / 5)
    y = 2 * x + 5 * (x >= cutoff) + rng.exponential(3, len(x))
    with case("With a cutoff of 21.25 and a width of 1.5"):
        _expect_means(answer, Bins(x, y, cutoff, edges), 1.5)
    yield Earned(1.5, "Your figure shows each bin's mean, and no bin straddles the cutoff.")

    scores = np.r_[-14:-8, -5:8]  # The smallest and largest are on edges, and one bin is empty.
    x = rng.permutation(np.repeat(scores, rng.integers(1, 4, len(scores))))
    y = 300 + 10 * x + 50 * (x >= -2) + rng.integers(30, size=len(x))
    with case("With integers, a cutoff of −2 and a width of 3"):
        plot = _expect_means(answer, Bins(x, y, -2, np.arange(-20, 14, 3)), 3)
        loose = [*plot.markers, *(line[line[:, 1] == 0] for line in plot.lines)]
        if any(np.any(np.abs(points[:, 0] + 6.5) < 1.5) for points in loose):
            empty = "You draw a point for the bin from −8 to −5, which has no rows."
            raise NotYet(empty, name="empty-bin-drawn")
    yield Earned(1, "Rows on an edge go to the right bin, and an empty bin has no point.")

    segments = [s for s in (*plot.lines, *plot.ranges.reshape(-1, 2, 2)) if len(s) > 1]
    upright = [s[0, 0] for s in segments if np.ptp(s[:, 0]) < 1e-9]
    if not np.isclose(plot.verticals + upright, -2).any():
        raise NotYet("Your figure has no vertical line at the cutoff.", name="no-cutoff-line")
    if not (plot.xlabel.strip() and plot.ylabel.strip()):
        raise NotYet("Your figure needs a label on each axis.", name="no-labels")
    yield Earned(0.5, "It marks the cutoff, and has labelled axes.")
