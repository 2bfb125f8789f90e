"""A user's mask: white where edits may show."""

from pathlib import Path

from PIL import Image, ImageChops

from styleflow_core.errors import StyleFlowError
from styleflow_core.photos.opening import open_photo


def open_mask(source: Path | Image.Image, size: tuple[int, int]) -> Image.Image:
    """Grey, for a picture of that width and height. What is transparent counts as black."""
    mask = open_photo(source)
    if abs(mask.size[0] * size[1] / (mask.size[1] * size[0]) - 1) > 0.01:
        raise StyleFlowError(f"The mask is {mask.size} and the picture {size}. Give both one shape.")
    weights = mask.srgb().convert("L")
    if mask.alpha is not None:
        weights = ImageChops.multiply(weights, Image.fromarray(mask.alpha))
    return weights.resize(size, Image.Resampling.BILINEAR)
