"""Writes CSV in which people's text stays text."""

import csv
import io
from collections.abc import Container, Iterable, Sequence
from typing import Any


def _as_text(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return f"{value:g}" if isinstance(value, float) else value


def table(rows: Iterable[Sequence[Any]], only: Container[int] | None = None) -> str:
    """Given `only`, the other columns are written exactly as they are."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_as_text(value) if only is None or at in only else value for at, value in enumerate(row)]
        for row in rows
    )
    return text.getvalue()
