"""Copies of a student's function, each with one small edit. This runs beside the answer.

If a copy passes the check, the student can be told where to look, though not what to write.
"""

import ast
import contextlib
import functools
import inspect
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from simfirst.checks import bounds

_OPERATORS: dict[type, tuple[Any, ...]] = {
    ast.Add: ("+", ast.Sub, ast.Mult),
    ast.Sub: ("-", ast.Add, ast.Div),
    ast.Mult: ("*", ast.Div, ast.MatMult, ast.Add),
    ast.Div: ("/", ast.Mult, ast.FloorDiv, ast.Sub),
    ast.FloorDiv: ("//", ast.Div),
    ast.MatMult: ("@", ast.Mult),
    ast.Pow: ("**", ast.Mult),
    ast.BitXor: ("^", ast.Pow),
    ast.BitAnd: ("&", ast.BitOr),
    ast.BitOr: ("|", ast.BitAnd),
    ast.And: ("and", ast.Or),
    ast.Or: ("or", ast.And),
    ast.Lt: ("<", ast.LtE, ast.Gt, ast.GtE),
    ast.LtE: ("<=", ast.Lt, ast.GtE, ast.Gt, ast.Eq),
    ast.Gt: (">", ast.GtE, ast.Lt, ast.LtE),
    ast.GtE: (">=", ast.Gt, ast.LtE, ast.Lt, ast.Eq),
    ast.Eq: ("==", ast.NotEq, ast.LtE, ast.GtE),
    ast.NotEq: ("!=", ast.Eq),
}
_CONFUSED = [
    *("sum mean median size", "std var", "min max", "argmin argmax", "minimum maximum", "any all"),
    *("cdf sf pdf pmf ppf", "floor ceil round", "zeros ones", "dot inner outer", "sort argsort"),
    *("log log2 log10 exp", "quantile percentile", "hstack vstack column_stack", "loc iloc"),
    *("append extend", "repeat tile", "train eval", "cov corrcoef", "ffill bfill", "norm t"),
]
_REDUCTIONS = "sum mean std var min max argmin argmax sort argsort median norm cumsum quantile"
_REDUCTIONS += " logsumexp softmax log_softmax percentile any all prod roll diff concatenate"
_OPTIONS = {
    "axis": (_REDUCTIONS, (0, 1, -1)),
    "keepdims": (_REDUCTIONS, (True,)),
    "ddof": ("std var cov", (0, 1)),
    "replace": ("choice sample", (False, True)),
    "dtype": ("array zeros_like ones_like empty_like full_like full asarray", ("float64",)),
}
_STEPS = {
    "an absolute value": "abs({0})",
    "a square root": "{0} ** 0.5",
    "a square": "{0} ** 2",
    "a minus sign": "-{0}",
    "a transpose": "{0}.T",
    "a sort": "__import__('numpy').sort({0})",
    "a mean": "{0}.mean()",
    "centring": "{0} - {0}.mean(axis=0)",
    "a factor": "2 * {0}",
    "a divisor": "{0} / 2",
    "a complement": "1 - {0}",
    "a reciprocal": "1 / {0}",
    "a copy": "{0}.copy()",
    "a division by a total": "{0} / {0}.sum()",
    "an axis": "{0}[:, None]",
}

Edits = Iterator[tuple[Any, str]]  # What to put in a node's place, and what to tell the student.


def _with(node: Any, **fields: Any) -> Any:
    return ast.copy_location(type(node)(**dict(ast.iter_fields(node)) | fields), node)


def _around(node: ast.expr, template: str) -> ast.expr:
    return ast.parse(template.format(f"({ast.unparse(node)})"), mode="eval").body


