"""How an edit moved things, and how much of it movement and shading cannot explain."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from styleflow_core.compositing.fields import blur, dilate, follower, optical_flow, ramp
from styleflow_core.networks.resizing import resize

SLIGHT = 1.5, 4.0  # pixels: up to the first, movement is the generator's jitter; from the second, the edit's
STRETCHED = 0.3, 0.55  # the flow's slope, between which a surface that turns into view becomes a smear


@dataclass(frozen=True, eq=False)
class Motion:
    """Every map but `shift` and `before` has half the pictures' size."""

    shift: Tensor
    before: Tensor
    """The first picture, moved."""
    change: Tensor
    mismatch: Tensor
    """The local size of the change, less its smooth part."""
    moving: Tensor
    """0 where things stood still, to 1."""

    @classmethod
    def between(cls, before: Tensor, after: Tensor, redrawn: Tensor, stirred: Tensor | None) -> Self:
        """Slight movement is smoothed, except where `redrawn`. Things move only as far as `stirred` allows."""
        size, half = (after.shape[2], after.shape[3]), (redrawn.shape[2], redrawn.shape[3])
        shift = optical_flow(after, before)
        smooth = blur(resize(shift, half), 4)
        moving = ramp(blur(dilate(length(smooth), 4), 2), *SLIGHT)
        shift = resize(smooth, size).lerp(shift, resize(torch.maximum(moving, redrawn), size))
        if stirred is not None:
            shift = shift * resize(stirred, size)
        before = follower(shift, size)(before)
        change = resize(after - before, half)
        unexplained = (after - before - resize(blur(change, 2.5), size)).square().sum(1, keepdim=True) / 3
        mismatch = blur(dilate(blur(resize(unexplained, half), 0.7).sqrt(), 1), 1.2)
        return cls(shift, before, change, mismatch, moving)

    @property
    def stretched(self) -> Tensor:
        shift = resize(self.shift, (self.change.shape[2], self.change.shape[3]))
        slopes = torch.cat(torch.gradient(shift, spacing=2, dim=(2, 3)), 1)
        return blur(dilate(ramp(length(slopes), *STRETCHED), 1), 1.5)


def length(vectors: Tensor) -> Tensor:
    return vectors.square().sum(1, keepdim=True).sqrt()
