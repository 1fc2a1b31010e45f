"""A pricing function that the student trains, judged on diamonds that it never saw."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.linear_model import LinearRegression

from simfirst import datasets
from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Handle,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    as_floats,
    case,
    diagnosed,
    passes,
    wrong_form,
)
from simfirst.exercises.ch13 import chapter, probes
from simfirst.exercises.ch13.shared import (
    BROADCAST,
    expect_repeatable,
    run,
    train,
    training_mistakes,
)

TARGET, PASSABLE = 0.77, 0.60
N_TRAIN, N_NEW = 4000, 10_000
GRADES = ["cut", "color", "clarity"]
# Standardised columns are centred near 0, ordinal codes near 3, and `depth` and `table` near 60.
SHARE, CODED, RAW = 0.25, 2.5, 20


@functools.cache
def _diamonds() -> pd.DataFrame:
    return datasets.load("diamonds").drop_duplicates()


def _design(table: pd.DataFrame) -> Array:
    columns = table[["carat", "depth", "table", *GRADES]].assign(carat=np.log(table["carat"]))
    return pd.get_dummies(columns, drop_first=True).to_numpy(float)


def _share_close(predicted: Array, prices: Array) -> float:
    return float(np.isclose(predicted, prices, 0.15, 0).mean())


def _prices(facts: probes.Facts, n: int) -> Array:
    what = "The result of `predict`"
    column = Mistake((n, 1), "Your prices are a column, not a vector.", name="price-column")
    return as_array(np.atleast_1d(as_floats(facts["result"], what)), (n,), what, mistakes=[column])


@dataclass(frozen=True)
class _Jeweller:
    answer: Answer
    predict: Handle
    stock: pd.DataFrame

    def ask(self, table: pd.DataFrame) -> probes.Facts:
        with case(f"Given a table of {len(table):,} diamond(s) without `price`"):
            return run(self.answer, probes.watched, {"table": table}, function=self.predict)

    def expect_same(self, predicted: Array, rows: Array, renumbered: bool = True) -> None:
        """The diamonds at these positions must cost what they did in the whole stock."""
        table = self.stock.iloc[rows]
        alone = _prices(self.ask(table.reset_index(drop=True) if renumbered else table), len(rows))
        if not agrees(alone, predicted[rows], 5e-3, 1):
            worst = np.argmax(np.abs(alone - predicted[rows]))
            raise NotYet(
                f"One diamond costs {predicted[rows][worst]:,.0f} in a table of {N_NEW:,} and "
                f"{alone[worst]:,.0f} in a table of {len(rows):,}."
            )


def _expect_same_in_any_table(jeweller: _Jeweller, predicted: Array) -> None:
    stock, same = jeweller.stock, functools.partial(jeweller.expect_same, predicted)
    examples = np.concatenate([stock.drop_duplicates(name).index for name in GRADES])
    largest = np.union1d(stock["carat"].nlargest(200).index, examples)
    with diagnosed(
        "A diamond's price depends on the other rows of its table. Is your scaling fitted on test "
        "data, inside `predict`? Work out all means, SDs and codes when you train.",
        name="depends-on-table",
        when=lambda failure: failure.cause is Cause.WRONG,
    ):
        same(largest)
    few = np.flatnonzero(stock["cut"].isin(["Ideal", "Premium"]) & (stock["color"] > "F"))[:200]
    with diagnosed(
        "Your `predict` goes wrong when the table lacks some grades. Fix the columns and codes "
        "when you train.",
        name="grades-coded-afresh",
        when=lambda _: passes(same, np.union1d(few, examples)),
    ):
        same(few)
    with case(otherwise="Does every step work for a table of one row?"):
        same(largest[-1:])
    with diagnosed(
        "Your `predict` works only if the table's index runs 0, 1, 2. Do you join columns that "
        "have different indexes?",
        name="needs-default-index",
        when=lambda _: passes(same, largest[::-1]),
    ):
        same(largest[::-1], renumbered=False)


def _mistakes(
    trained: probes.Facts, jeweller: _Jeweller, predicted: Array, prices: Array
) -> Iterator[Mistake]:
    """A mistake's value says whether it fits."""
    stock = jeweller.stock
    is_log = _share_close(np.exp(predicted.clip(max=30)), prices) > 0.3
    yield Mistake(is_log, "These are log prices. Undo the log.", name="log-prices")
    inputs = np.column_stack([_design(stock), stock["carat"]])
    yield from training_mistakes(trained, inputs, np.log(predicted.clip(min=1e-9)))
    raw = "Your network is trained on inputs that are far from zero. Standardise them."
    yield Mistake((trained["offset"] or 0) > RAW, raw, name="inputs-not-scaled")
    small = (
        "Your prices are far too small. Do you undo all that you did to the outcome? Or is the "
        "outcome not scaled, so that training never gets that far?"
    )
    yield Mistake(np.median(predicted) < np.median(prices) / 20, small, name="prices-too-small")
    flat = (
        f"Every diamond gets nearly the same price. Are the shapes in your loss alike? {BROADCAST}"
    )
    yield Mistake(predicted.std() < 0.15 * prices.std(), flat, name="one-price")
    factor = np.median(prices / predicted)
    is_shifted = abs(np.log(factor)) > 0.2 and _share_close(predicted * factor, prices) > PASSABLE
    other = "Your prices are all off by one factor. Do you learn from the argument `train`?"
    yield Mistake(is_shifted, other, name="other-currency")
    regraded = replace(jeweller, stock=stock.assign(**{g: stock[g].array[::-1] for g in GRADES}))
    blind = "Your prices stay the same when we change cut, color and clarity. Are they inputs?"
    is_blind = passes(regraded.expect_same, predicted, np.arange(N_NEW))
    yield Mistake(is_blind, blind, name="grades-left-out")


