"""A page for each marker, which holds all that it needs, works offline and names nobody."""

import base64
import hashlib
import json
import re
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

from markupsafe import Markup
from nbformat import NotebookNode

from simfirst.checks import display
from simfirst.course import cells
from simfirst.course.assignment import DAYS_LATE, DOUBT, TOTAL, Question, model_and_rubric
from simfirst.course.part import Part
from simfirst.files import write_whole
from simfirst.gradebook import marks
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.late import NOT_KNOWN
from simfirst.gradebook.standing import Standing
from simfirst.reports import pages, prose
from simfirst.submissions.files import DATA

LARGEST_FILE = 5 * 2**20  # Of those that a marker can download from the page.
_SAFE_TO_OPEN = (".pdf", ".png", ".jpg", ".jpeg", ".docx", ".zip")
_ITEM = re.compile(
    r"^\s*[-*] +\**(\d+(?:\.\d+)?) (?:points?|marks?)\**[:.]?\** *(.*)\n?", re.MULTILINE
)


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


def _without_names(student: Standing) -> Callable[[str], str]:
    """A first name alone stays, since it could be any word."""
    person, attempt = student.person, student.attempt
    assert attempt
    words = person.name.replace(",", "").split()
    spelt = [" ".join(words[at:] + words[:at]) for at in range(len(words)) if len(words) > 1]
    ids = [
        id for ids in [[person.id], *person.ids.values()] for id in ids if re.search(r"@|\D\d", id)
    ]
    known = [
        person.who if person.name else "",
        person.name,
        attempt.name,
        attempt.signature.get("NAME", ""),
    ]
    known += [
        *spelt,
        *ids,
        *(file["name"] for file in attempt.files if file["name"].endswith(".ipynb")),
    ]
    known = sorted((text for text in known if len(text) > 3), key=len, reverse=True)
    pattern = re.compile(
        "|".join(rf"(?<!\w){re.escape(text)}(?!\w)" for text in known) or "$^.", re.I
    )
    return lambda text: pattern.sub("[name]", text)


class _Items:
    """`model` gives a notebook with the model answers and their outputs."""

    def __init__(self, binder: Binder, model: Callable[[Part], NotebookNode]) -> None:
        self.binder, self.assignment, self.model = binder, binder.assignment, model

    def _field(
        self, student: Standing, key: str, most: float, label: str = "Points"
    ) -> dict[str, Any]:
        code = marks.code(student.record, DOUBT if key == DAYS_LATE else key)
        return {"student": code, "question": key, "most": most, "label": label}

    def _files(self, student: Standing) -> Markup:
        """What else was handed in, under names that give nobody away."""
        kept = self.binder.ledger.files(self.binder.live[student.person.id])
        others = [f for f in kept if f.content and not f.name.endswith(DATA)]
        others = (
            others
            if not student.record.tests
            else [f for f in others if not f.name.endswith(".ipynb")]
        )
        links = []
        for number, file in enumerate(others[-10:], start=1):
            ending = file.path.suffix.lower()
            name = f"file-{number}{ending if ending in _SAFE_TO_OPEN else '.txt'}"
            data = base64.b64encode(file.content).decode()
            link = Markup(
                '<a download="{0}" href="data:application/octet-stream;base64,{1}">{0}</a>'
            )
            is_small = len(file.content) <= LARGEST_FILE
            links.append(
                link.format(name, data)
                if is_small
                else f"{name} (large; ask for attempt {file.attempt})"
            )
        return (
            Markup("<p>Also handed in: {}</p>").format(Markup(", ").join(links))
            if links
            else Markup()
        )

    def _output(self, student: Standing, question: Question) -> Markup:
        part = self.assignment.part(question.part)
        path = (
            self.binder.course.folder("autograded", self.assignment.name, student.person.id)
            / f"{part.name}.ipynb"
        )
        notebook = json.loads(path.read_bytes())["cells"] if path.exists() else []
        if own := _discussed([NotebookNode(cell) for cell in notebook], part, question):
            return Markup("<h3>The student's output</h3>") + prose.outputs(
                own, _without_names(student)
            )
        if question.is_code or not (ours := _discussed(self.model(part).cells, part, question)):
            return Markup()
        return Markup("<h3>The model's output: the student saved none</h3>") + prose.outputs(ours)

    def answer(self, student: Standing, question: Question) -> dict[str, Any]:
        record, hide = student.record, _without_names(student)
        text = hide(record.answers.get(question.key, ""))
        body = (prose.code if question.is_code else prose.students)(text)
        if not text:
            body = Markup("<p><em>Nothing is written in this cell.</em></p>")
            body += prose.students(hide(record.other_text))
        if verdict := record.verdicts.get(question.key):
            body += Markup(f"<p>{display.inline(hide(verdict['message']))}</p>")
        if question.key in record.recheck:
            body = (
                Markup("<p class='warning'>This answer has changed since it was marked.</p>") + body
            )
        body += self._files(student) if not text or question.kind == "task" else ""
        fields = [self._field(student, question.key, question.points)]
        output = self._output(student, question)
        return {"question": question.key, "answer": body, "output": output, "fields": fields}

    def doubt(self, student: Standing) -> dict[str, Any]:
        record, hide = student.record, _without_names(student)
        lost = [
            key for key, verdict in record.verdicts.items() if verdict["score"] < verdict["points"]
        ]
        fields = [self._field(student, DOUBT, 0)] if record.tests and student.is_in_doubt else []
        for key in (key for key in lost if key in self.assignment.tests):
            label = f"{key} (the check gave {record.verdicts[key]['score']:g})"
            fields.append(self._field(student, key, self.assignment.tests[key].points, label))
        fields += (
            [self._field(student, DAYS_LATE, 365, "Days late")]
            if NOT_KNOWN in record.doubts
            else []
        )
        fields.append(self._field(student, TOTAL, self.assignment.all_points, "Total by hand"))
        said = [text.partition(" Is it ")[0] for text in record.doubts] or [
            "New work has come in since this was given a total."
        ]
        for file in self.binder.ledger.files(self.binder.live[student.person.id]):
            said = [text.replace(file.name, "The file") for text in said]
        body = Markup("").join(
            Markup(f"<p class='warning'>{display.inline(hide(text))}</p>") for text in said
        )
        output = Markup("").join(
            Markup("<h3>{}</h3><p>{}</p>{}").format(
                key,
                Markup(display.inline(hide(record.verdicts[key]["message"]))),
                prose.code(hide(record.answers.get(key, ""))),
            )
            for key in lost
        )
        return {
            "question": DOUBT,
            "answer": body + self._files(student),
            "output": output,
            "fields": fields,
        }

    def question(self, key: str) -> dict[str, Any]:
        if key == DOUBT:
            text = (
                "The grader may be at fault here. Accept its scores, change one, or give a total."
            )
            return {
                "title": "Doubts",
                "prompt": prose.students(text),
                "model": "",
                "notes": "",
                "rubric": [],
            }
        question, beside = self.assignment.questions[key], self.assignment.files
        original = self.assignment.part(question.part).originals.get(question.answer, "")
        model, rubric = model_and_rubric(original, "code" if question.is_code else "markdown")
        listed = [(float(points), text) for points, text in _ITEM.findall(rubric)][:9]
        scale = question.points / (sum(points for points, _ in listed) or 1)
        return {
            "title": question.title
            if len(self.assignment.parts) == 1
            else f"{question.part}, {question.title}",
            "prompt": prose.instructors(question.prompt, beside),
            "model": ""
            if question.kind == "task"
            else prose.code(model)
            if question.is_code
            else prose.instructors(model, beside),
            "notes": prose.instructors(_ITEM.sub("", rubric), beside),
            "rubric": [
                {"points": p * scale, "text": prose.instructors(t, beside)} for p, t in listed
            ],
        }


