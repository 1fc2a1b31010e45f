"""Worlds with a yes-or-no outcome, and the comparisons that several checks share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from simfirst.checks import (
    Array,
    Mistake,
    Routine,
    agrees,
    as_floats,
    as_number,
    diagnosed,
    expect_close,
    passes,
)

LOGITS = Routine(
    "a logit or a GLM from statsmodels or scikit-learn",
    *("statsmodels.discrete.*", "statsmodels.genmod.*", "sklearn.linear_model._logistic.*"),
    *("sklearn.linear_model._stochastic_gradient.*", "sklearn.linear_model._linear_loss.*"),
)


def outcomes(rng: Generator, log_odds: Array) -> Array:
    """Ones that are spread evenly along the log-odds, so that no line separates them from zeros."""
    order = np.argsort(log_odds)
    so_far = np.cumsum([rng.random(), *special.expit(log_odds[order])]).astype(int)
    return np.diff(so_far)[np.argsort(order)]


def design(rng: Generator, n: int, spreads: Sequence[float], shift: float = 0.3) -> Array:
    """A constant, and correlated columns whose means lie about `shift` SDs above zero."""
    columns = rng.normal(size=(n, len(spreads))) + 0.4 * rng.normal(size=(n, 1))
    columns = (columns - columns.mean(axis=0)) / columns.std(axis=0) + shift
    return np.column_stack([np.ones(n), (columns * spreads).round(1)])


def number_or_infinity(result: Any) -> float:
    numbers = as_floats(result, wanted="a single number")
    return numbers.item() if numbers.size == 1 and np.isinf(numbers).all() else as_number(result)


def expect_all(
    seen: Array,
    expected: Array,
    settings: Sequence[str],
    mistakes: Iterable[Mistake],
    otherwise: str,
) -> None:
    """Show the first wrong result, but suspect only a mistake that explains all the results.

    A rank or a share takes few values, so one result often fits a mistake by coincidence.
    """
    for at, setting in enumerate(settings):
        fitting = (replace(m, value=seen[at]) for m in mistakes if agrees(seen, m.value))
        expect_close(seen[at], expected[at], setting, mistakes=fitting, otherwise=otherwise)


@contextmanager
def minding_labels(trial: Callable[[type], None]) -> Iterator[None]:
    """`trial` gives the answer `y` as the type that it is passed."""
    mask = (
        "Your code is right when `y` holds Booleans, but not 0s and 1s. As an index, those are "
        "row numbers, and `~` makes them −1 and −2. `y == 1` is a mask for both kinds."
    )
    arithmetic = (
        "Your code is right when `y` holds 0s and 1s, but not Booleans. Do you use `-` or `+` on "
        "them, or store numbers in an array made like `y`? `y.astype(float)` converts both kinds."
    )
    with (
        diagnosed(mask, name="integers-as-mask", when=lambda _: passes(trial, bool)),
        diagnosed(arithmetic, name="boolean-labels", when=lambda _: passes(trial, int)),
    ):
        yield
