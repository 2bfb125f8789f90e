"""How well each pixel's colour fits the colours that lie well inside a region nearby."""

import torch
from torch import Tensor

from styleflow_core.plugin import continued, erode, ramp, resize

# As shares of the frame's side.
DOUBT = 0.015  # how far a border may be off
NEARBY = 0.04  # over which colours are gathered
LEAST_SPREAD = 0.1, 0.07, 0.07  # of log brightness, and of the two hues
FREEDOM = 4  # of Student's distribution, whose long tails allow for highlights and shadows


def log_likelihood(picture: Tensor, mask: Tensor, side: float) -> Tensor:
    """The mask may be coarser than the picture. `side` is the frame's, in the mask's pixels."""
    size, full = (mask.shape[2], mask.shape[3]), (picture.shape[2], picture.shape[3])
    colours, sure = _colours(picture), erode(ramp(mask, 0.7, 0.95), DOUBT * side)
    squares = (colours - resize(continued(resize(colours, size), sure, NEARBY * side), full)).square()
    variance = 1.5 * continued(resize(squares, size), sure, 2 * NEARBY * side)
    variance = resize(variance + torch.tensor(LEAST_SPREAD).view(3, 1, 1) ** 2, full)
    distance = (squares / variance).sum(1, keepdim=True)
    return -((FREEDOM + 3) * (distance / FREEDOM).log1p() + variance.prod(1, keepdim=True).log()) / 2


def _colours(picture: Tensor) -> Tensor:
    """Shading changes only the first of these."""
    red, green, blue = ((picture.clamp(-1, 1) + 1) / 2 + 0.04).log().split(1, 1)
    return torch.cat([(red + green + blue) / 3, 3 * (red - green), 2 * (green - blue)], 1)
