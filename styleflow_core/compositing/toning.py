"""Give a drawing that is used in one piece the photo's grain and tone: a gain, so that black stays black."""

import torch
from torch import Tensor

from styleflow_core.compositing.grain import grain
from styleflow_core.compositing.materials import Materials
from styleflow_core.compositing.uncovering import EDGE, SHADOW
from styleflow_core.networks.maps import blur, continued, distance_to, erode, mean_over, ramp
from styleflow_core.networks.resizing import resize

BROAD, NARROW = 0.12, 0.03  # of the frame's side: the smoothing of the gain, everywhere and along a seam
DARK = 0.75, 0.45  # times the surface's brightness
TINTED = 0.7  # the share of a dark colour's hue that goes
HUE = 0.4  # and of the surface's that takes its place
BLACK = 1.2  # beyond the pictures' scale, so that the darkest places do not decide a gain


def like_the_photo(materials: Materials, colours: Tensor, seam: Tensor) -> Tensor:
    """Compared where both pictures show the same surface, and most closely on the coarse `seam`."""
    effect, side = materials.effect, materials.side
    names = materials.subject_without(effect.changing | materials.kept)
    same = sum(ramp(torch.minimum(*materials.masks([name])[::2]), 0.5, 0.9) for name in names)
    same = erode(same * materials.drawn, EDGE * side)
    photo, after = (
        resize(each.picture, materials.coarse) + BLACK for each in (materials.photo, materials.after)
    )
    surface = continued(photo, same + 1e-6, BROAD * side)
    gain = surface / continued(after, same + 1e-6, BROAD * side)
    shadow = distance_to(materials.photo.mask(effect.replaces, materials.coarse)) < SHADOW * side
    weights = same * seam * ~shadow
    wanted, got = (blur(weights * each, NARROW * side) + 0.05 * BLACK for each in (photo, after * gain))
    toned = (colours + BLACK) * resize(gain * wanted / got, materials.fine) - BLACK
    return _untinted(toned, mean_over(surface - BLACK, same + 1e-6)) + grain(materials)


def _untinted(colours: Tensor, surface: Tensor) -> Tensor:
    """A generator's blacks are often blue. What is dark, and lacks the surface's hue, takes a little of that."""
    shade, usual = (each.mean(1, keepdim=True).clamp_min(-0.95) + 1 for each in (colours, surface))
    own, hue = (colours + 1) / shade - 1, (surface + 1) / usual - 1
    likeness = (own * hue).sum(1, keepdim=True) / (hue.square().sum() + 1e-4)
    share = TINTED * ramp(shade / usual, *DARK) * ramp(likeness, 2 * HUE, HUE)
    return colours.lerp(shade * (1 + HUE * hue) - 1, share)
