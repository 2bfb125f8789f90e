"""The labelled pictures that the attribute network learns from: each car in every setting it will be met in."""

import csv
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter, ImageOps
from tqdm import tqdm

from styleflow_cars.layout import HEIGHT, WIDTH, scale_for
from styleflow_cars.recipe.preparation import Staged
from styleflow_cars.recipe.stanford import HELD_OUT_EVERY, Car
from styleflow_core.plugin import atomic_path

SETTINGS = ("staged", "framed", "distant", "cropped")


def write_scenes(
    cars: Sequence[Car], staged: Staged, folder: Path, settings: Sequence[str] = SETTINGS
) -> None:
    """Rows go in whole blocks of ten, so that the trainer holds out the very photos that the generator does."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    # The cars face left, so the top left corner of a box is nearly always scenery.
    corners = [
        car.photo.crop((0, 0, car.photo.width // 4, car.photo.height // 4))
        for car in cars
        if not car.held_out
    ]
    rows = [["file", "type", "color", "azimuth"]]
    for setting in settings:
        for index in tqdm(range(len(cars) - len(cars) % HELD_OUT_EVERY), setting):
            car, chance = cars[index], random.Random(f"{setting}{index}")
            if setting == "staged":
                picture = Image.fromarray(staged.pixels[index].permute(1, 2, 0).numpy())
            elif setting == "cropped":
                picture = _cropped(car.photo, chance)
            else:
                picture = _in_scenery(car.photo, corners, chance, distant=setting == "distant")
            name = f"{setting}-{Path(car.file).stem}.jpg"
            (ImageOps.mirror(picture) if car.mirrored else picture).save(folder / "images" / name, quality=95)
            azimuth = (180 - car.azimuth) % 360 if car.mirrored else car.azimuth
            rows.append([name, car.type, car.color, f"{azimuth:.1f}"])
    with atomic_path(folder / "labels.csv") as scratch, scratch.open("w", newline="") as table:
        csv.writer(table).writerows(rows)


def _cropped(photo: Image.Image, chance: random.Random) -> Image.Image:
    """A photo that ends at the car: stretched to fill the frame, or framed with its edges mirrored outwards."""
    if chance.random() < 0.4:
        return photo.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)
    car = ImageOps.scale(photo, scale_for(*photo.size), Image.Resampling.LANCZOS)
    left, top = (WIDTH - car.width) // 2, (HEIGHT - car.height) // 2
    margins = (top, HEIGHT - car.height - top), (left, WIDTH - car.width - left), (0, 0)
    picture = Image.fromarray(np.pad(np.array(car), margins, "symmetric"))
    picture = picture.filter(ImageFilter.GaussianBlur(chance.uniform(0, 6)))
    picture.paste(car, (left, top))
    return picture


def _in_scenery(
    photo: Image.Image, corners: Sequence[Image.Image], chance: random.Random, *, distant: bool
) -> Image.Image:
    """A `distant` car is smaller and off centre in a 4:3 picture, as NVIDIA's generator draws them."""
    scale = scale_for(*photo.size) * (chance.uniform(0.6, 1) if distant else 1)
    width, height = (
        max(round(photo.width * scale), 8),
        max(round(photo.height * scale * (8 / 9) ** distant), 8),
    )
    left, top = (
        round(room * (chance.uniform(0.15, 0.85) if distant else 0.5))
        for room in (WIDTH - width, HEIGHT - height)
    )
    picture = chance.choice(corners).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC)
    for _ in range(24):
        patch = ImageOps.scale(chance.choice(corners), chance.uniform(0.8, 2))
        picture.paste(
            patch, (chance.randint(-40, WIDTH), chance.randint(-25, HEIGHT)), _feathered(patch.size, 3)
        )
    picture.paste(
        photo.resize((width, height), Image.Resampling.LANCZOS), (left, top), _feathered((width, height), 1)
    )
    return picture


def _feathered(size: tuple[int, int], radius: int) -> Image.Image:
    inside = Image.new("L", (max(size[0] - 2 * radius, 1), max(size[1] - 2 * radius, 1)), 255)
    return ImageOps.expand(inside, radius).resize(size).filter(ImageFilter.BoxBlur(radius))
