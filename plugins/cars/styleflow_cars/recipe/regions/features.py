"""DINOv2's features of the training photos, which take most of the recipe's time and are kept."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor
from tqdm import tqdm

from styleflow_cars.recipe.regions.disguises import disguised, vivid_paint
from styleflow_cars.recipe.regions.photos import CarPhoto
from styleflow_cars.region_network import GRID
from styleflow_core.plugin import Dino, save_tensors, to_tensor

KIND = "car features"


def shown(photo: CarPhoto, index: int) -> Tensor:
    """What DINOv2 sees. Three in four of the vivid cars are disguised."""
    picture = to_tensor(Image.fromarray(photo.pixels))
    paint = vivid_paint(picture) if index % 4 else None
    return picture if paint is None else disguised(picture, paint, np.random.default_rng(index))


def features_of(photos: Sequence[CarPhoto], path: Path) -> Tensor:
    """(photos, *GRID, Dino.CHANNELS), in half precision."""
    if not path.exists():
        dino, features = Dino(), torch.empty(len(photos), *GRID, Dino.CHANNELS, dtype=torch.half)
        for index, photo in enumerate(tqdm(photos, path.name, mininterval=10)):
            features[index] = dino(shown(photo, index))[0].permute(1, 2, 0)
        save_tensors(path, KIND, {"features": features}, {})
    return load_file(path)["features"]
