"""Whether two pictures show the same person, by the embedding that the StyleFlow paper uses."""

import math

import dlib
import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.plugin import resize, to_image
from styleflow_faces import dlib_models
from styleflow_faces.embedder import SIDE, Embedder

_SIDE = 256  # at which an aligned face is about as large as the 150 pixels that the network reads
_PADDING = 0.25


class DlibIdentity:
    threshold = 0.6

    def __init__(self) -> None:
        self.embedder = Embedder(dlib_models.file("dlib_face_recognition_resnet_model_v1"))

    def __call__(self, pictures: Tensor, /) -> Tensor:
        """Embeddings (N, 128) of FFHQ-aligned pictures of any size."""
        chips = [pictures.new_empty(0, 3, SIDE, SIDE), *(_chip(picture[None]) for picture in pictures)]
        return self.embedder.to(pictures.device)(torch.cat(chips))


def _chip(picture: Tensor) -> Tensor:
    """dlib's own cut-out, with the gradient of a plain resampling."""
    pixels = np.array(to_image(picture.detach()).resize((_SIDE, _SIDE), Image.Resampling.LANCZOS))
    with dlib_models.LOCK:
        box, _ = dlib_models.detect_aligned(pixels, least_score=0)
        shape = dlib_models.landmark_finder(5)(pixels, box)
    chip = (
        torch.from_numpy(dlib.get_face_chip(pixels, shape, SIDE, _PADDING)).permute(2, 0, 1)[None].to(picture)
    )
    if not picture.requires_grad:
        return chip
    place = dlib.get_face_chip_details(shape, SIDE, _PADDING)
    cos, sin = (place.rect.width() / _SIDE * of(place.angle) for of in (math.cos, math.sin))
    x = (place.rect.left() + place.rect.right() + 1) / _SIDE - 1
    y = (place.rect.top() + place.rect.bottom() + 1) / _SIDE - 1
    with torch.autocast(picture.device.type, enabled=False):
        grid = F.affine_grid(picture.new_tensor([[[cos, -sin, x], [sin, cos, y]]]), list(chip.shape), False)
        resampled = 127.5 * F.grid_sample(resize(picture, (_SIDE, _SIDE)), grid, align_corners=False)
    return chip + (resampled - resampled.detach())
