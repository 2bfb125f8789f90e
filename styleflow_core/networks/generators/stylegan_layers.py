"""What both StyleGANs are made of. Weights are stored at unit variance and scaled when they are used."""

import math
from functools import cache
from itertools import pairwise
from typing import Annotated

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.domain.frozen import Frozen
from styleflow_core.networks.convolutions import depthwise

SLOPE = 0.2
GAIN = math.sqrt(2)
EPSILON = 1e-8
HALF_PRECISION_BLOCKS = 4


class StyleGANSettings(Frozen):
    channels: Annotated[tuple[PositiveInt, ...], Field(min_length=1, max_length=11)]
    """One count for each size, from the constant's to the picture's; each size is twice the one before."""
    z_dim: PositiveInt = 512
    w_dim: PositiveInt = 512
    mapping_depth: PositiveInt = 8
    mapping_width: PositiveInt | None = None
    """Of the hidden layers; `w_dim` if not given."""
    mapping_rate: float = 0.01
    """How much more slowly than the rest the mapping learns."""
    normalise_z: bool = True
    constant_size: tuple[PositiveInt, PositiveInt] = (4, 4)
    ancestors: tuple[tuple[float, ...], ...] = ()
    """`Signature.weights` of the generators that this one was tuned from."""

    def size(self, block: int) -> tuple[int, int]:
        return self.constant_size[0] << block, self.constant_size[1] << block

    @property
    def last_block(self) -> int:
        return len(self.channels) - 1

    @property
    def last_early_block(self) -> int:
        """Where `features` stops: at an eighth of the picture's side, but not before 32 px."""
        candidates = range(max(self.last_block - 3, 0), self.last_block)
        return next((block for block in candidates if max(self.size(block)) >= 32), self.last_block)

    @property
    def bounded(self) -> bool:
        """Whether features stay within half precision's range. StyleGAN 1 normalises them in every layer."""
        return True

    def working_dtype(self, block: int, ws: Tensor, x: Tensor) -> torch.dtype:
        """Half precision for the largest blocks on CUDA, but not for gradients, which would underflow."""
        if torch.is_autocast_enabled(x.device.type):
            return torch.get_autocast_dtype(x.device.type)
        large = block > max(self.last_block - HALF_PRECISION_BLOCKS, 2)
        return (
            torch.float16
            if x.is_cuda and self.bounded and large and not differentiating(ws, x)
            else torch.float32
        )


class ScaledLinear(nn.Module):
    def __init__(self, inputs: int, outputs: int, *, bias: float = 0, rate: float = 1) -> None:
        super().__init__()
        self.rate = rate
        self.weight = normal_parameter(outputs, inputs, deviation=1 / rate)
        self.bias = nn.Parameter(torch.full((outputs,), bias / rate))

    def forward(self, x: Tensor) -> Tensor:
        scale = self.rate / math.sqrt(x.shape[1])
        with torch.autocast("cuda" if x.is_cuda else "cpu", enabled=False):  # styles need their precision
            return torch.addmm(self.bias, x, self.weight.T, beta=self.rate, alpha=scale)


class MappingNetwork(nn.Module):
    def __init__(self, settings: StyleGANSettings) -> None:
        super().__init__()
        hidden = [settings.mapping_width or settings.w_dim] * (settings.mapping_depth - 1)
        self.normalise = settings.normalise_z
        self.layers = nn.ModuleList(
            ScaledLinear(inputs, outputs, rate=settings.mapping_rate)
            for inputs, outputs in pairwise([settings.z_dim, *hidden, settings.w_dim])
        )

    def forward(self, z: Tensor) -> Tensor:
        x = z * (z.square().mean(1, keepdim=True) + EPSILON).rsqrt() if self.normalise else z
        for layer in self.layers:
            x = GAIN * F.leaky_relu(layer(x), SLOPE)
        return x


def differentiating(*tensors: Tensor) -> bool:
    return torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)


def normal(*shape: int, deviation: float = 1) -> Tensor:
    """On the meta device, where a network awaits its checkpoint, drawing would only cost a slow import."""
    values = torch.empty(shape)
    return values if values.is_meta else values.normal_(std=deviation)


def normal_parameter(*shape: int, deviation: float = 1) -> nn.Parameter:
    return nn.Parameter(normal(*shape, deviation=deviation))


def blur(x: Tensor, taps: tuple[float, ...]) -> Tensor:
    """Each channel under the outer product of `taps` with itself, with one pixel of zero padding."""
    return depthwise(x, _blur_kernel(taps, x.shape[1], x.dtype, x.device), padding=1)


@cache
@torch.inference_mode(False)
def _blur_kernel(taps: tuple[float, ...], channels: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    line = torch.tensor(taps)
    return torch.outer(line, line).to(device, dtype).repeat(channels, 1, 1, 1)


def per_channel(values: Tensor, like: Tensor) -> Tensor:
    return values.to(like.dtype)[..., None, None]


def channels_last(x: Tensor, dtype: torch.dtype) -> Tensor:
    return x.to(dtype).contiguous(memory_format=torch.channels_last)
