"""One edit after another, each checked, with the earlier ones held in place.

An edit keeps a code's noise and changes its condition: w′ = Φ(Φ⁻¹(w, a), a′), for the rows that the layer map
gives that attribute (the paper's section 6). `correction` finds the a′ whose picture reads as asked.

>>> parts = styleflow.load("toy").parts
>>> start = styleflow.load("toy").from_seed(1).state.latent_state
>>> end = parts.editor.apply(start, Change.parse("level+=1"), parts.readings_of, EditOptions())
>>> (end.ws != start.ws).any(1).tolist()
[True, False, False, False, False, False]
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from torch import Tensor

from styleflow_core.domain.attributes import Attribute, Reading
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.layer_map import LayerMap, Subset
from styleflow_core.editing.changes import Change, Edit
from styleflow_core.editing.correction import Aim, Attempt, land
from styleflow_core.editing.readings import ReadingsOf
from styleflow_core.editing.residual import Residual
from styleflow_core.editing.subsets import Encoding
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.flow.attribute_flow import AttributeFlow

CHECKS = 6
RENDER_CHECKS = 2
MODES = ("accurate", "fast")


@dataclass(frozen=True)
class EditOptions:
    mode: Literal["accurate", "fast"] = "accurate"
    """`accurate` encodes the picture anew before each edit. `fast` keeps the first encoding throughout."""
    rows: Sequence[int] | None = None
    """In place of the layer map's. No other row changes, so there is no residual."""
    checks: int | None = None
    """How many times to measure and correct. With 1, the first attempt stands."""


@dataclass(frozen=True, eq=False)
class State:
    ws: Tensor
    readings: Mapping[str, Reading]
    anchors: Mapping[str, Reading]
    """Where each attribute is held: its first reading, or the one its own last edit reached. An added attribute
    is held only once it has been edited."""
    edits: tuple[Edit, ...] = ()
    encoding: Encoding | None = None
    previous: "State | None" = None
    """Before the last edit."""


