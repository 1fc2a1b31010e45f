"""The slips that one small edit mends. Each edit says where to look, but not what to write."""

import ast
import itertools
from collections.abc import Callable, Iterator
from typing import Any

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
    *("rand randn", "rand_like randn_like", "random standard_normal", "uniform normal"),
    "len sum",
]
_REDUCTIONS = "sum mean std var min max argmin argmax sort argsort median norm cumsum quantile"
_REDUCTIONS += " logsumexp softmax log_softmax percentile any all prod roll diff concatenate take"
_OPTIONS = {
    "axis": (_REDUCTIONS, (0, 1, -1)),
    "keepdims": (_REDUCTIONS, (True,)),
    "ddof": ("std var cov", (0, 1)),
    "replace": ("choice sample", (False, True)),
    "dtype": ("array zeros_like ones_like empty_like full_like full asarray", ("float64",)),
}
_UNNAMED = {  # Options that people pass by position, in another's place.
    **dict.fromkeys(("normal", "exponential", "uniform", "integers"), ("size", "scale")),
    "choice": ("p",),
}
_STEPS = {
    "a copy": "{0}.copy()",  # First, since most of the others make a copy too.
    "an absolute value": "abs({0})",
    "a square root": "{0} ** 0.5",
    "a square": "{0} ** 2",
    "a minus sign": "-{0}",
    "a transpose": "{0}.T",
    "a mean": "{0}.mean()",
    "a factor": "2 * {0}",
    "a divisor": "{0} / 2",
    "a complement": "1 - {0}",
    "a reciprocal": "1 / {0}",
    "a division by a total": "{0} / {0}.sum()",
    "a conversion to True and False": "{0}.astype(bool)",
    "a conversion to decimals": "{0}.astype(float)",
    "an axis": "{0}[:, None]",
}
# On a part of a formula, these would more often hide a slip than mend it.
_STEPS_FOR_DATA = {"a sort": "__import__('numpy').sort({0})", "centring": "{0} - {0}.mean(axis=0)"}

Edits = Iterator[tuple[Any, str]]  # What to put in a node's place, and what to tell the student.


def _with(node: Any, **fields: Any) -> Any:
    return ast.copy_location(type(node)(**dict(ast.iter_fields(node)) | fields), node)


def _around(node: ast.expr, template: str) -> ast.expr:
    return ast.parse(template.format(f"({ast.unparse(node)})"), mode="eval").body


