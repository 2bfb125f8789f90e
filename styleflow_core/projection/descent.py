"""Ways down projection's loss. They move one tensor: a shared w, then each row's offset, all whitened."""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

MEMORY = 0.9
ASTRAY = 1.5  # times the lowest loss so far


class Adam:
    """For a generator whose curvature has not been measured."""

    RATE = 0.15

    def __init__(self, code: Tensor) -> None:
        self.optimiser = torch.optim.Adam([code], betas=(0.8, 0.95))

    def step(self, pace: float) -> None:
        self.optimiser.param_groups[0]["lr"] = self.RATE * pace
        self.optimiser.step()

    def forget(self) -> None:
        self.optimiser.state.clear()


class GaussNewton:
    """Divides the gradient by a fixed curvature, row by row, and takes steps that change the picture equally.

    A short run has no time to recover from overshooting, so it gets less momentum and shorter steps.
    """

    def __init__(self, code: Tensor, root: Tensor, steps: int) -> None:
        """`root` (rows, width, width) is the Cholesky factor of each row's curvature."""
        self.code, self.root, self.momentum = code, root, steps / (steps + 12)
        self.rate = 0.1 + self.momentum / 2
        self.count, self.mean, self.power = 0, torch.zeros_like(code), code.new_zeros(())

    def step(self, pace: float) -> None:
        assert self.code.grad is not None
        gradient, self.count = self.code.grad, self.count + 1
        newton = torch.cholesky_solve(gradient[..., None], self.root)[..., 0]
        self.mean.lerp_(newton, 1 - self.momentum)
        self.power.lerp_((newton * gradient).sum(), 1 - MEMORY)
        length = (self.power / (1 - MEMORY**self.count)).sqrt().clamp_min(1e-12)
        self.code.data -= self.rate * pace * self.mean / (1 - self.momentum**self.count) / length

    def forget(self) -> None:
        self.count = 0
        self.mean.zero_()
        self.power.zero_()


def descend(
    code: Tensor, loss: Callable[[], Tensor], way: Adam | GaussNewton, steps: int, pace: float
) -> Iterator[None]:
    """Yields after each step. One that goes astray is taken back, and the rest are shorter."""
    lowest, best = math.inf, code.detach().clone()
    for step in range(steps):
        code.grad = None
        with torch.enable_grad():
            (value := loss()).backward()
        if value.item() < lowest:
            lowest, best = value.item(), code.detach().clone()
        if value.item() <= ASTRAY * lowest:
            way.step(pace * min(1, 10 * (step + 1) / steps) * math.cos(math.pi / 2 * step / (steps + 1)))
        else:
            code.data.copy_(best)
            way.forget()
            pace /= 2
        yield
