"""A photo shows its edits in an order of its own. A step lands only on the code that it was found for.

So an edit that is shown before others is made without them, and they are then made again. A turn only lends
the photo its movement, and keeps its step.
"""

from collections.abc import Callable, Mapping, Sequence

from torch import Tensor

from styleflow_core.editing.changes import Change
from styleflow_core.editing.editor import State
from styleflow_core.models.parts import Parts


def slipped_under(
    parts: Parts,
    state: State,
    steps: Mapping[str, Tensor],
    change: Change,
    later: Sequence[str],
    apply: Callable[[State, Change], State],
) -> tuple[State, dict[str, Tensor]]:
    """The state after `change`, and each attribute's step. An earlier edit of the same attribute is made anew too."""
    domain, steps = parts.domain, dict(steps)
    name = domain.attribute(change.name).name
    out = [name, *later]
    turns = [each for each in later if (effect := domain.attribute(each).effect) and effect.drags]
    goals = {each: state.anchors[each] for each in out if each not in turns}
    goals[name] = change.goal(domain, state.readings[name])

    ws = (state.ws.double() - sum(steps.get(each, 0) for each in out)).float()
    readings = parts.readings_of.render(ws)
    anchors = {each: readings[each] if each in out else held for each, held in state.anchors.items()}
    upright = State(ws, readings, anchors, tuple(edit for edit in state.edits if edit.change.name not in out))
    for each, goal in goals.items():
        edited = apply(upright, Change.of(each, domain.attribute(each).value(goal)))
        steps[each], upright = edited.ws.double() - upright.ws.double(), edited
    return State(
        sum((steps[each] for each in turns), upright.ws.double()).float(),
        {**upright.readings, **{each: state.readings[each] for each in turns}},
        {**upright.anchors, **{each: state.anchors[each] for each in turns}},
        (*state.edits, upright.edits[-len(goals)]),
    ), steps
