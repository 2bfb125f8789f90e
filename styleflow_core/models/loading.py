"""From names and paths to a model."""

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path

from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.fetching import parse_source
from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.manifest import Manifest
from styleflow_core.domain.registry import installed
from styleflow_core.domain.sources import LocalFile, Source
from styleflow_core.models.attribute_functions import JoinedAttributeFunction
from styleflow_core.models.devices import choose_device
from styleflow_core.models.finding import find_model, with_presets
from styleflow_core.models.generators import load_domains_generator, suits
from styleflow_core.models.parts import Parts
from styleflow_core.networks.generators.generator import Generator

File = str | PathLike[str]


def load_parts(
    domain: str | Domain,
    model: File | None = None,
    labellers: Sequence[str] = (),
    device: str | None = None,
    **files: File | None,
) -> Parts:
    """`files` replace the manifest's entries of the same names."""
    declared, chosen = installed().get(domain) if isinstance(domain, str) else domain, choose_device(device)
    own: dict[str, Source | str] = {
        part: fspath(file) if part == "generator" and file in declared.generators else _source(file)
        for part, file in files.items()
        if file is not None
    }
    generator = None
    if "generator" in own and model is None:
        source = own["generator"]
        name = source.path.name if isinstance(source, LocalFile) else getattr(source, "filename", str(source))
        generator = load_domains_generator(declared, source, chosen)
        manifest = _suited_model(declared, generator) or Manifest(domain=declared.name, generator=source)
    else:
        name, manifest = find_model(declared, None if model is None else fspath(model))
    trim = None if "flow" in own else manifest.trim  # it corrects the model's own flow
    declared = with_presets(declared, manifest)
    return Parts(
        name,
        declared,
        manifest.model_copy(update={**own, "trim": trim}),
        chosen,
        JoinedAttributeFunction(declared, labellers, chosen, manifest.add_ons),
        generator,
        borrowed_encoder="generator" in own and "encoder" not in own,
    )


def _source(file: File) -> Source:
    source = parse_source(fspath(file))
    return LocalFile(path=Path(source.path).absolute()) if isinstance(source, LocalFile) else source


def _suited_model(domain: Domain, generator: Generator) -> Manifest | None:
    """The first of the domain's models whose layer map suits the generator."""
    for name, folder in domain.models.items():
        if folder.is_dir():  # or else it is declared, and about to be fitted
            manifest = find_model(domain, name)[1]
            if manifest.layer_map and suits(LayerMap.read(manifest.layer_map.path), generator):
                return manifest
    return None
