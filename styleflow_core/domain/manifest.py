"""`model.json`: a generator, and all that was fitted to it."""

from pathlib import Path
from typing import Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from styleflow_core.domain.add_ons import AddOn
from styleflow_core.domain.documents import Document
from styleflow_core.domain.sources import LocalFile, Source

MANIFEST = "model.json"

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the frame."""
EVERYWHERE: Box = (0, 0, 1, 1)


class Manifest(Document):
    title = "model manifest"

    domain: str
    description: str = ""
    generator: Source | str
    """A checkpoint, or the name of one of the domain's `generators`."""
    flow: Source | None = None
    layer_map: LocalFile | None = None
    trim: Source | None = None
    preview: Source | None = None
    matte: Source | None = None
    encoder: Source | None = None
    """A `.safetensors` file from `train encoder`, or an e4e or pSp checkpoint."""
    redraws: dict[str, tuple[Box, ...]] = {}
    """For attributes that declare no `effect`: where an edit may draw. Elsewhere it moves and recolours the photo."""
    prior_weight: PositiveFloat = 1
    """How firmly projection keeps to usual codes. A small generator needs more, or it blurs what it cannot match."""
    projection_steps: dict[str, tuple[PositiveInt, NonNegativeInt]] = {}
    """For a quality, in place of the core's: the steps on the preview, and then on the full picture."""
    correct: bool = True
    """Whether edits measure their result and correct it. If not, they apply the layer map's gains once."""
    presets: dict[str, dict[str, tuple[float, ...]]] = {}
    """For vector attributes, presets that take the place of the domain's."""
    add_ons: tuple[AddOn, ...] = Field((), exclude=True)
    """Not stored here. They come from `learnt.json` files, when the model is found."""

    @classmethod
    def of_folder(cls, folder: Path) -> Self:
        """With its files' paths made absolute."""
        manifest = cls.read(folder / MANIFEST)
        files = {name: value for name, value in manifest if isinstance(value, LocalFile)}
        return manifest.model_copy(
            update={name: LocalFile(path=(folder / file.path).resolve()) for name, file in files.items()}
        )

    @property
    def sources(self) -> list[Source]:
        parts = (self.generator, self.flow, self.layer_map, self.trim, self.preview, self.matte, self.encoder)
        added = [LocalFile(path=file) for add_on in self.add_ons for file in add_on.files]
        return [part for part in (*parts, *added) if part is not None and not isinstance(part, str)]
