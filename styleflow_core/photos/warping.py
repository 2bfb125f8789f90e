"""Affine resampling. A matrix is 3×3 and acts on (x, y, 1), where the first pixel covers 0…1."""

import numpy as np
import torch
from torch.nn.functional import interpolate


def placement(scale_x: float = 1, scale_y: float = 1, left: float = 0, top: float = 0) -> np.ndarray:
    """Scale, then move."""
    return np.array([[scale_x, 0, left], [0, scale_y, top], [0, 0, 1]], float)


def frame_to_photo(corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """From a frame of (height, width) pixels to the photo in which it has these corners."""
    top_left, top_right, _, bottom_left = np.asarray(corners, float)
    columns = (top_right - top_left) / size[1], (bottom_left - top_left) / size[0], top_left
    return np.vstack([np.stack(columns, axis=1), [0, 0, 1]])


def shrink_for(source: np.ndarray, to_source: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`source` without the detail that would alias in this warp, and the matrix that fits the result."""
    height, width = source.shape[:2]
    step_x, step_y = np.linalg.norm(to_source[:2, :2], axis=1).clip(min=1)
    size = max(round(height / step_y), 1), max(round(width / step_x), 1)
    if size == (height, width):
        return source, to_source
    return resized(source, size), placement(size[1] / width, size[0] / height) @ to_source


def resized(source: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Anti-aliased. A large reduction begins with block averages, which read the source once and copy none of it."""
    import cv2

    if source.shape[:2] == size:
        return source
    if source.shape[0] > 4 * size[0] and source.shape[1] > 4 * size[1]:
        source = cv2.resize(source, (2 * size[1], 2 * size[0]), interpolation=cv2.INTER_AREA)
    batch = torch.from_numpy(np.array(source)).reshape(1, *source.shape[:2], -1).permute(0, 3, 1, 2)
    small = interpolate(batch, size, mode="bicubic", antialias=True).permute(0, 2, 3, 1).contiguous()
    return small.numpy().reshape(size + source.shape[2:])


def warp(
    source: np.ndarray, to_source: np.ndarray, size: tuple[int, int], *, weights: bool = False
) -> np.ndarray:
    """A (height, width) view of `source`, mirrored beyond its edges.

    `weights` never overshoot, and continue their edge values, so that a zero stays a zero.
    """
    import cv2

    between_centres = placement(left=-0.5, top=-0.5) @ to_source @ placement(left=0.5, top=0.5)
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_LINEAR if weights else cv2.INTER_CUBIC)
    border = cv2.BORDER_REPLICATE if weights else cv2.BORDER_REFLECT
    return cv2.warpAffine(source, between_centres[:2], size[::-1], flags=flags, borderMode=border)


def bounding_box(corners: np.ndarray, margin: int = 0) -> np.ndarray:
    """Whole pixels: [[left, top], [right, bottom]]."""
    return np.array([np.floor(corners.min(axis=0)) - margin, np.ceil(corners.max(axis=0)) + margin], int)
