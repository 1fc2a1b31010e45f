"""Finds each student's notebook among whatever they handed in."""

import io
import re
import time
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from simfirst.course import ipynb, syntax
from simfirst.course.assignment import Assignment
from simfirst.course.ipynb import Unusable, read_cells
from simfirst.submissions.findings import doubt, repair
from simfirst.submissions.matching import is_this_assignment
from simfirst.submissions.rebuild import Rebuilt, rebuild

MAX_FILES = 1000
# Copying or unpacking a folder stamps its files moments apart, in no meaningful order.
CLEARLY_LATER_SECONDS = 60
# Nobody writes an answer in one of these.
_DATA = (".csv", ".tsv", ".npy", ".npz", ".gz", ".parquet", ".pkl", ".pt", ".keras", ".whl")


class AnotherNotebook(Unusable):
    """A sound notebook, such as the lesson, that is not this assignment."""


@dataclass(frozen=True)
class File:
    """`attempt` is the LMS's word on the order of uploads, and `entry` is where it was found.

    `path` is its place among the student's files, with a zip's members where the zip stood.
    """

    name: str
    content: bytes
    saved: float
    path: PurePosixPath
    entry: Any = None
    attempt: float = 0


@dataclass(frozen=True)
class Attempt:
    file: File
    rebuilt: Rebuilt


def is_clutter(parts: tuple[str, ...]) -> bool:
    litter = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "timestamp.txt")
    return any(part.startswith(".") and part != ".." or part in litter for part in parts)


def _unpacked(file: File) -> Iterator[File]:
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            ipynb.refuse_if_large(sum(m.file_size for m in members), f"{file.name}, unpacked,")
            if len(members) > MAX_FILES:
                raise Unusable(f"{file.name} holds over {MAX_FILES:,} files, which is the limit.")
            paths = [PurePosixPath(member.filename.replace("\\", "/")) for member in members]
            if any(path.is_absolute() or ".." in path.parts for path in paths):
                raise Unusable(f"{file.name} holds a path that leaves its folder.")
            for member, path in zip(members, paths):
                if not is_clutter(path.parts):
                    yield replace(
                        file,
                        name=f"{path} in {file.name}",
                        content=archive.read(member),
                        saved=time.mktime((*member.date_time, 0, 0, -1)),
                        path=file.path.parent / path,
                    )
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise Unusable(f"{file.name} is a damaged or encrypted zip.") from None


def with_its_folder(notebook: Path) -> list[File]:
    """A notebook in nbgrader's `submitted/`, and the files beside it that are not notebooks."""
    found = {p: p.relative_to(notebook.parent) for p in sorted(notebook.parent.rglob("*"))}
    return [
        File(path.name, ipynb.read_bytes(path), 0, PurePosixPath(inner.as_posix()))
        for path, inner in list(found.items())[:MAX_FILES]
        if path.is_file() and not path.is_symlink() and not is_clutter(inner.parts)
        if path == notebook or path.suffix != ".ipynb"
    ]


def _attempt(file: File, assignment: Assignment) -> Attempt:
    handed_in = read_cells(file.content, file.name)
    if not is_this_assignment(handed_in, assignment):
        text = f"{file.name} is another notebook, not the assignment {assignment.name}."
        raise AnotherNotebook(text)
    return Attempt(file, rebuild(handed_in, assignment))


def _latest(attempts: list[Attempt]) -> Attempt:
    newest = max(attempt.file.attempt for attempt in attempts)
    attempts = [attempt for attempt in attempts if attempt.file.attempt == newest]
    *earlier, last = sorted(attempts, key=lambda attempt: attempt.file.saved)
    if not earlier or last.file.saved - earlier[-1].file.saved >= CLEARLY_LATER_SECONDS:
        return last
    for attempt in (last, *earlier):  # Work grows: a later attempt holds the earlier ones.
        if all(a.rebuilt.answers.items() <= attempt.rebuilt.answers.items() for a in attempts):
            return attempt
    names = ", ".join(attempt.file.name for attempt in attempts)
    raise Unusable(f"There are several attempts ({names}), and no telling which is the latest.")


