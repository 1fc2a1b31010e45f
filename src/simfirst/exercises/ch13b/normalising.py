"""Batch normalisation in NumPy, against PyTorch's own."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from scipy.stats import zscore

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Routine,
    Steps,
    agrees,
    as_array,
    as_parts,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch13b import chapter

TOLERANCE = 1e-4  # Leaves room for `float32`.


@dataclass(frozen=True)
class _Layer:
    """The arguments of one call, in order."""

    x: Array
    gamma: Array
    beta: Array
    mean: Array
    var: Array
    training: bool

    def by_pytorch(self, momentum: float = 0.1, eps: float = 1e-5) -> list[Array]:
        x, gamma, beta, mean, var = map(torch.tensor, astuple(self)[:5])
        output = F.batch_norm(x, mean, var, gamma, beta, self.training, momentum, eps)
        return [output.numpy(), mean.numpy(), var.numpy()]

    def ask(self, answer: Answer) -> list[Array]:
        output, *running = as_parts(answer(*astuple(self)), "output", "new_mean", "new_var")
        return [as_array(output, self.x.shape, "`output`"), *running]


def _draw(rng: Generator, shape: tuple[int, ...], training: bool = True, sd: float = 20) -> _Layer:
    c = shape[1]
    x = sd * rng.normal(rng.normal(size=(c, 1, 1)), rng.uniform(1, 2, (c, 1, 1)), shape)
    gamma, beta, mean, var = rng.uniform(1.5, 4, (4, c))
    return _Layer(x, gamma, beta, sd * mean, sd**2 * var / 5, training)


def _by_count(layer: _Layer) -> list[Array]:
    """The new running statistics, if the variance divides by the count and not as PyTorch's."""
    _, mean, var = layer.by_pytorch()
    return [mean, var - (var - 0.9 * layer.var) * layer.x.shape[1] / layer.x.size]


def _output_mistakes(layer: _Layer) -> Iterator[Mistake]:
    x, gamma, beta = layer.x, layer.gamma[:, None, None], layer.beta[:, None, None]
    if not layer.training:
        batch = "In evaluation you still use the batch's own statistics. Use the running ones."
        yield Mistake(replace(layer, training=True).by_pytorch()[0], batch, name="batch-in-eval")
        root = "You divide by the running variance. Divide by its root."
        yield Mistake(replace(layer, var=layer.var**2).by_pytorch()[0], root, name="no-root")
        return
    for axes, each in [((0,), "position"), ((2, 3), "image"), ((1, 2, 3), "image")]:
        apart = f"You standardise each {each} by itself. Use all of a channel's values at once."
        yield Mistake(gamma * zscore(x, axes) + beta, apart, name="wrong-axes")
    whole = "You use one mean and one variance for all the channels. Each has its own."
    yield Mistake(gamma * zscore(x, None) + beta, whole, name="channels-pooled")
    z = (layer.by_pytorch()[0] - beta) / gamma
    count = x.size / x.shape[1]
    sample = "Your variance divides by the count minus 1. For the output, divide by the count."
    yield Mistake(gamma * z * np.sqrt(1 - 1 / count) + beta, sample, name="count-minus-one")
    root = "You divide by the variance. Divide by its root."
    yield Mistake(gamma * z / x.std((0, 2, 3), keepdims=True) + beta, root, name="no-root")
    yield Mistake(z, "You standardise, but apply neither `gamma` nor `beta`.", name="no-scale")
    early = "You add `beta` before you multiply by `gamma`. Add it last."
    yield Mistake(gamma * (z + beta), early, name="shift-first")
    running = "In training you use running statistics. Use the batch's own."
    for mean, var in [(layer.mean, layer.var), layer.by_pytorch()[1:], _by_count(layer)]:
        output = replace(layer, mean=mean, var=var, training=False).by_pytorch()[0]
        yield Mistake(output, running, name="running-in-training")


def _expect_output(answer: Answer, layer: _Layer) -> list[Array]:
    output, *running = layer.ask(answer)
    expect_close(
        output,
        layer.by_pytorch()[0],
        "For `output`",
        mistakes=_output_mistakes(layer),
        otherwise="Does each channel get its own mean, variance, `gamma` and `beta`?",
        rtol=TOLERANCE,
        atol=TOLERANCE,
    )
    return running


