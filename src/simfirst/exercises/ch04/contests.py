"""The check of `winners_curse`, against the exact distribution of the winner's scores."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import special, stats

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    as_array,
    as_parts,
    case,
    expect_distribution,
    expect_mean,
    expect_uses_rng,
    expect_within_error,
    histogram,
)
from simfirst.exercises.ch04 import chapter

QUANTILES = np.linspace(0, 1, 5002)[1:-1]


@dataclass(frozen=True)
class _Winner:
    """`chances[i, j]` is the chance that team j wins with a public score of about `levels[i]`."""

    skills: Array
    noise: float
    levels: Array
    chances: Array

    def mean(self, values: Array) -> float:
        return float(np.sum(self.chances * values))

    def sd(self, values: Array) -> float:
        return float(np.sqrt(self.mean((values - self.mean(values)) ** 2)))

    def below(self, scores: Array) -> Array:
        """Each team's chance to stay below each score."""
        return special.ndtr((scores[:, None] - self.skills) / self.noise)


def _winner(skills: Array, noise: float) -> _Winner:
    levels = skills.max() + noise * np.linspace(-6, 7, 600)[:, None]
    below = stats.norm.cdf(levels, skills, noise)
    chances = stats.norm.pdf(levels, skills, noise) / below * below.prod(axis=1, keepdims=True)
    return _Winner(skills, noise, levels, chances / chances.sum())


def _contests(
    answer: Answer, skills: Array, noise: float, rng: Generator, n_sims: int
) -> tuple[Array, Array]:
    public, private = as_parts(answer(skills, noise, rng, n_sims), "public", "private")
    hint = "Return the winner's score in each contest."
    axis = "You return a score for each team. Take the best along the other axis."
    by_team = [Mistake(skills.shape, axis, name="one-per-team")] if len(skills) > 1 else []
    return (
        as_array(public, (n_sims,), "`public`", hint, mistakes=by_team),
        as_array(private, (n_sims,), "`private`", hint),
    )


def _public_mistakes(skills: Array, noise: float) -> Iterator[Mistake]:
    def best(skills: Array, noise: float) -> float:
        winner = _winner(skills, noise)
        return winner.mean(winner.levels)

    yield Mistake(
        skills.max(),
        "Your winner gains nothing from luck: its public score averages the highest skill. The "
        "winner need not be the most skilled. Does each team get its own noise, and does the "
        "public score choose the winner?",
        name="no-luck",
    )
    lowest = "You report the lowest public score. The winner has the highest."
    yield Mistake(-best(-skills, noise), lowest, name="lowest-wins")
    yield Mistake(
        skills.mean(),
        "Your `public` is on average that of an ordinary team. Do you return the winner's score, "
        "and is it from the board that chose the winner?",
        name="average-public-score",
    )
    for sd, written in [(1, "1"), (noise**2, "`noise` squared"), (noise**0.5, "its root")]:
        yield Mistake(
            best(skills, sd),
            f"Your winner is as lucky as if the SD of the noise were not `noise`, but {written}. "
            "What `scale` do you draw with?",
            name="public-noise-size",
        )
    yield Mistake(
        _winner(skills, noise).mean(skills),
        "Your `public` averages the winner's skill, with no luck in it. Is it the very score that "
        "won, and not a skill or a new draw? Does it come first in your result?",
        name="public-score-redrawn",
    )
    shifted = (
        "Your winner scores as if the noise had mean `noise` and SD 1. The first argument of "
        "`rng.normal` is the mean, and the second the SD."
    )
    yield Mistake(best(skills, 1) + noise, shifted, name="noise-as-mean")


def _expect_public(public: Array, winner: _Winner) -> None:
    if np.ptp(public) == 0:
        text = "Your `public` is the same in every contest. Each contest needs new noise."
        raise NotYet(text, name="same-contest")
    levels, sd = winner.levels, winner.sd(winner.levels)
    typical = np.interp(QUANTILES, winner.chances.sum(axis=1).cumsum(), levels[:, 0])
    with case(
        otherwise="Does every team get its own normal noise in each contest, with SD `noise`?",
        picture=histogram(public, "the winner's public score", expected=typical),
    ):
        mistakes = _public_mistakes(winner.skills, winner.noise)
        what = "The mean of your `public`"
        expect_mean(public, winner.mean(levels), what, sd=sd, mistakes=mistakes)
        expect_distribution(
            public,
            lambda scores: winner.below(scores).prod(axis=1),
            f"Your `public` has the wrong distribution. Its SD is {public.std():.2f}; expected "
            f"about {sd:.2f}.",
        )


