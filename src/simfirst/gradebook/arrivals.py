"""Turns uploads into attempts. One that has been seen before is recognised, and changes nothing."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable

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
    attempt.came_as, attempt.is_stray, attempt.stamps = (
        upload.student,
        upload.is_stray,
        upload.stamps,
    )
    attempt.time = upload.time.isoformat() if upload.time else ""
    if label := upload.label:
        attempt.lms, attempt.prefix, attempt.file = label.lms, label.prefix, label.file
        attempt.serial, attempt.late = label.serial, label.late
        # Moodle hides names for anonymous marking.
        attempt.name = "" if label.name == "Participant" else label.name
    return attempt


def _is_again(new: Attempt, old: Attempt) -> bool:
    """The same files, and nothing to say that they were handed in a second time."""
    marks = [
        (new.serial, old.serial),
        (new.time, old.time),
        (new.stamps.get(SECRET), old.stamps.get(SECRET)),
    ]
    return new.contents == old.contents and all(a == b for a, b in marks if a and b)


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

    def _students(self, new: Attempt, partners: Iterable[str]) -> list[str]:
        earlier = self._by_source[new.lms, new.came_as] if new.lms else []
        for old in (each for each in earlier[::-1] if each.name == new.name):
            if all(student in self._people.by_id for student in old.students):
                new.by_hand = old.by_hand
                return list(old.students)
        has_namesake = bool(new.name and self._ids_of_name[new.name] - {new.came_as})
        person = ownership.owner(self._people, new.lms, new.came_as, new.name, has_namesake)
        if new.lms and person in self._newcomers and not self._by_student[person.id]:
            self._people.rename(person, new.came_as)
        return [person.id, *(ownership.owner(self._people, new.lms, id, "").id for id in partners)]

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

    def _take(self, upload: Upload, source: str, told: Person | None) -> list[str]:
        files = upload.files()
        new = _attempt(upload, files, source)
        again = (old for old in self._by_source[new.lms, new.came_as] if _is_again(new, old))
        if not (old := next(again, None)):
            new.by_hand = bool(told)
            partners = upload.label.partners if upload.label else ()
            new.students = [told.id] if told else self._students(new, partners)
            old = next((a for a in self._by_student[new.students[0]] if _is_again(new, a)), None)
        if not old and told:  # A file that was given to whomever its name suggested.
            guessed = (a for a in self._ledger.attempts if not (a.by_hand or a.lms))
            old = next((a for a in guessed if a.source == source and _is_again(new, a)), None)
        if not old:
            for student in new.students:
                self._from_submitted(student, self._people.by_id[student])
            return self._add(new, files).students
        if told and told.id not in old.students:
            old.students, old.partners, old.by_hand, old.chosen_over = [told.id], [], True, 0
        if new.lms and old.lms in ("", new.lms):
            for name in ("lms", "came_as", "name", "prefix", "file", "serial", "time"):
                setattr(old, name, getattr(new, name))
            old.late = old.late if new.late is None else new.late
        return old.students

    def take(self, uploads: list[Upload], source: str, told: Person | None = None) -> set[str]:
        """Returns whose the uploads are. `told` is the instructor's word on that."""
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
