"""Checks on linear worlds: running one, and reading an effect off its weights."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, permutations

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    case,
    diagnosed,
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch06 import chapter, graphs
from simfirst.exercises.ch06.paths import Edge
from simfirst.exercises.ch06.tables import as_table

Arrows = dict[Edge, float]

IN_ORDER = (
    "Your code is right when the arrows are listed from causes to effects, but they come in no "
    "particular order."
)


def _weighted(rng: Generator, edges: list[Edge]) -> Arrows:
    """No weight is near 0 or ±1, where different mistakes would give the same result."""
    sizes = rng.choice([0.3, 1.2], len(edges)) + rng.uniform(0, 0.5, len(edges))
    weights = (sizes * rng.choice([-1, 1], len(edges))).round(2)
    return dict(zip(edges, weights.tolist()))


def _chain_with_shortcuts(rng: Generator, size: int) -> tuple[list[str], Arrows]:
    order = graphs.names(rng, size)
    edges = [*pairwise(order), (order[0], order[2]), *graphs.random_edges(rng, order, size - 3)]
    return order, _weighted(rng, graphs.shuffled(rng, list(dict.fromkeys(edges))))


def _sorted(arrows: Arrows, order: list[str]) -> Arrows:
    return {edge: arrows[edge] for edge in sorted(arrows, key=lambda e: [*map(order.index, e)])}


def _setting(arrows: Arrows) -> str:
    return "With the arrows `" + "; ".join(f"{a} -> {b}: {w}" for (a, b), w in arrows.items()) + "`"


def _equation_mistakes(seen: Array, weights: Array, noise: Array) -> Iterator[Mistake]:
    """Each value is the right-hand side of the equations that a mistaken table satisfies."""
    raw = "You use each parent's noise alone. Use its finished value."
    yield Mistake(noise + weights @ noise, raw, name="parents-noise")
    bare = "You add the parents as they are. Multiply each by the weight of its arrow."
    yield Mistake(noise + (weights != 0) @ seen, bare, name="weights-ignored")
    keys = "You follow the arrows backwards. The keys of `arrows` are `(cause, effect)`."
    for table in (seen, noise):
        yield Mistake(noise + weights.T @ table, keys, name="arrows-reversed")
    quiet = "A variable with parents has lost its noise. Every variable gets its own."
    roots = ~weights.any(axis=1, keepdims=True)
    yield Mistake(roots * noise + weights @ seen, quiet, name="noise-dropped")
    yield Mistake(noise, "You return the noise alone, with no parents.", name="parents-ignored")
    # Which parent counts depends on the order of the arrows, so each variable may have any one.
    options = noise[:, None] + weights[:, :, None] * seen
    nearest = np.abs(options - seen[:, None]).max(axis=2).argmin(axis=1)
    one = "Each variable of yours has one parent at most. Do you overwrite the sum, or stop early?"
    yield Mistake(options[np.arange(len(seen)), nearest], one, name="one-parent")


def _intervention_mistakes(
    untouched: Array, alone: Array, noise: Array, is_set: Array, values: Array
) -> Iterator[Mistake]:
    """`untouched` is the world with no `do`. `alone` is each variable from its parents as seen."""
    late = "You set the variable only at the end. Its descendants must respond to the value."
    yield Mistake(np.where(is_set, values, untouched), late, name="set-too-late")
    if values.any():
        yield Mistake(alone, "You have not intervened: `do` changes nothing.", name="do-ignored")
        added = "You add the value to the variable. Setting replaces it."
        yield Mistake(alone + values, added, name="added-not-set")
    else:
        zero = "You don't set a variable to 0. A value of 0 in `do` counts too."
        yield Mistake(alone, zero, name="zero-skipped")
    noisy = "You add noise to the value that you set. A variable that you set gets no noise."
    yield Mistake(np.where(is_set, values + noise, alone), noisy, name="set-with-noise")
    pushed = "You add the parents to the value that you set. It ignores them."
    yield Mistake(np.where(is_set, values + alone - noise, alone), pushed, name="set-with-parents")


def _expect_world(
    answer: Answer, order: list[str], arrows: Arrows, noise: Array, do: dict[str, float]
) -> Array:
    """The answer's table, once it is known to satisfy the equation of every variable."""
    hint = "A variable that you set needs one value for each row too."
    result = answer(arrows, dict(zip(order, noise)), do)
    seen = np.array(list(as_table(result, order, noise.shape[1], hint).values()))
    weights = np.array([[arrows.get((cause, effect), 0.0) for cause in order] for effect in order])
    is_set = np.array([[name in do] for name in order])
    values = np.array([[do.get(name, 0.0)] for name in order])
    alone = noise + weights @ seen
    for name, row, expected, own in zip(order, seen, np.where(is_set, values, alone), noise):
        if agrees(row, expected):
            continue
        failure = NotYet(
            f"{_setting(arrows)} and `do = {do}`, your `{name}` is {show(row)}; expected "
            f"{show(expected.round(9))}. Its noise was {show(own)}.",
            otherwise="Do you work in the order of `noise`, and add up every parent of a variable?",
        )
        mistakes = _equation_mistakes(seen, weights, noise)
        if do:
            untouched = _expect_world(answer, order, arrows, noise, {})
            mistakes = _intervention_mistakes(untouched, alone, noise, is_set, values)
        raise failure.weigh(mistakes, lambda table: agrees(seen, table))
    return seen


