"""Early stopping, on a regression whose every epoch is known in advance.

Eight rows make one batch, so an epoch is one step of gradient descent. With orthogonal columns each
step shrinks a coefficient's distance from OLS by a fixed factor. One factor is negative, so the
validation loss zigzags, and only a real count of epochs since the record stops in the right place.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Handle,
    Mistake,
    NotYet,
    Routine,
    Steps,
    agrees,
    as_array,
    as_floats,
    case,
    curves,
    diagnosed,
    expect_close,
    wrong_form,
)
from simfirst.exercises.ch12 import chapter, probes
from simfirst.exercises.ch12.models import keep_on_cpu

EARLY_STOPPING = Routine("`keras.callbacks.EarlyStopping`", "keras.*.early_stopping.*")

N_ROWS, RATE = 8, 0.125
FACTORS = np.array([0.8, -0.9])


@dataclass(frozen=True)
class Run:
    patience: int
    max_epochs: int
    best: int
    last: int
    credit: float


def _path(ols: Array, n_epochs: int) -> Array:
    """The weights before training, and after each epoch."""
    return ols * (1 - FACTORS ** np.arange(n_epochs + 1)[:, None])


def _rows(rng: Generator, lowest_at: Array, spreads: Array) -> tuple[Array, Array]:
    basis = np.sqrt(N_ROWS) * np.linalg.qr(rng.normal(size=(N_ROWS, 3)))[0]
    X = basis[:, :2] * spreads
    y = X @ lowest_at + rng.uniform(0.4, 0.7) * basis[:, 2]
    return X.astype("float32"), y[:, None].astype("float32")


def _losses(path: Array, X: Array, y: Array) -> Array:
    return np.mean((y - X @ path.T) ** 2, axis=0)


def _as_losses(result: Any) -> Array:
    wanted = "a list of the validation losses, one for each epoch that you ran"
    losses = as_floats(result, wanted=wanted)
    if not losses.ndim or not losses.size:
        raise wrong_form(result, wanted)
    lists = "Each of your losses is in a list of its own. Take it out with `[0]`."
    nested = Mistake((len(losses), 1), lists, name="nested-lists")
    return as_array(losses, (len(losses),), mistakes=[nested])


def _loss_mistakes(on_valid: Array, on_train: Array) -> Iterator[Mistake]:
    for losses in (on_train[1:], on_train[:-1]):
        own = "You return losses on the training rows, which can't show overfitting."
        yield Mistake(losses, own, name="training-losses")
    early = "Your list starts with the loss before any training. Train first, then score."
    yield Mistake(on_valid[:-1], early, name="scored-before-training")
    records = "You list the lowest loss so far. List each epoch's own loss."
    yield Mistake(np.minimum.accumulate(on_valid[1:]), records, name="running-minimum")
    at, undone = 0, []
    for _ in on_valid[1:]:
        undone.append(on_valid[at + 1])
        at += not at or on_valid[at + 1] < on_valid[at]
    back = "You go back to the best weights after every worse epoch. Go back once, at the end."
    yield Mistake(undone, back, name="restored-in-the-loop")


def _count_mistakes(run: Run, n_steps: int, never_stops: bool) -> Iterator[Mistake]:
    """`n_steps` is the optimiser's own count of the epochs."""
    yield Mistake(
        [run.last - 1] if n_steps == run.last else [],
        "You train for the right number of epochs, but the last loss is missing from your list. "
        "Do you leave the loop before you append it?",
        name="last-loss-unlisted",
    )
    yield Mistake(
        [run.max_epochs] if never_stops else [],
        "You don't stop early even when the loss rises and `patience` is 1. Do you update the best "
        "loss at each record, count the other epochs, and then leave the loop?",
        name="never-stops",
    )
    yield Mistake(
        [run.last + 1],
        "You run one epoch too many. Do you stop as soon as the count reaches `patience`, or the "
        "number of epochs reaches `max_epochs`?",
        name="one-epoch-more",
    )
    yield Mistake(
        [run.last - 1],
        "Your list is one epoch short. Do you wait for all of `patience`, run up to `max_epochs`, "
        "and list the last epoch too?",
        name="one-epoch-fewer",
    )
    yield Mistake(
        range(run.last + 2, run.max_epochs + 1),
        "You go on after your patience has run out. Do you compare each validation loss with the "
        "best so far, rather than with the previous one, and then leave the loop?",
        name="stops-late",
    )
    yield Mistake(
        range(run.best),
        "You give up before the best epoch. Does a new record set your count back to zero?",
        name="stops-before-best",
    )
    beyond = "You run more than `max_epochs` epochs."
    yield Mistake(range(run.max_epochs + 2, 1000), beyond, name="beyond-max-epochs")


