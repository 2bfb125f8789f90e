"""Conditional sampling: new pictures with some attributes fixed and the rest as the data has them."""

from collections.abc import Sequence

import numpy as np
import torch

from styleflow_core.domain.attributes import Reading
from styleflow_core.domain.layer_map import Subset
from styleflow_core.editing.changes import Change
from styleflow_core.editing.correction import Aim, Attempt, land
from styleflow_core.editing.editor import CHECKS, Editor, State
from styleflow_core.editing.gauge import Gauge
from styleflow_core.errors import StyleFlowError

NEIGHBOURS = 48


def sample(
    editor: Editor,
    changes: Sequence[Change],
    typical: State,
    seed: Sequence[int],
    truncation: float,
    gauge: Gauge,
) -> State:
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
        nearest = distances.argsort()[: NEIGHBOURS if goals else None]
        condition = torch.where(
            fixed, asked.clamp(*flow.bounds), flow.examples[nearest[random.integers(len(nearest))]]
        )

    z = truncation * typical.ws.new_tensor(random.standard_normal((1, typical.ws.shape[1])))
    ws = flow.cnf.from_noise(z, condition).repeat(len(typical.ws), 1)
    measure = gauge.quick or gauge.exact
    readings = measure(ws)
    aims = {name: Aim(goal, Subset(rows=tuple(range(len(ws))))) for name, goal in goals.items()}
    start = Attempt(editor.encode(ws, readings), readings)
    result = land(start, aims, measure, CHECKS if editor.correct else 0)
    readings = gauge.exact(result.encoding.ws)
    return State(result.encoding.ws, readings, readings)
