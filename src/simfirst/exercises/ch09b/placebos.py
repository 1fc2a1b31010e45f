"""The placebo test, with a stand-in for `fit` whose weights are planted."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    as_array,
    as_floats,
    as_number,
    as_parts,
    case,
    expect_close,
)
from simfirst.exercises.ch09b import chapter


def _planted_fit(earlier: Array, W: Array, treated: int) -> Callable[[Any, Any], Array]:
    """It knows each unit by its earlier outcomes, so the donors may come in any order."""
    n_before, n_units = earlier.shape

    def fit(target: Any, donors: Any) -> Array:
        target, donors = as_floats(target, "`target`"), as_floats(donors, "`donors`")
        seen = f"You give `fit` arrays of shapes `{target.shape}` and `{donors.shape}`."
        if target.ndim == 1 and len(target) > n_before:
            later = (
                "Your target is longer than `n_before`. Do you fit to treated periods too, which "
                "hides the effect? Or do you take a row of `Y`, where a unit is a column?"
            )
            raise NotYet(seen, diagnosis=later, name="fitted-to-later-periods")
        if target.shape != (n_before,) or donors.ndim != 2 or len(donors) != n_before:
            raise NotYet(seen, otherwise="Does each have a row for every earlier period?")
        matches = np.isclose(np.vstack([target, donors.T])[:, None], earlier.T).all(axis=2)
        if not matches.any(axis=1).all():
            question = "Do you pass on the first `n_before` rows of `Y` as they are?"
            raise NotYet("You give `fit` a series that no unit has.", otherwise=question)
        unit, *pool = matches.argmax(axis=1)
        if unit in pool:
            raise NotYet(seen, diagnosis="A unit is among its own donors.", name="own-donor")
        if {*range(n_units)} - {unit, *pool} == {treated}:
            why = (
                "You leave the treated unit out of the placebos' donors. Once its effect is "
                "removed it is like any other, and the test must handle all units alike."
            )
            raise NotYet(seen, diagnosis=why, name="treated-not-a-donor")
        if len(pool) != n_units - 1:
            raise NotYet(seen, otherwise="Is every other unit a donor, once?")
        return W[unit, pool]

    return fit


def _ratios(gaps: Array, n_before: int, size: Callable[..., Array] | None = None) -> Array:
    size = size or (lambda part, axis: stats.pmean(np.abs(part), 2, axis=axis))
    earlier, later = (size(part, axis=0) for part in np.split(gaps, [n_before]))
    return later / earlier


def _ratio_mistakes(clean: Array, added: Array, W: Array, n_before: int) -> Iterator[Mistake]:
    def ratios(table: Array, size: Callable[..., Array] | None = None) -> Array:
        return _ratios(table - table @ W.T, n_before, size)

    truth = ratios(clean)
    kept = (
        "You do not remove `effect` from the treated unit's gap. Do you subtract it from that "
        "unit alone, and go on with the new table?"
    )
    yield Mistake(ratios(clean + added), kept, name="effect-ignored")
    twice = "You add `effect`. Subtract it, to get the outcomes without the law."
    yield Mistake(ratios(clean + 2 * added), twice, name="effect-added")
    partly = "You remove `effect` from the treated unit's own gap, but not where it is a donor."
    gaps = clean - (clean + added) @ W.T
    yield Mistake(_ratios(gaps, n_before), partly, 0.5, name="effect-left-in-donors")
    each = "You remove `effect` from each unit in its turn. Only the treated unit has an effect."
    for table in (clean, clean + added):
        gaps = clean + added - added.sum(axis=1, keepdims=True) - table @ W.T
        yield Mistake(_ratios(gaps, n_before), each, name="effect-from-every-target")
    cut = "Your copy of `Y` holds integers, so subtracting `effect` loses the decimals."
    yield Mistake(ratios(np.trunc(clean)), cut, 1, name="integer-copy")
    yield Mistake(truth**2, "You leave out the square root.", 1, name="no-root")
    yield Mistake(1 / truth, "You divide the earlier RMSPE by the later one.", name="upside-down")
    summed = "You sum the squared gaps. Take their mean, since the numbers of periods differ."
    yield Mistake(ratios(clean, np.linalg.norm), summed, 1, name="sums-not-means")
    centred = "You take the gaps' standard deviation, which ignores a gap that stays constant."
    yield Mistake(ratios(clean, np.std), centred, name="standard-deviation")
    cancel = "You average the gaps themselves, so opposite gaps cancel. Square each one first."
    for value in (means := ratios(clean, np.mean), np.abs(means)):
        yield Mistake(value, cancel, name="mean-before-square")
    absolute = "You average the absolute gaps. Take the root after the mean of the squares."
    sizes = np.abs(clean - clean @ W.T)
    yield Mistake(_ratios(sizes, n_before, np.mean), absolute, name="root-before-mean")


def _p_mistakes(rank: int, n: int) -> Iterator[Mistake]:
    for units in (n, n - 1):
        itself = "You do not count the treated unit itself, so your p-value could be zero."
        yield Mistake((rank - 1) / units, itself, name="itself-not-counted")
    twice = "You count the treated unit twice: it is already among the ratios."
    yield Mistake((rank + 1) / (n + 1), twice, name="counted-twice")
    donors = "You divide by the number of donors. The treated unit is one of the units too."
    yield Mistake(rank / (n - 1), donors, name="over-the-donors")
    for count in (n - rank, n - rank + 1):
        smaller = "You count the smaller ratios. A large ratio is the evidence against the effect."
        yield Mistake(count / n, smaller, name="smaller-ratios")


@chapter.exercise(points=3)
def check_placebo_test(answer: Answer, rng: Generator) -> Steps:
    results = []
    for periods, n_before, n, rank in [(8, 5, 7, 2), (9, 3, 5, 1), (6, 5, 6, 6), (9, 4, 4, 0)]:
        W = rng.uniform(0.1, 1, size=(n, n)) * (1 - np.eye(n))
        W /= W.sum(axis=1, keepdims=True)
        clean = rng.normal(50, 5, size=(periods, n)).round(2)
        treated = int(np.argsort(-_ratios(clean - clean @ W.T, n_before))[rank - 1])
        effect = rng.uniform(-9, -3, periods - n_before).round(2)
        added = np.outer(np.append(np.zeros(n_before), effect), np.arange(n) == treated)
        Y = clean + added if rank else (10 * (clean + added)).astype(int)
        clean, fit = Y - added, _planted_fit(Y[:n_before], W, treated)
        truth = _ratios(clean - clean @ W.T, n_before)
        setting = f"With {n} units, and {n_before} of {periods} periods before the law"
        with case(setting):
            p, ratios = as_parts(answer(Y, treated, n_before, effect, fit), "p_value", "ratios")
            expect_close(
                as_array(ratios, (n,), "`ratios`", "Include the treated unit."),
                truth,
                "for `ratios`",
                mistakes=_ratio_mistakes(clean, added, W, n_before),
                otherwise="Is row `n_before` the first later period? Do the weights meet the "
                "donors in the order in which `fit` got them?",
            )
        results.append((as_number(p, "`p_value`"), int(stats.rankdata(-truth)[treated]), n))
    yield Earned(2, "Your ratios are right for every unit, with the effect removed.")
    for p, rank, n in results:
        expect_close(
            p,
            rank / n,
            f"When the treated unit's ratio ranks {rank} of {n} from the top, for `p_value`",
            mistakes=_p_mistakes(rank, n),
            otherwise="Which units do you count, and out of how many?",
        )
    yield Earned(1, "Your p-value is the treated unit's rank, as a share of all units.")
