import copy
import math

import numpy as np
import torch
import torch.nn.functional as F
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, signal
from torch import nn

from answers import right, wrong

# conv2d


def looped(image, kernel, stride, count=None, combine=None, steps=None):
    count = count or (lambda room: room // stride + 1)
    combine = combine or (lambda window: (window * kernel).sum())
    (a, b), (down, across) = kernel.shape, steps or (stride, stride)
    out = np.zeros((count(image.shape[0] - a), count(image.shape[1] - b)))
    for i, j in np.ndindex(out.shape):
        window = image[i * down : i * down + a, j * across : j * across + b]
        out[i, j] = combine(window) if window.shape == kernel.shape else 0
    return out


@right("conv2d")
def conv_by_einsum(image, kernel, stride):
    windows = sliding_window_view(image, kernel.shape)[::stride, ::stride]
    return np.einsum("ijab,ab->ij", windows, kernel)


@right("conv2d")
def conv_by_four_loops_as_lists(image, kernel, stride):
    (h, w), (a, b) = image.shape, kernel.shape
    return [
        [
            sum(image[i + p, j + q] * kernel[p, q] for p in range(a) for q in range(b))
            for j in range(0, w - b + 1, stride)
        ]
        for i in range(0, h - a + 1, stride)
    ]


@right("conv2d")
def conv_by_scipy(image, kernel, stride):
    return signal.correlate2d(image, kernel, mode="valid")[::stride, ::stride]


@right("conv2d")
def conv_by_fourier(image, kernel, stride):
    return signal.fftconvolve(image, kernel[::-1, ::-1], mode="valid")[::stride, ::stride]


@right("conv2d")
def conv_by_moved_copies_in_float32(image, kernel, stride):
    h, w = np.subtract(image.shape, kernel.shape) + 1
    out = np.zeros((h, w), dtype="float32")
    for (a, b), weight in np.ndenumerate(kernel):
        out += weight * image[a : a + h, b : b + w]
    return out[::stride, ::stride]


@wrong("conv2d", "flip the kernel", 0, mistake="kernel-flipped")
def conv_flipped(image, kernel, stride):
    return signal.convolve2d(image, kernel, mode="valid")[::stride, ::stride]


@wrong("conv2d", "no padding", 0, mistake="padded")
def conv_padded(image, kernel, stride):
    return ndimage.correlate(image, kernel, mode="constant")[::stride, ::stride]


@wrong("conv2d", "as if the stride were 1", 1, mistake="stride-ignored")
def conv_without_stride(image, kernel, stride):
    return looped(image, kernel, 1)


@wrong("conv2d", "lose the last window", 0, mistake="last-window-lost")
def conv_without_plus_one(image, kernel, stride):
    return looped(image, kernel, stride, count=lambda room: room // stride)


@wrong("conv2d", "lose the last window", 1, mistake="last-window-lost")
def conv_adding_one_too_early(image, kernel, stride):
    return looped(image, kernel, stride, count=lambda room: (room + 1) // stride)


@wrong("conv2d", "hangs over", 1, mistake="rounded-up")
def conv_rounded_up(image, kernel, stride):
    return looped(image, kernel, stride, count=lambda room: math.ceil(room / stride) + 1)


@wrong("conv2d", "wrong way round", 0, mistake="axes-swapped")
def conv_reshaped_wrongly(image, kernel, stride):
    out = looped(image, kernel, stride)
    return out.reshape(out.shape[::-1])


@wrong("conv2d", "rows meet", 0, mistake="kernel-transposed")
def conv_transposed(image, kernel, stride):
    return looped(image, kernel.T, stride)


@wrong("conv2d", "matrix product", 0, mistake="matrix-product")
def conv_by_dot(image, kernel, stride):
    return looped(image, kernel, stride, combine=lambda window: (window @ kernel).sum())


@wrong("conv2d", "average", 0, mistake="averaged")
def conv_averaged(image, kernel, stride):
    return looped(image, kernel, stride) / kernel.size


@wrong("conv2d", "ReLU", 0, mistake="negatives-clipped")
def conv_with_relu(image, kernel, stride):
    return looped(image, kernel, stride).clip(0)


@wrong("conv2d", "moves by 1", 1, mistake="window-moves-by-one")
def conv_with_a_slow_window(image, kernel, stride):
    return looped(image, kernel, stride, steps=(1, 1))


@wrong("conv2d", "moves by 1", 1, mistake="window-moves-by-one")
def conv_with_slow_columns(image, kernel, stride):
    return looped(image, kernel, stride, steps=(stride, 1))


@wrong("conv2d", "overflows", 2, mistake="overflow")
def conv_in_the_images_dtype(image, kernel, stride):
    return signal.correlate2d(image, kernel, "valid")[::stride, ::stride].astype(image.dtype)


@wrong("conv2d", "lost its decimals", 2, mistake="whole-numbers")
def conv_in_integers(image, kernel, stride):
    return looped(image, kernel, stride).astype(float if image.dtype.kind == "f" else int)


@wrong("conv2d", "kernel loses", 2, mistake="kernel-truncated")
def conv_with_an_integer_kernel(image, kernel, stride):
    return looped(image, kernel.astype(float if image.dtype.kind == "f" else int), stride)


@wrong("conv2d", "square kernel only", 0, mistake="square-kernel-only")
def conv_for_squares(image, kernel, stride):
    k = len(kernel)
    return (sliding_window_view(image, (k, k))[::stride, ::stride] * kernel).sum(axis=(2, 3))


@wrong("conv2d", "shape", 1)
def conv_squeezed(image, kernel, stride):
    return looped(image, kernel, stride).squeeze()


@wrong("conv2d", "expected", 2)
def conv_in_int16(image, kernel, stride):
    out = looped(image, kernel, stride)
    return out.astype(int).astype("int16") if image.dtype.kind + kernel.dtype.kind == "ui" else out


# max_pool


def blocks(maps, size):
    return sliding_window_view(maps, (size, size), axis=(2, 3))[:, :, ::size, ::size]


def pooled(maps, size):
    return blocks(maps, size).max(axis=(4, 5))


@right("max_pool")
def pool_by_windows(maps, size):
    return pooled(maps, size)


@right("max_pool")
def pool_by_loops(maps, size):
    out = np.zeros((*maps.shape[:2], maps.shape[2] // size, maps.shape[3] // size), "float32")
    for n, c, i, j in np.ndindex(out.shape):
        out[n, c, i, j] = maps[n, c, i * size : (i + 1) * size, j * size : (j + 1) * size].max()
    return out


@wrong("max_pool", "rules out", 0)
def pool_by_pytorch(maps, size):
    return nn.MaxPool2d(size)(torch.tensor(maps)).numpy()


@wrong("max_pool", "overlap", 0, mistake="blocks-overlap")
def pool_overlapping(maps, size):
    return sliding_window_view(maps, (size, size), axis=(2, 3)).max(axis=(4, 5))


@wrong("max_pool", "incomplete blocks", 1, mistake="leftovers-kept")
def pool_with_leftovers(maps, size):
    for axis in (2, 3):
        maps = np.maximum.reduceat(maps, range(0, maps.shape[axis], size), axis)
    return maps


@wrong("max_pool", "always 2 by 2", 0, mistake="size-ignored")
def pool_by_two(maps, size):
    return pooled(maps, 2)


@wrong("max_pool", "mean", 0, mistake="mean")
def pool_by_mean(maps, size):
    return blocks(maps, size).mean(axis=(4, 5))


@wrong("max_pool", "first pixel", 0, mistake="first-pixel")
def pool_by_skipping(maps, size):
    return maps[..., ::size, ::size]


@wrong("max_pool", "start from zero", 0, mistake="starts-from-zero")
def pool_from_zero(maps, size):
    return blocks(maps, size).max(axis=(4, 5), initial=0)


@wrong("max_pool", "several images", 0, mistake="maps-mixed")
def pool_over_all_maps(maps, size):
    out = pooled(maps, size)
    out[:] = out.max(axis=(0, 1))
    return out


@wrong("max_pool", "do not form a block", 0, mistake="not-blocks")
def pool_along_rows(maps, size):
    n, c, h, w = maps.shape
    return maps.reshape(n, c, h // size, w // size, size, size).max(axis=(4, 5))


@wrong("max_pool", "do not form a block", 0, mistake="not-blocks")
def pool_with_the_split_reversed(maps, size):
    n, c, h, w = maps.shape
    return maps.reshape(n, c, size, h // size, size, w // size).max(axis=(2, 4))


@wrong("max_pool", "first rows", 1, mistake="wrong-edge")
def pool_from_the_end(maps, size):
    return pooled(maps[..., maps.shape[2] % size :, maps.shape[3] % size :], size)


@wrong("max_pool", "moves by 1", 0, mistake="moves-by-one")
def pool_with_a_slow_block(maps, size):
    every = sliding_window_view(maps, (size, size), axis=(2, 3)).max(axis=(4, 5))
    return every[..., : maps.shape[2] // size, : maps.shape[3] // size]


@wrong("max_pool", "first 2 by 2", 0, mistake="block-ends-early")
def pool_of_corners(maps, size):
    return blocks(maps, size)[..., :2, :2].max(axis=(4, 5))


@wrong("max_pool", "divides", 1, mistake="leftovers-crash")
def pool_without_cutting(maps, size):
    n, c, h, w = maps.shape
    return maps.reshape(n, c, h // size, size, w // size, size).max(axis=(3, 5))


# width_and_field


def width(size, layers, rule=lambda n, k, s, p: len(range(k, n + 2 * p + 1, s))):
    for layer in layers:
        size = rule(size, *layer)
    return size


def field(layers):
    span = 1
    for k, stride, _ in reversed(layers):
        span = (span - 1) * stride + k
    return span


@right("width_and_field")
def field_from_the_top(size, layers):
    return [width(size, layers), field(layers)]


@right("width_and_field")
def field_by_products(size, layers):
    k, strides, _ = np.array(layers, dtype=float).T
    return np.array([width(size, layers), 1 + (k - 1) @ (strides.cumprod() / strides)])


@wrong("width_and_field", "leave out the padding", 0, mistake="padding-ignored")
def width_unpadded(size, layers):
    return width(size, layers, lambda n, k, s, p: (n - k) // s + 1), field(layers)


@wrong("width_and_field", "both sides", 0, mistake="padded-once")
def width_padded_once(size, layers):
    return width(size, layers, lambda n, k, s, p: (n + p - k) // s + 1), field(layers)


@wrong("width_and_field", "one more position", 0, mistake="no-plus-one")
def width_in_steps(size, layers):
    return width(size, layers, lambda n, k, s, p: (n + 2 * p - k) // s), field(layers)


@wrong("width_and_field", "round up", 0, mistake="rounded-up")
def width_rounded_up(size, layers):
    return width(size, layers, lambda n, k, s, p: -((k - n - 2 * p) // s) + 1), field(layers)


@wrong("width_and_field", "whole number", 0)
def width_not_rounded(size, layers):
    return width(size, layers, lambda n, k, s, p: (n + 2 * p - k) / s + 1), field(layers)


@wrong("width_and_field", "last layer", 0, mistake="last-layer-only")
def width_of_the_last_layer(size, layers):
    return width(size, layers[-1:]), field(layers)


@wrong("width_and_field", "leave out the strides", 1, mistake="strides-ignored")
def field_without_strides(size, layers):
    return width(size, layers), 1 + sum(k - 1 for k, _, _ in layers)


@wrong("width_and_field", "own stride", 1, mistake="own-stride")
def field_with_own_stride(size, layers):
    k, strides, _ = np.array(layers).T
    return width(size, layers), 1 + (k - 1) @ strides.cumprod()


@wrong("width_and_field", "all the earlier strides", 1, mistake="latest-stride-only")
def field_with_the_latest_stride(size, layers):
    span = gap = 1
    for k, stride, _ in layers:
        span, gap = span + (k - 1) * gap, stride
    return width(size, layers), span


@wrong("width_and_field", "opposite order", 1, mistake="layers-reversed")
def field_backwards(size, layers):
    return width(size, layers), field(layers[::-1])


@wrong("width_and_field", "1 too small", 1, mistake="starts-from-zero")
def field_from_zero(size, layers):
    return width(size, layers), field(layers) - 1


@wrong("width_and_field", "`k - 1` steps", 1, mistake="k-steps")
def field_of_whole_windows(size, layers):
    return width(size, layers), field([(k + 1, s, p) for k, s, p in layers])


@wrong("width_and_field", "their product", 1, mistake="strides-added")
def field_with_strides_added(size, layers):
    span = gap = 1
    for k, stride, _ in layers:
        span, gap = span + (k - 1) * gap, gap + stride
    return width(size, layers), span


# he_start


def he(weight):
    return (2 / math.prod(weight.shape[1:])) ** 0.5


def started(model, sd=he, layers=None, kinds=(nn.Conv2d, nn.Linear), biases=True):
    for layer in layers or model.modules():
        if isinstance(layer, kinds):
            layer.weight.data = sd(layer.weight) * torch.randn_like(layer.weight)
            if biases and layer.bias is not None:
                layer.bias.data.zero_()
    return model


@right("he_start")
def start_by_data(model):
    return started(model)


@right("he_start")
def start_uniform_by_apply(model):
    def start(layer):
        if type(layer) in (nn.Conv2d, nn.Linear):
            limit = math.sqrt(3) * he(layer.weight)
            layer.weight = nn.Parameter(torch.empty_like(layer.weight).uniform_(-limit, limit))
            if layer.bias is not None:
                nn.init.constant_(layer.bias, 0)

    return model.apply(start)


@wrong("he_start", "rules out", 0)
def start_by_the_library(model):
    nn.init.kaiming_normal_(model[0].weight)
    return model


@wrong("he_start", "as they were", 0, mistake="unchanged")
def start_a_copy(model):
    return started(copy.deepcopy(model))


@wrong("he_start", "convolutions keep", 0, mistake="kind-skipped")
def start_linear_layers(model):
    return started(model, kinds=nn.Linear)


@wrong("he_start", "inside other modules", 0, mistake="nested-skipped")
def start_children(model):
    return started(model, layers=list(model.children()))


@wrong("he_start", "as the SD", 0, mistake="variance-as-sd")
def start_without_a_root(model):
    return started(model, lambda w: he(w) ** 2)


@wrong("he_start", "channels only", 0, mistake="channels-only")
def start_by_channels(model):
    return started(model, lambda w: (2 / w.shape[1]) ** 0.5)


@wrong("he_start", "Count inputs", 0, mistake="fan-out")
def start_by_outputs(model):
    return started(model, lambda w: (2 / len(w)) ** 0.5)


@wrong("he_start", "half of He's", 0, mistake="no-factor-two")
def start_for_tanh(model):
    return started(model, lambda w: he(w) / 2**0.5)


@wrong("he_start", "square", 0, mistake="square-filters")
def start_square_filters(model):
    return started(
        model, lambda w: (2 / w.shape[1] / (w.shape[2] ** 2 if w.ndim > 2 else 1)) ** 0.5
    )


@wrong("he_start", "centred on zero", 0)
def start_positive(model):
    started(model)[0].weight.data.abs_()
    return model


def filled(model, fill):
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            fill(layer.weight.data, he(layer.weight))
    return model


@wrong("he_start", "`rand`", 0, mistake="never-negative")
def start_by_rand(model):
    return filled(model, lambda w, sd: w.copy_(sd * torch.rand_like(w)))


@wrong("he_start", "are equal", 0, mistake="constant")
def start_constant(model):
    return filled(model, lambda w, sd: w.fill_(sd))


@wrong("he_start", "place of the mean", 0, mistake="sd-as-mean")
def start_with_the_sd_first(model):
    return filled(model, lambda w, sd: w.normal_(sd))


@wrong("he_start", "a third", 0, mistake="sd-as-limit")
def start_within_one_sd(model):
    return filled(model, lambda w, sd: w.uniform_(-sd, sd))


@wrong("he_start", "all of a layer's", 0, mistake="all-weights-counted")
def start_by_numel(model):
    return started(model, lambda w: (2 / w.numel()) ** 0.5)


@wrong("he_start", "Draw new ones", 0, mistake="old-weights-scaled")
def start_by_scaling(model):
    return filled(model, lambda w, sd: w.mul_(sd))


@wrong("he_start", "not zero", 1, mistake="biases-not-zero")
def start_weights_only(model):
    return started(model, biases=False)


@wrong("he_start", "batch normalisation", 1, mistake="other-layers-changed")
def start_every_bias(model):
    for name, values in started(model).named_parameters():
        if name.endswith("bias"):
            nn.init.zeros_(values)
    return model


@wrong("he_start", "`nn.Conv1d`", 1, mistake="other-layers-changed")
def start_every_table_of_weights(model):
    tables = [layer for layer in model.modules() if hasattr(layer, "weight")]
    return started(model, layers=[t for t in tables if t.weight.dim() > 1], kinds=nn.Module)


@wrong("he_start", "`model` itself", 1, mistake="other-module")
def start_and_return_the_last_layer(model):
    return started(model)[-1]


@wrong("he_start", "inside other modules", 0, mistake="nested-skipped")
def start_inside_sequences_only(model):
    def leaves(module):
        if not isinstance(module, nn.Sequential):
            return [module]
        return [leaf for child in module for leaf in leaves(child)]

    return started(model, layers=leaves(model))


@wrong("he_start", "Set no seed", 1, mistake="own-seed")
def start_from_a_seed(model):
    torch.manual_seed(0)
    return started(model)


# batch_norm

CHANNEL = (0, 2, 3)


def column(values):
    return values.reshape(-1, 1, 1)


def normed(x, gamma, beta, mean, var, training, axes=CHANNEL, ddof=0, share=0.1, spread=None):
    spread = spread or (lambda variance: np.sqrt(variance + 1e-5))
    centre, variance = column(mean), column(var)
    if training:
        centre, variance = x.mean(axes, keepdims=True), x.var(axes, ddof=ddof, keepdims=True)
        mean = mean + share * (x.mean(CHANNEL) - mean)
        var = var + share * (x.var(CHANNEL, ddof=1) - var)
    return column(gamma) * (x - centre) / spread(variance) + column(beta), mean, var


@right("batch_norm")
def norm_as_pytorch_does(*args):
    return normed(*args)


@right("batch_norm")
def norm_channel_by_channel_in_float32(x, gamma, beta, mean, var, training):
    out, mean, var = np.empty(x.shape, "float32"), list(mean), list(var)
    for c in range(x.shape[1]):
        values = x[:, c].astype("float32")
        m, v = (values.mean(), values.var()) if training else (mean[c], var[c])
        out[:, c] = (values - m) * gamma[c] / math.sqrt(v + 1e-5) + beta[c]
        mean[c], var[c] = 0.9 * mean[c] + 0.1 * m, 0.9 * var[c] + 0.1 * v
    return [out, mean, var]


@wrong("batch_norm", "rules out", 0)
def norm_by_pytorch(x, gamma, beta, mean, var, training):
    return nn.BatchNorm2d(x.shape[1])(torch.tensor(x).float()), mean, var


@wrong("batch_norm", "each position", 0, mistake="wrong-axes")
def norm_each_position(*args):
    return normed(*args, axes=0)


@wrong("batch_norm", "each image", 0, mistake="wrong-axes")
def norm_each_image(*args):
    return normed(*args, axes=(2, 3))


@wrong("batch_norm", "all the channels", 0, mistake="channels-pooled")
def norm_everything(*args):
    return normed(*args, axes=None)


@wrong("batch_norm", "count minus 1", 0, mistake="count-minus-one")
def norm_by_sample_variance(*args):
    return normed(*args, ddof=1)


@wrong("batch_norm", "its root", 0, mistake="no-root")
def norm_by_variance(*args):
    return normed(*args, spread=lambda variance: variance + 1e-5)


@wrong("batch_norm", "running variance", 1.75, mistake="no-root")
def norm_by_running_variance(x, gamma, beta, mean, var, training):
    return normed(x, gamma, beta, mean, var if training else var**2, training)


@wrong("batch_norm", "neither", 0, mistake="no-scale")
def norm_unscaled(x, gamma, beta, *rest):
    return normed(x, gamma**0, 0 * beta, *rest)


@wrong("batch_norm", "Add it last", 0, mistake="shift-first")
def norm_shifted_first(x, gamma, beta, *rest):
    return normed(x, gamma, gamma * beta, *rest)


@wrong("batch_norm", "In training you use", 0, mistake="running-in-training")
def norm_always_evaluating(*args):
    return normed(*args[:5], False)


@wrong("batch_norm", "In training you use", 0, mistake="running-in-training")
def norm_by_the_updated_statistics(x, gamma, beta, mean, var, training):
    if training:
        mean = 0.9 * mean + 0.1 * x.mean(axis=(0, 2, 3))
        var = 0.9 * var + 0.1 * x.var(axis=(0, 2, 3))
    return normed(x, gamma, beta, mean, var, False)


@wrong("batch_norm", "In evaluation you still", 1.75, mistake="batch-in-eval")
def norm_always_training(*args):
    return normed(*args[:5], True)


@wrong("batch_norm", "Only training", 1.75, mistake="updated-in-eval")
def norm_always_updating(*args):
    return normed(*args)[0], *normed(*args[:5], True)[1:]


@wrong("batch_norm", "mean does not move", 1, mistake="no-update")
def norm_never_updating(*args):
    return normed(*args, share=0)


@wrong("batch_norm", "too far", 1, mistake="moved-too-far")
def norm_with_shares_swapped(*args):
    return normed(*args, share=0.9)


@wrong("batch_norm", "batch's SD", 1, mistake="sd-kept")
def norm_keeping_the_sd(x, gamma, beta, mean, var, training):
    return *normed(x, gamma, beta, mean, var, training)[:2], 0.9 * var + 0.1 * x.std(CHANNEL)


@wrong("batch_norm", "mean goes into", 1, mistake="statistics-crossed")
def norm_with_the_mean_twice(x, gamma, beta, mean, var, training):
    return *normed(x, gamma, beta, mean, var, training)[:2], 0.9 * var + 0.1 * x.mean(CHANNEL)


@wrong("batch_norm", "already standardised", 1, mistake="updated-after-standardising")
def norm_updated_late(x, gamma, beta, mean, var, training):
    z = (x - column(x.mean(CHANNEL))) / column(x.std(CHANNEL))
    rest = gamma, beta, mean, var, training
    return normed(x, *rest)[0], *normed(z, *rest)[1:]


@wrong("batch_norm", "all of the old one", 1, mistake="old-value-not-shrunk")
def norm_always_growing(x, gamma, beta, mean, var, training):
    output = normed(x, gamma, beta, mean, var, training)[0]
    return output, mean + 0.1 * x.mean(CHANNEL), var + 0.1 * x.var(CHANNEL)


@wrong("batch_norm", "last axis", 0, mistake="channels-misaligned")
def norm_without_reshaping(x, gamma, beta, mean, var, training):
    return gamma * (x - x.mean(CHANNEL)) / np.sqrt(x.var(CHANNEL) + 1e-5) + beta, mean, var


@wrong("batch_norm", "out of `new_var`", 2.5, mistake="small-constant")
def norm_keeping_the_constant(*args):
    output, mean, var = normed(*args)
    return output, mean, var + 0.1 * 1e-5 * args[-1]


@wrong("batch_norm", "inside the root", 2.5, mistake="small-constant")
def norm_with_the_constant_outside(*args):
    return normed(*args, spread=lambda variance: np.sqrt(variance) + 1e-5)


@wrong("batch_norm", "changes its argument", 2.5, mistake="changes-argument")
def norm_in_place(x, gamma, beta, mean, var, training):
    output, mean[:], var[:] = normed(x, gamma, beta, mean, var, training)
    return output, mean, var


# residual_block


class Block(nn.Module):
    def __init__(self, n_in, n_out, stride, project=None, join=None, order="cnrdm"):
        super().__init__()
        layers = {
            "c": nn.Conv2d(n_in, n_out, 3, stride, 1),
            "n": nn.BatchNorm2d(n_out),
            "r": nn.ReLU(inplace=True),
            "d": nn.Conv2d(n_out, n_out, 3, padding="same"),
            "m": nn.BatchNorm2d(n_out),
        }
        project = (n_in, stride) != (n_out, 1) if project is None else project
        self.skip = nn.Conv2d(n_in, n_out, 1, stride) if project else nn.Sequential()
        self.main = nn.Sequential(*(layers[letter] for letter in order))
        self.join = join or (lambda skip, main: main.add_(skip).relu_())

    def forward(self, x):
        return self.join(self.skip(x), self.main(x))


@right("residual_block")
def block_in_place(*args):
    return Block(*args)


@right("residual_block")
def block_as_in_a_resnet(n_in, n_out, stride):
    block = Block(n_in, n_out, stride)
    if isinstance(block.skip, nn.Conv2d):
        block.skip = nn.Sequential(block.skip, nn.BatchNorm2d(n_out))
    return nn.Sequential(block).eval()


@wrong("residual_block", "between a convolution", 0, mistake="relu-too-early")
def block_with_an_early_relu(*args):
    return Block(*args, order="crndm")


@wrong("residual_block", "no ReLU between", 0, mistake="no-inner-relu")
def block_without_inner_relu(*args):
    return Block(*args, order="cndm")


@wrong("residual_block", "second convolution's output", 0)
def block_with_one_normalisation(*args):
    return Block(*args, order="cnrd")


@wrong("residual_block", "one layer twice", 0, mistake="layer-reused")
def block_with_a_shared_normalisation(*args):
    return Block(*args, order="cnrdn")


@wrong("residual_block", "does not change", 0, mistake="needless-convolution")
def block_always_projecting(*args):
    return Block(*args, project=True)


@wrong("residual_block", "only one of them", 1.5, mistake="one-change-missed")
def block_minding_channels(n_in, n_out, stride):
    return Block(n_in, n_out, stride, project=n_in != n_out)


@wrong("residual_block", "only one of them", 1.5, mistake="one-change-missed")
def block_minding_the_stride(n_in, n_out, stride):
    return Block(n_in, n_out, stride, project=stride > 1)


@wrong("residual_block", "lacks the shortcut", 0, mistake="no-shortcut")
def block_without_a_shortcut(*args):
    return Block(*args, join=lambda skip, main: main.relu())


@wrong("residual_block", "to itself", 0, mistake="input-overwritten")
def block_with_its_input_overwritten(*args):
    return Block(*args, join=lambda skip, main: F.relu(main + main))


@wrong("residual_block", "after the sum", 0, mistake="no-last-relu")
def block_without_last_relu(*args):
    return Block(*args, join=lambda skip, main: skip + main)


@wrong("residual_block", "only increase", 0, mistake="relu-before-sum")
def block_with_relu_before_the_sum(*args):
    return Block(*args, join=lambda skip, main: skip + main.relu())


@wrong("residual_block", "along your shortcut", 0, mistake="shortcut-detached")
def block_detached(*args):
    return Block(*args, join=lambda skip, main: F.relu(skip.detach() + main))


@wrong("residual_block", "never learn", 0, mistake="layers-cannot-learn")
def block_made_in_forward(*args):
    class Forgetful(nn.Module):
        def forward(self, x):
            return Block(*args)(x)

    return Forgetful()


# frozen_copy


class Pinned(nn.Sequential):
    """Keeps the layers of the given kinds in evaluation mode."""

    kinds = nn.Module

    def train(self, mode=True):
        super().train(mode)
        for layer in self.modules():
            if isinstance(layer, self.kinds):
                layer.training = False
        return self


def body_of(model):
    return copy.deepcopy(model)[:-1].requires_grad_(False)


def new_layer(model, k):
    return nn.Linear(model[-1].in_features, k)


@right("frozen_copy")
def copy_with_its_own_train(model, k):
    return Pinned(*body_of(model), new_layer(model, k)).train()


@right("frozen_copy")
def copy_under_no_grad(model, k):
    class Probe(nn.Module):
        def __init__(self):
            super().__init__()
            self.last = nn.LazyLinear(k)
            self.body = copy.deepcopy(nn.Sequential(*list(model.children())[:-1]))

        def forward(self, x):
            with torch.no_grad():
                features = self.body.eval()(x)
            return self.last(features)

    return Probe()


@wrong("frozen_copy", "Nothing can learn", 0, mistake="all-frozen")
def copy_all_frozen(model, k):
    return Pinned(body_of(model), new_layer(model, k)).requires_grad_(False)


@wrong("frozen_copy", "body still learns", 0, mistake="body-not-frozen")
def copy_with_a_flag_on_the_module(model, k):
    body = copy.deepcopy(model)[:-1]
    body.requires_grad = False
    return Pinned(body, new_layer(model, k))


@wrong("frozen_copy", "misspelt", 0, mistake="body-not-frozen")
def copy_with_a_misspelt_flag(model, k):
    body = copy.deepcopy(model)[:-1]
    for parameter in body.parameters():
        parameter.require_grad = False
    return Pinned(body, new_layer(model, k))


@wrong("frozen_copy", "replace it", 0, mistake="old-layer-kept")
def copy_with_a_layer_added(model, k):
    return Pinned(copy.deepcopy(model).requires_grad_(False), nn.Linear(model[-1].out_features, k))


@wrong("frozen_copy", "old weights", 0, mistake="last-layer-not-new")
def copy_keeping_a_layer_that_fits(model, k):
    last = copy.deepcopy(model[-1]) if model[-1].out_features == k else new_layer(model, k)
    return Pinned(body_of(model), last).train()


@wrong("frozen_copy", "nothing after", 0)
def copy_with_softmax(model, k):
    return Pinned(body_of(model), new_layer(model, k), nn.Softmax(dim=1))


@wrong("frozen_copy", "deepcopy", 1.5, mistake="original-not-copied")
def copy_by_slicing(model, k):
    return Pinned(model[:-1].requires_grad_(False), new_layer(model, k))


@wrong("frozen_copy", "running statistics", 2, mistake="statistics-not-frozen")
def copy_evaluating_once(model, k):
    return nn.Sequential(body_of(model).eval(), new_layer(model, k))


@wrong("frozen_copy", "Dropout needs it too", 2, mistake="dropout-on")
def copy_with_dropout_on(model, k):
    network = Pinned(body_of(model), new_layer(model, k))
    network.kinds = nn.BatchNorm2d
    return network.train()


# fit_garments


def trained(model, images, labels, n_epochs, rate=0.01):
    optimiser = torch.optim.Adam(model.parameters(), rate, fused=True)
    for _ in range(n_epochs):
        for rows in torch.randperm(len(labels)).split(32):
            optimiser.zero_grad()
            F.cross_entropy(model(images[rows]), labels[rows]).backward()
            optimiser.step()
    return model


def dense(*extra):
    return nn.Sequential(nn.Flatten(), nn.Linear(576, 64), *extra, nn.ReLU(), nn.Linear(64, 4))


def strided(images, labels, *before):
    first = [*before, nn.Conv2d(1, 16, 5, stride=2, padding=2), nn.BatchNorm2d(16), nn.ReLU()]
    second = [nn.Conv2d(16, 24, 3, stride=2, padding=1), nn.BatchNorm2d(24), nn.ReLU()]
    model = nn.Sequential(*first, *second, nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(24, 4))
    corners = torch.randint(-5, 6, (len(images), 2)).tolist()
    moved = torch.stack([image.roll(by, (1, 2)) for image, by in zip(images, corners)])
    trained(model, torch.cat([images, moved]), labels.repeat(2), 4)
    torch.optim.swa_utils.update_bn([moved], model)
    return model


@right("fit_garments")
def garments_with_strides_and_augmentation(images, labels):
    return strided(images, labels, nn.GroupNorm(1, 1, affine=False)).eval()


@wrong("fit_garments", "training mode", 2.5, mistake="left-in-training-mode")
def garments_still_training(images, labels):
    return strided(images, labels, nn.GroupNorm(1, 1, affine=False))


@wrong("fit_garments", "depends on the light", 1.5, mistake="tied-to-light")
def garments_in_one_light(images, labels):
    return strided(images, labels).eval()


@wrong("fit_garments", "depends on their position", 0.5, mistake="tied-to-position")
def garments_by_a_dense_network(images, labels):
    return trained(dense(), images, labels, 3).eval()


@wrong("fit_garments", "out of date", 0, mistake="stale-statistics")
def garments_with_stale_statistics(images, labels):
    norm = nn.BatchNorm1d(64, momentum=0.001)
    norm.running_mean.fill_(100)
    return trained(dense(norm), images, labels, 3).eval()


@wrong("fit_garments", "the same rows", 0, mistake="labels-of-other-images")
def garments_shuffled_without_their_labels(images, labels):
    return trained(dense(), images[torch.randperm(len(images))], labels, 3).eval()


@wrong("fit_garments", "training loss fall", 0, mistake="training-set-not-learnt")
def garments_untrained(images, labels):
    return dense().eval()


@wrong("fit_garments", "training loss fall", 0, mistake="training-set-not-learnt")
def garments_at_a_rate_of_zero(images, labels):
    return trained(dense(), images, labels, 1, rate=0).eval()


@wrong("he_start", score=0, mistake="area-only")
def start_by_the_area(model):
    return started(model, lambda w: (2 / (w[0, 0] if w.dim() == 4 else w[0]).numel()) ** 0.5)


@wrong("he_start", "first layer", 0, mistake="one-layer")
def start_of_the_first_layer(model):
    return started(model, layers=[model[0]])


@wrong("width_and_field", "can overlap", score=1, mistake="windows-multiplied")
def field_as_a_product(size, layers):
    for k, stride, padding in layers:
        size = (size + 2 * padding - k) // stride + 1
    return size, math.prod(k for k, _, _ in layers)


@wrong("frozen_copy", "caller's model is changed", 1.5, mistake="original-not-copied")
def copy_that_thaws_the_original(model, k):
    body = copy.deepcopy(model.requires_grad_(False))[:-1]
    model.requires_grad_(True)
    return Pinned(body, new_layer(model, k)).train()


@wrong("frozen_copy", "caller's model is changed", 1.5, mistake="original-not-copied")
def copy_that_leaves_the_original_training(model, k):
    body = body_of(model.eval())
    model.train()
    return Pinned(body, new_layer(model, k)).train()
