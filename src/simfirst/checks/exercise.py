"""From a student's function to a verdict, in which a cause is named only once it is established."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from numpy.random import Generator

from simfirst.checks.answer import Answer, Void
from simfirst.checks.banned import Routine
from simfirst.checks.edits import unedited
from simfirst.checks.failure import FITS_IN_PART, Cause, Mistake, NotYet, on_trial
from simfirst.checks.host import Found, Host
from simfirst.checks.integers import expect_same_for_integers
from simfirst.checks.near_miss import near_miss
from simfirst.checks.plain import Handle
from simfirst.checks.values import describe
from simfirst.checks.verdict import Recorded, State, Steps, Verdict
from simfirst.checks.worlds import HOME_SEED, World

Check = Callable[[Answer, Generator], Steps]

MOST_DRAWS = 3


@dataclass(eq=False)
class _Attempt:
    """One run of a check in one world. `verdict` holds the parts that were earned."""

    world: World
    answer: Answer
    verdict: Verdict
    failure: NotYet | None = None
    call: str = ""
    suspects: dict[str, Mistake] = field(default_factory=dict)

    @property
    def cleared(self) -> set[str]:
        return self.failure.cleared - self.suspects.keys() if self.failure else set()

    @property
    def is_right(self) -> bool:
        is_sound = self.failure is None and not self.answer.changed_argument
        return is_sound and self.verdict.state == "right"


def _support(attempts: list[_Attempt]) -> Counter[str]:
    """In how many worlds each mistake fits, unless one of them rules it out."""
    cleared = {name for attempt in attempts for name in attempt.cleared}
    return Counter(name for attempt in attempts for name in attempt.suspects if name not in cleared)


def _illustrate(failure: NotYet) -> None:
    try:
        if failure.illustration and failure.cause is Cause.WRONG:
            failure.illustration()
    except NotYet as finding:
        if finding.by_chance:  # Anything else is a second fault, which would bury the first.
            failure.seen += f" {finding.seen}"
            failure.picture = finding.picture or failure.picture


@dataclass(frozen=True)
class Exercise:
    """`points` is what the check's parts add up to. A test cell scales that to its own points."""

    name: str
    points: float
    banned: Sequence[Routine]
    steps: Check
    integers: Sequence[int] = ()

    def judge(
        self, host: Host, seed: int = HOME_SEED, others: Sequence[str] = (), search: float = 0
    ) -> Verdict:
        """The verdict on the function that `host` has under this exercise's name.

        Up to `search` seconds go on finding the line at fault.
        """
        try:
            found = host.open(self.name, list(others))
            verdict = self._judge(host, found, seed, search)
        finally:
            printed = host.close()
        # An older version in a live kernel's memory may no longer be in the notebook.
        if found.broken and (verdict.cause or found.is_live):
            message = f"Your answer cell could not run: {found.broken}."
            verdict = self._nothing(Cause.BROKEN_CELL, message)
        is_shown = verdict.state == "not yet" and seed == HOME_SEED
        return replace(verdict, printed=printed) if is_shown else verdict

    def _nothing(self, cause: Cause, message: str) -> Verdict:
        state: State = "not attempted" if cause in (Cause.UNDEFINED, Cause.BLANK) else "not yet"
        return Verdict(self.name, state, 0, self.points, message, cause=cause)

    def _judge(self, host: Host, found: Found, seed: int, search: float) -> Verdict:
        if found.value is None:
            message = f"There is no function called `{self.name}` yet. Run its cell, then this one."
            return self._nothing(Cause.UNDEFINED, message)
        if not (isinstance(found.value, Handle) and "function" in found.value.kinds):
            message = f"`{self.name}` is {describe(found.value)}; it should be a function."
            return self._nothing(Cause.FORM, message)
        try:
            verdict, has_raised = self._examine(host, found, seed, search)
            # Only now, since an answer may really mean its `iter = 1000`, or statsmodels' `ols`.
            if verdict.cause and has_raised and host.restore_tools():
                again, has_raised = self._examine(host, found, seed, search)
                return verdict if has_raised and again.score <= verdict.score else again
        except Void as void:
            return self._nothing(void.cause, void.message)
        return verdict

    def _attempt(self, host: Host, found: Found, world: World) -> _Attempt:
        host.seed(world.entropy("globals"))
        answer = Answer(self.name, host, found, self.banned, world)
        verdict = Verdict(self.name, "right", 0, self.points)
        try:
            for step in self.steps(answer, answer.rng):
                if isinstance(step, Recorded):
                    message = "The form is right. This cell checks only the form, not the value."
                    verdict = replace(verdict, state="recorded", recorded=step, message=message)
                else:
                    earned = (*verdict.earned, step.what)
                    verdict = replace(verdict, score=verdict.score + step.points, earned=earned)
            if self.integers and not answer.changed_argument:
                expect_same_for_integers(answer, self.integers)
        except NotYet as failure:
            attempt = _Attempt(world, answer, verdict, failure)
            for suspect in failure.suspects:
                attempt.suspects.setdefault(suspect.name, suspect)
            return attempt
        return _Attempt(world, answer, verdict)

    def _is_refuted(self, host: Host, found: Found, attempt: _Attempt, mistake: Mistake) -> bool:
        """Whether a later case tells the answer from the mistake, as a small first one may not."""
        token = on_trial.set(mistake.name)
        try:
            copy = attempt.answer.ask(unedited, found.value)
            again = copy and self._attempt(host, replace(found, value=copy), attempt.world)
        except Exception:  # The rest of a check may count on the results that it let through.
            return False
        finally:
            on_trial.reset(token)
        return bool(again and mistake.name in again.cleared)

    def _examine(self, host: Host, found: Found, seed: int, search: float) -> tuple[Verdict, bool]:
        """The verdict, and whether the answer raised an exception on the way to it."""

        def draw() -> None:
            attempts.append(self._attempt(host, found, World(seed, self.name, len(attempts))))

        attempts: list[_Attempt] = []
        start = time.monotonic()
        draw()
        shown, is_quick = attempts[0], time.monotonic() - start < search / 5
        if shown.failure and shown.failure.by_chance:
            draw()
            if not attempts[1].failure or attempts[1].verdict.score > shown.verdict.score:
                shown = attempts[1]
        while shown.failure and len(attempts) < MOST_DRAWS:
            if max(_support(attempts).values(), default=0) != 1:
                break
            draw()
        has_raised = any(attempt.answer.has_raised for attempt in attempts)
        support = _support(attempts)
        established = (
            (attempt, mistake)
            for attempt in ((shown, *attempts) if shown.failure else ())
            for name, mistake in attempt.suspects.items()
            if support[name] > 1 and attempt.verdict.score == shown.verdict.score
        )
        shown, mistake = next(established, (shown, None))
        failure = shown.failure
        if failure and not mistake:
            shown.call = shown.answer.failing_call(failure)
        search *= is_quick
        if search and mistake and mistake.value is not None:
            doubt = FITS_IN_PART * self._is_refuted(host, found, shown, mistake)
            mistake = replace(mistake, diagnosis=doubt + mistake.diagnosis)
        if mistake:  # It says what, not where. The line is worth a short wait, but only at home.
            search = search / 2 if seed == HOME_SEED else 0
        if search and failure and failure.cause in (Cause.WRONG, Cause.FORM):

            def passes(function: Handle) -> bool:
                """In the world in which the answer failed, and in a new one."""
                edited = replace(found, value=function)
                worlds = (shown.world, World(seed, self.name, MOST_DRAWS))
                return all(self._attempt(host, edited, world).is_right for world in worlds)

            failure.lead = near_miss(shown.answer, failure, passes, search)
        return _concluded(shown, mistake), has_raised


def _concluded(attempt: _Attempt, mistake: Mistake | None) -> Verdict:
    verdict, failure, answer = attempt.verdict, attempt.failure, attempt.answer
    if failure:
        _illustrate(failure)
        verdict = replace(
            verdict,
            state="not yet",
            score=verdict.score + (mistake and mistake.credit or failure.credit),
            message=failure.told(mistake),
            picture=failure.picture,
            cause=failure.cause,
            error=failure.error,
            mistake=mistake.name if mistake else None,
            call="" if mistake else attempt.call,
        )
    # A table given to a hidden exercise is scratch paper: only the figure is asked for.
    if not answer.changed_argument or verdict.state == "recorded":
        return verdict
    message = (
        f"{verdict.message} Your function changes its argument `{answer.changed_argument}`, so the "
        "caller's data is not the same afterwards. `-=`, `shuffle`, `sort` and assigning to an "
        "element or a column all work in place: work on a copy."
    )
    return replace(
        verdict,
        state="not yet",
        score=min(verdict.score, verdict.points - 0.5),
        message=message.strip(),
        cause=verdict.cause or Cause.CHANGED_ARGUMENT,
        mistake=verdict.mistake if failure else "changes-argument",
    )
