"""Renew: part of the subject is taken from the edited drawing in one piece, with none of the photo's own detail.

The old part is taken out, and the scenery behind it filled. Where that cannot be done, the photo keeps its outline, and
only what lies within both it and the drawing is renewed.
"""

from collections.abc import Set

import torch
from torch import Tensor

from styleflow_core.compositing.fibres import unmixed
from styleflow_core.compositing.joints import Joint
from styleflow_core.compositing.layers import JOIN, Layers
from styleflow_core.compositing.materials import Materials
from styleflow_core.compositing.placing import stuck_regions
from styleflow_core.compositing.toning import like_the_photo
from styleflow_core.compositing.uncovering import EDGE, FAINT, with_hole_filled
from styleflow_core.networks.maps import blur, distance_to, erode, ramp, smooth_ramp
from styleflow_core.networks.resizing import resize


def renew(materials: Materials) -> tuple[Tensor, Tensor]:
    """The picture, and how much of the photo's detail each place kept."""
    stuck = stuck_regions(materials)
    return _within(materials, stuck) if stuck else _whole(materials)


def _whole(materials: Materials) -> tuple[Tensor, Tensor]:
    layers, fine, after = Layers(materials), materials.fine, materials.after.picture
    matte, colours = unmixed(after, resize(layers.subject, fine), materials.fine_side)
    core = resize(ramp(blur(layers.subject, EDGE * materials.side), 0.75, 0.97), fine)
    upper = (
        matte.maximum(core)
        * layers.within_reach
        * layers.in_frame
        * layers.in_view
        * resize(layers.upper, fine)
    )
    share = 1 - (1 - upper) * (1 - resize(layers.lower, fine))
    colours = colours.lerp(after, core)
    if layers.lower.any():
        colours = layers.lower_colours.lerp(colours, upper / share.clamp_min(1e-6))

    joint = Joint(materials, resize(share, materials.coarse).maximum(layers.staying), layers.joint)
    hole = layers.hole.maximum(joint.cut_off)
    photo, scenery = materials.photo.picture, with_hole_filled(materials, hole)
    behind = photo.lerp(scenery, resize(layers.hole / hole.clamp_min(1e-6), fine))
    if materials.effect.is_graft:
        loose, strands = layers.loose
        colours, share = (
            colours.lerp(strands, (1 - share / (loose + 1e-6)).clamp_min(0)),
            share.maximum(loose),
        )
    colours = _toned(materials, colours, share)
    picture = behind.lerp(colours, share)
    shadow = blur(resize(colours - picture, materials.coarse), EDGE * materials.side).clamp_min(0)
    picture = picture + resize(layers.shaded * shadow, fine)
    return joint.smoothed(picture, scenery), (1 - share) * (1 - resize(hole, fine))


def _within(materials: Materials, stuck: Set[str]) -> tuple[Tensor, Tensor]:
    side, effect = materials.side, materials.effect
    old, _, new = materials.masks({*effect.renews} & {*(effect.fits or effect.renews)} - stuck)
    photo, _, after = materials.masks(materials.subject_without(stuck))
    inside = smooth_ramp(distance_to(1 - torch.minimum(photo, after)), EDGE * side / 2, JOIN * side)
    near = smooth_ramp(distance_to(torch.minimum(old, new)), JOIN * side, EDGE * side)
    going = materials.photo.mask({*effect.replaces} & {*effect.fits} - stuck, materials.coarse)
    going = smooth_ramp(distance_to(ramp(going, *FAINT)), JOIN * side, EDGE * side) * ramp(photo, 0.3, 0.7)
    share = (blur(inside * near, EDGE * side) * materials.drawn).maximum(going) * materials.unhidden
    share = resize(share, materials.fine)
    colours = materials.after.picture
    if going.any():
        colours = colours.lerp(Layers(materials).lower_colours, resize(going, materials.fine))
    picture = materials.photo.picture.lerp(_toned(materials, colours, share), share)
    # No mask has the tips of a drawn fringe. Near one, nothing may darken the photo.
    drawn = materials.after.mask(stuck, materials.coarse)
    fringe = smooth_ramp(distance_to(erode(drawn * photo, EDGE * side)), 2 * JOIN * side, JOIN * side)
    return picture.lerp(picture.maximum(materials.photo.picture), resize(fringe, materials.fine)), 1 - share


def _toned(materials: Materials, colours: Tensor, share: Tensor) -> Tensor:
    return like_the_photo(materials, colours, seam=ramp(resize(share, materials.coarse), 1, 0.7))
