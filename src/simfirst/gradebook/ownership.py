"""Whose an upload is, and who shares it."""

import re
from collections.abc import Container

from simfirst.course.assignment import Assignment
from simfirst.gradebook.attempts import Attempt
from simfirst.gradebook.people import People, Person
from simfirst.lms.download import Upload
from simfirst.lms.sheet import plain

# The kind of id that each download gives, where that is not the LMS's own inner number.
_KINDS = {"blackboard": "login", "gradescope": "email"}
_GROUP = re.compile(r"(group|team|lab|pair|gruppe|groupe|grupo)(?![a-z])", re.IGNORECASE)


def _members(people: People, group: str, assignment: str) -> list[Person]:
    wanted = plain(group)
    grouped = (person for person in people if person.groups and not person.left)
    return [person for person in grouped if wanted and plain(person.group(assignment)) == wanted]


def candidates(
    people: People, lms: str, id: str, name: str, has_namesake: bool = False
) -> list[Person]:
    """Whom an upload could be from. `has_namesake` says that another id has come under its name."""
    if not lms:
        return people.find(id)
    kind = _KINDS.get(lms, lms)
    own = people.having(kind, id)
    if kind == "moodle":  # A team's number may be a participant's too.
        own = [person for person in own if person.goes_by(name)]
    others = [person for person in people.with_any_id(id) if not person.contradicts({kind: [id]})]
    if lms not in _KINDS:  # An inner number may be somebody else's id.
        others = [person for person in others if person.goes_by(name)]
    alike = [person for person in people.named(name) if not person.contradicts({kind: [id]})]
    return own or others or ([] if has_namesake and len(alike) == 1 else alike)


def owner(people: People, lms: str, id: str, name: str, has_namesake: bool = False) -> Person:
    """Where there is no telling, the upload is a stranger's until the instructor says whose."""
    found = candidates(people, lms, id, name, has_namesake)
    person = found[0] if len(found) == 1 else people.add(id)
    if not person.listed:  # All that is known of them comes from their uploads.
        person.name = person.name or name
        people.learn(person, {_KINDS.get(lms, lms): [id]} if lms else {})
    return person


def _collaborators(attempt: Attempt, people: People) -> tuple[list[str], list[str]]:
    """Those whom the notebook names, and the names that fit nobody."""
    typed = attempt.signature.get("COLLABORATORS", "")
    known, unknown = [], []
    for piece in filter(plain, re.split(r";|&|\n|\band\b", typed)):
        texts = [piece] if len(people.find(piece)) == 1 else piece.split(",")
        for text in (
            text.strip() for text in texts if plain(text) not in ("", "none", "na", "nobody")
        ):
            found = people.find(text) or people.find(re.sub(r".*\((.*)\)", r"\1", text))
            known += [found[0].id] if len(found) == 1 else []
            unknown += [] if len(found) == 1 else [text]
    return [id for id in dict.fromkeys(known) if id not in attempt.students], unknown


def of_folder(people: People, upload: Upload) -> Person:
    """Of an upload that no LMS has named."""
    found = people.having("github", upload.login) or people.having("login", upload.login)
    if len(found) == 1 and not people.find(upload.student):
        return found[0]
    person = owner(people, "", upload.student, "")
    people.learn(person, {"github": [upload.login]} if upload.is_clone and upload.login else {})
    return person


def _team(attempt: Attempt, first: Person, people: People, assignment: str) -> list[Person]:
    """A roster's groups change during a term, so only the assignment's own list corrects a team."""
    members = _members(people, attempt.name, assignment) if people.sheets else []
    if len(attempt.students) > 1:
        return [person for person in members if assignment in person.groups]
    return members if first in members or not first.listed else []


def find_group(attempt: Attempt, people: People, assignment: Assignment) -> None:
    """An upload under a group's name is all its members'. A roster that comes later may show it."""
    first = people.by_id.get(attempt.students[0])
    is_personal = first and first.listed and first.goes_by(attempt.name)
    if first and attempt.name and not (attempt.by_hand or is_personal):
        members = sorted(
            _team(attempt, first, people, assignment.name), key=lambda p: p is not first
        )
        attempt.students = [person.id for person in members] or attempt.students
    if (size := assignment.rules.group_size) == 1 or not first or len(attempt.students) > 1:
        attempt.partners = []
    elif len(named := _collaborators(attempt, people)[0]) in range(1, size):
        attempt.partners = named
    elif not attempt.partners:  # Found once, since a roster's groups change during a term.
        members = _members(people, first.group(assignment.name), assignment.name)
        attempt.partners = [p.id for p in members if p is not first] if len(members) <= size else []
    attempt.partners = list(map(people.current, attempt.partners))


def doubts(
    person: Person,
    attempts: list[Attempt],
    people: People,
    assignment: Assignment,
    handed_in: Container[str],
) -> list[str]:
    """About whose the graded attempt, which is the last of these, really is."""
    attempt, size, found = attempts[-1], assignment.rules.group_size, []
    if people.sheets and not person.listed:
        texts = attempt.name, attempt.came_as, attempt.signature.get("NAME", "")
        alike = (other for text in texts for other in (*people.named(text), *people.find(text)))
        could_be = " or ".join(dict.fromkeys(other.who for other in alike if other.listed))
        found.append("This student is not on the roster." + (could_be and f" Is it {could_be}?"))
    elif not person.listed and _GROUP.match(attempt.name):
        found.append(f'"{attempt.name}" seems to be a group. Give a roster that has its members.')
    elif attempt.is_stray and not (attempt.by_hand or person.listed):
        found.append("This file is not named as the LMS does. Whose is it?")
    is_alone = attempt.students == [person.id] and not attempt.partners
    if is_alone and not attempt.by_hand and not person.goes_by(attempt.name):
        found.append(
            f'The file has the id of {person.who}, but the name "{attempt.name}". Is it a group\'s?'
        )
    for other in people.named(person.name) if person.listed else ():
        # Lists of one kind tell their namesakes apart. Two kinds may have two ids for one person.
        is_absent = other.id not in handed_in and people.is_in_class(other)
        if is_absent and {*other.ids} != {*person.ids}:
            found.append(f"Another list has this name too. Is it {other.who}?")
    if size > 1 and len(attempt.students) == 1 and person.id in attempt.students:
        named, unknown = _collaborators(attempt, people)
        found += [
            f"`COLLABORATORS` names {text}, who fits nobody in the class." for text in unknown[:3]
        ]
        found += [f"`COLLABORATORS` makes a group of over {size}."] if len(named) >= size else []
    if len({each.students[0] for each in attempts if person.id in each.partners}) > 1:
        found.append("Several students name this one as a partner, and each has handed in.")
    return found
