"""The core's `Compositor`: move, then recolour, then redraw or renew; or turn or swap the whole subject."""

from dataclasses import replace

import torch

from styleflow_core.compositing.joining import joined
from styleflow_core.compositing.materials import Composite, Materials
from styleflow_core.compositing.moving import move, unsmeared
from styleflow_core.compositing.recolouring import recolour
from styleflow_core.compositing.redrawing import redraw
from styleflow_core.compositing.renewing import renew
from styleflow_core.compositing.swapping import swap
from styleflow_core.compositing.turning import turn


def composite(materials: Materials, /) -> Composite:
    if materials.effect.swaps:
        return swap(materials)
    if materials.effect.turns:
        return turn(materials)
    materials, shift, frame_shift = move(materials)
    materials, effect = joined(recolour(materials)), materials.effect
    picture, detail = materials.photo.picture, torch.ones(1, 1, *materials.fine)
    rest = [each for each in materials.effects if not each.renews]
    if any(each.redraws or each.replaces for each in rest):
        picture, detail = redraw(
            materials.without_renewals(), torch.ones(()) if shift is None else unsmeared(shift)
        )
    if effect.renews:
        picture, kept = renew(replace(materials, photo=replace(materials.photo, picture=picture)))
        detail = detail * kept
    across, down = frame_shift.flatten().tolist()
    return Composite(picture, shift, detail, (across, down))
