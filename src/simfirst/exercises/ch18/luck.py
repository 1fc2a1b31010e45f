"""The bootstrap of the best fund. The calls of `fit` tell the check which months were drawn."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import Generator
from statsmodels.regression.linear_model import OLS

from simfirst.checks import (
    BOOTSTRAP,
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    case,
    diagnosed,
    expect_close,
    expect_fair_resamples,
    expect_uses_rng,
    histogram,
    row_counts,
)
from simfirst.exercises.ch18 import chapter


def _fit(Y: Array, X: Array) -> tuple[Array, Array]:
    fit = OLS(Y, np.column_stack([np.ones(len(X)), X]), hasconst=True).fit()
    noise = np.std(fit.resid, axis=0, ddof=X.shape[1] + 1)
    return fit.params[0], noise * np.sqrt(fit.normalized_cov_params[0, 0])


@dataclass
class Funds:
    """Funds whose fitted alphas are known exactly, and the tables that `fit` was called with."""

    X: Array
    alphas: Array
    without_skill: Array
    calls: list[tuple[Array, Array]] = field(default_factory=list)

    @property
    def Y(self) -> Array:
        return self.without_skill + self.alphas

    def fit(self, Y: Any, X: Any) -> tuple[Array, Array]:
        Y, X = np.asarray(Y, dtype=float), np.asarray(X, dtype=float)
        if X.shape[1:] != self.X.shape[1:]:
            hint = "The returns come first, and `fit` adds the constant itself."
            if X.ndim < 2:
                hint = "Do you draw a single month, where a resample needs a row for each of n?"
            raise NotYet(
                f"You call `fit` with factors of shape `{X.shape}`; expected `{self.X.shape}`. "
                + hint,
                name="factors-shape",
            )
        self.calls.append((Y, X))
        return _fit(Y, X)

    def run(self, answer: Answer, rng: Generator, n_boot: int) -> Array:
        self.calls.clear()
        hint = "Return one number for each resample: the largest t among the funds."
        return answer.array(self.Y, self.X, self.fit, rng, n_boot, shape=(n_boot,), hint=hint)

    def drawn(self) -> list[Array]:
        """The factors of each different resample, in order. The data themselves are not one."""
        return [*{X.tobytes(): X for _, X in self.calls if not np.array_equal(X, self.X)}.values()]

    def resamples(self) -> Array:
        """How often each different resample holds each month."""
        return np.array([row_counts(X, self.X) for X in self.drawn()])

    def are_nested(self, _: NotYet) -> bool:
        months = [set(map(tuple, X)) for X in self.drawn()]
        shrinks = len(months) > 3 and months[0] > months[-1]
        return shrinks and all(earlier >= later for earlier, later in pairwise(months))

    def are_torn_apart(self, _: NotYet) -> bool:
        return any(len(np.unique(Y, axis=0)) != len(np.unique(X, axis=0)) for Y, X in self.calls)


def _funds(rng: Generator, n: int, k: int, m: int) -> Funds:
    # Distinct quarters, so that a month can be recognised even in single precision.
    X = rng.choice(np.arange(-20, 37), size=(n, k), replace=False) / 4
    noise = (rng.normal(size=(n, m)) + 0.5 * rng.normal(size=(n, 1))) * np.geomspace(0.5, 4, m)
    noise = OLS(noise, np.column_stack([np.ones(n), X])).fit().resid
    return Funds(X, rng.uniform(1, 2, m), X @ rng.uniform(0.5, 1.5, (k, m)) + noise)


def _expect_resamples(counts: Array, n_boot: int, m: int) -> None:
    if len(counts) == 0:
        raise NotYet(
            "You never call the argument `fit` with resampled factors. A month's factors must "
            "travel with that month's returns, and every resample goes through `fit`.",
            name="factors-not-resampled",
        )
    if len(counts) > 1 and not counts[:, m:].any():
        raise NotYet(
            f"With {m} funds and {counts.shape[1]} months, you draw only from the first {m} "
            "months. Do you take the number of months from the columns of `Y`?",
            name="first-months-only",
        )
    if len(counts) == 1 or len(counts) >= 50:
        expect_fair_resamples(counts, "month")
    seen = f"Asked for {n_boot} resamples, you fit {len(counts)} different ones."
    if len(counts) == m * n_boot:
        raise NotYet(
            seen,
            diagnosis="You draw months for each fund apart. Funds share their good and bad "
            "months, and separate draws count them as independent tries. Draw once for all.",
            name="months-for-each-fund",
        )
    if len(counts) != n_boot:
        raise NotYet(seen, otherwise="Does each round draw once, from the data as they were given?")


def _mistakes(funds: Funds, alphas: Array, ses: Array) -> Iterator[Mistake]:
    """`alphas` and `ses` are those of the funds without skill, one row for each resample."""
    t, rounds = alphas / ses, np.arange(len(alphas))
    first_ses = _fit(funds.Y, funds.X)[1]

    def best(scores: Array) -> Array:
        return np.sort(scores.max(axis=1))

    yield Mistake(
        best(t + funds.alphas / ses),
        "Your funds still have their alphas, so these are not worlds without skill. Take each "
        "fund's alpha off its returns, and resample what is left.",
        name="skill-left-in",
    )
    yield Mistake(
        best(t + (funds.alphas - funds.Y.mean(axis=0)) / ses),
        "You take off each fund's mean return, and with it the factors' reward. That leaves a "
        "negative alpha. Take off the alpha alone.",
        name="mean-taken-off",
    )
    same = "You take the average alpha off every fund. Each fund should lose its own."
    yield Mistake(best(t + (funds.alphas - funds.alphas.mean()) / ses), same, name="average-alpha")
    added = "Your funds have twice their alphas. Do you add the alphas, where you should subtract?"
    yield Mistake(best(t + 2 * funds.alphas / ses), added, name="alphas-added")
    again = "You take the alphas off again in every round. Do it once, before the loop."
    yield Mistake(best(t - rounds[:, None] * funds.alphas / ses), again, name="alphas-off-again")
    sign = "You take absolute values. A fund far below zero is no winner: keep the sign."
    yield Mistake(best(np.abs(t)), sign, 1.5, name="absolute-t")
    divide = "Those are alphas. Divide each by its standard error."
    yield Mistake(best(alphas), divide, 1.5, name="alphas-not-t")
    steadier = "That is the t of the largest alpha. A steadier fund may have a larger t."
    yield Mistake(np.sort(t[rounds, alphas.argmax(axis=1)]), steadier, 1.5, name="largest-alpha")
    apart = "You take the largest alpha and the largest error apart. Divide first, fund by fund."
    yield Mistake(best(alphas / ses.max(axis=1, keepdims=True)), apart, name="maxima-divided")
    position = "Those are the positions of the best funds, as from `argmax`. Keep the t itself."
    yield Mistake(np.sort(t.argmax(axis=1)), position, name="positions")
    reused = "You reuse the data's standard errors. Each resample has its own."
    yield Mistake(best(alphas / first_ses), reused, 1.5, name="stale-standard-errors")
    yield Mistake(
        np.sort(t[:, (funds.alphas / first_ses).argmax()]),
        "You follow the fund that won in the data. Luck picks a new winner in each resample.",
        name="follows-the-winner",
    )
    average = "That is the average fund. We want the best."
    yield Mistake(np.sort(t.mean(axis=1)), average, name="average-fund")
    zero = "All your results are 0. Do you take off each resample's own alphas, not the data's?"
    yield Mistake(0, zero, name="all-zero")


@chapter.exercise(points=3, banned=[BOOTSTRAP])
def check_best_by_luck(answer: Answer, rng: Generator) -> Steps:
    for n, k, m, n_boot in [(24, 2, 5, 50), (40, 1, 3, 12)]:
        funds = _funds(rng, n, k, m)
        with diagnosed(
            "Each of your resamples holds only months that the one before it held, so fewer and "
            "fewer are left. Do you overwrite `Y` and `X` inside the loop? Draw every resample "
            "from all the months.",
            name="resamples-the-resample",
            when=funds.are_nested,
        ):
            seen = np.sort(funds.run(answer, rng, n_boot))
            counts = funds.resamples()
            _expect_resamples(counts, n_boot, m)
        fits = [_fit(funds.without_skill.repeat(c, 0), funds.X.repeat(c, 0)) for c in counts]
        alphas, ses = np.swapaxes(fits, 0, 1)
        expected = np.sort((alphas / ses).max(axis=1))
        with (
            case(picture=histogram(seen, "best t in a resample", expected=expected)),
            diagnosed(
                "The returns and the factors that you pass to `fit` do not repeat the same rows. "
                "Are they from different months? Use one array of row numbers for both tables.",
                name="months-torn-apart",
                when=funds.are_torn_apart,
            ),
        ):
            expect_close(
                seen,
                expected,
                f"With {m} funds, in the months that you drew, and after sorting",
                mistakes=_mistakes(funds, alphas, ses),
                otherwise="Do you take each fund's own alpha off, once? Do you keep the largest t?",
                rtol=1e-3,
                atol=1e-3,
            )
    yield Earned(2.5, "Each result is the best t in a world with the same months and no skill.")
    expect_uses_rng(lambda generator: funds.run(answer, generator, 3), rng)
    yield Earned(0.5, "A seed fixes your result.")
