"""What a fitted file or a saved latent belongs to.

Signatures are numbers and not hashes, because the same network comes in files of several formats, and a
generator that was tuned to one photo is still nearly itself.
"""

import math

from pydantic import Field

from styleflow_core.domain.frozen import Frozen


class Signature(Frozen):
    space: tuple[float, ...]
    """Part of the mapping's answer to fixed inputs."""
    weights: tuple[float, ...]
    """A few values from each large tensor."""
    ancestors: tuple[tuple[float, ...], ...] = Field((), exclude=True)
    """The `weights` of generators that this one was tuned from."""

    def same_space(self, other: "Signature") -> bool:
        return _difference(self.space, other.space) < 0.1

    def same_generator(self, other: "Signature") -> bool:
        return self.same_space(other) and _difference(self.weights, other.weights) < 2e-3

    def same_or_tuned(self, other: "Signature") -> bool:
        """Whether `other` is this generator, or was tuned from it."""
        lines = [(self.weights, weights) for weights in (other.weights, *other.ancestors)]
        return self.same_space(other) and any(_difference(*pair) < 0.3 for pair in lines)


def _difference(first: tuple[float, ...], second: tuple[float, ...]) -> float:
    return math.dist(first, second) / (math.hypot(*first) or 1) if len(first) == len(second) else math.inf