@chapter.exercise(points=3)
def check_run_world(answer: Answer, rng: Generator) -> Steps:
    shapes = [_chain_with_shortcuts(rng, size) for size in (3, 4, 5, 7)]
    for size, count in [(5, 3), (8, 12)]:  # several roots, and variables with no arrows
        order = graphs.names(rng, size)
        shapes.append((order, _weighted(rng, graphs.random_edges(rng, order, count))))
    worlds = [
        (order, arrows, rng.normal(size=(len(order), n)).round(2))
        for (order, arrows), n in zip(shapes, [3, 4, 1, 5, 2, 6])
    ]
    # Effects before causes, which is the worst order for code that follows the list.
    order, arrows, noise = worlds[0]
    worlds[0] = order, dict(reversed(_sorted(arrows, order).items())), noise
    in_order = [(order, _sorted(arrows, order), noise) for order, arrows, noise in worlds]
    with diagnosed(
        IN_ORDER,
        name="needs-sorted-arrows",
        when=lambda _: all(passes(_expect_world, answer, *world, {}) for world in in_order),
    ):
        for world in worlds:
            _expect_world(answer, *world, {})
    yield Earned(1.5, "Left alone, your world follows its equations.")
    for order, arrows, noise in worlds:
        value = round(float(rng.uniform(1.1, 1.9)), 2)
        _expect_world(answer, order, arrows, noise, {order[1]: value})
        _expect_world(answer, order, arrows, noise, {order[1]: 0})
        _expect_world(answer, order, arrows, noise, {order[2]: -value, order[0]: 2})
    whole, do = rng.choice(np.arange(-3, 4), size=(len(order), 6)), {order[1]: value}
    with diagnosed(
        "Your code works on floats, but not on the same noise as integers. Do you store decimals "
        "in a copy of the noise, or in an array made by `full_like`?",
        name="integer-arrays",
        when=lambda _: passes(_expect_world, answer, order, arrows, whole.astype(float), do),
        credit=1,
    ):
        _expect_world(answer, order, arrows, whole, do)
    yield Earned(1.5, "An intervention cuts the arrows in, and flows down the arrows out.")


def _expect_effect(
    answer: Answer, arrows: Arrows, ends: Edge, truth: float, mistakes: Iterable[Mistake] = ()
) -> None:
    with case(f"{_setting(arrows)}, for the effect of `{ends[0]}` on `{ends[1]}`"):
        expect_close(
            answer.number(arrows, *ends),
            truth,
            mistakes=mistakes,
            otherwise="Do you count every causal path, even those that share a variable, and no "
            "path that runs against an arrow?",
            atol=1e-6,
        )


