"""Settle what is skin, hair and background by the picture's own colours.

The network knows roughly where they are, but takes sideburns for ears and temples for hair. Near their borders, each
pixel's colour is weighed against the colours well inside each of the three. Where those are alike, the network's
answer stands.
"""

import torch
from torch import Tensor

from styleflow_core.plugin import blur, continued, erode, ramp
from styleflow_faces.regions import CLASSES

FACE, NECK, EARS, HAIR, BACKGROUND = map(CLASSES.index, ("face", "neck", "ears", "hair", "background"))
# As shares of the frame's side.
DOUBT = 0.015  # how far a border may be off; twice that for hair
NEARBY = 0.04  # over which colours are gathered
LEAST_SPREAD = 0.1, 0.07, 0.07  # of log brightness, and of the two hues
FREEDOM = 4  # of Student's distribution, whose long tails allow for highlights and shadows


def settled(shares: Tensor, picture: Tensor, side: float) -> Tensor:
    """`shares` (1, classes, h, w) and `picture` have one size."""
    face, neck, ears, hair, background = (shares[:, [n]] for n in (FACE, NECK, EARS, HAIR, BACKGROUND))
    doubt, colours = DOUBT * side, _colours(picture)
    sideburns = 0.4 * ears * (4 * blur(hair, 4 * doubt)).clamp_max(1)
    temples = 0.4 * hair * (5 * blur(face, 2 * doubt)).clamp_max(1)
    fits = [
        _log_likelihood(colours, erode(ramp(mask, 0.7, 0.95), doubt), NEARBY * side)
        for mask in (face + neck, hair - temples, background)
    ]
    priors = [
        _spread(face + neck + ears - sideburns, doubt) + temples,
        _spread(hair - temples, 2 * doubt) + sideburns,
        _spread(background, doubt),
    ]
    odds = 1.5 * (torch.cat(priors, 1) - 0.01).clamp_min(1e-9).log() + blur(torch.cat(fits, 1), doubt / 6)
    found = odds.softmax(1) * (face + neck + ears + hair + background)
    kinds = shares[:, [FACE, NECK, EARS]]
    kinds = kinds + blur(kinds, 2 * doubt) / 10 + 1e-9
    result = shares.clone()
    result[:, [FACE, NECK, EARS]] = found[:, :1] * kinds / kinds.sum(1, keepdim=True)
    result[:, [HAIR, BACKGROUND]] = found[:, 1:]
    return result


def _spread(mask: Tensor, sigma: float) -> Tensor:
    return (mask + blur(mask, sigma)) / 2


def _colours(picture: Tensor) -> Tensor:
    """Shading changes only the first of these."""
    red, green, blue = ((picture + 1) / 2 + 0.04).log().split(1, 1)
    return torch.cat([(red + green + blue) / 3, 3 * (red - green), 2 * (green - blue)], 1)


def _log_likelihood(colours: Tensor, sure: Tensor, sigma: float) -> Tensor:
    squares = (colours - continued(colours, sure, sigma)).square()
    variance = 1.5 * continued(squares, sure, 2 * sigma) + torch.tensor(LEAST_SPREAD).view(3, 1, 1) ** 2
    distance = (squares / variance).sum(1, keepdim=True)
    return -((FREEDOM + 3) * (distance / FREEDOM).log1p() + variance.prod(1, keepdim=True).log()) / 2
