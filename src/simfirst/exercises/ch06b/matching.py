"""Two ways to make the untreated look like the treated: neighbours, and balancing weights."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from numpy.random import Generator
from scipy.special import softmax
from sklearn.neighbors import KNeighborsRegressor
from statsmodels.discrete.discrete_model import Logit

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Routine,
    Steps,
    agrees,
    as_array,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch06b import chapter
from simfirst.exercises.ch06b.arms import (
    draw_arms,
    expect_either_coding,
    sizes,
)

WITHIN = 0.001


def _gaps(y: Array, Z: Array, pool: Array, k: int, power: int = 2) -> Array:
    """Each row's outcome, minus what the library predicts for it from the rows in `pool`."""
    library = KNeighborsRegressor(min(k, pool.sum()), algorithm="kd_tree", p=power)
    return y - library.fit(Z[pool], y[pool]).predict(Z)


def _matching_mistakes(y: Array, treated: Array, X: Array, k: int) -> Iterator[Mistake]:
    def att(Z: Array, k: int = k, pool: Array = ~treated, power: int = 2) -> float:
        return _gaps(y, Z, pool, k, power)[treated].mean()

    sd, share = X.std(axis=0), treated.mean()
    Z = X / sd
    yield Mistake(
        att(Z, 1), "You use only the nearest match, whatever `k` is.", 0.5, name="one-match"
    )
    for other in (k + 1, max(k - 1, 1)):
        yield Mistake(att(Z, other), "You use one match too many or too few.", name="off-by-one")
    if (available := int(np.sum(~treated))) > k:
        skipped = "You skip the nearest match. A treated row is not among the untreated, so the "
        skipped += "nearest is not the row itself."
        yield Mistake(((k + 1) * att(Z, k + 1) - att(Z, 1)) / k, skipped, name="nearest-skipped")
        rest = available * att(Z, available) - (available - k) * att(Z, available - k)
        farthest = "You take the `k` farthest rows. `argsort` puts the smallest distances first."
        yield Mistake(rest / k, farthest, name="farthest")
    anyone = "You look for matches among all the rows. Only the untreated show a `y0`."
    yield Mistake(att(Z, pool=np.ones_like(treated)), anyone, name="own-arm")
    untreated = -_gaps(y, Z, treated, k)[~treated].mean()
    turned = "You find matches for the untreated, which gives the effect on them, not the ATT."
    yield Mistake(untreated, turned, name="effect-on-untreated")
    both = "You match in both directions, which gives the ATE. We want the ATT."
    yield Mistake(share * att(Z) + (1 - share) * untreated, both, name="ate")
    units = (
        "The column with the largest numbers chooses your matches. Do you divide each column by "
        "its own SD, along `axis=0`, and take the distances from the result?"
    )
    yield Mistake(att(X), units, name="not-scaled")
    yield Mistake(att(Z / sd), "You divide by the variance. Divide by the SD.", name="variance")
    for arm in (treated, ~treated):
        one_arm = "You take each column's SD from one arm. Take it over all the rows."
        yield Mistake(att(X / (X[arm].std(axis=0) + 1e-12)), one_arm, name="sd-of-one-arm")
    blocks = "You add absolute differences. The Euclidean distance adds their squares."
    yield Mistake(att(Z, power=1), blocks, name="absolute-distance")
    summed = "You add the differences before you square them, so they cancel. Square them first."
    yield Mistake(att(Z.sum(axis=1, keepdims=True)), summed, name="squared-after-summing")
    apart = "You scale each arm by itself, which moves the arms. Scale all the rows together."
    for centred, ddof in product((1, 0), (0, 1)):
        own = [(X - centred * X[a].mean(0)) / X[a].std(0, ddof=ddof) for a in (treated, ~treated)]
        if np.isfinite(own).all():
            yield Mistake(
                att(np.where(treated[:, None], own[0], own[1])), apart, name="arms-scaled-apart"
            )
    misread = y.copy()
    misread[~treated] = y[: np.sum(~treated)]
    lookup = (
        "You find positions among the untreated, but look them up among all the rows. Positions "
        "and outcomes must refer to the same array."
    )
    yield Mistake(_gaps(misread, Z, ~treated, k)[treated].mean(), lookup, name="other-positions")
    total = "You add up the outcomes of the `k` matches. Take their mean."
    yield Mistake(k * att(Z) - (k - 1) * y[treated].mean(), total, name="matches-summed")


