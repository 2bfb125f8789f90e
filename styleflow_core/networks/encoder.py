"""A picture's w at a glance, from which projection starts.

It is a small head on the frozen backbone that projection loads anyway, so it trains in minutes on a CPU.
"""

from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.domain.frozen import Frozen
from styleflow_core.domain.signature import Signature
from styleflow_core.networks.backbones import Backbone
from styleflow_core.networks.randomness import dropout
from styleflow_core.networks.resizing import resize
from styleflow_core.storage.tensors import load_tensors, save_tensors

KIND = "encoder"
SIZE = (128, 128)  # pictures of any shape are squeezed into it
GRID = 8


class EncoderSettings(Frozen):
    channels: int
    curvature: tuple[int, ...]
    """The shape of `Encoder.curvature`."""
    hidden: tuple[int, int, int] = (96, 32, 256)


def describe(backbone: Backbone, pictures: Tensor) -> Tensor:
    """What the encoder reads: every feature map and a thumbnail, on one grid, as (N, channels, GRID, GRID)."""
    small = resize(pictures, SIZE).clamp(-1, 1).contiguous(memory_format=torch.channels_last)
    thumbnail = F.pixel_unshuffle(resize(small, (4 * GRID, 4 * GRID)), 4)
    return torch.cat([*(resize(x.float(), (GRID, GRID)) for x in backbone(small)), thumbnail], 1)


class Encoder(nn.Module):
    """`describe`'s features to w (N, w_dim). It serves every generator of one latent space."""

    centre: Tensor
    scale: Tensor
    curvature: Tensor
    """(2, 1 + rows, directions, w_dim): of the preview and of the full picture, for the generator of `signature`."""

    def __init__(self, settings: EncoderSettings, signature: Signature) -> None:
        super().__init__()
        self.settings, self.signature = settings, signature
        (wide, narrow, overall), w_dim = settings.hidden, settings.curvature[-1]
        self.narrow = nn.Sequential(nn.Conv2d(settings.channels, wide, 1), nn.BatchNorm2d(wide))
        self.context = nn.Sequential(
            nn.SiLU(), nn.Conv2d(wide, wide, 3, padding=1, groups=4), nn.BatchNorm2d(wide), nn.SiLU()
        )
        self.local = nn.Sequential(nn.Conv2d(wide, narrow, 1), nn.Flatten())
        self.overall = nn.Sequential(nn.BatchNorm1d(settings.channels), nn.Linear(settings.channels, overall))
        self.out = nn.Linear(narrow * GRID**2 + overall, w_dim)
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.out.bias)
        self.register_buffer("centre", torch.zeros(w_dim))
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("curvature", torch.zeros(settings.curvature))

    def forward(self, features: Tensor) -> Tensor:
        x = self.narrow(features)
        joined = torch.cat([self.local(x + self.context(x)), self.overall(features.mean((2, 3)))], 1)
        return self.centre + self.scale * self.out(dropout(joined, 0.1, self.training)).float()

    def save(self, path: Path) -> None:
        details = {"settings": self.settings.model_dump(), "signature": self.signature.model_dump()}
        save_tensors(path, KIND, self.state_dict(), details, half=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors, details = load_tensors(path, KIND)
        encoder = cls(EncoderSettings(**details["settings"]), Signature(**details["signature"]))
        encoder.load_state_dict(tensors)
        return encoder.eval().requires_grad_(False)
