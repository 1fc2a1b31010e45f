"""Reads who handed in what, and when, from the names that an LMS gives to downloaded files."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime

import dateutil.parser

from simfirst.lms import SYSTEMS
from simfirst.lms.system import Label, System


def read_time(text: str) -> datetime | None:
    text = re.sub(r"(\d{4}-\d\d-\d\d)-(\d\d)-(\d\d)-", r"\1 \2:\3:", text)
    text = re.sub(
        r"(\d{4})\s(\d\d?)_?(\d\d)\b", r"\1 \2:\3", re.sub(r"(?i)\s?([AP]M)$", r" \1", text)
    )
    try:
        return dateutil.parser.parse(text)
    except (ValueError, OverflowError):  # No time at all, or a month in another language.
        return None


def _label(system: System, match: re.Match[str], id_group: str) -> Label:
    found = match.groupdict("")
    return Label(
        system.name,
        student=found[id_group],
        name=unicodedata.normalize("NFC", found.get("name", "")),
        prefix=match[0],
        file=match.string[match.end() :],
        time=read_time(found.get("time", "")),
        late=bool(found.get("late") or found.get("early")) if system.says_late else None,
        serial=int(found.get("serial") or 0),
    )


def _ids_are_personal(labels: dict[str, Label]) -> bool:
    """Not so for `ann_2026_12_31.ipynb` and `bob_2026_12_31.ipynb`, which only look like Canvas."""
    people = {(label.student, label.name) for label in labels.values()}
    return len(people) == len(dict(people))


def read_labels(paths: Sequence[str], read: Callable[[str], str]) -> dict[str, Label]:
    """The label of each path that has one, or nothing if this is not an LMS's download."""
    for system in SYSTEMS.values():
        pattern = re.compile(rf"(?<![^/]){system.file_name}")
        matches = {path: match for path in paths if (match := pattern.search(path))}
        folders = defaultdict(set)
        for path, match in matches.items():
            folders[path[: match.start()].replace("../", "")].add(match["id"])
        # A student's own folder may hold a file that once came from an LMS. A section's has many.
        are_students = len(folders) > 1 and all(len(ids) == 1 for ids in folders.values())
        if 2 * len(matches) < len(paths) or (system.is_flat and are_students):
            continue
        for id_group in system.id_groups:
            labels = {path: _label(system, match, id_group) for path, match in matches.items()}
            if labels and _ids_are_personal(labels):
                return system.finish(labels, read)
    return {}
