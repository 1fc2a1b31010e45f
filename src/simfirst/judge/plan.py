"""Which cells are run, and in what order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from nbformat import NotebookNode

from simfirst.course import cells, syntax
from simfirst.course.part import Part


@dataclass(frozen=True)
class Step:
    """Code to run in the kernel, or the name of a test. `cell` is where the outputs go."""

    source: str = ""
    test: str = ""
    cell: NotebookNode | None = field(default=None, compare=False)


def steps_of(notebook: NotebookNode) -> list[Step]:
    return [
        Step(test=cells.exercise(c)) if cells.role(c) == "test" else Step(c.source, cell=c)
        for c in notebook.cells
        if c.cell_type == "code"
    ]


def reached_from(names: Iterable[str], steps: Sequence[Step]) -> set[str]:
    """The names, and every global name that their values may rest on."""
    flows = [flow for step in steps for flow in syntax.flows(step.source)]
    reached = set(names)
    while new := {name for sets, reads in flows if sets & reached for name in reads} - reached:
        reached |= new
    return reached


def without_demonstrations(steps: list[Step], part: Part) -> list[Step]:
    """Leave out each cell that came with the assignment, if nothing that is run needs it.

    They draw figures and print tables, which decide no score and take half of the time. An
    instructor's plain test may rest on any cell, so then all are run.
    """
    if not all(map(part.is_judged, part.tests)):
        return steps
    given = [s for s in steps if syntax.meaning(s.source) in part.demonstrations]
    read = [reads for s in steps if s not in given for _, reads in syntax.flows(s.source)]
    needed = reached_from(set().union(*read), given)
    return [s for s in steps if s not in given or syntax.sets(s.source) & needed]
