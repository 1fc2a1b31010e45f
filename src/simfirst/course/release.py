"""From `source/` to the student's copy, by the steps that nbgrader is configured with."""

import ast
import copy
import re
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import NbGraderPreprocessor, SaveCells

from simfirst.course import cells, ipynb, points, syntax
from simfirst.course.assignment import Assignment
from simfirst.course.folder import SILENT, Course
from simfirst.errors import CourseError
from simfirst.files import write_whole


class CheckSource(NbGraderPreprocessor):
    """Fills in the points, and refuses what would be misgraded or would give an answer away."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        points.fill_in(nb)
        return super().preprocess(nb, resources)

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> tuple[Any, Any]:
        name, role = cells.name(cell), cells.role(cell)
        if role in ("free", "locked") and not cell.metadata.get("nbgrader", {}).get("task"):
            for heading in ("**Model answer.**", "**Rubric.**"):
                if heading in cell.source:
                    raise ValueError(f"cell {index + 1} holds {heading} but is not an answer cell")
        if role == "test" and cells.CHECK_CALL.search(cell.source):
            last = syntax.statements(cell.source)[-1:]
            if not last or not isinstance(last[0], ast.Expr) or cell.source.rstrip()[-1] == ";":
                raise ValueError(f"the test cell {name} must end in its verdict")
        return cell, resources


def _beside(course: Course, source: Path) -> tuple[Path, ...]:
    """The files that go out with an assignment: no draft, export or backup with solutions in it."""

    def is_private(file: Path) -> bool:
        parts = file.relative_to(source.parent).parts
        patterns = ("*.ipynb*", ".*", f"{source.stem}.*", *course.folders.ignore)
        return any(fnmatch(part, pattern) for part in parts for pattern in patterns) or bool(
            re.search(rb"BEGIN SOLUTION|BEGIN HIDDEN TESTS|Model answer\.", file.read_bytes())
        )

    files = (file for file in sorted(source.parent.rglob("*")) if file.is_file())
    return tuple(file for file in files if not is_private(file))


def prepare(course: Course, chapter: str) -> Assignment:
    """Reads `source/` and writes nothing."""
    path = course.notebook("source", chapter)
    notebook = master = ipynb.read(path)
    converter = GenerateAssignment(course.folders, config=course.config, log=SILENT)
    resources = {
        "nbgrader": {"assignment": chapter, "notebook": chapter},
        "metadata": {"path": str(path.parent)},
    }
    try:
        originals = {cells.name(c): c.source for c in cells.having(notebook, "answer", "essay")}
        for step in converter.preprocessors:
            if issubclass(step, SaveCells):  # What nbgrader would store is what it grades with.
                master = copy.deepcopy(notebook)
            else:
                notebook, resources = step(parent=converter)(notebook, resources)
    except Exception as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise CourseError(f"{path} can't be released: {cause}.") from None
    files = {file.relative_to(path.parent).as_posix(): file for file in _beside(course, path)}
    return Assignment(chapter, master, notebook, files, originals)


def write(course: Course, assignment: Assignment) -> Path:
    """Replaces the assignment's folder in `release/` as a whole."""
    target = course.notebook("release", assignment.name)
    target.parent.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".release-", dir=course.root) as aside:
        built = Path(aside, "new")
        built.mkdir()
        for name, file in assignment.files.items():
            write_whole(built / name, file.read_bytes())
        nbformat.write(assignment.release, built / target.name)
        if target.parent.exists():
            target.parent.rename(Path(aside, "old"))
        built.rename(target.parent)
    return target
