"""Overlay: a thin, solid thing is laid on the photo, with all that it encloses and the shading around it."""

from dataclasses import replace

import torch
from torch import Tensor

from styleflow_core.compositing.materials import Materials, Segmented
from styleflow_core.compositing.toning import like_the_photo
from styleflow_core.compositing.uncovering import EDGE
from styleflow_core.networks.maps import blur, closed, dilate, distance_to, mean_over, ramp, smooth_ramp
from styleflow_core.networks.resizing import resize

TRACE = 0.015  # of a mask, which is never sure of a thin thing
GAP = 0.07  # of the frame's side: half the widest break in the thing that is closed
DARK = 0.6, 0.4  # times the brightness of the surface that it rests on


def overlay(materials: Materials) -> tuple[Tensor, Tensor]:
    """The picture, and how much of the photo's detail each place kept."""
    fine, edge, photo = materials.fine, EDGE * materials.side, materials.photo.picture
    mask = materials.after.mask(materials.effect.overlays, materials.coarse)
    inside, kept = (
        _hull(mask, materials.side),
        torch.maximum(*materials.masks(materials.kept)[::2]),
    )
    near = (
        smooth_ramp(blur(distance_to(inside), edge / 2), 2 * edge, 0) * materials.unhidden * materials.drawn
    )
    near = near * smooth_ramp(blur(distance_to(kept), edge / 2), edge, 3 * edge).maximum(
        ramp(mask, TRACE, 0.2)
    )
    colours = like_the_photo(materials, materials.after.picture, ramp(near, 1, 0.7) * (1 - inside))
    # Off its surface the drawing has other things around it, from which only darkness tells it.
    own, _, drawn = materials.masks(materials.effect.fits)
    resting = resize(ramp(blur(own * drawn, edge), 0.6, 0.95), fine)
    shade = colours.mean(1, keepdim=True) + 1
    solid = resize(ramp(mask, 0.4, 0.9), fine) * ramp(shade / mean_over(shade, resting).clamp_min(0.1), *DARK)
    share = resize(near, fine) * resting.maximum(solid)
    return photo.lerp(colours, share), 1 - share


def with_hulls(materials: Materials) -> Materials:
    """In the photo, an overlay that is to go takes along all that it encloses: that has its reflections and shadows."""
    photo, effect = materials.photo, materials.effect
    for name in effect.lifted:
        regions = {each: photo.mask([each], materials.coarse) for each in photo.regions}
        hull = dilate(_hull(regions[name], materials.side), EDGE * materials.side) * materials.unhidden
        regions = {each: mask * (1 - hull) + hull * (each == name) for each, mask in regions.items()}
        photo = Segmented(photo.picture, regions)
    return replace(materials, photo=photo)


def _hull(mask: Tensor, side: float) -> Tensor:
    return closed(mask > TRACE, GAP * side)
