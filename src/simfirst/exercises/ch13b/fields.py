"""The size of a stack's output and its receptive field, both measured on a real stack."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator

from simfirst.checks import Answer, Array, Earned, Mistake, NotYet, Steps, as_numbers, show
from simfirst.exercises.ch13b import chapter

Layers = list[tuple[int, int, int]]


def _through(row: torch.Tensor, layers: Layers) -> torch.Tensor:
    for k, stride, padding in layers:
        row = F.avg_pool1d(F.pad(row, (padding, padding)), k, stride)
    return row


def _width(size: int, layers: Layers) -> int:
    return _through(torch.zeros(1, size), layers).shape[1]


def _field(layers: Layers) -> int:
    """How far the gradient of the first output reaches, in a long row with no padding."""
    row = torch.zeros(1, 3000, requires_grad=True)
    with torch.enable_grad():
        first = _through(row, [(k, stride, 0) for k, stride, _ in layers])[0, 0]
    return int(torch.autograd.grad(first, row)[0].nonzero().max()) + 1


def _width_mistakes(size: int, layers: Layers) -> Iterator[Mistake]:
    def altered(change: Callable[[int, int, int], tuple[int, int, int]]) -> int:
        return _width(size, [change(*layer) for layer in layers])

    none = "You leave out the padding."
    yield Mistake(altered(lambda k, s, p: (k, s, 0)), none, name="padding-ignored")
    once = "You add the padding once. It goes on both sides."
    yield Mistake(altered(lambda k, s, p: (k + p, s, p)), once, name="padded-once")
    steps = "You count the window's steps. It has one more position than it takes steps."
    yield Mistake(altered(lambda k, s, p: (k + s, s, p)), steps, name="no-plus-one")
    up = "You round up. A window that does not fit is left out."
    yield Mistake(altered(lambda k, s, p: (k - s + 1, s, p)), up, name="rounded-up")
    last = "Only the last layer counts. Each layer works on the output of the one before."
    yield Mistake(_width(size, layers[-1:]), last, name="last-layer-only")


def _field_mistakes(size: int, layers: Layers) -> Iterator[Mistake]:
    ks, strides, _ = np.transpose(layers)
    plain = "You leave out the strides. After a stride of 2, a window's entries are 2 pixels apart."
    yield Mistake(_field([(k, 1, 0) for k in ks]), plain, name="strides-ignored")
    own = "A layer's own stride widens your field. Only the strides of earlier layers should."
    early = [step for k, s, _ in layers for step in [(1, s, 0), (k, 1, 0)]]
    yield Mistake(_field(early), own, name="own-stride")
    latest = "You use only the stride of the layer before. Multiply all the earlier strides."
    yield Mistake(1 + (ks - 1) @ np.r_[1, strides[:-1]], latest, name="latest-stride-only")
    backwards = "That is the field of the same layers in the opposite order."
    yield Mistake(_field(layers[::-1]), backwards, name="layers-reversed")
    zero = "Your field is always 1 too small. Before any layer, a pixel sees itself."
    yield Mistake(_field(layers) - 1, zero, name="starts-from-zero")
    whole = "Each layer adds `k` steps to your field. A window of `k` entries spans `k - 1` steps."
    yield Mistake(_field([(k + 1, s, 0) for k, s, _ in layers]), whole, name="k-steps")
    added = "You add the strides up. The distance between neighbouring units is their product."
    yield Mistake(1 + (ks - 1) @ np.r_[1, strides[:-1]].cumsum(), added, name="strides-added")
    times = (
        "Your field is the product of the windows' sizes, but neighbouring windows can overlap. "
        "Does each layer add to the field? Does the distance between units grow by the stride?"
    )
    yield Mistake(ks.prod(), times, name="windows-multiplied")


def _expect_all(
    what: str,
    seen: Array,
    truth: list[int],
    stacks: list[tuple[int, Layers]],
    mistakes: Callable[[int, Layers], Iterator[Mistake]],
) -> None:
    """Whole numbers often agree by coincidence, so a mistake has to fit every stack."""
    for value, expected, (size, layers) in zip(seen, truth, stacks):
        if value != expected:
            alike = zip(*(mistakes(*stack) for stack in stacks))
            raise NotYet(
                f"With a size of {size} and the layers `{layers}`, your {what} is {show(value)}; "
                f"expected {expected}.",
                otherwise=f"What is the {what} after each layer in turn, as a whole number?",
            ).weigh(
                (replace(each[0], value=[mistake.value for mistake in each]) for each in alike),
                lambda values: np.array_equal(seen, values),
            )


@chapter.exercise(points=2)
def check_width_and_field(answer: Answer, rng: Generator) -> Steps:
    def layer(stride: int) -> tuple[int, int, int]:
        k = int(rng.integers(max(stride, 2), 8))
        return k, stride, int(rng.integers(k // 2 + 1))

    designs = [
        [(3, 1, 0)],
        [(3, 1, 1), (2, 2, 0), (3, 1, 1)],
        [(5, 2, 2), (1, 1, 0), (4, 3, 1), (3, 1, 0)],
        *([layer(s) for s in strides] for strides in [(2, 2, 1), (3, 2, 2), (1, 2, 1, 3, 1)]),
    ]
    stacks = [(int(rng.integers(150, 300)), layers) for layers in designs]
    stacks += [(size, [(3, 2, 0), (4, 3, 1)]) for size in range(40, 46)]  # Every remainder.
    widths, fields = np.transpose([as_numbers(r, "width", "field") for r in answer.each(stacks)])
    _expect_all("width", widths, [_width(*stack) for stack in stacks], stacks, _width_mistakes)
    yield Earned(1, "Your widths are those that PyTorch's layers give.")
    measured = [_field(layers) for _, layers in stacks]
    _expect_all("field", fields, measured, stacks, _field_mistakes)
    yield Earned(1, "Your fields are those that the gradient reaches.")
