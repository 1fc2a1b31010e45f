"""The percentage error, on forecasts whose relative misses were chosen first."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    Steps,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch15 import chapter


def _size(values: Array) -> float:
    return float(np.linalg.norm(values) / np.sqrt(len(values)))


def _mistakes(percents: Array, actual: Array) -> Iterator[Mistake]:
    truth, items, n = _size(percents), _size(percents * actual / 100), len(actual)
    yield Mistake(truth / 100, "That is a share. Give it in per cent.", 0.5, name="share")
    inside = "You multiply by 100 inside the root. Do it outside."
    yield Mistake(truth / 10, inside, 0.5, name="100-inside-root")
    yield Mistake(truth**2 / 100, "The root is missing.", name="no-root")
    absolute = "That is the mean absolute percentage error. Square, average, then take the root."
    yield Mistake(np.abs(percents).mean(), absolute, name="absolute")
    cancel = "You average before you square, so misses in opposite directions cancel."
    yield Mistake(abs(percents.mean()), cancel, name="squared-last")
    yield Mistake(truth * np.sqrt(n), "You add up the squares. Take their mean.", name="sum")
    yield Mistake(truth / np.sqrt(n), "Divide by n inside the root.", name="n-outside-root")
    yield Mistake(truth * np.sqrt(n / (n - 1)), "The mean divides by n itself.", name="divisor")
    spread = "That is the SD of the percentage errors, which leaves out their mean."
    yield Mistake(percents.std(), spread, name="sd")
    base = "You divide by the forecast. A miss is a share of the actual value."
    yield Mistake(_size(percents / (1 + percents / 100)), base, name="share-of-forecast")
    pooled = "You divide by the mean of the sales. Divide each miss by its own day's sales."
    yield Mistake(100 * items / actual.mean(), pooled, name="share-of-mean")
    for value in (items, 100 * items):
        yield Mistake(value, "You don't divide each miss by its day's sales.", name="in-items")
    logs = "You compare logs, which is close to a percentage only for small misses. Take no logs."
    for one in (0, 1):
        ratios = (one + actual * (1 + percents / 100)) / (one + actual)
        yield Mistake(100 * _size(np.log(ratios)), logs, name="log-errors")


def _closed_mistakes(percents: Array, on_closed: Array) -> Iterator[Mistake]:
    """The first open day has a forecast of zero, and the second has very small sales."""
    perfect = "You count the closed days as perfect forecasts. Leave them out of the mean."
    yield Mistake(_size(np.r_[percents, 0 * on_closed]), perfect, name="closed-days-perfect")
    ones = "You put 1 in place of a closed day's sales. Leave that day out."
    for minus in (0, 1):
        yield Mistake(_size(np.r_[percents, 100 * (on_closed - minus)]), ones, name="zero-as-one")
    zero = "You leave out a day whose forecast is zero. Only the actual value decides."
    yield Mistake(_size(percents[1:]), zero, name="zero-forecast-dropped")
    small = "Any day with sales counts, however small they are."
    yield Mistake(_size(np.delete(percents, 1)), small, name="small-sales-dropped")


@chapter.exercise(points=2)
def check_rmspe(answer: Answer, rng: Generator) -> Steps:
    for n, kind in [(5, int), (40, float)]:
        hundreds = rng.integers(1, 10, n)
        # Misses of both signs and of unlike sizes keep the rival formulas far apart.
        percents = np.r_[rng.integers([-20, 70], [-5, 95]), rng.integers(5, 50, n - 2)]
        expect_close(
            answer.number(100 * hundreds, (hundreds * (100 + percents)).astype(kind)),
            _size(percents),
            f"For {n} days, none of them zero",
            mistakes=_mistakes(percents, 100 * hundreds),
            otherwise="Is each miss a percentage of its own day's actual value?",
            rtol=1e-4,
        )
    yield Earned(1, "Your RMSPE is right on days with sales.")
    percents = np.r_[-100, 80, rng.integers(-30, 40, 4)]
    on_closed, order = rng.integers(20, 90, 2), rng.permutation(8)
    actual = np.r_[200, 0.5, 100 * rng.integers(1, 10, 4), 0, 0][order]
    forecast = actual * np.r_[100 + percents, 0, 0][order] / 100 + np.r_[[0] * 6, on_closed][order]

    def expect_rmspe(rows: Array) -> None:
        expect_close(
            answer.number(actual[rows], forecast[rows]),
            _size(percents),
            mistakes=_closed_mistakes(percents, on_closed),
            otherwise="Do you leave out the days whose actual value is zero, and no others?",
            rtol=1e-4,
        )

    with (
        case("With 2 closed days among 8"),
        diagnosed(
            "Closed days make your result huge or undefined. A miss can't be a percentage of zero, "
            "and adding a small number does not help. Leave those days out.",
            name="divides-by-zero",
            when=lambda failure: (
                (failure.cause is Cause.FORM or (failure.result or 0) > 20_000)
                and passes(expect_rmspe, order < 6)
            ),
        ),
    ):
        expect_rmspe(np.arange(8))
    with case(
        "With two forecasts that are exactly right, one of them for a closed day",
        otherwise="Do you choose the days by their actual values, before you divide?",
    ):
        seen = answer.number(np.r_[actual, 300, 0], np.r_[forecast, 300, 0])
        expect_close(seen, _size(np.r_[percents, 0]), rtol=1e-4)
    yield Earned(1, "You leave out the days with no sales.")
