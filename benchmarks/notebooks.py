"""Times each lesson, solved assignment and check against its budget.

python benchmarks/notebooks.py [CHAPTER...]
"""

import re
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

from simfirst.course import cells

ROOT = Path(__file__).parents[1]
LESSON, NETWORK_LESSON, ASSIGNMENT, CHECK, NETWORK_CHECK = 60, 120, 45, 2, 15
NETWORKS = r"import (keras|torch|tensorflow|MLPRegressor)"


def timed(path: Path) -> tuple[float, NotebookNode]:
    """Seconds from starting a fresh kernel to the end of the last cell."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        NotebookClient(notebook, timeout=600).execute(cwd=folder)
        return time.perf_counter() - start, notebook


def cell_seconds(cell: NotebookNode) -> float:
    stamps = cell.metadata.execution
    start, end = (datetime.fromisoformat(stamps[f"iopub.status.{s}"]) for s in ("busy", "idle"))
    return (end - start).total_seconds()


def main(wanted: tuple[str, ...]) -> bool:
    print("| Chapter | Lesson | Solved assignment | Slowest check |\n| --- | --- | --- | --- |")
    within = True
    for source in sorted(ROOT.glob("source/*/*.ipynb")):
        if not source.stem.startswith(wanted or ""):
            continue
        lesson_seconds, lesson = timed(ROOT / "notebooks" / source.name)
        assignment_seconds, assignment = timed(source)
        trains = any(re.search(NETWORKS, cell.source) for cell in lesson.cells)
        slowest = max(map(cell_seconds, cells.having(assignment, "test")))
        results = [
            (lesson_seconds, NETWORK_LESSON if trains else LESSON),
            (assignment_seconds, ASSIGNMENT),
            (slowest, NETWORK_CHECK if trains else CHECK),
        ]
        shown = [f"{seconds:.1f} s ({seconds / budget:.0%})" for seconds, budget in results]
        print(f"| {source.stem} | {' | '.join(shown)} |", flush=True)
        within &= all(seconds <= budget for seconds, budget in results)
    return within


if __name__ == "__main__":
    sys.exit(0 if main(tuple(sys.argv[1:])) else "A time is over its budget.")
