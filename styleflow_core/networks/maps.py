"""Blurring, growing and spreading of (1, channels, h, w) maps. OpenCV is far quicker at these than torch."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from styleflow_core.networks.resizing import resize

WIDEST_KERNEL = 6  # in deviations of a pixel: a wider blur is made on a smaller copy


def size_of(x: Tensor) -> tuple[int, int]:
    return x.shape[-2], x.shape[-1]


def blur(x: Tensor, sigma: float) -> Tensor:
    import cv2

    if sigma > WIDEST_KERNEL:
        return resize(blur(halved(x), sigma / 2), size_of(x))
    side = 2 * round(2.5 * sigma) + 1
    return _each(lambda a: cv2.GaussianBlur(a, (side, side), sigma, borderType=cv2.BORDER_REPLICATE), x)


def dilate(x: Tensor, reach: float) -> Tensor:
    import cv2

    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(reach) + 1,) * 2)
    return _each(lambda a: cv2.dilate(a, disc), x)


def erode(x: Tensor, reach: float) -> Tensor:
    return -dilate(-x, reach)


def halved(x: Tensor) -> Tensor:
    import cv2

    size = (x.shape[3] + 1) // 2, (x.shape[2] + 1) // 2
    return _each(lambda a: cv2.resize(a, size, interpolation=cv2.INTER_AREA), x)


def ramp(x: Tensor, zero_at: float, one_at: float) -> Tensor:
    return ((x - zero_at) / (one_at - zero_at)).clamp(0, 1)


def mean_over(x: Tensor, weights: Tensor) -> Tensor:
    """(1, channels, 1, 1)."""
    return (x * weights).sum((2, 3), keepdim=True) / weights.sum().clamp_min(1e-6)


def continued(values: Tensor, known: Tensor, sigma: float = 1) -> Tensor:
    """Smooth the known places by `sigma`, and fill all others from the nearest of them."""
    return _pulled(blur(values * known, sigma), blur(known, sigma))


def _pulled(weighted: Tensor, weights: Tensor) -> Tensor:
    if max(size_of(weights)) == 1:
        return weighted / weights.clamp_min(1e-12)
    coarse = resize(_pulled(blur(halved(weighted), 1), blur(halved(weights), 1)), size_of(weights))
    doubt = 0.1 * weights.max() + 1e-12
    return (weighted + doubt * (1 - weights) * coarse) / (weights + doubt * (1 - weights))


def _each(operation: Callable[[np.ndarray], np.ndarray], x: Tensor) -> Tensor:
    planes = [operation(plane) for plane in x[0].contiguous().cpu().numpy()]
    return torch.from_numpy(np.stack(planes))[None].to(x.device)
