"""What judges the generator's pictures: frozen ImageNet features, and small adversarial heads on them.

The heads follow Projected GANs (Sauer et al. 2021). Both losses share one pass through the backbones.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from styleflow_cars.layout import HEIGHT, WIDTH
from styleflow_core.plugin import build_backbone, quick_precision, resize

HALF = (HEIGHT // 2, WIDTH // 2)


class Features(nn.Module):
    """ResNet-18 at half size, then MobileNetV3 at the picture's own. Channels get the photos' mean and spread."""

    def __init__(self, photos: Tensor) -> None:
        super().__init__()
        self.coarse = build_backbone("resnet18.tv_in1k", HALF, pretrained=True, stages=4)
        self.fine = build_backbone(
            "mobilenetv3_large_100.ra_in1k", (HEIGHT, WIDTH), pretrained=True, stages=4
        )
        self.eval().requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        moments = [torch.std_mean(level, (0, 2, 3), keepdim=True) for level in self._levels(photos)]
        self.moments = [(1 / (spread + 0.3 * spread.mean()), mean) for spread, mean in moments]

    def forward(self, pictures: Tensor) -> list[Tensor]:
        levels = zip(self._levels(pictures), self.moments, strict=True)
        return [(level - mean) * gain for level, (gain, mean) in levels]

    def _levels(self, pictures: Tensor) -> list[Tensor]:
        pictures = pictures.contiguous(memory_format=torch.channels_last)
        half = resize(pictures, HALF)
        with quick_precision(pictures.device):
            levels = self.coarse(half)[1:] + self.fine(pictures)[1:]
        return [level.float() for level in levels]


class Critic(nn.Module):
    def __init__(self, levels: Sequence[Tensor], label_width: int) -> None:
        super().__init__()
        self.heads = nn.ModuleList(_Head(level.shape, label_width) for level in levels)

    def forward(self, levels: Sequence[Tensor], labels: Tensor) -> list[Tensor]:
        """For each level, how real each patch looks on a car with these labels."""
        with quick_precision(labels.device):
            return [head(level, labels).float() for head, level in zip(self.heads, levels, strict=True)]


class _Head(nn.Module):
    def __init__(self, shape: torch.Size, label_width: int) -> None:
        super().__init__()
        _, channels, height, width = shape
        hidden = 32 if channels < 32 else 64
        stride = 2 if height >= 16 else 1
        self.first = spectral_norm(nn.Conv2d(channels, hidden, *((4, 2, 1) if stride == 2 else (1,))))
        self.second = spectral_norm(nn.Conv2d(hidden, hidden, 3, 2 if height >= 32 else 1, 1))
        self.position = nn.Parameter(torch.zeros(hidden, height // stride, width // stride))
        self.condition = nn.Linear(label_width, hidden, bias=False)
        self.out = nn.Conv2d(hidden, 1, 1)

    def forward(self, level: Tensor, labels: Tensor) -> Tensor:
        x = self.first(level) + self.position + self.condition(labels)[:, :, None, None]
        return self.out(F.leaky_relu(self.second(F.leaky_relu(x, 0.2)), 0.2))
