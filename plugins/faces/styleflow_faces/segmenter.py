"""The regions of one person in a picture, with the picture's own edges."""

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor

from styleflow_core.plugin import Dino, Subject, resize, to_tensor
from styleflow_faces import refiner
from styleflow_faces.alignment import Frame
from styleflow_faces.refiner import Refiner
from styleflow_faces.region_network import SIDE, RegionNetwork
from styleflow_faces.regions import CLASSES, ROLES
from styleflow_faces.rough_regions import cut, frame_picture, lay, rough_regions


class FaceSegmenter:
    def __init__(self, weights: Path) -> None:
        self.network = RegionNetwork.load(weights / "segmenter.safetensors")
        self.refiner = Refiner.load(weights / "refiner.safetensors")

    @torch.no_grad()
    def __call__(self, picture: Image, subject: Subject, /) -> dict[str, Tensor]:
        frame = Frame.from_corners(subject.corners)
        is_drawing = picture.size == (round(2 * abs(frame.right)),) * 2
        shares = self._of_drawing(picture) if is_drawing else self._of_photo(picture, frame)
        return dict(zip(CLASSES, resize(shares, picture.size[::-1])[0], strict=True))

    def _of_drawing(self, drawing: Image) -> Tensor:
        """An edit makes many, and they are plain, so they do without DINOv2."""
        pixels = resize(to_tensor(drawing), (SIDE, SIDE))
        return self.refiner.shares_of(pixels, self.network.shares_of(pixels))

    def _of_photo(self, photo: Image, frame: Frame) -> Tensor:
        shares, small = rough_regions(self.network, photo, frame)
        pixels = frame_picture(photo, frame.widened(refiner.ZOOM), refiner.SIDE)
        rough = cut(shares, small, refiner.ZOOM, refiner.SIDE // 2)
        found = self.refiner.shares_of(pixels, rough, refiner.features_of(self._dino, pixels))
        shares **= 2  # beyond the refiner's view, faint doubts would be a haze
        shares /= shares.sum(0)
        lay(found, shares, small.widened(refiner.ZOOM))
        _drop_strays(shares, small)
        return torch.from_numpy(shares)[None]

    @cached_property
    def _dino(self) -> Dino:
        return Dino()


def _drop_strays(shares: np.ndarray, frame: Frame) -> None:
    """The wide look can take a bare wall for hair. So it may only continue what reaches into the frame."""
    own = [index for index, name in enumerate(CLASSES) if ROLES[name] == "subject"]
    person = shares[[*own, CLASSES.index("front")]].sum(0) > 0.5
    in_frame = cv2.fillConvexPoly(np.zeros(person.shape, np.uint8), frame.corners().astype(np.int32), [1]) > 0
    # Each pixel goes with the nearest piece, so that soft edges stay whole.
    _, pieces = cv2.distanceTransformWithLabels((~person).astype(np.uint8), cv2.DIST_L2, 3)
    strays = shares[own] * ~np.isin(pieces, pieces[person & in_frame])
    shares[own] -= strays
    shares[CLASSES.index("background")] += strays.sum(0)
