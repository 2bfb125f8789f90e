"""Dye: fibres take a given colour, strand by strand. No drawing is needed.

Each pixel keeps its rank from shadow to highlight. Light passes through many fibres before it leaves a shadow, so
their colour is deepest there.
"""

import torch
from torch import Tensor

from styleflow_core.compositing.fibres import EDGE, lightenable, unmixed
from styleflow_core.compositing.painting import GAMMA, colour_of
from styleflow_core.domain.colours import Colour
from styleflow_core.networks.maps import blur, continued, mean_over, ramp, smooth_ramp

WHITE = 1.2  # shade is counted in log-odds against this, so that highlights do not burn out
NOISE = 0.002  # of white: light below which a photo shows little
CONTRAST = 1.1  # the deviation of shade
MOST_GAIN = 2.0  # of the photo's own contrast
BROAD_KEPT = 0.7  # of the broad shading, part of which was the old colour's roots and streaks
SHADOWS, HIGHLIGHTS = 1.2, 0.7  # their shares of it
GLARE = 0.7  # of the brightness that the edge has beyond the inside
ROOTS = 0.12  # of the lightening, which the edge does not get
DEEPENING = 0.22  # of the colour, for each unit of log shade
TINT_KEPT = 0.25  # of the old colour's variation in hue
# As shares of the frame's side.
BROAD = 1 / 16


def dye(picture: Tensor, mask: Tensor, colour: Colour, side: float) -> Tensor:
    if colour_of(picture, mask) is None:
        return picture
    share, fibres = unmixed(picture, mask, side)
    # A share that is a little off would make a hairline glow. So the edge errs to the dark side.
    change = share * (_dyed(fibres, mask, colour, side) - torch.maximum(fibres, picture))
    lighter = ramp(blur(change.mean(1, keepdim=True), EDGE * side), 0, 0.1)
    return picture + change * (1 - lighter * (1 - lightenable(picture, mask, side)))


def detail_gain(before: Tensor, after: Tensor) -> Tensor:
    """Strands that are finer than these pixels grow and fade with their brightness."""
    old, new = (picture.mean(1, keepdim=True) + 1.1 for picture in (before, after))
    return (new / old).clamp(0, MOST_GAIN)


def _dyed(fibres: Tensor, mask: Tensor, colour: Colour, side: float) -> Tensor:
    new = (torch.tensor(colour).clamp_min(1) / 255).view(1, 3, 1, 1) ** GAMMA
    logs = ((((fibres + 1) / 2) ** GAMMA + NOISE) / WHITE).logit()
    shade = logs.mean(1, keepdim=True)
    tint = blur(logs - shade, 1)
    middle = (new.max() / WHITE).logit()
    roots = ROOTS * (middle - shade[mask > 0.5].median()).clamp_min(0)
    # What shines through at the edge is no highlight, and bleached fibres have dark roots.
    rim = smooth_ramp(blur(mask, 2 * EDGE * side), 0.99, 0.65)
    glare = blur(shade, EDGE * side / 3) - continued(shade, mask * (1.01 - rim) ** 2, 3 * EDGE * side)
    shade = (
        shade
        - rim * (GLARE * glare.clamp_min(0) + roots)
        - (1 - BROAD_KEPT) * continued(shade, mask, BROAD * side)
    )
    inside = shade[mask > 0.5]
    shade = (shade - inside.median()) * (CONTRAST / inside.std(correction=0)).clamp_max(MOST_GAIN)
    shade = shade * torch.where(shade < 0, SHADOWS, HIGHLIGHTS)
    hue = (new / new.max()) ** (1 - DEEPENING * shade.clamp(-1.5, 3))
    hue = hue * (TINT_KEPT * (tint - mean_over(tint, mask))).exp()
    level = WHITE * (shade + middle).sigmoid()
    return 2 * (hue * level).clamp(0, 1) ** (1 / GAMMA) - 1
