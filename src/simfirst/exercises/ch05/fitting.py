"""Checks of the two estimators and their parts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    case,
    diagnosed,
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch05 import chapter
from simfirst.exercises.ch05.diagnosis import LASSO, RIDGE
from simfirst.exercises.ch05.worlds import (
    World,
    outcome,
    planted_lasso,
    price,
    raw,
    signed,
    standardised,
)

PENALISED = Routine(
    "`Ridge`, `Lasso` or another penalised regression from scikit-learn or statsmodels",
    *("sklearn.linear_model._ridge.*", "sklearn.linear_model._coordinate_descent.*"),
    *("sklearn.linear_model._least_angle.*", "sklearn.linear_model._stochastic_gradient.*"),
    *("sklearn.linear_model._glm.*", "sklearn.linear_model._bayes.*", "sklearn.kernel_ridge.*"),
    *("statsmodels.*.fit_regularized", "statsmodels.base.elastic_net.*"),
)


def _loss_mistakes(
    fit: float, size: float, lam: float, a: float, b: Array, misses: Array, offset: float
) -> Iterator[Mistake]:
    """`fit` is the first term, `size` what `lam` multiplies, and `offset` the mean of `X @ b`."""
    n, charge = len(misses), lam * size
    for factor, done in [(2, "divide by n"), (n, "divide by 2 alone"), (2 * n, "don't divide")]:
        divisor = f"You {done}. The sum of the squared residuals is divided by 2n."
        yield Mistake(factor * fit + charge, divisor, 1, name="divisor")
    brackets = "`/ 2 * n` multiplies by n. Write `/ (2 * n)`."
    yield Mistake(n**2 * fit + charge, brackets, 1, name="brackets")
    twice = "You divide by n twice: a mean has done so already."
    yield Mistake(fit / n + charge, twice, 1, name="divided-twice")
    for divisor_used in (2 * n, 2, len(b)):
        whole = "You divide the penalty. It is `lam` times a plain sum over the slopes."
        yield Mistake(fit + charge / divisor_used, whole, 1, name="penalty-divided")
    free = "You charge for `a`. The intercept pays no penalty."
    yield Mistake(fit + charge + lam * abs(a), free, 1, name="intercept-penalised")
    squares = "That is ridge's penalty. Use absolute values."
    yield Mistake(fit + lam * b @ b, squares, name="ridge-penalty")
    length = "Your penalty is the L2 norm, which `norm(b)` gives. We want L1."
    yield Mistake(fit + lam * np.linalg.norm(b), length, name="l2-norm")
    for total in (b.sum(), abs(b.sum())):
        cancel = "Your slopes cancel. Take absolute values before you add them."
        yield Mistake(fit + lam * total, cancel, name="slopes-cancel")

    def shifted(by: float) -> float:
        """The loss if every residual were larger by this much."""
        return float(fit + by * (misses.mean() + by / 2) + charge)

    for times, text in [(1, "Your predictions lack `a`."), (2, "Your `a` has the wrong sign.")]:
        yield Mistake(shifted(times * a), text, name="intercept-misused")
    level = a + offset + misses.mean()
    centred = "That is the loss on centred data. Do you take off a mean, or use `var`? The loss "
    centred += "needs `X`, `y` and `a` as they are given."
    for by in (offset - level, -level, offset):  # Both are centred, or `y` alone, or `X` alone.
        for dropped in (0, a):
            yield Mistake(shifted(by + dropped), centred, name="centred")
    late = "You add the residuals up before you square them, so they cancel."
    for total in (misses.mean() ** 2 / 2, n * misses.mean() ** 2 / 2):
        yield Mistake(total + charge, late, name="squared-last")
    yield Mistake(fit, "The penalty is missing.", name="no-penalty")
    yield Mistake(fit + size, "Your penalty is not multiplied by `lam`.", 1, name="no-price")
    counted = "You charge for the number of slopes. The lasso charges for their sizes."
    yield Mistake(fit + lam * len(b), counted, name="slopes-counted")


@chapter.exercise(points=2, integers=[2, 3])
def check_lasso_loss(answer: Answer, rng: Generator) -> Steps:
    for n, p, lam in [(7, 3, price(rng, 0.2, 0.8)), (30, 5, price(rng, 2, 4)), (12, 1, 0.0)]:
        X, a = raw(rng, n, p, 0.4).round(1), signed(rng, 2, 4, 1).item()
        # The residuals and the slopes are given the lengths that plant the two terms.
        fit, size = rng.uniform(1, 3), p * rng.uniform(1.5, 3)
        misses = rng.normal(0.5, size=n)
        misses *= np.sqrt(2 * n * fit) / np.linalg.norm(misses)
        b = size * rng.dirichlet(np.full(p, 20)) * (-1) ** np.arange(p)
        expect_close(
            answer.number(a, b, X, a + X @ b + misses, lam),
            fit + lam * size,
            f"With {n} rows and `lam` = {lam:g}",
            mistakes=_loss_mistakes(fit, size, lam, a, b, misses, np.mean(X @ b)),
            otherwise="Is each of the two terms right when you work it out on its own?",
        )
    yield Earned(2, "Your loss charges for the slopes and leaves the intercept free.")


def _ridge_world(X: Array, y: Array, lam: float) -> World:
    model = RIDGE.estimator(lam).fit(X, y)
    return World(X, y, lam, model.intercept_, model.coef_)


@chapter.exercise(points=3, banned=[PENALISED], integers=[0, 1])
def check_ridge(answer: Answer, rng: Generator) -> Steps:
    def expect(X: Array, lam: float, question: str = "") -> None:
        RIDGE.expect_solution(answer, _ridge_world(X, outcome(rng, X), lam), question)

    expect(standardised(rng, 14, 3, 0.5), price(rng, 5, 9))
    yield Earned(1, "Your ridge is right on standardised columns.")

    for n, p, correlation in [(12, 4, 0.5), (40, 6, 0.4), (25, 2, 0.9), (9, 1, 0)]:
        unscaled = "Do you allow for columns that are not centred or scaled?"
        expect(raw(rng, n, p, correlation), price(rng, 5, 12), unscaled)
    yield Earned(1, "It is right on columns with any mean and spread.")

    expect(raw(rng, 10, 3, 0.6), 0.0, "With no penalty, is your ridge the same as OLS?")
    expect(raw(rng, 10, 3, 0.6), price(rng, 0.2, 0.6))
    expect(raw(rng, 20, 3, 0.5), price(rng, 500, 900))
    wide = "Does any step of yours need more rows than columns?"
    expect(rng.normal(0.7, 1.5, size=(6, 10)), price(rng, 2.5, 4), wide)
    yield Earned(1, "It copes with no penalty, a huge one, and more columns than rows.")


def _slope_mistakes(x: Array, y: Array, lam: float, b: float, seen: float) -> Iterator[Mistake]:
    def at(price: float) -> float:
        return float(LASSO.slopes(x[:, None], y, price)[0])

    if seen == 0:  # Many mistakes end here, so none of them is named.
        soon = "You return 0 for a slope that survives. Is your threshold too high?"
        yield Mistake(0, soon, name="zero-too-soon")
        return
    n, variance = len(x), x.var()
    plain = "That is the OLS slope. A slope that survives is shrunk too."
    yield Mistake(at(0), plain, name="not-shrunk")
    unit = "Your slope is right only if `x` has variance 1. Allow for its spread."
    yield Mistake(b * variance, unit, 1, name="unit-variance")
    root = "You divide by the SD of `x`. The derivative holds its variance."
    yield Mistake(b * x.std(), root, 1, name="sd-not-variance")
    yield Mistake(
        at(lam * variance),
        "You threshold the OLS slope at `lam`, which is right only if `x` has variance 1. Compare "
        "`lam` with the mean of x times y.",
        1,
        name="thresholded-after-dividing",
    )
    scaled = (
        "Your threshold is `lam` times the SD of `x`. Do you standardise `x`? Leave it as it is."
    )
    yield Mistake(at(lam * x.std()), scaled, 1, name="standardised")
    for factor, size in [(1 / n, "1/n of"), (0.5, "half of"), (2, "twice")]:
        level = f"Your threshold is {size} the right one. Use means, and note that the 2s cancel."
        yield Mistake(at(factor * lam), level, 1, name="penalty-size")
    divisor = "Your variance divides by n − 1. Divide by n."
    yield Mistake(b * (n - 1) / n, divisor, 1, name="divisor")
    yield Mistake(-b, "The size of your slope is right, but not its sign.", 0.5, name="sign-lost")
    away = "You move the slope away from zero. The penalty pulls it towards zero, from either side."
    yield Mistake(2 * at(0) - b, away, name="shrunk-outwards")
    if b == 0 and seen * at(0) < 0:
        past = "You shrink the slope past zero, to the other sign. It should stop at zero."
        yield Mistake(seen, past, name="shrunk-past-zero")
    sample = "Your covariance and variance divide by n − 1, as `np.cov` does. Divide both by n."
    yield Mistake(at(lam * (n - 1) / n), sample, name="sample-covariance")


def _expect_slope(answer: Answer, x: Array, y: Array, lam: float, b: float) -> None:
    z = np.polyfit(x, y, 1)[0]
    with case(f"With an OLS slope of {show(z)}, var(x) = {show(x.var())} and `lam` = {lam:g}"):
        seen = answer.number(x, y, lam)
        with (
            diagnosed(
                "You return 0 for a negative slope, though not for a positive one of the same "
                "size. There are three cases: a positive slope, a negative one, and zero.",
                name="never-negative",
                when=lambda _: b < seen == 0 and passes(_expect_slope, answer, x, -y, lam, -b),
            ),
            diagnosed(
                "With no penalty, your slope stays the same when `y` is doubled. Do you use the "
                "correlation, where the mean of x times y belongs?",
                name="correlation",
                when=lambda _: 0 != answer.number(x, y, 0.0) == answer.number(x, 2 * y, 0.0),
            ),
        ):
            expect_close(
                seen,
                b,
                mistakes=_slope_mistakes(x, y, lam, b, seen),
                otherwise="Do you treat all three cases: a positive slope, a negative one, and 0?",
                rtol=0,
                atol=1e-4,
            )
        if b == 0 and seen != 0:
            raise NotYet(
                f"You return {show(seen)} where the minimum is at exactly 0. Do you use an "
                "optimiser, which only comes near the corner? Test for it with a comparison.",
                credit=1,
                name="no-exact-zeros",
            )


@chapter.exercise(points=2, banned=[PENALISED], integers=[0, 1])
def check_lasso_slope(answer: Answer, rng: Generator) -> Steps:
    up, down = rng.uniform(1, 2, size=2) * [1, -1]
    cases = [(up, 1.7), (down, 0.5), (0, 2.2), (0, 0.6), (down / 20, 2.5), (up / 20, 0.4)]
    for number, (b, spread) in enumerate(cases * 2):
        n, lam = 30 - 2 * number, price(rng, 0.3, 0.9) if number != 6 else 0.0
        x = standardised(rng, n, 1, 0) * spread * rng.uniform(0.9, 1.1)
        y = planted_lasso(rng, x, lam, np.array([b])).y
        if b == 0:  # In every world, slopes must be stopped at zero from both sides.
            y = y * np.sign(y @ x) * (-1) ** number
        _expect_slope(answer, x.ravel(), y - y.mean(), lam, b)
    yield Earned(2, "Your slope is shrunk, or exactly zero, whatever the spread of `x`.")


def _lasso_world(rng: Generator, X: Array, pattern: list[float]) -> World:
    """`pattern` gives the rough size and the sign of each slope of the solution."""
    b = np.array(pattern) * rng.uniform(0.7, 1.3, len(pattern))
    return planted_lasso(rng, X, price(rng, 0.15, 0.4), b)


def _late_entrant(rng: Generator) -> World:
    """The first column is uncorrelated with the outcome, and yet belongs in the solution."""
    lam, second = price(rng, 0.15, 0.25), rng.uniform(1, 1.5)
    X = standardised(rng, 16, 2, 0.6) + rng.uniform(0.4, 1, 2)
    return planted_lasso(rng, X, lam, np.array([lam - 0.6 * second, second]))


@chapter.exercise(points=4, banned=[PENALISED], integers=[0, 1])
def check_lasso(answer: Answer, rng: Generator) -> Steps:
    solved: list[tuple[World, Array]] = []

    def expect(world: World, question: str = "") -> None:
        solved.append((world, LASSO.expect_solution(answer, world, question)))

    first = _lasso_world(rng, standardised(rng, 12, 4, 0.4), [1, 0, -1, 0])
    expect(first, "Do your means and variances all divide by n?")
    yield Earned(1, "Your lasso is right on standardised columns.")

    spreads = "Does each update allow for a column whose variance is not 1?"
    expect(_lasso_world(rng, raw(rng, 9, 1, 0), [-1]), spreads)
    expect(_lasso_world(rng, raw(rng, 15, 3, 0.5), [0, 1, -0.6]), spreads)
    # Updating all the slopes at once diverges here. One slope would fall to a cut-off of 0.001.
    expect(_lasso_world(rng, raw(rng, 30, 6, 0.5), [1, 0, -0.8, 0.0006, 0.5, 0]), spreads)
    # The first slope is zero after one sweep, and enters only once the second has.
    expect(_late_entrant(rng), "Can a slope that is zero in one sweep return later?")
    # Both slopes only ever fall, which stops a test for movement that lacks its `abs`.
    falling = "Does your test for movement notice a slope that falls?"
    expect(_lasso_world(rng, standardised(rng, 10, 2, -0.5), [-1, -1]), falling)
    # Any more alike, and stopping when no slope moves by 0.0001 would not be accurate enough.
    twins = raw(rng, 20, 2, 0.85)
    expect(_lasso_world(rng, twins, [1.0, -float(np.sign(np.corrcoef(twins.T)[0, 1]))]))
    yield Earned(1.25, "It converges on correlated columns with any mean and spread.")

    free = planted_lasso(rng, raw(rng, 12, 3, 0.4), 0.0, signed(rng, 0.5, 1.5, 3))
    expect(free, "With no penalty, is your lasso the same as OLS?")
    empty = _lasso_world(rng, raw(rng, 12, 3, 0.4), [0, 0, 0])
    for lam in (empty.lam, 50.0):
        expect(replace(empty, lam=lam), "What do you do when no slope survives?")
    yield Earned(0.75, "It copes with no penalty, and with a huge one.")

    for world, b in solved:
        if (leftovers := b[world.b == 0]).any():
            raise NotYet(
                f"{world.setting}, you return {show(leftovers, 2)} for the slopes that should be "
                "exactly 0. They are tiny, but `b != 0` would count them as chosen. Do you use a "
                "smooth optimiser? It misses the corner of |b|, and soft thresholding does not.",
                name="no-exact-zeros",
            )
    yield Earned(1, "Its zeros are exact.")
