"""Opens the class data for one command: locked, migrated, and with the class list at hand."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nbgrader.api import Gradebook
from sqlalchemy.exc import DatabaseError

from simfirst.course.assignment import Assignment
from simfirst.course.folder import Course
from simfirst.errors import CourseError
from simfirst.files import write_whole
from simfirst.gradebook import archive, migration, records, registration, store
from simfirst.gradebook.attempts import Ledger
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.people import People, Person
from simfirst.gradebook.roster import Row
from simfirst.lms.sheet import Sheet, read_sheet


class ClassData:
    def __init__(self, course: Course, book: Gradebook) -> None:
        self.course, self.book = course, book
        self._rosters = course.root / "records" / ".rosters"
        path = course.root / "records" / "class.json"
        self.people = People(path)
        if not path.exists():
            migration.from_format_1(course, book, self.people, self.enrol)
        for id, (name, email, has_work) in store.students(book).items():
            if not self.people.find(id):  # From nbgrader's own commands.
                self.people.add(id, name, {"email": [email]} if email else {}).listed = not has_work
        self.people.save()

    def enrol(self, path: Path, assignment: str = "") -> list[tuple[Row, Person]]:
        """The file is kept, since an upload must have the LMS's own ids and headings."""
        enrolled, content = self.people.enrol(read_sheet(path), assignment), path.read_bytes()
        kept = {
            "file": hashlib.sha256(content).hexdigest()[:16],
            "name": path.name,
            "assignment": assignment,
        }
        write_whole(self._rosters / kept["file"], content)
        self.people.sheets = [*(each for each in self.people.sheets if each != kept), kept]
        return enrolled

    def sheets(self, assignment: str | None = None) -> Iterator[Sheet]:
        """The rosters, from the newest. Another assignment's worksheet is of no use."""
        for kept in reversed(self.people.sheets):
            sheet = read_sheet(self._rosters / kept["file"])
            sheet.name = kept["name"]
            if sheet.moodle_grade is None or kept["assignment"] in ("", assignment):
                yield sheet

    def binder(self, assignment: Assignment, registering: bool = False) -> Binder:
        if registering:
            registration.register(self.course, self.book, assignment)
        return Binder(self.course, self.book, self.people, assignment)

    def drop_phantoms(self) -> None:
        """Forget whoever was known only from work that has turned out to be somebody else's."""
        ledgers = [Ledger(records.folder(self.course, name)) for name in graded(self.course)]
        attempts = [attempt for ledger in ledgers for attempt in ledger.attempts]
        owners = {
            self.people.current(s)
            for a in attempts
            if not a.withdrawn
            for s in (*a.students, *a.partners)
        }
        guessed = {name for a in attempts for name in (a.first_given_to, *a.students)}
        known = store.students(self.book)
        with_work = {id for id, (_, _, has_work) in known.items() if has_work}
        for person in list(self.people):
            if person.id in guessed - owners - with_work and not person.listed:
                self.people.remove(person)
        for id in known.keys() - with_work - self.people.by_id.keys():
            store.remove_student(self.book, id)
        self.people.save()


def graded(course: Course) -> list[str]:
    """The assignments that have any class data."""
    folders = (course.root / "records").glob("[!.]*/")
    return sorted(folder.name for folder in folders if any(folder.iterdir()))


def require_grades(course: Course, assignment: str = "", needs_gradebook: bool = True) -> None:
    if not [name for name in graded(course) if name == (assignment or name)]:
        about = assignment and f" for {assignment}"
        raise CourseError(f"Nothing has been graded{about}; run `simfirst grade` first.")
    if needs_gradebook and (file := course.gradebook_file) and not file.exists():
        raise CourseError(f"{file} is lost; restore it from a backup, or grade and mark again.")


@contextmanager
def opened(course: Course, wait: bool = False) -> Iterator[ClassData]:
    with course.locked(wait):
        archive.finish(course)
        try:
            with course.gradebook() as book:
                yield ClassData(course, book)
        except DatabaseError as error:
            raise CourseError(f"The gradebook could not be used: {error.orig}.") from None
