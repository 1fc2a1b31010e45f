"""Turns uploads into attempts. One that has been seen before is recognised, and changes nothing."""

import time
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from simfirst.errors import CourseError
from simfirst.gradebook import ownership
from simfirst.gradebook.attempts import Attempt, describe
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.people import Person
from simfirst.lms import download
from simfirst.lms.download import Upload
from simfirst.submissions import intake
from simfirst.submissions.files import SECRET, TIMESTAMP, File


def _attempt(upload: Upload, files: list[File], source: str) -> Attempt:
    """Its number and its students are yet to be found."""
    attempt = Attempt(0, [], [*map(describe, files)], time.time(), source=source)
    attempt.came_as, attempt.is_stray = upload.student, upload.is_stray
    attempt.stamps = upload.stamps
    attempt.time = upload.time.isoformat() if upload.time else ""
    if label := upload.label:
        attempt.lms, attempt.prefix, attempt.file = label.lms, label.prefix, label.file
        attempt.serial, attempt.late = label.serial, label.late
        # Moodle hides names for anonymous marking.
        attempt.name = "" if label.name == "Participant" else label.name
    return attempt


def _is_again(new: Attempt, old: Attempt) -> bool:
    """The same files, and nothing to say that they were handed in a second time."""
    signs = [(each.prefix, each.time, each.stamps.get(SECRET)) for each in (new, old)]
    return new.contents == old.contents and all(a == b for a, b in zip(*signs) if a and b)


