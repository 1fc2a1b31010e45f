"""Checks of what needs only the order of the scores: the AUC and the cheapest threshold."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from sklearn.metrics import roc_auc_score, roc_curve

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    agrees,
    case,
    diagnosed,
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch05b import chapter
from simfirst.exercises.ch05b.common import expect_all, minding_labels, number_or_infinity

CURVES = Routine(
    "`roc_auc_score`, `roc_curve` or another of scikit-learn's curves", "sklearn.metrics._ranking.*"
)


@dataclass(frozen=True)
class Scored:
    """Outcomes and their scores. `costs` are those of a false positive and a false negative."""

    y: Array
    score: Array
    setting: str
    costs: tuple[float, ...] = ()


Trial = Callable[[Answer, list[Scored]], None]


def _spread_out(score: Array) -> Array:
    """The same order and ties, in steps that any fine grid from 0 to 1 tells apart."""
    ranks = np.unique(score, return_inverse=True)[1] + 1
    return ((2 * ranks * (48 // ranks.max()) - 0.5) / 100).round(3)


def _scored(rng: Generator, n: int, ones: int, *costs: float, levels: int = 0) -> Scored:
    """Ones tend to score higher. The top row is a 1 and the bottom row a 0."""
    y = rng.permutation(np.arange(n) < ones).astype(int)
    merit = y + rng.normal(size=n)
    merit[[y.argmax(), y.argmin()]] = 9, -9
    ranks = merit.argsort().argsort()
    score = ranks * levels // n if levels else ranks
    if np.corrcoef(y, score)[0, 1] < 0.2:
        return _scored(rng, n, ones, *costs, levels=levels)
    return Scored(y, _spread_out(score), f"With {n} rows{' and tied scores' * (levels > 0)}", costs)


def _expect_both_labels(trial: Trial, answer: Answer, worlds: list[Scored], kind: type) -> None:
    def labelled(kind: type) -> None:
        trial(answer, [replace(world, y=world.y.astype(kind)) for world in worlds])

    with minding_labels(labelled):
        labelled(kind)


@contextmanager
def _minding_ties(answer: Answer, world: Scored) -> Iterator[None]:
    def depends_on_order(_: NotYet) -> bool:
        orders = np.argsort(world.y), np.argsort(-world.y)
        calls = [(world.y[rows], world.score[rows], *world.costs) for rows in orders]
        first, second = map(number_or_infinity, answer.each(calls))
        return not np.isclose(first, second)

    split = (
        "Your result changes when the same rows come in another order. Sorting puts tied rows "
        "one after another, but they must all be treated alike."
    )
    with diagnosed(split, name="ties-by-position", when=depends_on_order):
        yield


def _expect_any_scale(trial: Trial, answer: Answer, world: Scored) -> None:
    order = (
        "You are right when scores in the same order are spread out from 0 to 1. Only their order "
        "should matter. Do you use fixed thresholds, such as a grid, 0 or 1? Or do you round, or "
        "allow a tolerance?"
    )
    for score, setting in [
        (300 * world.score - 150, "With scores outside 0 to 1"),
        (0.3 + 1e-7 * world.score, "With scores that are very close together"),
    ]:
        with diagnosed(order, name="not-only-order", when=lambda _: passes(trial, answer, [world])):
            trial(answer, [replace(world, score=score, setting=setting)])


def _auc_mistakes(worlds: list[Scored], right: Array) -> Iterator[Mistake]:
    def area(scores: Callable[[Array, Array], Array]) -> Array:
        return np.array([roc_auc_score(w.y, scores(w.y, w.score)) for w in worlds])

    reverse = "That is 1 minus the AUC. Count the pairs in which the 1 has the higher score."
    yield Mistake(1 - right, reverse, name="reversed")
    half = "You never return less than 0.5. Scores that rank the wrong way have an AUC below it."
    yield Mistake(np.maximum(right, 1 - right), half, name="never-below-half")
    cut = "You turn the scores into 0s and 1s at 0.5. The AUC uses their whole order."
    yield Mistake(area(lambda y, score: score > 0.5), cut, name="thresholded")
    share = np.array([np.mean((w.score > 0.5) == w.y) for w in worlds])
    yield Mistake(share, "That is the accuracy at a threshold of 0.5.", name="accuracy")
    lose = "You count a tie as 0. It counts a half."
    yield Mistake(area(lambda y, score: score - y / 1000), lose, name="ties-lose")
    win = "You count a tie as 1. It counts a half."
    yield Mistake(area(lambda y, score: score + y / 1000), win, name="ties-win")
    n, pairs = np.array([(len(w.y), np.bincount(w.y).prod()) for w in worlds]).T
    for divisor in (1, n, n**2, n * (n - 1) / 2):
        wrong = "Your count is right. Divide it by the number of pairs of a 1 and a 0."
        yield Mistake(right * pairs / divisor, wrong, name="divisor")
    ones = np.array([w.y.sum() for w in worlds])
    for rows in (ones, n - ones):
        outer = "You divide by the rows of one class, and not by the pairs. Do you count the pairs "
        outer += "in the outer loop?"
        yield Mistake(right * pairs / rows, outer, name="divided-by-one-class")
    gini = "That is 2 × AUC − 1. A pair in the wrong order counts 0, not −1."
    yield Mistake(2 * right - 1, gini, name="losses-subtracted")


def _drops_ties(answer: Answer, world: Scored) -> bool:
    y, score = world.y, world.score
    wins, losses = (roc_auc_score(y, sign * score - y / 1000) for sign in (1, -1))
    return passes(lambda: expect_close(answer.number(y, score), wins / (wins + losses)))


def _expect_aucs(answer: Answer, worlds: list[Scored]) -> None:
    seen = np.zeros(len(worlds))
    for at, world in enumerate(worlds):
        with case(world.setting):
            seen[at] = answer.number(world.y, world.score)
    right = np.array([roc_auc_score(w.y, w.score) for w in worlds])
    question = "Do you compare every 1 with every 0, and count each pair as 1, a half or 0?"
    expect_all(seen, right, [w.setting for w in worlds], _auc_mistakes(worlds, right), question)


@chapter.exercise(points=3, banned=[CURVES])
def check_auc(answer: Answer, rng: Generator) -> Steps:
    worlds = [_scored(rng, n, ones) for n, ones in [(7, 3), (22, 11), (40, 3), (45, 34)]]
    _expect_both_labels(_expect_aucs, answer, worlds, int)
    yield Earned(1, "Your AUC is right for distinct probabilities, with classes of any size.")

    tied = [_scored(rng, 8, 3, levels=3), _scored(rng, 30, 13, levels=5)]
    tied.append(Scored(tied[0].y, np.full(8, 0.4), "With all scores equal"))
    dropped = "You leave tied pairs out. Each is one of the pairs, and counts a half."
    with (
        diagnosed(dropped, name="ties-dropped", when=lambda _: _drops_ties(answer, tied[1])),
        _minding_ties(answer, tied[1]),
    ):
        _expect_aucs(answer, tied)
    yield Earned(1, "It counts a tie as a half.")

    world = worlds[-1]
    wrong_way = replace(world, score=1 - world.score, setting="With scores that rank badly")
    lone = Scored(np.array([0, 0, 1, 0]), np.array([0.2, 0.9, 0.7, 0.1]), "With a single 1")
    perfect = Scored(lone.y, np.array([0.2, 0.6, 0.7, 0.1]), "With a perfect ranking")
    _expect_aucs(answer, [wrong_way, lone, perfect])
    _expect_any_scale(_expect_aucs, answer, world)
    whole = replace(tied[1], score=(tied[1].score * 10).astype(int), setting="With integer scores")
    cut = (
        "You are right when `score` holds floats, but not integers. Do you store halves in an "
        "array made like `score`?"
    )
    floats = [replace(whole, score=whole.score * 1.0)]
    with diagnosed(cut, name="integer-scores", when=lambda _: passes(_expect_aucs, answer, floats)):
        _expect_aucs(answer, [whole])
    flags = replace(world, score=(world.score > 0.4) * 1, setting="With scores that are 0 or 1")
    _expect_aucs(answer, [flags])
    _expect_both_labels(_expect_aucs, answer, [replace(world, setting="With Booleans")], bool)
    yield Earned(1, "It takes scores of any kind, Boolean outcomes, and an AUC below a half.")


@dataclass(frozen=True)
class Choice:
    """The library's counts of errors at each threshold, and the place of the answer's own."""

    costs: Array
    errors: Array
    threshold: float
    place: int

    @staticmethod
    def of(world: Scored, threshold: float) -> "Choice":
        false, true, cuts = roc_curve(world.y, world.score, drop_intermediate=False)
        errors = (np.column_stack([false, 1 - true]) * np.bincount(world.y)).round()
        return Choice(np.array(world.costs), errors, threshold, np.sum(cuts[1:] >= threshold))

    @property
    def totals(self) -> Array:
        return self.errors @ self.costs

    def minimises(self, totals: Array) -> bool:
        return agrees(totals[self.place], totals.min())


def _threshold_mistakes() -> Iterator[Mistake]:
    """Each value says whether a `Choice` is the one that the mistake would make."""
    formula = "That is the lesson's formula, which needs calibrated probabilities. Use the rows."
    yield Mistake(
        lambda c: agrees(c.threshold, c.costs[0] / c.costs.sum()), formula, name="formula"
    )
    cost = "That is the lowest cost. Return the threshold that gives it."
    yield Mistake(lambda c: agrees(c.threshold, c.totals.min()), cost, name="returns-cost")
    position = "That is the position of the best candidate. Return the candidate itself."
    yield Mistake(
        lambda c: c.threshold in np.flatnonzero(np.isclose(c.totals[::-1], c.totals.min())),
        position,
        name="returns-position",
    )
    swap = "The two costs are swapped. A false positive is a 0 that was flagged."
    yield Mistake(lambda c: c.minimises(c.errors @ c.costs[::-1]), swap, name="costs-swapped")
    equal = "You minimise the number of errors. Weight each kind by its cost."
    yield Mistake(lambda c: c.minimises(c.errors.sum(axis=1)), equal, name="costs-ignored")
    rates = "You put the costs on the two error rates. Put them on the counts of errors."
    yield Mistake(
        lambda c: c.minimises(c.errors / c.errors.max(axis=0) @ c.costs), rates, name="rates"
    )
    strict = "Your threshold is one score too low. A row that equals the threshold is flagged too."
    yield Mistake(lambda c: c.minimises(np.append(np.inf, c.totals[:-1])), strict, name="strict")
    dearest = (
        "Your threshold has the highest cost. Do you take the maximum, or flag the low scores?"
    )
    yield Mistake(lambda c: c.minimises(-c.totals), dearest, name="highest-cost")
    yield Mistake(
        lambda c: (
            c.place in (0, 1, len(c.totals) - 1, *np.flatnonzero(c.totals < c.totals[0])[-1:])
        ),
        "Your threshold is always at an end of the candidates, or of those that beat flagging "
        "nobody. When you find a better threshold, do you update the lowest cost too? Is your "
        "`return` outside the loop? Do you count the flagged 0s, and the 1s that are not flagged?",
        name="best-not-kept",
    )


def _expect_cheapest(answer: Answer, worlds: list[Scored]) -> None:
    choices = []
    for world in worlds:
        with case(world.setting):
            threshold = number_or_infinity(answer(world.y, world.score, *world.costs))
        choices.append(Choice.of(world, threshold))
    for world, choice in zip(worlds, choices):
        if not choice.minimises(choice.totals):
            failure = NotYet(
                f"{world.setting}, `cost_fp` = {world.costs[0]:g} and `cost_fn` = "
                f"{world.costs[1]:g}, your threshold "
                f"{show(choice.threshold, 9)} costs {show(choice.totals[choice.place])} in total. "
                f"The lowest possible total is {show(choice.totals.min())}.",
                otherwise="Do you try every distinct score, and also a threshold above them all?",
            )
            failure.result = choice.threshold
            # A single choice would fit most of the mistakes by coincidence.
            mistakes = _threshold_mistakes() if len(worlds) > 4 else ()
            raise failure.weigh(mistakes, lambda explains: all(map(explains, choices)))


@chapter.exercise(points=2, banned=[CURVES])
def check_cheapest_threshold(answer: Answer, rng: Generator) -> Steps:
    def dear() -> float:
        return round(rng.uniform(2.1, 3.9), 2)

    worlds = [_scored(rng, 10, 4, 1, dear()), _scored(rng, 20, 10, dear(), 1)]
    for n, ones in [(40, 8), (44, 33), (48, 12), (46, 36)]:
        worlds.append(_scored(rng, n, ones, *((1, dear()) if ones < 20 else (dear(), 1))))
    _expect_both_labels(_expect_cheapest, answer, worlds, int)
    yield Earned(1, "Your threshold has the lowest cost when the scores are distinct.")

    # Flagging only the ones of the middle score would be cheaper, but no threshold can do that.
    y, score = np.array([1, 1, 1, 1, 0, 0, 0, 0]), np.repeat([0.8, 0.5, 0.2], [2, 5, 1])
    tied = Scored(y, score, "With tied scores", (1, 1.25))
    with _minding_ties(answer, tied):
        for rows in (np.arange(8), np.arange(8)[::-1], rng.permutation(8)):
            orders = [replace(tied, y=y[rows], score=score[rows], costs=(1, c)) for c in (1.25, 2)]
            _expect_cheapest(answer, orders)
    yield Earned(0.5, "It treats tied rows alike.")

    y, score = np.array([0, 1, 0, 1, 0]), np.array([4, 1, 9, 6, 3])
    nobody = "You flag somebody, but here it is cheapest to flag nobody. Do you try `np.inf` too?"
    with diagnosed(nobody, name="never-nobody", when=lambda f: f.cause is Cause.WRONG):
        _expect_cheapest(answer, [Scored(y, score / 10, "With a 0 at the top", (5, 1))])
    _expect_cheapest(answer, [Scored(y, score / 10, "With a 1 at the bottom", (1, 5))])
    _expect_any_scale(_expect_cheapest, answer, worlds[-1])
    whole = [Scored(y == 1, score, "With Booleans and integers", c) for c in [(5, 1), (0.5, 0.7)]]
    _expect_both_labels(_expect_cheapest, answer, whole, bool)
    _expect_cheapest(answer, [Scored(y, score - 5.0, "With a 1 at the bottom, below 0", (1, 5))])
    yield Earned(0.5, "It can flag nobody or everybody, and takes scores of any kind.")
