"""The movement of a solid thing: too smooth to bend its lines, and without the generator's change of size and place."""

import torch
from torch import Tensor

from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import continued, displaced, distance_to, smooth_ramp

POWERS = (0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (3, 0), (2, 1)  # of x and y. Upright lines stay straight
ROUNDS = 5
# As shares of the frame's side.
MISMATCH = 0.01  # a flow that is further than this from the fit is a false match
REACH = 0.3  # how far from the solid its surroundings stretch


def rigid_shift(materials: Materials) -> Tensor:
    side, (solid, _, drawn) = materials.side, materials.masks(materials.effect.rigid)
    inside = (drawn * materials.drawn > 0.5).flatten()
    if inside.sum() < len(POWERS) or not (solid > 0.5).any():
        return torch.zeros_like(materials.flow)
    places = torch.cartesian_prod(*(torch.arange(float(n)) for n in materials.coarse)).flip(1) / side
    after = places[inside]
    before = after + materials.flow[0].flatten(1).T[inside] / side
    middle = before.mean(0)
    after, before = after - after.mean(0), before - middle
    # A generator fills its frame, but in a photo the solid keeps its height.
    after = after * _fitted(_terms(after)[:, :3], before)[2, 1]
    shift = _terms(places - middle) @ _fitted(_terms(after), before - after)
    shift = side * shift.T.reshape(materials.flow.shape)
    solid = torch.maximum(solid, displaced(solid, continued(shift, solid)))
    away = distance_to(solid)
    to_edge = distance_to(torch.nn.functional.pad(torch.zeros_like(solid), (1, 1, 1, 1), value=1))[..., 1:-1, 1:-1]
    # Nothing is known beyond the photo's edge, so the stretching ends there.
    fade = smooth_ramp(away, REACH * side, 0).minimum(to_edge / (to_edge + away))
    return continued(shift, (solid > 0.5).float()) * fade


def _terms(places: Tensor) -> Tensor:
    return torch.stack([places[:, 0] ** across * places[:, 1] ** down for across, down in POWERS], 1)


def _fitted(terms: Tensor, values: Tensor) -> Tensor:
    """Least squares, reweighted so that false matches drop out."""
    weights = torch.ones(len(terms), 1)
    for _ in range(ROUNDS):
        fit = torch.linalg.lstsq(weights * terms, weights * values).solution
        weights = (1 + (terms @ fit - values).square().sum(1, keepdim=True) / MISMATCH**2).rsqrt()
    return fit
