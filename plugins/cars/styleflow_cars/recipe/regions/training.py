"""Distil the teacher's regions into the segmenter's network."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_cars.recipe.regions.disguises import disguised
from styleflow_cars.region_network import GRID, PIXELS, RegionNetwork, with_evidence
from styleflow_cars.regions import CLASSES
from styleflow_core.plugin import Schedule, batch_at, optimise

BATCH = 8
PART = 12, 14  # in patches: the costly half of the network learns on this much of each picture
PLAIN_WEIGHT = 0.4  # without colour to go by, the teacher's edges are rough
WEIGHTS = {"lamps": 1.5, "plate": 2.0, "background": 0.7}


@dataclass(frozen=True, eq=False)
class Example:
    features: Tensor
    picture: Tensor
    shares: Tensor
    paint: Tensor | None
    """Its colour, if that is vivid."""

    def varied(self, random: np.random.Generator) -> Tensor:
        picture = self.picture.float()
        if self.paint is not None and random.random() < 0.7:
            picture = disguised(picture, self.paint, random)
        elif self.paint is not None:
            picture = picture[:, random.permutation(3)]
        return (picture * random.uniform(0.85, 1.15) + random.uniform(-0.1, 0.1)).clamp(-1, 1)


def train(examples: Sequence[Example], output: Path, steps: int) -> None:
    torch.manual_seed(0)
    network, weights = RegionNetwork(), torch.tensor([WEIGHTS.get(name, 1) for name in CLASSES])

    def loss_at(step: int) -> Tensor:
        batch = [examples[index] for index in batch_at(step, len(examples), BATCH)]
        random = np.random.default_rng(step)
        features = torch.stack([each.features for each in batch]).float().permute(0, 3, 1, 2)
        meanings, rough = network.read_patches(features)
        pixels = with_evidence(torch.cat([each.varied(random) for each in batch]), rough)
        shares = torch.cat([each.shares for each in batch]).float()
        corners = random.integers(0, np.subtract(GRID, PART) + 1, (len(batch), 2))
        logits = network.outline(_parts(meanings, corners, 1), _parts(pixels, corners, PIXELS))
        errors = F.cross_entropy(logits, _parts(shares, corners, PIXELS), weights, reduction="none")
        trust = torch.tensor([PLAIN_WEIGHT if each.paint is None else 1 for each in batch])
        rough_error = F.cross_entropy(rough, F.avg_pool2d(shares, PIXELS), weights)
        return (trust * errors.mean((1, 2))).mean() + rough_error / 2

    job = {"examples": len(examples)}
    optimise(network, loss_at, Schedule(steps, 5e-3, 0.05), output=output, save=network.save, job=job)


def _parts(maps: Tensor, corners: np.ndarray, scale: int) -> Tensor:
    boxes = scale * np.concatenate([corners, corners + PART], 1)
    return torch.stack([each[:, y:b, x:r] for each, (y, x, b, r) in zip(maps, boxes, strict=True)])
