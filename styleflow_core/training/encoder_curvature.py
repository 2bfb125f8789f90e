"""Measure how much a picture changes with each direction of each row.

That spans many orders of magnitude, which is what makes gradient descent slow, and it is much the same at every
code (Wang and Ponce 2021). So it is measured once, and projection takes Gauss–Newton steps with it.
"""

import torch
from torch import Tensor

from styleflow_core.networks.precision import HalfPrecision
from styleflow_core.networks.randomness import normal_like
from styleflow_core.projection.latent_prior import LatentPrior
from styleflow_core.projection.perceptual import Perceptual

DIRECTIONS = 192


def probe(halved: HalfPrecision, perceptual: Perceptual, codes: Tensor, *, render: bool) -> Tensor:
    """Gradients of random projections of what projection compares. Their covariance is the curvature."""
    each = [ws.clone().requires_grad_() for ws in codes.split(1)]
    with torch.enable_grad():
        for ws in each:
            compared = perceptual.compared(halved.draw(ws, render=render), coarse=not render)
            torch.autograd.backward(compared, [normal_like(x) for x in compared])
    return torch.cat([ws.grad for ws in each if ws.grad is not None])


def curvature_of(probes: Tensor, prior: LatentPrior) -> Tensor:
    """From (N, rows, w_dim), a factor F for all rows moved together and then for each alone: FᵀF is the curvature.

    It keeps the directions that matter most over the range that codes really cover.
    """
    blocks = torch.cat([probes.sum(1, keepdim=True), probes], 1).transpose(0, 1) / len(probes) ** 0.5
    _, sizes, axes = torch.linalg.svd(blocks @ prior.axes * prior.deviations, full_matrices=False)
    return (sizes[..., None] * axes)[:, :DIRECTIONS] / prior.deviations @ prior.axes.T
