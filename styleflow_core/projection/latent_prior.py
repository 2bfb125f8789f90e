"""The Gaussian that a generator's mapping roughly follows."""

from dataclasses import dataclass

import torch
from torch import Tensor

from styleflow_core.flow.normalisation import principal_axes
from styleflow_core.networks.generators.generator import Generator

SAMPLES = 4096


@dataclass(frozen=True, eq=False)
class LatentPrior:
    mean: Tensor
    axes: Tensor
    deviations: Tensor

    @classmethod
    @torch.no_grad()
    def of(cls, generator: Generator) -> "LatentPrior":
        z = torch.randn(SAMPLES, generator.z_dim, generator=torch.Generator().manual_seed(0))
        w = generator.map(z.to(generator.w_avg.device))
        return cls(w.mean(0), *principal_axes(w - w.mean(0)))

    def whiten(self, w: Tensor) -> Tensor:
        return (w - self.mean) @ self.axes / self.deviations

    def colour(self, white: Tensor) -> Tensor:
        return self.mean + (white * self.deviations) @ self.axes.T

    def distance(self, ws: Tensor) -> float:
        """Root mean square, in deviations: about 1 for the mapping's own outputs."""
        return self.whiten(ws).square().mean().sqrt().item()
