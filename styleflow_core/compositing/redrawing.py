"""Redraw: new content from the edited drawing, with all of the photo's own detail that leaves no ghost.

    result = after + tint + keep × (photo − before − tint)

With `keep` at 1 that is the photo plus the drawings' difference. With 0 it is the drawing, in the photo's colours.
"""

import torch
from torch import Tensor

from styleflow_core.compositing.filling import filled
from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import blur, continued, dilate, erode, ramp
from styleflow_core.networks.resizing import resize

# As shares of the frame's side.
EDGE = 0.008  # how far a region's outline may be off
SHADOW = 0.025  # how far a thing shades its surroundings
TONE = 0.12  # colour that is broader than this stays the photo's
# On the pictures' scale.
OPAQUE = 0.2, 0.5  # changes between which the photo's detail becomes hidden
GRAIN = 0.02  # texture that is fainter than this counts as none


def redraw(materials: Materials) -> tuple[Tensor, Tensor]:
    """The picture, and how much of the photo's detail each place kept."""
    effect, edge, fine = materials.effect, EDGE * materials.side, materials.fine
    unhidden = ramp(materials.photo.mask(materials.named("occluder"), materials.coarse), 0.6, 0.2)
    unhidden = unhidden * materials.redrawable
    _, was_subject, is_subject = subjects = materials.masks(materials.named("subject"))
    came, went = _came_and_went(materials)
    swapped = torch.maximum(came, went)
    steady = ramp(torch.stack(subjects).amin(0), 0.5, 0.9) * materials.drawn

    in_place = ramp(torch.stack(materials.masks({*effect.redraws, *effect.replaces})).amin(0), 0.4, 0.8)
    around = dilate(swapped, SHADOW * materials.side) * steady
    surface = ramp(blur(torch.maximum(in_place, around), edge), 0.55, 0.95)
    solid = ramp(blur(dilate(swapped, 2 * edge), edge / 2), 0.1, 0.9) * ramp(is_subject, 0.4, 0.8)
    extent = resize(torch.maximum(surface, solid) * unhidden * materials.drawn, fine)

    ground = materials.photo.picture
    hole = ramp(blur(dilate(went, SHADOW * materials.side), edge), 0.2, 0.8)
    staying = materials.photo.mask(set(materials.named("subject")) - set(effect.replaces), materials.coarse)
    hole = hole * unhidden * torch.maximum(went, ramp(subjects[0], 0.8, 0.4)) * ramp(staying, 0.8, 0.4)
    hole = hole * ramp(erode(is_subject * materials.drawn, 2 * edge), 1, 0.5)
    hole = resize(hole, fine)
    if hole.any():
        ground = ground.lerp(filled(materials, resize(hole, materials.coarse)), hole)

    gone = ramp(blur(dilate(went, 2 * edge), edge), 0.1, 0.7)
    unchanged = steady * (1 - dilate(swapped, 3 * edge))
    replaced = torch.stack(materials.masks(effect.replaces)).amax(0)
    drawing, keep = _in_photos_colours(
        materials, unchanged * (1 - 0.95 * replaced), (1 - gone) * ramp(was_subject, 0.2, 0.6)
    )
    return ground.lerp(drawing, extent), (1 - hole).lerp(keep, extent)


def _came_and_went(materials: Materials) -> tuple[Tensor, Tensor]:
    """Where the edit adds a replaced region, and where the photo loses one, beyond the frame too."""
    edge = EDGE * materials.side
    came = went = torch.zeros_like(materials.drawn)
    for name in materials.effect.replaces:
        photo, before, after = (ramp(mask, 0.3, 0.7) for mask in materials.masks([name]))
        came = torch.maximum(came, after * (1 - torch.minimum(photo, before)) * materials.drawn)
        lost = (
            continued(1 - after, torch.maximum(before, after) * materials.drawn**4, edge)
            if before.max() > 0.5
            else 1 - after
        )
        went = torch.maximum(went, photo * ramp(lost, 0.35, 0.65))
    return came, went


def _in_photos_colours(materials: Materials, unchanged: Tensor, still_there: Tensor) -> tuple[Tensor, Tensor]:
    """`unchanged` is where to compare colours, and `still_there` where the photo's content has not gone."""
    side, coarse, fine = materials.side, materials.coarse, materials.fine
    photo, before, after = (each.picture for each in (materials.photo, materials.before, materials.after))
    change = resize(after - before, coarse)
    drift = continued(change, unchanged, TONE * side)
    tint = continued(resize(photo - before, coarse), unchanged, TONE * side)
    strength = blur(dilate((change - drift).abs().mean(1, keepdim=True), EDGE * side / 2), EDGE * side / 2)
    keep = resize(still_there * ramp(strength, *OPAQUE[::-1]), fine)
    missed = keep * (photo - before - resize(tint, fine))
    sigma = EDGE * side * fine[0] / coarse[0]
    lasting = _lasting_texture(before, after, sigma)
    missed = blur(missed, sigma).lerp(missed, lasting)
    return after + resize(tint - drift, fine) + missed, keep * lasting


def _lasting_texture(before: Tensor, after: Tensor, sigma: float) -> Tensor:
    """Where the drawing becomes smoother, the photo must too."""
    greys = torch.cat([before.mean(1, keepdim=True), after.mean(1, keepdim=True)], 1)
    was, now = (blur((greys - blur(greys, sigma)).square(), 2 * sigma) + GRAIN**2).split(1, 1)
    return (now / was).clamp_max(1)
