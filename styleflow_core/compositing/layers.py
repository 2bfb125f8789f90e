"""Where a renewal draws. Over the scenery lies the rest of the subject, and over that the part which is renewed.

The part includes all that it `fits`. Maps are coarse, unless they say otherwise.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from styleflow_core.compositing.fibres import loose_strands, strands
from styleflow_core.compositing.materials import Masks, Materials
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
FRAY = 0.55  # of the fading at the frame's edge


@dataclass(frozen=True, eq=False)
class Layers:
    materials: Materials

    @cached_property
    def subject(self) -> Tensor:
        """In the drawing."""
        return self._drawn_part + self._rest.after

    @cached_property
    def upper(self) -> Tensor:
        """Where the drawn part shows, as far as it reaches."""
        materials, side, subject = self.materials, self.materials.side, self.subject + 1e-6
        is_part = ramp(continued(self._drawn_part / subject, subject), 0.2, 0.6)
        # The rest comes along, so that the seam runs through one plain surface, and not where several meet.
        room = distance_to(torch.maximum(*materials.masks(materials.attached)[::2]) + 1 - materials.drawn)
        return self._wanted * is_part.maximum(smooth_ramp(room, 0, JOIN * side))

    @cached_property
    def lower(self) -> Tensor:
        """Where the rest is drawn: on the photo's own, and where the old part hid it."""
        materials, effect, side = self.materials, self.materials.effect, self.materials.side
        uncovered = ramp(materials.photo.mask({*effect.fits} & {*effect.renews}, materials.coarse), *FAINT)
        body = closed(
            self._rest.photo + (self.subject - self._outer.after) * materials.drawn > 0.5, JOIN * side
        )
        area = ramp(blur(self._rest.photo + uncovered * body, self._edge), 0.45, 0.85)
        near = smooth_ramp(distance_to(uncovered), REACH * side, JOIN * side / 2)
        return area * near * (1 - self._kept) * materials.unhidden

    @property
    def lower_colours(self) -> Tensor:
        """Fine: the drawing, with its surface continued to where it shows something else."""
        materials, picture = self.materials, self.materials.after.picture
        surface = self._rest.after + materials.after.mask(materials.effect.fits, materials.coarse)
        sure = erode(ramp(surface, 0.7, 0.95), self._edge) * materials.drawn
        smooth = continued(resize(picture, materials.coarse), sure * self._rest.after + 1e-6, self._edge)
        return resize(smooth, materials.fine).lerp(picture, resize(blur(sure, self._edge), materials.fine))

    @cached_property
    def staying(self) -> Tensor:
        return self._part.photo + self._rest.photo - self._renewed.photo - self._overdrawn

    @cached_property
    def hole(self) -> Tensor:
        covered = self._drawn_part * self._coarse_frame
        gone = self._gone.maximum(self._overdrawn)
        return hole_left(
            self.materials, gone, self.staying + self.lower + erode(covered, self._edge), covered
        )

    @property
    def shaded(self) -> Tensor:
        """Where the old part may have cast a shadow on the photo's own surface."""
        materials, side = self.materials, self.materials.side
        surface = torch.minimum(*materials.masks({*materials.effect.fits} - materials.kept)[::2])
        near = smooth_ramp(self._to_gone, 2.5 * JOIN * side, JOIN * side)
        return near * ramp(blur(surface, self._edge), 0.7, 1) * materials.drawn * materials.unhidden

    @property
    def joint(self) -> Tensor:
        """Where the outline is pieced together: beside the photo's own, and clear of things that are drawn whole."""
        materials, side = self.materials, self.materials.side
        whole = self._outer.after * self._coarse_frame + materials.kept_mask
        clear = smooth_ramp(
            distance_to(ramp(blur(whole, 2 * self._edge), 0.3, 0.9)), SHADOW * side / 2, JOIN * side
        )
        beside = smooth_ramp(distance_to(self.staying), 3 * JOIN * side, 2 * JOIN * side)
        bared = smooth_ramp(distance_to(self.hole), JOIN * side, SHADOW * side / 2)
        if materials.effect.is_graft:  # the photo has met it, wherever the photo's own outline could be seen
            hidden = materials.photo.mask(materials.effect.covering, materials.coarse)
            bared = bared * smooth_ramp(distance_to(hidden), 2 * JOIN * side, JOIN * side)
        return clear * beside * bared * materials.unhidden

    @cached_property
    def in_frame(self) -> Tensor:
        """Fine. Where the frame cuts through fibres, the gaps between their strands fray the edge."""
        materials, fine = self.materials, self.materials.fine
        fibres = materials.after.mask(materials.effect.replaces, fine)
        gaps = fibres * strands(materials.after.picture, 2 * materials.fine_side).clamp(-1, 0)
        return ramp(resize(materials.drawn, fine) * (1 + FRAY * gaps), 0.1, 0.45)

    @cached_property
    def loose(self) -> tuple[Tensor, Tensor]:
        """Fine: the share and colour of drawn strands that no mask has."""
        materials, fine = self.materials, self.materials.fine
        after, covering = materials.after, materials.effect.covering
        well_within = resize(ramp(materials.drawn, 0.6, 1), fine)  # a half-faded edge would be a halo
        behind = after.mask([*materials.backdrop, *covering], fine) * well_within
        share, colours = loose_strands(after.picture, after.mask(covering, fine), behind, materials.fine_side)
        return share * self.in_view * resize(materials.unhidden, fine), colours

    @property
    def within_reach(self) -> Tensor:
        """Fine. Only fibres reach beyond their mask: beside a surface, what has its colour is a drawn shadow."""
        materials = self.materials
        fibres = ramp(materials.after.mask(materials.effect.replaces, materials.coarse), 0.3, 0.7)
        reach = dilate(ramp(self.subject, 0.3, 0.6), self._edge / 2).maximum(dilate(fibres, 3 * self._edge))
        return resize(blur(reach, self._edge / 3), materials.fine)

    @cached_property
    def in_view(self) -> Tensor:
        """Fine. Around the fitted regions, the drawing falls behind the photo's attached scenery, which hides its
        ends. The drawing's own stays out, with all that the edit keeps."""
        materials, fine = self.materials, self.materials.fine
        outer = ramp(materials.after.mask(materials.effect.fits, fine), 0.5, 0.1)
        own = materials.photo.mask(materials.attached, fine)
        drawn = materials.after.mask([*materials.attached, *materials.kept - {*materials.effect.fits}], fine)
        return 1 - outer * torch.maximum(ramp(own, 0.5, 0.85), ramp(drawn, 0.05, 0.3))

    @cached_property
    def _wanted(self) -> Tensor:
        materials, side = self.materials, self.materials.side
        # Beside the rest of the subject, a sliver is only the two pictures' disagreement about an outline.
        apart = (distance_to(self._rest.photo) > 1.5 * REACH * side).float()
        changed = torch.maximum(self._gone * self._part.after, self._renewed.after) * self._coarse_frame
        solid = dilate(ramp(blur(changed, 1.5 * self._edge), 0.5, 0.6), 2 * self._edge)
        rim = apart * dilate(self._gone, 2 * self._edge) * self._part.after * self._coarse_frame
        changed = changed.maximum(rim) * solid.maximum(apart)
        enclosed = changed.maximum(closed(changed > 0.5, 2 * JOIN * side) * self._part.photo)
        # It reaches twice as far on the rest.
        away = distance_to(enclosed) / (1 + blur(self._rest.photo, JOIN * side / 2))
        near = smooth_ramp(away, JOIN * side, 1.5 * self._edge) * (1 - self._kept)
        return near.maximum(ramp(changed, 0.5, 0.9)) * materials.unhidden

    @cached_property
    def _kept(self) -> Tensor:
        """But not its rim, where the old part lay over it."""
        return self.materials.kept_mask * smooth_ramp(self._to_gone, self._edge, 3 * self._edge)

    @cached_property
    def _overdrawn(self) -> Tensor:
        """Where the photo's own part gives way to the drawn one, even if that is smaller."""
        beside = distance_to(self._outer.photo) < JOIN * self.materials.side
        return (self._part.photo - self._renewed.photo) * ramp(self._wanted, 0.7, 1) * beside

    @cached_property
    def _outer(self) -> Masks:
        return self.materials.masks(self.materials.effect.outer)

    @cached_property
    def _drawn_part(self) -> Tensor:
        """Less the wisps and trinkets that hang free. They would float beside the photo's own outline."""
        return self._part.after * ramp(blur(self._part.after, 2.5 * self._edge), 0.27, 0.42)

    @cached_property
    def _coarse_frame(self) -> Tensor:
        return resize(self.in_frame, self.materials.coarse)

    @cached_property
    def _gone(self) -> Tensor:
        return ramp(self._renewed.photo, *FAINT)

    @cached_property
    def _to_gone(self) -> Tensor:
        return distance_to(self._gone)

    @cached_property
    def _renewed(self) -> Masks:
        return self.materials.masks(self.materials.effect.renews)

    @cached_property
    def _part(self) -> Masks:
        return self.materials.masks(self._names)

    @cached_property
    def _rest(self) -> Masks:
        return self.materials.masks(self.materials.subject_without(self._names))

    @property
    def _names(self) -> set[str]:
        return {*self.materials.effect.fits, *self.materials.effect.renews}

    @property
    def _edge(self) -> float:
        return EDGE * self.materials.side
