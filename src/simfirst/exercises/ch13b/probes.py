"""Builds the networks that answers are given, and reports what becomes of them.

Importing this makes no tensor, so a kernel can be forked afterwards.
"""

import copy
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook
from torch.overrides import TorchFunctionMode

from simfirst.checks.banned import profiled

Array = NDArray[Any]
Facts = dict[str, Any]
Function = Callable[..., Any]


def _copies(tensors: Iterable[Tensor]) -> list[Tensor]:
    return [tensor.detach().clone() for tensor in tensors]


def _same(before: list[Tensor], after: Iterable[Tensor]) -> bool:
    after = list(after)
    return len(before) == len(after) and all(map(torch.equal, before, after))


def _gradients(output: Any, tensors: Iterable[Tensor]) -> dict[Tensor, Tensor]:
    """Those of the tensors that backpropagation reaches, each with its gradient."""
    tracked = [tensor for tensor in tensors if tensor.requires_grad]
    if not (tracked and isinstance(output, Tensor) and output.requires_grad):
        return {}
    gradients = torch.autograd.grad(output.sum(), tracked, allow_unused=True)
    return {tensor: g for tensor, g in zip(tracked, gradients) if g is not None}


def started(function: Function, channels: int) -> Facts:
    """Have a network initialised. Two of its four layers are nested, and one has no bias.

    As in a residual block, they lie at two depths, in a module that is no `nn.Sequential`.
    """
    with profiled(None):  # A new layer calls a routine that the exercise rules out.
        norm, other, inner = nn.BatchNorm2d(40), nn.Conv1d(90, 90, 1), nn.Module()
        inner.first = nn.Conv2d(40, 90, 1, bias=False)
        inner.rest = nn.Sequential(nn.Flatten(2), other, nn.Flatten(), nn.Linear(90, 200))
        model = nn.Sequential(nn.Conv2d(channels, 40, (3, 5)), norm, inner, nn.Linear(200, 20))
    for values in norm.parameters():
        nn.init.uniform_(values, 2, 3)

    def layers() -> list[Any]:
        return [layer for layer in model.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]

    others = {"a batch normalisation": norm, "an `nn.Conv1d`": other}
    old = {kind: _copies(layer.parameters()) for kind, layer in others.items()}
    before = _copies(layer.weight for layer in layers())
    result = function(model)
    return {
        "result": result,
        "is_the_model": result is model,
        "before": before,
        "after": [layer.weight for layer in layers()],
        "biases": [layer.bias for layer in layers() if layer.bias is not None],
        "changed": [kind for kind in others if not _same(old[kind], others[kind].parameters())],
        "trainable": all(values.requires_grad for values in model.parameters()),
    }