def _quoted(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return f"`{text}`" if len(text) <= 50 else f"`{text[:47]}...`"


def _terms(node: Any) -> list[str]:
    """A formula's operands, with its operators between them. What is in brackets stays whole."""
    text = ast.unparse(node)
    if not isinstance(node, ast.BinOp) or type(node.op) not in _OPERATORS:
        return [f"({text})"]
    left, right = ast.unparse(node.left), ast.unparse(node.right)
    return [
        *(_terms(node.left) if text.startswith(f"{left} ") else [f"({left})"]),
        _OPERATORS[type(node.op)][0],
        *(_terms(node.right) if text.endswith(f" {right}") else [f"({right})"]),
    ]


def _bracketings(node: ast.BinOp) -> Iterator[ast.expr]:
    """The formula with one pair of brackets more, or one fewer."""
    if isinstance(node.left, ast.Compare) and isinstance(node.right, ast.Compare):
        return  # Each needs its brackets. Without them, one is only switched off.
    terms = _terms(node)
    texts = [[*terms[:at], terms[at][1:-1], *terms[at + 1 :]] for at in range(0, len(terms), 2)]
    for start, last in itertools.combinations(range(0, len(terms), 2), 2):
        texts.append([*terms[:start], "(", *terms[start : last + 1], ")", *terms[last + 1 :]])
    yield from (ast.parse(" ".join(text), mode="eval").body for text in texts)
    left: Any = node.left
    right: Any = node.right
    if all(isinstance(getattr(side, "op", None), ast.Pow) for side in (left, right)):
        yield _with(left, left=_with(node, left=left.left, right=right.left))


def _operators(node: Any, parent: Any, names: list[str]) -> Edits:
    first = getattr(node, "op", None) or next(iter(getattr(node, "ops", ())), None)
    symbol, *others = _OPERATORS.get(type(first), ("",))
    is_fork = isinstance(parent, ast.If) and symbol in ("==", "!=")
    for other in others[:1] if is_fork else others:  # A wider test could just skip a faulty branch.
        field = {"ops": [other(), *node.ops[1:]]} if hasattr(node, "ops") else {"op": other()}
        yield _with(node, **field), f"Look at the `{symbol}` in {_quoted(node)}."
    if isinstance(node, ast.BinOp):
        left: Any = node.left
        right: Any = node.right
        if symbol in ("-", "/", "@"):
            yield _with(node, left=right, right=left), f"Look at the order in {_quoted(node)}."
        if symbol == "*" and getattr(right, "value", None) == 2:
            yield _with(node, op=ast.Pow()), f"Look at the `*` in {_quoted(node)}."
        for other in _bracketings(node):
            yield other, f"Look at the brackets in {_quoted(node)}: which operation comes first?"
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Invert):
        yield _around(node.operand, "{} == 0"), "Look at the `~`: on integers it does not mean not."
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
    elif isinstance(value, int | float) and not 0 < value < 1e-3:  # A tolerance is seldom at fault.
        for other in {value + 1, value - 1, value * 2, value / 2} - {value}:
            yield ast.Constant(other), f"Look at the `{value}` in {place}."
        if isinstance(value, int):
            yield ast.Constant(float(value)), f"Look at the `{value}` in {place}: it is an integer."
    elif isinstance(node, ast.Name | ast.Call | ast.BinOp | ast.Subscript) and (
        isinstance(parent, ast.Slice)
        or isinstance(getattr(parent, "op", None), ast.Div | ast.Pow)
        or called(parent) in ("range", "arange", "integers", "randint", "sf", "cdf", "shift")
    ):
        for template in ("{} + 1", "{} - 1"):
            yield _around(node, template), f"Look at {_quoted(node)} in {place}: is it off by one?"


def _slices(node: Any, parent: Any, names: list[str]) -> Edits:
    if isinstance(node, ast.Slice) and (node.lower is None) != (node.upper is None):
        bound: Any = node.lower or node.upper
        for end in (bound, ast.UnaryOp(ast.USub(), bound)):
            for other in (_with(node, lower=end, upper=None), _with(node, lower=None, upper=end)):
                yield other, f"Look at the slice `{ast.unparse(node)}`: which items does it keep?"


def _stores(node: Any, parent: Any, names: list[str]) -> Edits:
    """Edits of what a line keeps."""
    if isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
        for subject in (getattr(call.func, "value", None), *call.args[:1]):
            if isinstance(subject, ast.Name) and subject.id in names:
                stored = ast.Assign([_with(subject, ctx=ast.Store())], call)
                yield stored, f"Where does the result of {_quoted(call)} go?"
    if isinstance(node, ast.Assign) and len(node.targets) > 1:
        apart = [_with(node, targets=[target]) for target in node.targets]
        yield apart, "Look at the two `=`: both names stand for one and the same object."
    if isinstance(node, ast.If) and isinstance(node.test, ast.Compare):
        for kept, new in itertools.permutations([node.test.left, node.test.comparators[0]]):
            if isinstance(kept, ast.Name):
                update = ast.Assign([_with(kept, ctx=ast.Store())], new)
                yield _with(node, body=[*node.body, update]), f"Does `{kept.id}` ever change?"


