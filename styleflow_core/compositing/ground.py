"""A solid subject on the ground: its shadow, and the photo without it. Every mask is coarse."""

import numpy as np
import torch
from torch import Tensor

from styleflow_core.compositing.filling import textured
from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import blur, dilate, ramp
from styleflow_core.networks.resizing import resize

# As shares of the frame's side.
FRINGE = 0.012  # around the subject, which goes with it
PENUMBRA = 0.016
BASE = 0.35  # of a subject's height: the part whose shadow lies under it


def without(materials: Materials, gone: Tensor) -> tuple[Tensor, Tensor]:
    """The photo with scenery in the place of what is `gone`, and that place at the photo's size."""
    hole = ramp(blur(gone, 1), 0.1, 0.9)
    scenery = textured(materials, hole)
    hole = resize(hole, materials.fine)
    return materials.photo.picture.lerp(scenery, hole), hole


def with_shadow(mask: Tensor, side: float) -> Tensor:
    return dilate(ramp(mask, 0.1, 0.4).maximum(shadow(mask, side) > 0.3), FRINGE * side)


def shadow(mask: Tensor, side: float) -> Tensor:
    """As under a cloudy sky: darkest between the places where the subject touches the ground."""
    import cv2

    (top, bottom), solid = top_and_bottom(mask), (mask[0, 0] > 0.5).byte().numpy()
    rows = solid.cumsum(0)
    solid *= rows[-1] - rows < BASE * (bottom - top)
    cv2.fillConvexPoly(solid, cv2.convexHull(cv2.findNonZero(solid)), (1,))
    lowered = np.pad(solid, ((round(PENUMBRA * side), 0), (0, 0)))[: len(solid)]
    return blur(torch.from_numpy(lowered).float()[None, None], PENUMBRA * side)


def top_and_bottom(mask: Tensor) -> tuple[int, int]:
    rows = (mask[0, 0] > 0.5).any(1).nonzero()
    return int(rows.min()), int(rows.max()) + 1
