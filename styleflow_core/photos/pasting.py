"""From an edited canvas back into the photo.

What goes back is the change, not the canvas, so whatever the edit left alone is never resampled.
"""

from dataclasses import replace

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from styleflow_core.networks.maps import displaced
from styleflow_core.photos.canvas import Canvas
from styleflow_core.photos.colour import from_srgb, to_srgb
from styleflow_core.photos.photo import Photo
from styleflow_core.photos.warping import placement, warp

_STRIP_PIXELS = 1 << 18  # bounds the memory for floats, however large the subject is


def paste_back(
    photo: Photo,
    canvas: Canvas,
    before: Tensor,
    after: Tensor,
    shift: Tensor | None = None,
    detail: Tensor | None = None,
) -> Photo:
    """The photo with the change from `before`, which `canvas.cut` gave, to `after`.

    Detail that is finer than the canvas's pixels follows `shift`, and is multiplied by `detail`.
    """
    moved = before if shift is None else displaced(before, shift)
    change, coarse = _array(127.5 * (after.clamp(-1, 1) - moved.clamp(-1, 1))), _array(127.5 * (moved + 1))
    lost = None if detail is None else _array(1 - detail)
    left, top, right, bottom = canvas.box
    pixels, rows = photo.pixels.copy(), max(_STRIP_PIXELS // (right - left), 1)
    for row in range(top, bottom, rows):
        strip = pixels[row : min(row + rows, bottom), left:right]
        to_canvas, size = np.linalg.inv(canvas.to_photo) @ placement(left=left, top=row), strip.shape[:2]
        if shift is not None:
            strip[:] = _moved_strip(photo, canvas, shift, row, size)
        old = np.asarray(to_srgb(Image.fromarray(strip), photo.profile))
        difference = warp(change, to_canvas, size)
        if lost is not None and canvas.size != (bottom - top, right - left):
            fine = old - warp(coarse, to_canvas, size)
            difference -= fine * np.atleast_3d(warp(lost, to_canvas, size, weights=True))
        new = (old + difference).round().clip(0, 255).astype(np.uint8)
        # A difference again, so that colours beyond sRGB survive and the conversion's rounding cancels.
        strip[:] = (strip + _in_own_colours(new, photo) - _in_own_colours(old, photo)).clip(0, 255)
    return replace(photo, pixels=pixels)


def _moved_strip(photo: Photo, canvas: Canvas, shift: Tensor, row: int, size: tuple[int, int]) -> np.ndarray:
    import cv2

    left, top, right, bottom = canvas.box
    scale = np.array([(right - left) / shift.shape[3], (bottom - top) / shift.shape[2]], np.float32)
    to_shift = placement(*(1 / scale)) @ placement(top=row - top)
    places = scale * warp(_array(shift), to_shift, size, weights=True)
    places += np.indices(size[::-1], np.float32).T + np.array([0, row - top], np.float32)
    part = photo.pixels[top:bottom, left:right]
    return cv2.remap(part, places[..., 0], places[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def _array(x: Tensor) -> np.ndarray:
    return x[0].permute(1, 2, 0).to("cpu", torch.float32).contiguous().numpy()


def _in_own_colours(srgb: np.ndarray, photo: Photo) -> np.ndarray:
    return np.asarray(
        from_srgb(Image.fromarray(srgb), photo.profile, "L" if photo.is_grey else "RGB"), np.int16
    )
