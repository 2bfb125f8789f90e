"""Turned and scaled copies of a photo, for detectors that know only upright faces of a certain size."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from styleflow_faces import dlib_models
from styleflow_faces.alignment import Frame


@dataclass(frozen=True)
class View:
    pixels: np.ndarray
    origin: complex
    """The photo's point at the view's top left corner."""
    step: complex
    """One pixel to the right in the view, as a move in the photo."""

    def landmarks(self, box: Any) -> np.ndarray:
        """The 68 points of the face in this box of the view, as points of the photo."""
        shape = dlib_models.landmark_finder(68)(self.pixels, box)
        return self.origin + self.step * np.array([complex(p.x + 0.5, p.y + 0.5) for p in shape.parts()])


def whole_views(photo: Image.Image, longer_side: int, angles: tuple[int, ...]) -> list[View]:
    """All of the photo in grey, once for each tilt, with a border for faces that its edge cuts."""
    scale = longer_side / max(photo.size)
    width, height = (max(round(side * scale), 1) for side in photo.size)
    small = photo.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=1.5).convert("L")
    views = []
    for angle in angles:
        turn = 1j ** (angle / 90)
        cos, sin = abs(turn.real), abs(turn.imag)
        size = round(width * cos + height * sin) + 96, round(width * sin + height * cos) + 96
        origin = complex(width, height) / 2 - turn * complex(*size) / 2
        views.append(View(_resample(small, origin, turn, size), origin / scale, turn / scale))
    return views


def frame_view(photo: Image.Image, frame: Frame, side: int) -> View:
    origin, step = frame.centre - frame.right * (1 + 1j), 2 * frame.right / side
    corners = frame.corners()
    left, top = corners.min(axis=0).clip(0, np.subtract(photo.size, 1)).astype(int).tolist()
    right, bottom = (corners.max(axis=0) + 2).clip(1, photo.size).astype(int).tolist()
    factor = max(math.floor(abs(step) * 1.2), 1)
    small = photo.reduce(factor, (left, top, right, bottom))
    return View(
        _resample(small, (origin - complex(left, top)) / factor, step / factor, (side, side)), origin, step
    )


def _resample(image: Image.Image, origin: complex, step: complex, size: tuple[int, int]) -> np.ndarray:
    matrix = step.real, -step.imag, origin.real, step.imag, step.real, origin.imag
    return np.array(
        image.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR, fillcolor="grey")
    )
