"""Sorts what the instructor points at into uploads, each with the name that it came under."""

import contextlib
import functools
import hashlib
import os
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from nbgrader.utils import parse_utc

from simfirst.course import ipynb
from simfirst.course.ipynb import Unusable
from simfirst.errors import CourseError
from simfirst.lms import SYSTEMS, gradescope
from simfirst.lms.labels import read_labels
from simfirst.lms.system import Label, System
from simfirst.submissions.files import MAX_FILES, SECRET, TIMESTAMP, File, is_clutter, own_work

MAX_ENTRIES = 1_000_000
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

    def open(self, refusal: str = "") -> File:
        name = self.label.file if self.label else self.parts[-1]
        # Without the folder that is named for the student.
        inner = name if self.label else "/".join(self.parts[len(self.parts) > 1 :])
        file = File(name, b"", self.saved, PurePosixPath(inner), refusal)
        try:
            if ".." in self.parts or self.parts[0] == "/":
                raise Unusable(f"{name} has a path that leaves its folder.")
            ipynb.refuse_if_large(self.size, name)
            return file if refusal else replace(file, content=self.read())
        except Unusable as error:
            return replace(file, refusal=str(error))
        except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
            return replace(file, refusal=f"{name} could not be read: it is damaged or locked.")

    @property
    def text(self) -> str:
        return self.open().content.decode("utf-8-sig", errors="replace").strip()


@dataclass
class Upload:
    """What one student handed in at one time. An empty folder is an upload with no entries.

    `stamps` are the files of nbgrader's exchange. A stray is a file that its LMS did not name.
    """

    student: str
    entries: list[Entry] = field(default_factory=list)
    stamps: dict[str, str] = field(default_factory=dict)
    is_stray: bool = False
    is_clone: bool = False  # Of the edition.
    login: str = ""  # If the student's name seems to end in one.

    @property
    def label(self) -> Label | None:
        """A notebook's, if there is one."""
        labels = [entry.label for entry in self.entries if entry.label]
        return max(
            labels, key=lambda each: (each.file.endswith(".ipynb"), each.serial), default=None
        )

    @property
    def time(self) -> datetime | None:
        if self.label:
            return self.label.time
        try:
            stamp = self.stamps.get(TIMESTAMP)
            return parse_utc(stamp).replace(tzinfo=UTC) if stamp else None
        except (ValueError, OverflowError):
            return None

    def files(self) -> list[File]:
        if len(self.entries) > MAX_FILES:
            refusal = f"The folder holds over {MAX_FILES:,} files, which is the limit."
            return [self.entries[0].open(refusal)]
        opened, room = [], 2 * ipynb.FILE_BYTES
        for entry in sorted(self.entries, key=lambda entry: entry.size):
            room -= entry.size if entry.size <= ipynb.FILE_BYTES else 0
            refusal = f"{entry.parts[-1]} is past the limit for one student's files."
            opened.append(entry.open(refusal if room < 0 else ""))
        return opened


def as_id(text: str) -> str:
    """A student's id names folders, so it holds no separator and is not too long."""
    safe = unicodedata.normalize("NFC", text).translate({47: "_", 92: "_", 0: "_"}).lstrip(".")
    encoded = safe.encode(errors="replace")
    if len(encoded) > 200:
        return f"{safe[:40]}-{hashlib.sha256(encoded).hexdigest()[:8]}"
    return encoded.decode() or "unnamed"


def _on_disk(path: Path, parts: tuple[str, ...]) -> Entry:
    status = path.stat()
    return Entry(parts, status.st_size, status.st_mtime, path.read_bytes, path)


def _is_listed(parts: tuple[str, ...]) -> bool:
    return bool(parts) and not is_clutter(parts[:-1] if parts[-1] in (TIMESTAMP, SECRET) else parts)


Listing = tuple[list[Entry], list[tuple[str, ...]]]  # The files, and the folders.


def _in_zip(archive: zipfile.ZipFile) -> Listing:
    entries, folders = [], []
    for member in archive.infolist():
        if _is_listed(parts := PurePosixPath(member.filename.replace("\\", "/")).parts):
            if member.is_dir():
                folders.append(parts)
            else:
                saved = time.mktime((*member.date_time, 0, 0, -1))
                read = functools.partial(archive.read, member)
                entries.append(Entry(parts, member.file_size, saved, read))
    return entries, folders