def _judge_run(answer: Answer, rng: Generator, model: Handle, run: Run) -> None:
    ols = rng.uniform(1.3, 2, size=2) * rng.choice([-1, 1], size=2)
    train = _rows(rng, ols, np.sqrt((1 - FACTORS) / (2 * RATE)))
    valid = _rows(rng, _path(ols, run.best)[-1], np.ones(2))
    seen = _as_losses(answer(model, *train, *valid, run.patience, run.max_epochs))
    path = _path(ols, len(seen))
    on_valid = _losses(path, *valid)
    with (
        diagnosed(
            "You compile the model again. Train it with the optimiser that it already has.",
            name="compiled-again",
            when=lambda _: answer.ask(probes.has_another_optimiser, model),
        ),
        diagnosed(
            "Your `validation_split` takes rows away from `X`. Train on them all, and score on "
            "`X_valid`.",
            name="validation-split",
            when=lambda _: answer.ask(probes.was_split, model),
        ),
    ):
        expect_close(
            seen,
            on_valid[1:],
            mistakes=_loss_mistakes(on_valid, _losses(path, *train)),
            otherwise="Do you train for one epoch, in batches of 32, on all of `X` and nothing "
            "else, and then score on `X_valid`?",
            rtol=1e-3,
        )
    picture = curves(np.arange(1, len(seen) + 1), {"yours": seen}, "epoch", "validation loss")
    if len(seen) != run.last:
        _, n_steps = answer.ask(probes.rewind, model)
        # The second epoch is always worse than the first.
        never_stops = (
            len(seen) == run.max_epochs
            and len(_as_losses(answer(model, *train, *valid, 1, 4))) == 4
        )
        raise NotYet(
            f"You report {len(seen)} epoch(s). The best is number {run.best}, so there should be "
            f"{run.last}.",
            otherwise="Do you wait for `patience` epochs without a record, or `max_epochs` in all?",
            credit=run.credit,
            picture=picture,
        ).weigh(_count_mistakes(run, n_steps, never_stops), lambda counts: len(seen) in counts)
    left_at, _ = answer.ask(probes.rewind, model)
    if not agrees(left_at, path[run.best], 1e-3):
        final = (
            "The best weights are not restored: the model holds those of its last epoch. Do you "
            "keep a copy, as `get_weights` gives, and put it back however the training ends?"
        )
        stale = "You restore the weights from before the best epoch. Save them after it."
        mistakes = [
            Mistake(path[-1], final, name="not-restored"),
            Mistake(path[run.best - 1], stale, name="saved-too-early"),
        ]
        raise NotYet(
            "You stop in the right place, but the model does not hold the weights of its best "
            f"epoch, number {run.best}.",
            otherwise="Do you save the weights straight after each epoch that sets a record?",
            credit=run.credit + 0.5,
            picture=picture,
        ).weigh(mistakes, lambda weights: agrees(left_at, weights, 1e-3))


def _judge_plateau(answer: Answer, model: Handle) -> None:
    """On these rows the first step lands exactly on the minimum, so that all the epochs tie."""
    X, y = np.tile(np.array([2, 0], "float32"), (128, 1)), np.full((128, 1), 2, "float32")
    n_epochs = len(_as_losses(answer(model, X, y, X[:4], y[:4] + 1, 1, 3)))
    _, n_steps = answer.ask(probes.rewind, model)
    # An answer that assigns the weights itself leaves the optimiser's count at zero.
    if n_steps not in (0, 4 * n_epochs):
        raise NotYet(
            f"On 128 rows you take {n_steps} steps in {n_epochs} epoch(s). Batches of 32 make 4 "
            "steps in each epoch.",
            name="batch-size",
            credit=2.5,
        )
    if n_epochs != 2:
        tie = "A loss that only equals the record does not beat it. Do you compare with `<=`?"
        raise NotYet(
            "With `patience=1` and the same validation loss after every epoch, you run "
            f"{n_epochs} epoch(s); expected 2.",
            otherwise="Is the first epoch a record, and the second not?",
            credit=2.5,
        ).weigh([Mistake(3, tie, name="tie-as-record")], lambda count: count == n_epochs)


@chapter.exercise(points=3, banned=[EARLY_STOPPING])
def check_fit_until_best(answer: Answer, rng: Generator) -> Steps:
    keep_on_cpu(answer)
    model = answer.ask(probes.compiled_plane, RATE)  # One for all runs, since it is slow to make.
    for run in [Run(2, 10, best=5, last=7, credit=0.5), Run(5, 3, best=1, last=3, credit=1.5)]:
        with case(f"With `patience={run.patience}` and `max_epochs={run.max_epochs}`"):
            _judge_run(answer, rng, model, run)
    with case(credit=2):
        _judge_plateau(answer, model)
    yield Earned(3, "You stop on the validation loss, and go back to the best epoch.")
