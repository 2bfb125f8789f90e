"""Find the subjects of a photo, in frames of the generator's shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL.Image import Image
from torch import Tensor

from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.protocols import Framer, Subject
from styleflow_core.errors import StyleFlowError
from styleflow_core.photos.cutting import cut_out
from styleflow_core.photos.photo import Photo

_UNIT_SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])


@dataclass(frozen=True, eq=False)
class Frames:
    domain: Domain
    size: tuple[int, int]
    """The generator's height and width."""

    def subjects(self, photo: Photo, *, aligned: bool = False) -> Sequence[Subject]:
        """Largest first. There is at least one."""
        height, width = self.size
        if aligned:
            if abs(photo.size[0] * height / (photo.size[1] * width) - 1) > 0.02:
                raise StyleFlowError(
                    f"An aligned picture has the shape of {width}×{height}. Let this one be framed."
                )
            return [whole_frame(photo)]
        if self._framer is None:
            return [centre_crop(photo, self.size)]
        if found := self._framer(photo.srgb()):
            return [widened(subject, self.size) for subject in found]
        raise StyleFlowError(
            f"No {self.domain.subject} was found. Use a photo where one is larger and in clear view."
        )

    def choose(self, subjects: Sequence[Subject], index: int) -> Subject:
        if not 0 <= index < len(subjects):
            raise StyleFlowError(
                f"There is no {self.domain.subject} {index}. Choose from 0 to {len(subjects) - 1}."
            )
        return subjects[index]

    def cut(self, photo: Photo, subject: Subject, size: tuple[int, int] | None = None) -> Tensor:
        return cut_out(photo, subject, size or self.size, self.domain.padding)

    @cached_property
    def _framer(self) -> Framer | None:
        return self.domain.framer() if self.domain.framer else None


def whole_frame(photo: Photo | Image) -> Subject:
    """For a picture that is already framed as the generator's are."""
    return Subject(_UNIT_SQUARE * photo.size)


def centre_crop(photo: Photo | Image, size: tuple[int, int]) -> Subject:
    """The largest frame in the middle of the photo that has the shape of (height, width)."""
    whole, shape = np.array(photo.size), np.array(size[::-1])
    extent = shape * (whole / shape).min()
    return Subject((whole - extent).clip(min=0) // 2 + _UNIT_SQUARE * extent)


def widened(subject: Subject, size: tuple[int, int]) -> Subject:
    """With a frame in the shape of (height, width), if it may grow."""
    if not subject.may_grow:
        return subject
    corners = np.asarray(subject.corners, float)
    sides = corners[[1, 3]] - corners[0]
    scales = np.linalg.norm(sides, axis=1) / size[::-1]
    growth = scales.max() / scales
    return Subject(corners.mean(0) + ((_UNIT_SQUARE - 0.5) * growth) @ sides, subject.mask)