def _quoted(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return f"`{text}`" if len(text) <= 50 else f"`{text[:47]}...`"


def _operators(node: Any, parent: Any, names: list[str]) -> Edits:
    first = getattr(node, "op", None) or next(iter(getattr(node, "ops", ())), None)
    symbol, *others = _OPERATORS.get(type(first), ("",))
    for other in others:
        field = {"ops": [other(), *node.ops[1:]]} if hasattr(node, "ops") else {"op": other()}
        yield _with(node, **field), f"Look at the `{symbol}` in {_quoted(node)}."
    if isinstance(node, ast.BinOp):
        left: Any = node.left
        right: Any = node.right
        if symbol in ("-", "/", "@"):
            yield _with(node, left=right, right=left), f"Look at the order in {_quoted(node)}."
        if symbol == "*" and getattr(right, "value", None) == 2:
            yield _with(node, op=ast.Pow()), f"Look at the `*` in {_quoted(node)}."
        brackets = f"Look at the brackets in {_quoted(node)}: which operation comes first?"
        if isinstance(left, ast.BinOp) and not isinstance(left.op, ast.Pow) or symbol == "/":
            with contextlib.suppress(AttributeError):
                yield _with(left, right=_with(node, left=left.right)), brackets
        if all(isinstance(getattr(side, "op", None), ast.Pow) for side in (left, right)):
            yield _with(left, left=_with(node, left=left.left, right=right.left)), brackets
        if isinstance(right, ast.BinOp):
            yield _with(right, left=_with(node, right=right.left)), brackets
    if isinstance(node, ast.Assign) and len(node.targets) == 1:
        target: Any = node.targets[0]
        for operator in (ast.Add, ast.Sub):
            update = ast.AugAssign(target, operator(), node.value)
            yield update, "Look at the `=`: it throws the earlier value away."
    if isinstance(node, ast.AugAssign):
        yield ast.Assign([node.target], node.value), f"Look at the `{symbol}=`."


def _numbers(node: Any, parent: Any, names: list[str]) -> Edits:
    value = node.value if isinstance(node, ast.Constant) else None
    place = _quoted(parent) if isinstance(parent, ast.expr | ast.keyword) else "it"
    if isinstance(value, bool):
        yield ast.Constant(not value), f"Look at the `{value}` in {place}."
    elif isinstance(value, int | float):
        for other in {value + 1, value - 1, value * 2, value / 2} - {value}:
            yield ast.Constant(other), f"Look at the `{value}` in {place}."
        if isinstance(value, int):
            yield ast.Constant(float(value)), f"Look at the `{value}` in {place}: it is an integer."
    elif isinstance(node, ast.Name | ast.Call | ast.BinOp | ast.Subscript) and (
        isinstance(parent, ast.Slice)
        or isinstance(getattr(parent, "op", None), ast.Div | ast.Pow)
        or _called(parent) in ("range", "arange", "integers", "randint", "sf", "cdf", "shift")
    ):
        for template in ("{} + 1", "{} - 1"):
            yield _around(node, template), f"Look at {_quoted(node)} in {place}: is it off by one?"


def _called(node: Any) -> str:
    function = getattr(node, "func", None)
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def _calls(node: Any, parent: Any, names: list[str]) -> Edits:
    word = getattr(node, "attr", None) or getattr(node, "id", None)
    for family in (words.split() for words in _CONFUSED if word in words.split()):
        for other in (other for other in family if other != word and word not in names):
            field = "attr" if isinstance(node, ast.Attribute) else "id"
            yield _with(node, **{field: other}), f"Look at `{word}`: is it the function you want?"
    if isinstance(node, ast.Attribute) and _called(parent) != word:
        yield ast.Call(node, [], []), f"Look at {_quoted(node)}: is it called?"
    if isinstance(node, ast.Call):
        given = [keyword.arg for keyword in node.keywords]
        for option, (functions, values) in _OPTIONS.items():
            for value in (
                values if _called(node) in functions.split() and option not in given else ()
            ):
                keywords = [*node.keywords, ast.keyword(option, ast.Constant(value))]
                yield _with(node, keywords=keywords), f"Look up `{option}` for `{_called(node)}`."
        for keyword in node.keywords:
            rest = [other for other in node.keywords if other is not keyword]
            yield _with(node, keywords=rest), f"Does {_quoted(keyword)} belong there?"
    for field in ("args", "elts") if isinstance(node, ast.Call | ast.Tuple | ast.List) else ():
        items = getattr(node, field, [])
        for at in range(1, len(items)):
            turned = [*items[: at - 1], items[at], items[at - 1], *items[at + 1 :]]
            yield _with(node, **{field: turned}), f"Look at the order in {_quoted(node)}."


def _blocks(node: Any, parent: Any, names: list[str]) -> Edits:
    """Edits of a loop or an `if`, which are lists of statements."""
    if isinstance(node, ast.For | ast.While | ast.If) and len(node.body) > 1:
        first, *_, last = node.body
        yield [_with(node, body=node.body[:-1]), last], f"Does {_quoted(last)} belong inside it?"
        yield [first, _with(node, body=node.body[1:])], f"Does {_quoted(first)} belong inside it?"
    siblings = getattr(parent, "body", None)
    if isinstance(siblings, list) and node in siblings:
        at = siblings.index(node)
        for before in siblings[:at] if isinstance(node, ast.For | ast.While) else ():
            if isinstance(before, ast.Assign):
                inside = _with(node, body=[before, *node.body])
                yield inside, f"Is it enough to run {_quoted(before)} once, before this loop?"
        if at and isinstance(node, ast.Assign | ast.AugAssign | ast.Expr):
            before = siblings[at - 1]
            siblings[at - 1] = ast.Pass()
            yield [node, before], "Look at the order of this line and the one before it."
            siblings[at - 1] = before


def _extra_steps(node: Any, parent: Any, names: list[str]) -> Edits:
    parts = [getattr(node, side, None) for side in ("left", "right", "operand")]
    if isinstance(node, ast.Call):
        parts = [*node.args[:1], getattr(node.func, "value", None)]
    elif isinstance(node, ast.Subscript) or getattr(node, "attr", "") == "T":
        parts = [node.value]
    for part in filter(None, parts if not isinstance(node, ast.Compare) else ()):
        yield part, f"Look at {_quoted(node)}: does every part of it belong there?"
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.If):
        yield ast.Pass(), "Do you need this line?"


