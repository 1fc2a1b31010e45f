"""The check of `simulate_beach`: do the data have the links of the diagram, and no others?"""

from collections.abc import Iterator
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats

from simfirst.checks import (
    Answer,
    Earned,
    Mistake,
    NotYet,
    Steps,
    diagnosed,
    expect_distribution,
    expect_uses_rng,
    expect_within_error,
    histogram,
)
from simfirst.checks.monte_carlo import STANDARD_ERRORS
from simfirst.exercises.ch06 import chapter
from simfirst.exercises.ch06.paths import listed, picture, reason, spelt
from simfirst.exercises.ch06.tables import Table, as_table
from simfirst.plotting.dags import parse_dag

BEACH = nx.DiGraph(parse_dag("sunburn <- sunshine -> visitors -> queue <- staff")[1])
DAYS = 40_000

Claim = tuple[str, str, tuple[str, ...]]  # two variables, and the controls


def _independences() -> Iterator[Claim]:
    """All that the DAG implies, those with the fewest controls first."""
    for size in range(len(BEACH) - 1):
        for a, b in combinations(BEACH, 2):
            for controls in combinations([name for name in BEACH if name not in (a, b)], size):
                if nx.is_d_separator(BEACH, a, b, set(controls)):
                    yield a, b, controls


# Across each gate. No two paths join any pair, so no choice of weights can cancel these.
LINKS_THROUGH_GATES: list[Claim] = [
    ("sunburn", "visitors", ()),
    ("sunshine", "queue", ()),
    ("visitors", "staff", ("queue",)),
]


def _link(correlations: pd.DataFrame, claim: Claim) -> tuple[float, float]:
    """The correlation given the controls, and the largest that chance allows."""
    a, b, controls = claim
    used = correlations.index.get_indexer([a, b, *controls])
    precision = np.linalg.inv(correlations.to_numpy()[np.ix_(used, used)])
    correlation = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
    return correlation, STANDARD_ERRORS / np.sqrt(DAYS - len(controls) - 3)


def _extra_arrows(correlations: pd.DataFrame) -> Iterator[str]:
    """A question about each pair that has no arrow in the DAG, but that no controls can part."""
    for a, b in nx.complement(BEACH.to_undirected()).edges:
        others = [name for name in BEACH if name not in (a, b)]
        sets = (c for size in range(len(others) + 1) for c in combinations(others, size))
        if all(abs(r) > most for r, most in (_link(correlations, (a, b, c)) for c in sets)):
            yield (
                f"No controls remove your link between `{a}` and `{b}`. Do you compute one from "
                "the other, or give them the same noise? The diagram has no arrow there."
            )


def _expect_claim(correlations: pd.DataFrame, claim: Claim, *, linked: bool) -> None:
    a, b, controls = claim
    correlation, chance = _link(correlations, claim)
    if (abs(correlation) > chance) == linked:
        return
    path = nx.shortest_path(BEACH.to_undirected(), a, b)
    given = f"Controlling for {listed(controls)}" if controls else "With no controls"
    seen = f"{given}, your `{a}` and `{b}` have a correlation of {correlation:.3f}"
    route = f"`{spelt(BEACH, path)}`. {reason(BEACH, path, controls, is_open=linked)}"
    shown = picture(BEACH, path, controls)
    if linked:
        text = f"{seen}, which could be chance. The DAG makes them dependent, through {route} "
        text += "Is an arrow missing or far too weak, or has a column another's name?"
        raise NotYet(text, name="link-missing", picture=shown, by_chance=True)
    text = f"{seen}, where chance allows {chance:.3f}. The DAG makes them independent: their only "
    question = "Is there an extra arrow, a reversed one, or noise that is used twice?"
    text += f"path is {route} {next(_extra_arrows(correlations), question)}"
    raise NotYet(text, name="extra-link", picture=shown, by_chance=True)


