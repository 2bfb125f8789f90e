"""The regions of one car in a picture, with the picture's own edges."""

from math import ceil
from pathlib import Path

import numpy as np
import torch
from PIL.Image import Image, Resampling
from torch import Tensor
from torch.nn import functional as F

from styleflow_cars.dino import PATCH, Dino
from styleflow_cars.region_network import GRID, PAINT, PIXELS, RegionNetwork
from styleflow_cars.regions import CLASSES
from styleflow_cars.sources import FEATURES
from styleflow_core.plugin import Subject, fetch, flattened, resize, to_tensor

EDGE_LOOKS = (280, 9), (800, 7)  # the car's longer side in pixels, and how firmly the paint is flattened there
SUREST, CRISPNESS = 2.5, 3  # in logits, and their gain after each look


class CarSegmenter:
    def __init__(self, weights: Path) -> None:
        self.dino, self.network = Dino(fetch(FEATURES)), RegionNetwork.load(weights / "segmenter.safetensors")

    @torch.no_grad()
    def __call__(self, picture: Image, subject: Subject, /) -> dict[str, Tensor]:
        left, top, right, bottom = box = _box(subject, picture.size)
        car = picture.crop(box)
        look = to_tensor(car.resize((PATCH * GRID[1], PATCH * GRID[0]), Resampling.LANCZOS))
        shares = self.network(self.dino(look), resize(look, (PIXELS * GRID[0], PIXELS * GRID[1]))).softmax(1)
        masks = torch.zeros(len(CLASSES), picture.height, picture.width)
        masks[CLASSES.index("background")] = 1
        masks[:, top:bottom, left:right] = _with_crisp_paint(shares, car)[0]
        return dict(zip(CLASSES, masks, strict=True))


def _with_crisp_paint(shares: Tensor, car: Image) -> Tensor:
    """The paint gets the photo's own edges, and the other regions share what it leaves."""
    logits, size = shares[:, [PAINT]].logit(1e-3), (car.height, car.width)
    for side, strength in EDGE_LOOKS:
        scale = min(side / max(car.size), 1)
        height, width = (ceil(scale * length) for length in size)
        picture = to_tensor(car.resize((width, height), Resampling.BILINEAR))
        logits = resize(logits, (height, width)).clamp(-SUREST, SUREST)
        logits = CRISPNESS * flattened(logits, picture, strength * max(height, width) / side)
    paint, rest = resize(logits, size).sigmoid(), shares + 1e-6
    rest[:, PAINT] = 0
    masks = resize(F.normalize(rest, p=1), size).mul_(1 - paint)
    masks[:, PAINT] = paint[:, 0]
    return masks


def _box(subject: Subject, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """Around the framer's mask, within the picture."""
    inside = np.ones((1, 1), bool) if subject.mask is None else subject.mask >= subject.mask.max() / 2
    places = np.argwhere(inside)
    shares = (np.array([places.min(0), places.max(0) + 1]) / inside.shape)[:, ::-1]
    low, high = subject.corners[0] + shares * (subject.corners[2] - subject.corners[0])
    low = low.round().clip(0, np.subtract(size, 1)).astype(int)
    return (*low.tolist(), *high.round().clip(low + 1, size).astype(int).tolist())
