"""Where pictures start: from a seed, a photo or a sample. `latent_files` has those from a file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from styleflow_core.compositing.scene import Scene
from styleflow_core.domain.protocols import Subject
from styleflow_core.editing.changes import Change
from styleflow_core.editing.sampling import sample
from styleflow_core.errors import unknown
from styleflow_core.models.parts import Parts
from styleflow_core.models.pictures import PictureState
from styleflow_core.networks.generators.generator import check_draw
from styleflow_core.photos.photo import Photo
from styleflow_core.projection.projectors import QUALITY, STEPS, Progress


@torch.no_grad()
def from_seed(parts: Parts, seed: int, truncation: float) -> PictureState:
    return PictureState(parts, parts.generator.broadcast(parts.generator.draw([seed], truncation))[0])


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
    parts: Parts, count: int, changes: Sequence[Change], seed: int, truncation: float
) -> Iterator[PictureState]:
    check_draw([seed], truncation)
    typical = from_seed(parts, 0, truncation=0).latent_state
    for index in range(count):
        drawn = sample(parts.editor, changes, typical, [seed, index], truncation, parts.readings_of)
        yield PictureState(parts, drawn.state.ws, edited=drawn.state, sample=drawn)
