"""A chapter's exercises, and the `check` that its test cells call."""

import functools
import importlib
import pkgutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from simfirst import frameworks
from simfirst.checks.banned import Routine
from simfirst.checks.exercise import Check, Exercise
from simfirst.checks.figures import drawn_rows_only
from simfirst.checks.host import Host, Notebook
from simfirst.checks.near_miss import SECONDS_AT_HOME
from simfirst.checks.verdict import Verdict
from simfirst.checks.worlds import HOME_SEED


@dataclass(frozen=True)
class Sitting:
    """Where `check` finds its worlds, the answers and the model answers. At home, the defaults."""

    seed: int = HOME_SEED
    host: Host | None = None
    model: Callable[[str], Host] | None = None
    search: float = SECONDS_AT_HOME


_AT_HOME = Sitting()
_sitting = ContextVar("sitting", default=_AT_HOME)


@contextmanager
def during(sitting: Sitting) -> Iterator[None]:
    token = _sitting.set(sitting)
    try:
        yield
    finally:
        _sitting.reset(token)


def _model_figure(exercise: Exercise, host: Host, seed: int) -> Any:
    with drawn_rows_only():
        verdict = exercise.judge(host, seed)
    if verdict.recorded is None:
        raise RuntimeError(f"The model answer of `{exercise.name}` fails: {verdict.message}")
    return verdict.recorded.drawn


class Chapter:
    """Collects a chapter's checks. A chapter's `__init__.py` holds

        chapter = Chapter(__name__)
        check = chapter.check

    and each module beside it adds checks with `@chapter.exercise(...)`. They load on first use.
    """

    def __init__(self, package: str = "") -> None:
        self._package = package
        self._exercises: dict[str, Exercise] = {}

    @staticmethod
    def load(package: str) -> None:
        with frameworks.silenced():
            for module in pkgutil.iter_modules(getattr(sys.modules[package], "__path__", [])):
                importlib.import_module(f"{package}.{module.name}")

    @property
    def exercises(self) -> dict[str, Exercise]:
        if self._package:
            self.load(self._package)
            self._package = ""
        return self._exercises

    def exercise(
        self, points: float, banned: Sequence[Routine] = (), integers: Sequence[int] = ()
    ) -> Callable[[Check], Check]:
        """Register `check_<name>` as the check of the function `<name>`.

        `points` is what its parts add up to. `banned` holds the routines that would do the step
        which the exercise is about. `integers` holds the places, from 0, of the arguments that are
        arrays of data which may hold integers.
        """

        def register(steps: Check) -> Check:
            name = steps.__name__.removeprefix("check_")
            self._exercises[name] = Exercise(name, points, banned, steps, integers)
            return steps

        return register

    def check(self, name: str, points: float | None = None) -> Verdict:
        """Judge the calling notebook's function `name`, on a scale from 0 to `points`."""
        sitting, exercise = _sitting.get(), self.exercises[name]
        host = sitting.host or Notebook(sys._getframe(1).f_globals)
        verdict = exercise.judge(host, sitting.seed, list(self.exercises), sitting.search)
        if sitting.model and verdict.recorded and verdict.recorded.drawn is not None:
            model = functools.partial(_model_figure, exercise, sitting.model(name), sitting.seed)
            verdict = replace(verdict, model=model)
        points = verdict.points if points is None else points
        score = points if verdict.state == "right" else verdict.score / verdict.points * points
        return replace(verdict, score=round(score, 6), points=points)
