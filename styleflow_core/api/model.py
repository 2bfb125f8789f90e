"""A loaded model: where pictures come from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from PIL import Image

from styleflow_core.api.picture import Picture
from styleflow_core.domain.attributes import Value
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.protocols import Subject
from styleflow_core.editing.changes import Change, gather_changes
from styleflow_core.errors import StyleFlowError
from styleflow_core.models import origins
from styleflow_core.models.latent_files import open_pictures
from styleflow_core.models.loading import File, load_parts
from styleflow_core.models.parts import Parts
from styleflow_core.photos.opening import file_of, open_photo
from styleflow_core.photos.photo import Photo
from styleflow_core.projection.projectors import QUALITY, Progress

PhotoSource = str | PathLike[str] | bytes | Image.Image | Photo
TRUNCATION = 0.7


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Made by `load`. Its networks are fetched and loaded when first needed.

    >>> model = styleflow.load("toy")
    >>> [picture.attributes["hue"] for picture in model.sample(2, hue="red")]
    ['red', 'red']
    """

    parts: Parts

    @property
    def name(self) -> str:
        return self.parts.name

    @property
    def domain(self) -> Domain:
        return self.parts.domain

    def from_seed(self, seed: int, truncation: float = TRUNCATION) -> Picture:
        return Picture(origins.from_seed(self.parts, seed, truncation))

    def from_latents(self, path: File) -> list[Picture]:
        """Every code in a latent file, ours or another program's."""
        return list(map(Picture, open_pictures(self.parts, Path(path))))

    def from_latent(self, path: File, index: int | None = None) -> Picture:
        pictures = self.from_latents(path)
        if (index is None and len(pictures) > 1) or not 0 <= (index or 0) < len(pictures):
            raise StyleFlowError(
                f"{path} holds {len(pictures)} code(s). Give an index from 0 to {len(pictures) - 1}."
            )
        return pictures[index or 0]

    def subjects(self, photo: PhotoSource, *, aligned: bool = False) -> Sequence[Subject]:
        """Largest first. There is at least one."""
        return self.parts.frames.subjects(_opened(photo), aligned=aligned)

    def from_photo(
        self,
        photo: PhotoSource,
        *,
        subject: int | Subject = 0,
        aligned: bool = False,
        quality: str = QUALITY,
        progress: Progress = lambda share: None,
    ) -> Picture:
        """Find a subject, 0 being the largest, and project it. `quality` is fast, balanced or best."""
        opened, chosen = self._subject(photo, subject, aligned)
        return Picture(origins.from_photo(self.parts, opened, chosen, quality, progress, file_of(photo)))

    def attributes(
        self, photo: PhotoSource, *, subject: int | Subject = 0, aligned: bool = False
    ) -> dict[str, Value]:
        """A photo's attributes, without projecting it."""
        framed = self.parts.frames.cut(*self._subject(photo, subject, aligned))
        return self.domain.values(self.parts.attribute_function.one(framed.to(self.parts.device)))

    def sample(
        self,
        count: int = 1,
        *changes: str | Change,
        seed: int = 0,
        truncation: float = TRUNCATION,
        **values: Value,
    ) -> Iterator[Picture]:
        """New pictures with the given attributes."""
        return map(
            Picture, origins.samples(self.parts, count, gather_changes(changes, values), seed, truncation)
        )

    def __repr__(self) -> str:
        return f"Model({self.domain.name!r}, {self.name!r})"

    def _subject(self, photo: PhotoSource, subject: int | Subject, aligned: bool) -> tuple[Photo, Subject]:
        opened = _opened(photo)
        if isinstance(subject, int):
            subject = self.parts.frames.choose(self.subjects(opened, aligned=aligned), subject)
        return opened, subject


def load(
    domain: str | Domain,
    model: File | None = None,
    *,
    generator: File | None = None,
    flow: File | None = None,
    encoder: File | None = None,
    labellers: Sequence[str] = (),
    device: str | None = None,
) -> Model:
    """A model of an installed domain: the default one, one by name, or a folder from `fit`.

    `generator`, `flow` and `encoder` replace the model's own, each with a path or `hf://owner/repository/file`.
    A generator can also be one of the domain's, by name. `labellers` names the attribute functions to prefer.
    """
    return Model(
        load_parts(domain, model, labellers, device, generator=generator, flow=flow, encoder=encoder)
    )


def _opened(photo: PhotoSource) -> Photo:
    if isinstance(photo, Photo):
        return photo
    return open_photo(Path(photo) if isinstance(photo, PathLike) else photo)
