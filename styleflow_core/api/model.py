"""A loaded model: where pictures come from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image
from torch import Tensor

from styleflow_core.api.flows import Flow
from styleflow_core.api.picture import Picture
from styleflow_core.domain.attributes import Value
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.protocols import Subject
from styleflow_core.editing.changes import Change, gather_changes
from styleflow_core.editing.sample_plans import TRIES, SamplePlan
from styleflow_core.errors import StyleFlowError
from styleflow_core.models import origins
from styleflow_core.models.groups import Group, Subjects
from styleflow_core.models.latent_files import open_pictures
from styleflow_core.models.loading import File, load_parts
from styleflow_core.models.parts import Parts
from styleflow_core.photos.opening import file_of, open_photo
from styleflow_core.photos.photo import Photo
from styleflow_core.projection.projectors import QUALITY, Progress

PhotoSource = str | PathLike[str] | bytes | Image.Image | Photo
LatentSource = File | np.ndarray | Tensor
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

    @property
    def flow(self) -> Flow:
        return Flow(self.parts.flow, self.domain)

    def from_seed(self, seed: int, truncation: float = TRUNCATION) -> Picture:
        return Picture(origins.from_seed(self.parts, seed, truncation))

    def from_latents(self, source: LatentSource, *, quality: str = QUALITY) -> list[Picture]:
        """Every code in an array or a latent file, ours or another program's.

        If the file holds a photo, `quality` is for projecting its other subjects.
        """
        if isinstance(source, str | PathLike):
            states = open_pictures(self.parts, Path(source))
        else:
            states = origins.from_array(self.parts, source)
        return [Picture(state, Group(Subjects(state, quality))) for state in states]

    def from_latent(
        self, source: LatentSource, index: int | None = None, *, quality: str = QUALITY
    ) -> Picture:
        name = source if isinstance(source, str | PathLike) else "The array"
        return one_of(self.from_latents(source, quality=quality), index, name)

    def subjects(self, photo: PhotoSource, *, aligned: bool = False) -> Sequence[Subject]:
        """Largest first. There is at least one."""
        return self.parts.frames.subjects(_opened(photo), aligned=aligned)

    def from_photo(
        self,
        photo: PhotoSource,
        *,
        subject: int | Subject = 0,
        aligned: bool = False,
        among: Sequence[Subject] | None = None,
        quality: str = QUALITY,
        progress: Progress = lambda share: None,
    ) -> Picture:
        """Find a subject, 0 being the largest, and project it. `quality` is fast, balanced or best.

        `among` is what `subjects` gave for this photo, and saves looking again.
        """
        opened = _opened(photo)
        if isinstance(subject, int):
            among = among or self.subjects(opened, aligned=aligned)
            subject = self.parts.frames.choose(among, subject)
        state = origins.from_photo(self.parts, opened, subject, quality, progress, file_of(photo))
        return Picture(state, Group(Subjects(state, quality, among)))

    def attributes(
        self, photo: PhotoSource, *, subject: int | Subject = 0, aligned: bool = False
    ) -> dict[str, Value]:
        """A photo's attributes, without projecting it."""
        opened = _opened(photo)
        if isinstance(subject, int):
            subject = self.parts.frames.choose(self.subjects(opened, aligned=aligned), subject)
        framed = self.parts.frames.cut(opened, subject)
        return self.domain.values(self.parts.attribute_function.one(framed.to(self.parts.device)))

    def sample(
        self,
        count: int = 1,
        *changes: str | Change,
        pair: str | None = None,
        tries: int = TRIES,
        seed: int = 0,
        truncation: float = TRUNCATION,
        **values: Value,
    ) -> Iterator[Picture]:
        """New pictures with the given attributes, balanced over lists like "1,2" and ranges like "1..5".

        With `pair`, each comes twice in a row: without that attribute, then with it. One that misses a condition
        is drawn again, and the best of `tries` is kept.
        """
        plan = SamplePlan.of(self.domain, gather_changes(changes, values), pair)
        return map(Picture, origins.samples(self.parts, plan, count, seed, truncation, tries))

    def __repr__(self) -> str:
        return f"Model({self.domain.name!r}, {self.name!r})"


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


def one_of(pictures: Sequence[Picture], index: int | None, name: File) -> Picture:
    if (index is None and len(pictures) > 1) or not 0 <= (index or 0) < len(pictures):
        raise StyleFlowError(
            f"{name} holds {len(pictures)} code(s). Give an index from 0 to {len(pictures) - 1}."
        )
    return pictures[index or 0]


def _opened(photo: PhotoSource) -> Photo:
    if isinstance(photo, Photo):
        return photo
    return open_photo(Path(photo) if isinstance(photo, PathLike) else photo)
