"""Lays a graded submission out in nbgrader's folders, for its commands and the formgrader."""

import errno
import shutil

from nbformat import NotebookNode

from simfirst.course import cells
from simfirst.files import write_notebook, write_whole
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.records import Record
from simfirst.lms import download
from simfirst.submissions.files import TIMESTAMP, File
from simfirst.submissions.intake import Chosen

_BAD_NAMES = (errno.ENAMETOOLONG, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.EINVAL)


def _contents(files: list[File]) -> set[bytes]:
    return {file.content for file in files}


def write_submitted(binder: Binder, record: Record, chosen: Chosen | None) -> None:
    """A folder that holds this very attempt, or anything that is no attempt's, is left alone."""
    ledger, name = binder.ledger, binder.assignment.name
    attempt = ledger[record.attempt]
    folder = binder.course.folder("submitted", name, record.student)
    present = download.in_submitted(folder, record.student).files()
    own = ledger.files([attempt]) if present or not chosen else []
    is_the_original = attempt.source == "submitted" and _contents(present) == _contents(own)
    if present and (
        is_the_original or not ledger.holds(present, binder.ever(record.student), name)
    ):
        return
    wanted = {file.path.name: file.content for file in own if not (chosen or file.refusal)}
    for part, copy in chosen.copies.items() if chosen else ():
        # nbgrader would take any other notebook for a part of the assignment.
        wanted |= {path: c for path, c in copy.rebuilt.files.items() if not path.endswith(".ipynb")}
        wanted[f"{part}.ipynb"] = copy.file.content
    stamps = attempt.stamps | {TIMESTAMP: attempt.timestamp}
    shutil.rmtree(folder, ignore_errors=True)
    wanted |= {name: text.encode() for name, text in stamps.items() if text}
    for path, content in wanted.items():
        try:
            write_whole(folder / path, content)
        except OSError as error:
            if error.errno not in _BAD_NAMES:  # Such a file is still with its attempt.
                raise


def write_autograded(binder: Binder, record: Record, notebooks: dict[str, NotebookNode]) -> None:
    """What could not be graded has the blank notebook, so that it can be marked all the same."""
    folder = binder.course.folder("autograded", binder.assignment.name, record.student)
    for part in binder.assignment.parts:
        if not (notebook := notebooks.get(part.name)):
            text = (
                f"**This notebook was not graded.** Why:\n\n{cells.fenced(' '.join(record.notes))}"
            )
            ids = {"id": "not-graded"} if part.master.nbformat_minor >= 5 else {}
            notebook = NotebookNode(
                part.master, cells=[cells.new("markdown", text, **ids), *part.master.cells]
            )
        write_notebook(folder / f"{part.name}.ipynb", notebook)
    for name, text in binder.stamps(record.student).items():
        write_whole(folder / name, text)
