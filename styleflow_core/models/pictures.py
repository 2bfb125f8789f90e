"""All that a picture is: a code, its edits, and the photo or mask that they show through.

Edits steer on the generator's render, and know nothing of the photo. What they report is read from what is shown.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from styleflow_core.compositing.scene import Rises, Scene
from styleflow_core.domain.attributes import Reading, Value
from styleflow_core.editing.changes import Change, Edit
from styleflow_core.editing.editor import EditOptions, State
from styleflow_core.editing.sampling import Sample
from styleflow_core.editing.sweeping import SweepPath
from styleflow_core.models.baselines import method_of
from styleflow_core.models.parts import Parts
from styleflow_core.networks.pictures import to_image, to_tensor
from styleflow_core.networks.resizing import resize
from styleflow_core.photos.masks import open_mask
from styleflow_core.photos.opening import file_of, open_photo


@dataclass(frozen=True, eq=False)
class PictureState:
    parts: Parts
    ws: Tensor
    scene: Scene | None = None
    inputs: tuple[Path | None, ...] = ()
    """The files that it came from, which no output may replace."""
    edited: State | None = None
    """None until the code's attributes have been read."""
    unedited: "PictureState | None" = None
    mask: Image.Image | None = None
    sample: Sample | None = None
    known_readings: Mapping[str, Reading] | None = None
    """`readings`, if an edit has read them already."""

    @cached_property
    def latent_state(self) -> State:
        if self.edited:
            return self.edited
        readings = (
            self._first_readings[1] if self._is_unedited_photo else self.parts.readings_of.render(self.ws)
        )
        return State(self.ws, readings, readings)

    @cached_property
    def readings(self) -> Mapping[str, Reading]:
        """Of what is shown."""
        return self.known_readings or self._read(render=True)

    @property
    def edits(self) -> tuple[Edit, ...]:
        return self.edited.edits if self.edited else ()

    @property
    def record(self) -> dict[str, Any]:
        edits = [str(edit.change) for edit in self.edits]
        sample = {"sample": self.sample.record()} if self.sample else {}
        return {"domain": self.parts.domain.name, "model": self.parts.name, "edits": edits, **sample}

    @torch.no_grad()
    def edit(self, changes: Sequence[Change], options: EditOptions, method: str) -> "PictureState":
        for change in changes:
            change.check(self.parts.domain)
        editor, picture = method_of(self.parts, method), self
        for change in changes:
            state = editor.apply(
                picture.latent_state, picture._for_render(change), self.parts.readings_of, options
            )
            picture = picture.at(state)._reported_since(picture, change, render=options.checks != 1)
        return picture

    @torch.no_grad()
    def sweep(self, name: str, stops: Sequence[Value], frames: int) -> Iterator["PictureState"]:
        parts = self.parts
        path = SweepPath.through(
            parts.editor, self.latent_state, name, stops, parts.readings_of, self._for_render
        )
        for index in range(frames):
            state, change = path.at(index / max(frames - 1, 1))
            yield self.at(state)._reported_since(self, change, render=True)

    def at(self, state: State) -> "PictureState":
        return replace(self, ws=state.ws, edited=state, unedited=self.unedited or self, known_readings=None)

    def masked(self, mask: Image.Image | Path) -> "PictureState":
        height, width = self.parts.generator.size
        weights = open_mask(mask, self.scene.photo.size if self.scene else (width, height))
        return replace(self, mask=weights, inputs=(*self.inputs, file_of(mask)), known_readings=None)

    @torch.no_grad()
    def image(self) -> Image.Image:
        image = self.scene.whole(self.ws, self._rises).image() if self.scene else self.render()
        if self.mask is None:
            return image
        unedited = self.scene.photo.image() if self.scene else (self.unedited or self).render()
        return Image.composite(image, unedited, self.mask)

    @torch.no_grad()
    def render(self) -> Image.Image:
        return to_image(self.parts.preview.render(self.ws))

    @torch.no_grad()
    def preview(self) -> Image.Image:
        if self.mask is not None:
            return to_image(self._masked_frame)
        if self.scene:
            return to_image(self.scene.frame(self.ws, self._rises, render=False))
        return to_image(self.parts.preview.of(self.ws, render=False))

    def _for_render(self, change: Change) -> Change:
        """A reconstruction never reads quite as its photo does, so a value is carried over to it."""
        if self.scene is None or change.relative:
            return change
        attribute = self.parts.domain.attribute(change.name)
        photo, reconstruction = (readings[attribute.name] for readings in self._first_readings)
        shown, drawn = self.readings[attribute.name], self.latent_state.readings[attribute.name]
        goal = change.goal(self.parts.domain, shown)
        if attribute.distance(shown, goal) <= attribute.tolerance:
            photo, reconstruction = goal, drawn
        return Change.of(attribute.name, attribute.value(attribute.carried(goal, photo, reconstruction)))

    def _reported_since(self, earlier: "PictureState", change: Change, *, render: bool) -> "PictureState":
        """With the last edit reported as it shows in the photo or through the mask."""
        if self.scene is None and self.mask is None:
            return self
        attribute, history = self.parts.domain.attribute(change.name), self.edits[:-1]
        before = earlier.readings[attribute.name]
        goal = change.goal(self.parts.domain, before)

        def reaching(reading: Reading, shown: Mapping[str, Reading] | None = None) -> PictureState:
            edits = (*history, Edit.measured(attribute, change, before, goal, reading))
            return replace(self, edited=replace(self.latent_state, edits=edits), known_readings=shown)

        shown = reaching(goal)._read(render=render)
        return reaching(shown[attribute.name], shown)

    @torch.no_grad()
    def _read(self, *, render: bool) -> Mapping[str, Reading]:
        if self.mask is not None:
            return self.parts.attribute_function.one(self._masked_frame)
        if self.scene is None:
            return self.latent_state.readings
        if not self._rises:
            return self._first_readings[0]
        return self.parts.attribute_function.one(
            self.scene.frame(self.ws, self._rises, render=render, following=True)
        )

    @cached_property
    @torch.no_grad()
    def _first_readings(self) -> tuple[Mapping[str, Reading], Mapping[str, Reading]]:
        """Of the unedited photo, and of its reconstruction."""
        if self.unedited:
            return self.unedited._first_readings
        assert self.scene
        read, size = self.parts.attribute_function.one, self.parts.preview.size
        return read(resize(self.scene.framed, size)), read(
            resize(self.scene.reconstruction / 127.5 - 1, size)
        )

    @cached_property
    def _rises(self) -> Rises:
        """The attributes whose edits a photo has to show: not one that was only set to what the photo has."""
        rises = []
        for name, edit in {edit.change.name: edit for edit in self.edits}.items():
            attribute, photo = self.parts.domain.attribute(name), self._first_readings[0][name]
            wanted = attribute.target(edit.asked, photo)
            stepped = edit.change.relative and edit.before != edit.asked and not self._is_unedited_photo
            if stepped or attribute.distance(photo, wanted) > attribute.tolerance:
                rises.append((name, attribute.rise(photo, wanted)))
        return tuple(rises)

    @property
    def _is_unedited_photo(self) -> bool:
        return self.scene is not None and torch.equal(self.ws, self.scene.ws)

    @cached_property
    def _masked_frame(self) -> Tensor:
        parts, image = self.parts, self.image()
        frame = parts.frames.cut(open_photo(image), self.scene.subject) if self.scene else to_tensor(image)
        return resize(frame.to(parts.device), parts.preview.size)
