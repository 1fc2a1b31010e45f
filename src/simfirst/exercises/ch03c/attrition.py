"""Bounds on an effect when some outcomes are missing."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.stats import mstats

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    Steps,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch03c import chapter

# For the treated and for the controls: (assigned, seen, to be cut).
Arm = tuple[int, int, int]
Design = tuple[Arm, Arm]
TREATED_FULLER: Design = ((12, 9, 4), (24, 10, 0))
OTHERS: dict[str, Design] = {
    "When the controls have the higher share": ((8, 4, 0), (12, 11, 5)),
    "When the shares are equal": ((10, 8, 0), (5, 4, 0)),
    "When nothing is missing": ((4, 4, 0), (4, 4, 0)),
    "When k is 6.75 before rounding": ((9, 9, 2), (8, 6, 0)),
    "When k is 8.25 before rounding": ((12, 9, 0), (11, 10, 2)),
}


def _after_cuts(seen: list[Array], cuts: tuple[int, ...]) -> Array:
    """The differences in means once each arm has lost that many values from one end."""
    shares = [(cut + 0.25) / len(arm) for arm, cut in zip(seen, cuts)]
    raised = [mstats.trimmed_mean(arm, (share, 0)) for arm, share in zip(seen, shares)]
    lowered = [mstats.trimmed_mean(arm, (0, share)) for arm, share in zip(seen, shares)]
    return np.array([lowered[0] - raised[1], raised[0] - lowered[1]])


def _mistakes(
    seen: list[Array], given: list[Array], design: Design, truth: Array
) -> Iterator[Mistake]:
    (_, m1, cut1), (_, m0, cut0) = design
    yield Mistake(truth[::-1], "Your bounds are right, but `low` comes first.", name="high-first")
    sign = "Those bound the controls minus the treated. We want the treated minus the controls."
    yield Mistake(-truth[::-1], sign, name="control-minus-treated")
    plain = "Both bounds are the plain difference in means. Which arm has the higher share?"
    yield Mistake(_after_cuts(seen, (0, 0)), plain, name="nothing-cut")
    if design == TREATED_FULLER:
        counts = "You make the arms' numbers of outcomes equal. It is their shares that must match."
        yield Mistake(_after_cuts(seen, (0, m0 - m1)), counts, name="counts")
    fuller, k = (m1, m1 - cut1) if cut1 else (m0, m0 - cut0)
    for cut in range(1, fuller) if cut1 + cut0 else ():
        bounds = _after_cuts(seen, (cut, 0) if cut1 else (0, cut))
        yield Mistake(
            bounds,
            f"You keep {fuller - cut} outcomes where k is {k}. Is it all of the arm's rows times "
            "the lower share, rounded to the nearest whole number?",
            name="wrong-k",
        )
        for pair in ([truth[0], bounds[1]], [bounds[0], truth[1]]):
            yield Mistake(
                pair,
                f"One bound is right, but the other keeps {fuller - cut} outcomes where k is {k}. "
                "Does your slice keep k values, or skip them, as `[k:]` and `[:-k]` do?",
                name="wrong-slice",
            )
    if cut1:
        ends = np.array([given[0][:k].mean(), given[0][-k:].mean()]) - given[1].mean()
        unsorted = "You cut the outcomes in the order given. Do you sort them, and keep the result?"
        for either in (ends, ends[::-1]):
            yield Mistake(either, unsorted, name="not-sorted")


def _expect_bounds(answer: Answer, rng: Generator, design: Design, ties: bool = False) -> None:
    seen = [np.sort(rng.choice(400, m, replace=False)) / 10 - 20 for _, m, _ in design]
    if ties:
        seen[0][2:-2] = seen[0][2]
    y = np.concatenate([[*arm, *[np.nan] * (n - m)] for arm, (n, m, _) in zip(seen, design)])
    d = np.repeat([1, 0], [n for n, _, _ in design])
    order, truth = rng.permutation(len(y)), _after_cuts(seen, tuple(cut for *_, cut in design))
    given = [y[order][(d[order] == arm) & ~np.isnan(y[order])] for arm in (1, 0)]
    expect_close(
        answer.numbers(y[order], d[order], names=("low", "high")),
        truth,
        "With {1} of {0} treated and {4} of {3} controls seen".format(*design[0], *design[1]),
        mistakes=_mistakes(seen, given, design, truth),
        otherwise="Do you sort the seen outcomes of the arm with the higher share, and keep "
        "exactly k of them from each end in turn?",
    )


@chapter.exercise(points=3)
def check_trimming_bounds(answer: Answer, rng: Generator) -> Steps:
    trial = partial(_expect_bounds, answer, rng)
    with diagnosed(
        "Your code is right when nothing is missing. Do you take the NaNs out before you sort and "
        "average? `np.sort` puts them last, and `==` never finds them, as `np.isnan` does.",
        name="nans-kept",
        when=lambda f: (
            f.cause is Cause.FORM
            and "nan" in f.seen.lower()
            and passes(trial, OTHERS["When nothing is missing"])
        ),
    ):
        trial(TREATED_FULLER)
    yield Earned(1, "Your bounds are right when the controls lose the larger share.")
    with diagnosed(
        "Your bounds go wrong when outcomes are tied. Do you cut at a value? Keep exactly k.",
        name="ties",
        when=lambda _: passes(trial, TREATED_FULLER),
    ):
        trial(TREATED_FULLER, ties=True)
    for setting, design in OTHERS.items():
        with case(setting):
            trial(design)
    yield Earned(2, "They are right whichever arm loses more, and with ties.")
