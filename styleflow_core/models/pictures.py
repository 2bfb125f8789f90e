"""All that a picture is: a code, its edits, and the photo or mask that they show through.

Edits steer on the generator's render, and know nothing of the photo. What they report is read from what is shown.
Paint goes on last. In a photo it leaves the code alone, and on a generated picture it finishes what the flow began.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from styleflow_core.compositing.scene import Scene
from styleflow_core.compositing.stages import Rise, Rises
from styleflow_core.domain.attributes import Attribute, Reading, Value
from styleflow_core.domain.colours import Colour
from styleflow_core.editing.changes import Change, Edit
from styleflow_core.editing.editor import EditOptions, State
from styleflow_core.editing.methods import DEFAULT
from styleflow_core.editing.sampling import Sample
from styleflow_core.editing.sweeping import SweepPath
from styleflow_core.models.baselines import method_of
from styleflow_core.models.paintings import Painted, Paintings
from styleflow_core.models.parts import Parts
from styleflow_core.models.reordering import slipped_under
from styleflow_core.networks.pictures import to_image, to_tensor
from styleflow_core.networks.resizing import resize
from styleflow_core.photos.masks import open_mask
from styleflow_core.photos.opening import file_of, open_photo
from styleflow_core.photos.photo import Photo


@dataclass(frozen=True, eq=False)
class PictureState:
    parts: Parts
    code: Tensor | None
    """`ws`, or None if that is the scene's own."""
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
    first_edits: tuple[Edit, ...] = ()
    """`edits`, for as long as none of them has needed the code."""
    steps: Mapping[str, Tensor] = field(default_factory=dict)
    """In a photo, each edited attribute's `Rise.step`."""
    _paintings: Paintings = field(default_factory=Paintings)

    @property
    def ws(self) -> Tensor:
        if self.code is not None:
            return self.code
        assert self.scene
        return self.scene.ws

    @cached_property
    def latent_state(self) -> State:
        if self.edited:
            return self.edited
        readings = (
            self._reconstruction_readings
            if self._is_unedited_photo
            else self.parts.readings_of.render(self.ws)
        )
        return State(self.ws, readings, readings, self.first_edits)

    @cached_property
    def readings(self) -> Mapping[str, Reading]:
        """Of what is shown."""
        return self.known_readings or self._read(render=True)

    @property
    def edits(self) -> tuple[Edit, ...]:
        return self.edited.edits if self.edited else self.first_edits

    @property
    def record(self) -> dict[str, Any]:
        edits = [str(edit.change) for edit in self.edits]
        sample = {"sample": self.sample.record()} if self.sample else {}
        return {"domain": self.parts.domain.name, "model": self.parts.name, "edits": edits, **sample}

    @torch.no_grad()
    def edit(self, changes: Sequence[Change], options: EditOptions, method: str) -> "PictureState":
        for change in changes:
            change.check(self.parts.domain)
        picture = self
        for change in changes:
            edited = picture._changed(change, options, method)
            picture = edited._reported_since(picture, change, render=options.checks != 1)
        return picture

    @torch.no_grad()
    def sweep(self, name: str, stops: Sequence[Value], frames: int) -> Iterator["PictureState"]:
        parts, attribute = self.parts, self.parts.domain.attribute(name)
        colours = [colour for stop in stops if (colour := attribute.colour(stop))]
        if len(colours) == len(stops) > 1 and (
            self._only_paints(attribute) or any(map(attribute.is_exact, stops))
        ):
            yield from self._colour_sweep(name, colours, frames)
            return
        path = SweepPath.through(
            parts.editor, self.latent_state, name, stops, parts.readings_of, self._for_render
        )
        for index in range(frames):
            state, change = path.at(index / max(frames - 1, 1))
            yield self.at(state)._reported_since(self, change, render=True)

    def at(self, state: State) -> "PictureState":
        """After the last edit of `state`."""
        steps = dict(self.steps)
        if self.scene and state.edits:
            name = state.edits[-1].change.name
            steps[name] = state.ws.double() - self.ws.double() + steps.get(name, 0)
        unedited = self.unedited or self
        return replace(self, code=state.ws, edited=state, unedited=unedited, known_readings=None, steps=steps)

    def masked(self, mask: Image.Image | Path) -> "PictureState":
        height, width = self.parts.generator.size
        weights = open_mask(mask, self.scene.photo.size if self.scene else (width, height))
        return replace(self, mask=weights, inputs=(*self.inputs, file_of(mask)), known_readings=None)

    @torch.no_grad()
    def image(self) -> Image.Image:
        image = self._painted.photo.image() if self.scene else self.render()
        if self.mask is None:
            return image
        unedited = self.scene.photo.image() if self.scene else (self.unedited or self).render()
        return Image.composite(image, unedited, self.mask)

    def photo(self) -> Photo:
        """The same as `image`, but an unmasked photo's pixels are not copied."""
        return self._painted.photo if self.scene and self.mask is None else Photo.from_image(self.image())

    @torch.no_grad()
    def render(self) -> Image.Image:
        if self._paints and not self.scene:
            return self._painted.photo.image()
        return to_image(self.parts.preview.render(self.ws))

    @torch.no_grad()
    def preview(self) -> Image.Image:
        if self.mask is not None or self._paints:
            return to_image(self._shown_frame)
        if self.scene and not self._rises:
            return to_image(resize(self.scene.framed, self.parts.preview.size))
        if self.scene:
            return to_image(self.scene.frame(self.ws, self._rises, render=False))
        return to_image(self.parts.preview.of(self.ws, render=False))

    def _changed(self, change: Change, options: EditOptions, method: str) -> "PictureState":
        attribute = self.parts.domain.attribute(change.name)
        before = self.readings[attribute.name]
        goal = change.goal(self.parts.domain, before)
        is_named = attribute.value(before) == attribute.value(goal) and not change.relative
        if is_named or (self._only_paints(attribute) and attribute.colour(change.value)):
            state = self.edited and replace(self.edited, previous=replace(self.edited, previous=None))
            same = replace(self, edited=state, unedited=self.unedited or self, known_readings=None)
            return same._with_edits(*self.edits, Edit.measured(attribute, change, before, goal, before))
        editor, state, change = method_of(self.parts, method), self.latent_state, self._for_render(change)

        def apply(state: State, change: Change) -> State:
            return editor.apply(state, change, self.parts.readings_of, options)

        if later := self._laid_on_top(attribute, goal):
            state, steps = slipped_under(self.parts, state, self.steps, change, later, apply)
            return replace(self.at(state), steps=steps)
        return self.at(apply(state, change))

    def _laid_on_top(self, attribute: Attribute, goal: Reading) -> list[str]:
        """The edits that a photo shows on top of this one, unless it changes them too."""
        if self.scene is None or not self._rises:
            return []
        share = attribute.rise(self._photo_readings[attribute.name], goal)
        implied = self.parts.editor.with_implied({attribute.name: goal}, self.readings)
        return [
            name for name in self.scene.laid_on_top(attribute.name, share, self._rises) if name not in implied
        ]

    def _with_edits(self, *edits: Edit) -> "PictureState":
        if self.edited is None:
            return replace(self, first_edits=edits)
        return replace(self, edited=replace(self.edited, edits=edits))

    def _colour_sweep(self, name: str, stops: Sequence[Colour], frames: int) -> Iterator["PictureState"]:
        """One code is painted in every frame, so that nothing else changes."""
        start = self.edit([Change.of(name, str(stops[0]))], EditOptions(), DEFAULT)
        for index in range(frames):
            place = index / max(frames - 1, 1) * (len(stops) - 1)
            first = min(int(place), len(stops) - 2)
            change = Change.of(name, str(stops[first].towards(stops[first + 1], place - first)))
            yield start._reported_since(self, change, render=True)

    def _for_render(self, change: Change) -> Change:
        """A reconstruction never reads quite as its photo does, so a value is carried over to it."""
        if self.scene is None or change.relative:
            return change
        attribute = self.parts.domain.attribute(change.name)
        photo, reconstruction = (
            self._photo_readings[attribute.name],
            self._reconstruction_readings[attribute.name],
        )
        shown, drawn = self.readings[attribute.name], self.latent_state.readings[attribute.name]
        goal = change.goal(self.parts.domain, shown)
        if attribute.distance(shown, goal) <= attribute.tolerance:
            photo, reconstruction = goal, drawn
        return Change.of(attribute.name, attribute.value(attribute.carried(goal, photo, reconstruction)))

    def _reported_since(self, earlier: "PictureState", change: Change, *, render: bool) -> "PictureState":
        """With the last edit reported as it shows in the photo or through the mask, or as it was painted."""
        attribute, history = self.parts.domain.attribute(change.name), self.edits[:-1]
        is_exact = attribute.is_exact(change.value)
        if not self._only_paints(attribute) and self.mask is None and not is_exact:
            return self
        before = earlier.readings[attribute.name]
        goal = change.goal(self.parts.domain, before)

        def reaching(reading: Reading, shown: Mapping[str, Reading] | None = None) -> PictureState:
            edit = Edit.measured(attribute, change, before, goal, reading)
            return replace(self._with_edits(*history, edit), known_readings=shown)

        # A reading is swayed by the rest of the picture, and would deny a dye that is plain to see.
        if is_exact or (attribute.name in self._paints and attribute.effect and attribute.effect.dyes):
            return reaching(goal)._reported_as_painted()
        shown = reaching(goal)._read(render=render)
        return reaching(shown[attribute.name], shown)

    def _reported_as_painted(self) -> "PictureState":
        *history, last = self.edits
        before, reached = self._painted.colours[last.change.name]
        edit = Edit.painted(last.change, before, self._paints[last.change.name], reached)
        return self._with_edits(*history, edit)

    @torch.no_grad()
    def _read(self, *, render: bool) -> Mapping[str, Reading]:
        if self.mask is not None or self._paints:
            return self.parts.attribute_function.one(self._shown_frame)
        if self.scene is None:
            return self.latent_state.readings
        if not self._rises:
            return self._photo_readings
        return self.parts.attribute_function.one(
            self.scene.frame(self.ws, self._rises, render=render, following=True)
        )

    @cached_property
    @torch.no_grad()
    def _photo_readings(self) -> Mapping[str, Reading]:
        """Of the unedited photo."""
        if self.unedited:
            return self.unedited._photo_readings
        assert self.scene
        return self.parts.attribute_function.one(resize(self.scene.framed, self.parts.preview.size))

    @cached_property
    @torch.no_grad()
    def _reconstruction_readings(self) -> Mapping[str, Reading]:
        if self.unedited:
            return self.unedited._reconstruction_readings
        assert self.scene
        drawn = self.scene.reconstruction / 127.5 - 1
        return self.parts.attribute_function.one(resize(drawn, self.parts.preview.size))

    @cached_property
    def _rises(self) -> Rises:
        """The attributes whose edits a photo has to show: not one that was only set to what the photo has."""
        rises = []
        for name, edit in {edit.change.name: edit for edit in self.edits}.items():
            attribute, photo = self.parts.domain.attribute(name), self._photo_readings[name]
            if attribute.colour(edit.change.value):
                continue
            wanted = attribute.target(edit.asked, photo)
            stepped = edit.change.relative and edit.before != edit.asked and not self._is_unedited_photo
            if stepped or not attribute.has(photo, wanted):
                rises.append(Rise(name, attribute.rise(photo, wanted), self.steps.get(name)))
        return tuple(rises)

    @cached_property
    def _paints(self) -> dict[str, Colour]:
        """Exact colours, and in a photo any named one that it does not have already."""

        def bare() -> Mapping[str, Reading]:
            return self._photo_readings if self.scene else self.latent_state.readings

        paints, conditions = {}, self.sample.conditions if self.sample else ()
        for name, value in {e.change.name: e.change.value for e in (*conditions, *self.edits)}.items():
            attribute = self.parts.domain.attribute(name)
            if (colour := attribute.colour(value)) and (
                attribute.is_exact(value)
                or (
                    self._only_paints(attribute)
                    and not attribute.has(bare()[name], attribute.label(str(value)))
                )
            ):
                paints[name] = colour
        return paints

    def _only_paints(self, attribute: Attribute) -> bool:
        """Whether a colour leaves the code alone. A generator draws fibres of another colour on another subject."""
        return self.scene is not None or bool(attribute.effect and attribute.effect.dyes)

    @property  # not kept, since each step of a history would hold a whole photo
    @torch.no_grad()
    def _painted(self) -> Painted:
        """The whole picture with every edit."""
        if self.scene is None:
            return self._paintings.of_render(self.parts, self.ws, self._paints)
        return self._paintings.of_photo(
            self.scene, self.ws if self._rises else None, self._rises, self._paints
        )

    @property
    def _is_unedited_photo(self) -> bool:
        return self.scene is not None and (self.code is None or torch.equal(self.code, self.scene.ws))

    @cached_property
    def _shown_frame(self) -> Tensor:
        parts, image = self.parts, self.image()
        frame = parts.frames.cut(open_photo(image), self.scene.subject) if self.scene else to_tensor(image)
        return resize(frame.to(parts.device), parts.preview.size)
