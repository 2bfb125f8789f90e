"""How things moved between pictures of the generator's frame."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from styleflow_core.networks.maps import blur, displaced, size_of
from styleflow_core.networks.resizing import resize

SIDE = 256
ROUNDS = 5
MISMATCH = 0.01  # of the frame's side: a flow that is further than this from a fit is a false match


def optical_flow(pictures: Sequence[Tensor]) -> Tensor:
    """For each place in the first picture, the way through all the others to the same thing in the last."""
    import cv2

    shape = size_of(pictures[0])
    size = round(shape[0] * SIDE / max(shape)), round(shape[1] * SIDE / max(shape))
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow = torch.zeros(1, 2, *size)
    for source, target in pairwise(_texture(resize(picture, size)) for picture in pictures):
        step = torch.from_numpy(estimator.calc(source, target, None))  # type: ignore[call-overload]
        flow = flow + displaced(step.permute(2, 0, 1)[None], flow)
    return flow


def fitted(flow: Tensor, known: Tensor, powers: Sequence[tuple[int, int]], side: float) -> Tensor:
    """A polynomial in these powers of x and y, by least squares that are reweighted to drop false matches."""
    inside = known.flatten()
    if inside.sum() < len(powers):
        return torch.zeros_like(flow)
    places = torch.cartesian_prod(*map(torch.arange, size_of(flow))).T / side
    y, x = places - places[:, inside].mean(1, keepdim=True)
    terms = torch.stack([x**across * y**down for across, down in powers], 1)
    seen, wanted = terms[inside], flow[0].flatten(1).T[inside]
    weights = torch.ones(len(seen), 1)
    for _ in range(ROUNDS):
        fit = torch.linalg.lstsq(weights * seen, weights * wanted).solution
        misses = (seen @ fit - wanted) / (MISMATCH * side)
        weights = (1 + misses.square().sum(1, keepdim=True)).rsqrt()
    return (terms @ fit).T.reshape(flow.shape)


def _texture(picture: Tensor) -> np.ndarray:
    """Without broad shading, or a change of light would pass for movement."""
    grey = picture.clamp(-1, 1).sum(1, keepdim=True) + 4
    return (200 * (grey / blur(grey, SIDE / 32)).log() + 128).clamp(0, 255)[0, 0].byte().numpy()
