"""A language model that the student trains, judged against the entropy of its source."""

from collections.abc import Callable, Iterator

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
    as_handle,
    curves,
)
from simfirst.exercises.ch17b import chapter, probes
from simfirst.exercises.ch17b.future import expect_no_leak
from simfirst.exercises.ch17b.logits import cross_entropy

N_TOKENS, LENGTH, FIRST_SCORED, MARGIN = 6, 13, 4, 0.1


def _language(rng: Generator, n: int) -> tuple[Array, Array]:
    """Windows, and the probability with which the true model foresaw each of their tokens."""
    lag, partner = rng.integers(2, FIRST_SCORED + 1), rng.permutation(N_TOKENS)
    windows = rng.integers(N_TOKENS, size=(n, LENGTH))
    foreseen = np.full(windows.shape, 1 / N_TOKENS)
    for at in range(lag, LENGTH):
        echo = partner[windows[:, at - lag]]
        windows[:, at] = np.where(rng.random(n) < 0.8, echo, windows[:, at])
        foreseen[:, at] = 0.8 * (windows[:, at] == echo) + 0.2 / N_TOKENS
    return windows, foreseen


def _mistakes(
    read: Callable[[Array], Array], given: Array, inputs: Array, loss: float
) -> Iterator[Mistake]:
    """A mistake's value says whether it fits."""
    output = read(inputs)
    text = "Your module returns probabilities. Return logits: the loss applies the softmax."
    is_shares = output.min() >= 0 and agrees(output.sum(axis=2), 1, 1e-4)
    yield Mistake(is_shares, text, name="probabilities")
    text = "Your model predicts the token that it has just read. Is each label the next token?"
    yield Mistake(np.mean(output.argmax(axis=2) == inputs) > 0.99, text, name="copies-its-input")
    text = (
        "Your output for one window changes with the other windows in its batch. Does your "
        "attention layer have `batch_first=True`?"
    )
    first, second = (read(inputs[np.r_[:6, at : at + 6]])[:6] for at in (6, 12))
    yield Mistake(not agrees(first, second, 1e-3, 1e-3), text, name="mixes-windows")
    text = (
        "Your model's last guess stays the same when the earlier tokens are reordered, so it "
        "cannot count back. Does it have both attention and position embeddings?"
    )
    reordered = np.column_stack([inputs[:, -2::-1], inputs[:, -1]])
    yield Mistake(agrees(read(reordered)[:, -1], output[:, -1], 0, 1e-3), text, name="no-order")
    text = "Your model predicts the token before its input. Are inputs and labels swapped?"
    is_behind = np.mean(output[:, 1:].argmax(axis=2) == inputs[:, :-1]) > 0.9
    yield Mistake(is_behind, text, name="predicts-backwards")
    text = "Your model predicts the token after the next. Do you shift the labels twice?"
    ahead = cross_entropy(output[:, FIRST_SCORED:-2], inputs[:, FIRST_SCORED + 2 :])
    yield Mistake(ahead < 1.3, text, name="shifted-twice")
    text = (
        "Your model has learnt a few training windows by heart. Does every step draw a fresh "
        "batch from all the rows?"
    )
    known = min(
        cross_entropy(read(few[:, :-1])[:, FIRST_SCORED - 1 :], few[:, FIRST_SCORED:])
        for few in (given[:32], given[-32:])
    )
    yield Mistake(known < min(1, loss / 2), text, name="learnt-by-heart")
    text = (
        "Your model is little or no better than a guess. Does the optimiser hold its weights, and "
        "take steps? Does each logit stay beside its label when you reshape them for the loss?"
    )
    yield Mistake(loss > 1.7, text, name="learnt-nothing")


@chapter.exercise(points=3)
def check_fit_echo(answer: Answer, rng: Generator) -> Steps:
    windows, foreseen = _language(rng, 5000)
    result, is_changed = answer.ask(probes.trained, answer.function, windows[:4000])
    answer.changed_argument = "windows" if is_changed else None
    model = as_handle(result, "Module", "an `nn.Module`")

    def read(tokens: Array) -> Array:
        output = answer.ask(probes.forward, model, tokens)
        return as_array(output, (*tokens.shape, N_TOKENS), "Your module's output")

    inputs, labels = windows[4000:, :-1], windows[4000:, 1:]
    advice = "Is the mask passed on, and is it boolean, with `True` for each later position?"
    expect_no_leak(read, inputs[:20], inputs[20:40], advice)
    logits = read(inputs)
    yours = np.array([cross_entropy(logits[:, at], labels[:, at]) for at in range(LENGTH - 1)])
    best = -np.log(foreseen[4000:, 1:]).mean(axis=0)
    loss, entropy = yours[FIRST_SCORED - 1 :].mean(), best[FIRST_SCORED - 1 :].mean()
    scores = f"On new windows your loss is {loss:.2f}, and the true model's is {entropy:.2f}."
    if loss > entropy + MARGIN:
        lines = {"yours": yours, "true model": best}
        raise NotYet(
            f"{scores} It should be within {MARGIN}.",
            otherwise="Is the training loss still falling when you stop, or far below the entropy?",
            credit=1 if loss < 1.2 else 0,
            picture=curves(np.arange(1, LENGTH), lines, "token that is guessed", "loss (nats)"),
            by_chance=True,
        ).weigh(_mistakes(read, windows[:4000], inputs, loss), bool)
    yield Earned(3, f"{scores} Your model sees no later token.")
