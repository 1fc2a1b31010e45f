"""A network of any depth, judged on planted weights and by how it starts."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.special import expit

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
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch13 import chapter, probes
from simfirst.exercises.ch13.shared import expect_true_slope

ByShape = dict[tuple[int, ...], Array]


def _build(answer: Answer, sizes: list[int]) -> tuple[Handle, list[Array]]:
    """The network and its parameters, which are a weight and a bias for each layer."""
    model = as_handle(answer(sizes), "Module", "an `nn.Module`")
    contents = answer.ask(probes.contents, model, np.zeros((2, sizes[0])))
    shapes = [parameter.shape for parameter in contents["parameters"]]
    wanted = [shape for a, b in pairwise(sizes) for shape in (sorted([a, b]), [b])]
    if (found := sorted(map(sorted, shapes))) != sorted(wanted):
        hidden = (
            "Your network uses layers that `parameters()` does not list, so they would never "
            "learn. Are they in a plain Python list, or made inside `forward`? Use "
            "`nn.ModuleList` or `nn.Sequential`."
        )
        no_bias = "Your layers have no biases. Keep them, and start them at zero."
        short = "The last layer is missing. Does your loop reach the last pair of widths?"
        mistakes = [
            Mistake(contents["unregistered"], hidden, name="layers-unregistered"),
            Mistake(found == sorted(wanted[::2]), no_bias, name="no-biases"),
            Mistake(found == sorted(wanted[:-2]), short, name="last-layer-missing"),
        ]
        raise NotYet(
            f"Your network has parameters of shapes `{shapes}`.",
            otherwise="Is each width joined to the next by one linear layer, with a bias?",
        ).weigh(mistakes, bool)
    if contents["frozen"]:
        raise NotYet("Some of your parameters have `requires_grad` off, so they can never learn.")
    return model, contents["parameters"]


def _planted(sizes: list[int], rng: Generator) -> ByShape:
    """Values that depend on a parameter's shape alone, and are transposed when the shape is.

    So it does not matter in which order the layers are listed, or which way round they are stored.
    """
    planted: ByShape = {}
    for a, b in pairwise(sizes):
        weight = rng.normal(size=(a, b))
        weight = np.triu(weight) + np.triu(weight, 1).T if a == b else weight
        planted |= {(a, b): weight, (b, a): weight.T, (b,): rng.normal(size=b)}
    return planted


def _through(X: Array, layers: list[tuple[Array, Array]], activation: Callable = np.tanh) -> Array:
    for depth, (weight, bias) in enumerate(layers):
        X = (activation(X) if depth else X) @ weight + bias
    return X


def _output_mistakes(X: Array, layers: list[tuple[Array, Array]]) -> Iterator[Mistake]:
    trapped = "A tanh after the last layer traps the output between −1 and 1."
    yield Mistake(np.tanh(_through(X, layers)), trapped, name="tanh-at-the-end")
    linear = "There is no tanh between your layers, so together they are one linear function."
    yield Mistake(_through(X, layers, lambda z: z), linear, name="no-activation")
    for other, activation in [("ReLU", lambda z: z.clip(0)), ("the sigmoid", expit)]:
        text = f"Your activation is {other}; we asked for tanh."
        yield Mistake(_through(X, layers, activation), text, name="other-activation")
    first = "You apply a tanh to the inputs. It comes after a layer, not before."
    yield Mistake(_through(np.tanh(X), layers), first, name="tanh-on-inputs")
    early = "The tanh just before the last layer is missing."
    yield Mistake(_through(_through(X, layers[:-1]), layers[-1:]), early, name="last-tanh-missing")


def _expect_network(answer: Answer, sizes: list[int], rng: Generator, n: int = 4) -> None:
    point, direction, X = _planted(sizes, rng), _planted(sizes, rng), rng.normal(size=(n, sizes[0]))

    def layers(t: float = 0) -> list[tuple[Array, Array]]:
        moved = {shape: point[shape] + t * direction[shape] for shape in point}
        return [(moved[a, b], moved[b,]) for a, b in pairwise(sizes)]

    with case(f"With sizes {sizes}"):
        model, parameters = _build(answer, sizes)
        values = [point[parameter.shape] for parameter in parameters]
        output, gradients = answer.ask(probes.output_at, model, values, X)
        flat = Mistake((n,), "Your network drops the axis of its outputs.", name="output-squeezed")
        expect_close(
            as_array(output, (n, sizes[-1]), "Your network's output", mistakes=[flat]),
            _through(X, layers()),
            "For the output under weights that we chose",
            mistakes=_output_mistakes(X, layers()),
            otherwise="Does a tanh follow every layer but the last, and is there nothing else?",
            rtol=1e-3,
            atol=1e-3,
        )
        along = [direction[parameter.shape] for parameter in parameters]
        expect_true_slope(gradients, along, lambda t: _through(X, layers(t)).mean(), "The output")


def _expect_xavier(start: list[Array], sizes: list[int]) -> None:
    by_shape = {tuple(sorted(values.shape)): values for values in start}
    weights = [by_shape[min(pair), max(pair)] for pair in pairwise(sizes)]
    means, sds = np.array([(weight.mean(), weight.std()) for weight in weights]).T
    n_in = np.array(sizes[:-1])
    xavier, default = np.sqrt(2 / (n_in + sizes[1:])), (3 * n_in) ** -0.5
    if agrees(sds, xavier, 0.1) and agrees(means / xavier, 0, atol=0.15):
        return
    untouched = np.isclose(sds, default, rtol=0.1)
    some = "Some layers keep PyTorch's default weights. Apply Xavier's rule to every layer."
    gain = "Your weights have the gain for tanh, 5/3. Keep the default gain."
    mistakes = [
        Mistake(default, "Your weights are PyTorch's default, not Xavier's.", name="default-start"),
        Mistake(np.where(untouched, default, xavier), some, name="xavier-in-some-layers"),
        Mistake(xavier * 5 / 3, gain, name="tanh-gain"),
        Mistake(np.sqrt(2 / n_in), "That is Kaiming's rule, not Xavier's.", name="kaiming-start"),
    ]
    raise NotYet(
        f"With sizes {sizes}, your layers' weights start with means {show(means.round(3))} and SDs "
        f"{show(sds, 2)}; Xavier's rule gives means of 0 and SDs {show(xavier, 2)}.",
        otherwise="Do you apply the rule to every layer, and change the weights no further?",
    ).weigh(mistakes, lambda wrong: agrees(sds, wrong, 0.1) and not agrees(wrong, xavier))


@chapter.exercise(points=3)
def check_tanh_network(answer: Answer, rng: Generator) -> Steps:
    for sizes in ([2, 4, 3, 1], [3, 2], [2, 6, 4, 5, 3]):
        _expect_network(answer, sizes, rng)
    _expect_network(answer, [5, 9, 2], rng, n=1)
    with diagnosed(
        "Your outputs are right when all the widths differ, but not when one is repeated. Do you "
        "recognise a layer by its width? Go by its position.",
        name="repeated-width",
        when=lambda _: all(passes(_expect_network, answer, [*range(2, k)], rng) for k in (5, 7)),
    ):
        for sizes in ([3, 3, 3], [2, 5, 2, 5, 5]):
            _expect_network(answer, sizes, rng)
    yield Earned(2, "Its outputs are right at any depth, and so are its gradients.")
    # With 2,800 weights or more, a tenth of their SD is over seven standard errors.
    sizes = [120, 200, 40, 70]
    _, start = _build(answer, sizes)
    _expect_xavier(start, sizes)
    if any(values.any() for values in start if values.ndim == 1):
        text = "The weights start as they should, but the biases are not zero."
        raise NotYet(text, name="biases-not-zero", credit=0.5)
    if all(map(np.array_equal, start, _build(answer, sizes)[1])):
        text = "Two calls give the same weights. Leave the seed to the caller."
        raise NotYet(text, name="own-seed", credit=0.5)
    yield Earned(1, "It starts from fresh Xavier weights and zero biases.")
