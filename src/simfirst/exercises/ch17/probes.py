"""Runs PyTorch modules beside the answer, and notices whether an answer uses PyTorch at all."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch.overrides import TorchFunctionMode


def forward(module: Any, rows: Any) -> Any:
    with torch.no_grad():
        return module.cpu().eval()(torch.tensor(rows, dtype=torch.float32))


class _Watch(TorchFunctionMode):
    used = False

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        self.used = True
        return func(*args, **(kwargs or {}))


def uses_torch(function: Callable[..., Any], *args: Any) -> bool:
    """An error is left for the check's own call to meet, which can explain it."""
    with _Watch() as watch, suppress(Exception):
        function(*args)
    return watch.used
