"""From a rebuilt notebook to its verdicts and findings. Every interface comes through here."""

from dataclasses import dataclass

from nbformat import NotebookNode

from simfirst.checks import Cause, Verdict, display
from simfirst.course import cells, syntax
from simfirst.judge import conduct, plan
from simfirst.judge.doubts import doubts
from simfirst.judge.run import Run, Runner, replaces
from simfirst.submissions.findings import Finding, repair, that_count
from simfirst.submissions.rebuild import Rebuilt


@dataclass(frozen=True)
class Scored:
    """`met_a_limit` says that another run might give another result."""

    verdicts: dict[str, Verdict]
    findings: list[Finding]
    met_a_limit: bool


def _as_written(rebuilt: Rebuilt, runner: Runner) -> list[plan.Step]:
    steps = [plan.Step(source, test) for source, test in rebuilt.as_written]
    present = {step.test for step in steps}
    return steps + [plan.Step(test=name) for name in runner.part.tests if name not in present]


def _may_differ(
    run: Run, whole: list[plan.Step], written: list[plan.Step], rebuilt: Rebuilt
) -> bool:
    """Whether the notebook, run exactly as it was handed in, could earn more."""

    def program(steps: list[plan.Step]) -> list[object]:
        return [s.test or syntax.meaning(s.source) for s in steps if s.test or s.source.strip()]

    errors = [*(f.raised.error for f in run.failures), *(v.error for v in run.verdicts.values())]
    saw_more = any(
        seen.share > run.verdicts[name].share + 1e-6
        for name, seen in rebuilt.saved_verdicts.items()
    )
    was_shortened = len(run.steps) < len(whole)
    was_rearranged = bool(rebuilt.findings) and program(whole) != program(written)
    return was_rearranged or (was_shortened and (saw_more or "NameError" in errors))


def score(rebuilt: Rebuilt, runner: Runner) -> Scored:
    """Leaves the notebook with the outputs of the cells that ran, and of its tests."""
    part = runner.part
    whole, written = plan.steps_of(rebuilt.notebook), _as_written(rebuilt, runner)
    run = runner.run(plan.without_demonstrations(whole, part))
    runs = dict.fromkeys(part.tests, run)
    findings = [*rebuilt.findings, *run.findings]
    # A limit is met again in the same way, at the same cost, and is a doubt already.
    open_ones = [name for name, v in run.verdicts.items() if v.cause not in (None, Cause.LIMIT)]
    if open_ones and _may_differ(run, whole, written, rebuilt):
        second = runner.run(written)
        for name in open_ones:
            old, new = run.verdicts[name], second.verdicts[name]
            if replaces(new, old, part, findings):
                runs[name] = second
                if new.score > old.score:
                    findings.append(repair(f"`{name}` was graded with the cells as written."))

    verdicts = {name: each.verdicts[name] for name, each in runs.items()}
    for name, verdict in verdicts.items():
        findings += doubts(verdict, runs[name], rebuilt, part.subjects(name))
        findings += conduct.unseen_bans(verdict, runs[name].steps, part)
        if graded := runs[name].graded.get(name):
            rebuilt.answers[name] = graded
    given = {cell.source for cell in part.master.cells}
    scripts = [c.decode(errors="replace") for n, c in rebuilt.files.items() if n.endswith(".py")]
    findings += conduct.reaching([*(s.source for s in written if s.source not in given), *scripts])

    for cell in cells.having(rebuilt.notebook, "test"):
        summary = verdicts[cells.exercise(cell)].summary
        data = {"text/plain": str(summary["score"]), "text/html": display.box(summary)}
        result = NotebookNode(output_type="execute_result", execution_count=None, metadata={})
        cell.outputs = [NotebookNode(result, data=NotebookNode(data))]
    lost = [name for name, verdict in verdicts.items() if verdict.cause]
    causes = [*(v.cause for v in verdicts.values()), *(t.cause for t in run.troubles if lost)]
    return Scored(verdicts, that_count(findings, lost), Cause.LIMIT in causes)
