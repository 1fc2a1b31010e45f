"""Makes and runs Keras models beside the answer, and reports what they do.

Importing this must run no tensor operation: the grader forks its kernels afterwards, and
TensorFlow's threads do not survive a fork. A GPU may multiply matrices to only three digits, so
whatever is compared exactly stays on the CPU.
"""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

Function = Callable[..., Any]

CPU = "/CPU:0"
_ORDINARY = {"epochs", "initial_epoch", "verbose", "callbacks", "validation_data", "return_dict"}


def on_cpu(function: Function) -> Function:
    def run(*args: Any) -> Any:
        with tf.device(CPU):
            return function(*args)

    return run


def given_a_tensor(function: Function) -> Function:
    """`function` on the CPU, with its first argument made a tensor."""
    return on_cpu(lambda first, *others: function(tf.convert_to_tensor(first), *others))


def gradient(function: Function, first: Any, *others: Any) -> Any:
    """What a tape finds for the first argument, which may be `None`."""
    with tf.device(CPU):
        tensor = tf.constant(first)
        with tf.GradientTape() as tape:
            tape.watch(tensor)
            result = function(tensor, *others)
        found = tape.gradient(result, tensor) if tf.is_tensor(result) else None
        return None if found is None else tf.convert_to_tensor(found)


def outputs(model: Any, X: Any, training: bool | None, exact: bool = True) -> Any:
    with tf.device(CPU if exact else None):
        return model(tf.constant(X, "float32"), training=training)


def penalty(model: Any, X: Any) -> float:
    """What the model adds to its loss on these rows."""
    with tf.device(CPU):
        outputs(model, X, training=True)
        return sum(float(np.sum(term)) for term in model.losses)


def loss_expects_probabilities(model: Any) -> bool:
    loss = getattr(model, "loss", None)
    if isinstance(loss, str):
        return "crossentropy" in loss.lower()
    return getattr(loss, "from_logits", True) is False


def weights(model: Any) -> list[Any]:
    return model.get_weights()


def plant(model: Any, by_shape: dict[tuple[int, ...], Any]) -> list[tuple[int, ...]]:
    """Set the trainable weights whose shapes are given, and return the shapes of them all."""
    shapes = [tuple(variable.shape) for variable in model.trainable_weights]
    for variable, shape in zip(model.trainable_weights, shapes):
        if shape in by_shape:
            variable.assign(by_shape[shape].astype("float32"))
    return shapes


def tanh_network(values: list[Any], dropout: float = 0, frozen: bool = False) -> Any:
    """A network with these weights. Dropout comes before its last layer; its first may freeze."""
    with tf.device(CPU):
        stack = [keras.layers.Dense(len(bias), "tanh") for bias in values[1:-2:2]]
        stack += [keras.layers.Dropout(dropout)] if dropout else []
        stack += [keras.layers.Dense(len(values[-1]))]
        model = keras.Sequential([keras.Input((len(values[0]),)), *stack])
        stack[0].trainable = not frozen
        model.set_weights(values)
        return model


def _batched_ahead(model: Any, method: Function) -> Function:
    """Keras builds a pipeline for arrays at every call, which takes far longer than our epochs."""

    def quick(x: Any = None, y: Any = None, batch_size: Any = None, *args: Any, **kw: Any) -> Any:
        model.was_split |= bool(kw.get("validation_split")) and kw.get("validation_data") is None
        are_arrays = isinstance(x, np.ndarray) and isinstance(y, np.ndarray)
        if args or not are_arrays or kw.keys() - _ORDINARY:
            return method(x, y, batch_size, *args, **kw)
        return method(tf.data.Dataset.from_tensor_slices((x, y)).batch(batch_size or 32), **kw)

    return quick


def compiled_plane(rate: float) -> Any:
    """Two slopes at zero, with plain gradient descent. Tracing it would cost more than it saves."""
    with tf.device(CPU):
        layer = keras.layers.Dense(1, use_bias=False, kernel_initializer="zeros")
        model = keras.Sequential([keras.Input((2,)), layer])
        optimiser = keras.optimizers.SGD(rate, name="given")
        model.compile(optimiser, "mse", run_eagerly=True, jit_compile=False)
    model.was_split = False
    model.fit, model.evaluate = (_batched_ahead(model, m) for m in (model.fit, model.evaluate))
    return model


def rewind(model: Any) -> tuple[Any, int]:
    """The plane's slopes and its optimiser's count of steps, both of which go back to zero."""
    slopes, n_steps = model.get_weights()[0], int(model.optimizer.iterations)
    model.set_weights([np.zeros_like(slopes)])
    model.optimizer.iterations.assign(0)
    return slopes[:, 0], n_steps


def has_another_optimiser(model: Any) -> bool:
    return model.optimizer.name != "given"


def was_split(model: Any) -> bool:
    return model.was_split
