"""Causal attention, as a function and as a module with several heads, against PyTorch's own."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import scaled_dot_product_attention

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
    as_floats,
    as_handle,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch17b import chapter, probes
from simfirst.exercises.ch17b.future import expect_no_leak


def _attend(Q: Array, K: Array, V: Array, visible: Array | None = None) -> Array:
    mask = None if visible is None else torch.tensor(visible > 0)
    q, k, v = (torch.tensor(each, dtype=torch.float64) for each in (Q, K, V))
    return scaled_dot_product_attention(q, k, v, mask, is_causal=mask is None).numpy()


def _mistakes(Q: Array, K: Array, V: Array) -> Iterator[Mistake]:
    (t, d), past = Q.shape, np.tri(len(Q))
    everywhere = _attend(Q, K, np.eye(t), np.ones((t, t)))
    text = "Your attention leaks the future: there is no mask, so each position sees all of them."
    yield Mistake(everywhere @ V, text, name="no-mask")
    text = "Your mask leaks the future by one step: each position also sees the next one."
    yield Mistake(_attend(Q, K, V, np.tri(t, k=1)), text, name="sees-one-ahead")
    text = "Your mask is reversed: each position sees the future, and not the past."
    yield Mistake(_attend(Q, K, V, past.T), text, name="mask-reversed")
    text = "You mask after the softmax. Later keys then leak into its total, and weights are lost."
    yield Mistake((everywhere * past) @ V, text, name="masked-after-softmax")
    text = "Your mask sets later scores to 0, which leaks: exp(0) is 1. Use minus infinity."
    zeroed = [_attend(Q[[i]], K * past[i, :, None], V, np.ones((1, t))) for i in range(t)]
    yield Mistake(np.vstack(zeroed), text, name="masked-with-zero")
    text = "Your softmax runs down the columns. Each query's row of weights should add up to 1."
    yield Mistake(_attend(K, Q, np.eye(t), past.T).T @ V, text, name="softmax-axis")
    text = "Queries and keys have changed roles. Row `i` compares query `i` with each key."
    yield Mistake(_attend(K, Q, V), text, name="queries-and-keys-swapped")
    yield Mistake(_attend(Q * d**0.5, K, V), "Your scores are not scaled.", name="not-scaled")
    text = "You divide by the root after the softmax. Scale the scores before it."
    yield Mistake(_attend(Q * d**0.5, K, V) / d**0.5, text, name="scaled-after-softmax")
    text = "You divide the scores by the wrong number. Use the square root of `Q.shape[1]`."
    for divisor in (d, t**0.5, V.shape[1] ** 0.5):
        yield Mistake(_attend(Q * d**0.5 / divisor, K, V), text, name="wrong-scale")


def _hides_itself(answer: Answer, Q: Array, K: Array, V: Array) -> bool:
    """The first row then has nothing to see, and could hold anything."""
    later_rows = _attend(Q[1:], K[:-1], V[:-1])
    return passes(lambda: expect_close(_rows(answer(Q, K, V), V)[1:], later_rows, atol=1e-5))


def _rows(result: Any, V: Array) -> Array:
    """The result with 0 for NaN, or only zeros if its shape is wrong."""
    rows = as_floats(result)
    return np.nan_to_num(rows) if rows.shape == V.shape else np.zeros(V.shape)


@chapter.exercise(points=3)
def check_causal_attention(answer: Answer, rng: Generator) -> Steps:
    def draw(t: int, d: int, m: int) -> list[Array]:
        return [rng.normal(size=(t, columns)).round(2) for columns in (d, d, m)]

    def trial(Q: Array, K: Array, V: Array, *, atol: float = 1e-5) -> None:
        seen = answer.array(Q, K, V, shape=V.shape)
        expect_close(seen, _attend(Q, K, V), mistakes=_mistakes(Q, K, V), atol=atol)

    Q, K, V = draw(4, 3, 2)
    text = "Your mask also hides each position from itself. It should hide only later ones."
    with (
        case("With 4 positions", otherwise="Is row 0 equal to `V[0]`, which is all that it sees?"),
        diagnosed(text, name="hides-itself", when=lambda _: _hides_itself(answer, Q, K, V)),
    ):
        trial(Q, K, V)
    for t, d, m in [(1, 2, 3), (5, 1, 1), (3, 3, 3), (2, 8, 5), (150, 4, 2)]:
        with case(
            f"With t = {t}, d = {d} and m = {m}", otherwise="Is every size read from shapes?"
        ):
            trial(*draw(t, d, m))
    yield Earned(1.5, "Each position averages the values of itself and of earlier positions.")
    with case("With integer arrays", otherwise="Are the scores and the result floats?"):
        whole = rng.integers(1, 4, size=(2, 5, 2))
        trial(whole[0], whole[1], rng.permutation(100)[:10].reshape(5, 2))
    text = "A score of 0 is an ordinary score. Choose what to hide by its position, not its value."
    with (
        case("When some scores are exactly 0"),
        diagnosed(text, name="zero-scores", when=lambda _: True),
    ):
        trial(Q * [[1], [0], [1], [0]], K, V)
    yield Earned(0.5, "It is right for integers, and for scores of zero.")
    text = (
        "Your attention fails only for large scores. Mask with minus infinity first, and then "
        "subtract from each row its own largest score before `exp`. Don't clip the scores."
    )
    with case("With large scores"), diagnosed(text, name="large-scores", when=lambda _: True):
        # A further column adds the same amount to a whole row, which changes no weight.
        lifted = np.column_stack([Q, [2000, -2000, -2000, 2000]])
        trial(lifted, np.column_stack([K, np.ones(4)]), V, atol=1e-3)
        # Each key beats all earlier ones by far, and every score is far from zero.
        for keys in (np.linspace(-999, 999, 4), np.linspace(-999, -300, 4)):
            trial(np.full((4, 1), 1000.0), keys[:, None], V)
    yield Earned(1, "It stays right, and leaks nothing, when the scores are large.")


def _heads(x: Array, W: Array, n_heads: int) -> Array:
    """PyTorch's layer, with the four matrices in `W`."""
    layer = torch.nn.MultiheadAttention(x.shape[2], n_heads, bias=False, batch_first=True)
    state = {"in_proj_weight": np.hstack(list(W[:3])).T, "out_proj.weight": W[3].T}
    layer.load_state_dict({name: torch.tensor(matrix) for name, matrix in state.items()})
    z, hidden = torch.tensor(x).float(), torch.tensor(np.tri(x.shape[1]) == 0)
    return layer(z, z, z, attn_mask=hidden)[0].detach().numpy()


