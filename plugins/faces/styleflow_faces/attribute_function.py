"""The default attribute function."""

from pathlib import Path

from torch import Tensor, nn

from styleflow_core.plugin import AttributeNetwork
from styleflow_faces.attributes import ATTRIBUTES
from styleflow_faces.light_network import LightNetwork

AGE_CROP = 0.175, 0.28, 0.825, 0.93
"""Left, top, right and bottom of the frame: the tight crop on which the age network was trained."""


class FaceAttributes(nn.Module):
    """The core's attribute network, with its rougher readings of age and light replaced by their own networks'."""

    def __init__(self, weights: Path) -> None:
        super().__init__()
        self.main = AttributeNetwork.load(weights / "attributes.safetensors", ATTRIBUTES)
        self.age = AttributeNetwork.load(weights / "age.safetensors", ATTRIBUTES)
        self.light = LightNetwork.load(weights / "light.safetensors")

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        return self.main(pictures) | self.age(age_crop(pictures)) | self.light(pictures)


def age_crop(pictures: Tensor) -> Tensor:
    height, width = pictures.shape[2:]
    left, top, right, bottom = (round(a * b) for a, b in zip(AGE_CROP, (width, height) * 2, strict=True))
    return pictures[..., top:bottom, left:right]
