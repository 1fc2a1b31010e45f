"""From a model's response to a claim about the world: in a simulated firm, and on diamonds."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import (
    Answer,
    Earned,
    Mistake,
    NotYet,
    Steps,
    expect_within_error,
    figure,
    show,
)
from simfirst.exercises.ch16 import chapter
from simfirst.exercises.ch16.effects import workers

TOLERANCE = 0.25


def _effect_mistakes(staff: pd.DataFrame, effect: float, seen: float) -> Iterator[Mistake]:
    def gap_within(cells: pd.Series) -> float:
        means = staff.groupby([cells, "course"])["pay"].mean().unstack()
        return float((means[1] - means[0]).mean())

    plain = (
        "That is near the plain gap between the two groups, with every back door open. Do you "
        "compare the takers' pay or predictions with the others', and not set `course` for all?"
    )
    yield Mistake(gap_within(0 * staff["degree"]), plain, name="plain-gap")
    yield Mistake(
        gap_within(staff["degree"]),
        "That is near the gap with the back door through `experience` still open. Is it among your "
        "features, in a model that can bend?",
        name="experience-not-held",
    )
    yield Mistake(
        gap_within(staff["experience"] // 3),
        "That is near the gap with the back door through `degree` still open. Is it a feature?",
        name="degree-not-held",
    )
    backwards = "Your sign is reversed. Take the mean with the course, minus that without it."
    yield Mistake(-effect, backwards, name="opposite-sign")
    if -TOLERANCE < seen < 0.7 * effect:
        yield Mistake(
            seen,
            "You find only a part of the effect. Do you hold fixed a consequence of the course? "
            "It helps to predict pay, but it hides the effect. Do you set `course` for all the "
            "workers in both predictions, and take their difference?",
            name="part-of-the-effect",
        )
    elif 0 < seen < effect:
        yield Mistake(
            seen,
            "Your estimate is somewhat too small. Is `course` among your model's features? Without "
            "it, the others take some of its effect. Is the model penalised, or stopped too soon?",
            name="effect-shrunk",
        )


@chapter.exercise(points=2)
def check_course_effect(answer: Answer, rng: Generator) -> Steps:
    effects = rng.uniform(1.6, 2.2), rng.uniform(3, 3.6)
    firms = [workers(rng, 6000, effect) for effect in effects]
    estimates = [answer.number(staff) for staff in firms]
    if estimates == [0, 0]:
        raise NotYet(
            "Your estimate is exactly 0 in two firms where the course has an effect. Are your "
            "tables with and without the course one object? `a = b` makes no copy, so setting "
            "`course` in one sets it in both.",
            name="no-difference",
        )
    if estimates[0] == estimates[1]:
        raise NotYet(
            "You give the same estimate for two firms with different effects. Do you compute it "
            "from the argument `staff`?",
            name="ignores-the-table",
        )
    for staff, effect, seen in zip(firms, effects, estimates):
        if abs(seen - effect) > TOLERANCE:  # Spares a right answer the rival estimates.
            expect_within_error(
                seen,
                effect,
                0,
                "In a new firm, your estimate",
                slack=TOLERANCE,
                mistakes=_effect_mistakes(staff, effect, seen),
                otherwise="Do you hold fixed every common cause of the course and pay, and nothing "
                "else? Do you return the difference of two mean predictions?",
            )
    yield Earned(1.5, "Your estimate follows the true effect, from one firm to another.")
    if (seen := answer.number(workers(rng, 6000, -effects[1]))) >= 0:
        raise NotYet(
            f"In a firm where the course lowers pay, your estimate is {show(seen, 3)}.",
            diagnosis="An effect can be below 0. Do you drop its sign, or cut it off at 0?",
            name="never-negative",
        )
    yield Earned(0.5, "It is negative where the course does harm.")


@chapter.exercise(points=2)
def check_colour_gaps(answer: Answer, rng: Generator) -> Steps:
    diamonds = datasets.load("diamonds")
    # Few rows make small, quick trees. Drawing by grade keeps an answer's list of grades complete.
    drawn = diamonds.groupby(["color", "clarity"]).sample(6, random_state=rng)
    drawn = drawn.sort_index().reset_index(drop=True)
    # Other rows alone might not move the modelled gap, so one colour gets dearer too.
    markup = np.where(drawn["color"] == "D", rng.uniform(2, 3), 1)
    drawn["price"] = (drawn["price"] * markup).astype(int)
    hint = "Return two differences in log price: `(observed, modelled)`."
    yield figure(lambda rows: answer.array(rows, shape=(2,), hint=hint), diamonds, drawn)
