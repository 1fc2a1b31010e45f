"""Reads the assignments in `source/`, and runs their test cells without a kernel."""

import ast
import functools
import importlib
from pathlib import Path

import nbformat

from answers import Sample
from simfirst.checks.chapter import Sitting, during
from simfirst.checks.host import Notebook

ROOT = Path(__file__).parents[1]
# An instructor's own assignment has no lesson.
ASSIGNMENTS = sorted({path.parent.name for path in ROOT.glob("source/*/*.ipynb")})
CHAPTERS = [name for name in ASSIGNMENTS if (ROOT / "notebooks" / f"{name}.ipynb").exists()]


def read(folder, chapter):
    path = ROOT / folder / ("" if folder == "notebooks" else chapter) / f"{chapter}.ipynb"
    return nbformat.read(path, as_version=4)


def role(cell):
    return cell.metadata.get("nbgrader", {})


@functools.cache
def cells(chapter):
    return {role(c)["grade_id"]: c for c in read("source", chapter).cells if role(c)}


def exercises(chapter):
    return [name.removeprefix("check_") for name in cells(chapter) if name.startswith("check_")]


def package(chapter):
    return f"ch{chapter.partition('-')[0]}"


def samples(chapter):
    module = importlib.import_module(f"exercises.{package(chapter)}.samples")
    return {name: value for name, value in vars(module).items() if isinstance(value, Sample)}


def imports(chapter):
    statements = ast.parse(cells(chapter)["imports"].source).body
    return "\n".join(
        ast.unparse(s) for s in statements if isinstance(s, ast.Import | ast.ImportFrom)
    )


def solution(chapter, exercise):
    """The model answer, with the notebook's imports and no other answer in sight."""
    namespace = {"__name__": "student"}
    exec(imports(chapter), namespace)
    exec(cells(chapter)[exercise].source, namespace)
    return namespace[exercise]


def judge(chapter, exercise, function, seed=0, namespace=None, search=0):
    """The value of the exercise's test cell, hidden tests included.

    The search for a line at fault is off, since what it finds depends on the computer's speed.
    """
    *body, last = ast.parse(cells(chapter)[f"check_{exercise}"].source).body
    scope = {}
    host = Notebook(namespace or {exercise: function})
    with during(
        Sitting(seed, host, lambda name: Notebook(solution(chapter, name).__globals__), search)
    ):
        exec(compile(ast.Module(body, []), "<test>", "exec"), scope)
        return eval(compile(ast.Expression(last.value), "<test>", "eval"), scope)
