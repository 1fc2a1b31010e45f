"""The density test, on rows that are drawn to fill a planted histogram."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch09c import chapter
from simfirst.exercises.ch09c.designs import SQUARED, Design, coefficient


@dataclass(frozen=True)
class Histogram:
    """`bins` holds the bins' middles. Some rows of `x` lie beyond them."""

    x: Array
    bins: Design
    counts: Array
    width: float

    def heights(self, weights: Array | None = None, degree: int = 1) -> Array:
        """Below and above the cutoff, in rows per bin."""
        one_side = self.counts * np.array([self.bins.above - 1, self.bins.above])
        return np.asarray(self.bins.jump(one_side.T, weights, degree))


def _histogram(rng: Generator, cutoff: float, width: float, counts: Array) -> Histogram:
    """With a `width` that is an integer, the rows are integers too, and many lie on an edge."""
    n_bins = len(counts) // 2
    starts = cutoff + width * np.arange(-n_bins - 2, n_bins + 2)
    x = np.repeat(starts, np.r_[2, 9, counts, 12, 3])
    if isinstance(width, int):
        x = x + rng.integers(width, size=len(x))
    else:
        x = (x + width * rng.uniform(0.05, 0.95, len(x))).round(3)
    bins = Design(starts[2:-2] + width / 2, cutoff, n_bins * width)
    return Histogram(rng.permutation(x), bins, counts, width)


def _theta(heights: Array) -> float:
    return float(np.diff(np.log(np.abs(heights)))[0])


def _theta_mistakes(h: Histogram) -> Iterator[Mistake]:
    tent, ones, (below, above) = h.bins.tent, np.ones(len(h.counts)), h.heights()
    totals = "You compare the two sides' totals, which counts a slope in the histogram as sorting."
    yield Mistake(_theta(h.heights(ones, degree=0)), totals, name="totals")
    alike = "All your bins count equally. Give them triangular weights."
    yield Mistake(_theta(h.heights(ones)), alike, 0.5, name="uniform-weights")
    yield Mistake(_theta(h.heights(tent**2)), SQUARED, 1, name="weights-squared")
    for gap in (above - below, (above - below) / h.width, above / below):
        yield Mistake(gap, "Take the logarithm of each height first.", 0.5, name="no-logarithm")
    early = "You fit the lines to the logarithms of the counts. Take logarithms only at the end."
    yield Mistake(h.bins.jump(np.log(h.counts.clip(1))), early, name="logarithms-first")
    starts = replace(h, bins=replace(h.bins, x=h.bins.x - h.width / 2))
    placed = "You place each bin at its left edge. Place it at its middle."
    yield Mistake(_theta(starts.heights()), placed, 0.5, name="left-edges")
    ends = replace(h, bins=replace(h.bins, x=h.bins.x + h.width / 2 - 1e-9))
    placed = "You place each bin at its right edge. Place it at its middle."
    yield Mistake(_theta(ends.heights()), placed, name="right-edges")
    nearest = "You compare the two bins next to the cutoff. Compare the heights of the two lines."
    yield Mistake(_theta(h.counts[np.abs(h.bins.u) < 2 / len(ones)]), nearest, name="nearest-bins")
    base = "That is the logarithm to base 10. The natural one is `np.log`."
    yield Mistake(np.log10(above / below), base, name="log10")
    empty = "You leave out an empty bin. Its count of 0 is evidence too."
    yield Mistake(_theta(h.heights(tent * (h.counts > 0))), empty, 1, name="empty-bin-dropped")
    signed = "Your weights grow below the cutoff. They need the absolute value of the distance."
    yield Mistake(_theta(h.heights(1 - h.bins.u)), signed, name="no-absolute-value")
    off = replace(h.bins, x=starts.bins.x + 0.5)
    sides = h.bins.above, 1 - h.bins.above
    lines = [coefficient(h.counts, [ones, off.u], off.tent * side) for side in sides]
    unit = "You place each bin 0.5 from its left edge. Its middle is half of `width` from there."
    yield Mistake(-_theta(np.array(lines)), unit, name="half-a-unit")


