"""ResNet-18 (He et al. 2016), with timm's and torchvision's names for its weights.

Every photo is projected with it, and those two are slow to import, as `mobilenet` says.
"""

from torch import Tensor, nn
from torch.nn import functional as F

NAME = "resnet18"
_WIDTHS = (64, 64, 128, 256, 512)
STAGES = len(_WIDTHS)


class ResNet18(nn.Module):
    def __init__(self, stages: int = STAGES) -> None:
        """`stages` counts the stem."""
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, _WIDTHS[0], 7, 2, 3, bias=False), nn.BatchNorm2d(_WIDTHS[0])
        self.layers = [
            nn.Sequential(_Block(_WIDTHS[index - 1], _WIDTHS[index]), _Block(_WIDTHS[index], _WIDTHS[index]))
            for index in range(1, stages)
        ]
        for index, layer in enumerate(self.layers, 1):
            self.add_module(f"layer{index}", layer)

    def forward(self, x: Tensor) -> list[Tensor]:
        """The last feature map of each size."""
        maps = [self.bn1(self.conv1(x)).relu_()]
        for index, layer in enumerate(self.layers):
            maps.append(layer(maps[-1] if index else F.max_pool2d(maps[-1], 3, 2, 1)))
        return maps


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        shortcut = nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential(*(shortcut if stride > 1 else ()))

    def forward(self, x: Tensor) -> Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())) + self.downsample(x)).relu_()
