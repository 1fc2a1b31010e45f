"""The course's policy, read from `course.toml`: its title, due dates, weights, groups, penalty."""

import tomllib
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from simfirst.errors import CourseError

POLICY_FILE = "course.toml"
# Each number's least and greatest value. At the top of the file it is every assignment's default.
_NUMBERS = {"weight": (0, 1e6), "group_size": (1, 100), "late_penalty": (0, 100)}


def full_names(given: str, assignments: list[str]) -> list[str]:
    """The assignments that a name, or a chapter's number, may stand for."""
    numbered = [a for a in assignments if given.zfill(2) == a.partition("-")[0] and a[0].isdigit()]
    return [given] if given in assignments else numbered


@dataclass(frozen=True)
class Rules:
    """Of one assignment. `late_penalty` is a percentage of its points, for each day begun."""

    due: datetime | None = None
    weight: float = 1
    group_size: int = 1
    late_penalty: float = 0
    replaces: str = ""  # For a make-up, the assignment whose place it takes in the term.

    @property
    def zone(self) -> tzinfo:
        """The clock of a time that names none. nbgrader's own due dates are on UTC's."""
        return self.due and self.due.tzinfo or UTC

    def in_utc(self, moment: datetime) -> datetime:
        """As nbgrader's gradebook keeps a time."""
        aware = moment if moment.tzinfo else moment.replace(tzinfo=self.zone)
        return aware.astimezone(UTC).replace(tzinfo=None)

    @property
    def in_words(self) -> str:
        """What students read in their notebook. It is nothing where there is no due date."""
        if not (due := self.due):
            return ""
        text = f"{due:%A} {due.day} {due:%B %Y, %H:%M} ({due.tzinfo})."
        if self.late_penalty:
            text += f" Late work loses {self.late_penalty:g}% of the points for each day begun."
        if self.group_size > 1:
            text += f" Groups of up to {self.group_size} hand in once: fill in `COLLABORATORS`."
        return text


def _due(value: Any, zone: tzinfo | None) -> datetime:
    if isinstance(value, str):
        value = (date if len(value) == len("2027-02-01") else datetime).fromisoformat(value)
    if type(value) is date:
        value = datetime.combine(value, time(23, 59))
    if not isinstance(value, datetime):
        raise ValueError("write a due date as 2027-02-01 23:59:00")
    if not (zone or value.tzinfo):
        raise ValueError('a due date needs a line such as timezone = "Europe/London" at the top')
    # Work that an LMS stamps 23:59:30 has met a deadline of 23:59.
    value = value.replace(second=value.second or 59)
    return value.astimezone(zone or value.tzinfo) if value.tzinfo else value.replace(tzinfo=zone)


def _rules(table: dict[str, Any], usual: Rules, zone: tzinfo | None, known: list[str]) -> Rules:
    for key, value in table.items():
        if key not in (*known, *_NUMBERS):
            raise ValueError(f"{key} is not one of {', '.join([*known, *_NUMBERS])}")
        if key in _NUMBERS:
            least, most = _NUMBERS[key]
            kinds = (int,) if key == "group_size" else (int, float)
            if type(value) not in kinds or not least <= value <= most:
                raise ValueError(f"{key} must be a number from {least} to {most:.0f}")
            usual = replace(usual, **{key: value})
    usual = replace(usual, replaces=str(table.get("replaces", "")))
    return replace(usual, due=_due(table["due"], zone)) if "due" in table else usual


@dataclass(frozen=True)
class Policy:
    title: str = "Simulate First"
    usual: Rules = Rules()
    assignments: dict[str, Rules] = field(default_factory=dict)

    @classmethod
    def read(cls, root: Path) -> "Policy":
        path, where = root / POLICY_FILE, ""
        if not path.is_file():
            return cls()
        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            zone = ZoneInfo(str(settings["timezone"])) if "timezone" in settings else None
            usual = _rules(settings, Rules(), zone, ["title", "timezone", "assignments"])
            each = {}
            for name, table in dict(settings.get("assignments", {})).items():
                where = f", under [assignments.{name}]"
                each[name] = _rules(dict(table), usual, zone, ["due", "replaces"])
        except ZoneInfoNotFoundError:
            raise CourseError(f"In {path}, name the time zone as in Europe/London.") from None
        except (ValueError, TypeError) as error:
            raise CourseError(f"In {path}{where}: {str(error).rstrip('.')}.") from None
        return cls(str(settings.get("title", cls.title)), usual, each)

    def about(self, assignments: list[str]) -> "Policy":
        """Refuses a slip in a name, which would otherwise drop that assignment's rules unseen."""
        named = [full_names(given, assignments) for given in self.assignments]
        for given, found in zip(self.assignments, named):
            if len(found) != 1 or named.count(found) > 1:
                raise CourseError(
                    f"In {POLICY_FILE}, [assignments.{given}] must name one folder of source/."
                )
        for name in filter(None, (rules.replaces for rules in self.assignments.values())):
            if len(full_names(name, assignments)) != 1:
                raise CourseError(f'In {POLICY_FILE}, replaces = "{name}" names no assignment.')
        return self

    def rules(self, assignment: str) -> Rules:
        own = (rules for name, rules in self.assignments.items() if full_names(name, [assignment]))
        return next(own, self.usual)
