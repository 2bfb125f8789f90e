"""Methods that take one step of a fixed gain and do not look at the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from torch import Tensor

from styleflow_core.domain.attributes import Reading
from styleflow_core.domain.layer_map import LayerMap, Subset
from styleflow_core.editing.changes import Change, Edit
from styleflow_core.editing.editor import EditOptions, Editor, State
from styleflow_core.editing.gauge import Gauge
from styleflow_core.errors import unknown
from styleflow_core.evaluation.tasks import Request, Seen
from styleflow_core.flow.attribute_flow import AttributeFlow
from styleflow_core.networks.coding import coding_for

Mover = Callable[[Tensor, Request, Subset], Tensor]
"""From a W+ code to the edited one."""


@dataclass(frozen=True, eq=False)
class Along:
    """Adds a multiple of the same directions (code width, w width) to any code."""

    directions: Tensor

    def __call__(self, ws: Tensor, request: Request, subset: Subset) -> Tensor:
        before, goal = coding_for(request.attribute).encode(ws.new_tensor([request.before, request.goal]))
        moved = ws.clone()
        moved[list(subset.rows)] += subset.gain * (goal - before) @ self.directions.to(ws.device)
        return moved


@dataclass(frozen=True, eq=False)
class Through:
    """Encodes a code with an editor's flow, and decodes it under the new condition."""

    editor: Editor
    trimmed: bool = False

    @classmethod
    def load(cls, path: Path, editor: Editor) -> "Through":
        """With the flow in `path` in place of the editor's."""
        flow = AttributeFlow.load(path, editor.domain).to(editor.flow.bounds.device)
        return cls(replace(editor, flow=flow, trim=None))

    def __call__(self, ws: Tensor, request: Request, subset: Subset) -> Tensor:
        start = self.editor.encode(ws, request.start)
        return start.stepped(
            request.attribute.name, request.before, request.goal, subset, trimmed=self.trimmed
        ).ws


@dataclass(frozen=True, eq=False)
class Rival:
    editor: Editor
    """The model's own, but for its layer map, which holds this method's rows and gains."""
    movers: Mapping[str, Mover]

    @classmethod
    def of(cls, editor: Editor, layer_map: LayerMap, movers: Mapping[str, Mover]) -> "Rival":
        return cls(replace(editor, layer_map=layer_map), movers)

    def move(
        self, ws: Tensor, seen: Seen, change: Change, strength: float = 1, rows: Sequence[int] | None = None
    ) -> Tensor:
        request = Request.of(self.editor, change, seen)
        name = request.attribute.name
        if name not in self.movers:
            raise unknown("attribute for this method:", name, self.movers)
        usual = self.editor.subset(name, len(ws), None, falling=is_falling(request))
        chosen = self.editor.subset(name, len(ws), rows, falling=is_falling(request))
        return self.movers[name](ws, request, chosen.model_copy(update={"gain": strength * usual.gain}))

    def apply(self, state: State, change: Change, gauge: Gauge, options: EditOptions) -> State:
        """As `Editor.apply`. The result is measured for the report only."""
        request = Request.of(self.editor, change, state.readings)
        attribute, name = request.attribute, request.attribute.name
        ws = self.move(state.ws, state.readings, change, rows=options.rows)
        readings = gauge.exact(ws)
        reached: Reading = readings[name]
        edit = Edit(
            change=change.model_copy(update={"name": name}),
            before=attribute.value(request.before),  # type: ignore[arg-type]
            asked=attribute.value(request.goal),  # type: ignore[arg-type]
            reached=attribute.value(reached),  # type: ignore[arg-type]
            delivered=request.delivered(readings) if request.size > attribute.tolerance else 1.0,
            on_target=attribute.miss(request.before, reached, request.goal) <= 2 * attribute.tolerance,
        )
        return State(ws, readings, {**state.anchors, name: reached}, (*state.edits, edit))


def is_falling(request: Request) -> bool:
    return request.goal[0] < request.before[0]
