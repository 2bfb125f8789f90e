"""The edits that a trim learns from."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from torch import Tensor

from styleflow_core.domain.attributes import Angle, Categorical, Continuous, Reading, Vector
from styleflow_core.flow.attribute_flow import AttributeFlow

CANDIDATES = 40


class Start(NamedTuple):
    ws: Tensor
    picture: Tensor
    readings: Mapping[str, Reading]
    embedding: Tensor


class Case(NamedTuple):
    start: Start
    goal: Reading


def choose_case(flow: AttributeFlow, name: str, starts: Sequence[Start], index: int) -> Case:
    """A large change, by turns down and up, to the first picture drawn that has room for it."""
    chance, tried = random.Random(index), []
    for _ in range(CANDIDATES):
        start = chance.choice(starts)
        now = start.readings[name]
        goal, least = _goal(flow, name, now, 1 if index % 2 else -1, chance)
        if (size := flow.attributes[name].distance(now, goal)) >= least:
            return Case(start, goal)
        tried.append((size, Case(start, goal)))
    return max(tried, key=lambda each: each[0])[1]


def _goal(
    flow: AttributeFlow, name: str, now: Reading, sign: int, chance: random.Random
) -> tuple[Reading, float]:
    """With the least distance at which it is worth learning from."""
    match attribute := flow.attributes[name]:
        case Categorical():
            return attribute.target(chance.choice(attribute.choices), now), 0.5
        case Vector():
            return attribute.target(chance.choice(list(attribute.presets)), now), 3 * attribute.tolerance
        case Continuous(saturates=True):
            return [attribute.high if sign > 0 else attribute.low], (attribute.high - attribute.low) / 2
        case Angle():
            return attribute.shifted(sign * chance.triangular(15, 180, 15), now), 0
    deviation = flow.examples[:, flow.columns[name]].std().item()
    low, high = flow.bounds[:, flow.columns[name]].flatten().tolist()
    return [min(max(now[0] + sign * chance.uniform(1, 2.5) * deviation, low), high)], deviation
