"""A feedback loop, taken apart by towns in which all but one of its forces are switched off.

Where every rate is 1, each visit leaves a trace. Huge records switch the feedback off, and tiny
ones let the first find decide everything.
"""

from collections.abc import Iterator
from itertools import product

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
    agrees,
    as_array,
    case,
    diagnosed,
    expect_close,
    expect_mean,
    expect_rate,
    expect_uses_rng,
    histogram,
    passes,
    show,
)
from simfirst.exercises.ch19 import chapter

HUGE = 100_000

Town = tuple[Array, Array]  # The rates, and the starting records.


def _gains(
    answer: Answer, rng: Generator, town: Town, days: int, runs: int = 1, weighted: bool = False
) -> Array:
    """What each district's record gains, with a row for each run."""
    rates, start = town
    results = answer.each([(rates, start, rng, days, weighted)] * runs)
    hint = "Return the final record of each district."
    return np.array([as_array(result, start.shape, hint=hint) for result in results]) - start


def _total_mistakes(start: Array, days: int) -> Iterator[Mistake]:
    first = start.sum()
    yield Mistake(days, "Include the records that you started with.", name="only-the-gains")
    cut = "You cut the records to whole numbers. They can be fractions: keep floats."
    yield Mistake(np.floor(start).sum() + days, cut, name="integer-records")
    yield Mistake(1, "Those are shares. Return the records themselves.", name="shares")
    every = "Every district gets a find each day. One patrol visits only one district a day."
    yield Mistake(first + len(start) * days, every, name="visits-everywhere")
    yield Mistake(first + days - 1, "That is one day too few.", name="day-too-few")
    single = "Only one day leaves a trace. Is the `return`, or the copy, inside your loop?"
    yield Mistake(first + 1, single, name="single-day")
    never = (
        "Your records don't grow at a rate of 1. Is your comparison the right way round? Does a "
        "find add 1 to the records that you return, when `weighted` is false?"
    )
    yield Mistake(first, never, name="never-finds")


def _expect_one_find_a_day(answer: Answer, rng: Generator, k: int, days: int) -> None:
    start = rng.integers(2, 9, k) + 0.25
    town, seed = (np.ones(k), start), rng.integers(2**63)

    def gain(weighted: bool) -> Array:
        return _gains(answer, np.random.default_rng(seed), town, days, weighted=weighted)[0]

    plain = gain(False)

    def is_weighted(failure: NotYet) -> bool:
        return (
            not failure.suspects
            and plain.sum() > days
            and plain.min() >= 0
            and agrees(gain(True), plain)
        )

    with diagnosed(
        "Your finds count for more than 1, and `weighted` makes no difference. When it is false, "
        "a find adds 1.",
        name="always-weighted",
        when=is_weighted,
    ):
        expect_close(
            (start + plain).sum(),
            start.sum() + days,
            f"With records {show(start)} and every rate 1, as the total of {days} unweighted days",
            mistakes=_total_mistakes(start, days),
            otherwise="Does each day bring one visit, and does a find add 1 unless `weighted`?",
        )
    _expect_whole(plain)


def _expect_whole(gain: Array) -> None:
    if not agrees(gain, np.rint(gain), 0, 1e-5):
        raise NotYet(
            f"Without weighting, your records grow by {show(gain)}, which are not whole finds. "
            "Draw one district, and then draw whether there is a find: add no chance or rate.",
            name="fractions-of-finds",
        )


def _expect_visits(answer: Answer, rng: Generator, start: Array) -> None:
    days, leader = 400, start.argmax()
    visits = _gains(answer, rng, (np.ones(2), HUGE * start), days)[0, leader]
    setting = (
        f"When every rate is 1 and a district has {start.max() / start.sum():.0%} of many records"
    )
    if round(visits) in (0, days):
        raise NotYet(
            f"{setting}, all your {days} visits go to the same place. Do you "
            "send the patrol to the leader, or draw its district only once? Draw one each day.",
            name="one-district-only",
        )
    even = "Your patrol visits both districts about equally. The records alone decide its chances."
    question = "Is each district's chance its record divided by the sum of the records?"
    expect_rate(
        np.arange(days) < round(visits),
        start[leader] / start.sum(),
        f"{setting}, its share of your visits",
        mistakes=[Mistake(0.5, even, name="records-ignored")],
        too_low=question,
        too_high=question,
    )


def _expect_finds(answer: Answer, rng: Generator, town: Town, weighted: bool) -> None:
    rates, start = town
    chances, days = start / start.sum(), 1000
    safe = (rates < rates.max()) * 1.0
    if _gains(answer, rng, (1 - safe, start), 40, weighted=weighted)[0] @ safe > 0:
        raise NotYet(
            "Your patrol records incidents in a district whose rate is 0. A visit should bring a "
            "find with the rate of the district visited.",
            name="finds-at-rate-zero",
        )
    gain = _gains(answer, rng, (rates, HUGE * start), days, weighted=weighted)[0]
    if not weighted:
        _expect_whole(gain)
    question = "Do the records alone decide where it goes, and a fresh draw what it finds there?"
    for district, finds in enumerate(gain * chances if weighted else gain):
        expect_rate(
            np.arange(days) < round(finds),
            rates[district] * chances[district],
            f"In a district with {chances[district]:.0%} of very many records and a rate of "
            f"{rates[district]:.2f}, the share of days that bring a find",
            too_low=question,
            too_high=question,
        )


