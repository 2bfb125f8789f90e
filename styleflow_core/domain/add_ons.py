"""What `styleflow learn` writes: a folder that names a base model, and adds attributes to it.

The base model's files are never touched. Each add-on has its own reading head, flow and layer map.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_serializer, field_validator

from styleflow_core.domain.attributes import Attribute, Binary, Categorical, Continuous
from styleflow_core.domain.documents import Document
from styleflow_core.domain.frozen import Frozen
from styleflow_core.domain.sources import LocalFile

LEARNT = "learnt.json"
HEAD, FLOW, LAYERS, SHEET = "head.safetensors", "flow.safetensors", "layers.json", "trials.jpg"
KINDS = {kind.kind: kind for kind in (Binary, Continuous, Categorical)}


class AddOn(Frozen):
    """Attributes that were learnt together. Their flow is also conditioned on the domain's own attributes,
    and on those that the same folder had by then.
    """

    attributes: tuple[Attribute, ...] = Field(min_length=1)
    home: Path = Field(Path(), exclude=True)
    """The model's folder."""

    @property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    @property
    def folder(self) -> Path:
        return self.home / self.names[0]

    @property
    def files(self) -> list[Path]:
        return [self.folder / name for name in (HEAD, FLOW, LAYERS)]

    @field_validator("attributes", mode="before")
    @classmethod
    def _of_their_kinds(cls, given: Any) -> Any:
        return list(map(_of_its_kind, given)) if isinstance(given, list) else given

    @field_serializer("attributes")
    def _with_their_kinds(self, attributes: tuple[Attribute, ...]) -> list[dict[str, Any]]:
        return [{"kind": each.kind, **each.model_dump(exclude_defaults=True)} for each in attributes]


class LearntModel(Document):
    title = "learnt model"

    domain: str
    base: str | LocalFile
    """One of the domain's models by name, or a folder from `fit`."""
    add_ons: tuple[AddOn, ...] = Field(min_length=1)

    @classmethod
    def of_folder(cls, folder: Path) -> Self:
        """With its paths made absolute."""
        learnt, home = cls.read(folder / LEARNT), folder.resolve()
        base = (
            learnt.base
            if isinstance(learnt.base, str)
            else LocalFile(path=(home / learnt.base.path).resolve())
        )
        add_ons = tuple(add_on.model_copy(update={"home": home}) for add_on in learnt.add_ons)
        return learnt.model_copy(update={"base": base, "add_ons": add_ons})

    @property
    def attributes(self) -> list[Attribute]:
        return [attribute for add_on in self.add_ons for attribute in add_on.attributes]


def _of_its_kind(stored: Any) -> Attribute:
    if isinstance(stored, Attribute):
        return stored
    if not isinstance(stored, Mapping) or stored.get("kind") not in KINDS:
        raise ValueError(f"an attribute's kind must be one of {', '.join(KINDS)}")
    return KINDS[stored["kind"]].model_validate({key: stored[key] for key in stored if key != "kind"})
