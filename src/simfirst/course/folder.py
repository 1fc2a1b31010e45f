"""The course folder: its settings, its chapters and where its class data live."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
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

from simfirst.course.assignment import CELL_SECONDS
from simfirst.errors import CourseError

CONFIG_FILE = "nbgrader_config.py"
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

    def folder(self, step: str, chapter: str, student: str = ".") -> Path:
        """`step` is one of nbgrader's: source, release, submitted, autograded or feedback."""
        name = getattr(self.folders, f"{step}_directory")
        return Path(self.folders.format_path(name, student, chapter))

    def notebook(self, step: str, chapter: str, student: str = ".") -> Path:
        return self.folder(step, chapter, student) / f"{chapter}.ipynb"

    @property
    def chapters(self) -> list[str]:
        folders = self.folder("source", ".").glob("[!.]*/")
        return sorted(f.name for f in folders if self.notebook("source", f.name).is_file())

    def chapter(self, given: str) -> str:
        """The full name for "03-least-squares" or "03"."""
        wanted = Path(given).name
        found = [c for c in self.chapters if wanted == c or wanted.zfill(2) == c.partition("-")[0]]
        if len(found) != 1:
            raise CourseError(
                f"There is no chapter {given}; choose from {', '.join(self.chapters)}."
            )
        return found[0]

    @property
    def workers(self) -> int:
        usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
        room = psutil.virtual_memory().available // WORKER_BYTES
        return self.settings.workers or max(min(len(usable) or os.cpu_count() or 1, room), 1)

    def gradebook(self) -> Gradebook:
        _stamp_if_new(self.folders.db_url)
        return Gradebook(self.folders.db_url, self.folders.course_id)

    @contextmanager
    def locked(self, wait: bool = False) -> Iterator[None]:
        """Keeps a second command from writing to the class data at the same time."""
        (self.root / "records").mkdir(exist_ok=True)
        try:
            held = FileLock(self.root / "records" / "lock").acquire(timeout=-1 if wait else 0)
        except Timeout:
            raise CourseError("Another command is using this course; wait for it to end.") from None
        with held:
            yield
