"""Place a drawing that is to be used in one piece. It moves as a whole, and bends only where it joins the photo."""

from dataclasses import replace

import torch
from torch import Tensor

from styleflow_core.compositing.materials import Materials
from styleflow_core.compositing.optical_flow import fitted
from styleflow_core.networks.maps import blur, continued, dilate, displaced, distance_to, ramp, smooth_ramp

AFFINE = (0, 0), (1, 0), (0, 1)
RENEWED = 0.15  # of the gap, in each round: an outline that is to go matters little
SLOPE = 0.6  # of a dome, at its ends
# As shares of the frame's side.
RIM = 0.01
SMOOTHING = 0.04
DEPTH = 0.2  # within the frame, over which a dome is stretched
LONGEST_CUT = 0.52
FURTHEST = 0.08  # an outline that is further off is that of something else


def placed(materials: Materials) -> Materials:
    effect, side = materials.effect, materials.side
    changing = {*effect.replaces, *effect.overlays}
    _, before, after = materials.masks(materials.subject_without(changing))
    same = ramp(torch.minimum(before, after), 0.5, 0.9) * materials.drawn
    same = same * (1 - dilate(torch.maximum(*materials.masks(changing)[1:]), 2 * RIM * side)).clamp_min(0)
    whole = fitted(materials.flow, same > 0.5, AFFINE, side)
    shift = -displaced(whole, -whole)
    if effect.fits and effect.renews:
        staying = same * materials.photo.mask(set(effect.fits) - set(effect.renews), materials.coarse)
        further = -displaced(materials.flow, shift) - shift
        likely = (-further.square().sum(1, keepdim=True) / (2 * RIM * side) ** 2).exp()  # or a false match
        shift = shift + _spread(further, staying * likely, SMOOTHING * side / 2, 0.2)
        shift = _fitted_to_outline(materials, shift)
    if effect.renews:
        bulge = _bulge(materials, shift)
        shift = bulge + displaced(shift, bulge)
    return replace(materials, after=materials.after.displaced(shift), drawn=displaced(materials.drawn, shift))


def _fitted_to_outline(materials: Materials, shift: Tensor) -> Tensor:
    """Where the photo's outline is its own, and not that of something in front which is to go."""
    effect, side, photo = materials.effect, materials.side, materials.photo
    own, _, drawn = materials.masks(effect.fits)
    hiding = {*effect.replaces, *effect.renews, *materials.kept} - {*effect.fits}
    beside = [*materials.named("scenery"), *materials.subject_without({*effect.fits, *hiding})]
    rim = dilate(ramp(own, 0.4, 0.6), RIM * side / 2) * dilate(
        ramp(photo.mask(beside, materials.coarse), 0.4, 0.6), RIM * side / 2
    )
    rim = rim * (distance_to(photo.mask({*hiding, *effect.overlays}, materials.coarse)) > 2.5 * RIM * side)
    wanted, outside = _outside(own) - RIM * side / 3, _outside(drawn)
    pull = 1 - (1 - RENEWED) * dilate(
        photo.mask({*effect.renews} & {*effect.fits}, materials.coarse), RIM * side
    )
    for smoothing in (2 * SMOOTHING, SMOOTHING):
        now = displaced(outside, shift)
        outwards = torch.cat(torch.gradient(blur(now, RIM * side), dim=(3, 2)), 1)
        weights = rim * materials.drawn * ramp((now - wanted).abs(), FURTHEST * side, FURTHEST * side / 2)
        shift = shift + _spread(pull * (wanted - now) * outwards, weights, smoothing * side, 0.02)
    return shift


def is_boxed_in(materials: Materials) -> bool:
    """Whether the frame cuts so much off the placed drawing that no dome would round it."""
    part = materials.after.mask(materials.effect.renews, materials.coarse)
    edge = ramp(materials.drawn, 0.1, 0.4) * ramp(materials.drawn, 0.9, 0.6)
    return bool((distance_to(1 - part) * edge).max() > LONGEST_CUT * materials.side / 2)


def _bulge(materials: Materials, shift: Tensor) -> Tensor:
    """Where the frame cuts the drawn part off flat, it is stretched outwards to a dome."""
    effect, side = materials.effect, materials.side
    part = displaced(materials.after.mask({*effect.fits, *effect.renews}, materials.coarse), shift)
    beyond = _outside(ramp(displaced(materials.drawn, shift), 0, 0.5))
    # The drawing is mirrored beyond the frame, so on its edge this is the way to the nearer end of the cut.
    along = distance_to(1 - part).clamp_max(DEPTH * side)
    height = continued(
        SLOPE * along * (1 - along / (3 * DEPTH * side)), ramp(beyond.abs(), RIM * side, 0), SMOOTHING * side
    )
    outwards = torch.cat(torch.gradient(blur(beyond, SMOOTHING * side), dim=(3, 2)), 1)
    return (
        -outwards * blur(height, SMOOTHING * side / 2) * smooth_ramp(beyond, -DEPTH * side, DEPTH * side / 4)
    )


def _outside(mask: Tensor) -> Tensor:
    """The distance to the outline, negative within it."""
    longest = sum(mask.shape)
    return (distance_to(mask) - distance_to(1 - mask)).clamp(-longest, longest)


def _spread(shift: Tensor, weights: Tensor, sigma: float, least: float) -> Tensor:
    """Smoothed, and fading to nothing where the weights thin out below `least`."""
    return blur(weights * shift, sigma) / (blur(weights, sigma) + least)
