"""Local lines with triangular weights: the jump, and the weight that it gives to each row."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    as_array,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch09c import chapter
from simfirst.exercises.ch09c.designs import SQUARED, UNIFORM, Design, coefficient, scattered, whole

AT_CUTOFF = "A row exactly at the cutoff is treated. It belongs to the upper side, and only there."
INTEGERS = (
    "Your code is right for floats, but not for the same numbers as integers. An array made by "
    "`np.zeros_like(x)`, for one, can't hold a fraction if `x` holds integers."
)


def _kernel_mistakes(design: Design, y: Array, degree: int = 1) -> Iterator[Mistake]:
    jump, tent, size = partial(design.jump, y, degree=degree), design.tent, np.abs(design.u)
    for window in (size <= 1, size < 1):
        yield Mistake(jump(1.0 * window), UNIFORM, 0.5, name="uniform-weights")
    for squares in (tent**2, (1 - size) ** 2):
        yield Mistake(jump(squares), SQUARED, 1, name="weights-squared")
    rooted = (
        "Your weights act as the square roots of the triangular ones. statsmodels, scikit-learn "
        "and the formula X'KX take the weights as they are."
    )
    yield Mistake(jump(np.sqrt(tent)), rooted, 1, name="weights-rooted")
    curved = "That is the Epanechnikov kernel, 1 − u². The triangular kernel is 1 − |u|."
    yield Mistake(jump(tent * (1 + size)), curved, 0.5, name="epanechnikov")
    signed = "Your weights grow below the cutoff. They need the absolute value of the distance."
    for kept in (size < 1, design.u < 1):
        yield Mistake(jump((1 - design.u) * kept), signed, name="no-absolute-value")
    half = "Your weights reach zero at half of the bandwidth. It extends in full to each side."
    yield Mistake(jump(np.maximum(2 * tent - 1, 0)), half, name="half-bandwidth")
    far = "Your weights grow with the distance. The rows nearest to the cutoff should count most."
    yield Mistake(jump(size * (size < 1)), far, name="weights-reversed")
    for rows in (size < 1, size >= 0):
        yield Mistake(
            design.jump((tent * y.T).T, 1.0 * rows, degree),
            "Your weights multiply `y` alone, and the fit is unweighted. They belong on the "
            "squared residuals, which puts them in X'KX as well as in X'Ky.",
            name="outcome-weighted",
        )
    if (on_cutoff := size == 0).any():
        lower = replace(design, cutoff=design.cutoff + 1e-9).jump(y, degree=degree)
        neither = jump(tent * ~on_cutoff)
        both = lower + jump() - neither
        for wrong in (lower, neither, both):
            yield Mistake(wrong, AT_CUTOFF, name="cutoff-rows")


def _jump_mistakes(design: Design, y: Array, truth: float) -> Iterator[Mistake]:
    above, slope_change, one, u = design.columns()
    fit = partial(coefficient, y, weights=design.tent)
    sign = "You take the upper side from the lower. The jump is treated minus untreated."
    yield Mistake(-truth, sign, 1, name="left-minus-right")
    means = "You compare the two sides' means, which counts the slope as part of the jump."
    for weights in (design.tent, 1.0 * (design.tent > 0)):
        yield Mistake(design.jump(y, weights, degree=0), means, name="local-means")
    shared = "You force one slope on both sides. Each side needs its own."
    yield Mistake(fit([above, one, u]), shared, 0.5, name="one-slope")
    far = "You read the lines at x = 0. Measure `x` from the cutoff before you fit them."
    yield Mistake(fit([above, above * design.x, one, u]), far, 0.5, name="not-centred")
    twice = "You measure `x` from the cutoff, and still read the lines at `cutoff`. It is now at 0."
    beyond = above * (design.x - 2 * design.cutoff)
    yield Mistake(fit([above, beyond, one, u]), twice, name="centred-twice")
    single = (
        "That is one line's height at the cutoff. Which coefficient is the gap between the two?"
    )
    for side in (above, 1 - above):
        yield Mistake(fit([one, side, slope_change, u]), single, name="one-height")
    slopes = [fit([u * side, u * (1 - side)]) / design.bandwidth for side in (above, 1 - above)]
    origin = "Your lines have no intercept, so you compare two slopes. Add a constant to each."
    yield Mistake(slopes[0] - slopes[1], origin, name="no-constant")
    kink = "That is the difference between the slopes. We want the heights at the cutoff."
    yield Mistake(fit([slope_change, above, one, u]) / design.bandwidth, kink, name="slopes")
    yield from _kernel_mistakes(design, y)


def _expect_jump(answer: Answer, design: Design, y: Array, truth: float) -> None:
    expect_close(
        answer.number(design.x, y, design.cutoff, design.bandwidth),
        truth,
        mistakes=_jump_mistakes(design, y, truth),
        otherwise="Is a row's weight 1 at the cutoff, and 0 from one bandwidth away? Do you read "
        "both lines at the cutoff?",
        atol=1e-3,
    )


def _expect_planted(answer: Answer, rng: Generator, design: Design, sign: int) -> None:
    truth, inside = sign * rng.uniform(1.5, 3), design.tent > 0
    y = design.background + truth * design.above + design.harmless(rng.normal(0, 4, len(inside)))
    trimmed = replace(design, x=design.x[inside])
    with (
        diagnosed(
            "Your code is right only if every row is within the bandwidth. Beyond it, "
            "1 − distance / bandwidth is negative, but the weight must be zero.",
            name="rows-outside",
            when=lambda _: passes(_expect_jump, answer, trimmed, y[inside], truth),
            credit=1,
        ),
        case(design.setting),
    ):
        _expect_jump(answer, design, y, truth)


def _expect_integers(answer: Answer, design: Design, y: Array) -> None:
    truth, floats = design.jump(y), replace(design, x=1.0 * design.x)
    with (
        diagnosed(
            INTEGERS,
            name="integers",
            when=lambda _: passes(_expect_jump, answer, floats, 1.0 * y, truth),
        ),
        case(f"{design.setting}, and integers in `x` and `y`"),
    ):
        _expect_jump(answer, design, y, truth)


@chapter.exercise(points=3)
def check_local_jump(answer: Answer, rng: Generator) -> Steps:
    for cutoff, bandwidth, n, sign in [(60, 6, 20, 1), (-1.5, 0.4, 45, -1), (0, 2.5, 300, 1)]:
        _expect_planted(answer, rng, scattered(rng, cutoff, bandwidth, n), sign)
    _expect_planted(answer, rng, replace(scattered(rng, 7.5, 2), bandwidth=4.5), -1)
    yield Earned(2, "Your lines find the planted jump, whatever the cutoff and the bandwidth.")

    ties = whole(rng, 50, 5)
    with case("When some rows lie exactly at the cutoff"):
        _expect_planted(answer, rng, replace(ties, x=1.0 * ties.x), 1)
    for design in (ties, replace(ties, cutoff=50.5, bandwidth=4.75)):
        _expect_integers(answer, design, rng.integers(30, size=len(ties.x)))
    yield Earned(1, "They are right with rows at the cutoff, with ties and with integers.")


def _weight_mistakes(design: Design, degree: int) -> Iterator[Mistake]:
    ones, tent, above = np.eye(len(design.x)), design.tent, design.above
    truth = design.jump(ones, degree=degree)
    kernel = "That is the kernel. We want what each row's outcome is multiplied by in the estimate."
    for weights in (tent, tent * (2 * above - 1)):
        yield Mistake(weights, kernel, name="kernel-itself")
    added = "Your weights add the two heights. The height below the cutoff is subtracted."
    yield Mistake(truth * (2 * above - 1), added, 0.5, name="heights-added")
    half = "Your weights are 0 on one side of the cutoff. Do you fill in both sides of one array?"
    for side in (above, 1 - above):
        yield Mistake(truth * side, half, name="one-side")
    nearly = tent.clip(1e-10)
    unweighted = design.jump(ones / nearly, nearly, degree)
    once = "Your kernel is in the inverse alone. It belongs in the X'K that follows, too."
    for rows in (1, tent > 0):
        yield Mistake(unweighted * rows, once, name="kernel-once")
    for other in {0, 1, 2} - {degree}:
        wrong = f"Those are the weights for degree {other}. Use the powers from 0 to `degree`."
        yield Mistake(design.jump(ones, degree=other), wrong, name="other-degree")
    if degree:
        powers = [side * design.x**power for side in (above, 1) for power in range(degree + 1)]
        far = "Your weights read the fits at x = 0. Take powers of the distance from the cutoff."
        yield Mistake(coefficient(ones, powers, tent), far, name="not-centred")
        highest = (
            "Those weights give the jump in the highest power's coefficient. We want the "
            "intercept, which `np.vander` and `np.polyfit` put last by default."
        )
        columns = design.columns(degree)
        last = coefficient(ones, [columns.pop(degree), *columns], tent)
        for unit in (1, design.bandwidth**degree):
            yield Mistake(last / unit, highest, name="highest-power")
        shared = "You fit one curve to both sides, with a step. Each side needs its own powers."
        common = design.columns(degree)[degree + 1 :]
        yield Mistake(coefficient(ones, [above, *common], tent), shared, name="one-slope")
    if degree > 1:
        ends = [side * design.u**power for side in (above, 1) for power in (0, degree)]
        gaps = "You use only the constant and the highest power. Use every power up to `degree`."
        yield Mistake(coefficient(ones, ends, tent), gaps, name="lower-powers-missing")
    yield from _kernel_mistakes(design, ones, degree)


def _expect_weights(answer: Answer, design: Design, degree: int) -> None:
    n = len(design.x)
    short = "You leave out the rows beyond the bandwidth. Keep them, with a weight of 0."
    window = Mistake((np.count_nonzero(design.tent),), short, name="window-only")
    with case(f"{design.setting}, for degree {degree}"):
        result = answer(design.x, design.cutoff, design.bandwidth, degree)
        expect_close(
            as_array(result, (n,), mistakes=[window]),
            design.jump(np.eye(n), degree=degree),  # An outcome of 1 in one row at a time.
            mistakes=_weight_mistakes(design, degree),
            otherwise="Do your weights sum to 1 above the cutoff, and to −1 below it? Are they in "
            "the order of `x`?",
            atol=1e-5,
        )


@chapter.exercise(points=2)
def check_jump_weights(answer: Answer, rng: Generator) -> Steps:
    _expect_weights(answer, scattered(rng, 10, 4), 1)
    yield Earned(1, "Your weights give the jump between local lines, for any outcome.")
    for degree in (2, 0, 3):
        _expect_weights(answer, scattered(rng, -1.5, 0.8, 40), degree)
    ties = whole(rng, 20, 5)
    floats = replace(ties, x=1.0 * ties.x)
    with diagnosed(
        INTEGERS, name="integers", when=lambda _: passes(_expect_weights, answer, floats, 1)
    ):
        _expect_weights(answer, ties, 1)
    yield Earned(1, "They are right for other degrees, and for integers with rows at the cutoff.")
