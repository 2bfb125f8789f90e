"""The segmenter's own network: DINOv2's patches say what is where, and the pixels say where its edges are."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_cars.paint_colour import colour_evidence
from styleflow_cars.regions import CLASSES
from styleflow_core.plugin import Dino, SavedNetwork

PAINT = CLASSES.index("paint")
GRID = 22, 32  # of patches over the car
PIXELS = 8  # along the side of a patch
WIDTHS = (16, 32, 32, 96)  # at that size, and at each half of it down to the patches


class RegionNetwork(SavedNetwork):
    """The subject is the car that fills the picture."""

    KIND, DETAILS = "car segmenter", {"classes": CLASSES}

    def __init__(self) -> None:
        super().__init__()
        deepest = WIDTHS[-1]
        self.reader = nn.Sequential(nn.Dropout2d(0.1), nn.Conv2d(Dino.CHANNELS, deepest, 1))
        self.place = nn.Conv2d(3, deepest, 1)
        self.overall = nn.Conv2d(deepest, deepest, 1)
        self.context = nn.Sequential(_layer(deepest, deepest), _layer(deepest, deepest))
        self.rough = nn.Conv2d(deepest, len(CLASSES), 1)
        self.down = nn.ModuleList(
            [_layer(4, WIDTHS[0]), *(_layer(fine, coarse, 2) for fine, coarse in pairwise(WIDTHS))]
        )
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(WIDTHS))
        self.up = nn.ModuleList(_layer(width, width) for width in WIDTHS[:-1])
        self.out = nn.Conv2d(WIDTHS[0], len(CLASSES), 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, features: Tensor, pictures: Tensor) -> Tensor:
        """Logits for each pixel of `pictures`, which have `PIXELS` to a patch."""
        meanings, rough = self.read_patches(features)
        return self.outline(meanings, with_evidence(pictures, rough))

    def read_patches(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """What each patch means, and its logits."""
        x = self.reader(features) + self.place(_places(*features.shape[2:]))
        x = (x + self.context(x + self.overall(x.relu().mean((2, 3), keepdim=True)))).relu()
        return x, self.rough(x)

    def outline(self, meanings: Tensor, pixels: Tensor) -> Tensor:
        """This works on any part of a picture."""
        maps = [pixels.contiguous(memory_format=torch.channels_last)]
        for layer in self.down:
            maps.append(layer(maps[-1]))
        x = meanings + maps.pop()
        for level in reversed(range(len(self.up))):
            x = F.interpolate(self.narrow[level](x), scale_factor=2, mode="bilinear")
            x = x + self.up[level](x + maps.pop())
        return self.out(x)


@torch.no_grad()
def with_evidence(pictures: Tensor, rough: Tensor) -> Tensor:
    paint = F.interpolate(rough.softmax(1)[:, [PAINT]], scale_factor=PIXELS, mode="bilinear")
    return torch.cat([pictures, colour_evidence(pictures, paint) / 3], 1)


def _places(rows: int, columns: int) -> Tensor:
    down, across = torch.meshgrid(torch.linspace(-1, 1, rows), torch.linspace(-1, 1, columns), indexing="ij")
    return 2 * torch.stack([down, down.square(), across.square()])[None]


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 2 + stride, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
