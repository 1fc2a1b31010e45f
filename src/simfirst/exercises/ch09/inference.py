"""Clustered standard errors."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from statsmodels.regression.linear_model import OLS

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Routine,
    Steps,
    as_array,
    case,
    diagnosed,
    expect_close,
    expect_coverage,
    illustrated_by,
    passes,
)
from simfirst.exercises.ch09 import chapter
from simfirst.exercises.ch09.worlds import N_SHOWN, N_WORLDS, indicators, ranks

CLUSTERED = Routine(
    'a library\'s clustered standard errors (such as `cov_type="cluster"`)',
    *(
        "statsmodels.stats.sandwich_covariance.*",
        "statsmodels.*.generalized_estimating_equations.*",
    ),
    "linearmodels.*.cov_cluster",
)
ONE_EACH = "Return one number for each column of `X`, which already holds the constant."


def _coverage(answer: Answer, rng: Generator, n_worlds: int) -> str:
    cluster = np.repeat(np.arange(40), 6)
    X = np.column_stack([np.ones(240), cluster % 2])
    worlds = rng.normal(size=(n_worlds, 40))[:, cluster] + rng.normal(0, 0.5, size=(n_worlds, 240))
    ses = np.array([as_array(r, (2,))[1] for r in answer.each((X, y, cluster) for y in worlds)])
    slopes, kind = (
        np.polyfit(X[:, 1], worlds.T, 1)[0],
        "where 40 states each share a shock and a law",
    )
    expect_coverage(slopes, ses, kind, slack=0.01)
    covered = np.mean(np.abs(slopes) <= 1.96 * ses)
    return f"In {n_worlds} worlds {kind}, {covered:.0%} of your 95% intervals cover the truth."


def _mistakes(X: Array, y: Array, cluster: Array, clustered: Any) -> Iterator[Mistake]:
    (n, k), G, truth = X.shape, len(np.unique(cluster)), clustered.bse
    fit = OLS(y, X).fit()
    factor = G / (G - 1) * (n - 1) / (n - k)
    factors = (1, G / (G - 1), (n - 1) / (n - k), n / (n - k), G / (G - 1) * n / (n - k))
    classical = "Those are classical, unclustered errors: `cluster` plays no part."
    yield Mistake(fit.bse, classical, name="classical")
    for other in (factor, *factors):
        yield Mistake(
            fit.HC0_se * np.sqrt(other),
            "Those are unclustered robust errors, which take every row as independent. Add up "
            "within each cluster first, and multiply afterwards.",
            name="unclustered",
        )
    off = "Only the factor in front is off. It has two parts, and multiplies the variance."
    for other in (*factors, factor**2, factor * (n - k) / (n - k - 1)):
        yield Mistake(truth * np.sqrt(other / factor), off, 2, name="factor")
    counted = "G should count the different labels, which need not be 0, 1, 2 and so on."
    for count in (cluster.max(), cluster.max() + 1):
        other = count / (count - 1) * (G - 1) / G
        yield Mistake(truth * np.sqrt(other), counted, 2, name="largest-label-as-g")
    yield Mistake(truth**2, "Those are variances. Take their roots.", 1, name="variances")
    inverse, filling = fit.normalized_cov_params, X.T @ X @ clustered.cov_params() @ X.T @ X
    entrywise = "You multiply the three matrices entry by entry. Use `@`, not `*`."
    yield Mistake(np.diag(inverse) * np.sqrt(np.diag(filling)), entrywise, 1, name="entrywise")
    for bread in (inverse.sum(axis=1), np.linalg.norm(inverse, axis=1)):
        yield Mistake(
            np.abs(bread) * np.sqrt(np.trace(filling)),
            "Each cluster gives you one number, where it should give a k by k matrix. For a "
            "vector, `s @ s.T` is the inner product: use `np.outer`.",
            1,
            name="inner-product",
        )
    last = cluster == cluster.max()
    alone = "Only the last cluster counts in your result. Do you add to the sum, or replace it?"
    value = np.sqrt(factor) * np.abs(inverse @ X[last].T @ fit.resid[last])
    yield Mistake(value, alone, 1, name="last-cluster-only")
    members = indicators(cluster).T
    totals = np.sqrt(factor) * (members @ X @ inverse).T * (members @ fit.resid)
    for divisor in (1, members.sum(axis=1), members.sum(axis=1) ** 2):
        yield Mistake(
            np.linalg.norm(totals / divisor, axis=1),
            "You combine a cluster's rows of `X` and its residuals separately, and then multiply. "
            "Multiply each row by its own residual first, and then add up.",
            name="sums-multiplied",
        )
    yield Mistake(
        0,
        "Your errors are 0. A regression's residuals times `X` always sum to 0 over its own "
        "rows. Do you fit each cluster separately? Or do you add up all the clusters' vectors "
        "before you take the outer product?",
        name="all-zero",
    )

    def from_sums(values: Array, weights: Array = members) -> Array:
        return np.asarray(np.sqrt(factor) * np.linalg.norm(weights * values @ X @ inverse, axis=0))

    means = "You average over each cluster's rows. Add them up."
    shares = members / members.sum(axis=1, keepdims=True)
    yield Mistake(from_sums(fit.resid, shares), means, name="cluster-means")
    for values, what in [
        (y, "`y` itself"),
        (y - y.mean(), "`y` minus its mean"),
        (fit.fittedvalues, "the fitted values"),
        (fit.resid**2, "the squared residuals"),
    ]:
        other = f"You multiply the rows of `X` by {what}. Use the residuals as they are."
        yield Mistake(from_sums(values), other, name="not-the-residuals")


def _expect_errors(answer: Answer, X: Array, y: Array, cluster: Array) -> None:
    (n, k), fit = X.shape, OLS(y, X).fit(cov_type="cluster", cov_kwds={"groups": ranks(cluster)})
    with case(f"With {n} rows, {k} column(s) and {len(set(cluster))} clusters"):
        expect_close(
            answer.array(X, y, cluster, shape=(k,), hint=ONE_EACH),
            fit.bse,
            mistakes=_mistakes(X, y, cluster, fit),
            otherwise="Are the residuals from one regression on all the rows? Does each cluster "
            "give one vector of k sums, not means? Is the inverse on both sides?",
            rtol=2e-4,
        )


def _expect_clusters(
    answer: Answer, rng: Generator, n_clusters: int, k: int, integers: bool
) -> None:
    index = rng.permutation(
        np.repeat(np.arange(n_clusters), np.resize([3, 1, 6, 2, 4], n_clusters))
    )
    cluster = (10 + rng.choice(80, n_clusters, replace=False))[index]
    shocks = rng.normal(size=(n_clusters, k))[index] + rng.normal(size=(len(index), k))
    X = np.column_stack([np.ones(len(index)), 1 + shocks[:, 1:]]).round(2)
    y = (X @ rng.uniform(1, 3, k) + 2 * shocks[:, 0]).round(2)
    if integers:  # Counts and dummy variables arrive as arrays of integers.
        X, y = X.round().astype(int), y.round().astype(int)
    rows, is_right = np.argsort(cluster), partial(passes, _expect_errors, answer)
    with (
        diagnosed(
            "Your code is right only when each cluster's rows are neighbours. They need not be.",
            name="sorted-rows-only",
            when=lambda _: is_right(X[rows], y[rows], cluster[rows]),
        ),
        diagnosed(
            "Your code is right only when the labels are 0, 1, 2 and so on. They may be any "
            "integers: use the labels that occur.",
            name="consecutive-labels",
            when=lambda failure: (
                all(suspect.name == "all-zero" for suspect in failure.suspects)
                and is_right(X, y, index)
            ),
        ),
        diagnosed(
            "Your code is right for floats, but not when `X` and `y` hold integers. Do you store "
            "fractions in an array that is made like one of them?",
            name="integer-arrays",
            when=lambda _: integers and is_right(1.0 * X, 1.0 * y, cluster),
            credit=2,
        ),
    ):
        _expect_errors(answer, X, y, cluster)


@chapter.exercise(points=3, banned=[CLUSTERED])
def check_clustered_se(answer: Answer, rng: Generator) -> Steps:
    with illustrated_by(partial(_coverage, answer, rng, N_SHOWN)):
        for design in [(6, 3, False), (9, 2, False), (25, 5, True), (5, 1, False)]:
            _expect_clusters(answer, rng, *design)
    yield Earned(3, _coverage(answer, rng, N_WORLDS))
