"""Move: the photo's own pixels follow the drawing, and their surroundings stretch to stay joined."""

from dataclasses import replace

import torch
from torch import Tensor

from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import (
    blur,
    continued,
    dilate,
    displaced,
    distance_to,
    mean_over,
    ramp,
    smooth_ramp,
)

# As shares of the frame's side.
SMOOTHING = 0.012
REACH = 0.25  # how far from what moves its surroundings stretch
HEM = 0.08  # over which movement fades beside what must stay


def move(materials: Materials) -> tuple[Materials, Tensor | None, Tensor]:
    """The photo and both drawings, all in the result's geometry. Also the photo's shift, and the frame's."""
    effect, side = materials.effect, materials.side
    flow = _trusted_flow(materials)
    shift, frame_shift = torch.zeros_like(flow), torch.zeros(1, 2, 1, 1)
    if effect.moves:
        photo, _, after = materials.masks(effect.moves)
        moving = ramp(after * materials.drawn, 0.3, 0.7)
        if effect.drags:
            # The generator keeps its subject centred. In a photo, it is the subject's outline that stays put.
            frame_shift = mean_over(flow, blur(moving, HEM * side / 2) * (1 - moving))
        held = 1 - photo - materials.photo.mask(set(effect.drags) - set(effect.moves), materials.coarse)
        near = smooth_ramp(distance_to(torch.maximum(moving, photo * materials.drawn)), REACH * side, 0)
        free = smooth_ramp(distance_to(blur(held, SMOOTHING * side)), SMOOTHING * side, HEM * side)
        shift = near * free * (displaced(flow, frame_shift.expand_as(flow)) - frame_shift)
    # Find, by fixed-point iteration, the place in `after` whose flow leads where the photo's shift does.
    to_after = frame_shift.expand_as(flow)
    for _ in range(6):
        to_after = to_after.lerp(shift - displaced(flow, to_after), 0.7)
    drawn = torch.minimum(displaced(materials.drawn, shift), displaced(materials.drawn, to_after))
    moved = replace(materials, after=materials.after.displaced(to_after), drawn=drawn)
    if not effect.moves:
        return moved, None, frame_shift
    photo_moved, before_moved = materials.photo.displaced(shift), materials.before.displaced(shift)
    return replace(moved, photo=photo_moved, before=before_moved), shift, -frame_shift


def _trusted_flow(materials: Materials) -> Tensor:
    """A generator's scenery drifts, and what comes or goes has no flow. There it is continued from the rest."""
    sigma = SMOOTHING * materials.side
    _, before, after = materials.masks(materials.effect.replaces)
    changed = dilate((after - before).abs(), sigma)
    subject = materials.after.mask(materials.named("subject"), materials.coarse)
    return continued(materials.flow, ramp(subject - changed, 0.5, 1) * materials.drawn, sigma)
