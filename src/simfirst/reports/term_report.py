"""The term's gradebook, and the page on who is falling behind and which mistakes persist."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from simfirst.course.assignment import Assignment
from simfirst.course.policy import full_names
from simfirst.gradebook.people import People, Person
from simfirst.gradebook.standing import Hold, Standing
from simfirst.reports import pages

RECENT = 3  # Assignments.
LOW, DROP = 60, 25  # Per cent, and percentage points.
MISTAKES = 15


@dataclass(slots=True)
class Result:
    """What the term needs of a standing. `percent` is so far, of what has been marked."""

    total: float | None
    percent: float | None
    hold: Hold | None
    is_overdue: bool
    mistakes: dict[str, tuple[str, str]]

    @classmethod
    def of(cls, student: Standing, assignment: Assignment) -> "Result":
        marked = [
            k for k, mark in student.marks.items() if mark is not None and k in assignment.questions
        ]
        earned, most = student.total, assignment.all_points
        if earned is None:
            earned, most = student.points, sum(assignment.questions[key].points for key in marked)
        percent = 100 * earned / most if most else 0 if student.is_overdue else None
        verdicts = student.record.verdicts.items()
        named = {v["mistake"]: (key, v["message"]) for key, v in verdicts if v["mistake"]}
        return cls(student.total, percent, student.hold, student.is_overdue, named)


_EXCUSED = Result(None, None, Hold.EXCUSED, False, {})


@dataclass
class Line:
    """One person's term. Work that is overdue counts as 0, and work that is excused not at all."""

    person: Person
    results: dict[str, Result] = field(default_factory=dict)

    def having(self, *holds: Hold) -> list[str]:
        return [name for name, result in self.results.items() if result.hold in holds]

    @property
    def overdue(self) -> list[str]:
        return [name for name, result in self.results.items() if result.is_overdue]

    @property
    def waiting(self) -> list[str]:
        return self.having(Hold.ATTENTION, Hold.UNMARKED, Hold.UNGRADED, Hold.OUTDATED)

    def percent(self, weights: dict[str, float]) -> float | None:
        """Nothing while any total that counts is held back."""
        counted = {
            n: r.percent for n, r in self.results.items() if r.percent is not None and weights[n]
        }
        if not counted or any(weights[name] for name in self.waiting):
            return None
        return sum(weights[n] * each for n, each in counted.items()) / sum(
            map(weights.__getitem__, counted)
        )

    @property
    def worry(self) -> str:
        """Why they seem to be falling behind, if they do."""
        known = [(name, r.percent) for name, r in self.results.items() if r.percent is not None]
        recent, earlier = dict(known[-RECENT:]), [percent for _, percent in known[:-RECENT]]
        if self.person.left or not recent:
            return ""
        missed, mean = (
            [name for name in self.overdue if name in recent],
            statistics.fmean(recent.values()),
        )
        if missed:
            return f"Nothing handed in for {', '.join(missed)}"
        if mean < LOW:
            return f"{mean:.0f}% in recent work"
        before = earlier or list(recent.values())[:-1]
        now = mean if earlier else known[-1][1]
        is_down = before and statistics.fmean(before) - now >= DROP
        return f"Down from {statistics.fmean(before):.0f}% to {now:.0f}%" if is_down else ""


class Term:
    """Takes one assignment at a time, in the order of the term."""

    def __init__(self, people: People) -> None:
        self._people = people
        self._lines: dict[str, Line] = {}
        self.points: dict[str, float] = {}
        self.weights: dict[str, float] = {}

    def add(self, assignment: Assignment, students: list[Standing], excused: list[str]) -> None:
        """`excused` are those whom the LMS has excused. A make-up comes after what it replaces."""
        name, rules = assignment.name, assignment.rules
        self.points[name] = assignment.all_points
        replaced = full_names(rules.replaces, list(self.weights))[:1] if rules.replaces else []
        self.weights[name] = self.weights[replaced[0]] if replaced else rules.weight
        for student in students:
            line = self._lines.setdefault(student.person.id, Line(student.person))
            if student.person.id in excused:
                line.results[name] = _EXCUSED
            elif not (rules.replaces and student.hold is Hold.MISSING):
                line.results[name] = Result.of(student, assignment)
                line.results |= dict.fromkeys(replaced, _EXCUSED)

    @property
    def lines(self) -> list[Line]:
        everybody = (
            p for _, p in sorted(self._people.by_id.items()) if p.listed or p.id in self._lines
        )
        return [self._lines.get(person.id, Line(person)) for person in everybody]

    def rows(self) -> list[list[Any]]:
        def cell(result: Result | None) -> Any:
            return result and ("EX" if result.hold is Hold.EXCUSED else result.total)

        header = [
            "student",
            "name",
            "email",
            "section",
            "status",
            *self.points,
            "percent",
            "missing",
            "held_back",
        ]
        rows: list[list[Any]] = [header]
        for line in self.lines:
            person, percent = line.person, line.percent(self.weights)
            status = (
                "left"
                if person.left
                else "enrolled"
                if self._people.is_in_class(person)
                else "not on the roster"
            )
            about = person.id, person.name, person.ids.get("email", [""])[0], person.section, status
            held = "; ".join(f"{name}: {line.results[name].hold}" for name in line.waiting)
            totals = [cell(line.results.get(name)) for name in self.points]
            rows.append(
                [*about, *totals, percent and round(percent, 2), " ".join(line.overdue), held]
            )
        return rows

    def _persistent(self) -> list[dict[str, Any]]:
        """The named mistakes that the same student has made in more than one assignment."""
        found: dict[str, dict[str, Any]] = defaultdict(lambda: {"students": [], "places": {}})
        for line in self.lines:
            made = defaultdict(list)
            for name, result in line.results.items():
                for mistake, (exercise, message) in result.mistakes.items():
                    made[mistake].append((f"{name}: {exercise}", message))
            for mistake, cases in made.items():
                if len(cases) > 1:
                    found[mistake]["students"].append(line.person.who)
                    found[mistake]["places"] |= dict(cases)
        ranked = sorted(found.items(), key=lambda each: -len(each[1]["students"]))
        return [{"mistake": mistake, **about} for mistake, about in ranked[:MISTAKES]]

    def _summary(self, name: str) -> dict[str, Any]:
        results = [line.results[name] for line in self._lines.values() if name in line.results]
        final = [result.percent for result in results if result.total is not None]
        return {
            "name": name,
            "weight": self.weights[name],
            "final": len(final),
            "median": statistics.median(percent or 0 for percent in final) if final else None,
            "waiting": sum(name in line.waiting for line in self._lines.values()),
            "overdue": sum(result.is_overdue for result in results),
        }

    def page(self, title: str) -> str:
        lines = self.lines
        behind = [line for line in lines if line.worry]
        behind.sort(
            key=lambda line: statistics.fmean(
                r.percent for r in line.results.values() if r.percent is not None
            )
        )
        return pages.render(
            "term.html",
            title=title,
            count=sum(not line.person.left for line in lines),
            assignments=[self._summary(name) for name in self.points],
            behind=behind,
            persistent=self._persistent(),
            limits={"recent": RECENT, "low": LOW, "drop": DROP},
        )
