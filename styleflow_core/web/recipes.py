"""How the page names a picture: where it started, and the changes made since.

Each tab keeps its own history and sends whole recipes, so the server has no state that tabs could share.
"""

from pathlib import PureWindowsPath
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field

from styleflow_core.domain.frozen import Frozen

MOST_STEPS = 2000
SAMPLE_TRIES = 1  # a grid is quick, and shows its misses


def _bare_name(text: str) -> str:
    name = PureWindowsPath(text).name  # which splits at either kind of slash
    return "".join(letter if letter.isprintable() or letter > "\x9f" else "_" for letter in name) or "picture"


FileName = Annotated[str, Field(max_length=255), AfterValidator(_bare_name)]
"""Only ever shown, never opened."""
ChangeText = Annotated[str, Field(max_length=4000)]
Changes = Annotated[tuple[ChangeText, ...], Field(max_length=MOST_STEPS)]
Key = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Coordinate = Annotated[float, Field(ge=-2, le=3)]


class Sent(Frozen):
    """What the page sends."""

    model_config = ConfigDict(defer_build=False)  # FastAPI warns about a model that is not built yet


class SeedOrigin(Sent):
    kind: Literal["seed"] = "seed"
    seed: int


class SampleOrigin(Sent):
    kind: Literal["sample"] = "sample"
    seed: int
    conditions: Changes = ()


class FileOrigin(Sent):
    """An upload, known by a random key. Its tab keeps it as a latent file, for when the server has forgotten it."""

    kind: Literal["photo", "latent"]
    key: Key
    name: FileName
    index: int = Field(0, ge=0)
    count: int = Field(1, ge=1)
    """How many subjects or codes the file has. `index` is the one that was opened."""
    aligned: bool = False
    quality: str = "balanced"

    @property
    def is_group(self) -> bool:
        return self.kind == "photo" and self.count > 1


Origin = Annotated[SeedOrigin | SampleOrigin | FileOrigin, Field(discriminator="kind")]


class Stroke(Sent):
    """Of the brush, which protects a region from edits or frees it again."""

    protects: bool
    radius: float = Field(gt=0, le=2)
    """As a share of the picture's longer side."""
    points: tuple[tuple[Coordinate, Coordinate], ...] = Field(min_length=1)
    """As shares of its width and height."""


class Recipe(Sent):
    origin: Origin
    changes: Changes = ()
    strokes: tuple[Stroke, ...] = ()
    """Together they are the mask of all the changes, whenever each was painted."""
    subject: int | None = Field(None, ge=0)
    """The one that is chosen, in a photo of several."""
