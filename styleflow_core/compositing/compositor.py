"""The core's `Compositor`: move, recolour, and then redraw, renew, grow or overlay; or turn or swap the subject."""

from dataclasses import replace

import torch

from styleflow_core.compositing.growing import grow
from styleflow_core.compositing.materials import Composite, Materials
from styleflow_core.compositing.moving import move, unsmeared
from styleflow_core.compositing.overlaying import overlay, with_hulls
from styleflow_core.compositing.placing import placed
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
    effect, materials = materials.effect, with_hulls(materials)
    if effect.is_in_one_piece:
        (materials, shift), frame_shift = placed(materials), torch.zeros(2)
    else:
        materials, shift, frame_shift = move(materials)
    materials = recolour(materials)
    picture, detail, rest = materials.photo.picture, None, materials.without_renewals()
    if rest.effect.redraws or rest.effect.replaces:
        picture, detail = redraw(rest, torch.ones(()) if shift is None else unsmeared(shift))
    for names, operation in (
        (effect.renews, renew),
        (effect.grows, grow),
        ({*effect.overlays} - effect.lifted, overlay),
    ):
        if names:
            picture, kept = operation(replace(materials, photo=replace(materials.photo, picture=picture)))
            detail = kept if detail is None else detail * kept
    across, down = frame_shift.flatten().tolist()
    return Composite(picture, shift, detail, (across, down))
