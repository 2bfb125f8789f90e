"""Renew: part of the subject is taken from the edited drawing in one piece, with none of the photo's own detail.

The old part is taken out, and the scenery behind it filled. Where that cannot be done, the photo keeps its outline, and
only what lies within both it and the drawing is renewed.
"""

from collections.abc import Set

import torch
from torch import Tensor

from styleflow_core.compositing.fibres import strands, unmixed
from styleflow_core.compositing.materials import Materials
from styleflow_core.compositing.toning import like_the_photo
from styleflow_core.compositing.uncovering import EDGE, FAINT, can_go, hole_left, with_hole_filled
from styleflow_core.networks.maps import blur, continued, distance_to, erode, ramp, smooth_ramp
from styleflow_core.networks.resizing import resize

# As shares of the frame's side.
JOIN = 0.05  # over which the drawing gives way to a surface that stays
REACH = 0.16  # the same for the rest of the subject, which may bear traces of the old part
DOME = 0.12  # the smoothing of an outline that is continued beyond the frame
FRAY = 0.025  # of that smoothed mask's height: how far strands move the outline


def renew(materials: Materials) -> tuple[Tensor, Tensor]:
    """The picture, and how much of the photo's detail each place kept."""
    effect, photo = materials.effect, materials.photo
    stuck = {
        name
        for name in effect.renews
        if not can_go(materials, ramp(photo.mask([name], materials.coarse), *FAINT))
        or (name in effect.keeps and materials.is_missed(name))
    }
    picture, detail = _within(materials, stuck) if stuck else _whole(materials)
    return picture, detail


def _whole(materials: Materials) -> tuple[Tensor, Tensor]:
    """Three layers: the scenery, the rest of the subject, and the part that is renewed with all that `fits`."""
    effect, side, fine, after = materials.effect, materials.side, materials.fine, materials.after.picture
    part = {*effect.fits, *effect.renews}
    old, _, new = materials.masks(effect.renews)
    own, _, drawn = materials.masks(part)
    own_rest, _, drawn_rest = materials.masks(materials.subject_without(part))
    gone, subject = ramp(old, *FAINT), drawn + drawn_rest
    # Wisps and trinkets that hang free would float, once what they hung from is another picture's.
    drawn = drawn * ramp(blur(subject, 2 * EDGE * side), 0.25, 0.45)
    dome = _dome(materials, new)
    changed = torch.maximum(gone, new * resize(dome, materials.coarse))
    changed = changed.maximum(ramp(blur(changed, JOIN * side / 1.5), 0.25, 0.35) * own)
    wanted = smooth_ramp(distance_to(changed), JOIN * side, EDGE * side) * (1 - materials.kept_mask)
    wanted = wanted.maximum(ramp(changed, 0.5, 0.9)) * materials.unhidden

    uncovered = ramp(materials.photo.mask({*effect.fits} & {*effect.renews}, materials.coarse), *FAINT)
    lower = _smoothed(own_rest + (uncovered * subject * materials.drawn), side)
    near = smooth_ramp(distance_to(uncovered), REACH * side, JOIN * side / 2)
    lower_share = lower * near * (1 - materials.kept_mask * (1 - gone)) * materials.unhidden
    staying = own + own_rest - old
    hole = hole_left(materials, gone, staying + lower_share, drawn * resize(dome, materials.coarse))

    share, colours = unmixed(after, resize(drawn + drawn_rest, fine), materials.fine_side)
    core = resize(ramp(blur(subject, EDGE * side), 0.75, 0.97), fine)
    is_part = ramp(continued(drawn / (subject + 1e-6), subject + 1e-6), 0.2, 0.6)
    share = share.maximum(core) * dome * resize(is_part * wanted, fine)
    colours = colours.lerp(after, core)
    sure = erode(ramp(subject, 0.7, 0.95), EDGE * side) * materials.drawn
    beneath = resize(continued(resize(after, materials.coarse), sure * drawn_rest + 1e-6, 3), fine)
    beneath = beneath.lerp(after, resize(blur(sure, EDGE * side), fine))

    lower_share = resize(lower_share, fine)
    total = 1 - (1 - share) * (1 - lower_share)
    colours = beneath.lerp(colours, share / total.clamp_min(1e-6))
    picture, detail = _shown(materials, with_hole_filled(materials, hole), colours, total)
    return picture, detail * (1 - resize(hole, fine))


def _smoothed(mask: Tensor, side: float) -> Tensor:
    return ramp(blur(mask, 1.5 * EDGE * side), 0.45, 0.8)


def _within(materials: Materials, stuck: Set[str]) -> tuple[Tensor, Tensor]:
    side, effect = materials.side, materials.effect
    old, _, new = materials.masks({*effect.renews} & {*(effect.fits or effect.renews)} - stuck)
    photo, _, after = materials.masks(materials.subject_without(stuck))
    inside = smooth_ramp(distance_to(1 - torch.minimum(photo, after)), EDGE * side / 2, JOIN * side)
    near = smooth_ramp(distance_to(torch.minimum(old, new)), JOIN * side, EDGE * side)
    share = resize(blur(inside * near, EDGE * side) * materials.drawn * materials.unhidden, materials.fine)
    picture, detail = _shown(materials, materials.photo.picture, materials.after.picture, share)
    # No mask has the tips of a drawn fringe. Near one, nothing may darken the photo.
    own, _, drawn = materials.masks(stuck)
    fringe = smooth_ramp(distance_to(erode(drawn * photo, EDGE * side)), 2 * JOIN * side, JOIN * side)
    return picture.lerp(picture.maximum(materials.photo.picture), resize(fringe, materials.fine)), detail


def _shown(materials: Materials, behind: Tensor, colours: Tensor, share: Tensor) -> tuple[Tensor, Tensor]:
    seam = ramp(resize(share, materials.coarse), 1, 0.7)
    return behind.lerp(like_the_photo(materials, colours, seam), share), 1 - share


def _dome(materials: Materials, new: Tensor) -> Tensor:
    """1 in the frame, and beyond it as far as the outline of `new` would curve if the frame did not cut it off."""
    side, drawn = materials.side, materials.drawn
    framed, soft = ramp(drawn, 0, 0.3), blur(new, EDGE * side)
    swell = blur(new * framed, DOME * side)
    is_cut = erode(new, 2 * EDGE * side).maximum(framed) * swell > 0.1  # and does not merely touch the edge
    ends = soft * (1 - soft) * framed * (1 - erode(drawn, EDGE * side))
    height = resize((swell - continued(swell, ends + 1e-6, DOME * side)).where(is_cut, -0.1), materials.fine)
    # The drawing is mirrored out there. Its own strands fray the edge.
    height = height + FRAY * strands(materials.after.picture, 2 * materials.fine_side).clamp(-1, 0)
    return resize(erode(drawn, EDGE * side), materials.fine).maximum(ramp(height, -1.2 * FRAY, 0))
