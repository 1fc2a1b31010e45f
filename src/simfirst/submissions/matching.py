"""Works out which of the instructor's cells each handed-in cell once was."""

import ast
from dataclasses import replace

from nbformat import NotebookNode

from simfirst.course import cells, syntax
from simfirst.course.ipynb import Cell
from simfirst.course.part import Part

TELLING_START = 20  # Characters. Any number of cells could start with `---`.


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
        text, start = squeezed(cell.source), squeezed(original.source)[:60]
        return text == start or (len(start) >= TELLING_START and text.startswith(start))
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


def origin(cell: Cell, part: Part) -> int | None:
    """The position of the instructor's cell that this one was, or None if it is the student's."""
    positions = part.positions
    known = positions.get(("name", cell.grade_id), positions.get(("id", cell.id)))
    alike = (at for at, original in enumerate(part.release.cells) if _resembles(cell, original))
    if known is not None:
        return known
    # Two prompts may start alike.
    return max(alike, key=lambda at: part.release.cells[at].source == cell.source, default=None)


def _is_due_date(cell: Cell) -> bool:
    """It may have moved since this notebook was released, and is not the student's text."""
    return cell.source.startswith(cells.DUE) and "\n" not in cell.source.strip()


def match(handed_in: list[Cell], part: Part) -> list[tuple[Cell, int | None]]:
    """Each cell with its origin."""
    own = [cell for cell in _joined(handed_in) if not _is_due_date(cell)]
    return [(cell, origin(cell, part)) for cell in own]


def absent_exercises(matched: list[tuple[Cell, int | None]], part: Part) -> list[str]:
    """The exercises of which the notebook has no trace: no answer, no stub and no test."""
    seen = {cells.exercise(part.release.cells[at]) for _, at in matched if at is not None}
    answers = {cells.name(cell) for cell in cells.having(part.release, "answer")}
    return [
        name
        for name in part.tests
        if part.answer_to[name] in answers - seen
        and name not in seen
        and not any(syntax.defines(c.source, name) for c, _ in matched)
    ]


def likeness(handed_in: list[Cell], part: Part) -> float:
    """0 for another notebook. Otherwise it grows with the share of the part's cells that it has."""
    theirs = {n for cell in handed_in for n in cells.CHECKS_IMPORT.findall(cell.source)}
    ours = {package.rpartition("ch")[2] for package in part.packages}
    if theirs and ours and not theirs & ours:
        return 0
    matched, originals = match(handed_in, part), part.release.cells
    seen = {at for _, at in matched if at is not None}
    traces = [
        at in seen
        or (at - 1 in seen and cells.role(cell) == "essay")
        or any(cells.name(originals[there]) == f"check_{cells.name(cell)}" for there in seen)
        or any(syntax.defines(each.source, cells.name(cell)) for each, _ in matched)
        for at, cell in enumerate(originals)
        if cells.role(cell) in ("answer", "essay", "task")
    ] or [bool(seen)]
    # One function could share its name with another chapter's, or with one in the lesson.
    if sum(traces) < min(len(traces), 1 if theirs & ours else 2):
        return 0
    # Two notebooks of one assignment may use the same ids, so their texts tell them apart.
    texts = {squeezed(cell.source) for cell in handed_in}
    return (1 + sum(squeezed(cell.source) in texts for cell in originals)) / len(originals)
