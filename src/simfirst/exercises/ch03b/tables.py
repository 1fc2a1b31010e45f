"""A table of results, with one column for each model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from statsmodels.regression.linear_model import OLS

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    as_array,
    as_floats,
    case,
    expect_close,
    wrong_form,
)
from simfirst.exercises.ch03b import chapter

# (outcome, models, regressors as they first appear, rows with a gap). No model holds them all.
DESIGNS = [
    (
        "wage",
        {"plain": ["tenure"], "long": ["tenure", "urban", "age"], "other": ["hours", "age"]},
        ["tenure", "urban", "age", "hours"],
        10,
    ),
    ("score", {"only": ["teachers", "books"]}, ["teachers", "books"], 0),
]
COMPLETE = 24


@dataclass(frozen=True)
class Column:
    """One model in the student's table, and the planted rows that it should be fitted on."""

    label: str
    seen: pd.Series
    outcome: str
    regressors: list[str]
    data: pd.DataFrame
    complete: pd.DataFrame

    def fit(self, rows: pd.DataFrame, constant: bool = True) -> Any:
        X = np.column_stack([np.ones(len(rows))] * constant + [rows[c] for c in self.regressors])
        return OLS(rows[self.outcome].to_numpy(), X, missing="drop").fit()

    def expect(self, rows: list[str], truth: Any, mistakes: Iterator[Mistake], ask: str) -> None:
        with case(f"In column `{self.label}`, for {', '.join(f'`{row}`' for row in rows)}"):
            seen = as_array([self.seen[row] for row in rows], (len(rows),))
            expect_close(seen, truth, mistakes=mistakes, otherwise=ask, rtol=1e-4, atol=1e-6)


