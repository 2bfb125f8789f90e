"""Move: the photo's own pixels follow the drawing, and their surroundings stretch to stay joined."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import (
    blur,
    continued,
    dilate,
    displaced,
    distance_to,
    mean_over,
    ramp,
    signed_distance,
    slope,
    smooth_ramp,
)

# As shares of the frame's side.
SMOOTHING = 0.012
OUTLINE = 0.06  # the wider smoothing near an outline, where surfaces turn in and out of view
REACH = 0.25  # how far from what moves its surroundings stretch
HEM = 0.08  # over which movement fades beside what must stay
PINNED = 0.6  # the share of an outline's movement that is taken out, since it would bend the scenery
STRETCH = 0.25, 0.5  # the local stretch between which a shift starts to be smoothed, and is smoothed fully
SMEARED = 0.4, 0.7  # the photo's area for each unit of the result's, between which its detail is lost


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
            frame_shift = mean_over(flow, _rim(moving, side))
        held = (
            1
            - photo
            - materials.photo.mask({*effect.drags, *effect.keeps} - {*effect.moves}, materials.coarse)
        )
        away = distance_to(torch.maximum(moving, photo * materials.drawn))
        free = smooth_ramp(distance_to(blur(held, SMOOTHING * side)), SMOOTHING * side, HEM * side)
        shift = displaced(flow, -frame_shift.expand_as(flow)) - frame_shift
        if effect.drags:
            shift = shift - PINNED * continued(shift, _rim(ramp(photo, 0.3, 0.7), side), HEM * side / 2)
            # Straight lines beside the subject would show every wiggle of its outline.
            broad = (1 - PINNED) * blur(shift, REACH * side / 2)
            shift = _eased(shift.lerp(broad, smooth_ramp(distance_to(photo), 0, HEM * side)), side)
        # Nothing lies beyond the canvas to be pulled in.
        inland = distance_to(F.pad(torch.zeros_like(held)[..., 1:-1, 1:-1], (1, 1, 1, 1), value=1))
        free = free * smooth_ramp(inland, 0, 1.5 * HEM * side)
        shift = smooth_ramp(away, REACH * side, 0) * free * shift
    # Find, by fixed-point iteration, the place in `after` whose flow leads where the photo's shift does.
    to_after = -frame_shift.expand_as(flow)
    for _ in range(6):
        to_after = to_after.lerp(shift - displaced(flow, to_after), 0.7)
    drawn = torch.minimum(displaced(materials.drawn, shift), displaced(materials.drawn, to_after))
    moved = replace(materials, after=materials.after.displaced(to_after), drawn=drawn)
    if not effect.moves:
        return moved, None, frame_shift
    photo_moved, before_moved = materials.photo.displaced(shift), materials.before.displaced(shift)
    return replace(moved, photo=photo_moved, before=before_moved), shift, frame_shift


def _rim(mask: Tensor, side: float) -> Tensor:
    return blur(mask, HEM * side / 2) * (1 - mask)


def _eased(shift: Tensor, side: float) -> Tensor:
    """Smoothed wherever it would stretch or squeeze the photo too much, so that a wider area shares it."""
    for _ in range(4):
        stretch = torch.cat(torch.gradient(shift, dim=(2, 3)), 1).square().sum(1, keepdim=True).sqrt()
        excess = blur(dilate(ramp(stretch, *STRETCH), HEM * side / 2), HEM * side / 2)
        shift = shift.lerp(blur(shift, HEM * side / 2), excess)
    return shift


def unsmeared(shift: Tensor) -> Tensor:
    """0 where a surface that turns into view would be stretched to a smear, and 1 elsewhere."""
    (x_down, y_down), (x_across, y_across) = torch.gradient(shift[0], dim=(1, 2))
    area = (1 + x_across) * (1 + y_down) - x_down * y_across
    return ramp(blur(area[None, None], 2), *SMEARED)


def _outline_correction(materials: Materials, flow: Tensor) -> Tensor:
    """What turns out of view has no flow, so one drawing's outline is not quite taken to the other's. This helps."""
    effect, side = materials.effect, materials.side
    masks = materials.masks(set(effect.moves) - set(effect.replaces))
    real, was, now = map(signed_distance, masks)
    outwards = slope(now, OUTLINE * side / 2)
    # Where the reconstruction's outline is not the photo's, as in long hair, it says little.
    faithful = ramp(displaced(real - was, flow).abs(), OUTLINE * side, OUTLINE * side / 2)
    rim = faithful * ramp(now.abs(), 2 * SMOOTHING * side, 0) * materials.drawn
    gap = (now - displaced(was, flow)).clamp(-OUTLINE * side, OUTLINE * side)
    return blur(rim * gap * outwards, OUTLINE * side) / (blur(rim, OUTLINE * side) + 0.03)


def _trusted_flow(materials: Materials) -> Tensor:
    """A generator's scenery drifts, and what comes or goes has no flow. There it is continued from the rest."""
    effect, side = materials.effect, materials.side
    _, before, after = materials.masks(effect.replaces)
    changed = dilate(torch.maximum(before, after), 2 * SMOOTHING * side)
    subject = materials.after.mask(effect.moves or materials.named("subject"), materials.coarse)
    trusted = ramp(subject - changed - materials.strayed, 0.5, 1) * materials.drawn
    if not effect.moves:  # then a long way is a false match
        trusted = (
            trusted * (-materials.flow.square().sum(1, keepdim=True) / (2 * SMOOTHING * side) ** 2).exp()
        )
    narrow, wide = (continued(materials.flow, trusted, sigma * side) for sigma in (SMOOTHING, OUTLINE))
    if effect.drags:
        wide = wide + _outline_correction(materials, wide)
    return wide.lerp(
        narrow, smooth_ramp(blur(subject * materials.drawn, OUTLINE * side), 0.7, 1) * bool(effect.moves)
    )
