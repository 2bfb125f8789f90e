"""Redraw: new content from the edited drawing, with all of the photo's own detail that leaves no ghost.

    result = after − drift + tint + keep × (photo − before − tint)

`drift` is the broad change of colour between the drawings, and `tint` the broad difference from the reconstruction
to the photo. With `keep` at 1 the result is the photo plus the drawings' difference. With 0 it is the drawing, in
the photo's colours.
"""

from torch import Tensor

from styleflow_core.compositing.creases import crease_change
from styleflow_core.compositing.grain import grain
from styleflow_core.compositing.materials import Materials
from styleflow_core.compositing.outlines import Outlines
from styleflow_core.compositing.tempering import tempered
from styleflow_core.compositing.uncovering import EDGE, SHADOW, with_hole_filled
from styleflow_core.networks.maps import blur, continued, dilate, ramp
from styleflow_core.networks.resizing import resize

# As shares of the frame's side.
TONE = 0.12  # colour that is broader than this stays the photo's
NOISE = 0.0016
OPAQUE = 0.2, 0.5  # changes, on the pictures' scale, between which the photo's detail becomes hidden
UNLIKE = 0.05, 0.2  # the same for the fine part of a change, within a replaced region


def redraw(materials: Materials, intact: Tensor) -> tuple[Tensor, Tensor]:
    """The picture, and how much of the photo's detail each place kept. `intact` is 0 where moving smeared it."""
    outlines, fine = Outlines(materials, intact), materials.fine
    hole, extent = resize(outlines.hole, fine), resize(outlines.extent, fine)
    drawing, keep = _in_photos_colours(materials, outlines)
    drawing = tempered(materials, drawing + (1 - keep) * grain(materials), outlines.new_things)
    return with_hole_filled(materials, outlines.hole).lerp(drawing, extent), (1 - hole).lerp(keep, extent)


def _in_photos_colours(materials: Materials, outlines: Outlines) -> tuple[Tensor, Tensor]:
    side, coarse, fine = materials.side, materials.coarse, materials.fine
    photo, before, after = (each.picture for each in (materials.photo, materials.before, materials.after))
    change = resize(after - before, coarse)
    steady = outlines.unchanged * (1 - outlines.replaced)
    drift = continued(change, steady, TONE * side)
    tint = continued(resize(photo - before, coarse), steady + outlines.unchanged / 20, TONE * side)
    strength = _local_size(change - drift, EDGE * side / 2)
    mismatch = _local_size(change - blur(change, SHADOW * side), 2 * EDGE * side)
    alike = ramp(strength, *OPAQUE[::-1]).lerp(ramp(mismatch, *UNLIKE[::-1]), outlines.replaced)
    keep = resize(outlines.still_there * alike, fine)
    # The drawings' finest difference is only their noise, which would come on top of the photo's.
    noise = after - before - blur(after - before, NOISE * materials.fine_side)
    missed = keep * (photo - before - resize(tint, fine) - noise)
    return after + resize(tint - drift, fine) + missed + crease_change(materials, missed, strength), keep


def _local_size(change: Tensor, reach: float) -> Tensor:
    return blur(dilate(change.abs().mean(1, keepdim=True), reach), reach)
