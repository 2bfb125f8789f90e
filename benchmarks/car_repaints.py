"""How cleanly photos' cars are repainted, in every named colour and one exact one.

    python benchmarks/car_repaints.py outlines car-parts.zip
    python benchmarks/car_repaints.py spots PHOTOS [--keep FOLDER]
    python benchmarks/car_repaints.py generated

docs/cars.md gives the figures, and says what each set is.
"""

import colorsys
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np
import typer
from PIL import Image
from styleflow_cars.attributes import COLOR
from styleflow_cars.recipe.regions.photos import PARTS, read_outlines
from tqdm import tqdm

import styleflow_core as styleflow

EXACT = ("#8a2be2", "teal", "gold")
SPOTS = Path(__file__).with_name("car_spots.json")
"""Model-labelled: for each photo and kind of surface, pixels as x and y."""
LEAST_CHANGE = 0.25  # of the way from the car's colour to the asked one
LEAST_ASKED, UNSEEN = (
    60,
    8,
)  # in levels: a colour that differs from the car's own, and a change that does not show
HUE_WITHIN = 10  # degrees
OUTLINE_ERROR, UNOUTLINED = (
    5,
    0.2,
)  # a kernel in pixels; and how far roofs and wings reach, as a share of the car
DOOR_PANEL = 0.55, 0.85  # from a door's top: below its window, and above its sill

app = typer.Typer()


class Labelled(NamedTuple):
    name: str
    photo: Image.Image
    surfaces: dict[str, np.ndarray]
    """Masks. All but `paint` should stay."""


@app.command()
def outlines(archive: Path) -> None:
    _score(_outlined(*each) for each in read_outlines(archive, held_out=True))


@app.command()
def spots(photos: Path, keep: Path | None = None) -> None:
    _score(_spotted(photos), keep)


@app.command()
def generated(first_seed: int = 7000, count: int = 12) -> None:
    """The hue is read in a fixed box on the car's body."""
    cars, misses = styleflow.load("cars", device="cpu"), []
    for seed in tqdm(range(first_seed, first_seed + count)):
        for colour in EXACT:
            body = np.asarray(cars.from_seed(seed).edit(color=colour).image())[52:76, 40:152]
            misses.append(_hue_miss(body.reshape(-1, 3), colour))
    print(f"hue within {HUE_WITHIN}°: {sum(miss <= HUE_WITHIN for miss in misses)} of {len(misses)}")
    print(f"median miss {np.median(misses):.1f}°, worst {max(misses):.1f}°")


def _score(photos: Iterable[Labelled], keep: Path | None = None) -> None:
    cars, shares = styleflow.load("cars", device="cpu"), defaultdict(list)
    for name, photo, surfaces in tqdm(photos, mininterval=10):
        car, before = cars.from_photo(photo), np.asarray(photo, int)
        paint = surfaces.pop("paint")
        rest = np.any(list(surfaces.values()), 0)
        for colour in (*COLOR.choices, EXACT[0]):
            if colour == car.attributes["color"]:
                continue
            repainted = car.edit(color=colour)
            after, asked = np.asarray(image := repainted.image()), np.array(COLOR.colour(colour))
            if keep:
                image.save(keep / f"{name}-{colour.lstrip('#')}.jpg", quality=95)
            shares["reported on target"].append(repainted.edits[0].on_target)
            for surface, where in {**surfaces, "all but paint": rest}.items():
                if where.any():
                    shares[f"{surface}: unchanged"].append(
                        (abs(after[where] - before[where]).max(1) <= UNSEEN).mean()
                    )
            if not paint.any():
                continue
            if (way := abs(asked - np.median(before[paint], 0)).max()) >= LEAST_ASKED:
                change = abs(after[paint] - before[paint]).max(1)
                shares["paint: changed"].append((change >= LEAST_CHANGE * way).mean())
            if np.ptp(asked) >= LEAST_ASKED / 2:
                shares[f"hue within {HUE_WITHIN}°"].append(_hue_miss(after[paint], colour) <= HUE_WITHIN)
    for title, values in sorted(shares.items()):
        print(f"{title}: {fmean(values):.1%}, over {len(values)} repaints")


def _hue_miss(pixels: np.ndarray, colour: str) -> float:
    reached, asked = (
        colorsys.rgb_to_hsv(*each)[0] for each in (np.median(pixels, 0), np.array(COLOR.colour(colour)))
    )
    return 360 * abs((reached - asked + 0.5) % 1 - 0.5)


def _outlined(name: str, photo: Image.Image, outlined: Image.Image) -> Labelled:
    parts = np.asarray(outlined)

    def inside(part: str) -> np.ndarray:
        return cv2.erode(np.uint8(parts == PARTS.index(part)), np.ones((OUTLINE_ERROR,) * 2)) > 0

    door = inside("door")
    down = door.cumsum(0) / door.sum(0).clip(1)
    paint = inside("hood") | door & (down > DOOR_PANEL[0]) & (down < DOOR_PANEL[1])
    hull = cv2.fillConvexPoly(np.zeros_like(parts), cv2.convexHull(cv2.findNonZero(parts)), (1,))
    around = cv2.distanceTransform(1 - hull, cv2.DIST_L2, 5) > UNOUTLINED * np.sqrt(np.count_nonzero(hull))
    kept = {
        "glass": inside("glass"),
        "lamps": inside("light"),
        "wheels": inside("wheel"),
        "surroundings": around,
    }
    return Labelled(name, photo, {"paint": paint, **kept})


def _spotted(folder: Path) -> Iterator[Labelled]:
    for name, surfaces in json.loads(SPOTS.read_text()).items():
        photo = Image.open(folder / f"{name}.jpg").convert("RGB")
        masks = {surface: np.zeros(photo.size[::-1], bool) for surface in surfaces}
        for surface, places in surfaces.items():
            for x, y in places:
                masks[surface][y, x] = True
        yield Labelled(name, photo, masks)


if __name__ == "__main__":
    app()
