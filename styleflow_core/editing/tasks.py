"""Choose a large change for a picture, to train or score edits with, and tell how far a picture has come along it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import torch

from styleflow_core.domain.attributes import Attribute, Reading
from styleflow_core.editing.changes import Change
from styleflow_core.editing.editor import Editor
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.coding import coding_for

Seen = Mapping[str, Reading]
LEAST = 2  # tolerances; a smaller change cannot be told from none


@dataclass(frozen=True)
class Task:
    """Changes to one attribute, of which each picture gets one."""

    attribute: Attribute
    changes: Sequence[Change]

    @classmethod
    def usual(cls, attribute: Attribute, deviation: float, size: float = 0) -> Self:
        large = attribute.large_changes(deviation, size)
        return cls(attribute, [Change.of(attribute.name, value, relative=step) for value, step in large])

    def choose(self, editor: Editor, turn: int, *opinions: Seen, least: float = LEAST) -> Change | None:
        """In turn, among those that are a large change in every opinion of the picture."""
        sizes = [min(Request.of(editor, change, seen).size for seen in opinions) for change in self.changes]
        least = max(max(sizes) / 2, least * self.attribute.tolerance)
        large = [change for change, size in zip(self.changes, sizes, strict=True) if size >= least]
        return large[turn % len(large)] if large else None


def declared_tasks(editor: Editor, edits: Mapping[str, Sequence[str]]) -> dict[str, Task]:
    """Those that the model cannot edit are left out."""
    tasks = {}
    for title, texts in edits.items():
        changes = [Change.parse(text) for text in texts]
        names = {editor.domain.attribute(change.name).name for change in changes}
        if len(names) != 1:
            raise StyleFlowError(f"The evaluation edit {title!r} must change exactly one attribute.")
        if (name := names.pop()) in editor.flow.attributes:
            tasks[title] = Task(editor.flow.attributes[name], changes)
    return tasks


def training_request(editor: Editor, name: str, seen: Seen, turn: int) -> "Request | None":
    """A large change, of another size at each turn. None if it would take this picture beyond the flow's data."""
    flow = editor.flow
    task = Task.usual(flow.attributes[name], flow.deviation(name), size=turn * 0.382 % 1)
    if (change := task.choose(editor, turn, seen)) is None:
        return None
    request, (low, high) = Request.of(editor, change, seen), flow.bounds[:, flow.columns[name]]
    is_step = change.relative and len(low) == 1
    return None if is_step and not low.item() <= request.goal[0] <= high.item() else request


@dataclass(frozen=True)
class Request:
    """One change to one picture, as one attribute function sees it."""

    attribute: Attribute
    start: Seen
    goal: Reading
    bystanders: Sequence[Attribute]
    """The attributes that should stay as they are."""

    @classmethod
    def of(cls, editor: Editor, change: Change, start: Seen) -> Self:
        attribute = editor.domain.attribute(change.name)
        goal = change.goal(editor.domain, start[attribute.name])
        asked = editor.with_implied({attribute.name: goal}, start)
        return cls(
            attribute, start, goal, [a for a in editor.flow.attributes.values() if a.name not in asked]
        )

    @property
    def before(self) -> Reading:
        return self.start[self.attribute.name]

    @property
    def size(self) -> float:
        return self.attribute.distance(self.before, self.goal)

    @property
    def is_falling(self) -> bool:
        return self.attribute.is_one_way and self.goal[0] < self.before[0]

    def error(self, end: Seen) -> float:
        """As a share of the change asked."""
        return self.attribute.miss(self.before, end[self.attribute.name], self.goal) / self.size

    def delivered(self, end: Seen) -> float:
        return self.attribute.progress(self.before, end[self.attribute.name], self.goal)

    def coded_progress(self, end: Seen) -> float:
        readings = torch.tensor([self.before, end[self.attribute.name], self.goal])
        return coding_for(self.attribute).progress(*readings.split(1)).item()

    def drifts(self, end: Seen) -> dict[str, float]:
        """Of each bystander, in its tolerances."""
        return {a.name: a.distance(self.start[a.name], end[a.name]) / a.tolerance for a in self.bystanders}


def mean_drift(drifts: Mapping[str, float]) -> float:
    return fmean(drifts.values() or [0])
