"""`styleflow domains`."""

import json
import sys
from typing import Any

from styleflow_core.cli.options import Json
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
        width = max(len(attribute.name) for attribute in domain.attributes)
        for attribute in domain.attributes:
            notes = [
                attribute.valid_values,
                attribute.description,
                *(f"also {name}" for name in attribute.aliases),
            ]
            print(f"  {attribute.name:{width}}  {'; '.join(filter(None, notes))}")
        print(
            f"  models: {', '.join(domain.models) or 'none'}; labellers: {', '.join(domain.attribute_functions)}"
        )


def _described(domain: Domain) -> dict[str, Any]:
    return {
        "name": domain.name,
        "description": domain.description,
        "attributes": [{"kind": a.kind, **a.model_dump(exclude={"thumbnail"})} for a in domain.attributes],
        "models": list(domain.models),
        "labellers": list(domain.attribute_functions),
    }
