"""Made-up car parks: another photo's car behind a photo's own, since few training photos have a close neighbour."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_cars.recipe.regions.photos import CarPhoto
from styleflow_cars.recipe.regions.teacher import ON_CAR
from styleflow_cars.regions import CLASSES
from styleflow_core.plugin import resize, to_image


def car_park(photos: Sequence[CarPhoto], shares: Sequence[Tensor], seed: int) -> tuple[CarPhoto, Tensor]:
    random = np.random.default_rng(seed)
    roomy = [index for index, photo in enumerate(photos) if photo.parts is not None]
    front, behind = (_layers(photos[index], shares[index]) for index in random.choice(roomy, 2))
    behind = _moved(
        behind,
        random.uniform(1, 1.4),
        random.choice([-1, 1]) * random.uniform(0.45, 0.95),
        random.uniform(0.1, 0.45),
    )
    seen = (4 * _car(behind) - 1.5).clamp(0, 1) * (2.5 - 4 * _car(front)).clamp(0, 1)
    behind[:, 3:] = 0
    behind[:, 3 + CLASSES.index("others")] = 1
    joined = front.lerp(behind, seen)
    labels = resize(joined[:, 3:], (shares[0].shape[2], shares[0].shape[3]))
    return CarPhoto(f"car park {seed}", np.array(to_image(joined[:, :3]))), labels.half()


def _layers(photo: CarPhoto, shares: Tensor) -> Tensor:
    picture = torch.from_numpy(photo.pixels).permute(2, 0, 1)[None] / 127.5 - 1
    return torch.cat([picture, resize(shares.float(), (picture.shape[2], picture.shape[3]))], 1)


def _car(layers: Tensor) -> Tensor:
    return layers[:, 3:][:, ON_CAR].sum(1, keepdim=True)


def _moved(layers: Tensor, shrinking: float, left: float, up: float) -> Tensor:
    matrix = shrinking * torch.tensor([[[1, 0, left], [0, 1, up]]], dtype=torch.float32)
    grid = F.affine_grid(matrix, list(layers.shape), align_corners=False)
    return F.grid_sample(layers, grid, align_corners=False)
