"""The one way pictures change size between networks."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional as F


def resize(pictures: Tensor, size: tuple[int, int]) -> Tensor:
    """Whole factors average pixels, so that resizing in two steps equals resizing in one."""
    height, width = pictures.shape[-2:]
    if (height, width) == tuple(size):
        return pictures
    if height % size[0] == 0 and width % size[1] == 0:
        return F.avg_pool2d(pictures, (height // size[0], width // size[1]))
    return F.interpolate(pictures, size, mode="bilinear", antialias=height > size[0] or width > size[1])


def reduced_size(size: Sequence[int], side: int) -> tuple[int, int]:
    """Divided by the whole factor that brings its longer side nearest to `side` from above."""
    height, width = size
    factor = max(max(height, width) // side, 1)
    return height // factor, width // factor
