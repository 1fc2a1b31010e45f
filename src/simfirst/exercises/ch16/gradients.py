"""A network's slopes in natural units, against those of the same weights in double precision."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    agrees,
    as_array,
    case,
    expect_close,
)
from simfirst.exercises.ch16 import chapter, probes


class Planted:
    """The weights of a small network, and the units of its features and its outcome."""

    def __init__(self, rng: Generator, p: int, widest: float) -> None:
        sizes = list(pairwise([p, 8, 8, 1]))
        self.weights = [rng.normal(0, n_in**-0.5, (n_out, n_in)) for n_in, n_out in sizes]
        self.biases = [rng.normal(0, 0.3, n_out) for _, n_out in sizes]
        spreads = rng.permutation(np.geomspace(0.2, widest, p))
        self.x_sd = (spreads * rng.uniform(1, 1.5, p)).round(2)
        self.x_mean = (self.x_sd * rng.uniform(1, 3, p)).round(2)
        self.y_sd = round(rng.uniform(20, 50), 1)
        self.units = self.y_sd / self.x_sd

    def output(self, Z: Array) -> Array:
        for weight, bias in zip(self.weights[:-1], self.biases):
            Z = np.tanh(Z @ weight.T + bias)
        return Z @ self.weights[-1].T + self.biases[-1]

    def slopes(self, Z: Array) -> Array:
        """By an imaginary step, which loses no digits to a subtraction."""
        return np.hstack([self.output(Z + 1e-9j * h).imag for h in np.eye(Z.shape[1])]) / 1e-9

    def mistakes(self, X: Array, Z: Array) -> Iterator[Mistake]:
        slopes, units, x_sd, y_sd = self.slopes(Z), self.units, self.x_sd, self.y_sd
        both = "Those are slopes in standardised units. Put both sides into real units."
        yield Mistake(slopes, both, 1.5, name="standardised-units")
        outcome = "Your outcome is still standardised. One SD of it is `y_sd` real units."
        yield Mistake(slopes / x_sd, outcome, 1.5, name="outcome-standardised")
        features = "Your features are still standardised. One real unit is `1 / x_sd` SDs."
        yield Mistake(slopes * y_sd, features, 1.5, name="features-standardised")
        for factor in (1 / units, y_sd * x_sd, 1 / (y_sd * x_sd)):
            turned = "An SD is on the wrong side of your fraction. A slope is outcome per feature."
            yield Mistake(slopes * factor, turned, 1.5, name="factor-upside-down")
        twice = "You divide by `x_sd` twice. Does the gradient already pass through that division?"
        yield Mistake(slopes * units / x_sd, twice, 1.5, name="scaled-twice")
        yield Mistake(
            slopes * units / len(X),
            "Yours are n times too small, as when you differentiate the mean of the predictions. "
            "Their sum gives each row its own slope.",
            1.5,
            name="mean-of-outputs",
        )
        signs = "You drop the signs of the slopes. Keep them."
        yield Mistake(np.abs(slopes) * units, signs, 1.5, name="absolute")
        for factor in (1, units):
            raw = "You feed the network `X` as it is. It was trained on standardised features."
            yield Mistake(self.slopes(X) * factor, raw, name="raw-inputs")
            for share in (2, 2 / len(X)):
                squared = "You differentiate a squared output. Differentiate the prediction itself."
                value = share * self.output(Z) * slopes * factor
                yield Mistake(value, squared, name="squared-output")
        if len(X) > 1:
            own = (
                "You standardise `X` by its own mean and SD. The network knows `x_mean` and `x_sd`."
            )
            for spread in (X.std(axis=0), X.std(axis=0, ddof=1)):
                for factor in (units, y_sd / spread):
                    value = self.slopes((X - X.mean(axis=0)) / spread) * factor
                    yield Mistake(value, own, name="own-mean-and-sd")
        centre = "You divide the features by `x_sd`, but don't subtract `x_mean` first."
        yield Mistake(self.slopes(X / x_sd) * units, centre, name="not-centred")
        for factor in (x_sd, units):
            shifted = "You add `x_mean` to the slopes. A mean moves a value, but changes no slope."
            for scale in (1, y_sd):
                yield Mistake((slopes * factor + self.x_mean) * scale, shifted, name="mean-added")
        for row in np.eye(len(X))[[0, -1], :, None]:
            one = "Only one row has slopes, and the rest are 0. Do all the outputs enter your sum?"
            yield Mistake(slopes * units * row, one, name="one-row")


@chapter.exercise(points=3)
def check_input_gradients(answer: Answer, rng: Generator) -> Steps:
    # Small units come first. In large ones, raw features would flatten every tanh and show nothing.
    for n, p, widest in [(4, 3, 0.6), (20, 5, 30), (1, 2, 30), (4, 4, 30), (3, 1, 30)]:
        net, Z = Planted(rng, p, widest), rng.normal(size=(n, p)).round(1)
        X, model = net.x_mean + net.x_sd * Z, answer.ask(probes.network, net.weights, net.biases)
        pooled = "You return one slope for each feature. Each row has slopes of its own."
        with case(f"For {n} row(s) of {p} feature(s)"):
            result = answer(model, X, net.x_mean, net.x_sd, net.y_sd)
            seen = as_array(result, (n, p), mistakes=[Mistake((p,), pooled, name="rows-pooled")])
            expect_close(
                seen,
                net.slopes(Z) * net.units,
                # These differ in size from the truth, so each must match on a scale of its own.
                mistakes=(
                    mistake
                    for mistake in net.mistakes(X, Z)
                    if agrees(seen, mistake.value, 2e-3, 1e-3 * np.abs(mistake.value).max())
                ),
                otherwise="Do you standardise the rows, differentiate the sum of the outputs with "
                "respect to them, and then change the units?",
                rtol=2e-3,
                # Single precision is good to a fixed share of a column's scale, not of an entry.
                atol=5e-4 * net.units,
            )
    yield Earned(3, "Your slopes are those of the prediction, in the units of the data.")
