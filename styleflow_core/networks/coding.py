"""Readings as unbounded numbers, which the attribute network predicts and the flow is conditioned on.

A probability of 0.001 and one of 0.04 belong to visibly different pictures, so saturating readings are
coded as logits. Angles become a point on the circle, so that 359° lies next to 1°.
"""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.domain.attributes import Attribute

Readings = Mapping[str, Tensor]
"""For each attribute's name, a tensor (N, width)."""

_FLOOR = 0.005  # keeps the logit of a certain reading finite


class Coding:
    """The identity, for vectors and plain continuous attributes."""

    standardised = True
    """Whether the code has the attribute's own scale, which a network should not have to learn."""

    def __init__(self, width: int) -> None:
        self.width = width

    def encode(self, reading: Tensor) -> Tensor:
        return reading

    def decode(self, code: Tensor) -> Tensor:
        return code

    def step(self, reading: Tensor, goal: Tensor) -> Tensor:
        """What `advance` must be given to turn one reading's code into another's."""
        return self.encode(goal) - self.encode(reading)

    def difference(self, first: Tensor, second: Tensor) -> Tensor:
        """Between readings, in their own unit."""
        return self.step(first, second) if self.standardised else second - first

    def progress(self, start: Tensor, reached: Tensor, goal: Tensor) -> Tensor:
        """As `Attribute.progress`, but between codes, which tell a sure reading from a very sure one."""
        asked = self.step(start, goal)
        return (self.step(start, reached) * asked).sum(1) / asked.square().sum(1).clamp_min(1e-12)

    def advance(self, code: Tensor, step: Tensor) -> Tensor:
        return code + step

    def between(self, first: Tensor, second: Tensor, share: float) -> Tensor:
        return first.lerp(second, share)

    def loss(self, code: Tensor, label: Tensor, spread: Tensor) -> Tensor:
        """One number for each sample."""
        return F.smooth_l1_loss(code / spread, self.encode(label) / spread, reduction="none", beta=0.2).mean(
            1
        )


class _Logit(Coding):
    standardised = False

    def __init__(self, low: float, high: float) -> None:
        super().__init__(1)
        self.low, self.span = low, high - low

    def encode(self, reading: Tensor) -> Tensor:
        return (_FLOOR + (1 - 2 * _FLOOR) * self._share(reading)).logit()

    def decode(self, code: Tensor) -> Tensor:
        return self.low + self.span * code.sigmoid()

    def loss(self, code: Tensor, label: Tensor, spread: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(code, self._share(label), reduction="none")[:, 0]

    def _share(self, reading: Tensor) -> Tensor:
        return ((reading - self.low) / self.span).clamp(0, 1)


class _LogProbabilities(Coding):
    standardised = False

    def encode(self, reading: Tensor) -> Tensor:
        return (reading + _FLOOR).log()

    def decode(self, code: Tensor) -> Tensor:
        return code.softmax(1)

    def loss(self, code: Tensor, label: Tensor, spread: Tensor) -> Tensor:
        return F.cross_entropy(code, label, reduction="none", label_smoothing=0.02)


class _Circle(Coding):
    """The cosine and sine of the angle, then of its multiples."""

    def encode(self, reading: Tensor) -> Tensor:
        multiples = reading.deg2rad() * torch.arange(1, self.width // 2 + 1, device=reading.device)
        return torch.stack([multiples.cos(), multiples.sin()], 2).flatten(1)

    def decode(self, code: Tensor) -> Tensor:
        return torch.atan2(code[:, 1:2], code[:, :1]).rad2deg() % 360

    def step(self, reading: Tensor, goal: Tensor) -> Tensor:
        return (goal - reading + 180) % 360 - 180

    def advance(self, code: Tensor, step: Tensor) -> Tensor:
        return self.encode(self.decode(code) + step)

    def between(self, first: Tensor, second: Tensor, share: float) -> Tensor:
        return self.advance(first, share * self.step(self.decode(first), self.decode(second)))


def coding_for(attribute: Attribute, *, harmonics: bool = False) -> Coding:
    """With `harmonics`, for a flow: an angle comes with its multiples."""
    match attribute.code:
        case "logit", (low, high):
            return _Logit(low, high)
        case "log_probabilities", _:
            return _LogProbabilities(attribute.width)
        case "circle", (multiples,):
            return _Circle(2 * int(multiples) if harmonics else 2)
    return Coding(attribute.width)
