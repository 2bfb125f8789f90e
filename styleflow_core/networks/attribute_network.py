"""A pretrained backbone with one head for all of a domain's attributes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.frozen import Frozen
from styleflow_core.domain.manifest import EVERYWHERE, Box
from styleflow_core.domain.schema import require_schema, schema_of
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.backbones import build_backbone
from styleflow_core.networks.coding import coding_for
from styleflow_core.networks.randomness import dropout
from styleflow_core.networks.resizing import resize
from styleflow_core.storage.tensors import load_tensors, save_tensors

KIND = "attribute network"


class NetworkSettings(Frozen):
    backbone: str
    """An architecture that timm knows, with the tag of its pretrained weights after a dot."""
    picture_size: tuple[int, int]
    """Height and width of the training pictures. Sharper pictures are brought down to it first."""
    input_size: tuple[int, int]
    """What the backbone sees. Pretrained backbones do better on small pictures when these are enlarged."""
    mirror: bool = False
    """Train on mirror images too, and read each picture both ways round."""
    crop: Box = EVERYWHERE
    """The part of the frame that the training pictures show."""


class AttributeNetwork(nn.Module):
    """An `AttributeFunction`."""

    centre: Tensor
    spread: Tensor

    def __init__(self, attributes: Sequence[Attribute], settings: NetworkSettings) -> None:
        super().__init__()
        self.attributes, self.settings = tuple(attributes), settings
        self.codings = {attribute.name: coding_for(attribute) for attribute in attributes}
        outputs = sum(coding.width for coding in self.codings.values())
        self.backbone = build_backbone(settings.backbone, settings.input_size).eval()
        with torch.no_grad():
            _, channels, height, width = self.features(torch.zeros(1, 3, *settings.picture_size)).shape
        self.head = _Head(channels, height * width, outputs)
        self.register_buffer("centre", torch.zeros(outputs))
        self.register_buffer("spread", torch.ones(outputs))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def features(self, pictures: Tensor) -> Tensor:
        small = resize(pictures, self.settings.picture_size).clamp(-1, 1)
        enlarged = resize(small, self.settings.input_size)
        return self.backbone(enlarged.contiguous(memory_format=torch.channels_last))[-1]

    def codes(self, features: Tensor) -> dict[str, Tensor]:
        return self.by_name(self.centre + self.spread * self.head(features))

    def by_name(self, joined: Tensor) -> dict[str, Tensor]:
        parts = joined.split([coding.width for coding in self.codings.values()], -1)
        return dict(zip(self.codings, parts, strict=True))

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        sides = (pictures.shape[3], pictures.shape[2]) * 2
        left, top, right, bottom = (
            round(share * side) for share, side in zip(self.settings.crop, sides, strict=True)
        )
        return self.read_cropped(pictures[..., top:bottom, left:right])

    def read_cropped(self, pictures: Tensor) -> dict[str, Tensor]:
        small = resize(pictures, self.settings.picture_size)
        codes = self.codes(
            self.features(torch.cat([small, small.flip(3)]) if self.settings.mirror else small)
        )
        if self.settings.mirror:
            for attribute in self.attributes:
                straight, flipped = codes[attribute.name].chunk(2)
                codes[attribute.name] = (straight + self._unmirrored(attribute, flipped)) / 2
        return {name: self.codings[name].decode(code) for name, code in codes.items()}

    def _unmirrored(self, attribute: Attribute, code: Tensor) -> Tensor:
        coding = self.codings[attribute.name]
        columns: Any = coding.decode(code).unbind(1)  # tensors in place of numbers keep the gradient
        mirrored: Any = attribute.mirrored(columns)
        return code if mirrored is columns else coding.encode(torch.stack(mirrored, 1))

    def save(self, path: Path) -> None:
        details = {
            "settings": self.settings.model_dump(),
            "attributes": list(self.codings),
            "schema": schema_of(self.attributes),
        }
        save_tensors(path, KIND, self.state_dict(), details, half=True)

    @classmethod
    def load(cls, path: Path, attributes: Sequence[Attribute]) -> Self:
        tensors, details = load_tensors(path, KIND)
        declared = {attribute.name: attribute for attribute in attributes}
        if strangers := [name for name in details["attributes"] if name not in declared]:
            raise StyleFlowError(f"{path} reads {', '.join(strangers)}, so it belongs to another domain.")
        require_schema(path, details.get("schema", {}), attributes)
        network = cls(
            [declared[name] for name in details["attributes"]], NetworkSettings(**details["settings"])
        )
        network.load_state_dict(tensors)
        return network.eval().requires_grad_(False)


class _Head(nn.Module):
    """Reads the mean feature, and a narrow map that keeps position: pose and light depend on where."""

    def __init__(self, channels: int, positions: int, outputs: int) -> None:
        super().__init__()
        narrow = max(8, 1024 // positions)
        self.norm = nn.BatchNorm2d(channels)
        self.narrow = nn.Conv2d(channels, narrow, 1)
        self.out = nn.Linear(channels + narrow * positions, outputs)
        nn.init.zeros_(self.out.weight)

    def forward(self, features: Tensor) -> Tensor:
        features = self.norm(features)
        joined = torch.cat([features.mean((2, 3)), F.silu(self.narrow(features)).flatten(1)], 1)
        return self.out(dropout(joined, 0.15, self.training))
