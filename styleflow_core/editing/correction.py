"""Land an edit on its target.

Each attribute has a step in the flow's condition. After each attempt the picture is read, and the step of every
attribute that is astray moves by the secant method: step += (goal − reading) / response. An asked attribute is astray
until it is within its precision. Any other is only held, and is astray once it has drifted beyond its slack. Steps
shrink until the code lies within the flow's data. The attempt that is least astray is kept, if the picture
responded at all.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from styleflow_core.domain.attributes import Reading
from styleflow_core.domain.layer_map import Subset
from styleflow_core.editing.readings import Measure
from styleflow_core.editing.secant import Secant
from styleflow_core.editing.subsets import Encoding

# Mahalanobis distances above a usual picture's: from where it counts against an attempt, and where no attempt goes.
UNUSUAL, BREAKING = 2.0, 4.0
PUT_BACK = 1.5  # deviations of the data: the longest step of an attribute that is only held
LEAST_RESPONSE = 0.25  # a picture that responds less than this is being spoilt, not edited
RETREATS = 24


@dataclass(frozen=True)
class Aim:
    goal: Reading
    subset: Subset
    slack: float | None = None
    """For an attribute that is only held, how far it may drift. None for one that is asked for."""
    patience: float = 1.4
    """How many times its first step an asked one may grow to. Readings that saturate are exempt."""
    with_residual: bool = False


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

    If what is asked is met already, the picture stays as it is, unless told to `insist` on one attempt. A code
    that is at the breaking point already may go `leeway` further.
    """
    flow = start.encoding.flow
    usual, distance = math.sqrt(flow.cnf.settings.conditions), flow.mahalanobis(start.encoding.ws)
    unusual, breaking = max(usual + UNUSUAL, distance), max(usual + BREAKING, distance + leeway)
    pulls = {name: _Pull(start, name, aim) for name, aim in aims.items()}
    asked = [pull for pull in pulls.values() if pull.aim.slack is None]

    def left(attempt: Attempt) -> float:
        return sum(pull.excess(attempt) for pull in asked)

    def cost(attempt: Attempt) -> float:
        strangeness = max(flow.mahalanobis(attempt.encoding.ws) - unusual, 0)
        return sum(pull.excess(attempt) for pull in pulls.values()) + strangeness

    attempts, responsive, latest = [], [], start
    astray = [pull for pull in asked if insist or pull.excess(start)]
    for _ in range(checks):
        moved = [pull.update(latest) for pull in astray]
        if not (any(moved) and (encoding := _within_data(start.encoding, pulls, breaking))):
            break
        attempts.append(latest := Attempt(encoding, measure(encoding.ws)))
        if left(latest) <= (1 - LEAST_RESPONSE * min(pull.secant.share for pull in asked)) * left(start):
            responsive.append(latest)
        astray = [pull for pull in pulls.values() if pull.excess(latest)]
    if checks > 1 and left(start):
        # A reading that saturates can hide a change that is plain to see. Then the flow's own step stands.
        hidden = not any(pull.secant.coding.standardised for pull in asked)
        attempts = responsive or attempts[:hidden]
    best = min(attempts, key=cost, default=start)
    further = max((pull.attribute.follow_through for pull in asked), default=0)
    if not further or best is start or left(best) or checks == 1:
        return best
    encoding = start.encoding.between(start.encoding, best.encoding, 1 + further)
    return min(Attempt(encoding, measure(encoding.ws)), best, key=cost)


class _Pull:
    """One attribute on its way to its goal."""

    def __init__(self, start: Attempt, name: str, aim: Aim) -> None:
        flow, before = start.encoding.flow, start.readings[name]
        self.name, self.aim, self.attribute = name, aim, flow.attributes[name]
        self.origin = before if aim.slack is None else aim.goal
        self.slack = aim.slack or self.attribute.precision(before, aim.goal)
        self.unit = max(self.slack, self.attribute.tolerance)
        coding, gain = flow.codings[name], max(aim.subset.gain, 1)
        now, goal = flow.bounds.new_tensor([before, self.attribute.aim(aim.goal)]).split(1)
        # Readings are noisy. A step that is free to chase them trades the subject's looks for a number.
        longest = math.inf if aim.slack is None else PUT_BACK * flow.deviation(name)
        if aim.slack is None and coding.standardised and not flow.raw:
            longest = aim.patience * gain * (coding.step(now, goal).norm().item() + self.attribute.tolerance)
        down, up = flow.room(name, now)
        self.secant = Secant(coding, now, goal, aim.subset.gain, (gain * down, gain * up), longest)

    def excess(self, attempt: Attempt) -> float:
        """How far beyond its slack the attribute is, in slacks."""
        miss = self.attribute.miss(self.origin, attempt.readings[self.name], self.aim.goal)
        return max(miss - self.slack, 0) / self.unit

    def update(self, attempt: Attempt) -> bool:
        self.slack = min(self.slack, 2 * self.attribute.tolerance)  # what has strayed is put all the way back
        return self.secant.update(torch.tensor([attempt.readings[self.name]]).to(self.secant.goal))


def _within_data(start: Encoding, pulls: Mapping[str, _Pull], breaking: float) -> Encoding | None:
    """The steps, shortened until no attribute that they change lies further beyond the flow's data than it did."""
    flow, rows = start.flow, {name: list(pull.aim.subset.rows) for name, pull in pulls.items()}
    with_residual = [name for name, pull in pulls.items() if pull.aim.with_residual]

    def beyond(ws: Tensor, name: str) -> float:
        return flow.beyond_reach(name, ws[rows[name]])

    for _ in range(RETREATS):
        steps = {name: pull.secant.step for name, pull in pulls.items() if pull.secant.step.any()}
        moved = start.moved(steps, rows, with_residual)
        if flow.mahalanobis(moved.ws) <= breaking and all(
            beyond(moved.ws, n) <= beyond(start.ws, n) for n in steps
        ):
            return moved
        for name in steps:
            pulls[name].secant.retreat()
    return None
