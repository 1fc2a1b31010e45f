"""The student's own test for leakage, tried on models whose leaks are planted."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    as_floats,
    case,
    diagnosed,
    passes,
    wrong_form,
)
from simfirst.exercises.ch17b import chapter

T = 8
Leaks = list[tuple[int, int]]  # A row of the output, and a later token that it sees.


def _model(
    rng: Generator, length: int, n_tokens: int, leaks: Leaks, strength: float, rounding: float
) -> Callable[[Any], Array]:
    effects = rng.uniform(1, 2, size=(length, 3))

    def model(tokens: Any) -> Array:
        tokens = np.asarray(tokens)
        if tokens.ndim != 1 or not 0 < (t := len(tokens)) <= length:
            raise NotYet(f"You give `model` the shape `{tokens.shape}`. It takes one sequence.")
        if not np.isin(tokens, range(n_tokens)).all():
            text = f"You give `model` {tokens.tolist()}, but its tokens are 0 to {n_tokens - 1}."
            raise NotYet(text, name="token-out-of-range")
        inputs = (tokens[:, None] + 1) * effects[:t]
        output = inputs.cumsum(axis=0) + rounding * np.cos(inputs.sum(axis=0))
        for row, at in leaks:
            if at < t:
                output[row, at % 3] += strength * inputs[at, 0]  # It shows in one entry only.
        return output

    return model


def _positions(result: Any) -> list[float]:
    wanted = "a list of positions"
    found = as_floats(list(result) if isinstance(result, set) else result, wanted=wanted)
    if found.ndim != 1 or not np.isin(found, range(-T, 2 * T)).all():
        raise wrong_form(result, wanted)
    return sorted(found.astype(int).tolist())


@chapter.exercise(points=3)
def check_leaking_positions(answer: Answer, rng: Generator) -> Steps:
    def trial(
        tokens: Array,
        n_tokens: int,
        leaks: Leaks,
        mistakes: Iterable[Mistake] = (),
        strength: float = 1,
        rounding: float = 0,
    ) -> None:
        model = _model(rng, len(tokens), n_tokens, leaks, strength, rounding)
        seen = _positions(answer(model, tokens, n_tokens))
        if seen != (rows := sorted(dict(leaks))):
            if sorted(set(seen)) == rows:
                twice = "You find the right rows, but repeat some. List each once."
                mistakes = [Mistake(seen, twice, name="listed-twice")]
            planted = ", ".join(f"row {row} sees token {at}" for row, at in leaks)
            raise NotYet(
                f"You return {seen}; expected {rows}, since {planted or 'no row leaks'}.",
                otherwise="Does each try start from `tokens`, and change only later ones?",
            ).weigh(mistakes, lambda wrong: sorted(wrong) == seen)

    a, b = int(rng.integers(2)), int(rng.integers(2, 4))
    tokens, leaks = rng.integers(1, 4, size=T), [(a, 4), (b, 7), (5, 6)]
    own = "You report honest rows too. A row may depend on its own token, and on earlier ones."
    short = "You miss the leak from the last token. Does your loop reach the last position?"
    none = (
        "You find no leak at all. Do you compare the output for a changed copy with that for the "
        "original? Do you look at the rows before the change?"
    )
    mistakes = [
        *(Mistake(range(*ends), own, name="honest-rows") for ends in [(T,), (T - 1,), (1, T)]),
        Mistake([4, 6, 7], "Those are the tokens that are seen, not the rows.", name="tokens-seen"),
        Mistake([b], "You find only the leak from the last token.", name="last-token-only"),
        Mistake([5], "You find only a leak from the very next token.", name="next-token-only"),
        Mistake([a], "You report only the first of the leaking rows.", name="first-row-only"),
        Mistake([a, 5], short, name="last-token-missed"),
        Mistake(set(range(T)) - {a, b, 5}, "Those are the honest rows.", name="inverted"),
        Mistake([], none, name="none-found"),
    ]
    with case(f"With {T} tokens"):
        trial(tokens, 5, leaks, mistakes)
        trial(tokens, 5, [])
        trial(tokens, 5, [(0, 1), (6, 7)])
        trial(tokens, 5, [(0, 7), (4, 7)])
        trial(tokens, 5, [(row, 7) for row in range(T - 1)])
    yield Earned(1.5, "Your test finds near and far leaks, and passes an honest model.")
    text = "You find no leak here. Is the token that you put in always different from the old one?"
    one_way = "You notice a row's movement in one direction only. Take its absolute value."

    def finds_reversed_leaks(_: NotYet) -> bool:
        # Several times, since an answer that puts in random tokens could pass once by luck.
        return all(passes(trial, same, n_tokens, leaks, (), -1) for _ in range(5))

    for n_tokens, token in [(2, 0), (2, 1), (3, 1), (3, 2)]:
        same = np.full(T, token)
        with (
            case(f"When every token is {token}, and `n_tokens` is {n_tokens}"),
            diagnosed(one_way, name="one-direction-only", when=finds_reversed_leaks),
        ):
            trial(same, n_tokens, leaks, [Mistake([], text, name="token-unchanged")])
    yield Earned(0.5, "It works whichever tokens it starts from.")
    text = "You take rounding error for a leak. Ignore any movement below 1e-9."
    with case("With rounding errors of 1e-10"):
        mistakes = [Mistake(range(T - 1), text, name="no-tolerance")]
        trial(tokens, 5, leaks, mistakes, rounding=1e-10)
    text = "You miss faint leaks. Is your tolerance well below 0.001?"
    with case("With leaks of about 0.002"):
        mistakes = [Mistake([], text, name="faint-leak-missed")]
        trial(np.ones(T, dtype=int), 2, leaks, mistakes, strength=0.0012)
    with case("With 12 tokens"):
        # The tokens that one row sees show in different entries, so their changes can't cancel.
        trial(rng.integers(5, size=12), 5, [(a, 3), (a, 4), (a, 11), (9, 10)])
    yield Earned(1, "It tells a faint leak from rounding error, and lists each row once.")
