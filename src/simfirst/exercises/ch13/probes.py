"""Builds the models and loaders that answers are given, and reports what becomes of them.

Importing this makes no tensor, so a kernel can be forked afterwards.
"""

import copy
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_pre_hook
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.utils.data import DataLoader, TensorDataset

Array = NDArray[Any]
Facts = dict[str, Any]
Function = Callable[..., Any]


def _tensor(values: Array) -> Tensor:
    return torch.tensor(values, dtype=torch.float32 if values.dtype.kind == "f" else torch.int64)


def _loader(X: Array, y: Array, batch_size: int) -> DataLoader[Any]:
    return DataLoader(TensorDataset(_tensor(X), _tensor(y)), batch_size)


def _call(function: Function, **arguments: Any) -> Facts:
    """The result, and the names of the tensors and tables that the call changed."""
    data = {k: copy.deepcopy(v) for k, v in arguments.items() if type(v) in (Tensor, pd.DataFrame)}
    with torch.enable_grad():  # Also undoes a `set_grad_enabled(False)` that is left behind.
        result = function(*arguments.values())
    changed = [
        name
        for name, before in data.items()
        if not (before.equal if isinstance(before, Tensor) else before.equals)(arguments[name])
    ]
    return {"result": result, "changed": changed}


def _gradients(value: Any, parameters: Iterable[Tensor]) -> list[Tensor]:
    """Zeros wherever backpropagation does not arrive."""
    if not isinstance(value, Tensor) or not value.requires_grad:
        return [torch.zeros_like(parameter) for parameter in parameters]
    return list(torch.autograd.grad(value.mean(), list(parameters), materialize_grads=True))


class _Spy(nn.Linear):
    """A linear layer with chosen weights, which notes the mode of every call."""

    def __init__(self, weight: Array, bias: Array) -> None:
        super().__init__(weight.shape[1], weight.shape[0])
        self.load_state_dict({"weight": _tensor(weight), "bias": _tensor(bias)})
        self.calls: list[dict[str, bool]] = []

    def forward(self, input: Tensor) -> Tensor:
        self.calls.append({"training": self.training, "recording": torch.is_grad_enabled()})
        return super().forward(input)


def items(dataset: Any) -> Facts:
    rows = [dataset[row] for row in range(len(dataset))]
    parts = [part for row in rows[:1] if isinstance(row, tuple | list) for part in row]
    return {"rows": rows, "tensors": all(isinstance(part, Tensor) for part in parts)}


def forward(model: nn.Module, X: Array) -> Any:
    """The model's output, on whatever device and in whatever precision its weights are."""
    return model(torch.tensor(X).to(next(model.parameters(), torch.zeros(()))))


def contents(model: nn.Module, X: Array) -> Facts:
    """What the model holds after a call, since a lazy layer has no weights before its first."""
    called: list[nn.Module] = []
    with register_module_forward_pre_hook(lambda module, _: called.append(module)):
        forward(model, X)
    used = {parameter for module in called for parameter in module.parameters(recurse=False)}
    return {
        "parameters": list(model.parameters()),
        "unregistered": len(used - set(model.parameters())),
        "frozen": not all(parameter.requires_grad for parameter in model.parameters()),
        "training": model.training,
    }


def output_at(model: nn.Module, values: list[Array], X: Array) -> tuple[Any, list[Tensor]]:
    """With the parameters set to `values`: the output, and the gradients of its mean."""
    for parameter, value in zip(model.parameters(), values):
        parameter.detach().copy_(_tensor(value))
    output = forward(model, X)
    return output, _gradients(output, model.parameters())


def loss_at(
    function: Function, point: list[Array], X: Array, labels: Array, weights: Array
) -> Facts:
    model = _Spy(*point)
    facts = _call(
        function, model=model, X=_tensor(X), labels=_tensor(labels), weights=_tensor(weights)
    )
    gradients = _gradients(facts["result"], model.parameters())
    return facts | {"is_tensor": isinstance(facts["result"], Tensor), "gradients": gradients}


def epoch(
    function: Function, start: Array, X: Array, y: Array, size: int, settings: dict[str, Any]
) -> Facts:
    """Have a linear model trained by SGD. It arrives in evaluation mode."""
    spy, steps = _Spy(start[None, :-1], start[-1:]), []
    model = nn.Sequential(spy).eval()
    optimiser = torch.optim.SGD(model.parameters(), **settings)
    optimiser.register_step_post_hook(lambda *_: steps.append(True))
    facts = _call(function, model=model, loader=_loader(X, y, size), optimiser=optimiser)
    weights = torch.cat([spy.weight[0], spy.bias])
    return facts | {"weights": weights, "steps": len(steps), "calls": spy.calls}


