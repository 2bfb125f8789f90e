"""Tell each car from its surroundings, without labels.

The photos are cut to their boxes, so their middles are car and their corners are not. A linear reading of
DINOv2's patches learns from that, then from its own surest answers. Those masks are coarse and have holes, so
a small head on ResNet-18's finer features is fitted to them, and draws the outlines.
"""

from collections.abc import Iterator, Sequence

import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import tqdm, trange

from styleflow_core.plugin import batch_at, build_backbone, quick_precision, to_tensor

SIZE = (126, 224)
FITTED_ON, ROUNDS, STEPS = 600, 4, 500


def stretched(photos: Sequence[Image.Image], task: str) -> Iterator[Tensor]:
    for start in tqdm(range(0, len(photos), 8), task):
        chunk = photos[start : start + 8]
        yield torch.cat([to_tensor(photo.resize(SIZE[::-1], Image.Resampling.BICUBIC)) for photo in chunk])


@torch.no_grad()
def describe(photos: Sequence[Image.Image]) -> Tensor:
    """DINOv2's patch features, (N, channels, h, w)."""
    network = build_backbone("vit_small_patch14_dinov2.lvd142m", SIZE, pretrained=True).eval()
    read = quick_precision(torch.device("cpu"))(network)
    return torch.cat([read(pictures)[-1].half() for pictures in stretched(photos, "describing")])


class Outliner(nn.Module):
    """Stretched photos to masks in 0…1, at half their size."""

    def __init__(self) -> None:
        super().__init__()
        backbone = build_backbone("resnet18.tv_in1k", SIZE, pretrained=True, stages=4)
        self.backbone = backbone.eval().requires_grad_(False)
        self.readers = nn.ModuleList(nn.Conv2d(channels, 16, 1) for channels in (64, 64, 128, 256))
        self.mixers = nn.ModuleList(nn.Conv2d(16, 16 if level else 1, 3, padding=1) for level in range(4))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, pictures: Tensor) -> Tensor:
        return self._head(self.backbone(pictures))

    def _head(self, levels: Sequence[Tensor]) -> Tensor:
        x = torch.zeros(1, 1, 1, 1)
        for level in reversed(range(len(levels))):
            coarser = F.interpolate(x, levels[level].shape[2:], mode="bilinear")
            x = self.mixers[level](F.silu(self.readers[level](levels[level].float()) + coarser))
        return x.sigmoid()

    def fit(self, photos: Sequence[Image.Image], patches: Tensor) -> None:
        coarse = _patch_masks(patches)
        chunks = [[f.half() for f in self.backbone(pictures)] for pictures in stretched(photos, "features")]
        levels = [torch.cat(level) for level in zip(*chunks, strict=True)]
        optimiser = torch.optim.Adam([*self.readers.parameters(), *self.mixers.parameters()])
        for step in trange(STEPS, desc="outliner"):
            chosen = batch_at(step, len(photos), 6)
            masks = self._head([level[chosen] for level in levels])
            pooled = F.adaptive_avg_pool2d(masks, (coarse.shape[2], coarse.shape[3])).clamp(0, 1)
            loss = F.binary_cross_entropy(pooled, coarse[chosen]) + 0.25 * (masks * (1 - masks)).mean()
            optimiser.param_groups[0]["lr"] = 6e-3 * (1 - step / STEPS)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()


def outlines(photos: Sequence[Image.Image], patches: Tensor) -> Tensor:
    """(N, 1, h, w) over each stretched photo: 1 on the car."""
    outliner = Outliner()
    outliner.fit(photos[:FITTED_ON], patches[:FITTED_ON])
    with torch.no_grad():
        return torch.cat([outliner(pictures).half() for pictures in stretched(photos, "outlining")])


def _patch_masks(patches: Tensor) -> Tensor:
    tokens = F.pad(F.layer_norm(patches.permute(0, 2, 3, 1).float(), [patches.shape[1]]), (0, 1), value=1)
    height, width = tokens.shape[1:3]
    known = torch.full(tokens.shape[:3], torch.nan)
    known[:, height // 3 : -height // 3, width // 4 : -width // 4] = 1
    known[:, 0, :2] = known[:, 0, -1] = known[:, -1, 0] = known[:, -1, -1] = 0
    for _ in range(ROUNDS):
        scores = tokens @ _balanced_ridge(tokens[known.isfinite()], known[known.isfinite()])
        known = torch.where((scores - 0.5).abs() > 0.2, (scores > 0.5).float(), torch.nan)
    return (2 * scores - 0.5).clamp(0, 1)[:, None]


def _balanced_ridge(tokens: Tensor, inside: Tensor) -> Tensor:
    weighted = tokens * torch.where(inside > 0, 1 / inside.sum(), 1 / (1 - inside).sum())[:, None]
    return torch.linalg.solve(weighted.T @ tokens + 0.02 * torch.eye(tokens.shape[1]), weighted.T @ inside)
