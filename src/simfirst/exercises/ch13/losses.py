"""A weighted classification loss, judged by its value and against finite differences."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.special import log_softmax, softmax

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_number,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch13 import chapter, probes
from simfirst.exercises.ch13.shared import BROADCAST, expect_true_slope, run


@dataclass(frozen=True)
class _Survey:
    """Weighted rows, and the weight and bias of the linear model that classifies them."""

    point: list[Array]
    X: Array
    labels: Array
    weights: Array

    @property
    def logits(self) -> Array:
        return self.X @ self.point[0].T + self.point[1]

    def own(self, table: Array) -> Array:
        return table[np.arange(len(table)), self.labels]

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights))

    def truth(self) -> float:
        return -self.mean(self.own(log_softmax(self.logits, axis=1)))

    def ask(self, answer: Answer) -> probes.Facts:
        return run(answer, probes.loss_at, self.point, self.X, self.labels, self.weights)


def _survey(rng: Generator, n: int, k: int, n_labels: int) -> _Survey:
    point = [rng.normal(size=(k, 3)), rng.normal(size=k)]
    labels = rng.permutation(np.arange(n) % n_labels)
    return _Survey(point, rng.normal(size=(n, 3)), labels, rng.uniform(0.2, 6, n))


def _mistakes(survey: _Survey) -> Iterator[Mistake]:
    def loss(table: Array) -> float:
        return -survey.mean(survey.own(table))

    logits, total = survey.logits, survey.weights.sum()
    log_p, p = log_softmax(logits, axis=1), softmax(logits, axis=1)
    rows, right = -survey.own(log_p), survey.truth()
    axis = (
        "Your softmax runs along the wrong axis: it shares one unit of probability among the rows "
        "of the batch. Each row's classes should add up to 1."
    )
    yield Mistake(loss(log_softmax(logits, axis=0)), axis, name="softmax-axis")
    twice = "Softmax is applied twice. `cross_entropy` takes logits and applies it for you."
    yield Mistake(loss(log_softmax(p, axis=1)), twice, name="softmax-twice")
    yield Mistake(loss(p), "The log is missing: `nll_loss` takes log-probabilities.", name="no-log")
    raw = (
        "The softmax is missing. Logits are not log-probabilities, and `nll_loss` converts nothing."
    )
    yield Mistake(loss(logits), raw, name="no-softmax")
    unweighted = (
        "The weights have no effect. Are the rows' losses averaged before you weight them? See "
        "`reduction`."
    )
    yield Mistake(rows.mean(), unweighted, name="unweighted")
    cancel = (
        "That is the plain sum of the rows' losses, so the weights cancel. Are the losses summed "
        f"before you weight them, or are they a column? {BROADCAST}"
    )
    yield Mistake(rows.sum(), cancel, name="weights-cancel")
    below = "The weights are in your denominator only. Multiply each row's loss by its weight."
    yield Mistake(rows.sum() / total, below, name="weights-only-below")
    summed = "That is the weighted sum. Divide by the sum of the weights."
    yield Mistake(right * total, summed, 0.5, name="weighted-sum")
    by_n = "You divide by n. Divide by the sum of the weights."
    yield Mistake(right * total / len(rows), by_n, 0.5, name="divided-by-n")
    both = "You divide by the sum of the weights and also by n. Take a sum on top, not a mean."
    yield Mistake(right / len(rows), both, 0.5, name="divided-twice")
    crossed = "Every row is scored on every row's label. `[:, labels]` picks whole columns."
    yield Mistake(-survey.mean(log_p[:, survey.labels].sum(axis=0)), crossed, name="whole-columns")
    top = "You score each row's most likely class. Score its own label."
    yield Mistake(-survey.mean(log_p.max(axis=1)), top, name="likeliest-class")
    inside = "You weight the probabilities, inside the log. Weight each row's loss."
    logs = np.log(survey.weights)
    yield Mistake((rows - logs).sum() / total, inside, name="weights-inside-log")
    early = "You multiply the logits by the weights. Weight each row's loss."
    scaled = log_softmax(logits * survey.weights[:, None], axis=1)
    yield Mistake(-survey.own(scaled).sum() / total, early, name="weights-on-logits")
    late = "You take the log of the mean probability. Take each row's log first, and then average."
    yield Mistake(-np.log(survey.mean(survey.own(p))), late, name="log-of-mean")


def _expect_loss(answer: Answer, survey: _Survey) -> probes.Facts:
    facts = survey.ask(answer)
    expect_close(
        as_number(facts["result"], "Your loss", "Average over the rows."),
        survey.truth(),
        mistakes=_mistakes(survey),
        otherwise="Does each row count only the probability of its own label?",
        rtol=1e-4,
        atol=1e-4,
    )
    return facts


def _expect_loss_and_gradient(answer: Answer, survey: _Survey, rng: Generator) -> None:
    facts = _expect_loss(answer, survey)
    if not facts["is_tensor"]:
        text = "The value is right, but it is a plain number, and `backward` needs a tensor."
        raise NotYet(text, name="not-a-tensor", cause=Cause.FORM)
    along: list[Array] = [np.asarray(rng.normal(size=values.shape)) for values in survey.point]

    def moved(t: float) -> float:
        return replace(survey, point=[v + t * d for v, d in zip(survey.point, along)]).truth()

    expect_true_slope(facts["gradients"], along, moved, "Your loss")


def _expect_weights_by_class(answer: Answer, rng: Generator) -> None:
    """PyTorch takes the rows' weights for the classes' only if there are as many of each."""
    square = _survey(rng, 5, 5, 3)
    by_class = replace(square, weights=square.weights[square.labels])
    if not agrees(as_number(square.ask(answer)["result"]), by_class.truth(), 1e-4):
        raise NotYet("The weights are not used for the classes.")


@chapter.exercise(points=2)
def check_class_loss(answer: Answer, rng: Generator) -> Steps:
    for n, k, n_labels in [(12, 4, 4), (7, 2, 2), (5, 5, 3), (1, 3, 1)]:
        with (
            case(f"With {n} row(s), {k} classes and labels up to {n_labels - 1}"),
            diagnosed(
                "Each row gets the weight at its label's position. Do you index by `labels`, or "
                "pass `weights` as PyTorch's `weight`, which is for classes, not rows?",
                name="class-weights",
                when=lambda _: passes(_expect_weights_by_class, answer, rng),
            ),
        ):
            _expect_loss_and_gradient(answer, _survey(rng, n, k, n_labels), rng)
    yield Earned(1.5, "Your loss is right, and its gradient agrees with finite differences.")
    mild = _survey(rng, 40, 4, 4)
    with (
        case("With logits in the hundreds"),
        diagnosed(
            "Your loss is right for small logits, but not for large logits, where a probability "
            "rounds to 0 and an exponential overflows. Take the log and the softmax in one step.",
            name="large-logits",
            when=lambda _: passes(_expect_loss, answer, mild),
        ),
    ):
        _expect_loss(answer, replace(mild, X=200 * mild.X))
    yield Earned(0.5, "It survives large logits.")
