"""`styleflow domains`."""

import json
import sys
from typing import Any

from styleflow_core.cli.options import Json
from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.registry import installed


def domains(as_json: Json = False) -> None:
    """List the installed domains, with their attributes and models."""
    registry = installed()
    for problem in registry.problems.values():
        print("warning:", problem, file=sys.stderr)
    if as_json:
        print(json.dumps([_described(domain) for domain in registry.domains.values()]))
        return
    if not registry.domains:
        print("No domain is installed. Install a plugin beside styleflow-core.")
    for domain in registry.domains.values():
        print(f"{domain.name}: {domain.description}")
        attributes = _attributes(domain)
        width = max(len(attribute.name) for attribute, _ in attributes)
        for attribute, model in attributes:
            notes = [
                attribute.valid_values,
                attribute.description,
                *(f"also {name}" for name in attribute.aliases),
                model and f"in the model {model}",
            ]
            print(f"  {attribute.name:{width}}  {'; '.join(filter(None, notes))}")
        print(
            f"  models: {', '.join(domain.models) or 'none'}; labellers: {', '.join(domain.attribute_functions)}"
        )


def _attributes(domain: Domain) -> list[tuple[Attribute, str | None]]:
    """Each learnt one comes with the model that has it."""
    listed: list[tuple[Attribute, str | None]] = [(attribute, None) for attribute in domain.attributes]
    for model in domain.models:
        listed += [(each, model) for add_on in domain.add_ons_of(model) for each in add_on.attributes]
    return listed


def _described(domain: Domain) -> dict[str, Any]:
    return {
        "name": domain.name,
        "description": domain.description,
        "attributes": [
            {"kind": attribute.kind, **attribute.model_dump(exclude={"thumbnail"}), "model": model}
            for attribute, model in _attributes(domain)
        ],
        "models": list(domain.models),
        "labellers": list(domain.attribute_functions),
    }
