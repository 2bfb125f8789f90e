"""A car has one paint, so a rough mask of it tells which of a picture's colours are paint."""

import torch
from torch import Tensor
from torch.nn import functional as F

BINS = 20
TO_OPPONENT = torch.tensor([[1 / 3, 1 / 3, 1 / 3], [0.8, -0.8, 0], [0.4, 0.4, -0.8]])
FLOOR = 0.1  # of an even spread: a colour that is rare on both sides says nothing


def colour_evidence(pictures: Tensor, paint: Tensor) -> Tensor:
    """For each pixel, the log of how much commoner its colour is on the paint than off it: (N, 1, h, w)."""
    colours = torch.einsum("ij,njhw->nhwi", TO_OPPONENT, pictures)
    colours[..., 1:] = (2 * colours[..., 1:]).tanh()  # more bins near grey, where most colours lie
    across, down, deep = ((colours.flatten(1, 2) + 1) * BINS / 2).long().clamp(0, BINS - 1).unbind(2)
    bins = ((deep * BINS + down) * BINS + across)[:, None].expand(-1, 2, -1)
    sides = F.normalize(torch.cat([paint, 1 - paint], 1).flatten(2).square(), p=1, dim=2)
    counts = sides.new_zeros(len(pictures), 2, BINS**3).scatter_add(2, bins, sides)
    spread = (-((torch.arange(BINS) - torch.arange(BINS)[:, None]) ** 2)).exp() / torch.pi**0.5
    counts = torch.einsum("ncijk,ia,jb,kd->ncabd", counts.unflatten(2, (BINS,) * 3), spread, spread, spread)
    on, off = (counts * BINS**3 + FLOOR).log().split(1, 1)
    return F.grid_sample(on - off, colours[:, None], padding_mode="border", align_corners=False)[:, 0]