def _layer_mistakes(x: Array, W: Array, n_heads: int) -> Iterator[Mistake]:
    def with_query_times(factor: float) -> Array:
        return _heads(x, np.array([factor * W[0], *W[1:]]), n_heads)

    yield Mistake(_heads(x, W, 1), "You use one head, whatever `n_heads` is.", name="one-head")
    text = "You scale by the root of the whole width. Use the dimension of one head."
    yield Mistake(with_query_times(n_heads**-0.5), text, name="scaled-by-width")
    d = x.shape[2] / n_heads
    yield Mistake(with_query_times(d**0.5), "Your scores are not scaled.", name="heads-not-scaled")
    text = "Your matrices are transposed. `nn.Linear` computes `x @ weight.T`."
    yield Mistake(_heads(x, W.transpose(0, 2, 1), n_heads), text, name="weights-transposed")
    without = np.array([*W[:3], np.eye(x.shape[2])])
    yield Mistake(_heads(x, without, n_heads), "`W_o` is not applied.", name="no-output-matrix")
    text = "You reshape straight to `(b, n_heads, t, d)`, which mixes up positions and heads."
    q, k, v = torch.tensor(x @ W[:3, None]).reshape(3, len(x), n_heads, x.shape[1], -1)
    mixed = scaled_dot_product_attention(q, k, v, is_causal=True).numpy()
    yield Mistake(mixed.reshape(x.shape) @ W[3], text, name="reshaped-not-transposed")
    text = "Queries and keys have changed roles. Row `i` compares query `i` with each key."
    yield Mistake(_heads(x, W[[1, 0, 2, 3]], n_heads), text, name="heads-queries-and-keys-swapped")
    text = "Your heads take turns at the columns. The first head gets the first d of them."
    dealt = np.arange(x.shape[2]).reshape(-1, n_heads).T.ravel()
    for last in (W[3], W[3][dealt]):
        turns = np.array([*W[:3, :, dealt], last])
        yield Mistake(_heads(x, turns, n_heads), text, name="heads-interleaved")


