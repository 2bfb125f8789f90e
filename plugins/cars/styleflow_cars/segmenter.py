"""The regions of one car in a picture, with the picture's own edges."""

from pathlib import Path

import numpy as np
import torch
from PIL.Image import Image, Resampling
from torch import Tensor
from torch.nn import functional as F

from styleflow_cars.dino import PATCH, Dino
from styleflow_cars.edge_network import MULTIPLE, EdgeNetwork
from styleflow_cars.paint_colour import colour_evidence
from styleflow_cars.region_network import GRID, PAINT, PIXELS, RegionNetwork
from styleflow_cars.regions import CLASSES
from styleflow_cars.sources import FEATURES
from styleflow_core.plugin import Subject, fetch, resize, to_tensor

EDGE_SIDES = 300, 600, 1200  # of the car, in pixels: where the paint's edge is looked for in turn
LEANINGS = {"paint": 0.4, "others": 1.0}  # logits: a missed roof and a painted neighbour are the worst errors
MISTAKEN = {"paint": 1, "trim": 1, "glass": 0.7, "background": 0.3}  # how readily each is paint after all
TELLING = 1.0  # the least evidence that counts


class CarSegmenter:
    def __init__(self, weights: Path) -> None:
        self.dino, self.network = Dino(fetch(FEATURES)), RegionNetwork.load(weights / "segmenter.safetensors")
        self.edges = EdgeNetwork.load(weights / "edges.safetensors")

    @torch.no_grad()
    def __call__(self, picture: Image, subject: Subject, /) -> dict[str, Tensor]:
        left, top, right, bottom = box = _box(subject, picture.size)
        car = picture.crop(box)
        look = to_tensor(car.resize((PATCH * GRID[1], PATCH * GRID[0]), Resampling.LANCZOS))
        logits = self.network(self.dino(look), resize(look, (PIXELS * GRID[0], PIXELS * GRID[1])))
        masks = torch.zeros(len(CLASSES), picture.height, picture.width)
        masks[CLASSES.index("background")] = 1
        masks[:, top:bottom, left:right] = self._sharpened(logits, to_tensor(car))[0]
        return dict(zip(CLASSES, masks, strict=True))

    def _sharpened(self, rough: Tensor, car: Tensor) -> Tensor:
        """The paint gets the picture's edges, and the other regions share what it leaves."""
        shares = (rough + torch.tensor([LEANINGS.get(name, 0) for name in CLASSES])[:, None, None]).softmax(1)
        mistaken = sum(weight * shares[:, [CLASSES.index(name)]] for name, weight in MISTAKEN.items())
        full, logits = (car.shape[2], car.shape[3]), shares[:, [PAINT]].logit(1e-3)
        for side in sorted({min(side, max(full)) for side in EDGE_SIDES}):
            height, width = (MULTIPLE * max(round(n * side / max(full) / MULTIPLE), 1) for n in full)
            picture, logits, doubt = (resize(x, (height, width)) for x in (car, logits, mistaken))
            if side < EDGE_SIDES[-1]:  # a colour that little else has is paint, in slivers that were missed too
                logits = logits + doubt * (colour_evidence(picture, logits.sigmoid()) - TELLING).clamp(0, 4)
            logits = self.edges(picture, logits.sigmoid())
        paint, rest = resize(logits, full).sigmoid(), shares + 1e-6
        rest[:, PAINT] = 0
        masks = resize(F.normalize(rest, p=1), full).mul_(1 - paint)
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
