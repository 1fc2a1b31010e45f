"""Placebo laws, which the check watches as they are passed to its `t_stat`."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import stats

from simfirst.checks import (
    FALSE_ALARM,
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    as_floats,
    expect_close,
    expect_uses_rng,
)
from simfirst.exercises.ch09 import chapter

# Lopsided, and close to 1.96 on both sides, so that a wrong rule gives a different share.
T_VALUES = [-4, -3, -2.5, -1.98, -1.94, -1, -0.4, 0.2, 0.5, 0.9, 1.3, 1.7, 1.94, 1.94, 1.98]


def _expect_a_law(D: Array, shape: tuple[int, ...], n_treated: int) -> None:
    if D.shape != shape or not np.isin(D, [0, 1]).all():
        form = f"`D` should hold only 0s and 1s, and have the shape of `Y`, `{shape}`."
        raise NotYet(form, name="not-a-table-of-flags")
    rows = D[D.any(axis=1)]
    if not len(rows):
        nobody = (
            "One of your laws treats nobody. Can its start lie beyond the last column of `Y`? Or "
            "do you assign through two pairs of brackets? `D[units][...] = 1` changes only a copy."
        )
        raise NotYet(nobody, name="empty-law")
    count = f"Asked for {n_treated} treated units, one of your laws has {len(rows)}."
    if len(rows) < n_treated:
        raise NotYet(f"{count} Do you choose them without replacement?", name="too-few-units")
    if len(rows) > n_treated:
        afresh = (
            "Does each law begin with a table of zeros, in which you mark only the chosen rows?"
        )
        raise NotYet(f"{count} {afresh}", name="too-many-units")
    if (np.diff(rows, axis=1) < 0).any():
        off = "One of your laws switches off again. It should last to the final period."
        raise NotYet(off, name="law-switches-off")
    if (rows != rows[0]).any():
        apart = "The units of one of your laws start in different periods. They share one start."
        raise NotYet(apart, name="separate-starts")
    if rows[0, 0]:
        early = "One of your laws starts in period 0, which leaves it no period before."
        raise NotYet(early, name="starts-at-zero")


def _is_uneven(counts: Array) -> bool:
    """Drawing units without replacement evens their counts, which only makes this more lenient."""
    return bool(counts.min() == 0 or stats.chisquare(counts).pvalue < FALSE_ALARM)


def _expect_fair_laws(laws: Array) -> None:
    starts = np.bincount(laws.any(axis=1).argmax(axis=1), minlength=laws.shape[2])[1:]
    seen = f"Your laws start in periods 1 to {len(starts)} this often: {starts.tolist()}."
    if np.count_nonzero(starts) == 1:
        same = f"All your laws have the same start. Draw one for each law. {seen}"
        raise NotYet(same, name="one-start")
    if starts[:-1].all() and not starts[-1]:
        raise NotYet(
            f"None of your laws starts in the last column. {seen} Do you allow for `rng.integers` "
            "leaving out its upper end?",
            name="never-last-column",
            by_chance=True,
        )
    if _is_uneven(starts):
        raise NotYet(seen, otherwise="Does each period have the same chance?", by_chance=True)
    if _is_uneven(units := laws.any(axis=2).sum(axis=0)):
        raise NotYet(
            f"Your units are not treated equally often: between {units.min()} and {units.max()} "
            "times each. Do you choose afresh for every law, from all the rows of `Y`?",
            name="uneven-units",
            by_chance=True,
        )


def _watch(
    answer: Answer, outcomes: Array, n_treated: int, rng: Generator, n_laws: int, ts: Array
) -> tuple[float, Array]:
    """The answer's share, and the laws that it tried, which are given the `ts` in turn."""
    numbers: dict[bytes, int] = {}  # Asking twice about one law is harmless.

    def t_stat(Y: Array, D: Array) -> float:
        if not np.array_equal(Y, outcomes):
            raise NotYet(
                "You pass `t_stat` something other than `Y` as it came. The call is "
                "`t_stat(Y, D)`, and a placebo law changes no outcome.",
                name="outcomes-changed",
            )
        law = as_floats(D, "`D`")
        _expect_a_law(law, outcomes.shape, n_treated)
        return float(ts[numbers.setdefault(law.astype(bool).tobytes(), len(numbers)) % n_laws])

    share = answer.number(outcomes, t_stat, n_treated, rng, n_laws)
    if len(numbers) != n_laws:
        raise NotYet(
            f"Asked for {n_laws} laws, you give `t_stat` {len(numbers)} different one(s). Do you "
            "draw the units afresh for every law, and return only after the loop?",
            name="law-count",
            by_chance=True,
        )
    return share, np.frombuffer(b"".join(numbers), bool).reshape(n_laws, *outcomes.shape)


def _mistakes(ts: Array, truth: float) -> Iterator[Mistake]:
    yield Mistake(np.mean(ts > 1.96), "Large negative t statistics count too.", 1, name="one-tail")
    yield Mistake(1 - truth, "That is the share that is not significant.", 1, name="complement")
    yield Mistake(len(ts) * truth, "That is the count. We want the share.", 1, name="count")
    percentage = "Return a share between 0 and 1, not a percentage."
    yield Mistake(100 * truth, percentage, 1, name="percentage")
    yield Mistake(np.mean(np.abs(ts) > 2), "The threshold is 1.96, not 2.", 1, name="threshold-two")


@chapter.exercise(points=2)
def check_placebo_rate(answer: Answer, rng: Generator) -> Steps:
    for shape, n_treated, n_laws in [((40, 6), 12, 150), ((50, 9), 19, 250)]:
        Y, ts = rng.normal(size=shape), rng.choice(T_VALUES, n_laws)
        share, laws = _watch(answer, Y, n_treated, rng, n_laws, ts)
        _expect_fair_laws(laws)
        truth = float(np.mean(np.abs(ts) > 1.96))
        expect_close(
            share,
            truth,
            f"Over {n_laws} laws",
            mistakes=_mistakes(ts, truth),
            otherwise="Do you count the laws whose t statistic is beyond 1.96 in either direction?",
        )
    yield Earned(1.5, "Your placebo laws are drawn fairly, and you count the significant ones.")
    expect_uses_rng(lambda g: _watch(answer, Y, 19, g, 3, ts)[1], rng)
    yield Earned(0.5, "A seed fixes your laws.")
