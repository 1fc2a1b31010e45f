"""The average effect, without covariates and with them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats
from statsmodels.regression.linear_model import OLS

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch03c import chapter


def _lottery(rng: Generator, n_treated: int, n_control: int, kind: type) -> Array:
    return rng.permutation(np.repeat([1, 0], [n_treated, n_control])).astype(kind)


def _setting(d: Array) -> str:
    kind = "booleans" if d.dtype == bool else "integers"
    return f"With {d.sum()} treated and {len(d) - d.sum()} controls, and {kind} in `d`"


def _regression(y: Array, *columns: Array) -> Any:
    return OLS(y.astype(float), np.column_stack([np.ones(len(y)), *columns])).fit()


def _sign_mistake(effect: float, turned: str) -> Mistake:
    """A negative effect is tried only once a positive one has come out right."""
    if effect > 0:
        return Mistake(-effect, turned, name="control-minus-treated")
    size = "The effect is negative here, and you return its size. Do you take an absolute value?"
    return Mistake(-effect, size, name="sign-lost")


def _estimate_mistakes(y: Array, d: Array, fit: Any) -> Iterator[Mistake]:
    effect, signed = fit.params[1], np.where(d, 1.0, -1.0) * y
    yield _sign_mistake(effect, "Subtract the controls from the treated.")
    yield Mistake(fit.HC2_se[1], "The estimate comes first, and then `se`.", name="se-first")
    everyone = "You compare the treated with everybody. Compare them with the controls."
    yield Mistake(effect * (1 - d.mean()), everyone, name="against-everybody")
    rows = "You divide each arm's sum by the number of all the rows. Each arm has its own size."
    yield Mistake(signed.mean(), rows, name="over-all-rows")
    if d.dtype != bool:
        mask = "`y[d]` reads integers as row numbers, not as a mask. Compare `d` with 1 or 0 first."
        for others in (~d, 1 - d, d == 0):
            yield Mistake(y[d].mean() - y[others].mean(), mask, name="integers-as-mask")


def _se_mistakes(y: Array, d: Array, fit: Any) -> Iterator[Mistake]:
    arms = [y[d == arm].astype(float) for arm in (1, 0)]
    ses, sizes = np.array([stats.sem(arm) for arm in arms]), np.array([len(arm) for arm in arms])
    pooled = "That pools the two arms' variances, as a classical SE does. Keep them apart."
    yield Mistake(fit.bse[1], pooled, name="pooled-variance")
    divisor = "Your variances divide by n. A sample variance divides by n − 1: see `ddof`."
    yield Mistake(fit.HC0_se[1], divisor, 0.5, name="divisor-n")
    near = "That is HC1, which equals this formula only when the arms are equally large."
    yield Mistake(fit.HC1_se[1], near, 0.5, name="hc1")
    yield Mistake(fit.HC2_se[1] ** 2, "That is the variance. Take its root.", name="variance")
    added = "You add the arms' standard errors. It is their variances that add."
    yield Mistake(ses.sum(), added, name="errors-added")
    unsquared = "You have each arm's SD where its variance belongs."
    yield Mistake(np.sqrt(np.sum(ses / np.sqrt(sizes))), unsquared, name="sd-not-squared")
    total = "You divide each variance by the number of all the rows. Use its own arm's size."
    yield Mistake(np.sqrt(ses**2 @ sizes / len(y)), total, name="total-size")
    crossed = "You divide each arm's variance by the other arm's size."
    yield Mistake(np.sqrt(ses**2 @ (sizes / sizes[::-1])), crossed, name="sizes-crossed")
    again = "You divide by each arm's size minus 1. The 1 comes off only inside the variance."
    yield Mistake(np.sqrt(ses**2 @ (sizes / (sizes - 1))), again, name="minus-one-twice")
    undivided = "You add the arms' variances as they are. Each is divided by its arm's size first."
    yield Mistake(np.sqrt(ses**2 @ sizes), undivided, name="no-sizes")
    overall = "You use the variance of all of `y`. Each arm has a variance of its own."
    for ddof in (0, 1):
        yield Mistake(
            y.std(ddof=ddof) * np.sqrt(np.sum(1 / sizes)), overall, name="variance-of-all"
        )


@chapter.exercise(points=2)
def check_difference_in_means(answer: Answer, rng: Generator) -> Steps:
    results = []
    for n_treated, n_control, kind, outcome, effect in [
        (3, 7, int, float, 25),
        (9, 4, bool, float, 25),
        (6, 6, int, int, 25),
        (60, 140, int, bool, 25),
        (8, 5, int, float, -35),
    ]:
        d = _lottery(rng, n_treated, n_control, kind)
        scores = rng.normal(50 + effect * d, 4 + 8 * d).round(1)
        y: Array = scores > 55 if outcome is bool else scores.astype(outcome)
        fit = _regression(y, d)
        with case(_setting(d), otherwise="Is each mean taken over the rows of one arm?"):
            estimate, se = answer.numbers(y, d, names=("estimate", "se"))
            expect_close(estimate, fit.params[1], mistakes=_estimate_mistakes(y, d, fit))
        results.append((se, y, d, fit))
    yield Earned(1, "Your estimate is the treated mean minus the control mean.")
    for se, y, d, fit in results:
        with case(_setting(d), otherwise="Is each arm's variance divided by that arm's size?"):
            expect_close(se, fit.HC2_se[1], "For `se`", mistakes=_se_mistakes(y, d, fit))
    yield Earned(1, "Your standard error lets each arm have its own spread and size.")


def _adjustment_mistakes(y: Array, d: Array, X: Array, gains: Array) -> Iterator[Mistake]:
    plain = "That is the plain difference in means. Does each fit predict all rows, or its own arm?"
    yield Mistake(_regression(y, d).params[1], plain, name="not-adjusted")
    common = "That is the lesson's regression, in which both arms share their slopes. Fit two."
    yield Mistake(_regression(y, d, X).params[1], common, 0.5, name="common-slopes")
    zero = "That is the effect where every covariate is 0. Average it over the rows of `X`."
    yield Mistake(_regression(gains, X).params[0], zero, 0.5, name="effect-at-zero")
    for arm, name in enumerate(["controls", "treated"]):
        some = f"You average over only the {name}. The ATE is an average over all the rows."
        yield Mistake(gains[d == arm].mean(), some, 1, name="one-arm-only")
    slopes = [OLS(y[d == arm], X[d == arm]).fit().params for arm in (0, 1)]
    constant = "Your regressions have no intercept. `X` does not hold a constant."
    yield Mistake(X.mean(axis=0) @ (slopes[1] - slopes[0]), constant, name="no-intercept")
    same = (
        "Your effect is 0. Are both fits on the same rows? Or do you fit one "
        "model object twice? `fit` returns that same object, so the second fit replaces the first."
    )
    yield Mistake(0, same, name="same-fit-twice")
    sign = "You subtract the treated arm's predictions from the controls'. Turn it round."
    yield _sign_mistake(gains.mean(), sign)
    yield Mistake(gains.sum(), "That is the sum over the rows. We want the mean.", name="sum")
    observed = (
        "That is the gap between one arm's predictions and the observed `y`. Do you predict both "
        "outcomes, each from a fit on its own arm alone?"
    )
    for share in (d, 1 - d):
        yield Mistake(np.mean(share * gains), observed, name="against-observed")


def _expect_adjusted(answer: Answer, y: Array, X: Array, gains: Array, d: Array) -> None:
    with case(f"{_setting(d)}, for {X.shape[1]} covariate(s)"):
        expect_close(
            answer.number(y, d, X),
            gains.mean(),
            mistakes=_adjustment_mistakes(y, d, X, gains),
            otherwise="Is each regression fitted on one arm, with an intercept and every column? "
            "Does each then predict all the rows?",
            atol=1e-3,
        )


def _works_with_booleans(trial: Callable[[Array], None], d: Array, _: NotYet) -> bool:
    return passes(trial, d == 1)


@chapter.exercise(points=2, integers=[0, 2])
def check_adjusted_effect(answer: Answer, rng: Generator) -> Steps:
    for n_treated, n_control, k, kind in [(5, 8, 2, int), (12, 7, 1, bool), (40, 40, 4, int)]:
        d = _lottery(rng, n_treated, n_control, kind)
        X = rng.normal(3 + d[:, None], 2, size=(len(d), k)).round(1)
        X = X.astype(int) if k == 4 else X
        gains = rng.uniform(2, 6) + X @ rng.uniform(0.5, 2, k)
        gains *= -1 if k == 4 else 1
        y = 20 + X @ rng.uniform(1, 3, k) + d * gains
        for arm in (0, 1):  # Error terms that leave the planted planes the best fit.
            y[d == arm] += _regression(rng.normal(0, 3, len(y))[d == arm], X[d == arm]).resid
        trial = partial(_expect_adjusted, answer, y, X, gains)
        with diagnosed(
            "Your code works only if `d` holds booleans. As an index, integers are row numbers and "
            "not a mask, so compare `d` with 1 or 0 first.",
            name="integers-as-mask",
            when=partial(_works_with_booleans, trial, d),
        ):
            trial(d)
    yield Earned(2, "You find the planted ATE, although the effect varies with the covariates.")
