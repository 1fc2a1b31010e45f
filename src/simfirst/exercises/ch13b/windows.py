"""Convolution and pooling in NumPy, against PyTorch's own."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Routine,
    Steps,
    as_array,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch13b import chapter

Shape = tuple[int, int]


def _filtered(image: Array, kernel: Array, stride: int | Shape, padding: int = 0) -> Array:
    x, w = (torch.tensor(grid.astype(float))[None, None] for grid in (image, kernel))
    return F.conv2d(x, w, stride=stride, padding=padding)[0, 0].numpy()


def _size_mistakes(image: Array, kernel: Array, stride: int) -> Iterator[Mistake]:
    room = np.subtract(image.shape, kernel.shape)
    padded = "Your result is as large as the image. Use no padding: a window must lie inside."
    yield Mistake(image.shape, padded, name="padded")
    if stride > 1:
        ignored = "You return an entry for every position, as if the stride were 1."
        yield Mistake(tuple(room + 1), ignored, name="stride-ignored")
    short = "You lose the last window that fits. Divide by the stride first, and then add 1."
    for lengths in (room // stride, (room + 1) // stride):
        yield Mistake(tuple(lengths), short, name="last-window-lost")
    over = "You count a window that hangs over the edge. Round the number of steps down."
    yield Mistake(tuple(-(-room // stride) + 1), over, name="rounded-up")
    swapped = "Your result has its height and width the wrong way round."
    yield Mistake(tuple(room[::-1] // stride + 1), swapped, name="axes-swapped")


def _value_mistakes(image: Array, kernel: Array, stride: int) -> Iterator[Mistake]:
    truth = _filtered(image, kernel, stride)
    flipped = "You flip the kernel, as SciPy's `convolve2d` does. PyTorch and Keras do not."
    yield Mistake(_filtered(image, kernel[::-1, ::-1], stride), flipped, name="kernel-flipped")
    turned = "The kernel's rows meet the window's columns. Keep both the same way round."
    if kernel.shape[0] == kernel.shape[1]:
        yield Mistake(_filtered(image, kernel.T, stride), turned, name="kernel-transposed")
        product = "You take a matrix product of window and kernel. Multiply entry by entry."
        by_matrix = np.ones_like(kernel) * kernel.sum(axis=1)
        yield Mistake(_filtered(image, by_matrix, stride), product, name="matrix-product")
    yield Mistake(truth / kernel.size, "You average the products. Add them up.", name="averaged")
    clipped = "Your negative outputs are zero. The ReLU is not part of the convolution."
    yield Mistake(truth.clip(0), clipped, name="negatives-clipped")
    slow = "The size is right, but along one axis or both your window moves by 1, not by `stride`."
    for steps in [(1, 1), (1, stride), (stride, 1)]:
        corner = _filtered(image, kernel, steps)[: truth.shape[0], : truth.shape[1]]
        yield Mistake(corner, slow, name="window-moves-by-one")
    wrapped = "Your result overflows. `uint8` holds only 0 to 255, so compute and store floats."
    for values in (truth, truth.clip(0, 255)):
        yield Mistake(np.trunc(values) % 256, wrapped, name="overflow")
    cut = "The kernel loses its decimals. Do you convert it to the image's `dtype`?"
    yield Mistake(_filtered(image, np.trunc(kernel), stride), cut, name="kernel-truncated")


def _expect_map(answer: Answer, image: Array, kernel: Array, stride: int) -> None:
    truth, (h, w), (a, b) = _filtered(image, kernel, stride), image.shape, kernel.shape
    setting = f"With a {h} by {w} image of `{image.dtype}`, a {a} by {b} kernel and stride {stride}"
    with case(setting, otherwise="Which rows and columns does each window cover?"):
        sizes = _size_mistakes(image, kernel, stride)
        seen = as_array(answer(image, kernel, stride), truth.shape, mistakes=sizes)
        atol = 1e-6 * np.abs(kernel).sum() * np.abs(image).max()  # Room for `float32`.
        expect_close(seen, truth, mistakes=_value_mistakes(image, kernel, stride), atol=atol)


@chapter.exercise(points=3)
def check_conv2d(answer: Answer, rng: Generator) -> Steps:
    def trial(image: Shape, kernel: Shape, stride: int) -> None:
        _expect_map(answer, rng.normal(size=image), rng.normal(size=kernel), stride)

    trial((5, 5), (2, 2), 1)  # A lost window and a step of the kernel's size differ in shape.
    trial((5, 8), (3, 3), 1)
    with diagnosed(
        "Your result is right for a square kernel only. Its height and width can differ.",
        name="square-kernel-only",
        when=lambda _: all(passes(trial, (6, 7), (k, k), 1) for k in (1, 2, 4)),
    ):
        for kernel in [(2, 4), (3, 1), (1, 2)]:
            trial((6, 7), kernel, 1)
    trial((3, 4), (1, 1), 1)
    yield Earned(1, "Your feature maps are right with a stride of 1.")
    trial((9, 13), (3, 3), 2)
    trial((10, 14), (3, 2), 4)
    for image, kernel in [((4, 5), (4, 5)), ((3, 9), (3, 2)), ((8, 1), (2, 1)), ((1, 1), (1, 1))]:
        trial(image, kernel, 1)
        trial(image, kernel, 3)
    for stride in (2, 2, 3, 3, 5, 20):
        h, w, a, b = map(int, [*rng.integers(6, 17, 2), *rng.integers(1, 6, 2)])
        trial((h, w), (a, b), stride)
    yield Earned(1, "They are right for any stride, and when only one window fits.")
    pixels = rng.integers(256, size=(6, 7), dtype=np.uint8)
    whole, fractions = rng.permutation(np.arange(-4, 5)).reshape(3, 3), rng.normal(0, 2, (3, 2))
    _expect_map(answer, pixels, whole, 1)
    _expect_map(answer, rng.integers(-9, 10, (5, 6)), fractions, 1)
    _expect_map(answer, pixels, fractions, 2)
    _expect_map(answer, pixels, 100 * np.abs(whole), 2)
    _expect_map(answer, rng.normal(size=(5, 6)), whole, 2)
    yield Earned(1, "Integer pixels neither overflow nor lose their decimals.")


def _pooled(maps: Array, size: int, **options: Any) -> Array:
    return F.max_pool2d(torch.tensor(maps.astype(float)), size, **options).numpy()


def _pool_size_mistakes(maps: Array, size: int) -> Iterator[Mistake]:
    overlap = "Your blocks overlap. Move by `size` pixels at each step."
    yield Mistake(_pooled(maps, size, stride=1).shape, overlap, name="blocks-overlap")
    kept = "You keep the incomplete blocks at the edge. Leave them out."
    yield Mistake(_pooled(maps, size, ceil_mode=True).shape, kept, name="leftovers-kept")
    fixed = "Your blocks are always 2 by 2. Use the argument `size`."
    yield Mistake(_pooled(maps, min(2, *maps.shape[2:])).shape, fixed, name="size-ignored")


def _pool_mistakes(maps: Array, size: int) -> Iterator[Mistake]:
    truth = _pooled(maps, size)
    n, c, h, w = truth.shape
    means = F.avg_pool2d(torch.tensor(maps.astype(float)), size).numpy()
    yield Mistake(means, "You take each block's mean. Take its largest value.", name="mean")
    first = "You keep each block's first pixel. Keep its largest."
    yield Mistake(maps[..., ::size, ::size][..., :h, :w], first, name="first-pixel")
    zero = "A block of negative values gives you 0. Does your maximum start from zero?"
    yield Mistake(truth.clip(0), zero, name="starts-from-zero")
    mixed = "Your maximum runs over several images or channels. Pool each map by itself."
    for axes in [(0,), (1,), (0, 1)]:
        shared = truth.max(axis=axes, keepdims=True)
        yield Mistake(np.broadcast_to(shared, truth.shape), mixed, name="maps-mixed")
    apart = "You group pixels that do not form a block. Check the order of the axes in `reshape`."
    fitting = maps[..., : h * size, : w * size]
    yield Mistake(fitting.reshape(n, c, h, w, -1).max(axis=4), apart, name="not-blocks")
    yield Mistake(fitting.reshape(n, c, size, h, size, w).max((2, 4)), apart, name="not-blocks")
    top = "You drop the first rows and columns. Drop the last ones."
    yield Mistake(_pooled(maps[..., -h * size :, -w * size :], size), top, name="wrong-edge")
    slow = "Your block moves by 1 pixel. Block `i` starts at `i * size`, both down and across."
    for steps in [(1, 1), (1, size), (size, 1)]:
        yield Mistake(_pooled(maps, size, stride=steps)[..., :h, :w], slow, name="moves-by-one")
    if size > 2:
        small = "You see only the first 2 by 2 pixels of each block. Does its end depend on `size`?"
        yield Mistake(_pooled(maps, 2, stride=size)[..., :h, :w], small, name="block-ends-early")


def _expect_pooled(answer: Answer, maps: Array, size: int) -> None:
    truth = _pooled(maps, size)
    setting = f"With maps of shape `{maps.shape}` and a size of {size}"
    with case(setting, otherwise="Which pixels of which map are in each block?"):
        seen = as_array(answer(maps, size), truth.shape, mistakes=_pool_size_mistakes(maps, size))
        expect_close(seen, truth, mistakes=_pool_mistakes(maps, size))


@chapter.exercise(points=2, banned=[Routine("PyTorch's pooling", "torch.nn.functional.*_pool*")])
def check_max_pool(answer: Answer, rng: Generator) -> Steps:
    def trial(shape: tuple[int, ...], size: int, mean: float = 5) -> None:
        _expect_pooled(answer, rng.normal(mean, size=shape), size)

    trial((1, 1, 4, 6), 2)
    trial((2, 3, 9, 6), 3)
    trial((3, 2, 4, 4), 2, mean=-2)
    trial((2, 1, 3, 2), 1)
    trial((1, 2, 4, 4), 4)
    _expect_pooled(answer, rng.integers(256, size=(2, 2, 4, 6), dtype=np.uint8), 2)
    yield Earned(1, "You keep the largest value of each block.")
    with diagnosed(
        "Your code works when `size` divides the height and the width, but fails here. Do you "
        "first cut off what is left over, both rows and columns?",
        name="leftovers-crash",
        when=lambda failure: failure.error in ("ValueError", "IndexError"),
    ):
        for shape, size in [((2, 2, 7, 5), 2), ((1, 3, 6, 11), 3), ((2, 1, 7, 4), 4)]:
            trial(shape, size)
    yield Earned(1, "You leave out the rows and columns that do not fill a block.")
