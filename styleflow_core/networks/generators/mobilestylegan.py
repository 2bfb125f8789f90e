"""MobileStyleGAN (Belousov 2021), with a W+ input.

Its arithmetic is small beside its memory traffic. So styles are folded into the kernels, features stay
channels-last, and the large layers run in strips that fit the processor's cache.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.networks.convolutions import depthwise, pointwise
from styleflow_core.networks.generators.generator import StagedGenerator

SLOPE = 0.2
STRIP_BYTES = 12 << 20

# glibc gives freed memory back to the system, which must then map it again, unless it has seen a large block freed.
torch.empty(31 << 20, dtype=torch.uint8)


class _Styled(NamedTuple):
    """One block's weights, with one picture's styles folded in."""

    bands: Tensor
    first_depthwise: Tensor
    second_depthwise: Tensor


class MobileStyleGAN(StagedGenerator):
    """Built from tensors named as in its own `state_dict`; every size comes from them.

    The channels that enter an inverse Haar step are ordered band by band: all of L, then A, B and D.
    """

    draws_distant_codes = False

    constant: Tensor
    first_kernel: Tensor
    first_noise: Tensor
    first_bias: Tensor
    image_kernel: Tensor
    image_bias: Tensor

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.mapping = nn.ModuleList(
            _linear(tensors, f"mapping.{i}") for i in range(_count(tensors, "mapping"))
        )
        self.blocks: Sequence[_Block] = nn.ModuleList(  # type: ignore[assignment]
            _Block(tensors, f"blocks.{i}") for i in range(_count(tensors, "blocks"))
        )
        self.first_style, self.image_style = _linear(tensors, "first_style"), _linear(tensors, "image_style")
        for name in ("constant", "first_kernel", "first_noise", "first_bias", "image_kernel", "image_bias"):
            self.register_buffer(name, tensors[name])
        self.z_dim, self.w_dim = tensors["mapping.0.weight"].shape[1], self.first_style.in_features
        self.rows = 2 * len(self.blocks) + 4
        self.size = (8 << len(self.blocks),) * 2
        self.register_buffer("w_avg", tensors["w_avg"] if "w_avg" in tensors else self.estimate_w_avg())
        self.cut = max(len(self.blocks) - 3, 0)
        self.late_rows = (*range(2 * self.cut + 2, 2 * len(self.blocks) + 1), self.rows - 1)

    def map(self, z: Tensor) -> Tensor:
        x = z * (z.square().mean(1, keepdim=True) + 1e-8).rsqrt()
        for layer in self.mapping:
            x = math.sqrt(2) * F.leaky_relu(layer(x), SLOPE)
        return x

    def features(self, ws: Tensor) -> Tensor:
        return _joined([self._features(w) for w in ws])

    def finish(self, features: Tensor, ws: Tensor) -> Tensor:
        return _joined([self._finish(x[None], w) for x, w in zip(features, ws, strict=True)])

    def _features(self, w: Tensor) -> Tensor:
        """Stops inside block `cut`, before its first pointwise layer: the most detail for the least work."""
        x = self.constant * self.first_style(w[0])[:, None, None]
        x = F.conv2d(x, self.first_kernel, self.first_bias, padding=1) + self.first_noise
        x = F.leaky_relu(x, SLOPE).contiguous(memory_format=torch.channels_last)
        for i, block in enumerate(self.blocks[: self.cut + 1]):
            styled = block.styled(w[2 * i + 1], w[2 * i + 2])
            x = block.enlarge(x, styled, halo=(0, 0))
            if i < self.cut:
                x = block.refine(x, styled, top=0, halo=(0, 0))
        return x

    def _finish(self, features: Tensor, w: Tensor) -> Tensor:
        blocks = list(self.blocks)[self.cut :]
        styles = [block.styled(w[2 * i + 1], w[2 * i + 2]) for i, block in enumerate(blocks, self.cut)]
        image_kernel = self.image_kernel * self.image_style(w[-1])
        last = len(blocks) - 1
        height, width = features.shape[2] << last, features.shape[3] << last
        strip = max(STRIP_BYTES // (4 * width * image_kernel.shape[1]), 8) if features.is_cpu else height
        picture = features.new_empty(3, height, 2, width, 2)
        for start in range(0, height, strip):
            x = _rows_of(features, blocks, styles, start, min(start + strip, height))
            cells = pointwise(x, image_kernel, self.image_bias)[0].permute(1, 2, 0).unflatten(2, (3, 2, 2))
            for row, column in product((0, 1), repeat=2):  # four long copies beat one with a stride of two
                picture[:, start : start + strip, row, :, column] = cells[..., row, column].permute(2, 0, 1)
        return picture.view(1, 3, 2 * height, 2 * width)


class _Block(nn.Module):
    def __init__(self, tensors: Mapping[str, Tensor], name: str) -> None:
        super().__init__()
        self.up_style = _linear(tensors, f"{name}.up_style")
        self.first, self.second = _Separable(tensors, f"{name}.first"), _Separable(tensors, f"{name}.second")

    def styled(self, first_w: Tensor, second_w: Tensor) -> _Styled:
        bands = self.up_style(first_w).view(4, -1) / 2
        return _Styled(bands, self.first.styled(first_w), self.second.styled(second_w))

    def enlarge(self, x: Tensor, styled: _Styled, halo: tuple[int, int]) -> Tensor:
        """The inverse Haar step and the first depthwise layer, less `halo` rows above and below."""
        return _depthwise(_inverse_haar(x, styled.bands), styled.first_depthwise, halo)

    def refine(self, x: Tensor, styled: _Styled, top: int, halo: tuple[int, int]) -> Tensor:
        """The rest of the block, for a strip that starts at row `top`."""
        x = _depthwise(self.first.mix(x, top), styled.second_depthwise, halo)
        return self.second.mix(x, top + halo[0])


class _Separable(nn.Module):
    depthwise: Tensor
    pointwise: Tensor
    noise: Tensor
    bias: Tensor

    def __init__(self, tensors: Mapping[str, Tensor], name: str) -> None:
        super().__init__()
        self.style = _linear(tensors, f"{name}.style")
        for part in ("depthwise", "pointwise", "noise", "bias"):
            self.register_buffer(part, tensors[f"{name}.{part}"])

    def styled(self, w: Tensor) -> Tensor:
        return self.depthwise * self.style(w)[:, None, None, None]

    def mix(self, x: Tensor, top: int) -> Tensor:
        noise = self.noise[top : top + x.shape[2], : x.shape[3]]
        return F.leaky_relu_(pointwise(x, self.pointwise, self.bias).add_(noise), SLOPE)


def _rows_of(
    features: Tensor, blocks: Sequence[_Block], styles: Sequence[_Styled], start: int, stop: int
) -> Tensor:
    """Rows start…stop of the last block's output."""
    height = features.shape[2] << (len(blocks) - 1)
    top, bottom = max(start - 1, 0), min(stop + 1, height)
    if len(blocks) == 1:
        x = features[:, :, top:bottom]
    else:
        above, below = max(top - 1, 0) // 2, min(bottom + 2, height) // 2
        x = _rows_of(features, blocks[:-1], styles[:-1], above, below)
        x = blocks[-1].enlarge(x, styles[-1], halo=(top - 2 * above, 2 * below - bottom))
    return blocks[-1].refine(x, styles[-1], top, halo=(start - top, bottom - stop))


