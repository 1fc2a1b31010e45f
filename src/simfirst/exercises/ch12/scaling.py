"""A model that carries its own scaling, on rows whose standard scores are planted."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy.stats import zmap, zscore

from simfirst.checks import Answer, Array, Earned, Mistake, NotYet, Steps, agrees, expect_close
from simfirst.exercises.ch12 import chapter, probes
from simfirst.exercises.ch12.models import as_model, forward, outputs, random_weights


def _mistakes(
    weights: list[Array], X: Array, rows: Array, new: Array, scores: Array, units: Array
) -> Iterator[Mistake]:
    def through(scaled: Array) -> Array:
        return forward(weights, scaled)

    for ddof in (0, 1):
        leak = "Your scaling is fitted on every row, the test rows included. Use `train_rows` only."
        yield Mistake(through(zmap(new, X, ddof=ddof)), leak, name="fitted-on-all")
        test = "Your scaling is fitted on the test rows. Use `train_rows` only."
        others = np.delete(X, rows, axis=0)
        yield Mistake(through(zmap(new, others, ddof=ddof)), test, name="fitted-on-test")
        first = "You take the first rows as the training rows. Index with `train_rows`."
        yield Mistake(through(zmap(new, X[: len(rows)], ddof=ddof)), first, name="first-rows")
        yield Mistake(
            through(zscore(new, ddof=ddof)),
            "Your model scales each batch by that batch's own mean and SD, so the scaling is "
            "fitted on test data. Work them out once, from the training rows.",
            name="batch-by-batch",
        )
        shared = "One mean and SD serve all your columns. Each needs its own."
        yield Mistake(through(zmap(new, X[rows], None, ddof)), shared, name="one-scale-for-all")
    raw = "The rows reach the network unscaled. Is your scaling adapted, and part of the model?"
    yield Mistake(through(new), raw, name="unscaled")
    variance = "You divide by the variance. Divide by the SD."
    yield Mistake(through(scores / units), variance, name="divided-by-variance")
    root = (
        "You divide by the root of the SD. Do you give the layer an SD, where it takes a variance?"
    )
    yield Mistake(through(scores * np.sqrt(units)), root, name="sd-as-variance")
    yield Mistake(
        through(scores * units), "Your inputs are centred, not scaled.", name="only-centred"
    )
    yield Mistake(through(new / units), "Your inputs are scaled, not centred.", name="not-centred")
    late = "You divide by the SD and then subtract the raw mean. Is it `Rescaling`'s `offset`?"
    yield Mistake(through(new / units - (new - scores * units)), late, name="centred-last")


@chapter.exercise(points=2)
def check_with_scaling(answer: Answer, rng: Generator) -> Steps:
    for n, k, width in [(15, 3, 2), (200, 1, 4)]:
        units = rng.permutation(np.geomspace(0.2, 50, k))
        rows = rng.permutation(n)[: 2 * n // 3]
        z = 1.5 + 2 * rng.normal(size=(n + 12, k))  # Test rows differ, so that a leak shows.
        z[rows] = zscore(rng.normal(size=(len(rows), k)))
        X, new = np.split((units * (z + rng.uniform(1, 3, k))).astype("float32"), [n])
        weights = random_weights(rng, (k, 8, width))
        model = as_model(answer(answer.ask(probes.tanh_network, weights), X, rows))
        seen = outputs(answer, model, new, width, "It should end in `network`.")
        with_n_minus_one = forward(weights, z[n:] * np.sqrt(1 - 1 / len(rows)))
        if not agrees(seen, with_n_minus_one, 1e-3, 1e-3):
            again = as_model(answer(answer.ask(probes.tanh_network, weights), X, rows))
            if not agrees(outputs(answer, again, new, width), seen, 1e-3, 1e-3):
                raise NotYet(
                    "Two calls with the same arguments give models that disagree. Do you clone "
                    "`network` or add a `Dense` layer? Both bring new random weights.",
                    name="new-weights",
                )
            expect_close(
                seen,
                forward(weights, z[n:]),
                f"As your model's output on new raw rows of {k} column(s)",
                mistakes=_mistakes(weights, X, rows, new, z[n:], units),
                otherwise="Do you subtract each column's training mean, and divide by its training "
                "SD? Does the result go to `network`, with its weights as they are?",
                rtol=1e-3,
                atol=1e-3,
            )
    yield Earned(2, "Your model scales new rows by what it learnt from the training rows alone.")
