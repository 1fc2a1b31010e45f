"""Averages over bootstrap resamples, and the error on the rows that each left out."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    as_array,
    case,
    diagnosed,
    expect_close,
    expect_fair_resamples,
    expect_uses_rng,
    passes,
    row_counts,
)
from simfirst.exercises.ch14 import chapter
from simfirst.exercises.ch14.reading import ENSEMBLES

Predict = Callable[[Array], Array]

N, M = 12, 5


def _vote(outcomes: Array, rows: Array) -> Array:
    return outcomes.std() + outcomes.mean() * np.asarray(rows)[:, 1] / 7


def _vote_mistakes(votes: Array) -> Iterator[Mistake]:
    total = votes.sum(axis=0)
    yield Mistake(total, "That is the sum of the models' predictions, not the mean.", name="sum")
    middle = "That is the median of the models' predictions. Bagging takes the mean."
    yield Mistake(np.median(votes, axis=0), middle, name="median")
    for vote in (votes[-1], votes[-1] / len(votes)):
        last = "Only your last model counts. Keep the predictions of each one."
        yield Mistake(vote, last, name="last-model")
    for divisor in (N, M, len(votes) - 1):
        other = "You divide the sum of the predictions by something other than `n_models`."
        yield Mistake(total / divisor, other, name="divisor")


@chapter.exercise(points=2, banned=ENSEMBLES, integers=[1, 2])
def check_bag(answer: Answer, rng: Generator) -> Steps:
    X, X_new = rng.normal(size=(N, 2)).round(2), rng.uniform(1, 9, size=(M, 2)).round(1)
    y = rng.choice(99, N, replace=False) ** 2 / 10
    samples: list[tuple[Array, Array]] = []

    def fit(X: Array, y: Array) -> Predict:
        X, y = np.asarray(X), np.asarray(y)
        if X.ndim != 2 or y.shape != X.shape[:1]:
            raise ValueError(f"`fit` needs shapes (n, p) and (n,), but got {X.shape} and {y.shape}")
        samples.append((X, y))
        return lambda rows: _vote(y, rows)

    def run(generator: Generator, n_models: int, X_new: Array = X_new) -> Array:
        samples.clear()
        result = answer(fit, X, y, X_new, generator, n_models)
        if len(samples) != n_models:
            raise NotYet(
                f"You call `fit` {len(samples)} time(s). Fit each model once, and return only "
                "after the last.",
                name="model-count",
            )
        axis = (
            "You don't return one mean for each row of `X_new`. Do you average along the wrong "
            "axis, or along none in particular? Average over the models, and keep the rows apart."
        )
        shapes = [Mistake(shape, axis, name="wrong-axis") for shape in [(), (n_models,)]]
        shapes += [
            Mistake((N,), "You predict for the training rows, not `X_new`.", name="predicts-x"),
            Mistake((n_models, M), "Average the models' predictions.", name="not-averaged"),
        ]
        return as_array(result, (M,), mistakes=shapes)

    for n_models, rows in [(4, X_new), (1, X_new), (M, X_new.astype(int)), (60, X_new)]:
        with case(f"With `n_models={n_models}`"):
            seen = run(rng, n_models, rows)
            votes = np.array([_vote(outcomes, rows) for _, outcomes in samples])
            expect_close(
                seen,
                votes.mean(axis=0),
                mistakes=_vote_mistakes(votes),
                otherwise="Does every model's prediction for `X_new` count equally?",
            )
    yield Earned(0.5, "You average the models' predictions.")
    table = np.column_stack([y, X])
    expect_fair_resamples(np.array([row_counts(np.c_[b, a], table) for a, b in samples]))
    yield Earned(1, "Each model gets a bootstrap resample of its own.")
    expect_uses_rng(lambda generator: run(generator, 3), rng)
    yield Earned(0.5, "A seed fixes your result.")


class PlantedBag:
    """Trees whose errors on the rows that they never saw average to `misses`, row by row.

    The first `n_unjudged` rows are in every resample.
    """

    def __init__(self, rng: Generator, n_trees: int, n: int, n_unjudged: int = 0) -> None:
        self.unseen = rng.random((n_trees, n)) < 0.5
        self.unseen[rng.integers(n_trees, size=n), range(n)] = True
        self.unseen[:, :n_unjudged] = False
        # With these two rows, every tree sees something and misses something.
        self.unseen[:, -1], self.unseen[:, -2] = np.arange(n_trees) == 0, np.arange(n_trees) > 0
        drawn = [np.resize(np.flatnonzero(~rows), n) for rows in self.unseen]
        self.samples = rng.permuted(drawn, axis=1)
        self.y: Array = rng.integers(5, 20, n)
        self.misses = rng.normal(1, 2, n).round(2)
        wobble = rng.normal(size=(n_trees, n)).round(2) * self.unseen
        wobble[self.unseen.argmax(axis=0), range(n)] -= wobble.sum(axis=0)
        self.training_misses = rng.normal(0, 0.3, n).round(2)
        self.errors = np.where(self.unseen, self.misses + wobble, self.training_misses)
        self.judged = np.arange(n) >= n_unjudged
        self.truth = np.mean(self.misses[self.judged] ** 2)

    def mistakes(self) -> Iterator[Mistake]:
        n, truth, y, share = len(self.y), self.truth, self.y, self.unseen.mean(axis=0)
        if not self.judged.all():
            counted = "Rows that no tree missed are in your count. Leave such rows out of it too."
            yield Mistake(truth * self.judged.mean(), counted, name="unjudged-rows-counted")
            yield Mistake(
                np.mean(np.where(self.judged, self.misses, y) ** 2),
                "You predict 0 for a row that no tree missed. Leave such rows out.",
                name="unjudged-rows-get-zero",
            )
            yield Mistake(
                np.mean(np.where(self.judged, self.misses, self.training_misses) ** 2),
                "Trees that saw a row judge it when no tree missed it. Leave such rows out.",
                name="unjudged-rows-in-bag",
            )
            return
        yield Mistake(truth**0.5, "That is the root. Return the mean square.", 1, name="root")
        yield Mistake(n * truth, "That is the sum of the squares, not their mean.", 1, name="sum")
        absolute = "That is the mean absolute error. Square the errors."
        yield Mistake(np.abs(self.misses).mean(), absolute, name="absolute")
        everyone = "That is the training error: you let every tree vote on every row."
        yield Mistake(np.mean(self.errors.mean(axis=0) ** 2), everyone, name="all-trees-vote")
        inside = "You use the trees that did see each row. Use those that did not."
        yield Mistake(np.mean(self.training_misses[share < 1] ** 2), inside, name="in-bag")
        for axis in (None, 0, 1):
            yield Mistake(
                np.mean(np.ma.array(self.errors**2, mask=~self.unseen).mean(axis=axis)),
                "That is the error of a single tree, not of the forest. Average each row's "
                "predictions first, and square the miss afterwards.",
                name="single-trees",
            )
        yield Mistake(
            np.mean(((y + self.misses) * share - y) ** 2),
            "You divide by the number of all trees. Divide by the number that missed the row.",
            name="divides-by-all-trees",
        )
        yield Mistake(
            np.mean(np.ma.array(self.errors, mask=self.samples == range(n)).mean(axis=0) ** 2),
            "You look for row `i` only at `samples[b, i]`. It may be anywhere in `samples[b]`.",
            name="looks-in-one-place",
        )
        for order in (1, -1):
            lone = self.errors[::order][self.unseen[::order].argmax(axis=0), range(n)]
            one = "Only one tree votes on each row. Average all the trees that missed it."
            yield Mistake(np.mean(lone**2), one, name="one-judge")

    def expect_error(self, answer: Answer) -> None:
        expect_close(
            answer.number(self.y + self.errors, self.samples, self.y),
            self.truth,
            mistakes=self.mistakes,
            otherwise="Does tree `b` vote on row `i` only if `i` is not in `samples[b]`?",
        )


@chapter.exercise(points=2)
def check_oob_error(answer: Answer, rng: Generator) -> Steps:
    for n_trees, n in [(4, 6), (30, 12), (9, 9)]:
        with case(f"With {n_trees} trees and {n} rows"):
            PlantedBag(rng, n_trees, n).expect_error(answer)
    yield Earned(1.5, "Each row is judged by the trees that never saw it.")

    def fails_only_there(failure: NotYet) -> bool:
        control = PlantedBag(rng, 3, 10).expect_error
        return failure.cause is not Cause.WRONG and passes(control, answer)

    with (
        diagnosed(
            "Your code breaks on a row that no tree missed. Leave such rows out of both the sum "
            "and the count.",
            name="unjudged-rows-break",
            when=fails_only_there,
        ),
        case("When 3 of 10 rows are in every resample"),
    ):
        PlantedBag(rng, 3, 10, n_unjudged=3).expect_error(answer)
    # Tree 0 alone judges the last row, and now predicts exactly 0 for it.
    planted = PlantedBag(rng, 5, 10)
    planted.y = planted.y - planted.y[-1] - planted.errors[0, -1]
    with diagnosed(
        "Your error is right for positive predictions, but not when some are zero or negative. Do "
        "you tell from the predictions which trees missed a row? Only `samples` says that.",
        name="needs-positive-predictions",
        when=lambda _: passes(PlantedBag(rng, 5, 10).expect_error, answer),
    ):
        planted.expect_error(answer)
    yield Earned(0.5, "You skip the rows that every tree saw, and no others.")
