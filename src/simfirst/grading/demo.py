"""Makes a simulated class and its term, in a course folder of its own.

Its answers are the tested ones in `tests/exercises/`, so that none ships with the package.
"""

import ast
import copy
import random
import re
import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat

from simfirst.course import cells, syntax
from simfirst.course.assemble import assemble
from simfirst.course.folder import CONFIG_FILE, Course
from simfirst.course.policy import POLICY_FILE
from simfirst.course.release import prepare
from simfirst.errors import CourseError
from simfirst.files import write_whole
from simfirst.kernels import sandbox
from simfirst.reports.spreadsheet import table

FOLDER, ROSTER = "demo-class", "roster.csv"
# Not the real course's settings, which could name the real gradebook.
_CONFIG = '''"""Made by `simfirst demo`, which replaces this folder each time."""

from simfirst.grading.steps import configure

configure(get_config())  # noqa: F821
'''


@dataclass(frozen=True)
class SampleAnswer:
    """`code` is a student's cell. A steady answer has the same score in every world."""

    exercise: str
    code: str
    is_steady: bool


def sample_answers(root: Path, chapter: str) -> dict[str, SampleAnswer]:
    """The chapter's tested answers by name, each with all that it needs from its module."""
    module = root / "tests" / "exercises" / f"ch{chapter.partition('-')[0]}" / "samples.py"
    text = module.read_text(encoding="utf-8")
    lines, flows, found = text.splitlines(), syntax.flows(text), {}
    body: list[Any] = list(syntax.statements(text))
    helpers = [(s, *flow) for s, flow in zip(body, flows) if not _mark(s)]
    for function in filter(_mark, body):
        mark = function.decorator_list[0]
        exercise = ast.literal_eval(mark.args[0])
        own = "\n".join(lines[function.lineno - 1 : function.end_lineno])
        wanted = syntax.needed(function) - {"right", "wrong", "np"}
        while more := {n for _, sets, reads in helpers if sets & wanted for n in reads} - wanted:
            wanted |= more
        parts = [ast.unparse(s) for s, sets, _ in helpers if sets & (wanted - {"np"})]
        code = "\n\n".join([*parts, re.sub(rf"\b{function.name}\(", f"{exercise}(", own)])
        is_steady = _mark(function) == "right" or any(k.arg == "score" for k in mark.keywords)
        found[function.name] = SampleAnswer(exercise, code, is_steady)
    return found


def _mark(statement: Any) -> str:
    """ "right" or "wrong" for a sample answer, and nothing for any other statement."""
    calls = [getattr(d, "func", None) for d in getattr(statement, "decorator_list", [])]
    return next((c.id for c in calls if isinstance(c, ast.Name) and c.id in ("right", "wrong")), "")


def model_answers(course: Course, chapter: str) -> dict[str, str]:
    """Each answer cell as a student who is right would leave it."""
    source = nbformat.read(course.notebook("source", chapter), as_version=4)
    return {
        cells.name(cell): re.sub(r".*(BEGIN|END) SOLUTION.*\n?", "", cell.source)
        for cell in cells.having(source, "answer")
    }


def _empty_course(real: Course) -> Course:
    root = real.root / FOLDER
    if root.exists() and any(root.iterdir()):
        if not (root / CONFIG_FILE).is_file() or (root / CONFIG_FILE).read_text() != _CONFIG:
            raise CourseError(f"{root} was not made by the demo; move it away first.")
        shutil.rmtree(root)
    write_whole(root / CONFIG_FILE, _CONFIG)
    return Course.at(root)


def _hand_in(
    course: Course, name: str, week: dict[str, Any], samples: dict[str, SampleAnswer]
) -> Path:
    folder, assignment = course.root / "handed-in" / name, prepare(course, name)
    model, marks = model_answers(course, name), [["student", "question", "points", "comment"]]
    for student, work in week["students"].items():
        written = {key: code for key, code in model.items() if key not in work.get("skips", [])}
        written |= {samples[s].exercise: samples[s].code for s in work.get("uses", [])}
        written |= week.get("writes", {}) | work.get("writes", {})
        notebook = copy.deepcopy(assignment.parts[0].release)
        for cell in notebook.cells:
            cell.source = written.get(cells.name(cell), cell.source)
        notebook.cells = [c for c in notebook.cells if cells.name(c) not in work.get("deletes", [])]
        text = nbformat.writes(notebook)[: work.get("cut_at")]
        write_whole(folder / student / work.get("file", f"{name}.ipynb"), text)
        write_whole(folder / student / "timestamp.txt", work.get("at", week["at"]))
        for key in week.get("writes", {}):
            points = assignment.questions[key].points - random.Random(student + key).choice(
                [0, 0, 1]
            )
            marks.append([student, key, f"{points:g}", "A simulated mark."])
    if marks[1:]:
        write_whole(folder.with_suffix(".csv"), table(marks))
    return folder


def simulate_term(real: Course) -> tuple[Course, dict[str, Path]]:
    """The demo's course, and each assignment's folder of work. Any marks lie beside that."""
    answers = real.root / "tests" / "exercises"
    if not (answers / "demo_class.toml").is_file():
        raise CourseError(f"The demo needs {answers}, which comes with the instructor's copy.")
    plan = tomllib.loads((answers / "demo_class.toml").read_text(encoding="utf-8"))
    chapter, course = real.assignment(plan["chapter"]), _empty_course(real)
    shutil.copytree(real.folder("source", chapter), course.folder("source", chapter))
    for name, week in plan["weeks"].items():
        if "exercises" in week:
            assemble(course, name, week["exercises"])
    write_whole(course.root / POLICY_FILE, plan["policy"])
    everybody = sorted({student for week in plan["weeks"].values() for student in week["students"]})
    rows = [[id, f"Simulated {id[-2:]}", "AB"[n % 2]] for n, id in enumerate(everybody)]
    write_whole(course.root / ROSTER, table([["username", "name", "section"], *rows]))

    course, samples = Course.at(course.root), sample_answers(real.root, chapter)
    course.settings.trust_submissions = not sandbox.available()  # The code is our own.
    return course, {n: _hand_in(course, n, week, samples) for n, week in plan["weeks"].items()}
