"""StyleGAN2 (Karras et al. 2020), in its skip, resnet and orig architectures.

Features stay channels-last. On a CPU the large blocks run in strips: memory of that size is reused, where
whole feature maps would each be mapped afresh by the operating system.

>>> generator = StyleGAN2(StyleGAN2Settings(channels=(16, 16, 8), z_dim=8, w_dim=8, constant_size=(4, 6)))
>>> generator.synthesize(generator.broadcast(generator.draw([0], truncation=0.7))).shape
torch.Size([1, 3, 16, 24])
"""

import math
from collections.abc import Sequence
from typing import Literal

import torch
from pydantic import PositiveFloat
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.networks.generators.generator import StagedGenerator
from styleflow_core.networks.generators.stylegan2_layers import ModulatedConv, ToRGB, enlarge
from styleflow_core.networks.generators.stylegan_layers import (
    MappingNetwork,
    StyleGANSettings,
    channels_last,
    normal_parameter,
)
from styleflow_core.networks.randomness import normal_like

STRIP_BYTES = 12 << 20
HALO = 2  # rows of a block's input, on each side, that reach a strip of its output


class StyleGAN2Settings(StyleGANSettings):
    architecture: Literal["skip", "resnet", "orig"] = "skip"
    clamp: PositiveFloat | None = None

    @property
    def bounded(self) -> bool:
        return self.clamp is not None


class StyleGAN2(StagedGenerator):
    """Starts ready for training, with `w_avg` at zero: set that from `estimate_w_avg()` afterwards."""

    def __init__(self, settings: StyleGAN2Settings) -> None:
        super().__init__()
        self.settings, self.ancestors = settings, settings.ancestors
        self.z_dim, self.w_dim = settings.z_dim, settings.w_dim
        self.rows, self.size = 2 * len(settings.channels), settings.size(settings.last_block)
        self.cut = settings.last_early_block
        self.late_rows = tuple(range(2 * self.cut + 1, self.rows))
        self.mapping = MappingNetwork(settings)
        self.constant = normal_parameter(settings.channels[0], *settings.constant_size)
        self.blocks: Sequence[_Block] = nn.ModuleList(  # type: ignore[assignment]
            _Block(settings, index) for index in range(len(settings.channels))
        )
        self.register_buffer("w_avg", torch.zeros(settings.w_dim))

    def map(self, z: Tensor) -> Tensor:
        return self.mapping(z)

    def synthesize(self, ws: Tensor) -> Tensor:
        return self._picture(self._start(ws), None, ws, first=0)

    def early_output(self, ws: Tensor, height: int) -> Tensor:
        x, rgb = self._start(ws), None
        for block in self.blocks:
            x, rgb = block(x, rgb, ws)
            if rgb is not None and rgb.shape[2] >= height:
                break
        assert rgb is not None
        return rgb

    def features(self, ws: Tensor) -> Tensor:
        """The feature maps, then the RGB sum so far if there is one."""
        x, rgb = self._start(ws), None
        for block in self.blocks[: self.cut + 1]:
            x, rgb = block(x, rgb, ws)
        return x.float() if rgb is None else torch.cat([x.float(), channels_last(rgb, rgb.dtype)], 1)

    def finish(self, features: Tensor, ws: Tensor) -> Tensor:
        width = self.settings.channels[self.cut]
        rgb = features[:, width:].contiguous() if features.shape[1] > width else None
        return self._picture(features[:, :width], rgb, ws, first=self.cut + 1)

    def redraw_noise(self) -> None:
        """New noise maps. Call it before each training step, so that no single pattern is learnt."""
        for layer in self.modules():
            if isinstance(layer, ModulatedConv):
                layer.noise.copy_(normal_like(layer.noise))

    def _start(self, ws: Tensor) -> Tensor:
        return self.constant.expand(len(ws), -1, -1, -1)

    def _picture(self, x: Tensor, rgb: Tensor | None, ws: Tensor, first: int) -> Tensor:
        for block in self.blocks[first:]:
            if len(x) > 1 and block.strip_rows(x) < x.shape[2]:
                singles = zip(
                    x.split(1), [None] * len(x) if rgb is None else rgb.split(1), ws.split(1), strict=True
                )
                return torch.cat([self._picture(*single, first=block.index) for single in singles])
            x, rgb = block(x, rgb, ws, keep_features=block is not self.blocks[-1])
        assert rgb is not None
        return rgb


class _Block(nn.Module):
    """All the layers of one size. Block i reads the W+ rows 2i − 1, 2i and 2i + 1."""

    def __init__(self, settings: StyleGAN2Settings, index: int) -> None:
        super().__init__()
        self.settings, self.index = settings, index
        inputs, outputs = settings.channels[max(index - 1, 0)], settings.channels[index]
        common = settings.w_dim, settings.size(index), settings.clamp
        self.up = ModulatedConv(inputs, outputs, *common, up=True) if index else None
        self.conv = ModulatedConv(outputs, outputs, *common, up=False)
        draws = settings.architecture == "skip" or index == settings.last_block
        self.to_rgb = ToRGB(outputs, settings.w_dim, settings.clamp) if draws else None
        self.shortcut = (
            normal_parameter(outputs, inputs, 1, 1) if index and settings.architecture == "resnet" else None
        )

    def strip_rows(self, x: Tensor) -> int:
        """How many rows of the input to take at a time."""
        if not x.is_cpu or self.up is None:
            return x.shape[2]
        bytes_per_row = 4 * x.shape[3] * len(self.conv.weight) * x.element_size()
        if x.shape[2] * bytes_per_row <= 2 * STRIP_BYTES:
            return x.shape[2]
        return math.ceil(x.shape[2] / math.ceil(x.shape[2] * bytes_per_row / STRIP_BYTES))

    def forward(
        self, x: Tensor, rgb: Tensor | None, ws: Tensor, keep_features: bool = True
    ) -> tuple[Tensor | None, Tensor | None]:
        x = channels_last(x, self.settings.working_dtype(self.index, ws, x))
        row = 2 * self.index
        up = self.up.styled(ws[:, row - 1], x) if self.up else None
        conv = self.conv.styled(ws[:, row], x)
        to_rgb = self.to_rgb.styled(ws[:, row + 1]) if self.to_rgb else None

        def strip(start: int, stop: int) -> Tensor:
            if up is None:
                return conv(x, 0)
            first = max(start - HALO, 0)
            source = x[:, :, first : stop + HALO]
            y = conv(up(source, 2 * first), 2 * first)
            if self.shortcut is not None:
                kernel = self.shortcut.to(x.dtype) / math.sqrt(x.shape[1])
                y = (y + enlarge(F.conv2d(source, kernel))) / math.sqrt(2)
            return y[:, :, 2 * (start - first) : 2 * (stop - first)]

        features, colours = [], []
        step = self.strip_rows(x)
        for start in range(0, x.shape[2], step):
            y = strip(start, start + step)
            features += [y] if keep_features else []
            colours += [to_rgb(y)] if to_rgb else []
        if to_rgb:
            rgb = _stacked(colours) if rgb is None else _stacked(colours) + enlarge(rgb)
        return _stacked(features) if keep_features else None, rgb


def _stacked(strips: list[Tensor]) -> Tensor:
    return strips[0] if len(strips) == 1 else torch.cat(strips, 2)
