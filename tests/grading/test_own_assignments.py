"""An instructor's own assignments: assembled, ordinary, through the exchange, and solved."""

import copy
import json
import re
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from assignments import CHAPTERS, ROOT, read
from classroom import CHAPTER, command, edit_source, make_course, position, rows, written
from simfirst.course import cells, syntax
from simfirst.course.assemble import assemble
from simfirst.course.folder import Course
from simfirst.course.release import prepare
from simfirst.grading import solutions
from simfirst.grading.demo import model_answers
from simfirst.grading.export import export
from simfirst.kernels import sandbox
from simfirst.publishing import leaks
from term import HW, file, flagged, grade, marks, totals, work

pytest_plugins = ["term"]


def answered(notebook, answers):
    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        cell.source = answers.get(cells.name(cell), cell.source)
    return notebook


def test_an_exam_from_two_chapters_releases_checks_and_grades(tmp_path):
    course = make_course(tmp_path)
    shutil.copytree(ROOT / "source" / "02-bootstrap", tmp_path / "source" / "02-bootstrap")
    first = cells.name(cells.having(read("source", "02-bootstrap"), "answer")[0])
    command(tmp_path, "simfirst", "assemble", "exam", "03:gradient_descent", "03:8", f"02:{first}")
    command(tmp_path, "simfirst", "release", "exam")
    release = nbformat.read(course.notebook("release", "exam"), as_version=4)
    text = "\n".join(cell.source for cell in release.cells)
    assert re.findall(r"\*\*Exercise (\d)", text) == ["1", "2", "3"] and "SOLUTION" not in text
    assert "Exercise 1 of chapter 03, for reference" in text and "first column is already" in text
    solved = written(tmp_path / "ann.ipynb", answered(release, model_answers(course, "exam")))
    most = prepare(course, "exam").max_score
    said = command(tmp_path, "simfirst", "check", solved).stdout
    assert f"Total: {most - 2:g} of {most - 2:g} points, and 2 more" in said
    (ann,) = json.loads(command(tmp_path, "simfirst", "grade", "exam", solved, "--json").stdout)
    assert (ann["status"], ann["score"], len(ann["exercises"])) == ("graded", most, 3)


@pytest.mark.parametrize(
    "chapter",
    [pytest.param(c, marks=pytest.mark.slow if n % 5 else ()) for n, c in enumerate(CHAPTERS)],
)
def test_any_question_can_stand_alone_with_the_cells_that_it_needs(tmp_path, chapter):
    course, source = make_course(tmp_path, chapter), read("source", chapter)
    everything = set().union(
        *(syntax.sets(c.source) for c in source.cells if c.cell_type == "code")
    )
    for number, question in enumerate(cells.having(source, "answer", "essay")):
        path, _ = assemble(course, f"q{number}", [f"{chapter}:{cells.name(question)}"])
        known = {"verdict"}
        for cell in nbformat.read(path, as_version=4).cells:
            for sets, reads in syntax.flows(cell.source) if cell.cell_type == "code" else ():
                assert not (reads & everything) - known - sets, (cells.name(question), cell.source)
                known |= sets


def test_nbgraders_example_course_gets_the_scores_of_stock_nbgrader(tmp_path):
    command(tmp_path, "nbgrader", "quickstart", "stock")
    stock = Course.at(tmp_path / "stock")
    command(stock.root, "nbgrader", "generate_assignment", "ps1")
    model = {
        c.metadata.nbgrader.grade_id: c.source
        for path in stock.sources("ps1")
        for c in nbformat.read(path, as_version=4).cells
        if cells.role(c) in ("answer", "essay")
    }
    classes = {
        "hacker": model,
        "bitdiddle": model
        | {
            "squares": "def squares(n):\n    return [i * i for i in range(1, n + 1)]",
            "sum_of_squares": "def sum_of_squares(n):\n    return sum(i * i for i in range(n + 1))",
        },
        "reasoner": {},
    }
    for student, answers in classes.items():
        for name in ("problem1", "problem2")[: 1 + bool(answers)]:
            release = nbformat.read(stock.folder("release", "ps1") / f"{name}.ipynb", as_version=4)
            release.cells += [cells.new("markdown", "It is $n(n+1)/2$.")] * (
                name == "problem1" and student == "hacker"
            )
            written(
                stock.folder("submitted", "ps1", student) / f"{name}.ipynb",
                nbformat.writes(answered(release, answers)),
            )
    ours = Course.at(shutil.copytree(stock.root, tmp_path / "ours"))
    ours.settings.trust_submissions = not sandbox.available()
    command(stock.root, "nbgrader", "autograde", "ps1")
    renamed = ours.folder("submitted", "ps1", "hacker")
    (renamed / "problem1.ipynb").rename(renamed / "Copy of my work.ipynb")
    graded = grade(ours, ours.root / "submitted", "ps1")

    def scores(course):
        with course.gradebook() as book:
            saved = book.assignment_submissions("ps1")
            return {
                (s.student_id, g.name): (g.score, g.needs_manual_grade)
                for s in saved
                for n in s.notebooks
                for g in n.grades
            }

    assert scores(ours) == scores(stock)
    assert [each.record.status for each in graded.values()] == ["graded"] * 3
    assert {s: each.record.score for s, each in graded.items()} == {
        "bitdiddle": 1.5,
        "hacker": 3,
        "reasoner": 0,
    }
    typed = ["part-a,1", "part-b,2", "sum_of_squares_equation,1", "Part D,2", "Part E,4"]
    assert not marks(ours, *(f"hacker,{line}," for line in typed), name="ps1").refused
    assert [(r["total"], r["max_score"]) for r in rows(export(ours, "ps1").grades)][1] == (
        "13",
        "13",
    )


