"""How the page names a picture: where it started, and the changes made since.

Each tab keeps its own history and sends whole recipes, so the server has no state that tabs could share.
"""

from pathlib import PureWindowsPath
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field

from styleflow_core.domain.frozen import Frozen

MOST_STEPS = 2000


def _bare_name(text: str) -> str:
    name = PureWindowsPath(text).name  # which splits at either kind of slash
    return "".join(letter if letter.isprintable() or letter > "\x9f" else "_" for letter in name) or "picture"


FileName = Annotated[str, Field(max_length=255), AfterValidator(_bare_name)]
"""Only ever shown, never opened."""
ChangeText = Annotated[str, Field(max_length=4000)]
Changes = Annotated[tuple[ChangeText, ...], Field(max_length=MOST_STEPS)]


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
    """An upload, which the server keeps as a latent file under a random key."""

    kind: Literal["photo", "latent"]
    key: str = Field(pattern=r"^[0-9a-f]{32}$")
    name: FileName
    index: int = Field(0, ge=0)
    count: int = Field(1, ge=1)
    """How many subjects or codes the file has. `index` is the one that is open."""
    aligned: bool = False
    quality: str = "balanced"


Origin = Annotated[SeedOrigin | SampleOrigin | FileOrigin, Field(discriminator="kind")]


class Recipe(Sent):
    origin: Origin
    changes: Changes = ()
