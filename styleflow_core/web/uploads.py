"""Files from the page: photos, latent files and saved work."""

from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Literal

from pydantic import Field

from styleflow_core.domain.attributes import Value
from styleflow_core.errors import StyleFlowError
from styleflow_core.photos.opening import open_photo
from styleflow_core.web import saved_work
from styleflow_core.web.recipes import FileName, FileOrigin, Sent
from styleflow_core.web.saved_work import History
from styleflow_core.web.studio import Studio
from styleflow_core.web.worker import Progress

LATENT_SUFFIXES = (".npz", ".npy", ".pt", ".pth", ".pkl", ".pickle", ".safetensors")


class Upload(Sent):
    name: FileName
    index: int = Field(0, ge=0)
    aligned: bool = False
    quality: str = "balanced"

    @property
    def kind(self) -> Literal["work", "latent", "photo"]:
        suffix = PurePath(self.name).suffix.lower()
        return "work" if suffix == saved_work.SUFFIX else "latent" if suffix in LATENT_SUFFIXES else "photo"


@asynccontextmanager
async def received(upload: Upload, content: AsyncIterable[bytes]) -> AsyncIterator[Path]:
    """The content as a scratch file. Errors about it carry the name that the user knows."""
    with TemporaryDirectory(prefix="styleflow-") as folder:
        path = Path(folder, "upload")
        with path.open("wb") as file:
            async for chunk in content:
                file.write(chunk)
        try:
            yield path
        except StyleFlowError as error:
            raise StyleFlowError(str(error).replace(str(path), upload.name)) from error


def open_upload(studio: Studio, upload: Upload, path: Path, progress: Progress) -> History:
    model = studio.model
    if upload.kind == "work":
        return saved_work.open_work(studio, path)
    if upload.kind == "latent":
        picture, count = model.from_latent(path, upload.index), len(model.from_latents(path))
    else:
        photo = open_photo(path)
        subjects = model.subjects(photo, aligned=upload.aligned)
        subject, count = model.parts.frames.choose(subjects, upload.index), len(subjects)
        picture = model.from_photo(photo, subject=subject, quality=upload.quality, progress=progress)
    origin = FileOrigin(kind=upload.kind, key=studio.keep(picture), count=count, **upload.model_dump())
    return History(origin=origin)


def read_upload(studio: Studio, upload: Upload, path: Path) -> dict[str, Value]:
    """Its attributes, for which a photo need not be projected."""
    if upload.kind == "latent":
        return studio.model.from_latent(path, upload.index).attributes
    return studio.model.attributes(path, subject=upload.index, aligned=upload.aligned)
