"""Weighted total variation (Bresson et al. 2007): a map becomes flat between a picture's edges, and steps at them."""

import torch
from torch import Tensor

from styleflow_core.networks.maps import blur

STEPS = 60
FAINTEST_EDGE = 0.01  # on the square root of a picture's values, which brings out the edges in its shadows


def flattened(values: Tensor, picture: Tensor, strength: float) -> Tensor:
    """Both have one size. A blob of r pixels' radius on plain ground loses 2·`strength`/r of its height."""
    guide = blur(((picture + 1) / 2).clamp_min(0).add(0.01).sqrt(), 0.55)
    contrast = _slopes(guide[0]).square().sum(0).mean(0)
    limit = strength * (1 + contrast / FAINTEST_EDGE**2) ** -0.7
    # Fast gradient projection on the dual (Beck and Teboulle 2009).
    start = values[0, 0]
    dual = ahead = torch.zeros(2, *start.shape)
    for step in range(STEPS):
        new = _slopes(_plus_divergence(start, ahead)).mul_(1 / 8).add_(ahead)
        new *= (limit / new[0].square().addcmul_(new[1], new[1]).add_(1e-12).sqrt_()).clamp_max_(1)
        dual, ahead = new, dual.lerp_(new, 1 + step / (step + 3))
    return _plus_divergence(start, dual)[None, None]


def _slopes(x: Tensor) -> Tensor:
    slopes = x.new_zeros(2, *x.shape)
    torch.sub(x[..., 1:], x[..., :-1], out=slopes[0, ..., :-1])
    torch.sub(x[..., 1:, :], x[..., :-1, :], out=slopes[1, ..., :-1, :])
    return slopes


def _plus_divergence(x: Tensor, field: Tensor) -> Tensor:
    total = (x + field[0]).add_(field[1])
    total[:, 1:] -= field[0, :, :-1]
    total[1:] -= field[1, :-1]
    return total
