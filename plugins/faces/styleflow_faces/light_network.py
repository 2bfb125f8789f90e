"""A small network that reads DPR's nine lighting coefficients from a 128 px picture.

DPR averages what it sees in each place, and responds to fine texture, position and handedness. The shifts and
mirror images that the main attribute network trains on change its answer, so light has a branch of its own.
"""

from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn

from styleflow_core.plugin import load_tensors, resize, save_tensors
from styleflow_faces.dpr import lightness

KIND = "light network"
SIDE = 128
MAP_SIDE = 16


class LightNetwork(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _layer(1, 32, 5, stride=2),
            _layer(32, 32, 1),
            _layer(32, 48, 3, stride=2),
            _Residual(48),
            _Residual(48),
            _layer(48, 80, 3, stride=2),
            _Residual(80),
        )
        self.local = nn.Conv2d(80, 9, 1)
        self.overall = nn.Sequential(nn.Linear(80, 64), nn.SiLU(), nn.Linear(64, 9))
        self.register_buffer("centre", torch.zeros(9))
        self.register_buffer("spread", torch.ones(9))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        return {"light": self.centre + self.spread * self.standardised(pictures)[0]}

    def standardised(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The coefficients, and each place's share in them."""
        small = resize(pictures, (SIDE, SIDE))
        grey = small.mean(1, keepdim=True)  # lightness is looked up in a table, so this lends it a gradient
        features = self.body(2 * lightness(small) - 1 + (grey - grey.detach()))
        shares = 8 * self.local(features)  # one place strays far more than the mean of all does
        return shares.mean((2, 3)) + self.overall(features.mean((2, 3))), shares

    def save(self, path: Path) -> None:
        save_tensors(path, KIND, self.state_dict(), {}, half=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        network = cls()
        network.load_state_dict(load_tensors(path, KIND)[0])
        return network.eval().requires_grad_(False)


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(_layer(channels, channels, 3), _layer(channels, channels, 3)[:2])

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.layers(x)).relu()


def _layer(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
