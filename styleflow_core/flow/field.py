"""The vector field dh/dt = f(t, h, a): ConcatSquash layers, as in the paper."""

from itertools import pairwise

import torch
from torch import Tensor, nn


class ConcatSquash(nn.Module):
    """A linear layer, gated and shifted by the context (t, a)."""

    def __init__(self, inputs: int, outputs: int, context: int) -> None:
        super().__init__()
        self.layer = nn.Linear(inputs, outputs)
        self.gate = nn.Linear(context, outputs)
        self.shift = nn.Linear(context, outputs, bias=False)

    def forward(self, context: Tensor, h: Tensor) -> Tensor:
        return torch.addcmul(self.shift(context), self.layer(h), self.gate(context).sigmoid())


class Field(nn.Module):
    """With `from_rest` the field starts at zero, so an untrained flow is exactly its normalisation."""

    def __init__(self, width: int, hidden: tuple[int, ...], conditions: int, *, from_rest: bool) -> None:
        super().__init__()
        layers = [ConcatSquash(*sizes, 1 + conditions) for sizes in pairwise((width, *hidden, width))]
        self.layers = nn.ModuleList(layers)
        if from_rest:
            for parameter in (*layers[-1].layer.parameters(), layers[-1].shift.weight):
                nn.init.zeros_(parameter)

    def forward(self, t: Tensor, h: Tensor, a: Tensor) -> Tensor:
        context = torch.cat([t.to(a).reshape(-1, 1).expand(len(a), 1), a], 1)
        for index, layer in enumerate(self.layers):
            h = layer(context, h.tanh() if index else h)
        return h
