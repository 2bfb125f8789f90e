"""Keep a photo's own background through an edit.

Every edit redraws the background a little. Where there was background and still is, the photo's pixels go
back. Where the subject has moved away, the generator's drawing is tinted to meet them.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.networks.resizing import resize
from styleflow_core.projection.detail import blur

MARGIN = 0.03  # of the matte's side: wisps around the old outline go with the subject


def keep_background(
    photo: Tensor, edited: Tensor, was_subject: Tensor, is_subject: Tensor
) -> tuple[Tensor, Tensor]:
    """`edited` on the photo's background, and where that background is. The mattes can be of any one size."""
    size, small = (photo.shape[2], photo.shape[3]), (was_subject.shape[2], was_subject.shape[3])
    is_subject = (1.6 * is_subject - 0.1).clamp(0, 1)
    reach = max(round(MARGIN * max(small)), 1)
    is_subject = torch.maximum(
        is_subject, (6 * blur(is_subject, reach) - 4).clamp_max(1)
    )  # close small holes
    was_near = blur(F.max_pool2d((3 * was_subject - 0.3).clamp(0, 1), 2 * reach + 1, 1, reach), reach / 2)
    untouched = (1.1 * (1 - was_near) * (1 - is_subject)).clamp_max(1)
    tint = _spread(resize(photo - edited, small), untouched**4) * (1 - is_subject) ** 3
    weight = resize(untouched, size)
    return torch.lerp(edited + resize(tint, size), photo, weight), weight


def crossed(was_subject: Tensor, is_subject: Tensor) -> Tensor:
    """Where the subject's outline has passed over. No detail belongs there, least of all the old outline's."""
    reach = max(round(MARGIN * max(was_subject.shape)), 1)
    uncovered = F.max_pool2d((2 * (was_subject - is_subject) - 0.3).clamp(0, 1), 2 * reach + 1, 1, reach)
    return torch.maximum((is_subject - was_subject).clamp_min(0), uncovered * (1 - is_subject))


def widened(mask: np.ndarray | None) -> np.ndarray | None:
    """A framer's mask is a guess. Beside a matte it only has to keep neighbours out."""
    if mask is None:
        return None
    small = resize(torch.tensor(mask, dtype=torch.float32)[None, None], (64, 64))
    return F.max_pool2d(small, 13, 1, 6)[0, 0].numpy()


def _spread(values: Tensor, known: Tensor) -> Tensor:
    """Fill the unknown places smoothly from the nearest known ones."""
    filled = torch.zeros_like(values)
    for sigma in (12, 4, 1.5):
        filled = (blur(values * known, sigma) + 0.02 * filled) / (blur(known, sigma) + 0.02)
    return filled
