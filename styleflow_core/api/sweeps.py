"""A sweep as a file: a strip, a grid over two attributes, or an animation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL.Image import Image

from styleflow_core.api.picture import Picture
from styleflow_core.domain.attributes import Value
from styleflow_core.editing.changes import short
from styleflow_core.errors import StyleFlowError
from styleflow_core.photos.saving import save_picture
from styleflow_core.photos.sheets import ANIMATIONS, labelled, save_animation, sheet

MOST_PICTURES = 1024


@dataclass(frozen=True)
class Axis:
    name: str
    stops: Sequence[Value]
    frames: int

    def pictures(self, start: Picture) -> Iterator[tuple[Picture, str]]:
        """Each with a label: the value as measured, or for a vector the nearest stop."""
        for index, picture in enumerate(start.sweep(self.name, self.stops, self.frames)):
            edit = picture.edits[-1]
            nearest = self.stops[round(index / max(self.frames - 1, 1) * (len(self.stops) - 1))]
            yield (
                picture,
                f"{edit.change.name} {nearest if isinstance(edit.reached, tuple) else short(edit.reached)}",
            )


def save_sweep(
    start: Picture, across: Axis, down: Axis | None, path: Path, side: int = 384, *, overwrite: bool = False
) -> None:
    """The suffix chooses. An animation runs along `across`, with `down`'s pictures side by side."""
    if across.frames * (down.frames if down else 1) > MOST_PICTURES:
        raise StyleFlowError(f"A sweep has at most {MOST_PICTURES} pictures. Ask for fewer frames.")

    def tiles(first: Picture, prefix: str) -> Iterator[Image]:
        for picture, label in across.pictures(first):
            yield labelled(picture.image(), prefix + label, side)

    rows = (
        [tiles(picture, f"{label}, ") for picture, label in down.pictures(start)]
        if down
        else [tiles(start, "")]
    )
    if path.suffix.lower() in ANIMATIONS:
        save_animation((sheet([column]) for column in zip(*rows, strict=True)), path, overwrite=overwrite)
    else:
        swept = [axis.name for axis in (across, down) if axis]
        save_picture(
            sheet([list(row) for row in rows]), path, start.record() | {"sweep": swept}, overwrite=overwrite
        )
