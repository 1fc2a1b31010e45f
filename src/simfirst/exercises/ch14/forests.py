"""The search among a random few features, which turns a bag into a forest."""

from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    NotYet,
    Steps,
    case,
    diagnosed,
    expect_rate,
    expect_uses_rng,
)
from simfirst.exercises.ch14 import chapter
from simfirst.exercises.ch14.reading import NO_SPLIT, Split, as_split, expect_no_split

N, P = 8, 5


class Search:
    """A stand-in for `find_split` with a planted loss for each column. It notes what it is given.

    Column j lies between 10 j + 10 and 10 j + 19, so its values tell which one it is.
    """

    def __init__(self, answer: Answer, rng: Generator) -> None:
        self.answer = answer
        self.X = (rng.uniform(0, 9, size=(N, P)) + 10 * np.arange(1, P + 1)).round(1)
        self.y = rng.normal(size=N).round(1)
        self.ranks = rng.permutation(P)
        self.splits = list(zip(np.median(self.X, axis=0), self.ranks + rng.uniform(0.1, 0.9, P)))
        self.offers: list[list[int]] = []

    def find_split(self, X: Array, y: Array) -> Split:
        X = np.asarray(X)
        if X.ndim != 2:
            raise ValueError("`find_split` needs a table with two axes, such as `X[:, columns]`")
        if len(X) != N:
            raise NotYet(
                f"`X` has {N} rows, and you hand `find_split` a table of {len(X)}. It needs all "
                "the rows: `X[columns]` selects rows, and `X[:, columns]` selects columns.",
                name="rows-selected",
            )
        offered = {at: int(x.max() // 10) - 1 for at, x in enumerate(X.T) if np.ptp(x)}
        if not all(self._intact(X[:, at], np.ravel(y), j) for at, j in offered.items()):
            raise NotYet(
                "The rows that you hand `find_split` are not those of `X` and `y`. Do you resample "
                "or change them? Draw only columns here, and pass on each row with its outcome.",
                name="rows-changed",
            )
        self.offers.append(list(offered.values()))
        found = [(at, *self.splits[j]) for at, j in offered.items()]
        return min(found, key=lambda split: split[2], default=NO_SPLIT)

    def _intact(self, x: Array, y: Array, j: int) -> bool:
        """Whether these are column j and its outcomes. Reordering or centring moves no split."""
        if len(y) != N or j not in range(P):
            return False
        given, true = (sorted(zip(a, b - b.mean())) for a, b in [(x, y), (self.X[:, j], self.y)])
        return np.allclose(given, true, atol=1e-4)

    def _winner(self, result: Any) -> int:
        feature, *rest = as_split(result, P)
        owners = [j for j, split in enumerate(self.splits) if abs(split[0] - rest[0]) < 1e-6]
        if not owners or abs(self.splits[owners[0]][1] - rest[1]) > 1e-6:
            raise NotYet(
                "Your threshold and loss are not those that `find_split` gives for any column.",
                otherwise="Do you call the argument `find_split`, and pass on what it finds?",
            )
        if owners != [feature]:
            raise NotYet(
                f"You name feature {feature}, but your threshold belongs to column {owners[0]} of "
                "`X`. `find_split` counts the columns it is handed. Do you translate its number "
                "back, with those columns in the order in which it got them?",
                name="feature-not-translated",
            )
        return feature

    def winners(self, n_features: int, rng: Generator, n_calls: int) -> Array:
        self.offers.clear()
        arguments = self.X, self.y, n_features, self.find_split, rng
        return np.array([self._winner(r) for r in self.answer.each([arguments] * n_calls)])


@chapter.exercise(points=2)
def check_random_split(answer: Answer, rng: Generator) -> Steps:
    search = Search(answer, rng)
    with diagnosed(
        "You let `find_split` search all the columns, and then report no split. Hand it only the "
        "columns drawn, so that it finds the best among those.",
        name="drawn-after-search",
        when=lambda failure: (
            any(suspect.name == "split-not-reported" for suspect in failure.suspects)
            and set(map(len, search.offers)) == {P}
        ),
    ):
        pairs = search.winners(2, rng, 300)
    drawn = set(map(frozenset, search.offers))
    offered = set().union(*search.offers)
    seen = f"In 300 calls with 2 of {P} features, `find_split` sees columns {sorted(offered)}."
    if min(map(len, search.offers), default=0) == P:
        raise NotYet(
            f"With `n_features=2` you hand `find_split` all {P} columns. Give it only those drawn.",
            name="all-columns",
        )
    if offered == {0, 1}:
        first = "You use only the first `n_features` columns. Draw from all those of `X`."
        raise NotYet(seen, diagnosis=first, name="first-columns")
    expect_uses_rng(lambda generator: search.winners(1, generator, 12), rng)
    yield Earned(0.5, "Your split is drawn with `rng`, and names its column of `X`.")

    if search.ranks[search.winners(P, rng, 40)].any():
        seen = f"With `n_features={P}` and {P} columns, you sometimes miss the best."
        if any(len(set(offer)) < len(offer) for offer in search.offers):
            twice = "You can draw a column twice. Draw without replacement."
            raise NotYet(seen, diagnosis=twice, name="with-replacement")
        if len(sizes := set(map(len, search.offers))) == 1 and 1 < (size := sizes.pop()) < P:
            count = f"You hand `find_split` {size} columns each time. Draw `n_features` of them."
            raise NotYet(seen, diagnosis=count, name="column-count")
        raise NotYet(seen, otherwise="Does `find_split` see `n_features` different columns?")
    for feature, rank in enumerate(search.ranks):
        fair = "Is every set of `n_features` columns as likely as any other?"
        what = f"With 2 of {P} features offered, the share of splits on the one ranked {rank + 1}"
        chance = 2 * (P - 1 - rank) / (P * (P - 1))
        with diagnosed(
            "Some pairs of columns are never drawn. Do you take a block of neighbours, or leave a "
            "column out of the draw?",
            name="pairs-never-drawn",
            when=lambda _: set(map(len, drawn)) == {2} and len(drawn) < P * (P - 1) / 2,
        ):
            expect_rate(pairs == feature, chance, what, too_low=fair, too_high=fair)
    yield Earned(1, "Each feature wins as often as a fair draw lets it.")
    with case("When `find_split` returns a feature of `None`"):
        expect_no_split(answer(np.full((N, P), 3.0), search.y, 2, search.find_split, rng))
    yield Earned(0.5, "When there is no split, you say so.")
