"""Checks of the exercises that describe the compliers, and bound the effect on everybody."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from simfirst.checks import Answer, Array, Earned, Mistake, Steps, diagnosed, passes
from simfirst.exercises.ch08 import chapter
from simfirst.exercises.ch08.judging import (
    Task,
    expect_designs,
    expect_exact,
    rival_mistakes,
    rival_pairs,
)
from simfirst.exercises.ch08.trials import (
    ALWAYS,
    COMPLIER,
    NEVER,
    ONE_SIDED,
    TWO_SIDED,
    Trial,
    mirrored,
)

UNMIX = "Compliers never appear on their own: take out the other type, by its share."
UNWEIGHTED = "You subtract one group's mean from another's. Weight each by its share of its arm."

CELL_UNWEIGHTED = (
    "You weight the other type by its share, but not the cell in which it is mixed with the "
    "compliers. That cell is only a part of its arm too."
)


def _with_and_without_types(answer: Answer, task: Task, rng: Generator, finding: str) -> Steps:
    expect_designs(answer, task, TWO_SIDED, rng)
    yield Earned(1.5, f"With all three types, you find {finding}.")
    expect_designs(answer, task, ONE_SIDED, rng)
    yield Earned(0.5, "Your answer is right when a type is absent, too.")


def _mean_mistakes(t: Trial, truth: Array, seen: Array) -> Iterator[Mistake]:
    x, d, z = t.x, t.d, t.z
    accepting, part = x[d + z == 2].mean(), truth[0] * t.shares[COMPLIER]
    yield Mistake(x.mean(), "That is the mean of everybody, or of a whole arm.", name="everybody")
    always = f"The treated with an offer include always-takers. {UNMIX}"
    yield Mistake(accepting, always, name="with-always-takers")
    never = f"The untreated without an offer include never-takers. {UNMIX}"
    yield Mistake(x[d + z == 0].mean(), never, name="with-never-takers")
    obedient = f"Those who did as assigned are of all three types. {UNMIX}"
    yield Mistake(x[d == z].mean(), obedient, name="obedient-as-compliers")
    treated = f"That is the mean of all the treated. {UNMIX}"
    yield Mistake(x[d == 1].mean(), treated, name="all-treated")
    undivided = "That is the compliers' part of the overall mean. Divide by their share."
    yield Mistake(part, undivided, name="not-divided")
    take_up = "You divide by take-up in the offered arm. The compliers' share is its rise."
    yield Mistake(part / t.d1.mean(), take_up, name="divided-by-take-up")
    zero = "Your result is 0. Do you compare `x` itself between the arms? The offer can't move it."
    yield Mistake(0, zero, name="zero")
    if t.shares[ALWAYS]:
        for divisor in (1, t.shares[COMPLIER]):
            gap = (accepting - x[t.kind == ALWAYS].mean()) / divisor
            yield Mistake(gap, UNWEIGHTED, name="means-not-weighted")
    if t.shares.all():
        yield from _unmixing_mistakes(t, truth[0])


def _unmixing_mistakes(t: Trial, truth: float) -> Iterator[Mistake]:
    """Slips in taking out the always-takers, the never-takers or both."""
    shares, offered = t.shares[[ALWAYS, NEVER]], t.z.mean()
    means = np.array([t.x[t.kind == kind].mean() for kind in (ALWAYS, NEVER)])

    def results(wrong_means: Array) -> Array:
        errors = shares * (means - wrong_means) / t.shares[COMPLIER]
        return np.asarray(truth + np.append(errors, errors.sum()))

    cells = np.array([t.x[t.d + t.z == total].mean() for total in (2, 0)])
    for value in (cells - shares * means) / t.shares[COMPLIER]:
        yield Mistake(value, CELL_UNWEIGHTED, name="mixed-cell-not-weighted")
    twice = "You weight a type by its share twice. An arm's mean of `x * d` holds it already."
    for value in results(means * shares):
        yield Mistake(value, twice, name="share-twice")
    joint = "You divide a cell's sum of `x` by the whole sample. Divide by the size of its arm."
    for value in results(means * [1 - offered, offered]):
        yield Mistake(value, joint, name="joint-means")
    mixed = (
        "You describe a type by all the treated, or all the untreated, who include compliers. In "
        "which arm does that type stand alone?"
    )
    for value in results(np.array([t.x[t.d == side].mean() for side in (1, 0)])):
        yield Mistake(value, mixed, name="type-from-both-arms")


@chapter.exercise(points=2, integers=[0])
def check_complier_mean(answer: Answer, rng: Generator) -> Steps:
    task = Task(
        "xdz",
        ("result",),
        lambda t: t.x[t.kind == COMPLIER].mean(),
        _mean_mistakes,
        "Do you treat a group's mean as its types' means, weighted by their shares? Is every "
        "share taken within an arm?",
    )
    yield from _with_and_without_types(answer, task, rng, "the compliers' mean")


def _unmixed_pair_mistakes(t: Trial, truth: Array, mixed: Array) -> Iterator[Mistake]:
    """Slips in taking the never-takers out of one cell, and the always-takers out of the other."""
    shares, share, offered = t.shares[[NEVER, ALWAYS]], t.shares[COMPLIER], t.z.mean()
    parts = shares * [t.y[t.kind == kind].mean() for kind in (NEVER, ALWAYS)]
    yield Mistake((mixed - parts) / share, CELL_UNWEIGHTED, name="mixed-cell-not-weighted")
    twice = "You weight a type by its share twice. An arm's mean of `y * d` holds it already."
    yield Mistake(truth + parts * (1 - shares) / share, twice, name="share-twice")
    joint = "You divide each cell's sum of `y` by the whole sample. Divide by the size of its arm."
    arms = np.array([1 - offered, offered])
    value = (mixed * (shares + share) * arms - parts * arms[::-1]) / share
    yield Mistake(value, joint, name="joint-means")


def _outcome_mistakes(t: Trial, truth: Array, seen: Array) -> Iterator[Mistake]:
    pairs = rival_pairs(t)
    mixed, share = pairs["per-protocol"], t.shares[COMPLIER]
    order = "The two means are right, but the untreated one comes first."
    yield Mistake(truth[::-1], order, name="treated-first")
    yield from rival_mistakes(pairs)
    sign = (
        "`untreated` has the opposite sign. The offer lowers the untreated share: mind that sign."
    )
    yield Mistake(truth * [-1, 1], sign, name="untreated-sign")
    undivided = "Those are the compliers' parts of the overall means. Divide by their share."
    yield Mistake(truth * share, undivided, name="not-divided")
    never = f"`treated` is right, but `untreated` holds never-takers. {UNMIX}"
    yield Mistake([mixed[0], truth[1]], never, name="with-never-takers")
    always = f"`untreated` is right, but `treated` holds always-takers. {UNMIX}"
    yield Mistake([truth[0], mixed[1]], always, name="with-always-takers")
    arm = f"`untreated` is the mean of the whole arm without the offer, of every type. {UNMIX}"
    base = pairs["intention-to-treat"][0]
    for treated in (base + t.late, truth[1]):
        yield Mistake([base, treated], arm, name="whole-arm-as-base")
    if t.shares.all():
        gaps = mixed - [t.y0[t.kind == NEVER].mean(), t.y1[t.kind == ALWAYS].mean()]
        for divisor in (1, share):
            yield Mistake(gaps / divisor, UNWEIGHTED, name="means-not-weighted")
        yield from _unmixed_pair_mistakes(t, truth, mixed)
    itt = t.late * share
    diluted = "One mean is right, but your two differ by the ITT. They should differ by the LATE."
    for pair in ([truth[1] - itt, truth[1]], [truth[0], truth[0] + itt]):
        yield Mistake(pair, diluted, name="itt-apart")
    start = f"Your means differ by the LATE, but you start from a cell with two types. {UNMIX}"
    for pair in ([mixed[1] - t.late, mixed[1]], [mixed[0], mixed[0] + t.late]):
        yield Mistake(pair, start, name="mixed-cell-as-base")
    cell = "You divide by a cell's share of its arm. The compliers' share is the rise in take-up."
    yield Mistake(truth * share / [1 - t.d0.mean(), t.d1.mean()], cell, name="divided-by-take-up")


@chapter.exercise(points=2, integers=[0])
def check_complier_outcomes(answer: Answer, rng: Generator) -> Steps:
    task = Task(
        "ydz",
        ("untreated", "treated"),
        lambda t: [outcome[t.kind == COMPLIER].mean() for outcome in (t.y0, t.y1)],
        _outcome_mistakes,
        "Do you take the always-takers out of the treated, and the never-takers out of the "
        "untreated? Is every share taken within an arm?",
        rival_pairs,
    )
    yield from _with_and_without_types(answer, task, rng, "both of the compliers' means")


def _ate_if(t: Trial, never_treated: Array | int, always_untreated: Array | int) -> float:
    """The ATE of a world that gives the same data, with other values where no trial can look."""
    y1 = np.where(t.kind == NEVER, never_treated, t.y1)
    y0 = np.where(t.kind == ALWAYS, always_untreated, t.y0)
    return float(replace(t, y0=y0, y1=y1).effect.mean())


def _bound_mistakes(t: Trial, truth: Array, seen: Array) -> Iterator[Mistake]:
    itt, others = t.late * t.shares[COMPLIER], 1 - t.shares[COMPLIER]
    order = "The bounds are right, but the lower one comes first."
    yield Mistake(truth[::-1], order, name="high-first")
    yield Mistake(
        [itt - others, itt + others],
        "Your bounds are too wide: you let the other types' effects run from −1 to 1, but for "
        "each of them the data show one of the two outcomes.",
        name="seen-outcome-unused",
    )
    no_offer = np.mean(np.where(t.d, t.y - 1, -t.y))
    pooled = "Your bounds are too wide: they make no use of the offer."
    yield Mistake([no_offer, no_offer + 1], pooled, name="offer-unused")
    for first in (0, 1):
        yield Mistake(
            [_ate_if(t, first, first), _ate_if(t, 1 - first, 1 - first)],
            "The two unknowns pull in opposite directions: the ATE is lowest when never-takers "
            "would fail with treatment and always-takers succeed without it.",
            name="like-ends-paired",
        )
    harmless = "Your lower bound assumes that the treatment does no harm. Here it may."
    for value in ([itt, truth[1]], [max(truth[0], 0), truth[1]], truth.clip(0)):
        yield Mistake(value, harmless, name="no-harm")
    yield Mistake(
        [_ate_if(t, 0, t.y1), _ate_if(t, 1, t.y1)],
        "You allow for the never-takers only. The arm without the offer holds always-takers, "
        "whose untreated outcome is unknown too.",
        name="always-takers-forgotten",
    )
    yield Mistake(
        truth + t.shares[ALWAYS] - t.shares[NEVER],
        "The width is right, but the two types have changed places. Which type hides its "
        "treated outcome, and which its untreated one?",
        name="types-swapped",
    )
    yield Mistake(
        truth - _ate_if(t, 0, 0) + np.diff(rival_pairs(t)["per-protocol"]),
        f"The width is right, but the bounds are in the wrong place. {UNWEIGHTED}",
        name="means-not-weighted",
    )
    yield Mistake(
        truth + t.late - itt,
        "The width is right, but you count the LATE in full. Weight it by the share of compliers.",
        name="late-not-weighted",
    )
    yield Mistake(
        [_ate_if(replace(t, y0=np.full(len(t.z), 1 - end)), end, t.y1) for end in (0, 1)],
        "In the arm without the offer you keep the outcomes of the treated, and fill in those of "
        "the untreated. That arm is there to show the untreated outcome: whose is unknown?",
        name="treated-kept-in-both-arms",
    )
    equal = (
        "Your two bounds are equal. The data leave the ATE open, so they must differ. Do you fill "
        "in both 0 and 1? If you write them into one array under two names, use `.copy()`."
    )
    if others:  # If everybody is a complier, the right bounds are equal too.
        yield Mistake([seen[0], seen[0]], equal, name="no-width")


@chapter.exercise(points=2)
def check_ate_bounds(answer: Answer, rng: Generator) -> Steps:
    task = Task(
        "ydz",
        ("low", "high"),
        lambda t: [_ate_if(t, 0, 1), _ate_if(t, 1, 0)],
        _bound_mistakes,
        "Are the never-takers' mean if treated and the always-takers' mean if not your only "
        "unknowns? Is your width the sum of those two types' shares?",
        is_binary=True,
    )
    # In the smallest trial this slip gives the same bounds as swapping the types.
    slip = replace(task, truth=lambda t: t.late * t.shares[COMPLIER] + t.shares[::2] * [-1, 1])
    with diagnosed(
        "The width is right, but you start from the whole arms' means. Those still hold the "
        "outcomes that the unknown ones should replace.",
        name="whole-arms-as-base",
        when=lambda _: passes(
            expect_exact, answer, slip, mirrored(rng, *TWO_SIDED[1], binary=True)
        ),
    ):
        yield from _with_and_without_types(answer, task, rng, "the lowest and the highest ATE")
