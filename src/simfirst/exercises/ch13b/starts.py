"""He initialisation, judged by the mean and spread of the weights that it leaves."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    agrees,
    as_handle,
    show,
)
from simfirst.exercises.ch13b import chapter, probes

# Each layer has 3,000 weights or more, so a tenth of their SD is over seven standard errors.
SLACK = 0.1


def _mistakes(before: list[Array]) -> Iterator[Mistake]:
    """Values are the SDs of the four layers: two convolutions, then two linear layers."""
    n_in, old = np.array([(w[0].size, w.std()) for w in before]).T
    outputs, channels = np.array([w.shape[:2] for w in before]).T
    he, n_out = np.sqrt(2 / n_in), n_in * outputs / channels
    same = "The weights are as they were. Change each layer's own tensor, in place."
    yield Mistake(old, same, name="unchanged")
    for skipped, layers in [([0, 1], "convolutions"), ([2, 3], "linear layers")]:
        text = f"The {layers} keep their old weights."
        yield Mistake(np.where(np.isin(range(4), skipped), old, he), text, name="kind-skipped")
    nested = "You miss the layers inside other modules. `model.modules()` reaches them all."
    yield Mistake(np.where([0, 1, 1, 0], old, he), nested, name="nested-skipped")
    variance = "You use He's variance as the SD. Take its root."
    yield Mistake(2 / n_in, variance, name="variance-as-sd")
    window = "You count a convolution's input channels only. A filter has a whole grid for each."
    yield Mistake(np.sqrt(2 / channels), window, name="channels-only")
    for counts in (n_out, outputs):
        yield Mistake(np.sqrt(2 / counts), "You count outputs. Count inputs.", name="fan-out")
    half = "Your variance is half of He's. The 2 makes up for the ReLU."
    yield Mistake(np.sqrt(1 / n_in), half, name="no-factor-two")
    square = "You take every filter to be square. Its height and width can differ."
    for side in (3, 5):
        counts = np.r_[channels[0] * side**2, n_in[1:]]
        yield Mistake(np.sqrt(2 / counts), square, name="square-filters")
    narrow = "Your variance is a third of He's. Do you use the SD as the limit of a uniform draw?"
    yield Mistake(he / np.sqrt(3), narrow, name="sd-as-limit")
    every = "You count all of a layer's weights. Count only those that feed one output."
    yield Mistake(he / np.sqrt(outputs), every, name="all-weights-counted")
    scaled = "You multiply the old weights by the SD. Draw new ones."
    yield Mistake(old * he, scaled, name="old-weights-scaled")
    area = "You count a filter's height and width only. It has such a grid for each input channel."
    yield Mistake(he * np.sqrt(np.r_[channels[:2], 1, 1]), area, name="area-only")
    for at, text in [
        (0, "Only the first layer gets new weights. Is `return` inside the loop?"),
        (3, "Only the last layer gets new weights. Do you draw them after the loop has ended?"),
    ]:
        yield Mistake(np.where(np.arange(4) == at, he, old), text, name="one-layer")


def _mean_mistakes(after: list[Array]) -> Iterator[Mistake]:
    """A mistake's value says whether it fits."""
    same = "All of a layer's weights are equal. Draw each one at random."
    yield Mistake(all(np.ptp(w) == 0 for w in after), same, name="constant")
    positive = "No weight is negative. Do you call `rand`, which draws from 0 to 1, for `randn`?"
    yield Mistake(all(w.min() >= 0 for w in after), positive, name="never-negative")
    first = "Your weights have an SD of 1. Do you pass He's SD in the place of the mean?"
    yield Mistake(agrees([w.std() for w in after], 1, SLACK), first, name="sd-as-mean")


@chapter.exercise(points=2, banned=[Routine("`nn.init.kaiming_*`", "torch.nn.init.kaiming_*")])
def check_he_start(answer: Answer, rng: Generator) -> Steps:
    facts = answer.ask(probes.started, answer.function, int(rng.integers(10, 15)))
    as_handle(facts["result"], "Module", "the model")
    before, after = facts["before"], facts["after"]
    if [w.shape for w in before] != [w.shape for w in after]:
        raise NotYet("The shapes of the weights have changed.")
    means, sds, he = np.array([(w.mean(), w.std(), (w[0].size / 2) ** -0.5) for w in after]).T
    if np.any(np.abs(means) > 0.15 * sds):
        raise NotYet(
            f"The weights of four layers have the means {show(means, 2)}; expected 0.",
            otherwise="Do you draw from a distribution that is centred on zero?",
        ).weigh(_mean_mistakes(after), bool)
    if not agrees(sds, he, SLACK):
        shapes = [w.shape for w in after]
        raise NotYet(
            f"Weights of shapes `{shapes}` have SDs {show(sds, 2)}; expected {show(he, 2)}.",
            otherwise="How many weights feed one output of each layer?",
        ).weigh(_mistakes(before), lambda wrong: agrees(sds, wrong, SLACK))
    yield Earned(1, "Every convolution and linear layer has He's variance.")
    if any(bias.any() for bias in facts["biases"]):
        raise NotYet("The weights are right, but the biases are not zero.", name="biases-not-zero")
    if facts["changed"]:
        text = f"You also change {facts['changed'][0]}. Leave other kinds of layer as they are."
        raise NotYet(text, name="other-layers-changed")
    if not facts["is_the_model"]:
        raise NotYet("You return another module. Return `model` itself.", name="other-module")
    if not facts["trainable"]:
        raise NotYet("Some parameters have `requires_grad` off, so they can never learn.")
    again = answer.ask(probes.started, answer.function, after[0].shape[1])["after"]
    if np.array_equal(after[0], again[0]):
        raise NotYet("Two calls give the same weights. Set no seed.", name="own-seed")
    yield Earned(1, "The biases are zero, and the other layers are as they were.")
