"""From an edited frame back into the photo.

What goes back is the change, not the frame, so whatever the edit left alone is never resampled.
"""

from dataclasses import replace

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from styleflow_core.domain.protocols import Subject
from styleflow_core.photos.colour import from_srgb, to_srgb
from styleflow_core.photos.photo import Photo
from styleflow_core.photos.warping import bounding_box, frame_to_photo, placement, shrink_for, warp

_FEATHER = 0.05  # of the frame's side
_STRIP_PIXELS = 1 << 18  # bounds the memory for floats, however large the subject is


def paste_back(
    photo: Photo, subject: Subject, before: Tensor, after: Tensor, keep: Tensor | None = None
) -> Photo:
    """The photo with the change from `before`, which `cut_out` gave, to `after`.

    Detail that is finer than the frame's pixels stays, as far as `keep` (1, 1, height, width) says:
    make that 0 where content moved or changed, or the old detail shows as a ghost.
    """
    if torch.equal(before, after):
        return photo
    size = before.shape[2], before.shape[3]
    to_frame = np.linalg.inv(frame_to_photo(subject.corners, size))
    weight = _weight(photo, subject, size)
    change, to_small_frame = shrink_for(_levels(after) - _levels(before), to_frame)
    if keep is not None:
        coarse, _ = shrink_for(_levels(before), to_frame)
        dropped, _ = shrink_for(1 - keep.detach()[0, 0].float().cpu().numpy(), to_frame)
        dropped = dropped.clip(0, 1)

    pixels = photo.pixels.copy()
    (left, top), (right, bottom) = bounding_box(np.asarray(subject.corners)).clip(0, photo.size)
    rows = max(_STRIP_PIXELS // max(right - left, 1), 1)
    for row in range(top, bottom if left < right else top, rows):
        strip = pixels[row : min(row + rows, bottom), left:right]
        to_photo, shape = placement(left=left, top=row), strip.shape[:2]
        old = np.asarray(to_srgb(Image.fromarray(strip), photo.profile))
        difference = warp(change, to_small_frame @ to_photo, shape)
        if keep is not None:
            fine = old - warp(coarse, to_small_frame @ to_photo, shape)
            difference -= fine * warp(dropped, to_small_frame @ to_photo, shape, weights=True)[..., None]
        difference *= warp(weight, to_frame @ to_photo, shape, weights=True)[..., None]
        new = (old + difference).round().clip(0, 255).astype(np.uint8)
        # A difference again, so that colours beyond sRGB survive and the conversion's rounding cancels.
        strip[:] = (strip + _in_own_colours(new, photo) - _in_own_colours(old, photo)).clip(0, 255)
    return replace(photo, pixels=pixels)


def _levels(picture: Tensor) -> np.ndarray:
    levels = (picture.detach()[0].float().clamp(-1, 1) + 1) * 127.5
    return levels.permute(1, 2, 0).contiguous().cpu().numpy()


def _in_own_colours(srgb: np.ndarray, photo: Photo) -> np.ndarray:
    return np.asarray(
        from_srgb(Image.fromarray(srgb), photo.profile, "L" if photo.is_grey else "RGB"), np.int16
    )


def _weight(photo: Photo, subject: Subject, size: tuple[int, int]) -> np.ndarray:
    """How much of the change shows, over the frame: the mask, fading to zero where a seam could be seen."""
    corners = np.asarray(subject.corners, float)
    along_edges = np.linspace(corners, np.roll(corners, -1, axis=0), 256)
    in_photo = (along_edges > 0.5) & (along_edges < np.subtract(photo.size, 0.5))
    top, right, bottom, left = (bool(in_photo[:, edge].all(axis=1).any()) for edge in range(4))
    weight = np.outer(_fade(size[0], top, bottom), _fade(size[1], left, right))
    if subject.mask is None:
        return weight
    mask = np.asarray(subject.mask, np.float32)
    return weight * warp(
        mask, placement(mask.shape[1] / size[1], mask.shape[0] / size[0]), size, weights=True
    )


def _fade(length: int, at_start: bool, at_end: bool) -> np.ndarray:
    rise = np.linspace(0, 1 / _FEATHER, length, dtype=np.float32).clip(max=1)
    rise = rise * rise * (3 - 2 * rise)
    return np.where(at_start, rise, 1) * np.where(at_end, rise[::-1], 1)
