"""The whole course at a glance: in the terminal, and in the student's copy of the index."""

import contextlib
import dataclasses
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import simfirst
from simfirst.course import cells, ipynb, released
from simfirst.course.part import Part
from simfirst.errors import CourseError
from simfirst.files import write_whole
from simfirst.kernels.processes import Processes
from simfirst.student import selfcheck, workspace
from simfirst.student.summary import Summary
from simfirst.submissions.rebuild import rebuild

NOT_STARTED = "not started"


class Checked:
    """A student's copy, with its last summary for as long as nothing that it rests on changes."""

    def __init__(self, root: Path, original: Path) -> None:
        self.name = original.relative_to(root / "release").as_posix()
        self.path, self._original = root / "work" / self.name, original
        self._kept = root / "work" / ".checked" / f"{self.name}.json"

    @property
    def is_started(self) -> bool:
        return self.path.exists() and workspace.has_work(ipynb.parse(self.path))

    def _key(self, part: Part) -> str:
        saved = selfcheck.read(self.path)
        texts = [(cell.kind, cell.source) for cell in saved]
        files = sorted(selfcheck.beside(self.path, saved).items())
        everything = texts, files, part.text, part.digest, simfirst.__version__
        return hashlib.sha256(repr(everything).encode(errors="replace")).hexdigest()

    def _remembered(self, key: str) -> Summary | None:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            return Summary(**json.loads(self._kept.read_bytes())[key])
        return None

    def run(self, processes: Processes | None = None, again: bool = False) -> Summary:
        part = released.part(self._original)
        key = self._key(part)
        if again or not (summary := self._remembered(key)):
            summary = selfcheck.check_notebook(self.path, part, processes)
            write_whole(self._kept.parents[1] / ".gitignore", "*\n")
            write_whole(self._kept, json.dumps({key: dataclasses.asdict(summary)}))
        return summary

    def at_a_glance(self) -> str:
        """Without running it: the last summary, or else the verdicts saved in the notebook."""
        if not self.is_started:
            return NOT_STARTED
        part = released.part(self._original)
        if summary := self._remembered(self._key(part)):
            said = summary.points
        else:
            saved = selfcheck.read(self.path)
            rebuilt = rebuild(saved, part)
            summary = Summary.of([], saved, rebuilt, part)
            points = {name: cells.points(cell) for name, cell in part.tests.items()}
            seen = sum(points[name] * each.share for name, each in rebuilt.saved_verdicts.items())
            said = f"{round(seen, 2):g} of {sum(points.values()):g} points as last saved"
        return said + (f"; {len(summary.blank)} to write" if summary.blank else "")


def copies(root: Path) -> list[Checked]:
    return [Checked(root, original) for original in released.notebooks(root / "release")]


def whole_course(root: Path) -> Iterator[tuple[str, str, str]]:
    """Each assignment's name, points and what is left. Only what has changed is run."""
    for copy in copies(root):
        name = "/".join(dict.fromkeys(copy.name.removesuffix(".ipynb").split("/")))
        try:
            summary = copy.run() if copy.is_started else None
        except CourseError as refusal:
            yield name, "", str(refusal)
        else:
            yield (
                name,
                *((summary.points, " ".join(summary.left)) if summary else (NOT_STARTED, "")),
            )


def write_index(root: Path) -> None:
    by_name = {copy.name: copy for copy in copies(root)}

    def with_points(link: re.Match[str]) -> str:
        try:
            copy = by_name.get(unquote(link[1]))
            return f"{link[0]}: {copy.at_a_glance()}" if copy else link[0]
        except CourseError:
            return f"{link[0]}: can't be read"

    index = ipynb.parse(root / workspace.INDEX)
    for cell in index.cells:
        cell.source = re.sub(r"\]\(\.\./work/([^)]+)\)", with_points, cell.source)
    workspace.bring(root, root / "work" / "index.ipynb", index)
