"""A network that the student trains on centred garments, judged in other places and light."""

import numpy as np
from numpy.random import Generator

from simfirst.checks import Answer, Array, Earned, Mistake, NotYet, Steps, as_array, as_handle
from simfirst.exercises.ch13b import chapter, probes
from simfirst.exercises.ch13b.frames import KINDS, garments, relit

CENTRED, ANYWHERE = 0.80, 0.65


@chapter.exercise(points=3)
def check_fit_garments(answer: Answer, rng: Generator) -> Steps:
    names = rng.permutation(len(KINDS))  # So that the kinds must be learnt from the labels given.
    images, labels = garments(rng, 320, "train")
    facts = answer.ask(probes.fitted, answer.function, images, names[labels])
    answer.changed_argument = facts["changed"]
    model = as_handle(facts["result"], "Module", "an `nn.Module`")

    def accuracy(images: Array, labels: Array, training: bool = False) -> float:
        output = answer.ask(probes.scores, model, images, training)
        scores = as_array(output, (len(images), len(KINDS)), "Your network's output")
        return float(np.mean(scores.argmax(axis=1) == names[labels]))

    centred = garments(rng, 400, "test")
    if (score := accuracy(*centred)) < CENTRED:
        stale = (
            "Your network is accurate in training mode only. Are the running statistics of its "
            "batch normalisation out of date? Then take more steps, or call `update_bn`. Or do "
            "you rescale the training images outside the network, which is later given raw ones?"
        )
        unlearnt = (
            "Your network fails even on the images that you were given. When you shuffle, does "
            "each image keep its own label? Do you clear the gradients and take a step for every "
            "batch, and does the training loss fall? Is any rescaling part of the network itself?"
        )
        known = accuracy(images, labels)  # First, since training mode moves the statistics.
        in_training = accuracy(*centred, training=True)
        is_unlearnt = max(known, in_training) < 0.7
        is_mixed = is_unlearnt and answer.ask(
            probes.mispaired, answer.function, images, names[labels]
        )
        mixed = (
            "In your first batch, images are paired with the labels of other images. When you "
            "shuffle or draw a batch, index `images` and `labels` with the same rows."
        )
        mistakes = [
            Mistake(is_mixed, mixed, name="labels-of-other-images"),
            Mistake(in_training >= max(CENTRED, score + 0.15), stale, name="stale-statistics"),
            Mistake(is_unlearnt, unlearnt, name="training-set-not-learnt"),
        ]
        raise NotYet(
            f"Your network is right for {score:.1%} of new centred garments; we ask for "
            f"{CENTRED:.0%}.",
            otherwise="Does the training loss fall? Do you clear the gradients for every step?",
            by_chance=True,
        ).weigh(mistakes, bool)
    yield Earned(0.5, f"It is right for {score:.1%} of new centred garments.")
    images, labels = garments(rng, 400, "test", None)
    if (moved := accuracy(images, labels)) < ANYWHERE:
        tied = (
            "Your network knows the garments, but depends on their position. Does a dense layer "
            "see whole feature maps?"
        )
        raise NotYet(
            f"It is right for {moved:.1%} of garments anywhere in the frame; we ask for "
            f"{ANYWHERE:.0%}.",
            otherwise="Would a longer training or more filters help?",
            by_chance=True,
        ).weigh([Mistake(moved < score - 0.25, tied, name="tied-to-position")], bool)
    yield Earned(1, f"It is right for {moved:.1%} of garments anywhere in the frame.")
    if (dim := accuracy(relit(rng, images), labels)) < ANYWHERE:
        light = (
            "Your network copes with position, but depends on the light. Batch normalisation "
            "cannot mend that, since in evaluation it treats every image alike. Do you "
            "standardise or relight each image by itself, and not a whole batch at once?"
        )
        raise NotYet(
            f"It is right for {dim:.1%} of the same garments in other light; we ask for "
            f"{ANYWHERE:.0%}.",
            otherwise="Does your network see the same numbers in any light, or train in many?",
            by_chance=True,
        ).weigh([Mistake(dim < moved - 0.1, light, name="tied-to-light")], bool)
    yield Earned(1, f"It is right for {dim:.1%} of them in other light.")
    if facts["training"]:
        text = "You return the network in training mode. We called `eval()` before scoring it."
        raise NotYet(text, name="left-in-training-mode")
    yield Earned(0.5, "It comes back in evaluation mode.")
