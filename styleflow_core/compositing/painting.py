"""Paint: a region takes a given colour, and keeps the photo's shading and reflections. No drawing is needed.

    light = shade × colour + gloss        (Shafer 1985)

Black shows its gloss and hides its shade, and white does the opposite. What is hidden is guessed from what shows.
"""

import torch
from torch import Tensor

from styleflow_core.domain.colours import Colour
from styleflow_core.networks.guided_filter import guided_filter
from styleflow_core.networks.maps import blur, continued, dilate, erode, ramp, size_of, smooth_ramp
from styleflow_core.networks.resizing import reduced_size, resize

GAMMA = 2.2
SHOULDER = 0.6  # how much a camera compresses its highlights
HAZE = 0.025  # of white: light that even a black surface gives back
NOISE = 0.004  # and light below which a photo shows nothing
BRIGHTEST_SHADE = 1.7  # times the region's median. What is brighter and colourless is gloss
SHEEN = 0.16  # the gloss that is guessed for the brightest parts of a pale surface
SEAM = 1 / 250  # of the region's size: the widest dark line that counts as a gap
RIM = 1 / 450  # of that size: how far the old colour bleeds past its edge
FADE = 1 / 45  # of that size too
OVERHEAD = (
    0.2  # the fall in log light for each deviation of height: a new coat shows that light comes from above
)
CAST = 0.4  # how much of the tint that a colourless surface takes from its surroundings is kept
SAMPLES = 100_000


def colour_of(picture: Tensor, mask: Tensor) -> Colour | None:
    """A region's median colour, if the picture has any of it."""
    inside = _samples(picture, mask)
    if not inside.numel():
        return None
    return Colour(*(127.5 * (inside.median(1).values.clamp(-1, 1) + 1)).round().int().tolist())


def paint(picture: Tensor, mask: Tensor, colour: Colour) -> Tensor:
    if (was := colour_of(picture, mask)) is None:
        return picture
    light = ((picture.clamp(-1, 1) + 1) / 2) ** GAMMA
    old, new = ((torch.tensor(each).clamp_min(1) / 255).view(1, 3, 1, 1) ** GAMMA for each in (was, colour))
    shade, gloss = _shade_and_gloss(light, mask, old)
    body = new / new.max() * _shaded(new.max(), shade * _overhead(mask)) * _cast(light, old)
    painted = 2 * body.lerp(torch.ones(()), gloss).clamp(0, 1) ** (1 / GAMMA) - 1
    return picture.lerp(painted, _coverage(picture, mask, old))


def _shade_and_gloss(light: Tensor, mask: Tensor, old: Tensor) -> tuple[Tensor, Tensor]:
    level, size = light.amax(1, keepdim=True), float(mask.sum().sqrt())
    whiteness = old.min().lerp(
        old.max(), ramp(old.min() / old.max(), 0.3, 0.6)
    )  # a faint tint is the light's
    gloss = (
        light.amin(1, keepdim=True) - whiteness * (level / old.max()).clamp_max(BRIGHTEST_SHADE)
    ).clamp_min(0)
    shade = (_expanded(level - gloss) + HAZE) / (_expanded(old.max()) + HAZE)
    hidden = HAZE / (old.max() + HAZE)
    # Gaps between panels, and the dark under a body, are all that black shows of its shade.
    dim = (level + NOISE).clamp_max(2 * (old.max() + NOISE))
    seams = ramp(dim / erode(dilate(dim, 1 + SEAM * size), 1 + SEAM * size), 0.05, 0.7)
    broad = (continued(dim.log(), mask, size / 40) - (old.max() + NOISE).log()).mul(0.45).exp()
    shade = (
        shade.lerp(shade.clamp_max(1) * shade.clamp_min(1).sqrt(), hidden.sqrt()) * (seams * broad) ** hidden
    )
    middle, top = _samples(level, mask).quantile(torch.tensor([0.4, 0.99])).tolist()
    sheen = SHEEN * ramp(old.min(), 0.1, 0.5) * smooth_ramp(level, middle, top + 0.02) ** 2.5
    return shade, gloss**1.25 + sheen


def _overhead(mask: Tensor) -> Tensor:
    weights = mask.sum(3, keepdim=True) / mask.sum()
    rows = torch.arange(mask.shape[2])[:, None]
    below = rows - (rows * weights).sum()
    return (-OVERHEAD * (below / ((below.square() * weights).sum() + 1).sqrt()).clamp(-2, 2)).exp()


def _cast(light: Tensor, old: Tensor) -> Tensor:
    """Blue where the sky lights it and warm near the ground, as black, grey and white paint show."""
    tint = (light + 2 * HAZE) / (old + 2 * HAZE)
    colourless = float(ramp((old.min() + HAZE) / (old.max() + HAZE), 0.3, 0.6))
    return (tint / tint.mean(1, keepdim=True)) ** (CAST * colourless)


def _coverage(picture: Tensor, mask: Tensor, old: Tensor) -> Tensor:
    """A rim of the old colour shows more than a rim of the new, unless the old one is dark."""
    spill = float(ramp(old.max(), 0.03, 0.2))
    grown = mask.lerp(dilate(mask, max(RIM * float(mask.sum().sqrt()), 1)), spill)
    coverage = ramp(blur(grown, 0.7), 0.25, 0.8)
    if spill == 1:
        return coverage
    # Where black meets black the mask's edge is a guess. Paint that fades out there passes for shadow.
    small = resize(mask, reduced_size(size_of(mask), 200))
    faded = guided_filter(small, picture, float(small.sum().sqrt()) * FADE, noise=0.025)
    return coverage * smooth_ramp(faded, 0.3, 0.85).lerp(torch.ones(()), spill)


def _samples(picture: Tensor, mask: Tensor) -> Tensor:
    step = 1 + int((mask.sum() / SAMPLES).sqrt())
    return picture[0, :, ::step, ::step][:, mask[0, 0, ::step, ::step] > 0.5]


def _expanded(light: Tensor) -> Tensor:
    return light / (1 - SHOULDER * light)


def _shaded(level: Tensor, shade: Tensor) -> Tensor:
    """Brighter parts come ever nearer to white, and never burn out."""
    dimmer = shade.clamp_max(1) * _expanded(level)
    rise = level * (1 - SHOULDER * level) * (shade - 1).clamp_min(0)
    return dimmer / (1 + SHOULDER * dimmer) + rise * (1 - level) / (1 - level + rise + 1e-6)
