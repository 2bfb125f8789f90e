"""Add an attribute to a model. docs/learning.md has the method and its limits."""

from collections.abc import Sequence
from os import fspath
from pathlib import Path

from styleflow_core.domain.add_ons import AddOn
from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.declaration import Domain
from styleflow_core.errors import StyleFlowError
from styleflow_core.models.loading import File, load_parts
from styleflow_core.training.learning.examples import Examples
from styleflow_core.training.learning.folders import LearntFolder
from styleflow_core.training.learning.lesson import Outcome, learn_add_on, require_new


def learn(
    attributes: str | Attribute | Sequence[str | Attribute],
    domain: str | Domain,
    output: File,
    *,
    yes: File | None = None,
    no: File | None = None,
    labels: File | None = None,
    model: File | None = None,
    aligned: bool = False,
    device: str | None = None,
    overwrite: bool = False,
) -> list[Outcome]:
    """Write a model folder with all of `model`'s attributes and the new ones, each given by name or declared.

    The examples are the pictures in the folders `yes` and `no`, or those that the CSV table `labels` lists.
    """
    asked = [attributes] if isinstance(attributes, str | Attribute) else list(attributes)
    base = load_parts(domain, model, device=device)
    require_new(base.domain, asked)
    if labels and asked and not (yes or no):
        examples = Examples.in_table(asked, Path(labels))
    elif yes and no and len(asked) == 1 and not labels:
        examples = Examples.in_folders(asked[0], Path(yes), Path(no))
    else:
        raise StyleFlowError("Give one name with both --yes and --no, or any names with --labels.")
    folder = LearntFolder.on_top_of(base.domain, None if model is None else fspath(model), Path(output))
    inputs = [*examples.files, *([Path(labels)] if labels else [])]
    folder.check(AddOn(attributes=tuple(examples.attributes)), inputs, overwrite=overwrite)
    return learn_add_on(base, examples, folder, aligned=aligned)
