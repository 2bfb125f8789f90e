"""The lighting half of Deep Portrait Relighting (Zhou et al. 2019), as an attribute function."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.plugin import read_checkpoint


class DPRLighting(nn.Module):
    """Nine spherical-harmonic coefficients, from either published checkpoint."""

    def __init__(self, checkpoint: Path) -> None:
        super().__init__()
        weights = read_checkpoint(checkpoint)
        large = any(key.startswith("model_512.") for key in weights)
        prefix = "model_512." if large else ""
        self.side = 1024 if large else 512
        self.stem = _convolution(weights, "pre_conv", "pre_bn")
        self.blocks = nn.ModuleList(_Block(weights, f"{prefix}HG{level}.low1") for level in (3, 2, 1, 0))
        self.first = nn.Parameter(weights[f"{prefix}light.predict_FC1.weight"].flatten(1))
        self.slope = nn.Parameter(weights[f"{prefix}light.predict_relu1.weight"])
        self.second = nn.Parameter(weights[f"{prefix}light.predict_FC2.weight"].flatten(1))
        self.to(memory_format=torch.channels_last).eval().requires_grad_(False)  # type: ignore[call-overload]

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        # One at a time: a single feature map takes 64 MB.
        return {
            "light": torch.cat(
                [self.coefficients(self.features(self.prepare(one))) for one in pictures.split(1)]
            )
        }

    def prepare(self, picture: Tensor) -> Tensor:
        return lightness(F.interpolate(picture, (self.side, self.side), mode="bilinear"))

    def features(self, prepared: Tensor) -> Tensor:
        x = self.stem(prepared)
        if self.side == 1024:
            x = F.max_pool2d(x, 2)
        x = x.relu()
        for block in self.blocks:
            x = block(F.max_pool2d(x, 2))
        return x[:, : self.first.shape[1]]

    def coefficients(self, features: Tensor) -> Tensor:
        pooled = features.mean((2, 3))
        return F.linear(F.prelu(F.linear(pooled, self.first), self.slope), self.second)


def lightness(pictures: Tensor) -> Tensor:
    """CIE L* in 8 bits, scaled to 0…1."""
    levels = torch.linspace(0, 1, 256, device=pictures.device)
    linear = torch.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    red, green, blue = linear[(127.5 * pictures.clamp(-1, 1) + 128).int()].split(1, 1)
    y = 0.212671 * red + 0.715160 * green + 0.072169 * blue
    return (2.55 * torch.where(y > 0.008856, 116 * (y.log() / 3).exp() - 16, 903.3 * y)).round() / 255


class _Block(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], name: str) -> None:
        super().__init__()
        self.first = _convolution(weights, f"{name}.conv1", f"{name}.bn1")
        self.second = _convolution(weights, f"{name}.conv2", f"{name}.bn2")
        # The file holds a shortcut for every block, but one that keeps its width never uses it.
        widens = self.first.in_channels != self.second.out_channels
        self.shortcut = _convolution(weights, f"{name}.shortcuts") if widens else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu_()) + self.shortcut(x)).relu_()


def _convolution(weights: Mapping[str, Tensor], name: str, norm: str | None = None) -> nn.Conv2d:
    """With its batch norm folded in."""
    kernel, bias = weights[f"{name}.weight"], weights.get(f"{name}.bias")
    outputs, inputs, side, _ = kernel.shape
    layer = nn.Conv2d(inputs, outputs, side, padding=side // 2, bias=False)
    layer.weight = nn.Parameter(kernel)
    if norm:
        mean, variance, gain, shift = (
            weights[f"{norm}.{key}"] for key in ("running_mean", "running_var", "weight", "bias")
        )
        layer.weight, layer.bias = nn.utils.fuse_conv_bn_weights(
            kernel, bias, mean, variance, 1e-5, gain, shift
        )
    return layer
