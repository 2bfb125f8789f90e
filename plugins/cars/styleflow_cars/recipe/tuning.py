"""Sharpen the generator against a larger critic, keeping the car that each code draws. This wants a GPU.

python -m styleflow_cars.recipe.tuning stanford-cars-224.zip work generator.safetensors
"""

from pathlib import Path

import torch
import typer
from torch import Tensor

from styleflow_cars.layout import HEIGHT
from styleflow_cars.recipe.__main__ import prepare, save
from styleflow_cars.recipe.codes import Codes
from styleflow_cars.recipe.drawing import labels_of, mixed, photo_sampler
from styleflow_cars.recipe.mapping import TRUNCATION
from styleflow_cars.recipe.prior import Prior
from styleflow_core.plugin import Lesson, Stage, StyleGAN2, Tuned, View, load_generator, train_stage

CHANNELS = (256, 256, 192, 128, 80, 48)
VIEWS = (
    View("resnet18.tv_in1k"),
    View("mobilenetv3_large_100.ra_in1k"),
    View("vit_small_patch14_dinov2.lvd142m", (168, 252), stages=(2, 5, 8, 11)),
)
# After three times as many steps KID is a little lower, but the cars look cluttered.
STAGE = Stage(2_500, HEIGHT, 48, 1.0, 0.007, VIEWS, anneal=True, averaging=0.004, critic_rate=0.2, deep=True)


def tune(
    original: StyleGAN2,
    pixels: Tensor,
    codes: Codes,
    output: Path,
    stage: Stage = STAGE,
    channels: tuple[int, ...] = CHANNELS,
) -> StyleGAN2:
    """Each real photo is set against a new car with the same labels."""
    device, prior = original.w_avg.device, Prior(codes)
    labelled = codes.type.any(1) & codes.color.any(1)
    next_photos = photo_sampler(pixels[labelled].to(device), codes[labelled])

    def next_lesson() -> Lesson:
        photos, batch = next_photos(stage.batch)
        # Cars further out than usual are practised too: projection and edits lead there.
        z = prior.noise_for(batch, spread=torch.empty(stage.batch, 1).uniform_(0.9, 1.5))
        radius = torch.empty(stage.batch, 1).uniform_(0.9, 1.2).to(device)
        w = original.truncate(original.map(z.to(device)), TRUNCATION) * radius
        return Lesson(photos, mixed(w, original.rows), labels_of(batch).to(device))

    torch.manual_seed(0)
    return train_stage(Tuned(original, channels), next_lesson, stage, output).generator


def main(archive: Path, folder: Path, generator: Path, device: str = "cuda") -> None:
    staged, original = prepare(archive, folder), load_generator(generator).to(device)
    assert isinstance(original, StyleGAN2)
    tuned = tune(original, staged.pixels[~staged.held_out], staged.codes, folder / "tuning.safetensors")
    print(save(tuned, folder / "tuned.safetensors"))


if __name__ == "__main__":
    typer.run(main)
