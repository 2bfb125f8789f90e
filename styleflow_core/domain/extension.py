"""What one plugin adds to another plugin's domain."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from styleflow_core.domain.add_ons import LearntModel
from styleflow_core.domain.declaration import INTERFACE_VERSION, Domain, names_of
from styleflow_core.domain.frozen import Frozen
from styleflow_core.errors import StyleFlowError


class Extension(Frozen):
    """Each field joins the `Domain`'s of the same name. The domain's own default model and function stay first."""

    domain: str
    interface: int = INTERFACE_VERSION
    learnt: tuple[Path, ...] = ()
    models: Mapping[str, Path] = {}
    attribute_functions: Mapping[str, Callable[[], Any]] = {}

    def check(self, domain: Domain) -> None:
        for folder in self.learnt:
            learnt = LearntModel.of_folder(folder)
            if learnt.domain != domain.name or learnt.base not in [*domain.models, *self.models]:
                raise StyleFlowError(
                    f"{folder} was not learnt on one of the models that {domain.name} has by name."
                )

    def applied_to(self, domain: Domain) -> Domain:
        return domain.model_copy(
            update={
                "learnt": (*domain.learnt, *self.learnt),
                "models": {**domain.models, **self.models},
                "attribute_functions": {**domain.attribute_functions, **self.attribute_functions},
            }
        )

    def clashes_with(self, other: "Domain | Extension") -> list[str]:
        """The names that both take. Two models may each have learnt an attribute of one name."""
        theirs = [(each.base, each.attributes) for each in map(LearntModel.of_folder, other.learnt)]
        clashes = [f"model {name!r}" for name in self.models if name in other.models]
        clashes += [
            f"labeller {name!r}" for name in self.attribute_functions if name in other.attribute_functions
        ]
        for learnt in map(LearntModel.of_folder, self.learnt):
            taken = [attribute for base, each in theirs if base == learnt.base for attribute in each]
            taken += other.attributes if isinstance(other, Domain) else ()
            shared = names_of(learnt.attributes) & names_of(taken)
            clashes += [f"attribute {name!r}" for name in sorted(shared)]
        return clashes
