"""Grades a class: notebooks are judged side by side, and one process writes the results."""

import contextlib
import errno
import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.api import Gradebook

from simfirst.course.assignment import Assignment
from simfirst.course.folder import Course
from simfirst.course.ipynb import Unusable
from simfirst.course.release import prepare
from simfirst.errors import CourseError
from simfirst.files import write_notebook, write_whole
from simfirst.gradebook import enrolment, late, records, store
from simfirst.gradebook.records import Record
from simfirst.gradebook.standing import Standing, standings
from simfirst.grading.grader import Grader
from simfirst.grading.workers import Graded, Workers
from simfirst.kernels.processes import Processes
from simfirst.lms import download
from simfirst.lms.download import Entry, HandIn
from simfirst.reports import class_report, feedback
from simfirst.submissions import intake
from simfirst.submissions.findings import doubt, note
from simfirst.submissions.intake import File

_BAD_NAMES = (errno.ENAMETOOLONG, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.EINVAL)


@dataclass
class _Result:
    """`record` is None while the attempt waits for its judge."""

    hand_in: HandIn
    record: Record | None = None
    files: list[File] = field(default_factory=list)
    attempt: intake.Attempt | None = None
    notebook: NotebookNode | None = None
    fingerprint: str = ""
    is_new: bool = True

    @property
    def timestamp(self) -> datetime | None:
        return self.attempt.file.entry.handed_in if self.attempt else None


def _fingerprint(grader: Grader, hand_in: HandIn, files: list[File | Unusable]) -> str:
    """Downloading the same work again changes its files' dates, which matter only among several."""
    parts = [
        (f.name, hashlib.sha256(f.content).digest(), f.entry.handed_in, len(files) > 1 and f.saved)
        if isinstance(f, File)
        else str(f)
        for f in files
    ]
    return grader.fingerprint(parts, hand_in.findings)


def _failed(student: str, error: Exception) -> Record:
    """One student never stops the batch."""
    if isinstance(error, Unusable):
        return Record.refused(student, error)
    if isinstance(error, CourseError):
        raise error  # The machine's fault, not this student's.
    return Record.of(student, [doubt(f"Grading failed: {error!r:.300}")])


def _take_in(grader: Grader, hand_in: HandIn, before: Record | None) -> _Result:
    result = _Result(hand_in)
    if not hand_in.entries:
        return _Result(
            hand_in, Record(hand_in.student, "missing", [note("Nothing was handed in.")])
        )
    try:
        files = hand_in.files()
        result.files = [file for file in files if isinstance(file, File)]
        result.fingerprint = _fingerprint(grader, hand_in, files)
        if before and before.fingerprint == result.fingerprint and not before.try_again:
            return _Result(hand_in, before, is_new=False)
        result.attempt = intake.choose(files, grader.assignment)
        result.attempt.rebuilt.findings += hand_in.findings
    except Exception as error:
        result.record = _failed(hand_in.student, error)
        result.record.findings += hand_in.findings
    return result


def _judged(waiting: Iterable[_Result], workers: Workers, at_once: int) -> Iterator[_Result]:
    """Each result as it is ready. Only a few submissions are in memory at a time."""
    jobs: dict[Future[Graded], _Result] = {}

    def ready(most_left: int) -> Iterator[_Result]:
        while len(jobs) > most_left:
            for job in wait(jobs, return_when=FIRST_COMPLETED).done:
                result = jobs.pop(job)
                try:
                    result.record, result.notebook = job.result()
                    result.record.fingerprint = result.fingerprint
                except Exception as error:
                    result.record = _failed(result.hand_in.student, error)
                yield result

    for result in waiting:
        if result.attempt and not result.record:
            jobs[workers.submit(result.hand_in.student, result.attempt.rebuilt)] = result
            yield from ready(2 * at_once)
        else:
            yield result
    yield from ready(0)


def _is_in_submitted(course: Course, chapter: str, student: str, entry: Entry) -> bool:
    folder = course.folder("submitted", chapter, student).parent.resolve()
    return entry.path is not None and entry.path.resolve().is_relative_to(folder)