class Arrivals:
    """`newcomers` have just come with a roster. They take the id that the download has for them."""

    def __init__(self, binder: Binder, newcomers: Collection[Person] = ()) -> None:
        self._binder, self._people, self._ledger = binder, binder.people, binder.ledger
        self._newcomers = set(newcomers)
        self._by_source: dict[tuple[str, str], list[Attempt]] = defaultdict(list)
        self._by_student: dict[str, list[Attempt]] = defaultdict(list)
        self._ids_of_name: dict[str, set[str]] = defaultdict(set)
        for attempt in self._ledger.attempts:
            self._enter(attempt)

    def _enter(self, attempt: Attempt) -> None:
        self._by_source[attempt.lms, attempt.came_as].append(attempt)
        self._ids_of_name[attempt.name].add(attempt.came_as)
        for student in (*attempt.students, *attempt.partners):
            self._by_student[student].append(attempt)

    def _students(self, new: Attempt, upload: Upload) -> list[str]:
        people, label = self._people, upload.label
        if not label:
            return [ownership.of_folder(people, upload).id]
        has_namesake = bool(new.name and self._ids_of_name[new.name] - {new.came_as})
        who = people, new.lms, new.came_as, new.name, has_namesake
        # The instructor has said before whose this id is, where the class list can't.
        told = [old for old in self._by_source[new.lms, new.came_as] if old.by_hand]
        if told and len(ownership.candidates(*who)) != 1:
            new.by_hand = True
            return list(told[-1].students)
        person = ownership.owner(*who)
        if person in self._newcomers and not self._by_student[person.id]:
            people.rename(person, new.came_as)
        return [person.id, *(ownership.owner(people, new.lms, id, "").id for id in label.partners)]

    def _add(self, new: Attempt, files: list[File]) -> Attempt:
        self._ledger.keep(files)
        new.first_given_to = new.students[0]
        new.number = len(self._ledger.attempts) + 1
        new.signature = intake.signature(files, self._binder.assignment.name)
        self._ledger.attempts.append(new)
        self._enter(new)
        return new

    def _from_submitted(self, id: str, person: Person) -> None:
        """nbgrader's folder has the files that were graded, or new ones that it has collected."""
        folder = self._binder.course.folder("submitted", self._binder.assignment.name, id)
        if not (files := (upload := download.in_submitted(folder, id)).files()):
            return
        new = _attempt(upload, files, "submitted")
        known = [*self._by_student[person.id], *self._by_source["", id]]
        secret = upload.stamps.get(SECRET)
        is_collected = secret and all(attempt.stamps.get(SECRET) != secret for attempt in known)
        if is_collected or not known or not self._ledger.holds(files, known, folder.name):
            new.students = [person.id]
            self._add(new, files)
            return
        graded = self._binder.graded_attempt(id)
        if graded and new.time and upload.stamps[TIMESTAMP] not in [a.timestamp for a in known]:
            graded.time, graded.stamps = new.time, graded.stamps | upload.stamps  # Set by hand.

    def _seen(self, new: Attempt, is_told: bool) -> Attempt | None:
        """Where the same work has come by another route, or has been given to somebody else."""
        own = [old for old in self._by_student[new.students[0]] if new.students[0] in old.students]
        # An LMS's upload is an emailed file again only if nothing has come between them.
        options = [old for old in own if old is own[-1] or bool(old.lms) >= bool(new.lms)]
        if is_told:  # A file that was given to whomever its name suggested.
            guessed = (old for old in self._ledger.attempts if not (old.by_hand or old.lms))
            options += [old for old in guessed if Path(old.source).name == Path(new.source).name]
        return next((old for old in options if _is_again(new, old)), None)

    def _take(self, upload: Upload, source: Path, told: Person | None) -> list[str]:
        files = upload.files()
        new = _attempt(upload, files, str(source.resolve()))
        earlier = self._by_source[new.lms, new.came_as]
        if told or [entry.path for entry in upload.entries] == [source]:  # Under whatever name.
            emailed = (old for old in self._ledger.attempts if not old.lms)
            earlier = [*earlier, *(old for old in emailed if old.source == new.source)]
        if not (old := next((old for old in earlier if _is_again(new, old)), None)):
            new.by_hand = bool(told)
            new.students = [told.id] if told else self._students(new, upload)
            old = self._seen(new, bool(told))
        if not old:
            for student in new.students:
                self._from_submitted(student, self._people.by_id[student])
            return self._add(new, files).students
        if told and told.id not in old.students:
            old.give_to([told.id])
        elif new.lms == "gradescope" and not old.by_hand:  # Partners can be added later.
            old.students = self._students(new, upload)
        if new.lms and not old.lms:  # Work that came in time stays in time, and can be returned.
            old.lms, old.came_as, old.prefix, old.file = new.lms, new.came_as, new.prefix, new.file
            old.late = False
        elif new.late is not None and old.serial:
            old.late = new.late
        return old.students

    def _refuse_another_assignments(self, uploads: list[Upload]) -> None:
        """It would put a doubt on everybody, which only a withdrawal for each could undo."""
        assignment, handed_in = self._binder.assignment, [u for u in uploads if u.entries]
        is_a_class = len(handed_in) >= (2 if self._ledger.attempts else 5)
        if is_a_class and all(intake.is_another(u.files(), assignment) for u in handed_in):
            raise CourseError(
                f"None of these notebooks is {assignment.name}; is it another week's?"
            )

    def take(self, uploads: list[Upload], source: Path, told: Person | None = None) -> set[str]:
        """Returns whose the uploads are. `told` is the instructor's word on that."""
        self._refuse_another_assignments(uploads)
        for upload in uploads:
            if upload.label:
                self._ids_of_name[upload.label.name].add(upload.student)
        students: set[str] = set()
        course, name = self._binder.course, self._binder.assignment.name
        for upload in uploads:
            folder = course.folder("submitted", name, upload.student).resolve()
            is_in_place = all(
                e.path and e.path.resolve().is_relative_to(folder) for e in upload.entries
            )
            if is_in_place:  # As an empty folder is, too.
                person = told or ownership.owner(self._people, "", upload.student, "")
                self._from_submitted(upload.student, person)
                students.add(person.id)
            else:
                students.update(self._take(upload, source, told))
        self._people.save()
        self._binder.tidy()
        return students
