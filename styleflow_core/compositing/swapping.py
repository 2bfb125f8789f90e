"""Swap: the photo's subject is taken out whole, and the drawn one stands where it stood, with its shadow and paint."""

from dataclasses import replace

import torch
from torch import Tensor

from styleflow_core.compositing.filling import filled
from styleflow_core.compositing.materials import Composite, Materials, Segmented
from styleflow_core.compositing.painting import colour_of, paint
from styleflow_core.networks.maps import blur, dilate, displaced, ramp, smooth_ramp
from styleflow_core.networks.resizing import resize

# As shares of the frame's side.
OUTLINE = 0.006  # the smoothing of the drawn subject's edge
FRINGE = 0.012  # around the photo's subject, which goes with it
PENUMBRA = 0.014
TALLEST = 1.2  # times the photo's subject. A generator fills its frame, so it draws a narrow view too large
BASE = 0.3  # of a subject's height: the part whose shadow lies under it
SHADE = 0.7  # the share of a pixel's value that the deepest shadow takes


def swap(materials: Materials) -> Composite:
    names, side, fine = materials.effect.swaps, materials.side, materials.fine
    old, _, new = materials.masks(names)
    new = new * (materials.drawn > 0)
    if not ((old > 0.5).any() and (new > 0.5).any()):
        return Composite(materials.photo.picture)
    shift, frame_shift = _placement(old, new)
    drawing, new = _in_photos_paint(materials).displaced(shift), displaced(new, shift)
    cover = smooth_ramp(resize(blur(new, OUTLINE * side), fine), 0.52, 0.68)
    hole = ramp(blur(dilate(ramp(old, 0.1, 0.4).maximum(_shadow(old, side) > 0.3), FRINGE * side), 1), 0.1, 0.9)
    # No drawing says what lies behind the photo's subject.
    scenery = filled(replace(materials, drawn=torch.zeros_like(hole)), hole * (new < 0.99), throughout=True)
    hole = resize(hole, fine)
    ground = materials.photo.picture.lerp(scenery, hole)
    ground = ground - (ground + 1) * SHADE * resize(_shadow(new, side), fine)
    return Composite(ground.lerp(drawing.picture, cover), None, (1 - hole) * (1 - cover), frame_shift)


def _in_photos_paint(materials: Materials) -> Segmented:
    photo, after, names = materials.photo, materials.after, materials.painted
    if not (colour := colour_of(photo.picture, photo.mask(names, materials.fine))):
        return after
    mask = after.mask(names, materials.fine) * resize(materials.drawn, materials.fine).sign()
    return replace(after, picture=paint(after.picture, mask, colour))


def _placement(old: Tensor, new: Tensor) -> tuple[Tensor, tuple[float, float]]:
    """The shift that stands the new subject on the old one's ground, and how far that moves its middle."""
    (old_top, old_bottom), (top, bottom) = (_extent(mask, 3) for mask in (old, new))
    shrinking = max((bottom - top) / (TALLEST * (old_bottom - old_top)), 1)
    down, across = torch.meshgrid(*(torch.arange(float(n)) for n in old.shape[2:]), indexing="ij")
    middle = sum(_extent(new, 2)) / 2
    places = middle + shrinking * (across - middle), bottom + shrinking * (down - old_bottom)
    drop = old_bottom - (bottom - top) / shrinking / 2 - (top + bottom) / 2
    return torch.stack([places[0] - across, places[1] - down])[None], (0, drop)


def _extent(mask: Tensor, across: int) -> tuple[int, int]:
    inside = (mask > 0.5).any(across).flatten().nonzero()
    return (int(inside.min()), int(inside.max()) + 1) if len(inside) else (0, 1)


def _shadow(mask: Tensor, side: float) -> Tensor:
    """As under a cloudy sky: darkest between the places where the subject touches the ground."""
    import cv2

    (top, bottom), solid = _extent(mask, 3), (mask[0, 0] > 0.5).byte().numpy()
    rows = solid.cumsum(0)
    solid *= rows[-1] - rows < BASE * (bottom - top)
    if solid.any():
        cv2.fillConvexPoly(solid, cv2.convexHull(cv2.findNonZero(solid)), (1,))
    footprint = torch.from_numpy(solid).float()[None, None]
    lowered = displaced(footprint, torch.tensor([0, -PENUMBRA * side]).view(1, 2, 1, 1).expand(1, 2, *solid.shape))
    return blur(lowered, PENUMBRA * side)