def _to_mark(
    binder: Binder, students: list[Standing], everything: bool
) -> list[tuple[str, Standing]]:
    """By question, and within it in an order that says nothing. A group's work is there once."""
    wanted: dict[tuple[str, int], Standing] = {}
    for student in students:
        if student.attempt and student.by_hand is None and student.marks:
            record = student.record
            keys = [
                k
                for k in student.marks
                if k in student.waiting or everything and k not in (*record.verdicts, *record.blank)
            ]
            keys = [key for key in keys if key != TOTAL and record.tests]
            keys += [DOUBT] if student.is_in_doubt or TOTAL in student.waiting else []
            wanted |= {(key, record.attempt): student for key in keys}
            shown = binder.ledger.shown.setdefault(student.person.id, {})
            shown |= {key: record.versions[key] for key in keys if key in record.versions}
            shown |= {TOTAL: record.versions[TOTAL]} if DOUBT in keys else {}
    order = [*binder.assignment.questions, DOUBT]

    def place(item: tuple[str, int]) -> tuple[int, bytes]:
        return order.index(item[0]), hashlib.sha256(repr(item).encode()).digest()

    return [(item[0], wanted[item]) for item in sorted(wanted, key=place)]


def write(
    binder: Binder,
    students: list[Standing],
    markers: int,
    model: Callable[[Part], NotebookNode],
    everything: bool = False,
) -> dict[Path, int]:
    """Each page, with its number of answers. Each marker gets as few questions as possible."""
    name, folder = binder.assignment.name, binder.course.root / "exports"
    binder.ledger.shown.clear()
    work, maker = _to_mark(binder, students, everything), _Items(binder, model)
    script = (files("simfirst.reports") / "templates" / "marking.js").read_text(encoding="utf-8")
    for old in folder.glob("*-marking-*.html"):
        if re.fullmatch(rf"{re.escape(name)}-marking-\d+", old.stem):
            old.unlink()
    written, markers = {}, min(markers, len(work))
    for marker in range(markers):
        share = work[len(work) * marker // markers : len(work) * (marker + 1) // markers]
        items = [
            maker.doubt(s) if key == DOUBT else maker.answer(s, binder.assignment.questions[key])
            for key, s in share
        ]
        outputs = {
            text: at for at, text in enumerate(dict.fromkeys(item["output"] for item in items))
        }
        data = {
            # A browser keeps marks under this name, which another class's pages don't share.
            "store": f"simfirst {name} {binder.ledger[1].received} {marker + 1}",
            "file": f"{name}-marks-{marker + 1}.csv",
            "questions": {
                key: maker.question(key) for key in dict.fromkeys(key for key, _ in share)
            },
            "outputs": list(outputs),
            "items": [item | {"output": outputs[item["output"]]} for item in items],
        }
        page = pages.render(
            "marking.html",
            heading=f"{name}, marker {marker + 1} of {markers}",
            title=binder.course.policy.title,
            data=data,
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        write_whole(path := folder / f"{name}-marking-{marker + 1}.html", page)
        written[path] = len(items)
    binder.ledger.save()
    return written
