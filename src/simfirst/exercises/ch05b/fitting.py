"""Checks of the logit: its likelihood, its coefficients and its marginal effects."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special
from statsmodels.discrete.discrete_model import Logit, Probit

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    agrees,
    as_array,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch05b import chapter
from simfirst.exercises.ch05b.common import LOGITS, design, minding_labels, outcomes

# The prompt asks for 0.0001. SciPy's default stopping rules usually reach that here, but
# in a few worlds they leave half as much again, and luck must not decide a grade.
WITHIN = 1.5e-4


def _likelihood_mistakes(b: Array, X: Array, y: Array) -> Iterator[Mistake]:
    rows = Logit(y, X).loglikeobs(b)
    loss = "That is minus the log-likelihood. Logarithms of probabilities are negative."
    yield Mistake(-rows.sum(), loss, 0.5, name="negated")
    yield Mistake(rows.mean(), "That is the mean over the rows. Return the sum.", 0.5, name="mean")
    both = "That is the log loss, which is minus the mean. Return the sum, with its own sign."
    yield Mistake(-rows.mean(), both, name="log-loss")
    product = "That is the likelihood itself. Return its logarithm."
    yield Mistake(np.exp(rows.sum()), product, name="no-logarithm")
    ones = "You count only the rows where `y` is 1. A 0 has a probability too, which is 1 − p."
    yield Mistake(rows[y == 1].sum(), ones, name="ones-only")
    log_p = special.log_expit(X @ b)
    for zeros, written in [(1 - log_p, "1 − log p"), (-log_p, "−log p")]:
        outside = f"For a 0 you add {written}, which is not log(1 − p). Subtract from 1 first."
        yield Mistake(np.where(y, log_p, zeros).sum(), outside, name="subtracted-after-logarithm")
    flipped = "You give p to the zeros and 1 − p to the ones. Is the sign inside `exp` right, and "
    flipped += "does each term go with its own value of `y`?"
    yield Mistake(Logit(y, X).loglike(-b), flipped, name="classes-swapped")
    for base in (2, 10):
        natural = f"Your logarithm has base {base}. Use the natural one."
        yield Mistake(rows.sum() / np.log(base), natural, 0.5, name="other-base")
    added = "You add up the rows' probabilities. Take each row's logarithm first, and add those."
    for total in (np.exp(rows).sum(), special.logsumexp(rows)):
        yield Mistake(total, added, name="probabilities-added")
    bare = "Your log-odds lack the intercept. `X @ b` needs every column, the constant included."
    yield Mistake(Logit(y, X).loglike(np.append(0, b[1:])), bare, name="no-intercept")


@chapter.exercise(points=2, banned=[LOGITS], integers=[1])
def check_log_likelihood(answer: Answer, rng: Generator) -> Steps:
    def trial(kind: type) -> None:
        expect_close(
            answer.number(b, X, y.astype(kind)),
            Logit(y, X).loglike(b),
            f"With {len(y)} rows",
            mistakes=_likelihood_mistakes(b, X, y),
            otherwise="Does each row add the logarithm of the probability of its own outcome?",
        )

    for n, spreads in [(6, [1]), (9, []), (30, [1, 2, 3])]:
        X = design(rng, n, spreads)
        b = rng.uniform(0.3, 0.8, X.shape[1]).round(2) * (-1) ** np.arange(X.shape[1])
        y = rng.permutation(np.arange(n) % 3 == 0).astype(int)
        with minding_labels(trial):
            trial(int)
    yield Earned(1, "Your log-likelihood is right for moderate log-odds.")

    with minding_labels(trial):
        trial(bool)

    # Here a row adds 0 if its outcome is the likely one, and otherwise minus its log-odds' size.
    sizes = rng.uniform([40, 40, 800, 800], [60, 60, 900, 900]).round(1)
    X = np.column_stack([np.ones(8), np.tile(sizes * [1, -1, 1, -1], 2)])
    y, planted = np.array([0, 1, 0, 1, 1, 0, 1, 0]), -sizes.sum()
    lost = (
        "Your code fails only for large log-odds. There `exp` overflows, or a probability "
        "rounds to exactly 0 or 1. Find the logarithm without forming the probability."
    )
    clipped = (
        "Your result is too near zero for large log-odds. Do you clip, or add a small number "
        "before the logarithm? That hides how bad a confident mistake is."
    )
    with (
        case("With log-odds of up to 900 in size"),
        diagnosed(lost, name="overflow", when=lambda failure: failure.cause is not Cause.WRONG),
        diagnosed(
            clipped, name="clipped", when=lambda f: f.cause is Cause.WRONG and planted < f.result
        ),
    ):
        expect_close(answer.number(np.array([0.0, 1.0]), X, y), planted)
    yield Earned(1, "It takes Booleans, and stays exact when a probability is nearly 0 or 1.")


def _fit(model: Any, **options: Any) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return model.fit(disp=False, **options)


def _logit_mistakes(X: Array, y: Array, b: Array, seen: Array) -> Iterator[Mistake]:
    flipped = "Every sign is reversed, so your model gives the probability of a 0."
    yield Mistake(-b, f"{flipped} Check the sign inside `exp`.", 1, name="classes-swapped")
    probit = "Those are a probit's coefficients. Use the logistic function, not the normal curve."
    yield Mistake(_fit(Probit(y, X)).params, probit, name="probit")
    line = "Those are the OLS coefficients of the linear probability model."
    yield Mistake(np.linalg.lstsq(X, y)[0], line, name="linear-probability")
    yield Mistake(np.exp(b), "Those are odds ratios. Leave out the `exp`.", 1, name="odds-ratios")
    for steps in range(1, 8):
        early = _fit(Logit(y, X), start_params=np.zeros(len(b)), maxiter=steps).params
        stop = (
            f"Those are the coefficients after step {steps} of Newton's method. Go on until "
            "nothing moves. Does your test for stopping look at the largest absolute step? Is the "
            "loop too short? Is the `return` inside it, or the line that starts `b` at zero?"
        )
        yield Mistake(early, stop, name="too-few-steps")
    signs = np.linalg.lstsq(X, 2 * y - 1)[0]
    if len(b) > 2 and (size := seen @ signs / (signs @ signs)) > 2.1:
        clipped = (
            "Your coefficients are those of OLS on two values, one for each outcome. Do you take "
            "the log-odds of a clipped `y`, and not maximise the log-likelihood? Or do you repeat "
            "Newton's first step, with probabilities that are never updated?"
        )
        yield Mistake(size * signs, clipped, name="ols-on-log-odds")
    means, sds = X[:, 1:].mean(axis=0), X[:, 1:].std(axis=0)
    for intercept, slopes in [(b[0] + means @ b[1:], b[1:] * s) for s in (1, sds)]:
        units = "Your coefficients suit centred or standardised columns. Convert them all back."
        yield Mistake(np.append(intercept, slopes), units, name="not-converted-back")
    # The squared error may have several minima, or fall for ever, so ask whether it is flat here.
    p, best = special.expit(X @ seen), special.expit(X @ b)
    is_flat = agrees((y - p) * p * (1 - p) @ X, 0, atol=5e-3)
    if is_flat and np.sum((y - p) ** 2) < np.sum((y - best) ** 2):
        loss = "You minimise the squared errors of the probabilities. Maximise the log-likelihood."
        yield Mistake(seen, loss, name="squared-error")
    elif abs(seen).max() > 100:
        away = "Your coefficients are huge. Do you go downhill on the log-likelihood? A minimiser "
        away += "needs minus it, and each step has to go uphill, from new probabilities."
        yield Mistake(seen, away, name="runs-away")


def _is_penalised(X: Array, y: Array, seen: Array) -> bool:
    """At the top of a penalised likelihood, the gradient is one multiple of every slope."""
    if len(seen) < 3 or not seen.all():
        return False
    first, *prices = Logit(y, X).score(seen) / seen
    fits_intercept = min(abs(first), abs(first - prices[0])) < 0.02 * prices[0]
    return bool(fits_intercept and agrees(prices, prices[0], rtol=0.02))


def _expect_logit(answer: Answer, X: Array, y: Array, question: str) -> None:
    b = _fit(Logit(y.astype(int), X)).params
    extra = Mistake((len(b) + 1,), "`X` holds its constant already.", name="second-constant")
    seen = as_array(answer(X, y), b.shape, mistakes=[extra])
    penalty = "You maximise the log-likelihood minus an L2 penalty. Use no penalty."
    try:
        with diagnosed(penalty, name="penalised", when=lambda _: _is_penalised(X, y * 1, seen)):
            mistakes = _logit_mistakes(X, y * 1, b, seen)
            expect_close(seen, b, mistakes=mistakes, otherwise=question, rtol=0, atol=WITHIN)
    except NotYet as failure:
        failure.by_chance |= agrees(seen, b, rtol=0, atol=2 * WITHIN)
        raise


@chapter.exercise(points=3, banned=[LOGITS])
def check_logit(answer: Answer, rng: Generator) -> Steps:
    def expect(X: Array, rough: list[float], setting: str, question: str, kind: type = int) -> None:
        def trial(kind: type, X: Array = X) -> None:
            _expect_logit(answer, X, y.astype(kind), question)

        y = outcomes(rng, X @ (rough * rng.uniform(0.9, 1.1, len(rough))))
        cut = "Your code is right when `X` holds floats, but not integers. Make your `b` of floats."
        with (
            case(setting),
            diagnosed(cut, name="integer-columns", when=lambda _: passes(trial, kind, X * 1.0)),
            minding_labels(trial),
        ):
            trial(kind)

    top = "Do you maximise the log-likelihood, with a tolerance that is small enough?"
    expect(design(rng, 40, [2, 2]), [-0.6, 0.45, -0.35], "With 40 rows and 3 columns", top)
    yield Earned(1, "Your coefficients maximise the likelihood.")

    slow = "Does your method take enough steps, and is its tolerance small enough?"
    unequal = "With columns whose SDs are 2, 5 and 10"
    expect(design(rng, 120, [2, 5, 10]), [-0.4, 0.3, -0.12, 0.06], unequal, slow)
    expect(design(rng, 150, [3], shift=0), [0.3, 1.8], "With a strong regressor", slow)
    yield Earned(1, "They converge with unequal columns, and with a strong regressor.")

    alone = "Does your code allow for an `X` with one column?"
    expect(design(rng, 37, []), [-0.8], "With only a constant", alone)
    expect(design(rng, 50, [2]), [0.4, -0.5], "With `y` as Booleans", top, bool)
    expect(design(rng, 50, [3]).astype(int), [-0.5, 0.4], "With integers in `X`", top)
    expect(design(rng, 120, [2] * 7), [0.3, -0.3] * 4, "With 8 columns", slow)
    # Newton's first step leaves this intercept at 0, while the slope is still far from its goal.
    half = design(rng, 20, [2])
    balanced = "With a centred regressor, and as many ones as zeros"
    expect(np.vstack([half, half * [1, -1]]), [0, 0.5], balanced, slow)
    yield Earned(1, "It copes with one column or many, with Booleans and with integers.")


def _effect_mistakes(fit: Any, right: Array) -> Iterator[Mistake]:
    def library(**options: Any) -> Array:
        return fit.get_margeff(**options).margeff

    slopes, p = fit.params[1:], fit.predict()
    raw = "Those are the coefficients. They are changes in the log-odds, not in the probability."
    yield Mistake(slopes, raw, name="coefficients")
    centre = "That is the effect for one row of means. Find each row's effect, and average those."
    for dummy in (False, True):
        yield Mistake(library(at="mean", dummy=dummy), centre, name="at-the-mean")
    early = "You average the probabilities too early. Each row has its own p(1 − p)."
    yield Mistake(slopes * p.mean() * (1 - p.mean()), early, name="mean-probability")
    yield Mistake(slopes * p.mean(), "The factor 1 − p is missing.", name="factor-missing")
    most = "A quarter of the coefficient is the largest effect, which holds only where p is 0.5."
    yield Mistake(slopes / 4, most, name="quarter-rule")
    yield Mistake(right * len(p), "That is the sum over the rows. Return the mean.", name="summed")
    smooth = "You use the derivative for a dummy variable. Compare its values 1 and 0."
    yield Mistake(library(), smooth, name="dummy-as-continuous")
    X = fit.model.exog
    step = special.expit((X @ fit.params)[:, None] + slopes).mean(axis=0) - p.mean()
    whole = "You add a whole unit to each column. The derivative is for a very small step."
    yield Mistake(step, whole, name="whole-unit")
    is_dummy = np.isin(X[:, 1:], [0, 1]).all(axis=0)
    if is_dummy.any():
        yield from _dummy_mistakes(fit, right, is_dummy)
    elif len(slopes) == 1:
        taken = "You treat this column as a dummy variable. Do you test only how many values it "
        taken += "has, or its ends? In a dummy variable, every value is 0 or 1."
        yield Mistake(np.diff(special.expit(fit.params.cumsum())), taken, name="taken-for-a-dummy")


def _dummy_mistakes(fit: Any, right: Array, is_dummy: Array) -> Iterator[Mistake]:
    X, p = fit.model.exog, fit.predict()
    same = "Your effect of each dummy variable is 0. Are your tables with 1s and with 0s one array "
    same += "under two names? Each needs a `copy` of its own."
    yield Mistake(right * ~is_dummy, same, name="one-array")
    groups = right.copy()
    groups[is_dummy] = [np.polyfit(dummy, p, 1)[0] for dummy in X[:, 1:].T[is_dummy]]
    apart = "You compare the rows where a dummy is 1 with the rows where it is 0, which differ in "
    apart += "other columns too. Set it to 1, and then to 0, in every row."
    yield Mistake(groups, apart, name="groups-compared")
    for value in (0, 1):
        held = fit.get_margeff(dummy=True, atexog={1 + int(is_dummy.argmax()): value}).margeff
        stale = f"Your first dummy stays at {value} while you work on later columns. Start each "
        stale += "column from a fresh copy of `X`."
        for effects in (held, np.where(is_dummy, held, right)):
            yield Mistake(effects, stale, name="dummy-not-restored")


def _expect_effects(answer: Answer, fit: Any, X: Array, question: str) -> None:
    right = fit.get_margeff(dummy=True).margeff
    constant = Mistake(fit.params.shape, "Leave the constant out.", name="constant-included")
    seen = as_array(answer(fit.params, X), right.shape, mistakes=[constant])
    mistakes = _effect_mistakes(fit, right)
    expect_close(seen, right, mistakes=mistakes, otherwise=question, rtol=0, atol=1e-5)


MARGINS = Routine("`get_margeff`", "statsmodels.discrete.discrete_margins.*")


@chapter.exercise(points=3, banned=[MARGINS])
def check_marginal_effects(answer: Answer, rng: Generator) -> Steps:
    def expect(X: Array, rough: list[float], setting: str, question: str) -> None:
        # A fit to the probabilities themselves has exactly the planted coefficients.
        fit = _fit(Logit(special.expit(X @ (rough * rng.uniform(0.8, 1.2, len(rough)))), X))
        cut = "Your code is right when `X` holds floats, but not integers. Compute with floats."
        floats = (_expect_effects, answer, fit, X * 1.0, question)
        with case(setting), diagnosed(cut, name="integer-columns", when=lambda _: passes(*floats)):
            _expect_effects(answer, fit, X, question)

    def column(*values: float) -> Array:
        return rng.permutation(np.resize(values, 12))

    each_row = "Do you find each row's derivative from its own probability, and then average?"
    expect(design(rng, 8, [1, 2]), [-0.8, 1, -0.6], "With two continuous regressors", each_row)
    expect(design(rng, 15, [2]), [0.5, -0.8], "With one continuous regressor", each_row)
    yield Earned(1, "Your effects are right for continuous regressors.")

    X = np.column_stack([np.ones(12), column(0, 0, 1), rng.normal(size=12).round(1), column(0, 1)])
    X[:3, 1::2] = [[1, 1], [1, 0], [0, 0]]  # The two dummies must differ.
    switch = "Do you set one dummy at a time to 1 and to 0 in every row, and leave the rest as is?"
    expect(X, [-0.5, 1.8, 0.8, -1.5], "With two dummy variables", switch)
    yield Earned(1, "They are right for dummy variables.")

    which = "Is a column a dummy variable only if each of its values is 0 or 1?"
    for name, values in [
        ("a count from 0 to 2", (0, 1, 2)),
        ("a share from 0 to 1", (0, 0.4, 1)),
        ("a column of 1s and 2s", (1, 2)),
        ("a column of −1s, 0s and 1s", (-1, 0, 1)),
    ]:
        X = np.column_stack([np.ones(12, int), column(*values)])
        expect(X, [-1, 1.5], f"With {name}", which)
    # No fit can plant the coefficient of a column of 0s, so the two probabilities are planted.
    at_zero, at_one = rng.uniform([0.1, 0.6], [0.2, 0.7])
    b = np.diff(special.logit([at_zero, at_one]), prepend=0)
    smooth = "That is the derivative. A column is a dummy variable even if it holds only 0s."
    with case("With a column of 0s"):
        expect_close(
            answer.array(b, np.tile([1.0, 0.0], (5, 1)), shape=(1,)),
            [at_one - at_zero],
            mistakes=[Mistake(b[1] * at_zero * (1 - at_zero), smooth, name="one-valued-dummy")],
            otherwise=which,
            rtol=0,
            atol=1e-5,
        )
    yield Earned(1, "It tells a dummy variable from a count or a share, and copes with integers.")
