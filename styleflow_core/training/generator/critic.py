"""What judges a generator's pictures: frozen pretrained features, and small adversarial heads on them.

The heads follow Projected GANs (Sauer et al. 2021), which need far fewer pictures than a critic of raw pixels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from styleflow_core.networks.backbones import build_backbone
from styleflow_core.networks.precision import training_precision
from styleflow_core.networks.resizing import resize

RESNET, MOBILENET = "resnet18.tv_in1k", "mobilenetv3_large_100.ra_in1k"


@dataclass(frozen=True)
class View:
    """One backbone's look at the pictures."""

    backbone: str
    size: tuple[int, int] | None = None
    """The pictures' own, if not given."""
    stages: tuple[int, ...] = (1, 2, 3)


def usual_views(size: tuple[int, int]) -> tuple[View, View]:
    """What a CPU can afford for pictures of this size: the costlier backbone sees them 64 pixels high."""
    return View(RESNET, (64, 64 * size[1] // size[0])), View(MOBILENET)


class Features(nn.Module):
    """Each view's feature maps, at the mean and spread that the `photos` give them."""

    def __init__(self, photos: Tensor, views: Sequence[View]) -> None:
        super().__init__()
        self.views = [(view.size or (photos.shape[2], photos.shape[3]), view.stages) for view in views]
        self.backbones = nn.ModuleList(
            build_backbone(view.backbone, size, pretrained=True, stages=max(stages) + 1)
            for view, (size, stages) in zip(views, self.views, strict=True)
        )
        self.eval().requires_grad_(False).to(photos.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        moments = [torch.std_mean(level.float(), (0, 2, 3), keepdim=True) for level in self._levels(photos)]
        self.moments = [(1 / (spread + 0.3 * spread.mean()), mean) for spread, mean in moments]

    def forward(self, pictures: Tensor) -> list[Tensor]:
        levels = zip(self._levels(pictures), self.moments, strict=True)
        return [(level - mean) * gain for level, (gain, mean) in levels]

    def _levels(self, pictures: Tensor) -> list[Tensor]:
        levels = []
        for backbone, (size, stages) in zip(self.backbones, self.views, strict=True):
            seen = resize(pictures, size).contiguous(memory_format=torch.channels_last)
            with training_precision(pictures.device):
                found = backbone(seen)
            levels += [found[stage] for stage in stages]
        return levels


class Critic(nn.Module):
    def __init__(self, levels: Sequence[Tensor], label_width: int, *, deep: bool) -> None:
        """Every head judges patches. A `deep` one is twice as wide, and also judges the picture as a whole."""
        super().__init__()
        self.heads = nn.ModuleList(_Head(level.shape, label_width, deep) for level in levels)

    def forward(self, levels: Sequence[Tensor], labels: Tensor) -> list[Tensor]:
        """How real each part looks, in a picture with these labels."""
        with training_precision(labels.device):
            heads = zip(self.heads, levels, strict=True)
            return [verdict.float() for head, level in heads for verdict in head(level, labels)]


class _Head(nn.Module):
    def __init__(self, shape: torch.Size, label_width: int, deep: bool) -> None:
        super().__init__()
        _, channels, height, width = shape
        hidden = (32 if channels < 32 else 64) << deep
        stride, further = 2 if height >= 16 else 1, 2 if height >= 32 else 1
        self.first = spectral_norm(nn.Conv2d(channels, hidden, *((4, 2, 1) if stride == 2 else (1,))))
        self.second = spectral_norm(nn.Conv2d(hidden, hidden, 3, further, 1))
        self.position = nn.Parameter(torch.zeros(hidden, height // stride, width // stride))
        self.condition = nn.Linear(label_width, hidden, bias=False)
        self.out = nn.Conv2d(hidden, 1, 1)
        self.whole = _whole(hidden, height // stride // further) if deep else None

    def forward(self, level: Tensor, labels: Tensor) -> list[Tensor]:
        x = self.first(level)
        x = x + self.position.to(x.dtype) + self.condition(labels)[:, :, None, None]
        x = F.leaky_relu(self.second(F.leaky_relu(x, 0.2)), 0.2)
        return [self.out(x), self.whole(x)] if self.whole else [self.out(x)]


def _whole(channels: int, height: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    while height >= 8:
        wider = min(2 * channels, 256)
        layers += [
            spectral_norm(nn.Conv2d(channels, wider, 4, 2, 1)),
            nn.GroupNorm(8, wider),
            nn.LeakyReLU(0.2),
        ]
        channels, height = wider, height // 2
    return nn.Sequential(*layers, spectral_norm(nn.Conv2d(channels, 1, 3, padding=1)))
