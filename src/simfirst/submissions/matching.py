"""Works out which of the instructor's cells each handed-in cell once was."""

import ast
from dataclasses import replace

from nbformat import NotebookNode

from simfirst.course import cells, syntax
from simfirst.course.assignment import Assignment
from simfirst.course.ipynb import Cell


def squeezed(text: str) -> str:
    return " ".join(text.split())


def without_the_check(source: str) -> str:
    """What a student added to a test cell, such as a helper or a constant."""
    ours = {"check", "verdict"}
    kept = [s for s in syntax.statements(source) if not ours & (syntax.bound(s) | syntax.needed(s))]
    return "\n".join(map(ast.unparse, kept))


def _resembles(cell: Cell, original: NotebookNode) -> bool:
    role, name = cells.role(original), cells.exercise(original)
    if role == "essay":  # Placeholders are all alike, so only its position identifies an essay.
        return False
    if original.cell_type != "code":
        return squeezed(cell.source).startswith(squeezed(original.source)[:60])
    if role == "test" and name in dict(cells.CHECK_CALL.findall(cell.source)):
        return True
    return syntax.meaning(cell.source) == syntax.meaning(original.source)


def _joined(handed_in: list[Cell]) -> list[Cell]:
    """Without empty cells, and with a function that was split in the middle made whole."""
    whole: list[Cell] = []
    for cell in handed_in:
        last = whole[-1] if whole else Cell("", "")
        continues = cell.source.lstrip("\n")[:1] in (" ", "\t") and cell.kind == last.kind == "code"
        is_same = cell.grade_id and cell.grade_id == last.grade_id
        # IPython runs an indented cell as it stands, unless it needs a function around it.
        is_piece = syntax.is_end_of_a_function(cell.source) or not syntax.statements(cell.source)
        if continues and (is_same or is_piece and syntax.stops_in_a_function(last.source)):
            whole[-1] = replace(last, source=f"{last.source}\n{cell.source}")
        elif cell.source.strip() or cell.grade_id:
            whole.append(cell)
    return whole


def origin(cell: Cell, assignment: Assignment) -> int | None:
    """The position of the instructor's cell that this one was, or None if it is the student's."""
    positions = assignment.positions
    known = positions.get(("name", cell.grade_id), positions.get(("id", cell.id)))
    alike = (
        at for at, original in enumerate(assignment.release.cells) if _resembles(cell, original)
    )
    return next(alike, None) if known is None else known


def match(handed_in: list[Cell], assignment: Assignment) -> list[tuple[Cell, int | None]]:
    """Each cell with its origin."""
    return [(cell, origin(cell, assignment)) for cell in _joined(handed_in)]


def absent_exercises(matched: list[tuple[Cell, int | None]], assignment: Assignment) -> list[str]:
    """The exercises of which the notebook has no trace: no answer, no stub and no test."""
    seen = {cells.exercise(assignment.release.cells[at]) for _, at in matched if at is not None}
    answers = {cells.name(cell) for cell in cells.having(assignment.release, "answer")}
    return [
        name
        for name in assignment.tests
        if name in answers - seen and not any(syntax.defines(c.source, name) for c, _ in matched)
    ]


def is_this_assignment(handed_in: list[Cell], assignment: Assignment) -> bool:
    theirs = {n for cell in handed_in for n in cells.CHECKS_IMPORT.findall(cell.source)}
    ours = {
        n for cell in assignment.release.cells for n in cells.CHECKS_IMPORT.findall(cell.source)
    }
    if theirs and ours and not theirs & ours:
        return False
    total = len(assignment.tests)
    present = total - len(absent_exercises(match(handed_in, assignment), assignment))
    # One function could share its name with another chapter's, or with one in the lesson.
    return present >= min(total, 1 if theirs & ours else 2)
