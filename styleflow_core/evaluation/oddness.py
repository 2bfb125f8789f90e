"""Oddness: how much less like real photos an edit has made a picture's worst places.

Each patch's DINOv2 features have a cosine distance to their nearest neighbour among real photos' patches. Oddness is
the mean rise of that distance over the twelve patches where it rose most. It finds seams, smears and torn edges.
It does not see a well-drawn wrong subject. Nothing that edits may use it.
"""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.networks.backbones import build_backbone
from styleflow_core.networks.precision import quick_precision

BACKBONE, LAYERS = "vit_small_patch14_dinov2.lvd142m", 6
SIZE = 308, 308
WORST = 12


class Oddness:
    def __init__(self, real: Mapping[str, Tensor]) -> None:
        """`real` holds pictures (1, 3, *SIZE) by name."""
        self.backbone = build_backbone(BACKBONE, SIZE, pretrained=True, stages=LAYERS).eval()
        self.real = {name: self._patches(picture) for name, picture in real.items()}

    def distances(self, picture: Tensor, name: str) -> Tensor:
        """For each patch. The real picture of the same name is left out."""
        patches = self._patches(picture)
        with quick_precision(patches.device):
            nearest = [(patches @ real.T).amax(1) for other, real in self.real.items() if other != name]
        return 1 - torch.stack(nearest).float().amax(0)

    @staticmethod
    def rise(before: Tensor, after: Tensor) -> float:
        return (after - before).topk(WORST).values.mean().item()

    @torch.no_grad()
    def _patches(self, picture: Tensor) -> Tensor:
        with quick_precision(picture.device):
            return F.normalize(self.backbone(picture)[-1].float().flatten(2)[0].T)
