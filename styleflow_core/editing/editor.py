"""One edit after another, each checked, with the earlier ones held in place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from torch import Tensor

from styleflow_core.domain.attributes import Reading
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.layer_map import LayerMap, Subset
from styleflow_core.editing.changes import Change, Edit
from styleflow_core.editing.correction import Aim, Attempt, land
from styleflow_core.editing.gauge import Gauge
from styleflow_core.editing.subsets import Encoding
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.flow.attribute_flow import AttributeFlow

CHECKS = 6
FULL_CHECKS = 2
NEAR_ENOUGH = 0.8  # of the asked change
MODES = ("accurate", "fast")


@dataclass(frozen=True)
class EditOptions:
    mode: Literal["accurate", "fast"] = "accurate"
    """`accurate` encodes the picture anew before each edit. `fast` keeps the first encoding throughout."""
    rows: Sequence[int] | None = None
    """In place of the layer map's."""
    checks: int | None = None
    """How many times to measure and correct. With 1, the first attempt stands."""


@dataclass(frozen=True, eq=False)
class State:
    ws: Tensor
    readings: Mapping[str, Reading]
    anchors: Mapping[str, Reading]
    """Where each attribute is held: its first reading, or the one its own last edit reached."""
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

    def apply(self, state: State, change: Change, gauge: Gauge, options: EditOptions) -> State:
        attribute = self.domain.attribute(change.name)
        name = attribute.name
        if name not in self.flow.attributes:
            raise StyleFlowError(
                f"This model cannot edit {name}. It edits {', '.join(self.flow.attributes)}."
            )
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
            goals = self.with_implied(goals, state.readings)
        encoding = state.encoding if options.mode == "fast" else None
        start = Attempt(encoding or self.encode(state.ws, state.readings), state.readings)
        checks = options.checks or (CHECKS if self.correct else 1)
        small_step = (
            change.relative and 0 < attribute.distance(before, goal) <= attribute.tolerance
        )  # asked for outright, however small
        leeway = 0.5 ** len(state.edits)  # so that a long sequence cannot creep past the breaking point
        aims = self._aims(state, goals, options.rows)
        measure = gauge.quick or gauge.exact
        if checks > 1:
            measure = gauge.calibrated(state.ws, state.readings, self.flow.codings)
        result = land(start, aims, measure, checks, insist=small_step, leeway=leeway)
        if gauge.quick and checks > 1 and result is not start:
            # Previews did the searching. The full picture has the last word.
            arrived = attribute.miss(origin, result.readings[name], goal) <= attribute.tolerance
            result = Attempt(result.encoding, gauge.exact(result.encoding.ws))
            if arrived and attribute.miss(origin, result.readings[name], goal) > 1.5 * attribute.tolerance:
                result = land(result, aims, gauge.exact, FULL_CHECKS)
        asked, left = attribute.distance(before, goal), attribute.miss(origin, result.readings[name], goal)
        delivered = 1 - left / asked if asked > attribute.tolerance else 1.0
        edit = Edit(
            change=change.model_copy(update={"name": name}),
            before=attribute.value(before),  # type: ignore[arg-type]
            asked=attribute.value(goal),  # type: ignore[arg-type]
            reached=attribute.value(result.readings[name]),  # type: ignore[arg-type]
            delivered=delivered,
            on_target=left <= 2 * attribute.tolerance
            or (delivered >= NEAR_ENOUGH and left <= 4 * attribute.tolerance),
        )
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

    def _aims(self, state: State, goals: Mapping[str, Reading], rows: Sequence[int] | None) -> dict[str, Aim]:
        earlier = {edit.change.name for edit in state.edits}
        aims = {}
        for name in self.flow.attributes:
            goal = goals.get(name, state.anchors[name])
            subset = self.subset(name, len(state.ws), rows, falling=goal[0] < state.readings[name][0])
            aims[name] = Aim(
                goal, subset, "asked" if name in goals else "earlier" if name in earlier else "untouched"
            )
        return aims

    def encode(self, ws: Tensor, readings: Mapping[str, Reading]) -> Encoding:
        condition = self.flow.condition(
            {name: ws.new_tensor([readings[name]]) for name in self.flow.attributes}
        )
        return Encoding.of(self.flow, ws, condition)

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
        implied = {
            name: self.flow.attributes[name].target(value, readings[name])
            for rule in self.domain.implications
            if rule.when in goals and rule.above < goals[rule.when][0] < rule.below
            for name, value in rule.then.items()
            if name in self.flow.attributes
        }
        return implied | dict(goals)
