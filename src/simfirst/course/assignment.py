"""An assignment: its notebooks, the questions that bear its points, and its rules."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from nbformat import NotebookNode

from simfirst.course import cells
from simfirst.course.part import Part
from simfirst.course.policy import Rules

# What a file of marks can name besides a question.
TOTAL, DOUBT, DAYS_LATE = "total", "doubt", "days late"

_TITLE = re.compile(r"^(?:#+ +(.+)|\*\*([^*\n]{1,50}?)[.:]?\*\*)", re.MULTILINE)
_GUIDE = r"(?:(?:\w+ ){0,2}rubric|(?:mark|grad)(?:ing|er's)? (?:scheme|guide|notes?|criteria))"
_RUBRIC = re.compile(
    rf"(?:^[\s#*_>]*|\*\*){_GUIDE}\b(?:[.:*_ ]*$|.{{0,20}}?[.:*_]+ *)", re.M | re.I
)
_RUBRIC_IN_CODE = re.compile(rf"^ *#[\s#*]*{_GUIDE}\b[.:* ]*", re.M | re.I)
_MARKERS = re.compile(r".*(BEGIN|END) SOLUTION.*\n?|\*\*Model answer\.\*\* *")
_KINDS = {"test": "Exercise", "essay": "Written answer", "task": "Task"}


def model_and_rubric(original: str, cell_type: str) -> tuple[str, str]:
    """An answer's cell in `source/`, as what students may see afterwards and what they may not."""
    schemes = cells.MARK_SCHEME.findall(original)
    start = _RUBRIC_IN_CODE if cell_type == "code" else _RUBRIC
    model, *rubrics = start.split(cells.MARK_SCHEME.sub("", original))
    return _MARKERS.sub("", model).strip("\n"), "\n".join([*rubrics, *schemes]).strip()


@dataclass(frozen=True)
class Question:
    """A cell that bears points. `answer` is the cell that holds the student's side of it."""

    key: str
    kind: str  # test, essay or task
    part: str
    cell: str
    answer: str
    is_code: bool
    points: float
    title: str
    prompt: str

    @property
    def exercise(self) -> str:
        """Its name inside its own notebook."""
        return self.cell.removeprefix("check_") if self.kind == "test" else self.cell

    @property
    def label(self) -> str:
        """Its name, unless that is only the id that Create Assignment made up."""
        return "" if re.fullmatch(r"cell-[0-9a-f]+", self.cell) else self.key


def _lead(above: list[NotebookNode]) -> list[str]:
    """The texts between the end of the previous question and this point."""
    ends = [at for at, cell in enumerate(above) if cells.role(cell) in _KINDS]
    return [c.source for c in above[max(ends, default=-1) + 1 :] if c.cell_type == "markdown"]


def _questions(part: Part) -> Iterator[Question]:
    notebook, counts = part.release.cells, Counter[str]()
    for at, cell in enumerate(notebook):
        if (kind := cells.role(cell)) not in _KINDS:
            continue
        name = cells.name(cell)
        answer = part.answer_to[cells.exercise(cell)] if kind == "test" else name
        place = part.positions.get(("name", answer), at)
        lead = [cell.source] if kind == "task" else _lead(notebook[:place])
        titles = [heading or bold for text in lead for heading, bold in _TITLE.findall(text)]
        numbered = [title for title in titles if re.search(r"\d|^Part ", title)]
        counts[kind] += 1
        title = (numbered or titles or [f"{_KINDS[kind]} {counts[kind]}"])[-1]
        yield Question(
            *(cells.exercise(cell), kind, part.name, name, answer),
            is_code=notebook[place].cell_type == "code",
            points=cells.points(cell),
            title=re.sub(r"\s*\([\d.]+ (points?|marks?)\)", "", title).strip(),
            prompt=lead[-1] if lead else "",
        )


@dataclass(frozen=True)
class Assignment:
    """`files` lie beside the notebooks in `source/`, and beside each wherever it runs."""

    name: str
    parts: list[Part]
    files: dict[str, Path]
    rules: Rules

    @cached_property
    def questions(self) -> dict[str, Question]:
        """In order, each under its shortest name that no other question has."""
        found = [question for part in self.parts for question in _questions(part)]
        taken = Counter([TOTAL, DOUBT, *(name for q in found for name in {q.key, q.cell})])
        own = Counter((question.part, question.key) for question in found)
        keyed = {}
        for q in found:
            is_first = q.kind != "test" and own[q.part, q.key] == taken[q.key]
            free = [name for name in (q.key, q.cell) if taken[name] == 1 or is_first]
            key = free[0] if free else f"{q.part}/{q.cell}"
            keyed[key] = replace(q, key=key)
        return keyed

    @cached_property
    def tests(self) -> dict[str, Question]:
        return {key: q for key, q in self.questions.items() if q.kind == "test"}

    def part(self, name: str) -> Part:
        return next(part for part in self.parts if part.name == name)

    @cached_property
    def max_score(self) -> float:
        return sum(question.points for question in self.tests.values())

    @cached_property
    def all_points(self) -> float:
        return sum(question.points for question in self.questions.values())

    @cached_property
    def digest(self) -> str:
        """Changes with a test cell, its points, or any code or data that its checks rest on."""
        return hashlib.sha256("".join(part.digest for part in self.parts).encode()).hexdigest()
