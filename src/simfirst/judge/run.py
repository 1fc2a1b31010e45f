"""Runs a notebook to its end, whatever its cells do, and gives each test its verdict."""

import ast
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from simfirst.checks import Cause, Verdict
from simfirst.course import cells, syntax
from simfirst.course.part import CELL_SECONDS, Part
from simfirst.judge import tests
from simfirst.judge.plan import Step, reached_from
from simfirst.kernels import preload
from simfirst.kernels.client import Failed, Kernel, KernelLost
from simfirst.kernels.launcher import Launcher
from simfirst.kernels.watchdog import CLOCK_FACTOR
from simfirst.submissions.findings import Finding, doubt, note, repair

# The whole notebook may compute for as long as this many cells that each run to their limit.
NOTEBOOK_CELLS = 20
MOST_VERSIONS = 4
OUTPUT_BYTES = 200 * 2**20  # Of memory, for all the outputs that wait to be cut down and shown.


@dataclass(frozen=True)
class Trouble:
    """A cell did not do its work, for a reason that may be the grader's."""

    what: str
    cause: Cause
    names: frozenset[str]  # That it would have set; `*` if those are unknown.


@dataclass
class Run:
    steps: list[Step]
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    failures: list[Failed] = field(default_factory=list)
    troubles: list[Trouble] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    # The cell that was graded, where an answer has several versions.
    graded: dict[str, str] = field(default_factory=dict)


def _rank(verdict: Verdict) -> tuple[float, bool, bool]:
    """Of two verdicts with one score, the one that got as far as a result says more."""
    has_result = verdict.cause in (None, Cause.WRONG, Cause.CHANGED_ARGUMENT)
    return verdict.score, has_result, verdict.state != "not attempted"


def replaces(new: Verdict, old: Verdict, part: Part, findings: list[Finding]) -> bool:
    """Whether a second verdict on an exercise takes the place of the first.

    A hidden test judges one answer only, or a notebook could hold a guess for every option.
    """
    if old.cause is Cause.WRONG and cells.HIDDEN_TESTS in part.tests[old.exercise].source:
        if new.score > old.score:
            text = f"`{old.exercise}` fails its hidden test, which another version of it passes."
            findings.append(doubt(text))
        return False
    return _rank(new) > _rank(old)


