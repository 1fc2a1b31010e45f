"""Writes CSV in which people's text stays text."""

import csv
import io
from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import Any

from simfirst.files import write_whole


def _as_text(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) and value != "-":
        return f"'{value}"
    return f"{value:.10g}" if isinstance(value, float) else value


def table(rows: Iterable[Sequence[Any]], only: Container[int] | None = None) -> str:
    """Given `only`, the other columns are written exactly as they are."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_as_text(value) if only is None or at in only else value for at, value in enumerate(row)]
        for row in rows
    )
    return text.getvalue()


def write_table(path: Path, text: str) -> None:
    """The byte-order mark is what makes Excel read names as UTF-8."""
    write_whole(path, text.encode("utf-8-sig", errors="replace"))
