"""Checks on estimating an effect from data, once the controls are chosen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    case,
    diagnosed,
    expect_close,
    figure,
    passes,
    some_rows,
)
from simfirst.exercises.ch06 import chapter


@dataclass(frozen=True)
class _Study:
    """Groups numbered from 0, each with a planted effect. `counts[g, d]` is the size of a cell."""

    y: Array
    d: Array
    group: Array
    counts: Array
    effects: Array


def _study(rng: Generator, k: int, *, whole: bool = False) -> _Study:
    """The noise averages zero in every cell, so the effects are exact."""
    step = np.arange(k)
    counts = np.column_stack([3 + 8 * step[::-1], 2 + 3 * step]) + rng.integers(2, size=(k, 2))
    rank = np.roll(step, k // 4)  # Or sorting the effects and the sizes would pair them rightly.
    effects, baselines = 1 + 2 * rank + rng.random(k), 5 * step + rng.random(k)
    effects, baselines = (values.round(0 if whole else 2) for values in (effects, baselines))
    rows = []
    for (g, dose), size in np.ndenumerate(counts):
        noise = rng.integers(-2, 3, size=int(size))
        noise[0] -= noise.sum()
        rows += [(baselines[g] + dose * effects[g] + own, dose, g) for own in noise]
    y, d, group = map(np.array, zip(*(rows[i] for i in rng.permutation(len(rows)))))
    return _Study(y.astype(int) if whole else y, d, group, counts, effects)


def _mistakes(study: _Study, labels: Array, truth: float) -> Iterator[Mistake]:
    y, d, effects, k = study.y, study.d, study.effects, len(labels)
    credit = float(labels.tolist() == [0, 1])  # Later studies follow a part that is already earned.
    (untreated, treated), shares = study.counts.T, study.counts.sum(axis=1) / len(y)

    def by(weights: Array) -> float:
        return float(np.average(effects, weights=weights))

    alike = "You weight the groups equally. A larger group should count for more."
    yield Mistake(effects.mean(), alike, credit, name="equal-weights")
    for weights, rows in [(treated, "treated"), (untreated, "untreated")]:
        some = f"You weight by the {rows} rows, which gives the effect on the {rows}."
        yield Mistake(by(weights), f"{some} Use all the rows.", credit, name="one-arm-weights")
    yield Mistake(
        by(treated * untreated / shares),
        "That is a regression with a dummy variable for each group, which favours groups that are "
        "evenly split. Weight by size alone.",
        credit,
        name="regression-weights",
    )
    naive = y[d == 1].mean() - y[d == 0].mean()
    yield Mistake(naive, "That comparison ignores the groups.", name="groups-ignored")
    yield Mistake(
        np.mean(y * (2 * d - 1)),
        "You divide each arm's sum by the size of the whole group. Do you multiply by `d`? That "
        "leaves zeros in the mean, so pick the rows with a mask.",
        name="zeros-averaged",
    )
    turned = "Your sign is the wrong way round. Subtract the untreated from the treated."
    yield Mistake(-truth, turned, credit, name="sign")
    yield Mistake(
        truth * len(y), "You weight by counts. Shares add up to 1.", credit, name="counts"
    )
    twice = "You divide by the number of groups. The shares add up to 1 already, so just sum."
    yield Mistake(truth / k, twice, credit, name="averaged-twice")
    yield Mistake(effects.sum(), "You add the differences with no weights.", name="no-weights")
    for part in (*(shares * effects), *effects):
        one = "Only one group counts in your result. Do you overwrite the total, or return early?"
        yield Mistake(part, one, name="one-group")
    yield Mistake(
        np.sort(shares)[::-1] @ effects[np.argsort(labels)],
        "Your weights go to the wrong groups. Do you use `value_counts`, which sorts by size?",
        name="weights-misaligned",
    )
    yield Mistake(
        np.sum(shares * effects, where=np.isin(labels, [0, 1])),
        "You count only the groups 0 and 1. Take every group that occurs in `group`.",
        name="two-groups-only",
    )
    whole = "You compare the treated with their whole group. Compare them with its untreated rows."
    yield Mistake(untreated @ effects / len(y), whole, name="against-whole-group")
    levels = y - d * effects[study.group]
    yield Mistake(
        truth + levels.mean() - levels[d == 0].mean(),
        "You compare each group's treated with the untreated of all the groups together. Both "
        "means must come from the same group.",
        name="untreated-pooled",
    )


def _expect_average_effect(answer: Answer, study: _Study, labels: list[int]) -> None:
    truth, group = study.effects[study.group].mean(), np.array(labels)[study.group]
    with case(f"With {len(group)} rows in groups labelled {sorted(labels)}"):
        expect_close(
            answer.number(study.y, study.d, group, hint="Combine the groups into one number."),
            truth,
            mistakes=_mistakes(study, np.array(labels), truth),
            otherwise="Do you take one difference in means within every group that occurs in "
            "`group`, and weight it by that group's share of all the rows?",
        )


@chapter.exercise(points=3)
def check_adjusted_difference(answer: Answer, rng: Generator) -> Steps:
    _expect_average_effect(answer, _study(rng, 2), [0, 1])
    yield Earned(2, "With two groups, you weight each difference by its group's share.")
    _expect_average_effect(answer, _study(rng, 3), [2, 0, 1])
    _expect_average_effect(answer, _study(rng, 2, whole=True), [1, 0])

    def expect_any_labels(labels: list[int]) -> None:
        study, ranks = _study(rng, len(labels)), np.argsort(np.argsort(labels)).tolist()
        with diagnosed(
            "Your code is right only when the labels are 0, 1, 2 and so on. `np.unique` lists "
            "those that occur.",
            name="labels-as-positions",
            when=lambda _: passes(_expect_average_effect, answer, study, ranks),
        ):
            _expect_average_effect(answer, study, labels)

    for labels in ([40, 7, 12, 3, 25], [1], list(range(1, 13))):
        expect_any_labels(labels)
    yield Earned(1, "It works for any number of groups, whatever their labels.")


@chapter.exercise(points=2)
def check_pension_effect(answer: Answer, rng: Generator) -> Steps:
    pension = datasets.load("pension_401k")
    drawn = some_rows(pension, rng)
    # Other rows alone may give nearly the same coefficient.
    drawn["net_financial_assets"] *= rng.uniform(1.5, 2)
    hint = "Return only the coefficient of `eligible`."
    yield figure(lambda rows: answer.number(rows, hint=hint), pension, drawn)
