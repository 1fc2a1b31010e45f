"""`simfirst check`: a student's own run of the visible checks, as the grader runs them."""

import contextlib
import importlib.util
import re
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from simfirst.checks.worlds import HOME_SEED
from simfirst.course import cells, ipynb
from simfirst.course.part import Part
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
    numbers = dict.fromkeys(n for source in code for n in cells.CHECKS_IMPORT.findall(source))
    if not numbers:
        raise CourseError(f"{path} holds none of the course's checks; is it an assignment?")
    packages = [f"simfirst.exercises.ch{number}" for number in numbers]
    for number, package in zip(numbers, packages):
        if importlib.util.find_spec(package) is None:
            raise CourseError(f"{path} is for chapter {number}, which is not installed.")

    # An instructor may run this on a student's file, whose imports must not run unconfined.
    private = [Path.home(), Path.cwd(), path.absolute().parent] if sandbox.available() else None
    with contextlib.closing(
        Launcher(preload.for_stranger(packages, code), private, processes)
    ) as launcher:
        known = {
            package: importlib.import_module(package).chapter.exercises for package in packages
        }
        if private:
            launcher.confine_if_possible()
        notebook, tested = NotebookNode(cells=[]), []
        for source in code:
            named = cells.CHECKS_IMPORT.search(source)
            call = cells.CHECK_CALL.search(source) if named else None
            notebook.cells.append(_cell(without_the_check(source) if call else source))
            if (
                named
                and call
                and call[1] not in tested
                and (exercise := known[named[0]].get(call[1]))
            ):
                notebook.cells.append(_test(named[0], call[1], float(call[2] or exercise.points)))
                tested.append(call[1])
        # Colab lets a student delete a locked cell. The prompt or the answer is still there.
        prompts = "".join(cell.source for cell in handed_in if "**Exercise" in cell.source)
        asked = {*re.findall(r"Write `(\w+)\(", prompts), *(cell.grade_id for cell in handed_in)}
        for package, exercises in known.items():
            for name, exercise in exercises.items():
                if name not in tested and name in asked:
                    notebook.cells.append(_test(package, name, exercise.points))
                    tested.append(name)
        stubs = [_cell(f"def {name}(): ...", solution=True, grade_id=name) for name in tested]
        master = NotebookNode(cells=[*stubs, *cells.having(notebook, "test")])
        part = Part(path.stem, master, master)
        runner = Runner(part, launcher, lambda _: HOME_SEED, _beside(path, "".join(code)))
        run = runner.run(plan.steps_of(notebook))
    notes = [finding.text for finding in run.findings if finding.audience == "student"]
    return [run.verdicts[name].summary for name in part.tests], notes
