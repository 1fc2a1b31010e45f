"""Whether an answer's resamples were drawn as a bootstrap draws them."""

import numpy as np
from scipy import stats

from simfirst.checks.failure import NotYet
from simfirst.checks.monte_carlo import FALSE_ALARM, expect_mean
from simfirst.checks.pictures import curves
from simfirst.checks.values import Array


def row_counts(resample: Array, data: Array) -> Array:
    """How often `resample` holds each row of `data`, no two of which start with the same value.

    counts = np.array([row_counts(rows, x) for rows in resamples])
    """
    if resample.ndim != data.ndim or resample.shape[1:] != data.shape[1:] or not len(resample):
        raise NotYet(
            f"The data have shape `{data.shape}`, and a resample of yours has shape "
            f"`{resample.shape}`. A resample is made of whole rows, and is used one at a time.",
            name="resample-shape",
        )
    table, drawn = data.reshape(len(data), -1), resample.reshape(len(resample), -1)
    order = np.argsort(table[:, 0])
    found = order[np.searchsorted(table[:, 0], drawn[:, 0], sorter=order).clip(max=len(data) - 1)]
    if np.array_equal(table[found], drawn):
        return np.bincount(found, minlength=len(data))
    if np.isin(drawn, table).all():
        raise NotYet(
            "Your resamples hold rows that are not in the data: the values are there, but with "
            "other partners. That destroys every link between the columns. Draw one set of row "
            "numbers, and take whole rows.",
            name="rows-torn-apart",
        )
    raise NotYet(
        "Your resamples hold values that are not in the data. A resample is made of the rows as "
        "they are: not their positions, not averages, and not draws from a fitted distribution.",
        name="values-not-in-data",
    )


def expect_fair_resamples(counts: Array, unit: str = "row") -> None:
    """Fail unless each row of `counts` tallies n fair draws, with replacement, from n units.

        expect_fair_resamples(np.array([row_counts(rows, x) for rows in resamples]))

    The resamples come in the order drawn. Give at least 50 of them, of at least 10 units.
    """
    n_resamples, n = counts.shape
    sizes = counts.sum(axis=1)
    if (sizes != n).any():
        raise NotYet(
            f"The data have {n} {unit}s, and a resample of yours has {sizes[sizes != n][0]:.0f}. "
            "The spread of an estimate depends on the size of the sample, so a resample needs "
            f"exactly as many {unit}s as the data, repeats included.",
            name="resample-size",
        )
    if (counts == 1).all():
        raise NotYet(
            f"Each of your resamples holds every {unit} exactly once, so it is only a reshuffle "
            f"of the data, with the same mean. Can a {unit} be drawn twice in your code?",
            name="no-replacement",
        )
    if (counts == counts[0]).all():
        raise NotYet(
            "All your resamples are the same. Draw a new one in every round, and make no new "
            "generator inside the loop.",
            name="same-resample",
        )
    is_shrinking = np.count_nonzero(counts[-1]) < np.count_nonzero(counts[0]) / 2
    if is_shrinking and not counts[1:][counts[:-1] == 0].any():
        raise NotYet(
            f"A {unit} that one of your resamples leaves out never comes back.",
            diagnosis="You draw each resample from the one before it. Leave the data as they are "
            "inside the loop, and give the resample a name of its own.",
            name="resample-of-resample",
        )
    totals = counts.sum(axis=0)
    if stats.chisquare(totals).pvalue < FALSE_ALARM or totals.min() == 0:
        lines = {"yours": totals, "expected": np.full(n, n_resamples)}
        seen = (
            f"Each {unit} should be drawn about {n_resamples} times in all; yours are drawn "
            f"between {totals.min():.0f} and {totals.max():.0f} times."
        )
        diagnosis, name = {
            (n - 1,): (
                f"You never draw the last {unit}. `rng.integers` already leaves out its upper end.",
                "last-never-drawn",
            ),
            (0,): (f"You never draw the first {unit}. Positions start at 0.", "first-never-drawn"),
        }.get(tuple(np.flatnonzero(totals == 0).tolist()), ("", ""))
        raise NotYet(
            seen,
            diagnosis=diagnosis,
            name=name,
            otherwise=f"Does every {unit} have the same chance in every draw?",
            picture=curves(np.arange(n), lines, f"{unit}, counting from 0", "times drawn"),
            by_chance=True,
        )
    absent, both_absent = (1 - 1 / n) ** n, (1 - 2 / n) ** n
    expect_mean(
        np.count_nonzero(counts, axis=1),
        n * (1 - absent),
        f"Out of {n}, the average number of different {unit}s in your resamples",
        sd=np.sqrt(n * absent + n * (n - 1) * both_absent - (n * absent) ** 2),
        otherwise=f"Does every draw pick among all the {unit}s, whatever was drawn before?",
    )
