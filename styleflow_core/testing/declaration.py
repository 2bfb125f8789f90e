"""Checks of what a plugin declares."""

import os
import subprocess
import sys
from inspect import Parameter, signature

from PIL.Image import Image

from styleflow_core.api.model import Model
from styleflow_core.api.picture import Picture
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.registry import installed
from styleflow_core.testing.check import Skip, require

_DECLARE = """
import sys
from pkgutil import resolve_name
from styleflow_core.domain.registry import declared_by
declared_by(resolve_name(sys.argv[1]))
print("torch" in sys.modules)
"""


def imports_no_torch(domain: Domain) -> None:
    """In a new process, since this one has torch already."""
    if (entry := installed().origins.get(domain.name)) is None:
        raise Skip("the domain is not installed as a plugin")
    answer = subprocess.run(
        [sys.executable, "-c", _DECLARE, entry.value],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )
    require(answer.returncode == 0, f"{entry.value} does not load alone: {answer.stderr[-300:]}")
    require(
        answer.stdout.endswith("False\n"),
        f"{entry.value} imports torch to declare itself, which slows every command. "
        "Import what needs torch inside the functions that the Domain is given.",
    )


def names_can_be_typed(domain: Domain) -> None:
    options = {
        name
        for method in (Picture.edit, Model.sample)
        for name, parameter in signature(method).parameters.items()
        if parameter.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    }
    for attribute in domain.attributes:
        require(
            attribute.name not in options,
            f"{attribute.name!r} is an option of edit() or sample() too. Rename the attribute.",
        )
        distinct = {word.lower() for word in attribute.words}
        require(len(distinct) == len(attribute.words), f"Two choices of {attribute.name} share a name.")
        for word in attribute.aliases:
            require(word == word.strip().lower(), f"Write {word!r} of {attribute.name} in lower case.")


def values_are_valid(domain: Domain) -> None:
    for implication in domain.implications:
        for name, value in implication.then.items():
            domain.attribute(name).target(value, [0.0] * domain.attribute(name).width)
    for name in domain.authors_order:
        domain.attribute(name)
    for attribute in domain.attributes:
        for drawn in attribute.thumbnails([0.0] * attribute.width).values():
            require(isinstance(drawn, Image), f"The thumbnail of {attribute.name} must be a PIL image.")


CHECKS = (imports_no_torch, names_can_be_typed, values_are_valid)
