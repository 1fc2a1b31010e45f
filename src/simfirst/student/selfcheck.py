"""`simfirst check`: a student's own run of the visible checks, as the grader runs them."""

import contextlib
import importlib.util
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from simfirst.checks.worlds import HOME_SEED
from simfirst.course import cells, ipynb
from simfirst.course.assignment import Assignment
from simfirst.errors import CourseError
from simfirst.judge import plan
from simfirst.judge.run import Runner
from simfirst.kernels import preload, sandbox
from simfirst.kernels.launcher import Launcher
from simfirst.kernels.processes import Processes
from simfirst.submissions.matching import without_the_check


def _cell(source: str, **flags: Any) -> NotebookNode:
    cell = cells.new("code", source)
    cell.metadata.nbgrader = flags
    return cell


def _test(package: str, name: str, points: float) -> NotebookNode:
    """Made afresh, since the judge runs no code from a student's file."""
    source = f"from {package} import check\ncheck({name!r}, points={points})"
    return _cell(source, grade=True, grade_id=f"check_{name}", points=points)


def _beside(path: Path, code: str) -> dict[str, bytes]:
    """The files in the notebook's folder that its code may mention."""
    files = (f for f in path.parent.glob("[!.]*") if f.is_file() and f != path and f.stem in code)
    return {f.name: f.read_bytes() for f in files if f.stat().st_size < ipynb.FILE_BYTES}


def check_notebook(path: Path, processes: Processes) -> tuple[list[dict[str, Any]], list[str]]:
    """Each exercise's verdict and any notes, from a run of the notebook from top to bottom."""
    handed_in = ipynb.read_cells(ipynb.read_bytes(path), str(path))
    code = [cell.source for cell in handed_in if cell.kind == "code"]
    number = next((m[1] for source in code if (m := cells.CHECKS_IMPORT.search(source))), None)
    if number is None:
        raise CourseError(f"{path} holds none of the course's checks; is it an assignment?")
    package = f"simfirst.exercises.ch{number}"
    if importlib.util.find_spec(package) is None:
        raise CourseError(f"{path} is for chapter {number}, which is not installed.")

    # An instructor may run this on a student's file, whose imports must not run unconfined.
    private = [Path.home(), Path.cwd(), path.absolute().parent] if sandbox.available() else None
    with contextlib.closing(
        Launcher(preload.for_stranger(package, code), private, processes)
    ) as launcher:
        waiting = dict(importlib.import_module(package).chapter.exercises)
        if private:
            launcher.confine_if_possible()
        stubs = [_cell(f"def {name}(): ...", solution=True, grade_id=name) for name in waiting]
        notebook = NotebookNode(cells=[])
        for source in code:
            call = cells.CHECK_CALL.search(source) if cells.CHECKS_IMPORT.search(source) else None
            notebook.cells.append(_cell(without_the_check(source) if call else source))
            if call and (exercise := waiting.pop(call[1], None)):
                notebook.cells.append(_test(package, call[1], float(call[2] or exercise.points)))
        # Colab lets a student delete a locked cell.
        notebook.cells += [_test(package, name, each.points) for name, each in waiting.items()]
        master = NotebookNode(cells=[*stubs, *cells.having(notebook, "test")])
        assignment = Assignment(path.stem, master, master)
        runner = Runner(assignment, launcher, lambda _: HOME_SEED, _beside(path, "".join(code)))
        run = runner.run(plan.steps_of(notebook))
    notes = [finding.text for finding in run.findings if finding.audience == "student"]
    return [run.verdicts[name].summary for name in assignment.tests], notes
