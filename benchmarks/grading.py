"""Times `simfirst grade` on simulated submissions. Run it on an idle computer.

python benchmarks/grading.py versus CHAPTER SUBMISSIONS [STOCK_SAMPLE]   beside stock nbgrader
python benchmarks/grading.py scale CHAPTER SUBMISSIONS...                as the class grows
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from simulated import ROOT, simulated_course

from simfirst.course.folder import Course

OUR_CONFIG = (ROOT / "nbgrader_config.py").read_text()


@dataclass(frozen=True)
class Timed:
    seconds: float
    output: str
    peak_bytes: int


def _memory(process: psutil.Process) -> int:
    """Of the process and all below it, with a page that they share counted once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += member.memory_full_info().pss
    return total


def timed(folder: Path, *command: object) -> Timed:
    start, peak, pipe = time.perf_counter(), 0, subprocess.PIPE
    words = [sys.executable, *map(str, command)]
    with subprocess.Popen(words, cwd=folder, stdout=pipe, stderr=pipe, text=True) as process:
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                output, errors = process.communicate(timeout=2)
                break
            peak = max(peak, _memory(psutil.Process(process.pid)))
    if process.returncode:
        sys.exit(errors)
    return Timed(time.perf_counter() - start, output, peak)


def ours(folder: Path, chapter: str) -> Timed:
    return timed(folder, "-m", "simfirst", "grade", chapter, "submitted", "--json")


def versus(folder: Path, chapter: str, count: int, sample: int = 20) -> None:
    simulated_course(folder / "ours", chapter, count, OUR_CONFIG)
    simulated_course(stock := folder / "stock", chapter, sample, config="")
    timed(stock, "-m", "nbgrader", "generate_assignment", chapter)
    steps = ("autograde", "generate_feedback")
    stock_each = sum(timed(stock, "-m", "nbgrader", s, chapter).seconds for s in steps) / sample
    run = ours(folder / "ours", chapter)
    each = run.seconds / count

    scores = {row["student"]: row["score"] for row in json.loads(run.output)}
    with Course.at(stock).gradebook() as book:
        saved = book.assignment_submissions(chapter)
        unequal = [one.student_id for one in saved if one.code_score != scores[one.student_id]]
    notebooks = sorted(stock.glob("submitted/*/*/*.ipynb"))
    own = float(timed(stock, ROOT / "benchmarks" / "computation.py", *notebooks).output)
    workers = Course.at(folder / "ours").workers
    theirs_over, ours_over = stock_each - own, each - own / workers

    print(f"{chapter}: seconds for each submission, of which its own code takes {own:.2f}")
    print(f"stock nbgrader, on {sample}: {stock_each:.2f}, overhead {theirs_over:.2f}")
    print(f"simfirst, on {count} with {workers} workers: {each:.3f}, overhead {ours_over:.3f}")
    print(f"ratios: {stock_each / each:.1f} end to end, {theirs_over / ours_over:.1f} in overhead")
    print(f"peak memory {run.peak_bytes / 2**30:.2f} GB; unequal scores: {unequal or 'none'}")


def scale(folder: Path, chapter: str, *counts: int) -> None:
    for count in counts:
        simulated_course(folder / str(count), chapter, count, OUR_CONFIG)
        run, rerun = (ours(folder / str(count), chapter) for _ in range(2))
        print(
            f"{count} submissions: {run.seconds / count:.3f} s each, "
            f"peak memory {run.peak_bytes / 2**30:.2f} GB, rerun {rerun.seconds:.1f} s"
        )


if __name__ == "__main__":
    if len(sys.argv) < 4 or sys.argv[1] not in ("versus", "scale"):
        sys.exit(__doc__)
    given = Course.at(ROOT).chapter(sys.argv[2])
    with tempfile.TemporaryDirectory() as name:
        (versus if sys.argv[1] == "versus" else scale)(Path(name), given, *map(int, sys.argv[3:]))
