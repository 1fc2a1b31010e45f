"""Models that count: a smoothed bigram table, and a cache of Moby-Dick's recent words."""

import functools
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.stats import dirichlet
from scipy.stats.contingency import crosstab

from simfirst import datasets
from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    as_array,
    as_floats,
    case,
    diagnosed,
    expect_close,
    figure,
)
from simfirst.exercises.ch17b import chapter


def _pairs(first: Array, second: Array, n: int) -> Array:
    return crosstab(first, second, levels=[range(n), range(n)]).count


def _smoothed(counts: Array, alpha: float) -> Array:
    """Add-alpha smoothing is the posterior mean under a Dirichlet prior."""
    return np.array([dirichlet.mean(row + alpha) for row in counts])


def _table_mistakes(tokens: Array, counts: Array, alpha: float) -> Iterator[Mistake]:
    n, totals = len(counts), counts.sum(axis=1, keepdims=True)
    text = "Your table looks backwards: row `a` gives the token *before* `a`."
    yield Mistake(_smoothed(counts.T, alpha), text, name="looks-backwards")
    text = "Your columns add up to 1. Each row should, since a row is one distribution."
    for table in (_smoothed(counts.T, alpha).T, _smoothed(counts, alpha).T):
        yield Mistake(table, text, name="columns-add-to-one")
    text = "You divide each column by a row's total. Does your sum have `keepdims=True`?"
    yield Mistake((counts + alpha) / (totals.T + n * alpha), text, name="sums-misaligned")
    text = "Your whole table adds up to 1, so it gives the probability of a pair. Each row should."
    yield Mistake((counts + alpha) / (counts + alpha).sum(), text, name="joint-not-conditional")
    text = "Your rows add up to more than 1. Each of a row's entries adds `alpha` to its total."
    for added in (0, alpha):
        yield Mistake((counts + alpha) / (totals + added), text, name="total-not-smoothed")
    text = "You divide by how often `a` occurs, but the last token of the text has no successor."
    occurs = np.bincount(tokens, minlength=n)[:, None]
    yield Mistake((counts + alpha) / (occurs + n * alpha), text, name="last-token-counted")
    text = "A repeated pair counts only once, as it does in `counts[rows, columns] += 1`."
    yield Mistake(_smoothed(counts > 0, alpha), text, name="repeats-lost")
    text = "You also count a pair that joins the last token to the first."
    wrapped = _pairs(tokens, np.roll(tokens, -1), n)
    yield Mistake(_smoothed(wrapped, alpha), text, name="wraps-around")
    text = (
        "That is the table for an `alpha` of 1. Do you add 1 in its place? Or does each pair add "
        "`alpha` to its count, so that it cancels?"
    )
    yield Mistake(_smoothed(counts, 1), text, name="alpha-ignored")
    text = "You add `alpha` to the shares. Add it to the counts, before you divide."
    shares = counts / totals.clip(1)
    for table in (shares + alpha, _smoothed(shares, alpha)):
        yield Mistake(table, text, name="smoothed-late")


@chapter.exercise(points=2)
def check_bigram_table(answer: Answer, rng: Generator) -> Steps:
    def trial(tokens: Array, n: int, alpha: float) -> None:
        counts = _pairs(tokens[:-1], tokens[1:], n)
        text = "Your table's size comes from the tokens that occur. It should come from `n_tokens`."
        sizes = (tokens.max() + 1, len(set(tokens)))
        short = [Mistake((size, size), text, name="size-from-the-text") for size in sizes]
        table = as_array(answer(tokens, n, alpha), (n, n), mistakes=short)
        mistakes = _table_mistakes(tokens, counts, alpha)
        expect_close(table, _smoothed(counts, alpha), mistakes=mistakes, rtol=1e-5)

    with case("With 3 kinds of token", otherwise="Do you count every pair of neighbours?"):
        trial(rng.permutation(3)[[0, 1, 2, 0, 1, 1, 0, 1, 2, 2]], 3, rng.integers(2, 9) / 10)
    yield Earned(1, "Your table is right on a short text.")
    with case("When some tokens never occur", otherwise="Is such a token's row uniform?"):
        trial(rng.choice([1, 2, 4], size=12), 6, 0.5)
        trial(rng.permutation(4)[:2], 5, 0.01)
    with case("With 2,000 tokens and an integer `alpha`", otherwise="Does the table hold floats?"):
        trial(rng.choice(3, size=2000, p=[0.1, 0.7, 0.2]), 3, 2)
    yield Earned(1, "It gives every token a probability, even one that never occurs.")


@functools.cache
def _words() -> Array:
    words = re.findall("[a-z]+", datasets.load_text("moby_dick").lower())
    return pd.factorize(np.array(words, dtype=object))[0]


@chapter.exercise(points=2)
def check_cache_losses(answer: Answer, rng: Generator) -> Steps:
    # Words are numbered as they first appear, so the start of the book has no gap in its numbers.
    # On so short a text, an error of 1 in n + v moves the losses by twice the tolerance.
    start = _words()[: rng.integers(18_000, 28_000)]

    def only_cache_is_nan(failure: NotYet) -> bool:
        with suppress(NotYet):
            if failure.cause is Cause.FORM:
                return bool(np.isnan(as_floats(answer(start))).tolist() == [False, True])
        return False

    empty = (
        "Only the loss with the cache is undefined. Are your first caches empty? A slice that "
        "starts 500 before a position in the test text is, so count positions in the whole array."
    )
    names = ("plain", "with_cache")
    with diagnosed(empty, name="empty-cache", when=only_cache_is_nan):
        recorded = figure(lambda text: answer.numbers(text, names=names), _words(), start)
    yield recorded
