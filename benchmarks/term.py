"""Times a term's commands on a large simulated class. Run it on an idle computer.

python benchmarks/term.py STUDENTS ASSIGNMENTS

Twenty submissions of chapter 03 are really graded. Their results are stored for every student and
assignment, with each student's answers drawn afresh from the tested ones, and two essays to mark.
"""

import os
import random
import shutil
import sys
import tempfile
import time
from copy import deepcopy
from pathlib import Path

from playwright.sync_api import sync_playwright
from simulated import ROOT, simulated_course

from grading import OUR_CONFIG, timed
from simfirst.course.folder import Course
from simfirst.course.release import prepare
from simfirst.gradebook import class_data
from simfirst.gradebook.attempts import Attempt
from simfirst.gradebook.standing import standings
from simfirst.grading import batch
from simfirst.grading.demo import sample_answers
from simfirst.reports.similarity import similar_pairs

CHAPTER, GRADED, ANSWERS = "03-least-squares", 20, 400


def simulate_term(folder: Path, size: int, weeks: int) -> Course:
    """All but the essays of the last assignment's first students have been marked."""
    simulated_course(folder / "real", CHAPTER, GRADED, OUR_CONFIG)
    _, real = batch.grade(Course.at(folder / "real"), CHAPTER, folder / "real" / "submitted")
    shutil.copytree(folder / "real" / "source" / CHAPTER, folder / "one")
    for week in range(weeks):
        shutil.copytree(folder / "one", folder / "term" / "source" / f"week{week:02}")
    for name in ("nbgrader_config.py", "grading_seed.txt"):
        shutil.copy(folder / "real" / name, folder / "term")
    course, chance = Course.at(folder / "term"), random.Random(0)
    samples = list(sample_answers(ROOT, CHAPTER).values())
    words = prepare(course, "week00").parts[0].text.split()
    with class_data.opened(course) as data:
        data.book.db.connection().exec_driver_sql("PRAGMA synchronous = OFF")
        ids = [data.people.add(f"s{n:04}", f"Simulated {n}").id for n in range(size)]
        data.people.save()
        for name in course.assignments:
            binder = data.binder(prepare(course, name), registering=True)
            binder.ledger.attempts = [Attempt(n + 1, [id], [], 0) for n, id in enumerate(ids)]
            binder.tidy()
            essays = binder.assignment.questions.keys() - binder.assignment.tests.keys()
            for number, id in enumerate(ids, start=1):
                record = deepcopy(chance.choice(real).record)
                record.student, record.attempt, record.attempts = id, number, [number]
                record.answers |= {s.exercise: s.code for s in chance.sample(samples, 4)}
                record.answers |= {key: " ".join(chance.choices(words, k=120)) for key in essays}
                if name == course.assignments[-1] and number <= ANSWERS / len(essays):
                    record.blank = []
                    shutil.copytree(
                        folder / "real" / "autograded" / "s0000" / CHAPTER,
                        course.folder("autograded", name, id),
                    )
                record.set_versions(name, list(binder.assignment.questions))
                binder.store(record, None)
    return course


def seconds_to_open(page: Path) -> float:
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        tab.goto(page.as_uri())
        tab.wait_for_selector("#answer p")
        return time.perf_counter() - start


def main(folder: Path, size: int, weeks: int) -> None:
    course = simulate_term(folder, size, weeks)
    os.sync()  # Or the commands are timed while the disk is still taking the class.
    last = course.assignments[-1]
    (marks := folder / "marks.csv").write_text("student,question,points\ns0000,why_robust,2\n")
    commands: list[list[object]] = [
        ["term"],
        ["marking", last],
        ["marks", last, marks],
        ["export", last],
    ]
    commands += [["attempts", last], ["extend", last, "s0000", "--days", 1], ["roster"]]
    for command in commands:
        print(f"{command[0]}: {timed(course.root, 'simfirst', *command).seconds:.1f} s", flush=True)
    page = course.root / "exports" / f"{last}-marking-1.html"
    print(f"opening a marking page of {min(ANSWERS, 2 * size)}: {seconds_to_open(page):.2f} s")
    with class_data.opened(course) as data:
        students = standings(binder := data.binder(prepare(course, last)))
    start = time.perf_counter()
    found = similar_pairs(binder.assignment, students)
    print(f"the similarity search: {time.perf_counter() - start:.1f} s, {len(found)} pairs")
    print(f"archive: {timed(course.root, 'simfirst', 'archive', folder / 'old').seconds:.1f} s")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), int(sys.argv[1]), int(sys.argv[2]))
