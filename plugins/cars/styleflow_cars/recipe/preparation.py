"""From the photos to all that training needs, kept in one file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from styleflow_cars.layout import HEIGHT, WIDTH
from styleflow_cars.recipe.codes import Codes, find_codes
from styleflow_cars.recipe.staging import defocused, placed
from styleflow_cars.recipe.stanford import Car
from styleflow_core.plugin import load_tensors, save_tensors

KIND = "staged cars"


@dataclass(frozen=True)
class Staged:
    pixels: Tensor
    """Every photo, staged, as bytes."""
    outlines: Tensor
    held_out: Tensor
    codes: Codes
    """Of the photos that are not held out."""

    def save(self, path: Path) -> None:
        own = {"pixels": self.pixels, "outlines": self.outlines, "held_out": self.held_out}
        save_tensors(path, KIND, own | vars(self.codes), {})

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors = load_tensors(path, KIND)[0]
        return cls(tensors.pop("pixels"), tensors.pop("outlines"), tensors.pop("held_out"), Codes(**tensors))


def stage(cars: Sequence[Car], patches: Tensor, outlines: Tensor) -> Staged:
    pixels = torch.empty(len(cars), 3, HEIGHT, WIDTH, dtype=torch.uint8)
    small = torch.empty(len(cars), 4, HEIGHT // 8, WIDTH // 8)
    for index, car in enumerate(tqdm(cars, "staging")):
        layers = placed(car.photo, outlines[index])
        picture = defocused(layers)
        pixels[index] = (picture * 127.5 + 128).clamp(0, 255)
        small[index] = F.avg_pool2d(torch.cat([picture, layers[3:4]]), 8)
    held_out = torch.tensor([car.held_out for car in cars])
    used, small = [car for car in cars if not car.held_out], small[~held_out]
    torch.manual_seed(0)
    codes = find_codes(used, patches[~held_out], outlines[~held_out], small[:, 3:], small[:, :3])
    return Staged(pixels, outlines, held_out, codes)
