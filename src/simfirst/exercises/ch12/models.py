"""Handles on Keras models of any kind, and weights whose outputs NumPy can predict."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import rel_entr, softmax

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Handle,
    Mistake,
    NotYet,
    agrees,
    as_array,
    as_handle,
    case,
)
from simfirst.exercises.ch12 import probes


def keep_on_cpu(answer: Answer) -> None:
    """From here on the answer runs where arithmetic is exact enough to compare."""
    answer.function = answer.ask(probes.on_cpu, answer.function)


def as_model(value: Any) -> Handle:
    if isinstance(value, Handle) and "History" in value.kinds:
        text = "You return what `fit` returns, which is the history. Return the model."
        raise NotYet(text, name="returns-history", cause=Cause.FORM)
    return as_handle(value, "Model", "a Keras model")


def outputs(
    answer: Answer,
    model: Handle,
    X: Array,
    width: int,
    hint: str = "",
    *,
    training: bool | None = False,
    exact: bool = True,
    mistakes: Iterable[Mistake] = (),
) -> Array:
    """What the student's model makes of these rows."""
    with case(f"On an array of shape `{X.shape}`"):
        result = answer.ask(probes.outputs, model, X, training, exact)
        return as_array(result, (len(X), width), "Your model's output", hint, mistakes=mistakes)


def expect_dropout_off(first: Array, second: Array, tolerance: float, credit: float) -> None:
    if not agrees(first, second, tolerance, tolerance):
        raise NotYet(
            "Your model gives two answers for the same rows, as when dropout is left on in "
            "evaluation. Is `training=True` fixed inside it? Keras passes the right value down.",
            name="random-in-evaluation",
            credit=credit,
        )


def weight_shapes(widths: Sequence[int]) -> list[tuple[int, ...]]:
    """Kernel, bias, kernel, bias and so on, for dense layers between these widths."""
    return [shape for pair in pairwise(widths) for shape in (pair, pair[1:])]


def random_weights(rng: Generator, widths: Sequence[int]) -> list[Array]:
    """Weights of one shape are equal, so that `plant` need not know which is which.

    They lose nothing in `float32`, so a weight that stays put changes by exactly zero.
    """
    shapes = weight_shapes(widths)
    by_shape = {shape: rng.normal(scale=0.7, size=shape).astype("float32") for shape in shapes}
    return [by_shape[shape].astype(float) for shape in shapes]


def plant(
    answer: Answer, model: Handle, weights: list[Array], mistakes: Iterable[Mistake] = ()
) -> None:
    """Assign by shape, since a subclass may make its layers in any order."""
    seen = answer.ask(probes.plant, model, {values.shape: values for values in weights})
    expected = [values.shape for values in weights]
    if sorted(seen) != sorted(expected):
        raise NotYet(
            f"Your model's trainable weights have the shapes `{seen}`; expected `{expected}`.",
            otherwise="Are these the `Dense` layers asked for, each with a kernel and a bias?",
        ).weigh(mistakes, lambda shapes: sorted(shapes) == sorted(seen))


def forward(weights: list[Array], X: Array, bend: Callable[[Array], Array] = np.tanh) -> Array:
    for kernel, bias in zip(weights[:-2:2], weights[1:-2:2]):
        X = bend(X @ kernel + bias)
    return X @ weights[-2] + weights[-1]


def surprise(logits: Array, labels: Array, axis: int | None = 1) -> float:
    """The mean divergence from certainty about the label, which equals the cross-entropy."""
    certain = labels[:, None] == np.arange(logits.shape[1])
    chances = softmax(logits.astype(float), axis) + np.finfo(float).tiny
    return float(rel_entr(certain.astype(float), chances).sum() / len(labels))
