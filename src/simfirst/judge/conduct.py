"""Reads a student's source for what only their own kernel could report, and so could hide."""

import ast
import contextlib
import functools
import inspect
import pkgutil
from collections.abc import Iterator, Sequence

from simfirst.checks import Verdict
from simfirst.checks.banned import matches
from simfirst.course import syntax
from simfirst.course.part import Part
from simfirst.judge.plan import Step, reached_from
from simfirst.submissions.findings import Finding, doubt

_REACHING = frozenset(
    {
        *("_getframe", "_current_frames", "currentframe", "f_back", "f_code", "f_globals"),
        *("f_locals", "tb_frame", "gi_frame", "setprofile", "settrace", "addaudithook"),
        *("get_objects", "get_referrers", "inspect.stack", "sys.monitoring"),
    }
)
_INTERNALS = ("simfirst.checks", "simfirst.kernels", "simfirst.judge")
# Ways into the libraries that a ban can name. Any other import might run a script.
_IMPORTABLE = ("statsmodels", "linearmodels", "sklearn", "scipy", "numpy", "networkx", "pandas")


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


@functools.lru_cache(maxsize=1024)
def _reaches(source: str) -> tuple[str, ...]:
    found: list[str] = []
    nodes = [node for statement in syntax.statements(source) for node in ast.walk(statement)]
    restarts = [n.value for n in nodes if getattr(n, "attr", "") == "do_shutdown"]  # type: ignore[attr-defined]
    for node in nodes:
        word = getattr(node, "attr", None) or getattr(node, "name", None)
        found += _REACHING.intersection([str(word), _dotted(node)])
        if isinstance(node, ast.Import | ast.ImportFrom):
            found += [m for m in syntax.imports(node).values() if m.startswith(_INTERNALS)]
        is_kernel = word == "kernel" and "get_ipython" in source
        if is_kernel and isinstance(node, ast.Attribute) and node not in restarts:
            found.append("get_ipython().kernel")
    return tuple(found)


def reaching(sources: Sequence[str]) -> list[Finding]:
    """Code that reaches for frames, profilers, audit hooks or the kernel."""
    found = list(dict.fromkeys(word for source in sources for word in _reaches(source)))
    listed = ", ".join(f"`{word}`" for word in found[:3])
    return (
        [doubt(f"The code reaches into the grader's side of Python ({listed}).")] if found else []
    )


@functools.lru_cache(maxsize=1024)
def _is_banned(path: str, patterns: tuple[str, ...]) -> bool:
    root, *parts = path.split(".")
    if matches(*path.rpartition(".")[::2], patterns):
        return True
    is_public = not any(p.startswith("_") or "test" in p or p == "f2py" for p in parts[:-1])
    if root in _IMPORTABLE and is_public and "__" not in path:
        with contextlib.suppress(Exception):
            routine = pkgutil.resolve_name(path)
            if not inspect.ismodule(routine):
                return matches(routine.__module__, routine.__name__, patterns)
    return False


def _mentioned(name: str, steps: Sequence[Step], answers: list[str]) -> Iterator[str]:
    """The full name of each library routine that the answer, or a helper of its, names."""
    statements = [statement for step in steps for statement in syntax.statements(step.source)]
    names: dict[str, str] = {}
    functions: dict[str, ast.stmt] = {}
    for statement in statements:
        names |= syntax.imports(statement)
        if isinstance(statement, ast.FunctionDef):
            names.pop(statement.name, None)
            functions[statement.name] = statement
        elif isinstance(statement, ast.Assign) and _dotted(statement.value):  # An alias.
            functions |= dict.fromkeys(syntax.bound(statement), statement)
    # An answer's name may be imported for another exercise, as statsmodels' `ols` often is.
    names = {
        name: path for name, path in names.items() if name not in answers or name not in functions
    }
    for function in reached_from([name], steps) & functions.keys():
        nodes = list(ast.walk(functions[function]))
        local = {k: v for node in nodes for k, v in syntax.imports(node).items()}
        for node in nodes:
            first, dot, rest = _dotted(node).partition(".")
            if module := (names | local).get(first):
                yield f"{module}{dot}{rest}"


def unseen_bans(verdict: Verdict, steps: Sequence[Step], part: Part) -> list[Finding]:
    """An answer that earned points, though its source calls what the exercise rules out."""
    exercise = part.exercises.get(verdict.exercise)
    if not (verdict.score and exercise and exercise.banned):
        return []
    patterns = tuple(pattern for routine in exercise.banned for pattern in routine.patterns)
    roots = {pattern.partition(".")[0] for pattern in patterns}
    for path in _mentioned(exercise.name, steps, part.functions):
        if path.partition(".")[0] in roots and _is_banned(path, patterns):
            return [doubt(f"`{verdict.exercise}` earned points, but its code uses `{path}`.")]
    return []
