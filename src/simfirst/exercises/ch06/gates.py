"""The check of `is_open`.

The truth comes from graphs that hold one path only, where d-separation settles the matter, or is
written beside the graph.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress, pairwise, product

import networkx as nx
import numpy as np
from numpy.random import Generator

from simfirst.checks import Answer, Earned, Mistake, NotYet, Steps, wrong_form
from simfirst.exercises.ch06 import chapter, graphs
from simfirst.exercises.ch06.paths import Edge, connected, listed, picture, reason, spelt, written

# Two colliders, b and d, on the path from a to e: other arrows, the controls, and if it is open.
TWO_COLLIDERS = [
    *(("bf dg fh gh", controls, True) for controls in ("h", "fg", "fh", "gh", "fgh")),
    *(("bf dg fh gh", controls, False) for controls in ("", "f", "g")),
    ("bd", "d", True),
    ("bd", "b", False),
]


@dataclass(frozen=True)
class Case:
    edges: list[Edge]
    path: list[str]
    controls: set[str]
    is_open: bool

    def joins(self, first: int = 0, last: int = -1) -> bool:
        """Whether any open path joins these two places on this one."""
        return connected(nx.DiGraph(self.edges), self.path[first], self.path[last], self.controls)


def _along(path: list[str], forwards: Iterable[bool]) -> list[Edge]:
    return [(a, b) if forward else (b, a) for (a, b), forward in zip(pairwise(path), forwards)]


def _on_tree(rng: Generator, edges: list[Edge], path: list[str], controls: set[str]) -> Case:
    is_open = connected(nx.DiGraph(edges), path[0], path[-1], controls)
    return Case(graphs.shuffled(rng, edges), path, controls, is_open)


def _bare_paths(rng: Generator) -> Iterator[Case]:
    """Every path of up to four arrows, with every choice of controls along it."""
    for length in (2, 1, 3, 4):
        for forwards in product([True, False], repeat=length):
            for chosen in product([False, True], repeat=length - 1):
                path = graphs.names(rng, length + 1)
                yield _on_tree(rng, _along(path, forwards), path, set(compress(path[1:], chosen)))


def _paths_with_branches(rng: Generator) -> Iterator[Case]:
    """One gate with a family off the path, of which one member is controlled for."""
    for member, forwards in product(range(6), product([True, False], repeat=2)):
        start, gate, end, *family = graphs.names(rng, 9)
        child, grandchild, remote, second_child, parent, in_law = family
        edges = _along([start, gate, end], forwards)
        edges += pairwise([parent, gate, child, grandchild, remote])
        edges += [(gate, second_child), (in_law, child)]
        yield _on_tree(rng, edges, [start, gate, end], {family[member]})


def _two_colliders(rng: Generator) -> Iterator[Case]:
    """Each collider needs a control of its own, unless they share a descendant."""
    for others, controls, is_open in TWO_COLLIDERS:
        new = dict(zip("abcdefgh", graphs.names(rng, 8)))
        edges = [(new[pair[0]], new[pair[1]]) for pair in f"ab cb cd ed {others}".split()]
        path = [new[letter] for letter in "abcde"]
        yield Case(graphs.shuffled(rng, edges), path, {new[c] for c in controls}, is_open)


def _paths_in_graphs(rng: Generator) -> Iterator[Case]:
    """A tree, and then other routes, by arrows that give no control a new ancestor."""
    for _ in range(100):
        names, length = graphs.names(rng, 9), int(rng.integers(3, 8))
        path, links = names[:length], list(pairwise(names[:length]))
        links += [(names[rng.integers(at)], names[at]) for at in range(length, 9)]
        edges = [link if rng.random() < 0.6 else link[::-1] for link in links]
        controls = set(compress(names, rng.random(9) < 0.25)) - {path[0], path[-1]}
        case, tree = _on_tree(rng, edges, path, controls), nx.DiGraph(edges)
        upstream = controls.union(*(nx.ancestors(tree, control) for control in controls))
        extra = graphs.random_edges(rng, list(nx.topological_sort(tree)), 8)
        edges += [edge for edge in extra if edge[1] not in upstream and edge not in edges]
        yield replace(case, edges=graphs.shuffled(rng, edges))


def _pieces(case: Case) -> list[bool]:
    return [case.joins(at, at + 2) for at in range(len(case.path) - 2)]


def _descendant_blocks(verdicts: list[bool]) -> Mistake:
    return Mistake(
        verdicts,
        "You let a control for a descendant shut a fork or a pipe. Descendants count only for "
        "colliders.",
        name="descendant-blocks",
    )


def _with_ancestors(case: Case) -> Case:
    graph = nx.DiGraph(case.edges)
    above = (nx.ancestors(graph, control) for control in case.controls)
    return replace(case, controls=case.controls.union(*above))


def _gate_mistakes(cases: list[Case]) -> Iterator[Mistake]:
    """Each value holds the verdict that the mistake gives on each case."""

    def given(rule: Callable[[Case], object]) -> list[bool]:
        return [bool(rule(case)) for case in cases]

    turned = "Your verdicts are all the wrong way round. `True` means open."
    yield Mistake(given(lambda case: not case.is_open), turned, name="opposite-verdicts")
    alike = "You treat a collider like a fork or a pipe. It works the other way round."
    yield Mistake(given(lambda case: not case.controls), alike, name="collider-as-pipe")
    yield Mistake(
        given(lambda case: replace(case, edges=[(b, a) for a, b in case.edges]).joins()),
        "You take forks for colliders, and colliders for forks. Each edge is `(cause, effect)`.",
        name="arrows-reversed",
    )
    yield Mistake(
        given(lambda case: case.is_open and not case.controls),
        "In your code, a control for a collider never opens it. Do you look only among its "
        "descendants? `nx.descendants` leaves out the variable itself. Or does an open collider "
        "go on to your test for forks and pipes?",
        name="collider-stays-shut",
    )
    yield Mistake(
        given(lambda case: replace(case, controls=set()).joins()),
        "The controls make no difference to your verdicts.",
        name="controls-ignored",
    )
    pieces = [_pieces(case) for case in cases]
    for part, seen in [(slice(1), "only the first gate"), (slice(-1, None), "only the last gate")]:
        one = f"Your verdict follows {seen}. A path is open only if all its gates are."
        yield Mistake([all(gates[part]) for gates in pieces], one, name="one-gate")
    for part, end in [(slice(-1), "last"), (slice(1, None), "first")]:
        skipped = f"You skip the {end} gate. Check the range of your loop."
        yield Mistake([all(gates[part]) for gates in pieces], skipped, name="gate-skipped")
    some = "You call a path open as soon as one gate is open. They all have to be."
    yield Mistake([any(gates) for gates in pieces], some, name="any-gate")
    yield _descendant_blocks(given(lambda case: _with_ancestors(case).joins()))


def _family_mistakes(cases: list[Case]) -> Iterator[Mistake]:
    def counting(kept: Callable[[nx.DiGraph, str], Iterable[str]]) -> list[bool]:
        """The verdicts if a control counted only where it is among the gate's `kept`."""
        relatives = [set(kept(nx.DiGraph(case.edges), case.path[1])) for case in cases]
        return [replace(c, controls=c.controls & r).joins() for c, r in zip(cases, relatives)]

    def standing_in(kept: Callable[[nx.DiGraph, str], set[str]]) -> list[bool]:
        """The verdicts if a control among the gate's `kept` stood for the gate itself."""
        near = [bool(case.controls & kept(nx.DiGraph(case.edges), case.path[1])) for case in cases]
        return [
            replace(c, controls={c.path[1]} if n else set()).joins() for c, n in zip(cases, near)
        ]

    untouched = counting(lambda *_: ())
    none = "In your code, a control for a descendant of a collider does not open it."
    yield Mistake(untouched, none, name="descendants-ignored")
    children = "You look at a collider's children, but not at its later descendants."
    yield Mistake(counting(nx.DiGraph.successors), children, name="children-only")
    yield _descendant_blocks(standing_in(nx.descendants))
    crowded = [nx.DiGraph(case.edges).in_degree(case.path[1]) > 1 for case in cases]
    below = [bool(c.controls & nx.descendants(nx.DiGraph(c.edges), c.path[1])) for c in cases]
    yield Mistake(
        np.where(crowded, below, True),
        "You take any variable with two parents for a collider. Only the two arrows on the path "
        "count.",
        name="parents-off-the-path",
    )
    for kept in (nx.ancestors, lambda *at: nx.ancestors(*at) | nx.descendants(*at)):
        yield Mistake(
            np.logical_or(untouched, standing_in(kept)),
            "You let a control for an ancestor open a collider. Only its descendants can.",
            name="ancestor-opens",
        )


