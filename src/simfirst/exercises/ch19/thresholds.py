"""Where to cut a score in each group. A threshold is judged by the rates at it and below it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from simfirst.checks import Answer, Array, Earned, Mistake, NotYet, Steps, diagnosed, passes, show
from simfirst.exercises.ch19 import chapter


@dataclass(frozen=True)
class Group:
    """The scores of its people without and with the event, and the threshold that it was given."""

    number: int
    clear: Array
    struck: Array
    all_clear: Array
    cap: float
    threshold: float

    def is_lowest(self, pool: Array, shift: int = 0, scale: float = 1) -> bool:
        """Whether the threshold keeps `pool` within the cap, while the one below does not."""
        at, below = (scale * np.mean(pool >= self.threshold + shift - step) for step in (0, 1))
        return bool(at <= self.cap and (self.cap < below or self.threshold + shift == 1))

    def is_nearest(self) -> bool:
        misses = np.abs(np.mean(self.clear >= np.arange(12)[:, None], axis=1) - self.cap)
        return bool(misses[int(self.threshold)] == misses.min())


def _groups(answer: Answer, rng: Generator, clear: list[Array], cap: float) -> list[Group]:
    struck = [np.minimum(10, rng.choice(pool, 2 * len(pool)) + 4) for pool in clear]
    sizes = [len(pool) for pool in clear + struck]
    order = rng.permutation(sum(sizes))
    score = np.concatenate(clear + struck)[order]
    event = np.repeat([False, True], len(clear)).repeat(sizes)[order]
    group = np.tile(np.arange(len(clear)), 2).repeat(sizes)[order]
    hint = "Return one threshold for each group."
    seen = answer.array(score, event, group, cap, shape=(len(clear),), hint=hint)
    if not np.isin(seen, np.arange(12)).all():
        raise NotYet(
            f"You return {show(seen)}, but thresholds are whole numbers from 1 to 11.",
            otherwise="Do you return the rates, or a quantile that lies between two scores?",
        )
    pooled = np.concatenate(clear)
    return [Group(g, clear[g], struck[g], pooled, cap, seen[g]) for g in range(len(clear))]


def _mistakes(groups: list[Group]) -> Iterator[Mistake]:
    """The value of each says whether it explains every group's threshold."""
    yield Mistake(
        all(g.is_lowest(g.clear, shift=1) for g in groups),
        "Every threshold of yours is 1 too low. A score equal to the threshold is flagged too, "
        "and a position in a list counts from 0.",
        name="one-too-low",
    )
    yield Mistake(
        all(g.is_lowest(g.clear, shift=-1) for g in groups),
        "Every threshold of yours is 1 too high. Do you take one more step after the cap is met?",
        name="one-too-high",
    )
    yield Mistake(
        all(g.is_lowest(np.append(g.clear, g.struck)) for g in groups),
        "You cap the share of the whole group. Count only people with no event.",
        name="whole-group",
    )
    yield Mistake(
        all(g.is_lowest(g.struck) for g in groups),
        "You cap the share among people with the event. Count only people with no event.",
        name="people-with-the-event",
    )
    yield Mistake(
        all(g.is_lowest(g.clear, scale=1 / 3) for g in groups),
        "You divide the false flags by the whole group. Divide by its people with no event.",
        name="divided-by-group",
    )
    yield Mistake(
        all(g.is_lowest(g.clear, scale=len(g.clear) / len(g.all_clear)) for g in groups),
        "You divide by the people with no event in all the groups. Count that group's alone.",
        name="divided-by-all-groups",
    )
    yield Mistake(
        all(g.is_lowest(g.all_clear) for g in groups),
        "You pool the groups. Each needs a threshold from its own people.",
        name="groups-pooled",
    )
    yield Mistake(
        all(g.threshold == groups[0].threshold >= 10 for g in groups),
        "You give every group the highest threshold. Does your loop stop at the first that works?",
        name="highest-threshold",
    )
    yield Mistake(
        all(g.threshold == 1 for g in groups),
        "You give every group a threshold of 1. Are your comparisons the right way round?",
        name="always-one",
    )
    yield Mistake(
        all(g.is_nearest() for g in groups),
        "You take the rate that is nearest to the cap, even if it is above. It must not exceed it.",
        name="nearest-to-cap",
    )
    yield Mistake(
        all(g.is_lowest(g.clear) for g in groups if g.number == 0)
        and all(
            g.is_lowest(g.clear) or g.threshold == last.threshold for last, g in pairwise(groups)
        ),
        "Where a threshold of yours is wrong, it is that of the group before. Do you start each "
        "group's search at 1 again?",
        name="not-reset",
    )
    yield Mistake(
        all(
            any(g.is_lowest(h.clear) for h in groups if h.all_clear is g.all_clear) for g in groups
        ),
        "Each of your thresholds suits one of the groups, but not always its own. Is the entry at "
        "position 0 that of group 0, and so on?",
        name="groups-out-of-order",
    )


