"""The weight of each effect in two-way fixed effects, found by planting one effect at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from simfirst.checks import Answer, Array, Earned, Mistake, Steps, case, expect_close
from simfirst.exercises.ch09b import chapter
from simfirst.exercises.ch09b.groups import NEVER


def _dummies(shape: tuple[int, ...]) -> list[Array]:
    return [np.eye(n)[index.ravel()] for n, index in zip(shape, np.indices(shape))]


def _responses(law: Array, *dummies: Array) -> Array:
    """For each cell, the law's coefficient when the outcome is 1 there and 0 elsewhere."""
    X = np.column_stack([law.ravel(), *(dummies or _dummies(law.shape))])
    return np.linalg.lstsq(X, np.eye(law.size), rcond=1e-9)[0][0].reshape(law.shape)


def _mistakes(law: Array, never: Array) -> Iterator[Mistake]:
    def scaled(table: Array) -> Array:
        return table / (table.sum() or 1)

    every_cell = _responses(law)
    truth, (units, periods) = law * every_cell, _dummies(law.shape)
    untreated = "Your untreated cells have weights too. They hold no effect, so set them to 0."
    yield Mistake(every_cell, untreated, 1, name="untreated-cells-kept")
    unscaled = "Those are the residuals themselves. Divide by their sum over the treated cells."
    yield Mistake(truth / np.sum(every_cell**2), unscaled, 0.5, name="not-scaled")
    counted = "You divide by the number of treated cells. Divide by the sum of their residuals."
    yield Mistake(truth / np.sum(every_cell**2) / law.sum(), counted, name="over-the-count")
    alike = "You give every treated cell the same weight. The regression does not."
    yield Mistake(scaled(law), alike, name="equal-weights")
    for kind, dummies in [("unit", units), ("period", periods)]:
        one_way = (
            f"Those are the weights with only the {kind} means removed. Remove both kinds. Does "
            "each mean have its own `axis`?"
        )
        yield Mistake(law * _responses(law, dummies), one_way, name="one-way")
    twice = "You subtract the overall mean twice: once in the unit means, once in the period means."
    yield Mistake(
        scaled(law * (every_cell / np.sum(every_cell**2) - law.mean())),
        twice,
        name="overall-mean-twice",
    )
    for positive in (np.abs(truth), np.maximum(truth, 0), truth**2):
        signs = "You make every weight positive or zero. Keep the residuals as they are."
        yield Mistake(scaled(positive), signs, name="signs-lost")
    late = law & np.roll(law, 1, axis=1) & (np.arange(law.shape[1]) > 0)
    starts_late = "Your treatment starts a period late. Column `start[i]` is already treated."
    yield Mistake(late * _responses(late), starts_late, name="starts-late")
    for columns in (True, np.arange(law.shape[1]) == law.shape[1] - 1):
        more = law | never[:, None] & columns
        dated = "You read a `start` of −1 as a date. It marks a unit that is never treated."
        yield Mistake(more * _responses(more), dated, name="never-as-date")
    if never.any():
        adopters = np.zeros(law.shape)
        adopters[~never] = law[~never] * _responses(law[~never])
        dropped = "Those are the weights without the never-treated units, which are controls too."
        yield Mistake(adopters, dropped, name="never-treated-dropped")


@chapter.exercise(points=2)
def check_effect_weights(answer: Answer, rng: Generator) -> Steps:
    designs = [
        ([NEVER, 1, 1, rng.integers(4, 6), 4], 7),
        ([NEVER, NEVER, 1, 2, 2, 5], 6),
        ([1, 2, 2, 4, 4, 4, rng.integers(5, 8)], 9),
        ([NEVER, NEVER, 1], 2),
    ]
    for dates, n_periods in designs:
        start = rng.permutation(dates)
        law = np.array([np.isin(start, range(t + 1)) for t in range(n_periods)]).T
        with case(f"With starts {start.tolist()} and {n_periods} periods"):
            expect_close(
                answer.array(start, n_periods, shape=law.shape, hint="Each unit is a row."),
                law * _responses(law),
                mistakes=_mistakes(law, start == NEVER),
                otherwise="Does each row and each column of your residuals sum to zero? Do your "
                "weights sum to one?",
            )
    yield Earned(2, "Each weight is what an effect of 1 in that cell adds to the coefficient.")
