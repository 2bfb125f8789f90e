"""Where pictures start: from a seed, an array, a photo or a sample. `latent_files` has those from a file."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from styleflow_core.checkpoints.latents import as_w_plus
from styleflow_core.compositing.scene import Scene
from styleflow_core.domain.protocols import Subject
from styleflow_core.editing.changes import Change
from styleflow_core.editing.sample_plans import SamplePlan
from styleflow_core.editing.sampling import Sample, best_draw, sample, twin
from styleflow_core.errors import unknown
from styleflow_core.models.arrays import as_tensor
from styleflow_core.models.parts import Parts
from styleflow_core.models.pictures import PictureState
from styleflow_core.networks.generators.generator import check_draw
from styleflow_core.photos.photo import Photo
from styleflow_core.projection.projectors import QUALITY, STEPS, Progress


@torch.no_grad()
def from_seed(parts: Parts, seed: int, truncation: float) -> PictureState:
    return PictureState(parts, parts.generator.broadcast(parts.generator.draw([seed], truncation))[0])


def from_array(parts: Parts, array: Any) -> list[PictureState]:
    given, generator = as_tensor(array, "A latent").detach(), parts.generator
    codes = as_w_plus(Path("The latent"), given, generator.rows, generator.w_dim)
    return [PictureState(parts, ws.clone()) for ws in codes.to(parts.device)]


def from_photo(
    parts: Parts,
    photo: Photo,
    subject: Subject,
    quality: str = QUALITY,
    progress: Progress = lambda share: None,
    file: Path | None = None,
) -> PictureState:
    if quality not in STEPS:
        raise unknown("quality", quality, STEPS)
    framed = parts.frames.cut(photo, subject).to(parts.device)
    scene = Scene(
        photo, subject, framed, lambda: parts.projector(framed, subject, quality, progress), parts.compositing
    )
    # Paint needs no code, so a domain that paints projects only when another edit does.
    return PictureState(parts, None if scene.tools.painted else scene.ws, scene, (file,))


@torch.no_grad()
def samples(
    parts: Parts, plan: SamplePlan, count: int, seed: int, truncation: float, tries: int
) -> Iterator[PictureState]:
    check_draw([seed], truncation)
    typical = from_seed(parts, 0, truncation=0).latent_state

    def draw(changes: Sequence[Change], seeds: Sequence[int]) -> list[Sample]:
        first = sample(
            parts.editor, [*changes, *plan.pair[:1]], typical, seeds, truncation, parts.readings_of
        )
        return [first, *(twin(parts.editor, first, c, typical, parts.readings_of) for c in plan.pair[1:])]

    for index, changes in enumerate(plan.conditions(count, seed)):
        for drawn in best_draw(partial(draw, changes), [seed, index], tries):
            yield PictureState(parts, drawn.state.ws, edited=drawn.state, sample=drawn)
