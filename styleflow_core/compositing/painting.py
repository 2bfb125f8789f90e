"""Paint: a region takes a given colour, and keeps the photo's shading and reflections. No drawing is needed."""

import torch
from torch import Tensor

from styleflow_core.domain.colours import Colour
from styleflow_core.networks.maps import ramp

GAMMA = 2.2
HAZE = 0.03  # of white: light that even a black surface gives back


def colour_of(picture: Tensor, mask: Tensor) -> Colour | None:
    """A region's median colour, if the picture has any of it."""
    inside = picture[0][:, mask[0, 0] > 0.5]
    if not inside.numel():
        return None
    return Colour(*(127.5 * (inside.median(1).values.clamp(-1, 1) + 1)).round().int().tolist())


def paint(picture: Tensor, mask: Tensor, colour: Colour) -> Tensor:
    if (was := colour_of(picture, mask)) is None:
        return picture
    light = ((picture.clamp(-1, 1) + 1) / 2) ** GAMMA
    old, new = ((torch.tensor(each) / 255).view(1, 3, 1, 1) ** GAMMA for each in (was, colour))
    shade = (light.amax(1, keepdim=True) + HAZE) / (old.max() + HAZE)
    shade = torch.where(shade > 1, 1 + (shade.log() / 2).tanh() * (1 - new.max()), shade)
    gloss = (light.amin(1, keepdim=True) - shade * old.min()).clamp_min(0)
    painted = 2 * (shade * new).lerp(torch.ones(()), gloss).clamp(0, 1) ** (1 / GAMMA) - 1
    return picture.lerp(painted, ramp(mask, 0.2, 0.8))
