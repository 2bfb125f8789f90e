"""The segmenter's training photos, each cut around its car, with what their data sets say about them."""

import json
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from styleflow_cars.recipe.stanford import read_cars
from styleflow_cars.region_network import GRID
from styleflow_core.plugin import Dino, open_photo

SIZE = Dino.PATCH * GRID[1], Dino.PATCH * GRID[0]
MARGIN = 0.14  # of the outlined parts' extent, which leaves out the roof and the wings
PARTS = ("none", "bumper", "door", "trunk", "tailgate", "hood", "mirror", "glass", "light", "wheel")
"""The last words of the outlines' names. A later one is drawn over an earlier one."""
VIVID = {"red": 150, "blue": 110, "yellow": 70, "orange": 50, "green": 40}
PLAIN = {"black": 40, "white": 15, "silver": 10, "grey": 15}
"""How many of Stanford's cars to take in each colour."""


@dataclass(frozen=True)
class CarPhoto:
    name: str
    pixels: np.ndarray
    parts: np.ndarray | None = None
    """Each pixel's number in `PARTS`."""


def outlined_photos(archive: Path) -> list[CarPhoto]:
    return [_cut_to_car(*each) for each in read_outlines(archive, held_out=False)]


def read_outlines(archive: Path, *, held_out: bool) -> list[tuple[str, Image.Image, Image.Image]]:
    """Each photo's name, the photo, and its pixels' numbers in `PARTS`. Every tenth is held out."""
    with zipfile.ZipFile(archive) as files:
        coco = json.loads(files.read("trainingset/annotations.json"))
        numbers = {kind["id"]: kind["name"].rpartition("_")[2] or "none" for kind in coco["categories"]}
        outlines: dict[int, list[tuple[int, list[float]]]] = {}
        for note in coco["annotations"]:
            part = PARTS.index(numbers[note["category_id"]])
            outlines.setdefault(note["image_id"], []).extend((part, line) for line in note["segmentation"])
        photos = []
        for index, entry in enumerate(coco["images"]):
            if (index % 10 == 0) == held_out:
                photo = open_photo(files.read(f"trainingset/{entry['path']}")).srgb()
                parts = Image.new("L", photo.size)
                for part, line in sorted(outlines[entry["id"]]):
                    ImageDraw.Draw(parts).polygon([value - 0.5 for value in line], part)
                photos.append((Path(entry["path"]).stem, photo, parts))
        return photos


def stanford_photos(archive: Path) -> list[CarPhoto]:
    photos, left = [], Counter(VIVID | PLAIN)
    for car in read_cars(archive):
        if left[car.color] > 0 and not car.held_out and max(car.photo.size) >= 224:
            left[car.color] -= 1
            photo = ImageOps.mirror(car.photo) if car.mirrored else car.photo
            photos.append(
                CarPhoto(Path(car.file).stem, np.array(photo.resize(SIZE, Image.Resampling.LANCZOS)))
            )
    return photos


def _cut_to_car(name: str, photo: Image.Image, parts: Image.Image) -> CarPhoto:
    low, high = np.reshape(parts.getbbox() or (0, 0, *photo.size), (2, 2))
    corners = np.array([low - MARGIN * (high - low), high + MARGIN * (high - low)]).clip(0, photo.size)
    box = tuple(corners.flatten().tolist())
    pixels = photo.resize(SIZE, Image.Resampling.LANCZOS, box)
    return CarPhoto(name, np.array(pixels), np.array(parts.resize(SIZE, Image.Resampling.NEAREST, box)))
