"""A chapter's exercises, and the `check` that its test cells call."""

import importlib
import pkgutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from simfirst import frameworks
from simfirst.checks.banned import Routine
from simfirst.checks.exercise import Check, Exercise
from simfirst.checks.host import Host, Notebook
from simfirst.checks.verdict import Verdict
from simfirst.checks.worlds import HOME_SEED


@dataclass(frozen=True)
class Sitting:
    """Where `check` finds its worlds, the answers and the model answers. At home, the defaults."""

    seed: int = HOME_SEED
    host: Host | None = None
    model: Callable[[str], Host] | None = None


_AT_HOME = Sitting()
_sitting = ContextVar("sitting", default=_AT_HOME)


@contextmanager
def during(sitting: Sitting) -> Iterator[None]:
    token = _sitting.set(sitting)
    try:
        yield
    finally:
        _sitting.reset(token)


class Chapter:
    """Collects a chapter's checks. A chapter's `__init__.py` holds

        chapter = Chapter(__name__)
        check = chapter.check

    and each module beside it adds checks with `@chapter.exercise(...)`. They load on first use.
    """

    def __init__(self, package: str = "") -> None:
        self._package = package
        self._exercises: dict[str, Exercise] = {}

    @property
    def exercises(self) -> dict[str, Exercise]:
        if self._package:
            with frameworks.silenced():
                folders = getattr(sys.modules[self._package], "__path__", [])
                for module in pkgutil.iter_modules(folders):
                    importlib.import_module(f"{self._package}.{module.name}")
            self._package = ""
        return self._exercises

    def exercise(self, points: float, banned: Sequence[Routine] = ()) -> Callable[[Check], Check]:
        """Register `check_<name>` as the check of the function `<name>`.

        `points` is what its parts add up to. `banned` holds the routines that would do the step
        which the exercise is about.
        """

        def register(steps: Check) -> Check:
            name = steps.__name__.removeprefix("check_")
            self._exercises[name] = Exercise(name, points, banned, steps)
            return steps

        return register

    def check(self, name: str, points: float | None = None) -> Verdict:
        """Judge the calling notebook's function `name`, on a scale from 0 to `points`."""
        sitting, exercise = _sitting.get(), self.exercises[name]
        host = sitting.host or Notebook(sys._getframe(1).f_globals)
        verdict = exercise.judge(host, sitting.seed, list(self.exercises))
        if sitting.model and verdict.recorded and verdict.recorded.drawn is not None:
            model = exercise.judge(sitting.model(name), sitting.seed)
            if model.recorded is None:
                raise RuntimeError(f"The model answer of `{name}` fails: {model.message}")
            verdict = replace(verdict, model=model.recorded)
        points = verdict.points if points is None else points
        score = points if verdict.state == "right" else verdict.score / verdict.points * points
        return replace(verdict, score=round(score, 6), points=points)
