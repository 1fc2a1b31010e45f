"""What the commands print. Students' text goes in as `Text`, so it is never read as markup."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:  # It needs nbgrader, which a student may not have.
    from simfirst.gradebook.standing import Standing

_STYLES = {"right": "green", "not yet": "yellow", "repaired": "cyan", "attention": "bold red"}


def _text(value: str, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", value), style)


def say(message: str, *, stderr: bool = False) -> None:
    Console(stderr=stderr, soft_wrap=True).print(_text(message))


def busy(label: str) -> AbstractContextManager[Any]:
    return Console(stderr=True).status(label)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True))

    def advance(done: int, total: int) -> None:
        if not bar.tasks:  # Started late, so that an early refusal stands alone.
            bar.start()
            bar.add_task("")
        bar.update(bar.task_ids[0], completed=done, total=total)

    try:
        yield advance
    finally:
        if bar.tasks:
            bar.stop()


def show_class(graded: "list[Standing]", max_score: float) -> None:
    table = Table("Student", "Status", f"Of {max_score:g}", "Notes", box=None, pad_edge=False)
    table.columns[0].overflow = "fold"
    table.columns[2].justify = "right"
    for student in graded:
        record = student.record
        lost = [name for name, v in record.verdicts.items() if v["score"] < v["points"]]
        summary = [f"Lost points on {', '.join(lost)}."] if lost and record.score else []
        summary += [f"Handed in {student.late}."] if student.late else []
        table.add_row(
            _text(record.who),
            _text(record.status, _STYLES.get(record.status, "")),
            "" if record.score is None else f"{record.score:g}",
            _text(" ".join(record.notes + summary)),
        )
    Console().print(table)


def show_held_back(standings: "list[Standing]") -> None:
    for reason in dict.fromkeys(s.hold for s in standings if s.hold):
        names = [s.record.who for s in standings if s.hold is reason]
        listed = "; ".join(names[:5]) + ("; ..." if len(names) > 5 else "")
        say(f"Total left blank for {len(names)} ({reason}): {listed}")


def show_verdicts(verdicts: list[dict[str, Any]], notes: list[str]) -> None:
    table = Table(box=None, pad_edge=False, show_header=False)
    for verdict in verdicts:
        headline = _text(verdict["headline"], _STYLES.get(verdict["state"], ""))
        table.add_row(verdict["exercise"], headline + _text(f" {verdict['message']}"))
    Console().print(table)
    for note in notes:
        say(note)
    hidden = sum(v["points"] - v["score"] for v in verdicts if v["state"] == "recorded")
    total = sum(verdict["score"] for verdict in verdicts)
    visible = sum(verdict["points"] for verdict in verdicts) - hidden
    later = f", and {hidden:g} more decided after hand-in" if hidden else ""
    say(f"Total: {total:g} of {visible:g} points{later}.")
