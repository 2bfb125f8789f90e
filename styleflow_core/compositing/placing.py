"""Place a drawing that is to be used in one piece. It moves as a whole, and it or the photo bends where they join."""

from dataclasses import replace

import torch
from torch import Tensor

from styleflow_core.compositing.fitting import FURTHEST, RIM, SMOOTHING, fitted_to_outlines, spread
from styleflow_core.compositing.materials import Materials
from styleflow_core.compositing.optical_flow import fitted
from styleflow_core.compositing.uncovering import FAINT, can_go
from styleflow_core.networks.maps import (
    blur,
    continued,
    dilate,
    displaced,
    distance_to,
    ramp,
    signed_distance,
    slope,
    smooth_ramp,
)

AFFINE = (0, 0), (1, 0), (0, 1)
SLOPE = 0.6  # of a dome, at its ends
# As shares of the frame's side.
DEPTH = 0.2  # within the frame, over which a dome is stretched
LONGEST_CUT = 0.52


def placed(materials: Materials) -> tuple[Materials, Tensor | None]:
    """Also the photo's shift, if it gives way."""
    effect, side = materials.effect, materials.side
    _, before, after = materials.masks(materials.subject_without(effect.changing))
    same = ramp(torch.minimum(before, after), 0.5, 0.9) * materials.drawn
    same = same * (
        1 - dilate(torch.maximum(*materials.masks(effect.changing)[1:]), 2 * RIM * side)
    ).clamp_min(0)
    whole = fitted(materials.flow, same > 0.5, AFFINE, side)
    shift = -displaced(whole, -whole)
    if effect.is_graft:
        giving_way = _giving_way(materials, fitted_to_outlines(materials, shift) - shift)
        grafted = _shifted(replace(materials, photo=materials.photo.displaced(giving_way)), shift)
        if not stuck_regions(grafted):
            return grafted, giving_way
    if effect.fits and (effect.renews or effect.grows):
        staying = same * materials.photo.mask(set(effect.fits) - set(effect.renews), materials.coarse)
        further = -displaced(materials.flow, shift) - shift
        likely = (-further.square().sum(1, keepdim=True) / (2 * RIM * side) ** 2).exp()  # or a false match
        matched = shift + spread(further, staying * likely, SMOOTHING * side / 2, 0.2)
        shift = fitted_to_outlines(materials, matched)
        if effect.grows:
            shift = _held(materials, shift, matched, staying)
    return _shifted(materials, shift), None


def stuck_regions(materials: Materials) -> set[str]:
    """The renewed regions that must stay as they are, beside a drawing that has been placed."""
    effect, photo = materials.effect, materials.photo
    stuck = {
        name
        for name in effect.renews
        if not can_go(materials, ramp(photo.mask([name], materials.coarse), *FAINT))
        or (name in effect.keeps and materials.is_missed(name))
    }
    return stuck | (effect.outer if effect.fits and _is_boxed_in(materials) else set())


def _held(materials: Materials, shift: Tensor, matched: Tensor, staying: Tensor) -> Tensor:
    """The photo keeps its own features, such as nostrils. Fitting an outline must not drag the drawn ones off them."""
    side, surface = materials.side, materials.photo.mask(materials.effect.fits, materials.coarse)
    well_within = distance_to(1 - surface) > FURTHEST * side
    return shift + spread(matched - shift, staying * well_within, 2 * RIM * side, 0.02)


def _giving_way(materials: Materials, bend: Tensor) -> Tensor:
    """The photo's shift that does in place of the drawing's `bend`. What stands in front does not follow it."""
    held = materials.photo.mask(materials.named("occluder"), materials.coarse)
    free = smooth_ramp(distance_to(held), RIM * materials.side, DEPTH * materials.side / 2)
    return -free * displaced(bend, -displaced(bend, -bend))


def _shifted(materials: Materials, shift: Tensor) -> Materials:
    if materials.effect.renews:
        bulge = _bulge(materials, shift)
        shift = bulge + displaced(shift, bulge)
    if materials.effect.renews and materials.effect.covering and not materials.effect.is_graft:
        rounding = _rounding(materials, shift)
        shift = rounding + displaced(shift, rounding)
    return replace(materials, after=materials.after.displaced(shift), drawn=displaced(materials.drawn, shift))


def _is_boxed_in(materials: Materials) -> bool:
    """Whether the frame cuts so much off the placed drawing that no dome would round it."""
    part = materials.after.mask(materials.effect.renews, materials.coarse)
    edge = ramp(materials.drawn, 0.1, 0.4) * ramp(materials.drawn, 0.9, 0.6)
    return bool((distance_to(1 - part) * edge).max() > LONGEST_CUT * materials.side / 2)


def _rounding(materials: Materials, shift: Tensor) -> Tensor:
    """An outline that is bared comes out peaked or lopsided. It is bent to the nearest ellipse."""
    effect, side = materials.effect, materials.side
    covering = effect.covering
    head, others = (
        displaced(materials.after.mask(names, materials.coarse), shift)
        for names in ({*effect.fits, *covering}, materials.subject_without({*effect.fits, *covering}))
    )
    outside = signed_distance(head * ramp(displaced(materials.drawn, shift), 0, 0.5))
    bared = distance_to(materials.photo.mask(covering, materials.coarse)) < SMOOTHING * side
    rim = (outside.abs() < RIM * side * 2) & bared
    rim &= distance_to(others) > SMOOTHING * side
    if not rim.any():
        return torch.zeros_like(shift)
    gap = (fitted(outside, rim, (*AFFINE, (2, 0), (1, 1), (0, 2)), side) - outside).clamp(
        -SMOOTHING * side, SMOOTHING * side / 3
    )
    return spread(gap * slope(outside, RIM * side), rim.float(), 0.7 * SMOOTHING * side, 0.02)


def _bulge(materials: Materials, shift: Tensor) -> Tensor:
    """Where the frame cuts the drawn part off flat, it is stretched outwards to a dome."""
    effect, side = materials.effect, materials.side
    part = displaced(materials.after.mask({*effect.fits, *effect.renews}, materials.coarse), shift)
    beyond = signed_distance(ramp(displaced(materials.drawn, shift), 0, 0.5))
    # The drawing is mirrored beyond the frame, so on its edge this is the way to the nearer end of the cut.
    along = distance_to(1 - part).clamp_max(DEPTH * side)
    height = continued(
        SLOPE * along * (1 - along / (3 * DEPTH * side)), ramp(beyond.abs(), RIM * side, 0), SMOOTHING * side
    )
    outwards = slope(beyond, SMOOTHING * side)
    return -outwards * blur(height, SMOOTHING * side) * smooth_ramp(beyond, -DEPTH * side, DEPTH * side / 4)
