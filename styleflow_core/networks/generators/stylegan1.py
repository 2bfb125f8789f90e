"""StyleGAN (Karras et al. 2019), as it stands when progressive growing has finished."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.networks.generators.generator import StagedGenerator
from styleflow_core.networks.generators.stylegan_layers import (
    EPSILON,
    GAIN,
    SLOPE,
    MappingNetwork,
    ScaledLinear,
    StyleGANSettings,
    blur,
    channels_last,
    normal,
    normal_parameter,
    per_channel,
)

TAPS = 0.25, 0.5, 0.25


class StyleGAN1(StagedGenerator):
    """Layer j reads W+ row j."""

    finish_is_local = False  # every layer normalises over the whole picture

    def __init__(self, settings: StyleGANSettings) -> None:
        super().__init__()
        self.settings = settings
        self.z_dim, self.w_dim = settings.z_dim, settings.w_dim
        self.rows, self.size = 2 * len(settings.channels), settings.size(settings.last_block)
        # The first late layer may be an early block's second, so that `finish` always reads a row.
        self.late_rows = tuple(range(min(2 * settings.last_early_block + 2, self.rows - 1), self.rows))
        self.mapping = MappingNetwork(settings)
        self.constant = nn.Parameter(torch.ones(settings.channels[0], *settings.constant_size))
        self.layers = nn.ModuleList(_Layer(settings, row) for row in range(self.rows))
        self.rgb_weight = normal_parameter(3, settings.channels[-1], 1, 1)
        self.rgb_bias = nn.Parameter(torch.zeros(3))
        self.register_buffer("w_avg", torch.zeros(settings.w_dim))

    def map(self, z: Tensor) -> Tensor:
        return self.mapping(z)

    def features(self, ws: Tensor) -> Tensor:
        return self._run(self.constant.expand(len(ws), -1, -1, -1), ws, range(self.late_rows[0]))

    def finish(self, features: Tensor, ws: Tensor) -> Tensor:
        x = self._run(features, ws, range(self.late_rows[0], self.rows))
        return F.conv2d(x, self.rgb_weight / math.sqrt(x.shape[1]), self.rgb_bias).contiguous()

    def _run(self, x: Tensor, ws: Tensor, rows: range) -> Tensor:
        for row in rows:
            x = self.layers[row](channels_last(x, self.settings.working_dtype(row // 2, ws, x)), ws[:, row])
        return x


class _Layer(nn.Module):
    noise: Tensor

    def __init__(self, settings: StyleGANSettings, row: int) -> None:
        super().__init__()
        inputs, outputs = settings.channels[max(row - 1, 0) // 2], settings.channels[row // 2]
        self.up = row % 2 == 0
        self.weight = normal_parameter(outputs, inputs, 3, 3) if row else None
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.style = ScaledLinear(settings.w_dim, 2 * outputs)
        self.noise_strength = nn.Parameter(torch.zeros(outputs))
        self.register_buffer("noise", normal(*settings.size(row // 2)))

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        if self.weight is not None:
            kernel = self.weight * (GAIN / math.sqrt(self.weight[0].numel()))
            if self.up:
                x = blur(_convolve_doubled(x, kernel), TAPS)
            else:
                x = F.conv2d(x, channels_last(kernel, x.dtype), padding=1)
        noise = self.noise[: x.shape[2], : x.shape[3]].to(x.dtype)
        x = torch.addcmul(x, noise, per_channel(self.noise_strength, x)).add_(per_channel(self.bias, x))
        x = F.leaky_relu_(x, SLOPE).float()  # the statistics would overflow half precision
        x = x - x.mean((2, 3), keepdim=True)
        variance = x.square().mean((2, 3))
        gain, shift = self.style(w).chunk(2, 1)
        return torch.addcmul(
            per_channel(shift, x), x, per_channel((1 + gain) * (variance + EPSILON).rsqrt(), x)
        )


def _convolve_doubled(x: Tensor, kernel: Tensor) -> Tensor:
    """Repeating each pixel and then convolving, as one transposed convolution of under half the work."""
    padded = F.pad(kernel.flip(2, 3).transpose(0, 1), (1, 1, 1, 1))
    summed = F.avg_pool2d(padded, 2, stride=1, divisor_override=1)
    return F.conv_transpose2d(x, channels_last(summed, x.dtype), stride=2, padding=1)
