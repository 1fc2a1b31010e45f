"""One curved model in two frameworks, which notes how the answer uses it.

It has no matrix product, which some GPUs round to three digits in float32. A framework is imported
only when the answer runs a model that is written in it.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np


class _Model:
    def __init__(self, offsets: Any) -> None:
        self.offsets = offsets
        self.points: set[tuple[float, ...]] = set()
        self.tracked: list[bool] = []
        self.runs = self.backward_passes = 0
        self.has_moved: Callable[[], bool] = lambda: False

    def note_backward_pass(self, gradient: Any) -> Any:
        self.backward_passes += 1
        return gradient


class _InTensorFlow(_Model):
    def __call__(self, w: Any, X: Any) -> Any:
        import tensorflow as tf

        self.runs += 1
        w = tf.reshape(w, [-1])
        if tf.executing_eagerly():
            self.points.add(tuple(w.numpy()))
        X, offsets = tf.cast(X, w.dtype), tf.cast(self.offsets, w.dtype)
        noted = tf.custom_gradient(lambda value: (tf.identity(value), self.note_backward_pass))
        return noted(tf.reduce_sum(tf.tanh(X * w + offsets), axis=1, keepdims=True))


class _InTorch(_Model):
    def __call__(self, w: Any, X: Any) -> Any:
        import torch

        self.runs += 1
        w = torch.as_tensor(w).reshape(-1)
        X, offsets = torch.as_tensor(X).to(w), torch.as_tensor(self.offsets).to(w)
        predicted = torch.tanh(X * w + offsets).sum(dim=1, keepdim=True)
        self.tracked.append(w.requires_grad and predicted.requires_grad)
        with suppress(RuntimeError):  # Inside `torch.func` a tensor has no values to read.
            live = w.detach().cpu().numpy()
            before = live.copy()
            self.points.add(tuple(before))
            self.has_moved = lambda: not np.array_equal(live, before)
            predicted.register_hook(self.note_backward_pass)
        return predicted


def tensorflow_model(offsets: Any) -> _Model:
    return _InTensorFlow(offsets)


def torch_model(offsets: Any) -> _Model:
    return _InTorch(offsets)


def use_of(model: _Model) -> dict[str, int]:
    """Counts, and whether the weights of the latest run have since been changed in place."""
    return {
        "runs": model.runs,
        "tracked_runs": sum(model.tracked),
        "points": len(model.points),
        "backward_passes": model.backward_passes,
        "has_moved": model.has_moved(),
    }


def descend_on_tensors(
    descent: Callable[..., Any], offsets: Any, start: Any, X: Any, y: Any, rate: float
) -> Any:
    """One step of the answer, which is given `X` and `y` as tensors."""
    import torch

    return descent(_InTorch(offsets), start, torch.tensor(X), torch.tensor(y), rate, 1)
