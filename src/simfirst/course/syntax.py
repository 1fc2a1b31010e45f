"""What can be told about a code cell without running it."""

import ast
import functools
import re
import threading
import warnings

from IPython.core.inputtransformer2 import TransformerManager

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
# In Python 3.11, `ast.parse` can raise SystemError if another thread is in it too.
_PARSING = threading.Lock()


@functools.lru_cache(maxsize=1024)
def statements(source: str) -> tuple[ast.stmt, ...]:
    """The top-level statements, with magics allowed. There are none if the cell can't be parsed."""
    source = re.sub(r"\A\s*%%(time|capture)\b.*\n", "", source)
    with _PARSING, warnings.catch_warnings(action="ignore"):
        for read in (str, TransformerManager().transform_cell):
            try:
                return tuple(ast.parse(read(source)).body)
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                continue
    return ()


@functools.lru_cache(maxsize=1024)
def meaning(source: str) -> tuple[str, ...]:
    """Equal for two cells that differ only in comments and layout."""
    return tuple(map(ast.dump, statements(source))) or (" ".join(source.split()),)


def bound(statement: ast.AST) -> set[str]:
    """The global names that a top-level statement sets."""
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.alias):
        return {statement.asname or statement.name.partition(".")[0]}
    if isinstance(statement, ast.Name):
        return {statement.id} if isinstance(statement.ctx, ast.Store) else set()
    if isinstance(statement, ast.Subscript | ast.Attribute) and type(statement.ctx) is ast.Store:
        return {node.id for node in ast.walk(statement.value) if isinstance(node, ast.Name)}
    if getattr(statement, "attr", "") in ("run_line_magic", "run_cell_magic"):
        return {"*"}  # As after `from helpers import *`, there is no telling.
    if isinstance(statement, ast.comprehension):
        return set()
    return set().union(*map(bound, ast.iter_child_nodes(statement)))


def needed(statement: ast.stmt) -> set[str]:
    """The global names that a statement, or the function that it defines, reads."""
    nodes = list(ast.walk(statement))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    inner = (ast.FunctionDef, ast.ClassDef, ast.alias)
    local = local.union(*(bound(node) for node in nodes[1:] if isinstance(node, inner)))
    if not isinstance(statement, ast.FunctionDef):  # At the top level, `n = n + 1` reads a global.
        local -= bound(statement) & {n.id for n in names if isinstance(n.ctx, ast.Load)}
    return {node.id for node in names} - local


@functools.lru_cache(maxsize=1024)
def flows(source: str) -> tuple[tuple[frozenset[str], frozenset[str]], ...]:
    """For each top-level statement, the global names that it sets and those that it reads."""
    return tuple((frozenset(bound(s)), frozenset(needed(s))) for s in statements(source))


def sets(source: str) -> frozenset[str]:
    return frozenset().union(*(names for names, _ in flows(source)))


@functools.lru_cache(maxsize=1024)
def prose(source: str) -> list[str]:
    """The cell's blocks of comments and its strings, or all of it if it is not Python."""
    nodes = (node for statement in statements(source) for node in ast.walk(statement))
    strings = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    comments = re.findall(r"#.*(?:\n\s*#.*)*", source)
    return [*strings, *comments] if statements(source) else [source]


def defines(source: str, function: str) -> bool:
    """Whether the cell defines the function, or tries to and has a syntax error."""
    function = re.escape(function)
    return bool(re.search(rf"^\s*(def\s+{function}\s*\(|{function}\s*=\s*lambda\b)", source, re.M))


def stops_in_a_function(source: str) -> bool:
    """Whether the cell's last function has yet to return, as when the cell was split there."""
    last = statements(source)[-1:]
    if not last:
        return bool(re.search(r"^def ", source, re.MULTILINE))
    ends = (ast.Return, ast.Raise)
    return isinstance(last[0], ast.FunctionDef) and not isinstance(last[0].body[-1], ends)


def is_end_of_a_function(source: str) -> bool:
    has_def = re.search(r"^\s*def ", source, re.MULTILINE)
    return not has_def and bool(re.search(r"^\s*return\b", source, re.MULTILINE))


def definitions(source: str) -> str:
    """The cell reduced to what can't loop or crash: imports, functions and plain constants."""

    def is_safe(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Assign):
            calls = any(isinstance(node, ast.Call) for node in ast.walk(statement))
            return isinstance(statement.value, ast.Lambda) or not calls
        return isinstance(statement, _DEFINITIONS)

    return "\n".join(ast.unparse(s) for s in statements(source) if is_safe(s))


def imports(node: ast.AST) -> dict[str, str]:
    """The names that an import sets, each with the full name of what it stands for."""
    if isinstance(node, ast.ImportFrom):
        return {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    aliases = node.names if isinstance(node, ast.Import) else []
    roots = {a.name.partition(".")[0] for a in aliases if not a.asname}
    return {root: root for root in roots} | {a.asname: a.name for a in aliases if a.asname}


def imported(source: str) -> list[str]:
    """The modules that the cell's top-level imports may load."""
    modules = []
    for statement in statements(source):
        if isinstance(statement, ast.Import):
            modules += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            modules += [statement.module, *imports(statement).values()]
    return modules
