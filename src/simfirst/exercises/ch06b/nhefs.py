"""The real smokers: their balance plot, and the effect when the drop-outs are allowed for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd
from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Plot,
    Steps,
    as_plot,
    blank_figure,
    case,
    diagnosed,
    figure,
    passes,
    show,
)
from simfirst.exercises.ch06b import chapter, probes

WITHIN = 0.002
LEVELS = ["little", "moderate", "much"]
COVARIATES = ["age", "exercise", "weight_1971", "female"]
# The SMDs of `_altered`, right and wrong, for age, weight_1971, female and the levels of exercise.
ALTERED = {
    "before": [0.5967, 0.3094, -0.2573, -0.0235, -0.0834, 0.1234],
    "after": [-0.3127, -0.1055, 0.0584, -0.0864, 0.1278, -0.0490],
    "all rows": [0.3089, 0.1354, -0.1721, 0.0658, 0.0201, -0.1086],
    "no SD": [7.5048, 4.1456, -0.1277, -0.0114, -0.0408, 0.0521],
    "overall SD": [0.6506, 0.3347, -0.2565, -0.0235, -0.0830, 0.1263],
    "weighted SD": [-0.3214, -0.1081, 0.0585, -0.0877, 0.1262, -0.0509],
    "ATT": [0.1359, 0.0410, 0.0028, 0.0505, -0.0128, -0.0431],
    "1 / p": [0.1559, 0.1823, -0.1927, -0.1271, 0.0548, 0.0821],
    "early logit": [0.2135, 0.1592, -0.0838, -0.1299, -0.0916, 0.2547],
    "variance": [0.0474, 0.0231, -0.5182, -0.0485, -0.1706, 0.2920],
    "mean of SDs": [0.6071, 0.3123, -0.2573, -0.0235, -0.0834, 0.1235],
    "by size": [0.6738, 0.3376, -0.2577, -0.0234, -0.0830, 0.1264],
    "others' SD": [0.7472, 0.3618, -0.2580, -0.0234, -0.0827, 0.1286],
    "quitters' SD": [0.5112, 0.2747, -0.2565, -0.0235, -0.0841, 0.1187],
    "other arm": [1.2106, 0.6567, -0.5197, -0.0347, -0.1640, 0.2294],
    "not inverted": [1.2357, 0.5967, -0.4497, 0.0201, -0.1733, 0.1775],
    "log-odds": [1.1992, 0.2494, 0.5307, 0.1041, -0.2195, 0.1348],
    # With weights that are not normalised, flipping `female` changes more than its sign.
    "over arm size": [13.1159, 21.9488, np.nan, 2.9281, 4.4612, 2.0539],
    "over n": [0.1940, 0.7192, np.nan, 0.0277, 0.2871, 0.0303],
}
REAL_COVARIATES = ["education", "cigarettes_per_day", "daily_activity"]
REAL = {  # Before and after.
    "cigarettes_per_day": (-0.2167, 0.0488),
    "education_8th_grade_or_less": (0.0520, -0.0079),
    "education_college": (0.1658, 0.0025),
    "education_high_school": (-0.0472, -0.0117),
    "education_some_college": (-0.0270, 0.0158),
    "education_some_high_school": (-0.1116, 0.0095),
    "daily_activity_inactive": (0.0739, 0.0005),
    "daily_activity_moderate": (0.0268, 0.0042),
    "daily_activity_very": (-0.0717, -0.0045),
}


def _altered(rng: Generator) -> tuple[pd.DataFrame, list[str], dict[str, Array]]:
    """A table that a logit balances badly, in a random disguise, with its rows and their SMDs."""
    table = datasets.load("nhefs")
    quitters = table["age"].between(33, 52) & (table["exercise"] != "much")
    others = (table["age"] > 60) | (table["weight_1971"] > 90)
    table.loc[np.where(table["quit_smoking"], quitters, others), "weight_change"] = np.nan
    levels, flipped = rng.permutation(LEVELS).tolist(), rng.integers(2)
    table["exercise"] = table["exercise"].map(dict(zip(LEVELS, levels)))
    table["female"] ^= flipped
    rows = ["age", "weight_1971", "female", *(f"exercise_{level}" for level in levels)]
    signs = np.array([1, 1, 1 - 2 * flipped, 1, 1, 1])
    return table.sample(frac=1, random_state=rng), rows, {k: signs * v for k, v in ALTERED.items()}


def _words(label: str) -> frozenset[str]:
    return frozenset(re.findall(r"[a-z0-9]+", label.lower()))


@dataclass(frozen=True)
class Balance:
    """A plot whose covariates stand at `places` along one axis. `across` is the other: 0 for x."""

    plot: Plot
    across: int
    places: Array

    def missing(self, values: Array, points: Array | None = None) -> Array:
        points = self.plot.points if points is None else points
        # Bars stand side by side, so a mark belongs to the nearest label.
        nearest = np.abs(points[:, 1 - self.across] - self.places[:, None]).argmin(axis=0)
        in_row = nearest == np.arange(len(self.places))[:, None]
        is_near = np.abs(points[:, self.across] - values[:, None]) <= WITHIN
        return ~(in_row & is_near).any(axis=1)


def _located(plot: Plot, rows: list[str]) -> Balance:
    def label_of(row: str, ticks: dict[str, float]) -> str:
        fitting = [label for label in ticks if _words(row) <= _words(label)]
        return min(fitting, key=lambda label: len(_words(label)), default="")

    axes = [plot.yticks, plot.xticks]
    across = int(np.argmax([sum(bool(label_of(row, ticks)) for row in rows) for ticks in axes]))
    labels = [label_of(row, axes[across]) for row in rows]
    if absent := [row for row, label in zip(rows, labels) if not label]:
        raise NotYet(
            f"Your figure has no row labelled `{absent[0]}`. Each column of numbers needs a row, "
            "and so does every level of a column of text, with both names in its label.",
            name="row-missing",
        )
    if extra := [label for label in axes[across] if _words(label) and label not in labels]:
        text = f"Your figure has a row `{extra[0]}`, which `covariates` does not ask for."
        raise NotYet(text, name="extra-row")
    return Balance(plot, across, np.array([axes[across][label] for label in labels]))


def _expect_marks(
    drawn: Balance, rows: list[str], values: Array, when: str, rivals: Iterator[Mistake]
) -> None:
    if (missing := drawn.missing(values)).any():
        at = missing.argmax()
        failure = NotYet(
            f"Your figure has no mark at {show(values[at], 3)} for `{rows[at]}` {when} weighting.",
            otherwise="Does each label stand beside its own values? Is the logit fitted to just "
            "these covariates, with a constant, no squares and no penalty?",
        )
        failure.weigh(rivals, lambda wrong: not drawn.missing(wrong)[~np.isnan(wrong)].any())
        is_drawn = all(not drawn.missing(np.full(len(rows), value)).all() for value in values)
        moved = (
            "The right values are there, but not every label stands beside its own. Do you sort "
            "the values and leave the labels in their old order?"
        )
        raise failure.weigh([Mistake(is_drawn, moved, name="labels-misplaced")], bool)


def _before_mistakes(smds: dict[str, Array]) -> Iterator[Mistake]:
    kept = "You keep the rows whose `weight_change` is missing. They are not in the analysis."
    yield Mistake(smds["all rows"], kept, name="missing-outcomes-kept")
    raw = "You plot the gaps in each column's own units. Divide by the SD."
    yield Mistake(smds["no SD"], raw, name="not-standardised")
    whole = "You divide by the SD of all the rows. Average the two arms' variances."
    yield Mistake(smds["overall SD"], whole, 0.5, name="overall-sd")
    added = "You add the two variances. Take their mean."
    yield Mistake(smds["before"] / np.sqrt(2), added, 0.5, name="variances-added")
    outside = "Your SMDs are √2 times too large. Do you halve after the root? Halve inside it."
    yield Mistake(smds["before"] * np.sqrt(2), outside, name="halved-outside-root")
    for whole_arm, halved_arm in permutations([smds["others' SD"], smds["quitters' SD"]]):
        brackets = "You halve only one of the two variances. Put brackets round their sum."
        lopsided = whole_arm / np.sqrt(1 + (whole_arm / halved_arm) ** 2 / 2)
        yield Mistake(lopsided, brackets, name="one-variance-halved")
    yield Mistake(smds["variance"], "You divide by the variance. Take its root.", name="no-root")
    sds = "You average the two SDs. Average the variances, and then take the root."
    yield Mistake(smds["mean of SDs"], sds, name="sds-averaged")
    sized = "You weight each arm's variance by its size. Take the plain mean of the two."
    yield Mistake(smds["by size"], sized, name="pooled-by-size")
    for arm in ("others' SD", "quitters' SD"):
        one = f"You divide by the {arm} alone. Average the two arms' variances."
        yield Mistake(smds[arm], one, name="sd-of-one-arm")
    for signless in (-smds["before"], np.abs(smds["before"])):
        sign = "Your SMDs have the right sizes. Give each the sign of quitters minus others."
        yield Mistake(signless, sign, 1, name="sign")


def _after_mistakes(smds: dict[str, Array]) -> Iterator[Mistake]:
    unit = "You weight the variances too. Keep the unweighted ones, so that the unit stays fixed."
    yield Mistake(smds["weighted SD"], unit, 0.5, name="weighted-sd")
    yield Mistake(
        smds["ATT"], "Those are the weights for the ATT, not the ATE.", name="att-weights"
    )
    alike = "You weight those who kept smoking by 1 / p too. Their arm has the probability 1 − p."
    yield Mistake(smds["1 / p"], alike, name="one-over-p-for-all")
    early = "You fit the logit to all the rows. Drop those with no outcome first."
    yield Mistake(smds["early logit"], early, name="logit-before-dropping")
    swapped = "You weight each row by one over the probability of the other arm, not of its own."
    yield Mistake(smds["other arm"], swapped, name="weights-swapped")
    times = "You weight by the probability of the row's arm. Use one over it."
    yield Mistake(smds["not inverted"], times, name="not-inverted")
    odds = "You weight by log-odds. Do you use `fittedvalues`? `predict` gives probabilities."
    yield Mistake(smds["log-odds"], odds, name="log-odds")
    for divisor in ("over arm size", "over n"):
        rows = "Your weighted means divide by a number of rows. Divide by the sum of the weights."
        yield Mistake(smds[divisor], rows, name="not-normalised")


@chapter.exercise(points=4)
def check_plot_balance(answer: Answer, rng: Generator) -> Steps:
    def draw(table: pd.DataFrame, covariates: list[str], rows: list[str]) -> tuple[Balance, object]:
        answer.ask(blank_figure)
        result = answer(table, covariates)
        return _located(as_plot(answer, result), rows), result

    def before(table: pd.DataFrame) -> tuple[Balance, object]:
        drawn, result = draw(table, COVARIATES, rows)
        _expect_marks(drawn, rows, smds["before"], "before", _before_mistakes(smds))
        return drawn, result

    table, rows, smds = _altered(rng)
    gappy = table.assign(died_by_1992=table["died_by_1992"].mask(rng.random(len(table)) < 0.4))
    dropped = (
        "Your figure goes wrong when values are missing from a column that it does not need. Do "
        "you call `dropna` without a `subset`?"
    )
    with case("For an altered table in shuffled rows, with more values missing"):
        with diagnosed(dropped, name="drops-too-much", when=lambda _: passes(before, table)):
            drawn, result = before(gappy)
        yield Earned(1.5, "Your figure shows every covariate's imbalance before weighting.")
        _expect_marks(drawn, rows, smds["after"], "after", _after_mistakes(smds))
    with case(f"For the real table and `{REAL_COVARIATES}`"):
        real, _ = draw(datasets.load("nhefs"), REAL_COVARIATES, list(REAL))
        for when, values in zip(("before", "after"), np.array(list(REAL.values())).T):
            _expect_marks(real, list(REAL), values, when, iter(()))
    yield Earned(2, "It shows what the weights leave, for other covariates too.")

    legend = answer.ask(probes.legend_points, result)
    for when, other in [("before", "after"), ("after", "before")]:
        entries = [points for text, points in legend.items() if when in _words(text)]
        if not entries:
            raise NotYet(f'Your figure has no legend entry with "{when}".', name="no-legend")
        shows = [not drawn.missing(smds[w], np.vstack(entries)).any() for w in (when, other)]
        if shows == [False, True]:
            text = f'Your legend says "{when}" for the values {other} weighting.'
            raise NotYet(text, name="legend-swapped")
    if not (drawn.plot.xlabel, drawn.plot.ylabel)[drawn.across].strip():
        raise NotYet("The axis that shows the SMDs needs a label.", name="no-label")
    yield Earned(0.5, "Its legend and its label say what is drawn.")

    for kind, covariates, part in [
        ("columns of numbers", rows[:3], slice(3)),
        ("a column of text", ["exercise"], slice(3, None)),
    ]:
        with case(f"With only {kind}, `{covariates}`", credit=-0.5):
            drawn, _ = draw(table, covariates, rows[part])
            _expect_marks(drawn, rows[part], smds["before"][part], "before", iter(()))


@chapter.exercise(points=2)
def check_effect_with_dropouts(answer: Answer, rng: Generator) -> Steps:
    nhefs = datasets.load("nhefs")
    # Every drop-out stays, or some level of a category might have none, and the logit no maximum.
    kept = nhefs["weight_change"].isna() | (rng.random(len(nhefs)) < 0.6)
    yield figure(answer.number, nhefs, nhefs[kept].reset_index(drop=True))
