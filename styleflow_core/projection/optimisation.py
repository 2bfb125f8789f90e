"""Find the W+ code of a picture by descent, as in Image2StyleGAN, under a prior.

Left free, the rows wander far from anything that the mapping gives. Such a code draws the picture well and
edits badly. So the search runs in whitened coordinates, as one shared w and a small offset for each row,
and both are held near zero.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

import torch
from torch import Tensor

from styleflow_core.networks.precision import HalfPrecision
from styleflow_core.networks.preview import Preview
from styleflow_core.networks.resizing import resize
from styleflow_core.projection.descent import Adam, GaussNewton, descend
from styleflow_core.projection.latent_prior import LatentPrior
from styleflow_core.projection.perceptual import Perceptual

# Steps on the render are short and few, which holds the code back as a prior does.
RENDER_PACE, RENDER_UNCERTAINTY = 0.6, 0.25
REFRESH_EVERY = 8  # steps between looks at the full picture, to make up what the cheap one lacks


@dataclass(frozen=True, eq=False)
class LatentSearch:
    preview: Preview
    prior: LatentPrior
    perceptual: Perceptual
    curvature: Tensor | None = None
    """As an encoder holds it."""
    implied: Callable[[Tensor], Tensor] | None = None
    """The attributes that each row implies, linearly. A code that implies extreme ones edits badly."""
    prior_weight: float = 1
    """Multiplies the three below."""
    implied_weight: float = 0.06
    shared_weight: float = 0.01
    offset_weight: float = 0.15
    _roots: dict[tuple[float, bool], Tensor] = field(default_factory=dict, init=False)

    @torch.no_grad()
    def __call__(
        self,
        picture: Tensor,
        start: Tensor,
        typical: Tensor,
        weight: Tensor,
        steps: tuple[int, int],
        on_step: Callable[[float], None],
    ) -> Tensor:
        """The code (1, rows, width) of `picture`, which is compared at its own size.

        The search begins at the w `start`, and is held to the attributes that the w `typical` implies.
        `weight` (1, 1, h, w) says how much each place counts.
        """
        generator, size = self.preview.generator, (picture.shape[2], picture.shape[3])
        code = torch.cat([self.prior.whiten(start), start.new_zeros(generator.rows, generator.w_dim)])
        anchor, done = self.prior.whiten(typical), count(1)
        # Fewer pixels are less evidence against the prior.
        uncertainty = (self.preview.size[0] / size[0]) ** 2
        if uncertainty > 1:  # and the preview is sharper than such a picture already
            steps = sum(steps), 0

        def search(length: int, pace: float, uncertainty: float, *, render: bool) -> None:
            draw, distance = (
                self._drawing(render=render),
                self._distance_to(picture, weight, coarse=not render),
            )

            def loss() -> Tensor:
                white = code[:1] + code[1:]
                drawn = resize(draw(self.prior.colour(white)[None]), size)
                implied = (white - anchor) @ self._implied
                return distance(drawn) + uncertainty * (
                    (self._stiffness * code.square()).sum() + implied.square().sum()
                )

            way = (
                Adam(code)
                if self.curvature is None
                else GaussNewton(code, self._root(uncertainty, render), length)
            )
            for _ in descend(code.requires_grad_(), loss, way, length, pace):
                on_step(next(done) / sum(steps))

        search(steps[0], 1, uncertainty, render=False)
        if steps[1]:
            search(steps[1], RENDER_PACE, RENDER_UNCERTAINTY, render=True)
        return self.prior.colour(code[:1] + code[1:])[None]

    def _drawing(self, *, render: bool) -> Callable[[Tensor], Tensor]:
        calls, missing = count(), self.prior.mean.new_zeros(())
        is_cheap = not render and (self.preview.head or self.preview.needs_head)
        first_look = REFRESH_EVERY - 1 if self.preview.head else 0  # a fitted head is near enough at first

        def draw(ws: Tensor) -> Tensor:
            nonlocal missing
            drawn = self._halved_preview.draw(ws, render=render)
            if is_cheap and next(calls) % REFRESH_EVERY == first_look:
                missing = self._halved_preview.draw(ws.detach(), render=True) - drawn.detach()
            return drawn + missing

        return draw

    def _distance_to(self, picture: Tensor, weight: Tensor, *, coarse: bool) -> Callable[[Tensor], Tensor]:
        wanted = self.perceptual.compared(picture, coarse=coarse)
        weights = [resize(weight, (x.shape[2], x.shape[3])) / weight.mean() for x in wanted]

        def distance(drawn: Tensor) -> Tensor:
            terms = zip(self.perceptual.compared(drawn, coarse=coarse), wanted, weights, strict=True)
            return torch.stack([((a - b).square().sum(1, keepdim=True) * w).sum() for a, b, w in terms]).sum()

        return distance

    def _root(self, uncertainty: float, render: bool) -> Tensor:
        """The Cholesky factor of the loss's curvature, for the shared w and for each offset."""
        assert self.curvature is not None
        if (uncertainty, render) not in self._roots:
            unit, implied = torch.eye(len(self._implied), device=self._implied.device), self._implied
            prior = self._stiffness[..., None] * unit + implied @ implied.T
            prior[0] += (len(prior) - 2) * implied @ implied.T  # the shared w reaches every row
            factors = self.curvature[int(render)] @ self.prior.axes * self.prior.deviations
            # The directions that were left out can be as curved as the last one that was kept.
            floor = factors[:, -1].square().sum(1)[:, None, None] * unit
            curvature = factors.mT @ factors + floor + uncertainty * prior
            self._roots[uncertainty, render] = torch.linalg.cholesky(curvature)
        return self._roots[uncertainty, render]

    @cached_property
    def _halved_preview(self) -> HalfPrecision:
        return HalfPrecision(self.preview)

    @cached_property
    def _stiffness(self) -> Tensor:
        """(1 + rows, 1): what a squared step of the shared w costs, and one of each offset."""
        rows, width = self.preview.generator.rows, len(self.prior.mean)
        weights = self.prior.mean.new_tensor([self.shared_weight, *[self.offset_weight / rows] * rows])
        return self.prior_weight * weights[:, None] / width

    @cached_property
    def _implied(self) -> Tensor:
        """(width, attributes): from a whitened step to its weighted change in what it implies."""
        unit = torch.eye(len(self.prior.mean), device=self.prior.mean.device)
        if self.implied is None:
            return unit[:, :0]
        slopes = self.implied(self.prior.colour(unit)) - self.implied(self.prior.mean[None])
        weight = self.prior_weight * self.implied_weight
        return slopes * (weight / (self.preview.generator.rows * slopes.shape[1])) ** 0.5
