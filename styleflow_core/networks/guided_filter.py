"""The guided filter (He, Sun and Tang 2013): give coarse masks the edges of a picture."""

import torch
from torch import Tensor

from styleflow_core.networks.maps import blur
from styleflow_core.networks.resizing import resize


def guided_filter(masks: Tensor, picture: Tensor, sigma: float, noise: float = 0.04) -> Tensor:
    """Around each place, fit `masks` (1, n, h, w) as a linear function of colour, and apply that to `picture`.

    The picture may be larger than the masks, and the result has its size. `sigma` is in the masks' pixels.
    Colours that differ by less than `noise` count as one.
    """
    size, full = (masks.shape[2], masks.shape[3]), (picture.shape[2], picture.shape[3])
    guide = resize(picture, size)
    colour, mean = blur(guide, sigma), blur(masks, sigma)

    def covariance(x: Tensor, x_mean: Tensor) -> Tensor:
        """(3, n, h, w)."""
        products = blur((guide[0, :, None] * x).flatten(0, 1)[None], sigma)
        return products.view(3, -1, *size) - colour[0, :, None] * x_mean

    spread = covariance(guide, colour) + noise**2 * torch.eye(3, device=guide.device)[..., None, None]
    adjugate = torch.linalg.cross(spread.roll(-1, 0), spread.roll(-2, 0), dim=1)
    inverse = adjugate / (adjugate[0] * spread[0]).sum(0)
    slopes = sum(column[:, None] * row for column, row in zip(inverse, covariance(masks, mean), strict=True))
    result = resize(blur(mean - (slopes * colour[0, :, None]).sum(0), sigma), full)
    for slope, channel in zip(slopes, picture[0], strict=True):  # type: ignore[arg-type]
        result = result.addcmul(resize(blur(slope[None], sigma), full), channel)
    return result.clamp(0, 1)
