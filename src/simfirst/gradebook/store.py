"""Reads and writes one assignment's rows of nbgrader's gradebook, the only store of grades.

It uses nbgrader's tables, and not its objects, which take a minute to load for a large term.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from nbgrader import api
from sqlalchemy import select

from simfirst.course.assignment import TOTAL, Assignment

# A total that is given by hand is the mark of this cell, which is worth nothing. Its extra credit
# cancels the other marks, so that nbgrader's own sum is the total too.
TOTAL_CELL = "simfirst_total"

_ASSIGNMENT, _NOTEBOOK, _CELL, _STUDENT, _SUBMISSION, _COPY, _GRADE, _COMMENT = (
    model.__table__
    for model in (
        *(api.Assignment, api.Notebook, api.BaseCell, api.Student),
        *(api.SubmittedAssignment, api.SubmittedNotebook, api.Grade, api.Comment),
    )
)


@dataclass(slots=True)
class Mark:
    auto: float | None = None
    manual: float | None = None
    extra: float | None = None
    is_waiting: bool = True
    comment: str = ""

    @property
    def is_by_hand(self) -> bool:
        return self.manual is not None or bool(self.extra)

    @property
    def score(self) -> float | None:
        base = self.auto if self.manual is None else self.manual
        return None if base is None else base + (self.extra or 0)


@dataclass
class Saved:
    """One student's submission. `marks` is by question."""

    timestamp: datetime | None = None
    extension: timedelta | None = None
    flagged: bool = False
    penalty: float | None = None
    marks: dict[str, Mark] = field(default_factory=dict)


