"""The core's `Compositor`: move, then recolour, then redraw; or turn or swap the whole subject."""

import torch

from styleflow_core.compositing.materials import Composite, Materials
from styleflow_core.compositing.moving import move, unsmeared
from styleflow_core.compositing.recolouring import recolour
from styleflow_core.compositing.redrawing import redraw
from styleflow_core.compositing.swapping import swap
from styleflow_core.compositing.turning import turn


def composite(materials: Materials, /) -> Composite:
    if materials.effect.swaps:
        return swap(materials)
    if materials.effect.turns:
        return turn(materials)
    materials, shift, frame_shift = move(materials)
    materials, effect = recolour(materials), materials.effect
    picture, detail = materials.photo.picture, None
    if effect.redraws or effect.replaces:
        picture, detail = redraw(materials, torch.ones(()) if shift is None else unsmeared(shift))
    across, down = frame_shift.flatten().tolist()
    return Composite(picture, shift, detail, (across, down))
