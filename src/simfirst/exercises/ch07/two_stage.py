"""Two-stage least squares: exact against linearmodels, then judged over many worlds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    as_number,
    as_parts,
    case,
    expect_close,
    expect_coverage,
    expect_unbiased,
    illustrated_by,
)
from simfirst.exercises.ch07 import chapter
from simfirst.exercises.ch07.rules import FOUR_DECIMALS, IV, N_SHOWN, N_WORLDS
from simfirst.exercises.ch07.worlds import Sample, library_2sls, ols, small_sample

# (n, m, p, integers). Few rows set the possible degrees of freedom far apart. The first case has
# controls, so that leaving them out is named there, and not mistaken for something else.
ONE_INSTRUMENT = [(14, 1, 3, False), (9, 1, 1, False), (50, 1, 2, True)]
SEVERAL = [(16, 3, 2, False), (12, 2, 1, False), (45, 4, 5, False), (400, 2, 3, True)]
OF_D = "Return the figure for `d` alone, not those of the controls."

# For the many worlds. The effect opposes the confounding, so that the two-step error is too small.
ROWS, EFFECT, STRENGTHS = 100, -1.8, np.array([1.2, -0.8])


def _read(result: Any) -> tuple[float, Any]:
    """The standard error stays as it came, so that a bad one can't cost the estimate's points."""
    estimate, se = as_parts(result, "estimate", "se")
    return as_number(estimate, "`estimate`", OF_D), se


def _controls_left_out(sample: Sample, first_stage: Any) -> Iterator[Mistake]:
    y, d, Z, W = sample
    first = "You leave the controls out of the first stage. Predict `d` from `Z` and `W` together."
    second = "You leave the controls out of the second stage. `W` goes beside the fitted `d`."
    both = "You leave the controls out of both stages, so the instruments' back door stays open."
    for kept in (W[:, :1], W[:, :0]):  # The constant, or not even that.
        short = ols(d, Z, kept).fittedvalues
        yield Mistake(ols(y, short, W).params[0], first, name="no-controls-in-first-stage")
        yield Mistake(ols(y, short, kept).params[0], both, name="no-controls")
        bare = ols(y, first_stage.fittedvalues, kept)
        yield Mistake(bare.params[0], second, name="no-controls-in-second-stage")
    mixed = "Your second stage has `Z` beside the fitted `d`. It needs `W` there, and not `Z`."
    value = ols(y, first_stage.fittedvalues, Z).params[0]
    yield Mistake(value, mixed, name="instruments-in-second-stage")


def _estimate_mistakes(sample: Sample, fit: Any) -> Iterator[Mistake]:
    y, d, Z, W = sample
    m, first_stage = Z.shape[1], ols(d, Z, W)
    for rest in (W, W[:, :1]):
        yield Mistake(
            ols(y, d, rest).params[0],
            "That is OLS, which keeps the confounding. The second stage needs the fitted `d`, and "
            "the first stage must not have `d` among its regressors.",
            name="ols",
        )
    reduced = "That is the reduced form, `y` on the instruments. Regress `y` on the fitted `d`."
    first = "That is the first stage, `d` on the instruments. Now use its fitted values."
    for of_y, of_d in zip(ols(y, Z, W).params[:m], first_stage.params):
        yield Mistake(of_y, reduced, name="reduced-form")
        yield Mistake(of_d, first, name="first-stage")
    yield from _controls_left_out(sample, first_stage)
    control = "That is the coefficient of a column of `W`, not that of `d`."
    for coefficient in fit.params.drop("endog"):
        yield Mistake(coefficient, control, name="coefficient-of-control")
    se_first = "That is the standard error. Return it second."
    yield Mistake(fit.std_errors["endog"], se_first, 1, name="se-first")
    yield Mistake(
        ols(y, d, Z, W).params[0],
        "You use the part of `d` that the instruments don't explain, which is the confounded part. "
        "Do you keep the first stage's residuals, or put `Z` beside `d` as a control?",
        name="confounded-part",
    )
    if m > 1:
        singly = [library_2sls(y, d, column, W).params["endog"] for column in Z.T]
        blend = "Let the first stage weigh all the instruments, in one regression."
        for estimate in singly:
            one = f"You use only one column of `Z`. {blend}"
            yield Mistake(estimate, one, name="one-instrument")
        averaged = f"That is the average of {m} separate estimates. {blend}"
        yield Mistake(np.mean(singly), averaged, name="estimates-averaged")


def _se_mistakes(sample: Sample, fit: Any) -> Iterator[Mistake]:
    y, d, Z, W = sample
    n, m, p = sample.sizes
    se, residuals, free = fit.std_errors["endog"], fit.resids.to_numpy(), n - p - 1
    first_stage, s = ols(d, Z, W), np.sqrt(fit.s2)
    without_controls = y - fit.params["endog"] * d

    def with_residuals(others: Array) -> float:
        return float(se * np.linalg.norm(others) / np.linalg.norm(residuals))

    for divisor in range(n - p - m - 2, n + 1):
        scale = np.sqrt(free / divisor)
        yield Mistake(
            se * scale,
            f"You divide the squared residuals by {divisor}. The second stage fits `d` and the "
            f"{p} column(s) of `W`, so the degrees of freedom are n − p − 1 = {free}.",
            1,
            name="degrees-of-freedom",
        )
        yield Mistake(
            scale * with_residuals(residuals + fit.params["endog"] * first_stage.resid),
            "That is the two-step standard error, which a plain second regression reports. Its "
            "residuals use the fitted `d`; the noise has to be measured with the real `d`.",
            name="two-step-se",
        )
    robust = library_2sls(*sample, cov_type="robust").std_errors["endog"]
    kind = "That is a robust standard error; this one should be classical."
    for value in (robust, robust * np.sqrt(free / n)):
        yield Mistake(value, kind, 0.5, name="robust-se")
    yield Mistake(se**2, "That is the variance. A standard error is its root.", 1, name="variance")
    for power in (1, -0.5):
        mixed = "You mix up s and s². The variance holds s², and the root is taken of all of it."
        yield Mistake(se * s**power, mixed, 0.5, name="s-and-s-squared")
    twice = "You divide by n once too often: the inverse already shrinks as n grows."
    yield Mistake(se / np.sqrt(n), twice, 0.5, name="n-twice")
    control = "That is the standard error of a column of `W`, not that of `d`."
    for value in fit.std_errors.drop("endog"):
        yield Mistake(value, control, 0.5, name="se-of-control")
    plain = ols(y, d, W)
    yield Mistake(plain.bse[0], "That is the standard error of OLS.", name="ols-se")
    yield Mistake(
        plain.bse[0] * s / np.sqrt(plain.scale),
        "You invert the matrix made from the real `d`. The real `d` belongs in the residuals, and "
        "the fitted `d` in the inverse.",
        name="real-d-in-inverse",
    )
    yield Mistake(
        s / np.linalg.norm(first_stage.fittedvalues),
        "You take 1 over an entry of the matrix. Invert the whole matrix first, and then pick "
        "the entry.",
        name="entry-inverted",
    )
    partial = "Your residuals leave out the controls' part of `y`."
    for others in (without_controls, without_controls - without_controls.mean()):
        yield Mistake(with_residuals(others), partial, name="residuals-without-controls")
    yield Mistake(
        s / np.sqrt(n * first_stage.fittedvalues.var()),
        "That is the lesson's formula for no controls. Only the part of the fitted `d` that `W` "
        "can't predict is informative, and the matrix inverse allows for that.",
        name="se-without-controls",
    )
    order = (
        "Your residuals pair coefficients with the wrong columns. Is `d` in the same place in "
        "both matrices?"
    )
    b, g = fit.params["endog"], fit.params.drop("endog").to_numpy()
    for columns, coefficients in [((W, d), [b, *g]), ((d, W), [*g, b])]:
        others = y - np.column_stack(columns) @ coefficients
        yield Mistake(with_residuals(others), order, name="columns-out-of-order")
    cancel = "Your standard error is 0. Do you square the residuals' sum? Square each one first."
    yield Mistake(0, cancel, name="sum-before-square")
    for other, source in [(plain, "OLS of `y` on the real `d`"), (first_stage, "the first stage")]:
        borrowed = f"Your s² uses the residuals of {source}. Make them with the 2SLS coefficients."
        yield Mistake(with_residuals(other.resid), borrowed, name="other-residuals")
    yield Mistake(
        with_residuals(residuals - fit.params["endog"] * W @ first_stage.params[m:]),
        "Your fitted `d` has the instruments' part only. Add the controls' part: without it, "
        "their second-stage coefficients are wrong, and so are the residuals.",
        name="fitted-without-controls",
    )


def _in_many_worlds(answer: Answer, rng: Generator, n_worlds: int) -> list[tuple[float, Any]]:
    control, confounder, noise_d, noise_y = rng.normal(size=(4, n_worlds, ROWS))
    Z = rng.normal(0.5, 1, size=(n_worlds, ROWS, 2)) + control[..., None] * [1, -0.5]
    d = 1 + Z @ STRENGTHS + 2 * control + confounder + 0.3 * noise_d
    y = 2 + EFFECT * d + 3 * control + 2 * confounder + 0.6 * noise_y
    W = np.stack([np.ones_like(control), control], axis=-1)
    return [_read(result) for result in answer.each(zip(y, d, Z, W))]


def _bias(results: list[tuple[float, Any]]) -> None:
    # A small sample slightly exceeds the large-sample spread, and is slightly biased.
    sd = 1.15 * np.hypot(2, 0.6) / np.linalg.norm(STRENGTHS) / np.sqrt(ROWS)
    estimates = np.array([estimate for estimate, _ in results])
    expect_unbiased(estimates, EFFECT, sd, "with a confounder", slack=0.1 * sd)


def _coverage(results: list[tuple[float, Any]]) -> None:
    estimates, ses = np.array([(b, as_number(se, "`se`", OF_D)) for b, se in results]).T
    expect_coverage(estimates - EFFECT, ses, "with a confounder", slack=0.01)


def _expect_estimate(answer: Answer, sample: Sample) -> tuple[Sample, Any, Any]:
    """Returns what judging the standard error will need."""
    with case(sample.setting):
        estimate, se = _read(answer(*sample))
        fit = library_2sls(*sample)
        expect_close(
            estimate,
            fit.params["endog"],
            "For `estimate`",
            mistakes=_estimate_mistakes(sample, fit),
            otherwise="Do you regress `d` on `Z` and `W`, then `y` on those fitted values and `W`?",
            rtol=2e-4,
            atol=2e-4,
        )
    return sample, fit, se


@chapter.exercise(points=5, banned=[IV], integers=[0, 1, 2, 3])
def check_tsls(answer: Answer, rng: Generator) -> Steps:
    with illustrated_by(lambda: _bias(_in_many_worlds(answer, rng, N_SHOWN))):
        seen = [_expect_estimate(answer, small_sample(rng, *size)) for size in ONE_INSTRUMENT]
        yield Earned(1, "With one instrument, your estimate is that of linearmodels.")
        seen += [_expect_estimate(answer, small_sample(rng, *size)) for size in SEVERAL]
    results = _in_many_worlds(answer, rng, N_WORLDS)
    _bias(results)
    yield Earned(1.5, f"With several too, and over {N_WORLDS} worlds it centres on the truth.")
    for sample, fit, se in seen:
        with illustrated_by(lambda: _coverage(results)), case(sample.setting):
            expect_close(
                as_number(se, "`se`", OF_D),
                fit.std_errors["endog"],
                "For `se`",
                mistakes=_se_mistakes(sample, fit),
                otherwise="Are the residuals right? Then s², the entry of the inverse, the root?",
                rtol=5e-4,
                atol=FOUR_DECIMALS,
            )
    yield Earned(1.5, "Your standard error is that of linearmodels, in small samples too.")
    _coverage(results)
    yield Earned(1, "Your 95% interval covers the truth as often as it promises.")
