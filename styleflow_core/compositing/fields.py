"""Blurring, spreading and warping of (1, channels, h, w) maps. OpenCV is far quicker at these than torch."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor


def blur(x: Tensor, sigma: float) -> Tensor:
    import cv2

    side = 2 * round(2.5 * sigma) + 1
    return _through(lambda a: cv2.GaussianBlur(a, (side, side), sigma, borderType=cv2.BORDER_REPLICATE), x)


def dilate(x: Tensor, reach: int) -> Tensor:
    import cv2

    return _through(lambda a: cv2.dilate(a, np.ones((2 * reach + 1,) * 2, np.uint8)), x)


def ramp(x: Tensor, zero_at: float, one_at: float) -> Tensor:
    return ((x - zero_at) / (one_at - zero_at)).clamp(0, 1)


def spread(values: Tensor, known: Tensor, sigmas: tuple[float, ...]) -> Tensor:
    """Smooth the known places, and fill the others from the nearest of them. `sigmas` go from wide to narrow."""
    filled = torch.zeros_like(values)
    for sigma in sigmas:
        filled = (blur(values * known, sigma) + 0.02 * filled) / (blur(known, sigma) + 0.02)
    return filled


def optical_flow(source: Tensor, target: Tensor) -> Tensor:
    """For each place in `source`, the way to the same thing in `target`, in pixels as (1, 2, h, w)."""
    import cv2

    def texture(picture: Tensor) -> np.ndarray:
        """Without broad shading, or a change of light would pass for movement."""
        grey = picture.sum(1, keepdim=True) + 4
        return (200 * (grey / blur(grey, 8)).log() + 128).clamp(0, 255)[0, 0].byte().cpu().numpy()

    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    pixels = estimator.calc(texture(source), texture(target), None)  # type: ignore[call-overload]
    return blur(torch.from_numpy(pixels).permute(2, 0, 1)[None].to(source.device), 2.5)


def follower(shift: Tensor, size: tuple[int, int]) -> Callable[[Tensor], Tensor]:
    """What moves a map of this size along an optical flow of any size."""
    import cv2

    scale = np.float32([size[1] / shift.shape[3], size[0] / shift.shape[2]])  # type: ignore[arg-type]
    places = cv2.resize(_array(shift) * scale, size[::-1])
    places[..., 0] += np.arange(size[1], dtype=np.float32)
    places[..., 1] += np.arange(size[0], dtype=np.float32)[:, None]

    def remap(array: np.ndarray) -> np.ndarray:
        return cv2.remap(array, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)  # type: ignore[call-overload]

    return lambda x: _through(remap, x)


def _through(operation: Callable[[np.ndarray], np.ndarray], x: Tensor) -> Tensor:
    return torch.from_numpy(np.atleast_3d(operation(_array(x)))).permute(2, 0, 1)[None].to(x.device)


def _array(x: Tensor) -> np.ndarray:
    return x[0].permute(1, 2, 0).contiguous().cpu().numpy()
