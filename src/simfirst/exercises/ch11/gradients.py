"""A network's gradients, against finite differences."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy import special
from scipy.optimize import approx_fprime

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    as_parts,
    case,
    diagnosed,
    expect_close,
    passes,
    wrong_form,
)
from simfirst.exercises.ch11 import chapter
from simfirst.exercises.ch11.layers import NETWORKS, Layers, draw_network, losses, scores
from simfirst.exercises.ch11.probabilities import TWICE, WRONG_AXIS

RTOL, ATOL = 1e-4, 1e-5


def _slope(loss: Callable[[Array], Array], at: Array) -> Array:
    """Of the mean of `loss`, by finite differences."""
    flat = approx_fprime(at.ravel(), lambda values: loss(values.reshape(at.shape)).mean(), 1e-7)
    return np.reshape(flat, at.shape)


@dataclass(frozen=True)
class World:
    layers: Layers
    X: Array
    y: Array

    @cached_property
    def truth(self) -> Layers:
        def pair(at: int) -> tuple[Array, Array]:
            def loss(both: Array) -> Array:
                nudged = [*self.layers[:at], (both[:-1], both[-1]), *self.layers[at + 1 :]]
                return losses(nudged, self.X, self.y)

            both = _slope(loss, np.vstack(self.layers[at]))
            return both[:-1], both[-1]

        return [pair(at) for at in range(len(self.layers))]

    def sums(self, at: int) -> Array:
        return scores(self.layers[: at + 1], self.X)

    def blame(self, at: int, output: Array) -> Array:
        """On the output of layer `at`."""
        return _slope(lambda nudged: losses(self.layers[at + 1 :], nudged, self.y), output)


def _gradients(answer: Answer, world: World) -> Layers:
    result, n = answer(world.layers, world.X, world.y), len(world.y)
    if not isinstance(result, list | tuple) or len(result) != len(world.layers):
        raise wrong_form(result, f"a list of {len(world.layers)} pair(s) `(dW, db)`")
    hint = "A gradient has the shape of its weights, and the first layer comes first."
    summed = "Your `db` is not summed over the rows alone. Do you sum the blame with `axis=0`?"
    apart = "Your `db` has the shape of `W`. Does each layer get one pair, in the order `(dW, db)`?"
    seen = []
    for at, (pair, (W, b)) in enumerate(zip(result, world.layers)):
        dW, db = as_parts(pair, "dW", "db", what=f"Item {at} of your result")
        shapes = [Mistake(shape, summed, name="bias-axis") for shape in [(), (n,), (n, len(b))]]
        shapes += [
            Mistake((1, len(b)), "Your `db` is a table of one row.", name="bias-keeps-axis"),
            Mistake(W.shape, apart, name="not-in-pairs"),
        ]
        db = as_array(db, b.shape, f"`db` of `layers[{at}]`", hint, mistakes=shapes)
        seen.append((as_array(dW, W.shape, f"`dW` of `layers[{at}]`", hint), db))
    return seen


def _factor_mistakes(slope: Array, n: int) -> Iterator[Mistake]:
    summed = "That is n times too large: the loss is a mean over the rows."
    yield Mistake(n * slope, summed, 0.5, name="sum-not-mean")
    twice = "You divide by n twice. Once the blame holds 1/n, sum it."
    yield Mistake(slope / n, twice, 0.5, name="divided-twice")
    yield Mistake(-slope, "The sign is reversed. The gradient points uphill.", 0.5, name="sign")


def _score_mistakes(world: World) -> Iterator[Mistake]:
    """Wrong values of the last `db`, which is the blame summed and so shows it most plainly."""
    z, y = scores(world.layers, world.X), world.y
    p = special.softmax(z, axis=1)
    forecast = p.mean(axis=0)
    shares = forecast - world.truth[-1][1]

    def from_scores(wrong: Array, axis: int = 1) -> Array:
        return special.softmax(wrong, axis=axis).mean(axis=0) - shares

    yield Mistake(from_scores(p), TWICE, name="softmax-twice")
    yield Mistake(from_scores(z, axis=0), WRONG_AXIS, name="wrong-axis")
    last = "Your forward pass applies ReLU to the scores. The last layer has none."
    yield Mistake(from_scores(np.clip(z, 0, None)), last, name="last-relu")
    tanh = "Your forward pass uses the lesson's tanh. Use ReLU here."
    yield Mistake(from_scores(scores(world.layers, world.X, "tanh")), tanh, name="tanh")
    raw = "Your blame starts from the scores. It needs the probabilities."
    yield Mistake(z.mean(axis=0) - shares, raw, name="no-softmax")
    columns = "Every row loses 1 at every class. Do you use `[:, y]`, which picks whole columns?"
    yield Mistake(forecast - 1, columns, name="whole-columns")
    labels = (
        "You subtract the labels themselves, by a silent broadcast. Each row loses 1 at its own "
        "class and nothing elsewhere."
    )
    yield Mistake(forecast - y.mean(), labels, name="labels-not-one-hot")
    bare = [(W, 0 * b) for W, b in world.layers]
    for layers in (bare, bare[:-1] + world.layers[-1:], world.layers[:-1] + bare[-1:]):
        unbiased = "Your forward pass leaves out a bias. Every layer adds its own."
        yield Mistake(from_scores(scores(layers, world.X)), unbiased, name="forward-without-bias")


def _hidden_mistakes(world: World, at: int) -> Iterator[Mistake]:
    """Wrong values of a hidden layer's `db`."""
    sums = world.sums(at)
    output = np.clip(sums, 0, None)
    back = world.blame(at, output)
    ungated = (
        "The slope of the ReLU is missing: a unit that is off passes no blame back. If you do "
        "test for that, is the test `>= 0` on the output, which always holds?"
    )
    yield Mistake(back.sum(axis=0), ungated, name="no-slope")
    value = "You multiply the blame by the ReLU's value. It needs the slope, which is 1 or 0."
    yield Mistake((back * output).sum(axis=0), value, name="value-for-slope")
    tanh = "That is the slope of the lesson's tanh. ReLU's is 1 or 0."
    yield Mistake((back * (1 - output**2)).sum(axis=0), tanh, name="tanh-slope")
    clipped = "You apply ReLU to the blame. Multiply the blame by ReLU's slope at the layer's sums."
    yield Mistake(np.clip(back, 0, None).sum(axis=0), clipped, name="relu-of-blame")
    if (later := world.sums(at + 1)).shape == sums.shape:
        other = "You take the slope of the ReLU at the next layer's sums. Use this layer's."
        yield Mistake((back * (later > 0)).sum(axis=0), other, name="slope-of-next-layer")
        if at == len(world.layers) - 2:
            straight = world.blame(at + 1, later) @ world.layers[-1][0]
            turn = "The blame goes back through the transpose of `W`, and you use `W` itself."
            yield Mistake(straight.sum(axis=0, where=output > 0), turn, name="no-transpose")


