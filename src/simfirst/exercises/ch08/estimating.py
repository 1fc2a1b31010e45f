"""Checks of the exercises that estimate the compliers' effect."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from simfirst import datasets
from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Routine,
    Steps,
    as_numbers,
    case,
    diagnosed,
    expect_close,
    expect_coverage,
    expect_unbiased,
    figure,
    illustrated_by,
    passes,
    some_rows,
)
from simfirst.exercises.ch08 import chapter
from simfirst.exercises.ch08.judging import (
    ROWS,
    Task,
    expect_designs,
    expect_exact,
    expect_truth,
    rival_effects,
    rival_mistakes,
    setting,
)
from simfirst.exercises.ch08.trials import (
    COMPLIER,
    ONE_SIDED,
    TWO_SIDED,
    Trial,
    mirrored,
    stratified,
)

IV = Routine(
    "an instrumental-variables routine (such as `IV2SLS`)",
    *("linearmodels.iv.*", "linearmodels.system.*", "statsmodels.sandbox.regression.gmm.*"),
)

# Wide enough for variances that divide by n or by n − 1, in the arms that we use.
SE_TOLERANCE = 0.003


def _fit(t: Trial, controls: Array | None = None, cov_type: str = "robust") -> Any:
    """The library's 2SLS, in which the treatment's coefficient is called "endog"."""
    # Imported here, so that checks which don't need it stay instant.
    from linearmodels.iv import IV2SLS

    W = np.ones((len(t.z), 1)) if controls is None else controls
    return IV2SLS(t.y, W, t.d, t.z).fit(cov_type=cov_type)


def _spread(population: Trial, controls: Array | None = None) -> float:
    """Of 2SLS, over ordinary trials from this population."""
    return float(_fit(population, controls).std_errors["endog"] * np.sqrt(len(population.z) / ROWS))


def _expect_late(results: list[Any], task: Task, population: Trial, sd: float) -> str:
    """Fail if the estimates miss the LATE on average; otherwise say what was measured."""
    draws, rivals = np.ravel([task.read(r, 1) for r in results]), rival_effects(population)
    expect_unbiased(
        draws,
        population.late,
        sd,
        "whose arms differ by luck",
        landmarks=rivals,
        slack=0.1 * sd,  # A ratio of two estimates is a little biased in any finite sample.
        otherwise="Does your method rely on the two arms holding the very same people?",
    )
    return (
        f"Over {len(draws):,} trials your estimate averages {draws.mean():.2f}. The LATE is "
        f"{population.late:.2f}, and the ATE {rivals['ATE']:.2f}."
    )


def _effect_mistakes(t: Trial, truth: Array, seen: Array) -> Iterator[Mistake]:
    share = t.shares[COMPLIER]
    itt, divisor = t.late * share, "Divide by the share of compliers, which is the rise in take-up."
    yield from rival_mistakes(rival_effects(t))
    bloom = f"Bloom's shortcut needs one-sided noncompliance. {divisor}"
    yield Mistake(itt / t.d1.mean(), bloom, name="divided-by-take-up")
    treated = f"You divide by the share who are treated. {divisor}"
    yield Mistake(itt / t.d.mean(), treated, name="divided-by-treated")
    obedient = f"Not all who do as assigned are compliers. {divisor}"
    yield Mistake(itt / np.mean(t.d == t.z), obedient, name="obedient-as-compliers")
    yield Mistake(itt * share, f"You multiply. {divisor}", name="times-first-stage")
    yield Mistake(1 / t.late, "Your ratio is upside down.", name="upside-down")


def _se_mistakes(t: Trial, fit: Any) -> Iterator[Mistake]:
    se, u, share = fit.std_errors["endog"], fit.resids.to_numpy(), np.polyfit(t.z, t.d, 1)[0]
    yield Mistake(
        _fit(t, cov_type="unadjusted").std_errors["endog"],
        "Yours is the classical standard error, which pools the two arms. Effects that vary make "
        "one arm noisier, so give each its own variance.",
        name="classical-se",
    )
    reduced = np.linalg.norm([stats.sem(t.y[t.z == arm]) for arm in (0, 1)])
    for value in (reduced, stats.linregress(t.z, t.y).stderr):
        yield Mistake(
            value / share,
            "Yours is the two-step standard error, which uses the spread of `y`, as if the share "
            "of compliers were known exactly. Take the estimated effect out of `y` first: it "
            "goes with `d`, not with `z`.",
            name="two-step-se",
        )
    offer = "Yours is the standard error of the intention-to-treat effect."
    yield Mistake(reduced, offer, name="se-of-the-offer")
    undivided = "You have not divided the standard error by the share of compliers."
    yield Mistake(se * share, undivided, name="se-not-divided")
    inside = "The share of compliers belongs outside the root."
    yield Mistake(se * np.sqrt(share), inside, name="share-inside-root")
    for value in (se**2, se**2 * share):
        yield Mistake(value, "You have not taken the root.", name="no-root")
    by_treatment = np.linalg.norm([stats.sem(u[t.d == side]) for side in (0, 1)]) / share
    yield Mistake(by_treatment, "You split u by `d`. The arms are those of `z`.", name="split-by-d")
    sds, sizes = np.array([u[t.z == arm].std() for arm in (0, 1)]), np.bincount(t.z)
    added = "You add two standard errors. It is their squares that add."
    yield Mistake(sds @ sizes**-0.5 / share, added, name="ses-added")
    unsquared = "You have standard deviations under the root, where variances belong."
    yield Mistake(np.sqrt(sds @ (1 / sizes)) / share, unsquared, name="sd-for-variance")
    whole = "You divide both variances by the whole sample. Each needs the size of its own arm."
    yield Mistake(np.sqrt(sds @ sds / len(u)) / share, whole, name="whole-sample-size")
    bare = "You do not divide each arm's variance by its size."
    yield Mistake(np.sqrt(sds @ sds) / share, bare, name="sizes-left-out")
    left = t.y - fit.params["endog"] * share * t.d
    diluted = "Your u takes out the intention-to-treat effect. Take out the estimate of the LATE."
    value = np.linalg.norm([stats.sem(left[t.z == arm]) for arm in (0, 1)]) / share
    yield Mistake(value, diluted, name="u-with-itt")
    for divisor, who in [
        (np.mean(t.d == t.z), "who do as assigned"),
        (t.d[t.z == 1].mean(), "who take up the offer"),
        (t.d.mean(), "who are treated"),
    ]:
        other = f"You divide `se` by the share {who}. The compliers' share is the rise in take-up."
        yield Mistake(se * share / divisor, other, name="se-over-other-share")


def _coverage(results: list[Any], late: float) -> float:
    estimates, ses = np.array([as_numbers(result, "estimate", "se") for result in results]).T
    expect_coverage(estimates - late, ses, "with a small and noisy offered arm", slack=0.01)
    return float(np.mean(np.abs(estimates - late) <= 1.96 * ses))


@chapter.exercise(points=4, banned=[IV], integers=[0])
def check_complier_effect(answer: Answer, rng: Generator) -> Steps:
    question = "Do you compare the arms' mean outcomes, and divide by the share of compliers?"
    task = Task(
        "ydz", ("estimate", "se"), lambda t: t.late, _effect_mistakes, question, rival_effects
    )
    expect_designs(answer, task, TWO_SIDED + ONE_SIDED, rng)

    # A small, noisy offered arm is where a pooled variance does most harm.
    population = mirrored(rng, (20, 50, 30), (4, 1))
    results = task.in_many_trials(answer, population, rng, 400)
    yield Earned(2, _expect_late(results, task, population, _spread(population)))

    others = [mirrored(rng, *design) for design in (TWO_SIDED[1], ONE_SIDED[0])]
    for trial in (source.sample(rng, 3000) for source in (population, *others)):
        fit = _fit(trial)
        with illustrated_by(partial(_coverage, results, population.late)), case(setting(trial)):
            expect_close(
                answer.numbers(*task.arguments(trial), names=task.names)[1],
                fit.std_errors["endog"],
                "For `se`",
                mistakes=_se_mistakes(trial, fit),
                otherwise="Does each arm bring its own variance of u, divided by its own size?",
                rtol=SE_TOLERANCE,
            )
    yield Earned(1, "Your standard error is the robust one of `IV2SLS`.")
    covered = _coverage(results, population.late)
    yield Earned(1, f"Your 95% intervals cover the LATE in {covered:.1%} of the trials.")


def _weighting_mistakes(strata: list[Trial]) -> Iterator[Mistake]:
    facts = [(s.late, len(s.z), s.shares[COMPLIER], s.z.mean()) for s in strata]
    lates, sizes, shares, offered = np.transpose(facts)
    count = "Every complier should count once, so weight a stratum by its number of compliers."

    def weighted(weights: Array) -> float:
        return float(np.average(lates, weights=weights))

    alike = f"You give every stratum the same weight. {count}"
    yield Mistake(lates.mean(), alike, name="equal-weights")
    by_size = f"You weight each stratum's LATE by its size, other types included. {count}"
    yield Mistake(weighted(sizes), by_size, name="weighted-by-size")
    by_share = f"You allow for each stratum's share of compliers, but not for its size. {count}"
    yield Mistake(weighted(shares), by_share, name="weighted-by-share")
    for arm in (offered, 1 - offered):
        one_arm = (
            f"Your result counts the compliers of one arm only. {count} Do you take its size from "
            "one arm, or compare an arm with the whole stratum?"
        )
        yield Mistake(weighted(sizes * shares * arm), one_arm, name="one-arm-counted")
    yield Mistake(
        weighted(sizes * shares * offered * (1 - offered)),
        f"That is saturated 2SLS, which favours strata where the offer is near one half. {count}",
        name="saturated-2sls",
    )
    by_treated = f"You weight each stratum's LATE by the number who are treated. {count}"
    treated = np.array([s.d.sum() for s in strata])
    yield Mistake(weighted(treated), by_treated, name="weighted-by-treated")
    alone = "That is the LATE of one stratum alone. Do you add up over the whole loop?"
    for late in lates:
        yield Mistake(late, alone, name="one-stratum")
    obedient = f"You weight a stratum by all who do as assigned, of whatever type. {count}"
    obeying = np.array([np.sum(s.d == s.z) for s in strata])
    yield Mistake(weighted(obeying), obedient, name="obedient-as-compliers")
    itts = "Your weights are right, but you average the strata's ITTs. Average their LATEs."
    yield Mistake(np.average(lates * shares, weights=sizes * shares), itts, name="itts-averaged")


def _strata_mistakes(t: Trial, truth: Array, seen: Array) -> Iterator[Mistake]:
    strata = t.strata()
    within, sizes = [rival_effects(s) for s in strata], [len(s.z) for s in strata]
    yield from rival_mistakes(rival_effects(t))
    averaged = {name: np.average([r[name] for r in within], weights=sizes) for name in within[0]}
    yield from rival_mistakes(averaged)
    yield from _weighting_mistakes(strata)
    yield Mistake(
        _fit(t).params["endog"],
        "That is the Wald ratio of the pooled data. The offer is random only within a stratum, so "
        "the pooled arms hold different people.",
        name="strata-ignored",
    )
    yield Mistake(
        averaged["intention-to-treat"] / np.polyfit(t.z, t.d, 1)[0],
        "You divide by the first stage of the pooled data. It too must be found within strata.",
        name="first-stage-pooled",
    )
    line = _fit(t, np.column_stack([np.ones(len(t.w)), t.w])).params["endog"]
    number = "You control for `w` with a straight line, but its values are only labels."
    yield Mistake(line, number, name="label-as-number")


def _expect_strata(answer: Answer, task: Task, trial: Trial, rng: Generator) -> None:
    ranks = np.unique(trial.w, return_inverse=True)[1]
    relabelled = (replace(trial, w=ranks + first) for first in (0, 1))
    with diagnosed(
        "Your code is right only when the labels are consecutive, as in 0, 1, 2. They need not "
        "be: loop over the labels that occur in `w`.",
        name="consecutive-labels",
        when=lambda _: any(passes(expect_exact, answer, task, t) for t in relabelled),
    ):
        expect_truth(answer, task, trial, rng)


@chapter.exercise(points=3, banned=[IV], integers=[0])
def check_stratified_late(answer: Answer, rng: Generator) -> Steps:
    question = "Do you compare the arms within each stratum? Does every complier count once?"
    task = Task("ydzw", ("result",), lambda t: t.late, _strata_mistakes, question, rival_effects)
    for n_strata in (3, 2, 1, 4, 5):
        trial = stratified(rng, n_strata)
        _expect_strata(answer, task, trial.harmful() if n_strata == 4 else trial, rng)
    yield Earned(2, "Every complier counts once, whatever the number of strata.")

    # 2SLS favours the strata that it measures best, so a right answer is somewhat noisier.
    sd = 1.5 * _spread(trial, np.equal.outer(trial.w, np.unique(trial.w)).astype(float))
    yield Earned(1, _expect_late(task.in_many_trials(answer, trial, rng, 200), task, trial, sd))


@chapter.exercise(points=2)
def check_ira_effect(answer: Answer, rng: Generator) -> Steps:
    pension = datasets.load("pension_401k")
    # An income on a cut may go to either side, and right answers must agree on the drawn rows.
    drawn = some_rows(pension[~pension["income"].isin([20, 30, 40, 50, 75])], rng, share=0.5)
    yield figure(lambda rows: answer.numbers(rows, names=("pooled", "by_income")), pension, drawn)
