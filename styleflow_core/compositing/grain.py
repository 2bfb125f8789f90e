"""A drawing is smoother than most photos. Where it hides the photo's own grain, it gets as much of its own."""

import torch
from torch import Tensor

from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import blur, noise_like
from styleflow_core.networks.resizing import resize

SIZE, COARSEST = 0.6, 1.5  # in pixels: the grain that is added, and the coarsest that is measured
USUAL = 0.02  # on the pictures' scale: more is a surface's own texture, unless the scenery has as much
SAMPLED = 7  # one pixel in so many


def grain(materials: Materials) -> Tensor:
    """Noise to add to `after`. It is measured on surfaces that stay, by a median, which edges do not sway."""
    names = materials.subject_without({*materials.effect.replaces, *materials.effect.grows})
    in_photo, _, in_drawing = materials.masks(names)
    where = resize(torch.minimum(in_photo, in_drawing) * materials.drawn, materials.fine) > 0.95
    noise = blur(noise_like(where), SIZE)
    if not where.any():
        return 0 * noise
    shade, drawn = (each.picture.mean(1, True) for each in (materials.photo, materials.after))
    around = materials.photo.mask(materials.named("scenery"), materials.fine) > 0.95
    most = _amount(shade, around).clamp_min(USUAL) if around.any() else USUAL
    missing = (_amount(shade, where) ** 2 - _amount(drawn, where) ** 2).clamp_min(0).sqrt()
    return noise * missing.clamp_max(most) / _amount(noise, where)


def _amount(shade: Tensor, where: Tensor) -> Tensor:
    return (shade - blur(shade, COARSEST))[where][::SAMPLED].abs().median()
