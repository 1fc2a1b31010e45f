"""Sorts what the instructor points at into one hand-in for each student. Nothing is unpacked."""

import contextlib
import functools
import hashlib
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath

from nbgrader.utils import parse_utc

from simfirst.course import ipynb
from simfirst.course.ipynb import Unusable
from simfirst.errors import CourseError
from simfirst.lms.labels import read_labels
from simfirst.lms.system import Label
from simfirst.submissions import intake
from simfirst.submissions.findings import Finding, doubt
from simfirst.submissions.intake import File, is_clutter

MAX_ENTRIES = 100_000
_HANDED_IN = (".zip", ".pdf", ".html", ".py", ".docx", ".json")


@dataclass(frozen=True)
class Entry:
    """A file that has not been read yet."""

    parts: tuple[str, ...]
    size: int
    saved: float
    read: Callable[[], bytes]
    path: Path | None = None
    label: Label | None = None

    def open(self) -> File:
        name = self.label.file if self.label else self.parts[-1]
        if ".." in self.parts or self.parts[0] == "/":
            raise Unusable(f"{name} has a path that leaves its folder.")
        ipynb.refuse_if_large(self.size, name)
        try:
            content = self.read()
        except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
            raise Unusable(f"{name} could not be read: it is damaged or locked.") from None
        attempt = self.label.time.timestamp() if self.label and self.label.time else 0
        path = PurePosixPath(name if self.label else "/".join(self.parts))
        return File(name, content, self.saved, path, self, attempt)

    @property
    def handed_in(self) -> datetime | None:
        """By the LMS, or by nbgrader's `timestamp.txt` beside the file."""
        if self.label or not self.path:
            return self.label.time if self.label else None
        stamp = self.path.with_name("timestamp.txt")
        text = stamp.read_text(encoding="utf-8-sig").strip() if stamp.is_file() else ""
        return parse_utc(text) if text else None


@dataclass
class HandIn:
    student: str
    entries: list[Entry] = field(default_factory=list)
    name: str = ""
    lms: str = ""
    late: bool = False
    findings: list[Finding] = field(default_factory=list)

    def files(self) -> list[File | Unusable]:
        if len(self.entries) > intake.MAX_FILES:
            raise Unusable(f"The folder holds over {intake.MAX_FILES:,} files, which is the limit.")
        opened: list[File | Unusable] = []
        room = 2 * ipynb.FILE_BYTES
        for entry in sorted(self.entries, key=lambda entry: entry.size):
            try:
                if entry.size <= ipynb.FILE_BYTES and (room := room - entry.size) < 0:
                    raise Unusable(f"{entry.parts[-1]} is past the limit for one student's files.")
                opened.append(entry.open())
            except Unusable as refusal:
                opened.append(refusal)
        return opened


def as_id(text: str) -> str:
    """A student's id names folders, so it holds no separator and is not too long."""
    safe = unicodedata.normalize("NFC", text).translate({47: "_", 92: "_", 0: "_"}).lstrip(".")
    encoded = safe.encode(errors="replace")
    if len(encoded) > 200:
        return f"{safe[:40]}-{hashlib.sha256(encoded).hexdigest()[:8]}"
    return encoded.decode() or "unnamed"


def on_disk(path: Path, parts: tuple[str, ...]) -> Entry:
    status = path.stat()
    return Entry(parts, status.st_size, status.st_mtime, path.read_bytes, path)


def _in_zip(archive: zipfile.ZipFile, stem: str) -> tuple[list[Entry], list[str]]:
    members = {
        member: PurePosixPath(member.filename.replace("\\", "/")).parts
        for member in archive.infolist()
    }
    members = {m: parts for m, parts in members.items() if parts and not is_clutter(parts)}
    # Compressing a folder puts that folder at the top.
    tops = {parts[0] for parts in members.values()}
    is_wrapped = tops in ({stem}, {"submitted"}, {"submissions"})
    entries: list[Entry] = []
    folders: list[str] = []
    for member, parts in members.items():
        parts = parts[is_wrapped:]
        if member.is_dir():
            folders += parts[:1]
        elif parts:
            saved = time.mktime((*member.date_time, 0, 0, -1))
            read = functools.partial(archive.read, member)
            entries.append(Entry(parts, member.file_size, saved, read))
    return entries, folders


