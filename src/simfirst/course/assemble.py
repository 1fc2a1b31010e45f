"""Makes an assignment of the instructor's own from the course's exercises."""

import ast
import copy
import itertools
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from simfirst.course import cells, ipynb, points, syntax
from simfirst.course.folder import Course
from simfirst.course.release import prepare
from simfirst.errors import CourseError
from simfirst.files import write_whole

_REFERENCE = re.compile(r"(?<!\*\*)\bExercises? \d+(?:(?:, | and | or | to )\d+)*")
_SECTION = re.compile(r"^## .*\n*", re.MULTILINE)
_INTRODUCTION = "There are {code points} points for code and {written points} for written answers."


@dataclass(frozen=True)
class _Unit:
    """A question's cells from its prompt on, and the given cells that stand before them."""

    name: str
    number: str
    lead: range
    own: range


class _Chapter:
    def __init__(self, course: Course, name: str) -> None:
        self.name, self.number = name, name.partition("-")[0]
        self.notebook = ipynb.read(course.sources(name)[0])
        self.cells = self.notebook.cells
        names = [cells.name(cell) for cell in self.cells]
        if "imports" not in names:
            raise CourseError(f"{name} is not laid out as a chapter is, so it can't be drawn on.")
        self.start = names.index("imports") + 1
        self.units: dict[str, _Unit] = {}
        begin, counts = self.start, Counter[str]()
        for at, cell in enumerate(self.cells):
            if (role := cells.role(cell)) in ("answer", "essay"):
                counts[role] += 1
                end = at + 1 + (f"check_{names[at]}" in names[at + 1 : at + 2])
                number = str(counts[role]) if role == "answer" else ""
                unit = _Unit(names[at], number, range(begin, at - 1), range(at - 1, end))
                self.units[unit.name], begin = unit, end
        self.given = [at for unit in self.units.values() for at in unit.lead]
        self.given += range(begin, len(self.cells))

    def unit(self, given: str) -> _Unit:
        for unit in self.units.values():
            if given in (unit.name, unit.number):
                return unit
        raise CourseError(f"{self.name} has no {given}; choose from {', '.join(self.units)}.")

    def needs(self, at: int) -> tuple[set[int], set[str]]:
        """The given cells that a cell rests on, with itself, and the answers that it calls."""
        answers: set[str] = set()
        own: set[str] = set()
        below = [at + 1] if at + 1 in self.given and self._is_code(at + 1) else []
        rests_on = [] if self._is_code(at) else below  # A text introduces the code below it.
        for sets, reads in syntax.flows(self._code(at)):
            answers |= reads & self.units.keys()
            for name in reads - own:
                rests_on += [
                    i for i in self.given if i < at and name in syntax.sets(self._code(i))
                ][-1:]
            own |= sets
        found = [self.needs(other) for other in set(rests_on)]
        return {at}.union(*(each for each, _ in found)), answers.union(*(each for _, each in found))

    def _is_code(self, at: int) -> bool:
        return bool(self.cells[at].cell_type == "code")

    def _code(self, at: int) -> str:
        return self.cells[at].source if self._is_code(at) else ""

    def discussed_by(self, essay: _Unit) -> set[str]:
        return {name for at in essay.lead for name in self.needs(at)[1]}

    def _scene(self, unit: _Unit) -> set[int]:
        """The given cells that open the chapter, the question's section and the question itself."""
        units = list(self.units.values())
        opens = [
            earlier
            for earlier in units[: units.index(unit) + 1]
            if any(_SECTION.match(self.cells[at].source) for at in (*earlier.lead, earlier.own[0]))
        ]
        return {at for each in (units[0], *opens[-1:], unit) for at in each.lead}

    def context(self, chosen: list[_Unit]) -> set[int]:
        """The given cells that set the scene for these questions, or show their answers at work."""
        names, kept = {unit.name for unit in chosen}, set()
        for unit in chosen:
            scene = self._scene(unit)
            after = itertools.takewhile(self.given.__contains__, itertools.count(unit.own.stop))
            for at in (*scene, *after):
                needed, answers = self.needs(at)
                is_discussed = not unit.number and at in unit.lead
                is_wanted = is_discussed or unit.name in answers or (at in scene and not answers)
                kept |= needed if is_wanted and answers <= names else set()
        above = {at - 1 for at in kept if self._is_code(at)}.intersection(self.given)
        return kept | {at for at in above if not self._is_code(at)}


def _text(source: str, id: str) -> NotebookNode:
    return cells.new("markdown", source, id=id)


