"""Find a domain's model by name or folder."""

from pathlib import Path

from styleflow_core.domain.add_ons import LEARNT, LearntModel
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.manifest import Manifest
from styleflow_core.errors import StyleFlowError, unknown


def find_model(domain: Domain, name: str | None) -> tuple[str, Manifest]:
    """The model's name and manifest. None is the default model."""
    name, folder = find_folder(domain, name)
    if not (folder / LEARNT).exists():
        return name, _fitted(domain, folder, name if domain.models.get(name) == folder else None)
    learnt = LearntModel.of_folder(folder)
    _require_domain(folder, learnt.domain, domain)
    base_name = learnt.base if isinstance(learnt.base, str) else None
    base = domain.models.get(learnt.base) if isinstance(learnt.base, str) else learnt.base.path
    if base is None or not base.is_dir():
        raise StyleFlowError(
            f"{folder} adds to the model {base_name or base}, which is not there. "
            f"Put it back, or correct 'base' in {LEARNT}."
        )
    manifest, own = _fitted(domain, base, base_name), {attribute.name for attribute in learnt.attributes}
    if taken := own & {attribute.name for attribute in domain.attributes}:
        raise StyleFlowError(
            f"{folder} adds {', '.join(sorted(taken))}, which {domain.name} has itself. Learn it under another name."
        )
    # A user's own attribute keeps its meaning when a plugin later adds one of the same name.
    inherited = [add_on for add_on in manifest.add_ons if own.isdisjoint(add_on.names)]
    description = f"{base_name or base.name} with {', '.join(a.name for a in learnt.attributes)}"
    return name, manifest.model_copy(
        update={"add_ons": (*inherited, *learnt.add_ons), "description": description}
    )


def find_folder(domain: Domain, name: str | None) -> tuple[str, Path]:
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
        raise unknown("model", name, [*domain.models, "a folder from `styleflow fit` or `learn`"])
    return name if name in domain.models else folder.resolve().name, folder


def with_presets(domain: Domain, manifest: Manifest) -> Domain:
    """The domain as that model has it: with its presets, and its added attributes."""
    attributes = tuple(
        attribute.model_copy(update={"presets": manifest.presets[attribute.name]})
        if attribute.name in manifest.presets
        else attribute
        for attribute in domain.attributes
    )
    return domain.model_copy(update={"attributes": attributes}).with_added(manifest.add_ons)


def _fitted(domain: Domain, folder: Path, name: str | None) -> Manifest:
    manifest = Manifest.of_folder(folder)
    _require_domain(folder, manifest.domain, domain)
    return manifest.model_copy(update={"add_ons": domain.add_ons_of(name)})


def _require_domain(folder: Path, made_for: str, domain: Domain) -> None:
    if made_for != domain.name:
        raise StyleFlowError(f"{folder} is a model for {made_for}. Use it with --domain {made_for}.")