def _in_folder(folder: Path) -> tuple[list[Entry], list[str]]:
    # A link could point at the solutions.
    found = {
        p: p.relative_to(folder).parts for p in sorted(folder.rglob("*")) if not p.is_symlink()
    }
    found = {path: parts for path, parts in found.items() if not is_clutter(parts)}
    entries = [on_disk(path, parts) for path, parts in found.items() if path.is_file()]
    return entries, [parts[0] for path, parts in found.items() if path.is_dir()]


def _owner(entry: Entry, path: Path, chapter: str, chapters: list[str]) -> str | None:
    """A folder is named for its student, and so is a loose notebook."""
    first, *rest = [part for part in entry.parts if part not in ("..", "/")] or ["unnamed"]
    if rest:  # In nbgrader's layout, a student's folder holds every chapter.
        is_other = len(rest) > 1 and rest[0] in chapters and rest[0] != chapter
        return None if is_other and first not in chapters else first
    if ".ipynb" not in first.lower() and not path.is_file():
        is_work = first.lower().endswith(_HANDED_IN) and first != "index.html"
        return PurePosixPath(first).stem if is_work else None
    name = first[: first.lower().index(".ipynb")] if ".ipynb" in first.lower() else first
    if name != chapter:
        return None if first == "index.html" and not entry.path else name
    around = (entry.path or path.with_suffix("") / first).absolute().parents
    return next(folder.name for folder in around if folder.name != chapter) or name


def _sorted_out(
    entries: list[Entry], folders: list[str], path: Path, chapter: str, chapters: list[str]
) -> list[HandIn]:
    around = path.absolute().parent.name if path.is_file() else path.absolute().name
    by_path = {"/".join((around, *entry.parts)): entry for entry in entries}

    def receipt(name: str) -> str:
        with contextlib.suppress(Unusable):
            return by_path[name].open().content.decode("utf-8-sig", errors="replace")
        return ""

    labels = read_labels(list(by_path), receipt)
    students = {} if labels else {as_id(name): HandIn(as_id(name)) for name in folders}
    for entry in entries:
        label = labels.get("/".join((around, *entry.parts)))
        owner = label.student if label else _owner(entry, path, chapter, chapters)
        if owner is None:
            continue
        hand_in = students.setdefault(as_id(owner), HandIn(as_id(owner)))
        if label:
            hand_in.name, hand_in.lms = unicodedata.normalize("NFC", label.name), label.lms
            hand_in.late |= label.late
        elif labels and not hand_in.findings:
            hand_in.findings.append(doubt("This file is not named as the LMS does. Whose is it?"))
        hand_in.entries.append(replace(entry, label=label))
    for hand_in in students.values():  # A receipt alone is work typed into the LMS.
        files = [e for e in hand_in.entries if not (e.label and e.label.is_receipt)]
        hand_in.entries = files or hand_in.entries
    return [students[student] for student in sorted(students)]


@contextlib.contextmanager
def opened(path: Path, chapter: str, chapters: list[str]) -> Iterator[list[HandIn]]:
    """The hand-ins in a zip, a folder or a single notebook. They can be read inside the block."""
    if not path.exists():
        raise CourseError(f"There is no file or folder {path}.")
    with contextlib.ExitStack() as stack:
        if path.is_dir():
            entries, folders = _in_folder(path)
        elif path.suffix.lower() == ".zip" or zipfile.is_zipfile(path):
            try:
                entries, folders = _in_zip(stack.enter_context(zipfile.ZipFile(path)), path.stem)
            except (zipfile.BadZipFile, ValueError, NotImplementedError):
                raise CourseError(f"{path} is a damaged zip; download it again.") from None
        else:
            entries, folders = [on_disk(path, (path.name,))], []
        if len(entries) > MAX_ENTRIES:
            raise CourseError(f"{path} holds over {MAX_ENTRIES:,} files, which is the limit.")
        hand_ins = _sorted_out(entries, folders, path, chapter, chapters)
        if not hand_ins:
            raise CourseError(f"{path} holds no notebook, and no folder for any student.")
        yield hand_ins