def _expect_a_daily_find(answer: Answer, rng: Generator) -> None:
    """Only a wrong answer passes: a right one spends half of its days where nothing happens."""
    expect_close(
        _gains(answer, rng, (np.array([1.0, 0.0]), np.full(2, 1.0 * HUGE)), 40)[0], [40, 0]
    )


def _expect_feedback(answer: Answer, rng: Generator) -> None:
    gains = _gains(answer, rng, (np.ones(3), rng.uniform(1, 2, 3) * 1e-9), 30)[0]
    if gains.max() < 29.5:
        raise NotYet(
            "With almost no records at first and every rate 1, the first find should attract "
            f"every later visit. Yours are shared as {show(gains.round())}.",
            diagnosis="Your feedback is weak or missing. Do you work out the chances afresh each "
            "day, from the records alone, with nothing added to them?",
            name="no-feedback",
        )
    # When every visit finds something, the town is Pólya's urn, whose law is beta-binomial.
    # The leader is last, where a patrol that knows only two districts never goes.
    law, start = stats.betabinom(10, 1, 1), np.array([0.5, 0.5, 1.0])
    visits = _gains(answer, rng, (np.ones(3), start), 10, 100)[:, -1]
    mean, variance, kurtosis = law.stats(moments="mvk")
    what = "The leading district's gain in 10 days"
    with case(
        f"With records {show(start)} and every rate 1",
        otherwise="Do each day's chances come from all the records so far?",
        picture=histogram(visits, "finds in that district", expected=np.arange(11)),
    ):
        expect_mean(visits, mean, f"{what}, on average,", sd=np.sqrt(variance))
        sd = variance * np.sqrt(kurtosis + 2)
        expect_mean((visits - mean) ** 2, variance, f"{what} has a variance that", sd=sd)


def _weight_mistakes(chance: float, rate: float, total: float) -> Iterator[Mistake]:
    yield Mistake(1, "That is the plain count. Do you ignore `weighted`?", name="never-weighted")
    rare = "You multiply by the chance. A rare visit should count for more."
    yield Mistake(chance, rare, name="times-the-chance")
    for wrong in (rate, rate * chance):
        incidents = "You divide by the rate of incidents. Divide only by the chance of the visit."
        yield Mistake(1 / wrong, incidents, name="divided-by-rate")
    cut = "Your weight is cut to a whole number. Is it added to an array of integers?"
    yield Mistake(np.floor(1 / chance), cut, name="integer-weights")
    record = "You divide by the district's record. Its chance is its share of all the records."
    yield Mistake(1 / (chance * total), record, name="divided-by-record")
    both = "You add the plain 1 as well as the weight. Add only one of them."
    yield Mistake(1 + 1 / chance, both, name="both-added")


def _expect_weights(answer: Answer, rng: Generator, town: Town) -> None:
    rates, start = town
    chances = start / start.sum()
    gains = _gains(answer, rng, town, 1, 60, weighted=True)
    # The rarely visited district comes first, since its weight can't be confused with 1.
    for district in start.argsort():
        for gain in np.unique(gains[gains[:, district] != 0, district]):
            expect_close(
                gain,
                1 / chances[district],
                f"As the weight of a find on a visit with a chance of {show(chances[district], 3)}",
                mistakes=_weight_mistakes(chances[district], rates[district], start.sum()),
                otherwise="Do you divide by the chance of the visit, as it stood before the find?",
            )

    # After two days with a find each, there are four possible pairs of gains.
    paths = np.eye(2)[list(product(range(2), repeat=2))]
    first = paths[:, 0] / chances
    after = start + first
    possible = first + paths[:, 1] * after.sum(axis=1, keepdims=True) / after
    stale = "You weight by the first day's chances. Weight each find by that day's chance."
    for gain in _gains(answer, rng, (np.ones(2), start), 2, 10, weighted=True):
        expect_close(
            gain,
            possible[np.abs(possible - gain).sum(axis=1).argmin()],
            f"With records {show(start)} and every rate 1, as the gains of two weighted days",
            mistakes=[Mistake(p.sum(axis=0) / chances, stale, name="stale-weights") for p in paths],
            otherwise="Do the second day's chances come from the records after the first find?",
        )


@chapter.exercise(points=3)
def check_patrol_records(answer: Answer, rng: Generator) -> Steps:
    for k, days in [(2, 7), (4, 25)]:
        _expect_one_find_a_day(answer, rng, k, days)
    order = rng.permutation(2)
    town = (np.array([0.2, 0.8]) + rng.uniform(0, 0.1, 2))[order], np.array([12.0, 3.5])[order]
    _expect_visits(answer, rng, town[1])
    with diagnosed(
        "With equal records and rates of 1 and 0, your patrol finds something every day. Do the "
        "rates enter its chances? It does not know them, and follows the records alone.",
        name="follows-the-rates",
        when=lambda failure: not failure.suspects and passes(_expect_a_daily_find, answer, rng),
    ):
        _expect_finds(answer, rng, town, weighted=False)
    expect_uses_rng(lambda generator: _gains(answer, generator, town, 20, 4), rng)
    yield Earned(1, "Your patrol follows the records, and finds incidents at the true rates.")
    _expect_feedback(answer, rng)
    yield Earned(1, "Early luck feeds on itself, as it should.")
    _expect_weights(answer, rng, town)
    with case("With weighting"):
        _expect_finds(answer, rng, town, weighted=True)
    yield Earned(1, "Your weighted records grow at the true rates, wherever the patrol goes.")