def _data(rng: Generator, used: list[str], gaps: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A shuffled table, and its rows that have no gap in a used column."""
    n = COMPLETE + gaps
    x = rng.integers(0, 9, size=(n, len(used) - 1)) + rng.integers(0, 5, size=(n, 1))
    y = 20 + x @ rng.uniform(1, 2, x.shape[1]) + rng.normal(size=n) * (1 + x[:, 0])
    values = np.column_stack([y.round(1), x]) if gaps else np.column_stack([y, x]).astype(int)
    for row in range(gaps):
        values[COMPLETE + row, row % len(used)] = np.nan
    data = pd.DataFrame(values, columns=used)
    data.insert(0, "unused", np.where(np.arange(n) % 5 == 0, np.nan, 1))
    return data.sample(frac=1, random_state=rng), data[:COMPLETE]


def _as_table(result: Any, rows: list[str], labels: list[str]) -> pd.DataFrame:
    if not isinstance(result, pd.DataFrame):
        raise wrong_form(result, "a DataFrame")
    if list(result.index) == labels:
        raise NotYet("Your table has a row for each model. Give each a column.", name="transposed")
    for wanted, found, kind in [(labels, result.columns, "column"), (rows, result.index, "row")]:
        for label in (label for label in wanted if label not in list(found)):
            raise NotYet(f"Your table has no {kind} labelled `{label}`.", cause=Cause.FORM)
    cells = result.to_numpy(dtype=object, na_value=np.nan)
    if any(isinstance(cell, str) for cell in cells.flat):
        raise NotYet("Your table should hold only numbers and NaN, with no text.", cause=Cause.FORM)
    table = pd.DataFrame(as_floats(cells, "Your table's content"), result.index, result.columns)
    return table.loc[~table.index.duplicated(), ~table.columns.duplicated()]


def _coefficient_mistakes(column: Column, columns: list[Column]) -> Iterator[Mistake]:
    data = column.data
    own = "Each model uses all the rows that it can, so your columns describe different people."
    yield Mistake(column.fit(data).params[1:], own, 0.5, name="different-rows")
    for other in (other for other in columns if other is not column):
        one = (
            f"You choose the rows by model `{other.label}` alone. The others' regressors count too."
        )
        rows = data.dropna(subset=other.regressors)
        yield Mistake(column.fit(rows).params[1:], one, 0.5, name="one-models-rows")
    every = "You also drop rows for gaps in a column that no model uses."
    yield Mistake(column.fit(data.dropna()).params[1:], every, 0.5, name="dropped-everything")
    for guess in (0, data.mean(), data.median()):
        filled = "You fill the missing values in. Leave those rows out."
        yield Mistake(column.fit(data.fillna(guess)).params[1:], filled, name="filled")
    without = column.fit(column.complete, constant=False).params
    yield Mistake(without, "Your regression has no constant.", name="no-constant")
    shifted = "Your coefficients are shifted by one place. The intercept comes first."
    yield Mistake(column.fit(column.complete).params[:-1], shifted, name="shifted")
    names = dict.fromkeys(name for each in [column, *columns] for name in each.regressors)
    full = replace(column, regressors=list(names)).fit(column.complete).params[1:]
    pooled = (
        "This column comes from a fit on every model's regressors. Which list do you fit it on?"
    )
    yield Mistake(full[: len(column.regressors)], pooled, name="all-regressors")


def _se_mistakes(fit: Any) -> Iterator[Mistake]:
    yield Mistake(fit.bse[1:], "Those are classical standard errors.", name="classical")
    for se in (fit.HC0_se, fit.HC2_se, fit.HC3_se):
        yield Mistake(se[1:], "Those are robust, but not HC1.", 0.5, name="not-hc1")
    shifted = "Your standard errors are shifted by one place. The intercept's comes first."
    yield Mistake(fit.HC1_se[:-1], shifted, name="errors-shifted")
    yield Mistake(fit.HC1_se[1:] ** 2, "Those are variances. Take their roots.", name="variances")


def _total_mistakes(fit: Any, data: pd.DataFrame) -> Iterator[Mistake]:
    every = "Your N counts the rows that were dropped too."
    yield Mistake([len(data), fit.rsquared], every, name="all-rows-counted")
    yield Mistake([fit.nobs, fit.rsquared_adj], "That is the adjusted R-squared.", name="adjusted")
    freedom = "Your N is the residuals' degrees of freedom. We want the number of rows used."
    yield Mistake([fit.df_resid, fit.rsquared], freedom, name="degrees-of-freedom")


def _expect_layout(result: pd.DataFrame, rows: list[str], columns: list[Column]) -> None:
    for column in columns:
        cells: Array = np.array([column.seen[row] for row in rows[:-2]])
        if np.isfinite(cells).sum() != 2 * len(column.regressors):
            text = f"Column `{column.label}` has a number for a regressor that its model lacks."
            raise NotYet(f"{text} Those cells should be NaN.", name="absent-not-blank")
    labels = [column.label for column in columns]
    for wanted, found, kind in [(rows, result.index, "rows"), (labels, result.columns, "columns")]:
        if list(found) != wanted:
            raise NotYet(f"Your {kind} are `{list(found)}`; expected `{wanted}`.", name="layout")


@chapter.exercise(points=3)
def check_results_table(answer: Answer, rng: Generator) -> Steps:
    tables, fits = [], []
    for outcome, models, names, gaps in DESIGNS:
        data, complete = _data(rng, [outcome, *names], gaps)
        rows = [row for name in names for row in (name, f"{name} SE")] + ["N", "R-squared"]
        result = answer(data, outcome, models)
        table = _as_table(result, rows, list(models))
        columns = [Column(m, table[m], outcome, models[m], data, complete) for m in models]
        tables.append((result, rows, columns))
        for column in columns:
            fit = column.fit(complete)
            fits.append((column, fit))
            ask = "Do you keep exactly the rows that have the outcome and every model's regressors?"
            mistakes = _coefficient_mistakes(column, columns)
            column.expect(column.regressors, fit.params[1:], mistakes, ask)
    yield Earned(1, "Your coefficients are right, and all come from the same rows.")

    for column, fit in fits:
        ask = "Is each the HC1 standard error of the coefficient above it?"
        rows = [f"{name} SE" for name in column.regressors]
        column.expect(rows, fit.HC1_se[1:], _se_mistakes(fit), ask)
    yield Earned(1, "Your standard errors are robust.")

    for column, fit in fits:
        ask = "Are they the number of rows used, and the R-squared of this column's model?"
        truth = [fit.nobs, fit.rsquared]
        column.expect(["N", "R-squared"], truth, _total_mistakes(fit, column.data), ask)
    yield Earned(0.5, "N and R-squared are right.")

    for each in tables:
        _expect_layout(*each)
    yield Earned(0.5, "The table is laid out as asked.")
