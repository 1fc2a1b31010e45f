"""Keeps the gradebook's list of an assignment's cells in step with `source/`."""

from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Comment, Grade, Gradebook, MissingEntry, SubmittedNotebook
from nbgrader.preprocessors import SaveCells
from sqlalchemy import select

from simfirst.course.assignment import Assignment
from simfirst.course.folder import SILENT, Course
from simfirst.errors import CourseError
from simfirst.gradebook.store import TOTAL_CELL


def _refuse_if_marked(cell: Any, book: Gradebook) -> list[Any]:
    """Returns the cell's grades and comments."""
    grades = list(getattr(cell, "grades", None) or [])
    comments = list(getattr(cell, "comments", None) or [])
    is_marked = any(grade.manual_score is not None or grade.extra_credit for grade in grades)
    if is_marked or any(comment.manual_comment for comment in comments):
        where = f"{cell.name} in {cell.notebook.name}.ipynb"
        book.db.rollback()
        raise CourseError(
            f"The cell {where} holds a marker's work, so it can't be removed or renamed. "
            "Put it back; it may be worth 0 points."
        )
    return [*grades, *comments]


class SaveCellsKeepingMarks(SaveCells):
    """nbgrader's SaveCells, able to add and drop cells after work has been handed in."""

    def _create_notebook(self, nb: NotebookNode) -> None:
        try:
            stored = self.gradebook.find_notebook(self.notebook_id, self.assignment_id)
        except MissingEntry:
            stored = None
        if stored is not None and stored.submissions:
            if any(cell.name == TOTAL_CELL for cell in stored.task_cells):
                self.new_task_cells[TOTAL_CELL] = {"max_score": 0, "cell_type": "markdown"}
            self._drop_old_cells(stored)
            self._add_new_cells(stored)
        super()._create_notebook(nb)

    def _drop_old_cells(self, stored: Any) -> None:
        for kind in ("grade", "solution", "task", "source"):
            for cell in getattr(stored, f"{kind}_cells"):
                if cell.name in getattr(self, f"new_{kind}_cells"):
                    continue
                for row in (*_refuse_if_marked(cell, self.gradebook), cell):
                    self.gradebook.db.delete(row)
        self.gradebook.db.commit()

    def _add_new_cells(self, stored: Any) -> None:
        for kind in ("grade", "solution", "task", "source"):
            save = getattr(self.gradebook, f"update_or_create_{kind}_cell")
            for name, details in getattr(self, f"new_{kind}_cells").items():
                save(name, self.notebook_id, self.assignment_id, **details)
        db = self.gradebook.db
        copies = set(db.scalars(select(SubmittedNotebook.id).filter_by(notebook_id=stored.id)))
        for table, holders in [(Grade, stored.grade_cells), (Comment, stored.solution_cells)]:
            for cell in (c for c in (*holders, *stored.task_cells) if c.name != TOTAL_CELL):
                present = db.scalars(select(table.notebook_id).filter_by(cell_id=cell.id))
                db.add_all(table(cell_id=cell.id, notebook_id=id) for id in copies - set(present))
        db.commit()


def register(course: Course, book: Gradebook, assignment: Assignment) -> None:
    stored = book.update_or_create_assignment(assignment.name)
    for notebook in list(stored.notebooks):
        if notebook.name not in [part.name for part in assignment.parts]:
            for cell in (*notebook.grade_cells, *notebook.solution_cells, *notebook.task_cells):
                _refuse_if_marked(cell, book)
            book.remove_notebook(notebook.name, assignment.name)
    book.db.commit()
    for part in assignment.parts:
        names = {"assignment": assignment.name, "notebook": part.name}
        resources = {"nbgrader": {**names, "db_url": course.folders.db_url}}
        SaveCellsKeepingMarks(log=SILENT)(part.master, resources)
