"""From codes to cells, and from the counts in cells to a divergence."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import special, stats
from scipy.spatial.distance import cityblock, jensenshannon
from sklearn.metrics import pairwise_distances

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Routine,
    Steps,
    as_array,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch17 import chapter

CLUSTERERS = [
    Routine(f"`{module}`", f"{module}.*")
    for module in ("sklearn.cluster", "sklearn.metrics", "sklearn.neighbors", "scipy.cluster")
]


def _cell_mistakes(codes: Array, centres: Array, apart: Array) -> Iterator[Mistake]:
    furthest = "That is the furthest centre. Take the smallest distance."
    yield Mistake(apart.argmax(axis=1), furthest, name="furthest")
    for distances in (apart, apart**2):
        far = "That is how far the centre is. We want its number."
        yield Mistake(distances.min(axis=1), far, name="distance-returned")
    yield Mistake(apart.argmin(axis=1) + 1, "Count the centres from 0.", 1, name="counted-from-1")
    yield Mistake(
        pairwise_distances(codes, centres, metric="cityblock").argmin(axis=1),
        "You add up absolute differences. Euclidean distance adds up their squares.",
        1,
        name="absolute-differences",
    )
    dot = "You take the largest dot product, which favours centres far from the origin."
    yield Mistake((codes @ centres.T).argmax(axis=1), dot, name="dot-product")
    sums = np.subtract.outer(codes.sum(axis=1), centres.sum(axis=1))
    cancel = "Square first, then add, or differences in opposite directions cancel."
    yield Mistake(np.abs(sums).argmin(axis=1), cancel, name="squared-last")
    lengths = np.subtract.outer(np.linalg.norm(codes, axis=1), np.linalg.norm(centres, axis=1))
    norms = "You compare the norms of a code and a centre. Take the norm of their difference."
    yield Mistake(np.abs(lengths).argmin(axis=1), norms, name="lengths-compared")
    for part in (slice(1), slice(2), slice(-1, None)):
        some = "You use only some of a code's numbers. All `k` of them count."
        nearest = pairwise_distances(codes[:, part], centres[:, part]).argmin(axis=1)
        yield Mistake(nearest, some, name="some-coordinates")
    numbers = np.arange(len(centres))
    stale = (
        "You return the last centre that beats the first one, or its neighbour. When you find a "
        "nearer centre, do you store its distance as the best so far?"
    )
    for rival in (apart[:, :1], np.c_[apart[:, :1], apart[:, :-1]]):
        yield Mistake(((apart < rival) * numbers).max(axis=1), stale, name="best-not-updated")
    carried = "The best distance carries over from code to code. Start afresh for each."
    records = np.minimum.accumulate(apart.min(axis=1))
    holders = np.abs(apart.min(axis=1) - records[:, None]).argmin(axis=1)
    yield Mistake(apart.argmin(axis=1)[holders], carried, name="best-not-reset")
    same = (
        "Every code gets the same centre. Do you square the differences? In a loop, does the best "
        "distance start at infinity for each code, and change together with the centre's number?"
    )
    for number in numbers if len(codes) > 1 else ():
        yield Mistake(np.full(len(codes), number), same, name="one-centre-for-all")


def _codes(rng: Generator, n: int, c: int, k: int, whole: bool) -> tuple[Array, Array, Array]:
    """Codes, centres and their distances, with no tie for the nearest."""
    while True:
        points = rng.integers(-99, 100, (n + c, k)) if whole else rng.normal(size=(n + c, k))
        apart = pairwise_distances(points[:n], points[n:])
        if np.diff(np.sort(apart, axis=1)[:, :2]).min() > 1e-5:
            return points[:n], points[n:], apart


@chapter.exercise(points=2, banned=CLUSTERERS)
def check_nearest_cells(answer: Answer, rng: Generator) -> Steps:
    for n, c, k in [(40, 5, 3), (200, 20, 8), (30, 4, 1), (1, 3, 2), (6, 6, 6)]:
        codes, centres, apart = _codes(rng, n, c, k, whole=n == c)
        axis = "You return one number for each centre. Do you take `argmin` over the centres?"
        with case(f"With {n} code(s) of dimension {k}, and {c} centres"):
            shapes = [Mistake((c,), axis, name="argmin-axis")]
            hint = "Return one centre's number for each code."
            expect_close(
                as_array(answer(codes, centres), (n,), hint=hint, mistakes=shapes),
                apart.argmin(axis=1),
                mistakes=_cell_mistakes(codes, centres, apart),
                otherwise="Do you add the squared differences over the `k` numbers of a code?",
            )
    yield Earned(2, "Each code goes to its nearest centre.")


def _kullback_leibler(r: Array) -> Array:
    return special.xlogy(r, r)


def _jensen_shannon(r: Array) -> Array:
    return (special.xlogy(r, 2 * r / (1 + r)) + np.log(2 / (1 + r))) / 2


def _total_variation(r: Array) -> Array:
    return np.abs(r - 1) / 2


def _divergence_mistakes(p: Array, q: Array, truth: float) -> Iterator[Mistake]:
    """For f(r) = r log r, whose terms SciPy knows."""
    terms, ratio = special.rel_entr(p / p.sum(), q / q.sum()), p / q * q.sum() / p.sum()
    swapped = "You swap p and q, and this f is not symmetric."
    yield Mistake(stats.entropy(q, p), swapped, name="swapped")
    of_counts = special.rel_entr(p, q).sum()
    for value in (of_counts, truth * q.sum()):
        yield Mistake(value, "You use counts. Divide each array by its own total.", name="counts")
    for total in (p.sum(), q.sum(), p.sum() + q.sum(), len(p)):
        shared = "You give `f` the ratio of the counts. Divide each array by its own total first."
        yield Mistake(of_counts / total, shared, name="one-total-for-both")
    yield Mistake(terms @ ratio, "You weight by p. The weights are q.", name="weighted-by-p")
    upside = "Your ratio is q over p. Give `f` the ratio of p to q."
    yield Mistake(-terms @ ratio**-2, upside, name="ratio-inverted")
    for n in (1, len(p)):
        equal = "Your cells all count the same. Weight each by its share q."
        yield Mistake(_kullback_leibler(ratio).sum() / n, equal, name="unweighted")
    mean = "You divide by the number of cells. Add the terms up: q already weights them."
    yield Mistake(truth / len(p), mean, name="mean-of-terms")
    smoothed = "You add something to the counts. Use them as they are, and skip the empty cells."
    for to_p, to_q in [(1, 1), (0.5, 0.5), (0, 1)]:
        yield Mistake(stats.entropy(p + to_p, q + to_q), smoothed, name="counts-smoothed")
    one = "Only one cell counts. Does your loop overwrite its total, or return too early?"
    for term in terms[[0, -1]]:
        yield Mistake(term, one, name="one-cell")


@chapter.exercise(points=2)
def check_f_divergence(answer: Answer, rng: Generator) -> Steps:
    for c in (4, 9):
        p, q = rng.integers(5, 40, c), rng.permutation(np.geomspace(20, 400, c).astype(int))
        truth = stats.entropy(p, q)
        with case(f"With {c} cells and f(r) = r log r"):
            expect_close(
                answer.number(p, q, _kullback_leibler, hint="Add up over the cells."),
                truth,
                mistakes=_divergence_mistakes(p, q, truth),
                otherwise="Do you apply `f` to the ratios of the shares, and weight by q?",
            )
        fixed = "Your result is Kullback–Leibler whatever `f` is. Call the `f` that you are given."
        with case("With the f of Jensen and Shannon"):
            expect_close(
                answer.number(p, q, _jensen_shannon),
                jensenshannon(p, q) ** 2,
                mistakes=[Mistake(truth, fixed, name="f-ignored")],
            )
    yield Earned(1, "Your formula gives whichever divergence `f` defines.")

    def trial(p: Array, q: Array) -> None:
        truth = cityblock(p / p.sum(), q / q.sum()) / 2
        dropped = "You leave out a cell that only p lacks. It still adds q f(0)."
        expect_close(
            answer.number(p, q, _total_variation),
            truth,
            mistakes=[
                Mistake(truth - q[p == 0].sum() / q.sum() / 2, dropped, name="drops-empty-p")
            ],
            otherwise="Do you leave out only the cells that are empty in both, and add nothing to "
            "the rest?",
        )

    only_q, neither = rng.choice(len(p), 2, replace=False)
    p[only_q] = 0
    with case("For total variation, with a cell that is empty in p alone"):
        trial(p, q)
    p[neither] = q[neither] = 0
    with (
        diagnosed(
            "A cell that is empty in both breaks your sum. Leave it out before you divide, and "
            "out of the weights too.",
            name="empty-in-both",
            when=lambda _: passes(trial, p[q > 0], q[q > 0]),
        ),
        case("For total variation, with one cell empty in p and another in both"),
    ):
        trial(p, q)
    yield Earned(1, "Empty cells count as they should.")