def _bias_mistakes(world: World, at: int) -> Iterator[Mistake]:
    yield from _factor_mistakes(world.truth[at][1], len(world.y))
    is_last = at == len(world.layers) - 1
    yield from _score_mistakes(world) if is_last else _hidden_mistakes(world, at)


def _weight_mistakes(world: World, at: int) -> Iterator[Mistake]:
    yield from _factor_mistakes(world.truth[at][0], len(world.y))
    turned = "Your `dW` is transposed: its rows belong to the layer's inputs."
    yield Mistake(world.truth[at][0].T, turned, name="transposed")
    if 0 < at == len(world.layers) - 1:
        early = "You take the layer's input before its ReLU. `dW` needs it after the ReLU."
        wrong = world.sums(at - 1).T @ world.blame(at, world.sums(at))
        yield Mistake(wrong, early, name="input-before-relu")


def _expect_layer(seen: Layers, world: World, at: int) -> None:
    blame = (
        "Are the forward pass and the blame on the scores right?"
        if at == len(seen) - 1
        else "The layers after it are right, so does the blame come back through the next "
        "layer's weights, and then through the slope of this layer's ReLU?"
    )
    paired = "Your `db` is right, so does `dW` pair the same blame with this layer's input?"
    for part, name, mistakes, otherwise in [
        (1, "db", _bias_mistakes(world, at), blame),
        (0, "dW", _weight_mistakes(world, at), paired),
    ]:
        with case(f"For `{name}` of `layers[{at}]`, against finite differences"):
            yours, truth = seen[at][part], world.truth[at][part]
            expect_close(yours, truth, mistakes=mistakes, otherwise=otherwise, rtol=RTOL, atol=ATOL)


