"""The author's commands."""

from typing import Annotated

import typer

from simfirst.cli import terminal
from simfirst.cli.context import open_course

app = typer.Typer()


@app.command()
def release(
    names: Annotated[list[str] | None, typer.Argument(metavar="[ASSIGNMENT]...")] = None,
) -> None:
    """Make the students' copies in release/ from source/, for these assignments or for all."""
    course = open_course()
    from simfirst.grading.release import release

    for name in [course.assignment(given) for given in names or course.assignments]:
        terminal.say(f"Released {release(course, name).relative_to(course.root)}")
        for draft in sorted(
            {*course.folder("source", name).glob("*.ipynb")} - {*course.sources(name)}
        ):
            terminal.say(
                f"Left out {draft.name}, as a draft. Give it ids of its own to include it."
            )


@app.command()
def assemble(
    name: Annotated[str, typer.Argument(help="Such as midterm.")],
    exercises: Annotated[
        list[str], typer.Argument(metavar="CHAPTER:EXERCISE...", help="Such as 03:ols.")
    ],
) -> None:
    """Make a homework, an exam or a make-up in source/, from any chapters' exercises."""
    course = open_course()
    from simfirst.course import assemble

    path, added = assemble.assemble(course, name, exercises)
    if added:
        terminal.say(f"Added {', '.join(added)}, which a written answer discusses.")
    terminal.say(
        f"Wrote {path.relative_to(course.root)}. Read it, then run `simfirst release {name}`."
    )
