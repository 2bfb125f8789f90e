"""What the checks examine: one model of a domain, with a few of its pictures."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from styleflow_core.api.model import Model
from styleflow_core.domain.declaration import Domain
from styleflow_core.networks.generators.generator import Generator

SEEDS = range(8)


@dataclass(frozen=True, eq=False)
class Specimen:
    load: Callable[..., Model]
    """Builds the model anew on each call."""

    @cached_property
    def model(self) -> Model:
        return self.load()

    @property
    def domain(self) -> Domain:
        return self.model.domain

    @property
    def generator(self) -> Generator:
        return self.model.parts.generator

    @property
    def codes(self) -> Tensor:
        return self.generator.broadcast(self.generator.draw(list(SEEDS), 0.7))

    @cached_property
    def drawing(self) -> Tensor:
        """The first code at full size."""
        return self.generator.synthesize(self.codes[:1]).clone()

    @cached_property
    def pictures(self) -> Tensor:
        """Every code as edits measure it, which is cheaper."""
        return self.model.parts.preview(self.codes)
