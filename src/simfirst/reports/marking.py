"""A page for each marker, which holds all that it needs, works offline and names nobody."""

import base64
import hashlib
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from markupsafe import Markup

from simfirst.course.assignment import DOUBT, TOTAL, Assignment, model_and_rubric
from simfirst.files import write_whole
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.standing import Standing
from simfirst.reports import pages, prose
from simfirst.reports.marking_items import Model, Work

RUBRIC_KEYS = 9
_ITEM = re.compile(r"^\s*[-*] +\**(\d+(?:\.\d+)?) (?:points?|marks?)\**[:.]?\** *(.*)\n?", re.M)
_DOUBTS = {
    "title": "Doubts",
    "prompt": "The grader may be at fault here. Accept its scores, change one, or give a total.",
    **{"model": "", "notes": "", "rubric": []},
}

Task = tuple[str, Standing]  # A question, or `DOUBT`, and whose answer to it.


def _question(assignment: Assignment, key: str) -> dict[str, Any]:
    """Items that add up are scaled, should the points have been changed. Levels are not."""
    question, beside = assignment.questions[key], assignment.files
    original = assignment.part(question.part).originals.get(question.answer, "")
    model, rubric = model_and_rubric(original, "code" if question.is_code else "markdown")
    listed = [(float(points), text) for points, text in _ITEM.findall(rubric)]
    listed = listed if len(listed) <= RUBRIC_KEYS else []
    worth = [points for points, _ in listed]
    scale = 1 if question.points in worth else question.points / (sum(worth) or 1)
    shown = prose.code(model) if question.is_code else prose.instructors(model, beside)
    return {
        "title": f"{question.part}, " * (len(assignment.parts) > 1) + question.title,
        "prompt": prose.instructors(question.prompt, beside),
        "model": "" if question.kind == "task" else shown,
        "notes": prose.instructors(_ITEM.sub("", rubric) if listed else rubric, beside),
        "rubric": [{"points": p * scale, "text": prose.instructors(t, beside)} for p, t in listed],
    }


def _to_mark(student: Standing, everything: bool) -> Iterator[str]:
    record = student.record
    if student.by_hand is not None or not student.attempt:
        return
    for key, mark in student.marks.items() if record.tests else ():
        is_written = key not in record.verdicts and key not in record.blank
        if key != TOTAL and (mark is None or (everything and is_written)):
            yield key
    if student.is_in_doubt or TOTAL in student.waiting:
        yield DOUBT


def _tasks(binder: Binder, students: list[Standing], everything: bool) -> list[Task]:
    """By question, and within it in an order that says nothing. A group's work is there once."""
    wanted: dict[tuple[str, int], Standing] = {}
    binder.ledger.shown.clear()
    for student in students:
        if keys := list(_to_mark(student, everything)):
            record = student.record
            wanted |= {(key, record.attempt): student for key in keys}
            keys += [TOTAL] if DOUBT in keys else []  # It has the version of a doubt's attempts.
            binder.ledger.shown[record.student] = {
                k: v for k, v in record.versions.items() if k in keys
            }
    order = [*binder.assignment.questions, DOUBT]

    def place(task: tuple[str, int]) -> tuple[int, bytes]:
        return order.index(task[0]), hashlib.sha256(repr(task).encode()).digest()

    return [(task[0], wanted[task]) for task in sorted(wanted, key=place)]


def _page(binder: Binder, tasks: list[Task], model: Model, marker: int, markers: int) -> str:
    assignment, items = binder.assignment, []
    outputs: dict[str, int] = {}  # Many students have the same one.
    for key, student in tasks:
        work = Work(binder, student, model)
        item = work.doubt() if key == DOUBT else work.answer(assignment.questions[key])
        items.append(item | {"output": outputs.setdefault(item["output"], len(outputs))})
    keys = {key for key, _ in tasks} - {DOUBT}
    data = {
        # A browser keeps marks under this name, which another class's pages don't share.
        "store": f"simfirst {assignment.name} {binder.ledger[1].received} {marker}",
        "file": f"{assignment.name}-marks-{marker}.csv",
        "questions": {DOUBT: _DOUBTS} | {key: _question(assignment, key) for key in keys},
        "outputs": list(outputs),
        "items": items,
    }
    script = (files("simfirst.reports") / "templates" / "marking.js").read_text(encoding="utf-8")
    return pages.render(
        "marking.html",
        heading=f"{assignment.name}, marker {marker} of {markers}",
        title=binder.course.policy.title,
        data=data,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def write(
    binder: Binder, students: list[Standing], markers: int, model: Model, everything: bool = False
) -> dict[Path, int]:
    """Each page, with its number of answers. Each marker gets as few questions as possible."""
    name, folder = binder.assignment.name, binder.course.root / "exports"
    for old in folder.glob("*-marking-*.html"):
        if re.fullmatch(rf"{re.escape(name)}-marking-\d+", old.stem):
            old.unlink()
    tasks, written = _tasks(binder, students, everything), {}
    markers = min(markers, len(tasks))
    for marker in range(1, markers + 1):
        share = tasks[len(tasks) * (marker - 1) // markers : len(tasks) * marker // markers]
        path = folder / f"{name}-marking-{marker}.html"
        write_whole(path, _page(binder, share, model, marker, markers))
        written[path] = len(share)
    binder.ledger.save()
    return written