def _keep_submission(course: Course, chapter: str, result: _Result) -> None:
    """Put the graded files where nbgrader looks for them, and lose none that was handed in."""
    student, attempt = result.hand_in.student, result.attempt
    target = course.notebook("submitted", chapter, student)
    wanted = {target: attempt.file.content} if attempt else {}
    for name, content in attempt.rebuilt.files.items() if attempt else ():
        if not name.endswith(".ipynb"):  # nbgrader would take it for a part of the assignment.
            wanted[target.parent / name] = content
    for file in result.files:
        if file.content not in wanted.values():
            records.keep_original(course, chapter, student, file.name, file.content)
    for path in [path for path in target.parent.rglob("*") if path.is_file()]:
        if (earlier := path.read_bytes()) != wanted.get(path):
            if path.name != "timestamp.txt":
                records.keep_original(course, chapter, student, path.name, earlier)
            path.unlink()
    for path, content in wanted.items():
        try:
            write_whole(path, content)
        except OSError as error:
            if error.errno not in _BAD_NAMES:
                raise
            records.keep_original(course, chapter, student, path.name, content)
    if result.timestamp:
        write_whole(target.with_name("timestamp.txt"), f"{result.timestamp} UTC")


def _store(course: Course, book: Gradebook, assignment: Assignment, result: _Result) -> None:
    hand_in, record = result.hand_in, result.record
    assert record
    chapter, student = assignment.name, hand_in.student
    in_place = any(_is_in_submitted(course, chapter, student, e) for e in hand_in.entries)
    known = record.origin
    if earlier := records.load(course, chapter, student):
        record.take_origin(earlier)
    record.name = hand_in.name or record.name
    if hand_in.lms:
        graded = result.attempt.file.entry if result.attempt else None
        label = next(e.label for e in (graded, *hand_in.entries) if e and e.label)
        record.lms, record.late = hand_in.lms, hand_in.late
        record.prefix = label.prefix if result.is_new else record.prefix
    if not result.is_new:
        if record.origin != known:
            records.save(course, chapter, record)
        return
    before = records.mark_unfinished(course, chapter, student)
    if not in_place and hand_in.entries:
        _keep_submission(course, chapter, result)
    if result.notebook:
        write_notebook(course.notebook("autograded", chapter, student), result.notebook)
    store.save(course, book, assignment, record, before, result.timestamp)


def _finished(course: Course, book: Gradebook, chapter: str) -> dict[str, Record]:
    """The earlier results whose parts are all still there."""
    saved = {each.student_id for each in book.assignment_submissions(chapter)}
    return {
        record.student: record
        for record in records.load_all(course, chapter)
        if record.student in saved
        and course.notebook("autograded", chapter, record.student).exists()
    }


def grade(
    course: Course,
    chapter: str,
    path: Path,
    *,
    roster: Path | None = None,
    force: bool = False,
    processes: Processes | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[Assignment, list[Standing]]:
    """Grade the work in `path`. Unless `force` is set, what has not changed is not run again."""
    with contextlib.ExitStack() as stack:
        hand_ins = stack.enter_context(download.opened(path, chapter, course.chapters))
        shown = {hand_in.student for hand_in in hand_ins}
        sheet = enrolment.roster_for(course, chapter, roster)
        assignment = prepare(course, chapter)
        stack.enter_context(course.locked())
        grader, at_once = (
            Grader(course, assignment, [path], processes),
            min(course.workers, len(hand_ins)),
        )
        workers = stack.enter_context(contextlib.closing(Workers(grader, at_once)))
        store.register(course, assignment)
        book = stack.enter_context(course.gradebook())
        if roster:
            enrolment.remember(course, chapter, roster)
        if sheet:
            hand_ins = enrolment.reconcile(course, chapter, hand_ins, sheet)

        finished = {} if force else _finished(course, book, chapter)
        book.db().expire_on_commit = False  # Or each student's commit reloads the assignment.
        taken = (_take_in(grader, hand_in, finished.get(hand_in.student)) for hand_in in hand_ins)
        for done, result in enumerate(_judged(taken, workers, at_once), start=1):
            _store(course, book, assignment, result)
            progress(done, len(hand_ins))

        book.db.expire_all()
        late.settle(course, book, chapter)
        students = standings(course, book, assignment)
        for student in students:
            feedback.write(course, assignment, student)
        class_report.write(course, assignment, students)
    return assignment, [s for s in students if roster or s.record.student in shown]
