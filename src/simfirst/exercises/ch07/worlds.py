"""Confounded samples with instruments and controls, and the libraries' view of them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from simfirst.checks import Array


class Sample(NamedTuple):
    """The arguments of `tsls`, in its order."""

    y: Array
    d: Array
    Z: Array
    W: Array

    @property
    def sizes(self) -> tuple[int, int, int]:
        return len(self.y), self.Z.shape[1], self.W.shape[1]

    @property
    def setting(self) -> str:
        kind = " (`d` and `Z` hold integers)" if self.d.dtype.kind == "i" else ""
        return "With n = {}, m = {} and p = {}".format(*self.sizes) + kind


def signed(rng: Generator, low: float, high: float, size: int) -> Array:
    return rng.uniform(low, high, size) * rng.choice([-1, 1], size)


def small_sample(
    rng: Generator, n: int, m: int, p: int, integers: bool = False, effect: float | None = None
) -> Sample:
    """Nothing is centred, all columns are correlated, and the noise is uneven.

    With `integers`, the instruments and the treatment are indicators, as in real tables.
    """
    while True:
        columns = (rng.normal(0.5, 1, size=(n, m + p - 1)) + 0.6 * rng.normal(size=(n, 1))).round(2)
        Z, W = columns[:, :m], np.column_stack([np.ones(n), columns[:, m:]])
        if integers:
            Z = (Z > 0.8).astype(int)
        confounder = rng.normal(size=n)
        d = (Z @ signed(rng, 1.3, 2.5, m) + W @ signed(rng, 0.4, 1, p) + confounder).round(2)
        if integers:
            d = (d > np.quantile(d, 0.6)).astype(int)
        noise = 2 * confounder + rng.normal(size=n) * (0.5 + np.abs(Z[:, 0]))
        y = (effect or signed(rng, 1.5, 3, 1)) * d + W @ signed(rng, 1, 3, p) + noise
        # An answer that uses an optimiser must be able to converge in either stage.
        is_stable = max(np.linalg.cond(np.column_stack([x, W])) for x in (Z, d)) < 25
        if is_stable and ols(d, Z, W).ssr < 0.85 * ols(d, W).ssr:
            return Sample(y.round(2), d, Z, W)


def ols(outcome: Array, *regressors: Array) -> Any:
    """A statsmodels fit, with coefficients in the order of the regressors."""
    # Imported here, like linearmodels below, so that checks which need neither stay instant.
    from statsmodels.regression.linear_model import OLS

    return OLS(outcome, np.column_stack(regressors).astype(float), hasconst=True).fit()


def library_2sls(y: Array, d: Array, Z: Array, W: Array, cov_type: str = "unadjusted") -> Any:
    """A linearmodels fit, in which the treatment's coefficient is called "endog"."""
    from linearmodels.iv import IV2SLS

    return IV2SLS(y, W, d, Z).fit(cov_type=cov_type, debiased=True)