@torch.enable_grad()
def traced(block: nn.Module, x: Array) -> Facts:
    """Each call of a convolution or a normalisation, as the block works on `x` in training mode."""
    calls: list[Facts] = []
    layers: list[nn.Module] = []

    def note(layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        if isinstance(layer, nn.Conv2d):
            kind = "{} by {} convolution".format(*layer.kernel_size)
        elif isinstance(layer, nn.BatchNorm2d):
            kind = "batch normalisation"
        else:
            return
        layers.append(layer)
        given, made = _copies([inputs[0], output])  # A later step may work in place.
        calls.append({"kind": kind, "layer": layers.index(layer), "input": given, "output": made})

    def cut(layer: nn.Module, _: Any, output: Any) -> Any:
        return output.detach() if getattr(layer, "kernel_size", None) == (3, 3) else output

    block.train()
    leaf = torch.tensor(x, requires_grad=True)
    with register_module_forward_hook(note):
        output = block(leaf.clone())
    reached = _gradients(output, block.parameters())
    for call, layer in zip(calls, layers):
        call["learns"] = all(values in reached for values in layer.parameters())
    with register_module_forward_hook(cut):
        has_direct_route = bool(_gradients(block(leaf.clone()), [leaf]))
    return {"output": output, "calls": calls, "has_direct_route": has_direct_route}


def _pretrained(design: str, n_features: int, n_classes: int) -> nn.Sequential:
    width = 5 if "nested" in design else n_features
    norm = nn.BatchNorm2d(width)
    for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        nn.init.uniform_(values, 0.5, 2)  # type: ignore[arg-type]
    body = [nn.Conv2d(1, width, 3), norm, nn.ReLU(), nn.AdaptiveMaxPool2d(1), nn.Flatten()]
    if "nested" in design:
        body = [nn.Sequential(*body), nn.Linear(width, n_features), nn.Tanh(), nn.Dropout(0.5)]
    model = nn.Sequential(*body, nn.Linear(n_features, n_classes))
    if design == "partly frozen, in evaluation mode":
        model.eval()[0].requires_grad_(False)
    return model


def _switches(model: nn.Module) -> list[bool]:
    """Which parameters learn, and which layers are in training mode."""
    learning = [values.requires_grad for values in model.parameters()]
    return learning + [layer.training for layer in model.modules()]


@torch.enable_grad()
def transferred(
    function: Function, design: str, n_features: int, n_old: int, n_new: int, mode: str
) -> Facts:
    """Have a network adapted, call the method `mode` of the result, and send one batch through."""
    model, images = _pretrained(design, n_features, n_old), torch.rand(6, 1, 28, 28)
    reference, switches = copy.deepcopy(model).eval(), _switches(model)
    result = function(model, n_new)
    if not isinstance(result, nn.Module):
        return {"result": result}
    if mode:
        getattr(result, mode)()
    statistics = _copies(result.buffers())
    output = result(images)
    own = {values.data_ptr() for values in model.state_dict().values()}
    original_kept = (
        _same(list(reference.state_dict().values()), model.state_dict().values())
        and _switches(model) == switches
        and own.isdisjoint(values.data_ptr() for values in result.buffers())
        and own.isdisjoint(values.data_ptr() for values in result.parameters())
    )
    return {
        "result": result,
        "output": output,
        "features": reference[:-1](images),
        "old_weight": reference[-1].weight,
        "learning": sorted(_gradients(output, result.parameters()), key=Tensor.dim),
        "original_kept": original_kept,
        "statistics_moved": not _same(statistics, result.buffers()),
    }


@torch.enable_grad()
def fitted(function: Function, images: Array, labels: Array) -> Facts:
    given = {"images": torch.tensor(images), "labels": torch.tensor(labels)}
    before = dict(zip(given, _copies(given.values())))
    result = function(*given.values())
    changed = next((name for name in given if not before[name].equal(given[name])), None)
    return {"result": result, "changed": changed, "training": getattr(result, "training", False)}


class _UntilFirstLoss(TorchFunctionMode):
    """Ends a training at its first loss, and keeps that loss's labels."""

    labels: Any = None

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (nn.functional.cross_entropy, nn.functional.nll_loss):
            self.labels = args[1]
        if self.labels is not None or func is Tensor.backward:
            raise InterruptedError
        return func(*args, **kwargs or {})


@torch.enable_grad()
def mispaired(function: Function, images: Array, labels: Array) -> bool:
    """Whether one label reaches the first loss with images of different kinds.

    Half of the kinds are marked with NaN, which outlasts any shift or change of light.
    """
    marked, batches, watch = torch.tensor(images), [], _UntilFirstLoss()
    marked[labels % 2 == 0] = torch.nan

    def note(_: nn.Module, inputs: tuple[Any, ...]) -> None:
        if inputs and isinstance(inputs[0], Tensor) and inputs[0].shape[1:] == marked.shape[1:]:
            batches.append(inputs[0].isnan().flatten(1).any(dim=1))

    with suppress(Exception), register_module_forward_pre_hook(note), watch:
        function(marked, torch.tensor(labels))
    if not batches or watch.labels is None or watch.labels.shape != batches[0].shape:
        return False
    return bool(torch.isin(watch.labels[batches[0]], watch.labels[~batches[0]]).any())


@torch.no_grad()
def scores(model: nn.Module, images: Array, training: bool) -> Any:
    model.train(training)
    return model(torch.tensor(images).to(next(model.parameters(), torch.zeros(()))))
