"""What a check says on its way, and the verdict that it ends in."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from simfirst.checks import display
from simfirst.checks.failure import Cause, Mistake, NotYet, Picture

State = Literal["not attempted", "not yet", "right", "recorded"]

MIME_TYPE = "application/vnd.simfirst.verdict+json"


@dataclass(frozen=True)
class Earned:
    """A part of the exercise holds. `what` says so in a sentence."""

    points: float
    what: str


@dataclass(frozen=True)
class Recorded:
    """The answer has the right form. A hidden test judges `value` for the remaining points."""

    value: Any
    drawn: Any = None  # The same figure on rows drawn for this student; see `figure`.


Steps = Iterator[Earned | Recorded]


@dataclass(frozen=True, repr=False)
class Verdict:
    """The last value of a test cell: nbgrader reads its text, and the student its HTML."""

    exercise: str
    state: State
    score: float
    points: float
    message: str = ""
    earned: tuple[str, ...] = ()
    printed: str = ""
    picture: Picture | None = field(default=None, compare=False)
    # What the answer recorded, and in grading the model answer's figure for the drawn rows.
    recorded: Recorded | None = field(default=None, compare=False)
    model: Callable[[], Any] | None = field(default=None, compare=False)
    # Why points were lost, the exception's class if one was raised, and the recognised mistake.
    cause: Cause | None = None
    error: str = ""
    mistake: str | None = None
    # The failing call as code, where no mistake was recognised.
    call: str = ""

    def against(
        self,
        expected: Any,
        *,
        within: float | tuple[float, ...] = 0,
        mistakes: Iterable[Mistake] | Mapping[Any, str] = (),
        otherwise: str = "",
        because: str = "",
    ) -> "Verdict":
        """Judge a recorded value. For hidden tests: no message gives `expected` away.

        `mistakes` are known wrong values, and `otherwise` holds the questions to ask of the rest.
        `because` tells a student who is right what the result means.
        """
        if self.state != "recorded" or self.recorded is None:
            return self
        value, drawn = self.recorded.value, self.recorded.drawn

        def equal(seen: Any, target: Any) -> bool:
            if isinstance(target, str):
                return bool(seen == target)
            return bool(np.all(np.abs(np.subtract(seen, target)) <= within))

        if not equal(value, expected):
            if isinstance(mistakes, Mapping):
                mistakes = [Mistake(*pair) for pair in mistakes.items()]
            failure = NotYet(f"You answered {display.show(value)}.", otherwise=otherwise)
            failure.weigh(mistakes, lambda wrong: equal(value, wrong))
        elif self.model and not equal(drawn, self.model()):
            failure = NotYet(
                "Your result is right for the course's table, but not for other rows of it.",
                otherwise="Is every number in it computed from the argument? If so, a step differs "
                "from the prompt's in a way that the whole table hides: which one?",
            )
        else:
            return replace(self, state="right", score=self.points, message=because)
        mistake = next(iter(failure.suspects), None)
        return replace(
            self,
            state="not yet",
            message=failure.told(mistake),
            cause=Cause.WRONG,
            mistake=mistake.name if mistake else None,
        )

    @property
    def share(self) -> float:
        return self.score / self.points if self.points else 1

    @property
    def headline(self) -> str:
        if self.state == "recorded":
            return f"Recorded: {display.points(self.points - self.score)} decided after hand-in."
        return f"{self.state.capitalize()}: {self.score:g} of {display.points(self.points)}."

    def __repr__(self) -> str:
        # nbgrader pays full marks for any text that `float` cannot parse.
        return repr(float(self.score)).removesuffix(".0")

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The verdict as JSON, which is how it leaves the kernel."""
        return {
            "exercise": self.exercise,
            "state": self.state,
            "score": float(self.score),
            "points": float(self.points),
            "headline": self.headline,
            "message": self.message,
            "cause": self.cause,
            "error": self.error,
            "mistake": self.mistake,
            "call": self.call,
            "earned": list(self.earned),
            "picture": display.png(self.picture) if self.picture else "",
        }

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        page = display.box(self.summary, self.printed)
        return {"text/plain": repr(self), "text/html": page, MIME_TYPE: self.summary}
