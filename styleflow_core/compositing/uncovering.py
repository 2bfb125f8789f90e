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
SECOND_KIND = 10  # the weight of any other kind of scenery, whose outline must be invented too
FAINT = 0.1, 0.4  # a mask over thin things, such as wire frames and wisps, is never sure
MARK = 0.012, 0.025  # on the pictures' scale: how far a mark stands out
PLAIN = 0.025  # the share of plain scenery that may be marks


def can_go(materials: Materials, going: Tensor) -> bool:
    """Whether the scenery behind it can be filled."""
    area = going * (1 - materials.usable * materials.drawn) / materials.side**2
    kinds = [materials.photo.mask([name], materials.coarse) for name in materials.named("scenery")]
    if area.sum() <= MOST_UNCOVERED / SECOND_KIND or len(kinds) < 2:
        return bool(area.sum() <= MOST_UNCOVERED)
    by_kind = (area * continued(torch.cat(kinds, 1), torch.stack(kinds).sum(0) ** 4)).sum((2, 3))
    return bool(area.sum() + (SECOND_KIND - 1) * (by_kind.sum() - by_kind.max()) <= MOST_UNCOVERED)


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
    for name in materials.named("scenery"):
        region = erode(ramp(materials.photo.mask([name], materials.coarse), 0.5, 0.8), 2 * EDGE * side)
        marks = ramp((shade - continued(shade, region, 2 * EDGE * side)).abs(), *MARK)
        beyond = region * (away > WISPS * side / 2.5)
        busy = continued(marks, beyond + 1e-9, WISPS * side / 4).minimum(
            mean_over(marks, beyond * (away > WISPS * side / 2))
        )
        found = found + region * marks * (busy < PLAIN)
    return dilate(found * (away < WISPS * side), SHADOW * side)
