"""The class list: one person under all their ids."""

import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from simfirst.errors import CourseError
from simfirst.files import write_if_changed
from simfirst.gradebook import names, roster
from simfirst.gradebook.records import FORMAT, read_json
from simfirst.gradebook.roster import Row
from simfirst.lms.download import as_id
from simfirst.lms.sheet import Sheet, plain

# A person has one id of each of these kinds. Moodle gives a new one for each assignment.
_SINGLE = ("canvas", "email", "github", "id", "login", "number")
# A list may number its rows, so these are one person's only if the names allow it.
_WEAK = ("id", "moodle", "number")


@dataclass(eq=False)
class Person:
    """`id` is their name in the gradebook. `ids` is by kind, and `groups` by assignment.

    Somebody who is not `listed` is known only from work that they handed in.
    """

    id: str
    name: str = ""
    ids: dict[str, list[str]] = field(default_factory=dict)
    other_names: list[str] = field(default_factory=list)
    section: str = ""
    groups: dict[str, str] = field(default_factory=dict)
    listed: bool = False
    left: bool = False
    extensions: dict[str, float] = field(default_factory=dict)
    excused: list[str] = field(default_factory=list)

    @property
    def who(self) -> str:
        return self.id if self.name in ("", self.id) else f"{self.name} ({self.id})"

    def goes_by(self, name: str) -> bool:
        return any(names.agree(each, name) for each in (self.name, *self.other_names))

    def call(self, name: str) -> None:
        known = dict.fromkeys(filter(None, [name, self.name, *self.other_names]))
        self.name, *self.other_names = known or [""]

    def group(self, assignment: str) -> str:
        return self.groups.get(assignment, self.groups.get("", ""))

    def contradicts(self, ids: dict[str, list[str]]) -> bool:
        both = (kind for kind in _SINGLE if kind in ids and kind in self.ids)
        return any({*map(names.key, ids[k])}.isdisjoint(map(names.key, self.ids[k])) for k in both)


