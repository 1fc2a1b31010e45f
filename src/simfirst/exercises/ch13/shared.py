"""What several of the chapter's checks ask and say."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from simfirst.checks import Answer, Array, Cause, Handle, Mistake, NotYet, agrees, show
from simfirst.exercises.ch13 import probes
from simfirst.exercises.ch13.probes import Facts

BROADCAST = (
    "A column of shape `(n, 1)` against a vector of shape `(n,)` broadcasts to `(n, n)`, so every "
    "row is paired with every other."
)
NEVER_ZEROED = (
    "Old gradients are not cleared. `backward` adds to `.grad`, so without a `zero_grad` for each "
    "batch a step follows the sum of earlier gradients too."
)
NO_GRADIENT = (
    "The optimiser takes steps, but has no gradient to follow. Is `backward()` called before each "
    "`step()`, with no `zero_grad()` between the two?"
)


def run(
    answer: Answer, probe: Callable[..., Facts], *args: Any, function: Handle | None = None
) -> Facts:
    """The facts from a probe that calls the answer, or a `function` that the answer returned."""
    facts: Facts = answer.ask(probe, function or answer.function, *args)
    answer.changed_argument = next(iter(facts["changed"]), answer.changed_argument)
    if facts["result"] is None:
        raise NotYet(
            "Your function returned `None`. Does it end in a `return`?",
            name="returns-none",
            cause=Cause.FORM,
        )
    return facts


def expect_true_slope(
    gradients: Sequence[Array],
    direction: Sequence[Array],
    moved: Callable[[float], float],
    what: str,
) -> None:
    """Compare backpropagation with a finite difference. `moved(t)` is t steps along `direction`."""
    seen = sum(np.vdot(gradient, part) for gradient, part in zip(gradients, direction))
    expected = (moved(1e-6) - moved(-1e-6)) / 2e-6
    if not agrees(seen, expected, 1e-3, 1e-3):
        raise NotYet(
            f"Along a random direction `backward` gives a slope of {show(seen)}, and finite "
            f"differences give {show(expected)}.",
            diagnosis=f"{what} has the right value, but not the right gradient. Is the way back "
            "cut by `.item()`, `.detach()`, `.numpy()`, `no_grad` or a new `torch.tensor(...)`?",
            name="gradient-cut",
        )


def train(answer: Answer, **arguments: Any) -> Facts:
    """Have the answer train a network. Stale gradients fail it, even if it gets by regardless."""
    facts = run(answer, probes.watched, arguments)
    if facts["added_to_old"]:
        raise NotYet(NEVER_ZEROED, name="never-zeroed")
    return facts


def expect_repeatable(first: Array, second: Array) -> None:
    if not agrees(second, first, 1e-4, 1e-4):
        raise NotYet(
            "The same rows get different outputs each time, as they do when dropout is left on. "
            "Is the network in evaluation mode?",
            name="not-repeatable",
        )


def training_mistakes(facts: Facts, X: Array, outputs: Array) -> Iterator[Mistake]:
    """Why a network may have missed its target. A mistake's value says whether it fits."""
    yield Mistake(facts["steps"] and not facts["had_gradient"], NO_GRADIENT, name="no-gradient")
    X = np.column_stack([X, np.ones(len(X))])
    left = outputs - X @ np.linalg.lstsq(X, outputs)[0]
    linear = "Your network is a linear model. Is there an activation between its layers?"
    yield Mistake(left.std() < 1e-4 * outputs.std(axis=0).mean(), linear, name="no-activation")
