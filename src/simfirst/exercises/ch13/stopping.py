"""Early stopping, on training runs that follow a script."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Earned,
    Mistake,
    NotYet,
    Steps,
    as_number,
    case,
    diagnosed,
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch13 import chapter, probes
from simfirst.exercises.ch13.shared import run


@dataclass(frozen=True)
class _Script:
    """`last` epochs should be run. A mistake's value is the number of epochs that it runs."""

    ranks: list[int]  # Of the first epochs' losses. All later ones are worse.
    patience: int
    max_epochs: int
    best: int
    last: int
    mistakes: Sequence[Mistake] = ()

    def delayed(self, n: int) -> "_Script":
        """The same script, after `n` more epochs that improve."""
        ranks = [*range(10 + n, 10, -1), *self.ranks]
        mistakes = [replace(mistake, value=mistake.value + n) for mistake in self.mistakes]
        later = (self.max_epochs + n, self.best + n, self.last + n)
        return _Script(ranks, self.patience, *later, mistakes)


def _plain(best: int) -> _Script:
    """The loss falls to its lowest, and then stays high."""
    late = "You wait one epoch too long. Stop as soon as `patience` epochs have not improved."
    first = (
        "Here you stop at the first epoch that does not improve. Do you wait for `patience` of "
        "them, counted from the best epoch and not from the start?"
    )
    never = "You never stop early. Do you keep the lowest loss so far, and `break` out of the loop?"
    falling = "You stop while the loss is still falling. Is your comparison the right way round?"
    mistakes = [
        Mistake(best + 4, late, name="one-epoch-late"),
        Mistake(best + 2, "You stop one epoch too soon.", name="one-epoch-early"),
        Mistake(best + 1, first, name="no-patience"),
        Mistake(best + 9, never, name="never-stops"),
        *(Mistake(epochs, falling, name="stops-while-improving") for epochs in (3, 4)),
        Mistake(1, "You train once only. Is the `return` inside your loop?", name="one-epoch-only"),
    ]
    return _Script([*range(best, 0, -1)], 3, best + 9, best, best + 3, mistakes)


def _scripts(rng: Generator) -> Iterator[_Script]:
    """After the plain one, each adds one difficulty."""
    yield _plain(int(rng.integers(5, 9)))
    previous = "You compare each loss with the previous one. Compare it with the lowest so far."
    reset = "You count all the epochs that did not improve. A new lowest loss resets the count."
    ties = "You count an equal loss as an improvement. It must be strictly lower."
    limit = [
        Mistake(3, "You run one epoch fewer than `max_epochs`.", name="limit-one-short"),
        Mistake(5, "You run one epoch more than `max_epochs`.", name="limit-one-over"),
        Mistake(8, "You carry on beyond `max_epochs`.", name="limit-ignored"),
    ]
    for script in [
        _Script([7, 4, 8, 6, 5], 3, 12, 2, 5, [Mistake(8, previous, name="previous-not-lowest")]),
        _Script([6, 8, 7, 5, 7, 3, 4, 6, 5, 1], 3, 14, 6, 9, [Mistake(5, reset, name="no-reset")]),
        _Script([7, 4, 4, 4, 1], 2, 9, 2, 4, [Mistake(7, ties, name="tie-improves")]),
        _Script([8, 6, 5, 3, 2, 1], 2, 4, 4, 4, limit),
        _Script([9, 8, 6, 4, 2, 3, 1], 4, 6, 5, 6),
    ]:
        yield script.delayed(int(rng.integers(3)))
    yield _Script([3, 5, 1], 1, 9, 1, 2)
    yield _Script([3, 1], 2, 1, 1, 1)


