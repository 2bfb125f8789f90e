"""What a domain and a model bring to compositing, with the core's defaults for what they leave out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from styleflow_core.compositing.compositor import composite
from styleflow_core.compositing.materials import Compositor
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.effects import Effect
from styleflow_core.domain.manifest import EVERYWHERE, Box
from styleflow_core.domain.protocols import Segmenter, Subject
from styleflow_core.networks.maps import blur
from styleflow_core.networks.matte import Matte
from styleflow_core.networks.pictures import to_image
from styleflow_core.networks.preview import Preview
from styleflow_core.networks.resizing import resize
from styleflow_core.photos.canvas import Canvas
from styleflow_core.photos.framing import whole_frame


@dataclass(frozen=True, eq=False)
class Tools:
    domain: Domain
    preview: Preview
    matte: Matte | None
    redraws: Mapping[str, Sequence[Box]]
    """The manifest's, for attributes that declare no effect."""

    @cached_property
    def compositor(self) -> Compositor:
        return self.domain.compositor() if self.domain.compositor else composite

    def effects(self, edited: Sequence[str]) -> list[Effect]:
        return [self.domain.attribute(name).effect or self._default_effect(name) for name in edited]

    @property
    def painted(self) -> tuple[str, ...]:
        return Effect.joined(each.effect for each in self.domain.attributes if each.effect).paints

    def redrawable(self, edited: Sequence[str], subject: Subject) -> Tensor:
        """Where in the frame new content may go: the framer's mask if there is no segmenter, and `redraws`."""
        height, width = size = self.preview.size
        allowed = torch.zeros(1, 1, *size)
        for name in edited:
            boxes = (
                [EVERYWHERE] if self.domain.attribute(name).effect else self.redraws.get(name, [EVERYWHERE])
            )
            for box in boxes:
                left, top, right, bottom = (
                    (np.clip(box, 0, 1) * (width, height, width, height)).round().astype(int)
                )
                allowed[..., top:bottom, left:right] = 1
        allowed = blur(allowed, max(size) / 100)
        if self._segmenter or subject.mask is None:
            return allowed
        return allowed * resize(torch.tensor(subject.mask, dtype=torch.float32)[None, None], size)

    def segmented(self, picture: Tensor, canvas: Canvas, subject: Subject | None = None) -> dict[str, Tensor]:
        """The segmenter's regions of what `canvas.cut` gave."""
        assert self._segmenter
        framed = Subject(canvas.corners, subject.mask if subject else None)
        return _as_maps(self._segmenter(to_image(picture), framed))

    def photo_regions(self, picture: Tensor, canvas: Canvas, ws: Tensor) -> dict[str, Tensor]:
        """Without a segmenter, the subject is where the reconstruction of `ws` has it."""
        if self._segmenter:
            return self.segmented(picture, canvas)
        return _two_regions(canvas.place(self._matte(ws)) * canvas.in_frame())

    def drawn_regions(self, ws: Tensor, drawing: Tensor) -> dict[str, Tensor]:
        if self._segmenter:
            image = to_image(drawing)
            return _as_maps(self._segmenter(image, whole_frame(image)))
        return _two_regions(self._matte(ws))

    @cached_property
    def _segmenter(self) -> Segmenter | None:
        return self.domain.segmenter() if self.domain.segmenter else None

    def _matte(self, ws: Tensor) -> Tensor:
        if self.matte is None:
            return torch.ones(1, 1, *self.preview.size)
        return resize(self.matte(self.preview.features(ws)), self.preview.size).cpu()

    def _default_effect(self, name: str) -> Effect:
        subject = tuple(region for region, role in self.domain.regions.items() if role == "subject")
        if name in self.redraws:
            return Effect(moves=subject, recolours=subject, redraws=subject if self.redraws[name] else ())
        return Effect(replaces=subject)


def _as_maps(masks: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: torch.as_tensor(mask).float().cpu()[None, None] for name, mask in masks.items()}


def _two_regions(subject: Tensor) -> dict[str, Tensor]:
    return {"subject": subject, "background": 1 - subject}
