"""Whether a betting record beats break-even.

A p-value is judged by a condition that only the right one meets: at that level, the exact lower
confidence bound for the rate of wins is the rate that was tested.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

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
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch18 import chapter

N_SIMULATED = 200_000


@dataclass(frozen=True)
class Record:
    wins: int
    losses: int
    stake: int
    rate: float

    def has(self, pvalue: float, give: float = 0) -> bool:
        give += 1e-6 * abs(pvalue)
        if self.wins == 0:
            return abs(pvalue - 1) <= give
        levels = np.clip([pvalue - give, pvalue + give], 0, 1)
        low, high = stats.beta.ppf(levels, self.wins, self.losses + 1)
        return bool(low <= self.rate <= high)


def _record(wins: int, losses: int, won: int) -> Record:
    """The stake is the one at which `won` wins exactly pay for 20 losses."""
    return Record(wins, losses, 5 * won, won / (won + 20))


def _rate_mistakes(record: Record) -> Iterator[Mistake]:
    rate, stake = record.rate, record.stake
    lose = "That is the share of bets that you can afford to lose."
    yield Mistake(1 - rate, lose, name="share-of-losses")
    yield Mistake(11 / 21, "That is the rate at 110. Use `stake`.", name="stake-ignored")
    for odds in (stake / 100, 100 / stake):
        ratio = "That is a ratio of wins to losses, or its inverse. We want a share of all bets."
        yield Mistake(odds, ratio, name="odds-not-share")
    own = "That is the bettor's own rate. Break-even depends on `stake` alone."
    yield Mistake(record.wins / (record.wins + record.losses), own, name="observed-rate")
    pot = "You divide the stake by 200. A win and a loss are 200 apart only at a stake of 100."
    yield Mistake(stake / 200, pot, name="stake-over-200")


def _expect_rates(records: list[Record], rates: Array) -> None:
    for record, rate in zip(records, rates):
        expect_close(
            rate,
            record.rate,
            f"For `break_even`, risking {record.stake} to win 100",
            mistakes=_rate_mistakes(record),
            otherwise="At that rate, do the wins gain what the losses cost?",
            rtol=1e-5,
        )


def _pvalue_mistakes(record: Record, p: float, own_rate: float) -> Iterator[Mistake]:
    """The value of each says whether it explains `p`."""
    wins, n, rate = record.wins, record.wins + record.losses, record.rate
    better = replace(record, wins=wins + 1, losses=record.losses - 1)
    chances = stats.binom.pmf(np.arange(wins + 1), n, rate)

    def tested(other: float) -> bool:
        return replace(record, rate=other).has(p)

    is_rounded = any(p == round(p, d) and record.has(p, 0.5 * 10.0**-d) for d in range(2, 7))
    rounded = "You round a result, or the rate that goes into it. Keep every digit."
    yield Mistake(is_rounded or tested(own_rate), rounded, 1, name="rounded")
    coin = "You test against a coin. A bettor who only beats a coin can still lose money."
    yield Mistake(tested(0.5), coin, name="against-a-coin")
    yield Mistake(tested(11 / 21), "Your test ignores `stake`.", 0.5, name="tested-at-110")
    observed = "You test against the bettor's own rate. Test against break-even."
    yield Mistake(tested(wins / n), observed, name="against-observed-rate")
    more = "That is the chance of more wins. The record itself counts too: `sf(k)` leaves out k."
    yield Mistake(better.has(p), more, 0.5, name="record-left-out")
    perfect = "You leave out the chance of winning every bet. Does your `range` stop one short?"
    yield Mistake(record.has(p + rate**n), perfect, 0.5, name="perfect-record-left-out")
    exactly = "That is the chance of exactly this record. Add the better ones."
    yield Mistake(agrees(p, chances[-1]), exactly, name="exactly-this-record")
    lower = "That is the chance of doing worse, or no better. We want the other tail."
    yield Mistake(record.has(1 - p) or better.has(1 - p), lower, name="lower-tail")
    other_tails = [p / 2, *(tail for tail in chances.cumsum() if p / 10 < tail < p)]
    both = "That is two-sided. Only a record at least this good counts."
    # The record's own tail and everything below it add up to 1, which many slips give.
    is_two_sided = p < 0.99 and any(record.has(p - tail) for tail in other_tails)
    yield Mistake(is_two_sided, both, 0.5, name="two-sided")
    z = (wins - n * rate - np.array([0, 0.5])) / np.sqrt(n * rate * (1 - rate))
    is_normal = any(agrees(p, tail) for tail in stats.norm.sf(z))
    yield Mistake(is_normal, "That is a normal approximation, not exact.", 0.5, name="normal")
    one_order = chances[-1] / math.comb(n, wins)
    series = one_order * np.sum((rate / (1 - rate)) ** np.arange(record.losses + 1))
    yield Mistake(
        agrees(p, one_order, atol=0) or agrees(p, series, atol=0),
        "You count only one order of the wins and losses. The binomial coefficient is missing.",
        name="one-order",
    )


@chapter.exercise(points=2)
def check_record_pvalue(answer: Answer, rng: Generator) -> Steps:
    more, won = int(rng.integers(5)), int(rng.integers(23, 28))
    records = [
        _record(17 + more, 9, won),
        _record(14, 8, 22),
        _record(60, 70 + more, 21),
        _record(5 + more, 0, 30),
        _record(0, 4, 16),
        _record(5, 2 + more, 13),
    ]
    names = ("break_even", "pvalue")
    rates, pvalues = np.transpose(
        [answer.numbers(r.wins, r.losses, r.stake, names=names) for r in records]
    )
    # A rate that is merely rounded loses its own part, and the p-value is still judged.
    if not agrees(rates, [record.rate for record in records], atol=0.005):
        _expect_rates(records, rates)
    if passes(_expect_rates, records, rates):
        yield Earned(0.5, "At your break-even rate the expected profit is zero.")
    for record, rate, p in zip(records, rates, pvalues):
        if not record.has(p):
            simulated = rng.binomial(record.wins + record.losses, record.rate, N_SIMULATED)
            raise NotYet(
                f"For a record of {record.wins}–{record.losses} at a stake of {record.stake}, your "
                f"`pvalue` is {show(p)}. Of {N_SIMULATED:,} simulated bettors at break-even, a "
                f"share of about {show(np.mean(simulated >= record.wins), 2)} do at least as well.",
                otherwise="Do you add up the exact binomial chances of `wins` or more, out of "
                "`wins + losses` bets?",
            ).weigh(_pvalue_mistakes(record, p, rate), bool)
    yield Earned(1.5, "Your p-value is exact, one-sided and against break-even.")
    _expect_rates(records, rates)
