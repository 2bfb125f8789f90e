"""A second look at a photo's regions: DINOv2's patches say what is where, and the pixels where its edges are.

The region network is quick, but on a photo it takes shadows, scarves and walls for hair. This corrects its answer.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.plugin import Dino, SavedNetwork, ramp, resize
from styleflow_faces.colour_evidence import log_likelihood
from styleflow_faces.region_network import layer
from styleflow_faces.regions import CLASSES

ZOOM, GRID = 1.75, 28  # the frames and the patches across what it sees
PIXELS = 16  # along the side of a patch
SIDE = GRID * PIXELS
WIDTHS = (16, 24, 32, 48, 96)  # at that size, and at each half of it down to the patches
DOUBT = 0.03  # of the rough shares
SURFACES = (("background",), ("hair",), ("face", "neck"), ("clothes",))  # whose colours are weighed
OTHERS = CLASSES.index("others")


class Refiner(SavedNetwork):
    KIND, DETAILS = "face segmenter's refiner", {"classes": CLASSES}

    def __init__(self) -> None:
        super().__init__()
        deepest = WIDTHS[-1]
        self.reader = nn.Sequential(nn.Dropout2d(0.15), nn.Conv2d(Dino.CHANNELS, deepest, 1))
        self.rough = nn.Conv2d(len(CLASSES), deepest, 1)
        self.context = nn.Sequential(layer(deepest, deepest // 2, 3), layer(deepest // 2, deepest, 3))
        self.named = nn.Conv2d(deepest, len(CLASSES), 1)
        self.pixels = layer(3 + len(SURFACES), WIDTHS[0], 3)
        self.down = nn.ModuleList(layer(fine, coarse, 3, 2) for fine, coarse in pairwise(WIDTHS))
        self.shares = nn.Conv2d(len(CLASSES), WIDTHS[1], 1)
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(WIDTHS))
        self.up = nn.ModuleList(layer(width, width, 3) for width in WIDTHS[:-1])
        self.out = nn.Conv2d(WIDTHS[0], len(CLASSES), 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def shares_of(self, pictures: Tensor, rough: Tensor, features: Tensor | None = None) -> Tensor:
        """The `rough` shares have half the pictures' size. Without `features`, it mends little but their edges."""
        patches = F.avg_pool2d(rough, PIXELS // 2)
        if features is None:
            features = torch.zeros(len(rough), Dino.CHANNELS, *patches.shape[2:])
        pixels = torch.cat([pictures, evidence_of(pictures, rough)], 1)
        shares = self.outline(self.read_patches(features, patches), pixels, rough).contiguous().softmax(1)
        # Only the region network was shown many neighbours.
        others = ramp(_enlarged(rough[:, [OTHERS]], 2), 0.2, 0.8)
        return (shares * (1 - others)).index_add(1, torch.tensor([OTHERS]), others)

    def read_patches(self, features: Tensor, rough: Tensor) -> Tensor:
        """What each patch means."""
        x = self.reader(features) + self.rough(3 * rough)
        return (x + self.context(x)).relu()

    def outline(self, meanings: Tensor, pixels: Tensor, rough: Tensor) -> Tensor:
        """Logits, from colours with their evidence. This works on any part of a picture."""
        maps = [self.pixels(pixels.contiguous(memory_format=torch.channels_last))]
        maps.append(self.down[0](maps[0]) + self.shares(3 * rough))
        for step in self.down[1:]:  # type: ignore[union-attr]
            maps.append(step(maps[-1]))
        x = meanings + maps.pop()
        for level in reversed(range(len(self.up))):
            x = _enlarged(self.narrow[level](x), 2)
            x = x + self.up[level](x + maps.pop())
        known = _enlarged(self.named(meanings), PIXELS // 2) + (rough + DOUBT).log()
        return self.out(x) + _enlarged(known, 2)


def features_of(dino: Dino, picture: Tensor) -> Tensor:
    return dino(resize(picture, (GRID * Dino.PATCH,) * 2))


def evidence_of(picture: Tensor, rough: Tensor) -> Tensor:
    masks = (rough[:, [CLASSES.index(name) for name in names]].sum(1, keepdim=True) for names in SURFACES)
    return torch.cat([log_likelihood(picture, mask, SIDE / 2 / ZOOM) for mask in masks], 1) / 5


def _enlarged(x: Tensor, times: int) -> Tensor:
    return F.interpolate(x, scale_factor=times, mode="bilinear")
