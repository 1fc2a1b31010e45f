"""A digit reader that the student trains, judged on images that it never saw."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from simfirst import datasets
from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    diagnosed,
    passes,
)
from simfirst.exercises.ch12 import chapter, probes
from simfirst.exercises.ch12.models import as_model, expect_dropout_off, outputs, surprise

N_TRAIN, N_UNSEEN, N_REPEATED = 5000, 4000, 200
LEAST_ACCURACY, MOST_LOSS = 0.88, 0.6


@dataclass(frozen=True)
class Score:
    accuracy: float
    loss: float

    @classmethod
    def of(cls, logits: Array, labels: Array) -> "Score":
        return cls(float(np.mean(logits.argmax(axis=1) == labels)), surprise(logits, labels))

    @property
    def is_enough(self) -> bool:
        return self.accuracy >= LEAST_ACCURACY and self.loss <= MOST_LOSS

    def __str__(self) -> str:
        # `surprise` can't see below the smallest float, so a huge loss is only a bound.
        loss = "above 5" if self.loss > 5 else f"of {self.loss:.2f}"
        return f"an accuracy of {self.accuracy:.1%} and a cross-entropy {loss}"


@functools.cache
def _mnist() -> tuple[Array, Array]:
    arrays = datasets.load_arrays("mnist")
    return arrays["x_train"], arrays["y_train"]


def _mistakes(
    score: Score, logits: Array, scaled: Score, expects_probabilities: bool
) -> Iterator[Mistake]:
    """Each value says whether the mistake shows."""
    yield Mistake(
        scaled.is_enough,
        "Your model does well on images divided by 255, so you scale outside the model. It must "
        "take raw pixels: make the scaling one of its layers.",
        1,
        name="scaled-outside",
    )
    yield Mistake(
        logits.min() >= 0,
        "None of your model's outputs is negative. Has its last layer an activation? Logits have "
        "none.",
        name="activation-last",
    )
    yield Mistake(
        expects_probabilities,
        "Your model gives logits, but its loss reads them as probabilities. See `from_logits`.",
        name="loss-expects-probabilities",
    )
    yield Mistake(
        score.accuracy < 0.3,
        "Your model does little better than guessing. Do you fit it, on the `labels` given?",
        name="guessing",
    )
    confidence = softmax(logits, axis=1).max(axis=1).mean()
    yield Mistake(
        (confidence > 0.97 or np.abs(logits).max() > 1000) and score.loss > MOST_LOSS,
        f"Your model's mean confidence is {confidence:.1%}, and its logits are far too large. Does "
        "it work on unscaled pixels? `Rescaling` multiplies by its argument. Or did you divide the "
        "images before `fit`, so that it learnt from smaller numbers than it now gets? Scale them "
        "once, inside the model; dividing each pixel by its own SD blows up the ones that are "
        "nearly always blank.",
        name="overconfident",
    )
    yield Mistake(
        0.99 < np.abs(logits).max() < 1.001,
        "Your outputs stop at −1 and 1, so the model can never be sure. Has its last layer a tanh?",
        name="bounded-logits",
    )


@chapter.exercise(points=3)
def check_train_reader(answer: Answer, rng: Generator) -> Steps:
    all_images, digits = _mnist()
    chosen = rng.choice(len(digits), N_TRAIN + N_UNSEEN, replace=False)
    # With the classes renamed, a model that was trained on other images is of no use.
    known, labels = np.split(rng.permutation(10)[digits[chosen]], [N_TRAIN])
    given, images = np.split(all_images[chosen], [N_TRAIN])
    model = as_model(answer(given, known))

    def read(batch: Array) -> Array:
        hint = "It must flatten the images itself, and give ten logits for each."
        return outputs(answer, model, batch, 10, hint, exact=False)

    with diagnosed(
        "Your model takes rows of 784 pixels. It must take images: flatten them inside it.",
        name="flattened-outside",
        when=lambda _: passes(read, images[:2].reshape(2, -1)),
    ):
        logits = read(images)
    score = Score.of(logits, labels)
    expect_dropout_off(logits[:N_REPEATED], read(images[:N_REPEATED]), 1e-2, float(score.is_enough))
    if logits.min() >= 0 and agrees(logits.sum(axis=1), 1, 1e-3):
        raise NotYet(
            "Your model gives probabilities, not logits, so whoever uses it as promised would "
            "apply softmax twice. Take the softmax out, and tell the loss.",
            name="probabilities",
            credit=2 * Score.of(np.log(logits + 1e-12), labels).is_enough,
        )
    # Judged by its score alone, this would pass whenever luck spared every class.
    if logits.min() == 0 < logits.max() and (logits == 0).sum(axis=1).mean() > 1.5:
        raise NotYet(
            "Your model's outputs are cut off at 0, so they are not logits. Has its last layer a "
            "ReLU? Take it out: a class whose output is stuck at 0 gets no gradient, and whether "
            "that happens is luck.",
            name="outputs-cut-off",
            credit=2 * score.is_enough,
        )
    if not score.is_enough:
        scaled = Score.of(read(images / np.float32(255)), labels)
        expects_probabilities = answer.ask(probes.loss_expects_probabilities, model)
        raise NotYet(
            f"On {N_UNSEEN:,} new images your model has {score}; it needs at least "
            f"{LEAST_ACCURACY:.0%} and at most {MOST_LOSS}.",
            otherwise="Are the pixels scaled exactly once? Does it do better with more hidden "
            "units, more epochs or another learning rate?",
            by_chance=score.accuracy > LEAST_ACCURACY - 0.04 and score.loss < MOST_LOSS + 0.2,
        ).weigh(_mistakes(score, logits, scaled, expects_probabilities), bool)
    yield Earned(3, f"From raw pixels it reads {N_UNSEEN:,} new images with {score}.")
