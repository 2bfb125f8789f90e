"""The regions of one person in a picture, with the picture's own edges."""

from pathlib import Path

import cv2
import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor

from styleflow_core.plugin import Subject, guided_filter, quick_precision, resize, to_tensor
from styleflow_faces.alignment import Frame
from styleflow_faces.hairline import settled
from styleflow_faces.region_network import SIDE, RegionNetwork
from styleflow_faces.regions import CLASSES, ROLES
from styleflow_faces.views import frame_view

WIDE = 2.5  # frames: the second look, for long hair, shoulders and neighbours
OVERLAP = 0.06  # of a look's side, over which it gives way to the wider one


class FaceSegmenter:
    def __init__(self, weights: Path) -> None:
        self.network = RegionNetwork.load(weights)

    @torch.no_grad()
    def __call__(self, picture: Image, subject: Subject, /) -> dict[str, Tensor]:
        frame = Frame.from_corners(subject.corners)
        is_drawing = picture.size == (round(2 * abs(frame.right)),) * 2
        # The network answers at half its side. A photo's finer edges come from its own colours.
        scale = min((SIDE if is_drawing else SIDE / 2) / (2 * abs(frame.right)), 1)
        size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
        small = Frame(frame.centre * scale, frame.right * scale)
        shares = np.zeros((len(CLASSES), size[1], size[0]), np.float32)
        shares[CLASSES.index("background")] = 1
        for zoom in (1,) if is_drawing else (WIDE, 1):
            found = self._look(picture, frame.widened(zoom))
            to_look = small.widened(zoom).to_pixels(found.shape[1])
            weight = 1 if is_drawing else _placed(_fading(found.shape[1]), to_look, size)
            shares += weight * (np.stack([_placed(plane, to_look, size) for plane in found]) - shares)
        if not is_drawing:
            _drop_strays(shares, in_frame=np.asarray(weight) > 0.5)
        pixels, side = to_tensor(picture), 2 * abs(small.right)
        masks = _sharpened(
            settled(torch.from_numpy(shares)[None], resize(pixels, size[::-1]), side), pixels, side
        )
        return dict(zip(CLASSES, masks[0], strict=True))

    def _look(self, picture: Image, frame: Frame) -> np.ndarray:
        pixels = torch.from_numpy(frame_view(picture, frame, SIDE).pixels).permute(2, 0, 1)[None] / 127.5 - 1
        with quick_precision(pixels.device):
            return self.network(pixels)[0].float().softmax(0).contiguous().numpy()


def _drop_strays(shares: np.ndarray, in_frame: np.ndarray) -> None:
    """The wide look can take a bare wall for hair. So it may only continue what reaches into the frame."""
    own = [index for index, name in enumerate(CLASSES) if ROLES[name] == "subject"]
    person = shares[[*own, CLASSES.index("front")]].sum(0) > 0.5
    # Each pixel goes with the nearest piece, so that soft edges stay whole.
    _, pieces = cv2.distanceTransformWithLabels((~person).astype(np.uint8), cv2.DIST_L2, 3)
    strays = shares[own] * ~np.isin(pieces, pieces[person & in_frame])
    shares[own] -= strays
    shares[CLASSES.index("background")] += strays.sum(0)


def _sharpened(shares: Tensor, picture: Tensor, side: float) -> Tensor:
    if shares.shape[2:] == picture.shape[2:] and side >= SIDE:
        return shares
    masks = guided_filter(shares, picture, max(side / 128, 1))
    return masks / masks.sum(1, keepdim=True).clamp_min(1e-6)


def _placed(plane: np.ndarray, to_look: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, to_look, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _fading(side: int) -> np.ndarray:
    steps = np.linspace(0, 1, side, dtype=np.float32)
    rise = (np.minimum(steps, 1 - steps) / OVERLAP).clip(max=1)
    return np.outer(rise, rise)
