"""What the rest of the core needs from a generator."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from styleflow_core.errors import StyleFlowError


def check_draw(seeds: Sequence[int], truncation: float) -> None:
    if not all(isinstance(seed, int | np.integer) and 0 <= seed < 2**32 for seed in seeds):
        raise StyleFlowError(f"A seed is a whole number from 0 to {2**32 - 1}.")
    if not -2 <= truncation <= 2:
        raise StyleFlowError(f"Truncation cannot be {truncation}. Use −2 to 2; 0.5 to 1 is usual.")


class Generator(nn.Module, ABC):
    """z to w, and W+ to a picture. Any torch module can be one.

    Both steps must be deterministic and differentiable, and must not depend on the rest of the batch.
    """

    z_dim: int
    w_dim: int
    rows: int
    size: tuple[int, int]
    """Height and width of the pictures."""
    w_avg: Tensor
    draws_distant_codes: bool = True
    """False for a distilled network, which has seen only its mapping's outputs and smears other codes."""
    ancestors: tuple[tuple[float, ...], ...] = ()
    """`Signature.weights` of earlier generators, whose codes draw the same subjects in this one."""

    @abstractmethod
    def map(self, z: Tensor) -> Tensor:
        """(N, z_dim) to (N, w_dim), untruncated."""

    @abstractmethod
    def synthesize(self, ws: Tensor) -> Tensor:
        """(N, rows, w_dim) to RGB pictures (N, 3, height, width), nominally in −1…1."""

    def early_output(self, ws: Tensor, height: int) -> Tensor:
        """A picture at least this high, if stopping early gives one. Projection makes up its error."""
        return self.synthesize(ws)

    def draw(self, seeds: Sequence[int], truncation: float) -> Tensor:
        """The w (N, w_dim) of each seed, numbered as NVIDIA's tools number them."""
        check_draw(seeds, truncation)
        z = np.concatenate([np.random.RandomState(seed).randn(1, self.z_dim) for seed in seeds])
        return self.truncate(self.map(torch.from_numpy(z).float().to(self.w_avg.device)), truncation)

    def truncate(self, w: Tensor, truncation: float) -> Tensor:
        return self.w_avg.lerp(w, truncation)

    def broadcast(self, w: Tensor) -> Tensor:
        """(N, w_dim) to W+."""
        return w[:, None].repeat(1, self.rows, 1)

    @torch.no_grad()
    def estimate_w_avg(self, samples: int = 4096) -> Tensor:
        """For checkpoints that store no mean. The same on every call."""
        z = torch.randn(samples, self.z_dim, generator=torch.Generator().manual_seed(0))
        return self.map(z).mean(0)


class StagedGenerator(Generator):
    """A generator that can stop at an early feature map, from which a cheap preview is fitted."""

    late_rows: tuple[int, ...]
    """The W+ rows that `finish` reads."""
    finish_is_local: bool = True
    """Whether `finish` on a window of the features gives that window of the picture, but for border and noise."""

    @abstractmethod
    def features(self, ws: Tensor) -> Tensor:
        """(N, channels, h, w), where h and w divide the picture's sides by one whole number."""

    @abstractmethod
    def finish(self, features: Tensor, ws: Tensor) -> Tensor:
        """The rest of the synthesis."""

    def synthesize(self, ws: Tensor) -> Tensor:
        return self.finish(self.features(ws), ws)
