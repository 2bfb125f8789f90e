"""Swap: the photo's subject is taken out whole, and the drawn one stands where it stood, with its shadow and paint."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from styleflow_core.compositing.filling import textured
from styleflow_core.compositing.materials import Composite, Materials
from styleflow_core.compositing.painting import colour_of, paint
from styleflow_core.networks.maps import blur, dilate, ramp, size_of, smooth_ramp
from styleflow_core.networks.resizing import resize
from styleflow_core.photos.canvas import Canvas
from styleflow_core.photos.warping import frame_to_photo

# As shares of the frame's side.
OUTLINE = 0.007  # the smoothing of the drawn subject's edge
FRINGE = 0.012  # around the photo's subject, which goes with it
PENUMBRA = 0.016
BASE = 0.35  # of a subject's height: the part whose shadow lies under it
SHADE = 0.8  # the share of a pixel's value that the deepest shadow takes


def footing(canvas: Canvas, old: Tensor, new: Tensor) -> tuple[float, np.ndarray]:
    """The scale, and then the offset, that stand a drawn subject where the photo's stood, as large as that was.

    `old` is a mask over the canvas, and `new` one over the frame. The new subject stays within the canvas.
    """
    was, now = ((mask[0, 0] > 0.5).nonzero().flip(1).numpy() + 0.5 for mask in (old, new))
    if not (len(was) and len(now)):
        return 1, np.zeros(2)
    matrix = frame_to_photo(canvas.corners, size_of(new))
    now = now @ matrix[:2, :2].T + matrix[:2, 2]
    room, extent = np.array([canvas.size[1], was[:, 1].max()]), np.ptp(now, axis=0) + 1
    scale = min((len(was) / len(now) / abs(np.linalg.det(matrix[:2, :2]))) ** 0.5, *(room / extent))
    left = (was[:, 0].min() + was[:, 0].max() - scale * extent[0]) / 2
    corner = np.array([np.clip(left, 0, room[0] - scale * extent[0]), room[1] - scale * extent[1]])
    return scale, corner - scale * now.min(0)


def swap(materials: Materials) -> Composite:
    side, fine = materials.side, materials.fine
    old, _, new = materials.masks(materials.effect.swaps)
    if not ((old > 0.5).any() and (new > 0.5).any()):
        return Composite(materials.photo.picture)
    cover = smooth_ramp(resize(blur(new, OUTLINE * side), fine), 0.55, 0.72)
    gone = dilate(ramp(old, 0.1, 0.4).maximum(_shadow(old, side) > 0.3), FRINGE * side)
    hole = ramp(blur(gone, 1), 0.1, 0.9)
    # No drawing says what lies behind the photo's subject.
    scenery = textured(replace(materials, drawn=torch.zeros_like(hole)), hole)
    hole = resize(hole, fine)
    ground = materials.photo.picture.lerp(scenery, hole)
    ground = ground - (ground + 1) * SHADE * resize(_shadow(new, side), fine)
    drop = (sum(_top_and_bottom(new)) - sum(_top_and_bottom(old))) / 2
    return Composite(ground.lerp(_in_photos_paint(materials), cover), None, (1 - hole) * (1 - cover), (0, drop))


def _in_photos_paint(materials: Materials) -> Tensor:
    photo, after, names = materials.photo, materials.after, materials.painted
    colour = colour_of(photo.picture, photo.mask(names, materials.fine))
    return paint(after.picture, after.mask(names, materials.fine), colour) if colour else after.picture


def _top_and_bottom(mask: Tensor) -> tuple[int, int]:
    rows = (mask[0, 0] > 0.5).any(1).nonzero()
    return int(rows.min()), int(rows.max()) + 1


def _shadow(mask: Tensor, side: float) -> Tensor:
    """As under a cloudy sky: darkest between the places where the subject touches the ground."""
    import cv2

    (top, bottom), solid = _top_and_bottom(mask), (mask[0, 0] > 0.5).byte().numpy()
    rows = solid.cumsum(0)
    solid *= rows[-1] - rows < BASE * (bottom - top)
    cv2.fillConvexPoly(solid, cv2.convexHull(cv2.findNonZero(solid)), (1,))
    drop = round(PENUMBRA * side)
    lowered = np.pad(solid, ((drop, 0), (0, 0)))[: len(solid)]
    return blur(torch.from_numpy(lowered).float()[None, None], PENUMBRA * side)
