"""Find the strength at which a method delivers a given change."""

from collections.abc import Callable
from typing import NamedTuple

from styleflow_core.evaluation.bench import View

CLOSE = 0.04  # of the change to match: where the search stops
MATCHED = 0.1  # and where it counts as a match
SMALLEST = 0.25  # of the change asked; the margins do not shrink below this one's
STRONGEST = 5.0


class Match(NamedTuple):
    view: View
    strength: float
    progress: float
    matched: bool


def match(
    attempt: Callable[[float], View], progress: Callable[[View], float], target: float, tries: int
) -> Match:
    """The nearest of some attempts, by the secant method from strength 1. Strength 0 makes no progress."""
    scale, strength = max(target, SMALLEST), 1.0
    short, past = (0.0, 0.0), None
    found: list[Match] = []
    for _ in range(tries):
        view = attempt(strength)
        reached = progress(view)
        found.append(Match(view, strength, reached, abs(reached - target) <= MATCHED * scale))
        if abs(reached - target) <= CLOSE * scale:
            break
        if reached < target:
            short = (strength, reached)
        else:
            past = (strength, reached)
        if past:
            strength = short[0] + (past[0] - short[0]) * max(target - short[1], 0) / max(
                past[1] - short[1], 1e-6
            )
        elif strength < STRONGEST:
            strength = min(strength * target / max(reached, target / 2), STRONGEST)
        else:
            break
    return min(found, key=lambda each: abs(each.progress - target))
