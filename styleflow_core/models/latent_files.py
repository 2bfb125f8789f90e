"""Save a picture as a latent file, and open any program's for a generator, or say why it does not fit."""

from collections import ChainMap
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from torch import Tensor

from styleflow_core.checkpoints.latents import read_latents
from styleflow_core.compositing.scene import Scene
from styleflow_core.domain.declaration import names_of
from styleflow_core.domain.schema import require_schema, schema_of
from styleflow_core.editing.editor import State
from styleflow_core.errors import StyleFlowError
from styleflow_core.models.parts import Parts
from styleflow_core.models.pictures import PictureState
from styleflow_core.models.saved_latent import (
    LatentRecord,
    SavedLatent,
    SavedMask,
    is_our_latent,
    read_saved_latent,
    write_latent,
)
from styleflow_core.networks.generators.generator import Generator, StagedGenerator
from styleflow_core.networks.signatures import signature_of
from styleflow_core.photos.opening import file_of
from styleflow_core.projection.latent_prior import LatentPrior
from styleflow_core.storage.outputs import check_output

FARTHEST = 1.5  # deviations; see `LatentPrior.distance`
ENERGY_RATIO = 5


def save_latent(picture: PictureState, path: Path, *, overwrite: bool) -> None:
    check_output(path, is_our_latent, picture.inputs, overwrite=overwrite)
    parts, state = picture.parts, picture.latent_state
    record = LatentRecord(
        domain=parts.domain.name,
        model=parts.name,
        signature=parts.signature,
        readings={name: tuple(reading) for name, reading in state.readings.items()},
        anchors={name: tuple(reading) for name, reading in state.anchors.items()},
        edits=state.edits,
        attribute_schema=schema_of(a for a in parts.domain.all_attributes if a.name in state.anchors),
    )
    mask = None if picture.mask is None else SavedMask(picture.mask, (picture.unedited or picture).ws)
    write_latent(path, picture.ws, record, picture.scene, mask, picture.steps)


def open_pictures(parts: Parts, path: Path) -> list[PictureState]:
    others, inputs = [name for name in parts.domain.models if name != parts.name], (file_of(path),)
    codes, saved = open_latents(path, parts.generator, others)
    if saved is None:
        return [PictureState(parts, ws, inputs=inputs) for ws in codes]
    record, picture = saved.record, PictureState(parts, codes[0], _scene(parts, saved), inputs)
    require_schema(path, record.attribute_schema, parts.domain.all_attributes)
    if lacking := {edit.change.name for edit in record.edits} - names_of(parts.domain.all_attributes):
        raise StyleFlowError(
            f"{path} holds edits of {', '.join(sorted(lacking))}, which this model lacks. "
            f"Give --model with the one that it was made with, {record.model!r}."
        )
    readings = anchors = picture.latent_state.readings
    # What was stored no longer serves if the domain has gained an attribute, or reads one differently now.
    if all(
        a.name in record.readings and a.distance(record.readings[a.name], readings[a.name]) <= a.tolerance
        for a in parts.domain.attributes
    ):
        anchors = {**record.readings, **record.anchors}
        readings = ChainMap(record.readings, readings)  # type: ignore[arg-type]  # added ones are not stored
    if saved.mask:
        picture = replace(picture, code=saved.mask.unedited.to(codes.device)).masked(saved.mask.weights)
    steps = {name: step.to(codes.device) for name, step in saved.steps.items()}
    return [replace(picture.at(State(codes[0], readings, anchors, record.edits)), steps=steps)]


def open_latents(
    path: Path, generator: Generator, other_models: Iterable[str] = ()
) -> tuple[Tensor, SavedLatent | None]:
    """The codes (N, rows, width), and the rest of the file if it is one of ours."""
    saved = read_saved_latent(path)
    if saved and not saved.record.signature.same_or_tuned(signature_of(generator)):
        made_with = f"the model {saved.record.model!r} of {saved.record.domain}"
        raise StyleFlowError(
            f"{path} was made with {made_with}, which has another generator. Open it with that one."
        )
    codes = read_latents(path, rows=generator.rows, width=generator.w_dim).to(generator.w_avg.device)
    if not saved and not generator.draws_distant_codes and _any_distant(codes, generator):
        choices = [*(f"--model {name}" for name in other_models), "--generator with its own checkpoint"]
        raise StyleFlowError(
            f"{path} was made for another generator, and this one would draw it as a smear. Use {' or '.join(choices)}."
        )
    return codes, saved


def _scene(parts: Parts, saved: SavedLatent) -> Scene | None:
    if saved.scene is None:
        return None
    (photo, subject, ws), stored = saved.scene, saved.reconstruction
    framed, reconstruction = parts.frames.cut(photo, subject).to(parts.device), None
    # A tuned generator draws another reconstruction.
    if (
        stored is not None
        and stored.shape == framed.shape
        and saved.record.signature.same_generator(parts.signature)
    ):
        reconstruction = stored.to(parts.device)
    return Scene(photo, subject, framed, ws.to(parts.device), parts.compositing, reconstruction)


def _any_distant(codes: Tensor, generator: Generator) -> bool:
    if max(map(LatentPrior.of(generator).distance, codes)) > FARTHEST:
        return True
    if not isinstance(generator, StagedGenerator):
        return False
    # With no demodulation, small departures in every row multiply up, and the features die out or explode.
    usual = generator.features(generator.broadcast(generator.w_avg[None])).norm()
    return any(
        not 1 / ENERGY_RATIO < generator.features(ws).norm() / usual < ENERGY_RATIO for ws in codes.split(1)
    )
