"""Makes a student's text and outputs safe to open in the formgrader."""

import re
from typing import Any

import nh3
from nbformat import NotebookNode

from simfirst.course import cells
from simfirst.course.ipynb import field, text_of
from simfirst.course.part import Part

CELL_TEXT_CHARACTERS = 11_000
NOTEBOOK_OUTPUT_CHARACTERS = 5_000_000


def safe_output(raw: Any) -> NotebookNode:
    data = field(raw, "data", dict)
    if not data:
        error = f"{text_of(raw, 'ename')}: {text_of(raw, 'evalue')}"
        text = (text_of(raw, "text") or error)[:CELL_TEXT_CHARACTERS]
        name = "stdout" if field(raw, "name", str) == "stdout" else "stderr"
        return NotebookNode(output_type="stream", name=name, text=text)
    safe = {"text/plain": text_of(data, "text/plain")[:CELL_TEXT_CHARACTERS]}
    if page := text_of(data, "text/html"):
        safe["text/html"] = nh3.clean(page, tags=nh3.ALLOWED_TAGS - {"img"})
    for kind in ("image/png", "image/jpeg"):
        if re.fullmatch(r"[A-Za-z0-9+/=\s]+", picture := text_of(data, kind)):
            safe[kind] = picture
    return NotebookNode(output_type="display_data", data=NotebookNode(safe), metadata={})


def sanitize(notebook: NotebookNode, part: Part) -> None:
    """A cell's outputs may be anything that a file or a kernel held."""
    instructors = {cell.source for cell in part.master.cells}
    room = NOTEBOOK_OUTPUT_CHARACTERS
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and cell.source not in instructors:
            # A zero-width space ends every tag, and leaves `a<b` readable in text, code and maths.
            cell.source = re.sub(r"<(?=[A-Za-z/!?])", "<\u200b", cell.source)
            cell.source = re.sub(
                r"(javascript|attachment|\\href)", "\\1\u200b", cell.source, flags=re.I
            )
        if cell.cell_type == "code" and cells.role(cell) != "test":
            raw, cell.outputs = cell.outputs, []
            for output in map(safe_output, raw[:200] if room > 0 else ()):
                if (room := room - len(str(output))) > 0:
                    cell.outputs.append(output)
