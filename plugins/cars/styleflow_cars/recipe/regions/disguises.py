"""Vivid cars disguised as black, white and grey ones, whose paint is then known to the pixel.

A pixel is some of the paint's colour plus white gloss (Shafer 1985), so the paint can be swapped with no mask, and no
mask's edge gives the answer away.
"""

import numpy as np
import torch
from torch import Tensor

GAMMA = 2.2
VIVID = 0.3  # the length of the paint's chroma, on the pictures' scale
HUE_REACH = 0.75, 0.93  # cosines, between which a hue comes to count as the paint's
GREYS = (0.002, 0.004, 0.008, 0.015, 0.04, 0.3, 0.55, 0.7, 0.8)  # shares of white light


def vivid_paint(picture: Tensor) -> Tensor | None:
    """The colour (1, 3, 1, 1) of the car that fills a picture, if that is vivid."""
    height, width = picture.shape[2:]
    middle = picture[..., height * 3 // 10 : height * 7 // 10, width // 6 : -width // 6]
    chroma = _chroma(middle)
    hue = chroma.mean((2, 3), keepdim=True)
    painted = (torch.cosine_similarity(chroma, hue) > HUE_REACH[1]) & (chroma.norm(dim=1) > VIVID)
    return (
        middle[0][:, painted[0]].median(1).values.view(1, 3, 1, 1) if painted.float().mean() > 0.22 else None
    )


def disguised(picture: Tensor, paint: Tensor, random: np.random.Generator) -> Tensor:
    light, old = (((each.clamp(-1, 1) + 1) / 2) ** GAMMA for each in (picture, paint))
    shade = _spread(light) / _spread(old)
    gloss = (light.amin(1, keepdim=True) - 0.9 * shade * old.min()).clamp_min(0)
    grey = min(random.choice(GREYS), 1.5 * old.max().item())  # dark paint would brighten into blotches
    new = grey * torch.tensor(random.uniform(0.93, 1.07, (1, 3, 1, 1))).float()
    body = (1.4 * shade).tanh() * 1.15 * new
    swapped = body + (1 - body).clamp_min(0) * gloss * float(random.uniform(0.8, 1.3))
    return picture.lerp(2 * swapped.clamp(0, 1) ** (1 / GAMMA) - 1, _has_hue(picture, paint))


def paint_strength(picture: Tensor, paint: Tensor) -> Tensor:
    """How much of the paint's chroma each pixel has."""
    return _has_hue(picture, paint) * _chroma(picture).norm(dim=1, keepdim=True) / _chroma(paint).norm()


def _has_hue(picture: Tensor, paint: Tensor) -> Tensor:
    cosine = torch.cosine_similarity(_chroma(picture), _chroma(paint))[:, None]
    return ((cosine - HUE_REACH[0]) / (HUE_REACH[1] - HUE_REACH[0])).clamp(0, 1)


def _chroma(picture: Tensor) -> Tensor:
    return picture - picture.mean(1, keepdim=True)


def _spread(light: Tensor) -> Tensor:
    return light.amax(1, keepdim=True) - light.amin(1, keepdim=True)
