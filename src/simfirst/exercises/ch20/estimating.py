"""The open analysis, first half: an estimate with an honest interval, by any method.

A forest is too slow for the hundreds of worlds that counting coverage takes. So each estimate is
compared with that of an oracle, who knows the economy's curves and sees the same people. The luck
of the sample cancels, and a few worlds show whether an interval is centred and of the right width.
"""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from statsmodels.regression.linear_model import OLS

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Picture,
    Steps,
    case,
    diagnosed,
    show,
)
from simfirst.exercises.ch20 import chapter
from simfirst.exercises.ch20.economies import BACKGROUND, PAY_PER_SKILL, Economy, draw_economy
from simfirst.plotting import TRUTH

WORLDS = 8

# All in units of the oracle's standard error.
LARGEST_GAP = 1.1
DOUBTFUL_GAP = 0.5  # Small forests and default boosting, cross-fitted, are biased by up to 0.4.
LEARNING_NOISE = 0.5  # How far having to learn the curves moves an estimate.
NARROWEST, WIDEST = 0.75, 1.9  # A doubled standard error, or 1.96 of them, is too wide.


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _estimate(answer: Answer, people: pd.DataFrame) -> Array:
    return answer.numbers(people, names=("estimate", "se"))


def _mistakes(estimates: Array, economies: list[Economy], oracle: Array) -> Iterator[Mistake]:
    """Each value says how far the estimates are from the mistake's own, in thousands of dollars."""

    def distance(controls: list[str]) -> float:
        tables = [economy.people.assign(constant=1) for economy in economies]
        fits = [OLS(t["earnings"], t[["trained", "constant", *controls]]).fit() for t in tables]
        return _rms(estimates - [fit.params["trained"] for fit in fits])

    same = "You give the same estimate in every economy, but each has its own effect."
    yield Mistake(100 * np.ptp(estimates), same, name="ignores-the-table")
    # Straight lines sometimes change little, so the nearer of these two comes first.
    plain = (
        "Your estimates are close to the plain comparison of trained with untrained, who differed "
        "before. Do you control for the background, with models that can learn its curves?"
    )
    straight = (
        "Your estimates are close to those from straight-line controls, which leave the curved "
        "confounding in place. Can your models bend in every background column?"
    )
    rivals = [
        Mistake(distance([]), plain, name="no-controls"),
        Mistake(distance(BACKGROUND), straight, name="straight-lines"),
    ]
    yield from sorted(rivals, key=lambda mistake: mistake.value)
    skill = "The course raises `skill_test`, so it is a bad control."
    both = (
        "Your estimates are close to those from controlling for every column in straight lines, "
        f"but the confounding bends. Is the test among your controls? {skill}"
    )
    yield Mistake(distance([*BACKGROUND, "skill_test"]), both, name="every-column-straight")
    # No one regression gives these, so only their average can be held to the same distance.
    hidden = estimates - oracle + PAY_PER_SKILL
    yield Mistake(
        max(abs(hidden.mean()) / 2, hidden.std() / 2),
        "You miss about as much of the effect as passes through skill. Is the test among your "
        f"controls? {skill}",
        name="skill-held-fixed",
    )


def _picture(truths: Array, estimates: Array, errors: Array) -> Picture:
    def draw(ax: Any) -> None:
        ax.errorbar(truths, estimates, 1.96 * np.abs(errors), fmt="o", label="your 95% interval")
        ax.axline((0, 0), slope=1, **TRUTH, label="truth")
        ax.set(xlabel="true effect (thousands of dollars)", ylabel="your estimate")
        ax.legend()

    return draw


def _run(answer: Answer, rng: Generator) -> tuple[list[Economy], Array]:
    """Economies, and rows that hold the answer's estimates and errors, and then the oracle's."""
    truths = rng.permutation(np.arange(WORLDS) + rng.random(WORLDS)) * 5 / WORLDS
    economies = [draw_economy(rng, effect=float(truth)) for truth in truths]
    answers = [_estimate(answer, economy.people) for economy in economies]
    fits = [OLS(*economy.surprises).fit() for economy in economies]
    return economies, np.hstack([answers, [(fit.params[0], fit.bse[0]) for fit in fits]]).T


def _expect_no_trees_in_sample(
    answer: Answer, rng: Generator, economies: list[Economy], estimates: Array, unit: float
) -> None:
    """A few worlds can't tell such trees from cross-fitted ones by accuracy, but two tables can.

    Reordering the rows changes any folds, and stretching the columns changes any smooth curve.
    Trees that predict their own rows notice neither. Nor does a regression on bands of equal size,
    which is sound, and which differs from trees in being linear in the outcome.
    """
    for economy, estimate in zip(economies[:4], estimates):
        people = economy.people
        other = people.assign(**people[BACKGROUND] ** 1.2).iloc[rng.permutation(len(people))]
        change = abs(_estimate(answer, other.reset_index(drop=True))[0] - estimate)
        if change > unit / 5:  # More than another tie-break in a tree would explain.
            return
        if change < 1e-9:
            richer = people.assign(earnings=people["earnings"] + 5 * people["trained"])
            if abs(_estimate(answer, richer)[0] - estimate - 5) < 1e-6:
                return
            raise NotYet(
                "Your estimate stays exactly the same when the rows are reordered and the columns "
                "stretched, which would change any folds.",
                diagnosis="Do your trees predict the rows that they were fitted to? Then they "
                "absorb part of those rows' noise, which your standard error knows nothing of. "
                "Cross-fit both models.",
                name="not-cross-fitted",
            )


