"""The first-stage F statistic and the Anderson–Rubin test, against statsmodels' F test."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import stats

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    agrees,
    as_array,
    case,
    diagnosed,
    expect_close,
    expect_rate,
    histogram,
    illustrated_by,
    passes,
    show,
)
from simfirst.exercises.ch07 import chapter
from simfirst.exercises.ch07.rules import F_TEST, FOUR_DECIMALS, IV, N_SHOWN, N_WORLDS
from simfirst.exercises.ch07.worlds import Sample, library_2sls, ols, small_sample

# (n, m, p, integers). The slips all differ in the first case. With m = 2 they would not: the
# density of F is then the tail of an F with other degrees of freedom.
CASES = [
    (14, 3, 2, False),
    (10, 1, 1, False),
    (15, 4, 1, False),
    (30, 1, 4, False),
    (90, 2, 3, True),
]
NO_CONTROLS = "You leave the controls out. Both regressions need all of `W`."
PER_INSTRUMENT = "Divide what the instruments add by their number, m."


def _library_test(outcome: Array, Z: Array, W: Array) -> Array:
    """The statistic and its p-value."""
    return np.array(ols(outcome, Z, W).compare_f_test(ols(outcome, W))[:2])


def _f_mistakes(sample: Sample, f: float) -> Iterator[Mistake]:
    _, d, Z, W = sample
    n, m, p = sample.sizes
    long, short, free = ols(d, Z, W), ols(d, W), n - p - m
    yield Mistake(f * m, PER_INSTRUMENT, 1, name="not-per-instrument")
    for divisor in range(free - 2, n + 1):
        yield Mistake(
            f * divisor / free,
            f"Your F is what dividing S₁ by {divisor} gives. The long regression fits p + m "
            f"coefficients, the constant among them, which leaves {free} degrees of freedom.",
            1,
            name="degrees-of-freedom",
        )
    brackets = (
        "Your F is divided by n − p − m, where it should be multiplied. Is your bottom "
        "S₁ / (n − p − m), and is it in brackets?"
    )
    yield Mistake(f / free**2, brackets, 1, name="brackets")
    for value in (long.fvalue, long.fvalue * (m + p - 1) / m):
        yield Mistake(
            value,
            "That F tests the controls too, so good controls would hide a useless instrument. "
            "The short regression keeps all of `W`.",
            name="tests-the-controls",
        )
    yield Mistake(_library_test(d, Z, W[:, :1])[0], NO_CONTROLS, name="no-controls")
    alone = "Your long regression has `Z` alone. It needs `Z` and `W` together."
    yield Mistake((short.ssr / ols(d, Z).ssr - 1) * free / m, alone, name="instruments-alone")
    bottom = "You have S₀ in the bottom. It needs S₁, from the long regression."
    yield Mistake(f * long.ssr / short.ssr, bottom, 0.5, name="short-in-bottom")
    negative = "Your F is negative. Adding instruments lowers the sum of squares: take S₁ from S₀."
    for value in (-f, -f * long.ssr / short.ssr):
        yield Mistake(value, negative, 0.5, name="sums-swapped")
    lengths = "Your S₀ and S₁ are the roots of the sums of squares, as `np.linalg.norm` gives."
    yield Mistake((np.sqrt(short.ssr / long.ssr) - 1) * free / m, lengths, name="roots-of-sums")
    squares = long.tvalues[:m] ** 2
    singly = "A squared t statistic is F for one instrument only. Test them jointly."
    for value in (*squares, squares.mean()):
        yield Mistake(value, singly, name="squared-t")
    for kept in (W[:, :0], W[:, :1]):
        yield Mistake(
            (short.ssr / ols(short.resid, Z, kept).ssr - 1) * free / m,
            "Your S₁ comes from regressing the short regression's residuals on `Z`. `Z` is "
            "correlated with the controls, so fit `d` on both in one regression.",
            name="fitted-in-turn",
        )


def _f_samples(rng: Generator) -> Iterator[Sample]:
    yield from (small_sample(rng, *size) for size in CASES)
    yield small_sample(rng, 40, 3, 2)._replace(Z=rng.normal(0.5, 1, size=(40, 3)))  # Useless.


@chapter.exercise(points=2, banned=[IV, F_TEST], integers=[0, 1, 2])
def check_first_stage_f(answer: Answer, rng: Generator) -> Steps:
    for sample in _f_samples(rng):
        f = _library_test(*sample[1:])[0]
        with case(sample.setting):
            expect_close(
                answer.number(*sample[1:], hint="Return the statistic alone."),
                f,
                mistakes=_f_mistakes(sample, f),
                otherwise="Are the two sums of squared residuals right, each with all of `W`?",
                rtol=2e-4,
                atol=FOUR_DECIMALS,
            )
    yield Earned(2, "Your F measures what the instruments add to the controls.")


def _tests(sample: Sample, guesses: Array) -> Array:
    y, d, Z, W = sample
    return np.array([_library_test(y - guess * d, Z, W) for guess in guesses]).T


def _distribution_mistakes(f: Array, truth: Array, n: int, m: int, free: int) -> Iterator[Mistake]:
    yield Mistake(f, "Those are the F statistics. Turn each into a p-value.", 1.5, name="statistic")
    smaller = "That is the probability of a smaller F. We want that of a larger one."
    yield Mistake(1 - truth, smaller, 1.5, name="lower-tail")
    density = "You use the density of F, `pdf`. A p-value is the area of its upper tail."
    for value in (stats.f.pdf(f, m, free), 1 - stats.f.pdf(f, m, free)):
        yield Mistake(value, density, 1.5, name="density")
    doubled = "Don't double the tail: a large F already covers both directions."
    for value in (2 * truth, np.minimum(2 * truth, 1), 2 * np.minimum(truth, 1 - truth)):
        yield Mistake(value, doubled, 1.5, name="two-tails")
    swapped = "Your two degrees of freedom are swapped."
    yield Mistake(stats.f.sf(f, free, m), swapped, 1.5, name="freedoms-swapped")
    large = "That is the large-sample chi-squared test. Use F."
    yield Mistake(stats.chi2.sf(m * f, m), large, 1.5, name="chi-squared")
    yield Mistake(stats.f.sf(m * f, m, free), PER_INSTRUMENT, 1.5, name="not-per-instrument")
    for other in range(free - 2, n + 1):
        wrong = f"You use {other} degrees of freedom where n − p − m = {free} belongs."
        scaled = f * other / free
        for value in stats.f.sf([f, scaled, scaled], m, [[other], [other], [free]]):
            yield Mistake(value, wrong, 1.5, name="degrees-of-freedom")


def _test_mistakes(sample: Sample, guesses: Array, f: Array, truth: Array) -> Iterator[Mistake]:
    y, d, Z, W = sample
    n, m, p = sample.sizes
    yield from _distribution_mistakes(f, truth, n, m, n - p - m)
    added = "You add the guessed effect to `y`. Subtract it."
    yield Mistake(_tests(sample, -guesses)[1], added, 1, name="effect-added")
    yield Mistake(
        _tests(sample, guesses.cumsum())[1],
        "Each guess is taken from what the last one left. Start from `y` itself every time.",
        1,
        name="guesses-pile-up",
    )
    unused = "You test the reduced form, `y` itself, whatever the guess."
    yield Mistake(_library_test(y, Z, W)[1], unused, name="guess-unused")
    bare = _tests(sample._replace(W=W[:, :1]), guesses)[0]
    for used in (n - p - m, n - 1 - m):
        value = stats.f.sf(bare * used / (n - 1 - m), m, used)
        yield Mistake(value, NO_CONTROLS, name="no-controls")
    fit = library_2sls(*sample)
    distances = np.abs(fit.params["endog"] - guesses) / fit.std_errors["endog"]
    for tail in (stats.norm.sf(distances), stats.t.sf(distances, n - p - 1)):
        yield Mistake(
            2 * tail,
            "That is the usual test, from the 2SLS estimate and its standard error, which weak "
            "instruments mislead.",
            name="usual-test",
        )
    fitted = "You take the guess times the fitted `d` from `y`. This test needs the real `d`."
    predicted = sample._replace(d=ols(d, Z, W).fittedvalues)
    yield Mistake(_tests(predicted, guesses)[1], fitted, name="fitted-treatment")


def _expect_test(answer: Answer, sample: Sample, guesses: Array) -> None:
    f, truth = _tests(sample, guesses)
    with case(f"{sample.setting}, for the guesses {show(guesses, 3)}"):
        seen = answer.array(*sample, guesses, shape=guesses.shape, hint="Give one for each guess.")
        mistakes = _test_mistakes(sample, guesses, f, truth)
        expect_close(
            seen,
            truth,
            # Many mistakes give p-values next to zero, which only their digits tell apart.
            mistakes=(
                m for m in mistakes if m.value.max() > 1e-3 or agrees(seen, m.value, 1e-4, 0)
            ),
            otherwise="Do you return a p-value for each guess, from a test of whether `Z` predicts "
            "`y - guess * d`? Do both regressions hold all of `W`?",
            rtol=2e-4,
            atol=FOUR_DECIMALS,
        )


def _size(answer: Answer, rng: Generator, n_worlds: int) -> None:
    n, effect = 60, rng.uniform(1, 2)
    control, confounder, noise_d, noise_y = rng.normal(size=(4, n_worlds, n))
    Z = rng.normal(size=(n_worlds, n, 3)) + 0.5 * control[..., None]
    d = 0.02 * Z.sum(axis=-1) + control + confounder + 0.3 * noise_d
    y = 1 + effect * d + control + confounder + 0.3 * noise_y
    W = np.stack([np.ones_like(control), control], axis=-1)
    results = answer.each((*world, np.array([effect])) for world in zip(y, d, Z, W))
    p_values = np.concatenate([as_array(result, (1,)) for result in results])
    expect_rate(
        p_values < 0.05,
        0.05,
        "With very weak instruments, the share of worlds in which you reject the true effect",
        picture=histogram(p_values, "p-value of the true effect", expected=rng.random(20_000)),
    )


@chapter.exercise(points=3, banned=[IV, F_TEST], integers=[0, 1, 2, 3])
def check_anderson_rubin(answer: Answer, rng: Generator) -> Steps:
    with illustrated_by(partial(_size, answer, rng, N_SHOWN)):
        for size, n_guesses in zip(CASES, [4, 3, 1, 5, 6]):
            # Near the true effect, in no order, so that the p-values are not all next to zero.
            effect = rng.uniform(-3, 3)
            guesses = effect + rng.uniform(-3, 3, n_guesses) / np.sqrt(size[0])
            _expect_test(answer, small_sample(rng, *size, effect), guesses.round(2))
    sample, whole = small_sample(rng, 30, 1, 2, True, effect=2), np.array([3, 0, 2, -1, 2])
    with diagnosed(
        "Your code is right for guesses that are floats, but not for integers. Do you store the "
        "results in `np.zeros_like(guesses)`? An array of integers cuts off the decimals.",
        name="integer-guesses",
        when=lambda _: passes(_expect_test, answer, sample, whole.astype(float)),
        credit=2,
    ):
        _expect_test(answer, sample, whole)
    yield Earned(2, "Your p-values are those of the F test, guess by guess.")
    _size(answer, rng, N_WORLDS)
    yield Earned(1, "However weak the instruments, you reject the truth about 5% of the time.")