def called(node: Any) -> str:
    function = getattr(node, "func", None)
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def _calls(node: Any, parent: Any, names: list[str]) -> Edits:
    word = getattr(node, "attr", None) or getattr(node, "id", None)
    for family in (words.split() for words in _CONFUSED if word in words.split()):
        for other in (other for other in family if other != word and word not in names):
            field = "attr" if isinstance(node, ast.Attribute) else "id"
            yield _with(node, **{field: other}), f"Look at `{word}`: is it the function you want?"
    if isinstance(node, ast.Attribute) and called(parent) != word:
        yield ast.Call(node, [], []), f"Look at {_quoted(node)}: is it called?"
    if called(node) in ("set", "list", "tuple") and len(node.args) == 1:
        whole = _with(node, args=[ast.List(node.args, ast.Load())])
        yield whole, f"Look at {_quoted(node)}: it takes its argument apart, even a word."
    if isinstance(node, ast.Call):
        given = [keyword.arg for keyword in node.keywords]
        for option, (functions, values) in _OPTIONS.items():
            for value in (
                values if called(node) in functions.split() and option not in given else ()
            ):
                keywords = [*node.keywords, ast.keyword(option, ast.Constant(value))]
                yield _with(node, keywords=keywords), f"Look up `{option}` for `{called(node)}`."
        for option in _UNNAMED.get(called(node), ()) if node.args else ():
            keywords = [*node.keywords, ast.keyword(option, node.args[-1])]
            named = _with(node, args=node.args[:-1], keywords=keywords)
            yield named, f"Look up `{called(node)}`: which argument is {_quoted(node.args[-1])}?"
        if called(node) in ("reshape", "view") and isinstance(node.func, ast.Attribute):
            for template in ("{}.T", "{}.swapaxes(-1, -2)"):
                advice = f"Look at {_quoted(node)}: it keeps the numbers in their order."
                yield _around(node.func.value, template), advice
        for keyword in node.keywords:
            rest = [other for other in node.keywords if other is not keyword]
            yield _with(node, keywords=rest), f"Does {_quoted(keyword)} belong there?"
    for field in ("args", "elts") if isinstance(node, ast.Call | ast.Tuple | ast.List) else ():
        items = getattr(node, field, [])
        for at in range(1, len(items)):
            turned = [*items[: at - 1], items[at], items[at - 1], *items[at + 1 :]]
            yield _with(node, **{field: turned}), f"Look at the order in {_quoted(node)}."


def _assignments(node: Any) -> Iterator[ast.Assign]:
    """The statement if it is an assignment, and each half of `a, b = 0, 1`."""
    if isinstance(node, ast.Assign):
        yield node
        sides = (getattr(side, "elts", ()) for side in (node.targets[0], node.value))
        yield from (_with(node, targets=[name], value=value) for name, value in zip(*sides))


def _blocks(node: Any, parent: Any, names: list[str]) -> Edits:
    """Edits of a loop or an `if`, which are lists of statements."""
    if isinstance(node, ast.For | ast.While | ast.If) and len(node.body) > 1:
        first, *_, last = node.body
        yield [_with(node, body=node.body[:-1]), last], f"Does {_quoted(last)} belong inside it?"
        yield [first, _with(node, body=node.body[1:])], f"Does {_quoted(first)} belong inside it?"
    inner: Any = node.body[-1] if isinstance(node, ast.For | ast.While) else None
    if isinstance(inner, ast.For | ast.While | ast.If) and len(inner.body) > 1:
        *kept, last = inner.body
        shorter = _with(node, body=[*node.body[:-1], _with(inner, body=kept)])
        yield [shorter, last], f"Does {_quoted(last)} belong inside it?"
    siblings = getattr(parent, "body", None)
    if isinstance(siblings, list) and node in siblings:
        at = siblings.index(node)
        for before in siblings[:at] if isinstance(node, ast.For | ast.While) else ():
            for start in _assignments(before):
                inside = _with(node, body=[start, *node.body])
                yield inside, f"Is it enough to run {_quoted(start)} once, before this loop?"
        if at and isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.If):
            before = siblings[at - 1]
            siblings[at - 1] = ast.Pass()
            if isinstance(before, ast.For | ast.While | ast.If):
                longer = _with(before, body=[*before.body, node])
                yield longer, f"Look at its indentation: does it belong inside {_quoted(before)}?"
            yield [node, before], "Look at the order of this line and the one before it."
            siblings[at - 1] = before


def _branches(node: Any, parent: Any, names: list[str]) -> Edits:
    inner: Any = node.body[-1] if isinstance(node, ast.If) else None
    if isinstance(inner, ast.If) and bool(node.orelse) != bool(inner.orelse):
        body = [*node.body[:-1], _with(inner, orelse=node.orelse)]
        yield _with(node, body=body, orelse=inner.orelse), "Which `if` does the `else` belong to?"


