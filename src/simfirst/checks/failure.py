"""What a failed check knows: what it saw, what kind of failure that is, and what may explain it."""

import re
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from typing import Any

# Draws on the matplotlib axes that it is given. It is called only if the verdict is shown.
Picture = Callable[[Any], None]

# False while only passing or failing matters, so that no time goes on causes.
is_diagnosing = ContextVar("is_diagnosing", default=True)

# The name of a mistake on trial. A result that it explains does not end the check.
on_trial: ContextVar[str | None] = ContextVar("on_trial", default=None)

NOT_RECOGNISED = "The check did not recognise the cause."
FITS_IN_PART = "This known mistake fits one case and not another, so yours may only resemble it: "


class Cause(StrEnum):
    """Why points were lost. Code branches on this, and never on a message."""

    UNDEFINED = "undefined"  # No function has the exercise's name.
    BLANK = "blank"  # The stub is still there.
    BROKEN_CELL = "broken-cell"  # The cell that should define the function could not run.
    RAISED = "raised"
    ABSENT = "absent"  # It raised for want of a library, a file or a network.
    FORM = "form"  # `None`, a wrong type or shape, NaN.
    WRONG = "wrong"
    BANNED = "banned"
    CHANGED_ARGUMENT = "changed-argument"
    LIMIT = "limit"  # Time, memory, disk or processes.
    UNFINISHED = "unfinished"  # The test itself broke.


@dataclass(frozen=True)
class Mistake:
    """The result that a known misconception gives, and what to tell whoever got it.

        Mistake(n * truth, "That is the sum. We want the mean.", credit=1, name="sum-not-mean")

    Reports count by `name`, so it outlives any rewording. Without one, the first words serve.
    """

    value: Any
    diagnosis: str
    credit: float = 0
    _: KW_ONLY
    name: str = ""

    def __post_init__(self) -> None:
        if not self.name:
            words = re.findall(r"[^\W\d_]+", self.diagnosis.lower())
            object.__setattr__(self, "name", "-".join(words[:8]))


def in_setting(setting: str, sentence: str) -> str:
    """ "With 5 rows" and "Your result is 3." make "With 5 rows, your result is 3."."""
    if not setting:
        return sentence
    return f"{setting.rstrip(' ,')}, {re.sub(r'^[A-Z](?=[a-z]*[ ,])', _lower, sentence)}"


def _lower(letter: re.Match[str]) -> str:
    return letter[0].lower()


class NotYet(Exception):
    """Ends a check. `seen` states only what was observed, since it is shown whatever the cause.

        raise NotYet("You call `fit` 3 times for 4 models.", name="model-count")
        raise NotYet("No die shows a six.", diagnosis="The upper end is left out.", name="no-six")
        raise NotYet("Your die shows 0 to 9.", otherwise="Which limits do you draw between?")

    A `diagnosis`, with its `name` and `credit`, stands only if a second world bears it out.
    Otherwise the student gets the questions in `otherwise`. `credit` is added to the parts earned
    so far. `by_chance` marks a failure that bad luck could cause, which counts only if repeated.
    """

    def __init__(
        self,
        seen: str,
        *,
        diagnosis: str = "",
        name: str = "",
        otherwise: str = "",
        credit: float = 0,
        picture: Picture | None = None,
        by_chance: bool = False,
        cause: Cause = Cause.WRONG,
    ) -> None:
        super().__init__(seen)
        self.seen = seen
        self.otherwise = otherwise
        self.credit = 0 if diagnosis else credit
        self.picture = picture
        self.by_chance = by_chance
        self.cause = cause
        # The mistakes that fit what was seen, best first, and the names of those that do not.
        self.suspects = [Mistake(None, diagnosis, credit, name=name)] if diagnosis or name else []
        self.cleared: set[str] = set()
        # False where `seen` says all that there is to say, as for a wrong shape.
        self.needs_a_cause = bool(diagnosis or otherwise and cause is Cause.WRONG)
        self.error = ""  # The exception's class, if the answer raised one.
        self.result: Any = None  # What was judged, by which the failing call is found.
        self.arguments: tuple[Any, ...] = ()  # Those of the call, where it gave no result.
        self.accepts: Callable[[Any], bool] | None = None  # What would have passed in its place.
        self.lead = ""  # Where one small edit mends the answer, if one was found.
        self.illustration: Callable[[], object] | None = None

    def weigh(self, mistakes: Iterable[Mistake], fits: Callable[[Any], bool]) -> "NotYet":
        """Suspect each mistake whose value `fits`, and clear the others."""
        for mistake in mistakes if is_diagnosing.get() else ():
            if fits(mistake.value):
                self.suspects.append(mistake)
            else:
                self.cleared.add(mistake.name)
        self.needs_a_cause |= self.cause is Cause.WRONG
        return self

    def told(self, mistake: Mistake | None = None) -> str:
        """The message, led by the cause if one was established."""
        if mistake is not None:
            parts = [mistake.diagnosis, self.lead, self.seen]
        elif self.lead:
            parts = [self.lead, self.seen]
        else:
            parts = [self.seen, NOT_RECOGNISED if self.needs_a_cause else "", self.otherwise]
        return " ".join(filter(None, parts))
