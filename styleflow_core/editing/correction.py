"""Land an edit on its target: try, measure the picture, correct the condition, and try again."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from styleflow_core.domain.attributes import Attribute, Continuous, Reading, Vector
from styleflow_core.domain.layer_map import Subset
from styleflow_core.editing.gauge import Measure
from styleflow_core.editing.subsets import Encoding

Role = Literal["asked", "earlier", "untouched"]
SLACK: Mapping[Role, float] = {"asked": 1, "earlier": 2, "untouched": 3}  # in tolerances
# For untouched numbers: nudges below this chase the reader's noise, and add to the true drift.
NOISY_SLACK = 8
WEIGHT: Mapping[Role, float] = {"asked": 1, "earlier": 0.5, "untouched": 0.1}
# How far a condition may go beyond those in the training set, as a share of their span. A reading that saturates
# hides how far from its threshold a picture is, and needs more room.
OVERREACH, SATURATED_OVERREACH = 0.25, 1.3
# The largest step that puts an attribute back, in deviations of the training set.
NUDGE: Mapping[Role, float] = {"earlier": 1.0, "untouched": 0.7}
# Strain above a usual picture's: from where it counts against an attempt, and where no attempt goes.
UNEASY, BREAKING = 2.0, 4.0
LEAST_PROGRESS = 0.25  # a picture that responds less than this is being spoilt, not edited
STRAIN_WEIGHT = 1.0
RETREATS = 24
STRIDE = 0.35  # of the step so far


@dataclass(frozen=True)
class Aim:
    goal: Reading
    subset: Subset
    role: Role = "asked"
    patience: float = 1.4
    """How many times its first step an asked one may grow to. Readings that saturate are exempt."""
    trimmed: bool = False


@dataclass(frozen=True)
class Attempt:
    encoding: Encoding
    readings: Mapping[str, Reading]


def land(
    start: Attempt,
    aims: Mapping[str, Aim],
    measure: Measure,
    checks: int,
    *,
    insist: bool = False,
    leeway: float = 0,
) -> Attempt:
    """The best of up to `checks` attempts.

    If what is asked is met already, the picture stays as it is, unless told to `insist` on one attempt. A
    picture that is strained already may be strained `leeway` more.
    """
    flow = start.encoding.flow
    attributes, strain = flow.attributes, flow.strain(start.encoding.ws)
    usual = math.sqrt(flow.cnf.settings.conditions)
    uneasy, breaking = max(usual + UNEASY, strain), max(usual + BREAKING, strain + leeway)
    rows = {name: aim.subset.rows for name, aim in aims.items()}
    trimmed = [name for name, aim in aims.items() if aim.trimmed]
    slacks = {name: _slack(attributes[name], start.readings[name], aim) for name, aim in aims.items()}
    dials = {name: _Dial(start, name, aim) for name, aim in aims.items()}

    def is_sound(ws: Tensor) -> bool:
        """No attribute that is being changed goes beyond the flow's data, unless the start lay there."""
        return flow.strain(ws) <= breaking and all(
            flow.beyond_reach(name, ws[list(rows[name])])
            <= flow.beyond_reach(name, start.encoding.ws[list(rows[name])])
            for name, dial in dials.items()
            if dial.step.any()
        )

    def excess(attempt: Attempt, name: str) -> float:
        """In tolerances, beyond what is allowed."""
        aim, attribute = aims[name], attributes[name]
        origin = start.readings[name] if aim.role == "asked" else aim.goal
        miss = attribute.miss(origin, attempt.readings[name], aim.goal) / attribute.tolerance
        return max(miss - slacks[name], 0)

    astray = [name for name, aim in aims.items() if aim.role == "asked" and (insist or excess(start, name))]
    attempts, tried, latest = [], [], start
    for _ in range(checks):
        turned = [dials[name].turn(latest.readings[name]) for name in astray]
        if not any(turned):
            break
        for _ in range(RETREATS):
            encoding = start.encoding.moved(
                {name: dial.step for name, dial in dials.items() if dial.step.any()}, rows, trimmed
            )
            if is_sound(encoding.ws):
                break
            for dial in dials.values():
                dial.retreat()
        else:
            break
        latest = Attempt(encoding, measure(encoding.ws))
        attempts.append(latest)
        tried.append(min(dial.share for name, dial in dials.items() if aims[name].role == "asked"))
        astray = [name for name in aims if excess(latest, name)]

    def cost(attempt: Attempt) -> float:
        misses = sum(WEIGHT[aim.role] * excess(attempt, name) for name, aim in aims.items())
        return misses + STRAIN_WEIGHT * max(flow.strain(attempt.encoding.ws) - uneasy, 0)

    def left(attempt: Attempt) -> float:
        return sum(excess(attempt, name) for name, aim in aims.items() if aim.role == "asked")

    if checks > 1 and left(start):
        moved = [
            attempt
            for attempt, share in zip(attempts, tried, strict=True)
            if left(attempt) <= (1 - LEAST_PROGRESS * share) * left(start)
        ]
        # A reading that saturates can hide a change that is plain to see. Then the flow's own step stands.
        asked = [attributes[name] for name, aim in aims.items() if aim.role == "asked"]
        hidden = all(isinstance(attribute, Continuous) and attribute.saturates for attribute in asked)
        attempts = moved or (attempts[:1] if hidden else [])
    return min(attempts, key=cost, default=start)


