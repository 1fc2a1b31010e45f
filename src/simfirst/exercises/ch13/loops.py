"""The two passes over a loader: one that trains, and one that scores."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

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
    as_number,
    case,
    expect_close,
    show,
)
from simfirst.exercises.ch13 import chapter, probes
from simfirst.exercises.ch13.shared import BROADCAST, NEVER_ZEROED, NO_GRADIENT, run

MOMENTUM = 0.5


def _batches(values: Array, size: int) -> list[Array]:
    return np.split(values, range(size, len(values), size))


@dataclass(frozen=True)
class _Descent:
    """A linear model under SGD with momentum, whose every step can be worked out in NumPy."""

    X: Array  # Its last column is the constant.
    y: Array
    start: Array
    size: int
    rate: float

    def path(
        self, pull: Callable[[Array, Array], Array] = np.subtract, stale: bool = False
    ) -> Array:
        """The coefficients before each batch, and after the last.

        `pull` is half the derivative of a row's loss, given its prediction and its outcome.
        """
        path = [self.start]
        gradient = velocity = np.zeros_like(self.start)
        for X, y in zip(_batches(self.X, self.size), _batches(self.y, self.size)):
            gradient = 2 * X.T @ pull(X @ path[-1], y) / len(y) + stale * gradient
            velocity = gradient + MOMENTUM * velocity
            path.append(path[-1] - self.rate * velocity)
        return np.array(path)

    def squared_errors(self, path: Array) -> Array:
        """Each row's, under the coefficients that `path` holds for its batch."""
        return ((self.X * path[np.arange(len(self.y)) // self.size]).sum(axis=1) - self.y) ** 2


def _step_mistakes(descent: _Descent, seen: Array, steps: int) -> Iterator[Mistake]:
    def crossed(predicted: Array, y: Array) -> Array:
        return predicted - y.mean()

    path = descent.path
    if steps:
        yield Mistake(descent.start, NO_GRADIENT, name="no-gradient")
    else:
        never = "The weights have not moved: `optimiser.step()` is never called."
        yield Mistake(descent.start, f"{never} Does it have its brackets?", name="no-step")
        own = "The weights move, but not by the `optimiser` that you are given. Use that one."
        yield Mistake(seen, own, name="own-optimiser")
    first = "You train on the first batch only. Is the `return` inside your loop?"
    yield Mistake(path()[1], first, name="first-batch-only")
    if steps == 1:
        once = "You take one step for the whole loader. Is `step()` outside your loop?"
        yield Mistake(seen, once, name="one-step-in-all")
    shape = f"Your loss has the wrong shape inside. {BROADCAST}"
    yield Mistake(path(crossed)[-1], shape, name="broadcast")
    yield Mistake(path(stale=True)[-1], NEVER_ZEROED, name="never-zeroed")
    both = f"{NEVER_ZEROED} There is a second fault. {BROADCAST}"
    yield Mistake(path(crossed, stale=True)[-1], both, name="never-zeroed-and-broadcast")
    summed = "You descend on the sum of a batch's squared errors. Use their mean."
    yield Mistake(path(lambda p, y: (p - y) * len(y))[-1], summed, name="descends-on-sum")
    absolute = "You descend on the mean absolute error. Square the errors."
    yield Mistake(path(lambda p, y: np.sign(p - y) / 2)[-1], absolute, name="absolute-error")


def _report_mistakes(descent: _Descent) -> Iterator[Mistake]:
    """The steps were right, which earns most of the points."""
    path = descent.path()
    errors, n = descent.squared_errors(path), len(descent.y)
    means = np.array([batch.mean() for batch in _batches(errors, descent.size)])
    short = "You average the batches' means, so the short last batch counts too much."
    yield Mistake(means.mean(), short, 1.5, name="mean-of-means")
    for last in (means[-1], _batches(errors, descent.size)[-1].sum() / n):
        yield Mistake(last, "Only the last batch counts in your loss.", 1.5, name="last-batch-only")
    for total in (means.sum(), errors.sum()):
        yield Mistake(total, "That is a sum. We want the mean over rows.", 1.5, name="loss-summed")
    again = "A batch's loss is a mean already. Multiply it by its rows before you add it."
    yield Mistake(means.sum() / n, again, 1.5, name="means-over-rows")
    batches = "You divide by the number of batches, not of rows."
    yield Mistake(errors.sum() / len(means), batches, 1.5, name="divided-by-batches")
    few = "You divide by the rows of the last batch alone. Count those of every batch."
    last_size = len(_batches(errors, descent.size)[-1])
    yield Mistake(errors.sum() / last_size, few, 1.5, name="divided-by-last-batch")
    full = "You count the last batch as a full one, but it is shorter than the others."
    for value in (means.sum() * descent.size / n, errors.sum() / descent.size / len(means)):
        yield Mistake(value, full, 1.5, name="last-batch-as-full")
    late = "You measure after the step. Report each batch's loss as it was before its step."
    for after in (descent.squared_errors(path[1:]), (descent.X @ path[-1] - descent.y) ** 2):
        yield Mistake(after.mean(), late, 1.5, name="loss-after-step")


def _expect_epoch(descent: _Descent, facts: probes.Facts) -> None:
    seen, path = facts["weights"], descent.path()
    if not agrees(seen, path[-1], 1e-4, 1e-4):
        raise NotYet(
            f"You leave the model's weights at {show(seen)}; expected {show(path[-1])}.",
            otherwise="Do you take one step for each batch, on that batch's mean squared error?",
        ).weigh(
            _step_mistakes(descent, seen, facts["steps"]),
            lambda wrong: agrees(seen, wrong, 1e-4, 1e-4),
        )
    expect_close(
        as_number(facts["result"], hint="Return one mean for the whole epoch."),
        descent.squared_errors(path).mean(),
        "After the right steps",
        mistakes=_report_mistakes(descent),
        otherwise="Does every row's squared error count once in your mean?",
        rtol=1e-4,
    )


@chapter.exercise(points=3)
def check_train_epoch(answer: Answer, rng: Generator) -> Steps:
    calls = []
    # At first the last batch's rows differ from the number of batches, as each may be a divisor.
    for n, k, size in [(24, 3, 10), (25, 1, 8), (12, 4, 12)]:
        X = np.column_stack([rng.normal(size=(n, k)), np.ones(n)])
        y = X @ rng.uniform(1, 3, k + 1) + rng.normal(size=n)
        descent = _Descent(X, y, rng.normal(-1, 0.5, k + 1), size, rng.uniform(0.04, 0.08))
        settings = {"lr": descent.rate, "momentum": MOMENTUM}
        with case(f"With {n} rows in batches of {size}"):
            facts = run(answer, probes.epoch, descent.start, X[:, :-1], y, size, settings)
            _expect_epoch(descent, facts)
        calls += facts["calls"]
    yield Earned(2, "Every step is right, and so is the loss that you report.")
    if any(call["recording"] and not call["training"] for call in calls):
        raise NotYet(
            "The model came to you in evaluation mode, as it would after a validation, and you "
            "trained it like that. Its dropout would stay off. Switch the mode first.",
            name="trained-in-evaluation-mode",
        )
    yield Earned(1, "You switch the model to training mode.")


def _share_mistakes(misses: Array, y: Array, tolerance: float, size: int) -> Iterator[Mistake]:
    """`misses` are in units of the miss that is allowed."""
    hit, predicted, n = np.abs(misses) <= 1, y * (1 + tolerance * misses), len(y)
    hits = _batches(hit, size)
    yield Mistake(hit.sum(), "That is a count. Return a share, between 0 and 1.", name="count")
    yield Mistake(1 - hit.mean(), "That is the share of misses, not of hits.", name="misses")
    every = "Every row counts as a hit. Is the miss that you allow `tolerance` times the outcome?"
    yield Mistake(1, every, name="all-hits")
    base = "You measure the miss against the prediction. Measure it against the true value."
    yield Mistake(np.mean(np.abs(misses) <= predicted / y), base, name="share-of-prediction")
    distance = "You take `tolerance` as a distance. It is a share of the true value."
    yield Mistake(np.mean(np.abs(misses) <= 1 / y), distance, name="absolute-tolerance")
    fixed = "You always count within 10%. Use the argument `tolerance`."
    yield Mistake(np.mean(np.abs(misses) <= 0.1 / tolerance), fixed, name="tolerance-ignored")
    unsigned = "A miss in one direction always counts as a hit. Take its size, whatever its sign."
    for sign in (1, -1):
        yield Mistake(np.mean(sign * misses <= 1), unsigned, name="one-sided")
    short = "You average the batches' shares, so the short last batch counts too much."
    yield Mistake(np.mean([batch.mean() for batch in hits]), short, name="mean-of-means")
    batches = "You divide by the number of batches, not of rows."
    yield Mistake(hit.sum() / len(hits), batches, name="divided-by-batches")
    for which, batch in [("first", hits[0]), ("last", hits[-1])]:
        for value in (batch.mean(), batch.sum() / n):
            yield Mistake(value, f"You count the {which} batch alone.", name="one-batch-only")
    pairs = [*zip(_batches(predicted, size), _batches(y, size)), (predicted, y)]
    *each, whole = (np.isclose(p[:, None], t, tolerance, 0) for p, t in pairs)
    count = sum(table.sum() for table in each)
    for value in (count / n, count / sum(table.size for table in each), whole.mean()):
        yield Mistake(value, f"You count pairs of rows. {BROADCAST}", name="broadcast")
    logs = "You measure the miss in logs, which only approximates a share of the true value."
    yield Mistake(np.mean(np.abs(np.log(predicted / y)) <= tolerance), logs, name="log-ratio")


def _side_by_side(cases: list[Iterator[Mistake]]) -> Iterator[Mistake]:
    """A share is a count of rows, so a mistake could fit any one case by coincidence."""
    for alike in zip(*cases):
        yield replace(alike[0], value=[mistake.value for mistake in alike])


@chapter.exercise(points=2)
def check_share_within(answer: Answer, rng: Generator) -> Steps:
    seen, planted, mistakes, calls, modes_kept = [], [], [], [], True
    cases = [(203, 64, 0.1, True), (131, 50, 0.3, False), (97, 32, 0.45, True)]
    for n, size, tolerance, training in cases:
        X, n_hits = rng.uniform(1, 9, (n, 2)), int(n * rng.uniform(0.55, 0.75))
        # No miss is so near the limit that rounding would decide.
        lengths = np.r_[rng.uniform(0, 0.99, n_hits), rng.uniform(1.01, 1.8, n - n_hits)]
        misses = rng.permutation(lengths) * rng.choice([-1, 1], n)
        y = X.sum(axis=1) / (1 + tolerance * misses)
        facts = run(answer, probes.score, X, y, size, tolerance, training)
        if any(call["training"] for call in facts["calls"]):
            raise NotYet(
                "You score the model in training mode, so its dropout is left on and the score "
                "changes from call to call. `no_grad` does not switch the mode.",
                name="scored-in-training-mode",
            )
        seen.append(as_number(facts["result"]))
        planted.append(n_hits / n)
        mistakes.append(_share_mistakes(misses, y, tolerance, size))
        calls += facts["calls"]
        modes_kept &= set(facts["modes"]) == {training}
    expect_close(
        seen,
        planted,
        "For tolerances of 0.1, 0.3 and 0.45",
        mistakes=_side_by_side(mistakes),
        otherwise="Do you count over all the rows? Are predictions and outcomes of one shape?",
        atol=1e-4,
    )
    yield Earned(1, "Your share is right, and dropout is off while you measure it.")
    if any(call["recording"] for call in calls):
        raise NotYet(
            "PyTorch still records every operation for a backward pass that never comes. "
            "`eval` does not stop that; `no_grad` does.",
            name="records-gradients",
        )
    yield Earned(0.5, "You record no gradients.")
    if not modes_kept:
        raise NotYet(
            "The model does not leave in the mode in which it came. Note `model.training` before "
            "you switch, and put it back with `model.train(...)`.",
            name="mode-not-restored",
        )
    # Powers of two keep the arithmetic exact, however the comparison is written.
    predicted, y = np.array([[5.0], [6.0], [2.0], [32.0]]), np.array([4.0, 8.0, 2.0, 16.0])
    expect_close(
        as_number(run(answer, probes.score, predicted, y, 4, 0.25, False)["result"]),
        0.75,
        "For predictions of 5, 6, 2 and 32, true values of 4, 8, 2 and 16 and a tolerance of 0.25",
        mistakes=[
            Mistake(0.25, "A miss of exactly the tolerance is a hit.", name="strictly-within")
        ],
        atol=1e-4,
    )
    yield Earned(0.5, "You hand the model back in the mode in which it came.")
