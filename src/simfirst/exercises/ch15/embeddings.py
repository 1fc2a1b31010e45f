"""A layer of entity embeddings, judged by its outputs before and after a training step."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Handle,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    as_handle,
    case,
    diagnosed,
    expect_rate,
    passes,
)
from simfirst.exercises.ch15 import chapter, probes

N_ROWS = 600


@dataclass(frozen=True)
class _Layer:
    answer: Answer
    module: Handle
    counts: list[int]
    sizes: list[int]
    dropout: float
    codes: Array
    numbers: Array

    def outputs(self, training: bool = False) -> list[Array]:
        """The output, cut into each embedding and then the numbers."""
        n, width = len(self.codes), sum(self.sizes)
        alone = Mistake((n, width), "You leave `numbers` out.", name="numbers-left-out")
        with case(f"With counts {self.counts} and sizes {self.sizes}, on a batch of {n}"):
            output = as_array(
                self.answer.ask(probes.output, self.module, self.codes, self.numbers, training),
                (n, width + self.numbers.shape[1]),
                "Your layer's output",
                "It holds the embeddings and then `numbers`, side by side.",
                mistakes=[alone],
            )
        return np.split(output, np.cumsum(self.sizes), axis=1)

    def step_on(self, j: int) -> None:
        columns = sum(self.sizes[:j]), sum(self.sizes[: j + 1])
        self.answer.ask(probes.step, self.module, self.codes, self.numbers, *columns)

    def gives_zeros_for_code_0(self) -> bool:
        return not any(
            block[codes == 0].any() for block, codes in zip(self.outputs(), self.codes.T)
        )


def _build(
    answer: Answer, rng: Generator, counts: list[int], sizes: list[int], dropout: float
) -> _Layer:
    module = as_handle(answer(counts, sizes, dropout), "Module", "an `nn.Module`")
    codes = np.column_stack([rng.permutation(np.arange(N_ROWS) % (n + 1)) for n in counts])
    numbers = rng.uniform(1, 2, (N_ROWS, len(counts)))
    return _Layer(answer, module, counts, sizes, dropout, codes, numbers)


def _expect_lookups(layer: _Layer) -> None:
    with diagnosed(
        "Your layer works for every code but the highest. Column j of `codes` runs from 0 to "
        "`counts[j]`, both included. How many rows does its table need?",
        name="table-one-row-short",
        when=lambda _: passes(replace(layer, codes=(layer.codes - 1).clip(0)).outputs),
    ):
        *blocks, numbers = layer.outputs()
    if not all(map(agrees, blocks, layer.outputs())):
        raise NotYet(
            "In evaluation mode the same rows give different outputs each time. Are the tables "
            "and an `nn.Dropout` made once, in `__init__`, where `eval()` can reach them?",
            name="not-repeatable",
        )
    if not agrees(numbers, layer.numbers, 1e-5):
        start = np.hstack([*blocks, numbers])[:, : numbers.shape[1]]
        raise NotYet("The last columns of your output are not `numbers`, unchanged.").weigh(
            [Mistake(start, "You put `numbers` before the embeddings.", name="numbers-first")],
            lambda columns: agrees(columns, layer.numbers, 1e-5),
        )
    for j, (block, codes) in enumerate(zip(blocks, layer.codes.T)):
        _, firsts = np.unique(codes, return_index=True)
        if not agrees(block, block[firsts][codes], 1e-5, 1e-6):
            raise NotYet(
                f"Two rows with the same code in column {j} get different vectors for it. "
                f"Does table {j} look up `codes[:, {j}]`, and keep its place in the output?",
                name="other-column",
            )
        if len(np.unique(block[firsts[1:]], axis=0)) < layer.counts[j]:
            known = np.concatenate([b[c > 0].ravel() for b, c in zip(blocks, layer.codes.T)])
            if known.min() == 0 < known.max():
                raise NotYet(
                    "Your embeddings hold zeros and no negative value, so different codes get the "
                    "same vector. Do you pass them through a ReLU? This layer has none.",
                    name="negatives-cut-off",
                )
            text = f"Different codes in column {j} give the same vector. Do they start at random?"
            raise NotYet(text, name="start-not-random")
    replace(layer, codes=layer.codes[:1], numbers=layer.numbers[:1]).outputs()


def _expect_learning(layer: _Layer) -> None:
    for j in range(len(layer.counts)):
        before = layer.outputs()
        layer.step_on(j)
        moved = [k for k, block in enumerate(layer.outputs()) if not agrees(block, before[k])]
        if j not in moved:
            raise NotYet(
                f"A training step on `layer.parameters()` leaves table {j} as it was, so it would "
                "never learn. Is it frozen, or in a plain list instead of an `nn.ModuleList`?",
                name="table-does-not-learn",
            )
        if moved != [j]:
            text = "Training one column's embedding moves another. Each needs its own table."
            raise NotYet(text, name="table-shared")


def _expect_dropout(layer: _Layer) -> None:
    resting, rate = np.hstack(layer.outputs()[:-1]), layer.dropout
    *blocks, numbers = layer.outputs(training=True)
    if not agrees(numbers, layer.numbers, 1e-5):
        raise NotYet(
            "In training mode your layer changes `numbers`. Do you apply dropout before you join "
            "them on? Each is a whole feature, and no other column can replace it.",
            name="numbers-dropped",
        )
    none = "Nothing is dropped in training mode. Pass the embeddings through the dropout."
    expect_rate(
        np.hstack(blocks)[resting != 0] == 0,
        rate,
        f"With dropout {rate}, the share of embedding values that are dropped",
        mistakes=[
            Mistake(0, none, name="no-dropout"),
            Mistake(
                0.5, "You drop at PyTorch's default rate. Pass it `dropout`.", name="default-rate"
            ),
            Mistake(1 - rate, "`dropout` is the share to drop, not to keep.", name="rate-kept"),
            Mistake(1 - (1 - rate) ** 2, "You apply dropout twice.", name="dropout-twice"),
        ],
        too_low="Do all the embeddings pass through dropout, at the given rate?",
        too_high="Do you apply dropout once, at the given rate?",
    )


@chapter.exercise(points=3)
def check_embedding_layer(answer: Answer, rng: Generator) -> Steps:
    n = int(rng.integers(4, 9))
    layers = []
    for arguments in [([20, 7, n], [4, 3, 2], 0.2), ([n, n], [3, 3], 0.4), ([12], [1], 0.0)]:
        layers.append(_build(answer, rng, *arguments))
        _expect_lookups(layers[-1])
    yield Earned(1, "Your layer looks up each column, and passes the numbers on.")
    starts_at_zero = all(layer.gives_zeros_for_code_0() for layer in layers)
    for layer in layers:
        _expect_learning(layer)
    yield Earned(1, "Every column has a table of its own, which training can reach.")
    if not starts_at_zero:
        raise NotYet(
            "Code 0 does not give zeros, so an unseen shop would get an arbitrary vector. Do you "
            "set `padding_idx`, and leave that row as it is?",
            name="code-0-not-zero",
        )
    if not all(layer.gives_zeros_for_code_0() for layer in layers):
        text = "Code 0 gives zeros at first, but a training step moves them. Look up `padding_idx`."
        raise NotYet(text, name="code-0-learns")
    yield Earned(0.5, "An unseen category gets zeros, even after training.")
    for layer in layers:
        _expect_dropout(layer)
    yield Earned(0.5, "Dropout acts on the embeddings alone, and only in training.")
