"""The course folder: its settings, its assignments and where its class data live."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import psutil
import sqlalchemy
from filelock import FileLock, Timeout
from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from nbgrader.dbutil import ALEMBIC_DIR
from traitlets import Bool, Float, Integer
from traitlets.config import Config, Configurable
from traitlets.config.loader import PyFileConfigLoader

from simfirst.course import cells, ipynb
from simfirst.course.part import CELL_SECONDS
from simfirst.course.policy import Policy, full_names
from simfirst.errors import CourseError

CONFIG_FILE = "nbgrader_config.py"
LOCK_FILE = "lock"
WORKER_BYTES = 2**30  # A judge and its kernel, with room for a network in training.

# nbgrader narrates every step, and our commands report for themselves.
SILENT = logging.Logger("simfirst", level=logging.CRITICAL)


class Grading(Configurable):
    """Settings, as `c.Grading.<name>` in nbgrader_config.py."""

    trust_submissions = Bool(False, help="Run students' code without isolation.").tag(config=True)
    cell_seconds = Float(CELL_SECONDS, help="Processor time for one cell.").tag(config=True)
    workers = Integer(0, help="Notebooks run at once; 0 is as many as fit.").tag(config=True)


def _stamp_if_new(url: str) -> None:
    """Give a new gradebook its schema's version. nbgrader would run `alembic` from PATH for it."""
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    with engine.begin() as connection:
        if not sqlalchemy.inspect(connection).get_table_names():
            from alembic.migration import MigrationContext
            from alembic.script import ScriptDirectory

            MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")


def _answer_ids(path: Path) -> set[str]:
    with suppress(CourseError):
        return set(map(cells.name, cells.having(ipynb.read(path), "answer", "essay", "task")))
    return set()


def _is_draft(own: set[str], mains: set[str]) -> bool:
    return not own or own <= mains or mains <= own


class Course:
    def __init__(self, config: Config, folders: CourseDirectory) -> None:
        self.config = config
        self.folders = folders
        self.root = Path(folders.root)
        self.settings = Grading(config=config)

    @classmethod
    def at(cls, root: Path) -> "Course":
        root = root.absolute()
        if not (root / CONFIG_FILE).is_file():
            raise CourseError(f"There is no {CONFIG_FILE} here; run this in the course's folder.")
        try:
            config = PyFileConfigLoader(CONFIG_FILE, str(root)).load_config()
        except Exception as error:
            raise CourseError(f"{root / CONFIG_FILE} could not be read: {error}.") from None
        config.CourseDirectory.setdefault("root", str(root))
        return cls(config, CourseDirectory(config=config, log=SILENT))

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        """`step` is one of nbgrader's: source, release, submitted, autograded or feedback."""
        name = getattr(self.folders, f"{step}_directory")
        return Path(self.folders.format_path(name, student, assignment))

    def notebook(self, step: str, chapter: str, student: str = ".") -> Path:
        return self.folder(step, chapter, student) / f"{chapter}.ipynb"

    def sources(self, assignment: str) -> list[Path]:
        """Its notebooks. Beside one that has the assignment's own name, a copy is only a draft."""
        found = sorted(self.folder("source", assignment).glob("[!.]*.ipynb"))
        main = self.notebook("source", assignment)
        if main in found and len(found) > 1:
            ids = _answer_ids(main)
            return [p for p in found if p == main or not _is_draft(_answer_ids(p), ids)]
        return [path for path in found if not re.search(r"-Copy\d+$|^Untitled\d*$", path.stem)]

    @property
    def assignments(self) -> list[str]:
        folders = self.folder("source", ".").glob("[!.]*/")
        return sorted(folder.name for folder in folders if any(folder.glob("[!.]*.ipynb")))

    @property
    def chapters(self) -> list[str]:
        """The assignments that go with a lesson. Any other is the instructor's own."""
        return [a for a in self.assignments if (self.root / "notebooks" / f"{a}.ipynb").is_file()]

    def assignment(self, given: str) -> str:
        """The full name for "03-least-squares", "03" or "midterm"."""
        found = full_names(Path(given).name, self.assignments)
        found = [name for name in found if name in self.chapters] or found
        if len(found) != 1:
            raise CourseError(
                f"There is no chapter {given}, and no assignment of that name; "
                f"choose from {', '.join(self.assignments)}."
            )
        return found[0]

    @cached_property
    def policy(self) -> Policy:
        return Policy.read(self.root).about(self.assignments)

    @property
    def workers(self) -> int:
        usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
        room = psutil.virtual_memory().available // WORKER_BYTES
        return self.settings.workers or max(min(len(usable) or os.cpu_count() or 1, room), 1)

    @property
    def gradebook_file(self) -> Path | None:
        url = sqlalchemy.make_url(self.folders.db_url)
        return (
            Path(url.database).absolute() if url.drivername == "sqlite" and url.database else None
        )

    def gradebook(self) -> Gradebook:
        _stamp_if_new(self.folders.db_url)
        return Gradebook(self.folders.db_url, self.folders.course_id)

    @contextmanager
    def locked(self, wait: bool = False) -> Iterator[None]:
        """Keeps a second command from writing to the class data at the same time."""
        (self.root / "records").mkdir(exist_ok=True)
        try:
            held = FileLock(self.root / "records" / LOCK_FILE).acquire(timeout=-1 if wait else 0)
        except Timeout:
            raise CourseError("Another command is using this course; wait for it to end.") from None
        with held:
            yield