def _correlations(data: Table) -> pd.DataFrame:
    """The table of correlations, once each variable is known to have noise of its own."""
    for name, values in data.items():
        if np.ptp(values) == 0:
            text = f"Your `{name}` is the same on every day. Draw `n` values of its noise."
            raise NotYet(text, name="same-every-day")
    correlations = np.corrcoef(list(data.values()))
    sizes, directions = np.linalg.eigh(correlations)
    if not sizes[0] > 1e-9:
        tied = [name for name, part in zip(data, directions[:, 0]) if abs(part) > 1e-4]
        raise NotYet(
            f"One of {listed(tied)} can be worked out exactly from the rest. Every variable "
            "needs fresh noise of its own, with a new value for each day.",
            name="no-own-noise",
        )
    return pd.DataFrame(correlations, index=list(data))


def _expect_equation(data: Table, name: str) -> None:
    parents = list(BEACH.predecessors(name))
    X = np.column_stack([np.ones(DAYS), *(data[parent] for parent in parents)])
    weights = np.linalg.lstsq(X, data[name], rcond=None)[0]
    noise = data[name] - X @ weights
    uniform = "Your noise is as narrow as that of `rng.random`, which is uniform. Is it normal?"
    with diagnosed(
        "Every variable of yours has an SD of 1. It is the noise that should: don't rescale.",
        name="rescaled",
        when=lambda _: all(abs(values.std() - 1) < 0.02 for values in data.values()),
    ):
        expect_within_error(
            noise.std(),
            1,
            1 / np.sqrt(2 * DAYS),
            f"The SD of the noise in `{name}`",
            mistakes=[Mistake(1 / np.sqrt(12), uniform, name="uniform-noise")],
            otherwise="Is each variable a weighted sum of its parents in the diagram, plus noise "
            "with SD 1? Does every arrow point the right way?",
        )
    bell = stats.norm.ppf(np.linspace(0, 1, 5000)[1:-1])
    with diagnosed(
        "A variable of yours is not a weighted sum of its parents plus normal noise. Do you draw "
        "from another distribution, or round or clip?",
        name="noise-not-normal",
        when=lambda _: True,
    ):
        shown = histogram(noise, f"noise in {name}", expected=bell)
        text = f"The noise in `{name}` is not normal."
        expect_distribution(noise / noise.std(), stats.norm.cdf, text, shown)
    for parent, weight in zip(parents, weights[1:]):
        if not 0.5 - 0.03 <= abs(weight) <= 2 + 0.03:  # six standard errors or more
            raise NotYet(
                f"Your arrow `{parent} -> {name}` has a weight of about {weight:.2f}. Its size "
                "should be between 0.5 and 2.",
                name="weight-out-of-range",
                by_chance=True,
            )


@chapter.exercise(points=3)
def check_simulate_beach(answer: Answer, rng: Generator) -> Steps:
    def simulate(generator: Generator, n: int) -> Table:
        return as_table(answer(generator, n), list(BEACH), n, "Make one row for each of `n` days.")

    simulate(rng, 7)
    data = simulate(rng, DAYS)
    with diagnosed(
        "A variable of yours averages about `n`. Do you write `rng.normal(n)`, which draws one "
        "number with that mean? `size=n` draws one for each day.",
        name="n-as-mean",
        when=lambda _: any(abs(values.mean() - DAYS) < 20 for values in data.values()),
    ):
        correlations = _correlations(data)
    for cause, effect in BEACH.edges:
        _expect_claim(correlations, (cause, effect, ()), linked=True)
    for claim in _independences():
        _expect_claim(correlations, claim, linked=False)
    for claim in LINKS_THROUGH_GATES:
        _expect_claim(correlations, claim, linked=True)
    yield Earned(2, "Your data have the links that the DAG implies, and all its independences.")
    for name in BEACH:
        _expect_equation(data, name)
    yield Earned(0.5, "The weights and the noise are as asked.")
    expect_uses_rng(lambda generator: list(simulate(generator, 20).values()), rng)
    yield Earned(0.5, "A seed fixes your data.")
