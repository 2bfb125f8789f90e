"""Read a model's added attributes, but only for the pictures of which they are asked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import torch
from torch import Tensor

from styleflow_core.domain.add_ons import HEAD, AddOn
from styleflow_core.domain.attributes import Reading
from styleflow_core.networks.reading_head import ReadingHead, feature_grid
from styleflow_core.projection.perceptual import Perceptual


class ReadingsOnDemand(dict[str, Reading]):
    """Holds the domain's own attributes. An added one is read when it is looked up, and is never listed."""

    def __init__(self, own: Mapping[str, Reading], added: Callable[[], Mapping[str, Reading]]) -> None:
        super().__init__(own)
        self._added = cache(added)

    def __missing__(self, name: str) -> Reading:
        return self._added()[name]


@dataclass(frozen=True, eq=False)
class AddedAttributeFunction:
    """Every head reads the same features: those that projection compares pictures by."""

    add_ons: Sequence[AddOn]
    device: torch.device

    @cached_property
    def network(self) -> Perceptual:
        return Perceptual().to(self.device)

    @cached_property
    def heads(self) -> list[ReadingHead]:
        return [
            ReadingHead.load(each.folder / HEAD, each.attributes).to(self.device) for each in self.add_ons
        ]

    @torch.no_grad()
    def features(self, pictures: Tensor) -> Tensor:
        return feature_grid(self.network, pictures.to(self.device))

    def __call__(self, pictures: Tensor) -> dict[str, Tensor]:
        features = self.features(pictures)
        return {name: values for head in self.heads for name, values in head(features).items()}

    def beside(self, own: Mapping[str, Reading], picture: Tensor) -> dict[str, Reading]:
        """One picture's readings."""
        if not self.add_ons:
            return dict(own)
        return ReadingsOnDemand(own, lambda: {name: each[0].tolist() for name, each in self(picture).items()})
