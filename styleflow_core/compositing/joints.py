"""An outline that is pieced together from a photo and a drawing has notches and tatters. It is drawn anew, smooth."""

from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from styleflow_core.compositing.grain import grain
from styleflow_core.compositing.materials import Materials
from styleflow_core.compositing.uncovering import EDGE
from styleflow_core.networks.maps import blur, continued, dilate, erode, ramp, smooth_ramp
from styleflow_core.networks.resizing import resize

SMOOTHING = 0.02  # of the frame's side
OUTLINE = 0.48, 0.54  # on the smoothed mask


@dataclass(frozen=True, eq=False)
class Joint:
    """Its maps are coarse."""

    materials: Materials
    subject: Tensor
    """As it was pieced together."""
    where: Tensor

    @property
    def cut_off(self) -> Tensor:
        """Where scenery may have to take the subject's place."""
        return dilate(ramp(self.subject, 0.05, 0.2), self._edge) * ramp(self._band, 0, 0.3)

    def smoothed(self, picture: Tensor, scenery: Tensor) -> Tensor:
        materials, fine = self.materials, self.materials.fine
        if not self._band.any():
            return picture
        # The old outline's own pixels are mixed with what lay beside them.
        sure = erode(ramp(self.subject, 0.6, 0.95), self._edge / 2) * ramp(self._level, *OUTLINE)
        surface = resize(continued(resize(picture, materials.coarse), sure + 1e-6), fine) + grain(materials)
        surface = surface.lerp(picture, resize(blur(sure, self._edge / 3).square(), fine))
        result = scenery.lerp(surface, smooth_ramp(resize(self._level, fine), *OUTLINE))
        return picture.lerp(result, resize(self._band, fine))

    @cached_property
    def _band(self) -> Tensor:
        clear = ramp(blur(self._attached, SMOOTHING * self.materials.side / 2), 0.15, 0.02)
        return self.where * ramp(self._level, 0.9, 0.8) * clear

    @cached_property
    def _level(self) -> Tensor:
        return blur((self.subject + self._attached).clamp_max(1), SMOOTHING * self.materials.side)

    @cached_property
    def _attached(self) -> Tensor:
        return self.materials.photo.mask(self.materials.attached, self.materials.coarse)

    @property
    def _edge(self) -> float:
        return EDGE * self.materials.side
