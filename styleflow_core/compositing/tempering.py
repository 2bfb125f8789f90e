"""A surface that only gains creases or a shadow must not gain a drawing's cracks, stains or second outline."""

from itertools import combinations

import torch
from torch import Tensor

from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import blur, ramp
from styleflow_core.networks.resizing import resize

MARK = BORDER = 0.02  # of the frame's side: the widest of each
DARKEST, LIGHTEST = 0.22, 0.35  # that a mark can be, in log brightness
HUE = 0.4  # the share of the drawings' change of hue that shows
BLACK = 1.1  # beyond the pictures' scale, so that black has a logarithm


def tempered(materials: Materials, redrawn: Tensor, new_things: Tensor) -> Tensor:
    """The change from the photo is bounded, has the surface's own hue, and fades out where two surfaces meet.

    `new_things` is coarse, and marks what is left as it was drawn.
    """
    effect, photo = materials.effect, materials.photo.picture
    if effect.redraws and not (effect.deepens or effect.smooths):  # then they may gain anything
        return redrawn
    old, new = (picture.mean(1, keepdim=True).clamp_min(-1) + BLACK for picture in (photo, redrawn))
    gain = (new / old).log()
    broad = blur(gain, MARK * materials.fine_side)
    limit = torch.where(gain < broad, DARKEST, LIGHTEST)
    bounded = old * (broad + limit * ((gain - broad) / limit).tanh()).expm1()
    around = blur(photo, MARK * materials.fine_side) + BLACK
    hue = around / around.mean(1, keepdim=True)
    change = bounded * hue + HUE * (redrawn - photo - (new - old) * hue)
    calm = photo + resize(1 - _borders(materials), materials.fine) * change
    return calm.lerp(redrawn, resize(new_things, materials.fine))


def _borders(materials: Materials) -> Tensor:
    """Where the photo or either drawing has one surface beside another, or beside a region that is not redrawn."""
    effect = materials.effect
    if not effect.deepens:
        return torch.zeros_like(materials.drawn)
    others = materials.subject_without({*effect.redraws, *effect.keeps})
    groups = [others, *([name] for name in effect.deepens)]
    surfaces = [blur(torch.cat(materials.masks(names), 1), BORDER * materials.side) for names in groups]
    meetings = torch.stack([first * second for first, second in combinations(surfaces, 2)]).sum(0)
    return ramp(meetings.amax(1, keepdim=True), 0.02, 0.18)
