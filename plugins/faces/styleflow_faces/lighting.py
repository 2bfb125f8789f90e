"""Named lights, and a picture of any light."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

# Each is the mean light of the 3% of FFHQ photos most lit from that side, taken a little further. The first
# entry is left as it is: it is overall brightness, which DPR cannot tell from the colour of the skin.
PRESETS = {
    "left": (None, -0.14, 0.31, -0.30, 0.15, -0.06, -0.14, -0.03, 0.04),
    "right": (None, -0.14, 0.31, 0.30, -0.15, -0.06, -0.14, 0.03, 0.04),
    "above": (None, -0.20, 0.62, 0.0, 0.0, -0.13, -0.07, 0.0, 0.14),
    "below": (None, -0.18, 0.0, 0.0, 0.0, 0.03, -0.18, 0.0, -0.05),
    "front": (None, -0.40, 0.30, 0.0, 0.0, -0.08, -0.13, 0.0, 0.04),
    "flat": (None, 0.14, 0.24, 0.0, 0.0, 0.05, -0.18, 0.0, -0.02),
}


def shaded_sphere(light: Sequence[float], side: int = 96) -> "Image":
    """A matte ball under the light. X is right, Z is up and Y points away from the viewer."""
    import numpy as np
    from PIL import Image

    x, z = np.meshgrid(np.linspace(-1, 1, side), np.linspace(1, -1, side))
    radius = np.hypot(x, z)
    y = -np.sqrt(np.clip(1 - radius**2, 0, None))
    # The real spherical harmonics, each times the response of a matte surface to its band.
    basis = [0.886 + 0 * x, 1.023 * y, 1.023 * z, 1.023 * x, 0.858 * x * y, 0.858 * y * z]
    basis += [0.248 * (3 * z**2 - 1), 0.858 * x * z, 0.429 * (x**2 - y**2)]
    shade = np.clip(np.tensordot(light, basis, 1) / 1.25, 0, 1) ** 1.5
    alpha = np.clip((1 - radius) * side / 2, 0, 1)
    return Image.fromarray((255 * np.stack([shade, shade, shade, alpha], -1)).astype(np.uint8))
