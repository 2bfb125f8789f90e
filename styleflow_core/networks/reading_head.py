"""Read attributes with one linear layer on a frozen network's features."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.schema import require_schema, schema_of
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.coding import coding_for
from styleflow_core.networks.resizing import resize
from styleflow_core.storage.tensors import load_tensors, save_tensors

KIND = "reading head"
SIDE = 224
GRID = 14


def feature_grid(network: Callable[[Tensor], Sequence[Tensor]], pictures: Tensor) -> Tensor:
    """All of a network's maps, as (N, channels, GRID²)."""
    height, width = pictures.shape[2:]
    scale = SIDE / math.sqrt(height * width)
    maps = network(resize(pictures, (round(scale * height), round(scale * width))).clamp(-1, 1))
    return torch.cat([F.adaptive_avg_pool2d(each, GRID) for each in maps], 1).flatten(2)


class ReadingHead(nn.Module):
    weights: Tensor
    """(codes, channels, GRID²)."""
    centre: Tensor
    """The mean features, which are taken off first so that half precision is enough."""
    offsets: Tensor

    def __init__(
        self, attributes: Sequence[Attribute], weights: Tensor, centre: Tensor, offsets: Tensor
    ) -> None:
        super().__init__()
        self.attributes = tuple(attributes)
        self.codings = {attribute.name: coding_for(attribute) for attribute in attributes}
        for name, tensor in (("weights", weights), ("centre", centre), ("offsets", offsets)):
            self.register_buffer(name, tensor)

    def codes(self, features: Tensor) -> dict[str, Tensor]:
        joined = F.linear((features - self.centre).flatten(1), self.weights.flatten(1), self.offsets)
        parts = joined.split([coding.width for coding in self.codings.values()], 1)
        return dict(zip(self.codings, parts, strict=True))

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        return {name: self.codings[name].decode(code) for name, code in self.codes(features).items()}

    def save(self, path: Path) -> None:
        # A number in the user's own unit can be too large or small for half precision.
        scales = self.weights.abs().amax((1, 2)).clamp_min(1e-30)
        tensors = {"weights": self.weights / scales[:, None, None], "scales": scales}
        tensors |= {"centre": self.centre, "offsets": self.offsets}
        save_tensors(path, KIND, tensors, {"schema": schema_of(self.attributes)}, half=True)

    @classmethod
    def load(cls, path: Path, attributes: Sequence[Attribute]) -> Self:
        tensors, details = load_tensors(path, KIND)
        if list(details["schema"]) != [attribute.name for attribute in attributes]:
            raise StyleFlowError(
                f"{path} reads {', '.join(details['schema'])}, so it belongs to another add-on."
            )
        require_schema(path, details["schema"], attributes)
        weights = tensors["weights"] * tensors["scales"][:, None, None]
        return cls(attributes, weights, tensors["centre"], tensors["offsets"])
