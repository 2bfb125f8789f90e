"""Conditional sampling: new pictures with some attributes fixed and the rest as the data has them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from styleflow_core.domain.attributes import Attribute, Reading
from styleflow_core.domain.layer_map import Subset
from styleflow_core.editing.changes import Change, Edit, short
from styleflow_core.editing.correction import Aim, Attempt, land
from styleflow_core.editing.editor import CHECKS, EditOptions, Editor, State
from styleflow_core.editing.readings import ReadingsOf
from styleflow_core.errors import StyleFlowError

NEAR = 0.5  # deviations of the data
LEAST_NEIGHBOURS = 48


class Condition(Edit):
    """What a sample was to have, and what it has. `before` is the typical picture's value."""

    near: bool = False
    """Within a few tolerances, which is no failure even if the typical picture lies nearer still."""

    @classmethod
    def of(cls, attribute: Attribute, change: Change, typical: Reading, reached: Reading) -> "Condition":
        goal = attribute.target(change.value, typical)
        # A sample does not start from the typical picture, so near is enough, however little that differs.
        reach = 4 * attribute.tolerance
        measured = cls.measured(attribute, change, typical, goal, reached, least_size=reach)
        return measured.model_copy(update={"near": attribute.miss(typical, reached, goal) <= reach})

    @property
    def failed(self) -> bool:
        return super().failed and not self.near

    def __str__(self) -> str:
        reached = (
            f"{self.delivered:.0%} of the way" if isinstance(self.reached, tuple) else short(self.reached)
        )
        return f"{self.change} is {'met' if self.on_target else 'not met'}: reached {reached}"


@dataclass(frozen=True)
class Sample:
    state: State
    conditions: tuple[Condition, ...]
    seed: Sequence[int]
    truncation: float

    def record(self) -> dict[str, Any]:
        conditions = [str(condition.change) for condition in self.conditions]
        return {"conditions": conditions, "seed": list(self.seed), "truncation": self.truncation}


def sample(
    editor: Editor,
    changes: Sequence[Change],
    typical: State,
    seed: Sequence[int],
    truncation: float,
    readings_of: ReadingsOf,
) -> Sample:
    """`typical` is any picture of the domain. It gives the unnamed attributes if the flow keeps no examples."""
    flow, random = editor.flow, np.random.default_rng(seed)
    goals: dict[str, Reading] = {}
    for change in changes:
        name = editor.domain.attribute(change.name).name
        if change.relative or name not in flow.attributes:
            raise StyleFlowError(
                f"Cannot sample with {change}. Use NAME=VALUE with {', '.join(flow.attributes)}."
            )
        goals[name] = change.goal(editor.domain, typical.readings[name])
    goals = editor.with_implied(goals, typical.readings)

    asked = editor.encode(typical.ws, {**typical.readings, **goals}).conditions[:1]
    fixed = torch.zeros_like(asked, dtype=torch.bool)
    for name in goals:
        fixed[:, flow.columns[name]] = True
    condition = asked
    if len(flow.examples):
        # Examples near what was asked supply the rest, so that it fits.
        distances = ((flow.examples - asked) / flow.cnf.condition_deviation * fixed).norm(dim=1)
        nearest = distances.argsort()[: max(int((distances <= NEAR).sum()), LEAST_NEIGHBOURS)]
        condition = torch.where(
            fixed, asked.clamp(*flow.bounds), flow.examples[nearest[random.integers(len(nearest))]]
        )

    z = truncation * typical.ws.new_tensor(random.standard_normal((1, typical.ws.shape[1])))
    ws = flow.cnf.from_noise(z, condition).repeat(len(typical.ws), 1)
    readings = readings_of.render(ws)
    measure = readings_of.calibrated(ws, readings, flow.codings)
    aims = {name: Aim(goal, Subset(rows=tuple(range(len(ws))))) for name, goal in goals.items()}
    start = Attempt(editor.encode(ws, readings), readings)
    result = land(start, aims, measure, CHECKS if editor.correct else 0)
    if result is not start:
        readings = readings_of.render(result.encoding.ws)
    state = State(result.encoding.ws, readings, readings)
    return Sample(state, _conditions(editor, changes, typical, state), seed, truncation)


def twin(editor: Editor, drawn: Sample, change: Change, typical: State, readings_of: ReadingsOf) -> Sample:
    """The same sample, edited to another value of one condition. All are checked again."""
    # As earlier edits, the other conditions are held more tightly than an untouched attribute is.
    held = replace(drawn.state, edits=drawn.conditions[:-1])
    edited = editor.apply(held, change, readings_of, EditOptions())
    state = State(edited.ws, edited.readings, edited.readings)
    changes = [*(condition.change for condition in drawn.conditions), change]
    return replace(drawn, state=state, conditions=_conditions(editor, changes, typical, state))


def best_draw(draw: Callable[[Sequence[int]], list[Sample]], seed: Sequence[int], tries: int) -> list[Sample]:
    """The first draw whose samples meet every condition, or else the one that comes nearest."""

    def shortfall(samples: list[Sample]) -> tuple[int, float]:
        missed = [each for drawn in samples for each in drawn.conditions if not each.on_target]
        return len(missed), sum(abs(1 - each.delivered) for each in missed)

    best = draw(seed)
    for attempt in range(1, tries):
        if shortfall(best)[0]:
            best = min(best, draw([*seed, attempt]), key=shortfall)
    return best


def _conditions(
    editor: Editor, changes: Sequence[Change], typical: State, state: State
) -> tuple[Condition, ...]:
    last = {editor.domain.attribute(change.name).name: change for change in changes}
    return tuple(
        Condition.of(editor.flow.attributes[name], change, typical.readings[name], state.readings[name])
        for name, change in last.items()
    )
