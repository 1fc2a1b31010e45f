"""An exercise's points are typed once, in nbgrader's metadata. The release repeats them."""

import re
from collections.abc import Iterator

from nbformat import NotebookNode

from simfirst.checks import display
from simfirst.course import cells

HEADING = re.compile(r"(\*\*(?:Exercise|Written answer)(?: \d+)?)(?: \(([\d.]+) points?\))?\.\*\*")
_TOTALS = {"{code points}": ("test",), "{written points}": ("essay", "task")}
_TYPED_TOTALS = re.compile(r"\b([\d.]+) points for code and ([\d.]+) (?:points )?for")


def _agreed(typed: str | None, points: float, where: str) -> float:
    if typed and float(typed) != points:
        raise ValueError(
            f"{where} says {typed} points, but it is worth {display.points(points)}; "
            "delete the number there, and the release will fill it in"
        )
    return points


def _questions(notebook: NotebookNode) -> Iterator[tuple[NotebookNode, float]]:
    """Each cell with a question's heading, and the points of the graded cells that it leads to."""
    heading, points = None, 0.0
    for cell in notebook.cells:
        if cells.role(cell) in ("test", "essay"):
            points += cells.points(cell)
        elif cell.cell_type == "markdown" and HEADING.search(cell.source):
            if heading and points:
                yield heading, points
            heading, points = cell, 0.0
        # A written answer ends its question, and is no part of an exercise's.
        if heading and cells.role(cell) == "essay":
            if HEADING.findall(heading.source)[0][0].startswith("**Exercise"):
                points = points - cells.points(cell) or points
            yield heading, points
            heading = None
    if heading and points:
        yield heading, points


def fill_in(notebook: NotebookNode) -> None:
    """Raises ValueError where the notebook gives other points than its metadata do."""
    for cell, points in list(_questions(notebook)):
        title, typed = HEADING.findall(cell.source)[0]
        worth = display.points(_agreed(typed, points, f"the heading {title.lstrip('*')}"))
        cell.source = HEADING.sub(rf"\1 ({worth}).**", cell.source, count=1)
    for cell in cells.having(notebook, "test"):
        call = cells.CHECK_CALL.search(cell.source)
        if call and cells.uses_a_check(cell.source, notebook):
            points = _agreed(call[2], cells.points(cell), f"the code of {cells.name(cell)}")
            if call[2] is None and cell.source[call.end() :].lstrip().startswith(")"):
                cell.source = cell.source.replace(call[0], f"{call[0]}, points={points:g}", 1)
    totals = {
        mark: sum(map(cells.points, cells.having(notebook, *roles)))  # type: ignore[arg-type]
        for mark, roles in _TOTALS.items()
    }
    for cell in cells.having(notebook, "locked"):
        for both in _TYPED_TOTALS.findall(cell.source):
            for typed, total in zip(both, totals.values()):
                _agreed(typed, total, "a total in the introduction")
        for mark, total in totals.items():
            cell.source = cell.source.replace(mark, f"{total:g}")
