"""Named lights, and a picture of any light."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

# Each is the mean light of the 2% of faces most lit from that side, taken a little further. Entries that do not
# say where light comes from are left as they are: above all the first, in which brightness and skin colour mix.
PRESETS = {
    "left": (None, None, None, -0.28, 0.15, None, None, None, None),
    "right": (None, None, None, 0.28, -0.15, None, None, None, None),
    "above": (None, None, 0.58, 0.0, 0.0, -0.12, None, None, None),
    "below": (None, None, 0.02, 0.0, 0.0, 0.05, None, None, None),
    "front": (None, -0.36, None, 0.0, 0.0, -0.06, None, None, None),
    "back": (None, 0.12, None, 0.0, 0.0, 0.1, None, None, None),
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
