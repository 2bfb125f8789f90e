"""From names and paths to a model."""

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path

import torch

from styleflow_core.api.devices import choose_device
from styleflow_core.api.model import Model
from styleflow_core.api.parts import Parts
from styleflow_core.api.reader import AttributeReader
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.fetching import parse_source
from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.manifest import Manifest
from styleflow_core.domain.models import find_model, with_presets
from styleflow_core.domain.registry import installed
from styleflow_core.domain.sources import LocalFile, Source

File = str | PathLike[str]


def load(
    domain: str | Domain,
    model: File | None = None,
    *,
    generator: File | None = None,
    flow: File | None = None,
    encoder: File | None = None,
    labellers: Sequence[str] = (),
    device: str | None = None,
) -> Model:
    """A model of an installed domain: the default one, one by name, or a folder from `fit`.

    `generator`, `flow` and `encoder` replace the model's own, each with a path or `hf://owner/repository/file`.
    A generator can also be one of the domain's, by name. `labellers` names the attribute functions to prefer.
    """
    declared = installed().get(domain) if isinstance(domain, str) else domain
    chosen = choose_device(device)
    own: dict[str, Source | str] = {
        part: _source(file) for part, file in (("flow", flow), ("encoder", encoder)) if file is not None
    }
    if generator is not None:
        own["generator"] = fspath(generator) if generator in declared.generators else _source(generator)
    if generator is not None and model is None:
        name, parts = _around_generator(Parts(declared, Manifest(domain=declared.name, **own), chosen), own)  # type: ignore[arg-type]
    else:
        name, manifest = find_model(declared, None if model is None else fspath(model))
        parts = _with_own(declared, manifest, own, chosen)
    return Model(name, parts, AttributeReader(parts.domain, labellers, chosen))


def _source(file: File) -> Source:
    source = parse_source(fspath(file))
    return LocalFile(path=Path(source.path).absolute()) if isinstance(source, LocalFile) else source


def _with_own(
    domain: Domain, manifest: Manifest, own: dict[str, Source | str], device: torch.device
) -> Parts:
    trim = None if "flow" in own else manifest.trim  # it corrects the model's own flow
    replaced = manifest.model_copy(update={**own, "trim": trim})
    borrowed_encoder = "generator" in own and "encoder" not in own
    return Parts(with_presets(domain, manifest), replaced, device, borrowed_encoder)


def _around_generator(bare: Parts, own: dict[str, Source | str]) -> tuple[str, Parts]:
    """The first of the domain's models whose layer map suits the generator, or else the generator alone."""
    manifest = bare.manifest
    for name, folder in bare.domain.models.items():
        if not folder.is_dir():  # declared, and about to be fitted
            continue
        candidate = find_model(bare.domain, name)[1]
        if candidate.layer_map and bare.suits(LayerMap.read(candidate.layer_map.path)):
            manifest = candidate
            break
    parts = _with_own(bare.domain, manifest, own, bare.device)
    vars(parts)["generator"] = bare.generator  # loaded already
    source = own["generator"]
    name = source.path.name if isinstance(source, LocalFile) else getattr(source, "filename", str(source))
    return name, parts
