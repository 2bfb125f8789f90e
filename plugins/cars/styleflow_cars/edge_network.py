"""Draws a rough mask to the picture's edges. It knows nothing of scale, so it is run at one size after another."""

from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.plugin import load_tensors, save_tensors

KIND = "car edges"
MULTIPLE = 4  # of a picture's sides
SUREST = 0.01


class EdgeNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = _layer(10, 8, 1)
        self.halved = _layer(8, 24, 4, 2)
        self.quartered = nn.Sequential(
            _layer(24, 32, 4, 2), _layer(32, 32), _layer(32, 32), nn.Conv2d(32, 24, 1)
        )
        self.joined = nn.Sequential(_layer(24, 24), nn.Conv2d(24, 8, 1))
        self.out = nn.Sequential(_layer(8, 8), nn.Conv2d(8, 1, 1))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, pictures: Tensor, rough: Tensor) -> Tensor:
        """The mask's logits."""
        unlike = [2 * (pictures - _nearby(pictures, side)) for side in (rough, 1 - rough)]
        seen = torch.cat([pictures, *unlike, 2 * rough - 1], 1).contiguous(memory_format=torch.channels_last)
        full = self.first(seen)
        half = self.halved(full)
        half = half + _doubled(self.quartered(half))
        return rough.logit(SUREST) + self.out(full + _doubled(self.joined(half)))

    def save(self, path: Path) -> None:
        save_tensors(path, KIND, self.state_dict(), {}, half=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        network = cls()
        network.load_state_dict(load_tensors(path, KIND)[0])
        return network.eval().requires_grad_(False)


def _nearby(pictures: Tensor, where: Tensor) -> Tensor:
    """The colour that the sure places around each pixel have."""
    weights = F.avg_pool2d(where, MULTIPLE) ** 4 + 1e-4
    sums = torch.cat([F.avg_pool2d(pictures, MULTIPLE) * weights, weights], 1)
    sums = F.avg_pool2d(F.avg_pool2d(sums, 3, 1, 1), 3, 1, 1)
    return F.interpolate(sums[:, :3] / sums[:, 3:], scale_factor=MULTIPLE, mode="bilinear")


def _doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="bilinear")


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
