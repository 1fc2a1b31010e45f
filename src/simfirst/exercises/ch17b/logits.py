"""What is done with a model's logits: scoring them, and preparing them for sampling."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.random import Generator
from scipy.special import log_softmax, softmax

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch17b import chapter


def cross_entropy(logits: Array, labels: Array) -> float:
    rows = torch.tensor(logits, dtype=torch.float64).flatten(0, -2)
    return torch.nn.functional.cross_entropy(rows, torch.tensor(labels).long().flatten()).item()


def _loss_mistakes(logits: Array, tokens: Array, truth: float) -> Iterator[Mistake]:
    (b, t, v), guesses, labels = logits.shape, logits[:, :-1], tokens[:, 1:]
    text = "You score each position on its own token, which it has seen. Its label is the next one."
    yield Mistake(cross_entropy(logits, tokens), text, name="labels-not-shifted")
    text = "You score each position on the token before it. Its label is the token after it."
    yield Mistake(cross_entropy(logits[:, 1:], tokens[:, :-1]), text, name="shifted-backwards")
    text = "You also score a row's last position, whose next token is not in that row."
    for loss in (
        cross_entropy(logits, np.roll(tokens, -1, axis=1)),
        cross_entropy(logits.reshape(-1, v)[:-1], tokens.ravel()[1:]),
    ):
        yield Mistake(loss, text, name="last-position-scored")
    text = "You divide by the number of tokens, but a row of t tokens has only t - 1 guesses."
    yield Mistake(truth * (t - 1) / t, text, name="divides-by-tokens")
    text = "You add up along an axis. Take the mean over all the guesses of all the rows."
    for count in (b, t - 1, b * (t - 1)):
        yield Mistake(truth * count, text, name="sum-not-mean")
    yield Mistake(truth / np.log(2), "That is in bits. Use natural logs.", name="bits")
    text = "Softmax is applied twice. `cross_entropy` takes logits, not probabilities."
    yield Mistake(cross_entropy(softmax(guesses, axis=2), labels), text, name="softmax-twice")
    text = "Does your softmax run over the positions? It should run over the vocabulary, on axis 2."
    for table in (log_softmax(guesses, axis=1), log_softmax(logits, axis=1)[:, :-1]):
        picked = np.take_along_axis(table, labels[..., None], axis=2)
        yield Mistake(-picked.mean(), text, name="softmax-axis")
    chances = np.take_along_axis(softmax(guesses, axis=2), labels[..., None], axis=2)
    text = "You average the probabilities, and then take the log. Take each one's log first."
    for mean in (chances.mean(), chances.mean(axis=1)):
        yield Mistake(-np.log(mean).mean(), text, name="log-of-the-mean")
    text = "You average the probabilities themselves. The loss is minus their log."
    for loss in (chances.mean(), -chances.mean()):
        yield Mistake(loss, text, name="no-log")
    text = "You take the logits for log-probabilities. Apply the log of the softmax first."
    yield Mistake(
        -np.take_along_axis(guesses, labels[..., None], 2).mean(), text, name="no-softmax"
    )
    text = "Only one text counts. Does your loop restart its total, or return too early?"
    for row in (0, -1) if b > 1 else ():
        for share in (1, 1 / b):
            yield Mistake(share * cross_entropy(guesses[row], labels[row]), text, name="one-text")


@chapter.exercise(points=2)
def check_next_token_loss(answer: Answer, rng: Generator) -> Steps:
    def trial(logits: Array, tokens: Array) -> None:
        truth = cross_entropy(logits[:, :-1], tokens[:, 1:])
        mistakes = _loss_mistakes(logits, tokens, truth)
        expect_close(answer.number(logits, tokens), truth, mistakes=mistakes, rtol=1e-5, atol=1e-6)

    for b, t, v in [(2, 4, 5), (1, 2, 3), (4, 4, 4), (3, 9, 2)]:
        tokens = np.array([np.resize(rng.permutation(v), t) for _ in range(b)])
        with case(f"With logits of shape `{(b, t, v)}`", otherwise="Is each label the next token?"):
            trial(rng.normal(size=(b, t, v)).round(2), tokens)
    yield Earned(1.5, "Your loss pairs each position with the next token.")
    logits = rng.normal(size=(b, t, v))
    text = (
        "Your loss fails only for large logits, where `exp` overflows or a probability rounds to "
        "zero. Compute the log of the softmax in one step."
    )
    with (
        case("With logits in the thousands"),
        diagnosed(text, name="large-logits", when=lambda _: passes(trial, logits, tokens)),
    ):
        trial(2000 * logits, tokens)
    yield Earned(0.5, "It stays right for large logits.")


def _best(p: Array, k: int) -> Array:
    """The k likeliest tokens, and zeros for the rest."""
    return p * (p >= np.sort(p)[-k])


def _shares(weights: Array) -> Array:
    return weights / weights.sum()


def _nucleus_mistakes(logits: Array, temperature: float, k: int, top_p: float) -> Iterator[Mistake]:
    p, raw = softmax(logits / temperature), softmax(logits)
    if k == len(p):
        yield Mistake(raw, "The temperature has no effect.", name="temperature-ignored")
        text = "You multiply the logits by the temperature. Divide them by it."
        yield Mistake(softmax(logits * temperature), text, name="temperature-multiplied")
        if top_p == 1:
            text = (
                "You keep only the likeliest token. Rounding can leave the total just below 1: "
                "what does your code do if no total reaches `top_p`?"
            )
            yield Mistake(_shares(_best(p, 1)), text, name="total-never-reached")
        return
    text = "You drop the token that takes the total past `top_p`, so what you keep falls short."
    if k > 1:
        yield Mistake(_shares(_best(p, k - 1)), text, name="crossing-token-dropped")
    yield Mistake(_best(p, k), "What you keep no longer adds up to 1.", name="not-rescaled")
    text = "Your probabilities are still sorted. Entry `j` should belong to token `j`."
    yield Mistake(np.sort(_shares(_best(p, k)))[::-1], text, name="left-sorted")
    text = f"You keep the first {k} tokens of `logits`, and not the {k} likeliest."
    yield Mistake(_shares(p * (np.arange(len(p)) < k)), text, name="cut-in-the-wrong-order")
    text = "No token is dropped. Do you add up from the likeliest down, and store the zeros?"
    yield Mistake(p, text, name="nothing-dropped")
    text = "You rescale with a second softmax, which revives the zeros. Divide by the total."
    yield Mistake(softmax(_best(p, k)), text, name="rescaled-by-softmax")
    text = (
        "You rescale what you keep with a second softmax, which flattens it. Divide by its total."
    )
    yield Mistake(_shares(np.exp(p) * (_best(p, k) > 0)), text, name="softmax-of-the-kept")
    text = (
        "You index by the sorting order a second time, which does not undo the sort. Assign to "
        "those positions instead."
    )
    order = np.argsort(-p)
    yield Mistake(_shares(_best(p, k))[order][order], text, name="sorted-twice")
    if temperature == 1:
        text = "You keep one token too many. Do you stop as soon as the total reaches `top_p`?"
        yield Mistake(_shares(_best(p, k + 1)), text, name="one-token-too-many")
        text = "You keep only the likeliest token. Do you go on until the total reaches `top_p`?"
        yield Mistake(_shares(_best(p, 1)), text, name="only-the-likeliest")
    text = "You choose the tokens before you apply the temperature. Apply it first."
    raw_k = next((j for j in range(1, len(p)) if _best(raw, j).sum() > top_p), len(p))
    yield Mistake(_shares(_best(p, raw_k)), text, name="cut-before-temperature")


@chapter.exercise(points=2)
def check_nucleus(answer: Answer, rng: Generator) -> Steps:
    def trial(logits: Array, temperature: float, k: int, top_p: float | None = None) -> None:
        """Unless it is given, `top_p` is planted so that exactly k tokens are kept."""
        p = softmax(logits / temperature)
        kept = _best(p, k)
        top_p = top_p or float(kept.sum() - rng.uniform(0.2, 0.8) * kept[kept > 0].min())
        seen = answer.array(logits, temperature, top_p, shape=p.shape)
        mistakes = _nucleus_mistakes(logits, temperature, k, top_p)
        expect_close(seen, _shares(kept), mistakes=mistakes, rtol=1e-3, atol=1e-5)

    # This order is not its own inverse, so a sort that is undone in the wrong way shows.
    logits = (np.array([1, 3, 0, 4, 2, 5]) / 2 + rng.uniform(-0.1, 0.1, size=6)).round(2)
    with case("At a temperature of 1", otherwise="Do you add up from the likeliest token down?"):
        trial(logits, 1.0, 3)
    yield Earned(0.5, "You keep the right tokens at a temperature of 1.")
    with case("At other temperatures", otherwise="Do you divide the logits, before the softmax?"):
        trial(logits, 0.7, 6)
        trial(logits, 0.4, 2)
        trial(rng.permutation(9) - 4.0, 3, 5)
    yield Earned(0.5, "You apply the temperature first.")
    with case("When one token is enough", otherwise="Do you always keep the likeliest token?"):
        trial(logits, 0.5, 1)
    with case("With `top_p` of 1", otherwise="What if rounding leaves the total just below 1?"):
        for size in range(5, 35):
            trial(rng.normal(size=size), 1.0, size, top_p=1.0)
    text = (
        "Your result goes wrong when 40 is added to every logit. Does `exp` overflow? Subtract "
        "the largest value just before it, or use SciPy's softmax."
    )
    with (
        case("With large logits"),
        diagnosed(text, name="overflow", when=lambda _: passes(trial, logits / 10, 0.05, 2)),
    ):
        trial(logits / 10 + 40, 0.05, 2)
    yield Earned(1, "It is right at both ends of `top_p`, and for large logits.")