@dataclass(frozen=True, eq=False)
class Editor:
    domain: Domain
    flow: AttributeFlow
    layer_map: LayerMap
    correct: bool = True
    residual: Residual | None = None
    added: Mapping[str, Callable[[], "Editor"]] = field(default_factory=dict)
    """For each added attribute, what loads the editor with its own flow."""

    def of(self, name: str) -> "Editor":
        """The editor whose flow edits that attribute."""
        load = self.added.get(self.domain.attribute(name).name)
        return load() if load else self

    def apply(self, state: State, change: Change, readings_of: ReadingsOf, options: EditOptions) -> State:
        if (editor := self.of(change.name)) is not self:
            return editor.apply(state, change, readings_of, options)
        attribute = self.editable(change.name)
        name = attribute.name
        if options.mode not in MODES:
            raise unknown("mode", options.mode, MODES)
        before = state.readings[name]
        goal = change.goal(self.domain, before)
        history = state.edits
        if (
            state.previous
            and history[-1].change.name == name
            and attribute.distance(before, goal) > attribute.tolerance
        ):
            state = state.previous  # so that going there and back leaves no trace
        origin = state.readings[name]
        goals = {name: goal}
        if attribute.distance(origin, goal) > attribute.tolerance:
            goals = self._hints(goals, state) | self.with_implied(goals, state.readings)
        keeps_encoding = options.mode == "fast" and state.encoding and state.encoding.flow is self.flow
        encoding = state.encoding if keeps_encoding else None
        start = Attempt(encoding or self.encode(state.ws, state.readings), state.readings)
        result = self._land(
            start,
            self._aims(state, goals, options.rows),
            name,
            readings_of,
            options.checks or (CHECKS if self.correct else 1),
            # A relative step is asked for outright, however small.
            insist=change.relative and 0 < attribute.distance(before, goal) <= attribute.tolerance,
            leeway=0.5 ** len(state.edits),  # so that a long sequence cannot creep past the breaking point
        )
        edit = Edit.measured(attribute, change, before, goal, result.readings[name])
        anchors = {**state.anchors, **{key: result.readings[key] for key in goals}}
        return replace(
            state,
            ws=result.encoding.ws,
            readings=result.readings,
            anchors=anchors,
            edits=(*history, edit),
            previous=replace(state, previous=None),
            encoding=result.encoding,
        )

    def _land(
        self,
        start: Attempt,
        aims: Mapping[str, Aim],
        name: str,
        readings_of: ReadingsOf,
        checks: int,
        *,
        insist: bool,
        leeway: float,
    ) -> Attempt:
        """Previews do the searching, and the render has the last word."""
        if checks == 1:
            return land(
                start, aims, readings_of.preview or readings_of.render, 1, insist=insist, leeway=leeway
            )
        measure = readings_of.calibrated(start.encoding.ws, start.readings, self.flow.codings)
        found = land(start, aims, measure, checks, insist=insist, leeway=leeway)
        if readings_of.preview is None or found is start:
            return found
        attribute = self.domain.attribute(name)

        def miss(attempt: Attempt) -> float:
            return (
                attribute.miss(start.readings[name], attempt.readings[name], aims[name].goal)
                / attribute.tolerance
            )

        confirmed = Attempt(found.encoding, readings_of.render(found.encoding.ws))
        misled = miss(found) <= 1 and miss(confirmed) > 1.5
        return land(confirmed, aims, readings_of.render, RENDER_CHECKS) if misled else confirmed

    def _aims(self, state: State, goals: Mapping[str, Reading], rows: Sequence[int] | None) -> dict[str, Aim]:
        earlier = {edit.change.name for edit in state.edits}
        aims = {}
        for name, attribute in self.flow.attributes.items():
            if (goal := goals.get(name, state.anchors.get(name))) is None:
                continue
            subset = self.subset(name, len(state.ws), rows, falling=goal[0] < state.readings[name][0])
            held = 2 * attribute.tolerance if name in earlier else attribute.drift_limit
            aims[name] = Aim(goal, subset, None if name in goals else held, with_residual=rows is None)
        return aims

    def editable(self, name: str) -> Attribute:
        attribute = self.domain.attribute(name)
        if attribute.name not in self.flow.attributes:
            raise StyleFlowError(
                f"This model cannot edit {attribute.name}. It edits {', '.join(self.flow.attributes)}."
            )
        return attribute

    def encode(self, ws: Tensor, readings: Mapping[str, Reading]) -> Encoding:
        condition = self.flow.condition(
            {name: ws.new_tensor([readings[name]]) for name in self.flow.attributes}
        )
        return Encoding.of(self.flow, self.residual, ws, condition)

    def subset(self, name: str, row_count: int, rows: Sequence[int] | None, *, falling: bool) -> Subset:
        if rows is None:
            measured = {**self.layer_map.subsets, **(self.layer_map.falling if falling else {})}
            return measured.get(name) or Subset(rows=tuple(range(row_count)))
        if not (rows and all(0 <= row < row_count for row in rows)):
            raise StyleFlowError(f"This generator has rows 0 to {row_count - 1}. Choose among those.")
        return Subset(rows=tuple(rows))

    def with_implied(
        self, goals: Mapping[str, Reading], readings: Mapping[str, Reading]
    ) -> dict[str, Reading]:
        return self._implied(goals, readings, hints=False) | dict(goals)

    def _hints(self, goals: Mapping[str, Reading], state: State) -> dict[str, Reading]:
        settled = {edit.change.name for edit in state.edits}
        settled |= set(self._implied({**state.readings, **goals}, state.readings, hints=False))
        hints = self._implied(goals, state.readings, hints=True)
        return {name: goal for name, goal in hints.items() if name not in settled}

    def _implied(
        self, goals: Mapping[str, Reading], readings: Mapping[str, Reading], *, hints: bool
    ) -> dict[str, Reading]:
        return {
            name: self.flow.attributes[name].target(value, readings[name])
            for rule in self.domain.implications
            if rule.hint == hints and rule.when in goals
            if rule.holds_for(self.domain.attribute(rule.when).value(goals[rule.when]))
            for name, value in rule.then.items()
            if name in self.flow.attributes
        }
