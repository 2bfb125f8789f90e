"""A picture that can be edited."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from styleflow_core.api.methods import method_of
from styleflow_core.api.parts import Parts
from styleflow_core.api.reader import AttributeReader
from styleflow_core.api.saved_latent import LatentRecord, SavedMask, is_our_latent, write_latent
from styleflow_core.compositing.scene import Edited, Scene
from styleflow_core.domain.attributes import Continuous, Reading, Value
from styleflow_core.domain.layer_map import parse_rows
from styleflow_core.domain.schema import schema_of
from styleflow_core.editing.changes import Change, Edit, gather_changes
from styleflow_core.editing.editor import EditOptions, State
from styleflow_core.editing.gauge import Gauge
from styleflow_core.editing.sampling import Condition, Sample
from styleflow_core.editing.sweeping import SweepPath
from styleflow_core.evaluation.methods import DEFAULT
from styleflow_core.networks.pictures import to_image, to_tensor
from styleflow_core.networks.resizing import resize
from styleflow_core.photos.framing import cut_out
from styleflow_core.photos.masks import open_mask
from styleflow_core.photos.opening import file_of, open_photo
from styleflow_core.photos.saving import save_picture
from styleflow_core.storage.outputs import check_output

Mask = Image.Image | str | PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """Immutable: every edit gives a new one. Get the first from a `Model`."""

    _model_name: str
    _parts: Parts
    _reader: AttributeReader
    _ws: Tensor
    _scene: Scene | None = None
    _known: State | None = None
    _inputs: tuple[Path | None, ...] = ()
    _unedited: "Picture | None" = None
    _mask: Image.Image | None = None
    _sample: Sample | None = None
    _read: Mapping[str, Reading] | None = None
    """`_shown_readings`, if an edit has read them already."""

    @property
    def latent(self) -> np.ndarray:
        """The W+ code, (1, rows, width)."""
        return self._ws[None].cpu().numpy().copy()

    @property
    def attributes(self) -> dict[str, Value]:
        """As measured on this picture."""
        return self._parts.domain.values(self._shown_readings)

    @property
    def edits(self) -> tuple[Edit, ...]:
        """What was asked and what was reached, oldest first."""
        return self._known.edits if self._known else ()

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """For a sample, what was asked of it and what it came out with."""
        return self._sample.conditions if self._sample else ()

    @property
    def frame(self) -> list[list[float]] | None:
        """For a photo, where `preview()` lies in `image()`: `Subject.corners`, as shares of width and height."""
        return (self._scene.subject.corners / self._scene.photo.size).tolist() if self._scene else None

    def edit(
        self,
        *changes: str | Change,
        mode: Literal["accurate", "fast"] = "accurate",
        rows: Sequence[int] | str | None = None,
        checks: int | None = None,
        method: str = DEFAULT,
        **values: Value,
    ) -> "Picture":
        """Apply changes in order: `edit(size=3, lit=1)`, or as the shell writes them, `edit("size+=1")`."""
        asked = gather_changes(changes, values)
        for change in asked:
            change.check(self._parts.domain)
        options = EditOptions(mode, parse_rows(rows) if isinstance(rows, str) else rows, checks)
        editor, picture = method_of(self._parts, method), self
        with torch.no_grad():
            for change in asked:
                state = editor.apply(picture._state, picture._for_drawing(change), self._gauge, options)
                picture = picture._in_state(state)._as_shown_since(picture, change, exact=checks != 1)
        return picture

    def masked(self, mask: Mask) -> "Picture":
        """The same picture, with edits showing only where `mask` is white. Later edits report what shows."""
        height, width = self._parts.generator.size
        size = self._scene.photo.size if self._scene else (width, height)
        weights = open_mask(mask if isinstance(mask, Image.Image) else Path(mask), size)
        return replace(self, _mask=weights, _inputs=(*self._inputs, file_of(mask)), _read=None)

    def shift(self, **amounts: float) -> "Picture":
        """The relative edit: `shift(size=1)`."""
        return self.edit(*(Change.of(name, amount, relative=True) for name, amount in amounts.items()))

    def transfer(self, source: "Picture | Mapping[str, Value]", *names: str) -> "Picture":
        """Take the named attributes from another picture, or from what `Model.attributes` read in a photo."""
        values = source.attributes if isinstance(source, Picture) else source
        changes = []
        for attribute in map(self._parts.domain.attribute, names):
            value = values[attribute.name]
            if isinstance(attribute, Continuous):  # a real subject can lie outside what may be asked for
                value = attribute.shifted(0, [float(value)])[0]  # type: ignore[arg-type]
            changes.append(Change.of(attribute.name, value))
        read = source._inputs if isinstance(source, Picture) else ()
        return replace(self, _inputs=(*self._inputs, *read)).edit(*changes)

    def sweep(self, name: str, stops: Sequence[Value], frames: int) -> Iterator["Picture"]:
        """Pictures along the flow's own path through the `stops`: `sweep("size", [1, 5], 6)`."""
        with torch.no_grad():
            editor, on_drawing = self._parts.editor, self._for_drawing
            path = SweepPath.through(editor, self._state, name, stops, self._gauge, on_drawing)
        for index in range(frames):
            with torch.no_grad():
                state, change = path.at(index / max(frames - 1, 1))
                frame = self._in_state(state)._as_shown_since(self, change, exact=True)
            yield frame

    @torch.no_grad()
    def image(self, mask: Mask | None = None) -> Image.Image:
        """The full picture; for a photo, its whole frame. With a `mask`, edits show only where that is white."""
        if mask is not None:
            return self.masked(mask).image()
        photo = self._scene and self._scene.whole(self._ws, self._edited)
        image = photo.image() if photo else self.render()
        if self._mask is None:
            return image
        unedited = self._scene.photo.image() if self._scene else (self._unedited or self).render()
        return Image.composite(image, unedited, self._mask)

    @torch.no_grad()
    def render(self) -> Image.Image:
        """The generator's own drawing of the code, with nothing of a photo."""
        return to_image(self._parts.preview.full(self._ws))

    @torch.no_grad()
    def preview(self) -> Image.Image:
        """Small and quick. For a photo it shows the subject's frame."""
        if self._mask is not None:
            return to_image(self._masked_frame)
        if self._scene:
            return to_image(self._scene.frame(self._ws, self._edited, exact=False))
        return to_image(self._parts.preview.of(self._ws, exact=False))

    def save(self, path: str | PathLike[str], mask: Mask | None = None, *, overwrite: bool = False) -> None:
        """Write `image()`, with a record of the edits. Only with `overwrite` does it replace another's file."""
        shown = self if mask is None else self.masked(mask)
        save_picture(shown.image(), Path(path), self.record(), inputs=shown._inputs, overwrite=overwrite)

    def save_latent(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write an `.npz` file that `Model.from_latent` reopens. It holds the photo and the mask too."""
        check_output(Path(path), is_our_latent, self._inputs, overwrite=overwrite)
        record = LatentRecord(
            domain=self._parts.domain.name,
            model=self._model_name,
            signature=self._parts.signature,
            readings={name: tuple(reading) for name, reading in self._state.readings.items()},
            anchors={name: tuple(reading) for name, reading in self._state.anchors.items()},
            edits=self.edits,
            attribute_schema=schema_of(self._parts.domain.attributes),
        )
        mask = None if self._mask is None else SavedMask(self._mask, (self._unedited or self)._ws)
        write_latent(Path(path), self._ws, record, self._scene, mask)

    def record(self) -> dict[str, Any]:
        """What a saved picture says about itself."""
        edits = [str(edit.change) for edit in self.edits]
        sample = {"sample": self._sample.record()} if self._sample else {}
        return {"domain": self._parts.domain.name, "model": self._model_name, "edits": edits, **sample}

    def __repr__(self) -> str:
        return f"Picture({self.record()})"

    @cached_property
    def _state(self) -> State:
        if self._known:
            return self._known
        readings = self._first_readings[1] if self._is_unedited_code else self._gauge.exact(self._ws)
        return State(self._ws, readings, readings)

    def _in_state(self, state: State) -> "Picture":
        return replace(self, _ws=state.ws, _known=state, _unedited=self._unedited or self, _read=None)

    def _for_drawing(self, change: Change) -> Change:
        """Edits steer on the generator's drawing, which never reads quite as the photo does."""
        if self._scene is None or change.relative:
            return change
        attribute = self._parts.domain.attribute(change.name)
        photo, reconstruction = (readings[attribute.name] for readings in self._first_readings)
        shown, drawn = self._shown_readings[attribute.name], self._state.readings[attribute.name]
        goal = change.goal(self._parts.domain, shown)
        if attribute.distance(shown, goal) <= attribute.tolerance:
            photo, reconstruction = goal, drawn
        return Change.of(attribute.name, attribute.value(attribute.carried(goal, photo, reconstruction)))

    def _as_shown_since(self, earlier: "Picture", change: Change, *, exact: bool) -> "Picture":
        """The last edit, reported as it shows in the photo or through the mask."""
        if self._scene is None and self._mask is None:
            return self
        attribute, history = self._parts.domain.attribute(change.name), self.edits[:-1]
        before = earlier._shown_readings[attribute.name]
        goal = change.goal(self._parts.domain, before)

        def reaching(reading: Reading, shown: Mapping[str, Reading] | None = None) -> Picture:
            edits = (*history, Edit.measured(attribute, change, before, goal, reading))
            return replace(self, _known=replace(self._state, edits=edits), _read=shown)

        shown = reaching(goal)._read_as_shown(exact=exact)
        return reaching(shown[attribute.name], shown)

    @cached_property
    def _shown_readings(self) -> Mapping[str, Reading]:
        return self._read or self._read_as_shown(exact=True)

    @torch.no_grad()
    def _read_as_shown(self, *, exact: bool) -> Mapping[str, Reading]:
        if self._mask is not None:
            return self._reader.one(self._masked_frame)
        if self._scene is None:
            return self._state.readings
        return self._reader.one(self._scene.frame(self._ws, self._edited, exact=exact, following=True))

    @cached_property
    @torch.no_grad()
    def _first_readings(self) -> tuple[Mapping[str, Reading], Mapping[str, Reading]]:
        """Of the unedited photo, and of its reconstruction."""
        if self._unedited and self._unedited is not self:
            return self._unedited._first_readings
        assert self._scene
        size = self._parts.preview.size
        photo, reconstruction = self._scene.framed, self._scene.reconstruction / 127.5 - 1
        return self._reader.one(resize(photo, size)), self._reader.one(resize(reconstruction, size))

    @cached_property
    def _edited(self) -> Edited:
        """The attributes whose edits a photo has to show: not one that was only set to what the photo has."""
        names = []
        for name, edit in {edit.change.name: edit for edit in self.edits}.items():
            attribute, photo = self._parts.domain.attribute(name), self._first_readings[0][name]
            wanted = attribute.target(edit.asked, photo)
            stepped = edit.change.relative and edit.before != edit.asked and not self._is_unedited_code
            if stepped or attribute.distance(photo, wanted) > attribute.tolerance:
                names.append((name, attribute.rise(photo, wanted)))
        return tuple(names)

    @property
    def _is_unedited_code(self) -> bool:
        return self._scene is not None and torch.equal(self._ws, self._scene.ws)

    @cached_property
    def _masked_frame(self) -> Tensor:
        parts, image = self._parts, self.image()
        frame = (
            cut_out(open_photo(image), self._scene.subject, parts.generator.size)
            if self._scene
            else to_tensor(image)
        )
        return resize(frame.to(parts.device), parts.preview.size)

    @property
    def _gauge(self) -> Gauge:
        preview, reader = self._parts.preview, self._reader

        @torch.no_grad()
        def measure(ws: Tensor, exact: bool) -> Mapping[str, Reading]:
            return reader.one(preview.of(ws, exact=exact))

        return Gauge(partial(measure, exact=True), partial(measure, exact=False) if preview.head else None)
