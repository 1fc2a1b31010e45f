"""Automatic derivatives, judged against finite differences."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.optimize import approx_fprime

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Handle,
    Mistake,
    NotYet,
    Steps,
    as_array,
    as_number,
    as_parts,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch10 import chapter, probes

# A loss as a function of the predictions, of shape (n, 1), and the outcomes, of shape (n,).
Loss = Callable[[Array, Array], Any]

ON_THE_TAPE = (
    "Is `w` a `tf.Variable`, is the whole loss computed inside the `with` block and without NumPy, "
    "and does the loss come first in `tape.gradient`?"
)


def _mean_square(predicted: Array, y: Array) -> Any:
    return np.mean(np.square(predicted.ravel() - y))


def _loss_mistakes(result: Callable[[Loss], Any]) -> Iterator[Mistake]:
    """`result` is what an answer would return if that were its loss."""

    def times(factor: Callable[[int], float], loss: Loss = _mean_square) -> Any:
        return result(lambda p, y: factor(len(y)) * loss(p, y))

    crossed = (
        "That is the silent broadcast of `(n,)` against `(n, 1)`: the model returns a column, so "
        "you compare every prediction with every outcome, in an `(n, n)` table."
    )
    for factor in (lambda n: 1, lambda n: n, lambda n: n * n):
        yield Mistake(times(factor, lambda p, y: np.mean((p - y) ** 2)), crossed, name="broadcast")
    yield Mistake(times(lambda n: n), "You use the sum of the squares, not the mean.", name="sum")
    yield Mistake(times(lambda n: 0.5), "You use half the mean squared error.", name="half-loss")
    root = result(lambda p, y: np.sqrt(_mean_square(p, y)))
    yield Mistake(root, "Your loss has a square root too many.", name="root-loss")
    last = result(lambda p, y: np.mean(p.ravel() - y) ** 2)
    yield Mistake(last, "You average the errors and then square. Square first.", name="square-last")
    first = "You compare every outcome with the first prediction. `[0]` picks a row, not a column."
    yield Mistake(result(lambda p, y: np.mean((p[0] - y) ** 2)), first, name="first-prediction")
    for size in (np.abs, np.asarray, np.negative):
        unsquared = result(lambda p, y, size=size: np.mean(size(p.ravel() - y)))  # type: ignore[misc]
        yield Mistake(unsquared, "Your loss does not square the errors.", name="not-squared")


class World:
    """Data and starting weights for the model in `probes`, and that model in NumPy."""

    def __init__(self, rng: Generator, n: int, k: int) -> None:
        self.X = rng.normal(size=(n, k)).round(1)
        self.offsets = rng.uniform(-0.5, 0.5, size=k)
        truth = rng.uniform(1, 2, size=k) * rng.choice([-1, 1], size=k)
        self.y = (self.predict(truth).ravel() + rng.normal(0.5, 0.3, size=n)).round(1)
        self.w = (truth * rng.uniform(0.1, 0.3, size=k)).round(2)

    def predict(self, w: Array) -> Array:
        return np.tanh(self.X * w + self.offsets).sum(axis=1, keepdims=True)

    def loss(self, w: Array, kind: Loss = _mean_square) -> float:
        return float(kind(self.predict(w), self.y))

    def slope(self, w: Array, kind: Loss = _mean_square) -> Array:
        return np.asarray(approx_fprime(w, self.loss, 1e-7, kind))

    def after(self, rate: float, n_steps: int) -> Array:
        w = self.w
        for _ in range(n_steps):
            w = w - rate * self.slope(w)
        return w


def _expect_one_pass(answer: Answer, model: Handle, k: int, tool: str) -> None:
    """Finite differences need the model at one more point than there are weights."""
    if (points := answer.ask(probes.use_of, model)["points"]) > k:
        raise NotYet(
            f"For one gradient you ran the model at {points} different weights, as finite "
            f"differences do. Use {tool}, which needs only one run.",
            name="finite-differences",
        )


def _expect_tape_loss(answer: Answer, world: World, model: Handle) -> Any:
    """Returns the gradient, still to be judged."""
    arrays = world.w, world.X, world.y

    def has_no_gradient(failure: NotYet) -> bool:
        use = answer.ask(probes.use_of, model)
        is_likely = failure.error in ("AttributeError", "TypeError")
        return is_likely and use["runs"] > 0 and not use["backward_passes"]

    with (
        diagnosed(
            "Your code runs only on arrays of `float32`. TensorFlow does not mix dtypes: leave "
            "everything in `float64`.",
            name="mixed-dtypes",
            when=lambda failure: (
                failure.error in ("InvalidArgumentError", "TypeError")
                and passes(answer, model, *(array.astype("float32") for array in arrays))
            ),
        ),
        diagnosed(
            f"Your code fails before any gradient has passed back through the model. {ON_THE_TAPE}",
            name="fails-without-gradient",
            when=has_no_gradient,
        ),
    ):
        loss, gradient = as_parts(answer(model, *arrays), "loss", "gradient")
    with diagnosed(
        "You return the gradient first. The loss comes first.",
        name="gradient-first",
        when=lambda _: getattr(loss, "shape", ()) == world.w.shape and np.size(gradient) == 1,
    ):
        loss = as_number(loss, "`loss`", "Average over all the rows.")

    def mistakes() -> Iterator[Mistake]:
        yield from _loss_mistakes(lambda kind: world.loss(world.w, kind))
        by_k = "You divide by the number of weights. The mean is over the rows."
        yield Mistake(world.loss(world.w) * len(world.y) / len(world.w), by_k, name="divided-by-k")
        if not answer.ask(probes.use_of, model)["runs"]:
            unused = "You never call `model`. It need not be linear, so only it can predict."
            yield Mistake(loss, unused, name="model-unused")

    expect_close(
        loss,
        world.loss(world.w),
        f"As the loss on {len(world.y)} rows",
        mistakes=mistakes,
        otherwise="Do you average the squared gaps between `model(w, X)` and `y`?",
        rtol=1e-4,
    )
    return gradient


def _gradient_mistakes(world: World) -> Iterator[Mistake]:
    summed = (
        "Your loss is right, but your gradient is n times too large. Do you give the tape all n "
        "squares? It adds them up, so take their mean inside the `with` block."
    )
    yield Mistake(len(world.y) * world.slope(world.w), summed, name="gradient-of-sum")
    yield from _loss_mistakes(lambda kind: world.slope(world.w, kind))
    residuals = world.y - world.predict(world.w).ravel()
    linear = "That is the formula for a linear model, and this one is curved. Ask the tape."
    yield Mistake(-2 * residuals @ world.X / len(residuals), linear, name="linear-formula")
    outputs = "That is the gradient of the predictions, added up. We want that of the loss."
    yield Mistake(world.slope(world.w, lambda p, y: p.sum()), outputs, name="of-predictions")


def _expect_tape_gradient(answer: Answer, world: World, model: Handle, gradient: Any) -> None:
    if gradient is None:
        seen = "Your `gradient` is `None`, which a tape gives when it has recorded no path from"
        raise NotYet(f"{seen} `w` to the loss. {ON_THE_TAPE}", name="gradient-is-none")
    _expect_one_pass(answer, model, len(world.w), "a `tf.GradientTape`")
    listed = "Your gradient has an extra first axis. Do you ask the tape for a list, as in `[w]`?"
    shapes = [Mistake((1, *world.w.shape), listed, name="gradient-in-list")]
    hint = "Differentiate with respect to `w`."
    expect_close(
        as_array(gradient, world.w.shape, "`gradient`", hint, mistakes=shapes),
        world.slope(world.w),
        "As the gradient, checked against finite differences",
        mistakes=_gradient_mistakes(world),
        otherwise="Do you differentiate the same loss that you return?",
        rtol=1e-4,
        atol=2e-5,
    )


@chapter.exercise(points=3)
def check_tf_gradient(answer: Answer, rng: Generator) -> Steps:
    for at, world in enumerate([World(rng, 8, 3), World(rng, 45, 7), World(rng, 9, 1)]):
        model = answer.ask(probes.tensorflow_model, world.offsets)
        gradient = _expect_tape_loss(answer, world, model)
        if at == 0:
            yield Earned(1, "Your loss compares each prediction with its own outcome.")
        _expect_tape_gradient(answer, world, model, gradient)
        if at == 0:
            yield Earned(1, "Your gradient agrees with finite differences.")
    yield Earned(1, "Both hold for other models, with other sizes.")


def _descend(answer: Answer, world: World, rate: float, n_steps: int) -> Array:
    model = answer.ask(probes.torch_model, world.offsets)
    arrays = world.w, world.X, world.y

    def stops(*errors: str, **stage: int) -> Callable[[NotYet], bool]:
        """Whether one of these errors was raised when the model had been used in this way."""
        return lambda failure: (
            failure.error in errors and stage.items() <= answer.ask(probes.use_of, model).items()
        )

    def runs_on_tensors(failure: NotYet) -> bool:
        args = answer.function, world.offsets, *arrays, rate
        is_likely = n_steps == 1 and failure.error in ("RuntimeError", "TypeError")
        return is_likely and passes(answer.ask, probes.descend_on_tensors, *args)

    errors = "RuntimeError", "TypeError", "AttributeError"
    with (
        diagnosed(
            "Your code runs if `X` and `y` arrive as tensors. Turn the arrays into tensors first.",
            name="arrays-not-tensors",
            when=runs_on_tensors,
        ),
        diagnosed(
            "No gradient is tracked when you run the model. Do you give it weights that were "
            "created with `requires_grad=True`? Do you run it outside `torch.no_grad()`?",
            name="weights-untracked",
            when=stops(*errors, runs=1, tracked_runs=0),
        ),
        diagnosed(
            "Your code fails after the model has run, and before any gradient is worked out. Do "
            "you make one number from the errors, without NumPy, and call `backward()` on it?",
            name="no-backward-pass",
            when=stops(*errors, runs=1, tracked_runs=1, backward_passes=0),
        ),
        diagnosed(
            "You get a gradient, but your code fails with the weights still unchanged. Do you take "
            "the step inside `torch.no_grad()`, and in place? `w = w - ...` makes a new tensor, "
            "which has no `.grad`; `w -= ...` keeps the old one.",
            name="step-not-in-place",
            when=lambda failure: any(
                stops(*errors, runs=n_steps, backward_passes=count, has_moved=False)(failure)
                for count in {1, n_steps}
            ),
        ),
        diagnosed(
            "Your code fails after the step has been taken. Do you call `.detach()` before "
            "`.numpy()`, and clear the gradient with `w.grad = None`?",
            name="fails-after-step",
            when=stops(*errors, runs=n_steps, backward_passes=n_steps, has_moved=True),
        ),
        diagnosed(
            "You run the model only once for two steps. Each step needs its own loss, computed "
            "inside the loop.",
            name="loss-outside-loop",
            when=lambda failure: n_steps == 2 and stops("RuntimeError", runs=1)(failure),
        ),
    ):
        result = answer(model, *arrays, rate, n_steps)
    if n_steps == 1:
        _expect_one_pass(answer, model, len(world.w), "`backward()`")
    return as_array(result, world.w.shape, hint="Return the final weights and nothing else.")


def _first_step_mistakes(world: World, rate: float) -> Iterator[Mistake]:
    start, slope = world.w, world.slope(world.w)
    yield from _loss_mistakes(lambda kind: start - rate * world.slope(start, kind))
    yield Mistake(start + rate * slope, "You step uphill. Subtract the gradient.", name="uphill")
    yield Mistake(start - slope, "Your step leaves out `rate`.", name="no-rate")
    equal = "Every weight moves by `rate`, whatever its slope. Do you use Adam, in place of SGD?"
    yield Mistake(start - rate * np.sign(slope), equal, name="adam")
    still = (
        "The weights have not moved. Does `n_steps=1` run your loop once, and do you clear the "
        "gradient only after the step?"
    )
    yield Mistake(start, still, name="not-moved")
    yield Mistake(world.after(rate, 2), "You take one step too many.", name="step-too-many")
    from_zeros = "You start from zeros. Begin at `start`."
    yield Mistake(-rate * world.slope(0 * start), from_zeros, name="start-ignored")
    for sign in (1, -1):
        lost = "You replace the weights by the step. Subtract the step from them."
        yield Mistake(sign * rate * slope, lost, name="replaced-by-step")


def _second_step_mistakes(world: World, rate: float) -> Iterator[Mistake]:
    first, slope = world.after(rate, 1), world.slope(world.w)
    piled = "Your gradients pile up: `backward()` adds to `.grad`. Clear it after each step."
    yield Mistake(first - rate * (slope + world.slope(first)), piled, name="gradients-pile-up")
    stale = "You reuse the first gradient. Compute it afresh at the new weights."
    yield Mistake(first - rate * slope, stale, name="stale-gradient")
    single = (
        "Two steps end where one does. Is the `return` inside your loop, or does each step begin "
        "at `start` again?"
    )
    yield Mistake(first, single, name="single-step")


@chapter.exercise(points=3)
def check_torch_descent(answer: Answer, rng: Generator) -> Steps:
    def expect(world: World, rate: float, n_steps: int, mistakes: Any = ()) -> None:
        with case(f"With `n_steps={n_steps}` and `rate={rate}`"):
            expect_close(
                _descend(answer, world, rate, n_steps),
                world.after(rate, n_steps),
                mistakes=mistakes,
                otherwise="Does each step subtract `rate` times the gradient at the current `w`?",
                atol=2e-5,
            )

    world, rate = World(rng, 8, 3), round(rng.uniform(0.05, 0.1), 2)
    expect(world, rate, 1, _first_step_mistakes(world, rate))
    yield Earned(1, "Your first step agrees with finite differences.")
    expect(world, rate, 2, _second_step_mistakes(world, rate))
    yield Earned(1, "Your second step uses a fresh gradient, and only that.")
    expect(World(rng, 45, 7), rate / 2, 12)
    expect(World(rng, 9, 1), rate, 3)
    if answer.changed_argument:
        shared = (
            "Do you use `torch.from_numpy` or `torch.as_tensor`? They share memory with an array"
        )
        raise NotYet(f"{shared}, while `torch.tensor` copies it.", credit=0.5, name="shares-memory")
    yield Earned(1, "More steps, on other models, are right too.")
