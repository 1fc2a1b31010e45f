"""A results table from Project STAR."""

from collections.abc import Iterator

import pandas as pd
from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    as_array,
    expect_close,
    figure,
    some_rows,
    wrong_form,
)
from simfirst.exercises.ch03c import chapter

ROWS = ["reading, free lunch", "reading, paid lunch", "math, free lunch", "math, paid lunch"]
COLUMNS = ["pupils", "control_mean", "effect", "se"]
PUPILS = (1771, 1965, 1793, 1992)


def _miscounts() -> Iterator[Mistake]:
    aides = "You keep the classes with an aide. They are a third arm, and not controls."
    yield Mistake((2789, 2983, 2823, 3031), aides, name="aides-kept")
    repeats = "You drop the rows that repeat. They are different pupils with the same values."
    yield Mistake((1765, 1956, 1787, 1983), repeats, name="repeats-dropped")
    for counts in [(1769, 1964, 1769, 1964), (1770, 1964, 1770, 1964)]:
        too_many = "You drop pupils for a missing value that their row of the table does not use."
        yield Mistake(counts, too_many, name="dropped-too-many")
    for counts in [(1771, 1974, 1793, 2001), (1780, 1965, 1802, 1992)]:
        unknown = "You put the pupils whose `free_lunch` is missing into one of the two groups."
        yield Mistake(counts, unknown, name="unknown-lunch-kept")
    unscored = "You count the pupils who have no score. Leave them out, and fill nothing in."
    yield Mistake((1935, 2144, 1935, 2144), unscored, name="unscored-counted")
    for counts in [(1771, 1965, 1770, 1964), (1770, 1964, 1793, 1992)]:
        carried = (
            "One subject also loses the pupils who lack the other's score. Does your loop store "
            "the result of `dropna` under the name that the next round starts from?"
        )
        yield Mistake(counts, carried, name="drops-carried-over")
    for counts in [PUPILS[:2] * 2, PUPILS[2:] * 2]:
        subject = "Both subjects have the same pupils. Is one subject's name typed into your loop?"
        yield Mistake(counts, subject, name="one-subject")
    swapped = "Your lunch groups are the wrong way round. A free lunch is `free_lunch` 1."
    yield Mistake((1965, 1771, 1992, 1793), swapped, name="lunch-swapped")
    for counts in [(951, 1051, 964, 1064), (820, 914, 829, 928)]:
        yield Mistake(counts, "You count one kind of class. Count both.", name="one-arm-counted")
    whole = "You count both lunch groups in every row. Select the row's own group first."
    yield Mistake((3745, 3745, 3794, 3794), whole, name="lunch-ignored")


def _numbers(table: object) -> Array:
    if not isinstance(table, pd.DataFrame):
        raise wrong_form(table, "a pandas `DataFrame`")
    if set(ROWS) <= set(table.columns):
        raise NotYet("Your table has its rows as columns. `.T` turns it.", name="transposed")
    for kind, wanted, labels in [("row", ROWS, table.index), ("column", COLUMNS, table.columns)]:
        if missing := [label for label in wanted if label not in list(labels)]:
            raise NotYet(f'Your table has no {kind} labelled "{missing[0]}".', cause=Cause.FORM)
    return as_array(table.loc[ROWS, COLUMNS].to_numpy(), (4, 4), "Your table")


@chapter.exercise(points=3)
def check_star_table(answer: Answer, rng: Generator) -> Steps:
    star = datasets.load("star_kindergarten")
    recorded = figure(lambda rows: _numbers(answer(rows)), star, some_rows(star, rng))
    if recorded.value is not None:  # The model answer is run on the drawn rows alone.
        expect_close(
            recorded.value[:, 0],
            PUPILS,
            "In the column `pupils`",
            mistakes=_miscounts(),
            otherwise="Does each row count the pupils of one lunch group, in small or regular "
            "classes, who have that row's score?",
            atol=0.5,
        )
    yield Earned(1, "Each row of your table rests on the right number of pupils.")
    yield recorded
