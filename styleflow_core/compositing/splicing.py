"""Bend the edited drawing so that its outline runs on into the photo's, where a replaced region ends."""

from dataclasses import replace

import torch

from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import blur, dilate, distance_to, ramp

# As shares of the frame's side.
RIM = 0.012
SMOOTHING = 0.035
FURTHEST = 0.08  # an outline that is further off is that of something else


def spliced(materials: Materials) -> Materials:
    effect, side, size = materials.effect, materials.side, materials.coarse
    if not effect.replaces:
        return materials
    photo = materials.photo
    staying = photo.mask(materials.subject_without({*effect.replaces, *effect.renews, *materials.kept}), size)
    rim = dilate(ramp(staying, 0.4, 0.6), RIM * side / 2) * dilate(
        ramp(photo.mask(materials.named("scenery"), size), 0.4, 0.6), RIM * side / 2
    )
    outside = (distance_to(materials.usable) - distance_to(1 - materials.usable)).clamp(-4 * side, 4 * side)
    outwards = torch.cat(torch.gradient(blur(outside, RIM * side), dim=(3, 2)), 1)
    # Only a drawing that falls short leaves a notch.
    weights = rim * materials.drawn * ramp(outside, FURTHEST * side, FURTHEST * side / 2)
    gap = outside.clamp_min(0) * outwards
    shift = -blur(weights * gap, SMOOTHING * side) / (blur(weights, SMOOTHING * side) + 0.01)
    return replace(materials, after=materials.after.displaced(shift))
