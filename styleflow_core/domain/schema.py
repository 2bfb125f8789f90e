"""What each number of a reading meant when a file was written. Fitted files know attributes only by position."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from styleflow_core.domain.attributes import Attribute
from styleflow_core.errors import StyleFlowError


def schema_of(attributes: Iterable[Attribute]) -> dict[str, str]:
    return {attribute.name: attribute.layout for attribute in attributes}


def require_schema(path: Path, stored: Mapping[str, str], attributes: Iterable[Attribute]) -> None:
    """Attributes that only one side knows are not compared. Files of release 0.1 store none."""
    for name, layout in schema_of(attributes).items():
        if stored.get(name, layout) != layout:
            raise StyleFlowError(
                f"{path} was made when {name} was {stored[name]}, and it is now {layout}. "
                "Declare it as it was, or make the file again."
            )
