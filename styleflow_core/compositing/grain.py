"""A drawing is smoother than most photos. Where it hides the photo's own grain, it gets as much of its own."""

import torch
from torch import Tensor

from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import blur
from styleflow_core.networks.resizing import resize

SIZE, COARSEST = 0.6, 1.5  # in pixels: the grain that is added, and the coarsest that is measured
MOST = 0.02  # on the pictures' scale: what is coarser still is a surface's own texture
SAMPLED = 7  # one pixel in so many


def grain(materials: Materials) -> Tensor:
    """Noise to add to `after`. It is measured on surfaces that stay, by a median, which edges do not sway."""
    names = materials.subject_without(materials.effect.replaces)
    in_photo, _, in_drawing = materials.masks(names)
    where = resize(torch.minimum(in_photo, in_drawing) * materials.drawn, materials.fine) > 0.95
    noise = blur(torch.randn(where.shape, generator=torch.Generator().manual_seed(0)), SIZE)
    if not where.any():
        return 0 * noise
    photo, drawn, unit = (
        (x - blur(x, COARSEST))[where][::SAMPLED].abs().median()
        for x in (materials.photo.picture.mean(1, True), materials.after.picture.mean(1, True), noise)
    )
    return noise * (photo**2 - drawn**2).clamp(0, MOST**2).sqrt() / unit
