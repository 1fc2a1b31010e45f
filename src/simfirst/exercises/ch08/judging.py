"""What the chapter's checks share: the planted truth, its rivals, and the control experiments."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Mistake,
    as_number,
    as_parts,
    case,
    diagnosed,
    expect_close,
    expect_mean,
    histogram,
    illustrated_by,
    passes,
)
from simfirst.exercises.ch08.trials import ALWAYS, NEVER, Design, Trial, mirrored

TOLERANCE = 1e-4
ROWS = 1000  # In each simulated trial.


@dataclass(frozen=True)
class Task:
    """What an exercise is given and must find. `mistakes` gets a trial, its truth and a result."""

    columns: str  # The trial's attributes, one letter for each argument.
    names: tuple[str, ...]  # Of the result's parts. `truth` may be for the first of them only.
    truth: Callable[[Trial], Any]
    mistakes: Callable[[Trial, Array, Array], Iterable[Mistake]]
    otherwise: str
    landmarks: Callable[[Trial], Mapping[str, Any]] = lambda _: {}
    is_binary: bool = False

    def arguments(self, trial: Trial, flags: type = int) -> list[Array]:
        columns = {name: getattr(trial, name) for name in self.columns}
        return [v.astype(flags) if name in "dz" else v for name, v in columns.items()]

    def read(self, result: Any, size: int) -> Array:
        parts = as_parts(result, *self.names) if len(self.names) > 1 else [result]
        labels = [f"`{name}`" for name in self.names] if len(parts) > 1 else ["Your result"]
        return np.array([as_number(*pair) for pair in zip(parts[:size], labels)])

    def in_many_trials(
        self, answer: Answer, population: Trial, rng: Generator, n_trials: int, n: int = ROWS
    ) -> list[Any]:
        """The results in ordinary trials, luck included."""
        rows = rng.integers(len(population.z), size=(n_trials, n))
        return answer.each(zip(*(column[rows] for column in self.arguments(population))))


def rival_pairs(trial: Trial) -> dict[str, Array]:
    """The two means that each rival compares, the untreated side first."""
    y, d, z = trial.y, trial.d, trial.z
    groups = {
        "as-treated": (y[d == 0], y[d == 1]),
        "per-protocol": (y[d + z == 0], y[d + z == 2]),
        "intention-to-treat": (y[z == 0], y[z == 1]),
        "ATE": (trial.y0, trial.y1),
    }
    return {name: np.array([side.mean() for side in sides]) for name, sides in groups.items()}


def rival_effects(trial: Trial) -> dict[str, float]:
    return {name: float(pair[1] - pair[0]) for name, pair in rival_pairs(trial).items()}


def rival_mistakes(values: Mapping[str, Any]) -> Iterator[Mistake]:
    yield Mistake(
        values["as-treated"],
        "That is the naive as-treated comparison, of all the treated with all the untreated, as in "
        "OLS of `y` on `d`. People chose their own treatment, so the groups hold different types.",
        name="as-treated",
    )
    yield Mistake(
        values["per-protocol"],
        "That is the per-protocol comparison, of those who did as they were assigned. "
        "Always-takers stay in one arm and never-takers in the other, so the arms no longer match.",
        name="per-protocol",
    )
    yield Mistake(
        values["intention-to-treat"],
        "That is the intention-to-treat comparison of the two whole arms, or reduced form. It "
        "measures the effect of the offer, diluted by all whose treatment it did not change.",
        name="intention-to-treat",
    )
    everybody = "That belongs to the ATE, the average effect over everybody."
    yield Mistake(values["ATE"], everybody, name="ate")


def setting(trial: Trial) -> str:
    kinds = {"always-takers": ALWAYS, "never-takers": NEVER}
    absent = " or ".join(name for name, kind in kinds.items() if not trial.shares[kind])
    text = f"In a trial of {len(trial.z):,} people, {trial.z.mean():.0%} of them with the offer"
    return f"{text} and no {absent}" if absent else text


def masks_suspected(with_booleans: Callable[[], object]) -> AbstractContextManager[None]:
    return diagnosed(
        "Your code is right only if the offer and the treatment are True or False. They hold the "
        "integers 0 and 1, which NumPy reads as row numbers in square brackets, and `~z` is −1 or "
        "−2. Make a mask with `z == 1` or `z == 0`.",
        name="integers-as-mask",
        when=lambda _: passes(with_booleans),
    )


def expect_exact(answer: Answer, task: Task, trial: Trial, flags: type = int) -> None:
    truth = np.atleast_1d(task.truth(trial))
    with case(setting(trial)):
        seen = task.read(answer(*task.arguments(trial, flags)), truth.size)
        expect_close(
            seen.squeeze(),
            truth.squeeze(),
            mistakes=task.mistakes(trial, truth, seen),
            otherwise=task.otherwise,
            rtol=0,
            atol=TOLERANCE,
        )


def _show_bias(answer: Answer, task: Task, population: Trial, rng: Generator) -> None:
    truth = np.atleast_1d(task.truth(population))
    results = task.in_many_trials(answer, population, rng, 100, ROWS // 2)
    draws = np.array([task.read(result, truth.size) for result in results])
    worst = int(np.argmax(np.abs(draws.mean(axis=0) - truth)))
    yours, name = draws[:, worst], task.names[worst]
    marks = {key: np.ravel(value)[worst] for key, value in task.landmarks(population).items()}
    expect_mean(
        yours,
        truth[worst],
        f"Over {len(yours)} more trials from this population, your average `{name}`",
        sd=yours.std(),  # It decides no points, so the answer's own spread will do.
        slack=TOLERANCE,
        picture=histogram(yours, name, truth=truth[worst], landmarks=marks),
    )


def expect_truth(answer: Answer, task: Task, trial: Trial, rng: Generator) -> None:
    """Fail unless the answer finds the truth in a mirrored trial, and show its bias if not."""
    with (
        illustrated_by(partial(_show_bias, answer, task, trial, rng)),
        masks_suspected(partial(expect_exact, answer, task, trial, bool)),
    ):
        expect_exact(answer, task, trial)


def _expect_design(answer: Answer, task: Task, design: Design, harm: bool, rng: Generator) -> None:
    def built(counts: Sequence[int], copies: tuple[int, int]) -> Trial:
        trial = mirrored(rng, counts, copies, binary=task.is_binary)
        return trial.harmful() if harm else trial

    def is_right(counts: Sequence[int], copies: tuple[int, int]) -> bool:
        return passes(expect_exact, answer, task, built(counts, copies))

    counts, copies = design
    with (
        diagnosed(
            "Your code is right with arms of equal size, and not otherwise. Do you compare sums or "
            "counts, where each arm needs its own mean or share?",
            name="equal-arms-only",
            when=lambda failure: not failure.suspects and is_right(counts, (1, 1)),
        ),
        diagnosed(
            "Your code is right with all three types, and not when one is absent. Do you take the "
            "mean of an empty group, or rely on a cell that has nobody in it?",
            name="needs-every-type",
            when=lambda _: 0 in counts and is_right([count or 5 for count in counts], copies),
        ),
    ):
        expect_truth(answer, task, built(counts, copies), rng)


def expect_designs(answer: Answer, task: Task, designs: Sequence[Design], rng: Generator) -> None:
    """In every second trial the treatment does harm."""
    for at, design in enumerate(designs):
        _expect_design(answer, task, design, at % 2 == 1, rng)
