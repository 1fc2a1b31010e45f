"""What a marker is shown of one answer or one doubt, with no name in it."""

import base64
import json
import re
from collections.abc import Callable
from typing import Any

from nbformat import NotebookNode

from simfirst.course import cells
from simfirst.course.assignment import DAYS_LATE, DOUBT, TOTAL, Question
from simfirst.course.part import Part
from simfirst.gradebook import mark_files
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.late import NOT_KNOWN
from simfirst.gradebook.standing import Standing
from simfirst.reports import pages, prose
from simfirst.submissions.files import DATA

# Of the files that a marker can download from the page.
MOST_FILES, LARGEST_FILE = 10, 5 * 2**20
_SAFE_TO_OPEN = (".pdf", ".png", ".jpg", ".jpeg", ".docx", ".zip")

# Gives a notebook with the model answers and their outputs.
Model = Callable[[Part], NotebookNode]


def _given_cells(notebook: list[Any]) -> list[tuple[str, list[Any]]]:
    """Each named cell's name, with the unnamed code cells that follow it."""
    runs: list[tuple[str, list[Any]]] = [("", [])]
    for cell in notebook:
        if name := cells.name(cell):
            runs.append((name, []))
        elif cell["cell_type"] == "code":
            runs[-1][1].append(cell)
    return runs


def _discussed(notebook: list[Any], part: Part, question: Question) -> list[Any]:
    """The outputs of the given cells nearest above an essay, or of an answer that is code."""
    if question.kind == "task":
        shown = dict(_given_cells(notebook)).get(question.cell, [])
    elif question.is_code:
        shown = [cell for cell in notebook if cells.name(cell) == question.answer]
    else:
        runs = _given_cells(part.release.cells)
        above = runs[: [name for name, _ in runs].index(question.cell)]
        anchors = [name for name, code in above if code and name not in ("", "setup", "imports")]
        shown = dict(_given_cells(notebook)).get(anchors[-1], []) if anchors else []
    return [output for cell in shown for output in cell.get("outputs", [])]


def _names_of(student: Standing) -> list[str]:
    """Longest first. A first name alone is not among them, since it could be any word."""
    person, attempt = student.person, student.attempt
    words = person.name.replace(",", "").split()
    found = [" ".join(words[at:] + words[:at]) for at in range(len(words))]
    found += [person.name, person.who] if person.name else []
    found += [attempt.name, attempt.signature.get("NAME", "")] if attempt else []
    ids = (id for ids in [[person.id], *person.ids.values()] for id in ids)
    found += [id for id in ids if re.search(r"@|\D\d", id)]
    return sorted((text for text in found if len(text) > 3), key=len, reverse=True)


class Work:
    """One student's submission."""

    def __init__(self, binder: Binder, student: Standing, model: Model) -> None:
        self._binder, self._student, self._model = binder, student, model
        self._record, self._parts = student.record, pages.macros("marking_parts.html")
        names = (rf"(?<!\w){re.escape(name)}(?!\w)" for name in _names_of(student))
        self._names = re.compile("|".join(names) or "(?!)", re.IGNORECASE)

    def _hide(self, text: str) -> str:
        return self._names.sub("[name]", text)

    def _field(self, key: str, most: float, label: str = "Points") -> dict[str, Any]:
        code = mark_files.code(self._record, key)
        return {"student": code, "question": key, "most": most, "label": label}

    def _other_files(self) -> list[dict[str, Any]]:
        kept = self._binder.ledger.files(self._binder.live[self._record.student])
        shown_already = (*DATA, ".ipynb") if self._record.tests else DATA
        others = [file for file in kept if file.content and not file.name.endswith(shown_already)]
        found = []
        for number, file in enumerate(others[-MOST_FILES:], start=1):
            ending = file.path.suffix.lower()
            name = f"file-{number}{ending if ending in _SAFE_TO_OPEN else '.txt'}"
            data = base64.b64encode(file.content) if len(file.content) <= LARGEST_FILE else b""
            found.append({"name": name, "data": data.decode(), "attempt": file.attempt})
        return found

    def _output(self, question: Question) -> str:
        course, assignment = self._binder.course, self._binder.assignment
        part = assignment.part(question.part)
        folder = course.folder("autograded", assignment.name, self._record.student)
        path = folder / f"{part.name}.ipynb"
        notebook = json.loads(path.read_bytes())["cells"] if path.exists() else []
        own = _discussed(list(map(NotebookNode, notebook)), part, question)
        is_given = question.kind == "essay" and not question.is_code
        shown = _discussed(self._model(part).cells, part, question) if is_given and not own else own
        return str(self._parts.output(prose.outputs(shown, self._hide), bool(own)))

    def answer(self, question: Question) -> dict[str, Any]:
        record, key = self._record, question.key
        text = self._hide(record.answers.get(key, ""))
        body = self._parts.answer(
            text,
            is_code=question.is_code,
            is_changed=key in record.recheck,
            elsewhere=self._hide(record.other_text),
            message=self._hide(record.verdicts.get(key, {}).get("message", "")),
            others=self._other_files() if not text or question.kind == "task" else [],
        )
        fields = [self._field(key, question.points)]
        return {"question": key, "answer": body, "output": self._output(question), "fields": fields}

    def doubt(self) -> dict[str, Any]:
        record, assignment, hide = self._record, self._binder.assignment, self._hide
        lost = {k: v for k, v in record.verdicts.items() if v["score"] < v["points"]}
        # Accepting must not waive a penalty, so lateness is settled first and by itself.
        is_late = NOT_KNOWN in record.doubts
        fields = [self._field(DOUBT, 0)] if record.tests and not is_late else []
        for key in filter(assignment.tests.__contains__, lost):
            label = f"{key} (the check gave {lost[key]['score']:g})"
            fields.append(self._field(key, assignment.tests[key].points, label))
        if is_late:
            fields.append(self._field(DAYS_LATE, mark_files.MOST_DAYS, "Days late"))
        fields.append(self._field(TOTAL, assignment.all_points, "Total by hand"))

        texts = [text.partition(" Is it ")[0] for text in record.doubts]
        for attempt in self._binder.live[record.student]:
            for file in attempt.files:
                texts = [text.replace(file["name"], "The file") for text in texts]
        body = self._parts.doubts(list(map(hide, texts)), self._other_files())
        losses = [(k, hide(v["message"]), hide(record.answers.get(k, ""))) for k, v in lost.items()]
        output = self._parts.losses(losses)
        return {"question": DOUBT, "answer": body, "output": output, "fields": fields}
