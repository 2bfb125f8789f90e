"""The behaviour that a plugin can supply.

Batches of pictures are float tensors (N, 3, height, width), RGB, nominally in −1…1, of any size.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    from PIL.Image import Image
    from torch import Tensor


class AttributeFunction(Protocol):
    def __call__(self, pictures: Tensor, /) -> Mapping[str, Tensor]:
        """Each attribute's readings by name, shaped (N,) or (N, width). NaN marks an unreadable picture.

        Binary attributes are probabilities, categorical ones a probability for each choice, angles degrees.
        """


@dataclass(frozen=True)
class Subject:
    """Where one subject lies in a photo."""

    corners: np.ndarray
    """(4, 2) photo coordinates (x, y) of the frame's top left, top right, bottom right and bottom left.

    They form a parallelogram. The photo's top left pixel covers 0…1 on both axes.
    """
    mask: np.ndarray | None = None
    """Float (height, width) over the frame, any size: 1 where an edit may show. None is the whole frame."""
    may_grow: bool = False
    """For a generator of another shape, the frame and its mask grow about their centre. Otherwise it is stretched."""


class Framer(Protocol):
    def __call__(self, photo: Image, /) -> Sequence[Subject]:
        """The subjects of an upright RGB photo, largest first."""


class Segmenter(Protocol):
    def __call__(self, picture: Image, subject: Subject, /) -> Mapping[str, Tensor]:
        """A soft mask (height, width) for each of the domain's regions, of any one size, over all of `picture`.

        They sum to 1. The picture is RGB: a photo's part around the subject, or a generator's drawing.
        """


class Projector(Protocol):
    def __call__(self, picture: Tensor, /) -> Tensor:
        """The W+ code (1, rows, width) of one framed picture (1, 3, height, width)."""


class IdentityMetric(Protocol):
    threshold: float
    """Embeddings closer than this show the same subject."""

    def __call__(self, pictures: Tensor, /) -> Tensor:
        """Embeddings (N, size) of framed pictures, compared by Euclidean distance."""
