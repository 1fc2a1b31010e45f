"""Checks of the exercises that say who is in a trial."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np
from numpy.random import Generator

from simfirst.checks import Answer, Array, Earned, Mistake, Steps, case, expect_close
from simfirst.exercises.ch08 import chapter
from simfirst.exercises.ch08.judging import (
    TOLERANCE,
    Task,
    expect_designs,
    masks_suspected,
    rival_effects,
    rival_mistakes,
)
from simfirst.exercises.ch08.trials import COMPLIER, DEFIER, Design, Trial, mirrored


def _group_mistakes(t: Trial, att: float) -> Iterator[Mistake]:
    def over(group: Array) -> float:
        return float(t.effect[group == 1].mean())

    yield from rival_mistakes(rival_effects(t))
    yield Mistake(att, "That is the ATT, the average over those who are treated.", name="att")
    yield Mistake(t.late, "That is the LATE, the average over the compliers.", name="late")
    offered = "That averages over those with the offer, whether or not they take it."
    yield Mistake(over(t.z), offered, name="all-offered")
    willing = "That averages over all who would be treated if they had the offer."
    yield Mistake(over(t.d1), willing, name="all-willing")
    accepting = "That averages over the treated who had the offer. Some are treated without it."
    yield Mistake(over(t.d * t.z), accepting, name="treated-with-offer")
    swapped = "You give each person the treatment of the other arm. `d1` belongs with `z` = 1."
    yield Mistake(over(replace(t, z=1 - t.z).d), swapped, name="arms-swapped")
    obedient = (
        "That averages over all who do as assigned. They are neither the treated nor the "
        "compliers, whom only `d0` and `d1` together reveal."
    )
    yield Mistake(over(t.d == t.z), obedient, name="obedient-as-compliers")
    switching = "That counts defiers among the compliers."
    yield Mistake(over(np.isin(t.kind, [COMPLIER, DEFIER])), switching, name="defiers-counted")
    for group in (t.d, t.kind == COMPLIER):
        diluted = "You add up the right people's effects, but divide by the number of everybody."
        yield Mistake(over(group) * group.mean(), diluted, name="divided-by-everybody")
    wald = "That is the Wald ratio, which defiers pull away from the LATE. Pick the compliers."
    yield Mistake(np.average(t.effect, weights=t.d1 - t.d0), wald, name="wald-with-defiers")


def _expect_effects(answer: Answer, t: Trial, flags: type = int) -> None:
    att = float(np.average(t.effect, weights=t.d))
    truths = {"ate": t.effect.mean(), "att": att, "late": t.late}
    with case(f"With {len(t.z)} people"):
        choices: list[Array] = [column.astype(flags) for column in (t.d0, t.d1, t.z)]
        seen = answer.numbers(t.y0, t.y1, *choices, names=list(truths))
        for value, (name, truth) in zip(seen, truths.items()):
            expect_close(
                value,
                truth,
                f"For `{name}`",
                mistakes=_group_mistakes(t, att),
                otherwise="Is each person's effect `y1` minus `y0`? Over whom do you average it?",
                rtol=0,
                atol=TOLERANCE,
            )


@chapter.exercise(points=2, integers=[0, 1])
def check_true_effects(answer: Answer, rng: Generator) -> Steps:
    for counts, n in [((3, 6, 3), 40), ((19, 13, 9), 150), ((10, 20, 12, 9), 200)]:
        # Rows are left out, or the offered would have exactly the effect of everybody.
        trial = mirrored(rng, counts, (3, 2)).rows(np.arange(n))
        with masks_suspected(partial(_expect_effects, answer, trial, bool)):
            _expect_effects(answer, trial)
    yield Earned(2, "You average each person's effect over the right three groups.")


def _form_mistakes(t: Trial, credit: float) -> Iterator[Mistake]:
    labels = np.array(["always", "compliers", "never"])
    for order in map(list, permutations(range(3))):
        yield Mistake(
            t.shares[order],
            f"The three shares are right, but in the order ({', '.join(labels[order])}). "
            "Return `(always, compliers, never)`.",
            credit,
            name="other-order",
        )
    shares = "Return shares between 0 and 1."
    yield Mistake(100 * t.shares, f"Those are percentages. {shares}", credit, name="percentages")
    yield Mistake(len(t.z) * t.shares, f"Those are counts. {shares}", credit, name="counts")


def _share_mistakes(credit: float, t: Trial, truth: Array, seen: Array) -> Iterator[Mistake]:
    always, compliers, never = truth
    offered, treated = t.z.mean(), t.d.mean()
    joint = np.array([always * (1 - offered), never * offered])

    def outer(pair: Array) -> Array:
        """A mistake in `always` and `never`, whatever it then makes of the compliers."""
        return np.insert(pair, 1, seen[1])

    yield from _form_mistakes(t, credit)
    take_up = "Take-up in the offered arm counts always-takers as well as compliers."
    for rest in (never, never - always):
        yield Mistake([always, always + compliers, rest], take_up, name="take-up-as-compliers")
    one_sided = (
        "You find no always-takers, as under one-sided noncompliance, but here some are treated "
        "without the offer."
    )
    yield Mistake([0, always + compliers, never], one_sided, name="no-always-takers")
    yield Mistake(
        [always, np.mean(t.d == t.z), never],
        "Not all who do as assigned are compliers: some would have done the same in either arm. "
        "The three shares must add up to 1.",
        name="obedient-as-compliers",
    )
    negative = "Your compliers are negative. The offer raises take-up: subtract the other way."
    yield Mistake([always, -compliers, never], negative, name="negative-compliers")
    total = "`always` and `never` are right. The three shares must add up to 1."
    yield Mistake([always, seen[1], never], total, name="sum-not-one")
    yield Mistake(
        outer(joint),
        "Those are joint shares: you divide each cell by the whole sample. We need conditional "
        "shares, within one arm, since each type hides in the other arm too.",
        name="joint-shares",
    )
    cells = "Those are counts of cells. Divide each by the size of its arm."
    yield Mistake(outer(len(t.z) * joint), cells, name="cell-counts")
    half = "You assume that half the people have the offer. Divide by the size of each arm."
    yield Mistake(outer(2 * joint), half, name="half-offered")
    other = "You divide by the size of the other arm, which matters when the arms are unbalanced."
    yield Mistake(outer(joint / [offered, 1 - offered]), other, name="other-arm")
    on_d = "You condition on `d`. Only `z` was randomised, so take shares within an arm of `z`."
    yield Mistake(outer(joint / [treated, 1 - treated]), on_d, name="given-treatment")
    mixed = (
        "You read a type in the arm where it is mixed with compliers. Where does it stand alone?"
    )
    for extra in ([1, 1], [0, 1], [1, 0]):
        yield Mistake(outer(truth[::2] + compliers * np.array(extra)), mixed, name="mixed-arm")
    pooled = "You read a type from both arms together, so compliers are mixed in. Use one arm."
    for pair in ([treated, never], [always, 1 - treated], [treated, 1 - treated]):
        yield Mistake(outer(np.array(pair)), pooled, name="arms-pooled")


@chapter.exercise(points=3)
def check_type_shares(answer: Answer, rng: Generator) -> Steps:
    stages: dict[str, list[Design]] = {
        "With equal arms, your three shares are right and in the right order.": [
            ((2, 11, 6), (1, 1)),
            ((17, 11, 3), (2, 2)),
            ((9, 4, 25), (1, 1)),
        ],
        "They stay right when the arms are unbalanced.": [
            ((2, 11, 6), (3, 1)),
            ((17, 11, 3), (2, 5)),
            ((1, 3, 2), (1, 2)),
            ((150, 9, 410), (9, 1)),
        ],
        "They stay right under one-sided noncompliance, where a type is absent.": [
            ((0, 19, 8), (1, 2)),
            ((0, 3, 20), (1, 1)),
            ((6, 17, 0), (4, 1)),
            ((0, 9, 0), (2, 1)),
        ],
    }
    for stage, (holds, designs) in enumerate(stages.items()):
        task = Task(
            "dz",
            ("always", "compliers", "never"),
            lambda t: t.shares,
            partial(_share_mistakes, 0 if stage else 1),
            "In which arm does an always-taker stand out, and in which a never-taker?",
        )
        drawn = [(tuple(n and n + int(rng.integers(3)) for n in ns), k) for ns, k in designs]
        expect_designs(answer, task, drawn, rng)
        yield Earned(1, holds)
