"""Depthwise and pointwise convolutions that are quick on every CPU.

Without oneDNN, as on a Mac, torch convolves one group at a time and copies its input for each.
"""

from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def depthwise(x: Tensor, kernel: Tensor, padding: int, stride: int = 1) -> Tensor:
    """`kernel` is (channels, 1, side, side)."""
    if _has_library(x):
        return F.conv2d(x, kernel, stride=stride, padding=padding, groups=len(kernel))
    side, taps = kernel.shape[2], kernel[:, 0].permute(1, 2, 0).contiguous()
    padded = F.pad(x.permute(0, 2, 3, 1), (0, 0, *[padding] * 4))
    windows = padded.unfold(1, side, stride).unfold(2, side, stride)
    total = windows[..., 0, 0] * taps[0, 0]
    for row, column in list(product(range(side), repeat=2))[1:]:
        total.addcmul_(windows[..., row, column], taps[row, column])
    return total.permute(0, 3, 1, 2)


def pointwise(x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    """`kernel` is (outputs, inputs). On AMD processors oneDNN convolves twice as fast as MKL multiplies matrices."""
    if _has_library(x):
        # The dilation changes nothing, but without it torch goes back to MKL when it has one thread.
        return F.conv2d(x, kernel[..., None, None], bias, dilation=2)
    return F.linear(x.permute(0, 2, 3, 1), kernel, bias).permute(0, 3, 1, 2)


class Depthwise(nn.Conv2d):
    def __init__(self, channels: int, side: int, stride: int = 1, *, bias: bool = False) -> None:
        super().__init__(channels, channels, side, stride, side // 2, groups=channels, bias=bias)

    def forward(self, x: Tensor) -> Tensor:
        y = depthwise(x, self.weight, self.kernel_size[0] // 2, self.stride[0])
        return y if self.bias is None else y + self.bias.to(y.dtype)[:, None, None]


def _has_library(x: Tensor) -> bool:
    return not x.is_cpu or bool(torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled)
