"""The region network's answer for a whole picture. Shares are (classes, h, w), with the frame in their pixels."""

import cv2
import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor

from styleflow_faces.alignment import Frame
from styleflow_faces.region_network import SIDE, RegionNetwork
from styleflow_faces.regions import CLASSES
from styleflow_faces.views import frame_view

WIDE = 2.5  # frames: the second look, for long hair, shoulders and neighbours
OVERLAP = 0.06  # of a look's side, over which it gives way to the wider one


def rough_regions(network: RegionNetwork, photo: Image, frame: Frame) -> tuple[np.ndarray, Frame]:
    scale = min(SIDE / (2 * abs(frame.right)), 1)
    small = Frame(frame.centre * scale, frame.right * scale)
    shares = np.zeros((len(CLASSES), *(max(round(n * scale), 1) for n in photo.size[::-1])), np.float32)
    shares[CLASSES.index("background")] = 1
    for zoom in (WIDE, 1):
        lay(network.shares_of(frame_picture(photo, frame.widened(zoom), SIDE)), shares, small.widened(zoom))
    return shares, small


def lay(found: Tensor, shares: np.ndarray, frame: Frame) -> None:
    """Writes what was `found` in that frame into `shares`."""
    steps = np.linspace(0, 1, found.shape[2], dtype=np.float32)
    rise = (np.minimum(steps, 1 - steps) / OVERLAP).clip(max=1)
    weight, *planes = (
        cv2.warpAffine(
            plane,
            frame.to_pixels(len(steps)),
            shares.shape[:0:-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        for plane in (np.outer(rise, rise), *found[0].contiguous().numpy())
    )
    for share, plane in zip(shares, planes, strict=True):
        share += weight * (plane - share)


def cut(shares: np.ndarray, frame: Frame, zoom: float, side: int) -> Tensor:
    matrix = frame.widened(zoom).to_pixels(side)
    planes = [
        cv2.warpAffine(plane, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE) for plane in shares
    ]
    return torch.from_numpy(np.stack(planes))[None]


def frame_picture(photo: Image, frame: Frame, side: int) -> Tensor:
    return torch.from_numpy(frame_view(photo, frame, side).pixels).permute(2, 0, 1)[None] / 127.5 - 1
