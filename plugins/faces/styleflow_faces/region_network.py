"""The segmenter's network: MobileNetV3 under a light decoder."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.plugin import SavedNetwork, build_backbone, quick_precision
from styleflow_faces.regions import CLASSES

BACKBONE = "mobilenetv3_large_100.ra_in1k"
SIDE = 256
CHANNELS = (16, 24, 40, 112, 960)  # of the backbone's maps
WIDTHS = (16, 32, 48, 96, 96)  # of the decoder's, at the same sizes


class RegionNetwork(SavedNetwork):
    """Pictures (N, 3, 256, 256) to logits (N, classes, 128, 128). The subject is the person in the middle."""

    KIND, DETAILS = "face segmenter", {"classes": CLASSES}

    def __init__(self) -> None:
        super().__init__()
        self.backbone = build_backbone(BACKBONE, (SIDE, SIDE))
        self.sides = nn.ModuleList(map(layer, CHANNELS, WIDTHS))
        self.place = nn.Parameter(torch.zeros(1, WIDTHS[-1], SIDE // 32, SIDE // 32))
        self.overall = nn.Conv2d(CHANNELS[-1], WIDTHS[-1], 1)
        self.mixers = nn.ModuleList(layer(wide, narrow, 3) for narrow, wide in pairwise(WIDTHS))
        self.out = nn.Conv2d(WIDTHS[0], len(CLASSES), 3, padding=1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, pictures: Tensor) -> Tensor:
        maps = self.backbone(pictures.contiguous(memory_format=torch.channels_last))
        x = self.sides[-1](maps[-1])
        x = x + self.place.to(x.dtype) + self.overall(maps[-1].mean((2, 3), keepdim=True))
        for level in reversed(range(len(self.mixers))):
            x = F.interpolate(self.mixers[level](x), scale_factor=2, mode="bilinear")
            x = x + self.sides[level](maps[level])
        return self.out(x)

    def shares_of(self, pictures: Tensor) -> Tensor:
        with quick_precision(pictures.device):
            return self(pictures).float().softmax(1)


def layer(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
