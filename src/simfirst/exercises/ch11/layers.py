"""Networks for the checks to hand over, run by scikit-learn, and the libraries that would do so."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy import special
from sklearn.neural_network import MLPRegressor

from simfirst.checks import Array, Routine

Layers = list[tuple[Array, Array]]

FRAMEWORKS = (
    Routine("Keras", "keras.*"),
    Routine("TensorFlow", "tensorflow.*"),
    Routine("PyTorch", "torch.*"),
)
NETWORKS = (Routine("`sklearn.neural_network`", "sklearn.neural_network.*"), *FRAMEWORKS)


def scores(layers: Layers, X: Array, activation: str = "relu") -> Array:
    """The output of scikit-learn's network, given these weights."""
    if not layers:
        return X
    network = MLPRegressor(activation=activation)
    network.coefs_, network.intercepts_ = zip(*layers)
    network.n_layers_, network.out_activation_ = len(layers) + 1, "identity"
    return network.predict(X).reshape(len(X), -1)


def losses(layers: Layers, X: Array, y: Array) -> Array:
    """Each row's cross-entropy."""
    logs = special.log_softmax(scores(layers, X), axis=1)
    return -np.take_along_axis(logs, y[:, None], axis=1).ravel()


def draw_network(
    rng: Generator, n: int, widths: tuple[int, ...], *, integers: bool = False
) -> tuple[Layers, Array]:
    """Every layer has units on and units off, and none at the kink, where there is no slope."""
    size = n, widths[0]
    X = rng.choice([-2, -1, 1, 2], size) if integers else rng.normal(size=size).round(1)
    layers: Layers = []
    for a, b in pairwise(widths):
        while True:
            layer = rng.normal(0, (2 / a) ** 0.5, (a, b)).round(2), rng.normal(0, 0.5, b).round(2)
            sums = scores([*layers, layer], X)
            if 0.3 < np.mean(sums > 0) < 0.7 and np.abs(sums).min() > 1e-3:
                break
        layers.append(layer)
    return layers, X