@chapter.exercise(points=4)
def check_estimate_effect(answer: Answer, rng: Generator) -> Steps:
    economies, results = _run(answer, rng)
    gaps = (results[0] - results[2]) / results[3].mean()
    # A result in doubt gets more worlds, but no wider limit: noise must not buy room for bias.
    if DOUBTFUL_GAP < abs(gaps.mean()) < LARGEST_GAP + 3 * gaps.std(ddof=1) / WORLDS**0.5:
        more, more_results = _run(answer, rng)
        economies, results = economies + more, np.hstack([results, more_results])
    estimates, errors, oracle, oracle_errors = results
    truths, unit = np.array([e.effect for e in economies]), float(oracle_errors.mean())
    gaps, width = (estimates - oracle) / unit, errors.mean() / unit
    covered = np.sum(np.abs(estimates - truths) <= 1.96 * errors)
    tally = f"Your intervals hold the truth in {covered} of {len(economies)} economies."

    def off_target(seen: str) -> NotYet:
        return NotYet(
            f"{seen} {tally}",
            otherwise="Is yours a plug-in estimate, from one model of earnings? If it is DML, can "
            "both learners bend, are they cross-fitted, and do they see all the background columns "
            "and nothing else?",
            by_chance=True,
        ).weigh(_mistakes(estimates, economies, oracle), lambda distance: distance < 0.6 * unit)

    people = economies[0].people

    @functools.cache
    def rise() -> float:
        richer = people.assign(earnings=people["earnings"] + 20 * people["trained"])
        return float(_estimate(answer, richer)[0] - estimates[0])

    with case(picture=_picture(truths, estimates, errors)):
        if abs(gaps.mean()) > LARGEST_GAP:
            with (
                diagnosed(
                    "When every trainee earns 20 more, your estimate rises by well under 20, so "
                    "your method loses part of any effect. Does your last step use the column "
                    "`trained`, where it needs that column's residual?",
                    name="effect-muted",
                    when=lambda failure: not failure.suspects and rise() < 17.5,
                ),
                diagnosed(
                    "When every trainee earns 20 more, your estimate hardly moves. Is your model "
                    "of earnings given `trained`? It then absorbs the effect, and leaves none in "
                    "its residuals.",
                    name="effect-absorbed",
                    when=lambda failure: not failure.suspects and abs(rise()) < 3,
                ),
            ):
                raise off_target(
                    "Allowing for the luck of each sample, your estimates are too "
                    f"{'high' if gaps.mean() > 0 else 'low'} by {show(abs(gaps.mean()) * unit, 2)} "
                    f"on average, where a standard error is about {show(unit, 2)}."
                )
        # A less efficient method strays from the oracle by the variance that it admits to adding.
        noise = np.sqrt(LEARNING_NOISE**2 + np.clip(width, 1, WIDEST) ** 2 - 1)
        # Bias that grows with the effect spreads the gaps too, so it is allowed for here as well.
        if gaps.std() > DOUBTFUL_GAP + 2.2 * noise:
            raise off_target(
                f"Your estimates stray by about {show(_rms(estimates - truths), 2)}, which is more "
                "than a sound method's, or than your standard errors admit."
            )
        yield Earned(2, "Your estimates follow the true effect from one economy to the next.")

        seen = (
            f"Your standard errors average {show(errors.mean(), 2)}, and those of an analyst who "
            f"knew every curve would average {show(unit, 2)}."
        )
        if not NARROWEST <= width <= WIDEST:
            tenfold = people.assign(earnings=10 * people["earnings"])
            if 70 * errors[0] < _estimate(answer, tenfold)[1] < 140 * errors[0]:
                raise NotYet(
                    f"{seen} Yours grow about 100 times when earnings grow 10 times, as a variance "
                    "does. Take the root.",
                    name="se-is-a-variance",
                    by_chance=True,
                )
            # The SD of the surprises in `trained`, which the constant's standard error leaves out.
            spread = np.mean([economy.surprises[1].std() for economy in economies])
            if 0.9 < width / spread < 1.25:
                raise NotYet(
                    f"{seen} Yours are about the size of the constant's standard error in the last "
                    "regression. Do you return that one, and not the slope's?",
                    name="se-of-the-constant",
                    by_chance=True,
                )
            if 0.85 < width / spread / len(people) ** 0.5 < 1.3:
                raise NotYet(
                    f"{seen} Yours are about the size of the noise in one person's earnings. Does "
                    "your root cover the denominator too? Only the numerator has one.",
                    name="se-of-one-person",
                    by_chance=True,
                )
        if width < NARROWEST:
            raise NotYet(
                f"{seen} Nobody can be surer than that analyst. Do you return a variance, or the "
                f"spread of a model's predicted effects? {tally}",
                name="se-too-small",
                by_chance=True,
            )
        if width > WIDEST:
            raise NotYet(
                f"{seen} The limit is {WIDEST} times that, for a needlessly wide interval covers "
                "by saying little. Do you use all the rows, and return the standard error itself, "
                "not a multiple of it?",
                name="se-too-large",
                by_chance=True,
            )
    _expect_no_trees_in_sample(answer, rng, economies, estimates, unit)
    yield Earned(2, "Your intervals are as wide as the data require, and not much wider.")
