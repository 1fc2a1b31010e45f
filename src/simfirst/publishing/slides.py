"""A lesson's slides, made from its own cells: one page that needs no network."""

import base64
import functools
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import vl_convert
from markupsafe import Markup
from nbformat import NotebookNode

from simfirst.course import lesson
from simfirst.reports import pages, prose

CHART = "application/vnd.vegalite.v5+json"
_POINTS_ON_A_SLIDE = 3
_TERMS = ("|", "- ", "1. ", "> ")  # How a table, a list or a quoted rule starts.
_LED = ("$$", *_TERMS[1:])  # These share their slide with the sentences before them.
_SENTENCES = re.compile(r"(?<=[.?]) (?=[A-Z])")
_FORMULA_AND_STOP = re.compile(r"<span><math(?:(?!</math>).)*</math></span>[.,:;?)]")
_DTYPE = re.compile(r"\n(Name: .*, )?dtype: \w+$")  # Under a printed pandas Series.
# Between the blocks of a regression's report. The first has its title above it.
_RULE = re.compile(r"^(?: +\w.* Results *\n)?=[= ]{20,}\n", re.MULTILINE)
_ASIDE = re.compile(r"(?<=\.) The next cell [^.]*\.$")  # A slide has no next cell.


@dataclass(frozen=True)
class Slide:
    kind: str  # title, prediction, answer, code, figure, result, terms, formula, task or take-aways
    heading: Markup
    body: Markup


def _html(*paragraphs: str) -> Markup:
    html = str(prose.instructors("\n\n".join(paragraphs), {}))
    return Markup(_FORMULA_AND_STOP.sub(r'<span class="unbroken">\g<0></span>', html))


def _shown(cell: NotebookNode) -> tuple[list[Markup], Markup]:
    """What gets a slide to itself among a code cell's outputs, and the rest of them."""
    figures, rest = [], []
    for output in cell.get("outputs", []):
        data: dict[str, Any] = output.get("data", {})
        if CHART in data:
            picture = vl_convert.vegalite_to_png(json.dumps(data[CHART]), "5.20", scale=2)
            output = {"data": {"image/png": base64.b64encode(picture).decode()}}
        if "image/png" in output.get("data", {}):
            figures.append(prose.outputs([output | {"output_type": "display_data"}]))
        elif len(blocks := _RULE.split(output.get("text", ""))) > 1:
            figures += [prose.code(block) for block in blocks[1:] if block.count("\n") > 3]
            rest += [output | {"text": blocks[0].rstrip()}] * bool(blocks[0].strip())
        else:
            rest.append(output)
    return figures, prose.outputs(rest, functools.partial(_DTYPE.sub, ""))


def _is_prose(paragraph: str) -> bool:
    return not paragraph.startswith(("#", "$$", "<", *_TERMS, lesson.TASK, lesson.PREDICTION))


def _reading(text: str) -> str:
    """The first paragraph, less a last sentence that leads into the next slide."""
    first = "".join(filter(_is_prose, lesson.paragraphs(text)[:1]))
    return " ".join(_SENTENCES.split(first)[:-1]) if first.endswith(":") else first


def _set_apart(paragraphs: list[str]) -> Iterator[tuple[str, Markup]]:
    """Each table, list, formula and paragraph that defines a term. A formula has the sentences
    that lead into it, and the next if that is about its symbols."""
    before = ending = ""
    for whole, after in itertools.pairwise([*paragraphs, ""]):
        paragraph, ending = whole.removeprefix(ending).lstrip(), ""
        is_led = paragraph.startswith(_LED) and _is_prose(before)
        lead = " ".join(_SENTENCES.split(before)[-3:]) * is_led
        if paragraph.startswith(_TERMS):
            yield "terms", _html(lead, paragraph)
        elif paragraph.startswith("$$"):
            ending = _SENTENCES.split(after)[0] * _is_prose(after)
            ending *= (ending[:1].islower() or "$" in ending) and ending.endswith(".")
            yield "formula", _html(lead, paragraph, ending)
        elif _is_prose(paragraph) and not after.startswith(_LED) and "<strong>" in _html(paragraph):
            yield "terms", _html(_ASIDE.sub("", paragraph))
        before = paragraph


def _of_text(cell: NotebookNode, heading: Markup, said: str) -> Iterator[Slide]:
    """`said` is its opening, if a slide has that already. An empty slide begins a section."""
    task, prediction = lesson.ending(cell, lesson.TASK), lesson.ending(cell, lesson.PREDICTION)
    text = cell.source.removesuffix(task or prediction).removeprefix(said).lstrip()
    for section in re.split(r"^(?=###? )", text, flags=re.MULTILINE):
        paragraphs = [p for p in lesson.paragraphs(section) if not p.startswith("<details>")]
        if section.startswith("##"):
            title = _html(section.partition("\n")[0].lstrip("# "))
            heading = Markup(title.strip().removeprefix("<p>").removesuffix("</p>"))
            yield Slide("", heading, Markup())
        if section.startswith(lesson.TAKE_AWAYS):
            points = re.split(r"^(?=- )", paragraphs[1], flags=re.MULTILINE)[1:]
            for at in range(0, len(points), _POINTS_ON_A_SLIDE):
                yield Slide(
                    "take-aways", heading, _html("".join(points[at : at + _POINTS_ON_A_SLIDE]))
                )
        else:
            yield from (Slide(kind, heading, body) for kind, body in _set_apart(paragraphs))
    if prediction and not task:
        asked = prediction.replace(lesson.PREDICTION, "**Predict", 1)
        yield Slide("prediction", heading, _html(asked))


def slides_of(notebook: NotebookNode) -> Iterator[Slide]:
    title, opening, *_ = [*lesson.paragraphs(notebook.cells[0].source), ""]
    question = re.match(r"\*\*(.+?)\*\*", opening)
    heading = Markup.escape(title.lstrip("# "))
    yield Slide("title", heading, _html(question[1] if question else ""))
    prompts = {task.at: task.prompt for task in lesson.tasks(notebook)}
    printed: list[Markup] = []  # Since the last text, whose first paragraph will explain it.
    is_awaited = False  # Whether the last text ended in a prediction.
    for at, cell in enumerate(notebook.cells):
        slide_type = cell.metadata.get("slideshow", {}).get("slide_type")
        if slide_type == "skip":
            continue
        if at in prompts:
            given = cell.source.partition("your_turn(")[0].strip()
            yield Slide("task", heading, _html(prompts[at]) + prose.code(given))
        elif cell.cell_type == "code":
            if slide_type == "slide":
                yield Slide("code", heading, prose.code(cell.source))
            figures, rest = _shown(cell)
            printed.append(rest)
            yield from (Slide("figure", heading, figure) for figure in figures)
        elif cell.cell_type == "markdown":
            said = _reading(cell.source) * (is_awaited or any(printed))
            if said or any(printed):
                kind = "answer" if is_awaited else "result"
                yield Slide(kind, heading, Markup().join([*printed, _html(_ASIDE.sub("", said))]))
            if not at:  # The title slide has its question.
                said = f"{title}\n\n{opening}"
            for slide in _of_text(cell, heading, said):
                heading = slide.heading
                yield from [slide] * bool(slide.kind)
            printed, is_awaited = [], bool(lesson.ending(cell, lesson.PREDICTION))


def page(notebook: NotebookNode) -> bytes:
    return pages.render("slides.html", slides=list(slides_of(notebook))).encode()
