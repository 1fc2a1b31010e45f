"""Checks on Mroz's data."""

import itertools
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_predict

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
    some_rows,
)
from simfirst.exercises.ch05b import chapter

EDGES = [-np.inf, 0.2, 0.4, 0.6, 0.8, np.inf]
# Optimisers differ by this much, so a woman this near to an edge may be in either group.
WITHIN = 0.002


def _library(table: pd.DataFrame, folds: object = None, **options: object) -> Array:
    settings = {"C": 1e12, "solver": "newton-cholesky", "tol": 1e-7} | options
    folds = folds or PredefinedSplit(np.arange(len(table)) % 5)
    X, y = table.iloc[:, 3:].to_numpy(), table["in_labor_force"].to_numpy()
    with warnings.catch_warnings(action="ignore"):
        model = LogisticRegression(**settings)
        return cross_val_predict(model, X, y, cv=folds, method="predict_proba")[:, 1]


def _centres(women: Array, edges: Sequence[float]) -> Iterator[Array]:
    """For each group, the centres that its rows of (probability, outcome) could have."""
    p = women[:, 0]
    for low, high in itertools.pairwise(edges):
        sure = women[(p > low + WITHIN) & (p < high - WITHIN)]
        near = women[np.minimum(abs(p - low), abs(p - high)) <= WITHIN]
        taken = np.array(list(itertools.product([0, 1], repeat=len(near))))
        if len(sure):
            yield (sure.sum(axis=0) + taken @ near) / (len(sure) + taken.sum(axis=1))[:, None]


def _missing(points: Array, p: Array, y: Array, edges: Sequence[float] = EDGES) -> list[Array]:
    """The centres of the groups that have no point."""
    groups = _centres(np.column_stack([p, y]), edges)
    gaps = ((c, abs(c[:, None] - points).max(axis=2)) for c in groups)
    return [centres[0] for centres, gap in gaps if not (gap <= WITHIN).any()]


def _mistakes(table: pd.DataFrame, points: Array, p: Array, y: Array) -> Iterator[Mistake]:
    """Each value says whether the mistake explains the points."""
    swapped = "Your axes are swapped. The predicted probability goes on the horizontal axis."
    yield Mistake(not _missing(points[:, ::-1], p, y), swapped, name="axes-swapped")
    percent = "You plot percentages. Plot shares, from 0 to 1."
    yield Mistake(not _missing(points / 100, p, y), percent, name="percentages")
    across = points[abs(points[:, 0] - points[:, 1]) > 1e-6, 0].round(6)
    at_middles = np.isin([0.1, 0.3, 0.5, 0.7, 0.9], across)
    middle = "Your points stand at the middles of the ranges. Use each group's mean probability."
    yield Mistake(at_middles.sum() > 3, middle, name="middles")
    zeros = "Your probabilities are those of not working. In `predict_proba`, that is column 0."
    yield Mistake(not _missing(points, 1 - p, y), zeros, name="other-class")
    fifths = [-np.inf, *np.quantile(p, EDGES[1:-1]), np.inf]
    equal = "Your groups are of equal size. The boundaries are probabilities, and not quantiles."
    yield Mistake(not _missing(points, p, y, fifths), equal, name="quintiles")
    hard = "Your points stand only at 0 and 1. Do you use scikit-learn's `predict`, which gives "
    hard += "decisions? `predict_proba` gives probabilities."
    yield Mistake(set(across) == {0, 1}, hard, name="decisions")
    is_short = len(set(across)) == 4 and len(_missing(points, p, y)) == 1
    short = "You plot only four of the five groups. Does your loop reach them all? With four "
    short += "boundaries, `np.digitize` numbers them from 0 to 4."
    yield Mistake(is_short, short, name="group-missing")
    hits = "Your heights are the shares that are classified rightly. Plot the shares who work."
    yield Mistake(not _missing(points, p, (p > 0.5) == y), hits, name="accuracy-plotted")
    flagged = "Your heights are the shares predicted to work. Plot the shares who really do."
    yield Mistake(not _missing(points, p, p > 0.5), flagged, name="decisions-plotted")
    everyone = np.arange(len(table))
    for fold in (0, 4):
        skipped = (
            f"The women of fold {fold} keep a probability of 0. Does your loop reach all five?"
        )
        unfilled = p * (everyone % 5 != fold)
        yield Mistake(not _missing(points, unfilled, y), skipped, name="fold-skipped")
    fitted = _library(table, [(everyone, fold) for fold in np.array_split(everyone, 2)])
    leak = "Each woman is predicted by a model that was fitted to her too. Hold her fold out."
    yield Mistake(not _missing(points, fitted, y), leak, name="in-sample")
    blocks = (
        "Your folds are blocks of neighbouring rows. The file is sorted by the outcome, so each "
        "model learns the wrong share of working women. Row `i` goes into fold `i % 5`."
    )
    yield Mistake(not _missing(points, _library(table, KFold(5)), y), blocks, name="sorted-folds")
    penalty = "Your logit has scikit-learn's default penalty. Turn it off."
    yield Mistake(not _missing(points, _library(table, C=1), y), penalty, name="penalised")
    origin = _library(table, fit_intercept=False)
    constant = "Your logit has no intercept. `sm.Logit` adds no constant."
    yield Mistake(not _missing(points, origin, y), constant, name="no-intercept")
    own = "Your folds are those of scikit-learn's `cv=5`. Row `i` goes into fold `i % 5`."
    yield Mistake(not _missing(points, _library(table, 5), y), own, name="stratified-folds")
    for column in table.columns[3:]:
        fewer = _library(table.drop(columns=column))
        lost = f"Your logit lacks `{column}`. Use all seven other columns."
        yield Mistake(not _missing(points, fewer, y), lost, name="column-left-out")


