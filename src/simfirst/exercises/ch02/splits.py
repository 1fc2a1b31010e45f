"""Exact p-values over all the splits of small groups, for the right test and its rivals."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from simfirst.checks import Array, Mistake, expect_within_error

N_PERM = 1600

Groups = tuple[Array, Array]
Gap = Callable[[Array, Array], Array]


@functools.cache
def _positions(n: int, size: int) -> Groups:
    """Of both groups in every split. The first split is the observed one."""
    first = np.array(list(itertools.combinations(range(n), size)))
    rest = np.ones((len(first), n), dtype=bool)
    np.put_along_axis(rest, first, False, axis=1)
    return first, rest.nonzero()[1].reshape(len(first), -1)


def _means(a: Array, b: Array) -> Array:
    return a.mean(-1) - b.mean(-1)


def _gaps(groups: Groups, gap: Gap = _means, size: int = 0) -> Array:
    pooled = np.concatenate(groups)
    return gap(*(pooled[at] for at in _positions(len(pooled), size or len(groups[0]))))


def _exact(groups: Groups, gap: Gap = _means, size: int = 0) -> float:
    return float(np.mean(np.abs(_gaps(groups, gap, size)) > np.abs(gap(*groups)) - 1e-12))


def _rivals(groups: Groups) -> Iterator[Mistake]:
    gaps, pooled = _gaps(groups), np.concatenate(groups)
    yield Mistake(
        min(1, 2 * np.mean(gaps >= gaps[0]), 2 * np.mean(gaps <= gaps[0])),
        "Doubling one tail is no substitute for absolute differences, when the groups differ in "
        "size.",
        name="one-tail-doubled",
    )
    halves = "You cut each shuffle in half. Deal it into groups of the original sizes."
    yield Mistake(_exact(groups, size=len(pooled) // 2), halves, name="cut-in-half")
    medians = _exact(groups, lambda a, b: np.median(a, -1) - np.median(b, -1))
    yield Mistake(medians, "Your p-values fit medians. Compare plain means.", name="medians")
    sums = _exact(groups, lambda a, b: a.sum(-1) - b.sum(-1))
    yield Mistake(sums, "Your p-values fit sums. Compare plain means.", name="sums")
    ranks, size = stats.rankdata(pooled), len(groups[0])
    by_rank = _exact((ranks[:size], ranks[size:]))
    yield Mistake(by_rank, "Your p-values fit ranks. Compare plain means.", name="ranks")
    welch = _exact(groups, lambda a, b: _means(a, b) / np.hypot(stats.sem(a, -1), stats.sem(b, -1)))
    yield Mistake(
        welch, "Your p-values fit t statistics. Compare plain means.", name="t-statistics"
    )


def _best_rival(worlds: Sequence[Groups], seen: Array, at: int) -> Iterator[Mistake]:
    """One p-value fits many tests by luck, so a rival has to fit in every one of the worlds."""
    if np.all(np.minimum(seen, 1 - seen) < 1.5 / N_PERM):
        same = (
            "Either all your shuffles count or none does. Is each of your shuffles a new one? Do "
            "you measure its difference just as you measure the observed one?"
        )
        yield Mistake(seen[at], same, name="same-shuffle")
        return
    misfits = []
    for rival in zip(*map(_rivals, worlds)):
        p = np.array([mistake.value for mistake in rival])
        misfits.append((np.max(np.abs(seen - p) / (np.sqrt(2 * p / N_PERM) + 1 / N_PERM)), rival))
    misfit, rival = min(misfits, key=lambda pair: pair[0])
    if misfit < 4:
        yield replace(rival[at], value=seen[at])


def _draw_splits(gaps: Array, ax: Any) -> None:
    beyond = gaps >= gaps[0]
    labels = ["closer together", "at least as far apart as observed"]
    ax.hist([gaps[~beyond], gaps[beyond]], bins=50, stacked=True, label=labels)
    ax.set(xlabel="absolute difference in means", ylabel="possible splits")
    ax.legend()


def expect_exact(worlds: Sequence[Groups], seen: Array, otherwise: str) -> None:
    """Fail unless each p-value in `seen`, from `N_PERM` shuffles, fits that of its world."""
    for at, (a, b) in enumerate(worlds):
        exact, gaps = _exact((a, b)), np.abs(_gaps((a, b)))
        expect_within_error(
            seen[at],
            exact,
            np.sqrt(exact * (1 - exact) / N_PERM),
            f"With groups of {len(a)} and {len(b)}, your p-value",
            slack=1 / N_PERM + 1 / len(gaps),
            mistakes=_best_rival(worlds, seen, at) if len(worlds) > 1 else (),
            otherwise=otherwise,
            picture=functools.partial(_draw_splits, gaps),
        )