@chapter.exercise(
    points=3, banned=[Routine("`sklearn.neighbors`", "sklearn.neighbors.*")], integers=[0, 2]
)
def check_matched_effect(answer: Answer, rng: Generator) -> Steps:
    def trial(k: int, y: Array, X: Array, d: Array) -> None:
        expect_close(
            answer.number(y, d, X, k),
            _gaps(y, X / X.std(axis=0), d == 0, k)[d == 1].mean(),
            f"for `k = {k}`",
            mistakes=_matching_mistakes(y, d == 1, X, k),
            otherwise="Can an untreated row be used again? Do your positions of the matches refer "
            "to the same array as the outcomes that you look up?",
        )

    def world(n_treated: int, n_untreated: int, columns: int) -> tuple[Array, Array, Array]:
        d = draw_arms(rng, n_treated, n_untreated)
        X = rng.normal(size=(len(d), 3))
        X += np.column_stack([d * (1 + X[:, 0]), X[:, 0] / 2, -0.7 * d * X[:, 2]])
        return rng.normal(2 * d + X.sum(axis=1), 3), (X * [10, 1, 300] + 50)[:, :columns], d

    y, X, d = world(4, 7, 1)
    expect_either_coding(partial(trial, 3, y, X), d)
    for n_treated, n_untreated, k in [(9, 4, 1), (5, 5, 4), (1, 4, 2)]:
        y, X, d = world(n_treated, n_untreated, 1)
        with case(sizes(d)):
            trial(k, y, X, d)
    yield Earned(1.5, "On one covariate, each treated row gets its nearest untreated rows.")

    for n_treated, n_untreated, columns, k in [(40, 60, 3, 4), (30, 30, 2, 1)]:
        y, X, d = world(n_treated, n_untreated, columns)
        with case(f"With {columns} columns in different units"):
            trial(k, y, X, d)
    yield Earned(1, "With several covariates, your matches do not depend on their units.")

    with case("With as many matches as there are untreated rows"):
        trial(5, *world(3, 5, 2))
    yield Earned(0.5, "It is right for the largest `k`.")


def _tilted(rng: Generator, n_treated: int, n_untreated: int, k: int) -> tuple[Array, ...]:
    """The weights come first, and the treated rows are then moved to the means that they give."""
    d = draw_arms(rng, n_treated, n_untreated)
    X = rng.normal(size=(len(d), k))
    X[d == 0] /= X[d == 0].std(axis=0)
    weights = softmax(X[d == 0] @ (rng.uniform(0.5, 0.8, k) * rng.choice([-1, 1], k)))
    X[d == 1] += weights @ X[d == 0] - X[d == 1].mean(axis=0)
    return weights, X + 2, d


