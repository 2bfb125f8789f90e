"""Land an edit on its target: try, measure the picture, correct the condition, and try again."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from styleflow_core.domain.attributes import Reading
from styleflow_core.domain.layer_map import Subset
from styleflow_core.editing.subsets import Encoding

Measure = Callable[[Tensor], Mapping[str, Reading]]
"""From one W+ code (rows, width) to the readings of its picture."""

OVERREACH = 0.6  # how far a condition may go beyond those in the training set, as a share of their span
HOLD_SLACK = 2  # an attribute that is only being held may stray this many tolerances
HOLD_WEIGHT = 0.15


@dataclass(frozen=True)
class Attempt:
    encoding: Encoding
    readings: Mapping[str, Reading]


def land(
    start: Attempt,
    goals: Mapping[str, Reading],
    holds: Mapping[str, Reading],
    subsets: Mapping[str, Subset],
    measure: Measure,
    checks: int,
    *,
    insist: bool = False,
) -> Attempt:
    """The best of up to `checks` attempts to reach `goals` with `holds` left in place.

    Goals that are met already leave the picture as it is, unless told to `insist` on one attempt.
    """
    attributes = start.encoding.flow.attributes
    wanted = {**holds, **goals}
    rows = {name: subset.rows for name, subset in subsets.items()}
    dials = {name: _Dial(start, name, goal, subsets[name].gain) for name, goal in wanted.items()}

    def misses(attempt: Attempt) -> dict[str, float]:
        """In tolerances, beyond what is allowed."""
        return {
            name: attributes[name].distance(attempt.readings[name], goal) / attributes[name].tolerance
            - (1 if name in goals else HOLD_SLACK)
            for name, goal in wanted.items()
        }

    def cost(attempt: Attempt) -> float:
        return sum(
            max(miss, 0) * (1 if name in goals else HOLD_WEIGHT) for name, miss in misses(attempt).items()
        )

    if not insist and all(misses(start)[name] <= 0 for name in goals):
        return start
    attempts, latest = [], start
    for _ in range(checks):
        astray = [name for name, miss in misses(latest).items() if miss > 0]
        astray = astray or ([] if attempts else list(goals))
        turned = [dials[name].turn(latest.readings[name]) for name in astray]
        if not any(turned):
            break
        encoding = start.encoding.moved(
            {name: dial.step for name, dial in dials.items() if dial.step.any()}, rows
        )
        latest = Attempt(encoding, measure(encoding.ws))
        attempts.append(latest)
    return min(attempts, key=cost, default=start)


class _Dial:
    """One attribute's step in the condition, found by the secant method."""

    def __init__(self, start: Attempt, name: str, goal: Reading, gain: float) -> None:
        flow = start.encoding.flow
        self.coding, self.goal = flow.codings[name], flow.bounds.new_tensor([goal])
        self.usual_gain = self.gain = gain
        self.step = torch.zeros_like(self.goal)
        self.last: tuple[Tensor, Tensor] | None = None
        # Beyond these steps the flow would draw what it has never seen, and the picture breaks.
        self.floor, self.ceiling = self.step - torch.inf, self.step + torch.inf
        if self.coding.width == len(goal):  # an angle has no ends
            low, high = flow.bounds[:, flow.columns[name]]
            now = self.coding.encode(flow.bounds.new_tensor([start.readings[name]]))
            self.floor = (low - OVERREACH * (high - low) - now).clamp_max(0)
            self.ceiling = (high + OVERREACH * (high - low) - now).clamp_min(0)

    def turn(self, reading: Reading) -> bool:
        """False if it can go no further."""
        remaining = self.coding.step(self.goal.new_tensor([reading]), self.goal)
        if self.last is not None:
            pushed, moved = self.step - self.last[0], self.last[1] - remaining
            response = ((pushed * moved).sum() / pushed.square().sum().clamp_min(1e-12)).item()
            self.gain = self.usual_gain / min(max(response * self.usual_gain, 0.6), 4)
        self.last = self.step, remaining
        self.step = (self.step + self.gain * remaining).clamp(self.floor, self.ceiling)
        return not torch.equal(self.step, self.last[0])
