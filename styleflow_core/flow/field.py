"""The vector field dh/dt = f(t, h, a): ConcatSquash layers, as in the paper.

Each layer gives (W h + b) · sigmoid(G [t, a] + c) + S [t, a], with tanh between the layers.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class ConcatSquash(nn.Module):
    """The weights of a linear layer that is gated and shifted by the context (t, a)."""

    def __init__(self, inputs: int, outputs: int, context: int) -> None:
        super().__init__()
        self.layer = nn.Linear(inputs, outputs)
        self.gate = nn.Linear(context, outputs)
        self.shift = nn.Linear(context, outputs, bias=False)


class Context(NamedTuple):
    """What stays the same throughout a solve: every layer's gate and shift at t = 0, and their rates in t."""

    gates: Tensor
    shifts: Tensor
    gate_rates: Tensor
    shift_rates: Tensor
    linears: Sequence[tuple[Tensor, Tensor]]


class Field(nn.Module):
    """With `from_rest` the field starts at zero, so an untrained flow is exactly its normalisation."""

    def __init__(self, width: int, hidden: tuple[int, ...], conditions: int, *, from_rest: bool) -> None:
        super().__init__()
        layers = [ConcatSquash(*sizes, 1 + conditions) for sizes in pairwise((width, *hidden, width))]
        self.layers: Sequence[ConcatSquash] = nn.ModuleList(layers)  # type: ignore[assignment]
        self.widths = (*hidden, width)
        if from_rest:
            for parameter in (*layers[-1].layer.parameters(), layers[-1].shift.weight):
                nn.init.zeros_(parameter)

    def context(self, a: Tensor) -> Context:
        gate = torch.cat([each.gate.weight for each in self.layers])
        shift = torch.cat([each.shift.weight for each in self.layers])
        return Context(
            F.linear(a, gate[:, 1:], torch.cat([each.gate.bias for each in self.layers])),
            F.linear(a, shift[:, 1:]),
            gate[:, 0].contiguous(),
            shift[:, 0].contiguous(),
            [(each.layer.weight, each.layer.bias) for each in self.layers],
        )

    def forward(self, t: Tensor, h: Tensor, context: Context) -> Tensor:
        """`t` is one time, or a column of them."""
        gates = torch.addcmul(context.gates, t, context.gate_rates).sigmoid().split_with_sizes(self.widths, 1)
        shifts = torch.addcmul(context.shifts, t, context.shift_rates).split_with_sizes(self.widths, 1)
        for index, linear in enumerate(context.linears):
            h = torch.addcmul(shifts[index], F.linear(h.tanh() if index else h, *linear), gates[index])
        return h