def _se_mistakes(h: Histogram, truth: float) -> Iterator[Mistake]:
    per_bin = "Your heights are rows per bin. Divide the counts by `width`."
    yield Mistake(truth / np.sqrt(h.width), per_bin, name="rows-per-bin")
    shares = "Your heights are shares of the rows. They should be rows per unit of `x`."
    for n in (len(h.x), h.counts.sum()):
        yield Mistake(truth * np.sqrt(n), shares, name="shares")
    narrow = (
        "Your variance is `n_bins` times the right one. Is your `h` the width of one bin, where it "
        "should be `n_bins * width`? Or do you divide the counts by `h`, and not by `width`?"
    )
    yield Mistake(truth * np.sqrt(len(h.counts) / 2), narrow, name="width-as-bandwidth")
    wide = "Your variance is half of the right one. Does your `h` span both sides, and not one?"
    yield Mistake(truth / np.sqrt(2), wide, name="both-sides-as-bandwidth")
    heights, factor = h.heights() / h.width, 4.8 / h.bins.bandwidth
    brackets = "Your 4.8 / h multiplies only one of the two terms. Put brackets round their sum."
    for factors in ([factor, 1], [1, factor]):
        yield Mistake(np.sqrt(np.sum(factors / heights)), brackets, name="brackets")
    summed = "You take 1 over the sum of the heights. Take 1 over each, and then add."
    yield Mistake(np.sqrt(factor / heights.sum()), summed, name="heights-summed")


def _expect_theta(answer: Answer, h: Histogram) -> float:
    n_bins = len(h.counts) // 2
    with case(f"With a cutoff of {h.bins.cutoff:g}, and {n_bins} bins of width {h.width:g} a side"):
        theta, se = answer.numbers(h.x, h.bins.cutoff, h.width, n_bins, names=("theta", "se"))
        expect_close(
            theta,
            _theta(h.heights()),
            "for `theta`",
            mistakes=_theta_mistakes(h),
            otherwise=f"Are your counts {h.counts.tolist()}? Do you read both lines at the cutoff?",
            atol=1e-5,
        )
    return float(se)


@chapter.exercise(points=3)
def check_density_test(answer: Answer, rng: Generator) -> Steps:
    piled = rng.integers(6, 11, 8) + [12, 10, 7, 2, 28, 12, 6, 9]
    gapped = (rng.integers(15, 25, 12) + np.repeat([12, 0], 6)) * (np.arange(12) != 9)
    cases = [_histogram(rng, 60, 2.5, piled), _histogram(rng, -1.5, 0.25, gapped)]
    ses = [_expect_theta(answer, h) for h in cases]
    yield Earned(1.5, "Your estimate is the jump in the logarithm of the histogram's height.")

    for h, se in zip(cases, ses):
        # The bandwidth times a height is the number of rows that a flat histogram would hold.
        truth = float(np.linalg.norm((len(h.counts) / 2 * h.heights() / 4.8) ** -0.5))
        mistakes = _se_mistakes(h, truth)
        ask = "Are both heights in rows per unit of `x`? Do you take the square root?"
        setting = f"For `se`, with bins of width {h.width:g}"
        expect_close(se, truth, setting, mistakes=mistakes, otherwise=ask, atol=1e-5)
    yield Earned(1, "Your standard error is McCrary's.")

    h = _histogram(rng, 50, 2, piled)

    def is_right(x: Array) -> bool:
        return passes(_expect_theta, answer, replace(h, x=x))

    with diagnosed(
        "Your code is right until a row lies exactly on an edge. Every bin includes its left edge "
        "and not its right, but `np.histogram` includes both in its last bin, and `pd.cut` "
        "includes the right edge unless told otherwise.",
        name="rows-on-edges",
        when=lambda _: is_right(h.x + 0.5) and not is_right(1.0 * h.x),
    ):
        _expect_theta(answer, h)
    yield Earned(0.5, "Rows on the edges of bins are counted where they should be.")
