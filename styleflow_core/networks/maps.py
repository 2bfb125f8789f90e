"""Blurring, growing and spreading of (1, channels, h, w) maps. OpenCV is far quicker at these than torch."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from styleflow_core.networks.resizing import resize

WIDEST_KERNEL = 6  # in deviations of a pixel: a wider blur is made on a smaller copy


def size_of(x: Tensor) -> tuple[int, int]:
    return x.shape[-2], x.shape[-1]


def noise_like(x: Tensor) -> Tensor:
    """Normal, and the same every time."""
    return torch.randn(x.shape, generator=torch.Generator().manual_seed(0))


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


def smooth_ramp(x: Tensor, zero_at: float, one_at: float) -> Tensor:
    share = ramp(x, zero_at, one_at)
    return share.square() * (3 - 2 * share)


def mean_over(x: Tensor, weights: Tensor) -> Tensor:
    """(1, channels, 1, 1)."""
    return (x * weights).sum((2, 3), keepdim=True) / weights.sum().clamp_min(1e-6)


def continued(values: Tensor, known: Tensor, sigma: float = 1) -> Tensor:
    """Smooth the known places by `sigma`, and fill all others from the nearest of them."""
    weighted, weights = values * known, known
    while sigma > 3:
        weighted, weights, sigma = halved(weighted), halved(weights), sigma / 2
    return resize(_pulled(blur(weighted, sigma), blur(weights, sigma)), size_of(values))


def distance_to(mask: Tensor) -> Tensor:
    """From each pixel to the nearest where `mask` is over a half."""
    import cv2

    return _each(lambda a: cv2.distanceTransform((a <= 0.5).astype(np.uint8), cv2.DIST_L2, 5), mask)


def signed_distance(mask: Tensor) -> Tensor:
    """To the mask's outline, negative within it."""
    longest = sum(mask.shape)
    return (distance_to(mask) - distance_to(1 - mask)).clamp(-longest, longest)


def slope(x: Tensor, sigma: float) -> Tensor:
    """The smoothed gradient, across and down, as a shift has it."""
    return torch.cat(torch.gradient(blur(x, sigma), dim=(3, 2)), 1)


def closed(mask: Tensor, reach: float) -> Tensor:
    """1 in the mask, and in its gaps and hollows of up to twice that width."""
    return (distance_to((distance_to(mask.float()) > reach).float()) > reach).float()


def displaced(x: Tensor, shift: Tensor) -> Tensor:
    """At each place, what `x` has `shift` (1, 2, h, w) away. That is in its own pixels, and may be coarser than `x`."""
    import cv2

    height, width = size_of(x)
    across, down = resize(shift, (height, width))[0].cpu().numpy()
    across = across * (width / shift.shape[3]) + np.arange(width, dtype=np.float32)
    down = down * (height / shift.shape[2]) + np.arange(height, dtype=np.float32)[:, None]
    kind = cv2.INTER_CUBIC if x.shape[1] == 3 else cv2.INTER_LINEAR  # pictures stay sharp, and masks in range
    return _each(lambda a: cv2.remap(a, across, down, kind, borderMode=cv2.BORDER_REFLECT), x)


def _pulled(weighted: Tensor, weights: Tensor) -> Tensor:
    if max(size_of(weights)) == 1:
        return weighted / weights.clamp_min(1e-12)
    coarse = resize(_pulled(blur(halved(weighted), 1), blur(halved(weights), 1)), size_of(weights))
    uncertainty = 0.1 * weights.max() + 1e-12
    return (weighted + uncertainty * (1 - weights) * coarse) / (weights + uncertainty * (1 - weights))


def _each(operation: Callable[[np.ndarray], np.ndarray], x: Tensor) -> Tensor:
    planes = [operation(plane) for plane in x[0].contiguous().cpu().numpy()]
    return torch.from_numpy(np.stack(planes))[None].to(x.device)