def _expect_stop(answer: Answer, script: _Script, scale: float, shift: int = 0) -> probes.Facts:
    losses = (np.array([30, *script.ranks, *[20] * 30]) + shift) * scale
    shown = ", ".join(show(loss, 6) for loss in losses[1 : script.last + 2])
    limits = f"patience {script.patience} and at most {script.max_epochs} epoch(s)"
    with case(f"With losses {shown} and so on, {limits}"):
        facts = run(answer, probes.rehearse, losses, script.patience, script.max_epochs)
        if (epochs := facts["epochs"]) != script.last:
            early = "You measure the loss before an epoch. Train first, then measure."
            is_early = facts["measured"] == list(range(epochs)) != []
            raise NotYet(
                f"You train for {epochs} epoch(s); expected {script.last}.",
                otherwise="Do you count the epochs since the lowest loss so far?",
            ).weigh(
                [Mistake(epochs, early, name="measured-first")] if is_early else script.mistakes,
                lambda wrong: wrong == epochs,
            )
        stopped = "That is the epoch at which you stop, not the best one."
        expect_close(
            as_number(facts["result"], hint="Return the number of the best epoch."),
            script.best,
            mistakes=[
                Mistake(script.best - 1, "Count the epochs from 1.", name="counted-from-0"),
                Mistake(script.last, stopped, name="last-epoch"),
                Mistake(losses[script.best], "That is the best loss, not its epoch.", name="loss"),
            ],
        )
    return facts


def _state_mistakes(script: _Script, held: set[int], loads: int) -> Iterator[Mistake]:
    """A mistake's value says whether it fits."""
    is_last = held == {script.last}
    # The runs that lose patience come first, so by now those were restored.
    limit = (
        "You restore the best state when patience ends, but not when `max_epochs` ends the loop."
    )
    yield Mistake(
        is_last and script.last == script.max_epochs, limit, name="restored-on-break-only"
    )
    never = (
        "`model.load_state_dict` is never called. Do you put back a copy of the best state? Giving "
        "the name `model` to a copy leaves the caller's as it is."
    )
    yield Mistake(is_last and not loads, never, name="never-restored")
    inside = "You load a state inside the loop, but not a best one at the end. Load once, after it."
    yield Mistake(is_last and loads > 1, inside, name="restored-inside-loop")
    alias = (
        "The state that you load is the last epoch's. Is it saved at every epoch, or kept without "
        "a copy of its tensors, so that it goes on changing with the model?"
    )
    yield Mistake(is_last and loads, alias, name="state-not-copied")
    part = "Only part of the best state is put back. A `state_dict` holds more than the parameters."
    yield Mistake(script.best in held, part, name="parameters-only")
    early = "You load a state from before the best epoch. Do you save after each new lowest loss?"
    yield Mistake(max(held) < script.best, early, name="saved-too-early")


@chapter.exercise(points=2)
def check_keep_best(answer: Answer, rng: Generator) -> Steps:
    scale, scripts = int(rng.integers(11, 20)) / 100, list(_scripts(rng))
    with diagnosed(
        "Your code works only if the losses are low enough. Does your lowest loss so far start "
        "at infinity?",
        name="lowest-starts-finite",
        when=lambda _: all(passes(_expect_stop, answer, script, scale, -40) for script in scripts),
    ):
        runs = [(script, _expect_stop(answer, script, scale)) for script in scripts]
        _expect_stop(answer, scripts[0], scale * 100_000)
    with diagnosed(
        "You overlook a very small improvement. Any loss that is strictly lower counts.",
        name="small-gain-ignored",
        when=lambda _: passes(_expect_stop, answer, scripts[0], scale),
    ):
        _expect_stop(answer, scripts[0], scale / 10_000)
    yield Earned(1, "You stop at the right time, and know which epoch was best.")
    for script, facts in runs:
        if (held := set(facts["stamps"])) != {script.best}:
            raise NotYet(
                f"Epoch {script.best} was best, but the model is left with values from epoch "
                f"{max(held - {script.best})}.",
                otherwise="Do you save the state whenever the loss reaches a new low?",
            ).weigh(_state_mistakes(script, held, facts["loads"]), bool)
    yield Earned(1, "The model is left as it was after that epoch.")
