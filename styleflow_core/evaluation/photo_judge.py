"""The measures of an edited photo. They see only the photo's pixels, before and after."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from styleflow_core.domain.protocols import IdentityMetric, Subject
from styleflow_core.editing.tasks import Seen
from styleflow_core.evaluation.oddness import SIZE, Oddness
from styleflow_core.networks.maps import erode
from styleflow_core.photos.canvas import Canvas
from styleflow_core.photos.cutting import cut_out
from styleflow_core.photos.photo import Photo

SURROUNDINGS = 1.5  # frames: seams lie at the frame's edge, so oddness looks beyond it
BORDER = 0.03  # of the frame's side: so near a region's outline, nobody can say whose a pixel is
VISIBLE = 2.5 / 127.5


def surroundings(photo: Photo, subject: Subject, size: tuple[int, int] = SIZE) -> Tensor:
    corners = np.asarray(subject.corners, float)
    return cut_out(photo, Subject(corners + (SURROUNDINGS - 1) * (corners - corners.mean(0))), size)


@dataclass(frozen=True, eq=False)
class PhotoJudge:
    """For one subject of one photo."""

    name: str
    photo: Photo
    subject: Subject
    cut: Callable[[Photo, Subject], Tensor]
    read: Callable[[Tensor], Seen]
    identity: IdentityMetric | None
    oddness_of: Oddness

    @cached_property
    def framed(self) -> Tensor:
        return self.cut(self.photo, self.subject)

    @cached_property
    def before(self) -> Seen:
        return self.read(self.framed)

    def reading(self, photo: Photo, subject: Subject) -> Seen:
        return self.read(self.cut(photo, subject))

    def distance(self, edited: Photo, subject: Subject) -> float | None:
        if self.identity is None:
            return None
        return torch.dist(self._embedding, self.identity(self.cut(edited, subject))).item()

    def oddness(self, edited: Photo) -> float:
        return Oddness.rise(
            self._distances, self.oddness_of.distances(surroundings(edited, self.subject), self.name)
        )

    def outside(self, edited: Photo, canvas: Canvas, untouched: Sequence[Tensor]) -> float:
        """The share of the `untouched` regions' pixels that changed visibly."""
        if not untouched:
            return 0.0
        rest = erode(torch.stack(list(untouched)).sum(0), BORDER * canvas.side) > 0.5
        changed = (canvas.cut(edited) - canvas.cut(self.photo)).abs().amax(1, keepdim=True) > VISIBLE
        return ((changed & rest).sum() / rest.sum().clamp_min(1)).item()

    @cached_property
    def _embedding(self) -> Tensor:
        assert self.identity
        return self.identity(self.framed)

    @cached_property
    def _distances(self) -> Tensor:
        return self.oddness_of.distances(surroundings(self.photo, self.subject), self.name)