def _weigh_other_copies(chosen: Attempt, attempts: list[Attempt], assignment: Assignment) -> None:
    rebuilt = chosen.rebuilt
    if len(attempts) > 1:
        text = f"Of {len(attempts)} copies, {chosen.file.name} was graded."
        rebuilt.findings.append(repair(text))
    elif not chosen.file.name.endswith(".ipynb"):
        rebuilt.findings.append(repair(f"The notebook was found as {chosen.file.name}."))
    for other in attempts:
        more = sorted(other.rebuilt.answers.keys() - rebuilt.answers.keys())
        if code := [name for name in more if name in assignment.tests]:
            text = f"{other.file.name} answers {', '.join(code)}, and the graded copy does not."
            rebuilt.findings.append(doubt(text, code))
        if more != code:
            rebuilt.other_text.append(other.file.name)


def _add_other_files(chosen: Attempt, others: list[File], assignment: Assignment) -> None:
    """Lay them beside the notebook, and notice any that could hold an answer."""
    rebuilt, folder = chosen.rebuilt, chosen.file.path.parent
    for file in sorted(others, key=lambda file: (file.attempt, file.saved)):
        inside = file.path.is_relative_to(folder)
        path = file.path.relative_to(folder).as_posix() if inside else file.path.name
        if path in assignment.files or re.search(r"[\\:\0]", path):
            continue
        rebuilt.files[path] = file.content
        if path.lower().endswith(_DATA):
            continue
        text = file.content[: ipynb.CODE_CHARACTERS].decode(errors="replace")
        blank = [name for name in assignment.tests if name not in rebuilt.answers]
        # Only plain text can be searched. A PDF or a picture could hold anything.
        is_script = path.endswith(".py")
        held = [name for name in blank if not is_script or syntax.defines(text, name)]
        if held and (is_script or blank == list(assignment.tests)):
            said = f"{', '.join(held)}: blank in the notebook, but {file.name} may hold the work."
            rebuilt.findings.append(doubt(said, held))
        if not is_script or re.search(r"(\w+[,.]? ){8}", text):
            rebuilt.other_text.append(file.name)


def choose(handed_in: Sequence[File | Unusable], assignment: Assignment) -> Attempt:
    """The latest real attempt among one student's files, some of which could not be opened."""
    attempts: list[Attempt] = []
    others: list[File] = []
    refusals: list[str] = []
    damaged: list[str] = []
    for opened in handed_in:
        try:
            if isinstance(opened, Unusable):
                raise opened
            is_document = opened.name.lower().endswith((".docx", ".xlsx", ".odt", *_DATA))
            is_zip = opened.content[:2] == b"PK" and not is_document
            files = list(_unpacked(opened)) if is_zip else [opened]
        except Unusable as refusal:
            damaged.append(str(refusal))
            continue
        for file in files:
            try:
                attempts.append(_attempt(file, assignment))
            except Unusable as refusal:
                is_damaged = ".ipynb" in file.name and not isinstance(refusal, AnotherNotebook)
                (damaged if is_damaged else refusals).append(str(refusal))
                others += [] if is_damaged else [file]

    real = [attempt for attempt in attempts if attempt.rebuilt.answers]
    if not real and (damaged or not attempts):
        raise Unusable(" ".join((damaged + refusals)[:3]) or "The zip is empty.")
    chosen = _latest(real) if len(real) > 1 else (real or attempts)[0]
    _weigh_other_copies(chosen, attempts, assignment)
    _add_other_files(chosen, others, assignment)
    for refusal_text in damaged:  # It could be the later attempt.
        text = f"{chosen.file.name} was graded and lost points, but {refusal_text}"
        chosen.rebuilt.findings += [doubt(text, assignment.tests)]
        chosen.rebuilt.findings += [repair(f"Passed over: {refusal_text}")]
        chosen.rebuilt.other_text.append("a file that could not be read")
    return chosen
