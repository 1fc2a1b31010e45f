"""Grades one rebuilt notebook. `simfirst grade` and `nbgrader autograde` both come through here."""

import functools
import hashlib
import json
import sys
import textwrap
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from nbformat import NotebookNode

from simfirst.course import cells
from simfirst.course.assignment import PACKAGE, Assignment, code_digest
from simfirst.course.folder import Course
from simfirst.errors import CourseError
from simfirst.gradebook.records import Record
from simfirst.judge import seeds
from simfirst.judge.run import Runner
from simfirst.judge.scoring import score
from simfirst.kernels import preload, sandbox
from simfirst.kernels.launcher import Launcher
from simfirst.kernels.processes import Processes
from simfirst.submissions.findings import note
from simfirst.submissions.rebuild import Rebuilt
from simfirst.submissions.sanitize import sanitize

_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy", "statsmodels")


def _add_rubrics(notebook: NotebookNode, assignment: Assignment, elsewhere: str) -> None:
    """Under each written answer, for the formgrader. Feedback is not made from this notebook."""
    for at, cell in reversed(list(enumerate(notebook.cells))):
        if cells.role(cell) == "essay":
            rubric = assignment.originals[cells.name(cell)]
            text = rubric if cell.cell_type == "markdown" else f"```\n{rubric}\n```"
            text = f"*For the marker only.* {elsewhere}\n\n{text}"
            quoted = textwrap.indent(text, "> ", lambda line: True)
            notebook.cells.insert(at + 1, cells.new("markdown", quoted, id=f"rubric-{at}"))


class Grader:
    def __init__(
        self,
        course: Course,
        assignment: Assignment,
        private: Sequence[Path] = (),
        processes: Processes | None = None,
    ) -> None:
        """`private` names folders, besides the course, that hold other students' work."""
        trusted = course.settings.trust_submissions
        if not trusted and not sandbox.available():
            raise CourseError(
                "Students' code can't be isolated on this computer. Grade on Linux 5.13 or later "
                "(WSL 2 or a Linux container will do), or pass --trust-submissions to let it run "
                "with all your rights."
            )
        self.assignment = assignment
        self._seconds = course.settings.cell_seconds
        self._seed = seeds.private_seed(course.root)
        self._private = None if trusted else [course.root, Path.home(), *private]
        self._secrets = [course.root / seeds.SEED_FILE, course.notebook("source", assignment.name)]
        self._files = {name: file.read_bytes() for name, file in assignment.files.items()}
        self._launcher: Launcher | None = None
        self._processes = processes
        if processes:
            processes.preload(preload.for_assignment(assignment))

    @functools.cached_property
    def _rules(self) -> bytes:
        """A digest of everything but the submission that decides a result."""
        assignment = self.assignment
        code = [c.source for c in assignment.master.cells if c.cell_type == "code"]
        roles = [c.metadata.nbgrader for c in assignment.master.cells if cells.name(c)]
        versions = [sys.version_info[:2], *map(version, _LIBRARIES)]
        rules = [code, roles, assignment.originals, assignment.digest, self._seconds, versions]
        # All of the package, wherever its code may move, but for other chapters' checks.
        own = code_digest(path for path in PACKAGE.glob("[a-z]*") if _is_shared_code(path))
        files = b"".join(self._files.values())
        return hashlib.sha256(self._seed + json.dumps(rules).encode() + own + files).digest()

    def fingerprint(self, *parts: object) -> str:
        return hashlib.sha256(self._rules + repr(parts).encode()).hexdigest()

    def start(self) -> Launcher:
        """Load the checks, and prove that kernels are confined. A rerun may never need to."""
        if self._launcher is None:
            self._launcher = Launcher(
                preload.for_assignment(self.assignment), self._private, self._processes
            )
            try:
                self.assignment.exercises  # noqa: B018  (while the kernels' libraries load)
                if self._private is not None:
                    self._launcher.prove_confinement(self._secrets)
            except BaseException:
                self.close()
                raise
        return self._launcher

    def grade(self, student: str, rebuilt: Rebuilt) -> tuple[Record, NotebookNode]:
        """The result, and the notebook as the formgrader shows it."""
        notebook, assignment = rebuilt.notebook, self.assignment
        seed = seeds.seeds_for(self._seed, assignment.name, student)
        runner = Runner(assignment, self.start(), seed, rebuilt.files | self._files, self._seconds)
        scored = score(rebuilt, runner)

        essays = [cells.name(cell) for cell in cells.having(notebook, "essay")]
        blank, findings = [name for name in essays if name not in rebuilt.answers], scored.findings
        elsewhere = ""
        if blank and rebuilt.other_text:
            elsewhere = f"A written answer is blank, but may be in {', '.join(rebuilt.other_text)}."
            blank, findings = [], [*findings, note(elsewhere, "instructor")]
        sanitize(notebook, assignment)
        _add_rubrics(notebook, assignment, "".join(c for c in elsewhere if c not in "<>[]$\\\n"))
        verdicts = {name: verdict.summary for name, verdict in scored.verdicts.items()}
        record = Record.of(student, findings, verdicts)
        record.answers, record.blank, record.tests = rebuilt.answers, blank, assignment.digest
        record.try_again = scored.met_a_limit
        return record, notebook

    def close(self) -> None:
        if self._launcher:
            self._launcher.close()
            self._launcher = None


def _is_shared_code(path: Path) -> bool:
    return path.name != "exercises" and (path.is_dir() or path.suffix == ".py")
