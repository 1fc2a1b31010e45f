"""The instructor's commands."""

import contextlib
import importlib.util
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from simfirst.cli import terminal
from simfirst.cli.context import open_course
from simfirst.errors import CourseError
from simfirst.kernels.processes import Processes

if TYPE_CHECKING:
    from simfirst.course.folder import Course

app = typer.Typer()

Chapter = Annotated[str, typer.Argument(help="Such as 03-least-squares, or just 03.")]
Roster = Annotated[Path | None, typer.Option(help="The class list or the LMS's gradebook, as CSV.")]


def _grade(course: "Course", chapter: str, path: Path, as_json: bool, **options: Any) -> None:
    from simfirst.grading import batch

    with terminal.progress_bar("Grading") as progress:
        assignment, graded = batch.grade(course, chapter, path, progress=progress, **options)
    if as_json:
        print(json.dumps([s.record.report(assignment.max_score, s.late) for s in graded], indent=1))
    else:
        terminal.show_class(graded, assignment.max_score)


def _export(course: "Course", chapter: str, *options: Any) -> None:
    from simfirst.grading.export import export

    exported = export(course, chapter, *options)
    terminal.show_held_back(exported.standings)
    for remark in exported.remarks:
        terminal.say(remark)
    terminal.say(f"Grades: {exported.grades}")
    terminal.say(f"Feedback to upload: {exported.feedback}")
    _say_pages(course, chapter)


def _say_pages(course: "Course", chapter: str) -> None:
    from simfirst.reports import class_report, feedback

    terminal.say(f"Class report: {class_report.path(course, chapter)}")
    terminal.say(f"Feedback: {feedback.path(course, chapter, '<student>')}")


@app.command()
def grade(
    chapter: Chapter,
    path: Annotated[
        Path, typer.Argument(help="An LMS's zip, a notebook, or a folder of students.")
    ],
    roster: Roster = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Run unchanged work again.")] = False,
    trust_submissions: Annotated[
        bool, typer.Option("--trust-submissions", help="Run students' code without isolation.")
    ] = False,
) -> None:
    """Grade what students handed in, and write their feedback."""
    with contextlib.closing(Processes()) as processes:  # It warms up while nbgrader loads.
        course = open_course()
        course.settings.trust_submissions |= trust_submissions
        name = course.chapter(chapter)
        _grade(course, name, path, as_json, roster=roster, force=force, processes=processes)
    if not as_json:
        _say_pages(course, name)


@app.command()
def export(
    chapter: Chapter,
    format: Annotated[
        str, typer.Option(help="csv, canvas, moodle, blackboard or brightspace.")
    ] = "csv",
    roster: Roster = None,
    column: Annotated[str, typer.Option(help="The title of the LMS's column to fill.")] = "",
) -> None:
    """Write the grades, and refresh the feedback with the marker's points and comments."""
    course = open_course()
    _export(course, course.chapter(chapter), format.lower(), roster, column)


@app.command()
def publish(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    url: Annotated[str, typer.Option(help="The git repository that you will push it to.")] = "",
    chapters: Annotated[str, typer.Option(help="Only these, such as 00-05,07.")] = "",
) -> None:
    """Write the student edition, with its wheel and its web site."""
    course = open_course()
    if importlib.util.find_spec("myst_nb") is None:
        raise CourseError('This command needs Sphinx; install it with `pip install ".[publish]"`.')
    from simfirst.publishing import edition
    from simfirst.publishing.address import Address

    address = Address.parse(url) if url else None
    chosen = edition.choose_chapters(course, chapters)
    with terminal.busy(f"Building {len(chosen)} chapter(s)"):
        names = edition.publish(course, folder, chosen, address)
    terminal.say(f"Student edition: {folder}")
    terminal.say(f"Web site: {folder / edition.SITE / 'index.html'}")
    terminal.say(f"Wheel: {folder / next(name for name in names if name.endswith('.whl'))}")
    if address and not address.is_on_github:
        terminal.say("Colab opens notebooks from GitHub alone, so students will upload theirs.")


@app.command()
def demo() -> None:
    """Grade a simulated class, in a folder of its own."""
    real = open_course()
    from simfirst.grading.demo import simulate_class
    from simfirst.kernels import sandbox

    course, chapter, handed_in = simulate_class(real)
    course.settings.trust_submissions = not sandbox.available()  # The code is our own.
    terminal.say(f"A simulated class has handed in {chapter}, in {handed_in}")
    _grade(course, chapter, handed_in, as_json=False)
    _export(course, chapter)
