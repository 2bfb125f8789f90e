"""A domain: everything that a plugin tells the core."""

import math
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from styleflow_core.domain.add_ons import AddOn, LearntModel
from styleflow_core.domain.attributes import Attribute, Reading, Value
from styleflow_core.domain.effects import Role
from styleflow_core.domain.frozen import Frozen
from styleflow_core.domain.sources import Source
from styleflow_core.errors import StyleFlowError, unknown

INTERFACE_VERSION = 1


def names_of(attributes: Iterable[Attribute]) -> set[str]:
    """With their aliases."""
    return {name for attribute in attributes for name in (attribute.name, *attribute.aliases)}


class Implication(Frozen):
    """Asking for a value of `when` also asks for the values in `then`.

    A number must lie between `above` and `below`, and a choice must be `among` those named.
    Edits hold other attributes in place; this names the combinations where that would make no sense.
    """

    when: str
    above: float = -math.inf
    below: float = math.inf
    among: tuple[str, ...] = ()
    then: Mapping[str, Value]
    hint: bool = False
    """It is for edits alone, and gives way to an earlier edit and to any other rule that holds for the picture."""

    def holds_for(self, value: Value) -> bool:
        if isinstance(value, float | int):
            return self.above < value < self.below
        return not self.among or value in self.among

    def check(self, attribute: Attribute) -> None:
        if attribute.width > 1 and (self.above, self.below) != (-math.inf, math.inf):
            raise ValueError(
                f"{self.when} is not one number, so it has no above or below; name choices with among"
            )
        # An edit's goal is one of these words only if a reading shows as one.
        choices = attribute.words if isinstance(attribute.value([0.0] * attribute.width), str) else ()
        if strangers := set(self.among) - set(choices):
            raise ValueError(f"{', '.join(sorted(strangers))} is not a choice of {self.when}")


class Padding(Frozen):
    """How the generator's training pictures were filled where a frame left its photo, in shares of its side."""

    blur: float = Field(gt=0)
    """Of the mirror image that lies there."""
    fade: float = Field(gt=0)
    """The least depth over which that fades to the photo's median colour."""


class Domain(Frozen):
    """Whatever needs torch or weights is given as a function without arguments, called on first use."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_-]*$")
    description: str = ""
    subject: str = "subject"
    """What messages call the thing that the framer finds."""
    interface: int = INTERFACE_VERSION
    attributes: tuple[Attribute, ...] = Field(min_length=1)
    implications: tuple[Implication, ...] = ()
    mirror_symmetric: bool = False
    """Whether a mirror image belongs to the domain too, with its attributes as `Attribute.mirrored` gives them."""
    attribute_functions: Mapping[str, Callable[[], Any]] = Field(min_length=1)
    """Makers of `AttributeFunction`s. The first is the default, and must read every attribute."""
    models: Mapping[str, Path] = {}
    """Model folders by name. The first is the default."""
    learnt: tuple[Path, ...] = ()
    """Folders from `styleflow learn`. Their attributes join the model that they were learnt on."""
    added: tuple[Attribute, ...] = ()
    """The learnt attributes of the model in use, which the core fills in. Training knows only `attributes`."""
    generators: Mapping[str, Callable[[], Any]] = {}
    """Makers of `Generator`s that are not checkpoints, for manifests to name."""
    letterboxes: Mapping[tuple[int, int], int] = {}
    """Checkpoints of such a height and width draw between black bars. The value is the height that is kept."""
    authors_order: tuple[str, ...] = ()
    """The attributes in the order of the StyleFlow authors' flows and training arrays, if there are any."""
    authors_arrays: Mapping[tuple[str, ...], int] = {}
    """The files of those arrays, in that order: the names that each may have, and its number of columns."""
    framer: Callable[[], Any] | None = None
    padding: Padding | None = None
    projector: Callable[[Any], Any] | None = None
    """Makes a `Projector` for a given `Generator`."""
    segmenter: Callable[[], Any] | None = None
    regions: Mapping[str, Role] = {"subject": "subject", "background": "scenery"}
    """What the segmenter tells apart. Without one, the model's matte, or else the frame, is the subject."""
    compositor: Callable[[], Any] | None = None
    identity: Callable[[], Any] | None = None
    evaluation_edits: Mapping[str, tuple[str, ...]] = {}
    """What `styleflow evaluate` scores: under each title, changes to one attribute, as `--set` takes them. Each
    picture gets one that is a large change for it. The default is each attribute once."""
    photo_edits: Mapping[str, tuple[str, ...]] = {}
    """The same for `evaluate --photos`. The default is `evaluation_edits`."""
    downloads: tuple[Source, ...] = ()
    """What those functions fetch, so that `styleflow models fetch` can get it in advance."""

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        names = [name for attribute in self.attributes for name in (attribute.name, *attribute.aliases)]
        if len(set(names)) < len(names):
            raise ValueError("two attributes share a name")
        declared = {attribute.name for attribute in self.attributes}
        for implication in self.implications:
            if undeclared := {implication.when, *implication.then} - declared:
                raise ValueError(
                    f"an implication names {', '.join(sorted(undeclared))}, which is not declared"
                )
            implication.check(self.attribute(implication.when))
        for attribute in self.attributes:
            if attribute.effect and (undeclared := attribute.effect.regions - set(self.regions)):
                raise ValueError(
                    f"{attribute.name} names {', '.join(sorted(undeclared))}, which is no region"
                )
        return self

    @property
    def all_attributes(self) -> tuple[Attribute, ...]:
        return *self.attributes, *self.added

    def add_ons_of(self, model: str | None) -> tuple[AddOn, ...]:
        learnt = map(LearntModel.of_folder, self.learnt)
        return tuple(add_on for each in learnt if each.base == model for add_on in each.add_ons)

    def with_added(self, add_ons: Iterable[AddOn]) -> Self:
        """An effect that was measured on other regions than the domain now has gives way to the default."""
        added = tuple(
            attribute
            if not attribute.effect or attribute.effect.regions <= set(self.regions)
            else attribute.model_copy(update={"effect": None})
            for add_on in add_ons
            for attribute in add_on.attributes
        )
        return self.model_copy(update={"added": added})

    def values(self, readings: Mapping[str, Reading]) -> dict[str, Value]:
        """A picture's readings as users see them."""
        return {each.name: each.value(readings[each.name]) for each in self.all_attributes}

    def authors_attributes(self, path: Path) -> list[Attribute]:
        if not self.authors_order:
            raise StyleFlowError(
                f"{path} is in the StyleFlow authors' format, which {self.name} does not have."
            )
        return [self.attribute(name) for name in self.authors_order]

    def attribute(self, name: str) -> Attribute:
        for attribute in self.all_attributes:
            if name.strip().lower() in (attribute.name, *attribute.aliases):
                return attribute
        raise unknown("attribute", name, (attribute.name for attribute in self.all_attributes))