def _in_folder(folder: Path, above: tuple[str, ...] = ()) -> Listing:
    entries, folders = [], []
    for found in sorted(os.scandir(folder), key=lambda found: found.name):
        # A link could point at the solutions.
        if _is_listed(parts := (*above, found.name)) and not found.is_symlink():
            if found.is_dir():
                inner = _in_folder(Path(found), parts)
                entries += inner[0]
                folders += [parts, *inner[1]]
            elif found.is_file():
                entries.append(_on_disk(Path(found), parts))
    return entries, folders


@dataclass(frozen=True)
class _Reader:
    path: Path
    assignment: str
    assignments: list[str]
    find: Callable[[str], list[str]]

    def _is_wrapper(self, entries: list[Entry]) -> bool:
        """Whether one folder holds the students, and is not one student's own."""
        tops = {entry.parts[0] for entry in entries if len(entry.parts) > 1}
        if len(tops) != 1 or any(".ipynb" in entry.parts[0] for entry in entries):
            return False
        (top,) = tops
        if self.find(top) or top in ("..", "/"):
            return False
        inner = [entry.parts[1:] for entry in entries if entry.parts[0] == top]
        work = {parts[0] for parts in inner if _is_work(parts[-1]) and len(parts) > 1}
        loose = {PurePosixPath(parts[0]).stem for parts in inner if _is_work(parts[0])}
        is_own = work & {*self.assignments, "release", "work"}
        is_compressed = self.path.is_file() and top == self.path.stem
        return (
            top in ("submitted", "submissions")
            or (gradescope.METADATA,) in inner
            or any(len(name) > 2 and self.find(name) for name in work | loose)
            or (not is_own and (is_compressed or (len(work) > 1 and not loose)))
        )

    def _owner(self, entry: Entry) -> str | None:
        """A folder is named for its student, and so is a loose notebook."""
        first, *rest = [part for part in entry.parts if part not in ("..", "/")] or ["unnamed"]
        if rest:  # In nbgrader's layout, a student's folder holds every assignment.
            is_other = len(rest) > 1 and rest[0] in self.assignments and rest[0] != self.assignment
            return None if is_other and first not in self.assignments else first
        if first in (TIMESTAMP, SECRET):
            return None
        if ".ipynb" not in first.lower() and not self.path.is_file():
            is_work = first.lower().endswith(_HANDED_IN) and first != "index.html"
            return PurePosixPath(first).stem if is_work else None
        name = first[: first.lower().index(".ipynb")] if ".ipynb" in first.lower() else first
        if name != self.assignment:
            is_listing = first in ("index.html", gradescope.METADATA)
            return None if is_listing and not entry.path else name
        around = (entry.path or self.path.with_suffix("") / first).absolute().parents
        return next(folder.name for folder in around if folder.name != self.assignment) or name

    def _labels(self, entries: list[Entry]) -> list[Label | None]:
        path = self.path.absolute()
        around = path.parent.name if path.is_file() else path.name
        by_path = {"/".join((around, *entry.parts)): entry for entry in entries}
        if metadata := by_path.get(f"{around}/{gradescope.METADATA}"):
            labels = gradescope.read_labels(metadata.open().content, list(by_path))
        else:
            labels = read_labels(list(by_path), lambda name: by_path[name].text)
        return [labels.get("/".join((around, *entry.parts))) for entry in entries]

    def _fits(self, label: Label, student: str) -> bool:
        """An emailed `hw_3_2_final.ipynb` only looks like Canvas's."""
        found = [*self.find(label.student), *self.find(label.name)]
        return not SYSTEMS.get(label.lms, System()).is_flat or student in found

    def uploads(self, listing: Listing, student: str) -> list[Upload]:
        entries, folders = listing
        while not student and self._is_wrapper(entries):
            entries = [replace(e, parts=e.parts[1:]) for e in entries if len(e.parts) > 1]
            folders = [parts[1:] for parts in folders if len(parts) > 1]
        if not student and any(e.parts[:2] == ("release", self.assignment) for e in entries):
            student = self.path.absolute().stem  # One clone of the edition.
        labels = self._labels(entries)
        if student:
            if len({label.student for label in labels if label}) > 1:
                raise CourseError(f"{self.path} is a whole class's work, not one student's.")
            labels = [label if label and self._fits(label, student) else None for label in labels]
            entries, folders = [replace(e, parts=(student, *e.parts)) for e in entries], []
        uploads: dict[tuple[str, datetime | None], Upload] = {}
        if not (is_from_an_lms := any(labels)):
            _refuse_downloads(entries)
        for entry, label in zip(entries, labels):
            if (owner := label.student if label else self._owner(entry)) is not None:
                key = as_id(owner), label.time if label else None
                upload = uploads.setdefault(
                    key, Upload(key[0], is_stray=not label and is_from_an_lms)
                )
                upload.entries.append(replace(entry, label=label))
        for upload in uploads.values():
            _tidy(upload, self.assignment)
        clones = [upload for upload in uploads.values() if upload.is_clone]
        _find_logins(clones or [upload for upload in uploads.values() if not upload.label])
        empty = {as_id(parts[0]) for parts in folders if not is_from_an_lms}
        empty -= {student for student, _ in uploads}
        found = [*uploads.values(), *map(Upload, empty)]
        return sorted(found, key=lambda upload: (upload.student, str(upload.time)))


