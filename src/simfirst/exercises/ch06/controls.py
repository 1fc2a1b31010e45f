"""The check of `adjustment_set`, which accepts any valid set."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Cause,
    Earned,
    NotYet,
    Steps,
    case,
    diagnosed,
    passes,
    wrong_form,
)
from simfirst.exercises.ch06 import chapter, graphs
from simfirst.exercises.ch06.paths import Edge, Problem, listed, written


def _as_names(result: Any) -> set[str]:
    wanted = "a set or a list of names, which may be empty"
    if isinstance(result, str) or not np.iterable(result):
        raise wrong_form(result, wanted)
    for item in result:
        if not isinstance(item, str):
            raise wrong_form(item, "a name", "An item of your result")
    return set(map(str, result))


def _flaw(problem: Problem, controls: set[str]) -> NotYet | None:
    if strangers := controls - set(problem.graph):
        return NotYet(f"`{min(strangers)}` is not in the graph.", name="not-in-graph")
    if ends := controls & {problem.treatment, problem.outcome}:
        role = "treatment" if min(ends) == problem.treatment else "outcome"
        return NotYet(f"`{min(ends)}` is the {role}, not a control.", name="treatment-or-outcome")
    if unseen := controls & problem.unseen:
        text = f"`{min(unseen)}` is unseen, so nobody can control for it."
        return NotYet(text, name="unseen-control")
    return problem.flaw(controls)


def _expect_valid(answer: Answer, problems: list[Problem]) -> None:
    is_clean = not any(problem.is_confounded() for problem in problems)
    with case("On a graph for which the empty set is valid" if is_clean else ""):
        results = answer.each((p.edges, p.treatment, p.outcome, set(p.unseen)) for p in problems)
        chosen = [_as_names(result) for result in results]
    for problem, controls in zip(problems, chosen):
        if flaw := _flaw(problem, controls):
            flaw.seen += (
                f" For the effect of `{problem.treatment}` on `{problem.outcome}` you control for "
                f"{listed(controls)}. The graph was `{written(problem.edges)}`, with "
                f"{listed(problem.unseen)} unseen."
            )
            raise flaw


def _expect_all_valid(answer: Answer, problems: list[Problem]) -> None:
    # The traps go one at a time, so that the simplest failure is found before any crash.
    for trap in problems[: -graphs.N_RANDOM]:
        _expect_valid(answer, [trap])
    _expect_valid(answer, problems[-graphs.N_RANDOM :])


def _controls(answer: Answer, edges: list[Edge]) -> set[str] | None:
    """The answer's set for the effect of `bay` on `elm`, once that arrow is added."""
    try:
        return _as_names(answer([*edges, ("bay", "elm")], "bay", "elm", set()))
    except NotYet:
        return None


def _takes_any_one(answer: Answer) -> bool:
    """Whether one back door makes the answer take one candidate, which need not block it."""
    causes = [("ash", "bay"), ("fir", "bay"), ("oak", "bay")]
    sets = {name: _controls(answer, [*causes, (name, "elm")]) or set() for name, _ in causes}
    is_blind = any(name not in chosen for name, chosen in sets.items())
    is_single = all(len(chosen) == 1 and chosen <= sets.keys() for chosen in sets.values())
    return is_blind and is_single and _controls(answer, causes) == set()


def _takes_shared_parents(answer: Answer) -> bool:
    short = list(product(["ash", "oak"], ["bay", "elm"]))
    long = [("fir", "bay"), ("fir", "yew"), ("yew", "elm")]
    return all(_controls(answer, edges) == {"ash", "oak"} for edges in (short + long, long + short))


@chapter.exercise(points=4)
def check_adjustment_set(answer: Answer, rng: Generator) -> Steps:
    bare = Problem([("ash", "bay"), ("ash", "elm"), ("bay", "elm")], "bay", "elm")
    roomy = replace(bare, edges=[*bare.edges, ("oak", "bay")])
    with diagnosed(
        "Your code fails when every candidate is needed, but works if there is one to spare. Does "
        "your `range` of sizes stop before the set of them all?",
        name="full-set-not-tried",
        when=lambda _: passes(_expect_valid, answer, [roomy]),
    ):
        _expect_valid(answer, [bare])
    spent = (
        "You reject the empty set when a back door is open, but then accept a set that leaves it "
        "open. Are your paths a generator, as `nx.all_simple_paths` gives? The first set that you "
        "try uses it up, so make it a `list`."
    )
    direct = (
        "You control for the direct causes of both treatment and outcome, but miss a back-door "
        "path that has more than one variable between them. Block paths of every length."
    )
    with (
        diagnosed(
            spent,
            name="paths-used-up",
            when=lambda f: f.cause is Cause.WRONG and _takes_any_one(answer),
        ),
        diagnosed(
            direct,
            name="shared-parents-only",
            when=lambda f: f.cause is Cause.WRONG and _takes_shared_parents(answer),
        ),
    ):
        _expect_all_valid(answer, graphs.problems(rng, with_unseen=False))
    yield Earned(2, "Your controls are valid when every variable is measured.")
    _expect_all_valid(answer, graphs.problems(rng, with_unseen=True))
    # The other graphs need few controls, which a search that stops at small sets would find.
    forks = product(["ash", "box", "fig", "fir", "ivy"], ["bay", "elm"])
    edges = [*forks, ("yew", "bay"), ("yew", "oak"), ("oak", "elm"), ("bay", "elm")]
    crowded = Problem(edges, "bay", "elm", frozenset({"yew"}))
    with case("On a graph that needs six controls", otherwise="Do you try sets of every size?"):
        _expect_valid(answer, [crowded])
    yield Earned(2, "They are valid when some variables are unseen.")
