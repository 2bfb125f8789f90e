"""Stand a car in the generator's picture, with its surroundings thrown out of focus.

The photos end at the car's box, so the margin has to be made up. Blurring all the surroundings hides the join,
and leaves a small generator nothing to learn but the car.
"""

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from styleflow_cars.layout import HEIGHT, WIDTH, scale_for
from styleflow_core.plugin import to_tensor

BLURS = ((7, 1.0), (18, 0.1), (60, 0.003))  # radius in pixels, and weight


def placed(photo: Image.Image, outline: Tensor) -> Tensor:
    """(5, HEIGHT, WIDTH): the photo's colours, its car's mask, and 1 inside its box."""
    width, height = (2 * max(round(side * scale_for(*photo.size) / 2), 1) for side in photo.size)
    picture = to_tensor(photo.resize((width, height), Image.Resampling.LANCZOS))
    mask = F.interpolate(outline[None].float(), (height, width), mode="bilinear")
    left, top = (WIDTH - width) // 2, (HEIGHT - height) // 2
    return F.pad(torch.cat([picture, mask, torch.ones_like(mask)], 1)[0], (left, left, top, top))


def defocused(layers: Tensor) -> Tensor:
    """The finished picture (3, HEIGHT, WIDTH), from what `placed` gives."""
    picture, mask, box = layers[:3], layers[3:4], layers[4:]
    clear = box * (1 - 2 * F.max_pool2d(mask, 5, 1, 2)).clamp_min(0)
    seen = torch.cat([picture * clear, clear])
    spread = sum(weight * _blur(HEIGHT, radius) @ seen @ _blur(WIDTH, radius) for radius, weight in BLURS)
    assert isinstance(spread, Tensor)
    surroundings = spread[:3] / (spread[3:] + 1e-6)
    return surroundings.lerp(picture, (2.5 * mask - 0.4).clamp(0, 1))


def _blur(length: int, radius: float) -> Tensor:
    positions = torch.arange(length)
    return (-0.5 * ((positions - positions[:, None]) / radius).square().clamp_max(80)).exp() / radius
