"""The simulation that puts a standard error on trial."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    expect_close,
    expect_uses_rng,
)
from simfirst.exercises.ch03 import chapter
from simfirst.exercises.ch03.worlds import ONE_EACH


@dataclass
class Trial:
    """Worlds built so that each estimate lies a known number of standard errors off."""

    truth: Array
    distances: list[Array] = field(default_factory=list)
    ses: list[Array] = field(default_factory=list)
    se_calls: int = 0

    def draw(self, rng: Generator) -> tuple[Array, Array]:
        k = len(self.truth)
        X = np.column_stack([np.ones(20), rng.normal(size=(20, k - 1))])
        X[-1] = X[0]
        distance = rng.normal(size=k) * np.linspace(1.2, 3, k)
        distance[np.abs(np.abs(distance) - 1.96) < 0.005] = 0  # Rounding must not decide.
        if len(self.distances) % 5 == 4:  # Near misses and near hits tell 1.96 from 2 or 1.9.
            distance[:2] = np.sign(distance[0] + 1e-9) * np.array([1.98, 1.94])
        self.distances.append(distance)
        self.ses.append(np.exp(X[0]) / 5)
        residuals = np.r_[1, np.zeros(18), -1]  # On two equal rows, they leave the fit as it is.
        return X, X @ (self.truth + distance * self.ses[-1]) + residuals

    def se(self, X: Array, y: Array) -> Array:
        """A made-up standard error that differs from world to world, and needs the residuals."""
        if np.ndim(X) != 2 or np.size(y) != len(X):
            raise NotYet(
                f"You give `se` arguments of the shapes `{np.shape(X)}` and `{np.shape(y)}`. It "
                "takes a world's `X` and then its `y`, as `draw` returns them.",
                name="se-arguments",
            )
        self.se_calls += 1
        first, *_, last = np.ravel(y)
        return np.exp(np.asarray(X)[0]) / 5 * abs(first - last) / 2

    def run(self, answer: Answer, rng: Generator, n_sims: int) -> Array:
        arguments = self.draw, self.se, self.truth, rng, n_sims
        return answer.array(*arguments, shape=self.truth.shape, hint=ONE_EACH)


def _mistakes(trial: Trial) -> Iterator[Mistake]:
    distances, ses = np.array(trial.distances), np.array(trial.ses)
    size, n_sims = np.abs(distances), len(distances)
    hits = size < 1.96
    yield Mistake((~hits).mean(axis=0), "That is how often the interval misses.", 1, name="misses")
    yield Mistake(hits.sum(axis=0), "Those are counts. Divide by `n_sims`.", 1, name="counts")
    one = "Your interval is ±1 standard error. It should be ±1.96."
    yield Mistake(np.mean(size < 1, axis=0), one, name="one-se")
    for width in (1.645, 2, 2.1):  # For 90%, by the rule of thumb, and from a t distribution.
        near = f"Your interval is about ±{width} standard errors. It should be ±1.96."
        yield Mistake(np.mean(size < width, axis=0), near, 1, name="other-width")
    for side in (distances, -distances):
        ends = "You test only one end of the interval. Test both ends."
        yield Mistake(np.mean(side < 1.96, axis=0), ends, name="one-end")
    always = (
        "Every interval of yours covers. Do you test `truth`, or the interval's own centre? Do "
        "you require both ends to hold, or only one of them?"
    )
    yield Mistake(1, always, name="always-covers")
    together = "You count a hit only when all the intervals cover. Count each coefficient's own."
    yield Mistake(hits.all(axis=1).mean(), together, name="all-at-once")
    last = "Only your last world counts. Do you add to the count, or overwrite it?"
    yield Mistake(hits[-1] / n_sims, last, name="last-world-only")
    root = "You divide the standard errors by √n. What `se` returns needs no dividing."
    yield Mistake(np.mean(size < 1.96 / np.sqrt(20), axis=0), root, name="se-over-root-n")
    squared = "You square the standard errors. The interval is ±1.96 times what `se` returns."
    yield Mistake(np.mean(size < 1.96 * ses, axis=0), squared, name="se-squared")
    zero = "You test whether each interval holds 0. Test whether it holds `truth`."
    yield Mistake(np.mean(abs(trial.truth / ses + distances) < 1.96, 0), zero, name="covers-zero")


@chapter.exercise(points=2)
def check_coverage(answer: Answer, rng: Generator) -> Steps:
    # A share of a prime number of worlds never looks as if it had been rounded.
    for truth, n_sims in [(rng.uniform(1, 3, 3), 61), (rng.integers(1, 4, 2), 101)]:
        trial = Trial(truth)
        seen, n_draws = trial.run(answer, rng, n_sims), len(trial.distances)
        if not n_sims <= n_draws <= n_sims + 1:  # One more may serve to learn the shape.
            raise NotYet(
                f"Asked for {n_sims} simulations, you call `draw` {n_draws} time(s). Each "
                "simulation needs one fresh world, for both its estimate and its standard error.",
                name="draw-count",
            )
        if trial.se_calls < n_sims:
            raise NotYet(
                f"In {n_sims} simulations, you call the argument `se` {trial.se_calls} time(s). "
                "It is the one on trial, and each world has standard errors of its own.",
                name="se-count",
            )
        hits = np.abs(trial.distances) < 1.96
        shares = [worlds.mean(axis=0) for worlds in (hits[-n_sims:], hits[:n_sims], hits)]
        expect_close(
            seen,
            min(shares, key=lambda share: np.abs(share - seen).max()),
            f"Over {n_sims} worlds",
            mistakes=_mistakes(trial),
            otherwise="Does each world have its own estimate and its own `se(X, y)`? Does the "
            "interval reach 1.96 of those to each side?",
        )
    yield Earned(1.5, "You count, for each coefficient, how often its interval holds the truth.")

    def worlds_drawn(generator: Generator) -> list[Array]:
        # Two shares can agree by chance, but two sets of worlds can't.
        trial = Trial(truth)
        trial.run(answer, generator, 3)
        return trial.distances

    expect_uses_rng(worlds_drawn, rng)
    yield Earned(0.5, "A seed fixes your result.")
