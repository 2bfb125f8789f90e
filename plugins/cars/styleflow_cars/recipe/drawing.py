"""Teach the generator to draw each photo from its code, and to draw new codes convincingly."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_cars.layout import HEIGHT, WIDTH
from styleflow_cars.recipe.codes import FORM_WIDTH, LOOK_WIDTH, SHAPE_WIDTH, TINT_WIDTH, Codes, harmonics
from styleflow_cars.recipe.prior import SPREAD
from styleflow_core.plugin import Lesson, Pupil, Stage, StyleGAN2Settings, resize, train_stage

SETTINGS = StyleGAN2Settings(
    channels=(256, 224, 128, 80, 32, 16),
    constant_size=(4, 6),
    z_dim=3 + SHAPE_WIDTH + TINT_WIDTH,
    w_dim=128,
    mapping_depth=4,
    mapping_width=512,
    mapping_rate=1,
    normalise_z=False,
)
SLOPE = 0.2  # the mapping network's own, so that it can hold the embedding exactly
FORM_SHARE = 96  # of w's coordinates; the look has the rest
LAST_FORM_ROWS = (5, 8)  # style mixing parts the rows somewhere in this range


@dataclass(frozen=True)
class Course:
    """A stage, and the codes that are drawn in it."""

    stage: Stage
    invented: int
    """Pictures of new codes in each step, which only the critic judges."""
    forgetting: float = 0
    """Up to this share of a photo's components is lost, so that codes between the photos' draw clean cars too."""


class Painter(Pupil):
    """The generator, with a small network from codes to w where its mapping will be."""

    def __init__(self, settings: StyleGAN2Settings = SETTINGS) -> None:
        super().__init__(settings)
        self.form = _Embedding(FORM_WIDTH, FORM_SHARE)
        self.look = _Embedding(LOOK_WIDTH, settings.w_dim - FORM_SHARE)

    def embed(self, codes: Codes) -> Tensor:
        return torch.cat([self.form(codes.form()), self.look(codes.look())], 1)


class _Embedding(nn.Module):
    mean: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.straight = nn.Linear(inputs, outputs, bias=False)
        self.inner, self.outer = nn.Linear(inputs, 192), nn.Linear(192, outputs, bias=False)
        self.register_buffer("mean", torch.zeros(outputs))

    def forward(self, codes: Tensor) -> Tensor:
        w = 1.5 * (self.straight(codes) + self.outer(F.leaky_relu(self.inner(codes), SLOPE)))
        if self.training:
            self.mean.lerp_(w.detach().mean(0), 0.02)
        return w - self.mean


def teach(
    painter: Painter, pixels: Tensor, codes: Codes, course: Course, output: Path, start: Path | None
) -> Painter:
    """`pixels` are the staged photos as bytes, all facing left. `start` is the output of the course before."""
    stage, next_photos = course.stage, photo_sampler(pixels, codes)

    def next_lesson() -> Lesson:
        photos, batch = next_photos(stage.batch + course.invented)
        # Truncation and edits move w along its radius, which the generator should not mind.
        w = painter.embed(_loosened(batch, course)) * torch.empty(len(photos), 1).uniform_(0.9, 1.2)
        photos = resize(photos[: stage.batch], (stage.height, stage.height * WIDTH // HEIGHT))
        return Lesson(photos, mixed(w, painter.generator.rows), labels_of(batch))

    return train_stage(painter, next_lesson, stage, output, start)


def photo_sampler(pixels: Tensor, codes: Codes) -> Callable[[int], tuple[Tensor, Codes]]:
    """Gives so many random photos, half of them mirrored, with their codes."""
    chances = _chances(codes)

    def sample(count: int) -> tuple[Tensor, Codes]:
        chosen, flip = torch.multinomial(chances, count, replacement=True), torch.rand(count) < 0.5
        photos = pixels[chosen] / 127.5 - 1
        return photos.flip(3).where(flip[:, None, None, None].to(pixels.device), photos), codes[
            chosen
        ].mirrored(flip)

    return sample


def mixed(w: Tensor, rows: int) -> Tensor:
    """W+ whose early rows have another picture's look, and whose late rows another's form.

    The picture must still be the same, so form and look come to live in separate rows.
    """
    early = torch.arange(rows)[:, None] <= torch.randint(*LAST_FORM_ROWS, (len(w), 1, 1))
    own = (early == (torch.arange(w.shape[1]) < FORM_SHARE)) | (torch.rand(len(w), 1, 1) < 0.5)
    return torch.where(own.to(w.device), w[:, None], w.roll(1, 0)[:, None])


def labels_of(codes: Codes) -> Tensor:
    return torch.cat([harmonics(codes.azimuth, 3), 2 * codes.type, codes.color], 1)


def _chances(codes: Codes) -> Tensor:
    """Rare views, types and colours are drawn more often. A photo that lacks a label is drawn less."""
    nearby = (30 * ((codes.azimuth - codes.azimuth.T).cos() - 1)).exp().mean(1)
    chances = nearby**-0.6
    for labels in (codes.type, codes.color):
        weights = labels @ labels.mean(0).clamp_min(1e-3) ** -0.4
        chances = chances * weights.clamp_min(0.7)
    return chances


def _loosened(codes: Codes, course: Course) -> Codes:
    """Noise fills the gaps between the photos' codes. Past the photos there is nothing but noise."""
    count = len(codes.shape)
    kept = (0.97 - course.forgetting * torch.rand(count, 1)) * (
        torch.arange(count)[:, None] < course.stage.batch
    )
    noise = (SPREAD if course.forgetting else 0.85) * (1 - kept**2).sqrt()
    shape, tint = (kept * c + noise * torch.randn_like(c) for c in (codes.shape, codes.tint))
    return replace(codes, shape=shape, tint=tint)
