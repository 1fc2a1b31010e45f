"""The open analysis, second half: whom to train, judged by what the choice really gains."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from simfirst.checks import Answer, Array, Earned, Mistake, NotYet, Picture, Steps
from simfirst.exercises.ch20 import chapter
from simfirst.exercises.ch20.deciding import as_decisions
from simfirst.exercises.ch20.economies import Economy, draw_economy
from simfirst.plotting import TRUTH

PEOPLE, SPREAD = 5000, 4
SOME_GAIN, FULL_GAIN = 0.2, 0.5  # Shares of what knowing every uplift would add.
LEAST_FALL = 0.08  # In the share trained, when the cost rises by 3.


@dataclass(frozen=True)
class Round:
    economy: Economy
    cost: float
    chosen: Array

    @property
    def captured(self) -> float:
        """0 for the better of training all and training none, and 1 for the best choice."""
        net = self.economy.uplift - self.cost
        blanket = max(net.mean(), 0)
        return float((np.mean(net * self.chosen) - blanket) / (net.clip(0).mean() - blanket))

    @property
    def straightness(self) -> float:
        """The share of the rarer decision that one straight boundary reproduces."""
        A, rarer = scale(self.economy.applicants), self.chosen == (self.chosen.mean() < 0.5)
        return float(LogisticRegression(C=1e4).fit(A, rarer).predict(A[rarer]).mean())


def _sees_no_uplift(answer: Answer, economy: Economy) -> bool:
    """Whether the least cost rules everybody out, and the least subsidy rules everybody in."""

    def chosen(cost: float) -> Array:
        return as_decisions(answer(economy.people, economy.applicants, cost), PEOPLE)

    with suppress(NotYet):  # An answer may refuse a negative cost.
        return bool(not chosen(1e-6).any() and chosen(-1e-6).all())
    return False


def _mistakes(answer: Answer, rounds: list[Round], fall: float) -> Iterator[Mistake]:
    """Each value says whether the mistake describes the choices."""
    mixed = [r for r in rounds if 0.02 < r.chosen.mean() < 0.98]
    if not any(r.chosen.any() for r in rounds):
        same = (
            "Your estimate of every applicant's uplift is 0, so your two predictions are the same. "
            "Do you fit one model object twice? `fit` returns that object, and the second fit "
            "replaces the first."
        )
        yield Mistake(_sees_no_uplift(answer, rounds[0].economy), same, name="same-model-twice")
    blanket = (
        "You make one decision for everybody, or nearly so. Do you compare each applicant's own "
        "uplift, trained minus untrained, with the cost? The average effect can't say who gains."
        " Are uplift and cost in the same units?"
    )
    yield Mistake(not mixed, blanket, name="one-decision")
    if not mixed:
        return

    def follows(field: str) -> float:
        pairs = [(r.chosen, getattr(r.economy, field)) for r in mixed]
        return float(np.mean([np.corrcoef(*pair)[0, 1] for pair in pairs]))

    straight = "Your choices are those of straight-line models, but uplift and earnings both bend."
    yield Mistake(np.mean([r.straightness for r in mixed]) > 0.985, straight, name="straight-lines")
    enrolled = "You pick those who tended to enrol. Who took the course is not who gains from it."
    yield Mistake(follows("propensity") > 0.55, enrolled, name="by-enrolment")
    yield Mistake(
        abs(follows("untrained")) > 0.35,
        f"You pick those who would earn {'most' if follows('untrained') > 0 else 'least'} anyway. "
        "Do you rank by predicted earnings, and not by the difference that the course makes?",
        name="by-earnings",
    )
    least = "You pick those who gain least. Is a difference or a comparison the wrong way round?"
    yield Mistake(follows("uplift") < -0.2, least, name="opposite-sign")
    yield Mistake(
        fall < LEAST_FALL,
        "You train about as many when the cost rises. A place is worth giving only if the uplift "
        "exceeds its cost.",
        name="cost-ignored",
    )
    yield Mistake(
        abs(follows("uplift")) < 0.04,
        "Your choices have no more to do with the applicants' uplift than a coin's would. Do you "
        "predict for `applicants`, not `people`, and keep the order of their rows?",
        name="unrelated-to-uplift",
    )


def _picture(played: Round) -> Picture:
    def draw(ax: Any) -> None:
        groups = [played.economy.uplift[rows] for rows in (played.chosen, ~played.chosen)]
        ax.hist(groups, bins=30, stacked=True, label=["you train", "you don't"])
        ax.axvline(played.cost, **TRUTH, label="cost")
        ax.set(xlabel="true uplift (thousands of dollars)", ylabel="applicants in one economy")
        ax.legend()

    return draw


@chapter.exercise(points=3)
def check_choose_trainees(answer: Answer, rng: Generator) -> Steps:
    first, second, third = (
        draw_economy(rng, PEOPLE, spread=SPREAD, effect=rng.uniform(3, 5)) for _ in range(3)
    )
    rounds = []
    for economy, markup in [(first, -1.5), (first, 1.5), (second, -1), (third, 1)]:
        cost = economy.effect + markup
        chosen = as_decisions(answer(economy.people, economy.applicants, cost), PEOPLE)
        rounds.append(Round(economy, cost, chosen))

    cheap, dear = rounds[:2]
    captured, fall = np.mean([r.captured for r in rounds]), cheap.chosen.mean() - dear.chosen.mean()
    gain = f"{max(captured, 0):.0%} of what knowing every uplift would add"
    for holds, sentence in [
        (captured >= SOME_GAIN, "Your choice beats both training everybody and training nobody."),
        (captured >= FULL_GAIN, f"You capture {gain}."),
        (fall >= LEAST_FALL, "When a place costs more, you give fewer."),
    ]:
        if not holds:
            raise NotYet(
                f"You capture {gain} to the better blanket policy; the aim is {FULL_GAIN:.0%}. You "
                f"train {cheap.chosen.mean():.0%} of the applicants at a cost of {cheap.cost:.1f}, "
                f"and {dear.chosen.mean():.0%} of the same people at {dear.cost:.1f}.",
                otherwise="Are your estimates of uplift too noisy, or too smooth? How do they "
                "look beside the true `uplift` of a practice economy?",
                picture=_picture(dear),
                by_chance=True,
            ).weigh(_mistakes(answer, rounds, fall), bool)
        yield Earned(1, sentence)
