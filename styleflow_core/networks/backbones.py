"""Image backbones by their timm names."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from styleflow_core.domain.fetching import fetch
from styleflow_core.domain.sources import HubFile
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks import mobilenet, resnet

# ImageNet's, for pictures in −1…1.
MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1) * 2 - 1
DEVIATION = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1) * 2


class Backbone(nn.Module):
    """Pictures in −1…1 to feature maps, from fine to coarse."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body
        self.register_buffer("mean", MEAN.clone())
        self.register_buffer("deviation", DEVIATION.clone())

    def forward(self, pictures: Tensor) -> list[Tensor]:
        return self.body((pictures - self.mean) / self.deviation)


def build_backbone(
    name: str, size: tuple[int, int], *, pretrained: bool = False, stages: int | None = None
) -> Backbone:
    if name.partition(".")[0] == mobilenet.NAME and not (pretrained or stages):
        return Backbone(mobilenet.MobileNetV3())
    if name.partition(".")[0] == resnet.NAME and pretrained:
        body, weights = resnet.ResNet18(stages or resnet.STAGES), _weights(name)
        body.load_state_dict({key: weights[key] for key in body.state_dict()})
        return Backbone(body)
    import timm  # slow to import

    if not timm.is_model(name):
        raise StyleFlowError(f"Unknown backbone {name!r}. Use a name from timm, such as resnet18.a1_in1k.")
    options: dict[str, object] = {"img_size": size} if name.startswith("vit_") else {}
    if stages:
        options["out_indices"] = tuple(range(stages))
    if pretrained:
        options["pretrained_cfg_overlay"] = {"state_dict": _weights(name)}
    return Backbone(timm.create_model(name, pretrained, features_only=True, **options))  # type: ignore[arg-type]


def _weights(name: str) -> dict[str, Tensor]:
    return load_file(fetch(HubFile(repository=f"timm/{name}")))
