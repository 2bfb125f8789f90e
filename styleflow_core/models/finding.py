"""Find a domain's model by name or folder."""

from pathlib import Path

from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.manifest import Manifest
from styleflow_core.errors import StyleFlowError, unknown


def find_model(domain: Domain, name: str | None) -> tuple[str, Manifest]:
    """The model's name and manifest. None is the default model."""
    if name is None:
        if not domain.models:
            raise StyleFlowError(
                f"{domain.name} ships no model. Make one with `styleflow fit`, then use --model."
            )
        name = next(iter(domain.models))
    folder = domain.models.get(name, Path(name))
    if name in domain.models and not folder.is_dir():
        raise StyleFlowError(f"Model {name!r} is not there yet. Make it with `styleflow fit -o {folder}`.")
    if not folder.is_dir():
        raise unknown("model", name, [*domain.models, "a folder from `styleflow fit`"])
    manifest = Manifest.of_folder(folder)
    if manifest.domain != domain.name:
        raise StyleFlowError(
            f"{folder} is a model for {manifest.domain}. Use it with --domain {manifest.domain}."
        )
    return name if name in domain.models else folder.resolve().name, manifest


def with_presets(domain: Domain, manifest: Manifest) -> Domain:
    attributes = tuple(
        attribute.model_copy(update={"presets": manifest.presets[attribute.name]})
        if attribute.name in manifest.presets
        else attribute
        for attribute in domain.attributes
    )
    return domain.model_copy(update={"attributes": attributes})
