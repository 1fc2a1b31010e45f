"""Our grading as nbgrader steps, so that its commands and the formgrader give the same result."""

import atexit
import contextlib
import copy
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import Exporter, NotebookExporter
from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import ExportPlugin
from nbgrader.preprocessors import AssignLatePenalties, NbGraderPreprocessor, SaveCells
from threadpoolctl import threadpool_limits
from traitlets.config import Config

from simfirst.course.folder import SILENT, Course
from simfirst.course.ipynb import Unusable
from simfirst.course.release import CheckSource, prepare
from simfirst.files import write_whole
from simfirst.gradebook import late, records, store
from simfirst.gradebook.records import Record
from simfirst.gradebook.standing import standing
from simfirst.grading.grader import Grader
from simfirst.reports import feedback
from simfirst.reports.spreadsheet import table
from simfirst.submissions import intake
from simfirst.submissions.rebuild import Rebuilt
from simfirst.submissions.sanitize import sanitize

# The formgrader's server makes a new exporter for each click. Only the last keeps warm kernels.
_warm: dict[tuple[Any, str], Grader] = {}


@atexit.register
def _cool() -> None:
    while _warm:
        _warm.popitem()[1].close()


class ReadAndRebuild(NotebookExporter):
    """Autograde's reader. It sees the bytes, which a preprocessor never would."""

    parent: Any
    rebuilt: Rebuilt  # From the first pass over a submission, for the second.

    @cached_property
    def course(self) -> Course:
        return Course(self.config, self.parent.coursedir)

    def grader(self, chapter: str) -> Grader:
        if (self, chapter) not in _warm:
            _cool()
            assignment = prepare(self.course, chapter)
            store.register(self.course, assignment)
            _warm[self, chapter] = Grader(self.course, assignment)
        return _warm[self, chapter]

    def save(self, chapter: str, record: Record) -> None:
        with self.course.gradebook() as book:
            if before := records.mark_unfinished(self.course, chapter, record.student):
                record.take_origin(before)
            saved = store.submission(book, chapter, record.student)
            timestamp = saved.assignment.timestamp if saved else None
            assignment = self.grader(chapter).assignment
            store.save(self.course, book, assignment, record, before, timestamp)

    @contextlib.contextmanager
    def noting_refusal(self, chapter: str, student: str) -> Iterator[None]:
        try:
            yield
        except Unusable as refusal:
            self.save(chapter, Record.refused(student, refusal))
            raise

    def from_filename(self, filename: str, resources: Any = None, **kw: Any) -> Any:
        chapter, student = resources["nbgrader"]["assignment"], resources["nbgrader"]["student"]
        # Autograde reads twice: the submission, and then the copy that this first pass writes.
        if Path(filename) == self.course.notebook("autograded", chapter, student):
            return super().from_filename(filename, resources, **kw)
        with self.course.locked(wait=True):
            assignment = self.grader(chapter).assignment
            # Should any later step fail, no older score is left standing.
            records.mark_unfinished(self.course, chapter, student)
            with self.noting_refusal(chapter, student):
                files = intake.with_its_folder(Path(filename))
                self.rebuilt = intake.choose(files, assignment).rebuilt
        shown = copy.deepcopy(self.rebuilt.notebook)
        sanitize(shown, assignment)
        return self.from_notebook_node(shown, resources, **kw)


class RunAndScore(NbGraderPreprocessor):
    """Runs the rebuilt notebook in isolation, and stores the points that have proof."""

    parent: Any

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        chapter, student = resources["nbgrader"]["assignment"], resources["nbgrader"]["student"]
        with self.parent.course.locked(wait=True), threadpool_limits(1):
            record, graded = self.parent.grader(chapter).grade(student, self.parent.rebuilt)
            self.parent.save(chapter, record)
        return nbformat.from_dict(graded), resources


class FeedbackPage(Exporter):
    """GenerateFeedback's writer. The stock page would show the hidden tests."""

    parent: Any
    file_extension = ".html"

    def from_filename(self, filename: str, resources: Any = None, **kw: Any) -> Any:
        chapter, student = resources["nbgrader"]["assignment"], resources["nbgrader"]["student"]
        course = Course(self.config, self.parent.coursedir)
        with course.gradebook() as book:
            saved = store.submission(book, chapter, student)
            page = feedback.page(
                prepare(course, chapter), standing(course, chapter, student, saved)
            )
        return page, {**resources, "output_extension": ".html"}


class BlankUntilMarked(ExportPlugin):
    """nbgrader's CSV, with no score for work that is missing or not fully marked."""

    def export(self, book: Any) -> None:
        course = Course(self.config, CourseDirectory(config=self.config, log=SILENT))
        header = (
            "assignment duedate timestamp student_id last_name first_name email "
            "raw_score late_submission_penalty score max_score"
        )
        rows: list[list[Any]] = [header.split()]
        for assignment in book.assignments:
            if self.assignment and assignment.name not in map(str, self.assignment):
                continue
            stamps = {saved.student_id: saved.timestamp for saved in assignment.submissions}
            today = None
            if assignment.name in course.chapters and stamps:
                today = prepare(course, assignment.name)
                late.settle(course, book, assignment.name)
            for student in sorted(book.students, key=lambda student: student.id):
                if self.student and student.id not in map(str, self.student):
                    continue
                saved = store.submission(book, assignment.name, student.id)
                now = standing(course, assignment.name, student.id, saved, today)
                scores = [None] * 3 if now.held_back else [now.points, now.penalty, now.total]
                rows.append(
                    [
                        *(assignment.name, assignment.duedate, stamps.get(student.id), student.id),
                        *(student.last_name, student.first_name, student.email),
                        *(*scores, assignment.max_score),
                    ]
                )
        write_whole(Path(self.to or "grades.csv"), table(rows))


def configure(c: Config) -> None:
    """Plug every step into nbgrader."""
    stock = GenerateAssignment.class_traits()["preprocessors"].default()
    c.GenerateAssignment.preprocessors = [
        CheckSource,
        *(store.SaveCellsKeepingMarks if step is SaveCells else step for step in stock),
    ]
    c.Autograde.exporter_class = ReadAndRebuild
    c.Autograde.sanitize_preprocessors = []
    c.Autograde.autograde_preprocessors = [RunAndScore, AssignLatePenalties]
    c.GenerateFeedback.exporter_class = FeedbackPage
    c.GenerateFeedback.preprocessors = []
    c.ExportApp.plugin_class = BlankUntilMarked