def _slack(attribute: Attribute, start: Reading, aim: Aim) -> float:
    """How far from its goal an attribute may end, in tolerances."""
    if aim.role == "untouched" and isinstance(attribute, Continuous | Vector):
        return NOISY_SLACK
    change = attribute.distance(start, aim.goal) / attribute.tolerance
    if aim.role != "asked" or change <= 1 or not isinstance(attribute, Continuous | Vector):
        return SLACK[aim.role]
    if isinstance(attribute, Continuous) and aim.goal[0] in (attribute.low, attribute.high):
        return (attribute.end_tolerance or attribute.tolerance) / attribute.tolerance
    return min(max(change / 10, 0.5), 1)  # a whole tolerance would be much of a small change


class _Dial:
    """One attribute's step in the condition, found by the secant method, within limits that keep the picture whole."""

    def __init__(self, start: Attempt, name: str, aim: Aim) -> None:
        flow = start.encoding.flow
        self.coding, self.goal = flow.codings[name], flow.bounds.new_tensor([aim.goal])
        self.keeps_direction = isinstance(flow.attributes[name], Vector)
        self.usual_gain = self.gain = aim.subset.gain
        self.step = torch.zeros_like(self.goal)
        self.last: tuple[Tensor, Tensor] | None = None
        now = self.goal.new_tensor([start.readings[name]])
        self.whole = self.coding.step(now, self.goal).norm().item()
        if type(attribute := flow.attributes[name]) is Continuous and attribute.saturates:
            # The very end of a saturating scale is a long way off, and looks no different.
            short = (attribute.end_tolerance or attribute.tolerance) / 2
            self.goal = self.goal.clamp(attribute.low + short, attribute.high - short)
        self.floor, self.ceiling = self.step - torch.inf, self.step + torch.inf
        if self.coding.width == len(aim.goal):  # an angle has no ends
            low, high = flow.bounds[:, flow.columns[name]]
            margin = (OVERREACH if self.coding.standardised else SATURATED_OVERREACH) * (high - low)
            gain = max(self.gain, 1)
            self.floor = gain * (low - margin - self.coding.encode(now)).clamp_max(0)
            self.ceiling = gain * (high + margin - self.coding.encode(now)).clamp_min(0)
        # Readings are noisy. A dial that is free to chase them trades the likeness for a number.
        self.longest = torch.inf
        if aim.role in NUDGE and len(flow.examples) and self.coding.width == len(aim.goal):
            self.longest = NUDGE[aim.role] * flow.examples[:, flow.columns[name]].std(0).norm().item()
        elif aim.role == "asked" and self.coding.standardised and not flow.raw:
            distance = self.coding.step(now, self.goal).norm().item() + flow.attributes[name].tolerance
            self.longest = aim.patience * max(self.gain, 1) * distance

    @property
    def share(self) -> float:
        """How much of the whole step its limits have allowed."""
        return min(self.step.norm().item() / self.whole, 1) if self.step.any() and self.whole else 1

    def retreat(self) -> None:
        """Take back part of the step, and do not go that far again."""
        if self.step.any():
            self.step = 0.85 * self.step
            self.longest = self.step.norm().item()

    def turn(self, reading: Reading) -> bool:
        """False if it can go no further."""
        remaining = self.coding.step(self.goal.new_tensor([reading]), self.goal)
        if self.last is not None:
            if self.keeps_direction and self.step.any():
                remaining = self.step * (remaining * self.step).sum() / self.step.square().sum()
            pushed, moved = self.step - self.last[0], self.last[1] - remaining
            response = ((pushed * moved).sum() / pushed.square().sum().clamp_min(1e-12)).item()
            self.gain = self.usual_gain / min(max(response * self.usual_gain, 0.6), 4)
            if not self.coding.standardised and remaining.any() and self.step.any():
                # A saturated reading does not warn that the change is near, so long strides would overshoot.
                self.gain = min(self.gain, (STRIDE * self.step.norm() / remaining.norm()).item())
        self.last = self.step, remaining
        step = (self.step + self.gain * remaining).clamp(self.floor, self.ceiling)
        self.step = step * min(self.longest / step.norm().clamp_min(1e-12).item(), 1)
        return not torch.allclose(self.step, self.last[0], rtol=1e-3, atol=0)
