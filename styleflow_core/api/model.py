"""A loaded model: where pictures come from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from styleflow_core.api.latent_files import open_latents
from styleflow_core.api.parts import Parts
from styleflow_core.api.picture import Picture
from styleflow_core.api.reader import AttributeReader
from styleflow_core.api.saved_latent import SavedLatent
from styleflow_core.compositing.scene import Scene
from styleflow_core.domain.attributes import Reading, Value
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.protocols import Framer, Subject
from styleflow_core.domain.schema import require_schema
from styleflow_core.editing.changes import Change, gather_changes
from styleflow_core.editing.editor import State
from styleflow_core.editing.sampling import sample
from styleflow_core.errors import StyleFlowError, unknown, warn
from styleflow_core.networks.encoder import describe
from styleflow_core.networks.generator import check_draw
from styleflow_core.networks.resizing import resize
from styleflow_core.photos.framing import centre_crop, cut_out, whole_frame, widened
from styleflow_core.photos.opening import file_of, open_photo
from styleflow_core.photos.photo import Photo
from styleflow_core.projection.attention import compared_size, place_weights
from styleflow_core.projection.optimisation import STEPS

PhotoSource = str | PathLike[str] | bytes | Image.Image | Photo
TRUNCATION = 0.7
QUALITY = "balanced"


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Made by `load`. Its networks are fetched and loaded when first needed."""

    name: str
    parts: Parts
    reader: AttributeReader

    @property
    def domain(self) -> Domain:
        return self.parts.domain

    @torch.no_grad()
    def from_seed(self, seed: int, truncation: float = TRUNCATION) -> Picture:
        generator = self.parts.generator
        return self._picture(generator.broadcast(generator.draw([seed], truncation))[0])

    def from_latents(self, path: str | PathLike[str]) -> list[Picture]:
        """Every code in a latent file, ours or another program's."""
        others = [name for name in self.domain.models if name != self.name]
        codes, saved = open_latents(Path(path), self.parts.generator, others)
        if saved is None:
            return [self._picture(ws, file=file_of(path)) for ws in codes]
        require_schema(Path(path), saved.record.attribute_schema, self.domain.attributes)
        record, picture = saved.record, self._picture(codes[0], self._reopened(saved), file=file_of(path))
        readings, anchors = picture._state.readings, picture._state.readings
        # What was stored no longer serves if the domain has gained an attribute, or reads one differently now.
        if all(
            a.name in record.readings and a.distance(record.readings[a.name], readings[a.name]) <= a.tolerance
            for a in self.domain.attributes
        ):
            readings, anchors = record.readings, {**record.readings, **record.anchors}
        if saved.mask:
            picture = replace(picture, _ws=saved.mask.unedited.to(codes.device)).masked(saved.mask.weights)
        return [picture._in_state(State(codes[0], readings, anchors, record.edits))]

    def from_latent(self, path: str | PathLike[str], index: int | None = None) -> Picture:
        pictures = self.from_latents(path)
        if (index is None and len(pictures) > 1) or not 0 <= (index or 0) < len(pictures):
            raise StyleFlowError(
                f"{path} holds {len(pictures)} code(s). Give an index from 0 to {len(pictures) - 1}."
            )
        return pictures[index or 0]

    def subjects(self, photo: PhotoSource, *, aligned: bool = False) -> Sequence[Subject]:
        """Largest first. There is at least one."""
        opened = _opened(photo)
        if aligned:
            height, width = self.parts.generator.size
            if abs(opened.size[0] * height / (opened.size[1] * width) - 1) > 0.02:
                raise StyleFlowError(
                    f"An aligned picture has the shape of {width}×{height}. Let this one be framed."
                )
            return [whole_frame(opened)]
        if self._framer is None:
            return [centre_crop(opened, self.parts.generator.size)]
        if found := self._framer(opened.srgb()):
            return [widened(subject, self.parts.generator.size) for subject in found]
        raise StyleFlowError(
            f"No {self.domain.subject} was found. Use a photo where one is larger and in clear view."
        )

    def choose(self, subjects: Sequence[Subject], index: int) -> Subject:
        if not 0 <= index < len(subjects):
            raise StyleFlowError(
                f"There is no {self.domain.subject} {index}. Choose from 0 to {len(subjects) - 1}."
            )
        return subjects[index]

    def from_photo(
        self,
        photo: PhotoSource,
        *,
        subject: int | Subject = 0,
        aligned: bool = False,
        quality: str = QUALITY,
        progress: Callable[[float], None] = lambda share: None,
    ) -> Picture:
        """Find a subject, 0 being the largest, and project it. `quality` is fast, balanced or best."""
        if quality not in STEPS:
            raise unknown("quality", quality, STEPS)
        opened = _opened(photo)
        chosen, framed = self._frame(opened, subject, aligned)
        ws = self._project(framed, chosen, quality, progress)[0]
        scene = Scene(opened, chosen, framed, ws, self.parts.compositing)
        return self._picture(scene.ws, scene, file=file_of(photo))

    def attributes(
        self, photo: PhotoSource, *, subject: int | Subject = 0, aligned: bool = False
    ) -> dict[str, Value]:
        """A photo's attributes, without projecting it."""
        return self.domain.values(self.reader.one(self._frame(_opened(photo), subject, aligned)[1]))

    def sample(
        self,
        count: int = 1,
        *changes: str | Change,
        seed: int = 0,
        truncation: float = TRUNCATION,
        **values: Value,
    ) -> Iterator[Picture]:
        """New pictures with the given attributes: `sample(16, size=3)`."""
        check_draw([seed], truncation)
        asked = gather_changes(changes, values)
        typical = self.from_seed(0, truncation=0)
        for index in range(count):
            with torch.no_grad():
                drawn = sample(
                    self.parts.editor, asked, typical._state, [seed, index], truncation, typical._gauge
                )
            yield Picture(
                self.name, self.parts, self.reader, drawn.state.ws, _known=drawn.state, _sample=drawn
            )

    def __repr__(self) -> str:
        return f"Model({self.domain.name!r}, {self.name!r})"

    @cached_property
    def _framer(self) -> Framer | None:
        return self.domain.framer() if self.domain.framer else None

    def _frame(self, photo: Photo, subject: int | Subject, aligned: bool) -> tuple[Subject, Tensor]:
        if isinstance(subject, int):
            subject = self.choose(self.subjects(photo, aligned=aligned), subject)
        return subject, cut_out(photo, subject, self.parts.generator.size).to(self.parts.device)

    def _reopened(self, saved: SavedLatent) -> Scene | None:
        if saved.scene is None:
            return None
        (photo, subject, ws), parts = saved.scene, self.parts
        framed, reconstruction = self._frame(photo, subject, aligned=False)[1], saved.reconstruction
        if reconstruction is not None:  # of no use with a tuned generator, which draws another
            usable = reconstruction.shape == framed.shape and saved.record.signature.same_generator(
                parts.signature
            )
            reconstruction = reconstruction.to(parts.device) if usable else None
        return Scene(photo, subject, framed, ws.to(parts.device), parts.compositing, reconstruction)

    def _project(
        self, framed: Tensor, subject: Subject, quality: str, progress: Callable[[float], None]
    ) -> Tensor:
        parts = self.parts
        if parts.direct_projector is not None:
            if quality != QUALITY:
                warn(f"The quality {quality!r} has no effect: this model's projector has no such setting.")
            return parts.direct_projector(framed).detach()
        encoder = parts.encoder
        with torch.no_grad():
            typical = self._likeliest(self.reader.one(framed))
            # The encoder sees colours and shapes, and the attribute function sees small things that it misses.
            start = (
                typical.lerp(encoder(describe(parts.perceptual.backbone, framed)), 0.5)
                if encoder
                else typical
            )
        size = compared_size(subject, parts.preview.size)
        weight = place_weights(subject, size).to(parts.device)
        steps = (STEPS | parts.manifest.projection_steps)[quality]
        return parts.projector(resize(framed, size), start, typical, weight, steps, progress)

    def _likeliest(self, readings: Mapping[str, Reading]) -> Tensor:
        """The flow's most typical w with these attributes."""
        w = self.parts.generator.w_avg[None]
        if self.parts.manifest.flow is not None:
            condition = self.parts.untrimmed.encode(w, readings).conditions
            w = self.parts.flow.cnf.from_noise(torch.zeros_like(w), condition)
        return w

    def _picture(self, ws: Tensor, scene: Scene | None = None, file: Path | None = None) -> Picture:
        return Picture(self.name, self.parts, self.reader, ws, scene, _inputs=(file,))


def _opened(photo: PhotoSource) -> Photo:
    return (
        photo
        if isinstance(photo, Photo)
        else open_photo(Path(photo) if isinstance(photo, PathLike) else photo)
    )
