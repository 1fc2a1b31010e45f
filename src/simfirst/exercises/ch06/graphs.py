"""Makes DAGs that the student has not seen."""

from itertools import combinations

import networkx as nx
from numpy.random import Generator

from simfirst.exercises.ch06.paths import Edge, Problem
from simfirst.plotting.dags import parse_dag

NAMES = ["ash", "bay", "box", "elm", "fig", "fir", "ivy", "oak", "yew", "lime", "pine", "plum"]
N_RANDOM = 20

# Each defeats a rule of thumb that a random graph might let through. The treatment is x, the
# outcome is y, a name that starts with u is unseen, and z is a bystander.
TRAPS_IN_PLAIN_SIGHT = [
    "x -> y; x <- a -> y",
    "x -> m -> y; x <- a -> y; x -> y",
    "x -> y; x -> c <- y; x <- a -> y",
    "x -> m -> y; x <- a -> m",
    "x -> m -> y; m -> d -> e; x <- a <- b -> c -> y",
    "x -> y -> d; x <- a -> y; x <- b -> y",
    "x -> y; x <- a -> c <- b -> y; x <- c -> y",
    "x -> m -> k -> y; x <- a -> k; m <- b -> y",
    "x -> m -> k -> y; x <- a -> k; x <- b -> k",  # A late mediator shuts both back doors at once.
]
TRAPS_WITH_UNSEEN = [
    "x -> y; x <- u -> a -> y",
    "x -> y; x <- a <- u -> y",
    "x -> y; x <- u1 -> c <- u2 -> y",
    "x -> y; x <- u1 -> c <- u2 -> y; c -> d -> e; x <- a -> y",
    "x -> y; x <- u1 <- a -> u2 -> y",
    "x -> y; x <- u1 <- a <- b -> u2 -> y",
    "x -> y; x <- u1 -> a -> u2 -> y",
    "x -> m -> y; x <- u -> a -> m",
    "x -> y; x <- u -> c <- b -> y; x <- c -> y",
    "x -> y; x <- a -> c <- u -> y; c -> y",
    "x -> y; x -> c <- u -> y; x <- a -> y",
    "x -> u -> y; u -> d; x <- a -> y",
    "x -> y; x <- u -> c <- b -> y; c -> d; x <- d -> y",
    "x -> y; x <- u1 -> c <- u2 -> y; c -> z",  # Only the empty set will do.
]


def names(rng: Generator, count: int) -> list[str]:
    return [NAMES[i] for i in rng.permutation(len(NAMES))[:count]]


def shuffled(rng: Generator, edges: list[Edge]) -> list[Edge]:
    return [edges[i] for i in rng.permutation(len(edges))]


def random_edges(rng: Generator, order: list[str], count: int) -> list[Edge]:
    """Arrows that all point forwards in `order`, and so form no cycle."""
    return shuffled(rng, list(combinations(order, 2)))[:count]


def _disguised(rng: Generator, description: str) -> Problem:
    """The trap under new names. If it has no bystander, it gets one that does no harm."""
    nodes, edges = parse_dag(description)
    if "z" not in nodes:
        nodes = [*nodes, "z"]
        edges = [*edges, [("z", "x"), ("z", "y"), ("x", "z")][rng.integers(3)]]
    new = dict(zip(nodes, names(rng, len(nodes))))
    renamed = [(new[cause], new[effect]) for cause, effect in edges]
    unseen = frozenset(new[name] for name in nodes if name.startswith("u"))
    return Problem(shuffled(rng, renamed), new["x"], new["y"], unseen)


def _random_problem(rng: Generator, n_unseen: int) -> Problem:
    """A confounded problem with a solution, small enough for an answer that tries every set."""
    while True:
        order = names(rng, int(rng.integers(6, 9)))
        edges = random_edges(rng, order, len(order) + 3)
        treatment, outcome = (order[i] for i in sorted(2 + rng.permutation(len(order) - 2)[:2]))
        graph = nx.DiGraph(edges)
        if len(graph) < len(order) or not nx.has_path(graph, treatment, outcome):
            continue
        others = [name for name in order if name not in (treatment, outcome)]
        unseen = frozenset(others[i] for i in rng.permutation(len(others))[:n_unseen])
        # The graph is kept only if a guess among the earlier variables happens to solve it.
        guess = {name for name in order[: order.index(treatment)] if rng.random() < 0.8} - unseen
        problem = Problem(edges, treatment, outcome, unseen)
        if problem.is_confounded() and not problem.is_confounded(guess):
            return problem


def problems(rng: Generator, with_unseen: bool) -> list[Problem]:
    """The traps, and then `N_RANDOM` random graphs."""
    traps = TRAPS_WITH_UNSEEN if with_unseen else TRAPS_IN_PLAIN_SIGHT
    return [
        *(_disguised(rng, description) for description in traps),
        *(_random_problem(rng, int(rng.integers(1, 3)) * with_unseen) for _ in range(N_RANDOM)),
    ]
