"""The core's `Compositor`: move, then recolour, then redraw."""

from styleflow_core.compositing.materials import Composite, Materials
from styleflow_core.compositing.moving import move
from styleflow_core.compositing.recolouring import recolour
from styleflow_core.compositing.redrawing import redraw


def composite(materials: Materials, /) -> Composite:
    materials, shift, frame_shift = move(materials)
    materials, effect = recolour(materials), materials.effect
    picture, detail = (
        redraw(materials) if effect.redraws or effect.replaces else (materials.photo.picture, None)
    )
    across, down = frame_shift.flatten().tolist()
    return Composite(picture, shift, detail, (across, down))
