"""The part of a photo in which an edit is composed: upright, and wider than the subject's frame."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from styleflow_core.domain.protocols import Subject
from styleflow_core.networks.pictures import to_tensor
from styleflow_core.photos.colour import to_srgb
from styleflow_core.photos.photo import Photo
from styleflow_core.photos.warping import bounding_box, frame_to_photo, placement, resized, shrink_for, warp


@dataclass(frozen=True, eq=False)
class Canvas:
    box: tuple[int, int, int, int]
    """Left, top, right and bottom in the photo."""
    size: tuple[int, int]
    corners: np.ndarray
    """The subject's frame, in the canvas's pixels."""

    @classmethod
    def around(cls, subject: Subject, photo: Photo, side: int, margin: float) -> Self:
        """The frame is at most `side` pixels long on it, with `margin` times its length around it."""
        corners = np.asarray(subject.corners, float)
        box = bounding_box(corners, round(margin * _longer_side(corners))).clip(0, photo.size)
        extent = box[1] - box[0]
        width, height = size = np.ceil(extent * min(side / _longer_side(corners), 1)).astype(int)
        return cls(
            tuple(box.flatten().tolist()), (int(height), int(width)), (corners - box[0]) * size / extent
        )

    @cached_property
    def side(self) -> float:
        """The frame's longer side: the unit of every length in compositing."""
        return _longer_side(self.corners)

    @property
    def to_photo(self) -> np.ndarray:
        left, top, right, bottom = self.box
        return placement((right - left) / self.size[1], (bottom - top) / self.size[0], left, top)

    def cut(self, photo: Photo) -> Tensor:
        left, top, right, bottom = self.box
        part = resized(photo.pixels[top:bottom, left:right], self.size)
        return to_tensor(to_srgb(Image.fromarray(part), photo.profile))

    def place(self, framed: Tensor) -> Tensor:
        """A picture or another map over the frame, as one over the canvas."""
        to_frame = np.linalg.inv(frame_to_photo(self.corners, (framed.shape[2], framed.shape[3])))
        planes = [
            warp(*shrink_for(plane, to_frame), self.size, weights=framed.shape[1] != 3)
            for plane in framed[0].cpu().numpy()
        ]
        return torch.from_numpy(np.stack(planes))[None]

    def place_flow(self, flow: Tensor) -> Tensor:
        """The same for vectors, which turn and shrink with the frame."""
        turn = frame_to_photo(self.corners, (flow.shape[2], flow.shape[3]))[:2, :2]
        return torch.einsum("ij,njhw->nihw", torch.from_numpy(turn).float(), self.place(flow))

    def in_frame(self) -> Tensor:
        """1 for the pixels inside the frame, and 0 for the others."""
        centres = np.indices(self.size, np.float32)[::-1] + 0.5
        to_unit = np.linalg.inv(frame_to_photo(self.corners, (1, 1))).astype(np.float32)
        shares = np.tensordot(to_unit[:2, :2], centres, 1) + to_unit[:2, 2, None, None]
        return torch.from_numpy(((shares > 0) & (shares < 1)).all(0)).float()[None, None]


def _longer_side(corners: np.ndarray) -> float:
    return float(np.linalg.norm(corners[[1, 3]] - corners[0], axis=1).max())