class People:
    """`merged` leads from an id that is no longer in use to the person whom it turned out to be."""

    def __init__(self, path: Path) -> None:
        stored = read_json(path) if path.exists() else {}
        self._path = path
        self.by_id = {each["id"]: Person(**each) for each in stored.get("people", [])}
        self.merged: dict[str, str] = stored.get("merged", {})
        self.sheets: list[dict[str, str]] = stored.get("sheets", [])
        self._reindex()

    def save(self) -> None:
        stored = {"people": list(self), "merged": self.merged, "sheets": self.sheets}
        write_if_changed(self._path, json.dumps({"format": FORMAT, **stored}, default=vars))

    def __iter__(self) -> Iterator[Person]:
        return iter(self.by_id.values())

    def _reindex(self) -> None:
        self._index: dict[tuple[str, str], dict[Person, None]] = defaultdict(dict)
        for person in self:
            self._enter(person)

    def _enter(self, person: Person) -> None:
        keys = {(kind, names.key(id)) for kind, ids in person.ids.items() for id in ids}
        keys |= {("any", key) for _, key in keys} | {("any", names.key(person.id))}
        keys |= {("mailbox", key.partition("@")[0]) for _, key in keys if "@" in key}
        known = (person.name or person.id, *person.other_names)
        spellings = {spelling for name in known for spelling in names.spellings(name)}
        for key in keys | {("name", each) for each in spellings}:
            self._index[key][person] = None

    def having(self, kind: str, id: str) -> list[Person]:
        """`kind` may also be "any"."""
        return list(self._index.get((kind, names.key(id)), ()))

    def with_any_id(self, id: str) -> list[Person]:
        """A login also stands for an email address that starts with it, and the other way round."""
        mailbox = id.partition("@")[0]
        by_login = [p for p in self.having("any", mailbox) if not p.contradicts({"email": [id]})]
        return self.having("any", id) or self.having("mailbox", id) or by_login

    def named(self, name: str) -> list[Person]:
        keys = (("name", spelling) for spelling in sorted(names.spellings(name)))
        return list({person: None for key in keys for person in self._index.get(key, ())})

    def find(self, text: str) -> list[Person]:
        """Whom an id of any kind, or a name, could mean."""
        if not plain(text):
            return []
        if (id := self.current(text.strip())) in self.by_id:
            return [self.by_id[id]]
        return self.with_any_id(text) or self.named(text)

    def one(self, text: str) -> Person:
        found = self.find(text)
        if len(found) > 1:
            listed = " or ".join(person.who for person in found)
            raise CourseError(f"{text} could be {listed}; give the id.")
        if not found:
            raise CourseError(f"{text} is not in the class; `simfirst roster` lists who is.")
        return found[0]

    def one_or_new(self, text: str) -> Person:
        """Only a roster can show that an unknown id is a slip."""
        return self.one(text) if self.sheets or self.find(text) else self.add(text)

    def current(self, id: str) -> str:
        while id in self.merged:
            id = self.merged[id]
        return id

    def is_in_class(self, person: Person) -> bool:
        """Whether work is expected of them. With no roster, the class is all who have been seen."""
        return not person.left and (person.listed or not self.sheets)

    def add(self, id: str, name: str = "", ids: dict[str, list[str]] | None = None) -> Person:
        """Under a free id. Some disks don't tell case apart."""
        options = (as_id(id) + (f"-{n}" if n > 1 else "") for n in itertools.count(1))
        free = next(
            option
            for option in options
            if option not in self.merged
            and all(p.id.casefold() != option.casefold() for p in self.having("any", option))
        )
        person = self.by_id[free] = Person(free, name, ids or {})
        self._enter(person)
        return person

    def rename(self, person: Person, id: str) -> None:
        """For somebody who has nothing stored yet."""
        if all(other is person for other in self.having("any", id)) and id not in self.merged:
            self.by_id = {id if p is person else p.id: p for p in self}
            person.id = id
            self._enter(person)

    def remove(self, person: Person) -> None:
        del self.by_id[person.id]
        self._reindex()

    def learn(self, person: Person, ids: dict[str, list[str]]) -> None:
        for kind, values in ids.items():
            person.ids[kind] = list(dict.fromkeys([*person.ids.get(kind, []), *values]))
        self._enter(person)

    def merge(self, kept: Person, other: Person) -> None:
        self.merged[other.id] = kept.id
        kept.name, kept.section = kept.name or other.name, kept.section or other.section
        kept.groups, kept.extensions = (
            other.groups | kept.groups,
            other.extensions | kept.extensions,
        )
        kept.excused = sorted({*kept.excused, *other.excused})
        kept.listed |= other.listed
        self.learn(kept, other.ids)
        self.learn(kept, {"former": [other.id]})
        self.remove(other)

    def by_ids_of(self, row: Row) -> list[Person]:
        """Everybody who has one of the row's ids, and is not plainly somebody else."""
        found: dict[Person, None] = {}
        for kind, ids in (row.ids or {"": [row.id]}).items():
            for id in ids:
                for person in self.having(kind, id):
                    shared = set(names.words(row.name)) & set(names.words(person.name))
                    is_renamed = shared and kind != "moodle"
                    if kind not in _WEAK or is_renamed or person.goes_by(row.name):
                        found[person] = None
                alike = [*self.with_any_id(id), *self.having("any", id.partition("@")[0])]
                for person in alike:
                    if not person.contradicts(row.ids) and person.goes_by(row.name):
                        found[person] = None
        return list(found)

    def enrol(self, sheet: Sheet, assignment: str = "") -> list[tuple[Row, Person]]:
        """Adds and updates, and never removes. Its groups hold for `assignment`, or for all."""
        rows = roster.people(sheet)
        namesakes = Counter(frozenset(names.spellings(row.name)) for row in rows)
        enrolled: dict[Person, Row] = {}
        for row in rows:
            found = [person for person in self.by_ids_of(row) if person not in enrolled]
            alike = [
                p for p in self.named(row.name) if not (p.contradicts(row.ids) or p in enrolled)
            ]
            alike = [p for p in alike if p not in found and not (found and p.listed)]
            if len(alike) == 1 == namesakes[frozenset(names.spellings(row.name))]:
                found += alike
            if not found:
                self._refuse_a_taken_id(row, sheet)
            found.sort(key=lambda person: (not person.listed, person.id != row.id))
            person = found[0] if found else self.add(row.id)
            for other in found[1:]:
                self.merge(person, other)
            if row.name and not person.listed:
                person.name = ""  # It came from an upload, and could be a group's.
            person.call(row.name)
            person.section = row.section or person.section
            person.groups |= {} if row.group is None else {assignment: row.group}
            person.listed, person.left = True, person.left or row.has_left
            self.learn(person, row.ids)
            enrolled[person] = row
        return [(row, person) for person, row in enrolled.items()]

    def _refuse_a_taken_id(self, row: Row, sheet: Sheet) -> None:
        for kind in ("id", "number"):
            for id in row.ids.get(kind, []):
                for other in (person for person in self.having(kind, id) if person.listed):
                    raise CourseError(
                        f"{sheet.name} gives the id {id} to {row.name or row.id}, but it is "
                        f"{other.name or other.id}'s; give each student their own id."
                    )