def _exits(node: Any, parent: Any, names: list[str]) -> Edits:
    """Not for the end of a loop's body, where `continue` would only switch a stopping rule off."""
    for guard in node.body[:-1] if isinstance(node, ast.For | ast.While) else ():
        if isinstance(guard, ast.If) and isinstance(guard.body[-1], ast.Break | ast.Continue):
            other = ast.Continue() if isinstance(guard.body[-1], ast.Break) else ast.Break()
            turned = _with(guard, body=[*guard.body[:-1], other])
            body = [turned if line is guard else line for line in node.body]
            yield _with(node, body=body), f"After {_quoted(guard)}, should the loop end or go on?"


def _subjects(call: Any) -> Iterator[tuple[Any, Callable[[Any], Any]]]:
    """What `f(x)` or `x.f()` is applied to, and a way to apply it to something else."""
    if isinstance(call, ast.Call) and call.args:
        yield call.args[0], lambda other: _with(call, args=[other, *call.args[1:]])
    if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
        yield call.func.value, lambda other: _with(call, func=_with(call.func, value=other))


def _orders(node: Any, parent: Any, names: list[str]) -> Edits:
    """`mean(x) ** 2` for `mean(x ** 2)`, `exp(b - 1)` for `exp(b) - 1`, and the like."""
    if not isinstance(node, ast.BinOp | ast.Call):
        return
    advice = f"Look at {_quoted(node)}: which of its steps comes first?"
    for subject, apply in _subjects(node.left if isinstance(node, ast.BinOp) else None):
        yield apply(_with(node, left=subject)), advice
    for subject, apply in _subjects(node):
        if isinstance(subject, ast.BinOp):
            yield _with(subject, left=apply(subject.left)), advice
        for inner, apply_inner in _subjects(subject):
            yield apply_inner(apply(inner)), advice


def _extra_steps(node: Any, parent: Any, names: list[str]) -> Edits:
    """Not a copy or a stopping rule: to take one away can hide a slip that is elsewhere."""
    if called(node) == "copy" or isinstance(node, ast.If) and isinstance(node.body[-1], ast.Break):
        return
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
    wholes = ast.Assign | ast.AugAssign | ast.Return | ast.Compare | ast.Tuple | ast.Call
    is_operand = isinstance(node, ast.Name | ast.BinOp | ast.Call | ast.Subscript)
    is_whole = isinstance(parent, wholes) and node is not getattr(parent, "func", None)
    if is_operand and (is_whole or getattr(parent, "attr", "") in ("max", "mean", "sum")):
        steps = _STEPS | _STEPS_FOR_DATA if isinstance(node, ast.Name) else _STEPS
        for step, template in steps.items():
            yield _around(node, template), f"Look at {_quoted(node)}: is {step} missing?"


def _variables(node: Any, parent: Any, names: list[str]) -> Edits:
    if isinstance(node, ast.Name) and node.id in names:
        for other in (name for name in names if name != node.id):
            yield _with(node, id=other), f"Look at `{node.id}`: is it the variable you mean?"
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        for other in names:
            yield ast.Name(other, ast.Load()), f"Look at the {_quoted(node)}: is it always that?"


def _parts(node: Any, parent: Any, names: list[str]) -> Edits:
    if isinstance(node, ast.Call | ast.Subscript) and not isinstance(parent, ast.stmt):
        for other in names:
            yield ast.Name(other, ast.Load()), f"Look at {_quoted(node)}: is that what you mean?"


def _positions(node: Any, parent: Any, names: list[str]) -> Edits:
    if isinstance(node, ast.Name) and node.id in names:
        for other in (name for name in names if name != node.id):
            looked_up = _around(node, f"{other}[{{}}]")
            yield looked_up, f"Look at `{node.id}`: is it a value, or the position of one?"


# Those that make few copies come first, since time may run out. A change of order can act as a
# deletion or a shift by one, and would be the worse advice, so it follows those.
KINDS = (
    *(_stores, _slices, _branches, _exits, _operators, _calls, _numbers, _extra_steps),
    *(_blocks, _orders, _variables, _missing_steps, _positions, _parts),
)
