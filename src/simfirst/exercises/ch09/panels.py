"""Two-way fixed effects, in balanced panels and in panels with gaps."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Routine,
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
from simfirst.exercises.ch09.worlds import EFFECT, indicators, ranks, slope, unrelated

# A plain regression is allowed on columns that the student has made.
READY_MADE = (
    Routine("a panel estimator (such as `PanelOLS`)", "linearmodels.panel.*", "*.iv.absorbing.*"),
    Routine("a model made from a formula (such as `smf.ols`)", "*models.*.from_formula"),
)
# For showing a wrong answer's bias. Few, because an answer may demean a thousand times over.
N_WORLDS = 20


def _panel(n_units: int, n_periods: int, *, gaps: bool) -> tuple[Array, Array, Array, Array]:
    """`(background, d, unit, period)`, shuffled. `d` rises with both kinds of fixed effect."""
    # Only the outcome differs between students. An answer with a redundant 0/1 column works or
    # fails by rounding, and so must meet the same columns in grading as it did at home.
    rng = np.random.default_rng([n_units, n_periods])
    i, t = np.indices((n_units, n_periods)).reshape(2, -1)
    if gaps:  # Each unit misses a stretch at one end, but always overlaps the others.
        missed = rng.permutation(np.resize(np.arange(-2, 3), n_units))[i]
        kept = (t >= missed) & (t < n_periods + missed)
        i, t = i[kept], t[kept]
    order = rng.permutation(len(i))
    i, t = i[order], t[order]
    level = rng.permutation(np.linspace(-2, 2, n_units))[i]
    boom = (np.linspace(0, 3, n_periods) + rng.normal(0, 0.3, n_periods))[t]
    d = (2 + level + boom + rng.normal(size=len(i))).round(2)
    labels = 100 + rng.choice(900, n_units, replace=False)
    return 10 + 3 * level + 4 * boom, d, labels[i], 1990 + 2 * t


def _bias(answer: Answer, rng: Generator, gaps: bool) -> None:
    background, d, unit, period = _panel(10, 5, gaps=gaps)
    worlds = background + EFFECT * d + rng.normal(size=(N_WORLDS, len(d)))
    results = answer.each((y, d, unit, period) for y in worlds)
    sd = 1 / float(np.linalg.norm(unrelated(d, indicators(unit), indicators(period))))
    kind = "with gaps in the panel" if gaps else "with a balanced panel"
    expect_unbiased(np.array([as_number(result) for result in results]), EFFECT, sd, kind)


def _mistakes(effect: float, y: Array, d: Array, unit: Array, period: Array) -> Iterator[Mistake]:
    units, periods = indicators(unit)[:, 1:], indicators(period)[:, 1:]
    within = np.sum(unrelated(d, indicators(unit), periods) ** 2)
    pooled = "That is pooled OLS, which leaves both back doors open."
    yield Mistake(slope(y, d), pooled, name="pooled-ols")
    booms = "You have unit effects only, so the booms still confound."
    yield Mistake(slope(y, d, units), booms, name="units-only")
    levels = "You have period effects only, so units still differ."
    yield Mistake(slope(y, d, periods), levels, name="periods-only")
    number = "You treat a label as a number. Each unit and period needs an intercept of its own."
    for controls in [(unit, period), (units, period)]:
        yield Mistake(slope(y, d, *controls), number, name="label-as-number")
    yield Mistake(
        slope(y, d, units, periods, constant=0),
        "You leave out a unit's column and a period's, and have no constant, so your regression "
        "is one intercept short. Keep one of them, or add a constant.",
        name="intercept-short",
    )
    half = "You take the fixed effects out of `y` but not out of `d`."
    for squares in (len(d) * d.var(), d @ d):
        yield Mistake(effect * within / squares, half, name="d-not-demeaned")
    yield Mistake(
        (effect * within + d.sum() * y.mean()) / (within + d.sum() * d.mean()),
        "You subtract both kinds of mean at once, so the overall mean goes twice. Add it back.",
        name="overall-mean-twice",
    )
    y_squares = np.sum(unrelated(y, indicators(unit), periods) ** 2)
    backwards = "That is `d` on `y`. We regress `y` on `d`."
    yield Mistake(effect * within / y_squares, backwards, name="d-on-y")
    other = "That is an intercept, not the coefficient of `d`. In which column did you put `d`?"
    for kept in (slice(1, None), slice(-1)):
        dummies = [indicators(labels)[:, kept] for labels in (unit, period)]
        X = np.column_stack([np.ones(len(d)), *dummies])
        for value in np.linalg.lstsq(X, y - effect * d, rcond=None)[0][[0, 1, -1]]:
            yield Mistake(value, other, name="other-coefficient")
    filled = np.zeros((2, len(set(unit)), len(set(period))))
    filled[:, ranks(unit), ranks(period)] = y, d
    rows, columns = (indicators(index.ravel())[:, 1:] for index in np.indices(filled[0].shape))
    zeros = "You fill the gaps with zeros, which then count as data. Use only the rows that exist."
    value = slope(filled[0].ravel(), filled[1].ravel(), rows, columns)
    yield Mistake(value, zeros, name="gaps-as-zeros")


def _expect_effect(answer: Answer, effect: float, *columns: Array) -> None:
    y, d, unit, period = columns
    with case(f"With {len(set(unit))} units, {len(set(period))} periods and {len(y)} rows"):
        expect_close(
            answer.number(*columns, hint="Return only the coefficient of `d`."),
            effect,
            mistakes=_mistakes(effect, *columns),
            otherwise="Does every unit and every period have its intercept? Is a 0/1 column "
            "redundant? Do you return the coefficient of `d`, and not another?",
            rtol=0,
            atol=1e-4,
        )


def _expect_panel(
    answer: Answer, rng: Generator, size: tuple[int, int], gaps: bool, binary: bool
) -> None:
    background, d, unit, period = _panel(*size, gaps=gaps)
    effect = rng.uniform(1, 2)
    if binary:  # Integers, which an answer may truncate by writing into a copy.
        d, effect = (d > np.median(d)).astype(int), -effect
    noise = unrelated(rng.normal(size=len(d)), d, indicators(unit), indicators(period))
    y, rows = background + effect * d + noise, np.lexsort([period, unit])
    expect = partial(_expect_effect, answer, effect)
    with (
        diagnosed(
            "Your answer works only when the panel is balanced. Do you take out each kind of mean "
            "just once? With gaps, taking out the period means disturbs the unit means. Or do "
            "you drop the units that miss a period? Their other rows count too.",
            name="balanced-only",
            when=lambda failure: gaps and not failure.suspects,  # The balanced ones have passed.
        ),
        diagnosed(
            "Your code is right only when the rows are sorted. They may come in any order.",
            name="sorted-rows-only",
            when=lambda _: passes(expect, y[rows], d[rows], unit[rows], period[rows]),
        ),
        diagnosed(
            "Your code is right only when the labels are 0, 1, 2 and so on. They may be any "
            "integers: use the labels that occur.",
            name="consecutive-labels",
            when=lambda _: passes(expect, y, d, ranks(unit), ranks(period)),
        ),
        diagnosed(
            "Your code is right when `d` holds floats, but not when it holds integers. A copy of "
            "an integer array can't hold fractions. Do you convert it to floats?",
            name="integer-treatment",
            when=lambda _: d.dtype.kind == "i" and passes(expect, y, 1.0 * d, unit, period),
        ),
    ):
        expect(y, d, unit, period)


@chapter.exercise(points=3, banned=READY_MADE, integers=[0, 1])
def check_fixed_effects(answer: Answer, rng: Generator) -> Steps:
    for gaps, kind in [(False, "balanced panels"), (True, "panels with gaps too")]:
        with illustrated_by(partial(_bias, answer, rng, gaps)):
            for size, binary in [((6, 5), False), ((9, 7), True), ((25, 6), False)]:
                _expect_panel(answer, rng, size, gaps, binary)
        yield Earned(1.5, f"You find the planted effect in {kind}.")
