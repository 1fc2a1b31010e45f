"""An interval that allows for bias, judged by its coverage in the worst world that is allowed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import special

from simfirst.checks import Answer, Array, Earned, Mistake, NotYet, Steps, case, expect_close, show
from simfirst.exercises.ch09c import chapter
from simfirst.exercises.ch09c.designs import scattered

WITHIN = 1e-3


@dataclass(frozen=True)
class Study:
    """Each row of `W` is an estimator."""

    x: Array
    y: Array
    W: Array
    sigma: float
    bound: float = 1

    @property
    def sds(self) -> Array:
        return np.asarray(np.linalg.norm(self.sigma * self.W, axis=1))

    @property
    def biases(self) -> Array:
        """The jump that each estimator finds in a world that bends most, and has no jump."""
        curvature = np.where(self.x < 0, self.bound, -self.bound)
        return np.asarray(self.W @ (curvature * self.x**2 / 2))

    def with_bias(self, bias: float, row: int = 0) -> "Study":
        return replace(self, bound=float(self.bound * bias / self.biases[row]))

    def coverage(self, margin: float) -> Array:
        high, low = special.ndtr((np.array([[margin], [-margin]]) - self.biases) / self.sds)
        return np.asarray(high - low)


def _study(rng: Generator, n: int, *bandwidths: float) -> Study:
    design = scattered(rng, 0, 20, n)
    W = np.array([replace(design, bandwidth=h).jump(np.eye(n)) for h in bandwidths])
    sigma = round(rng.uniform(2, 4), 1)
    return Study(design.x, rng.normal(design.background + 3 * design.above, sigma), W, sigma)


def _interval(answer: Answer, s: Study) -> tuple[float, float]:
    """Its middle, and how far it reaches to each side."""
    low, high = answer.numbers(s.x, s.y, s.W, s.sigma, s.bound, names=("low", "high"))
    return (low + high) / 2, (high - low) / 2


def _margin_mistakes(s: Study, row: int, margin: float) -> Iterator[Mistake]:
    """Each one's value says whether it explains `margin`."""

    def is_right_for(other: Study) -> bool:
        return bool(abs(other.coverage(margin)[row] - 0.95) < 1e-4)

    def is_near(value: float) -> bool:
        return bool(abs(margin - value) < WITHIN)

    sd, bias = s.sds[row], s.biases[row]
    usual = (
        "That is the usual interval, which makes no allowance for the bias. Do you leave B out, "
        "or does it come to 0, as it does with x or |x| in place of x |x|?"
    )
    added = (
        "You add the whole bias to 1.96 standard deviations. That is safe but too wide, because a "
        "biased estimate rarely misses on both sides."
    )
    doubled = "Your bias is twice too large. A curve whose curvature is M is M x² / 2."
    cancels = (
        "Your worst curve bends the same way on both sides, so the two lines' misses mostly "
        "cancel. Use x |x|, not x²."
    )
    alike = s.with_bias(s.bound / 2 * s.W[row] @ s.x**2, row) if s.bound else s
    yield Mistake(is_near(1.96 * sd), usual, name="bias-ignored")
    yield Mistake(is_near(bias + 1.96 * sd), added, 1, name="bias-added")
    yield Mistake(is_right_for(replace(s, bound=2 * s.bound)), doubled, 1, name="no-half")
    yield Mistake(is_right_for(alike), cancels, 0.5, name="same-bend")
    folded = (
        "You take the 97.5% quantile. The absolute value holds both tails, so take the 95% one."
    )
    yield Mistake(abs(s.coverage(margin)[row] - 0.975) < 1e-5, folded, name="tails-twice")
    tail = "You add the bias to 1.645 standard deviations, which leaves out misses on the far side."
    yield Mistake(abs((margin - bias) / sd - 1.645) < WITHIN, tail, name="one-tail")
    bare = "Your interval reaches t to each side. Multiply t by the standard deviation."
    yield Mistake(abs(s.coverage(margin * sd)[row] - 0.95) < 1e-5, bare, name="t-alone")
    for sigma, how in [
        (1, "leaves out `sigma`"),
        (s.sigma**0.5, "has the root of `sigma`, where `sigma` itself belongs"),
        (s.sigma**2, "has the square of `sigma`, where `sigma` itself belongs"),
        (sd, "has the sum of squared weights, where its root belongs"),
        (s.sigma * sd, "is a variance. Take its root"),
    ]:
        spread = f"Your standard deviation {how}."
        yield Mistake(is_right_for(replace(s, sigma=sigma)), spread, name="spread")
    if s.bound:
        units = "You find t from the bias itself. Divide the bias by the standard deviation first."
        yield Mistake(is_right_for(s.with_bias(bias * sd, row)), units, name="bias-not-scaled")
        sizes = s.with_bias(s.bound / 2 * np.abs(s.W[row]) @ s.x**2, row)
        inside = "You take the absolute value of each term of the bias. Take that of their sum."
        yield Mistake(is_right_for(sizes), inside, name="absolute-terms")
    yield Mistake(
        np.any(np.abs(np.delete(s.coverage(margin), row) - 0.95) < 1e-5),
        "Your interval's middle comes from one row of `W`, and its length from another. Do you "
        "keep the chosen row's estimate, or whichever the loop left behind?",
        name="rows-mixed",
    )


