"""A w for each picture, and a mapping whose outputs are spread as those are.

With these fixed, a generator only has to learn to draw. That takes minutes, where a GAN's search for its own
latent space takes days.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.networks.backbones import Backbone
from styleflow_core.networks.resizing import resize

SEEN_AT, THUMBNAIL, GRID = (64, 64), (16, 16), (2, 2)
MAPPING_STEPS, MAPPING_BATCH, SLICES = 1200, 384, 64


@torch.no_grad()
def principal_codes(pixels: Tensor, backbone: Backbone, width: int) -> Tensor:
    """(N, width): the principal components of each picture's thumbnail and features, which count equally."""
    chunks = [resize(chunk.to(backbone.mean.device) / 127.5 - 1, SEEN_AT) for chunk in pixels.split(64)]
    thumbnails = torch.cat([resize(chunk, THUMBNAIL) for chunk in chunks])
    features = torch.cat([resize(backbone(chunk)[-1], GRID) for chunk in chunks])
    centred = [(part - part.mean(0)).flatten(1).cpu() for part in (thumbnails, features)]
    joined = torch.cat([part / part.norm().clamp_min(1e-6) for part in centred], 1)
    scores, deviations, _ = torch.pca_lowrank(joined, min(width, len(joined)), niter=4)
    codes = scores * deviations.sqrt()  # half whitened, so that small components are heard but do not shout
    return F.pad(codes / codes.square().mean().sqrt().clamp_min(1e-6), (0, width - codes.shape[1]))


def fit_mapping(mapping: nn.Module, z_dim: int, codes: Tensor) -> None:
    """The sliced Wasserstein distance spreads its outputs, and the distance to the nearest code keeps them real."""
    optimiser = torch.optim.Adam(mapping.requires_grad_().parameters())
    for step in range(MAPPING_STEPS):
        made = mapping(torch.randn(MAPPING_BATCH, z_dim))
        real = codes[torch.randint(len(codes), (MAPPING_BATCH,))]
        directions = F.normalize(torch.randn(codes.shape[1], SLICES), dim=0)
        spread = F.mse_loss((made @ directions).sort(0).values, (real @ directions).sort(0).values)
        distances = torch.cdist(made, real).square() / codes.shape[1]
        optimiser.param_groups[0]["lr"] = 0.05 * (1 - step / MAPPING_STEPS)
        optimiser.zero_grad()
        (spread + 0.2 * (distances.amin(0).mean() + distances.amin(1).mean())).backward()
        optimiser.step()
    mapping.requires_grad_(False).zero_grad()
