"""Turn: a solid subject's own pixels follow the drawing, too smoothly to bend its lines, and the scenery stays."""

import torch
from torch import Tensor

from styleflow_core.compositing.ground import with_shadow, without
from styleflow_core.compositing.materials import Composite, Materials
from styleflow_core.networks.maps import blur, continued, dilate, displaced, ramp
from styleflow_core.networks.resizing import resize

POWERS = (0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (3, 0), (2, 1)  # of x and y. Upright lines stay straight
ROUNDS = 5
# As shares of the frame's side.
MISMATCH = 0.01  # a flow that is further than this from the fit is a false match
FEATHER = 0.005
BEYOND = 0.05  # how far past the drawn subject the fit holds


def turn(materials: Materials) -> Composite:
    side, picture = materials.side, materials.photo.picture
    old, _, new = materials.masks(materials.effect.turns)
    new = (new * materials.drawn > 0.5).float()
    if new.sum() < len(POWERS) or not (old > 0.5).any():
        return Composite(picture)
    places = torch.stack(torch.meshgrid(*map(torch.arange, materials.coarse), indexing="ij")[::-1])[None]
    shift = continued(_fitted_flow(materials, places, new), dilate(new, BEYOND * side))
    sources, size = places + shift, torch.tensor(materials.coarse[::-1]).view(1, 2, 1, 1)
    in_photo = ((sources > -1) & (sources < size)).all(1, keepdim=True)
    gone = with_shadow(old, side)
    cover = ramp(blur(displaced(gone, shift) * in_photo, FEATHER * side), 0.1, 0.9)
    ground, hole = without(materials, gone)
    moving = (dilate(cover, 1) > 0).float()
    fine_cover, still = (resize(x, materials.fine) for x in (cover, 1 - dilate(moving, 1)))
    turned = ground.lerp(displaced(picture, shift), fine_cover)
    return Composite(turned, shift * moving, fine_cover + still * (1 - hole), extent=cover)


def _fitted_flow(materials: Materials, places: Tensor, subject: Tensor) -> Tensor:
    """A polynomial, by least squares that are reweighted so that false matches drop out."""
    inside, places = subject.flatten() > 0, places[0].flatten(1) / materials.side
    x, y = places - places[:, inside].mean(1, keepdim=True)
    terms = torch.stack([x**across * y**down for across, down in POWERS], 1)
    known, flow = terms[inside], materials.flow[0].flatten(1).T[inside]
    weights = torch.ones(len(known), 1)
    for _ in range(ROUNDS):
        fit = torch.linalg.lstsq(weights * known, weights * flow).solution
        misses = (known @ fit - flow) / (MISMATCH * materials.side)
        weights = (1 + misses.square().sum(1, keepdim=True)).rsqrt()
    return (terms @ fit).T.reshape(materials.flow.shape)
