"""Runs and trains the layer that an answer returns. Importing this makes no tensor."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

Array = NDArray[Any]


def output(layer: nn.Module, codes: Array, numbers: Array, training: bool) -> Any:
    layer.cpu().train(training)
    return layer(torch.tensor(codes, dtype=torch.int64), torch.tensor(numbers).float())


def step(layer: nn.Module, codes: Array, numbers: Array, first: int, last: int) -> None:
    """One step of descent on a loss that only the output's columns `first:last` enter."""
    values = output(layer, codes, numbers, training=False)
    parameters = [parameter for parameter in layer.parameters() if parameter.requires_grad]
    if parameters and isinstance(values, Tensor) and values.requires_grad:
        layer.zero_grad()
        values[:, first:last].sum().backward()
        for parameter in parameters:  # An optimiser would take seconds to import its compiler.
            if parameter.grad is not None:
                parameter.detach().sub_(0.1 * parameter.grad)
