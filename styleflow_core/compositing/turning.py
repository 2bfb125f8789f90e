"""Turn: a solid subject's own pixels follow the drawing, too smoothly to bend its lines, and the scenery stays."""

import torch

from styleflow_core.compositing.ground import with_shadow, without
from styleflow_core.compositing.materials import Composite, Materials
from styleflow_core.compositing.optical_flow import fitted
from styleflow_core.networks.maps import blur, continued, dilate, displaced, ramp
from styleflow_core.networks.resizing import resize

POWERS = (0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (3, 0), (2, 1)  # of x and y. Upright lines stay straight
# As shares of the frame's side.
FEATHER = 0.005
BEYOND = 0.05  # how far past the drawn subject the fit holds


def turn(materials: Materials) -> Composite:
    side, picture = materials.side, materials.photo.picture
    old, _, new = materials.masks(materials.effect.turns)
    new = (new * materials.drawn > 0.5).float()
    if new.sum() < len(POWERS) or not (old > 0.5).any():
        return Composite(picture)
    places = torch.stack(torch.meshgrid(*map(torch.arange, materials.coarse), indexing="ij")[::-1])[None]
    shift = continued(fitted(materials.flow, new > 0, POWERS, side), dilate(new, BEYOND * side))
    sources, size = places + shift, torch.tensor(materials.coarse[::-1]).view(1, 2, 1, 1)
    in_photo = ((sources > -1) & (sources < size)).all(1, keepdim=True)
    gone = with_shadow(old, side)
    cover = ramp(blur(displaced(gone, shift) * in_photo, FEATHER * side), 0.1, 0.9)
    ground, hole = without(materials, gone)
    moving = (dilate(cover, 1) > 0).float()
    fine_cover, still = (resize(x, materials.fine) for x in (cover, 1 - dilate(moving, 1)))
    turned = ground.lerp(displaced(picture, shift), fine_cover)
    return Composite(turned, shift * moving, fine_cover + still * (1 - hole), extent=cover)
