"""Made-up car parks: one photo's car in front of another's, since few training photos have a close neighbour."""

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
    front, behind = (_layers(photos[index], shares[index]) for index in random.choice(len(photos), 2))
    offset = random.choice([-1, 1]) * random.uniform(0.4, 1), random.uniform(0.25, 0.7)
    front = _moved(front, random.uniform(1, 1.12), (0, 0), "zeros")
    behind = _moved(behind, random.uniform(1.1, 1.5), offset, "reflection")
    cover = (4 * _car(front) - 1.5).clamp(0, 1)
    scenery = torch.zeros_like(behind[:, 3:])
    scenery[:, [CLASSES.index("background")]] = behind[:, [3 + CLASSES.index("background")]]
    scenery[:, [CLASSES.index("others")]] = 1 - scenery.sum(1, keepdim=True)
    joined = torch.cat([behind[:, :3], scenery], 1).lerp(front, cover)
    labels = resize(joined[:, 3:], (shares[0].shape[2], shares[0].shape[3]))
    return CarPhoto(f"car park {seed}", np.array(to_image(joined[:, :3]))), labels.half()


def _layers(photo: CarPhoto, shares: Tensor) -> Tensor:
    picture = torch.from_numpy(photo.pixels).permute(2, 0, 1)[None] / 127.5 - 1
    return torch.cat([picture, resize(shares.float(), (picture.shape[2], picture.shape[3]))], 1)


def _car(layers: Tensor) -> Tensor:
    return layers[:, 3:][:, ON_CAR].sum(1, keepdim=True)


def _moved(layers: Tensor, shrinking: float, offset: tuple[float, float], padding: str) -> Tensor:
    matrix = shrinking * torch.tensor([[[1, 0, offset[0]], [0, 1, offset[1]]]], dtype=torch.float32)
    grid = F.affine_grid(matrix, list(layers.shape), align_corners=False)
    return F.grid_sample(layers, grid, padding_mode=padding, align_corners=False)
