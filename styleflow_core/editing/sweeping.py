"""A smooth path through several values of one attribute.

A few knots are landed as edits are. Between them the condition moves in a straight line and the latent
follows the flow's curve, so frames do not jitter as separately corrected edits would.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from styleflow_core.domain.attributes import Value
from styleflow_core.editing.changes import Change
from styleflow_core.editing.editor import EditOptions, Editor, State
from styleflow_core.editing.readings import ReadingsOf
from styleflow_core.errors import StyleFlowError


@dataclass(frozen=True)
class SweepPath:
    editor: Editor
    start: State
    knots: Sequence[State]
    readings_of: ReadingsOf
    stops: Sequence[Change]
    """What was asked for at each knot."""

    @classmethod
    def through(
        cls,
        editor: Editor,
        start: State,
        name: str,
        stops: Sequence[Value],
        readings_of: ReadingsOf,
        steered: Callable[[Change], Change],
    ) -> "SweepPath":
        """`steered` gives the change that the editor must make, for one that is asked."""
        if len(stops) < 2:
            raise StyleFlowError(f"A sweep needs two values or more, as in {name}=FIRST..LAST.")
        attribute, editor = editor.domain.attribute(name), editor.of(name)
        start = replace(start, previous=None, encoding=editor.encode(start.ws, start.readings))
        asked = [Change.of(name, stop) for stop in attribute.knots(stops)]
        knots = [editor.apply(start, steered(change), readings_of, EditOptions("fast")) for change in asked]
        return cls(editor, start, knots, readings_of, asked)

    def at(self, share: float) -> tuple[State, Change]:
        """From 0 at the first stop to 1 at the last. Also gives the change that this stands for."""
        index, beyond = divmod(round(share * (len(self.knots) - 1), 9), 1)
        first = self.knots[int(index)]
        if not beyond:
            return first, self.stops[int(index)]
        second = self.knots[int(index) + 1]
        assert self.start.encoding and first.encoding and second.encoding
        encoding = self.start.encoding.between(first.encoding, second.encoding, beyond)
        readings, name = self.readings_of.render(encoding.ws), first.edits[-1].change.name
        value = self.editor.domain.attribute(name).value(readings[name])
        edit = first.edits[-1].model_copy(
            update={
                "change": Change.of(name, value),
                "asked": value,
                "reached": value,
                "delivered": 1,
                "on_target": True,
            }
        )
        anchors = {**self.start.anchors, name: readings[name]}
        return State(encoding.ws, readings, anchors, (*self.start.edits, edit), encoding), edit.change
