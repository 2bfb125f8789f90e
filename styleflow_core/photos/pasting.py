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
from styleflow_core.photos.warping import bounding_box, placement, warp

_STRIP_PIXELS = 1 << 18  # bounds the memory for floats, however large the subject is
_NOTHING = 1e-3  # of a level, a pixel or the detail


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
    import cv2

    moved = before if shift is None else displaced(before, shift)
    change = 127.5 * (after.clamp(-1, 1) - moved.clamp(-1, 1))
    is_reduced = canvas.size != (canvas.box[3] - canvas.box[1], canvas.box[2] - canvas.box[0])
    lost = 1 - detail if detail is not None and is_reduced else None
    left, top, right, bottom = _touched(canvas, [x for x in (change, shift, lost) if x is not None])
    shifts, losses = (None if x is None else _array(x) for x in (shift, lost))
    changes, coarse = _array(change), _array(127.5 * (moved + 1))
    pixels, rows = photo.pixels.copy(), max(_STRIP_PIXELS // max(right - left, 1), 1)
    for row in range(top, bottom, rows):
        strip = pixels[row : min(row + rows, bottom), left:right]
        to_canvas, size = np.linalg.inv(canvas.to_photo) @ placement(left=left, top=row), strip.shape[:2]
        if shifts is not None:
            strip[:] = _moved_strip(photo, canvas, shifts, (left, row), size)
        is_srgb = photo.profile is None and not photo.is_grey
        old = strip if is_srgb else np.asarray(to_srgb(Image.fromarray(strip), photo.profile))
        new = warp(changes, to_canvas, size) + old
        if losses is not None:
            fine = old - warp(coarse, to_canvas, size)
            new -= cv2.multiply(fine, cv2.merge([warp(losses, to_canvas, size, weights=True)] * 3))
        new = cv2.convertScaleAbs(new.clip(min=0))
        # A difference again, so that colours beyond sRGB survive and the conversion's rounding cancels.
        strip[:] = (
            new
            if is_srgb
            else (strip + _in_own_colours(new, photo) - _in_own_colours(old, photo)).clip(0, 255)
        )
    return replace(photo, pixels=pixels)


def _touched(canvas: Canvas, maps: list[Tensor]) -> list[int]:
    """The box in the photo beyond which all these maps over the canvas are zero."""
    corners = []
    for values in maps:
        active = values[0].abs().amax(0) > _NOTHING
        if active.any():
            spans = [active.any(axis).nonzero()[[0, -1], 0] + torch.tensor([-2, 3]) for axis in (0, 1)]
            corners.append(torch.stack(spans, 1).numpy() / active.shape[::-1])
    start, end = np.reshape(canvas.box, (2, 2))
    shares = np.concatenate(corners or [np.zeros((1, 2))]).clip(0, 1)
    return bounding_box(start + shares * (end - start)).flatten().tolist()


def _moved_strip(
    photo: Photo, canvas: Canvas, shifts: np.ndarray, corner: tuple[int, int], size: tuple[int, int]
) -> np.ndarray:
    import cv2

    left, top, right, bottom = canvas.box
    scale_x, scale_y = (right - left) / shifts.shape[1], (bottom - top) / shifts.shape[0]
    x, y = corner[0] - left, corner[1] - top
    to_shifts = placement(1 / scale_x, 1 / scale_y) @ placement(left=x, top=y)
    across, down = cv2.split(warp(shifts, to_shifts, size, weights=True))
    across = scale_x * across + np.arange(x, x + size[1], dtype=np.float32)
    down = scale_y * down + np.arange(y, y + size[0], dtype=np.float32)[:, None]
    part = photo.pixels[top:bottom, left:right]
    return cv2.remap(part, across, down, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def _array(x: Tensor) -> np.ndarray:
    return x[0].permute(1, 2, 0).to("cpu", torch.float32).contiguous().numpy()


def _in_own_colours(srgb: np.ndarray, photo: Photo) -> np.ndarray:
    return np.asarray(
        from_srgb(Image.fromarray(srgb), photo.profile, "L" if photo.is_grey else "RGB"), np.int16
    )
