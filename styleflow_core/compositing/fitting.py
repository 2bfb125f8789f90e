"""Bend a drawing until its outlines meet the photo's. Every map is coarse."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import blur, dilate, displaced, distance_to, ramp, signed_distance, slope

RENEWED = 0.15  # of the gap, in each round: an outline that is to go matters little
# As shares of the frame's side.
RIM = 0.01
SMOOTHING = 0.04
FURTHEST = 0.08  # an outline that is further off is that of something else
STANDING = 0.008  # how far what grows passes the outline
SPREADING = 0.025  # and further over the rest of the subject


class _Outline(NamedTuple):
    """Signed distances, and where they count."""

    wanted: Tensor
    drawn: Tensor
    rim: Tensor


def fitted_to_outlines(materials: Materials, shift: Tensor) -> Tensor:
    """The drawing's `shift`, carried further."""
    effect, side = materials.effect, materials.side
    hiding = {*effect.replaces, *effect.renews, *materials.kept} - {*effect.fits}
    rest = materials.subject_without({*effect.fits, *hiding})
    going = _around(materials, {*effect.renews} & {*effect.fits})
    pull = 1 - (1 - RENEWED) * going * (1 - _around(materials, [*rest, *materials.attached]))
    outlines = _outlines(materials, hiding, rest)
    for smoothing in (2 * SMOOTHING, SMOOTHING, SMOOTHING):
        steps, weights = torch.zeros_like(shift), torch.zeros_like(materials.drawn)
        for wanted, drawn, rim in outlines:
            now = displaced(drawn, shift)
            gap = wanted - now
            weight = rim * materials.drawn * ramp(gap.abs(), FURTHEST * side, FURTHEST * side / 2)
            steps, weights = steps + weight * pull * gap * slope(now, RIM * side), weights + weight
        shift = shift + spread(steps / (weights + 1e-6), weights, smoothing * side, 0.02)
    return shift


def spread(shift: Tensor, weights: Tensor, sigma: float, least: float) -> Tensor:
    """Smoothed, and fading to nothing where the weights thin out below `least`."""
    return blur(weights * shift, sigma) / (blur(weights, sigma) + least)


def _outlines(materials: Materials, hiding: set[str], rest: list[str]) -> list[_Outline]:
    """Where the photo's outline is its own, and not that of something `hiding` it."""
    effect, side = materials.effect, materials.side
    is_clear = (
        distance_to(materials.photo.mask({*hiding, *effect.overlays}, materials.coarse)) > 2.5 * RIM * side
    )

    def outline(names: Iterable[str], rim: Tensor, margin: float | Tensor = RIM / 3) -> _Outline:
        own, _, drawn = materials.masks(names)
        return _Outline(signed_distance(own) - margin * side, signed_distance(drawn), rim)

    def between(inner: Iterable[str], outer: Iterable[str]) -> Tensor:
        return _around(materials, inner) * _around(materials, outer)

    rim = between(effect.fits, [*materials.named("scenery"), *rest]) * is_clear
    if effect.grows:
        bare = materials.kept & {*effect.fits}
        margin = STANDING + SPREADING * blur(_around(materials, rest), 2 * RIM * side)
        return [outline(effect.fits, rim, margin), outline(bare, between(bare, {*effect.fits} - bare), 0)]
    if not effect.outer:
        return [outline(effect.fits, rim)]
    return [
        outline(effect.fits, rim),
        outline([*effect.fits, *rest], between(rest, materials.backdrop) * is_clear),
    ]


def _around(materials: Materials, names: Iterable[str]) -> Tensor:
    return dilate(ramp(materials.photo.mask(names, materials.coarse), 0.4, 0.6), RIM * materials.side / 2)
