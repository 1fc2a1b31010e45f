"""Questions about several coefficients: one combination of them, and the F test."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import linalg, stats
from statsmodels.regression.linear_model import OLS

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Routine,
    Steps,
    as_number,
    as_numbers,
    as_parts,
    case,
    expect_close,
    expect_rate,
    illustrated_by,
)
from simfirst.exercises.ch03b import chapter

READY_MADE = Routine(
    "a ready-made test such as statsmodels' `f_test`, `wald_test`, `compare_f_test` or `anova_lm`",
    *("statsmodels.*.f_test", "statsmodels.*.wald_test", "statsmodels.*.compare_f_test"),
    *("statsmodels.*.anova_lm", "linearmodels.*.wald_test"),
)

# (rows, R, roughly the F that is planted). Few rows set the rival degrees of freedom far apart.
Design = tuple[int, list[list[float]], float]
ZEROS: list[Design] = [
    (14, [[0, 0, 1, 0, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 1]], 2.6),
    (9, [[0, 1]], 4),
    (300, [[0, 0, 0, 1, 0, 0], [0, 1, 0, 0, 0, 0]], 0.4),
    (60, [[0, 1, 0], [0, 0, 1]], 300),
]
OTHERS: list[Design] = [
    (12, [[0, 1, -1]], 3),
    (12, [[1, 2, 3]], 3),
    (40, [[0, 1, -1, 0, 0], [0, 0, 1, -1, 0], [0, 0.5, 0, 2, -1.5]], 2),
    (25, [[1.0, 0, 0, 0], [0, 0, 1, 1]], 3),
    (11, [[1, 0, 0], [0, 1, 0], [1, 1, -2]], 2.5),
]
IN_INTEGERS = (25, 60)  # The samples with this many rows.


def _columns(rng: Generator, n: int, k: int) -> Array:
    """A constant, and correlated regressors that are not centred."""
    while True:
        x = rng.normal(size=(n, k - 1)) + rng.normal(size=(n, 1)) + 0.6
        X = np.column_stack([np.ones(n), x]).round(2)
        if np.linalg.cond(X) < 12:  # An answer that uses an optimiser must be able to converge.
            return X


def _se_mistakes(fit: Any, r: Array, truth: float) -> Iterator[Mistake]:
    apart = np.linalg.norm(r * fit.bse)
    alone = "You use only the diagonal of `V`. The estimates have covariances too."
    yield Mistake(apart, alone, name="no-covariance")
    once = "You count each covariance once. `V` holds it twice, above and below the diagonal."
    yield Mistake(np.sqrt((truth**2 + apart**2) / 2), once, name="covariance-once")
    twice = "You double the covariances. A sum over all of `V` already meets each of them twice."
    yield Mistake(np.sqrt(abs(2 * truth**2 - apart**2)), twice, name="covariance-doubled")
    count = "You divide by the root of the number of coefficients. `V` needs no such step."
    yield Mistake(truth / np.sqrt(len(r)), count, name="over-root-k")
    yield Mistake(truth**2, "That is the variance. Take its root.", 0.5, name="variance")
    for total in (r @ fit.bse, np.abs(r) @ fit.bse):
        added = "You add up standard errors. It is variances and covariances that add up."
        yield Mistake(total, added, name="adds-standard-errors")
    signs = "You lose the signs of the weights. They decide whether a covariance adds or subtracts."
    yield Mistake(fit.t_test(np.abs(r)).sd.item(), signs, name="signs-lost")


@chapter.exercise(points=2)
def check_linear_combination(answer: Answer, rng: Generator) -> Steps:
    trials = []
    for weights in ([0, 2, -3], [0, 1, 0, 12], [1, 0.5, -2.5, 0, 1.5], [0, -1], [3]):
        r = np.array(weights)
        X = _columns(rng, 15, len(r))
        fit = OLS(X @ rng.uniform(1, 3, len(r)) + rng.normal(size=15), X).fit()
        with case(f"With the weights {weights}"):
            estimate, se = as_parts(answer(fit.params, fit.cov_params(), r), "estimate", "se")
            truth = fit.t_test(r)
            order = Mistake(truth.sd.item(), "The estimate comes first.", name="swapped")
            expect_close(
                as_number(estimate, "`estimate`"),
                truth.effect.item(),
                "for `estimate`",
                mistakes=[order],
                otherwise="Is each coefficient multiplied by its own weight, before you add?",
            )
        trials.append((fit, r, se, truth.sd.item()))
    yield Earned(0.5, "Your estimate is the weighted sum of the coefficients.")

    for fit, r, se, sd in trials:
        with case(f"With the weights {r.tolist()}"):
            expect_close(
                as_number(se, "`se`"),
                sd,
                "for `se`",
                mistakes=_se_mistakes(fit, r, sd),
                otherwise="Is each entry of `V` multiplied by the weights of its row and column?",
            )
    yield Earned(1.5, "Your standard error allows for the covariances.")


def _world(rng: Generator, n: int, R: Array, f: float) -> tuple[Array, Array]:
    """Heteroskedastic, so that a robust test differs."""
    X, is_whole = _columns(rng, n, R.shape[1]), n in IN_INTEGERS
    if is_whole:
        X = np.column_stack([X[:, 0], 3 * X[:, 1:]]).round().astype(int)
    noise = OLS(3 * rng.normal(size=n) * (0.4 + np.abs(X[:, 1])), X).fit()
    allowed = X @ linalg.null_space(R)
    y = allowed @ rng.uniform(2, 5, size=allowed.shape[1]) + noise.resid
    y += noise.fittedvalues * np.sqrt(f * rng.uniform(0.8, 1.2) / noise.f_test(R).fvalue)
    return X, y.round().astype(int) if is_whole else y.round(2)


def _rival_freedoms(n: int, k: int, q: int) -> dict[str, int]:
    near = {"n − k − 1": n - k - 1, "n − k + 1": n - k + 1, "n − k + q": n - k + q}
    return {"n": n, "n − 1": n - 1, "n − q": n - q} | near


def _f_mistakes(fit: Any, R: Array, f: float, p: float) -> Iterator[Mistake]:
    n, (q, k) = int(fit.nobs), R.shape
    yield Mistake(p, "That is the p-value. `f` comes first.", 1, name="swapped")
    yield Mistake(q * f, "That is the Wald statistic. Divide it by q.", 1, name="not-divided-by-q")
    for count in (k, k - 1):
        rows = f"You divide by {count}, but q is the number of rows of `R`."
        yield Mistake(f * q / count, rows, 0.5, name="q-miscounted")
    for label, freedom in _rival_freedoms(n, k, q).items():
        divisor = f"Your s² divides by {freedom}, which here is {label}. It should be n − k."
        yield Mistake(f * freedom / (n - k), divisor, 1, name="divisor-of-s2")
    for scale in (fit.scale, np.sqrt(fit.scale), 1 / (n - k)):
        power = "Your statistic is right except for s², which is SSR/(n − k) and is used once."
        yield Mistake(f * scale, power, name="s2-misused")
    for V in (fit.cov_HC0, fit.cov_HC1, fit.cov_HC2, fit.cov_HC3):
        robust = "That is a robust test. This exercise asks for the classical one."
        yield Mistake(fit.f_test(R, cov_p=V).fvalue, robust, 1, name="robust")
    for freedom in (n - k, n - k + q):
        below = "Your s² comes from the restricted model. Use the residuals of the full one."
        yield Mistake(f * freedom / (n - k + q * f), below, 0.5, name="restricted-s2")
    entries = "You invert RVR′ entry by entry, as `** -1` and `1 /` do. Invert the whole matrix."
    reciprocals = 1 / fit.cov_params(r_matrix=R)
    yield Mistake(fit.f_test(R, invcov=reciprocals).fvalue, entries, name="entrywise-inverse")
    yield Mistake(fit.fvalue, "That tests all the slopes, whatever `R` says.", name="overall-f")
    squares = fit.t_test(R).tvalue.ravel() ** 2
    for combined in (squares.mean(), squares.sum()):
        apart = "You combine separate t tests, which leaves out the estimates' covariances."
        yield Mistake(combined, apart, name="separate-t-tests")
    for one in squares[[0, -1]]:
        yield Mistake(one, "You test only one row of `R`.", name="one-restriction")
    for used in (R.any(axis=0), np.unique(np.abs(R).argmax(axis=1)), np.unique(R.argmax(axis=1))):
        zeros = np.eye(k)[used]
        yield Mistake(
            fit.f_test(zeros).fvalue * len(zeros) / q,
            "You drop columns, which sets their coefficients to zero. A row of `R` may instead "
            "say that a combination of coefficients is zero.",
            0.5,
            name="drops-columns",
        )
    if np.linalg.matrix_rank(slopes := R * (np.arange(k) > 0)) == q:
        constant = "You ignore the first column of `R`. A restriction may involve the intercept."
        yield Mistake(fit.f_test(slopes).fvalue, constant, 0.5, name="constant-ignored")


def _p_mistakes(n: int, k: int, q: int, f: float, p: float) -> Iterator[Mistake]:
    for statistic in (q * f, f):
        large = "That p-value comes from a chi-square distribution. Use the F distribution."
        yield Mistake(stats.chi2.sf(statistic, q), large, name="chi-square")
    yield Mistake(1 - p, "That is the area to the left of `f`.", name="left-tail")
    height = "That is the height of the density at `f`. A p-value is an area."
    yield Mistake(stats.f.pdf(f, q, n - k), height, name="density")
    twice = "You double the tail. F is a sum of squares, so one tail already holds both directions."
    yield Mistake(2 * p, twice, name="two-tails")
    pairs = [(q, freedom) for freedom in _rival_freedoms(n, k, q).values()]
    for pair in [*pairs, (n - k, q), (k, n - k), (k - 1, n - k), (1, n - k)]:
        freedoms = f"Your p-value uses {pair[0]} and {pair[1]} degrees of freedom, not q and n − k."
        yield Mistake(stats.f.sf(f, *pair), freedoms, name="degrees-of-freedom")


def _size(answer: Answer, rng: Generator) -> None:
    X, R = _columns(rng, 8, 4), np.eye(4)[1:]
    results = answer.each((X, y, R) for y in rng.normal(size=(300, 8)))
    p_values = np.array([as_numbers(result, "f", "p_value")[1] for result in results])
    opening = "In samples of 8 rows where the restrictions are true, the share of p below 0.05"
    expect_rate(p_values < 0.05, 0.05, opening)


@chapter.exercise(points=3, banned=[READY_MADE])
def check_f_test(answer: Answer, rng: Generator) -> Steps:
    trials = []
    for designs, kind in [(ZEROS, "sets coefficients to zero"), (OTHERS, "combines coefficients")]:
        for n, rows, planted in designs:
            R = np.array(rows)
            X, y = _world(rng, n, R, planted)
            setting = f"With {n} rows{' of integers' * (n in IN_INTEGERS)} and `R = {rows}`"
            fit = OLS(y, X).fit()
            truth = fit.f_test(R)
            f, p = float(truth.fvalue), float(truth.pvalue)
            with case(setting):
                seen_f, seen_p = as_parts(answer(X, y, R), "f", "p_value")
                expect_close(
                    as_number(seen_f, "`f`"),
                    f,
                    "for `f`",
                    mistakes=_f_mistakes(fit, R, f, p),
                    otherwise="Do you invert the whole matrix between the two copies of Rb? Is "
                    "every product a matrix product? Do you use `R` as it is, and store decimals "
                    "only in arrays of floats?",
                    rtol=5e-4,
                )
            trials.append((setting, seen_p, p, _p_mistakes(n, R.shape[1], len(R), f, p)))
        yield Earned(1, f"Your `f` is right when `R` {kind}.")

    for setting, seen_p, p, mistakes in trials:
        with illustrated_by(partial(_size, answer, rng)), case(setting):
            expect_close(
                as_number(seen_p, "`p_value`"),
                p,
                "for `p_value`",
                mistakes=mistakes,
                otherwise="Is it the area to the right of `f`, under the F distribution?",
                rtol=1e-3,
            )
    yield Earned(1, "Your p-value is right, in small samples too.")
