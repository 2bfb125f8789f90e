"""Running `fit` on a folder that holds earlier work: what stays, and what other settings have made stale."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.documents import Document
from styleflow_core.domain.fetching import fetch
from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.manifest import MANIFEST, Manifest
from styleflow_core.domain.sources import LocalFile
from styleflow_core.errors import StyleFlowError, warn
from styleflow_core.flow.attribute_flow import AttributeFlow
from styleflow_core.models.loading import load_parts
from styleflow_core.models.parts import Parts
from styleflow_core.storage.outputs import check_output, protect_inputs
from styleflow_core.storage.tensors import holds
from styleflow_core.training import workers
from styleflow_core.training.dataset import DESCRIPTION, DatasetDescription

FIT_RECORD = "fit.json"
PREVIEW, FLOW, ENCODER = "preview.safetensors", "flow.safetensors", "encoder.safetensors"
DATASET, LAYERS = "dataset", "layers.json"
_IS_OURS: Mapping[str, Callable[[Path], bool]] = {
    PREVIEW: partial(holds, kind="preview"),
    DATASET: Path.is_dir,
    FLOW: partial(holds, kind="flow"),
    LAYERS: LayerMap.is_in,
    ENCODER: partial(holds, kind="encoder"),
}

Settings = Mapping[str, Any]


class FitRecord(Document):
    title = "record of a fit"

    steps: dict[str, dict[str, Any]]
    """By the file that the step writes. A step's settings include those of the steps that it builds on."""


def first_manifest(source: Parts, folder: Path, overwrite: bool) -> Manifest:
    """The folder's own, with all that was added to it since the last fit, or else a new one."""
    domain, given = source.domain, source.manifest
    check_output(folder / MANIFEST, Manifest.is_in, overwrite=overwrite)
    check_output(folder / FIT_RECORD, FitRecord.is_in, overwrite=overwrite)
    chosen: dict[str, Any] = {"generator": given.generator}
    if given.encoder and fetch(given.encoder).suffix != ".safetensors":  # ours is made anew
        chosen["encoder"] = given.encoder
    if not Manifest.is_in(folder / MANIFEST):
        return Manifest(
            domain=domain.name,
            description=f"fitted to {source.name}",
            redraws=given.redraws,
            prior_weight=given.prior_weight,
            **chosen,
        )
    earlier = load_parts(domain, folder, device=str(source.device))
    if not earlier.signature.same_generator(source.signature):
        raise StyleFlowError(f"{folder} holds a model of another generator. Choose another folder.")
    return Manifest.read(folder / MANIFEST).model_copy(update=chosen)


def without_stale(
    source: Parts, folder: Path, manifest: Manifest, steps: Mapping[str, Settings], overwrite: bool
) -> Manifest:
    """Removes what other settings made, from the folder and from the manifest, and records these settings."""
    recorded = FitRecord.read(folder / FIT_RECORD).steps if FitRecord.is_in(folder / FIT_RECORD) else {}
    found = _settings_found(source.domain, folder, steps[FLOW])
    stale = {}
    for name, settings in steps.items():
        if not (folder / name).exists():
            continue
        known = {**found.get(name, {}), **recorded.get(name, {})}
        if not _IS_OURS[name](folder / name):
            stale[name] = "was not made by `fit`"
        elif changed := [key for key, value in settings.items() if known.get(key, value) != value]:
            stale[name] = f"was made with other settings ({', '.join(changed)})"
    if stale and not overwrite:
        name, fault = next(iter(stale.items()))
        raise StyleFlowError(
            f"{folder / name} {fault}. Choose another folder, or give --overwrite to fit it again."
        )
    files = [file for name in stale for file in _files_of(folder / name)]
    given = source.manifest.flow if steps[FLOW]["--flow"] else None
    protect_inputs(files, [fetch(given)] if given else [])
    gone = {part: None for part, file in manifest if isinstance(file, LocalFile) and str(file.path) in stale}
    if manifest.trim and stale.keys() & {FLOW, LAYERS}:
        warn(
            f"The residual correction of {folder} no longer fits, and is left out. Run `styleflow train trim` again."
        )
        gone["trim"] = None
    manifest = manifest.model_copy(update=gone)
    workers.wait_for_all()
    if workers.rank() == 0:
        manifest.write(folder / MANIFEST)
        for file in files:
            file.unlink(missing_ok=True)
        FitRecord(steps=recorded | {name: dict(each) for name, each in steps.items() if each}).write(
            folder / FIT_RECORD
        )
    workers.wait_for_all()
    return manifest


def _settings_found(domain: Domain, folder: Path, flow: Settings) -> dict[str, Settings]:
    """What the files themselves tell of each step. Release 0.1 and `train` keep no record."""
    found: dict[str, Any] = {}
    if DatasetDescription.is_in(folder / DATASET / DESCRIPTION):
        data = DatasetDescription.read(folder / DATASET / DESCRIPTION)
        found = {"--labeller": data.labeller, "truncation": data.truncation, "--samples": data.samples}
    if flow["--flow"] and _IS_OURS[FLOW](folder / FLOW):
        found["--flow"] = AttributeFlow.load(folder / FLOW, domain).digest()
    return dict.fromkeys((DATASET, FLOW, LAYERS), found)


def _files_of(step: Path) -> list[Path]:
    """Of a data set, its shards and then its description."""
    if not step.is_dir():
        return [step]
    shards = [file for file in step.iterdir() if holds(file, "data set shard")]
    return [*shards, step / DESCRIPTION]
