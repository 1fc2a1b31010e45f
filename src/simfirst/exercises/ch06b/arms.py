"""What several checks share: who is treated, and how likely that was."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from simfirst.checks import Array, case, diagnosed, passes


def draw_arms(rng: Generator, n_treated: int, n_untreated: int) -> Array:
    return rng.permutation(np.repeat([1, 0], [n_treated, n_untreated]))


def sizes(d: Array) -> str:
    return f"With {np.sum(d == 1)} treated and {np.sum(d == 0)} untreated"


def expect_either_coding(trial: Callable[[Array], object], d: Array) -> None:
    """Run `trial` with `d` as 0s and 1s, and then as booleans."""
    as_mask = (
        "Your function is right when `d` holds booleans, but not when it holds 0s and 1s. As an "
        "index, those pick rows 0 and 1, and `~1` is −2. `d == 1` is a mask in both cases."
    )
    with (
        diagnosed(
            as_mask, name="integers-as-mask", when=lambda _: passes(trial, d == 1), credit=0.5
        ),
        case(sizes(d)),
    ):
        trial(d)
    as_numbers = (
        "Your function is right when `d` holds 0s and 1s, but not when it holds booleans. "
        "`d.astype(int)` gives numbers in both cases."
    )
    with (
        diagnosed(as_numbers, name="fails-on-booleans", when=lambda _: True, credit=0.5),
        case("With `d` as booleans"),
    ):
        trial(d == 1)
