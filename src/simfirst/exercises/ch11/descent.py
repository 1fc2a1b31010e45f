"""Momentum and early stopping, on a slope where every step is known in advance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch11 import chapter
from simfirst.exercises.ch11.layers import NETWORKS

PATIENCE = 3


@dataclass(frozen=True)
class Story:
    """The validation loss from step 0 on, and the step to return. A mistake's value is a step."""

    losses: Sequence[float]
    best: int
    mistakes: Sequence[Mistake] = ()
    patience: int = PATIENCE


LATEST = (
    "You return weights from after the record. We want the record's, not the latest ones. If you "
    "do save them, is it by `best = w`? That makes no copy, so `w += ...` changes both."
)
STALE = "You return the last weights that beat the start. Do you update the record itself?"
SOON = "You miss a later record. Do you give up too soon, before `patience` steps in a row fail?"
RESET = "You give up too soon. Does a new record start the count of failures again from zero?"
LONG = "You go on too long. Stop as soon as `patience` steps in a row have failed."
PREVIOUS = "You go on while the loss falls. Do you compare it with the step before, not the record?"
START = "The starting weights set the first record, and here no step beats it."
TIE = "You take a tie for a new record. The loss must be strictly lower."
LIMIT = "When `max_steps` ends the descent, you return the latest weights. Return the record's."
MARGIN = "You pass over a loss that is only just lower. Any lower loss sets a record."

# The order matters: each story's mistakes are those that the stories before it let through.
STORIES = [
    Story(
        [9, 8, 6, 5, 6, 7, 10, 11, 12, 13, 14],
        3,
        [Mistake(step, LATEST, name="latest-weights") for step in (4, 6, 7, 10)]
        + [Mistake(5, STALE, name="record-not-updated")],
    ),
    Story(
        [9, 8, 8.5, 8.6, 7, 7.5, 7.6, 6, 7, 8, 9, 10],
        7,
        [Mistake(1, SOON, name="stops-early"), Mistake(4, RESET, name="count-not-reset")],
    ),
    Story([9, 8, 5, 6, 7, 8, 4, 9, 9, 9, 9], 2, [Mistake(6, LONG, name="stops-late")]),
    Story(
        [9, 5, 8, 7, 6, 5.5, 4, 9, 10, 11, 12],
        1,
        [Mistake(step, PREVIOUS, name="compared-with-previous") for step in (4, 5, 6)],
    ),
    Story([5, 6, 7, 8, 9, 10, 11], 0, [Mistake(1, START, name="start-not-a-record")]),
    Story([9, 5, 5, 5, 5, 4, 9, 9, 9], 1, [Mistake(step, TIE, name="tie") for step in (4, 5)]),
    Story([9, 7, 5, 6, 7], 2, [Mistake(4, LIMIT, name="latest-at-the-limit")]),
    Story([9, 5, 4.999999, 6, 7, 8, 9], 2, [Mistake(1, MARGIN, name="margin")]),
    Story([9, 8, 7, 8, 6, 9], 2, patience=1),
]
# Only failures straight after the start show what their count begins at.
BAD_STARTS = [
    Story([5, 6, 7, 4, 8, 9, 10], 3, [Mistake(0, SOON, name="stops-early")]),
    Story([5, 6, 7, 8, 4, 9, 10, 11], 0, [Mistake(4, LONG, name="stops-late")]),
]


@dataclass(frozen=True)
class Valley:
    """Its floor falls evenly along the first weight, which therefore counts the steps."""

    start: Array
    curvature: Array
    rate: float
    momentum: float

    def gradient(self, w: Array) -> Array:
        return self.curvature * w - np.eye(len(self.start))[0]

    def after(self, n_steps: int) -> Array:
        """The gradient is linear, so one matrix carries (now, before, 1) to the next step."""
        size = len(self.start)
        carry = np.zeros((size, 3, 3))
        carry[:, 0, 0] = 1 + self.momentum - self.rate * self.curvature
        carry[:, 0, 1] = -self.momentum
        carry[0, 0, 2] = self.rate
        carry[:, 1, 0] = carry[:, 2, 2] = 1
        first_rows = np.linalg.matrix_power(carry, n_steps)[:, 0]
        return (first_rows[:, 0] + first_rows[:, 1]) * self.start + first_rows[:, 2]


def _valley(rng: Generator, size: int) -> Valley:
    curvature = np.r_[0, rng.uniform(1, 4, size - 1)]
    rate, momentum = rng.uniform([0.1, 0.6], [0.2, 0.9]).round(2).tolist()
    return Valley(rng.uniform(1, 3, size).round(1), curvature, rate, momentum)


