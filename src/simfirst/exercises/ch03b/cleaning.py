"""An untidy table must turn back into the tidy one that it was made from."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import Answer, Array, Cause, Earned, Mistake, NotYet, Steps, wrong_form
from simfirst.exercises.ch03b import chapter
from simfirst.exercises.ch03b.practice import CODES, COLUMNS, untidy

# A pattern in the entries that go wrong, and what to ask about it.
WAGE_TRAITS = {
    ",": "Do you turn the comma into a point? Without `.str`, `replace` matches whole cells only.",
    "USD": "Do you take off the USD? Without `.str`, `replace` matches whole cells only.",
}
WORD_TRAITS = {
    r"^ | $": "Do you strip the spaces first?",
    "[A-Z]": "Do you change to lower case first?",
    r"(?i)^ ?[fm] ?$": "Do you allow for the initials `f` and `m`?",
    "(?i)male": "Do you allow for whole words, and for the `male` inside `female`?",
}


def _workers(rng: Generator, n: int) -> pd.DataFrame:
    """Real workers, with every trap planted. The last two give the same answers."""
    real = datasets.load("wages").sample(n, random_state=rng).round({"wage": 2})
    values = {name: real[name].to_numpy(copy=True) for name in COLUMNS[1:]}
    values["female"], values["married"] = rng.permuted([np.arange(n) % 2] * 2, axis=1)
    for name, first in {"wage": 4, "education": 2, "tenure": 7}.items():
        values[name] = np.where(np.arange(n) % 11 == first, np.nan, values[name])
    values["tenure"][[0, 1]], values["education"][[0, 1]] = (0, 9), (9, 0)
    for column in values.values():
        column[-1] = column[-2]
    ids = np.r_[99, rng.choice(np.arange(100, 999), n - 1, replace=False)]
    return pd.DataFrame({"id": ids} | values)


def _as_table(result: Any) -> pd.DataFrame:
    if not isinstance(result, pd.DataFrame):
        raise wrong_form(result, "a DataFrame")
    table = result if "id" in list(result.columns) else result.reset_index()
    for name in COLUMNS:
        if list(table.columns).count(name) != 1:
            raise NotYet(f"Your table should have one column called `{name}`.", cause=Cause.FORM)
    return table


def _numbers(table: pd.DataFrame, name: str) -> Array:
    if table[name].dtype.kind not in "biuf":
        raise NotYet(
            f"Your column `{name}` does not have a numeric dtype, so a formula would treat it as "
            "groups. Text does that, and so can `None` or `pd.NA` in place of `np.nan`.",
            name="not-numeric",
            cause=Cause.FORM,
        )
    return np.asarray(table[name].to_numpy(dtype=float, na_value=np.nan))


def _row_mistakes(ids: Array, workers: pd.DataFrame, raw: pd.DataFrame) -> Iterator[Mistake]:
    """Each value is the ids that are left."""
    yield Mistake(raw["id"], "You keep the repeated rows.", name="repeats-kept")
    exact = "You drop only exact copies. A worker's two rows can be spelt differently."
    yield Mistake(raw.drop_duplicates()["id"], exact, name="exact-copies-only")
    every = "You drop every row of a repeated worker. Keep one of them."
    yield Mistake(raw["id"][~raw["id"].duplicated(keep=False)], every, name="every-copy-dropped")
    for needed in (COLUMNS, ["wage"], list(CODES)):
        gaps = "You drop workers who have a missing value. Keep them: their other answers count."
        yield Mistake(workers.dropna(subset=needed)["id"], gaps, name="incomplete-dropped")
    if len(ids) < len(workers) and np.isin(workers["id"][-2:], ids).sum() == 1:
        twins = "You treat two workers with the same answers as one. Only `id` tells them apart."
        if len(ids) == len(workers.drop_duplicates(COLUMNS[1:])):
            yield Mistake(ids, twins, name="id-ignored")
    code = "The `id` 99 has become missing. That number is a code only in `education`."
    yield Mistake(workers["id"].replace(99, np.nan), code, name="code-replaced-everywhere")


def _expect_rows(table: pd.DataFrame, workers: pd.DataFrame, raw: pd.DataFrame) -> None:
    ids = _numbers(table, "id")

    def fits(others: Any) -> bool:
        return np.array_equal(np.sort(ids), np.sort(np.asarray(others, float)), equal_nan=True)

    if not fits(workers["id"]):
        found = np.isin(workers["id"], ids).sum()
        failure = NotYet(
            f"The table that you get has {len(workers)} workers in {len(raw)} rows. Yours has "
            f"{found} of them, in {len(ids)} rows.",
            otherwise="Is each `id` there exactly once?",
        )
        failure.arguments = (raw,)
        raise failure.weigh(_row_mistakes(ids, workers, raw), fits)


def _questions(name: str, entries: pd.Series) -> str:
    """About the ways of writing that all these workers share. `entries` is indexed by `id`."""
    traits = {"wage": WAGE_TRAITS, "female": WORD_TRAITS, "married": WORD_TRAITS}.get(name, {})
    return " ".join(
        question
        for pattern, question in traits.items()
        if entries.str.contains(pattern).groupby("id").any().all()
    )


def _value_mistakes(name: str, seen: pd.Series, truth: pd.Series, ask: str) -> Iterator[Mistake]:
    """Of the entries that are wrong. Each value says whether the mistake describes them all."""
    was_missing, is_code = truth.isna().all(), (seen == CODES.get(name)).all()
    yield Mistake(is_code, "A code for no answer is still a number.", name="code-kept")
    filled = "You fill the missing values in. Leave them as NaN."
    yield Mistake(was_missing and not is_code and seen.nunique() == 1, filled, name="filled")
    zero = "You turn 0 into a missing value, but it is a real answer."
    yield Mistake(
        seen.isna().all() and (truth == 0).all() and name in CODES, zero, name="zero-lost"
    )
    lost = "Some real answers have become missing. Does your rule cover every way of writing them?"
    is_lost = seen.isna().all() and name not in CODES
    yield Mistake(is_lost, f"{lost} {ask}".strip(), name="answers-lost")
    alike = f"The entries that you get wrong are written alike. {ask}"
    yield Mistake(ask and name != "wage", alike, name="spelling-missed")
    if name == "wage":
        comma = "You remove the comma, which here is a decimal point."
        yield Mistake(np.allclose(seen, 100 * truth), comma, name="comma-removed")
        cents = "Some of your wages have lost their decimals."
        yield Mistake((seen == truth // 1).all(), cents, name="cents-lost")
    if name == "region":
        is_spelling = (seen.astype(str).str.strip().str.lower() == truth).all()
        spelling = "The regions still have capitals or spaces around them."
        yield Mistake(is_spelling, spelling, name="spellings-kept")


def _shown(value: Any) -> str:
    if pd.isna(value):
        return "a missing value"
    return f'`"{value}"`' if isinstance(value, str) else str(value).removesuffix(".0")


def _expect_column(table: Any, workers: pd.DataFrame, raw: pd.DataFrame, name: str) -> None:
    order = pd.Index(_numbers(table, "id")).get_indexer(workers["id"])
    truth = workers[name].to_numpy()
    if name == "region":
        seen = table[name].to_numpy(dtype=object, na_value=np.nan)[order]
        wrong = np.flatnonzero(seen.astype(str) != truth)
    else:
        seen = _numbers(table, name)[order]
        wrong = np.flatnonzero(~np.isclose(seen, truth, rtol=1e-6, equal_nan=True))
    if len(wrong):
        at, worker = wrong[0], workers["id"][wrong[0]]
        entries = raw.set_index("id")["sex" if name == "female" else name]
        given, ask = (
            entries.loc[[worker]].unique(),
            _questions(name, entries.loc[workers["id"][wrong]]),
        )
        failure = NotYet(
            f"Your `{name}` is wrong for {len(wrong)} of {len(workers)} workers. Worker {worker} "
            f"was entered with {' and '.join(map(_shown, given))}, and you return "
            f"{_shown(seen[at])}; expected {_shown(truth[at])}.",
            otherwise="Does your rule cover every spelling, and confuse none with another?",
        )
        failure.arguments = (raw,)
        mistakes = [*_value_mistakes(name, pd.Series(seen[wrong]), pd.Series(truth[wrong]), ask)]
        if name in ("female", "married"):
            swapped = f"Your `{name}` has 0 and 1 the wrong way round."
            mistakes.insert(0, Mistake(np.all(seen == 1 - truth), swapped, name="reversed"))
        raise failure.weigh(mistakes, bool)


@chapter.exercise(points=3)
def check_clean(answer: Answer, rng: Generator) -> Steps:
    trials = []
    for n in (14, 122):
        workers = _workers(rng, n)
        raw = untidy(workers).sample(frac=1, random_state=rng, ignore_index=n == 14)
        table = _as_table(answer(raw))
        _expect_rows(table, workers, raw)
        trials.append((table, workers, raw))
    yield Earned(1, "Each worker has exactly one row.")

    parts = {"numbers and their missing values": COLUMNS[1:5], "words": COLUMNS[5:]}
    for what, names in parts.items():
        for name in names:
            for trial in trials:
                _expect_column(*trial, name)
        yield Earned(1, f"The columns of {what} are right.")
