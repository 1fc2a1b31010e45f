"""A trained network, judged on rows that it never saw."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Picture,
    Steps,
    agrees,
    as_array,
    as_floats,
    as_parts,
    case,
    diagnosed,
    expect_uses_rng,
    passes,
    wrong_form,
)
from simfirst.exercises.ch11 import chapter
from simfirst.exercises.ch11.layers import NETWORKS, Layers, losses, scores
from simfirst.exercises.ch11.worlds import spiral

IRIS_ERROR, SPIRAL_ERROR, SPIRAL_LOSS = 0.25, 0.12, 0.5
PRINT_THE_LOSS = "If you print the loss as it trains, is it still falling, or does it jump or grow?"


def _train(answer: Answer, X: Array, y: Array, k: int, rng: Generator) -> Layers:
    with case(f"With {X.shape[1]} columns and `k={k}`"):
        result = answer(X, y, k, rng)
        is_list = isinstance(result, list | tuple) and len(result) > 0
        if not is_list or not all(isinstance(pair, list | tuple) for pair in result):
            raise wrong_form(result, "a list of pairs `(W, b)`")
        layers, width = [], X.shape[1]
        for at, pair in enumerate(result):
            W, b = as_parts(pair, "W", "b", what=f"`layers[{at}]`")
            W = as_floats(W, f"`W` of `layers[{at}]`")
            units = k if at == len(result) - 1 else (W.shape or (1,))[-1]
            with diagnosed(
                "Your weights are no longer numbers after training. Is the rate too high, does a "
                "step go uphill, or does `np.exp` overflow in your softmax?",
                name="weights-not-finite",
                when=lambda _: not np.isfinite(W).all(),  # noqa: B023
            ):
                W = as_array(W, (width, units), f"`W` of `layers[{at}]`")
            layers.append((W, as_array(b, (units,), f"`b` of `layers[{at}]`")))
            width = units
    return layers


def _wrong(layers: Layers, X: Array, y: Array, activation: str = "relu") -> Array:
    return scores(layers, X, activation).argmax(axis=1) != y


def _faults(layers: Layers, X: Array, y: Array, allowed: float) -> Iterator[Mistake]:
    """What these rows show of a network that misses a target. Each value says if it holds."""
    first, wrong = layers[0][0], _wrong(layers, X, y)
    error, is_deep = wrong.mean(), len(layers) > 1
    alike = "Your hidden units are all alike. Equal weights stay equal: start from random ones."
    is_alike = is_deep and first.shape[1] > 1 and agrees(first, first[:, :1])
    yield Mistake(is_alike, alike, name="units-alike")
    straight = "Your network has no hidden layer, so its boundaries can only be straight."
    yield Mistake(not is_deep and allowed == SPIRAL_ERROR, straight, name="no-hidden-layer")
    still = (
        "Every bias in your network is exactly 0. Does each step update both `W` and `b`, and "
        "store them in the list that you return? `W = W - ...` in a loop leaves the list as it was."
    )
    yield Mistake(not any(b.any() for _, b in layers), still, name="biases-at-zero")
    tanh = "Your weights work with tanh, but the check runs them with ReLU."
    is_tanh = error > allowed > 1.5 * _wrong(layers, X, y, "tanh").mean()
    yield Mistake(is_tanh, tanh, name="tanh")
    sure = (
        "Your network is far too sure of its mistakes. Is the rate too high, does the gradient "
        "point uphill or lack its 1/n, is softmax applied twice, so that the blame never fades, or "
        "do you train for too long?"
    )
    yield Mistake(wrong.any() and losses(layers, X, y)[wrong].mean() > 4, sure, name="too-sure")
    unsure = "Your network picks the right classes, but is too unsure. Do you train long enough?"
    is_unsure = error <= allowed and losses(layers, X, y)[~wrong].mean() > SPIRAL_LOSS / 2
    yield Mistake(is_unsure, unsure, name="too-unsure")


def _missed(
    seen: str, layers: Layers, rows: list[Array], allowed: float, picture: Picture | None = None
) -> NotYet:
    """`rows` holds the training rows and labels, and then the unseen ones."""
    X, y, X_new, y_new = rows
    failure = NotYet(seen, otherwise=PRINT_THE_LOSS, picture=picture, by_chance=True)
    error = _wrong(layers, X, y).mean()
    unlearnt = (
        f"Your network has not learnt its own training rows: it gets {error:.0%} of them wrong. "
        "If the loss is still falling, add steps, momentum or units; if it jumps or grows, lower "
        "the rate and check the gradient."
    )
    faults = [*_faults(layers, X_new, y_new, allowed)]
    faults.append(Mistake(error > 0.75 * allowed, unlearnt, name="not-learnt"))
    # These vary with the starting weights, so one world must not clear a fault that two show.
    failure.suspects += [fault for fault in faults if fault.value]
    return failure


def _mistakes_marked(layers: Layers, X: Array, y: Array) -> Picture:
    def draw(ax: Any) -> None:
        wrong = _wrong(layers, X, y)
        for arm in range(4):
            ax.plot(*X[y == arm].T, ".", markersize=3)
        ax.plot(*X[wrong].T, "kx", markersize=3, label="your mistakes")
        ax.set(xlabel="first feature", ylabel="second feature", aspect="equal")
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))

    return draw


@chapter.exercise(points=3, banned=NETWORKS)
def check_train_network(answer: Answer, rng: Generator) -> Steps:
    flowers, species = load_iris(return_X_y=True)
    X, X_new, y, y_new = train_test_split(
        flowers, species, test_size=60, stratify=species, random_state=rng.integers(2**32)
    )
    scaler = StandardScaler().fit(X)
    iris = [scaler.transform(X), y, scaler.transform(X_new), y_new]
    trained: list[Layers] = []

    def on_iris(generator: Generator) -> Array:
        trained.append(_train(answer, iris[0], iris[1], 3, generator))
        return trained[-1][0][0]

    # Tried first, because these calls are small and the first are watched. It is scored last.
    is_seeded = passes(expect_uses_rng, on_iris, rng)
    if not trained:
        on_iris(rng)
    if (error := _wrong(trained[0], iris[2], iris[3]).mean()) > IRIS_ERROR:
        seen = f"Your network gets {error:.0%} of 60 unseen irises wrong; at most {IRIS_ERROR:.0%}"
        raise _missed(f"{seen} is allowed.", trained[0], iris, IRIS_ERROR)
    yield Earned(0.5, f"It gets {error:.0%} of 60 unseen irises wrong.")

    X, y, X_new, y_new = rows = [*spiral(rng, 400), *spiral(rng, 4000)]
    layers = _train(answer, X, y, 4, rng)
    if (error := _wrong(layers, X_new, y_new).mean()) > SPIRAL_ERROR:
        seen = (
            f"On the spiral your network gets {error:.1%} of 4,000 unseen rows wrong; at most "
            f"{SPIRAL_ERROR:.0%} is allowed."
        )
        picture = _mistakes_marked(layers, X_new[:800], y_new[:800])
        raise _missed(seen, layers, rows, SPIRAL_ERROR, picture)
    yield Earned(1.5, f"It gets {error:.1%} of the spiral's unseen rows wrong.")
    if (loss := losses(layers, X_new, y_new).mean()) > SPIRAL_LOSS:
        seen = f"Its cross-entropy on the spiral's unseen rows is {loss:.2f}; at most {SPIRAL_LOSS}"
        raise _missed(f"{seen} is allowed.", layers, rows, SPIRAL_ERROR)
    yield Earned(0.5, f"Its cross-entropy on them is {loss:.2f}.")
    if not is_seeded:
        expect_uses_rng(on_iris, rng)
    yield Earned(0.5, "A seed fixes your network.")
