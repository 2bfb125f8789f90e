"""Give a drawing that is used in one piece the photo's tone and grain. The tone is a gain, so that black stays black."""

import torch
from torch import Tensor

from styleflow_core.compositing.grain import grain
from styleflow_core.compositing.materials import Materials
from styleflow_core.compositing.uncovering import EDGE, SHADOW
from styleflow_core.networks.maps import blur, continued, distance_to, erode, ramp
from styleflow_core.networks.resizing import resize

BROAD, NARROW = 0.12, 0.03  # of the frame's side: the smoothing of the gain, everywhere and along a seam
BLACK = 1.2  # beyond the pictures' scale, so that the darkest places do not decide a gain


def like_the_photo(materials: Materials, colours: Tensor, seam: Tensor) -> Tensor:
    """Compared where both pictures show the same surface, and most closely on the coarse `seam`."""
    effect, side = materials.effect, materials.side
    names = materials.subject_without({*effect.replaces, *effect.overlays, *materials.kept})
    same = sum(ramp(torch.minimum(*materials.masks([name])[::2]), 0.5, 0.9) for name in names)
    same = erode(same * materials.drawn, EDGE * side)
    photo, after = (
        resize(each.picture, materials.coarse) + BLACK for each in (materials.photo, materials.after)
    )
    gain = continued(photo, same + 1e-6, BROAD * side) / continued(after, same + 1e-6, BROAD * side)
    shadow = distance_to(materials.photo.mask(effect.replaces, materials.coarse)) < SHADOW * side
    weights = same * seam * ~shadow
    wanted, got = (blur(weights * each, NARROW * side) + 0.05 * BLACK for each in (photo, after * gain))
    return (colours + BLACK) * resize(gain * wanted / got, materials.fine) - BLACK + grain(materials)
