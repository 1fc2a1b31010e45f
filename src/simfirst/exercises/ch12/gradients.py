"""A loss and a training step, judged against finite differences."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.optimize import approx_fprime
from scipy.special import softmax

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Handle,
    Mistake,
    NotYet,
    Routine,
    Steps,
    agrees,
    as_floats,
    as_number,
    case,
    diagnosed,
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch12 import chapter, probes
from simfirst.exercises.ch12.models import forward, keep_on_cpu, random_weights, surprise

KERAS_TRAINING = (Routine("`compile`", "keras.*.compile"), Routine("`fit`", "keras.*.fit"))


def _flat(arrays: list[Array]) -> Array:
    return np.concatenate([array.ravel() for array in arrays]).astype(float)


def _slopes(loss: Callable[[list[Array]], float], at: list[Array]) -> Array:
    """The gradient by finite differences, as one flat array."""
    ends = np.cumsum([array.size for array in at])

    def of_flat(values: Array) -> float:
        return loss([values[end - a.size : end].reshape(a.shape) for end, a in zip(ends, at)])

    return approx_fprime(_flat(at), of_flat, 1e-7)


def _entropy_mistakes(logits: Array, labels: Array, truth: float) -> Iterator[Mistake]:
    (n, k), chances = logits.shape, softmax(logits, axis=1)
    yield Mistake(
        surprise(np.log(np.clip(logits, 1e-7, 1 - 1e-7)), labels),  # As Keras clips them.
        "Your loss reads the logits as probabilities. Tell it that they are logits.",
        name="logits-as-probabilities",
    )
    twice = "Softmax is applied twice. Do you give probabilities to a loss that expects logits?"
    yield Mistake(surprise(chances, labels), twice, name="softmax-twice")
    yield Mistake(n * truth, "That is the sum over the rows. We want the mean.", 0.5, name="sum")
    classes = "You average over the classes too. Each row has one term."
    yield Mistake(truth / k, classes, 0.5, name="mean-over-classes")
    sign = "The sign is wrong: the loss is minus the log probability."
    yield Mistake(-truth, sign, 0.5, name="opposite-sign")
    down = "Your softmax runs down the rows. It should run across each row's classes."
    yield Mistake(surprise(logits, labels, axis=0), down, name="softmax-axis")
    pairs = "You score every row against every row's label. Pick one entry from each row."
    yield Mistake(surprise(logits.repeat(n, axis=0), np.tile(labels, n)), pairs, name="all-pairs")
    own = "You score each row's most probable class. Score its label."
    yield Mistake(surprise(logits, logits.argmax(axis=1)), own, name="labels-ignored")
    chance = chances[np.arange(n), labels].mean()
    yield Mistake(-chance, "You average the probabilities, and take no log.", name="no-log")
    yield Mistake(-np.log(chance), "Take the logs first, and then the mean.", name="log-of-mean")
    bare = "You average the labels' logits. They become log probabilities only through softmax."
    yield Mistake(-logits[np.arange(n), labels].mean(), bare, name="no-softmax")
    whole = "Your softmax runs over the whole table. Each row needs its own total: give an `axis`."
    yield Mistake(surprise(logits, labels, axis=None), whole, name="softmax-no-axis")
    binary = np.logaddexp(0, logits).sum() - logits[np.arange(n), labels].sum()
    for count in (n, n * k):
        apart = "That is the binary loss, with a sigmoid for each class. Ours uses one softmax."
        yield Mistake(binary / count, apart, name="sigmoid-loss")


def _judge_entropy(answer: Answer, logits: Array, labels: Array) -> None:
    result, truth = answer(logits.astype("float32"), labels), surprise(logits, labels)
    if len(labels) > 1 and as_floats(result, wanted="a single number").shape == labels.shape:
        text = "Your result holds one number for each row. Return their mean."
        raise NotYet(text, name="not-averaged", cause=Cause.FORM)
    expect_close(
        as_number(result),
        truth,
        mistakes=_entropy_mistakes(logits, labels, truth),
        otherwise="Does each row cost minus the log of the probability of its own label?",
        rtol=1e-3,
        atol=1e-5,
    )


def _is_capped(answer: Answer, logits: Array, labels: Array) -> bool:
    """Whether the loss is finite, and stays as it is when the logits double."""
    try:
        once, twice = (answer.number((k * logits).astype("float32"), labels) for k in (1, 2))
    except NotYet:
        return False
    return bool(0 < once < np.inf) and agrees(twice, once, 1e-4)


@chapter.exercise(points=2)
def check_cross_entropy(answer: Answer, rng: Generator) -> Steps:
    answer.function = answer.ask(probes.given_a_tensor, answer.function)
    trial = partial(_judge_entropy, answer)
    for n, k, dtype in [(7, 3, "int32"), (10, 10, "int64"), (5, 2, "int32")]:
        logits = rng.uniform(-4, 4, size=(n, k)).round(2)
        labels = rng.permutation(np.arange(n) % k).astype(dtype)
        with case(f"With {n} rows, {k} classes and labels of type `{dtype}`"):
            trial(logits, labels)
    wide = np.column_stack([logits, rng.uniform(-4, 4, n).round(2)])
    with (
        diagnosed(
            "Your loss fails when the last class is not among the labels. Take the number of "
            "classes from the shape of `logits`.",
            name="classes-from-labels",
            when=lambda _: passes(trial, wide, labels + 1),
            credit=0.5,
        ),
        case("With 3 classes and labels of 0 and 1"),
    ):
        trial(wide, labels)
    yield Earned(1, "Your loss is the mean cross-entropy of the logits.")

    gradient = answer.ask(probes.gradient, answer.function, wide.astype("float32"), labels)
    if gradient is None:
        raise NotYet(
            "The value is right, but a tape finds no gradient through it. NumPy, `.numpy()` and "
            "`float()` all cut the chain: stay with TensorFlow, and return the tensor.",
            name="no-gradient",
        )
    expected = _slopes(lambda at: surprise(at[0], labels), [wide])
    if not agrees(np.ravel(gradient), expected, 1e-2, 1e-3):
        raise NotYet(
            "The value is right, but the tape's gradient disagrees with finite differences. "
            "Does a part of your calculation leave TensorFlow for NumPy?",
            name="partial-gradient",
        )
    yield Earned(0.5, "A tape can differentiate it.")

    # The rows lie far apart, so one shift for the whole table does not save them all.
    gaps = np.array([200, 300, 400, 500]) + rng.integers(50, size=4)
    huge, labels = np.outer(gaps, [1.0, 0, -1]), np.array([1, 0, 1, 1], "int32")
    with (
        diagnosed(
            "Your loss is right for small logits, but has a ceiling. Do you add a small number to "
            "the probabilities, or clip them? Take the softmax and the log in one step.",
            name="loss-capped",
            when=lambda _: _is_capped(answer, huge, labels) and passes(trial, huge / 100, labels),
        ),
        diagnosed(
            "Large logits break your loss. Can an exponential overflow, or a probability become "
            "zero or be clipped? Use a function that takes the softmax and the log in one step.",
            name="overflow",
            when=lambda _: passes(trial, huge / 100, labels),
        ),
        case("With logits in the hundreds"),
    ):
        trial(huge, labels)
    yield Earned(0.5, "It stays right when the logits are huge.")


def _squared_error(X: Array, y: Array, weights: list[Array]) -> float:
    """With `y` as a column this is the loss, and with `y` flat it is the broadcast."""
    return float(np.mean((y - forward(weights, X)) ** 2))


def _loss_mistakes(
    X: Array, y: Array, before: list[Array], after: list[Array]
) -> Iterator[Mistake]:
    n, truth = len(y), _squared_error(X, y[:, None], before)
    yield Mistake(
        _squared_error(X, y, before),
        f"A silent broadcast: predictions of shape `({n}, 1)` against outcomes of shape `({n},)` "
        "compare every prediction with every outcome. Give them the same shape.",
        name="broadcast",
    )
    yield Mistake(n * truth, "That is the sum of the squares. We want their mean.", name="sum")
    yield Mistake(truth / 2, "Your loss is halved. Ours has no factor of 1/2.", 1, name="halved")
    late = "That is the loss after the step. Return the one before."
    yield Mistake(_squared_error(X, y[:, None], after), late, 1, name="loss-after-step")
    absolute = "That is the mean absolute difference. Square the differences."
    yield Mistake(np.abs(y[:, None] - forward(before, X)).mean(), absolute, name="absolute")
    first = "You compare every outcome with the first prediction. `[0]` picks a row, not a column."
    yield Mistake(_squared_error(X[:1], y, before), first, name="first-prediction")


def _step_mistakes(
    X: Array, y: Array, before: list[Array], rate: float, step: Array, moved: Array
) -> Iterator[Mistake]:
    still = "The weights have not moved. Do you work in place? `w = w - ...` makes a new tensor."
    yield Mistake(0 * step, still, name="not-moved")
    yield Mistake(-step, "The weights move uphill. Subtract the step.", name="uphill")
    yield Mistake(step / rate, "Your step leaves out `rate`.", name="no-rate")
    for sign in (1, -1):
        lost = "You replace each weight by its step. Subtract the step from it."
        yield Mistake(sign * step - _flat(before), lost, name="replaced-by-step")
    summed = "Your steps are n times too long. Does the tape see the sum, in place of the mean?"
    yield Mistake(len(y) * step, summed, name="gradient-of-sum")
    some = "Some weights have not moved. Do you update every trainable variable before you return?"
    yield Mistake(np.where(moved == 0, 0, step), some, name="some-not-moved")
    yield Mistake(
        -rate * _slopes(partial(_squared_error, X, y), before),
        "The loss on your tape has a silent broadcast: it compares every prediction with every "
        "outcome. Give them the same shape.",
        name="broadcast-on-tape",
    )
    equal = "Every weight moves by `rate`, whatever its slope. Do you use Adam, in place of SGD?"
    yield Mistake(rate * np.sign(step), equal, name="adam")
    weights, start = list(before), 0
    for at, old in enumerate(before):
        slopes = _slopes(partial(_squared_error, X, y[:, None]), weights)[start : start + old.size]
        weights[at], start = old - rate * slopes.reshape(old.shape), start + old.size
    turns = "You take a new gradient after each variable moves. Take them all before any moves."
    yield Mistake(_flat(weights) - _flat(before), turns, name="one-variable-at-a-time")


def _judge_step(
    answer: Answer, rng: Generator, model: Handle, before: list[Array], n: int, frozen: bool = False
) -> list[Array]:
    """Judge one step on `n` rows, and return the weights after it."""
    X = rng.normal(size=(n, len(before[0]))).round(1).astype("float32")
    # Outcomes that follow the predictions set a broadcast far from the right loss.
    fitted, (offset, spread) = forward(before, X)[:, 0], rng.uniform(1.2, 2, size=2)
    y = fitted + offset + spread * (fitted - fitted.mean()) / fitted.std()
    y, rate = y.round(1).astype("float32"), round(rng.uniform(0.01, 0.04), 3)
    loss = partial(_squared_error, X, y[:, None])
    with case(otherwise="Is all of the loss worked out by TensorFlow, inside the tape's block?"):
        seen = answer.number(model, X, y, rate, hint="Return the loss, averaged over the rows.")
    after = [array.astype(float) for array in answer.ask(probes.weights, model)]
    expect_close(
        seen,
        loss(before),
        f"As the loss on {n} rows",
        mistakes=_loss_mistakes(X, y, before, after),
        otherwise="Is it the mean squared difference between `y` and the predictions?",
        rtol=1e-4,
    )
    moved, step = _flat(after) - _flat(before), -rate * _slopes(loss, before)
    if frozen:
        step[: before[0].size + before[1].size] = 0
    fits = partial(agrees, moved, rtol=2e-3, atol=1e-5)
    if not fits(step):
        off = np.argsort(-np.abs(moved - step))[:3]
        raise NotYet(
            f"Your loss is right, but the three weights that are furthest off change by "
            f"{show(moved[off], 3)}; expected {show(step[off], 3)}.",
            otherwise="Does each trainable weight move once, by `rate` times its own gradient?",
            credit=0 if frozen else 1,
        ).weigh(_step_mistakes(X, y, before, rate, step, moved), fits)
    return after


@chapter.exercise(points=3, banned=KERAS_TRAINING)
def check_train_step(answer: Answer, rng: Generator) -> Steps:
    def descend(weights: list[Array], sizes: list[int], frozen: bool = False) -> None:
        model = answer.ask(probes.tanh_network, weights, 0, frozen)
        for n in sizes:
            weights = _judge_step(answer, rng, model, weights, n, frozen)

    keep_on_cpu(answer)
    descend(random_weights(rng, (3, 1)), [6])
    descend(random_weights(rng, (2, 5, 4, 1)), [12, 50])
    yield Earned(2, "Your step follows the gradient, for a line and for a deep network.")

    weights = random_weights(rng, (2, 3, 1))
    with (
        diagnosed(
            "Your step fails when some of a model's weights are not trainable. Work with "
            "`model.trainable_variables` alone.",
            name="untrainable-weights",
            when=lambda _: passes(descend, weights, [8]),
        ),
        case("With a first layer that is not trainable"),
    ):
        descend(weights, [8], frozen=True)
    yield Earned(0.5, "Only the trainable variables move.")

    # This model fits exactly without dropout, so only in training mode does it have a gradient.
    weights, X = random_weights(rng, (2, 16, 1)), rng.normal(size=(50, 2)).astype("float32")
    model = answer.ask(probes.tanh_network, weights, 0.5)
    loss = answer.number(model, X, forward(weights, X)[:, 0].astype("float32"), 0.1)
    if agrees(_flat(answer.ask(probes.weights, model)), _flat(weights), 0, 1e-4):
        text = "Dropout is off during your step. Tell the model that it is training."
        raise NotYet(text, name="not-training-mode")
    if loss < 1e-6:
        text = "Dropout is on for your step, but off for the loss that you return. Use one loss."
        raise NotYet(text, name="loss-without-dropout")
    yield Earned(0.5, "Dropout is on while you train.")
