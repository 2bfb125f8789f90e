"""Train the segmenter. Run it again to resume.

python -m styleflow_cars.recipe.regions car-parts.zip stanford-cars-224.zip work
"""

from collections.abc import Sequence
from pathlib import Path

import typer
from torch import Tensor

from styleflow_cars.recipe.regions.car_parks import car_park
from styleflow_cars.recipe.regions.disguises import vivid_paint
from styleflow_cars.recipe.regions.features import features_of
from styleflow_cars.recipe.regions.photos import CarPhoto, outlined_photos, stanford_photos
from styleflow_cars.recipe.regions.teacher import picture_of, teach
from styleflow_cars.recipe.regions.training import Example, train

CAR_PARKS = 80
STEPS = 1500


def examples_of(photos: Sequence[CarPhoto], features: Tensor, shares: Sequence[Tensor]) -> list[Example]:
    return [
        Example(patches, picture.half(), regions, vivid_paint(picture))
        for picture, patches, regions in zip(map(picture_of, photos), features, shares, strict=True)
    ]


def main(parts: Path, stanford: Path, folder: Path) -> None:
    photos = outlined_photos(parts) + stanford_photos(stanford)
    features = features_of(photos, folder / "features.safetensors")
    shares = teach(photos, features)
    parks, park_shares = zip(*(car_park(photos, shares, seed) for seed in range(CAR_PARKS)), strict=True)
    examples = examples_of(photos, features, shares)
    examples += examples_of(parks, features_of(parks, folder / "car-parks.safetensors"), park_shares)
    train(examples, folder / "segmenter.safetensors", STEPS)


if __name__ == "__main__":
    typer.run(main)
