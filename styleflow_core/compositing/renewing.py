"""Renew: part of the subject is taken from the edited drawing in one piece, with none of the photo's own detail.

The old part is taken out, and the scenery behind it filled. Where that cannot be done, the photo keeps its outline, and
only what lies within both it and the drawing is renewed.
"""

from collections.abc import Set

import torch
from torch import Tensor

from styleflow_core.compositing.fibres import strands, unmixed
from styleflow_core.compositing.grain import grain
from styleflow_core.compositing.materials import Materials
from styleflow_core.compositing.uncovering import EDGE, FAINT, SHADOW, can_go, hole_left, with_hole_filled
from styleflow_core.networks.maps import blur, continued, dilate, distance_to, erode, ramp, smooth_ramp
from styleflow_core.networks.resizing import resize

# As shares of the frame's side.
TONE = 0.075  # colour that is broader than this stays the photo's
JOIN = 0.06  # over which the drawing gives way to a surface that stays
BRIDGE = 0.035  # gaps of about this width are closed
DOME = 0.12  # the smoothing of an outline that is continued beyond the frame
FRAY = 0.025  # of that smoothed mask's height: how far strands move the outline
BLACK = 1.2  # beyond the pictures' scale, so that the darkest places do not decide a gain


def renew(materials: Materials) -> tuple[Tensor, Tensor]:
    """The picture, and how much of the photo's detail each place kept."""
    effect, photo = materials.effect, materials.photo
    stuck = {
        name
        for name in effect.renews
        if not can_go(materials, ramp(photo.mask([name], materials.coarse), *FAINT))
        or (name in effect.keeps and materials.is_missed(name))
    }
    behind, hole, share, colours = _within(materials, stuck) if stuck else _whole(materials)
    detail = (1 - resize(hole, materials.fine)) * (1 - share)
    return behind.lerp(_in_photos_tone(materials, colours) + grain(materials), share), detail


def _whole(materials: Materials) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """What lies behind, the coarse hole in that, the drawing's share of each pixel, and its own colour there."""
    side, fine, names = materials.side, materials.fine, materials.effect.renews
    old, _, new = materials.masks(names)
    staying, _, surface = materials.masks(materials.subject_without(names))
    gone, surface, dome = ramp(old, *FAINT), surface * materials.drawn, _dome(materials, new)
    new = new * resize(dome, materials.coarse)
    hole = hole_left(materials, gone, staying, new + surface)
    share, colours = unmixed(materials.after.picture, resize(new + surface, fine), materials.fine_side)
    # A surface that stays is drawn only to join the new part to the photo's own.
    joint = smooth_ramp(distance_to(torch.maximum(gone, new)), JOIN * side, EDGE * side)
    joint = joint * (staying + dilate(gone, SHADOW * side)).clamp_max(1) * (1 - materials.kept_mask)
    core = resize(ramp(blur(new + surface, EDGE * side), 0.75, 0.97), fine)
    joint = ramp(resize(new + surface, fine), 0.5, 0.9) * resize(joint * materials.drawn, fine)
    is_new = resize(ramp(continued(new / (new + surface + 1e-6), new + surface), 0.2, 0.6), fine)
    share = joint.lerp(share.maximum(core) * dome, is_new) * resize(materials.unhidden, fine)
    return (
        _bridged(materials, hole, staying),
        hole,
        share,
        colours.lerp(materials.after.picture, core.maximum(1 - is_new)),
    )


def _bridged(materials: Materials, hole: Tensor, staying: Tensor) -> Tensor:
    """The filled photo, where gaps between the drawing and a surface that stays are closed with that surface."""
    names = materials.subject_without(materials.effect.replaces)
    both = torch.maximum(staying, materials.after.mask(names, materials.coarse))
    bridge = ramp(blur(both, BRIDGE * materials.side), 0.56, 0.6) * ramp(hole, 0, 0.3)
    bridge = bridge * ramp(blur(staying, BRIDGE * materials.side), 0.1, 0.25)
    sure = erode(ramp(staying, 0.7, 0.95), EDGE * materials.side)
    colour = continued(resize(materials.photo.picture, materials.coarse), sure)
    share = resize(bridge * sure.amax(), materials.fine)
    return with_hole_filled(materials, hole).lerp(resize(colour, materials.fine), share)


def _within(materials: Materials, stuck: Set[str]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    side = materials.side
    old, _, new = materials.masks(set(materials.effect.renews) - stuck)
    photo, _, after = materials.masks(materials.subject_without(stuck))
    inside = smooth_ramp(distance_to(1 - torch.minimum(photo, after)), EDGE * side / 2, JOIN * side)
    near = smooth_ramp(distance_to(torch.minimum(old, new)), JOIN * side, EDGE * side)
    share = blur(inside * near, EDGE * side) * materials.drawn * materials.unhidden
    return (
        materials.photo.picture,
        torch.zeros_like(share),
        resize(share, materials.fine),
        materials.after.picture,
    )


def _dome(materials: Materials, new: Tensor) -> Tensor:
    """1 in the frame, and beyond it as far as the outline of `new` would curve if the frame did not cut it off."""
    side, drawn = materials.side, materials.drawn
    framed, soft = ramp(drawn, 0, 0.3), blur(new, EDGE * side)
    swell = blur(new * framed, DOME * side)
    is_cut = erode(new, 2 * EDGE * side).maximum(framed) * swell > 0.1  # and does not merely touch the edge
    ends = soft * (1 - soft) * framed * (1 - erode(drawn, EDGE * side))
    height = resize((swell - continued(swell, ends + 1e-6, DOME * side)).where(is_cut, -0.1), materials.fine)
    # The drawing is mirrored out there. Its own strands fray the edge.
    height = height + FRAY * strands(materials.after.picture, 2 * materials.fine_side)
    return resize(erode(drawn, EDGE * side), materials.fine).maximum(ramp(height, -1.5 * FRAY, FRAY / 2))


def _in_photos_tone(materials: Materials, colours: Tensor) -> Tensor:
    """Compared where all three pictures show the same surface. A gain, so that black stays black."""
    names = materials.subject_without(materials.effect.replaces)
    same = sum(ramp(torch.stack(materials.masks([name])).amin(0), 0.5, 0.9) for name in names)
    same = erode(same * materials.drawn, EDGE * materials.side)
    photo, after = (
        continued(resize(each.picture, materials.coarse) + BLACK, same + 1e-6, TONE * materials.side)
        for each in (materials.photo, materials.after)
    )
    return (colours + BLACK) * resize(photo / after, materials.fine) - BLACK
