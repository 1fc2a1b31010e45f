"""Bias and coverage over many worlds: what an estimator does to the person who trusts it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import stats

from simfirst.checks.display import show
from simfirst.checks.failure import NotYet
from simfirst.checks.monte_carlo import expect_mean, expect_rate
from simfirst.checks.pictures import histogram
from simfirst.checks.values import Array


def _bell() -> Array:
    """Standard normal quantiles, which make a smooth outline in a histogram."""
    return stats.norm.ppf(np.linspace(0, 1, 5002)[1:-1])


def expect_unbiased(
    estimates: Array,
    truth: float,
    sd: float,
    worlds: str,
    *,
    what: str = "estimate",
    landmarks: Mapping[str, float] | None = None,
    **options: Any,
) -> None:
    """Fail unless `estimates`, one from each world, average `truth`.

        expect_unbiased(estimates, effect, sd=0.2, worlds="with a confounder")

    `sd` is the spread of a right answer's estimates. `landmarks` names rival values to mark in
    the picture. Other options are as for `expect_within_error`.
    """
    outline = truth + sd * _bell()
    label = what.replace("`", "")
    picture = histogram(estimates, label, expected=outline, truth=truth, landmarks=landmarks)
    opening = f"In {len(estimates):,} worlds {worlds}, your average {what}"
    expect_mean(estimates, truth, opening, sd=sd, picture=picture, **options)


def expect_coverage(errors: Array, ses: Array, worlds: str, **options: Any) -> None:
    """Fail unless 95% of the intervals, estimate ± 1.96 standard errors, hold the truth.

        expect_coverage(estimates - effect, ses, "whose noise grows with |x|", slack=0.02)

    Options are as for `expect_rate`, where `slack` allows for a right formula's shortfall.
    """
    if np.all(ses > 0):
        label = "(estimate − truth) / standard error"
        options["picture"] = histogram(errors / ses, label, expected=_bell())
    opening = f"In worlds {worlds}, the coverage of your 95% intervals"
    try:
        expect_rate(np.abs(errors) <= 1.96 * ses, 0.95, opening, **options)
    except NotYet as failure:
        failure.seen += (
            f" Your standard error averages {show(ses.mean(), 2)}, while the estimate really "
            f"misses by about {show(np.sqrt(np.mean(errors**2)), 2)}."
        )
        raise
