"""Swap: the photo's subject is taken out whole, and the drawn one stands where it stood, with its shadow and paint."""

import numpy as np
from torch import Tensor

from styleflow_core.compositing.ground import shadow, top_and_bottom, with_shadow, without
from styleflow_core.compositing.materials import Composite, Materials
from styleflow_core.compositing.painting import colour_of, paint
from styleflow_core.networks.maps import blur, size_of, smooth_ramp
from styleflow_core.networks.resizing import resize
from styleflow_core.networks.total_variation import flattened
from styleflow_core.photos.canvas import Canvas
from styleflow_core.photos.warping import frame_to_photo

# As shares of the frame's side.
SNAP = 0.03  # how firmly the drawn subject's mask is pulled to the drawing's edges
OUTLINE = 0.007  # and then smoothed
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
    crisp = flattened(4 * new - 2.6, resize(materials.after.picture, materials.coarse), SNAP * side) > 0
    cover = smooth_ramp(resize(blur(crisp.float(), OUTLINE * side), fine), 0.5, 0.72)
    ground, hole = without(materials, with_shadow(old, side))
    ground = ground - (ground + 1) * SHADE * resize(shadow(new, side), fine)
    drop = (sum(top_and_bottom(new)) - sum(top_and_bottom(old))) / 2
    return Composite(
        ground.lerp(_in_photos_paint(materials), cover), None, (1 - hole) * (1 - cover), (0, drop), new
    )


def _in_photos_paint(materials: Materials) -> Tensor:
    photo, after, names = materials.photo, materials.after, materials.painted
    colour = colour_of(photo.picture, photo.mask(names, materials.fine))
    return paint(after.picture, after.mask(names, materials.fine), colour) if colour else after.picture
