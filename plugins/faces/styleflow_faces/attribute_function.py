"""The default attribute function."""

from pathlib import Path

from torch import Tensor, nn

from styleflow_core.plugin import AttributeNetwork
from styleflow_faces.attributes import ATTRIBUTES
from styleflow_faces.light_network import LightNetwork


class FaceAttributes(nn.Module):
    """The core's attribute network, with its rougher reading of light replaced by the light branch's."""

    def __init__(self, weights: Path) -> None:
        super().__init__()
        self.main = AttributeNetwork.load(weights / "attributes.safetensors", ATTRIBUTES)
        self.light = LightNetwork.load(weights / "light.safetensors")

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        return self.main(pictures) | self.light(pictures)
