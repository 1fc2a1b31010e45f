"""The student's commands."""

import contextlib
from pathlib import Path

import typer

from simfirst.cli import terminal
from simfirst.cli.context import course_root
from simfirst.kernels.processes import Processes
from simfirst.student import workspace

app = typer.Typer()


@app.command("open", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def open_in_jupyterlab(context: typer.Context) -> None:
    """Open the course in JupyterLab. Options such as --no-browser are passed on to it."""
    raise typer.Exit(workspace.open_course(course_root(), context.args))


@app.command()
def check(notebook: Path) -> None:
    """Run a notebook's visible checks in a fresh kernel, and print the points."""
    with contextlib.closing(Processes()) as processes:  # It warms up while the judge loads.
        from simfirst.student.selfcheck import check_notebook

        terminal.show_verdicts(*check_notebook(notebook, processes))