def test_cells_with_made_up_ids_are_paired_by_position_and_a_task_counts(course):
    def add(notebook):
        notebook.cells += [
            new_markdown_cell("### Question 2: constants"),
            flagged(
                new_code_cell("### BEGIN SOLUTION\ntau = 6.28\n### END SOLUTION"),
                "cell-1a",
                solution=True,
            ),
            flagged(new_code_cell("assert tau == 6.28"), "cell-2b", 2, grade=True),
            flagged(
                new_markdown_cell(
                    "Plot it.\n\n=== BEGIN MARK SCHEME ===\nAxes.\n=== END MARK SCHEME ==="
                ),
                "cell-3c",
                3,
                task=True,
                locked=True,
            ),
        ]

    edit_source(course, add, HW)
    release = prepare(course, HW).parts[0].release
    ann = answered(release, {"cell-1a": "tau = 3.14"})
    ann.cells.append(new_code_cell("print('my plot')"))
    grade(course, file(course, ann, "ann.ipynb"))
    bob = grade(course, file(course, release, "bob.ipynb"))["bob"]
    assert bob.record.verdicts["cell-2b"]["state"] == "not attempted"
    marks(course, "ann,cell-2b,1,That is pi.", "ann,cell-3c,3,")
    page = (course.folder("feedback", HW, "ann") / f"{HW}.html").read_text(encoding="utf-8")
    for words in (
        "4 of 15 points",
        "Question 2: constants",
        "tau = 3.14",
        "That is pi.",
        "my plot",
    ):
        assert words in page
    assert "cell-2b" not in page and "Axes" not in page


def test_the_exchange_works_from_release_to_returned_feedback(course, tmp_path):
    exchange = f"""
c.CourseDirectory.course_id = "course"
c.Exchange.root, c.Exchange.cache = {str(tmp_path / "exchange")!r}, {str(tmp_path / "cache")!r}
"""
    (tmp_path / "exchange").mkdir()
    config = course.root / "nbgrader_config.py"
    written(config, config.read_text() + exchange)
    home = written(tmp_path / "home" / "nbgrader_config.py", f"c = get_config(){exchange}").parent
    course = Course.at(course.root)
    command(course.root, "simfirst", "release", HW)
    command(course.root, "nbgrader", "release_assignment", HW)
    command(home, "nbgrader", "fetch_assignment", HW)
    written(home / HW / f"{HW}.ipynb", work(4))
    command(home, "nbgrader", "submit", HW, "--student", "ann")
    command(course.root, "nbgrader", "collect", HW)
    assert grade(course, course.root / "submitted")["ann"].record.status == "graded"
    grade(course, file(course, work(), "bob.ipynb"))  # It did not come through the exchange.
    command(course.root, "nbgrader", "release_feedback", HW)
    command(home, "nbgrader", "fetch_feedback", HW, "--student", "ann")
    (page,) = (home / HW / "feedback").glob("*/*.html")
    assert "4 of 10 points" in page.read_text() and totals(course) == {"ann": "4", "bob": "6"}


def test_the_solutions_have_the_outputs_and_no_hidden_test_or_rubric(tmp_path):
    page = solutions.write(make_course(tmp_path), CHAPTER).read_bytes()
    source = read("source", CHAPTER)
    found = "\n".join(leaks.find({"page.html": page}, {CHAPTER: source}))
    assert "the solution of `ols_se`" in found and "hidden" not in found
    text = page.decode()
    assert "0.0758" in text and "They are not always wider" in text and "<table" in text
    rubric = source.cells[position(source, "why_robust")].source.partition("**Rubric.**")[2]
    assert "reads the table rightly" in rubric
    assert not [w for w in ("Rubric", "reads the table", "SOLUTION", "0.075843") if w in text]
