"""Copies of a student's function, each with one small edit. This runs beside the answer.

If a copy passes the check, the student can be told where to look, though not what to write.
"""

import ast
import contextlib
import functools
import inspect
import itertools
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from simfirst.checks import bounds, slips

Place = tuple[Any, Any, Any, Any]  # A node, its parent, and the container and key that hold it.


def _places(node: ast.AST) -> Iterator[Place]:
    holder: Any
    for field, value in ast.iter_fields(node):
        holder, keys = (
            (value, range(len(value))) if isinstance(value, list) else (vars(node), [field])
        )
        for key in keys:
            if isinstance(child := holder[key], ast.AST) and not isinstance(child, ast.arguments):
                is_read = not isinstance(getattr(child, "ctx", None), ast.Store)
                if isinstance(child, ast.expr | ast.stmt) and is_read and hasattr(child, "lineno"):
                    yield child, node, holder, key
                yield from _places(child)


def _alike(places: list[Place]) -> list[list[Place]]:
    """Expressions of one form, whatever their variables, since a slip is often made in each."""
    forms = defaultdict(list)
    for place in places:
        node, parent, *_ = place
        if isinstance(node, ast.expr):
            text = ast.dump(node)
            form = text if isinstance(node, ast.Name) else re.sub(r"Name\(id='\w+'", "", text)
            forms[form, type(parent), type(getattr(parent, "op", None))].append(place)
    return [group for group in forms.values() if len(group) > 1]


class Edited:
    """Each call gives the next copy, its line's number and text, and where to look; or `None`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._copies = self._make(function)

    def __call__(self) -> tuple[Callable[..., Any], int, str, str] | None:
        return next(self._copies, None)

    def _make(self, function: Callable[..., Any]) -> Iterator[Any]:
        if not (tree := _parsed(function)):
            return
        lines, start = inspect.getsourcelines(function.__code__)
        copier = _Copier(tree, function)
        for line, advice in each_edit(tree):
            if copy := copier.compiled():
                yield copy, start + line - 1, lines[line - 1].strip(), advice


def each_edit(tree: ast.AST, kinds: Sequence[Any] = slips.KINDS) -> Iterator[tuple[int, str]]:
    """Each edit's line and advice. `tree` holds that edit until the next one is asked for."""
    nodes, places, nestings = list(ast.walk(tree)), list(_places(tree)), _nestings(tree)
    names = [node.arg for node in nodes if isinstance(node, ast.arg)]
    names += [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    names = list(dict.fromkeys(names))
    groups = [[place] for place in places] + _alike(places)
    for kind, group in itertools.product(kinds, groups):
        for edits in zip(*(kind(node, parent, names) for node, parent, _, _ in group)):
            for (_, _, holder, key), (edit, _) in zip(group, edits):
                is_block = isinstance(edit, list)
                holder[key] = ast.If(ast.Constant(True), edit, []) if is_block else edit
            if _nestings(tree) <= nestings:
                advice = edits[0][1] + " Look at the places like it, too." * (len(group) > 1)
                yield group[0][0].lineno, advice
            for node, _, holder, key in group:
                holder[key] = node


def _nestings(tree: ast.AST) -> set[tuple[str, str]]:
    """The containers that go into containers. NumPy never ends on a list that holds itself."""
    stores = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and slips.called(node) in ("append", "extend", "insert"):
            stores += [(getattr(node.func, "value", node), item) for item in node.args]
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript):
            stores.append((node.targets[0].value, node.value))
    pairs = {(getattr(into, "id", ""), getattr(item, "id", "?")) for into, item in stores}
    return {(into, item) for into, item in pairs if item in dict(pairs)}


def _parsed(function: Callable[..., Any]) -> ast.FunctionDef | None:
    try:
        (tree,) = ast.parse(textwrap.dedent(inspect.getsource(function.__code__))).body
    except (AttributeError, OSError, SyntaxError, ValueError):
        return None
    if not isinstance(tree, ast.FunctionDef) or function.__closure__:
        return None
    tree.decorator_list = []
    return tree


def unedited(function: Callable[..., Any]) -> Any:
    """A copy that stays within bounds on any input, or `None`."""
    return (tree := _parsed(function)) and _Copier(tree, function).compiled()


class _Copier:
    """Compiles the tree as it then stands. The copies have their own of the notebook's data."""

    def __init__(self, tree: ast.FunctionDef, function: Callable[..., Any]) -> None:
        self._tree, self._notebook = tree, function.__globals__
        self._names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        self._names -= set(function.__code__.co_varnames)
        self._scope = dict(self._notebook)

    def _call(self, copy: Callable[..., Any], *args: Any) -> Any:
        for name in self._names & self._notebook.keys():
            value = self._notebook[name]
            self._scope[name] = value.copy() if hasattr(type(value), "copy") else value
        return bounds.bounded(copy, *args)

    def compiled(self) -> Any:
        maker: Any = ast.parse(f"def _make():\n    return {self._tree.name}")
        maker.body[0].body.insert(0, self._tree)
        with contextlib.suppress(Exception):
            exec(compile(ast.fix_missing_locations(maker), bounds.FILE, "exec"), self._scope)
            return functools.partial(self._call, self._scope["_make"]())
        return None
