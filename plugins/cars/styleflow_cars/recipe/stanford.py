"""The Stanford Cars photos, cut to their boxes, with their labels."""

import csv
import io
import math
import zipfile
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from styleflow_cars.attributes import TYPE
from styleflow_core.plugin import open_photo

HELD_OUT_EVERY = 10


@dataclass(frozen=True)
class Car:
    """Mirrored, where needed, to face left. An unknown type or colour is empty."""

    file: str
    photo: Image.Image
    mirrored: bool
    held_out: bool
    type: str
    color: str
    azimuth: float


def read_cars(archive: Path) -> list[Car]:
    with zipfile.ZipFile(archive) as files:
        rows = csv.DictReader(io.StringIO(files.read("labels.csv").decode("utf-8-sig")))
        return [
            _car(row, open_photo(files.read(f"images/{row['file']}")).srgb(), index % HELD_OUT_EVERY == 0)
            for index, row in enumerate(rows)
        ]


def _car(row: dict[str, str], photo: Image.Image, held_out: bool) -> Car:
    azimuth = float(row["azimuth_deg"])
    mirrored = math.cos(math.radians(azimuth)) < 0
    body = row["body"].removeprefix("mini")
    return Car(
        file=row["file"],
        photo=ImageOps.mirror(photo) if mirrored else photo,
        mirrored=mirrored,
        held_out=held_out,
        type=body if body in TYPE.choices else "",
        color=row["color"],
        azimuth=(180 - azimuth) % 360 if mirrored else azimuth,
    )