def _head_mistakes(text: Array, W: Array, n_heads: int) -> Iterator[Mistake]:
    """The mistakes of a single head, made in every head, for one text."""
    for same in zip(*(_mistakes(*head) for head in np.split(text @ W[:3], n_heads, axis=2))):
        yield replace(same[0], value=np.hstack([each.value for each in same]) @ W[3])


def _joined_untransposed(x: Array, W: Array, n_heads: int) -> Array:
    side_by_side = _heads(x, np.array([*W[:3], np.eye(x.shape[2])]), n_heads)
    return np.stack(np.split(side_by_side, n_heads, axis=2), axis=1).reshape(x.shape) @ W[3]


MULTIHEAD = Routine(
    "`nn.MultiheadAttention`",
    "torch.nn.functional.multi_head_attention_forward",
    "torch.nn.modules.activation._reset_parameters",
)


@chapter.exercise(points=3, banned=[MULTIHEAD])
def check_attention_layer(answer: Answer, rng: Generator) -> Steps:
    def build(width: int, n_heads: int) -> tuple[Array, Any]:
        W = (rng.normal(size=(4, width, width)) / width**0.5).astype("float32")
        return W, as_handle(answer(*W, n_heads), "Module", "an `nn.Module`")

    def read(x: Array) -> Array:
        return as_array(answer.ask(probes.forward, layer, x), x.shape, "Your module's output")

    def trial(x: Array, n_heads: int) -> None:
        with case(f"With `x` of shape `{x.shape}` and {n_heads} head(s)", otherwise=ask):
            mistakes = _layer_mistakes(x, W, n_heads)
            expect_close(read(x), _heads(x, W, n_heads), mistakes=mistakes, atol=1e-4)

    ask = "Does each head get neighbouring columns, and are the heads joined in the same order?"
    W, layer = build(6, 2)
    x, other = rng.normal(size=(2, 4, 5, 6))
    advice = (
        "Does a mask set the later scores to minus infinity, before a softmax over the last axis? "
        "Is it the right way round? Does a `reshape` mix positions with heads?"
    )
    with diagnosed(
        "You join the heads without transposing back. Go from `(b, n_heads, t, d)` to "
        "`(b, t, n_heads, d)` before the last `reshape`.",
        name="not-transposed-back",
        when=lambda failure: (
            failure.cause is Cause.WRONG and agrees(read(x), _joined_untransposed(x, W, 2), 0, 1e-4)
        ),
    ):
        try:
            expect_no_leak(read, x, other, advice)
        except NotYet as failure:
            if failure.cause is Cause.WRONG:
                seen, known = read(x)[0], _head_mistakes(x[0], W, 2)
                failure.suspects[:0] = [each for each in known if agrees(seen, each.value, 0, 1e-4)]
            raise
    trial(x, 2)
    yield Earned(1.5, "Your module agrees with PyTorch's, and sees no later position.")
    if (count := answer.ask(probes.n_learning, layer, x)) < W.size:
        raise NotYet(
            f"Only {count} of your {W.size} weights can be trained. Is each matrix an "
            "`nn.Parameter` of the module, and is nothing detached on the way?",
            name="weights-not-trainable",
        )
    if count > W.size:
        raise NotYet(
            f"Your module trains {count} numbers, but the four matrices hold only {W.size}. Has it "
            "biases? One that starts at zero still learns: see `bias=False`.",
            name="extra-weights",
        )
    yield Earned(0.5, "All four matrices can be trained.")
    for shape in [(1, 1, 6), (2, 70, 6)]:
        trial(rng.normal(size=shape), 2)
    for width, n_heads in [(3, 1), (4, 4), (12, 3)]:
        W, layer = build(width, n_heads)
        trial(rng.normal(size=(3, 3, width)), n_heads)
    yield Earned(1, "It works for any number of positions and of heads.")
