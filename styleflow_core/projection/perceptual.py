"""How different two pictures look, by their pixels and the features of a pretrained network."""

import torch
from torch import Tensor, nn

from styleflow_core.domain.sources import HubFile
from styleflow_core.networks.backbones import build_backbone
from styleflow_core.networks.precision import quick_precision
from styleflow_core.networks.resizing import reduced_size, resize

BACKBONE = "resnet18.tv_in1k"
SOURCE = HubFile(repository=f"timm/{BACKBONE}")
COARSE_SIDE = 128
PIXEL_WEIGHT = 2.0


class Perceptual(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = build_backbone(BACKBONE, (256, 256), pretrained=True, stages=4)
        self.to(memory_format=torch.channels_last).eval().requires_grad_(False)  # type: ignore[call-overload]

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """Feature maps with unit length at each position, as in LPIPS."""
        maps = self.backbone(pictures.contiguous(memory_format=torch.channels_last))
        return [x * (x.square().sum(1, keepdim=True) + 1e-6).rsqrt() for x in maps]

    def compared(self, pictures: Tensor, *, coarse: bool = False) -> list[Tensor]:
        """Pixels and features, scaled so that two pictures' squared differences add up to projection's loss.

        `coarse` takes the features of a reduced picture, for a fraction of the work.
        """
        with quick_precision(pictures.device):
            maps = self(coarsened(pictures) if coarse else pictures)
        pixels = pictures * (PIXEL_WEIGHT / pictures[0].numel()) ** 0.5
        return [pixels, *(x.float() / (len(maps) * x[0, 0].numel()) ** 0.5 for x in maps)]


def coarsened(pictures: Tensor) -> Tensor:
    return resize(pictures, reduced_size(pictures.shape[2:], COARSE_SIDE))