def _balancing_mistakes(seen: Array, truth: Array, X: Array, d: Array) -> Iterator[Mistake]:
    def whether(holds: bool) -> Array:
        return seen if holds else np.full_like(seen, np.nan)

    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    means, is_unit = seen @ Z[d == 0], agrees(seen.sum(), 1, atol=WITHIN)
    scale = "Your weights are in the right proportions. Divide them by their sum."
    yield Mistake(whether(agrees(seen / seen.sum(), truth, atol=WITHIN)), scale, 1, name="sum")
    alike = (
        "Your weights are all equal, as they are when `b` is 0. Do you use the optimiser's result? "
        "Is `z` centred on the treated's means, and not on the untreated's own?"
    )
    yield Mistake(np.full(len(seen), 1 / len(seen)), alike, name="equal-weights")
    upside = "Your weights are upside down: check the sign in the exponent."
    yield Mistake(1 / truth / np.sum(1 / truth), upside, name="exponent-sign")
    everybody = "Your weights give the means of all the rows. For the ATT, aim at the treated's."
    yield Mistake(
        whether(is_unit and agrees(means, 0, atol=0.002)), everybody, name="target-is-all"
    )
    is_balanced = is_unit and agrees(means, Z[d == 1].mean(axis=0), atol=1e-6)
    form = "Your weights balance the means, as many others would, but they are not exponential."
    yield Mistake(whether(is_balanced), form, 1, name="not-exponential")
    rows = X[d == 0] - X[d == 0].mean(axis=0)
    tilt = np.linalg.lstsq(rows, np.log(truth))[0]
    mixed = "You find `b` for the scaled columns, but apply it to the unscaled. Use the same `z`."
    for pool, ddof in product((X[d == 0], X), (0, 1)):
        yield Mistake(softmax(rows * pool.std(0, ddof=ddof) @ tilt), mixed, name="scales-mixed")
    slopes = Logit(d, np.column_stack([np.ones(len(d)), Z])).fit(disp=False).params[1:]
    logit = "Those are the odds from a logit. They have the right form, but balance only roughly."
    yield Mistake(softmax(Z[d == 0] @ slopes), logit, 0.5, name="logit-odds")


@chapter.exercise(points=3)
def check_balancing_weights(answer: Answer, rng: Generator) -> Steps:
    def trial(truth: Array, X: Array, d: Array) -> None:
        every = Mistake(d.shape, "Return weights for the untreated rows only.", name="every-row")
        seen = as_array(answer(X, d), truth.shape, mistakes=[every])
        expect_close(
            seen,
            truth,
            mistakes=_balancing_mistakes(seen, truth, X, d.astype(int)),
            otherwise="Do your weights give the treated rows' mean in every column? Are they in "
            "the order of the rows? Has the optimiser converged?",
            rtol=0,
            atol=WITHIN,
        )

    truth, X, d = _tilted(rng, 4, 8, 2)
    expect_either_coding(partial(trial, truth, X), d)
    for design in [(9, 4, 1), (16, 16, 3)]:
        truth, X, d = _tilted(rng, *design)
        with case(f"{sizes(d)}, and {X.shape[1]} column(s)"):
            trial(truth, X, d)
    yield Earned(2, "Your weights give the untreated the same means as the treated.")

    # The treated are copies of the untreated, in numbers that double with each unit of a column.
    untreated = rng.permutation([[0, 0], [0, 1], [1, 0], [1, 1], [2, 0], [2, 1], [0, 0]])
    copies = 2 ** untreated.sum(axis=1)
    rows = np.vstack([untreated, np.repeat(untreated, copies, axis=0)])
    arms = np.repeat([0, 1], [7, copies.sum()])
    with case("With integers in `X`", otherwise="Do you store decimals in a copy of it?"):
        trial(copies / copies.sum(), rows, arms)
    units = (
        "Your weights are right for columns of a size near 1, but not for the same columns in "
        "other units. Do you first subtract the treated's means, and divide each column by its "
        "own SD?"
    )
    with diagnosed(units, name="depends-on-units", when=lambda _: passes(trial, truth, X, d)):
        with case("With columns of sizes near 50,000, 2,000 and 0.001"):
            trial(truth, X * [20_000, 3, 0.0005] + [10_000, 2000, 0], d)
        # A huge column keeps an optimiser going. Without one, it overlooks a tiny imbalance.
        with case("With two columns of a size near 1, and one near 0.001"):
            trial(truth, X * [1, 1, 3e-6] + [0, 0, 0.001], d)
    yield Earned(1, "They are right for integers, and do not depend on the columns' units.")