def score(
    function: Function, X: Array, y: Array, size: int, tolerance: float, training: bool
) -> Facts:
    """Have a model scored that has dropout, and predicts the sum of a row."""
    spy = _Spy(np.ones((1, X.shape[1])), np.zeros(1))
    model = nn.Sequential(nn.Dropout(0.5), spy).train(training)
    facts = _call(function, model=model, loader=_loader(X, y, size), tolerance=tolerance)
    return facts | {"calls": spy.calls, "modes": [module.training for module in model.modules()]}


class _Stamped(nn.Sequential):
    """A model whose every weight and buffer holds the number of the epoch that made it."""

    loads = 0

    def stamps(self) -> list[int]:
        return [int(tensor.flatten()[0]) for tensor in self.state_dict().values()]

    def load_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        self.loads += 1
        return super().load_state_dict(*args, **kwargs)


def rehearse(function: Function, losses: Array, patience: int, max_epochs: int) -> Facts:
    """Have a run stopped whose validation loss after epoch `e` is `losses[e]`."""
    model, epochs, measured = _Stamped(nn.Linear(2, 2), nn.BatchNorm1d(2)), -1, []

    def train_once(model: _Stamped) -> None:
        nonlocal epochs
        epochs += 1
        if epochs >= len(losses):
            raise RuntimeError("training has gone on far beyond `max_epochs`")
        for tensor in model.state_dict().values():
            tensor.fill_(epochs)  # In place, as an optimiser works.

    def validation_loss(model: _Stamped) -> float:
        measured.append(model.stamps()[0])
        return float(losses[measured[-1]])

    train_once(model)
    given = {"model": model, "train_once": train_once, "validation_loss": validation_loss}
    facts = _call(function, **given, patience=patience, max_epochs=max_epochs)
    facts |= {"epochs": epochs, "measured": measured}
    return facts | {"stamps": model.stamps(), "loads": model.loads}


class _Steps:
    """Counts the steps of any optimiser, and follows one parameter's gradient through the first."""

    FOLLOWED = 5

    def __init__(self, hooks: ExitStack) -> None:
        self.count = 0
        self.held: set[Tensor] = set()
        self.had_gradient = False
        self.added_to_old = False
        self._hooks = hooks
        self._watched: Tensor | None = None
        self._used: Tensor | None = None
        self._stale = False
        hooks.enter_context(register_optimizer_step_post_hook(self._after_step))

    def _after_step(self, optimiser: Any, *_: Any) -> None:
        self.count += 1
        if self.count > self.FOLLOWED:
            return
        every = [p for group in optimiser.param_groups for p in group["params"]]
        self.held.update(every)
        if self._watched is None:
            self._watched = next((p for p in every if p.grad is not None), None)
            if self._watched is None:
                return
            self._hooks.enter_context(self._watched.register_hook(self._before_adding))
            self._hooks.enter_context(self._watched.register_post_accumulate_grad_hook(self._added))
        gradient = self._watched.grad
        self._used = gradient.clone() if gradient is not None and gradient.any() else None
        self.had_gradient |= self._used is not None

    def _before_adding(self, _: Tensor) -> None:
        held = self._watched.grad if self._watched is not None else None
        self._stale = held is not None and self._used is not None and torch.equal(held, self._used)

    def _added(self, _: Tensor) -> None:
        # `autograd.grad` never gets here: it leaves `.grad` alone, so a stale one does no harm.
        self.added_to_old |= self._stale
        self._used = None


def watched(function: Function, arguments: dict[str, Any]) -> Facts:
    """Call a function that trains or uses a network of its own. Arrays reach it as tensors.

    `offset` is how far from zero the columns are centred, at most, that first meet a linear layer.
    """
    seen: Facts = {"used_module": False, "offset": None}

    def note(module: nn.Module, inputs: tuple[Any, ...]) -> None:
        seen["used_module"] = True
        if seen["offset"] is None and isinstance(module, nn.Linear):
            for X in inputs[:1]:
                if isinstance(X, Tensor) and X.numel() and len(X) > 1:  # One row has no centre.
                    seen["offset"] = float(X.detach().float().mean(0).abs().max())

    given = {k: _tensor(v) if isinstance(v, np.ndarray) else v for k, v in arguments.items()}
    with ExitStack() as hooks, register_module_forward_pre_hook(note):
        steps = _Steps(hooks)
        facts = _call(function, **given) | seen | {"steps": steps.count, "held": len(steps.held)}
    return facts | {"had_gradient": steps.had_gradient, "added_to_old": steps.added_to_old}


def is_callable(value: Any) -> bool:
    return callable(value)
