"""A residual block, judged by following one batch from layer to layer."""

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    as_handle,
    case,
    diagnosed,
    expect_close,
)
from simfirst.exercises.ch13b import chapter, probes

THREE, ONE, NORM = "3 by 3 convolution", "1 by 1 convolution", "batch normalisation"


def _next(calls: list[probes.Facts], kind: str, given: Array) -> Array | None:
    """The output of the layer of this kind whose input was `given`, if there is one."""
    alike = (c for c in calls if c["kind"] == kind and c["input"].shape == given.shape)
    return next((c["output"] for c in alike if agrees(c["input"], given, 1e-5, 1e-6)), None)


def _correction(calls: list[probes.Facts], x: Array, shape: tuple[int, ...]) -> Array:
    """What the two convolutions, with their normalisations, made of `x`."""
    steps = [
        (THREE, "the block's input"),
        (NORM, "the first convolution's output"),
        (THREE, "the ReLU of the first normalisation's output"),
        (NORM, "the second convolution's output"),
    ]
    for at, (kind, source) in enumerate(steps):
        if (output := _next(calls, kind, x.clip(0) if at == 2 else x)) is None:
            early = "A ReLU comes between a convolution and its normalisation."
            linear = "There is no ReLU between your two convolutions."
            is_early = kind == NORM and _next(calls, kind, x.clip(0)) is not None
            is_linear = at == 2 and _next(calls, kind, x) is not None
            mistakes = [
                Mistake(is_early, early, name="relu-too-early"),
                Mistake(is_linear, linear, name="no-inner-relu"),
            ]
            raise NotYet(
                f"No {kind} is given {source}.",
                otherwise="Do you use `nn.Conv2d` and `nn.BatchNorm2d`, in the order asked for?",
            ).weigh(mistakes, bool)
        hint = "Both have `n_out` filters and a padding of 1. Only the first has the stride."
        x = as_array(output, shape, f"The output of a {kind}", hint)
    return x


def _expect_block(answer: Answer, rng: Generator, n_in: int, n_out: int, stride: int) -> None:
    x = rng.normal(size=(3, n_in, 7, 8)).astype("float32")
    shape = (3, n_out, *x[0, 0, ::stride, ::stride].shape)
    block = as_handle(answer(n_in, n_out, stride), "Module", "an `nn.Module`")
    facts = answer.ask(probes.traced, block, x)
    calls, output = facts["calls"], as_array(facts["output"], shape, "The block's output")
    correction, shortcut = _correction(calls, x, shape), _next(calls, ONE, x)
    if shortcut is None:
        shortcut = x
    elif x.shape == shape:
        text = "The shortcut has a convolution, although the shape does not change. Use `x` itself."
        raise NotYet(text, name="needless-convolution")
    elif (normalised := _next(calls, NORM, shortcut)) is not None:
        shortcut = normalised
    shortcut = as_array(shortcut, shape, "The shortcut", "It needs a 1 by 1 convolution.")
    unused = "Your output lacks the shortcut, as in a plain block. Do you add it, and keep the sum?"
    twice = "You add the correction to itself. Do you overwrite `x` before the shortcut uses it?"
    last = "The ReLU after the sum is missing."
    early = "You apply a ReLU to the correction, which can then only increase its input."
    mistakes = [
        Mistake(correction.clip(0), unused, name="no-shortcut"),
        Mistake(shortcut + correction, last, name="no-last-relu"),
        Mistake(2 * correction.clip(0), twice, name="input-overwritten"),
        *(
            Mistake((shortcut + correction.clip(0)).clip(low), early, name="relu-before-sum")
            for low in (0, -np.inf)
        ),
    ]
    expect_close(
        output,
        np.clip(shortcut + correction, 0, None),
        mistakes=mistakes,
        otherwise="Is the output the ReLU of the correction plus the shortcut?",
        atol=1e-4,
    )
    if len({call["layer"] for call in calls}) < len(calls):
        text = "You use one layer twice, so both places share its numbers. Make a new one for each."
        raise NotYet(text, name="layer-reused")
    if not all(call["learns"] for call in calls):
        raise NotYet(
            "Some of your layers could never learn: `parameters()` does not list them, or no "
            "gradient reaches them. Make each in `__init__`, and assign it to `self`.",
            name="layers-cannot-learn",
        )
    if not facts["has_direct_route"]:
        raise NotYet("No gradient passes back along your shortcut.", name="shortcut-detached")


@chapter.exercise(points=3)
def check_residual_block(answer: Answer, rng: Generator) -> Steps:
    def trial(n_in: int, n_out: int, stride: int) -> None:
        with case(f"With channels {n_in} and {n_out} and stride {stride}"):
            _expect_block(answer, rng, n_in, n_out, stride)

    trial(3, 3, 1)
    yield Earned(1.5, "Your block is right when it keeps the shape.")
    trial(2, 4, 2)
    with diagnosed(
        "Your block works when the channels and the size both change, but fails here, where "
        "only one of them does. Does either change alone get the 1 by 1 convolution? Does that "
        "convolution use `stride`?",
        name="one-change-missed",
        when=lambda failure: failure.error == "RuntimeError",
    ):
        trial(3, 3, 2)
        trial(2, 5, 1)
    trial(4, 2, 3)
    trial(3, 1, 1)
    yield Earned(1.5, "Its shortcut follows any change of channels or size.")
