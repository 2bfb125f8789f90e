"""Closed-form matting (Levin, Lischinski and Weiss 2008): a mask is taken to be locally linear in colour."""

import torch
from torch import Tensor

NOISE = 0.012  # on the pictures' scale
ITERATIONS = 150


def matted(picture: Tensor, mask: Tensor, trust: Tensor) -> Tensor:
    """Solves (L + trust) matte = trust × mask by conjugate gradients, where L is the picture's matting Laplacian.

    Where `trust` reaches 1, and in the two outermost pixels, the mask stands.
    """
    free = (trust[0, 0, 2:-2, 2:-2] < 1).nonzero() + 2
    width = picture.shape[3]
    places = free[:, 0] * width + free[:, 1]
    around = places[:, None] + (torch.arange(-2, 3)[:, None] * width + torch.arange(-2, 3)).flatten()
    weights = _laplacian(picture.flatten(2)[0].T[around])
    matte, step_map = mask.flatten().clone(), torch.zeros(mask.numel())
    residual = -(weights * matte[around]).sum(1)
    weights[:, 12] += trust.flatten()[places]
    way = scaled = residual / weights[:, 12]
    size = residual @ scaled
    for _ in range(ITERATIONS):
        step_map[places] = way
        bent = (weights * step_map.take(around)).sum(1)
        step = size / (way @ bent).clamp_min(1e-20)
        matte[places] += step * way
        residual = residual - step * bent
        scaled = residual / weights[:, 12]
        last, size = size, residual @ scaled
        way = scaled + size / last.clamp_min(1e-20) * way
    return matte.clamp(0, 1).view_as(mask)


def _laplacian(colours: Tensor) -> Tensor:
    """From the 5 × 5 colours around each pixel (N, 25, 3), its weights for them (N, 25)."""
    weights = torch.zeros(len(colours), 25)
    for window in torch.arange(25).view(5, 5).unfold(0, 3, 1).unfold(1, 3, 1).reshape(9, 9):
        centred = colours[:, window].double()
        centred = centred - centred.mean(1, keepdim=True)
        spread = centred.mT @ centred + 9 * NOISE**2 * torch.eye(3)
        own = torch.linalg.solve(spread, centred[:, window == 12].mT)
        weights[:, window] += (window == 12).float() - 1 / 9 - (centred @ own)[..., 0].float()
    return weights