@chapter.exercise(points=3)
def check_fit_prices(answer: Answer, rng: Generator) -> Steps:
    diamonds = _diamonds().sample(N_TRAIN + N_NEW, random_state=rng, ignore_index=True)
    # Another currency shows up a network that learnt from some other table than its argument.
    diamonds["price"] = (diamonds["price"] * rng.uniform(1.4, 1.8)).round().astype(int)
    known, stock = diamonds[:N_TRAIN], diamonds[N_TRAIN:].reset_index(drop=True)
    prices, trained = stock.pop("price").to_numpy(), train(answer, train=known)
    predict = trained["result"]
    if not (isinstance(predict, Handle) and answer.ask(probes.is_callable, predict)):
        raise wrong_form(predict, "a function, `predict`")
    jeweller = _Jeweller(answer, predict, stock)
    with diagnosed(
        "You return the network itself. Return a function that takes a table and calls it.",
        name="returns-network",
        when=lambda failure: "Module" in predict.kinds and failure.error == "TypeError",
    ):
        priced = jeweller.ask(stock)
    if not priced["used_module"]:
        text = "Your `predict` calls no `nn.Module`. The prices should come from a network."
        raise NotYet(text, name="no-network")
    # If training saw exactly centred columns, even the share of a one-hot grade stands out.
    centre = trained["offset"] or RAW
    with diagnosed(
        "`predict` gives your network inputs that are further from zero than in training. Do you "
        "scale them in the same way, and take the same logs?",
        name="predict-does-not-scale",
        when=lambda _: (
            (priced["offset"] or 0) > (SHARE if centre < 0.01 else max(CODED, 4 * centre))
        ),
    ):
        predicted = _prices(priced, N_NEW)
        expect_repeatable(predicted, _prices(jeweller.ask(stock), N_NEW))
        share, X = _share_close(predicted, prices), _design(diamonds)
        linear = LinearRegression().fit(X[:N_TRAIN], np.log(known["price"])).predict(X[N_TRAIN:])
        scores = (
            f"Of {N_NEW:,} new diamonds your network prices {share:.1%} within 15%, and the "
            f"linear model {_share_close(np.exp(linear), prices):.1%}."
        )
        if share >= PASSABLE:
            yield Earned(1, "Your network has learnt what makes a diamond expensive.")
            _expect_same_in_any_table(jeweller, predicted)
            yield Earned(0.5, "A diamond's price does not depend on the rest of the table.")
        if share < TARGET:
            raise NotYet(
                f"{scores} The target is {TARGET:.0%}.",
                otherwise="Do you take logs of price and carat, and standardise the inputs and "
                "the outcome? Are the grades in order, or one-hot? Has the loss levelled off?",
                by_chance=True,
            ).weigh(_mistakes(trained, jeweller, predicted, prices), bool)
    if np.ndim(jeweller.ask(stock[:1])["result"]) == 0:
        raise NotYet(
            "For a table of one diamond, `predict` returns a single number, and not an array of "
            "shape `(1,)`. Do you call a bare `squeeze()`, which drops every axis of length 1?",
            name="squeezed",
            credit=1,
        )
    yield Earned(1.5, scores)
