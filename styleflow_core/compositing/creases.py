"""Creases: a reconstruction has fewer than its photo, so the drawings' difference neither removes nor adds enough."""

import torch
from torch import Tensor

from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import blur, mean_over
from styleflow_core.networks.resizing import resize

FINEST, BROADEST = 0.0012, 0.025  # of the frame's side: pores are finer, and shading broader
RATE, MOST = 4, 0.75  # the share of the creases that changes, for each whole scale that an attribute moves
DEEPEST = 0.08  # on the pictures' scale: a darker mark is something else, such as a moved eyebrow


def crease_change(materials: Materials, missed: Tensor, strength: Tensor) -> Tensor:
    """What to add to a redrawn picture. `missed` is its share of the photo, and `strength` the drawings' change."""
    side = materials.fine_side
    change = torch.zeros_like(missed)

    def creases(picture: Tensor) -> Tensor:
        return blur(picture, FINEST * side) - blur(picture, BROADEST * side)

    for effect, rise in zip(materials.effects, materials.rises, strict=True):
        if names := effect.deepens if rise > 0 else effect.smooths:
            region, nearby = (
                materials.photo.mask(names, materials.coarse),
                blur(strength, BROADEST * materials.side),
            )
            changed = region * (nearby / mean_over(nearby, region).clamp_min(1e-6)).clamp_max(1)
            share = min(RATE * abs(rise), MOST) * resize(changed, materials.fine)
            if rise > 0:
                drawn = creases((materials.after.picture - materials.before.picture).mean(1, keepdim=True))
                change = change + share * drawn.clamp(-DEEPEST, DEEPEST / 4)
            else:
                change = change - share * creases(missed + change)
    return change
