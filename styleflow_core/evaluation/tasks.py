"""The edits that are scored, and how far a picture has come along one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import torch

from styleflow_core.domain.attributes import Angle, Attribute, Categorical, Continuous, Reading, Vector
from styleflow_core.editing.changes import Change
from styleflow_core.editing.editor import Editor
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.coding import coding_for
from styleflow_core.training.dataset import Dataset

Seen = Mapping[str, Reading]
TURN = 40  # degrees
STRIDE = 1.5  # deviations of the data
LEAST = 2  # tolerances; a smaller change cannot be told from none


@dataclass(frozen=True)
class Task:
    """Changes to one attribute, of which each picture gets one."""

    attribute: Attribute
    changes: Sequence[Change]

    def choose(self, editor: Editor, turn: int, *opinions: Seen, least: float = LEAST) -> Change | None:
        """In turn, among those that are a large change in every opinion of the picture."""
        sizes = [min(Request.of(editor, change, seen).size for seen in opinions) for change in self.changes]
        least = max(max(sizes) / 2, least * self.attribute.tolerance)
        large = [change for change, size in zip(self.changes, sizes, strict=True) if size >= least]
        return large[turn % len(large)] if large else None


def tasks_of(editor: Editor, data: Dataset) -> dict[str, Task]:
    """The domain's own, or else each attribute once. Those that the model cannot edit are left out."""
    tasks = declared_tasks(editor, editor.domain.evaluation_edits)
    return tasks or {name: usual_task(each, data) for name, each in editor.flow.attributes.items()}


def declared_tasks(editor: Editor, edits: Mapping[str, Sequence[str]]) -> dict[str, Task]:
    tasks = {}
    for title, texts in edits.items():
        changes = [Change.parse(text) for text in texts]
        names = {editor.domain.attribute(change.name).name for change in changes}
        if len(names) != 1:
            raise StyleFlowError(f"The evaluation edit {title!r} must change exactly one attribute.")
        if (name := names.pop()) in editor.flow.attributes:
            tasks[title] = Task(editor.flow.attributes[name], changes)
    return tasks


def usual_task(attribute: Attribute, data: Dataset) -> Task:
    name = attribute.name
    match attribute:
        case Categorical():
            return Task(attribute, [Change.of(name, choice) for choice in attribute.choices])
        case Vector():
            return Task(attribute, [Change.of(name, preset) for preset in attribute.presets])
        case Continuous(saturates=True):
            return Task(attribute, [Change.of(name, end) for end in (attribute.high, attribute.low)])
    step = TURN if isinstance(attribute, Angle) else float(f"{STRIDE * data.readings[name].std():.2g}")
    return Task(attribute, [Change.of(name, sign * step, relative=True) for sign in (1, -1)])


@dataclass(frozen=True)
class Request:
    """One change to one picture, as one network sees it."""

    attribute: Attribute
    start: Seen
    goal: Reading
    bystanders: Sequence[Attribute]
    """The attributes that should stay as they are."""

    @classmethod
    def of(cls, editor: Editor, change: Change, start: Seen) -> "Request":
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

    def error(self, end: Seen) -> float:
        """As a share of the change asked."""
        return self.attribute.miss(self.before, end[self.attribute.name], self.goal) / self.size

    def delivered(self, end: Seen) -> float:
        """The share of the way that was covered; above 1 for an overshoot."""
        if isinstance(self.attribute, Categorical):
            return 1 - self.error(end)
        if isinstance(self.attribute, Angle):
            return self.progress(end)
        before, after, goal = torch.tensor([self.before, end[self.attribute.name], self.goal])
        return _share(after - before, goal - before)

    def progress(self, end: Seen) -> float:
        """`delivered` on the flow's scale, which tells a sure reading from a very sure one."""
        coding = coding_for(self.attribute)
        before, after, goal = torch.tensor([self.before, end[self.attribute.name], self.goal]).split(1)
        return _share(coding.step(before, after), coding.step(before, goal))

    def drifts(self, end: Seen) -> dict[str, float]:
        """Of each bystander, in its tolerances."""
        return {a.name: a.distance(self.start[a.name], end[a.name]) / a.tolerance for a in self.bystanders}


def mean_drift(drifts: Mapping[str, float]) -> float:
    return fmean(drifts.values() or [0])


def _share(moved: torch.Tensor, asked: torch.Tensor) -> float:
    return ((moved * asked).sum() / asked.square().sum().clamp_min(1e-12)).item()
