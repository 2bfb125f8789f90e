"""A picture that can be edited."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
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
from styleflow_core.editing.subject_changes import for_subject
from styleflow_core.models.groups import Group, Subjects
from styleflow_core.models.latent_files import save_latent
from styleflow_core.models.pictures import PictureState
from styleflow_core.photos.photo import Photo
from styleflow_core.photos.saving import save_picture
from styleflow_core.projection.projectors import Progress

Mask = Image.Image | str | PathLike[str]
NOTEBOOK_SIDE = 768


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """Immutable: every edit gives a new one. Get the first from a `Model`.

    >>> start = styleflow.load("toy").from_seed(1)
    >>> edited = start.edit(hue="blue").shift(level=0.5)
    >>> edited.attributes["hue"], [edit.on_target for edit in edited.edits], start.edits
    ('blue', [True, True], ())
    """

    state: PictureState
    """In a photo of several subjects, that of the chosen one."""
    group: Group | None = None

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
    def size(self) -> tuple[int, int]:
        """The width and height of `image()`."""
        scene, (height, width) = self.state.scene, self.state.parts.generator.size
        return scene.photo.size if scene else (width, height)

    @property
    def frame(self) -> list[list[float]] | None:
        """For a photo, where `preview()` lies in `image()`: `Subject.corners`, as shares of width and height."""
        scene = self.state.scene
        return (scene.subject.corners / self.size).tolist() if scene else None

    @property
    def frames(self) -> list[list[list[float]]]:
        """The same for each of a photo's subjects, in the order of their numbers."""
        found = self._group.subjects.found if self.state.scene else ()
        return [(subject.corners / self.size).tolist() for subject in found]

    @property
    def subject_index(self) -> int:
        """The number of the subject that `edit`, `attributes`, `edits` and `latent` are about."""
        return self._group.index

    def subject(self, index: int, *, progress: Progress = lambda share: None) -> "Picture":
        """The same picture, turned to another subject of its photo. Those edited so far keep their edits."""
        return Picture(*self._group.choose(self.state, index, progress))

    def edit(
        self,
        *changes: str | Change,
        mode: Literal["accurate", "fast"] = "accurate",
        rows: Sequence[int] | str | None = None,
        checks: int | None = None,
        method: str = DEFAULT,
        **values: Value,
    ) -> "Picture":
        """Apply changes in order: `edit(size=3, lit=1)`, or as the shell writes them, `edit("size+=1")`.

        A change like `"1:size=3"` is for that subject of a photo, and the picture stays with its own.
        """
        options = EditOptions(mode, parse_rows(rows) if isinstance(rows, str) else rows, checks)
        asked, picture = [for_subject(change) for change in gather_changes(changes, values)], self
        for _, change in asked:
            change.check(self.state.parts.domain)
        for index, change in asked:
            chosen = picture if index is None else picture.subject(index)
            edited = chosen._with(chosen.state.edit([change], options, method))
            picture = edited if index is None else edited.subject(self.subject_index)
        return picture

    def masked(self, mask: Mask) -> "Picture":
        """The same picture, with edits showing only where `mask` is white. Later edits report what shows."""
        return self._with(self.state.masked(mask if isinstance(mask, Image.Image) else Path(mask)))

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
        return self._with(replace(self.state, inputs=(*self.state.inputs, *read))).edit(*changes)

    def sweep(self, name: str, stops: Sequence[Value], frames: int) -> Iterator["Picture"]:
        """Pictures along the flow's own path through the `stops`: `sweep("size", [1, 5], 6)`."""
        return map(self._with, self.state.sweep(name, stops, frames))

    def image(self, mask: Mask | None = None) -> Image.Image:
        """The full picture; for a photo, all of it. With a `mask`, edits show only where that is white."""
        return self._group.image(self.state if mask is None else self.masked(mask).state)

    def photo(self) -> Photo:
        """`image()` as the core holds it, which spares a large photo two copies."""
        return self._group.photo(self.state)

    def render(self) -> Image.Image:
        """The generator's own picture of the code, with nothing of a photo."""
        return self.state.render()

    def preview(self) -> Image.Image:
        """Small and quick. For a photo it shows the subject's frame."""
        return self.state.preview()

    def save(self, path: str | PathLike[str], mask: Mask | None = None, *, overwrite: bool = False) -> None:
        """Write `image()`, with a record of the edits. Only with `overwrite` does it replace another's file."""
        shown = self if mask is None else self.masked(mask)
        save_picture(
            shown.photo(), Path(path), shown.record(), inputs=shown.state.inputs, overwrite=overwrite
        )

    def save_latent(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write an `.npz` file that `Model.from_latent` reopens. It holds the photo and the mask too.

        The code is the chosen subject's. The edits of any others become part of the photo.
        """
        save_latent(self._group.flattened(self.state), Path(path), overwrite=overwrite)

    def record(self) -> dict[str, Any]:
        """What a saved picture says about itself."""
        return self._group.record(self.state)

    def __repr__(self) -> str:
        return f"Picture({self.record()})"

    def _repr_png_(self) -> bytes:
        """How a notebook shows it."""
        shown = self.photo().srgb()
        shown.thumbnail((NOTEBOOK_SIDE, NOTEBOOK_SIDE))
        shown.save(content := BytesIO(), "PNG")
        return content.getvalue()

    @cached_property
    def _group(self) -> Group:
        return self.group or Group(Subjects(self.state))

    def _with(self, state: PictureState) -> "Picture":
        return Picture(state, self._group)
