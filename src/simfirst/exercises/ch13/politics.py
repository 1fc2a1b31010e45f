"""A classifier that the student trains, judged on people it never saw, beside a linear model."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    as_floats,
    as_handle,
    show,
)
from simfirst.exercises.ch13 import chapter, probes
from simfirst.exercises.ch13.shared import expect_repeatable, train, training_mistakes

TARGET = 0.70


def voters(rng: Generator, n: int) -> tuple[Array, Array]:
    """Simulated people, standardised, whose politics no straight line can tell."""
    sex, state = rng.choice([-1, 1], n), np.eye(3)[rng.integers(3, size=n)]
    age, income = rng.uniform(-1, 1, (2, n)) * np.sqrt(3)
    lean = rng.choice([-1, 1]) * (sex + 0.3) * income + 0.2 * state @ rng.permutation([-1, 0, 1])
    appeal = np.column_stack([lean, 1.4 - 1.2 * (age - 0.3) ** 2, -lean])
    labels = np.argmax(appeal + 0.2 * rng.gumbel(size=(n, 3)), axis=1)
    X = np.column_stack([sex, age, (state - 1 / 3) / np.sqrt(2 / 9), income])
    return X, rng.permutation(3)[labels]


def _centred(output: Array) -> Array:
    return output - output.mean(axis=1, keepdims=True)


def _expect_log_probabilities(output: Array) -> None:
    if not agrees(totals := np.exp(output).sum(axis=1), 1, 1e-3):
        axis = (
            "Your softmax runs along the wrong axis: the probabilities add up to 1 over the "
            "people in a batch. They should do so over each person's three classes."
        )
        plain = (
            "Your network returns probabilities, not their logs. With `NLLLoss` the log is then "
            "missing, and with `CrossEntropyLoss` softmax is applied twice."
        )
        raw = (
            "Your outputs are not log-probabilities, which are never positive. Are they raw "
            "logits? The network itself should end in a log-softmax."
        )
        mistakes = [
            *(Mistake(p.sum(axis=0), axis, name="softmax-axis") for p in (np.exp(output), output)),
            Mistake(output.sum(axis=1), plain, name="probabilities"),
            Mistake(output.max() > 0, raw, name="raw-logits"),
        ]
        worst = totals[np.argmax(np.abs(totals - 1))]
        raise NotYet(
            f"The exponentials of a row of your output add up to {show(worst)}, not 1.",
            otherwise="Does the network end in a log-softmax over the classes?",
        ).weigh(mistakes, lambda total: agrees(np.float64(total), 1, 1e-3))
    # Centred, the logs of a second softmax are the first one's probabilities minus a third.
    if agrees([_centred(output).min(), _centred(output).max()], [-1 / 3, 2 / 3], rtol=0.03):
        raise NotYet(
            "Your network never gives any class a probability above 0.58.",
            diagnosis="Your probabilities stop at the ceiling that arises when softmax is applied "
            "twice. Apply `log_softmax` to raw logits.",
            name="softmax-twice",
        )


def _mistakes(facts: probes.Facts, X: Array, labels: Array, output: Array) -> Iterator[Mistake]:
    """On the training rows. A mistake's value says whether it fits."""
    yield from training_mistakes(facts, X, _centred(output))
    idle = "No PyTorch optimiser takes a step. Do you call `step()`, with its brackets?"
    yield Mistake(not facts["steps"], idle, name="no-step")
    part = "Your optimiser holds only some of the network's parameters, so the rest never learn."
    yield Mistake(facts["held"] < facts["parameters"], part, name="some-layers-untrained")
    yield Mistake(
        output[np.arange(len(labels)), labels].mean() < -5,
        "Your loss on the training rows is far above that of guessing. Do you climb it, with a "
        "minus sign too many? `nll_loss` has one already. Or is your rate far too high?",
        name="loss-climbs",
    )
    # The prompt leaves the activations free, so this is a fault only where the target is missed.
    yield Mistake(
        np.mean((np.diff(np.sort(output)) == 0).any(axis=1)) > 0.2,
        "For many people two classes get exactly the same probability. Does a ReLU follow your "
        "last linear layer? A class that it cuts off at 0 gets no gradient, so take it out.",
        name="logits-cut-off",
    )
    yield Mistake(
        np.mean(output.argmax(axis=1) == labels) < TARGET,
        "Your network misses the target even on the people it was trained on, after "
        f"{facts['steps']:,} step(s) of an optimiser. Print the loss as you train. Is it still "
        "falling, so that you need more steps or a higher rate? Does it jump about, so that you "
        "need a lower rate?",
        name="underfitted",
    )


@chapter.exercise(points=3)
def check_fit_politics(answer: Answer, rng: Generator) -> Steps:
    X, labels = voters(rng, 5000)
    X, X_new, labels, labels_new = X[:1000], X[1000:], labels[:1000], labels[1000:]
    facts = train(answer, X=X, labels=labels)
    model = as_handle(facts["result"], "Module", "an `nn.Module`")

    def log_p(rows: Array) -> Array:
        what = "Your network's output"
        output = as_floats(answer.ask(probes.forward, model, rows), what, "a tensor")
        return as_array(output.clip(min=-1e4), (len(rows), 3), what)  # The log of 0 is no fault.

    expect_repeatable(output := log_p(X_new), log_p(X_new))
    _expect_log_probabilities(output)
    if not agrees(log_p(X_new[:20]), output[:20], 1e-3, 1e-3):
        raise NotYet(
            "A person's output depends on who else is in the batch. Is the network in evaluation "
            "mode, and is any scaling inside it fitted on the training rows alone?",
            name="depends-on-batch",
        )
    accuracy = np.mean(output.argmax(axis=1) == labels_new)
    baseline = LogisticRegression().fit(X, labels).score(X_new, labels_new)
    scores = (
        f"On {len(X_new):,} new people your network is right for {accuracy:.1%}, and logistic "
        f"regression for {baseline:.1%}."
    )
    if accuracy < TARGET:
        facts["parameters"] = len(answer.ask(probes.contents, model, X[:2])["parameters"])
        raise NotYet(
            f"{scores} The target is {TARGET:.0%}.",
            otherwise="Do you train on all the rows, and until the loss levels off?",
            credit=1 if accuracy > max(baseline + 0.1, 0.6) else 0,
            by_chance=True,
        ).weigh(_mistakes(facts, X, labels, log_p(X)), bool)
    yield Earned(2.5, scores)
    contents = answer.ask(probes.contents, model, X[:2])
    shapes = sorted(sorted(p.shape) for p in contents["parameters"] if p.ndim == 2)
    if shapes != [[3, 10], [6, 10], [10, 10]]:
        count = sum(parameter.size for parameter in contents["parameters"])
        text = f"Your network has other widths, with {count} parameters. A 6-10-10-3 one has 213."
        raise NotYet(text, name="other-widths")
    if contents["training"]:
        text = "You return the network in training mode. Switch it to evaluation mode first."
        raise NotYet(text, name="returned-in-training-mode")
    yield Earned(0.5, "It is a 6-10-10-3 network, and gives log-probabilities.")
