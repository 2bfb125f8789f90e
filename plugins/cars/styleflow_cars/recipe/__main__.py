"""Train the compact generator from the Stanford Cars photos. Run it again to resume.

python -m styleflow_cars.recipe stanford-cars-224.zip work
"""

import copy
from collections.abc import Sequence
from pathlib import Path

import torch
import typer

from styleflow_cars.layout import HEIGHT, WIDTH
from styleflow_cars.recipe.drawing import SETTINGS, Course, Painter, teach
from styleflow_cars.recipe.mapping import with_mapping
from styleflow_cars.recipe.outlines import describe, outlines
from styleflow_cars.recipe.preparation import Staged, stage
from styleflow_cars.recipe.prior import Prior
from styleflow_cars.recipe.scenes import write_scenes
from styleflow_cars.recipe.stanford import read_cars
from styleflow_core.plugin import Stage, StyleGAN2, StyleGAN2Settings, save_generator, usual_views

VIEWS = usual_views((HEIGHT, WIDTH))
COURSES = (
    Course(Stage(3000, 64, 12, adversarial=0.12, learning_rate=0.03, views=VIEWS), invented=2),
    Course(Stage(3000, 128, 12, adversarial=0.12, learning_rate=0.022, views=VIEWS), invented=2),
    Course(Stage(4100, 128, 16, 0.14, 0.02, VIEWS, anneal=True, averaging=0.03), invented=4),
    Course(Stage(800, 128, 14, 0.12, 0.009, VIEWS, anneal=True, averaging=0.03), invented=0, forgetting=0.6),
)


def prepare(archive: Path, folder: Path) -> Staged:
    """Also writes the labelled pictures: `scenes` for attribute networks, and `staged` for a judge."""
    path = folder / "staged.safetensors"
    if not path.exists():
        cars = read_cars(archive)
        photos = [car.photo for car in cars]
        patches = describe(photos)
        torch.manual_seed(0)
        staged = stage(cars, patches, outlines(photos, patches))
        write_scenes(cars, staged, folder / "scenes")
        write_scenes(cars, staged, folder / "staged", ["staged"])
        staged.save(path)
    return Staged.load(path)


def train(
    staged: Staged, folder: Path, courses: Sequence[Course] = COURSES, settings: StyleGAN2Settings = SETTINGS
) -> Painter:
    torch.manual_seed(0)
    pupil, earlier = Painter(settings), None
    for index, course in enumerate(courses):
        path = folder / f"stage-{index}.safetensors"
        painter, earlier = (
            teach(pupil, staged.pixels[~staged.held_out], staged.codes, course, path, earlier),
            path,
        )
    save(with_mapping(copy.deepcopy(painter), Prior(staged.codes)), folder / "generator.safetensors")
    return painter


def save(generator: StyleGAN2, path: Path) -> Path:
    generator.blocks.half()  # type: ignore[attr-defined]  # the mapping's steep ramps need all their bits
    save_generator(generator, path)
    return path


def main(archive: Path, folder: Path) -> None:
    train(prepare(archive, folder), folder)


if __name__ == "__main__":
    typer.run(main)
