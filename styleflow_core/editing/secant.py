"""The secant method in a trust region: find the step in a condition after which a picture reads as wanted.

Here a picture follows only 80% of any step:

>>> secant = Secant(Coding(1), torch.zeros(1, 1), torch.ones(1, 1))
>>> for _ in range(2):
...     _ = secant.update(0.8 * secant.step)
>>> secant.step
tensor([[1.2500]])
"""

import math

import torch
from torch import Tensor

from styleflow_core.networks.coding import Coding

RESPONSES = 0.6, 4  # times the usual one: a weaker or stronger response is put down to noise
STRIDE = 0.35  # of the step so far, for a saturated reading, which does not warn that the change is near
RETREAT = 0.85


class Secant:
    def __init__(
        self,
        coding: Coding,
        start: Tensor,
        goal: Tensor,
        gain: float = 1,
        room: tuple[Tensor, Tensor] | None = None,
        longest: float = math.inf,
    ) -> None:
        """The first step is `gain` times the way to go. Each entry stays within `room`, and its length `longest`."""
        self.coding, self.goal, self.gain, self.room, self.longest = coding, goal, gain, room, longest
        self.step, self._whole = torch.zeros_like(goal), coding.step(start, goal).norm().item()
        self._last: tuple[Tensor, Tensor] | None = None

    @property
    def share(self) -> float:
        """How much of the whole way its limits have let it try."""
        return min(self.step.norm().item() / self._whole, 1) if self.step.any() and self._whole else 1

    def update(self, reading: Tensor) -> bool:
        """Given what the present step led to. False if it can go no further."""
        remaining, gain = self.coding.step(reading, self.goal), self.gain
        if self._last is not None and self.step.any():
            if self.coding.standardised:  # few vectors can be met in every entry, so keep the direction
                remaining = self.step * (remaining * self.step).sum() / self.step.square().sum()
            pushed, moved = self.step - self._last[0], self._last[1] - remaining
            response = (pushed * moved).sum() / pushed.square().sum().clamp_min(1e-12)
            gain /= (gain * response).clamp(*RESPONSES).item()
            if not self.coding.standardised and remaining.any():
                gain = min(gain, (STRIDE * self.step.norm() / remaining.norm()).item())
        self._last, step = (self.step, remaining), self.step + gain * remaining
        step = step.clamp(*self.room) if self.room else step
        self.step = step * min(self.longest / step.norm().clamp_min(1e-12).item(), 1)
        return not torch.allclose(self.step, self._last[0], rtol=1e-3, atol=0)

    def retreat(self) -> None:
        """Take back part of the step, and do not go that far again."""
        self.step = RETREAT * self.step
        self.longest = self.step.norm().item()
