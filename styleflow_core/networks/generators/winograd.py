"""A 3×3 convolution with a quarter of the multiplications: F(4×4, 3×3) of Lavin and Gray (2016).

PyTorch has none for x86 processors, where wide layers are bound by arithmetic. Not differentiable.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

TILE, PATCH = 4, 6
CHUNK_BYTES = 8 << 20


def _transforms() -> tuple[Tensor, Tensor, Tensor]:
    """For the input, the kernel and the output: Toom-Cook at these points and at infinity, on both axes."""
    points = torch.tensor([0, 1, -1, 0.5, -2])

    def powers(count: int) -> Tensor:
        return torch.cat([torch.linalg.vander(points, N=count), torch.eye(count)[-1:]])

    parts = (powers(PATCH).inverse().T.contiguous(), powers(3), powers(TILE).T.contiguous())
    into, kernel, back = (torch.kron(part, part) for part in parts)
    return into, kernel, back


_INPUT, _KERNEL, _OUTPUT = _transforms()


def pays(weight: Tensor, pixels: int) -> bool:
    """The transforms cost more than they save in narrow layers, and the kernel's on small maps."""
    return min(weight.shape[:2]) >= 128 and pixels >= 64 * 64


def convolution(weight: Tensor) -> Callable[[Tensor], Tensor]:
    """What `F.conv2d(x, weight, padding=1)` gives, channels-last."""
    outputs, inputs = weight.shape[:2]
    kernels = (_KERNEL.to(weight) @ weight.reshape(-1, 9).T).view(-1, outputs, inputs).mT

    def convolve(x: Tensor) -> Tensor:
        count, _, height, width = x.shape
        down, across = math.ceil(height / TILE), math.ceil(width / TILE)
        x = F.pad(x.permute(0, 2, 3, 1), (0, 0, 1, TILE * across - width + 1, 1, TILE * down - height + 1))
        patches = x.unfold(1, PATCH, TILE).unfold(2, PATCH, TILE).permute(0, 4, 5, 1, 2, 3)
        result = x.new_empty(count, down, TILE, across, TILE, outputs)
        step = max(CHUNK_BYTES // (4 * PATCH**2 * across * inputs), 1)
        for source, target in zip(patches, result, strict=True):
            for chunk, tiles in zip(source.split(step, 2), target.split(step), strict=True):
                spectra = (_INPUT.to(x) @ chunk.reshape(PATCH**2, -1)).view(PATCH**2, -1, inputs)
                values = _OUTPUT.to(x) @ torch.bmm(spectra, kernels).flatten(1)
                tiles.copy_(values.view(TILE, TILE, -1, across, outputs).permute(2, 0, 3, 1, 4))
        return result.view(count, TILE * down, TILE * across, outputs)[:, :height, :width].permute(0, 3, 1, 2)

    return convolve
