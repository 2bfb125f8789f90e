"""Several subjects of one photo. Each has its own code and edits, and one picture shows them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image

from styleflow_core.compositing.scene import Scene
from styleflow_core.domain.protocols import Subject
from styleflow_core.errors import StyleFlowError
from styleflow_core.models import origins
from styleflow_core.models.pictures import PictureState
from styleflow_core.photos.photo import Photo
from styleflow_core.projection.projectors import QUALITY, Progress


@dataclass(frozen=True, eq=False)
class Subjects:
    """Those of the photo that `first` was opened from. All its edited pictures share their projections."""

    first: PictureState
    quality: str = QUALITY
    known: Sequence[Subject] | None = None
    """None if the framer has yet to look, as for a latent file."""
    _projected: dict[int, PictureState] = field(default_factory=dict)

    @property
    def scene(self) -> Scene:
        if self.first.scene is None:
            raise StyleFlowError("Only a photo has subjects to choose from, and this picture is generated.")
        return self.first.scene

    @cached_property
    def found(self) -> Sequence[Subject]:
        """Largest first."""
        return self.known or self.first.parts.frames.subjects(self.scene.photo)

    @cached_property
    def first_index(self) -> int:
        corners = self.scene.subject.corners
        return int(np.argmin([np.abs(subject.corners - corners).sum() for subject in self.found]))

    def unedited(self, index: int, progress: Progress) -> PictureState:
        if index not in self._projected:
            parts = self.first.parts
            subject = parts.frames.choose(self.found, index)
            self._projected[index] = origins.from_photo(
                parts, self.scene.photo, subject, self.quality, progress
            )
        return self._projected[index]


@dataclass(frozen=True, eq=False)
class Group:
    """What a picture holds besides the state of its chosen subject. That state's mask counts for all."""

    subjects: Subjects
    chosen: int | None = None
    """None for the subject that was opened."""
    others: Mapping[int, PictureState] = field(default_factory=dict)

    @property
    def index(self) -> int:
        return self.subjects.first_index if self.chosen is None else self.chosen

    def choose(self, state: PictureState, index: int, progress: Progress) -> tuple[PictureState, "Group"]:
        others = {**self.others, self.index: state}
        chosen = others.pop(index, None) or self.subjects.unedited(index, progress)
        if chosen.mask is not state.mask:
            chosen = replace(chosen, mask=state.mask, known_readings=None)
        if chosen.inputs != state.inputs:
            chosen = replace(chosen, inputs=state.inputs)
        return chosen, Group(self.subjects, index, others)

    def record(self, state: PictureState) -> dict[str, Any]:
        if not self._edited_others:
            return state.record
        edits = [f"{index}:{edit.change}" for index, each in self._all(state) for edit in each.edits]
        return state.record | {"edits": edits}

    def image(self, state: PictureState) -> Image.Image:
        return self.photo(state).image() if self._edited_others else state.image()

    def photo(self, state: PictureState) -> Photo:
        if not self._edited_others:
            return state.photo()
        return self._joined([each for _, each in self._all(state)], state.mask)

    def flattened(self, state: PictureState) -> PictureState:
        """The chosen subject, in a photo that has the others' edits."""
        if not self._edited_others:
            return state
        return _laid_on(self._joined(self._edited_others, state.mask), state)

    @property
    def _edited_others(self) -> list[PictureState]:
        return [each for _, each in sorted(self.others.items()) if each.edits]

    def _all(self, state: PictureState) -> list[tuple[int, PictureState]]:
        return sorted({**self.others, self.index: state}.items())

    def _joined(self, states: Sequence[PictureState], mask: Image.Image | None) -> Photo:
        """Where two edits meet, the smaller subject's is composited anew on the result of the larger's."""
        original = photo = self.subjects.scene.photo
        for state in states:
            unmasked = state if state.mask is None else replace(state, mask=None)
            alone = unmasked.photo()
            changed = alone.pixels != original.pixels
            if (changed & (photo.pixels != original.pixels)).any():
                photo = _laid_on(photo, unmasked).photo()
            else:
                photo = replace(photo, pixels=np.where(changed, alone.pixels, photo.pixels))
        if mask is None:
            return photo
        return Photo.from_image(Image.composite(photo.image(), original.image(), mask))


@torch.no_grad()
def _laid_on(photo: Photo, state: PictureState) -> PictureState:
    scene, parts = state.scene, state.parts
    assert scene
    framed = parts.frames.cut(photo, scene.subject).to(parts.device)
    return replace(
        state, scene=Scene(photo, scene.subject, framed, scene.ws, scene.tools, scene.reconstruction)
    )