def _expect_last_layer(answer: Answer, world: World) -> Layers:
    """Returns all the gradients."""
    seen = _gradients(answer, world)
    if len(seen) > 1 and all(
        a.shape == b.shape and agrees(a, b, RTOL, ATOL)
        for (a, _), (b, _) in zip(seen[::-1], world.truth)
    ):
        backwards = "Your list runs backwards. The first layer's pair comes first."
        raise NotYet(backwards, credit=1, name="list-reversed")
    _expect_layer(seen, world, len(seen) - 1)
    return seen


def _expect_chain_rule(answer: Answer, world: World) -> None:
    """Shrinking one layer and growing the next changes no score, but defeats any fixed nudge."""
    (W1, b1), (W2, b2) = world.layers
    tiny = 2.0**-20
    uneven = World([(W1 * tiny, b1 * tiny), (W2 / tiny, b2)], world.X, world.y)
    for (seen, _), (truth, _), unit in zip(_gradients(answer, uneven), world.truth, [1, -1]):
        if not agrees(seen * tiny**unit, truth, RTOL, ATOL):
            raise NotYet(
                "Your gradients are right for ordinary weights, but not when one layer's are tiny "
                "and the next one's huge. Do you nudge the weights, or clip? Both fail there: use "
                "the chain rule alone.",
                name="not-chain-rule",
            )


@chapter.exercise(points=3, banned=NETWORKS)
def check_backprop(answer: Answer, rng: Generator) -> Steps:
    def draw(widths: tuple[int, ...], labels: list[int], integers: bool = False) -> World:
        layers, X = draw_network(rng, len(labels), widths, integers=integers)
        return World(layers, X, rng.permutation(labels))

    def expect(widths: tuple[int, ...], labels: list[int], integers: bool = False) -> None:
        with case(f"With widths {widths} and {len(labels)} row(s)"):
            world = draw(widths, labels, integers)
            seen = _expect_last_layer(answer, world)
            for at in reversed(range(len(seen) - 1)):
                _expect_layer(seen, world, at)

    # Square layers come first: there a missing transpose raises no error, and can be named.
    worlds = [draw((3, 3, 3), [0, 0, 0, 1, 1, 2, 2]), draw((2, 4, 3), [0, 1, 2] * 3)]
    with diagnosed(
        "Your code runs only when all the sizes are equal, rows included. Is a transpose or a "
        "`keepdims=True` missing, or are the labels used as if they were one-hot?",
        name="only-equal-sizes",
        when=lambda failure: (
            failure.error == "ValueError"
            and passes(answer, worlds[0].layers, worlds[0].X[:3], np.arange(3))
        ),
    ):
        first = _expect_last_layer(answer, worlds[0])
    yield Earned(1, "The last layer's gradients agree with finite differences.")
    _expect_layer(first, worlds[0], 0)
    _expect_layer(_expect_last_layer(answer, worlds[1]), worlds[1], 0)
    _expect_chain_rule(answer, worlds[1])
    yield Earned(1, "So do those of a hidden layer.")
    with diagnosed(
        "Your code is right with one hidden layer, but not at this depth. Do you loop over "
        "`layers`, however many there are?",
        name="fixed-depth",
        when=lambda failure: not failure.suspects and passes(expect, (3, 3, 2), [0, 1, 1, 0, 1]),
    ):
        expect((3, 3), [0, 1, 2, 2, 1])
        expect((2, 3, 3, 4, 2), [0, 1, 1, 0, 1, 1])
    with diagnosed(
        "Your code is right only if every class occurs in `y`. Here classes 1 and 3 never occur: "
        "take the number of classes from the scores.",
        name="absent-class",
        when=lambda _: passes(expect, (2, 3, 4), [0, 1, 2, 3, 2]),
    ):
        expect((2, 3, 4), [0, 2, 2, 0, 2])
    expect((2, 3, 2), [1], integers=True)
    yield Earned(1, "They are right at any depth, and when a class never occurs.")
