"""Files from the page: photos, latent files and saved work."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Literal

from pydantic import Field

from styleflow_core.api.model import one_of
from styleflow_core.domain.attributes import Value
from styleflow_core.errors import StyleFlowError
from styleflow_core.photos.opening import open_photo
from styleflow_core.web import saved_work, sorting
from styleflow_core.web.recipes import FileName, FileOrigin, Key, Sent
from styleflow_core.web.saved_work import History
from styleflow_core.web.scratch import scratch_folder
from styleflow_core.web.studio import Studio
from styleflow_core.web.worker import Progress

LATENT_SUFFIXES = (".npz", ".npy", ".pt", ".pth", ".pkl", ".pickle", ".safetensors")


class Upload(Sent):
    name: FileName
    quality: str = "balanced"

    @property
    def kind(self) -> Literal["work", "latent", "photo"]:
        suffix = PurePath(self.name).suffix.lower()
        return "work" if suffix == saved_work.SUFFIX else "latent" if suffix in LATENT_SUFFIXES else "photo"

    @contextmanager
    def as_file(self, content: bytes) -> Iterator[Path]:
        """Errors about it carry the name that the user knows."""
        with scratch_folder() as folder:
            (path := folder / "upload").write_bytes(content)
            try:
                yield path
            except StyleFlowError as error:
                raise StyleFlowError(str(error).replace(str(path), self.name)) from error


class NewUpload(Upload):
    index: int = Field(0, ge=0)
    """Which code of a latent file."""
    aligned: bool = False
    domain: str | None = None
    """The likeliest one."""
    only: bool = False
    """Whether no other may take the file, unless the file names it."""


class ForgottenUpload(Upload):
    """The start of a history, which its tab has kept as a latent file."""

    key: Key


def open_upload(
    served: Sequence[Studio], upload: NewUpload, content: bytes, progress: Progress
) -> tuple[Studio, History]:
    likeliest = sorted(served, key=lambda studio: studio.domain != upload.domain)
    studios, settings = (
        likeliest[: 1 if upload.only else None],
        upload.model_dump(include={"name", "quality"}),
    )
    with upload.as_file(content) as path:
        if upload.kind == "work":
            work = saved_work.read_work(path)
            studio = sorting.named(served, work.domain, path)
            return studio, saved_work.open_work(studio, work, path)
        if upload.kind == "latent":
            studio, pictures = sorting.of_latents(served, studios, path)
            picture, count = one_of(pictures, upload.index, path), len(pictures)
            origin = FileOrigin(
                kind="latent", key=studio.keep(picture), index=upload.index, count=count, **settings
            )
            return studio, History(origin=origin)
        photo = open_photo(path)
    studio, found = sorting.of_photo(studios, photo, aligned=upload.aligned)
    key = studio.keep(studio.model.from_photo(photo, among=found, quality=upload.quality, progress=progress))
    origin = FileOrigin(kind="photo", key=key, count=len(found), aligned=upload.aligned, **settings)
    return studio, History(origin=origin)


def restore_upload(studio: Studio, upload: ForgottenUpload, content: bytes) -> None:
    with upload.as_file(content) as path:
        studio.keep(studio.model.from_latent(path, quality=upload.quality), upload.key)


def read_upload(studio: Studio, upload: Upload, content: bytes) -> dict[str, Value]:
    """The attributes of its first code or largest subject, for which a photo need not be projected."""
    with upload.as_file(content) as path:
        if upload.kind == "latent":
            return studio.model.from_latent(path, 0).attributes
        photo = open_photo(path)
    return studio.model.attributes(photo)
