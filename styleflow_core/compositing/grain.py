"""A drawing is smoother than most photos. Where it hides the photo's own grain, it gets as much of its own."""

import torch
from torch import Tensor

from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import blur, size_of

SIZE = 0.6  # of a grain, in pixels
COARSEST = 1.5


def grain(materials: Materials) -> Tensor:
    """Noise to add to `after`. It is measured on surfaces that stay, by a median, which edges do not sway."""
    names = set(materials.named("subject")) - set(materials.effect.replaces)
    where = (
        torch.minimum(*(each.mask(names, materials.fine) for each in (materials.photo, materials.after)))
        > 0.9
    )
    noise = blur(torch.randn(1, 1, *size_of(where), generator=torch.Generator().manual_seed(0)), SIZE)
    if not where.any():
        return 0 * noise
    photo, drawn, unit = (
        (x - blur(x, COARSEST))[where].abs().median()
        for x in (materials.photo.picture.mean(1, True), materials.after.picture.mean(1, True), noise)
    )
    return noise * (photo**2 - drawn**2).clamp_min(0).sqrt() / unit
