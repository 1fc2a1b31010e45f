"""The simulation that measures a test's size and power."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    diagnosed,
    expect_close,
    expect_uses_rng,
    passes,
)
from simfirst.exercises.ch02 import chapter

POWER = Routine("`scipy.stats.power`", "scipy.stats.*.power")


def _rate_mistakes(p: Array, alpha: float) -> Iterator[Mistake]:
    below, on, above = (np.mean(side) for side in (p < alpha, p == alpha, p > alpha))
    strict = "Your comparison is strict. A p-value equal to `alpha` rejects too."
    yield Mistake(below, strict, 1, name="strict")
    for kept in (above, above + on):
        yield Mistake(kept, "That is how often the test does not reject.", 0.5, name="not-rejected")
    yield Mistake((below + on) * len(p), "That is a count. Return a share.", 1, name="count")
    fixed = "You use 0.05, whatever `alpha` says."
    yield Mistake(np.mean(p == 0.05), fixed, 1, name="ignores-alpha")
    halved = "You compare with half of `alpha`. A p-value needs no halving."
    yield Mistake(np.mean(p < alpha / 2), halved, 1, name="alpha-halved")
    added = "You add 1 above and below the line. That belongs to a p-value; return the plain share."
    yield Mistake(((below + on) * len(p) + 1) / (len(p) + 1), added, 1, name="one-added")
    once = "You count only one rejection. Do you write `=+ 1` or `= 1`, where `+= 1` belongs?"
    yield Mistake(1 / len(p), once, name="one-counted")
    average = "That is the average p-value. Compare each one with `alpha`."
    yield Mistake(p.mean(), average, name="average-p")
    yield Mistake(
        0,
        "You count no rejection at all. Do you pass `a` and then `b` to `test`, and add up over "
        "all the worlds? Do you compare with `alpha` itself, not divided by anything?",
        name="never-rejects",
    )
    always = "Your share is 1. Do you compare each p-value with `alpha`, and count only the trues?"
    yield Mistake(1, always, name="always-rejects")
    summed = "You add up the small p-values. Count them: each rejection is worth 1."
    yield Mistake(p[p <= alpha].sum() / len(p), summed, name="p-values-added")


def _expect_only_the_last(answer: Answer, rng: Generator) -> None:
    def rate(*p_values: float) -> float:
        worlds = iter([(np.full(5, p), np.full(8, -p)) for p in p_values])
        return answer.number(lambda rng: next(worlds), lambda a, b, rng: float(a[0]), 0.3, rng, 4)

    expect_close([rate(0.01, 0.01, 0.01, 0.9), rate(0.9, 0.9, 0.9, 0.01)], [0, 1 / 4])


@chapter.exercise(points=2, banned=(POWER,))
def check_rejection_rate(answer: Answer, rng: Generator) -> Steps:
    # Each world carries its own p-value, a multiple of 1/20 that sometimes equals alpha.
    planted: list[float] = []
    drawn: dict[str, list[float]] = {"draw": [], "test": []}

    def draw(rng: Generator) -> tuple[Array, Array]:
        drawn["draw"].append(rng.random())
        planted.append(min(rng.geometric(0.15), 20) / 20)
        return np.full(5, planted[-1]), np.full(8, -planted[-1])

    def test(a: Any, b: Any, rng: Generator) -> float:
        if not isinstance(rng, Generator):
            raise TypeError("the third argument of `test` is the generator")
        drawn["test"].append(rng.random())
        return float(a[0]) if a[0] == -b[0] and a[0] > 0 else 1.0

    for alpha, n_sims in [(0.35, 101), (0.05, 61), (0.1, 47)]:
        planted.clear()
        seen = answer.number(draw, test, alpha, rng, n_sims)
        if len(planted) != n_sims:
            raise NotYet(
                f"Asked for {n_sims} simulations, you call `draw` {len(planted)} time(s). Each "
                "simulation needs one fresh pair of groups, from one call.",
                name="draw-count",
            )
        with diagnosed(
            "Only your last world counts. Is the comparison after your loop, or the count set to 0 "
            "inside it?",
            name="last-world-only",
            when=lambda _: passes(_expect_only_the_last, answer, rng),
        ):
            expect_close(
                seen,
                np.searchsorted(np.sort(planted), alpha + 0.01) / n_sims,
                f"Over {n_sims} worlds, with `alpha` = {alpha}",
                mistakes=_rate_mistakes(np.array(planted), alpha),
                otherwise="Do you call `test` on each pair, and count the p-values up to `alpha`?",
            )
    yield Earned(1.5, "You count how often the test rejects.")

    def numbers_drawn_by(function: str, generator: Generator) -> list[float]:
        drawn[function].clear()
        answer(draw, test, 0.25, generator, 2)
        return list(drawn[function])

    for function in ("draw", "test"):
        expect_uses_rng(partial(numbers_drawn_by, function), rng)
    yield Earned(0.5, "A seed fixes your result.")