def _run(answer: Answer, valley: Valley, limit: int, story: Story | None = None) -> Array:
    """With no `story`, every step down the valley sets a record."""
    clock = np.array([valley.after(step)[0] for step in range(limit + 1 if story else 0)])
    calls = 0

    def gradient(w: Array) -> Array:
        nonlocal calls
        calls += 1
        if calls > 50 * limit:
            seen = f"Your descent goes on long after `max_steps` steps: it asks for {calls}"
            raise NotYet(f"{seen} gradients.", name="no-step-limit")
        return valley.gradient(np.asarray(w))

    def val_loss(w: Array) -> float:
        return float(story.losses[np.abs(clock - w[0]).argmin()] if story else -w[0])

    settings = valley.rate, valley.momentum, story.patience if story else PATIENCE, limit
    result = answer(gradient, val_loss, valley.start, *settings)
    loss = Mistake((), "You return one number. Is it a loss, not the weights?", name="returns-loss")
    return as_array(result, valley.start.shape, hint="Return the weights alone.", mistakes=[loss])


def _step_mistakes(valley: Valley, n: int) -> Iterator[Mistake]:
    def at_rate(factor: float) -> Array:
        return replace(valley, rate=valley.rate * factor).after(n)

    plain = "That is plain gradient descent. The velocity must last from step to step."
    yield Mistake(replace(valley, momentum=0).after(n), plain, name="no-momentum")
    damped = "You shrink the gradient by 1 − momentum."
    yield Mistake(at_rate(1 - valley.momentum), damped, 0.5, name="gradient-damped")
    both = "You multiply the gradient by `momentum` too. It belongs to the old velocity alone."
    yield Mistake(at_rate(valley.momentum), both, name="momentum-on-gradient")
    twice = "You multiply by `rate` twice. The velocity already holds it."
    yield Mistake(at_rate(valley.rate), twice, name="rate-twice")
    yield Mistake(at_rate(-1), "You walk uphill. Subtract the gradient.", name="uphill")
    start = (
        "Those are the starting weights. Do you walk uphill, take a higher loss for a record, or "
        "never save the new weights?"
    )
    yield Mistake(valley.start, start, name="starting-weights")
    few = (
        "Your weights are one step behind. Do you take one step too few, save the weights from "
        "before the step, or move before you update the velocity?"
    )
    yield Mistake(valley.after(n - 1), few, 0.5, name="step-behind")
    yield Mistake(valley.after(n + 1), "That is one step too many.", 0.5, name="step-too-many")
    single = "That is a single step. Is the `return` inside your loop?"
    yield Mistake(valley.after(1), single, name="single-step")
    counted = "You stop after `patience` steps. Count only those that fail to set a record."
    yield Mistake(valley.after(PATIENCE), counted, name="every-step-counted")


def _expect_story(answer: Answer, valley: Valley, story: Story) -> None:
    limit = len(story.losses) - 1
    with case(f"With `patience={story.patience}` and validation losses of {story.losses}"):
        seen = _run(answer, valley, limit, story)
        steps = [t for t in range(limit + 1) if agrees(seen, valley.after(t), 1e-4, 1e-5)]
        if steps != [story.best]:
            yours = f"step {steps[0]}" if steps else "no step on the path"
            raise NotYet(
                f"You return the weights of {yours}; those of step {story.best} are wanted, where "
                "the start is step 0.",
                otherwise="If you follow your loop by hand on these losses, where does it stop?",
            ).weigh(story.mistakes, lambda step: steps == [step])


@chapter.exercise(points=3, banned=NETWORKS)
def check_descend(answer: Answer, rng: Generator) -> Steps:
    def loses_first_step(failure: NotYet) -> bool:
        is_open = n_steps == 1 or not failure.suspects
        return is_open and passes(lambda: expect_close(_run(answer, valley, 1), valley.start))

    for size, n_steps in [(3, 6), (2, 1), (5, 30)]:
        valley = _valley(rng, size)
        with (
            case(f"With `max_steps={n_steps}` and a validation loss that keeps falling"),
            diagnosed(
                "Given one step, you return the starting weights. Is your order to update the "
                "velocity, then move by the new velocity, and only then measure the loss?",
                name="first-step-lost",
                when=loses_first_step,
            ),
        ):
            expect_close(
                _run(answer, valley, n_steps),
                valley.after(n_steps),
                mistakes=_step_mistakes(valley, n_steps),
                otherwise="Do you update the velocity with the gradient at the current `w`, and "
                "then move by it?",
                rtol=1e-4,
                atol=1e-5,
            )
    yield Earned(1, "Your steps gather momentum.")
    _expect_story(answer, _valley(rng, 3), STORIES[0])
    yield Earned(1, "You return the weights with the best validation loss.")
    wait = int(rng.integers(5, 9))
    fresh = Story([9, 5, *[6] * (wait - 1), 4, *[7] * wait, 3, 8], wait + 1, patience=wait)
    for story in [*STORIES[1:], fresh, *BAD_STARTS]:
        _expect_story(answer, _valley(rng, 3), story)
    yield Earned(1, "You stop exactly when patience runs out.")
