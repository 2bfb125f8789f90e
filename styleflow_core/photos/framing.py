"""Frames that need no detector, and the way from a photo into a frame."""

import numpy as np
from PIL.Image import Image

from styleflow_core.domain.protocols import Subject
from styleflow_core.photos.cutting import cut_out
from styleflow_core.photos.photo import Photo

__all__ = ["centre_crop", "cut_out", "whole_frame", "widened"]

_UNIT_SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])


def whole_frame(photo: Photo | Image) -> Subject:
    """For a picture that is already framed as the generator's are."""
    return Subject(_UNIT_SQUARE * photo.size)


def centre_crop(photo: Photo | Image, size: tuple[int, int]) -> Subject:
    """The largest frame in the middle of the photo that has the shape of (height, width)."""
    whole, shape = np.array(photo.size), np.array(size[::-1])
    extent = shape * (whole / shape).min()
    return Subject((whole - extent).clip(min=0) // 2 + _UNIT_SQUARE * extent)


def widened(subject: Subject, size: tuple[int, int]) -> Subject:
    """With a frame in the shape of (height, width), if it may grow."""
    if not subject.may_grow:
        return subject
    corners = np.asarray(subject.corners, float)
    sides = corners[[1, 3]] - corners[0]
    scales = np.linalg.norm(sides, axis=1) / size[::-1]
    growth = scales.max() / scales
    return Subject(corners.mean(0) + ((_UNIT_SQUARE - 0.5) * growth) @ sides, subject.mask)