def _private_mistakes(winner: _Winner) -> Iterator[Mistake]:
    yield Mistake(
        winner.mean(winner.levels),
        "Your private score is as high as the public score, so luck is still in it. Do you follow "
        "the public winner to the private board, and start again there from its skill?",
        name="luck-kept",
    )
    ordinary = "Your `private` is that of an average team. Does it belong to the public winner?"
    yield Mistake(winner.skills.mean(), ordinary, name="average-private-score")
    best = "Your `private` averages about the highest skill, but the most skilled team does not "
    best += "always win. Does it belong to the public winner?"
    yield Mistake(winner.skills.max(), best, name="most-skilled-private-score")


def _expect_private(public: Array, private: Array, winner: _Winner) -> None:
    skills, noise, levels, n = winner.skills, winner.noise, winner.levels, len(private)
    if len(np.unique(private)) <= len(skills):
        raise NotYet(
            "Your `private` has no more different values than there are teams. Add fresh normal "
            "noise to the winner's skill in each contest, drawn afresh for that contest.",
            name="no-private-noise",
        )

    def cdf(scores: Array) -> Array:
        return winner.below(scores) @ winner.chances.sum(axis=0)

    skill, sd = winner.mean(skills), np.hypot(winner.sd(skills), noise)
    grid = skill + sd * np.linspace(-5, 5, 200)
    typical = np.interp(QUANTILES, cdf(grid), grid)
    with case(
        otherwise="Is it the skill of that contest's public winner, plus fresh normal noise with "
        "SD `noise`?",
        picture=histogram(private, "the winner's private score", expected=typical),
    ):
        what = "The mean of your `private`"
        expect_mean(private, skill, what, sd=sd, mistakes=_private_mistakes(winner))
        unit = "Your `private` varies as if its noise had SD 1. Draw it with SD `noise` too."
        mistakes = [Mistake(np.hypot(winner.sd(skills), 1), unit, name="private-noise-size")]
        what = "The SD of your `private`"
        expect_within_error(private.std(), sd, 0.8 * sd / np.sqrt(n), what, mistakes=mistakes)
        expect_distribution(private, cdf, "Your `private` has the wrong distribution.")
    apart = "Your two scores are unrelated, though they should share the winner's skill. Do "
    apart += "`public[i]` and `private[i]` belong to the same contest?"
    expect_within_error(
        float(np.corrcoef(public, private)[0, 1]),
        winner.mean((levels - winner.mean(levels)) * (skills - skill)) / (sd * winner.sd(levels)),
        1.1 / np.sqrt(n),
        "The correlation between your `public` and `private`",
        mistakes=[Mistake(0, apart, name="scores-unpaired")],
        otherwise="Do the two scores of one contest share the winner's skill, and nothing else?",
    )


@chapter.exercise(points=3)
def check_winners_curse(answer: Answer, rng: Generator) -> Steps:
    few = np.array([70.0, 72.5, 71.0])
    for n_sims in (7, 3, 20):
        _contests(answer, few, 2.0, rng, n_sims)
    # (teams, spread of skills in units of the noise, noise): mostly luck, then mostly skill.
    worlds = []
    for teams, spread, typical_noise in [(30, 0.7, 2.5), (6, 1.2, 0.4), (1, 0, 1.6)]:
        noise = float(typical_noise * rng.uniform(0.9, 1.1))
        ladder = stats.norm.ppf((np.arange(teams) + 0.5) / teams)
        skills = rng.uniform(60, 80) + spread * noise * rng.permutation(ladder)
        winner = _winner(skills if teams > 1 else skills.astype(int), noise)
        setting = f"With {teams} teams" if teams > 1 else "With one team, whose skill is an integer"
        with case(setting):
            public, private = _contests(answer, winner.skills, noise, rng, 6000)
            _expect_public(public, winner)
        worlds.append((setting, public, private, winner))
    yield Earned(1, "Your winner has the best of the public scores.")
    for setting, public, private, winner in worlds:
        with case(setting):
            _expect_private(public, private, winner)
    yield Earned(1.5, "On the private board the winner keeps its skill and loses its luck.")
    expect_uses_rng(lambda g: np.array(_contests(answer, few, 2.0, g, 10)), rng)
    yield Earned(0.5, "A seed fixes your result.")
