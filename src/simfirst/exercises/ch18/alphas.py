"""One fund's alpha: plain, Jensen's, and against several factors."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from statsmodels.regression.linear_model import OLS

from simfirst.checks import (
    REGRESSIONS,
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch18 import chapter

# Loose enough for an optimiser or single precision, and far tighter than any known mistake.
TOLERANCE: dict[str, Any] = {"rtol": 2e-4, "atol": 2e-4}
YEARLY = "That is for a year. Leave it as a monthly figure."
ZERO = "Your alpha is 0. Do you return the mean of the residuals? We want the intercept."


def _regress(y: Array, X: Array) -> Any:
    return OLS(y, np.column_stack([np.ones(len(y)), X])).fit()


def _returns(rng: Generator, n: int) -> Array:
    """Fund, market and safe rate. The safe rate moves a lot, so that leaving it out shows."""
    safe = rng.uniform(0.2, 3, n)
    swings = rng.normal(size=n)
    premium = rng.uniform(1, 2) + 4 * (swings - swings.mean()) / swings.std()
    excess = rng.uniform(0.5, 1) + rng.uniform(1.4, 1.9) * premium + rng.normal(0, 3, n)
    return np.round([safe + excess, safe + premium, safe], 2)


def _plain_mistakes(fund: Array, market: Array, safe: Array, line: Array) -> Iterator[Mistake]:
    lead = fund.mean() - market.mean()
    order = "That is the market minus the fund. Turn it round."
    yield Mistake(-lead, order, name="market-minus-fund")
    yield Mistake(lead * len(fund), "That is the total. We want the monthly mean.", name="total")
    yield Mistake(lead * 12, YEARLY, name="plain-yearly")
    alone = "You take the safe rate off only one of the two. It cancels from their difference."
    for sign in (1, -1):
        yield Mistake(lead + sign * safe.mean(), alone, name="safe-rate-off-one-side")
    over = "That is the lead over the safe rate. We want the lead over the market."
    yield Mistake(fund.mean() - safe.mean(), over, name="lead-over-safe-rate")
    yield Mistake(line[0], "That is Jensen's alpha. `plain` comes first.", name="jensen-first")


def _beta_mistakes(fund: Array, market: Array, safe: Array, line: Array) -> Iterator[Mistake]:
    y, x, n = fund - safe, market - safe, len(fund)
    yield Mistake(
        _regress(fund, market).params[1],
        "That is the slope of the raw returns. Take each month's own rate of safe lending off "
        "both: taking off its mean does nothing to a slope.",
        name="raw-returns",
    )
    too = "Take the safe rate off the market's return too."
    yield Mistake(_regress(y, market).params[1], too, name="raw-market")
    too = "Take the safe rate off the fund's return too."
    yield Mistake(_regress(fund, x).params[1], too, name="raw-fund")
    for ratio in (y.std() / x.std(), fund.std() / market.std()):
        yield Mistake(
            ratio,
            "That is the ratio of two volatilities, and beta is not volatility: it counts only "
            "the swings that the fund shares with the market.",
            name="volatility",
        )
    r = "That is the correlation. Beta is a slope."
    yield Mistake(np.corrcoef(x, y)[0, 1], r, name="correlation")
    back = "That is the slope of the market on the fund. Beta divides by the market's variance."
    yield Mistake(_regress(x, y).params[1], back, name="market-on-fund")
    for power in (1, -1):
        ddof = (
            "Your covariance and your variance have different divisors. By default `np.cov` "
            "divides by n − 1 and `np.var` by n. Give them the same `ddof`."
        )
        yield Mistake(line[1] * (n / (n - 1)) ** power, ddof, name="two-divisors")
        root = "You divide by the market's standard deviation. Divide by its variance."
        for ddof_of_sd in (0, 1):
            scale = x.var(ddof=int(power > 0)) / x.std(ddof=ddof_of_sd)
            yield Mistake(line[1] * scale, root, name="divided-by-sd")
    undivided = "That is the covariance. Divide it by the market's variance."
    for ddof_of_cov in (0, 1):
        yield Mistake(line[1] * x.var(ddof=ddof_of_cov), undivided, name="covariance")
    zero = "Your line is forced through zero. It needs a constant."
    yield Mistake(x @ y / (x @ x), zero, name="through-zero")
    order = "That is the intercept. The order is `(plain, jensen, beta)`."
    yield Mistake(line[0], order, name="intercept-for-beta")


def _jensen_mistakes(fund: Array, market: Array, safe: Array, line: Array) -> Iterator[Mistake]:
    (alpha, beta), rate = line, safe.mean()
    raw = "Your beta comes from excess returns, but your alpha from raw ones."
    yield Mistake(alpha + (1 - beta) * rate, raw, name="raw-means")
    yield Mistake(alpha + rate, "The safe rate is still in the fund's mean.", name="raw-fund-mean")
    still = "The safe rate is still in the market's mean."
    yield Mistake(alpha - beta * rate, still, name="raw-market-mean")
    plain = "That is plain alpha, which takes beta as 1."
    yield Mistake(fund.mean() - market.mean(), plain, name="plain-for-jensen")
    added = "You add the reward for beta. Subtract it from the fund's mean excess return."
    yield Mistake(alpha + 2 * beta * (market.mean() - rate), added, name="reward-added")
    yield Mistake(0, ZERO, name="mean-residual")


@chapter.exercise(points=2, banned=REGRESSIONS)
def check_two_alphas(answer: Answer, rng: Generator) -> Steps:
    worlds = [_returns(rng, n) for n in (7, 30, 120)]
    fund, market, safe = worlds[1]
    worlds.append(np.array([2 * safe - fund, market, safe]))  # A fund that bets against the market.
    results = [answer.numbers(*world, names=("plain", "jensen", "beta")) for world in worlds]
    lines = [_regress(fund - safe, market - safe).params for fund, market, safe in worlds]

    def expect(at: int, name: str, truths: list[float], mistakes: Any, otherwise: str) -> None:
        for world, line, seen, truth in zip(worlds, lines, results, truths):
            setting, known = f"For `{name}`, over {world.shape[1]} months", mistakes(*world, line)
            expect_close(seen[at], truth, setting, mistakes=known, otherwise=otherwise, **TOLERANCE)

    leads = [fund.mean() - market.mean() for fund, market, _ in worlds]
    expect(0, "plain", leads, _plain_mistakes, "Do you compare two means, with no regression?")
    yield Earned(0.5, "Your plain alpha is the fund's mean lead over the market.")
    question = "Is it the slope of the fund's excess return on the market's?"
    expect(2, "beta", [line[1] for line in lines], _beta_mistakes, question)
    yield Earned(0.5, "Your beta is the slope on the market's excess return.")
    question = "Is it the height of the fitted line where the market's excess return is zero?"
    expect(1, "jensen", [line[0] for line in lines], _jensen_mistakes, question)
    yield Earned(1, "Your Jensen's alpha is the intercept.")


def _factor_world(rng: Generator, n: int, k: int) -> tuple[Array, Array]:
    """Correlated factors with large means, and noise that grows with the first one's swings."""
    swings = rng.normal(size=(n, k)) + 0.6 * rng.normal(size=(n, 1))
    X = (2 * swings + rng.uniform(1, 2, k)).round(2)
    noise = rng.normal(size=n) * (0.5 + np.abs(swings[:, 0]))
    return ((-1) ** k * rng.uniform(1, 2) + X @ rng.uniform(0.4, 1.3, k) + noise).round(2), X