def _expect_coverage(s: Study, row: int, margin: float) -> None:
    if s.coverage(margin - WITHIN)[row] <= 0.95 <= s.coverage(margin + WITHIN)[row]:
        return
    failure = NotYet(
        f"Your interval reaches {show(margin)} to each side. In the worst world that `bound` "
        f"allows, it holds the truth in {max(s.coverage(margin)[row], 0):.2%} of samples, not 95%.",
        otherwise="Is the critical value found from the bias divided by the standard deviation, "
        "and then multiplied by the standard deviation?",
    )
    raise failure.weigh(_margin_mistakes(s, row, margin), bool)


def _expect_shortest(answer: Answer, s: Study) -> None:
    middle, margin = _interval(answer, s)
    row = int(np.argmin(np.abs(s.W @ s.y - middle)))
    ask = "Is your interval centred on the estimate from one row of `W`?"
    expect_close(middle, s.W[row] @ s.y, "For the interval's middle", otherwise=ask, atol=WITHIN)
    _expect_coverage(s, row, margin)
    if (others := s.coverage(margin - WITHIN)).max() > 0.95:
        precise = (
            "Your row has the smallest standard deviation. Do you choose by that, which ignores "
            "the bias? Or do you keep the longest interval?"
        )
        least = (
            "Your row is the first, and has the least bias. Do you compare the bias or t, where "
            "t times the standard deviation counts? Or do you return inside the loop?"
        )
        last = "Your row is the last. Does your loop remember the shortest length so far?"
        accurate = (
            "Your row has the smallest mean squared error. Do you choose by that, or by another "
            "sum of bias and spread? Choose by t times the standard deviation."
        )
        failure = NotYet(
            f"You use row {row} of `W`, but row {others.argmax()} gives a shorter interval.",
            otherwise="Do you find every row's interval before you choose?",
        )
        mistakes = [
            Mistake(s.sds.argmin(), precise, name="smallest-spread"),
            Mistake(np.hypot(s.sds, s.biases).argmin(), accurate, 0.5, name="smallest-mse"),
            Mistake(0, least, name="first-row"),
            Mistake(len(s.W) - 1, last, name="last-row"),
        ]
        raise failure.weigh(mistakes, lambda wrong: wrong == row)


@chapter.exercise(points=3, integers=[1, 2])
def check_honest_interval(answer: Answer, rng: Generator) -> Steps:
    one = _study(rng, 20, 20)
    for ratio in (rng.uniform(0.6, 0.9), 0.2, 6, 0):
        with case(f"With one row in `W`, whose largest bias is {ratio:.1f} standard deviations"):
            _expect_shortest(answer, one.with_bias(ratio * one.sds[0]))
    yield Earned(2, "Your interval covers exactly 95% in the worst world that the bound allows.")

    many = _study(rng, 140, 4, 28, 8, 12, 20)
    with case("With five bandwidths"):
        _expect_shortest(answer, many.with_bias(0.6 * many.sds[2], row=2))
    # The wide bandwidth has the larger mean squared error here, and yet the shorter interval.
    two = replace(many, W=many.W[:2])
    with case("With two bandwidths"):
        _expect_shortest(answer, two.with_bias(1.02 * two.sds[0], row=1))
    yield Earned(1, "You choose the bandwidth whose interval is shortest.")
