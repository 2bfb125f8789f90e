"""A picture that can be edited."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

from styleflow_core.domain.attributes import Value
from styleflow_core.domain.layer_map import parse_rows
from styleflow_core.editing.changes import Change, Edit, gather_changes
from styleflow_core.editing.editor import EditOptions
from styleflow_core.editing.methods import DEFAULT
from styleflow_core.editing.sampling import Condition
from styleflow_core.models.latent_files import save_latent
from styleflow_core.models.pictures import PictureState
from styleflow_core.photos.saving import save_picture

Mask = Image.Image | str | PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """Immutable: every edit gives a new one. Get the first from a `Model`.

    >>> start = styleflow.load("toy").from_seed(1)
    >>> edited = start.edit(hue="blue").shift(level=0.5)
    >>> edited.attributes["hue"], [edit.on_target for edit in edited.edits], start.edits
    ('blue', [True, True], ())
    """

    state: PictureState

    @property
    def latent(self) -> np.ndarray:
        """The W+ code, (1, rows, width)."""
        return self.state.ws[None].cpu().numpy().copy()

    @property
    def attributes(self) -> dict[str, Value]:
        """As measured on this picture."""
        return self.state.parts.domain.values(self.state.readings)

    @property
    def edits(self) -> tuple[Edit, ...]:
        """What was asked and what was reached, oldest first."""
        return self.state.edits

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """For a sample, what was asked of it and what it came out with."""
        return self.state.sample.conditions if self.state.sample else ()

    @property
    def frame(self) -> list[list[float]] | None:
        """For a photo, where `preview()` lies in `image()`: `Subject.corners`, as shares of width and height."""
        scene = self.state.scene
        return (scene.subject.corners / scene.photo.size).tolist() if scene else None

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
        options = EditOptions(mode, parse_rows(rows) if isinstance(rows, str) else rows, checks)
        return Picture(self.state.edit(gather_changes(changes, values), options, method))

    def masked(self, mask: Mask) -> "Picture":
        """The same picture, with edits showing only where `mask` is white. Later edits report what shows."""
        return Picture(self.state.masked(mask if isinstance(mask, Image.Image) else Path(mask)))

    def shift(self, **amounts: float) -> "Picture":
        """The relative edit: `shift(size=1)`."""
        return self.edit(*(Change.of(name, amount, relative=True) for name, amount in amounts.items()))

    def transfer(self, source: "Picture | Mapping[str, Value]", *names: str) -> "Picture":
        """Take the named attributes from another picture, or from what `Model.attributes` read in a photo."""
        values, read = (
            (source.attributes, source.state.inputs) if isinstance(source, Picture) else (source, ())
        )
        attributes = map(self.state.parts.domain.attribute, names)
        changes = [Change.of(each.name, each.askable(values[each.name])) for each in attributes]
        return Picture(replace(self.state, inputs=(*self.state.inputs, *read))).edit(*changes)

    def sweep(self, name: str, stops: Sequence[Value], frames: int) -> Iterator["Picture"]:
        """Pictures along the flow's own path through the `stops`: `sweep("size", [1, 5], 6)`."""
        return map(Picture, self.state.sweep(name, stops, frames))

    def image(self, mask: Mask | None = None) -> Image.Image:
        """The full picture; for a photo, all of it. With a `mask`, edits show only where that is white."""
        return (self if mask is None else self.masked(mask)).state.image()

    def render(self) -> Image.Image:
        """The generator's own picture of the code, with nothing of a photo."""
        return self.state.render()

    def preview(self) -> Image.Image:
        """Small and quick. For a photo it shows the subject's frame."""
        return self.state.preview()

    def save(self, path: str | PathLike[str], mask: Mask | None = None, *, overwrite: bool = False) -> None:
        """Write `image()`, with a record of the edits. Only with `overwrite` does it replace another's file."""
        shown = (self if mask is None else self.masked(mask)).state
        save_picture(shown.image(), Path(path), shown.record, inputs=shown.inputs, overwrite=overwrite)

    def save_latent(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write an `.npz` file that `Model.from_latent` reopens. It holds the photo and the mask too."""
        save_latent(self.state, Path(path), overwrite=overwrite)

    def record(self) -> dict[str, Any]:
        """What a saved picture says about itself."""
        return self.state.record

    def __repr__(self) -> str:
        return f"Picture({self.record()})"
