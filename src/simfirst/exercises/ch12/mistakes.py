"""The student's list of a classifier's most confident mistakes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    as_floats,
    as_parts,
    case,
    diagnosed,
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch12 import chapter, probes
from simfirst.exercises.ch12.models import forward, keep_on_cpu, random_weights

N_ROWS, N_CLASSES, N_WRONG = 40, 4, 14


@dataclass(frozen=True)
class World:
    """`planted` holds the rows whose label is changed, from the most confident down."""

    weights: list[Array]
    X: Array
    logits: Array
    planted: Array
    changes: Array

    def labels(self, n_wrong: int) -> Array:
        y = self.logits.argmax(axis=1)
        y[self.planted[:n_wrong]] += self.changes[:n_wrong]
        return y % N_CLASSES


def _world(rng: Generator) -> World:
    while True:
        weights = random_weights(rng, (3, 12, N_CLASSES))
        X = rng.normal(size=(N_ROWS, 3)).round(2).astype("float32")
        logits = forward(weights, X)
        runner_up, top = np.sort(softmax(logits, axis=1), axis=1)[:, -2:].T
        # The surest row is right, so that a list which ignores the labels shows at once.
        ranks = np.sort(rng.choice(np.arange(1, N_ROWS), N_WRONG, replace=False))
        planted = np.argsort(-top)[ranks]
        no_ties = min(np.min(top - runner_up), np.min(-np.diff(top[planted]))) > 1e-3
        if no_ties and logits[planted].max(axis=1).argmax() != 0:
            return World(weights, X, logits, planted, rng.integers(1, N_CLASSES, N_WRONG))


def _scale_mistakes(logits: Array) -> Iterator[Mistake]:
    """Each value is a table whose largest entry in a row was taken as the confidence."""
    raw = "Your confidences are logits. Softmax turns them into probabilities."
    yield Mistake(logits, raw, name="logits-as-confidence")
    twice = "Softmax is applied twice. Once is enough."
    yield Mistake(softmax(softmax(logits, axis=1), axis=1), twice, name="softmax-twice")
    for axis, where in [(0, "down the rows"), (None, "over the whole table")]:
        text = f"Your softmax runs {where}. Set its `axis`."
        yield Mistake(softmax(logits, axis), text, name="softmax-axis")


def _row_mistakes(world: World, y: Array, rows: Array) -> Iterator[Mistake]:
    planted, logits, in_order = world.planted, world.logits, np.sort(world.planted)
    among = "You count positions among the mistakes. Give positions in `X`."
    yield Mistake(np.searchsorted(in_order, planted), among, name="positions-among-mistakes")
    least = "Those are the least confident mistakes. `argsort` sorts upwards."
    yield Mistake(planted[::-1], least, name="least-confident")
    cut = "Those are the least confident mistakes, surest first. Do you cut before you reverse?"
    yield Mistake(planted[-len(rows) :], cut, name="cut-before-reversing")
    first = "You take the first mistakes in `X`. Rank them by confidence."
    yield Mistake(in_order, first, name="not-ranked")
    early = "You keep the first `count` mistakes and then rank them. Rank them all first."
    yield Mistake(planted[np.isin(planted, in_order[: len(rows)])], early, name="cut-first")
    order = "The rows are right, but the most confident should come first."
    yield Mistake(planted[: len(rows)][::-1], order, name="reversed")
    yield Mistake(
        planted[np.argsort(-logits.max(axis=1)[planted])],
        "You rank by the largest logit. Logits can't be compared between rows until softmax has "
        "made them probabilities.",
        name="ranked-by-logit",
    )
    by_label = planted[np.argsort(softmax(logits, axis=1)[planted, y[planted]])]
    for ranked in (by_label, by_label[::-1]):
        label = "You rank by the probability of the label. Use that of the model's own answer."
        yield Mistake(ranked, label, name="ranked-by-label")
    if np.isin(rows, np.setdiff1d(np.arange(N_ROWS), planted)).any():
        right = (
            "Some of your rows are not mistakes. Do you keep only the rows whose answer differs "
            "from `y`, and give their positions in `X`?"
        )
        yield Mistake(rows, right, name="not-mistakes")


def _judge(world: World, y: Array, expected: Array, rows: Array, confidence: Array) -> None:
    chances = softmax(world.logits, axis=1)
    truth = chances[expected].max(axis=1)
    failure = NotYet(
        f"Your `rows` are {show(rows)} and your `confidence` is {show(confidence, 3)}; expected "
        f"{show(expected)} and {show(truth, 3)}.",
        otherwise="Do you rank the mistakes by the largest of their probabilities?",
    )
    if len(rows) and np.isin(rows, np.arange(N_ROWS)).all():
        failure.weigh(
            _scale_mistakes(world.logits),
            lambda table: agrees(confidence, table.max(axis=1)[rows.astype(int)], 1e-3),
        )
    if not np.array_equal(rows, expected):
        if np.array_equal(confidence, expected):
            raise NotYet("You return `(confidence, rows)`. The rows come first.", name="swapped")
        raise failure.weigh(
            _row_mistakes(world, y, rows), lambda order: np.array_equal(rows, order[: len(rows)])
        )
    if failure.suspects and not agrees(confidence, truth, 1e-3):
        raise failure
    label = "Your confidence is the probability of the label. Use that of the model's own answer."
    among = "You look up the confidences of all the rows by positions among the mistakes."
    misplaced = chances[np.searchsorted(np.sort(world.planted), expected)].max(axis=1)
    unranked = "Your confidences are in the order of `X`. Rank them together with the rows."
    in_order = [np.sort(chosen)[: len(expected)] for chosen in (world.planted, expected)]
    with case("As `confidence`, with the right `rows`", credit=1):
        expect_close(
            confidence,
            truth,
            mistakes=[
                Mistake(chances[expected, y[expected]], label, name="label-probability"),
                Mistake(misplaced, among, name="confidence-of-other-rows"),
                *(Mistake(chances[at].max(1), unranked, name="not-reordered") for at in in_order),
            ],
            otherwise="Is it the probability of the model's own answer, in the order of `rows`?",
            rtol=1e-3,
        )


@chapter.exercise(points=2)
def check_worst_mistakes(answer: Answer, rng: Generator) -> Steps:
    keep_on_cpu(answer)
    world = _world(rng)
    ask = partial(answer, answer.ask(probes.tanh_network, world.weights, 0.5), world.X)

    def trial(n_wrong: int, count: int) -> None:
        y, expected = world.labels(n_wrong), world.planted[: min(n_wrong, count)]
        rows, confidence = as_parts(ask(y, count), "rows", "confidence")
        whole = Mistake((n_wrong,), "You return every mistake. Keep `count`.", name="count-ignored")
        surest = np.argsort(-softmax(world.logits, axis=1).max(axis=1))[:count]
        early = Mistake(
            (int(np.isin(surest, expected).sum()),),
            "You return too few rows. Do you keep the `count` surest answers, and only then look "
            "for the mistakes among them?",
            name="cut-before-filter",
        )
        with case(f"With {n_wrong} mistakes and `count={count}`"):
            rows = as_array(rows, expected.shape, "`rows`", mistakes=[whole, early])
            _judge(world, y, expected, rows, as_array(confidence, expected.shape, "`confidence`"))

    def is_random(failure: NotYet) -> bool:
        if failure.cause is not Cause.WRONG:
            return False
        results = [as_parts(ask(world.labels(N_WRONG), 6), "rows", "confidence") for _ in range(2)]
        first, second = (as_floats(confidence) for _, confidence in results)
        return not np.array_equal(first, second)

    with diagnosed(
        "Two calls give different results, as when dropout is left on. Judge a model with "
        "`training=False`.",
        name="dropout-on",
        when=is_random,
    ):
        trial(N_WRONG, 6)
    with (
        diagnosed(
            "Your function fails when there are fewer mistakes than `count`. Return them all.",
            name="fewer-than-count",
            when=lambda _: passes(trial, 3, 3),
        ),
        case(credit=1),
    ):
        trial(3, 8)
    with (
        diagnosed(
            "Your function fails when the model makes no mistake. Return two empty arrays.",
            name="no-mistakes",
            when=lambda _: passes(trial, 1, 2),
        ),
        case(credit=1.5),
    ):
        trial(0, 2)
    yield Earned(2, "You find the mistakes that the model is surest of, with dropout off.")
