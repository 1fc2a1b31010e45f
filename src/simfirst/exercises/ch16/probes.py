"""Runs beside the student's answer, and makes the network that it is given."""

from typing import Any


def network(weights: list[Any], biases: list[Any]) -> Any:
    """Linear layers with a tanh between each two. A weight has a row for each output."""
    import torch  # Here, so that the chapter's other exercises work without PyTorch.

    layers: list[Any] = []
    for weight, bias in zip(weights, biases):
        layer = torch.nn.Linear(*weight.shape[::-1])
        layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
        layers += [layer, torch.nn.Tanh()]
    return torch.nn.Sequential(*layers[:-1]).eval()
