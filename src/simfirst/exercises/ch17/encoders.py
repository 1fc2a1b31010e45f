"""PCA against scikit-learn's, and self-attention on words whose weights are planted."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.random import Generator
from sklearn.decomposition import PCA

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    agrees,
    as_array,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.checks.banned import rule
from simfirst.exercises.ch17 import chapter, probes

PCAS = (
    Routine("`sklearn.decomposition`", "sklearn.decomposition.*"),
    Routine("`statsmodels.multivariate`", "statsmodels.multivariate.*"),
)
# PyTorch's attention is compiled, so no pattern can match it. A probe looks for PyTorch instead.
FRAMEWORKS = (
    Routine("PyTorch"),
    Routine("Keras", "keras.*"),
    Routine("TensorFlow", "tensorflow.*"),
)

N_WORDS = 4


def _through(train: Array, new: Array, k: int) -> Array:
    pca = PCA(k, svd_solver="full").fit(train)
    return pca.inverse_transform(pca.transform(new))


def _pca_mistakes(train: Array, new: Array, k: int, truth: Array, seen: Array) -> Iterator[Mistake]:
    def about(point: Array | float, rows: Array) -> Array:
        """With their mirror images added, the training rows have `point` as their mean."""
        return _through(np.vstack([train, 2 * point - train]), rows, k)

    centre, spread, d = train.mean(axis=0), train.std(axis=0), train.shape[1]
    back = "These rows are still centred. Add the mean back."
    yield Mistake(truth - centre, back, 1, name="left-centred")
    never = "You find the directions from uncentred rows, so the first points at the mean."
    for origin in (0, centre):
        yield Mistake(about(0, new - origin) + origin, never, name="never-centred")
    single = "You subtract one mean from every column. Each has its own."
    yield Mistake(about(train.mean(), new), single, name="one-mean-for-all")
    for added in (0, centre):
        raw = "Your directions are right, but you encode `new` without centring it."
        yield Mistake(_through(train - centre, new, k) + added, raw, name="new-not-centred")
    same = "You return `new` unchanged. Do you keep only the first `k` directions?"
    yield Mistake(new, same, name="nothing-dropped")
    if len(new) > k:
        learnt = "You fit to `new`. Learn from `train`."
        yield Mistake(_through(new, new, k), learnt, name="fitted-to-new")
    drift = new.mean(axis=0) - centre
    for added in (0, drift):
        own = "You centre `new` by its own mean. Use the mean of `train` throughout."
        yield Mistake(_through(train, new - drift, k) + added, own, name="centred-by-new")
    if 0 < d - k < len(train):
        yield Mistake(
            new + centre - _through(train, new, d - k),
            "You keep the directions of least variance. `eigh` sorts them upwards, and `eig` does "
            "not sort them at all.",
            name="least-variance",
        )
    scaled = "You standardise the columns. Here they are only centred."
    yield Mistake(
        _through(train / spread, new / spread, k) * spread, scaled, 1, name="standardised"
    )
    yield Mistake(
        _through((train - centre) / spread, new - centre, k) + centre,
        "Your directions are those of the correlation matrix, which rescales the columns. Use the "
        "covariances.",
        name="correlation-matrix",
    )
    for kept in (np.argsort(-spread)[:k], range(k)):
        picked = "You keep `k` of the original columns. A direction is a blend of all the columns."
        yield Mistake(np.where(np.isin(range(d), kept), new, centre), picked, name="columns-kept")
    if d <= 5:
        across = (
            "You slice the matrix of directions along the wrong axis. They are the rows of `Vt`, "
            "while `eigh` gives them as columns."
        )
        columns = PCA(svd_solver="full").fit(train).components_[:, :k].T
        # The result depends on the directions' signs, which are arbitrary.
        for signs in product((1, -1), repeat=d):
            value = centre + (new - centre) @ (np.outer(signs, signs) * (columns.T @ columns))
            yield Mistake(value, across, name="sliced-across")
    # What a projection drops is at right angles to what it keeps.
    if not agrees(seen, centre, 0, 1e-4) and agrees((seen - centre) @ (new - seen).T, 0, 0, 1e-3):
        yield Mistake(
            seen,
            "You project about the right mean, but not on the first `k` directions. Do you find "
            "them from the centred rows of `train`? Do you take columns of `Vt`? Its directions "
            "are its rows, while `eigh` gives them as columns. Do you take exactly `k`, starting "
            "from the first?",
            name="other-directions",
        )


def _cloud(rng: Generator, n: int, d: int) -> Array:
    """Spreads far apart make the directions unambiguous, for an iterative method too."""
    scores = np.linalg.qr(np.c_[np.ones(n), rng.normal(size=(n, d))])[0][:, 1:]
    # With two columns, the second the wider, `np.linalg.eig` puts the lesser direction first.
    turn = (
        np.linalg.qr(rng.normal(size=(d, d)))[0] if d > 2 else np.array([[-5, 12], [-12, -5]]) / 13
    )
    spreads = 2 * np.sqrt(n) * 0.6 ** np.arange(scores.shape[1])
    return (scores * spreads) @ turn[: len(spreads)] + rng.uniform(1, 2, d) + 1.5 * np.arange(d)


@chapter.exercise(points=2, banned=PCAS)
def check_pca_rebuild(answer: Answer, rng: Generator) -> Steps:
    sizes = [(6, 2, 1, 4), (40, 5, 2, 12), (6, 9, 4, 1), (10, 3, 3, 10), (25, 3, 1, 25)]
    for n, d, k, n_new in sizes:
        train = _cloud(rng, n, d).round(2)
        new = (train.mean(axis=0) + rng.normal(1, 2, size=(n_new, d))).round(2)
        if (n, d, k, n_new) == sizes[-1]:
            train, new = (10 * train).astype(int), (10 * new).astype(int)
        with case(f"With k = {k}, and arrays of `{train.dtype}` with {d} columns"):
            hint = "Decode the codes back into rows."
            seen = answer.array(train, new, k, shape=new.shape, hint=hint)
            truth = _through(train, new, k)
            expect_close(
                seen,
                truth,
                mistakes=_pca_mistakes(train, new, k, truth, seen),
                otherwise="Do you centre each column, find the `k` directions of greatest variance "
                "in the centred rows, project, map back, and add the mean?",
                atol=1e-4,
            )
    yield Earned(2, "You rebuild new rows from the training set's mean and directions.")


@dataclass(frozen=True)
class _Text:
    """Sequences of four words. `odds[s, i, j]` is in proportion to the weight that i gives j."""

    arguments: tuple[Array, ...]
    odds: Array
    values: Array

    def averaged(self, odds: Array, axis: int | tuple[int, ...] | None = 2) -> Array:
        return odds / odds.sum(axis, keepdims=True) @ self.values


def _text(rng: Generator, n: int, t: int, m: int, d: int, e: int, huge: float = 0) -> _Text:
    """`Wq` is solved for, so that the scores are the logs of odds that were chosen first."""
    words = 5 * np.eye(N_WORDS, m, dtype=int) + rng.integers(-1, 2, (N_WORDS, m))
    keys, values = np.linalg.qr(rng.normal(size=(d, N_WORDS)))[0].T, rng.normal(size=(N_WORDS, e))
    logs = rng.uniform(-2, 2, (N_WORDS, N_WORDS))
    logs[:, 0] -= 3 * huge
    # A word's own level changes no weight, but defeats one shift for the whole table.
    levels = huge * np.array([[4], [-2], [1], [2]])
    wanted = (np.sqrt(d) * (logs + levels) @ keys, keys, values)
    said = rng.permutation(N_WORDS)[(np.arange(n)[:, None] + np.arange(t)) % N_WORDS]
    tokens = words[said].astype(int if t == m else float)  # One case has integer tokens.
    arguments = (tokens, *(np.linalg.pinv(words) @ table for table in wanted))
    return _Text(arguments, np.exp(logs)[said[:, :, None], said[:, None]], values[said])


def _attention_mistakes(text: _Text) -> Iterator[Mistake]:
    (n, t, m), d, e = text.arguments[0].shape, text.arguments[1].shape[1], text.values.shape[2]
    root = f"Divide the scores by the root of the keys' dimension, which is {d} here."
    unscaled = text.averaged(text.odds ** np.sqrt(d))
    yield Mistake(unscaled, f"Your scores are not scaled. {root}", 1, name="unscaled")
    for size in (d * d, 1 / d, n, m, t, e):
        scaled = text.averaged(text.odds ** np.sqrt(d / size))
        yield Mistake(scaled, f"Only your scale is off. {root}", 1, name="other-scale")
    late = "You divide by the root after the softmax. Scale the scores before it."
    yield Mistake(unscaled / np.sqrt(d), late, name="scaled-after-softmax")
    again = "You divide by the number of tokens too. Weights that add up to 1 already average."
    yield Mistake(text.averaged(text.odds) / t, again, name="averaged-twice")
    swapped = "Queries and keys are swapped: token i asks."
    yield Mistake(text.averaged(text.odds.swapaxes(1, 2)), swapped, name="queries-and-keys-swapped")
    for axis in (0, 1, (1, 2), None):
        yield Mistake(
            text.averaged(text.odds, axis),
            "Your softmax runs along the wrong axis. Each token's own weights, over the tokens "
            "that it consults, should add up to 1.",
            name="softmax-axis",
        )
    asked, offered = (text.arguments[0] @ W for W in text.arguments[1:3])
    jumbled = "You reshape the keys, which jumbles their entries. Swap their last two axes."
    odds = np.exp(asked @ offered.reshape(n, d, t) / np.sqrt(d))
    yield Mistake(text.averaged(odds), jumbled, name="keys-reshaped")
    missing = "The softmax is missing, so these are not averages."
    yield Mistake(np.log(text.odds) @ text.values, missing, name="no-softmax")
    for odds in (text.odds, text.odds / text.odds.max(axis=2, keepdims=True)):
        total = "Your weights do not add up to 1. Divide each token's by their sum."
        yield Mistake(odds @ text.values, total, name="not-normalised")
    first = "You subtract the largest score of each column. Subtract that of each token's own row."
    shifted = text.odds / text.odds.max(axis=1, keepdims=True)
    yield Mistake(text.averaged(shifted), first, name="maximum-axis")
    lowered = text.odds / text.odds.max(axis=2, keepdims=True)
    for axis in (0, 1, (1, 2), None):
        divisor = (
            "You divide by a sum over other axes. Each token's own weights should add up to 1."
        )
        yield Mistake(text.averaged(lowered, axis), divisor, name="sum-axis")


def _judge_attention(answer: Answer, text: _Text) -> None:
    (n, t, m), truth = text.arguments[0].shape, text.averaged(text.odds)
    weights = "Your result has the shape of the weights. Do you multiply them by the values?"
    tokens = "Your outputs are as long as the tokens. Do you average the values, `tokens @ Wv`?"
    shapes = [
        Mistake((n, t, t), weights, name="weights-returned"),
        Mistake((n, t, m), tokens, name="tokens-averaged"),
    ]
    expect_close(
        as_array(answer(*text.arguments), truth.shape, mistakes=shapes),
        truth,
        mistakes=_attention_mistakes(text),
        otherwise="Have your scores the shape `(n, t, t)`? Does their softmax multiply the values?",
        atol=1e-5,
    )


@chapter.exercise(points=3, banned=FRAMEWORKS)
def check_self_attention(answer: Answer, rng: Generator) -> Steps:
    sizes = [(2, 3, 5, 4, 6), (3, 7, 4, 6, 2), (5, 5, 5, 5, 5), (1, 2, 4, 5, 1)]
    if answer.ask(probes.uses_torch, answer.function, *_text(rng, *sizes[0]).arguments):
        raise NotYet(
            f"Your code calls PyTorch, which this exercise rules out. {rule(FRAMEWORKS)} To "
            "compare with the library, use a cell of your own.",
            cause=Cause.BANNED,
        )
    for size in sizes:
        with case(f"With {size[0]} sequence(s) of {size[1]} tokens"):
            _judge_attention(answer, _text(rng, *size))
    yield Earned(2, "Each token averages the values by how well their keys match its query.")

    def trial(huge: float) -> None:
        text = _text(rng, 3, 6, 4, 5, 2, huge)
        seen = answer.array(*text.arguments, shape=(3, 6, 2))
        tokens, Wq, Wk, _ = text.arguments
        # These scores lie beyond any limit that `exp` can bear, so a clip leaves only their signs.
        signs = np.sign(np.einsum("nim,ml,njl->nij", tokens, Wq @ Wk.T, tokens))
        clipped = Mistake(
            text.averaged(np.exp(50 * signs)),
            "You clip the scores, so large ones that differ get the same weight. Subtract each "
            "token's own largest score instead, which changes no weight.",
            name="scores-clipped",
        )
        expect_close(seen, text.averaged(text.odds), mistakes=[clipped], atol=0.01)

    with (
        diagnosed(
            "Large scores break your softmax. Subtract each token's own largest score from its "
            "scores before `np.exp`. Do you subtract nothing, or one number from them all?",
            name="overflow",
            when=lambda failure: not failure.suspects and passes(trial, 0),
        ),
        case("With scores in the thousands"),
    ):
        trial(1000)
    yield Earned(1, "Large scores don't overflow.")