def _running_mistakes(layer: _Layer, at: int) -> Iterator[Mistake]:
    if not layer.training:
        moved = "Evaluation changes your running statistics. Only training should."
        yield Mistake(replace(layer, training=True).by_pytorch()[at], moved, name="updated-in-eval")
        return
    what = "mean" if at == 1 else "variance"
    yield Mistake(layer.by_pytorch(0)[at], f"The running {what} does not move.", name="no-update")
    far = (
        f"The running {what} moves too far. It should keep nine tenths of its old value. Are the "
        "two weights swapped, or do you overwrite `mean` and `var` with the batch's?"
    )
    for share in (0.9, 1):
        yield Mistake(layer.by_pytorch(share)[at], far, name="moved-too-far")
    sd = "You put the batch's SD into the running variance."
    yield Mistake(layer.by_pytorch(0)[at] * 0.9 + layer.x.std((0, 2, 3)) / 10, sd, name="sd-kept")
    old, kept = layer.by_pytorch(0)[at], layer.by_pytorch(0)[at] * 0.9
    other = layer.x.mean((0, 2, 3)) if at == 2 else layer.x.var((0, 2, 3))
    crossed = "The batch's mean goes into the running variance, or its variance into the mean."
    yield Mistake(kept + other / 10, crossed, name="statistics-crossed")
    late = (
        f"You update as if the batch had a {what} of {at - 1}. Is its own {what} in your formula, "
        "or is `x` already standardised?"
    )
    yield Mistake(kept + (at - 1) / 10, late, name="updated-after-standardising")
    grows = "You add a tenth of the batch's value to all of the old one. Keep only nine tenths."
    yield Mistake(layer.by_pytorch()[at] + old - kept, grows, name="old-value-not-shrunk")


def _expect_layer(answer: Answer, layer: _Layer) -> None:
    _, mean, var = layer.by_pytorch()
    new_mean, new_var = _expect_output(answer, layer)
    new_mean = as_array(new_mean, mean.shape, "`new_mean`")
    new_var = as_array(new_var, var.shape, "`new_var`")
    # PyTorch's running variance divides by the count minus 1. The count itself is allowed too.
    _, by_count = _by_count(layer)
    if layer.training and agrees(new_var, by_count, TOLERANCE, 0):
        var = by_count
    for at, name, seen, truth in [(1, "mean", new_mean, mean), (2, "var", new_var, var)]:
        expect_close(
            seen,
            truth,
            f"For `new_{name}`",
            mistakes=_running_mistakes(layer, at),
            otherwise="How far should it move towards the batch's value, in this mode?",
            rtol=TOLERANCE,
            atol=0,
        )


@chapter.exercise(
    points=3, banned=[Routine("PyTorch's batch normalisation", "torch.nn.functional.batch_norm")]
)
def check_batch_norm(answer: Answer, rng: Generator) -> Steps:
    shapes = [(4, 2, 3, 5), (3, 3, 3, 3), (1, 2, 2, 4), (6, 4, 1, 1), (2, 1, 3, 2)]
    with diagnosed(
        "Your output is right for one channel, but not for several. Does an array of shape "
        "`(channels,)` meet `x`? It lines up with the last axis: reshape it to `(channels, 1, 1)`.",
        name="channels-misaligned",
        when=lambda failure: (
            failure.error == "ValueError" and passes(_expect_output, answer, _draw(rng, shapes[-1]))
        ),
    ):
        for shape in shapes:
            with case(f"In training, with `x` of shape `{shape}`"):
                _expect_output(answer, _draw(rng, shape))
    yield Earned(1, "In training, each channel is standardised by the batch.")
    for training, mode in [(True, "training"), (False, "evaluation")]:
        for shape in shapes:
            with case(f"In {mode}, with `x` of shape `{shape}`"):
                _expect_layer(answer, _draw(rng, shape, training))
        yield Earned(0.75, f"In {mode}, the running statistics are handled rightly.")
    with diagnosed(
        "You are right for ordinary variances, but not for tiny ones. Add 0.00001 to the "
        "variance inside the root, and keep it out of `new_var`.",
        name="small-constant",
        when=lambda failure: not failure.error,
    ):
        for training in (True, False):
            with case("With values that hardly vary"):
                _expect_layer(answer, _draw(rng, shapes[0], training, sd=0.002))
    yield Earned(0.5, "A channel that hardly varies does no harm.")
