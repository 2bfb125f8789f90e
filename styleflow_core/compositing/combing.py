"""The way that fibres run, and strands drawn along it by line integral convolution (Cabral and Leedom 1993)."""

import torch
from torch import Tensor

from styleflow_core.networks.maps import blur, continued, displaced, noise_like, slope

STEPS = 6  # each doubles a stroke's length
FINEST = 0.7  # in pixels


def run_of(shade: Tensor, mask: Tensor, reach: float) -> Tensor:
    """A vector along the fibres, whose length says how well those within `reach` agree. Its sign means nothing."""
    across, down = slope(shade, FINEST).split(1, 1)
    # With doubled angles, the two sides of a strand add up.
    doubled = torch.cat([down**2 - across**2, -2 * across * down], 1)
    energy = doubled.square().sum(1, keepdim=True).sqrt()
    doubled = doubled / (blur(energy, reach / 2) + energy[mask > mask.max() / 2].median() + 1e-9)
    energy = doubled.square().sum(1, keepdim=True).sqrt()
    x, y, energy = continued(torch.cat([doubled, energy], 1), mask + 1e-6, reach).split(1, 1)
    angle = y.atan2(x) / 2
    return torch.cat([angle.cos(), angle.sin()], 1) * (x.hypot(y) / (energy + 1e-9)).sqrt()


def combed(x: Tensor, run: Tensor, length: float) -> Tensor:
    """Averaged along the fibres, over about that many pixels each way."""
    for step in range(STEPS, 0, -1):
        shift = run * length / 2**step
        x = (x + displaced(x, shift) + displaced(x, -shift)) / 3
    return x


def drawn_strands(run: Tensor, width: float, length: float) -> Tensor:
    """Their deviation is 1."""
    strands = combed(blur(noise_like(run[:, :1]), max(width, FINEST / 2)), run, length)
    return strands / blur(strands.square(), length).sqrt()
