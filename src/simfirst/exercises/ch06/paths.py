"""Puts paths into words, and judges sets of controls by NetworkX's test of d-separation."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import networkx as nx

from simfirst.checks import NotYet, Picture
from simfirst.plotting import draw_dag

Edge = tuple[str, str]
Path = Sequence[str]


def written(edges: Iterable[Edge]) -> str:
    return "; ".join(f"{cause} -> {effect}" for cause, effect in edges)


def spelt(graph: nx.DiGraph, path: Path) -> str:
    """The path with its arrows: "x <- z -> y"."""
    steps = (f" {'->' if graph.has_edge(a, b) else '<-'} {b}" for a, b in pairwise(path))
    return path[0] + "".join(steps)


def listed(names: Collection[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names)) or "nothing"


def picture(
    graph: nx.DiGraph, path: Path, controls: Collection[str], unseen: Collection[str] = ()
) -> Picture:
    def draw(ax: Any) -> None:
        coloured = spelt(graph, path)
        draw_dag(
            written(graph.edges), unseen=unseen, controlled=controls, highlight=coloured, ax=ax
        )

    return draw


def connected(graph: nx.DiGraph, a: str, b: str, controls: Collection[str]) -> bool:
    """Whether any path at all is open between `a` and `b`."""
    return not nx.is_d_separator(graph, a, b, set(controls) - {a, b})


def _gate(graph: nx.DiGraph, triple: Path, controls: Collection[str]) -> str:
    middle = triple[1]
    shape = ("fork", "pipe", "collider")[len({*triple} & {*graph.predecessors(middle)})]
    if middle in controls:
        return f"the {shape} `{middle}` is controlled for"
    if shape != "collider":
        return f"the {shape} `{middle}` is not itself controlled for"
    if below := nx.descendants(graph, middle).intersection(controls):
        return f"the collider `{middle}` has a descendant that is controlled for, `{min(below)}`"
    return f"neither the collider `{middle}` nor any descendant of it is controlled for"


def reason(graph: nx.DiGraph, path: Path, controls: Collection[str], *, is_open: bool) -> str:
    """The state of the gates on a path that is known to be open or blocked, as a sentence."""
    triples = [path[i : i + 3] for i in range(len(path) - 2)]
    if not is_open and nx.is_forest(graph):  # With no other route, the shut gates can be found.
        triples = [t for t in triples if not connected(graph, t[0], t[2], controls)]
    gates = "; ".join(_gate(graph, triple, controls) for triple in triples)
    if not gates:
        return "A single arrow has no gate to shut."
    return f"Every gate is open: {gates}." if is_open else f"One shut gate is enough: {gates}."


@dataclass(frozen=True)
class Problem:
    """A DAG on which the total effect of `treatment` on `outcome` is wanted.

    Controls are judged by the adjustment criterion, which is complete. The back-door rule is not:
    it refuses a descendant of the treatment even if it hangs off no causal path and opens nothing.
    """

    edges: list[Edge]
    treatment: str
    outcome: str
    unseen: frozenset[str] = frozenset()

    @cached_property
    def graph(self) -> nx.DiGraph:
        return nx.DiGraph(self.edges)

    @cached_property
    def _causal_paths(self) -> list[Path]:
        paths = nx.all_simple_paths(self.graph, self.treatment, self.outcome)
        return sorted(paths, key=lambda path: (len(path), path))

    @cached_property
    def _without_effect(self) -> nx.DiGraph:
        """The graph in which only the paths that are not causal join treatment and outcome."""
        graph = self.graph.copy()
        graph.remove_edges_from((path[0], path[1]) for path in self._causal_paths)
        return graph

    def is_confounded(self, controls: Collection[str] = ()) -> bool:
        return connected(self._without_effect, self.treatment, self.outcome, controls)

    def _skeleton(self, graph: nx.DiGraph, controls: Collection[str]) -> nx.Graph | None:
        """One open path, and its links to the controls, once every other arrow is taken away."""
        graph, ends = graph.copy(), (self.treatment, self.outcome)
        if not connected(graph, *ends, controls):
            return None
        for edge in list(graph.edges):
            graph.remove_edge(*edge)
            if not connected(graph, *ends, controls):
                graph.add_edge(*edge)
        return nx.Graph(graph.edges)

    def flaw(self, controls: Collection[str]) -> NotYet | None:
        """What is wrong with the controls, or `None` if they are valid."""
        graph, causal, others = self.graph, self._causal_paths, self._without_effect

        def shown(path: Path) -> Picture:
            return picture(graph, path, controls, self.unseen)

        def told(path: Path) -> str:
            kind = "back-door" if graph.has_edge(path[1], path[0]) else "non-causal"
            return f"the {kind} path `{spelt(graph, path)}`"

        for path in causal:
            if mediators := set(path).intersection(controls):
                return NotYet(
                    f"Your set blocks the causal path `{spelt(graph, path)}`: `{min(mediators)}` "
                    "is a mediator, and carries part of the total effect.",
                    name="mediator",
                    picture=shown(path),
                )
        if self.is_confounded(controls):
            left = self._skeleton(others.subgraph(set(others) - set(controls)), ())
            skeleton = left or self._skeleton(others, controls)
            path = nx.shortest_path(skeleton, self.treatment, self.outcome)
            gates = reason(graph, path, controls, is_open=True)
            if left:
                text = f"Your set leaves {told(path)} open. {gates}"
                if self.unseen.intersection(path):
                    text += " A path through an unseen variable counts too: block it elsewhere."
                elif not controls:
                    text += (
                        " Does your search for paths go against the arrows too? Do you try to "
                        "block the causal paths as well, which must stay open?"
                    )
                return NotYet(text, name="back-door-left-open", picture=shown(path))
            text = f"Your set opens {told(path)}, which was blocked. {gates}"
            return NotYet(text, name="collider-opened", picture=shown(path))
        for path in causal:
            for name in reversed(path[1:]):
                if below := nx.descendants(graph, name).intersection(controls):
                    return NotYet(
                        f"Your set distorts the causal path `{spelt(graph, path)}`: `{min(below)}` "
                        f"is a descendant of `{name}`, so holding it fixed partly holds `{name}` "
                        "fixed.",
                        name="descendant-of-causal-path",
                        picture=shown(path),
                    )
        return None
