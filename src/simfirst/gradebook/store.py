"""Writes to nbgrader's gradebook, which is the only store of grades."""

from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Comment, Grade, Gradebook, MissingEntry, SubmittedNotebook
from nbgrader.preprocessors import SaveCells
from sqlalchemy.orm import joinedload, selectinload

from simfirst.course import cells
from simfirst.course.assignment import Assignment
from simfirst.course.folder import SILENT, Course
from simfirst.errors import CourseError
from simfirst.gradebook import records
from simfirst.gradebook.records import Record
from simfirst.submissions.findings import note


class SaveCellsKeepingMarks(SaveCells):
    """nbgrader's SaveCells, able to add and drop cells after work has been handed in."""

    def _create_notebook(self, nb: NotebookNode) -> None:
        try:
            stored = self.gradebook.find_notebook(self.notebook_id, self.assignment_id)
        except MissingEntry:
            stored = None
        if stored is not None and stored.submissions:
            self._drop_old_cells(stored)
            self._add_new_cells(stored)
        super()._create_notebook(nb)

    def _drop_old_cells(self, stored: Any) -> None:
        for kind in ("grade", "solution", "task", "source"):
            for cell in getattr(stored, f"{kind}_cells"):
                if cell.name in getattr(self, f"new_{kind}_cells"):
                    continue
                grades = list(getattr(cell, "grades", None) or [])
                comments = list(getattr(cell, "comments", None) or [])
                if any(
                    grade.manual_score is not None or grade.extra_credit for grade in grades
                ) or any(comment.manual_comment for comment in comments):
                    name = cell.name
                    self.gradebook.db.rollback()
                    raise CourseError(
                        f"The cell {name} of {self.assignment_id} holds a marker's work, so it "
                        "can't be removed or renamed. Put it back; it may be worth 0 points."
                    )
                for row in (*grades, *comments, cell):
                    self.gradebook.db.delete(row)
        self.gradebook.db.commit()

    def _add_new_cells(self, stored: Any) -> None:
        for kind in ("grade", "solution", "task", "source"):
            save = getattr(self.gradebook, f"update_or_create_{kind}_cell")
            for name, details in getattr(self, f"new_{kind}_cells").items():
                save(name, self.notebook_id, self.assignment_id, **details)
        for table, rows, holders in [
            (Grade, "grades", [*stored.grade_cells, *stored.task_cells]),
            (Comment, "comments", [*stored.solution_cells, *stored.task_cells]),
        ]:
            for submission in stored.submissions:
                present = {row.cell_id for row in getattr(submission, rows)}
                self.gradebook.db.add_all(
                    [
                        table(cell_id=c.id, notebook=submission)
                        for c in holders
                        if c.id not in present
                    ]
                )
        self.gradebook.db.commit()


def _resources(course: Course, chapter: str, student: str = "") -> dict[str, Any]:
    names = {"assignment": chapter, "notebook": chapter, "student": student}
    return {"nbgrader": {**names, "db_url": course.folders.db_url}}


def register(course: Course, assignment: Assignment) -> None:
    """Bring the gradebook's copy of the assignment up to date."""
    with course.gradebook() as book:
        book.update_or_create_assignment(assignment.name)
    SaveCellsKeepingMarks(log=SILENT)(assignment.master, _resources(course, assignment.name))


def submission(book: Gradebook, chapter: str, student: str) -> Any:
    """The student's notebook in the gradebook, or None."""
    try:
        return book.find_submission_notebook(chapter, chapter, student)
    except MissingEntry:
        return None


def submissions(book: Gradebook, chapter: str) -> dict[str, Any]:
    """Every student's notebook in the gradebook, read in a few queries."""
    notebook = book.find_notebook(chapter, chapter)
    saved = book.db.query(SubmittedNotebook).filter_by(notebook_id=notebook.id)
    loaded = saved.options(
        joinedload(SubmittedNotebook.assignment),
        selectinload(SubmittedNotebook.grades),
        selectinload(SubmittedNotebook.comments),
    )
    return {each.assignment.student_id: each for each in loaded}


def _save_grades(saved: Any, assignment: Assignment, record: Record, before: Record | None) -> None:
    exercises = {cells.name(cell): name for name, cell in assignment.tests.items()}
    for grade in saved.grades:
        answer = exercises.get(grade.name, grade.name)
        if answer in record.verdicts and grade.name in exercises:
            grade.auto_score = record.verdicts[answer]["score"]
        else:
            grade.auto_score = 0 if answer in record.blank else None
        if grade.manual_score is None:
            grade.needs_manual_grade = grade.auto_score is None
        elif before and (
            before.answers.get(answer) != record.answers.get(answer)
            or (grade.name in before.recheck and grade.needs_manual_grade)
        ):
            grade.needs_manual_grade = True
            record.recheck.append(grade.name)
            text = f"`{answer}` changed after it was marked; check the mark again."
            record.findings.append(note(text, "instructor"))
    for comment in saved.comments:
        comment.auto_comment = "No response." if comment.name in record.blank else None


def save(
    course: Course,
    book: Gradebook,
    assignment: Assignment,
    record: Record,
    before: Record | None,
    timestamp: Any,
) -> None:
    """Store a result. Manual marks are never touched, and an older automatic score never stays.

    `before` comes from `records.mark_unfinished`, so that a run killed on the way looks unfinished.
    """
    chapter, student = assignment.name, record.student
    if before and not record.verdicts:
        record.answers = before.answers  # These are still the ones that any marks were given to.

    if record.status != "missing" or submission(book, chapter, student):
        known = book.update_or_create_student(student)
        if record.name and not (known.first_name or known.last_name):
            last, comma, first = record.name.partition(", ")
            first, _, last = (first, "", last) if comma else record.name.rpartition(" ")
            known.first_name, known.last_name = first, last
        with book.db.no_autoflush:  # nbgrader builds a submission before it adds it to the session.
            book.update_or_create_submission(chapter, student, timestamp=timestamp)
        saved = submission(book, chapter, student)
        _save_grades(saved, assignment, record, before)
        # A flag that the instructor has cleared is raised again only for a new reason.
        record.flagged_for = [f.text for f in record.findings if f.severity == "doubt"]
        if record.flagged_for != (before.flagged_for if before else []):
            saved.flagged = bool(record.flagged_for)
        book.db.commit()
    records.save(course, chapter, record)
