"""The encoder of e4e (Tov et al. 2021) and pSp (Richardson et al. 2021): a picture to W+ in one pass.

Layers carry the names that those programs' files use.
"""

from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.domain.frozen import Frozen
from styleflow_core.networks.generators.stylegan_layers import ScaledLinear
from styleflow_core.networks.resizing import resize

INPUT_WIDTH = 256
FIRST_MIDDLE_ROW, FIRST_FINE_ROW = 3, 7


class E4ESettings(Frozen):
    rows: int
    w_dim: int = 512
    channels: tuple[int, int, int, int] = (64, 128, 256, 512)
    units: tuple[int, int, int, int] = (3, 4, 14, 3)
    squeeze: int = 16
    offsets: bool = True
    """Whether each later row is an offset from the first, as in e4e, or stands alone, as in pSp."""


class E4E(nn.Module):
    latent_avg: Tensor

    def __init__(self, settings: E4ESettings) -> None:
        super().__init__()
        self.settings = settings
        first, fine, middle, coarse = settings.channels
        self.input_layer = nn.Sequential(_conv(3, first, 3), nn.BatchNorm2d(first), nn.PReLU(first))
        self.body = nn.ModuleList()
        for inputs, outputs, count in zip(
            (first, *settings.channels), settings.channels, settings.units, strict=False
        ):
            self.body.append(_Unit(inputs, outputs, 2, settings.squeeze))
            self.body.extend(_Unit(outputs, outputs, 1, settings.squeeze) for _ in range(count - 1))
        self.latlayer1, self.latlayer2 = nn.Conv2d(middle, coarse, 1), nn.Conv2d(fine, coarse, 1)
        self.styles = nn.ModuleList(
            _Head(coarse, settings.w_dim, 4 + _level(row)) for row in range(settings.rows)
        )
        self.register_buffer("latent_avg", torch.zeros(settings.rows, settings.w_dim))

    def forward(self, pictures: Tensor) -> Tensor:
        """(N, 3, height, width) in −1…1, of any size, to (N, rows, w_dim)."""
        height = max(round(pictures.shape[2] * INPUT_WIDTH / pictures.shape[3]), 1)
        x = self.input_layer(resize(pictures, (height, INPUT_WIDTH)))
        stage_ends, stages = set(accumulate(self.settings.units)), []
        for count, unit in enumerate(self.body, 1):
            x = unit(x)
            stages += [x] if count in stage_ends else []
        pyramid = [x]
        for lateral in (self.latlayer1(stages[2]), self.latlayer2(stages[1])):
            pyramid.append(
                lateral + F.interpolate(pyramid[-1], lateral.shape[2:], mode="bilinear", align_corners=True)
            )
        ws = torch.stack([head(pyramid[_level(row)]) for row, head in enumerate(self.styles)], 1)
        if self.settings.offsets:
            ws = torch.cat([ws[:, :1], ws[:, :1] + ws[:, 1:]], 1)
        return ws + self.latent_avg


class _Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, squeeze: int) -> None:
        super().__init__()
        self.res_layer = nn.Sequential(
            nn.BatchNorm2d(inputs),
            _conv(inputs, outputs, 3),
            nn.PReLU(outputs),
            _conv(outputs, outputs, 3, stride),
            nn.BatchNorm2d(outputs),
            _Excitation(outputs, outputs // squeeze),
        )
        self.shortcut_layer = (
            nn.MaxPool2d(1, stride)
            if inputs == outputs
            else nn.Sequential(_conv(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs))
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.res_layer(x) + self.shortcut_layer(x)


class _Excitation(nn.Module):
    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.fc1, self.fc2 = _conv(channels, hidden, 1), _conv(hidden, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.fc2(self.fc1(x.mean((2, 3), keepdim=True)).relu()).sigmoid()


class _Head(nn.Module):
    def __init__(self, inputs: int, w_dim: int, halvings: int) -> None:
        super().__init__()
        self.convs = nn.Sequential()
        for width in (inputs, *[w_dim] * (halvings - 1)):
            self.convs.extend(
                nn.Sequential(nn.Conv2d(width, w_dim, 3, stride=2, padding=1), nn.LeakyReLU(0.01))
            )
        self.linear = ScaledLinear(w_dim, w_dim)

    def forward(self, x: Tensor) -> Tensor:
        # One pixel is left, unless the picture is taller than it is wide.
        return self.linear(self.convs(x).mean((2, 3)))


def _level(row: int) -> int:
    return (row >= FIRST_MIDDLE_ROW) + (row >= FIRST_FINE_ROW)


def _conv(inputs: int, outputs: int, side: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, side, stride, padding=side // 2, bias=False)
