"""Keep a photo's own background through an edit.

Every edit redraws the background a little. Where there was background and still is, the photo's pixels go
back. Where the subject has moved away, they are continued smoothly, and the generator's drawing is tinted
to meet them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from styleflow_core.compositing.fields import blur, dilate, ramp, spread
from styleflow_core.networks.resizing import resize

MARGIN = 0.03  # of the matte's side: wisps around the old outline go with the subject


@dataclass(frozen=True, eq=False)
class Outlines:
    """The subject's mattes (1, 1, h, w) before and after an edit."""

    was: Tensor
    now: Tensor

    @cached_property
    def reach(self) -> int:
        return max(round(MARGIN * max(self.was.shape)), 1)

    @cached_property
    def solid(self) -> Tensor:
        """`now`, without small holes."""
        now = ramp(self.now, 0.06, 0.7)
        return torch.maximum(now, ramp(blur(now, self.reach), 0.67, 0.83))

    @cached_property
    def stirred(self) -> Tensor:
        """1 in and beside either outline, and 0 where there was background and still is."""
        near = dilate(ramp(torch.maximum(self.was, self.solid), 0.1, 0.45), self.reach)
        return ramp(blur(near, self.reach * 0.75), 0.1, 0.9)

    @cached_property
    def vacated(self) -> Tensor:
        """Where the subject has moved away. Nothing there has a flow to follow."""
        was, now = (dilate(ramp(matte, 0.1, 0.45), self.reach) for matte in (self.was, self.solid))
        left = dilate(ramp(blur(was - now, 1), 0.5, 0.9), self.reach + 1)
        return ramp(blur(left, 1) * (1 - blur(now, 1)), 0.1, 0.7)

    def ground(self, photo: Tensor) -> Tensor:
        """The photo's background, continued smoothly behind the subject."""
        clear = 1 - dilate(ramp(self.was, 0.1, 0.45), self.reach + 1)
        small = resize(photo, (self.was.shape[2], self.was.shape[3]))
        usual = (small * clear).sum((2, 3), keepdim=True) / clear.sum().clamp_min(1e-3)
        return usual + spread(small - usual, clear, (12, 4, 1.5))

    def tint(self, difference: Tensor) -> Tensor:
        """What to add to a drawing so that its background meets the photo's, from photo − drawing."""
        small = resize(difference, (self.was.shape[2], self.was.shape[3]))
        return spread(small, (1 - self.stirred) ** 4, (12, 4, 1.5)) * (1 - self.solid) ** 3


def mask_with_margin(mask: np.ndarray | None) -> np.ndarray | None:
    """A framer's mask is a guess. Beside a matte it only has to keep neighbours out."""
    if mask is None:
        return None
    return dilate(resize(torch.tensor(mask, dtype=torch.float32)[None, None], (64, 64)), 6)[0, 0].numpy()
