"""Models that the student builds, judged by their outputs on planted weights."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.special import expit, log_softmax, softmax

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Handle,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_number,
    case,
    diagnosed,
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch12 import chapter, probes
from simfirst.exercises.ch12.models import (
    as_model,
    expect_dropout_off,
    forward,
    outputs,
    plant,
    random_weights,
    weight_shapes,
)


def _relu(z: Array) -> Array:
    return np.maximum(z, 0)


def _layer_mistakes(widths: list[int]) -> Iterator[Mistake]:
    first, *hidden, last = widths
    extra = "Your first `Dense` layer is `n_inputs` wide. The inputs are not a `Dense` layer."
    yield Mistake(weight_shapes([first, *widths]), extra, name="inputs-as-layer")
    for width in hidden:
        alone = "Only one hidden layer is in your model. Does each layer feed the next?"
        yield Mistake(weight_shapes([first, width, last]), alone, name="one-hidden-layer")


def _logit_mistakes(weights: list[Array], X: Array, logits: Array) -> Iterator[Mistake]:
    bare = "The last layer should have no activation."
    chances = f"Your model gives probabilities, not logits. {bare}"
    yield Mistake(softmax(logits, axis=1), chances, 1, name="softmax-last")
    others = {"a log softmax": log_softmax(logits, axis=1), "a sigmoid": expit(logits)}
    for name, bent in (others | {"a ReLU": _relu(logits)}).items():
        yield Mistake(bent, f"Your logits pass through {name}. {bare}", 1, name="activation-last")
    linear = "Your hidden layers have no activation, so together they are one linear layer."
    yield Mistake(forward(weights, X, lambda z: z), linear, name="no-activation")
    for name, bend in {"tanh": np.tanh, "a sigmoid": expit}.items():
        other = f"Your hidden layers use {name}. Use a ReLU."
        yield Mistake(forward(weights, X, bend), other, name="other-activation")


def _judge_logits(answer: Answer, model: Handle, widths: list[int], rng: Generator) -> None:
    X, weights = rng.normal(size=(30, widths[0])), random_weights(rng, widths)
    short = "Your output is as wide as the last hidden layer. Does a layer of logits follow it?"
    headless = Mistake((len(X), widths[-2]), short, name="no-last-layer")
    # A model without an `Input` has no weights until it is called.
    outputs(answer, model, X, widths[-1], "Give one logit for each class.", mistakes=[headless])
    plant(answer, model, weights, _layer_mistakes(widths))
    # As in a plain `model(X)`. `False` would override a `training=True` in a functional model.
    predict = partial(outputs, answer, model, X, widths[-1], training=None)
    seen, logits = predict(), forward(weights, X, _relu)
    if not agrees(seen, logits, 1e-3, 1e-3):
        expect_dropout_off(seen, predict(), 1e-4, credit=1)
    expect_close(
        seen,
        logits,
        "As your model's output on weights set by the check",
        mistakes=_logit_mistakes(weights, X, logits),
        otherwise="Has every hidden layer a ReLU? Does anything else change the values?",
        rtol=1e-3,
        atol=1e-3,
    )


def _chain_ends(rates: Sequence[float]) -> Array:
    """What can come out of the chain, given the dropout before each `Dense` layer."""
    values = np.ones(1)
    for rate in rates:
        values = 1 + (np.r_[0, values / (1 - rate)] if rate else values)
    return values


def _dropout_mistakes(depth: int, rate: float, seen: Array) -> Iterator[Mistake]:
    none = "Nothing is dropped in training. Is your `Dropout` layer part of the model?"
    yield Mistake(_chain_ends([0] * (depth + 1)), none, name="no-dropout")
    if (seen == 0).any():
        last = "Your logits are dropped. The last layer takes no dropout."
        yield Mistake(np.unique(seen), last, name="logits-dropped")
    for after_last in (rate, 0):
        early = "Your inputs are dropped. Dropout comes after each hidden layer, and only there."
        yield Mistake(_chain_ends([rate] * depth + [after_last]), early, name="inputs-dropped")
    for rates in rate * np.eye(depth + 1)[1:]:
        once = "Only one hidden layer has dropout. Put it after every hidden layer."
        yield Mistake(_chain_ends(rates), once, name="one-dropout")
    if rate:
        kept = "You keep the share `dropout`. The argument of `Dropout` is the share to drop."
        yield Mistake(_chain_ends([0] + [1 - rate] * depth), kept, name="share-kept")
    for other in np.arange(1, 20) / 20:
        fixed = f"You drop at the wrong rate, {other:g}. Use the argument `dropout`."
        yield Mistake(_chain_ends([0] + [other] * depth), fixed, name="other-rate")


def _judge_dropout(answer: Answer, model: Handle, widths: list[int], rate: float) -> None:
    """Send a 1 along one chain of units, adding 1 at each: the result tells where it was cut."""
    weights = [np.zeros(shape) for shape in weight_shapes(widths)]
    for array in weights:
        array.flat[0] = 1
    plant(answer, model, weights)
    seen = outputs(answer, model, np.ones((1000, widths[0])), widths[-1], training=True)[:, 0]
    depth = len(widths) - 2

    def fits(ends: Array) -> bool:
        matches = np.isclose(seen[:, None], ends, rtol=1e-3)
        return bool(matches.any(axis=1).all() and matches.any(axis=0).all())

    if not fits(_chain_ends([0] + [rate] * depth)):
        raise NotYet(
            "Your model's outputs in training are not those that this dropout gives.",
            otherwise="Is there one `Dropout(dropout)` after each hidden layer, and no other?",
        ).weigh(_dropout_mistakes(depth, rate, seen), fits)


@chapter.exercise(points=3)
def check_make_network(answer: Answer, rng: Generator) -> Steps:
    low, high = rng.choice([0.22, 0.24, 0.26, 0.28]), rng.choice([0.35, 0.4, 0.45])
    designs = [([4, 7, 5, 3], low), ([3, 6, 4, 4, 4], high), ([5, 5, 2], 0), ([6, 3], low)]

    def build(widths: list[int], rate: float) -> Handle:
        model = as_model(answer(widths[0], widths[1:-1], widths[-1], float(rate)))
        _judge_logits(answer, model, widths, rng)
        return model

    def needs_unlike_widths(widths: list[int], rate: float, _: NotYet) -> bool:
        unlike = [*range(10, 9 + len(widths)), widths[-1]]
        return len(set(widths)) < len(widths) and passes(build, unlike, rate)

    built = []
    for widths, rate in designs:
        setting = f"With `hidden={widths[1:-1]}` and `dropout={rate}`"
        with (
            diagnosed(
                "Your network is wrong when two layers have the same width. Do you tell the layers "
                "apart by their widths?",
                name="equal-widths",
                when=partial(needs_unlike_widths, widths, rate),
            ),
            case(setting),
        ):
            built.append((setting, build(widths, rate), widths, rate))
    yield Earned(2, "Your network turns rows into logits, at every depth.")
    for setting, model, widths, rate in built:
        with case(setting):
            _judge_dropout(answer, model, widths, rate)
    yield Earned(1, "Dropout follows each hidden layer, and only in training.")


def _penalty_mistakes(a: float, b: Array, n: int, lam: float) -> Iterator[Mistake]:
    size = np.sum(b**2)
    truth = lam * size / n
    none = "Your model adds no penalty to its loss. Has the layer a regulariser, above zero?"
    yield Mistake(0, none, name="no-penalty")
    yield Mistake(
        n * truth,
        "Your penalty is n times too strong. Keras averages the squared residuals, where ridge "
        "sums them, so the penalty must shrink to match.",
        1,
        name="not-divided-by-n",
    )
    half = "Your penalty is half of the right one. Neither loss has a factor of 1/2."
    yield Mistake(truth / 2, half, 1, name="halved")
    yield Mistake(n * n * truth, "You multiply by n. Which term is averaged?", name="times-n")
    yield Mistake(lam * size / len(b), "You divide by k. The mean is over rows.", name="over-k")
    default = "Your strength is 0.01, which is Keras's default. It should depend on `lam` and `n`."
    yield Mistake(0.01 * size, default, name="default-strength")
    both = "You penalise the intercept too. Ridge leaves it free."
    yield Mistake(truth + lam * a**2 / n, both, 1, name="intercept-too")
    alone = "You penalise only the intercept. The slopes are the layer's kernel."
    yield Mistake(lam * a**2 / n, alone, name="intercept-alone")
    lasso = "You use the lasso's penalty, L1. Ridge squares the slopes."
    yield Mistake(lam * np.abs(b).sum() / n, lasso, name="lasso")
    averaged = "Your penalty is k times too weak. Ridge sums the squared slopes: do you average?"
    yield Mistake(truth / len(b), averaged, name="mean-of-squares")
    root = "You penalise the length of the slopes. Ridge takes its square."
    yield Mistake(lam * np.sqrt(size) / n, root, name="norm-not-squared")
    for free in (n - 1, n - len(b), n - len(b) - 1):
        freedom = f"You divide by {free}. Keras's mean divides by all {n} rows."
        yield Mistake(lam * size / free, freedom, name="degrees-of-freedom")


def _judge_ridge(answer: Answer, rng: Generator, k: int, n: int, lam: float) -> None:
    X, a = 3 * rng.normal(size=(n, k)), rng.uniform(1, 1.5)
    b = rng.uniform(1.5, 3, (k, 1)) * rng.choice([-1, 1], (k, 1))
    model = as_model(answer(k, n, lam))
    outputs(answer, model, X, 1, "It takes `k` columns and gives one.")
    no_bias = Mistake([b.shape], "Your layer has no bias, so no intercept.", name="no-intercept")
    plant(answer, model, [b, np.array([a])], [no_bias])
    if not agrees(outputs(answer, model, X, 1, training=True), a + X @ b, 1e-3, 1e-3):
        text = "Your predictions are not a + Xb. Use one unit, with no activation."
        raise NotYet(text, name="not-linear")
    seen = as_number(answer.ask(probes.penalty, model, X), "Your penalty")
    with diagnosed(
        "Your penalty changes with the rows. Penalise the kernel, not the layer's outputs.",
        name="outputs-penalised",
        when=lambda _: not agrees(answer.ask(probes.penalty, model, 2 * X), seen, 1e-3),
    ):
        expect_close(
            seen,
            lam * np.sum(b**2) / n,
            "As your model's penalty on weights set by the check",
            mistakes=_penalty_mistakes(a, b, n, lam),
            otherwise="Do you penalise the squares of the kernel? If you compare the two losses "
            "term by term, what must the strength be?",
            rtol=1e-3,
        )


@chapter.exercise(points=2)
def check_ridge_model(answer: Answer, rng: Generator) -> Steps:
    for k, n, lam in [(3, 40, round(rng.uniform(5, 12), 1)), (1, 15, int(rng.integers(17, 29)))]:
        with case(f"With k = {k}, n = {n} and lam = {show(lam)}"):
            _judge_ridge(answer, rng, k, n, lam)
    yield Earned(2, "Your model's loss has its minimum at the ridge coefficients.")
