"""A rule for choosing whom to treat, and its test in a trial."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    as_floats,
    case,
    diagnosed,
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch20 import chapter


def as_decisions(value: Any, n: int) -> Array:
    """One boolean for each of `n` people."""
    numbers, wanted = as_floats(value), "Return `True` or `False` (or 1 or 0) for every person"
    if numbers.ndim == 1 and numbers.size and not np.isin(numbers, (0, 1)).all():
        if np.isin(numbers, np.arange(n)).all():
            text = f"Your result holds row numbers. {wanted}, not the positions of the chosen."
            raise NotYet(text, name="positions", cause=Cause.FORM)
        as_array(value, (n,))
        text = f"Your result holds amounts, not decisions. {wanted}."
        raise NotYet(text, name="amounts", cause=Cause.FORM)
    return as_array(value, (n,), hint=f"{wanted}.") == 1


def _choice_mistakes(seen: Array, uplift: Array, cost: Array, places: int) -> Iterator[Mistake]:
    """Each value says whether the mistake describes the choice."""
    net, pays = uplift - cost, uplift > cost

    def follows(key: Array, among: Any = pays) -> bool:
        chosen, others = key[seen & among], key[~seen & among]
        return len(chosen) > 0 and bool(np.all(chosen.min() >= others))

    free = "You treat everybody whose uplift is positive. It has to exceed their cost."
    yield Mistake(np.array_equal(seen, uplift > 0), free, name="cost-ignored")
    losers = "You treat just those who cost more than they bring. Is a comparison the wrong way?"
    yield Mistake(np.array_equal(seen, ~pays), losers, name="losers-treated")
    if follows(net, True):
        full = "You fill places even at a loss. Leave those places empty."
        yield Mistake((seen & ~pays).any(), full, name="fills-at-a-loss")
        few = (
            "You rank rightly, but stop early, with a place free for somebody who is worth it. Is "
            "any net gain above 0 enough? Can you use all of the `places`?"
        )
        yield Mistake(not (seen & ~pays).any(), few, name="places-left-empty")
        return
    ranks = "You read `np.argsort` as each person's rank. It lists positions, in sorted order."
    yield Mistake(
        np.array_equal(seen, pays & (np.argsort(-net) < places)), ranks, name="argsort-as-rank"
    )
    front = "You treat the first rows. Is your result in sorted order, not that of the people?"
    yield Mistake(follows(-np.arange(len(net)), True), front, name="sorted-order")
    if (seen & ~pays).any():
        return
    gross = "You rank by uplift alone, but costs differ. Rank by what is left after them."
    yield Mistake(follows(uplift), gross, name="ranked-by-uplift")
    ratio = "You rank by uplift per dollar, which suits a limit on money, not on places."
    yield Mistake(follows(uplift / cost), ratio, name="ranked-by-ratio")
    first = "You take the first who are worth treating. Take those who are worth most."
    yield Mistake(follows(-np.arange(len(net))), first, name="first-come")
    least = "You take those who are worth least. `np.argsort` puts the smallest first."
    yield Mistake(follows(-net), least, name="smallest-first")


def _expect_policy(answer: Answer, uplift: Array, cost: Array, places: int) -> None:
    n, net = len(cost), uplift - cost

    def counts_among_the_gainers(failure: NotYet) -> bool:
        """Of five people, the last gains most, and is the third of those who gain."""
        if not any(suspect.name == "sorted-order" for suspect in failure.suspects):
            return False
        chosen = as_decisions(answer(np.array([0.0, 3, 0, 2, 5]), np.ones(5), 1), 5)
        return bool(np.flatnonzero(chosen).tolist() == [2])

    with (
        case(f"With {n} people and {places} places"),
        diagnosed(
            "Your positions count only the people who are worth treating, but you use them on "
            "everybody. Turn them back into positions in the whole array.",
            name="filtered-positions",
            when=counts_among_the_gainers,
        ),
    ):
        seen = as_decisions(answer(uplift, cost, places), n)
        if seen.sum() > places:
            why = "" if places else " The slice `[-0:]`, for one, takes everything."
            raise NotYet(f"You treat {seen.sum()} people.{why}", name="too-many-treated")
        # The dual problem, which prices a place, gives the best gain without making a choice.
        best = min(places * price + (net - price).clip(0).sum() for price in np.r_[0, net.clip(0)])
        if not agrees(gain := round(net @ seen, 9), best):
            raise NotYet(
                f"Your choice gains {show(gain)} after costs; the best gains {show(best)}.",
                otherwise="Do you compare each person's uplift with their own cost, and put each "
                "decision in that person's own position?",
            ).weigh(_choice_mistakes(seen, uplift, cost, places), bool)


@chapter.exercise(points=2)
def check_best_policy(answer: Answer, rng: Generator) -> Steps:
    def people(n: int) -> tuple[Array, Array]:
        """Whole numbers. Half are worth treating, and of the rest some are helped and some hurt."""
        cost = rng.integers(2, 3 * n, n)
        net = (1 + rng.choice(n, n, replace=False)) * np.resize([1, -1], n)
        net[3] -= n
        cost[1], cost[3] = -2 * net[1], 2
        order = rng.permutation(n)
        return (cost + net)[order], cost[order]

    for n, places in [(12, 12), (60, 50)]:
        uplift, cost = people(n)
        _expect_policy(answer, uplift / 10, cost / 10, places)
    yield Earned(1, "With places to spare, you treat just those who are worth their cost.")
    for places, unit in [(14, 0.1), (7, 1), (1, 0.1), (0, 0.1)]:
        uplift, cost = people(60)
        _expect_policy(answer, uplift * unit, cost * unit, places)
    _expect_policy(answer, uplift / 10 - 30, cost / 10, 5)
    yield Earned(1, "When places are short, they go to the largest net gains.")


def _gain_mistakes(
    treat: Array, y: Array, d: Array, effect: Array, cost: float
) -> Iterator[Mistake]:
    truth, share, coin = np.mean(treat * (effect - cost)), treat.mean(), d.mean()
    if truth < 0:
        loss = "This policy loses money, so its gain is negative. Do you use `abs`, or stop at 0?"
        for value in (0, -truth, -truth - 2 * share * cost):
            yield Mistake(value, loss, 1, name="loss-hidden")
    picked = "That is per person picked. Spread it over everybody in the trial."
    yield Mistake(truth / share, picked, 1, name="per-person-picked")
    yield Mistake(truth * len(y), "That is the total. We want it per person.", 1, name="total")
    yield Mistake(truth + share * cost, "You leave out the cost.", 1, name="cost-left-out")
    everybody = "You charge the cost for everybody. Only the people picked cost anything."
    yield Mistake(truth - (1 - share) * cost, everybody, 1, name="cost-for-everybody")
    some = "You count only those whom the coin treated. The policy would treat all that it picks."
    for value in (truth * coin, truth + share * (1 - coin) * cost):
        yield Mistake(value, some, 1, name="only-the-treated-count")
    backwards = "Your effect has the wrong sign. Take the treated minus the untreated."
    yield Mistake(-truth - 2 * share * cost, backwards, name="arms-swapped")
    yield Mistake(
        share * (effect.mean() - cost),
        "You use the whole trial's average effect. The policy picks people whose effect is "
        "different: compare the two arms among them alone.",
        name="average-effect",
    )
    unpicked = "You compare the picked with the unpicked, who differ anyway. The coin is `d`."
    yield Mistake(share * (y[treat].mean() - y[~treat].mean() - cost), unpicked, name="by-treat")
    for others in (d == 0, ~treat | (d == 0)):
        yield Mistake(
            share * (y[treat & (d == 1)].mean() - y[others].mean() - cost),
            "Your comparison group holds people whom the policy does not pick. Take both groups "
            "from the picked, and mind the brackets in `treat & (d == 0)`.",
            name="unpicked-controls",
        )
    half = "You assume that half were treated. Take a mean within each arm."
    yield Mistake(np.mean(treat * (2 * y * (2 * d - 1) - cost)), half, 1, name="fair-coin")
    sums = "You subtract the arms' totals. Compare their means, since their sizes can differ."
    for divisor in (1, len(y)):
        lead = np.sum(treat * y * (2 * d - 1)) / divisor
        yield Mistake(lead - share * cost, sums, name="totals-compared")


def _expect_gain(
    answer: Answer, treat: Array, y: Array, d: Array, effect: Array, cost: float
) -> None:
    def trial(coin: Array) -> None:
        expect_close(
            answer.number(treat, y, coin, cost),
            np.mean(treat * (effect - cost)),
            f"For a policy that picks {treat.mean():.0%} of a trial with {d.mean():.0%} treated",
            mistakes=() if treat.all() else _gain_mistakes(treat, y, d, effect, cost),
            otherwise="Among the people picked, do you compare those whom the coin treated with "
            "the rest?",
        )

    with diagnosed(
        "Your result is right only if `d` holds booleans, and it holds 0 and 1. Integers select "
        "rows by position, and `~` does not negate them. Use `d == 1` and `d == 0`.",
        name="integers-as-a-mask",
        when=lambda _: passes(trial, d == 1),
    ):
        trial(d)


@chapter.exercise(points=2)
def check_trial_gain(answer: Answer, rng: Generator) -> Steps:
    for arms, n, n_picked, lift in [
        ([0, 0, 1], 5, 2, 12),
        ([0, 1], 40, 13, 12),
        ([0, 1, 1, 1], 9, 9, 12),
        ([0, 1, 1], 7, 3, -12),
    ]:
        # Everybody has copies in both arms, so every sound estimator finds the truth exactly.
        kinds = rng.permutation(np.arange(n * len(arms)))
        person, d = kinds // len(arms), np.array(arms)[kinds % len(arms)]
        treat, cost = person < n_picked, round(rng.uniform(2, 4), 2)
        effect = rng.integers(-2, 3, n)[person] + lift * treat
        y = (rng.integers(20, 40, n)[person] + 31 * treat + effect * d) * (1 if n == 9 else 1.0)
        _expect_gain(answer, treat, y, d, effect, cost)
    yield Earned(1.5, "You measure a policy's gain from a trial, whatever share was treated.")
    with diagnosed(
        "A policy that picks nobody gains 0, but an empty group has no mean. Does that policy have "
        "a case of its own, which returns the number 0?",
        name="nobody-picked",
        when=lambda failure: failure.cause is not Cause.WRONG,
    ):
        nobody = np.zeros_like(treat)
        expect_close(answer.number(nobody, y, d, cost), 0, "For a policy that picks nobody")
    yield Earned(0.5, "A policy that picks nobody gains nothing.")
