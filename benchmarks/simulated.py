"""A course folder with simulated submissions, no two alike."""

import random
import shutil
from pathlib import Path

import nbformat

from simfirst.course import cells
from simfirst.course.folder import Course
from simfirst.course.release import prepare
from simfirst.grading.demo import model_answers, sample_answers

ROOT = Path(__file__).parents[1]


def simulated_course(folder: Path, chapter: str, count: int, config: str) -> None:
    """Each student has the model answers, with three swapped for tested ones, right or wrong."""
    course = Course.at(ROOT)
    notebook, model = prepare(course, chapter).parts[0].release, model_answers(course, chapter)
    # Only those whose score is the same in every world, since the two graders' worlds differ.
    samples = [(s.exercise, s.code) for s in sample_answers(ROOT, chapter).values() if s.is_steady]
    for number in range(count):
        answers = model | dict(random.Random(number).sample(samples, 3))
        for cell in cells.having(notebook, "answer"):
            cell.source = f"# Simulated student {number}\n{answers[cells.name(cell)]}"
        path = folder / "submitted" / f"s{number:04}" / chapter / f"{chapter}.ipynb"
        path.parent.mkdir(parents=True)
        nbformat.write(notebook, path)
    shutil.copytree(ROOT / "source" / chapter, folder / "source" / chapter)
    (folder / "nbgrader_config.py").write_text(config)
