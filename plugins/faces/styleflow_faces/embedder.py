"""dlib's face embedder in torch, which gives it gradients and runs it several times faster."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

SIDE = 150
_MEAN_COLOUR = (122.782, 117.001, 104.298)
_LAYER = re.compile(rb"\x01[\x04-\x07](con_\d|affine_|fc_\d)")  # a name, after its length


class Embedder(nn.Module):
    """Face chips (N, 3, 150, 150) in 0…255 to embeddings (N, 128)."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        *layers, (last, _) = _layers(file.read_bytes())
        convolutions = [
            _convolution(weights, shape, affine)
            for (weights, shape), (affine, _) in zip(layers[::2], layers[1::2], strict=True)
        ]
        self.stem = convolutions[0]
        self.firsts, self.seconds = nn.ModuleList(convolutions[1::2]), nn.ModuleList(convolutions[2::2])
        self.out = nn.Parameter(last.view(-1, 128))
        self.to(memory_format=torch.channels_last).requires_grad_(False)  # type: ignore[call-overload]

    def forward(self, chips: Tensor) -> Tensor:
        x = (chips - chips.new_tensor(_MEAN_COLOUR).view(3, 1, 1)) / 256
        x = F.max_pool2d(self.stem(x.contiguous(memory_format=torch.channels_last)).relu(), 3, 2)
        for first, second in zip(self.firsts, self.seconds, strict=True):
            change = second(first(x).relu())
            if first.stride != (1, 1):  # dlib adds tensors of two sizes by filling both with zeros
                x = F.pad(F.avg_pool2d(x, 2), (0, 0, 0, 0, 0, change.shape[1] - x.shape[1]))
                change = F.pad(change, (0, x.shape[3] - change.shape[3], 0, x.shape[2] - change.shape[2]))
            x = (x + change).relu()
        return x.mean((2, 3)) @ self.out


def _layers(data: bytes) -> Iterator[tuple[Tensor, list[int]]]:
    """Each layer's weights and the six numbers after them, from the input on."""

    def numbers(count: int, at: int) -> tuple[list[int], int]:
        """Each is a byte that gives its length, and then that many."""
        found = []
        for _ in range(count):
            end = at + 1 + (data[at] & 15)
            found.append(int.from_bytes(data[at + 1 : end], "little"))
            at = end
        return found, at

    for name in _LAYER.finditer(data):
        header, at = numbers(7 if name[1].startswith(b"fc") else 5, name.end())
        weights = np.frombuffer(data, "<f4", int(np.prod(header[-4:])), at)
        yield torch.from_numpy(weights.copy()), numbers(6, at + weights.nbytes)[0]


def _convolution(weights: Tensor, shape: list[int], affine: Tensor) -> nn.Conv2d:
    """With the affine layer after it folded in."""
    outputs, side, _, stride, _, padding = shape
    kernel, (gain, shift) = weights[:-outputs].view(outputs, -1, side, side), affine.view(2, -1)
    layer = nn.Conv2d(kernel.shape[1], outputs, side, stride, padding, device="meta")
    layer.weight = nn.Parameter(kernel * gain.view(-1, 1, 1, 1))
    layer.bias = nn.Parameter(weights[-outputs:] * gain + shift)
    return layer
