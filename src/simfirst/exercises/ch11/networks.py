"""A network's outputs, against scikit-learn's."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import special

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch11 import chapter
from simfirst.exercises.ch11.layers import NETWORKS, Layers, draw_network, scores


def _score_mistakes(layers: Layers, X: Array, z: Array) -> Iterator[Mistake]:
    last = "You apply ReLU to the scores. The last layer has no ReLU: a score may be negative."
    yield Mistake(np.clip(z, 0, None), last, 0.5, name="last-relu")
    twice = (
        "Those are probabilities. The loss takes the softmax itself, so it would be applied twice. "
        "Return the scores."
    )
    yield Mistake(special.softmax(z, axis=1), twice, 0.5, name="probabilities")
    # With one hidden layer, skipping a single ReLU looks the same as skipping them all.
    linear = (
        "At this depth no ReLU takes effect, so the layers make one linear map. Does every layer "
        "but the last apply it, and do you keep its result?"
    )
    yield Mistake(scores(layers, X, "identity"), linear, name="no-relu")
    tanh = "That is the lesson's tanh. Use ReLU here."
    yield Mistake(scores(layers, X, "tanh"), tanh, 0.5, name="tanh")
    sigmoid = "That is the sigmoid. Use ReLU here."
    yield Mistake(scores(layers, X, "logistic"), sigmoid, 0.5, name="sigmoid")
    unbiased = scores([(W, 0 * b) for W, b in layers], X)
    yield Mistake(unbiased, "The biases are missing.", name="no-biases")
    yield Mistake(z - layers[-1][1], "The last layer's bias is missing.", name="no-last-bias")
    inputs = "You apply ReLU to `X` itself. The first layer takes `X` as it is."
    yield Mistake(scores(layers, np.clip(X, 0, None)), inputs, name="relu-on-inputs")
    if len(layers) != 2:
        return
    (W1, b1), (W2, b2) = layers
    late = "You add the bias after the ReLU. Add it before."
    yield Mistake(scores([(W1, 0 * b1), (W2, b1 @ W2 + b2)], X), late, name="bias-after-relu")
    step = "Your hidden units give 1 or 0, which is ReLU's slope. ReLU keeps a positive value."
    yield Mistake(scores(layers[1:], 1.0 * (scores(layers[:1], X) > 0)), step, name="step-for-relu")
    for first in (sums := scores(layers[:1], X)), np.clip(sums, 0, None):
        yield Mistake(first, "That is the output of the first layer alone.", name="first-layer")
    if W1.shape == W2.shape == W1.T.shape:
        stale = "Your last layer works on `X`. Each layer takes the output of the one before."
        yield Mistake(scores(layers[1:], X), stale, name="signal-not-passed-on")
        turned = "You multiply by the transpose of `W`. Its rows already belong to the inputs."
        yield Mistake(scores([(W.T, b) for W, b in layers], X), turned, name="transposed")


def _expect_scores(answer: Answer, layers: Layers, X: Array) -> None:
    z = scores(layers, X)
    with case(f"With {len(layers)} layer(s) and {len(X)} row(s)"):
        expect_close(
            answer.array(layers, X, shape=z.shape, hint="Return the last layer's scores alone."),
            z,
            mistakes=_score_mistakes(layers, X, z),
            otherwise="Does each layer work on the output of the one before, and is your ReLU "
            "`np.maximum`, which compares entry by entry?",
            rtol=1e-4,
            atol=1e-5,
        )


@chapter.exercise(points=2, banned=NETWORKS)
def check_forward(answer: Answer, rng: Generator) -> Steps:
    def expect(n: int, *widths: int, integers: bool = False) -> None:
        _expect_scores(answer, *draw_network(rng, n, widths, integers=integers))

    # Squares come first: there a slip of axis raises no error, and can be named.
    expect(4, 4, 4, 4)
    expect(9, 2, 5, 3, integers=True)
    expect(1, 3, 6, 4)
    yield Earned(1, "Your scores are right with one hidden layer.")
    with diagnosed(
        "Your code is right with one hidden layer, but not at this depth. Do you loop over "
        "`layers`, however many there are, and leave out ReLU in the last one alone?",
        name="fixed-depth",
        when=lambda _: passes(expect, 6, 3, 5, 4),
    ):
        for widths in [(3, 4), (3, 5, 4, 2), (2, 4, 4, 4, 3)]:
            expect(6, *widths)
    yield Earned(1, "They are right at any depth.")
