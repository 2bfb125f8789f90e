"""Dye: fibres take a given colour, strand by strand. No drawing is needed.

Dark fibres show little more than noise, which lightening would leave flat or blotchy. So what they show is combed, and
the strands that are still missing are drawn. Shade is counted in log-odds, so that highlights do not burn out.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from styleflow_core.compositing.combing import combed, drawn_strands, run_of
from styleflow_core.compositing.fibres import EDGE, frayed, rim_of, unmixed
from styleflow_core.compositing.painting import colour_of
from styleflow_core.domain.colours import Colour
from styleflow_core.networks.maps import blur, continued, distance_to, mean_over, ramp, smooth_ramp

WHITE, BLACK = 1.1, 0.04  # beyond the two ends of the scale, so that both can change
STRANDS, LOCKS, LIGHT = 0.32, 0.27, 0.55  # the deviation of shade that each should have
MOST_GAIN = 2.0  # of the photo's own
SEEN = 0.003, 0.025  # of white: between these, the photo's strands come to show
MOST_LIFT = 0.6, 1.9  # in shade: where they do not, and where they do
ROOTS, RIM = 0.7, 0.45  # the shares of the lightening that these do not get
GLARE = 0.8  # of the brightness at the rim, which is only what shines through
DEEPENING = 0.3  # of the colour, for each unit of shade: light passes many fibres before it leaves a shadow
UNDYED = 0.1, 0.5  # the share of the old hue that stays: everywhere, and in the shadows of lightened fibres
CAST, MOST_CAST = 0.6, 0.25  # the share of the light's colour that shows, and the most, as a logarithm
COLOURLESS = 0.004, 0.02  # a picture's chroma, between which it ceases to be black and white
# As shares of the frame's side.
STRAND, LOCK, LENGTH, GROWTH = 1 / 1200, 1 / 200, 1 / 7, 1 / 12


def dye(picture: Tensor, mask: Tensor, colour: Colour, side: float, surface: Tensor) -> Tensor:
    """`surface` is the mask of what they grow on."""
    if colour_of(picture, mask) is None:
        return picture
    share, colours = unmixed(picture, mask, side)
    new = _in_its_light(colour, picture, (mask + surface).clamp_max(1))
    fibres = _Fibres(_shade((colours.mean(1, keepdim=True) + 1) / 2), mask, side, _shade(new.mean()))
    shade, lighter = fibres.dyed(surface), fibres.lighter

    hue = _hue(new ** (1 - DEEPENING * (shade - fibres.wanted).clamp(-1, 2)))
    shadow = lighter * smooth_ramp(shade - fibres.wanted + 0.15 * fibres.locks, 0.1, -1.4)
    hue = hue.lerp(_hue(blur((colours + 1) / 2, LOCK * side) + BLACK), _between(UNDYED, shadow))
    dyed = 2 * (hue * (WHITE * shade.sigmoid() - BLACK)).clamp(0, 1) - 1
    share = frayed(share, 0.3 * fibres.strands + 0.15 * fibres.locks)
    # A share that is a little off would make a hairline glow, so it errs to the dark side.
    return picture + share * (dyed - colours.maximum(colours.lerp(picture, lighter)))


def detail_gain(before: Tensor, after: Tensor) -> Tensor:
    """Strands that are finer than these pixels grow and fade with their brightness."""
    old, new = (picture.mean(1, keepdim=True) + 1.1 for picture in (before, after))
    return (new / old).clamp(0, MOST_GAIN)


@dataclass(frozen=True, eq=False)
class _Fibres:
    shade: Tensor
    mask: Tensor
    side: float
    wanted: Tensor
    """The dye's own shade."""

    def dyed(self, surface: Tensor) -> Tensor:
        """Their new shade."""
        shade = self.shade
        if self.lighter > 0:
            noisy = 0.55 * self.lighter * (1 - self._seen)
            shade = shade.lerp(combed(shade, self._run, LENGTH * self.side / 14), noisy)
        finer, broad = (continued(shade, self._inside, n * LOCK * self.side) for n in (1, 6))
        relief = (
            self._in_relief(shade - finer, STRANDS, 3 * EDGE, self.strands)
            + self._in_relief(finer - broad, LOCKS, 3 * EDGE, self.locks / 2)
            + self._in_relief(broad - self._usual, LIGHT, 1, torch.zeros(()))
        )
        rim = rim_of(self.mask, self.side)
        relief = relief - self.lighter * relief.clamp_min(0) / 4  # pale fibres have less gloss
        relief = relief - GLARE * rim * blur(relief, EDGE * self.side / 3).clamp_min(0)

        lift = (self.wanted - self._usual).minimum(_between(MOST_LIFT, self._seen))
        roots = smooth_ramp(distance_to(surface) / (GROWTH * self.side) + 0.1 * self.locks, 1, -0.2)
        return self._usual + relief + lift - (ROOTS * roots).maximum(RIM * rim) * lift.clamp_min(0)

    @cached_property
    def lighter(self) -> Tensor:
        """From 0 for a darker dye, to 1 for a much lighter one."""
        return ramp(self.wanted - self._usual, 0, 0.8)

    @cached_property
    def strands(self) -> Tensor:
        return drawn_strands(self._run, STRAND * self.side, LENGTH * self.side)

    @cached_property
    def locks(self) -> Tensor:
        return drawn_strands(self._run, LOCK * self.side / 2, LENGTH * self.side)

    def _in_relief(self, own: Tensor, deviation: float, reach: float, drawn: Tensor) -> Tensor:
        """Their `own` relief is raised towards that deviation, and the `drawn` one makes up most of what is missing."""
        has = continued(own.square(), self._inside**4, reach * self.side).sqrt()
        gain = (deviation / has).clamp(0.9, MOST_GAIN)
        return gain * own + 0.7 * self.lighter * drawn * (deviation - gain * has).clamp_min(0)

    @cached_property
    def _seen(self) -> Tensor:
        """How well the photo shows their strands."""
        relief = self.shade - continued(self.shade, self._inside, LOCK * self.side)
        return ramp(continued((relief * self.shade.sigmoid()).abs(), self._inside**4, self.side / 6), *SEEN)

    @cached_property
    def _run(self) -> Tensor:
        return run_of(self.shade, self._inside, 2.5 * EDGE * self.side)

    @cached_property
    def _inside(self) -> Tensor:
        return self.mask * (smooth_ramp(blur(self.mask, EDGE * self.side / 2), 0.6, 1) + 0.01) / 1.01

    @cached_property
    def _usual(self) -> Tensor:
        return self.shade[self.mask > 0.5].median()


def _in_its_light(colour: Colour, picture: Tensor, subject: Tensor) -> Tensor:
    """In 0…1. The picture's brightest places tell the light's colour."""
    white = ((picture[..., ::4, ::4].flatten(2).quantile(0.99, 2) + 1) / 2 + BLACK).log().view(1, 3, 1, 1)
    new = (torch.tensor(colour).clamp_min(1) / 255).view(1, 3, 1, 1)
    new = new * (CAST * (white - white.mean())).clamp(-MOST_CAST, MOST_CAST).exp()
    chroma = (picture - picture.mean(1, keepdim=True)).abs().mean(1, keepdim=True)
    return new.mean().lerp(new, ramp(mean_over(chroma, subject), *COLOURLESS))


def _shade(brightness: Tensor) -> Tensor:
    return ((brightness + BLACK) / WHITE).logit(1e-3)


def _hue(colours: Tensor) -> Tensor:
    return colours / colours.mean(1, keepdim=True)


def _between(ends: tuple[float, float], share: Tensor) -> Tensor:
    return ends[0] + share * (ends[1] - ends[0])
