"""The paper's baselines: methods that take one step of a fixed gain and do not look at the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from torch import Tensor

from styleflow_core.domain.layer_map import LayerMap, Subset
from styleflow_core.editing.changes import Change, Edit
from styleflow_core.editing.editor import EditOptions, Editor, State
from styleflow_core.editing.readings import ReadingsOf
from styleflow_core.editing.tasks import Request, Seen
from styleflow_core.errors import unknown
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
    with_residual: bool = False

    @classmethod
    def load(cls, path: Path, editor: Editor) -> "Through":
        """With the flow in `path` in place of the editor's."""
        flow = AttributeFlow.load(path, editor.domain).to(editor.flow.bounds.device)
        return cls(replace(editor, flow=flow, residual=None))

    def __call__(self, ws: Tensor, request: Request, subset: Subset) -> Tensor:
        start = self.editor.encode(ws, request.start)
        return start.stepped(
            request.attribute.name, request.before, request.goal, subset, with_residual=self.with_residual
        ).ws


@dataclass(frozen=True, eq=False)
class Baseline:
    editor: Editor
    """The model's own, but for its layer map, which holds this method's rows and gains."""
    movers: Mapping[str, Mover]

    @classmethod
    def of(cls, editor: Editor, layer_map: LayerMap, movers: Mapping[str, Mover]) -> "Baseline":
        return cls(replace(editor, layer_map=layer_map), movers)

    def move(
        self, ws: Tensor, seen: Seen, change: Change, strength: float = 1, rows: Sequence[int] | None = None
    ) -> Tensor:
        request = Request.of(self.editor, change, seen)
        name = request.attribute.name
        if name not in self.movers:
            raise unknown("attribute for this method:", name, self.movers)
        usual = self.editor.subset(name, len(ws), None, falling=request.is_falling)
        chosen = self.editor.subset(name, len(ws), rows, falling=request.is_falling)
        return self.movers[name](ws, request, chosen.model_copy(update={"gain": strength * usual.gain}))

    def apply(self, state: State, change: Change, readings_of: ReadingsOf, options: EditOptions) -> State:
        """As `Editor.apply`. The result is measured for the report only."""
        request = Request.of(self.editor, change, state.readings)
        attribute, name = request.attribute, request.attribute.name
        ws = self.move(state.ws, state.readings, change, rows=options.rows)
        readings = readings_of.render(ws)
        edit = Edit.measured(attribute, change, request.before, request.goal, readings[name])
        return State(ws, readings, {**state.anchors, name: readings[name]}, (*state.edits, edit))
