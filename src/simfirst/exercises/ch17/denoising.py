"""A denoiser that the student trains, judged beside PCA on digits that it never saw."""

import functools
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Handle,
    Mistake,
    NotYet,
    Picture,
    Steps,
    as_array,
    as_floats,
    as_handle,
    as_parts,
    case,
    diagnosed,
    passes,
    show,
)
from simfirst.exercises.ch17 import chapter, probes

CODE, NOISE_SD = 16, 0.4
TARGET = 0.7  # As a multiple of PCA's error.


@functools.cache
def _digits() -> Array:
    return load_digits().data / 16


def _rebuilt(answer: Answer, encoder: Handle, decoder: Handle, rows: Array) -> Array:
    wide = (
        "Your code is not `k` numbers long. Everything has to pass through a code of `k` numbers."
    )
    with case(f"With a `float32` batch of shape `{rows.shape}` for the encoder"):
        codes = answer.ask(probes.forward, encoder, rows)
        codes = as_floats(codes, "Its output")
        other = Mistake((len(rows), *codes.shape[-1:]), wide, name="code-length")
        codes = as_array(codes, (len(rows), CODE), "Its output", mistakes=[other])
    # Decoding in reverse order leaves the code as the only link between the two halves.
    with case(f"With codes of shape `{codes.shape}` for the decoder"):
        images = answer.ask(probes.forward, decoder, codes[::-1].copy())
        return as_array(images, rows.shape, "Its output")[::-1]


def _strips(versions: dict[str, Array]) -> Picture:
    def draw(ax: Any) -> None:
        strips = [np.hstack(list(images[:10].reshape(10, 8, 8))) for images in versions.values()]
        ax.imshow(np.vstack(strips), cmap="gray_r", vmin=0, vmax=1)
        ax.set_yticks(8 * np.arange(len(versions)) + 3.5, list(versions))
        ax.set_xticks([])
        ax.grid(False)

    return draw


@chapter.exercise(points=3)
def check_train_denoiser(answer: Answer, rng: Generator) -> Steps:
    train, held = np.split(rng.permutation(_digits()), [1000])
    noisy, average = held + rng.normal(0, NOISE_SD, held.shape), train.mean(axis=0)
    encoder, decoder = as_parts(answer(train, CODE, NOISE_SD), "encoder", "decoder")
    encoder = as_handle(encoder, "Module", "an `nn.Module`", "`encoder`")
    decoder = as_handle(decoder, "Module", "an `nn.Module`", "`decoder`")
    rebuilt = functools.partial(_rebuilt, answer, encoder, decoder)

    def error(images: Array) -> float:
        return float(np.mean((images - held) ** 2))

    with diagnosed(
        "You return the decoder first. The order is `(encoder, decoder)`.",
        name="swapped",
        when=lambda _: passes(_rebuilt, answer, decoder, encoder, held),
    ):
        denoised, from_clean = rebuilt(noisy), rebuilt(held)
    picture = _strips({"clean": held, "noisy": noisy, "yours": denoised})
    on_clean, blur = error(from_clean), error(average)

    def brighter() -> Mistake:
        text = (
            "Your network does better when every pixel is made brighter, so it expects noise with "
            "a positive mean. Do you call `rand`, which draws from 0 to 1, for `randn`?"
        )
        lifted = error(rebuilt(held + NOISE_SD / 2))
        return Mistake(lifted < min(0.85 * on_clean, 0.5 * blur), text, name="noise-not-centred")

    if on_clean > 0.6 * blur:
        outside = (
            "Your pair works on centred digits, so you centre outside it. Subtract the mean inside "
            "the encoder, and add it back inside the decoder."
        )
        same = (
            "Your pair draws nearly the same image for every digit. Does the optimiser hold the "
            "parameters of both halves, and take steps? Is the learning rate far too high?"
        )
        centred = error(rebuilt(held - average) + average)
        noise = (
            "Your output follows the noise more than the digit. Is the noise your target? Compare "
            "the output with the clean image."
        )
        products = np.cov([denoised.ravel(), (noisy - held).ravel(), held.ravel()])[0]
        follows_noise = products[1] > max(0.25 * NOISE_SD * denoised.std(), products[2], 1e-6)
        mistakes = [
            Mistake(centred < min(0.6 * blur, on_clean / 2), outside, name="centred-outside"),
            Mistake(follows_noise, noise, name="noise-as-target"),
            Mistake(from_clean.var(axis=0).mean() < 0.02 * blur, same, name="one-image-for-all"),
            brighter(),
        ]
        raise NotYet(
            f"Even on clean digits your error is {show(on_clean, 2)}; always drawing the average "
            f"digit gives {show(blur, 2)}.",
            otherwise="Does the optimiser hold the parameters of both halves, and take enough "
            "steps? Are the gradients cleared before each?",
            picture=picture,
            by_chance=True,
        ).weigh(mistakes, bool)
    yield Earned(1, f"Your pair rebuilds digits from {CODE} numbers.")

    pca = PCA(CODE).fit(train)
    baseline, yours = error(pca.inverse_transform(pca.transform(noisy))), error(denoised)
    if yours > TARGET * baseline:
        copies = (
            f"Your network copies what it is given: on clean digits its error is only "
            f"{show(on_clean, 2)}. Do you feed it images with noise of the full `noise_sd`, and "
            "compare its output with the clean ones? Does the noise go on the pixels, before the "
            "encoder, and not on the code?"
        )
        mistakes = [brighter(), Mistake(on_clean < 0.4 * yours, copies, name="copies-its-input")]
        raise NotYet(
            f"On noisy digits your error is {show(yours, 3)}, against PCA's {show(baseline, 3)}; "
            f"the target is {show(TARGET * baseline, 3)}.",
            otherwise="Do you train for long enough, with fresh noise of the given SD in every "
            "batch?",
            picture=picture,
            by_chance=True,
        ).weigh(mistakes, bool)
    yield Earned(2, f"On noisy digits your error is {yours / baseline:.2f} times PCA's.")
