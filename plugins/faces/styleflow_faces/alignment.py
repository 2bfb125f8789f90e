"""The frame of the FFHQ data set (Karras et al. 2019), and where a head lies in it.

A point is the complex number x + iy, so multiplying turns and scales it.
"""

from dataclasses import dataclass

import numpy as np

_CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])


@dataclass(frozen=True)
class Frame:
    """A square in a photo."""

    centre: complex
    right: complex
    """From the centre to the middle of the right edge."""

    @classmethod
    def from_landmarks(cls, points: np.ndarray) -> "Frame":
        """From dlib's 68 points."""
        left_eye, right_eye = points[36:42].mean(), points[42:48].mean()
        eyes, across = (left_eye + right_eye) / 2, right_eye - left_eye
        down = (points[48] + points[54]) / 2 - eyes
        direction = across - 1j * down
        return cls(eyes + 0.1 * down, direction / abs(direction) * max(2 * abs(across), 1.8 * abs(down)))

    @classmethod
    def from_corners(cls, corners: np.ndarray) -> "Frame":
        top_left, top_right, bottom_right, _ = corners @ [1, 1j]
        return cls((top_left + bottom_right) / 2, (top_right - top_left) / 2)

    def widened(self, zoom: float) -> "Frame":
        """That many times as wide, and mostly downwards, where long hair falls."""
        return Frame(self.centre + 1j * self.right * (zoom - 1) / 3, zoom * self.right)

    def to_pixels(self, side: int) -> np.ndarray:
        """OpenCV's affine matrix from the photo to a picture of this frame."""
        scale = side / (2 * self.right)
        shift = scale * (0.5 + 0.5j - self.centre) + (side - 1) * (0.5 + 0.5j)
        return np.array([[scale.real, -scale.imag, shift.real], [scale.imag, scale.real, shift.imag]])

    def corners(self) -> np.ndarray:
        """(4, 2), clockwise from the top left."""
        points = self.centre + self.right * _CORNERS
        return np.stack([points.real, points.imag], axis=1)


def head_mask(frame: Frame, points: np.ndarray, size: int = 256) -> np.ndarray:
    """Soft cover for the head, with room for more hair and a turn, and for the neck and hair below it."""
    axis = (np.arange(size) + 0.5) / size * 2 - 1
    jaw = (points[:17] - frame.centre) / frame.right
    x, y = axis - (jaw[0] + jaw[16]).real / 2, axis[:, None]  # a turned head is not behind its eyes
    reach = np.cbrt(np.abs(x) ** 3 + (np.maximum(-y, 0) / 1.2) ** 3)  # an arch, open at the bottom
    cover = ((1 - reach) / 0.18).clip(0, 1)
    return (cover * cover * (3 - 2 * cover)).astype(np.float32)
