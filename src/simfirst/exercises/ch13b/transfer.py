"""A frozen body under a new last layer, judged by what happens when someone trains it."""

from collections.abc import Iterator

from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    as_handle,
    case,
)
from simfirst.exercises.ch13b import chapter, probes

DROPOUT_ON = (
    "Your body stays as it is until it holds dropout. Do you put only batch normalisation back in "
    "evaluation mode? Dropout needs it too."
)


def _learning_mistakes(shapes: list[tuple[int, ...]], n_old: int, k: int) -> Iterator[Mistake]:
    """A mistake's value says whether it fits."""
    none = "Nothing can learn. Is the new layer frozen with the rest?"
    yield Mistake(not shapes, none, name="all-frozen")
    body = (
        "The body still learns. Do you set `requires_grad`, spelt just so, on each parameter of "
        "the copy? Python accepts a misspelt name, or one set on a module, and nothing freezes. "
        "Or do you rely on `eval()`, which stops no gradient?"
    )
    yield Mistake(any(len(shape) == 4 for shape in shapes), body, name="body-not-frozen")
    added = "Your new layer comes after the old last layer. It should replace it."
    yield Mistake(shapes == [(k,), (k, n_old)], added, name="old-layer-kept")


def _is_faithful(facts: probes.Facts) -> bool:
    """Whether the output is the new layer's, on the features that the original gives."""
    bias, weight = facts["learning"]
    return agrees(facts["output"], facts["features"] @ weight.T + bias, 1e-4, 1e-4)


def _tried(answer: Answer, rng: Generator, design: str, k: int, mode: str) -> probes.Facts:
    n_features, n_old = int(rng.integers(7, 12)), 4
    facts = answer.ask(probes.transferred, answer.function, design, n_features, n_old, k, mode)
    as_handle(facts["result"], "Module", "an `nn.Module`")
    as_array(facts["output"], (len(facts["features"]), k), "Your network's output")
    shapes, wanted = [values.shape for values in facts["learning"]], [(k,), (k, n_features)]
    if shapes != wanted:
        raise NotYet(
            f"Gradients reach parameters of the shapes `{shapes}`; expected `{wanted}`.",
            otherwise="Do the new layer's weight and bias learn, and nothing else?",
        ).weigh(_learning_mistakes(shapes, n_old, k), bool)
    return facts


@chapter.exercise(points=3)
def check_frozen_copy(answer: Answer, rng: Generator) -> Steps:
    designs = [("plain", 3), ("nested, with dropout", 6), ("partly frozen, in evaluation mode", 4)]
    originals = []
    for design, k in designs:
        with case(f"With {k} new classes, after `eval()`"):
            facts = _tried(answer, rng, design, k, "eval")
            if not _is_faithful(facts):
                raise NotYet(
                    "Your output is not the new layer's output for the original's features.",
                    otherwise="Do you keep all but the last layer, with the trained numbers, and "
                    "put nothing after the new one?",
                )
            if agrees(facts["learning"][1][:1], facts["old_weight"][:1]):
                raise NotYet("The last layer has its old weights.", name="last-layer-not-new")
        originals.append(facts)
    yield Earned(1.5, "The body gives the original's features, and only the new layer learns.")
    if not all(facts["original_kept"] for facts in originals):
        raise NotYet(
            "The caller's model is changed, or shares its tensors with yours. A slice holds the "
            "same layers, not copies, so call `copy.deepcopy` before you change anything.",
            name="original-not-copied",
        )
    yield Earned(0.5, "The original is left as it was.")
    for mode, setting in [("train", "After `train()`"), ("", "As you return it")]:
        for design, k in designs[:2]:
            with case(setting):
                facts = _tried(answer, rng, design, k, mode)
                if facts["statistics_moved"]:
                    raise NotYet(
                        "Your network changes the body's running statistics, which have no "
                        "gradient to switch off. The body must stay in evaluation mode.",
                        name="statistics-not-frozen",
                    )
                if not _is_faithful(facts):
                    raise NotYet(
                        "Your body does not give the features that it gives in evaluation mode.",
                        otherwise="Is every layer of the body in evaluation mode, dropout too?",
                    ).weigh([Mistake("dropout" in design, DROPOUT_ON, name="dropout-on")], bool)
    yield Earned(1, "The body stays in evaluation mode, even while the new layer trains.")
