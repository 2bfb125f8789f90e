"""Try an added attribute on generated pictures that had no part in learning it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch

from styleflow_core.domain.attributes import Attribute
from styleflow_core.editing.changes import LEAST_DELIVERED, Edit
from styleflow_core.editing.editor import EditOptions, State
from styleflow_core.editing.tasks import Task
from styleflow_core.models.origins import from_seed
from styleflow_core.models.parts import Parts
from styleflow_core.networks.pictures import to_image
from styleflow_core.photos.sheets import save_sheet

TRIALS = 12
SEEDS = range(3_000_000, 3_000_100)
TRUNCATION = 0.7
PAIRS_IN_A_ROW = 3


@dataclass(frozen=True)
class Trial:
    seed: int
    start: State
    end: State
    before: torch.Tensor
    after: torch.Tensor
    """The renders, at the preview's size."""

    @property
    def edit(self) -> Edit:
        return self.end.edits[-1]

    @property
    def switched(self) -> bool:
        return self.edit.delivered >= LEAST_DELIVERED


@torch.no_grad()
def try_edits(parts: Parts, attribute: Attribute, seeds: Sequence[int] = SEEDS) -> list[Trial]:
    editor = parts.editor.of(attribute.name)
    task = Task.usual(attribute, editor.flow.deviation(attribute.name), size=0.5)

    def tried(seed: int) -> Trial | None:
        start = from_seed(parts, seed, TRUNCATION).latent_state
        if (change := task.choose(editor, seed, start.readings)) is None:
            return None
        before = parts.preview.of(start.ws, render=True)
        end = editor.apply(start, change, parts.readings_of, EditOptions())
        return Trial(seed, start, end, before, parts.preview.of(end.ws, render=True))

    return list(islice(filter(None, map(tried, seeds)), TRIALS))


@torch.no_grad()
def count_same_subjects(parts: Parts, trials: Sequence[Trial]) -> int | None:
    """None if the domain has no measure of identity."""
    if parts.domain.identity is None:
        return None
    identity = parts.domain.identity()
    distances = (torch.dist(*identity(torch.cat([each.before, each.after]))) for each in trials)
    return sum(distance.item() < identity.threshold for distance in distances)


def save_trials(trials: Sequence[Trial], path: Path) -> None:
    tiles = []
    for trial in trials:
        told = f"{trial.edit.change} ({max(trial.edit.delivered, 0):.0%})"
        tiles += [(to_image(trial.before), "before"), (to_image(trial.after), told)]
    width = 2 * PAIRS_IN_A_ROW
    save_sheet([tiles[start : start + width] for start in range(0, len(tiles), width)], path)