def _missing_steps(node: Any, parent: Any, names: list[str]) -> Edits:
    wholes = (ast.Assign, ast.AugAssign, ast.Return, ast.Compare, ast.Tuple, ast.Call)
    is_operand = isinstance(node, ast.Name | ast.BinOp | ast.Call | ast.Subscript)
    if is_operand and isinstance(parent, wholes) and node is not getattr(parent, "func", None):
        for step, template in _STEPS.items():
            yield _around(node, template), f"Look at {_quoted(node)}: is {step} missing?"


def _variables(node: Any, parent: Any, names: list[str]) -> Edits:
    if isinstance(node, ast.Name) and node.id in names:
        for other in (name for name in names if name != node.id):
            yield _with(node, id=other), f"Look at `{node.id}`: is it the variable you mean?"


def _places(node: ast.AST) -> Iterator[tuple[Any, Any, Any, Any]]:
    """Each node that can be edited, with its parent, and the container and key that hold it."""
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


class Edited:
    """Each call gives the next copy, its line's number and text, and where to look; or `None`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._copies = self._make(function)

    def __call__(self) -> tuple[Callable[..., Any], int, str, str] | None:
        return next(self._copies, None)

    def _make(self, function: Callable[..., Any]) -> Iterator[Any]:
        try:
            lines, start = inspect.getsourcelines(function.__code__)
            (tree,) = ast.parse(textwrap.dedent("".join(lines))).body
        except (AttributeError, OSError, SyntaxError, ValueError):
            return
        if not isinstance(tree, ast.FunctionDef) or function.__closure__:
            return
        tree.decorator_list = []
        nodes, places = list(ast.walk(tree)), list(_places(tree))
        nestings = _nestings(tree)
        names = [node.arg for node in nodes if isinstance(node, ast.arg)]
        names += [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        maker: Any = ast.parse(f"def _make():\n    return {tree.name}")
        maker.body[0].body.insert(0, tree)
        kinds = (_operators, _extra_steps, _numbers, _calls, _blocks, _variables, _missing_steps)
        for kind in kinds:
            for node, parent, holder, key in places:
                for edit, advice in kind(node, parent, list(dict.fromkeys(names))):
                    is_block = isinstance(edit, list)
                    holder[key] = ast.If(ast.Constant(True), edit, []) if is_block else edit
                    copy = _nestings(tree) <= nestings and _compiled(maker, function)
                    holder[key] = node
                    if copy:
                        yield copy, start + node.lineno - 1, lines[node.lineno - 1].strip(), advice


def _nestings(tree: ast.AST) -> set[tuple[str, str]]:
    """The containers that go into containers. NumPy never ends on a list that holds itself."""
    stores = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and _called(node) in ("append", "extend", "insert"):
            stores += [(getattr(node.func, "value", node), item) for item in node.args]
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript):
            stores.append((node.targets[0].value, node.value))
    pairs = {(getattr(into, "id", ""), getattr(item, "id", "?")) for into, item in stores}
    return {(into, item) for into, item in pairs if item in dict(pairs)}


def _compiled(maker: ast.Module, function: Callable[..., Any]) -> Any:
    made: dict[str, Any] = {}
    with contextlib.suppress(Exception):
        exec(
            compile(ast.fix_missing_locations(maker), bounds.FILE, "exec"),
            function.__globals__,
            made,
        )
        return functools.partial(bounds.bounded, made["_make"]())
    return None
