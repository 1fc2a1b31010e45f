"""Masks, axes, reshaping and broadcasting, on stacks of `uint8` images."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    agrees,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch10 import chapter
from simfirst.exercises.ch10.diagnosis import Shape, expect_safe_from_overflow, shaped
from simfirst.exercises.ch10.pixels import Inked, digits, inked, noise, rows

DISTANCES = (
    Routine("`scipy.spatial`", "scipy.spatial.*"),
    Routine("`sklearn.metrics.pairwise`", "sklearn.metrics.pairwise.*"),
    Routine("`sklearn.neighbors`", "sklearn.neighbors.*"),
    Routine("`torch.cdist`", "torch.functional.cdist"),
)


def _ink_shapes(n: int, h: int, w: int) -> Iterator[Mistake]:
    pooled = "You return one number for the whole stack. Does a mask, used as an index, pool it?"
    yield Mistake((), pooled, name="images-pooled")
    crossed = (
        "You pair every image with every other. Is it the silent broadcast of `(n,)` against "
        "`(n, 1)`? Give both sides the same shape."
    )
    yield Mistake((n, n), crossed, name="silent-broadcast")
    for shape in [(h, w), (h * w,), (n, h), (n, w), (h,), (w,)]:
        axis = "You average over the wrong axis: the axes that you name are those that disappear."
        yield Mistake(shape, axis, name="wrong-axis")


def _ink_mistakes(stack: Inked) -> Iterator[Mistake]:
    pixels, counts, means = rows(stack.images), stack.counts, stack.means
    size, ink, everything = pixels.shape[1], means * counts, pixels.sum(1)
    yield Mistake(everything / size, "That is the mean of all pixels, ink or not.", name="no-mask")
    zeros = "You set the other pixels to zero, but they still count. Divide by the ink's count."
    yield Mistake(ink / size, zeros, name="zeros-counted")
    ties = (pixels == stack.threshold).sum(1)
    strict = "A pixel that equals the threshold is not ink: the test is strictly greater."
    yield Mistake((ink + ties * stack.threshold) / (counts + ties), strict, 0.5, name="not-strict")
    yield Mistake(counts / size, "That is the mean of the mask: the share of ink.", name="share")
    yield Mistake(ink, "That is each image's total of ink. We want the mean.", name="total")
    yield Mistake(means / 255, "Keep the pixels on their scale of 0 to 255.", 0.5, name="rescaled")
    unmasked = "You count only the ink, but add up all the pixels."
    yield Mistake(everything / counts, unmasked, name="total-unmasked")
    shared = "You divide by the count of ink in the whole stack. Each image has its own count."
    yield Mistake(ink / counts.sum(), shared, name="count-pooled")
    more = "You divide by one more than the count of ink, which lowers every mean."
    yield Mistake(ink / (counts + 1), more, 0.5, name="count-plus-one")
    above_zero = "You take every pixel above 0 for ink. Use `threshold`."
    yield Mistake(everything / np.count_nonzero(pixels, 1), above_zero, name="threshold-unused")
    for left_out in (0, ties):
        faint = (everything - ink - left_out * stack.threshold) / (size - counts - left_out)
        yield Mistake(faint, "You average the pixels below the threshold.", name="mask-reversed")


def _expect_ink(answer: Answer, stack: Inked, dtype: str = "uint8") -> None:
    images = stack.images.astype(dtype)
    with case(f"With images of shape `{images.shape}` and a threshold of {stack.threshold}"):
        seen = shaped(answer(images, stack.threshold), (len(images),), _ink_shapes(*images.shape))
        otherwise = "Does each image get its own total of ink, and its own count of ink pixels?"
        mistakes = _ink_mistakes(stack)
        expect_close(seen, stack.means, mistakes=mistakes, otherwise=otherwise, rtol=1e-5)


def _averages_twice(answer: Answer, rng: Generator, threshold: int) -> None:
    """Every row and column has ink, so it does not matter what the answer makes of a blank one."""
    stack = inked(rng, 4, 5, threshold, [17, 17, 17])
    seen = shaped(answer(stack.images, threshold), (3,))
    ink = np.ma.masked_less_equal(stack.images, threshold)
    if not any(agrees(seen, ink.mean(axis).mean(1).data, 1e-5) for axis in (1, 2)):
        raise NotYet("That is no mean of means.")


@chapter.exercise(points=2)
def check_mean_ink(answer: Answer, rng: Generator) -> Steps:
    threshold = int(rng.integers(130, 200))
    for stack in inked(rng, 3, 4, threshold, [7, 3]), inked(rng, 28, 28, 0, [150, 1, 701, 90, 33]):
        with diagnosed(
            "You take a mean of row means, or of column means, so a row with one pixel of ink "
            "counts as much as a full one. Average over both axes at once.",
            name="mean-of-means",
            when=lambda _: passes(_averages_twice, answer, rng, threshold),
        ):
            expect_safe_from_overflow(partial(_expect_ink, answer, stack), credit=0.5)
    yield Earned(1, "You average each image's own ink.")
    with diagnosed(
        "Your code is right only if every image has some ink. Here `images[1]` and `images[3]` "
        "have no ink, and should get 0.",
        name="blank-image",
        when=lambda _: passes(_expect_ink, answer, inked(rng, 5, 3, threshold, [6, 2, 7, 3])),
    ):
        stack = inked(rng, 5, 3, threshold, [6, 0, 7, 0])
        stack.images[1] = 0
        _expect_ink(answer, stack)
    _expect_ink(answer, inked(rng, 6, 6, threshold, [11]))
    yield Earned(1, "An image without ink gets 0, and a stack of one image works.")


def _cut(picture: Array, n_rows: int, n_cols: int) -> Array:
    """The tiles of `picture`, in reading order."""
    return np.array([t for band in np.vsplit(picture, n_rows) for t in np.hsplit(band, n_cols)])


def _mosaic_shapes(n_rows: int, n_cols: int, h: int, w: int) -> Iterator[Mistake]:
    high = "Your mosaic is `n_cols` images high. `n_cols` counts the images across, not down."
    yield Mistake((n_cols * h, n_rows * w), high, name="rows-for-columns")
    for shape in [(h, n_rows * n_cols * w), (n_rows * n_cols * h, w)]:
        yield Mistake(shape, "All your images lie in one strip. We want a grid.", name="one-strip")
    band = "Your picture holds a single row of images. Do you keep each row that you build?"
    yield Mistake((h, n_cols * w), band, name="one-row")


def _mosaic_mistakes(images: Array, picture: Array, n_rows: int, n_cols: int) -> Iterator[Mistake]:
    """Each value is the tiles that the mistake gives."""
    smeared = (
        "You use reshape where a transpose is needed. `reshape` keeps the pixels in their old "
        "order, so each image is smeared along the rows of the mosaic."
    )
    yield Mistake(_cut(images.reshape(picture.shape), n_rows, n_cols), smeared, name="only-reshape")
    strip = _cut(np.hstack(list(images)).reshape(picture.shape), n_rows, n_cols)
    wrapped = (
        "Your picture is one long strip of images, with each row of pixels wrapped by itself, so "
        "the images come apart. Do you reshape such a strip, or does your transpose put the rows "
        "of pixels before the rows of images? Each row of the mosaic needs a strip of its own."
    )
    yield Mistake(strip, wrapped, name="strip-reshaped")
    downwards = images[np.arange(len(images)).reshape(n_cols, n_rows).T.ravel()]
    order = "The images are whole, but run down the columns. Fill the top row first."
    yield Mistake(downwards, order, 1, name="down-the-columns")
    yield Mistake(images.mT, "Each image has its rows and columns swapped.", name="mirrored")
    yield Mistake(images / 255, "Keep the pixels on their scale of 0 to 255.", name="rescaled")
    for stride in {0, 1, n_rows}:
        repeated = images[np.add.outer(stride * np.arange(n_rows), np.arange(n_cols)).ravel()]
        start = "The top row is right, but the next begins at the wrong image. Which comes next?"
        yield Mistake(repeated, start, name="row-start")
    tiles = _cut(picture, n_rows, n_cols)
    has_every_pixel = agrees(np.sort(picture, axis=None), np.sort(images, axis=None))
    if picture.any() and not has_every_pixel and not tiles.any(axis=(1, 2)).all():
        empty = "Some tiles are empty. Do you place every image, `h` and `w` pixels from the next?"
        yield Mistake(tiles, empty, name="empty-tiles")
    if all(any(agrees(tile, image) for image in images) for tile in tiles):
        placed = "The images are whole, but misplaced. Do both grid positions come from `n_cols`?"
        yield Mistake(tiles, placed, name="images-misplaced")
    if has_every_pixel:
        mixed = (
            "Every pixel is there, but in the wrong order. Only neighbouring axes merge: does the "
            "one that changes slowly come first?"
        )
        yield Mistake(tiles, mixed, name="axes-out-of-order")


def _expect_mosaic(answer: Answer, images: Array, n_cols: int) -> None:
    n, h, w = images.shape
    n_rows = n // n_cols

    def draw(ax: Any) -> None:
        ax.imshow(picture, cmap="gray_r")
        ax.set(title="Your mosaic", xlabel="column", ylabel="row")
        ax.grid(False)

    with case(f"With images of shape `{images.shape}` and `n_cols={n_cols}`"):
        shapes = _mosaic_shapes(n_rows, n_cols, h, w)
        picture = shaped(answer(images, n_cols), (n_rows * h, n_cols * w), shapes)
        if not agrees(tiles := _cut(picture, n_rows, n_cols), images):
            raise NotYet(
                "Cutting your mosaic into tiles does not give the images back.",
                otherwise="Does each image appear once, with its pixels unchanged?",
                picture=draw,
            ).weigh(
                _mosaic_mistakes(images, picture, n_rows, n_cols),
                lambda wrong: wrong.shape == tiles.shape and agrees(tiles, wrong),
            )


@chapter.exercise(points=3)
def check_mosaic(answer: Answer, rng: Generator) -> Steps:
    def expect(shape: Shape, n_cols: int) -> None:
        _expect_mosaic(answer, noise(rng, *shape), n_cols)

    # Real digits come first, because a picture of them shows a fault better than numbers do.
    _expect_mosaic(answer, digits(rng, 10)[0], 5)
    yield Earned(1.5, "Ten digits come out whole and in reading order.")
    with diagnosed(
        "Your code is right for images of 28 by 28, but not for smaller ones. Take the sizes from "
        "`images.shape`: the images need not be square, either.",
        name="fixed-size",
        when=lambda _: passes(expect, (9, 28, 28), 3),
    ):
        expect((9, 3, 3), 3)
    with diagnosed(
        "Your code is right for square images only. An image's height comes before its width.",
        name="only-square-images",
        when=lambda _: passes(expect, (6, 4, 4), 3),
    ):
        expect((6, 4, 5), 3)
    expect((12, 7, 2), 3)
    yield Earned(1, "So do images that are not square, in other grids.")
    for n, n_cols in [(4, 4), (4, 1), (1, 1)]:
        expect((n, 3, 5), n_cols)
    yield Earned(0.5, "A single row and a single column work too.")


def _distance_shapes(m: int, n: int, h: int, w: int) -> Iterator[Mistake]:
    partner = "You return one number for each image. Every pair of images needs a distance."
    yield Mistake((m,), partner, name="one-partner")
    single = "You return one number in all. Add up over the pixels alone, and keep both image axes."
    yield Mistake((), single, name="all-axes-summed")
    for shape in [(m, n, h), (m, n, w), (m, w), (m, h), (m, h * w), (h, w), (m, n, h, w)]:
        axis = "You keep a wrong axis. Add up over both pixel axes, and keep both image axes."
        yield Mistake(shape, axis, name="wrong-axis")


def _distance_mistakes(a: Array, b: Array, truth: Array) -> Iterator[Mistake]:
    yield Mistake(np.sqrt(truth), "That is the distance. Take no square root.", 1, name="root")
    mean = "That is the mean over the pixels, not the sum."
    yield Mistake(truth / a.shape[1], mean, 1, name="mean-not-sum")
    yield Mistake(truth / 255**2, "Keep the pixels on their scale of 0 to 255.", 1, name="rescaled")
    sizes = "You add up the sizes of the gaps, not their squares."
    yield Mistake(cdist(a, b, "cityblock"), sizes, name="absolute")
    last = "You add up the gaps and then square. Square first, or the gaps cancel."
    yield Mistake(np.subtract.outer(a.sum(1), b.sum(1)) ** 2, last, name="squared-last")
    total = "You add up the sizes of the gaps and then square. Square each gap first."
    yield Mistake(cdist(a, b, "cityblock") ** 2, total, name="total-squared")
    lengths = (a**2).sum(1)
    apart = "You square each pixel and then subtract. Square the difference."
    yield Mistake(np.subtract.outer(lengths, (b**2).sum(1)), apart, name="squared-first")
    once = "When you expand the square, the middle term counts twice."
    yield Mistake(truth + a @ b.T, once, name="middle-term-once")
    yield Mistake(truth + 4 * a @ b.T, "The middle term needs a minus sign.", name="middle-added")
    in_int16 = cdist(a, b, lambda u, v: np.square((u - v).astype(np.int16)).sum())
    short = "`int16` overflows too: it stops at 32,767, below 255²."
    yield Mistake(in_int16, short, 1, name="int16-overflow")
    yield Mistake(truth.T, "The rows belong to `A` and the columns to `B`.", name="transposed")
    if len(a) == len(b):
        misaligned = (
            "You add the two vectors of squared lengths entry by entry. That of `A` must be a "
            "column, `(m, 1)`, and that of `B` a row."
        )
        yield Mistake(truth - np.subtract.outer(lengths, lengths), misaligned, name="no-column")


def _expect_distances(answer: Answer, A: Array, B: Array, dtype: str = "uint8") -> None:
    (m, h, w), n = A.shape, len(B)
    a, b = rows(A), rows(B)
    truth = cdist(a, b, "sqeuclidean")
    with case(f"With stacks of shapes `{A.shape}` and `{B.shape}`"):
        result = answer(A.astype(dtype), B.astype(dtype))
        seen = shaped(result, (m, n), _distance_shapes(m, n, h, w))
        # Expanding the square in float32 leaves an error in proportion to the squared lengths.
        if not agrees(seen, truth, rtol=1e-4, atol=1e-5 * np.max((a**2).sum(1))):
            otherwise = "Does one entry agree with a plain sum over the pixels of that pair?"
            mistakes = _distance_mistakes(a, b, truth)
            expect_close(seen, truth, mistakes=mistakes, otherwise=otherwise, rtol=1e-4)


@chapter.exercise(points=3, banned=DISTANCES)
def check_squared_distances(answer: Answer, rng: Generator) -> Steps:
    def expect(A: Array, B: Array, credit: float = 0) -> None:
        expect_safe_from_overflow(partial(_expect_distances, answer, A, B), credit)

    # Stacks of equal length come first: there a slip of axis raises no error, and can be named.
    A, B = noise(rng, 3, 2, 4), noise(rng, 5, 2, 4)
    A[:, 0, 0], B[:, 0, 0] = 0, 255
    expect(A, B[:3], credit=1)
    with diagnosed(
        "Your code is right only for stacks of equal length. `A` gives the number of rows, and `B` "
        "the number of columns.",
        name="only-equal-stacks",
        when=lambda _: passes(_expect_distances, answer, A, B[2:]),
    ):
        expect(A, B, credit=1)
    yield Earned(2, "Every pair gets its distance, and nothing wraps round.")

    A, B = noise(rng, 6, 28, 28), noise(rng, 2, 28, 28)
    A[0], B[0], B[1] = 0, 255, A[1]
    for stacks in [(A, B), (A[1:2], B), (A, B[:1])]:
        expect(*stacks)
    yield Earned(1, "Full-size images, twins and stacks of one image work too.")
