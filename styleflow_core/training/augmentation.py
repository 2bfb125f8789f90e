"""Random changes to pictures that leave their labels true."""

import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.networks.randomness import normal_like


def augment(pictures: Tensor, jitter: float) -> Tensor:
    """Move and zoom by up to `jitter` of the side, and vary sharpness, saturation and grain."""

    def uniform(limit: float, *shape: int) -> Tensor:
        return limit * (2 * torch.rand(len(pictures), *shape).to(pictures.device) - 1)

    identity = torch.eye(2, 3, device=pictures.device)
    turn = torch.tensor([[0.0, 1, 0], [-1, 0, 0]], device=pictures.device)
    affine = identity * (1 + uniform(2 * jitter, 1, 1)) + turn * uniform(jitter, 1, 1)
    affine[..., 2] = uniform(2 * jitter, 2)
    grid = F.affine_grid(affine, list(pictures.shape), align_corners=False)
    x = F.grid_sample(pictures, grid, padding_mode="reflection", align_corners=False)
    blurred = F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
    x = x + (0.6 + uniform(1.1, 1, 1, 1)) * (x - blurred)  # on average this undoes the resampling's blur
    x = x + uniform(0.25, 1, 1, 1) * (x - x.mean(1, keepdim=True)) + uniform(0.03, 3, 1, 1)
    return x + uniform(0.03, 1, 1, 1) * normal_like(x[:, :1])
