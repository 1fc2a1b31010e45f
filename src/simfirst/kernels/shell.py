"""IPython as a graded notebook meets it: it keeps a cell's outputs, and goes on after an error."""

import ast
import base64
import contextlib
import io
import sys
import traceback
import warnings
from collections.abc import Sequence
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from simfirst.course import syntax

CELL_TEXT_CHARACTERS = 10_000
CELL_DATA_CHARACTERS = 3_000_000
MOST_OUTPUTS = 200
_SHOWN = ["text/plain", "text/html", "image/png", "image/jpeg"]


class _EachStatementAlone(ast.NodeTransformer):
    """Reports an error in a top-level statement, and goes on to the next one."""

    def visit_Module(self, node: ast.Module) -> ast.Module:
        for position, statement in enumerate(node.body):
            is_result = statement is node.body[-1] and isinstance(statement, ast.Expr)
            if not is_result and getattr(statement, "module", "") != "__future__":
                names = sorted(syntax.bound(statement))
                guarded = f"try: pass\nexcept: get_ipython().showtraceback(names={names})"
                attempt: Any = ast.parse(guarded).body[0]
                attempt.body = [statement]
                node.body[position] = attempt
        return node


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, shell: "Shell", name: str) -> None:
        self._shell, self.name = shell, name

    def write(self, text: str) -> int:
        shell = self._shell
        if shell.text_room > 0 and text:
            shell.text_room -= len(text)
            kept = text if shell.text_room > 0 else f"{text[: shell.text_room]}\n[Cut here.]\n"
            if shell.outputs and shell.outputs[-1].get("name") == self.name:
                shell.outputs[-1]["text"] += kept
            else:
                shell.outputs.append({"output_type": "stream", "name": self.name, "text": kept})
        return len(text)


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        shell: Any = self.shell
        shell.show(data)


class _Hook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        shell: Any = self.shell
        shell.show(format_dict)


class Shell(InteractiveShell):
    outputs: list[dict[str, Any]] = []
    failures: list[tuple[BaseException, Sequence[str]]] = []
    text_room = data_room = 0

    @classmethod
    def create(cls) -> "Shell":
        config = Config()
        config.HistoryManager.enabled = False
        config.DisplayFormatter.active_types = _SHOWN
        classes = {"display_pub_class": _Publisher, "displayhook_class": _Hook}
        shell = cls.instance(config=config, separate_in="", **classes)
        shell.ast_transformers.append(_EachStatementAlone())
        return shell

    def enable_gui(self, gui: Any = None) -> None:
        """`%matplotlib inline` asks for an event loop, and needs none."""

    def show(self, data: dict[str, Any]) -> None:
        shown = {
            kind: base64.b64encode(content).decode() if isinstance(content, bytes) else str(content)
            for kind, content in data.items()
            if kind in _SHOWN
        }
        self.data_room -= sum(map(len, shown.values()))
        if self.data_room > 0 and len(self.outputs) < MOST_OUTPUTS:
            self.outputs.append({"output_type": "display_data", "data": shown})

    def showtraceback(self, *args: Any, names: Sequence[str] = ("*",), **kwargs: Any) -> None:
        if (error := sys.exception()) is not None and len(self.failures) < MOST_OUTPUTS:
            self.failures.append((error, names))
            _Stream(self, "stderr").write("".join(traceback.format_exception_only(error)))

    showsyntaxerror = showindentationerror = showtraceback

    def show_usage_error(self, exc: Any) -> None:
        self.showtraceback()

    def run(self, source: str) -> None:
        """Leaves the cell's `outputs` and `failures` on the shell."""
        self.outputs, self.failures = [], []
        self.text_room, self.data_room = CELL_TEXT_CHARACTERS, CELL_DATA_CHARACTERS
        with (
            contextlib.redirect_stdout(_Stream(self, "stdout")),
            contextlib.redirect_stderr(_Stream(self, "stderr")),
            warnings.catch_warnings(),
        ):
            self.run_cell(source, store_history=True)
