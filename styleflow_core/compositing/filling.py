"""Fill scenery that an edit uncovers, with the colour and texture of what lies around it."""

import numpy as np
import torch
from torch import Tensor

from styleflow_core.compositing.materials import Materials
from styleflow_core.networks.maps import blur, continued, displaced, erode, ramp
from styleflow_core.networks.resizing import resize

TEXTURE = 0.015  # of the frame's side: anything finer is mirrored into a hole, and anything coarser continued


def filled(materials: Materials, hole: Tensor) -> Tensor:
    """The photo's scenery, continued through a coarse `hole` and behind the subject."""
    photo, sigma = materials.photo, TEXTURE * materials.side
    sources = [
        erode(ramp(photo.mask([name], materials.coarse), 0.6, 0.9) * (1 - hole), sigma / 2)
        for name in materials.named("scenery")
    ]
    sources = [source for source in sources if source.max() > 0.5]
    if not sources:
        return photo.picture
    seen = torch.cat(sources, 1)
    shares = (20 * continued(seen, seen.sum(1, keepdim=True), sigma)).softmax(1)
    small, picture = resize(photo.picture, materials.coarse), torch.zeros_like(photo.picture)
    for source, share in zip(sources, shares.split(1, 1), strict=True):
        smooth = resize(continued(small, source, sigma), materials.fine)
        texture = (photo.picture - smooth) * resize(blur(source, 1), materials.fine)
        picture += resize(share, materials.fine) * (smooth + displaced(texture, _to_mirror_image(source)))
    return picture


def _to_mirror_image(source: Tensor) -> Tensor:
    """From each place to the nearest one in `source`, and as far again."""
    import cv2

    outside = (source[0, 0].numpy() <= 0.5).astype(np.uint8)
    _, nearest = cv2.distanceTransformWithLabels(outside, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    way = np.argwhere(outside == 0)[nearest - 1].transpose(2, 0, 1) - np.indices(outside.shape)
    return blur(2 * torch.from_numpy(way).flip(0)[None].float(), 2)