def _route_mistakes(cases: list[Case]) -> Iterator[Mistake]:
    whole = "You ask whether any path between the two ends is open. Judge only the given one."
    yield Mistake([case.joins() for case in cases], whole, name="any-path")


def _expect_verdicts(
    answer: Answer, cases: list[Case], mistakes: Callable[[list[Case]], Iterator[Mistake]]
) -> None:
    results = answer.each((case.edges, case.path, case.controls) for case in cases)
    for result in results:
        if not isinstance(result, int | np.integer | np.bool_) or result not in (0, 1):
            raise wrong_form(result, "`True` or `False`")
    seen = np.array(results, dtype=bool)
    wrong = [case for case, verdict in zip(cases, seen) if verdict != case.is_open]
    if not wrong:
        return
    case = next((case for case in wrong if len(case.path) > 2), wrong[0])
    graph, path, controls = nx.DiGraph(case.edges), case.path, case.controls
    failure = NotYet(
        f"With controls for {listed(controls)}, you call the path `{spelt(graph, path)}` "
        f"{'blocked; it is open' if case.is_open else 'open; it is blocked'}. "
        f"{reason(graph, path, controls, is_open=case.is_open)} The graph was "
        f"`{written(case.edges)}`.",
        picture=picture(graph, path, controls),
    )
    # What a mistake does with no gate at all depends on how the loop is written.
    gated = np.array([len(case.path) > 2 for case in cases])
    raise failure.weigh(mistakes(cases), lambda verdicts: (seen == verdicts)[gated].all())


@chapter.exercise(points=3)
def check_is_open(answer: Answer, rng: Generator) -> Steps:
    _expect_verdicts(answer, list(_bare_paths(rng)), _gate_mistakes)
    yield Earned(2, "You read forks, pipes and colliders rightly, alone and in a row.")
    _expect_verdicts(answer, list(_paths_with_branches(rng)), _family_mistakes)
    _expect_verdicts(answer, [*_two_colliders(rng), *_paths_in_graphs(rng)], _route_mistakes)
    yield Earned(1, "You know when a control off the path opens it.")
