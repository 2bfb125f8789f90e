"""How different two pictures look, by the features of a pretrained network."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from styleflow_core.domain.sources import HubFile
from styleflow_core.networks.backbones import build_backbone
from styleflow_core.networks.resizing import resize

BACKBONE = "resnet18.tv_in1k"
SOURCE = HubFile(repository=f"timm/{BACKBONE}")


class Perceptual(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = build_backbone(BACKBONE, (256, 256), pretrained=True, stages=4)
        self.to(memory_format=torch.channels_last).eval().requires_grad_(False)  # type: ignore[call-overload]

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """Feature maps with unit length at each position, as in LPIPS."""
        maps = self.backbone(pictures.contiguous(memory_format=torch.channels_last))
        return [x * (x.square().sum(1, keepdim=True) + 1e-6).rsqrt() for x in maps]


def feature_distance(
    first: Sequence[Tensor], second: Sequence[Tensor], weight: Tensor | None = None
) -> Tensor:
    """`weight` is a map (1, 1, h, w) of how much each place counts."""
    total = first[0].new_zeros(())
    for a, b in zip(first, second, strict=True):
        error = (a - b).square().sum(1, keepdim=True)
        total = total + (error if weight is None else error * resize(weight, (a.shape[2], a.shape[3]))).mean()
    return total / len(first)
