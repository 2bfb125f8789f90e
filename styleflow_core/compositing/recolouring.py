"""Recolour: the photo's own texture takes a region's change of colour and shading.

Darkening is a gain. Brightening shifts the log-odds of each channel, which scales shadows in the same way and never
burns out a highlight.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from styleflow_core.compositing.fibres import lightenable, strands
from styleflow_core.compositing.materials import Materials, Segmented
from styleflow_core.networks.maps import blur, continued, erode, ramp
from styleflow_core.networks.resizing import resize

# As shares of the frame's side.
SMOOTHING, LOCKS = 0.022, 0.1
LEAST_SEEN = 0.05  # a region that the drawings show less of than this square says little about the photo's
# The old hue that fibres lose for each unit of lightening, and the contrast they gain for each unit of change.
BLEACH, STREAKS = 0.9, 0.15
MOST_LIGHTENING = 0.5  # in log-odds: black fibres that are made lighter still look painted
WHITE = 1.12  # beyond the pictures' scale, so that black and white can change too


def recolour(materials: Materials) -> Materials:
    """The reconstruction is recoloured with the photo, so it differs from `after` only by what is left to do."""
    named = {effect.recolours: effect.fibres for effect in materials.effects if effect.recolours}
    for names in sorted(named, key=len):
        shift = (
            _on_fibres(materials, names)
            if named[names]
            else resize(_change(materials, names), materials.fine)
        )
        photo, before = (_shifted(each, names, shift) for each in (materials.photo, materials.before))
        materials = replace(materials, photo=photo, before=before)
    return materials


def _on_fibres(materials: Materials, names: Sequence[str]) -> Tensor:
    """No drawing has the photo's locks, so only its broad change counts. Strands end up lighter than their gaps."""
    picture, side = materials.photo.picture, materials.fine_side
    shift = resize(_change(materials, names, LOCKS), materials.fine)
    shift = shift * (MOST_LIGHTENING / shift.mean(1, keepdim=True).clamp_min(MOST_LIGHTENING))
    lighter = shift.mean(1, keepdim=True).clamp_min(0)
    odds = _log_odds(picture)
    bleached = BLEACH * lighter * (odds.mean(1, keepdim=True) - odds)
    share = lightenable(picture, materials.photo.mask(names, materials.fine), side)
    shift = shift + STREAKS * shift.mean(1, keepdim=True).abs() * strands(picture, side).clamp(-2, 2)
    # Where they thin out over a surface, no mask tells them from it.
    surface = materials.photo.mask(materials.subject_without(names), materials.coarse)
    near = resize(blur(surface, SMOOTHING * materials.side), materials.fine)
    return ramp(near, 0.55, 0.15) * shift.lerp(share * (shift + bleached), ramp(lighter, 0, 0.05))


def _change(materials: Materials, names: Sequence[str], smoothing: float = SMOOTHING) -> Tensor:
    side = materials.side
    same = torch.stack([torch.minimum(*materials.masks([name])[1:]) for name in names]).sum(0)
    seen = erode(ramp(same, 0.5, 0.9), side / 200) * materials.drawn
    before, after = (resize(each.picture, materials.coarse) for each in (materials.before, materials.after))
    old, new = (continued(picture, seen, smoothing * side) for picture in (before, after))
    change = torch.where(new > old, _log_odds(new) - _log_odds(old), ((new + WHITE) / (old + WHITE)).log())
    return change * seen.sum() / (seen.sum() + (LEAST_SEEN * side) ** 2)


def _shifted(layer: Segmented, names: Sequence[str], shift: Tensor) -> Segmented:
    share = ramp(layer.mask(names, (shift.shape[2], shift.shape[3])), 0.4, 0.95)
    brightened = WHITE * (_log_odds(layer.picture) + share * shift.clamp_min(0)).tanh()
    shifted = (brightened + WHITE) * (share * shift.clamp_max(0)).exp() - WHITE
    return replace(layer, picture=torch.where(share > 0, shifted, layer.picture))


def _log_odds(picture: Tensor) -> Tensor:
    return (picture.clamp(-1, 1) / WHITE).atanh()