def _alpha_mistakes(y: Array, X: Array, fit: Any) -> Iterator[Mistake]:
    through_zero = OLS(y, X).fit()
    constant = "`X` has no constant, and without one the regression has no intercept. Add it."
    yield Mistake(through_zero.params[0], f"That is a slope. {constant}", name="no-constant")
    absorbed = f"Your slopes have absorbed part of alpha. {constant}"
    yield Mistake(through_zero.resid.mean(), absorbed, name="residual-without-constant")
    mean = "That is the mean excess return, with the factors' reward still in it."
    yield Mistake(y.mean(), mean, name="mean-return")
    yield Mistake(0, ZERO, name="mean-residual")
    alone = [_regress(y, factor).params for factor in X.T]
    yield Mistake(alone[0][0], "You use only the first factor.", name="first-factor-only")
    yield Mistake(
        y.mean() - X.mean(axis=0) @ [line[1] for line in alone],
        "You find each beta on its own. The factors are correlated: fit them together.",
        name="betas-fitted-apart",
    )
    for beta in fit.params[1:]:
        yield Mistake(beta, "That is a beta. Which column is your constant?", name="beta-for-alpha")
    yield Mistake(
        fit.HC1_se[0], "That is the standard error. `alpha` comes first.", name="se-first"
    )


