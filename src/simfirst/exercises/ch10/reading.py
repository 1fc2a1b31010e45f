"""The nearest-average reader, on images that have been moved sideways."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import ndimage
from sklearn.neighbors import NearestCentroid, NearestNeighbors

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    case,
    diagnosed,
    passes,
)
from simfirst.exercises.ch10 import chapter
from simfirst.exercises.ch10.diagnosis import expect_safe_from_overflow, shaped
from simfirst.exercises.ch10.pixels import digits, noise, rows


@dataclass(frozen=True)
class Training:
    """Labelled images, and each digit's average according to scikit-learn."""

    images: Array
    labels: Array
    centres: Array


def _training(images: Array, labels: Array) -> Training:
    centres = NearestCentroid().fit(rows(images), labels).centroids_
    return Training(images, labels, centres.reshape(10, *images.shape[1:]))


def _ranked(centres: Array, images: Array, metric: str = "euclidean") -> tuple[Array, Array]:
    """For each image, the distances to the centres and their numbers, nearest first."""
    search = NearestNeighbors(n_neighbors=min(len(centres), 10), algorithm="brute", metric=metric)
    return search.fit(rows(centres)).kneighbors(rows(images))


def _moved(images: Array, down: int, right: int, mode: str = "constant") -> Array:
    return ndimage.shift(images, (0, down, right), order=0, mode=mode)


def _reading_mistakes(train: Training, test: Array, shift: int) -> Iterator[Mistake]:
    moved, centres = _moved(test, 0, shift), train.centres

    def read(images: Array = moved, by: Array = centres, metric: str = "euclidean") -> Array:
        return _ranked(by, images, metric)[1][:, 0]

    yield Mistake(read(test), "You read the images where they were, unmoved.", name="not-moved")
    yield Mistake(read(_moved(test, 0, -shift)), "You move the images to the left.", name="left")
    for down in (shift, -shift):
        vertical = "That is the wrong axis: you move the images up or down. The columns are axis 2."
        yield Mistake(read(_moved(test, down, 0)), vertical, name="vertical")
    for rolled in (_moved(test, 0, shift, "grid-wrap"), np.roll(test, shift)):
        yield Mistake(read(rolled), "What leaves on the right wraps round.", name="wraps-round")
    is_free = np.arange(test.shape[2]) < shift
    stale = "The columns that come free on the left are not 0. Do they keep their old pixels?"
    yield Mistake(read(np.where(is_free, test, moved)), stale, name="old-columns-kept")
    blanked = "You set the left columns to 0, but the other pixels stay where they were."
    yield Mistake(read(test * ~is_free), blanked, name="only-blanked")
    for images in (test, moved):
        both = "You move the training images, or their averages. Move only the test images."
        yield Mistake(read(images, _moved(centres, 0, shift)), both, name="training-moved")
    farthest = "You choose the farthest average. The nearest has the smallest distance."
    yield Mistake(_ranked(centres, moved)[1][:, -1], farthest, name="farthest")
    overlap = "You choose the largest dot product, not the smallest distance."
    yield Mistake((rows(moved) @ rows(centres).T).argmax(1), overlap, name="dot-product")
    cosine = "That is the lesson's score. Use the distance here."
    yield Mistake(read(metric="cosine"), cosine, name="cosine")
    yield Mistake(read(metric="cityblock"), "You don't square the gaps.", name="absolute")
    for whole in (np.floor(centres), centres.round()):
        cut = "Your averages are cut to whole numbers. Keep them in floats."
        yield Mistake(read(by=whole), cut, name="whole-averages")
    for nine in (centres[:-1], centres[1:]):
        yield Mistake(read(by=nine), "You use only nine of the ten averages.", name="nine-digits")
    single = "You choose the nearest training image. We want the nearest average."
    yield Mistake(train.labels[read(by=train.images)], single, name="nearest-image")
    totals = centres * np.bincount(train.labels)[:, None, None]
    for divisor in (1, 10, len(train.labels)):
        counted = "You don't divide each digit's total by that digit's own number of images."
        yield Mistake(read(by=totals / divisor), counted, name="wrong-count")
    looked_up = "You look up the nearest average's number in `labels`. That number is the digit."
    yield Mistake(train.labels[read()], looked_up, name="looked-up-in-labels")


def _reading_shapes(n: int) -> Iterator[Mistake]:
    whole = "You return one number in all. Without `axis`, `argmin` searches the whole table."
    yield Mistake((), whole, name="no-axis")
    per_digit = "You return a number for each digit. Does `argmin` remove the wrong axis?"
    yield Mistake((10,), per_digit, name="wrong-axis")
    for shape in [(n, 10), (10, n)]:
        table = "You return ten numbers for each image. Return the digit that is nearest."
        yield Mistake(shape, table, name="whole-table")


def _expect_readings(answer: Answer, train: Training, test: Array, shift: int, most: int) -> None:
    distances, numbers = _ranked(train.centres, _moved(test, 0, shift))
    is_clear = distances[:, 1] > distances[:, 0] * (1 + 1e-4)  # Rounding may decide a near tie.
    test, truth = test[is_clear][:most], numbers[is_clear, 0][:most]

    def trial(dtype: str) -> None:
        result = answer(train.images.astype(dtype), train.labels, test.astype(dtype), shift)
        seen = shaped(result, (len(test),), _reading_shapes(len(test)))
        if differ := int(np.sum(seen != truth)):
            # A mistake's own near ties may fall either way, so it need not fit every image.
            raise NotYet(
                f"Your digit is not that of the nearest average for {differ} image(s).",
                otherwise="If you draw your averages and a moved image, do they look right?",
            ).weigh(
                _reading_mistakes(train, test, shift),
                lambda wrong: np.sum(seen != wrong) <= differ / 50,
            )

    with case(f"With `test` of shape `{test.shape}` and `shift={shift}`"):
        expect_safe_from_overflow(trial)


@chapter.exercise(points=2, banned=[Routine("`sklearn.neighbors`", "sklearn.neighbors.*")])
def check_read_shifted(answer: Answer, rng: Generator) -> Steps:
    # In pure noise the ten averages are close together, so any slip changes many readings.
    labels = rng.permutation(np.repeat(np.arange(10), rng.integers(12, 30, size=10)))
    train = _training(noise(rng, len(labels), 6, 8), labels.astype(np.uint8))
    # With an exaggerated copy of each average among them, every digit is the right reading of one.
    typical = np.where(train.centres > train.centres.mean(axis=0), 255, 0)
    others = noise(rng, 700, 6, 8)

    def expect(shift: int, most: int = 710) -> None:
        test = np.concatenate([_moved(typical, 0, -shift), others])
        _expect_readings(answer, train, test, shift, most)

    if is_right_unmoved := passes(expect, 0):
        yield Earned(0.5, "Without a shift, you choose the nearest average.")
    for shift in (1, 3):
        expect(shift)
    yield Earned(1, "You move the images to the right, and fill in with zeros.")
    if not is_right_unmoved:
        with diagnosed(
            "Your code is right for other shifts, but not for none. Do you use `[:-shift]`, which "
            "is empty when `shift` is 0?",
            name="zero-shift",
            when=lambda _: passes(expect, 2),
        ):
            expect(0)
    expect(7, most=50)
    expect(2, most=1)
    images, labels = digits(rng, 500)
    _expect_readings(answer, _training(images[:400], labels[:400]), images[400:], 2, 100)
    yield Earned(0.5, "Real handwriting is read as it should be, and so is a single image.")
