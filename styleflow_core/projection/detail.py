"""Carry what the generator cannot draw through an edit.

A photo is its reconstruction plus a residual: skin texture, stray hairs, jewellery, the background, and much
of the likeness. The residual follows the optical flow from the reconstruction to the edited picture, and
fades where the two show different things, since there it would be a ghost.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.networks.resizing import resize

FLOW_SIDE = 256
SAME, DIFFERENT = 0.05, 0.17  # local differences, on the −1…1 scale, between which the residual fades


def carry_detail(photo: Tensor, reconstruction: Tensor, edited: Tensor) -> tuple[Tensor, Tensor]:
    """The edited picture with the photo's detail, and a map of where that detail stayed in its place.

    All three are (1, 3, height, width).
    """
    size = photo.shape[2], photo.shape[3]
    scale = FLOW_SIDE / max(size)
    small = round(size[0] * scale), round(size[1] * scale)
    reconstruction, edited = reconstruction.clamp(-1, 1), edited.clamp(-1, 1)
    before, after = resize(reconstruction, small), resize(edited, small)
    shift = _optical_flow(after, before)
    difference = _structure(after) - _structure(_warp(before, shift))
    mismatch = blur(F.max_pool2d(blur(difference.square().mean(1, keepdim=True), 1.5).sqrt(), 5, 1, 2), 2.5)
    trust = ((DIFFERENT - mismatch) / (DIFFERENT - SAME)).clamp(0, 1)
    moved = _warp(photo - reconstruction, resize(shift, size))
    unmoved = (1 - shift.norm(dim=1, keepdim=True) * FLOW_SIDE / 2).clamp(0, 1)
    return edited + resize(trust, size) * moved, resize(trust * unmoved, size)


def _optical_flow(source: Tensor, target: Tensor) -> Tensor:
    """For each place in `source`, the way to the same thing in `target`, in half-sides as (1, 2, h, w)."""
    import cv2

    def grey(picture: Tensor) -> np.ndarray:
        return ((picture[0].mean(0) + 1) * 127.5).round().byte().cpu().numpy()

    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    pixels = torch.from_numpy(estimator.calc(grey(source), grey(target), None))  # type: ignore[call-overload]
    half_sides = torch.tensor([source.shape[3], source.shape[2]]) / 2
    return blur((pixels / half_sides).permute(2, 0, 1)[None].to(source.device), 3)


def _warp(picture: Tensor, shift: Tensor) -> Tensor:
    grid = F.affine_grid(torch.eye(2, 3, device=shift.device)[None], list(picture.shape), align_corners=False)
    grid = grid + shift.permute(0, 2, 3, 1)
    return F.grid_sample(picture, grid, mode="bicubic", padding_mode="reflection", align_corners=False)


def _structure(picture: Tensor) -> Tensor:
    """Mostly without broad shading: a change of light should not cost the detail."""
    return picture - 0.8 * blur(picture.mean(1, keepdim=True), 6)


def blur(x: Tensor, sigma: float) -> Tensor:
    radius = round(2.5 * sigma)
    taps = (-0.5 * (torch.arange(-radius, radius + 1, device=x.device) / sigma).square()).exp()
    kernel = (taps / taps.sum()).expand(x.shape[1], 1, 1, -1)
    x = F.conv2d(F.pad(x, [radius] * 4, mode="replicate"), kernel, groups=x.shape[1])
    return F.conv2d(x, kernel.transpose(2, 3), groups=x.shape[1])
