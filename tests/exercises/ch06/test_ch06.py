"""Berkeley's published rates, the simulator check, and the adjustment check against regression."""

from dataclasses import astuple
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest

from assignments import judge, read, solution
from simfirst import datasets
from simfirst.exercises.ch06 import graphs
from simfirst.exercises.ch06.beach import BEACH
from simfirst.exercises.ch06.paths import Problem
from simfirst.plotting.dags import parse_dag


@pytest.mark.parametrize(
    "sex, admitted, applied, published", [("male", 1198, 2691, 44.5), ("female", 557, 1835, 30.4)]
)
def test_berkeley_rates_match_the_published_ones(sex, admitted, applied, published):
    rows = datasets.load("ucb_admissions").query("sex == @sex")
    assert (rows["count"] @ rows["admitted"], rows["count"].sum()) == (admitted, applied)
    rate = 100 * np.average(rows["admitted"], weights=rows["count"])
    assert round(rate, 1) == published
    outputs = [o for cell in read("notebooks", "06-dags").cells for o in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs).splitlines()
    assert f"{sex}: {rate:.1f}% admitted (published: {published}%)" in printed


def judge_beach(graph):
    """The verdict on a simulator of this graph, with the weakest arrows that the prompt allows."""

    def simulate(rng, n):
        days = {}
        for name in nx.topological_sort(graph):
            days[name] = rng.normal(size=n) + sum(0.5 * days[p] for p in graph.predecessors(name))
        return days

    return judge("06-dags", "simulate_beach", simulate)


def test_a_simulator_of_the_diagram_is_right():
    assert judge_beach(BEACH).state == "right"


@pytest.mark.parametrize(
    "arrow", [(a, b) for a, b in permutations(BEACH, 2) if not nx.has_path(BEACH, b, a)], ids=str
)
def test_every_extra_or_missing_arrow_shows_in_the_independences(arrow):
    missing = BEACH.has_edge(*arrow)
    graph = BEACH.copy()
    (graph.remove_edge if missing else graph.add_edge)(*arrow)
    verdict = judge_beach(graph)
    assert (verdict.state, verdict.score) == ("not yet", 0)
    assert f"The DAG makes them {'dependent' if missing else 'independent'}" in verdict.message


def subsets(names):
    return [set(chosen) for size in range(len(names) + 1) for chosen in combinations(names, size)]


def unbiased_sets(rng, edges, treatment, outcome, unseen):
    """The sets with which an infinite sample gives the total effect, in a random linear world.

    No path is read here, so this is independent of the criterion that the check applies.
    """
    at = {name: i for i, name in enumerate(nx.DiGraph(edges))}
    weights = np.zeros((len(at), len(at)))
    for cause, effect in edges:
        weights[at[effect], at[cause]] = rng.uniform(0.5, 1.5) * rng.choice([-1, 1])
    effects = np.linalg.inv(np.eye(len(at)) - weights)
    covariance = effects @ np.diag(rng.uniform(0.5, 2, len(at))) @ effects.T
    x, y = at[treatment], at[outcome]

    def bias(controls):
        used = [x, *(at[name] for name in controls)]
        return (
            np.linalg.solve(covariance[np.ix_(used, used)], covariance[used, y])[0] - effects[y, x]
        )

    candidates = sorted(at.keys() - {treatment, outcome} - unseen)
    return [controls for controls in subsets(candidates) if abs(bias(controls)) < 1e-10]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in range(1, 9))]
)
@pytest.mark.parametrize("with_unseen", [False, True])
def test_a_set_is_accepted_exactly_when_regression_is_unbiased(with_unseen, seed):
    rng = np.random.default_rng(seed)
    beyond_the_back_door = 0
    for problem in graphs.problems(rng, with_unseen):
        candidates = set(problem.graph) - {problem.treatment, problem.outcome} - problem.unseen
        accepted = [c for c in subsets(sorted(candidates)) if problem.flaw(c) is None]
        assert accepted == unbiased_sets(rng, *astuple(problem)), problem
        downstream = nx.descendants(problem.graph, problem.treatment)
        assert any(not controls & downstream for controls in accepted), "the prompt promises one"
        assert len(problem.graph) <= 9
        beyond_the_back_door += sum(bool(controls & downstream) for controls in accepted)
    assert beyond_the_back_door > 0


@pytest.mark.parametrize("seed", range(3))
def test_any_unbiased_set_earns_full_points(seed):
    rng = np.random.default_rng(seed)

    def any_valid_set(edges, treatment, outcome, unseen):
        valid = unbiased_sets(rng, edges, treatment, outcome, unseen)
        return valid[rng.integers(len(valid))]

    verdict = judge("06-dags", "adjustment_set", any_valid_set, seed)
    assert (verdict.state, verdict.score) == ("right", 4), verdict.message


def test_other_seeds_bring_other_graphs():
    first, second = (graphs.problems(np.random.default_rng(s), True)[-10:] for s in (0, 1))
    assert not all(nx.is_isomorphic(a.graph, b.graph) for a, b in zip(first, second))


@pytest.mark.parametrize(
    "controls, message",
    [
        ("", "leaves the back-door path `x <- a -> y` open"),
        ("ac", "opens the back-door path `x <- u -> c <- v -> y`"),
        ("ad", "the collider `c` has a descendant that is controlled for, `d`"),
        ("ak", "opens the non-causal path `x -> k <- y`"),
        ("am", "blocks the causal path `x -> m -> y`"),
        ("ae", "distorts the causal path `x -> m -> y`: `e` is a descendant of `m`"),
    ],
)
def test_a_wrong_set_is_told_its_path(controls, message):
    dag = "x -> m -> y; x <- a -> y; x <- u -> c <- v -> y; c -> d; m -> e; x -> k <- y"
    assert message in Problem(parse_dag(dag)[1], "x", "y").flaw(set(controls)).seen


def test_the_pension_diagram_has_one_valid_set():
    cell = next(c for c in read("source", "06-dags").cells if "eligible <- income" in c.source)
    edges = parse_dag(cell.source.split('"""')[1])[1]
    problem = (edges, "eligible", "assets", {"thrift"})
    chosen = solution("06-dags", "adjustment_set")(*problem)
    assert unbiased_sets(np.random.default_rng(0), *problem) == [chosen]
    assert chosen == {"income", "age", "married"}


@pytest.mark.parametrize("seed", range(3))
def test_a_path_that_is_blamed_is_really_open(seed):
    rng, is_open, blamed = np.random.default_rng(seed), solution("06-dags", "is_open"), 0
    for problem in graphs.problems(rng, with_unseen=False):
        others = set(problem.graph) - {problem.treatment, problem.outcome}
        controls = {name for name in sorted(others) if rng.random() < 0.4}
        flaw = problem.flaw(controls)
        if flaw and flaw.suspects[0].name in ("back-door-left-open", "collider-opened"):
            path = flaw.seen.split("`")[1].split()[::2]
            assert is_open(problem.edges, path, controls) and not nx.is_path(problem.graph, path)
            blamed += 1
    assert blamed