def _expect_small_effects(answer: Answer, rng: Generator, *, in_order: bool) -> None:
    """Graphs that can be worked out by hand, each of which shows a mistake of its own."""
    order = z, x, k, m, y = graphs.names(rng, 5)
    p, q, r, s, t = rng.permutation([0.3, -0.6, 1.3, -1.6, 2.3]) + rng.integers(15, size=5) / 100

    def expect(arrows: Arrows, ends: Edge, truth: float, *mistakes: Mistake) -> None:
        listed = [(edge, round(float(w), 2)) for edge, w in _sorted(arrows, order).items()]
        arranged = dict(listed if in_order else reversed(listed))
        _expect_effect(answer, arranged, ends, truth, mistakes)

    one = (
        "That is one causal path of several. Does your `return` come too early? Do you pick one "
        "path, where you should add them all?"
    )
    carried = "Each path's product carries on from the last one's. Start it at 1 for every path."

    def picks_the_direct_path(failure: NotYet) -> bool:
        is_number = failure.result is not None and failure.cause is not Cause.FORM
        is_direct = is_number and agrees(failure.result, t)
        return is_direct and passes(expect, {(x, k): p, (k, y): q}, (x, y), p * q)

    with diagnosed(one, name="one-path", when=picks_the_direct_path):
        expect(
            {(x, k): p, (k, y): q, (x, m): r, (m, y): s, (x, y): t},
            (x, y),
            t + p * q + r * s,
            Mistake(t, "That is the direct effect alone. Add the other paths.", name="direct-only"),
            Mistake(p * q + r * s, "You leave out the direct arrow.", name="indirect-only"),
            Mistake(
                p + q + r + s + t,
                "You add every weight, but along one path, weights multiply.",
                name="added",
            ),
            Mistake(
                p * q * r * s * t,
                "You multiply the paths, but separate paths add up.",
                name="multiplied",
            ),
            *(Mistake(path, one, name="one-path") for path in (p * q, r * s)),
            *(
                Mistake(np.cumprod(paths).sum(), carried, name="product-not-reset")
                for paths in permutations([t, p * q, r * s])
            ),
            Mistake((t + p * q + r * s) / 3, "You average the paths. Add them.", name="averaged"),
            Mistake(
                3, "That is the number of paths. Do you use the weights?", name="paths-counted"
            ),
        )
    far = "You miss a path of four arrows. A causal path may have any length."
    chain = {(z, x): p, (x, k): q, (k, m): r, (m, y): s, (z, y): t}
    expect(chain, (z, y), t + p * q * r * s, Mistake(t, far, name="short-paths-only"))
    shared = "Two paths share a variable, and you count only one. Do you visit each variable once?"
    expect(
        {(x, k): p, (k, m): q, (x, m): r, (m, y): s},
        (x, y),
        (p * q + r) * s,
        *(Mistake(path * s, shared, name="visited-once") for path in (p * q, r)),
    )
    against = "You count a path that runs against an arrow. Only causal paths carry an effect."
    fork = {(z, x): p, (z, y): q, (x, y): r}
    expect(fork, (x, y), r, Mistake(r + p * q, against, name="against-an-arrow"))
    for unlinked in ({(z, x): p, (z, m): q}, {(x, y): p, (m, y): q}):
        nothing = "You return 1 where no causal path leads to the outcome. The effect is then 0."
        expect(unlinked, (x, m), 0, Mistake(1, nothing, name="one-without-a-path"))


def _planted_effects(rng: Generator, size: int, start: int) -> tuple[list[str], Arrows, Array]:
    """A graph in which the variable at `start` has effects that were chosen beforehand.

    The arrow from each later variable's predecessor gets whatever weight makes them come true.
    """
    order, arrows = _chain_with_shortcuts(rng, size)
    effects = rng.choice([-2.5, -0.8, -0.4, 0.5, 1.25, 2], size) * (np.arange(size) > start)
    effects[start] = 1
    for at in range(start + 1, size):
        others = [arrows.get((name, order[at]), 0) for name in order[: at - 1]] @ effects[: at - 1]
        arrows[order[at - 1], order[at]] = round(float((effects[at] - others) / effects[at - 1]), 9)
    return order, arrows, effects


@chapter.exercise(points=2)
def check_total_effect(answer: Answer, rng: Generator) -> Steps:
    _expect_small_effects(answer, rng, in_order=True)
    # The same graphs have just passed in order, which is the control.
    with diagnosed(IN_ORDER, name="needs-sorted-arrows", when=lambda _: True):
        _expect_small_effects(answer, rng, in_order=False)
    for size, start in [(5, 1), (6, 2), (9, 0)]:
        order, arrows, effects = _planted_effects(rng, size, start)
        for outcome, effect in zip(order, effects):
            if outcome != order[start]:
                _expect_effect(answer, arrows, (order[start], outcome), effect)
    yield Earned(2, "You count every causal path, and no other.")
