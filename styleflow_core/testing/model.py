"""Checks of a model: its files, and the edits that they give."""

from pathlib import Path

import numpy as np

from styleflow_core.api.picture import Picture
from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.manifest import MANIFEST, Manifest
from styleflow_core.domain.sources import LocalFile
from styleflow_core.editing.changes import Change
from styleflow_core.editing.tasks import Task
from styleflow_core.testing.check import Skip, require
from styleflow_core.testing.specimen import SEEDS, Specimen

PROGRESS = 0.2  # of the way to a distant target
MOVED_PICTURES = 2  # of the first four


def files_are_shipped(folder: Path) -> None:
    for source in Manifest.read(folder / MANIFEST).sources:
        if isinstance(source, LocalFile):
            require(
                not source.path.is_absolute(),
                f"{MANIFEST} names {source.path}, which other machines lack. "
                "Copy the file into the package, and give its path from the model's folder.",
            )
            require(
                (folder / source.path).exists(), f"{MANIFEST} names {source.path}, which is not in {folder}."
            )


def files_belong_together(specimen: Specimen) -> None:
    parts = specimen.model.parts
    # Each part compares itself with the generator as it loads.
    _ = parts.preview, parts.matte, parts.encoder, parts.manifest.flow and parts.editor
    for name in [*parts.layer_map.subsets, *parts.manifest.presets]:
        require(
            specimen.domain.attribute(name).name == name, f"The model's files must not use the alias {name}."
        )
    for name, subset in [*parts.layer_map.subsets.items(), *parts.layer_map.falling.items()]:
        require(
            max(subset.rows) < parts.generator.rows,
            f"The layer map gives {name} row {max(subset.rows)}, and the last is {parts.generator.rows - 1}.",
        )


def no_change_changes_nothing(specimen: Specimen) -> None:
    picture = specimen.model.from_seed(0)
    for attribute in _editable(specimen):
        value = picture.attributes[attribute.name]
        if isinstance(value, str):  # naming the present choice asks for more certainty
            continue
        change = Change.of(attribute.name, attribute.askable(value))
        require(
            np.allclose(picture.edit(change).latent, picture.latent, atol=1e-4),
            f"{change} changes seed 0, which reads {value}. Is that in its range?",
        )


def edits_move_towards_targets(specimen: Specimen) -> None:
    pictures = [specimen.model.from_seed(seed) for seed in SEEDS[:4]]
    stuck = [attribute.name for attribute in _editable(specimen) if not _moves(attribute, pictures)]
    require(
        not stuck,
        f"Edits of {', '.join(stuck)} do not move towards their targets. Check that the generator varies "
        "them over their declared range and that the layer map gives the right rows, or fit the model again.",
    )


def _moves(attribute: Attribute, pictures: list[Picture]) -> bool:
    """The change comes from the declaration alone, so that a flow which has seen no variety cannot pass."""
    deviation = (getattr(attribute, "high", 0) - getattr(attribute, "low", 0)) / 6
    task, moved = Task.usual(attribute, deviation), 0
    for turn, picture in enumerate(pictures):
        if change := task.choose(picture.state.parts.editor, turn, picture.state.readings, least=1):
            moved += picture.edit(change).edits[-1].delivered >= PROGRESS
        if moved == MOVED_PICTURES:
            return True
    return False


def _editable(specimen: Specimen) -> list[Attribute]:
    if specimen.model.parts.manifest.flow is None:
        is_default = specimen.model.name == next(iter(specimen.domain.models), None)
        require(not is_default, "The default model has no flow, so it cannot edit. Run `styleflow fit`.")
        raise Skip("the model has no flow")
    return specimen.model.parts.editable


CHECKS = (files_belong_together, no_change_changes_nothing, edits_move_towards_targets)
