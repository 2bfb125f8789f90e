"""Where a renewal draws. Over the scenery lies the rest of the subject, and over that the part which is renewed.

The part includes all that it `fits`. Maps are coarse, unless they say otherwise.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from styleflow_core.compositing.fibres import strands
from styleflow_core.compositing.materials import Materials
from styleflow_core.compositing.uncovering import EDGE, FAINT, SHADOW, hole_left
from styleflow_core.networks.maps import (
    blur,
    closed,
    continued,
    dilate,
    distance_to,
    erode,
    ramp,
    smooth_ramp,
)
from styleflow_core.networks.resizing import resize

# As shares of the frame's side.
JOIN = 0.05  # over which the drawing gives way to a surface that stays
REACH = 0.16  # the same for the rest of the subject, which may bear traces of the old part
DOME = 0.12  # the smoothing of an outline that is continued beyond the frame
FRAY = 0.025  # of that smoothed mask's height: how far strands move the outline


@dataclass(frozen=True, eq=False)
class Layers:
    materials: Materials

    @cached_property
    def subject(self) -> Tensor:
        """In the drawing, less the wisps and trinkets that hang free. They would float beside the photo's."""
        subject = self._part[2] + self._rest[2]
        return subject * ramp(blur(subject, 2 * self._edge), 0.25, 0.45)

    @cached_property
    def upper(self) -> Tensor:
        """Where the drawn part shows, as far as it reaches."""
        materials, side = self.materials, self.materials.side
        changed = torch.maximum(self._gone * self._part[2], self._renewed[2]) * self._coarse_dome
        # A sliver along an outline is only the two pictures' disagreement.
        changed = changed * dilate(ramp(blur(changed, 1.5 * self._edge), 0.5, 0.6), 2 * self._edge)
        enclosed = changed.maximum(closed(changed > 0.5, JOIN * side) * self._part[0])
        wanted = smooth_ramp(distance_to(enclosed), JOIN * side, self._edge) * (1 - materials.kept_mask)
        subject = self._part[2] + self._rest[2] + 1e-6
        is_part = ramp(continued(self._part[2] / subject, subject), 0.2, 0.6)
        return wanted.maximum(ramp(changed, 0.5, 0.9)) * is_part * materials.unhidden

    @cached_property
    def lower(self) -> Tensor:
        """Where the rest is drawn: on the photo's own, and where the old part hid it."""
        materials, effect, side = self.materials, self.materials.effect, self.materials.side
        uncovered = ramp(materials.photo.mask({*effect.fits} & {*effect.renews}, materials.coarse), *FAINT)
        area = ramp(blur(self._rest[0] + uncovered * self.subject * materials.drawn, self._edge), 0.45, 0.85)
        near = smooth_ramp(distance_to(uncovered), REACH * side, JOIN * side / 2)
        return area * near * (1 - materials.kept_mask * (1 - self._gone)) * materials.unhidden

    @property
    def lower_colours(self) -> Tensor:
        """Fine: the drawing, with its surface continued to where it shows something else."""
        materials, picture = self.materials, self.materials.after.picture
        sure = erode(ramp(self.subject, 0.7, 0.95), self._edge) * materials.drawn
        smooth = continued(resize(picture, materials.coarse), sure * self._rest[2] + 1e-6, self._edge)
        return resize(smooth, materials.fine).lerp(picture, resize(blur(sure, self._edge), materials.fine))

    @cached_property
    def staying(self) -> Tensor:
        return self._part[0] + self._rest[0] - self._renewed[0]

    @cached_property
    def hole(self) -> Tensor:
        covered = self._part[2] * self.subject * self._coarse_dome
        return hole_left(self.materials, self._gone, self.staying + self.lower, covered)

    @property
    def joint(self) -> Tensor:
        """Where the outline is pieced together: beside the rest of the subject, with nothing large drawn there."""
        materials, effect, side = self.materials, self.materials.effect, self.materials.side
        loose = (
            materials.after.mask({*effect.replaces} - {*effect.fits}, materials.coarse) * self._coarse_dome
        )
        beside = smooth_ramp(distance_to(ramp(self._rest[0], 0.4, 0.6)), 3 * JOIN * side, 2 * JOIN * side)
        bared = smooth_ramp(distance_to(self.hole), JOIN * side, SHADOW * side / 2)
        return beside * bared * ramp(blur(loose, SHADOW * side), 0.4, 0.25) * materials.unhidden

    @cached_property
    def dome(self) -> Tensor:
        """Fine: 1 in the frame, and beyond it as far as the part's outline would curve if the frame did not cut it."""
        materials, edge, new = self.materials, self._edge, self._renewed[2]
        side, drawn = materials.side, materials.drawn
        framed, soft = ramp(drawn, 0, 0.3), blur(new, edge)
        swell = blur(new * framed, DOME * side)
        is_cut = erode(new, 2 * edge).maximum(framed) * swell > 0.1  # and does not merely touch the edge
        ends = soft * (1 - soft) * framed * (1 - erode(drawn, edge))
        height = (swell - continued(swell, ends + 1e-6, DOME * side)).where(is_cut, -0.1)
        # The drawing is mirrored out there. The gaps between its own strands fray the edge.
        gaps = strands(materials.after.picture, 2 * materials.fine_side).clamp(-1, 0)
        beyond = ramp(resize(height, materials.fine) + FRAY * gaps, -1.2 * FRAY, 0)
        return resize(erode(drawn, edge), materials.fine).maximum(beyond)

    @cached_property
    def _coarse_dome(self) -> Tensor:
        return resize(self.dome, self.materials.coarse)

    @cached_property
    def _gone(self) -> Tensor:
        return ramp(self._renewed[0], *FAINT)

    @cached_property
    def _renewed(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.materials.masks(self.materials.effect.renews)

    @cached_property
    def _part(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.materials.masks(self._names)

    @cached_property
    def _rest(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.materials.masks(self.materials.subject_without(self._names))

    @property
    def _names(self) -> set[str]:
        return {*self.materials.effect.fits, *self.materials.effect.renews}

    @property
    def _edge(self) -> float:
        return EDGE * self.materials.side