class Grades:
    def __init__(self, book: api.Gradebook, assignment: Assignment) -> None:
        self._book, self._db, self._assignment = book, book.db, assignment
        self._find_cells()

    def _find_cells(self) -> None:
        named = _ASSIGNMENT.c.name == self._assignment.name
        row = self._db.execute(select(_ASSIGNMENT.c.id, _ASSIGNMENT.c.duedate).where(named)).first()
        self._id: str = row.id if row else ""
        self.due: datetime | None = row.duedate if row else None
        notebooks = select(_NOTEBOOK.c.name, _NOTEBOOK.c.id).where(
            _NOTEBOOK.c.assignment_id == self._id
        )
        self._notebooks = dict(self._db.execute(notebooks.order_by(_NOTEBOOK.c.name)).all())
        columns = _NOTEBOOK.c.name, _CELL.c.name, _CELL.c.type, _CELL.c.id
        query = (
            select(*columns)
            .join_from(_CELL, _NOTEBOOK)
            .where(_NOTEBOOK.c.assignment_id == self._id)
        )
        self._cells = {tuple(row[:3]): row[3] for row in self._db.execute(query)}
        # Each question's notebook, the cell that has its grade, and the one that has its comment.
        self._places: dict[str, tuple[str, str, str]] = {}
        free = dict(self._cells)
        for q in sorted(self._assignment.questions.values(), key=lambda q: q.kind == "test"):
            kind = "TaskCell" if q.kind == "task" else "GradeCell"
            if cell := self._cells.get((q.part, q.cell, kind)):
                self._places[q.key] = (
                    q.part,
                    cell,
                    free.pop((q.part, q.answer, "SolutionCell"), cell),
                )
        for (notebook, name, _), cell in self._cells.items():
            self._places |= {TOTAL: (notebook, cell, cell)} if name == TOTAL_CELL else {}

    def _of(self, student: str | None) -> list[Any]:
        own = [_SUBMISSION.c.student_id == student] if student else []
        return [_SUBMISSION.c.assignment_id == self._id, *own]

    def read(self, student: str | None = None) -> dict[str, Saved]:
        """Of one student, or of all."""
        columns = _SUBMISSION.c["student_id", "timestamp", "extension"].values()
        columns += _COPY.c["id", "flagged", "late_submission_penalty"].values()
        # The copies are indexed by their notebook first, so it must be named.
        is_its = _COPY.c.notebook_id.in_(self._notebooks.values())
        joined = _SUBMISSION.outerjoin(_COPY, is_its & (_COPY.c.assignment_id == _SUBMISSION.c.id))
        query = select(*columns).select_from(joined).where(*self._of(student))
        found: dict[str, Saved] = {}
        owners = {}
        for id, timestamp, extension, copy, flagged, penalty in self._db.execute(query):
            saved = owners[copy] = found.setdefault(id, Saved(timestamp, extension))
            saved.flagged |= bool(flagged)
            saved.penalty = saved.penalty if penalty is None else (saved.penalty or 0) + penalty

        mine = list(owners) if student else None
        keys = {cell: key for key, (_, cell, _) in self._places.items()}
        scores = _GRADE.c["auto_score", "manual_score", "extra_credit", "needs_manual_grade"]
        for copy, cell, auto, manual, extra, waits in self._rows(_GRADE, keys, mine, scores):
            if copy in owners:
                owners[copy].marks[keys[cell]] = Mark(auto, manual, extra, waits)
        keys = {cell: key for key, (_, _, cell) in self._places.items()}
        text = _COMMENT.c.manual_comment
        for copy, cell, comment in self._rows(_COMMENT, keys, mine, text, text != ""):
            if copy in owners and keys[cell] in owners[copy].marks:
                owners[copy].marks[keys[cell]].comment = comment
        return found

    def _rows(
        self, table: Any, cells: Iterable[str], copies: list[str] | None, wanted: Any, *where: Any
    ) -> Any:
        query = select(table.c.notebook_id, table.c.cell_id, wanted).where(*where)
        query = query if copies is None else query.where(table.c.notebook_id.in_(copies))
        return self._db.connection().execute(query.where(table.c.cell_id.in_(cells))).all()

    def _put(self, table: Any, key: dict[str, Any], **values: Any) -> str:
        """Change the row with this key, or add it. Returns its id."""
        id = self._db.scalar(select(table.c.id).filter_by(**key))
        if id is None:
            self._db.execute(
                table.insert(), {"id": (id := key.get("id") or api.new_uuid()), **key, **values}
            )
        elif values:
            self._db.execute(table.update().filter_by(id=id), values)
        return str(id)

    def _put_all(self, table: Any, wanted: dict[tuple[str, str], dict[str, Any]]) -> None:
        """The same for many rows, by their cell and notebook. Only what differs is written."""
        cells, copies = ({key[at] for key in wanted} for at in (0, 1))
        query = select(table).where(table.c.cell_id.in_(cells), table.c.notebook_id.in_(copies))
        for row in self._db.execute(query).mappings().all():
            values = wanted.pop((row["cell_id"], row["notebook_id"]), {})
            if any(row[name] != value for name, value in values.items()):
                self._db.execute(table.update().filter_by(id=row["id"]), values)
        unset = dict.fromkeys(name for values in wanted.values() for name in values)
        new = [
            {"id": api.new_uuid(), "cell_id": cell, "notebook_id": copy, **unset, **values}
            for (cell, copy), values in wanted.items()
        ]
        if new:
            self._db.execute(table.insert(), new)

    def put_student(self, student: str, name: str) -> None:
        last, comma, first = name.partition(", ")
        first, _, last = (first, "", last) if comma else name.rpartition(" ")
        self._put(
            _STUDENT, {"id": student}, **{"first_name": first, "last_name": last} if name else {}
        )

    def write(self, student: str, saved: Saved) -> None:
        """It lasts once `commit` is called."""
        if TOTAL in saved.marks and TOTAL not in self._places:
            where = next(iter(self._notebooks)), self._assignment.name
            self._book.add_task_cell(TOTAL_CELL, *where, max_score=0, cell_type="markdown")
            self._find_cells()
        self._put(_STUDENT, {"id": student})
        key = {"assignment_id": self._id, "student_id": student}
        submission = self._put(
            _SUBMISSION, key, timestamp=saved.timestamp, extension=saved.extension
        )
        copies = {
            name: self._put(
                _COPY,
                {"notebook_id": id, "assignment_id": submission},
                flagged=saved.flagged and at == 0,
                late_submission_penalty=None if at else saved.penalty,
            )
            for at, (name, id) in enumerate(self._notebooks.items())
        }
        grades: dict[tuple[str, str], dict[str, Any]] = {}
        # The formgrader has a comment box for each answer, and needs a row for each box.
        comments: dict[tuple[str, str], dict[str, Any]] = {
            (cell, copies[notebook]): {}
            for (notebook, _, kind), cell in self._cells.items()
            if kind == "SolutionCell"
        }
        for name, mark in saved.marks.items():
            notebook, graded, commented = self._places[name]
            grades[graded, copies[notebook]] = {
                **{"auto_score": mark.auto, "manual_score": mark.manual},
                **{"extra_credit": mark.extra, "needs_manual_grade": mark.is_waiting},
            }
            comments[commented, copies[notebook]] = {"manual_comment": mark.comment or None}
        self._put_all(_GRADE, grades)
        self._put_all(_COMMENT, comments)

    def set_due(self, due: datetime | None) -> None:
        self._db.execute(_ASSIGNMENT.update().filter_by(id=self._id), {"duedate": due})
        self.due = due

    def move(self, student: str, to: str) -> None:
        self._put(_STUDENT, {"id": to})
        self._db.execute(_SUBMISSION.update().where(*self._of(student)), {"student_id": to})

    def remove(self, student: str) -> None:
        submissions = select(_SUBMISSION.c.id).where(*self._of(student))
        copies = select(_COPY.c.id).where(_COPY.c.assignment_id.in_(submissions))
        for table in (_GRADE, _COMMENT):
            self._db.execute(table.delete().where(table.c.notebook_id.in_(copies)))
        self._db.execute(_COPY.delete().where(_COPY.c.assignment_id.in_(submissions)))
        self._db.execute(_SUBMISSION.delete().where(*self._of(student)))

    def commit(self) -> None:
        self._db.commit()


def students(book: api.Gradebook) -> dict[str, tuple[str, str, bool]]:
    """Each of the gradebook's students: their name, their email, and whether they have any work."""
    with_work = set(book.db.scalars(select(_SUBMISSION.c.student_id).distinct()))
    rows = book.db.execute(select(_STUDENT.c["id", "first_name", "last_name", "email"]))
    return {
        id: (f"{first or ''} {last or ''}".strip(), email or "", id in with_work)
        for id, first, last, email in rows
    }


def remove_student(book: api.Gradebook, student: str) -> None:
    book.db.execute(_STUDENT.delete().filter_by(id=student))
    book.db.commit()
