"""MobileNetV3-Large (Howard et al. 2019), with timm's names for its weights.

It is the default backbone, so every command needs it, and importing timm takes as long again as importing torch
(2.1 s after 2.0 s, on one Zen 3 core).
"""

from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.networks.convolutions import Depthwise

NAME = "mobilenetv3_large_100"

# For each stage after the first, its blocks as (kernel, expanded channels, output channels, squeezed channels).
_STAGES = (
    ((3, 64, 24, 0), (3, 72, 24, 0)),
    ((5, 72, 40, 24), (5, 120, 40, 32), (5, 120, 40, 32)),
    ((3, 240, 80, 0), (3, 200, 80, 0), (3, 184, 80, 0), (3, 184, 80, 0)),
    ((3, 480, 112, 120), (3, 672, 112, 168)),
    ((5, 672, 160, 168), (5, 960, 160, 240), (5, 960, 160, 240)),
)
_UNSTRIDED_STAGE = 3
_FIRST_HARDSWISH_STAGE = 2
_LAST_OF_SIZE = (0, 1, 2, 4, 6)


class MobileNetV3(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = _convolution(3, 16, 3, stride=2), nn.BatchNorm2d(16)
        first = {"conv_dw": Depthwise(16, 3), "bn1": nn.BatchNorm2d(16), "act": nn.ReLU()}
        stages = [
            [_Chain(first | {"conv_pw": _convolution(16, 16), "bn2": nn.BatchNorm2d(16)}, residual=True)]
        ]
        width = 16
        for index, blocks in enumerate(_STAGES):
            activation = nn.Hardswish if index >= _FIRST_HARDSWISH_STAGE else nn.ReLU
            stages.append([])
            for kernel, expanded, outputs, squeezed in blocks:
                stride = 2 if outputs != width and index != _UNSTRIDED_STAGE else 1
                layers = {
                    "conv_pw": _convolution(width, expanded),
                    "bn1": nn.BatchNorm2d(expanded),
                    "act1": activation(inplace=True),
                    "conv_dw": Depthwise(expanded, kernel, stride),
                    "bn2": nn.BatchNorm2d(expanded),
                    "act2": activation(inplace=True),
                    "se": _Excitation(expanded, squeezed) if squeezed else nn.Identity(),
                    "conv_pwl": _convolution(expanded, outputs),
                    "bn3": nn.BatchNorm2d(outputs),
                }
                stages[-1].append(_Chain(layers, residual=outputs == width))
                width = outputs
        last = {"conv": _convolution(width, 960), "bn1": nn.BatchNorm2d(960), "act": nn.Hardswish()}
        stages.append([_Chain(last, residual=False)])
        self.blocks = nn.Sequential(*(nn.Sequential(*stage) for stage in stages))

    def forward(self, x: Tensor) -> list[Tensor]:
        """The last feature map of each size."""
        x, maps = F.hardswish(self.bn1(self.conv_stem(x))), []
        for index, stage in enumerate(self.blocks):
            x = stage(x)
            if index in _LAST_OF_SIZE:
                maps.append(x)
        return maps


class _Chain(nn.ModuleDict):
    def __init__(self, layers: dict[str, nn.Module], *, residual: bool) -> None:
        super().__init__(layers)
        self.residual = residual

    def forward(self, x: Tensor) -> Tensor:
        y = x
        for layer in self.values():
            y = layer(y)
        return x + y if self.residual else y


class _Excitation(nn.Module):
    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce, self.conv_expand = (
            nn.Conv2d(channels, squeezed, 1),
            nn.Conv2d(squeezed, channels, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x * F.hardsigmoid(self.conv_expand(self.conv_reduce(x.mean((2, 3), keepdim=True)).relu()))


def _convolution(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
