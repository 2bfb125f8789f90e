"""StyleGAN2's modulated layers.

A style scales a layer's input, and demodulation its output. That equals modulating the kernel, and lets a
whole batch share one ordinary convolution. `styled` does the work that depends only on w, and returns the
function to apply to each strip of the features.
"""

import math
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.networks.generators import winograd
from styleflow_core.networks.generators.stylegan_layers import (
    EPSILON,
    GAIN,
    SLOPE,
    ScaledLinear,
    blur,
    channels_last,
    differentiating,
    normal,
    normal_parameter,
    per_channel,
)

TAPS = 0.25, 0.75, 0.75, 0.25


class ModulatedConv(nn.Module):
    """A demodulated 3×3 convolution, then noise, bias and activation."""

    noise: Tensor

    def __init__(
        self, inputs: int, outputs: int, w_dim: int, size: tuple[int, int], clamp: float | None, *, up: bool
    ) -> None:
        super().__init__()
        self.clamp, self.up = clamp, up
        self.style = ScaledLinear(w_dim, inputs, bias=1)
        self.weight = normal_parameter(outputs, inputs, 3, 3)
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.noise_strength = nn.Parameter(torch.zeros(()))
        self.register_buffer("noise", normal(*size))

    def styled(self, w: Tensor, like: Tensor) -> Callable[[Tensor, int], Tensor]:
        """The layer as a function of a strip, and of the row at which the strip's output starts."""
        styles = self.style(w)
        scale = 1 / math.sqrt(self.weight[0].numel())
        energy = styles.square() @ torch.linalg.vector_norm(self.weight, dim=(2, 3)).square().T * scale**2
        # The activation's gain goes in before it, where it costs nothing.
        before, after = scale * styles, GAIN * (energy + EPSILON).rsqrt()
        if like.dtype == torch.float16:  # keep the sums in range
            peak = styles.abs().amax(1, keepdim=True).clamp_min(EPSILON)
            before, after = before / peak, (after * peak).clamp_max(torch.finfo(like.dtype).max)
        before, after, bias = (per_channel(values, like) for values in (before, after, GAIN * self.bias))
        convolve = self._convolution(like)

        def apply(x: Tensor, top: int) -> Tensor:
            x = convolve(x * before)
            noise = GAIN * self.noise_strength * self.noise[top : top + x.shape[2], : x.shape[3]]
            if len(x) > 1:  # adding whole maps is several times faster than adding across a few channels
                x = x.mul_(after).add_(channels_last((bias + noise)[None], x.dtype))
            else:
                x = x.mul_(after).add_(bias).add_(noise.to(x.dtype))
            return _clamped(F.leaky_relu_(x, SLOPE), self.clamp)

        return apply

    def _convolution(self, like: Tensor) -> Callable[[Tensor], Tensor]:
        if self.up:
            kernel = channels_last(self.weight.transpose(0, 1), like.dtype)
            return lambda x: blur(F.conv_transpose2d(x, kernel, stride=2), TAPS)
        direct = partial(F.conv2d, weight=channels_last(self.weight, like.dtype), padding=1)
        if not like.is_cpu or not winograd.pays(self.weight, self.noise.numel()):
            return direct
        fast = cache(lambda: winograd.convolution(self.weight))
        return lambda x: direct(x) if differentiating(x, self.weight) else fast()(x)


class ToRGB(nn.Module):
    def __init__(self, inputs: int, w_dim: int, clamp: float | None) -> None:
        super().__init__()
        self.clamp = clamp
        self.style = ScaledLinear(w_dim, inputs, bias=1)
        self.weight = normal_parameter(3, inputs, 1, 1)
        self.bias = nn.Parameter(torch.zeros(3))

    def styled(self, w: Tensor) -> Callable[[Tensor], Tensor]:
        kernels = self.weight.flatten(1) * self.style(w)[:, None] / math.sqrt(self.weight.shape[1])

        def apply(x: Tensor) -> Tensor:
            if differentiating(x):  # this way round, the gradient is channels-last too
                rgb = (x.flatten(2).mT @ kernels.mT.to(x.dtype)).mT
            else:
                rgb = kernels.to(x.dtype) @ x.flatten(2)
            rgb = rgb.contiguous().float() + self.bias[:, None]
            return _clamped(rgb.unflatten(2, x.shape[2:]), self.clamp)

        return apply


def enlarge(x: Tensor) -> Tensor:
    """Zero insertion and the (1, 3, 3, 1) filter, which are bilinear with zeros beyond the border."""
    return F.interpolate(F.pad(x, (1, 1, 1, 1)), scale_factor=2, mode="bilinear")[:, :, 2:-2, 2:-2]


def _clamped(x: Tensor, limit: float | None) -> Tensor:
    if limit is None:
        return x
    return x.clamp(-limit, limit) if x.requires_grad else x.clamp_(-limit, limit)