def _expect_lowest(groups: list[Group], is_varied: bool = False) -> None:
    for group in groups:
        if not group.is_lowest(group.clear):
            at, below = (np.mean(group.clear >= group.threshold - step) for step in (0, 1))
            fault = "That breaks the cap."
            if at <= group.cap:
                fault = f"A lower one would do: at {group.threshold - 1:g} it is {below:.1%}."
            raise NotYet(
                f"With a cap of {group.cap:.1%} you give group {group.number} a threshold of "
                f"{group.threshold:g}, where its false positive rate is {at:.1%}. {fault}",
                otherwise="Do you try every threshold from 1 to 11, on that group's people with "
                "no event? Are the groups in the order of their numbers?",
            ).weigh(_mistakes(groups) if is_varied else (), bool)


@chapter.exercise(points=3)
def check_group_thresholds(answer: Answer, rng: Generator) -> Steps:
    def trial(clear: list[Array], cap: float) -> None:
        _expect_lowest(_groups(answer, rng, clear, cap))

    # Two mistakes often give one group the same threshold, but not a dozen groups.
    groups = []
    for k in (2, 3, 5, 4):
        heights = rng.permutation(np.linspace(0.1, 0.6, k))
        # No share of 199 people is a whole percentage, so none ties with the cap.
        clear = [1 + rng.binomial(9, height, size=199) for height in heights]
        groups += _groups(answer, rng, clear, int(rng.integers(10, 30)) / 100)
    _expect_lowest(groups, is_varied=True)
    yield Earned(2, "Each group gets the lowest threshold that respects the cap.")

    # Shares of 64 people are exact in binary, so rounding can't decide a tie.
    tied = [np.repeat([1, t - 1, t], [32, 16, 16]) for t in rng.choice(np.arange(3, 10), 2)]
    with diagnosed(
        "You refuse a rate that is exactly the cap. A rate equal to the cap is allowed.",
        name="cap-excluded",
        when=lambda _: passes(trial, tied, 0.251),
    ):
        trial(tied, 0.25)
    gapped = [np.repeat([1, rng.integers(2, 4)], 32)] * 2
    with diagnosed(
        "Your function is right when every score occurs, but not when some are missing. Do you "
        "skip the thresholds that nobody scored? Try every whole number from 1 to 11.",
        name="observed-scores-only",
        when=lambda _: passes(trial, [np.append(pool, range(1, 11)) for pool in gapped], 0.125),
    ):
        trial(gapped, 0.125)
    top = [np.repeat([2, 10], 32), np.repeat([1, 5], 32)]
    with diagnosed(
        "Your function is right until a group needs a threshold of 11, which flags nobody. Does "
        "your search stop at 10?",
        name="stops-at-ten",
        when=lambda _: passes(trial, [pool.clip(max=9) for pool in top], 0.125),
    ):
        trial(top, 0.125)
    trial(top[:1], 0.5)
    yield Earned(1, "You handle a rate equal to the cap, and a group in which nobody is flagged.")
