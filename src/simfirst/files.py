"""Writing that a killed run can't leave half done."""

import json
import os
from pathlib import Path
from typing import Any


def write_whole(path: Path, content: str | bytes) -> None:
    """Write aside and swap in, so that a killed run leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{path.name}.partial")
    aside.write_bytes(content if isinstance(content, bytes) else content.encode(errors="replace"))
    if path.exists():
        path.chmod(0o644)  # nbgrader leaves files read-only, which Windows refuses to replace.
    os.replace(aside, path)


def write_notebook(path: Path, notebook: dict[str, Any]) -> None:
    """For a notebook that the grader built, which nbformat would copy and validate once more."""
    write_whole(path, json.dumps(notebook))


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_bytes() != text.encode(errors="replace"):
        write_whole(path, text)
