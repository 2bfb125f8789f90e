"""The regions of one car in a picture, with the picture's own edges."""

from pathlib import Path

import numpy as np
import torch
from PIL.Image import Image, Resampling
from torch import Tensor

from styleflow_cars.paint_edges import with_crisp_paint
from styleflow_cars.region_network import GRID, PIXELS, RegionNetwork
from styleflow_cars.regions import CLASSES
from styleflow_core.plugin import Dino, Subject, resize, to_tensor

LEANINGS = {"paint": 0.5, "trim": -0.4}  # in logits: a patch of the old paint shows more than a painted seal


class CarSegmenter:
    def __init__(self, weights: Path) -> None:
        self.dino, self.network = Dino(), RegionNetwork.load(weights / "segmenter.safetensors")

    @torch.no_grad()
    def __call__(self, picture: Image, subject: Subject, /) -> dict[str, Tensor]:
        left, top, right, bottom = box = _box(subject, picture.size)
        car = picture.crop(box)
        look = to_tensor(car.resize((Dino.PATCH * GRID[1], Dino.PATCH * GRID[0]), Resampling.LANCZOS))
        logits = self.network(self.dino(look), resize(look, (PIXELS * GRID[0], PIXELS * GRID[1])))
        shares = (logits + torch.tensor([LEANINGS.get(name, 0) for name in CLASSES])[:, None, None]).softmax(
            1
        )
        masks = torch.zeros(len(CLASSES), picture.height, picture.width)
        masks[CLASSES.index("background")] = 1
        masks[:, top:bottom, left:right] = with_crisp_paint(shares, car, slivers=True)[0]
        return dict(zip(CLASSES, masks, strict=True))


def _box(subject: Subject, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """Around the framer's mask, within the picture."""
    inside = np.ones((1, 1), bool) if subject.mask is None else subject.mask >= subject.mask.max() / 2
    places = np.argwhere(inside)
    shares = (np.array([places.min(0), places.max(0) + 1]) / inside.shape)[:, ::-1]
    low, high = subject.corners[0] + shares * (subject.corners[2] - subject.corners[0])
    low = low.round().clip(0, np.subtract(size, 1)).astype(int)
    return (*low.tolist(), *high.round().clip(low + 1, size).astype(int).tolist())