def _se_mistakes(y: Array, X: Array, fit: Any) -> Iterator[Mistake]:
    n, k = X.shape
    classical = "That is the classical standard error. We want the robust one."
    yield Mistake(fit.bse[0], classical, 0.5, name="classical")
    for times in (1, n / (n - k), n / (n - 1), n / (n - k - 2), (n / (n - k - 1)) ** 2):
        yield Mistake(
            fit.HC0_se[0] * np.sqrt(times),
            "Only the factor is off. HC1 multiplies the variance by n/(n − k − 1), where k counts "
            "the factors: the constant is a coefficient too.",
            1,
            name="factor",
        )
    yield Mistake(fit.HC1_se[0] ** 2, "That is the variance. Take its root.", 0.5, name="variance")
    for spread in (*(fit.resid.std(ddof=ddof) for ddof in (0, 1, k + 1)), y.std(), y.std(ddof=1)):
        yield Mistake(
            spread / np.sqrt(n),
            "That is the standard error of a mean. The betas are estimated too, and their errors "
            "move the intercept.",
            name="se-of-a-mean",
        )
    for se in fit.HC1_se[1:]:
        yield Mistake(se, "That belongs to a beta, not to the intercept.", name="se-of-a-beta")
    yield Mistake(
        OLS(fit.resid, X).fit().HC0_se[0] * np.sqrt(n / (n - k - 1)),
        "You build the sandwich from `X`. Build it from Z, which holds the constant too.",
        name="sandwich-without-constant",
    )
    gram = np.linalg.inv(fit.normalized_cov_params)
    yield Mistake(
        fit.normalized_cov_params[0, 0] * np.sqrt(gram[0] @ fit.cov_HC1 @ gram[0]),
        "You multiply the sandwich's three matrices entry by entry. Use `@`, not `*`.",
        name="entrywise-sandwich",
    )
    twice = (
        "Your variance is n times too small. Do you average in the sandwich's middle, or divide by "
        "√n at the end? The formula already allows for the number of months."
    )
    yield Mistake(fit.HC1_se[0] / np.sqrt(n), twice, name="n-twice")
    weights = fit.model.exog @ fit.normalized_cov_params[0] * np.sqrt(n / (n - k - 1))
    for power, times in [(0.5, "its residual's size"), (2, "the fourth power of its residual")]:
        other = f"In your sandwich each row counts by {times}. It should count by the square."
        yield Mistake(np.linalg.norm(weights * np.abs(fit.resid) ** power), other, name="power")
    yield Mistake(
        0,
        "Your `se` is 0. Do you add up over the rows before you square? Z'e is always 0.",
        name="summed-before-squaring",
    )


def _moves_with_alpha(answer: Answer, y: Array, X: Array, se: float, failure: NotYet) -> bool:
    if failure.suspects:
        return False
    return not agrees(answer.numbers(y + 5, X, names=("alpha", "se"))[1], se, 1e-3)


def _unshrunk(answer: Answer, y: Array, X: Array) -> AbstractContextManager[None]:
    """Half a sandwich can be negative, and its root NaN, but not once the factors are centred."""

    def control() -> None:
        se = answer.numbers(y, X - X.mean(axis=0), names=("alpha", "se"))[1]
        expect_close(se, np.sqrt(_regress(y, X).scale))

    return diagnosed(
        "With factors whose means are 0, your `se` is the SD of the residuals, which more months "
        "would not shrink. Is the inverse of Z'Z on both sides of your sandwich?",
        name="half-a-sandwich",
        when=lambda failure: not failure.suspects and passes(control),
    )


@chapter.exercise(points=3, banned=REGRESSIONS)
def check_factor_alpha(answer: Answer, rng: Generator) -> Steps:
    results = []
    for n, k in [(9, 2), (12, 1), (30, 4), (120, 3)]:
        y, X = _factor_world(rng, n, k)
        fit, setting = _regress(y, X), f"with {n} months and {k} factor(s)"
        with _unshrunk(answer, y, X):
            alpha, se = answer.numbers(y, X, names=("alpha", "se"))
        expect_close(
            alpha,
            fit.params[0],
            f"For `alpha`, {setting}",
            mistakes=_alpha_mistakes(y, X, fit),
            otherwise="Do you regress `y` on a constant and all the factors at once?",
            **TOLERANCE,
        )
        results.append((se, fit, setting, y, X))
    yield Earned(1, "Your alpha is the intercept, for any number of factors.")
    for se, fit, setting, y, X in results:
        with (
            _unshrunk(answer, y, X),
            diagnosed(
                "Your `se` changes when `y` moves by a constant, which leaves the residuals as "
                "they are. Is your residual `y` minus the whole fit, alpha included?",
                name="not-the-residuals",
                when=partial(_moves_with_alpha, answer, y, X, se),
            ),
        ):
            expect_close(
                se,
                fit.HC1_se[0],
                f"For `se`, {setting}",
                mistakes=_se_mistakes(y, X, fit),
                otherwise="Is the inverse of Z'Z on both sides? In the middle, is each row "
                "weighted by its own residual, squared once?",
                rtol=5e-4,
            )
    yield Earned(2, "Its standard error is HC1, in short records too.")