def _depthwise(x: Tensor, kernel: Tensor, halo: tuple[int, int]) -> Tensor:
    x = depthwise(x, kernel, padding=1)
    return x[:, :, halo[0] : x.shape[2] - halo[1]]


def _inverse_haar(x: Tensor, scale: Tensor) -> Tensor:
    """(1, 4c, h, w) times `scale` (4, c), to (1, c, 2h, 2w)."""
    _, _, height, width = x.shape
    low, a, b, d = x.permute(0, 2, 3, 1).reshape(height, 1, width, 4, -1).unbind(3)
    signs = scale.new_tensor([1.0, -1.0])
    row_signs = signs[:, None, None]
    even = torch.addcmul(low * scale[0], a, row_signs * scale[1])
    odd = torch.addcmul(b * scale[2], d, row_signs * scale[3])
    cells = torch.addcmul(even[..., None, :], odd[..., None, :], signs[:, None].expand(2, scale.shape[1]))
    return cells.reshape(1, 2 * height, 2 * width, -1).permute(0, 3, 1, 2)


def _joined(singles: list[Tensor]) -> Tensor:
    return singles[0] if len(singles) == 1 else torch.cat(singles)


def _linear(tensors: Mapping[str, Tensor], name: str) -> nn.Linear:
    weight = tensors[f"{name}.weight"]
    layer = nn.Linear(weight.shape[1], len(weight), device="meta")
    layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(tensors[f"{name}.bias"])
    return layer


def _count(tensors: Mapping[str, Tensor], name: str) -> int:
    return len({key.split(".")[1] for key in tensors if key.startswith(f"{name}.")})