def _drawn(answer: Answer, table: pd.DataFrame) -> Plot:
    answer.ask(blank_figure)
    return as_plot(answer, answer(table))


def _uses_hours_or_wage(answer: Answer, table: pd.DataFrame, rng: Generator) -> bool:
    def result(table: pd.DataFrame) -> object:
        try:
            return _drawn(answer, table).points.round(6).tolist()
        except NotYet as failure:
            return failure.error

    hours, wage = rng.uniform(1, 9, size=(2, len(table)))
    return result(table.assign(hours=hours, wage=wage)) != result(table) == result(table)


def _expect_folds_swapped(answer: Answer, table: pd.DataFrame) -> None:
    """Each fit overwrites four folds, so only the last two fits show."""
    rows = np.arange(len(table))
    p = _library(table, [(rows[4::5], rows[rows % 5 != 4]), (rows[3::5], rows[4::5])])
    if _missing(_drawn(answer, table).points, p, table["in_labor_force"].to_numpy()):
        raise NotYet("The folds are not swapped.")


def _expect_points(answer: Answer, table: pd.DataFrame) -> Plot:
    plot, p, y = _drawn(answer, table), _library(table), table["in_labor_force"].to_numpy()
    if missing := _missing(plot.points, p, y):
        failure = NotYet(
            f"Your figure has no point near {show(missing[0], 3)}, where one group belongs.",
            otherwise="Do you use the seven other columns as they are, the folds and groups of "
            "the prompt, and a logit that has converged?",
        )
        raise failure.weigh(_mistakes(table, plot.points, p, y), bool)
    return plot


@chapter.exercise(points=3)
def check_plot_calibration(answer: Answer, rng: Generator) -> Steps:
    mroz = datasets.load("mroz")
    few = some_rows(mroz, rng, share=0.25)
    leak = (
        "Your result depends on `hours` or `wage`. Only a woman who works has hours or a wage, so "
        "both reveal the outcome, and dropping the rows with no wage leaves only workers."
    )
    swapped = "You fit to one fold and predict the other four. Fit to four, and predict the fifth."
    with (
        case(f"For {len(few)} of the women"),
        diagnosed(leak, name="leakage", when=lambda _: _uses_hours_or_wage(answer, few, rng)),
        # One fold of the few is too small for a logit, so this experiment takes all the women.
        diagnosed(
            swapped,
            name="folds-swapped",
            when=lambda f: not f.suspects and passes(_expect_folds_swapped, answer, mroz),
        ),
    ):
        _expect_points(answer, few)
    with case("For all the women"):
        plot = _expect_points(answer, mroz)
    with diagnosed(
        "Your points are right only if the table's index runs 0, 1, 2. A part of a table keeps "
        "its old labels: go by the rows' positions.",
        name="needs-default-index",
        when=lambda _: True,  # The same rows have passed, with the default index.
        credit=2,
    ):
        _expect_points(answer, few.set_axis(np.sort(rng.choice(len(mroz), len(few), False))))
    yield Earned(2.5, "Your points come from out-of-fold probabilities, with no leakage.")

    lines = [line for line in (*plot.lines, *plot.ranges.reshape(-1, 2, 2)) if len(line) > 1]
    if not any(abs(np.diff(line)).max() < 1e-4 and np.ptp(line) > 0.1 for line in lines):
        raise NotYet("Your figure has no diagonal line of perfect calibration.", name="no-diagonal")
    if not (plot.xlabel.strip() and plot.ylabel.strip()):
        raise NotYet("Your figure needs a label on each axis.", name="no-labels")
    yield Earned(0.5, "It has the diagonal, and labelled axes.")


@chapter.exercise(points=2)
def check_experience_effects(answer: Answer, rng: Generator) -> Steps:
    mroz = datasets.load("mroz")
    names = ("under_ten", "ten_or_more")
    yield figure(lambda rows: answer.numbers(rows, names=names), mroz, some_rows(mroz, rng, 0.5))
