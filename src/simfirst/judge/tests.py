"""One test cell's verdict. The course's checks run here, and only call into the kernel."""

import ast
import builtins
import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from simfirst.checks import Cause, Handle, Verdict
from simfirst.checks.chapter import Sitting, during
from simfirst.checks.host import Notebook, Raised
from simfirst.checks.near_miss import SECONDS_IN_GRADING
from simfirst.course import cells, syntax
from simfirst.course.part import Part
from simfirst.kernels.client import Kernel

_IMPORTS = (ast.Import, ast.ImportFrom)


def nothing(part: Part, name: str, cause: Cause, message: str) -> Verdict:
    return Verdict(name, "not yet", 0, cells.points(part.tests[name]), message, cause=cause)


def _run(statement: ast.stmt, namespace: dict[str, Any]) -> None:
    exec(compile(ast.Module([statement], []), "<instructor's cell>", "exec"), namespace)


class _InstructorsNames(dict[str, Any]):
    """A namespace that makes an import of the assignment's when its name is first used."""

    def __init__(self, part: Part, kernel: Kernel | None = None) -> None:
        super().__init__(__name__="instructor")
        self._part, self._kernel = part, kernel

    def __missing__(self, name: str) -> Any:
        for cell in self._part.master.cells:
            for statement in syntax.statements(cell.source) if cell.cell_type == "code" else ():
                if isinstance(statement, _IMPORTS) and name in syntax.bound(statement):
                    _run(statement, self)
                    return self[name]
        if self._kernel is None or hasattr(builtins, name):
            raise KeyError(name)
        return _students(name, self._kernel)


def _students(name: str, kernel: Kernel) -> Any:
    """A student's variable or function, for a plain `assert` that stands beside a check."""

    def use(*args: Any, call: bool = True) -> Any:
        try:
            value = kernel.open(name, []).value
            if not call:
                return value
            outcome = kernel.call(value, [args], [])
        finally:
            kernel.close()
        if outcome.raised:
            raise AssertionError(f"`{name}` raised {outcome.raised.error}")
        return outcome.results[0]

    value = use(call=False)
    return use if isinstance(value, Handle) else value


def _model(part: Part, name: str) -> Notebook:
    namespace = _InstructorsNames(part)
    for answer in part.functions:
        for statement in syntax.statements(syntax.definitions(part.originals[answer])):
            _run(statement, namespace)
    return Notebook(namespace)


def _failed(part: Part, name: str, raised: Raised) -> Verdict:
    """Of a plain test. Only the instructor's own words are quoted from a hidden one."""
    source, kind, text = part.tests[name].source, raised.error, raised.text.strip()[:500]
    if kind == "NotImplementedError":
        blank = nothing(part, name, Cause.BLANK, "The answer is not written yet.")
        return replace(blank, state="not attempted")
    if cells.HIDDEN_TESTS in source:
        kind = kind if hasattr(builtins, kind) else "an error"
        text = text if f'"{text}"' in source or f"'{text}'" in source else ""
    cause = Cause.WRONG if kind == "AssertionError" else Cause(raised.cause)
    verdict = nothing(part, name, cause, f"The test failed with {kind}. {text}".strip())
    return replace(verdict, error=kind)


def _plain(part: Part, name: str, kernel: Kernel) -> Verdict:
    """As in nbgrader: its points if it runs to its end, or the number that it ends in."""
    points = cells.points(part.tests[name])
    number, raised = kernel.evaluate(part.tests[name].source)
    if raised:
        return _failed(part, name, raised)
    score = points if number is None else 0 if math.isnan(number) else min(max(number, 0), points)
    if score == points:
        return Verdict(name, "right", points, points)
    return Verdict(name, "not yet", score, points, cause=Cause.WRONG)


def _judged(part: Part, name: str, kernel: Kernel, seed: int) -> Verdict:
    last: Any
    *body, last = syntax.statements(part.tests[name].source)
    namespace = _InstructorsNames(part, kernel)
    model = (lambda name: _model(part, name)) if part.originals else None
    with (
        during(Sitting(seed, kernel, model, SECONDS_IN_GRADING)),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        for statement in body:
            _run(statement, namespace)
        verdict = eval(compile(ast.Expression(last.value), "", "eval"), namespace)
    if not isinstance(verdict, Verdict):
        raise TypeError("the test cell does not end in its verdict")
    points = cells.points(part.tests[name])
    share = min(max(verdict.score / (verdict.points or 1), 0), 1)
    return replace(verdict, exercise=name, score=round(share * points, 6), points=points)


def verdict_of(part: Part, name: str, kernel: Kernel, seed: int) -> Verdict:
    """Raises `KernelLost` if the kernel can't go on."""
    if not part.is_judged(name):
        return _plain(part, name, kernel)
    try:
        return _judged(part, name, kernel, seed)
    except AssertionError as error:
        return _failed(part, name, Raised("AssertionError", str(error)))
    except Exception as error:
        message = "The check did not run to its end. Your instructor will look at it."
        unfinished = nothing(part, name, Cause.UNFINISHED, message)
        return replace(unfinished, error=type(error).__name__)
