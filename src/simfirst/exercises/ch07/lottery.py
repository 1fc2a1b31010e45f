"""Simulating a world that has a 0/1 instrument."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import stats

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
    diagnosed,
    expect_distribution,
    expect_mean,
    expect_rate,
    expect_uses_rng,
    expect_within_error,
    histogram,
    passes,
    show,
)
from simfirst.exercises.ch07 import chapter

REST_SD = np.sqrt(5)  # Of `y - effect * d`.


def _drawn(answer: Answer, rng: Generator, n: int, effect: float, strength: float) -> list[Array]:
    parts = as_parts(answer(rng, n, effect, strength), "y", "d", "z")
    y, d, z = (as_array(part, (n,), f"`{name}`") for name, part in zip("ydz", parts))
    for name, values in [("d", d), ("z", z)]:
        if not np.isin(values, [0, 1]).all():
            raise NotYet(
                f"`{name}` should hold only 0 and 1, but yours starts {show(values[:5], 2)}. Is "
                "the order `(y, d, z)`, and did you turn the comparison into zeros and ones?",
                name="not-zeros-and-ones",
            )
    return [y, d, z]


def _expect_letters(z: Array) -> None:
    half = "Half of your people get a letter, as from a fair coin. It should have probability 0.3."
    most = "Your `z` is 0 with probability 0.3. That should be its chance of being 1."
    mistakes = [Mistake(0.5, half, name="fair-coin"), Mistake(0.7, most, name="letter-reversed")]
    normal = "As many get a letter as when a normal draw is below 0.3. Is your draw uniform?"
    mistakes.append(Mistake(stats.norm.cdf(0.3), normal, name="letter-from-normal"))
    question = "Is the order `(y, d, z)`, and is each `z` drawn to be 1 with probability 0.3?"
    with case(otherwise=question):
        expect_rate(z == 1, 0.3, "The share with a letter", mistakes=mistakes)


def _attendance_mistakes(push: float) -> Iterator[Mistake]:
    """`push` is what the letter adds for the people in question."""
    unpushed = stats.norm.sf(1 / np.sqrt(2))
    if push:
        idle = "Your letter does not change attendance. Is `strength * z` in the sum?"
        yield Mistake(unpushed, idle, name="letter-does-nothing")
        unit = "Your letter acts as if `strength` were 1. Do you multiply `z` by it?"
        yield Mistake(0.5, unit, name="strength-ignored")
        return
    half = "Half attend with no letter. Is the threshold 1, and are the draws normal, not uniform?"
    yield Mistake(0.5, half, name="half-attend")
    flipped = "Your people attend as often as they should stay away. Is the comparison `> 1`?"
    yield Mistake(1 - unpushed, flipped, name="attendance-reversed")
    narrow = "Attendance is as rare as with one random term. Do you add both u and e₁?"
    yield Mistake(stats.norm.sf(1), narrow, name="one-term-in-attendance")


def _link_mistakes(link: float) -> Iterator[Mistake]:
    none = "Nothing confounds your world. Is it the same motivation in `d` and in `y`?"
    yield Mistake(0, none, name="no-confounding")
    weak = "Your confounding is half of what it should be. Does motivation count twice in `y`?"
    yield Mistake(link, weak, name="confounding-halved")
    strong = "Your confounding is too strong. Do `d` and `y` share a noise? Each needs its own."
    yield Mistake(3 * link, strong, name="confounding-too-strong")


def _expect_earnings(y: Array, d: Array, effect: float, push: float) -> None:
    rest = y - effect * d
    absent = (
        "Those who attend do not gain `effect`. Do you multiply it by the 0/1 `d`, and not by `z` "
        "or by the sum that decides `d`?"
    )
    expect_mean(
        rest,
        0,
        "The mean of `y - effect * d`",
        sd=REST_SD,
        mistakes=[Mistake(-effect * d.mean(), absent, name="effect-not-of-attending")],
        otherwise="Does the letter change earnings only through `d`? Does every person have "
        "draws of their own?",
    )
    # The covariance of a standard normal u with the event that u + e1 passes a threshold.
    link = stats.norm.pdf(1, loc=push, scale=np.sqrt(2))
    expect_mean(
        rest * (d - d.mean()),
        2 * link,
        "The covariance of `d` with `y - effect * d`",
        sd=REST_SD / 2,
        mistakes=_link_mistakes(link),
        otherwise="Does motivation, and nothing else, enter both `d` and `y`?",
    )


def _expect_noise(rest: Array, rng: Generator) -> None:
    question = "Is it twice the motivation, plus a standard normal noise?"
    quiet = "Your earnings vary only as much as 2u does. Do you add e₂?"
    expect_within_error(
        rest.std(),
        REST_SD,
        REST_SD / np.sqrt(2 * len(rest)),
        "The SD of `y - effect * d`",
        mistakes=[Mistake(2, quiet, name="no-noise-in-earnings")],
        otherwise=question,
    )
    picture = histogram(rest, "y − effect × d", expected=rng.normal(scale=REST_SD, size=20_000))
    seen = "`y - effect * d` should be normal, and yours is not."
    expect_distribution(rest / REST_SD, stats.norm.cdf, seen, picture, otherwise=question)


def _expect_restless_means(answer: Answer, rng: Generator) -> None:
    """A draw that everybody shares moves a whole sample's mean, however large the sample."""
    worlds = np.array([_drawn(answer, rng, 4000, 1.0, 1.0) for _ in range(6)])
    ses = worlds.std(axis=2).max(axis=0) / np.sqrt(4000)
    if not np.any(np.ptp(worlds.mean(axis=2), axis=0) > 10 * ses):
        raise NotYet("Your means are steady.")


def _world_steps(answer: Answer, rng: Generator) -> Steps:
    worlds = []
    for sign, low in [(1, 1.6), (-1, 0.4)]:
        effect, strength = sign * rng.uniform(2, 4), sign * rng.uniform(low, low + 0.6)
        y, d, z = _drawn(answer, rng, 50_000, effect, strength)
        worlds.append((y, d, z, effect, strength))
        _expect_letters(z)
        question = "Do `strength * z`, motivation and a noise, drawn for each person, decide `d`?"
        for letter in (0, 1):
            with case(f"At strength {show(strength, 2)}", otherwise=question):
                expect_rate(
                    d[z == letter] == 1,
                    stats.norm.sf(1, loc=strength * letter, scale=np.sqrt(2)),
                    f"Attendance among those with `z` = {letter}",
                    mistakes=_attendance_mistakes(strength * letter),
                )
    yield Earned(0.5, "The letter moves attendance as much as it should.")
    for y, d, z, effect, strength in worlds:
        for letter in (0, 1):
            with case(f"Among those with `z` = {letter}"):
                _expect_earnings(y[z == letter], d[z == letter], effect, strength * letter)
        _expect_noise(y - effect * d, rng)
    yield Earned(1, "Motivation confounds earnings, and the letter is a valid instrument.")


@chapter.exercise(points=2)
def check_draw_world(answer: Answer, rng: Generator) -> Steps:
    _drawn(answer, rng, 8, 1.0, 1.0)
    with diagnosed(
        "Your means change from call to call far more than independent people allow. Does "
        "everybody share one draw of u, e₁ or e₂? Each needs `size=n`.",
        name="one-draw-for-all",
        when=lambda _: passes(_expect_restless_means, answer, rng),
    ):
        yield from _world_steps(answer, rng)
    expect_uses_rng(lambda g: np.array(_drawn(answer, g, 60, 1.0, 1.0)), rng)
    yield Earned(0.5, "A seed fixes your world.")
