"""Data sets that are scaled by the training rows alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.stats import zmap

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Handle,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    as_parts,
    case,
    expect_close,
    wrong_form,
)
from simfirst.exercises.ch13 import chapter, probes


def _read(answer: Answer, dataset: Any, n: int, n_other: int) -> tuple[list[Any], list[Any], bool]:
    """Every item's `x`, every item's `y`, and whether they are tensors."""
    if not isinstance(dataset, Handle | list):
        raise wrong_form(dataset, "a `Dataset`", "It")
    if isinstance(dataset, Handle) and "DataLoader" in dataset.kinds:
        text = "You return a `DataLoader`. Return the `Dataset` that it wraps."
        raise NotYet(text, name="loader-not-dataset", cause=Cause.FORM)
    with case(otherwise="Does your `Dataset` have both `__len__` and `__getitem__`?"):
        items = answer.ask(probes.items, dataset)
    if len(items["rows"]) != n:
        other = "This set has as many rows as the other should have. Is the order `(train, test)`?"
        raise NotYet(f"The length is {len(items['rows'])}; expected {n}.").weigh(
            [Mistake(n_other, other, name="sets-swapped")],
            lambda count: count == len(items["rows"]),
        )
    xs, ys = zip(*(as_parts(row, "x", "y", what="An item") for row in items["rows"]))
    return list(xs), list(ys), items["tensors"] or isinstance(dataset, list)


def _input_mistakes(X: Array, X_train: Array, X_test: Array) -> Iterator[Mistake]:
    leak = "Your scaling is fitted on test data"
    own = (
        f"{leak}. The same row would then reach the network as different numbers, depending on "
        "the other rows. Use the training rows' mean and SD for both sets."
    )
    pooled = f"{leak} and training data together, so the test rows leak into training."
    unscaled = "These inputs are not scaled at all."
    if X is X_test:
        unscaled += " Do you take the mean and SD from an `X_train` that you have already scaled?"
    yield Mistake(X, unscaled, name="not-scaled")
    centre = X_train.mean(axis=0)
    yield Mistake(X - centre, "You subtract the mean, but don't divide.", name="only-centred")
    ranged = "You scale to the range from 0 to 1. Standardise by the mean and SD."
    yield Mistake((X - X_train.min(0)) / np.ptp(X_train, axis=0), ranged, name="min-max")
    for ddof in (0, 1):
        spread = X_train.std(axis=0, ddof=ddof)
        yield Mistake(zmap(X, X_test, ddof=ddof), own, name="test-scaled-by-itself")
        yield Mistake(zmap(X, np.vstack([X_train, X_test]), ddof=ddof), pooled, name="sets-pooled")
        shared = "All columns share one mean and one SD. Each column needs its own."
        yield Mistake(zmap(X, X_train.ravel()[:, None], ddof=ddof), shared, name="columns-pooled")
        across = "You standardise each row. Standardise each column."
        yield Mistake(zmap(X, X, axis=1, ddof=ddof), across, name="rows-standardised")
        squared = "You divide by the variance. Divide by the SD."
        yield Mistake((X - centre) / spread**2, squared, name="variance-for-sd")
        brackets = "Only the mean is divided by the SD. Subtract first, in brackets."
        yield Mistake(X - centre / spread, brackets, name="brackets-missing")


def _expect_inputs(xs: list[Any], X: Array, X_train: Array, X_test: Array) -> None:
    seen = as_array(xs, X.shape, "A batch of all the inputs")
    if not agrees(seen, zmap(X, X_train, ddof=1), 1e-4, 1e-4):
        expect_close(
            seen,
            zmap(X, X_train),
            mistakes=_input_mistakes(X, X_train, X_test),
            otherwise="Are the rows in order, and the mean and SD those of the given `X_train`?",
            rtol=1e-4,
            atol=1e-4,
        )


def _expect_outcomes(ys: list[Any], y: Array, y_train: Array) -> None:
    column = Mistake((len(y), 1), "Each `y` has shape `(1,)`, not `()`.", name="outcome-column")
    scaled = "You standardise the outcomes too. Leave them as they are."
    expect_close(
        as_array(ys, y.shape, "A batch of all the outcomes", mistakes=[column]),
        y,
        mistakes=(
            Mistake(zmap(y, y_train, ddof=d), scaled, name="outcomes-scaled") for d in (0, 1)
        ),
        otherwise="Are the outcomes left as they are, each with its own row?",
        atol=1e-5,
    )


@chapter.exercise(points=2)
def check_scaled_datasets(answer: Answer, rng: Generator) -> Steps:
    served = []
    for n, n_test, k, kind in [(5, 3, 2, "float"), (12, 17, 1, "float"), (6, 1, 6, "int")]:
        centre, spread = rng.uniform(20, 90, k), rng.uniform(5, 40, k)
        X_train = (centre + spread * rng.normal(size=(n, k))).round(1).astype(kind)
        X_test = (centre + 20 + 2 * spread * rng.normal(size=(n_test, k))).round(1).astype(kind)
        y_train, y_test = (rng.normal(9, 4, rows).round(1).astype(kind) for rows in (n, n_test))
        both = as_parts(answer(X_train, y_train, X_test, y_test), "train", "test")
        for dataset, name, X, y in zip(
            both, ["train", "test"], [X_train, X_test], [y_train, y_test]
        ):
            setting = f"For `{name}`, from {len(y)} row(s) of {k} `{kind}` column(s)"
            with case(setting):
                xs, ys, are_tensors = _read(answer, dataset, len(y), n + n_test - len(y))
                _expect_inputs(xs, X, X_train, X_test)
            served.append((setting, xs, ys, are_tensors, y, y_train))
    yield Earned(1, "Both sets are scaled by the training rows alone.")
    for setting, xs, ys, are_tensors, y, y_train in served:
        with case(setting):
            _expect_outcomes(ys, y, y_train)
            if not are_tensors:
                raise NotYet("An item's `x` and `y` are not both tensors.", name="not-tensors")
            for part, values in [("x", xs[0]), ("y", ys[0])]:
                if (dtype := np.asarray(values).dtype) != np.float32:
                    raise NotYet(
                        f"An item's `{part}` is `{dtype}`.",
                        diagnosis="Both `x` and `y` must be `float32`, as a layer's weights are.",
                        name="not-float32",
                    )
    yield Earned(1, "They serve float32 rows, each with its outcome.")
