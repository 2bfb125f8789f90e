"""Exact colours, as users write them and as eyes compare them.

>>> str(Colour.parse("BlueViolet"))
'#8a2be2'
"""

import math
from typing import NamedTuple, Self

# Oklab (Ottosson 2020), in which equal distances look about equally large.
_TO_CONES = ((0.41222, 0.53633, 0.05145), (0.21190, 0.68070, 0.10740), (0.08830, 0.28172, 0.62998))
_TO_OKLAB = ((0.21045, 0.79362, -0.00407), (1.97800, -2.42859, 0.45059), (0.02590, 0.78277, -0.80868))
LIGHTNESS_WEIGHT = 0.4  # light and shade change a surface's lightness, and leave its hue


class Colour(NamedTuple):
    """sRGB, from 0 to 255."""

    red: int
    green: int
    blue: int

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Any opaque colour in CSS's notations."""
        from PIL.ImageColor import getrgb

        try:
            channels = getrgb(text.strip())
        except ValueError:
            return None
        return cls(*channels) if len(channels) == 3 and 0 <= min(channels) <= max(channels) <= 255 else None

    def distance(self, other: "Colour") -> float:
        """Colours that pass for the same are within about 0.05."""
        return math.dist(self._seen(), other._seen())

    def towards(self, other: "Colour", share: float) -> "Colour":
        return Colour(*(round(a + share * (b - a)) for a, b in zip(self, other, strict=True)))

    def _seen(self) -> list[float]:
        light = [(level / 255) ** 2.2 for level in self]
        cones = [sum(a * b for a, b in zip(row, light, strict=True)) ** (1 / 3) for row in _TO_CONES]
        lightness, *hue = (sum(a * b for a, b in zip(row, cones, strict=True)) for row in _TO_OKLAB)
        return [LIGHTNESS_WEIGHT * lightness, *hue]

    def __str__(self) -> str:
        return f"#{bytes(self).hex()}"
