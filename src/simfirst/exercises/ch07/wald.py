"""The Wald estimate, in samples that are built so that it finds the true effect exactly."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    as_number,
    case,
    diagnosed,
    expect_close,
    expect_unbiased,
    illustrated_by,
    passes,
    show,
)
from simfirst.exercises.ch07 import chapter
from simfirst.exercises.ch07.rules import FOUR_DECIMALS, IV, N_SHOWN, N_WORLDS

MASKS = (
    "`z` holds the integers 0 and 1, and NumPy reads integers in square brackets as row numbers: "
    "`y[z]` repeats rows 0 and 1, and `~z` is −1 or −2. Make a mask with `z == 1` or `z == 0`."
)


def _planted(
    rng: Generator, n: int, share: float, first_stage: float, sign: int, binary: bool
) -> tuple[Array, Array, Array, float]:
    """`(y, d, z, effect)`. The other causes of y balance exactly, so that Wald is the truth."""
    z = rng.permutation(np.arange(n) < round(share * n)).astype(int)
    confounder, noise_d, noise_y = rng.normal(size=(3, n))
    rest_d, rest_y = confounder + noise_d, 2 * confounder + noise_y
    d = np.zeros(n, dtype=int if binary else float)
    for value in (0, 1):
        group = z == value
        rest_y[group] -= rest_y[group].mean()
        if binary:
            untreated = 0.55 - first_stage * (value - 0.5)
            d[group] = rest_d[group] > np.quantile(rest_d[group], untreated)
        else:
            d[group] = 4 + first_stage * value + rest_d[group] - rest_d[group].mean()
    if binary:  # Where `z` is read as row numbers, rows that differ give a number, and not NaN.
        order = np.argsort(~np.isin(np.arange(n), [d.argmin(), d.argmax()]), kind="stable")
        d, z, rest_y = d[order], z[order], rest_y[order]
    effect = sign * rng.uniform(1.3, 3)
    return rng.uniform(3, 6) + effect * d + rest_y, d, z, effect


def _mistakes(y: Array, d: Array, z: Array, effect: float) -> Iterator[Mistake]:
    on, off, first_stage = z == 1, z == 0, np.polyfit(z, d, 1)[0]
    yield Mistake(
        np.polyfit(d, y, 1)[0],
        "That is OLS, which compares people by their treatment and so keeps the confounding. "
        "Compare them by the instrument.",
        name="ols",
    )
    if d.dtype.kind == "i":
        yield Mistake(
            np.polyfit(d[d == z], y[d == z], 1)[0],
            "That is the per-protocol comparison, of the rows where `d` equals `z`. Those people "
            "chose to obey, so the two groups are no longer alike. Keep every row.",
            name="per-protocol",
        )
    reduced = "That is the reduced form, the effect of `z` on `y`. Scale it by the first stage."
    yield Mistake(effect * first_stage, reduced, name="reduced-form")
    first = "That is the first stage, the effect of `z` on `d`. What does `z` do to `y`?"
    yield Mistake(first_stage, first, name="first-stage")
    upside_down = "Your ratio is upside down: the first stage goes underneath."
    yield Mistake(1 / effect, upside_down, name="upside-down")
    product = "You multiply by the first stage. Divide by it."
    yield Mistake(effect * first_stage**2, product, name="times-first-stage")
    yield Mistake(
        -effect,
        "The sign is wrong. Do you subtract the groups in the same order above and below? Do you "
        "take an absolute value, although a first stage or an effect can be negative?",
        1,
        name="wrong-sign",
    )
    sums = "You compare sums, or treat the two groups as equal in size. Each needs its own mean."
    yield Mistake(y @ (2 * z - 1) / (d @ (2 * z - 1)), sums, name="sums-not-means")
    yield Mistake(
        effect * first_stage / d[on].mean(),
        "You divide by the mean of `d` where `z` is 1. But `d` is not zero in the other group: "
        "the first stage is a difference too.",
        name="one-sided-first-stage",
    )
    ratios = y[on].mean() / d[on].mean(), y[off].mean() / d[off].mean()
    yield Mistake(
        ratios[0],
        "That uses one group. Wald compares the two. Do you take the mean of a product with `z`? "
        "It is a covariance only if `z` is centred first.",
        name="one-group",
    )
    early = "You divide within each group. Take the two differences first, and then divide."
    yield Mistake(ratios[0] - ratios[1], early, name="difference-of-ratios")
    unitless = "That is a ratio of correlations, which has no units. Use covariances or means."
    yield Mistake(effect * d.std() / y.std(), unitless, name="correlations")
    for power in (1, -1):
        yield Mistake(
            effect * (1 - 1 / len(z)) ** power,
            "One of your two parts divides by n and the other by n − 1, as `np.var` and `np.cov` "
            "do by default.",
            1.5,
            name="two-divisors",
        )
    two_rows = f"Your result uses only the first two rows. {MASKS}"
    yield Mistake((y[1] - y[0]) / (d[1] - d[0]), two_rows, 1, name="integers-as-mask")
    own = "You divide by the variance of `d`, as OLS does. Divide by its covariance with `z`."
    yield Mistake(effect * np.polyfit(d, z, 1)[0], own, name="over-variance")
    backwards = "Your two slopes are those of `z` on `y` and on `d`. `z` is the regressor in both."
    yield Mistake(effect * d.var() / y.var(), backwards, name="slopes-backwards")
    if d.dtype.kind == "i":
        for share, who in [
            (np.mean(d == z), "whose `d` equals `z`"),
            (d.mean(), "who are treated"),
        ]:
            yield Mistake(
                effect * first_stage / share,
                f"You divide by the share {who}. The first stage is a difference: how much does "
                "`z` change the mean of `d`?",
                name="share-as-first-stage",
            )


def _expect_wald(answer: Answer, y: Array, d: Array, z: Array, effect: float) -> None:
    size = f"{len(z)} rows, {z.sum()} with `z` = 1, first stage {show(np.polyfit(z, d, 1)[0], 2)}"
    with case(f"In a sample built so that Wald finds the true effect exactly ({size})"):
        expect_close(
            answer.number(y, d, z, hint="Return the estimate alone."),
            effect,
            mistakes=_mistakes(y, d, z.astype(int), effect),
            otherwise="Do you split the rows by `z`, and compare the means of `y` and of `d`? Is "
            "the first stage used as it is, however small?",
            atol=FOUR_DECIMALS,
        )


def _bias(answer: Answer, rng: Generator, n_worlds: int) -> None:
    n, share, first_stage, effect = 200, 0.3, 3, rng.uniform(1.5, 2.5)
    z = (rng.random((n_worlds, n)) < share).astype(int)
    confounder, noise_d, noise_y = rng.normal(size=(3, n_worlds, n))
    d = 4 + first_stage * z + confounder + noise_d
    y = 3 + effect * d + 2 * confounder + noise_y
    estimates = np.array([as_number(result) for result in answer.each(zip(y, d, z))])
    # A small sample slightly exceeds the large-sample spread, and is slightly biased.
    sd = 1.15 * np.sqrt(5 / (n * share * (1 - share))) / first_stage
    expect_unbiased(estimates, effect, sd, "with a confounder", slack=0.1 * sd)


@chapter.exercise(points=3, banned=[IV], integers=[0])
def check_wald(answer: Answer, rng: Generator) -> Steps:
    expect = partial(_expect_wald, answer)
    with illustrated_by(partial(_bias, answer, rng, N_SHOWN)):
        y, d, z, effect = _planted(rng, 14, 0.7, 0.45, 1, binary=True)
        with diagnosed(
            f"Your code works only if `z` is True or False. {MASKS}",
            name="integers-as-mask",
            when=lambda _: passes(expect, y, d, z == 1, effect),
            credit=1,
        ):
            expect(y, d, z, effect)
        # The same sample with doses, so that nothing else can explain a failure.
        doses = d * rng.uniform(2, 4) + rng.uniform(0.1, 0.4, len(d))
        with diagnosed(
            "Your code is right for a 0/1 treatment, but not when `d` is continuous. Do you "
            "count the treated, where you should take the mean of `d`?",
            name="binary-treatment-only",
            when=lambda failure: not failure.suspects,
        ):
            expect(y + effect * (doses - d), doses, z, effect)
        # Rows, share with z = 1, first stage, sign of the effect, and whether d is 0/1.
        for design in [
            (41, 0.6, -0.8, 1, False),
            (150, 0.2, -0.35, -1, True),
            (12, 0.5, 2.5, -1, False),
            (2500, 0.15, 0.03, 1, False),
        ]:
            expect(*_planted(rng, *design))
    yield Earned(2, "You find the planted effect, with unequal groups and either sign.")
    _bias(answer, rng, N_WORLDS)
    yield Earned(1, f"Over {N_WORLDS} confounded worlds, your estimates centre on the truth.")
