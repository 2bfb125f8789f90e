"""Train the compact generator from the Stanford Cars photos. Run it again to resume.

python -m styleflow_cars.recipe stanford-cars-224.zip work
"""

from collections.abc import Sequence
from pathlib import Path

import torch
import typer

from styleflow_cars.recipe.drawing import SETTINGS, Stage, load_painter, train_stage
from styleflow_cars.recipe.mapping import with_mapping
from styleflow_cars.recipe.outlines import describe, outlines
from styleflow_cars.recipe.preparation import Staged, stage
from styleflow_cars.recipe.prior import Prior
from styleflow_cars.recipe.scenes import write_scenes
from styleflow_cars.recipe.stanford import read_cars
from styleflow_core.plugin import StyleGAN2Settings, save_generator

STAGES = (
    Stage(steps=3000, height=64, batch=12, invented=2, adversarial=0.12, learning_rate=0.03),
    Stage(steps=3000, height=128, batch=12, invented=2, adversarial=0.12, learning_rate=0.022),
    Stage(steps=4100, height=128, batch=16, invented=4, adversarial=0.14, learning_rate=0.02, anneal=True),
    Stage(800, 128, batch=14, invented=0, adversarial=0.12, learning_rate=0.009, anneal=True, forgetting=0.6),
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
    staged: Staged, folder: Path, stages: Sequence[Stage] = STAGES, settings: StyleGAN2Settings = SETTINGS
) -> Path:
    earlier = None
    for index, each in enumerate(stages):
        path = folder / f"stage-{index}.safetensors"
        if not path.exists():
            train_stage(staged.pixels[~staged.held_out], staged.codes, each, earlier, path, settings)
        earlier = path
    generator = with_mapping(load_painter(path), Prior(staged.codes))
    generator.blocks.half()  # type: ignore[attr-defined]  # the mapping's steep ramps need all their bits
    save_generator(generator, folder / "generator.safetensors")
    return folder / "generator.safetensors"


def main(archive: Path, folder: Path) -> None:
    print(train(prepare(archive, folder), folder))


if __name__ == "__main__":
    typer.run(main)
