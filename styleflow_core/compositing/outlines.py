"""Where a redraw acts, worked out from the regions of the photo and of both drawings. Every map is coarse."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from styleflow_core.compositing.materials import Masks, Materials
from styleflow_core.compositing.uncovering import EDGE, FAINT, SHADOW, can_go, hole_left
from styleflow_core.networks.maps import blur, continued, dilate, mean_over, ramp


@dataclass(frozen=True, eq=False)
class Outlines:
    materials: Materials
    intact: Tensor

    @cached_property
    def extent(self) -> Tensor:
        """Where the drawing shows: within surfaces that stay, and up to the edge of what comes or goes."""
        materials, effect, edge = self.materials, self.materials.effect, self._edge
        in_place = ramp(torch.stack(materials.masks({*effect.redraws, *self._losses})).amin(0), 0.4, 0.8)
        around = torch.maximum(dilate(self._swapped, 1.5 * self._shadow), 1 - self.intact) * self._steady
        surface = ramp(blur(torch.maximum(in_place * (1 - materials.strayed), around), edge), 0.55, 0.95)
        solid = ramp(blur(dilate(self._swapped, 3 * edge), edge), 0.1, 0.9) * ramp(
            materials.usable, 0.45, 0.85
        )
        solid = solid * (self._subjects.photo + dilate(self._swapped, edge)).clamp_max(1)
        kept = materials.kept_mask * (1 - self._came)
        return torch.maximum(surface, solid) * (1 - kept) * materials.unhidden * materials.drawn

    @cached_property
    def hole(self) -> Tensor:
        """Where scenery comes into view."""
        materials = self.materials
        others = materials.subject_without(materials.effect.replaces)
        staying = materials.photo.mask(others, materials.coarse)
        return hole_left(materials, self._went, staying, materials.usable * materials.drawn)

    @cached_property
    def unchanged(self) -> Tensor:
        """Where the three pictures show the same, so that their colours can be compared."""
        return self._steady * (1 - dilate(self._swapped, self._shadow))

    @cached_property
    def replaced(self) -> Tensor:
        """Where a replaced region is both before and after, though perhaps as quite another thing."""
        return ramp(torch.minimum(*self.materials.masks(self.materials.effect.replaces)[1:]), 0.3, 0.7)

    @cached_property
    def new_things(self) -> Tensor:
        """In and just around the replaced regions."""
        around = dilate(self._swapped.maximum(self.replaced), 2 * self._edge)
        return ramp(blur(around, self._edge), 0.1, 0.7)

    @cached_property
    def still_there(self) -> Tensor:
        """Where what the photo showed has not gone."""
        gone = ramp(blur(dilate(self._went, self._shadow), self._shadow / 2), 0.1, 0.8)
        return self.intact * (1 - gone) * ramp(self._subjects.before, 0.2, 0.6)

    @cached_property
    def _losses(self) -> dict[str, Tensor]:
        """For each replaced region, where the photo loses it. One that would uncover too much is left as it is."""
        losses = {name: self._loss(name) for name in self.materials.effect.replaces}
        return {name: loss for name, loss in losses.items() if can_go(self.materials, loss)}

    def _loss(self, name: str) -> Tensor:
        drawn = self.materials.drawn
        photo, before, after = self.materials.masks([name])
        was = ramp(photo if self.materials.is_missed(name) else before, 0.3, 0.7) * drawn
        lost = ramp(continued(1 - after, torch.maximum(was, after * drawn), self._edge), 0.35, 0.65)
        # What is left of a region that mostly went is not the same thing, and must not keep tufts of the old.
        return lost.maximum(ramp(mean_over(lost, was), 0.35, 0.5)) * ramp(photo, *FAINT)

    @cached_property
    def _went(self) -> Tensor:
        """Where the photo loses a replaced region, beyond the frame too, and the scraps that this encloses."""
        went = torch.stack([torch.zeros_like(self.materials.drawn), *self._losses.values()]).amax(0)
        return went.maximum(ramp(blur(went, 2 * self._shadow), 0.3, 0.45) * self._steady)

    @cached_property
    def _came(self) -> Tensor:
        came = torch.zeros_like(self.materials.drawn)
        for name in self._losses:
            photo, before, after = (ramp(mask, *FAINT) for mask in self.materials.masks([name]))
            came = came.maximum(after * (1 - torch.minimum(photo, before)) * self.materials.drawn)
        return came

    @cached_property
    def _swapped(self) -> Tensor:
        return self._came.maximum(self._went)

    @cached_property
    def _subjects(self) -> Masks:
        return self.materials.masks(self.materials.named("subject"))

    @cached_property
    def _steady(self) -> Tensor:
        return ramp(torch.stack(self._subjects).amin(0), 0.5, 0.9) * self.materials.drawn

    @property
    def _edge(self) -> float:
        return EDGE * self.materials.side

    @property
    def _shadow(self) -> float:
        return SHADOW * self.materials.side