@dataclass
class Runner:
    part: Part
    launcher: Launcher
    seed: Callable[[str], int]
    files: Mapping[str, bytes]
    cell_seconds: float = CELL_SECONDS

    def run(self, steps: list[Step]) -> Run:
        self._run = Run(steps)
        self._history: list[str] = []
        self._judged_after: dict[str, int] = {}
        self._room = OUTPUT_BYTES
        self._seconds_left = NOTEBOOK_CELLS * self.cell_seconds
        self._deadline = time.monotonic() + CLOCK_FACTOR / 2 * self._seconds_left
        modules = preload.for_code(step.source for step in steps)
        program, is_done = self._program(), False
        while not is_done and self._has_time(0):
            with self.launcher.kernel(self.files, modules) as kernel:
                is_done = self._replay(kernel) and self._carry_on(kernel, program)
                self._seconds_left -= kernel.watchdog.seconds_used
        for name in self.part.tests.keys() - self._run.verdicts.keys():
            message = "The notebook had used all its time before this check was reached."
            self._run.verdicts[name] = tests.nothing(self.part, name, Cause.LIMIT, message)
        return self._run

    def _has_time(self, used: float) -> bool:
        return used < self._seconds_left and time.monotonic() < self._deadline

    def _program(self) -> Iterator[Step]:
        """The steps, and then a second look at what lost points.

        Cells are often run out of order, so a helper or a mended answer can stand below its check.
        """
        yield from self._run.steps
        lost = [name for name, verdict in self._run.verdicts.items() if verdict.cause]
        lost = [name for name in self.part.functions if name in lost]
        for name in lost:  # As the notebook ends, before any earlier version is put back.
            yield from self._after_later_code(name)
        for name in lost:
            yield from self._after_later_code(name)
            yield from self._earlier_versions(name, self._versions(name))

    def _after_later_code(self, name: str) -> Iterator[Step]:
        first = self._run.verdicts[name]
        later = set().union(*map(syntax.sets, self._history[self._judged_after[name] :]))
        if first.cause and later & {"*", *reached_from([name], self._run.steps)}:
            yield Step(test=name)
            if self._run.verdicts[name] is not first:
                self._run.graded[name] = "".join(cell for _, cell in self._versions(name)[-1:])
                text = f"`{name}` was checked after later code that it needs."
                self._run.findings.append(repair(text))

    def _versions(self, name: str) -> list[tuple[str, str]]:
        """Each distinct definition, with its cell, in the order of the notebook."""
        found: dict[str, str] = {}
        for step in self._run.steps:
            for statement in syntax.statements(step.source):
                is_stub = isinstance(getattr(statement, "body", [None])[-1], ast.Raise)
                if getattr(statement, "name", None) == name and not is_stub:
                    found.pop(code := ast.unparse(statement), None)
                    found[code] = step.source
        return list(found.items())

    def _earlier_versions(self, name: str, versions: list[tuple[str, str]]) -> Iterator[Step]:
        if len(versions) < 2:
            return
        best = versions[-1][0]
        for code, cell in reversed(versions[-MOST_VERSIONS:-1]):
            if not (before := self._run.verdicts[name]).cause:
                break
            yield from (Step(code), Step(test=name))
            if self._run.verdicts[name] is not before:
                best, self._run.graded[name] = code, cell
                self._run.findings.append(repair(f"Of several versions, the best `{name}` counts."))
        yield Step(best)  # A later answer may call it.
        if len(versions) > MOST_VERSIONS:
            text = f"`{name}` has {len(versions)} versions, and not all were tried."
            self._run.findings.append(doubt(text, [name]))

    def _replay(self, kernel: Kernel) -> bool:
        """Bring a new kernel to where the last one was lost. False if it is lost too."""
        for position, source in enumerate(self._history):
            try:
                kernel.watchdog.allow(self.cell_seconds)
                kernel.execute(source)
            except KernelLost as lost:
                reduced = self._give_up(source, lost)
                self._history[position] = "" if reduced == source else reduced
                return False
        return True

    def _carry_on(self, kernel: Kernel, program: Iterator[Step]) -> bool:
        """False if the kernel is lost before the end."""
        for step in program:
            if not self._has_time(kernel.watchdog.seconds_used):
                break
            kernel.watchdog.allow(self.cell_seconds)
            if not (self._test(kernel, step.test) if step.test else self._cell(kernel, step)):
                return False
        return True

    def _test(self, kernel: Kernel, name: str) -> bool:
        is_alive = True
        try:
            verdict = tests.verdict_of(self.part, name, kernel, self.seed(name))
        except KernelLost as lost:
            message = (
                f"While it was being checked, your code {lost.reason}. Is there a loop that never "
                "ends, or an array that is far too large?"
            )
            verdict, is_alive = tests.nothing(self.part, name, lost.cause, message), False
        first = self._run.verdicts.get(name)
        if first is None or replaces(verdict, first, self.part, self._run.findings):
            self._run.verdicts[name] = verdict
        self._judged_after[name] = len(self._history)
        return is_alive

    def _cell(self, kernel: Kernel, step: Step) -> bool:
        try:
            done = kernel.execute(step.source)
        except KernelLost as lost:
            self._history.append(self._give_up(step.source, lost))
            outputs, is_alive = [{"text": f"This cell {lost.reason}."}], False
        else:
            self._history.append(step.source)
            outputs, is_alive = done.outputs, True
            self._run.failures += done.failures
            for failed in done.failures:
                if (raised := failed.raised).cause != Cause.RAISED:
                    what = f"a cell raised {raised.error}: {raised.text[:100]}"
                    names = failed.names & syntax.sets(step.source)
                    self._run.troubles.append(Trouble(what, Cause(raised.cause), names))
        self._room -= kernel.watchdog.traffic
        if step.cell is not None and self._room > 0:
            step.cell["outputs"] = outputs
        return is_alive

    def _give_up(self, source: str, lost: KernelLost) -> str:
        """Returns the part of the cell that can safely be run again."""
        first_line = source.strip().partition("\n")[0][:60]
        what = f"cell that starts `{first_line}` {lost.reason}"
        self._run.findings.append(note(f"The {what}."))
        self._run.troubles.append(Trouble(f"the {what}", lost.cause, syntax.sets(source)))
        return syntax.definitions(source)