def _refuse_downloads(entries: list[Entry]) -> None:
    """A loose zip is taken for one student's, unless it holds a class."""
    for entry in entries:
        if len(entry.parts) == 1 and entry.path and zipfile.is_zipfile(entry.path):
            with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(entry.path) as archive:
                labels = read_labels(archive.namelist(), lambda name: "")
                if len({label.student for label in labels.values()}) > 1:
                    raise CourseError(f"{entry.path} is a download of its own; grade it by itself.")


def _find_logins(uploads: list[Upload]) -> None:
    """GitHub Classroom names each clone with the assignment's name, a hyphen and the login."""
    start = os.path.commonprefix([upload.student for upload in uploads]).rpartition("-")[0]
    for upload in uploads if start and (len(uploads) > 1 or uploads[0].is_clone) else ():
        upload.login = upload.student.removeprefix(f"{start}-")


def _is_work(name: str) -> bool:
    return name.lower().endswith((".ipynb", ".zip"))


def _tidy(upload: Upload, assignment: str) -> None:
    entries = upload.entries
    stamps = [entry for entry in entries if entry.parts[-1] in (TIMESTAMP, SECRET)]
    if len(entries) == 1 and (alone := entries[0].path):  # A loose notebook's lie beside it.
        beside = (alone.with_name(name) for name in (TIMESTAMP, SECRET))
        stamps += [_on_disk(file, (file.name,)) for file in beside if file.is_file()]
    upload.stamps = {entry.parts[-1]: entry.text for entry in stamps}
    is_own = own_work([entry.parts for entry in entries], assignment)
    upload.is_clone = any(entry.parts[-3:-1] == ("release", assignment) for entry in entries)
    entries = [e for e in entries if is_own(e.parts) and e.parts[-1] not in upload.stamps]
    # A receipt alone is work typed into the LMS.
    upload.entries = [e for e in entries if not (e.label and e.label.is_receipt)] or entries


def in_submitted(folder: Path, student: str) -> Upload:
    """One student's folder of one assignment, in nbgrader's `submitted/`."""
    upload = Upload(student, _in_folder(folder, (student,))[0] if folder.is_dir() else [])
    _tidy(upload, folder.name)
    return upload


@contextlib.contextmanager
def opened(
    path: Path,
    assignment: str,
    assignments: list[str],
    find: Callable[[str], list[str]] = lambda name: [],
    student: str = "",
) -> Iterator[list[Upload]]:
    """The uploads in a zip, a folder or a single file. They can be read inside the block.

    `find` gives the students whom a name could mean. Given `student`, all of it is theirs.
    """
    if not path.exists():
        raise CourseError(f"There is no file or folder {path}.")
    with contextlib.ExitStack() as stack:
        is_zip = path.suffix.lower() == ".zip" or (path.is_file() and zipfile.is_zipfile(path))
        if path.is_dir():
            listing = _in_folder(path)
        elif is_zip and path.suffix.lower() not in (".docx", ".odt"):
            try:
                listing = _in_zip(stack.enter_context(zipfile.ZipFile(path)))
            except (zipfile.BadZipFile, ValueError, NotImplementedError):
                raise CourseError(f"{path} is a damaged zip; download it again.") from None
        else:
            listing = [_on_disk(path, (path.name,))], []
        if len(listing[0]) > MAX_ENTRIES:
            raise CourseError(f"{path} holds over {MAX_ENTRIES:,} files, which is the limit.")
        uploads = _Reader(path, assignment, assignments, find).uploads(listing, student)
        if not uploads:
            raise CourseError(f"{path} holds no notebook, and no folder for any student.")
        yield uploads
