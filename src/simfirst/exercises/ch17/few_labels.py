"""Self-training on chains whose every round is known, and shifted copies of images."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    agrees,
    as_array,
    as_parts,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch17 import chapter

SELF_TRAINING = Routine("`sklearn.semi_supervised`", "sklearn.semi_supervised.*")

CLASSES, LINKS = 3, 7
SURE, UNSURE = 0.95, 0.5
MOVES = [(-1, 0), (0, -1), (0, 0), (0, 1), (1, 0)]


class _Chains:
    """A chain of rows for each class, labelled at one end.

    The classifier is sure only next to a row that it was fitted on, so each round labels one
    more link. A fickle one is also sure, and wrong, about the very rows that it was fitted on.
    """

    def __init__(self, answer: Answer, order: Array) -> None:
        self.answer = answer
        self.chain, self.link = np.divmod(order, LINKS)
        self.X = np.column_stack([100.0 * self.chain, self.link])
        self.fitted_on: list[int] = []

    def after(self, n_rounds: int) -> Array:
        return np.where(self.link <= n_rounds, self.chain, -1)

    def run(self, threshold: float, n_rounds: int, fickle: bool = False) -> Array:
        def fit(rows: Array, labels: Array) -> Callable[[Array], Array]:
            rows, labels = np.array(rows), np.array(labels, dtype=int)
            if (labels < 0).any():
                text = "You pass unlabelled rows to `fit`, which takes −1 for one more class."
                raise NotYet(text, name="fits-unlabelled")
            self.fitted_on.append(len(rows))

            def predict(new: Array) -> Array:
                apart = np.abs(np.reshape(new, (-1, 1, 2)) - rows).sum(axis=2)
                nearest = apart.min(axis=1)
                guess = (labels[apart.argmin(axis=1)] + fickle * (nearest == 0)) % CLASSES
                chance = np.where(nearest <= 1, SURE, UNSURE)[:, None]
                return np.where(np.eye(CLASSES)[guess], chance, (1 - chance) / (CLASSES - 1))

            return predict

        self.fitted_on.clear()
        hint = "Return a label for every row, with −1 for those still unknown."
        arguments = fit, self.X, self.after(0), threshold, n_rounds
        return self.answer.array(*arguments, shape=self.chain.shape, hint=hint)

    def expect(self, reach: int, threshold: float, n_rounds: int, fickle: bool = False) -> None:
        expect_close(self.run(threshold, n_rounds, fickle), self.after(reach))


def _round_mistakes(world: _Chains, n_rounds: int) -> Iterator[Mistake]:
    yield Mistake(
        world.after(0),
        "You return the labels that you were given. Do you store the guesses? `a[mask][other] = "
        "...` changes only a copy.",
        name="nothing-adopted",
    )
    single = "Only one round's guesses are adopted. Do you fit again in each round, on them too?"
    yield Mistake(world.after(1), single, name="one-round")
    yield Mistake(
        world.chain,
        "You label every row. Do you adopt only guesses that reach `threshold`, and stop after "
        "`n_rounds` rounds?",
        name="labels-everything",
    )
    yield Mistake(world.after(n_rounds + 1), "That is one round too many.", 1, name="round-more")
    yield Mistake(world.after(n_rounds - 1), "That is one round too few.", 1, name="round-fewer")
    zero = "No row is ever given class 0. Do you take it for unknown? Only −1 means that."
    stuck = np.where(world.chain == 0, world.after(0), world.after(n_rounds))
    yield Mistake(stuck, zero, name="class-0-as-unknown")
    for c in range(CLASSES):
        one = f"Only class {c} is ever guessed. Do you test each row's largest probability?"
        yield Mistake(
            np.where(world.chain == c, world.after(n_rounds), world.after(0)), one, name="one-class"
        )


@chapter.exercise(points=3, banned=[SELF_TRAINING])
def check_self_train(answer: Answer, rng: Generator) -> Steps:
    world = _Chains(answer, rng.permutation(CLASSES * LINKS))
    # With the far links first, a row's position among the unknown rows is its position in `X`.
    unknown_first = _Chains(answer, np.argsort(-(np.arange(CLASSES * LINKS) % LINKS)))

    def trial(n_rounds: int) -> None:
        threshold = round(rng.uniform(0.6, 0.9), 2)
        with (
            case(f"After {n_rounds} round(s), each of which can label one more row of each class"),
            diagnosed(
                "Your labels are right if the unknown rows come first, but not in another order. "
                "Do you take a position among the unknown rows for a position in `X`?",
                name="positions-not-mapped",
                when=lambda _: passes(unknown_first.expect, n_rounds, threshold, n_rounds),
            ),
        ):
            expect_close(
                world.run(threshold, n_rounds),
                world.after(n_rounds),
                mistakes=_round_mistakes(world, n_rounds),
                otherwise="Do you store the most probable class? If you predict for the unknown "
                "rows alone, do you map their positions back?",
            )

    for n_rounds in (3, 1, 0, 4):
        trial(n_rounds)
    if max(world.fitted_on, default=0) < CLASSES * n_rounds:
        raise NotYet(
            f"Before the last round {CLASSES * n_rounds} rows have a label, but you never fit on "
            "that many. Fit on all the labels so far, given and guessed.",
            name="fits-on-some-labels",
            credit=1,
        )
    chances = f"With probabilities of {UNSURE} and {SURE}, and a threshold of"
    fixed = "You adopt guesses that are below `threshold`. Do you use that argument?"
    with case(f"{chances} 0.97"):
        ignored = Mistake(world.after(2), fixed, name="threshold-ignored")
        expect_close(world.run(0.97, 2), world.after(0), mistakes=[ignored])
    with (
        diagnosed(
            "You refuse a guess whose probability equals `threshold`. Adopt it too.",
            name="strict-threshold",
            when=lambda _: passes(world.expect, LINKS, UNSURE - 0.01, 2),
            credit=1,
        ),
        case(f"{chances} {UNSURE}", otherwise="Does your code cope when no row is left unknown?"),
    ):
        world.expect(LINKS, UNSURE, 2)
    with case(
        "With a threshold of 0.2, which several classes of one row can reach",
        otherwise="Do you adopt the most probable of them?",
        credit=1,
    ):
        world.expect(LINKS, 0.2, 1)
    yield Earned(2, "Confident guesses become labels, and teach the next round.")

    with (
        diagnosed(
            "You overwrite labels. Fill in only the rows that are still −1 in that round.",
            name="overwrites-labels",
            when=lambda _: passes(world.expect, 3, 0.8, 3),
        ),
        case("With a classifier that disagrees with the labels that it was fitted on"),
    ):
        world.expect(3, 0.8, 3, fickle=True)
    yield Earned(1, "A label, once given, stays.")


def _traced(copy: Array, inks: Array) -> tuple[int, int, int] | None:
    """Which image `copy` comes from and how far it has moved, if it is a clean shift of one.

    No two pixels hold the same ink, so each tells where it came from.
    """
    (_, h, w), (rows, columns) = inks.shape, np.nonzero(copy)
    if not np.isin(copy[rows, columns], inks).all():
        return None
    places = np.argsort(inks, axis=None)[copy[rows, columns] - 1]
    image, old_rows, old_columns = np.unravel_index(places, inks.shape)
    found = set(zip(image.tolist(), (rows - old_rows).tolist(), (columns - old_columns).tolist()))
    whole = [f for f in found if len(rows) == (h - abs(f[1])) * (w - abs(f[2]))]
    return whole[0] if len(found) == 1 and whole else None


def _copy_mistakes(copies: Array, inks: Array, moves: list[tuple[int, int]]) -> Iterator[Mistake]:
    """Each value says whether the mistake shows."""
    is_clean, flat = len(moves) == len(copies), copies.reshape(len(copies), -1)
    complete = {tuple(np.sort(image, axis=None)) for image in inks}
    yield Mistake(
        not is_clean and all(tuple(np.sort(copy)) in complete for copy in flat),
        "Ink that leaves one edge comes back at the other, as with `np.roll`. Fill the new line "
        "with 0.",
        name="wraps-round",
    )
    yield Mistake(
        not is_clean and flat.any(axis=1).all() and len(np.unique(flat, axis=0)) <= 2 * len(inks),
        "Your versions of an image repeat one another. Do they share one array, as they do after "
        "`up = down = ...`?",
        name="one-array-for-all",
    )
    yield Mistake(
        flat.all() and any(len(set(copy)) < len(copy) for copy in flat),
        "The line that opens up repeats other pixels. Fill it with 0.",
        name="edge-repeated",
    )
    yield Mistake(
        not flat.any(axis=1).all(),
        "Some of your copies are blank. Axis 0 counts the images: do you shift along axes 1 and 2?",
        name="blank-copies",
    )
    yield Mistake(
        is_clean and any(down and across for down, across in moves),
        "Some of your shifts are diagonal. Move along one axis at a time.",
        name="diagonal",
    )
    yield Mistake(
        is_clean and sorted(set(moves)) != MOVES,
        f"Your moves, as (down, right), are `{sorted(set(moves))}`. Does each start from the "
        "original? Is there one pixel in each of the four directions, and the original itself?",
        name="other-moves",
    )
    yield Mistake(
        np.all((copies[:, None] == 0) | (copies[:, None] == inks), axis=(2, 3)).any(axis=1).all(),
        "No ink moves: you only blank some of it. Are the slices on both sides of `=` alike?",
        name="nothing-moved",
    )


def _owners(answer: Answer, inks: Array, unit: float, labels: Array) -> tuple[Array, Array]:
    """The label that the answer gives each copy, and that of the image which it comes from."""
    n, h, w = inks.shape
    copies, tags = as_parts(answer(unit * inks, labels), "all_images", "all_labels")
    four = "You return four versions of each image. Are the originals among them?"
    stacked = "The versions have an axis of their own. Join them along the first axis."
    shapes = [Mistake((4 * n, h, w), four, name="four-versions")]
    shapes += [Mistake((*sizes, h, w), stacked, name="stacked") for sizes in [(5, n), (n, 5)]]
    copies = as_array(copies, (5 * n, h, w), "`all_images`", mistakes=shapes) / unit
    tags = as_array(tags, (5 * n,), "`all_labels`")
    failure = NotYet(
        "Your copies are not the five versions of each image.",
        otherwise="Do you shift along axes 1 and 2, once each way, and leave the ink as it is?",
    )
    if not agrees(copies, copies.round(), 0, 1e-3):
        raise failure
    copies = copies.round().astype(int)
    found = [origin for copy in copies if (origin := _traced(copy, inks))]
    if sorted(found) != [(image, *move) for image in range(n) for move in MOVES]:
        raise failure.weigh(_copy_mistakes(copies, inks, [f[1:] for f in found]), bool)
    return tags, labels[[image for image, _, _ in found]]


@chapter.exercise(points=2)
def check_shifted_copies(answer: Answer, rng: Generator) -> Steps:
    def trial(n: int, h: int, w: int, unit: float) -> tuple[Array, Array]:
        inks = 1 + rng.permutation(n * h * w).reshape(n, h, w)
        labels = np.resize(rng.permutation(10)[:4], n)
        with (
            case(f"With {n} image(s), {h} by {w}"),
            diagnosed(
                "Your copies are right for whole numbers, but not for ink with decimals. Do you "
                "store them in an array of integers?",
                name="decimals-lost",
                when=lambda _: passes(_owners, answer, inks, 1, labels),
            ),
        ):
            return _owners(answer, inks, unit, labels)

    results = [trial(3, 4, 4, 0.01), trial(7, 5, 8, 1 / 512), trial(1, 4, 3, 1)]
    yield Earned(1, "You make the five versions of each image.")
    for tags, owners in results:
        if not agrees(tags, owners):
            raise NotYet(
                f"{np.sum(tags != owners)} of your {len(tags)} images carry another image's label. "
                "`np.tile` suits whole batches in turn, and `np.repeat` one image at a time.",
                name="labels-out-of-step",
            )
    yield Earned(1, "Every copy keeps its label.")
