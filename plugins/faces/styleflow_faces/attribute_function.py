"""The default attribute function."""

from pathlib import Path

from torch import Tensor, nn

from styleflow_core.plugin import AttributeNetwork
from styleflow_faces.attributes import ATTRIBUTES
from styleflow_faces.light_network import LightNetwork

# The main network has Face API's ages, which are about nine years low at 52 and right at 25.
FAIR_AGE, LOST_YEARS = 25, 0.5


class FaceAttributes(nn.Module):
    """The core's attribute network, with a branch for light and a second opinion on age.

    The age network sees only the face, and makes much of a few wrinkles. The main one also sees hair and neck.
    """

    def __init__(self, weights: Path) -> None:
        super().__init__()
        self.main = AttributeNetwork.load(weights / "attributes.safetensors", ATTRIBUTES)
        self.age = AttributeNetwork.load(weights / "age.safetensors", ATTRIBUTES)
        self.light = LightNetwork.load(weights / "light.safetensors")

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        readings = self.main(pictures) | self.light(pictures)
        years = readings["age"] + LOST_YEARS * (readings["age"] - FAIR_AGE).relu()
        return readings | {"age": (years + self.age(pictures)["age"]) / 2}