def _body(chapter: _Chapter, chosen: list[_Unit], numbers: dict[str, int]) -> list[NotebookNode]:
    """The chapter's share of the new notebook. A prompt that is referred to is quoted."""
    by_number = {unit.number: unit for unit in chapter.units.values()}
    prompts = {unit.own[0]: unit for unit in chosen}
    body: list[NotebookNode] = []
    quoted: set[str] = set()

    def named(old: str) -> str:
        if (unit := by_number.get(old)) and unit in chosen:
            return f"Exercise {numbers[unit.name]}"
        return f"Exercise {old} of chapter {chapter.number}"

    def reworded(text: str) -> str:
        def each(reference: re.Match[str]) -> str:
            return re.sub(r"\d+", lambda n: named(n[0]), reference[0].partition(" ")[2])

        return _REFERENCE.sub(each, _SECTION.sub("", text))

    for at in sorted(chapter.context(chosen) | {at for unit in chosen for at in unit.own}):
        cell = copy.deepcopy(chapter.cells[at])
        cell.id = f"{chapter.number}-{cell.get('id', at)}"[:64]
        if cells.role(cell) == "locked" and cells.name(cell):
            cell.metadata.nbgrader.grade_id += f"_{chapter.number}"
        if at in prompts:
            for old in re.findall(r"\d+", " ".join(_REFERENCE.findall(cell.source))):
                if (other := by_number.get(old)) and other not in chosen and old not in quoted:
                    quoted.add(old)
                    prompt = chapter.cells[other.own[0]].source.partition("<details>")[0]
                    text = reworded(points.HEADING.sub("", prompt)).strip()
                    summary = f"<summary>{named(old)}, for reference only</summary>"
                    body.append(
                        _text(f"<details>{summary}\n\n{text}\n\n</details>", f"{cell.id}-{old}")
                    )
            kind = "Exercise" if prompts[at].number else "Written answer"
            heading = f"**{kind} {numbers[prompts[at].name]}.**"
            cell.source = points.HEADING.sub(heading, cell.source, count=1)
        if cell.cell_type == "markdown":
            cell.source = reworded(cell.source)
        body += [cell] if cell.source.strip() else []
    title = chapter.cells[0].source.partition("\n")[0].partition(": ")[2] or chapter.name
    return [_text(f"## {title}", f"{chapter.number}-title"), *body]


def _opening(name: str, chapters: list[_Chapter]) -> list[NotebookNode]:
    """The first chapter's own opening cells, with every chapter's set-up and imports."""
    opening: dict[str, NotebookNode] = {}
    for chapter in chapters:
        for at, cell in enumerate(chapter.cells[1 : chapter.start], start=1):
            if chapter is chapters[0] or cells.name(cell):
                opening.setdefault(cells.name(cell) or str(at), copy.deepcopy(cell))
    imports = opening.pop("imports")
    for chapter in chapters[1:]:
        statements = syntax.statements(chapter.cells[chapter.start - 1].source)
        new = [
            ast.unparse(s) for s in statements if ast.dump(s) not in syntax.meaning(imports.source)
        ]
        imports.source = "\n".join([imports.source, *new])
    return [_text(f"# {name}\n\n{_INTRODUCTION}", "title"), *opening.values(), imports]


def assemble(course: Course, name: str, wanted: list[str]) -> tuple[Path, list[str]]:
    """The new notebook in `source/`, and the exercises that were added for a written answer."""
    if not re.fullmatch(r"[^\W_][\w.-]{0,80}", name):
        raise CourseError(f"Name the assignment with letters, digits and hyphens, not as {name}.")
    if re.match(r"\d+[a-z]?(-|$)", name):
        raise CourseError(f"{name} would be taken for a chapter; start its name with a letter.")
    if course.folder("source", name).exists():
        raise CourseError(f"source/{name} is there already; choose another name, or remove it.")
    chapters: dict[str, _Chapter] = {}
    chosen: dict[str, list[_Unit]] = {}
    for item in wanted:
        given, colon, exercises = item.partition(":")
        if not (colon and exercises):
            raise CourseError(
                f"Write each exercise as CHAPTER:EXERCISE, such as 03:ols, not {item}."
            )
        full = course.assignment(given)
        chapter = chapters.get(full) or chapters.setdefault(full, _Chapter(course, full))
        chosen.setdefault(full, []).extend(map(chapter.unit, exercises.split(",")))
    added = []
    for full, chapter in chapters.items():
        essays = [unit for unit in chosen[full] if not unit.number]
        needed = {chapter.units[n] for essay in essays for n in chapter.discussed_by(essay)}
        added += sorted(f"{chapter.number}:{unit.name}" for unit in needed - {*chosen[full]})
        chosen[full] = [u for u in chapter.units.values() if u in chosen[full] or u in needed]

    numbers: dict[str, int] = {}
    counts = Counter[bool]()
    for unit in (unit for units in chosen.values() for unit in units):
        if unit.name in numbers:
            raise CourseError(f"Two of these are called {unit.name}; leave one of them out.")
        counts[bool(unit.number)] += 1
        numbers[unit.name] = counts[bool(unit.number)]
    notebook = copy.deepcopy(next(iter(chapters.values())).notebook)
    notebook.cells = _opening(name, list(chapters.values()))
    for full, chapter in chapters.items():
        notebook.cells += _body(chapter, chosen[full], numbers)
        for file, path in prepare(course, full).files.items():
            write_whole(course.folder("source", name) / file, path.read_bytes())
    write_whole(course.notebook("source", name), f"{nbformat.writes(notebook)}\n")
    return course.notebook("source", name), added
