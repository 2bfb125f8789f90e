"""The scenery that comes into view where the photo loses part of its subject. Every map is coarse."""

import torch
from torch import Tensor

from styleflow_core.compositing.filling import filled
from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import blur, continued, dilate, distance_to, erode, mean_over, ramp
from styleflow_core.networks.resizing import resize

# As shares of the frame's side.
EDGE = 0.008  # how far a region's outline may be off
SHADOW = 0.03  # how far a thing's shadow reaches
WISPS = 0.3  # and its loose strands
MOST_UNCOVERED = 0.17  # of the frame's area: more invented scenery than this does not look real
USUAL_CONTRAST = 0.06  # of a backdrop whose area counts once
COSTS = 0.35, 2  # the least and most that a backdrop's area counts
ATTACHED = 10  # what other scenery counts, since its outline must be invented too
FAINT = 0.1, 0.4  # a mask over thin things, such as wire frames and wisps, is never sure
MARK = 0.012, 0.025  # on the pictures' scale: how far a mark stands out
PLAIN = 0.025  # the share of plain scenery that may be marks


def can_go(materials: Materials, going: Tensor) -> bool:
    """Whether the scenery behind it can be filled. The busier that is, the less of it can be invented."""
    area = going * (1 - materials.usable * materials.drawn) / materials.side**2
    if area.sum() <= MOST_UNCOVERED / ATTACHED:
        return True
    backdrop, attached = (
        materials.photo.mask(names, materials.coarse) for names in (materials.backdrop, materials.attached)
    )
    shade, sigma = (
        resize(materials.photo.picture, materials.coarse).mean(1, keepdim=True),
        SHADOW * materials.side,
    )
    clear = erode(ramp(backdrop, 0.6, 0.9), sigma) + 1e-6
    contrast = continued((shade - continued(shade, clear, 2 * sigma)).abs(), clear, 2 * sigma)
    cost = torch.where(
        distance_to(attached) < distance_to(backdrop), ATTACHED, (contrast / USUAL_CONTRAST).clamp(*COSTS)
    )
    return bool((area * cost).sum() <= MOST_UNCOVERED)


def hole_left(materials: Materials, gone: Tensor, staying: Tensor, covered: Tensor) -> Tensor:
    """What `gone` leaves, where no part of the subject is `staying`, and no drawing has `covered` it."""
    edge = EDGE * materials.side
    staying = ramp(blur(staying, 2 * edge), 0.44, 0.56) * ramp(staying, 0.15, 0.4)
    covered = ramp(erode(covered, 2 * edge), 0.5, 1)
    uncovered = gone * (1 - covered)
    uncovered = torch.maximum(dilate(uncovered, 3 * edge), _wisps(materials, uncovered))
    return ramp(blur(uncovered, edge), 0.2, 0.8) * materials.unhidden * (1 - staying) * (1 - covered)


def with_hole_filled(materials: Materials, hole: Tensor) -> Tensor:
    picture = materials.photo.picture
    return picture.lerp(filled(materials, hole), resize(hole, materials.fine)) if hole.any() else picture


def _wisps(materials: Materials, uncovered: Tensor) -> Tensor:
    """No segmenter finds every strand. They only show against plain scenery, and there any thin mark is one."""
    side, found = materials.side, torch.zeros_like(uncovered)
    if not (any(effect.fibres for effect in materials.effects) and (uncovered > 0.5).any()):
        return found
    shade, away = (
        resize(materials.photo.picture, materials.coarse).mean(1, keepdim=True),
        distance_to(uncovered),
    )
    scenery = materials.named("scenery")
    for name in scenery:
        region = erode(ramp(materials.photo.mask([name], materials.coarse), 0.5, 0.8), 2 * EDGE * side)
        others = dilate(materials.photo.mask({*scenery} - {name}, materials.coarse), EDGE * side)
        marks = ramp((shade - continued(shade, region, 2 * EDGE * side)).abs(), *MARK)
        beyond = region * (away > WISPS * side / 2.5)
        busy = continued(marks, beyond + 1e-9, WISPS * side / 4).minimum(
            mean_over(marks, beyond * (away > WISPS * side / 2))
        )
        # Not into another kind of scenery, whose edge a fill would smear.
        found = found + (1 - others) * dilate(
            region * marks * (busy < PLAIN) * (away < WISPS * side), SHADOW * side
        )
    return found
