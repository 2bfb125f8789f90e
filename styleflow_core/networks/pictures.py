"""Between PIL's bytes and the networks' tensors."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor


def to_tensor(image: Image.Image) -> Tensor:
    """(1, 3, height, width) in −1…1."""
    pixels = torch.from_numpy(np.array(image.convert("RGB")))
    return pixels.permute(2, 0, 1)[None].contiguous().float().div_(127.5).sub_(1)


def to_image(picture: Tensor) -> Image.Image:
    """One picture, (1, 3, height, width) or (3, height, width), rounded to bytes as NVIDIA's tools round."""
    if picture.shape[:-2] not in ((1, 3), (3,)):
        raise ValueError(f"Expected one RGB picture, got the shape {tuple(picture.shape)}.")
    levels = picture.detach().squeeze(0).float().mul(127.5).add_(128).clamp_(0, 255)
    return Image.fromarray(levels.to(torch.uint8).permute(1, 2, 0).contiguous().cpu().numpy())
