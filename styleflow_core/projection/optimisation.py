"""Find the W+ code of a picture by gradient descent, as in Image2StyleGAN, under a prior.

Left free, the rows wander far from anything that the mapping gives. Such a code draws the picture well and
edits badly. So the search runs in whitened coordinates, as one shared w and a small offset for each row,
and both are held near zero.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from styleflow_core.networks.preview import Preview
from styleflow_core.networks.resizing import resize
from styleflow_core.projection.latent_prior import LatentPrior
from styleflow_core.projection.perceptual import Perceptual, feature_distance

STEPS = {"fast": 20, "balanced": 50, "best": 150}
REFRESH_EVERY = 8  # steps between looks at the full picture, to make up what the cheap one lacks


@dataclass(frozen=True, eq=False)
class OptimisingProjector:
    preview: Preview
    prior: LatentPrior
    perceptual: Perceptual
    implied: Callable[[Tensor], Tensor] | None = None
    """The attributes that each row implies. A code that draws details by implying extreme ones edits badly."""
    implied_weight: float = 0.25
    learning_rate: float = 0.18
    pixel_weight: float = 2.0
    shared_weight: float = 0.04
    offset_weight: float = 1.0

    def __call__(
        self, picture: Tensor, start: Tensor, weight: Tensor, steps: int, on_step: Callable[[float], None]
    ) -> Tensor:
        """From `start` (1, rows, width). `weight` (1, 1, h, w) says how much each place counts."""
        target = resize(picture, self.preview.size)
        # A frame has its subject's most telling parts in the middle.
        down, across = (torch.linspace(-1, 1, side, device=picture.device) for side in self.preview.size)
        weight = resize(weight, self.preview.size) * (1 + 3 * (-4 * (down[:, None] ** 2 + across**2)).exp())
        weight = weight / weight.mean()
        with torch.no_grad():
            wanted = self.perceptual(target)
            white = self.prior.whiten(start)
        shared = white.mean(1, keepdim=True).requires_grad_()
        offsets = (white - shared.detach()).requires_grad_()
        optimiser = torch.optim.Adam([{"params": [shared]}, {"params": [offsets]}], betas=(0.8, 0.95))
        with torch.enable_grad():
            for step in range(steps):
                rate = self.learning_rate * min(1, (step + 1) / 3) * math.cos(math.pi / 2 * step / steps)
                for group, share in zip(optimiser.param_groups, (1, 0.7), strict=True):
                    group["lr"] = rate * share
                ws = self.prior.colour(shared + offsets)
                drawn = self.preview.rough(ws)
                if step % REFRESH_EVERY == 0:
                    missing = (
                        resize(self.preview.generator.synthesize(ws.detach()), self.preview.size)
                        - drawn.detach()
                    )
                drawn = drawn + missing
                loss = feature_distance(self.perceptual(drawn), wanted, weight)
                loss = loss + self.pixel_weight * (weight * (drawn - target).square()).mean()
                loss = (
                    loss
                    + self.shared_weight * shared.square().mean()
                    + self.offset_weight * offsets.square().mean()
                )
                if self.implied:
                    loss = (
                        loss + self.implied_weight * (self.implied(ws) - self.implied(start)).square().mean()
                    )
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                on_step((step + 1) / steps)
        return self.prior.colour(shared + offsets).detach()
