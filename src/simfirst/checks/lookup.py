"""Finds the student's functions in a notebook's namespace, even after a name was reused."""

import ast
import builtins
import contextlib
import inspect
import linecache
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np

Namespace = dict[str, Any]


def _defines_function(statement: ast.stmt, name: str) -> bool:
    if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda):
        return any(getattr(target, "id", None) == name for target in statement.targets)
    return isinstance(statement, ast.FunctionDef) and statement.name == name


def _cells_run() -> list[str]:
    """The code that this kernel has run, latest first."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell.history_manager.input_hist_parsed[::-1] if shell else []


def is_live() -> bool:
    """False while nbgrader or the judge runs the notebook from top to bottom."""
    return "NBGRADER_EXECUTION" not in os.environ


def why_not_defined(name: str, function: Any) -> str:
    """What stopped the latest cell that tried to define `name`, if `function` is not from it."""
    attempt = re.compile(rf"\bdef\s+{name}\b|^{name}\s*=", re.MULTILINE)
    source = next(filter(attempt.search, _cells_run()), "")
    try:
        compile(source, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except SyntaxError as error:
        return f"{error.msg}, on line {error.lineno}: `{(error.text or '').strip()}`"
    written = [ast.dump(s) for s in ast.parse(source).body if _defines_function(s, name)]
    if written and inspect.isfunction(function) and function.__qualname__ == name:
        with contextlib.suppress(OSError, SyntaxError):
            if ast.dump(ast.parse(inspect.getsource(function)).body[0]) not in written:
                return f"it stopped before `def {name}`, so an older version is still in memory"
    return ""


def _defined_again(name: str, namespace: Namespace) -> Any:
    for source in _cells_run():
        if name not in source:
            continue
        with contextlib.suppress(Exception):
            if found := [s for s in ast.parse(source).body if _defines_function(s, name)]:
                filename, made = f"<cell defining {name}>", dict[str, Any]()
                linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
                exec(compile(ast.Module(found[-1:], []), filename, "exec"), namespace, made)
                return made[name]
    return namespace[name]


def _is_own_function(value: Any) -> bool:
    library = str(getattr(value, "__module__", "")).partition(".")[0]
    return callable(value) and library not in ("statsmodels", "linearmodels", "sklearn", "scipy")


def reused_answers(names: Iterable[str], namespace: Namespace) -> Namespace:
    """The functions that `slopes = slopes(x, y)` and its like have replaced."""
    lost = (name for name in names if name in namespace and not _is_own_function(namespace[name]))
    return {name: _defined_again(name, namespace) for name in lost}


def reused_tools(namespace: Namespace) -> Namespace:
    """The built-ins and imports that data have replaced, as after `sum = 0` or `np = n * p`."""
    originals = {**vars(builtins), "np": np}
    for source in reversed(_cells_run()):
        for line in re.findall(r"^(?:from \S+ )?import [^;\n]*", source, re.MULTILINE):
            with contextlib.suppress(Exception):
                exec(line, originals)
    return {
        name: original
        for name, original in originals.items()
        if _is_tool(original) and name in namespace and not _is_tool(namespace[name])
    }


def _is_tool(value: Any) -> bool:
    return callable(value) or isinstance(value, ModuleType)


@contextlib.contextmanager
def swapped(namespace: Namespace, values: Mapping[str, Any]) -> Iterator[None]:
    """Give names that the namespace already has these values, for the length of the block."""
    kept = {name: namespace[name] for name in values}
    namespace.update(values)
    try:
        yield
    finally:
        namespace.update(kept)
