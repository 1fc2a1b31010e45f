"""The author's commands."""

from typing import Annotated

import typer

from simfirst.cli import terminal
from simfirst.cli.context import open_course

app = typer.Typer()


@app.command()
def release(chapters: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Make the students' copies in release/ from source/, for these chapters or for all."""
    course = open_course()
    from simfirst.grading.release import release

    names = [course.chapter(given) for given in chapters or course.chapters]
    with course.locked():
        for name in names:
            terminal.say(f"Released {release(course, name).relative_to(course.root)}")
