"""The shared birthday, and the choice among three bets."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Recorded,
    Steps,
    agrees,
    as_number,
    expect_close,
    expect_uses_rng,
    expect_within_error,
    show,
)
from simfirst.exercises.ch00 import chapter


def _match_chance(n_people: int, n_days: int) -> float:
    return 1 - math.perm(n_days, n_people) / n_days**n_people


def _birthday_mistakes(people: int, days: int) -> Iterator[Mistake]:
    """For rooms of at most four people."""
    truth, pairs = _match_chance(people, days), math.comb(people, 2)
    yield Mistake(1 - truth, "That is the share of rooms with no match.", 0.5, name="no-match")
    short = "Your year is a day short. Note that `rng.integers` stops before its upper limit."
    yield Mistake(_match_chance(people, days - 1), short, 0.5, name="short-year")
    long = "Your year is a day too long. How many different days can you draw?"
    yield Mistake(_match_chance(people, days + 1), long, 0.5, name="long-year")
    few = "That is the share for one person fewer. Is everyone drawn, and everyone compared?"
    yield Mistake(_match_chance(people - 1, days), few, name="person-too-few")
    earth = "Your share is as small as that for a year of 365 days. Do you use `n_days`?"
    yield Mistake(_match_chance(people, 365), earth, name="always-365")
    one_pair = pairs * math.perm(days, people - 1) / days**people
    yield Mistake(
        one_pair,
        "You count only rooms with exactly one pair. Two pairs are a match too, and so are three "
        "people on one day.",
        name="exactly-one-pair",
    )
    two_pairs = 3 * math.comb(people, 4) * math.perm(days, 2) / days**people
    triples = "You miss rooms in which three or more people share a day."
    yield Mistake(one_pair + two_pairs, triples, 0.5, name="triples-missed")
    yield Mistake(
        1 - (1 - 1 / days) ** (people - 1),
        "You find too few matches. Do you compare only some pairs, such as neighbours, or one "
        "person with the rest? Any two people may match. If you sort first, do you keep what "
        "`np.sort` returns? It leaves its argument as it was.",
        name="some-pairs-only",
    )
    for matches in (pairs / days, people - days * (1 - (1 - 1 / days) ** people)):
        once = "You count a room once for each match in it. Count each room at most once."
        yield Mistake(matches, once, name="room-counted-twice")


def _share(answer: Answer, rng: Generator, n_people: int, n_days: int, n_sims: int) -> float:
    hint = "Return the share of the rooms, not a result for each room."
    seen = answer.number(rng, n_people, n_days, n_sims, hint=hint)
    setting = f"With {n_people} people, {n_days} days and {n_sims:,} rooms you return {show(seen)}"
    if seen > 1:
        raise NotYet(
            f"{setting}, but a share lies between 0 and 1. Count each room at most once, and "
            "divide by the number of rooms.",
            name="not-a-share",
        )
    if min(seen, 1 - seen) < 3 / n_sims and n_people > 2:
        raise NotYet(
            f"{setting}, as if all the rooms turned out alike. Does each room get fresh birthdays, "
            "which may repeat? Do you compare with `n_people`, and `return` after the loop?",
            name="all-rooms-alike",
        )
    return seen


def _expect_chance(seen: float, people: int, days: int, n_sims: int, rivals: list[Mistake]) -> None:
    truth = _match_chance(people, days)
    expect_within_error(
        seen,
        truth,
        math.sqrt(truth * (1 - truth) / n_sims),
        f"With {people} people and {days} days, your share",
        mistakes=rivals,
        otherwise="Has each room fresh birthdays, and does it count once if any two match?",
    )


def _few_rooms(answer: Answer, rng: Generator) -> Array:
    return np.array([as_number(share) for share in answer.each([(rng, 4, 8, 7)] * 20)])


@chapter.exercise(points=2)
def check_shared_birthday(answer: Answer, rng: Generator) -> Steps:
    four, two = (4, 8, 8000), (2, 3, 3000)
    of_four, of_two = _share(answer, rng, *four), _share(answer, rng, *two)
    # Several mistakes give much the same share for four people, but not for two as well.
    rivals = zip(_birthday_mistakes(4, 8), _birthday_mistakes(2, 3))
    mistakes = [mistake for mistake, control in rivals if abs(of_two - control.value) < 0.04]
    _expect_chance(of_four, *four, mistakes)
    _expect_chance(of_two, *two, [])
    _expect_chance(_share(answer, rng, 30, 365, 1500), 30, 365, 1500, [])
    yield Earned(1, "Your share is right, for short years and long ones.")
    sevenths = 7 * _few_rooms(answer, rng)
    if agrees(sevenths / 7, _match_chance(4, 8)):
        exact = "You return the exact chance, even for 7 rooms. Simulate, and use no formula."
        raise NotYet(exact, name="formula")
    if np.abs(sevenths - sevenths.round()).max() > 0.04:  # A share rounded to two decimals passes.
        raise NotYet(
            "With `n_sims` = 7 the share has to be a multiple of 1/7, and yours is not. "
            "Simulate exactly `n_sims` rooms, and divide by that number.",
            name="room-count",
        )
    short = "One room is not counted. Where does your loop start, and where does it stop?"
    expect_close(
        answer.number(rng, 5, 3, 7),
        1,
        "For 7 rooms of five people in a year of three days, which must all have a match",
        mistakes=[Mistake(6 / 7, short, name="room-too-few")],
        otherwise="Do you simulate exactly `n_sims` rooms, and count each of them once?",
    )
    expect_uses_rng(lambda generator: _few_rooms(answer, generator), rng)
    yield Earned(1, "It comes from `n_sims` simulated rooms, and a seed fixes it.")


@chapter.exercise(points=2)
def check_best_bet(answer: Answer, rng: Generator) -> Steps:
    yield Recorded(answer.choice("abcd"))
