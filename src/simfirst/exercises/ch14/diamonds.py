"""Prices learnt from small diamonds, judged on others like them and on larger ones."""

import functools

import numpy as np
import pandas as pd
from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import Answer, Array, Earned, NotYet, Steps, curves, diagnosed, show
from simfirst.exercises.ch14 import chapter

SMALL_TARGET, LARGE_TARGET = 0.12, 0.22
COLUMNS = ["carat", "depth", "table", "cut", "color", "clarity", "price"]
N_TWINS = 20


@functools.cache
def _stones() -> pd.DataFrame:
    return datasets.load("diamonds").drop_duplicates()[COLUMNS]


def _shortfall(scores: str, miss: Array, is_small: Array, twins: Array) -> NotYet:
    """`twins` holds log prices of the same stones at 1 carat, at 1.5, and with poor grades."""
    level, excess = np.median(miss[is_small]), np.median(miss[~is_small])
    if abs(level) > 0.25:
        return NotYet(
            scores,
            diagnosis=f"Even on small stones your prices are about {show(np.exp(level), 2)} times "
            "the true ones. Do you learn from the argument `train`, add the line and the trees "
            "once each, and undo the log that you took?",
            name="wrong-level",
        )
    if np.median(twins[1] - twins[0]) < 0.1:
        return NotYet(
            scores,
            diagnosis="You ask hardly more for a stone of 1.5 carats than for the same stone at 1. "
            "Do you leave the trend in weight to trees? Trees go flat beyond the last weight "
            "that they saw.",
            name="flat-beyond-the-data",
        )
    if np.allclose(twins[0], twins[2]):
        grades = (
            "Your prices do not depend on colour or clarity. Does a model get them, as numbers?"
        )
        return NotYet(scores, diagnosis=grades, name="grades-unused")
    if excess > 0.25:
        return NotYet(
            scores,
            diagnosis="Your trend rises far too steeply beyond the small stones. Is it a line in "
            "the log of the weight?",
            name="trend-too-steep",
        )
    if excess < -0.25:
        return NotYet(
            scores,
            diagnosis="Your trend rises too slowly beyond the small stones. Is it a line for the "
            "log of the price, and does it hold the grades fixed?",
            name="trend-too-shallow",
        )
    if np.mean(miss[~is_small] ** 2) <= LARGE_TARGET**2:
        return NotYet(
            scores,
            diagnosis="Your prices are close enough for large stones, but not for small ones. A "
            "line misses bends: do you fit trees to its residuals? If so, do you add their "
            "predictions to the line's before you undo the log?",
            name="bends-missed",
        )
    return NotYet(
        scores,
        otherwise="Do you code both tables alike, and keep the order of `new`? If trees correct a "
        "line, do they learn the outcome minus the line, and do you add them to it?",
    )


def _depends_on_order(answer: Answer, train: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether reversing `new` moves the prices far more than a second call does."""

    def logs(step: int) -> Array:
        prices = answer.array(train, new[::step], shape=(len(new),))
        return np.log(prices[::step].clip(1))

    try:
        first = logs(1)
        moved = np.std(logs(-1) - first)
        return bool(moved > 0.05 and moved > 5 * np.std(logs(1) - first))
    except NotYet:
        return False


@chapter.exercise(points=3)
def check_price_stones(answer: Answer, rng: Generator) -> Steps:
    # Another currency shows up a model that learnt from some other table than its argument.
    stones = _stones().assign(price=_stones()["price"] * rng.uniform(1.4, 1.8))
    carat = stones["carat"].to_numpy()
    light = rng.permutation(np.flatnonzero(carat <= 0.9))
    heavy = rng.permutation(np.flatnonzero((carat >= 1) & (carat <= 1.5)))
    new = stones.iloc[rng.permutation(np.r_[light[5000:11_000], heavy[:2000]])]
    prices, weight = new["price"].to_numpy(), new["carat"].to_numpy()
    # These rows are not scored. They show what the model responds to.
    fine = new[:N_TWINS].assign(carat=1.0, color="E", clarity="VS1")
    new = pd.concat([new, fine, fine.assign(carat=1.5), fine.assign(color="I", clarity="SI2")])
    new = new.drop(columns="price").set_axis(rng.permutation(len(new)))

    hint = "Return a price for each row of `new`."
    result = answer.array(stones.iloc[light[:5000]], new, shape=(len(new),), hint=hint)
    seen, twins = np.split(result, [len(prices)])
    if np.median(np.abs(seen - np.log(prices))) < 0.5:
        raise NotYet("These are log prices. Undo the log.", name="log-prices")
    if seen.min() <= 0:
        text = "Some of your prices are zero or negative. A model of the log price has none such."
        raise NotYet(text, name="prices-not-positive")
    miss, is_small = np.log(seen / prices), weight < 1
    small, large = (np.sqrt(np.mean(miss[rows] ** 2)) for rows in (is_small, ~is_small))
    scores = (
        f"Your RMSE in log price is {small:.3f} on small stones (target {SMALL_TARGET}) and "
        f"{large:.3f} on large ones (target {LARGE_TARGET})."
    )
    if small <= SMALL_TARGET and large <= LARGE_TARGET:
        yield Earned(3, scores)
        return
    if small <= SMALL_TARGET or large <= LARGE_TARGET:
        yield Earned(1, "You meet one of the two targets.")
    medians = pd.DataFrame({"yours": seen, "true": prices}).groupby(weight.round(1)).median()
    failure = _shortfall(scores, miss, is_small, np.log(twins).reshape(3, -1))
    failure.picture = curves(medians.index, dict(medians), "weight (carats)", "median price")
    failure.by_chance = True
    with diagnosed(
        "A stone's price changes with the order of the rows in `new`. Do you code the grades in "
        "order of appearance, as `pd.factorize` does, or return the prices in another order?",
        name="depends-on-order",
        when=lambda _: (
            small > SMALL_TARGET
            and _depends_on_order(answer, stones.iloc[light[:1000]], new[:1000])
        ),
    ):
        raise failure
