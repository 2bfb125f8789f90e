"""From a photo to the framed picture that a generator can draw.

Where the frame leaves the photo, the gap gets a mirror image, which a domain's `Padding` can blur and fade.
"""

import numpy as np
from PIL import Image
from torch import Tensor

from styleflow_core.domain.declaration import Padding
from styleflow_core.domain.protocols import Subject
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.pictures import to_tensor
from styleflow_core.photos.colour import to_srgb
from styleflow_core.photos.photo import Photo
from styleflow_core.photos.warping import bounding_box, frame_to_photo, placement, shrink_for, warp

_MARGIN = 0.1  # of the frame's side
_BLUR_RESOLUTION = 192  # pixels along that side: plenty for a wide blur


def cut_out(photo: Photo, subject: Subject, size: tuple[int, int], padding: Padding | None = None) -> Tensor:
    """The subject's frame as (1, 3, height, width) in sRGB. Only the pixels around the frame are read."""
    corners = np.asarray(subject.corners, float)
    side = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1).mean()
    wanted = bounding_box(corners, margin=max(round(_MARGIN * side), 3))
    (left, top), (right, bottom) = present = wanted.clip(0, photo.size)
    if left == right or top == bottom:
        raise StyleFlowError("The subject's frame lies outside the photo. Frame this photo anew.")

    to_crop = placement(left=-left, top=-top) @ frame_to_photo(corners, size)
    crop, to_small_crop = shrink_for(photo.pixels[top:bottom, left:right], to_crop)
    crop = np.asarray(to_srgb(Image.fromarray(crop), photo.profile))
    framed = warp(crop, to_small_crop, size)
    if padding and np.abs(corners - corners.clip(0, photo.size)).max() > 0.5:
        depths = np.abs(wanted - present).clip(min=padding.fade * side)
        framed = _fade_outwards(framed, crop, to_crop, present[1] - present[0], depths, side, padding.blur)
    return to_tensor(Image.fromarray(framed))


def _fade_outwards(
    framed: np.ndarray,
    crop: np.ndarray,
    to_crop: np.ndarray,
    extent: np.ndarray,
    padding: np.ndarray,
    side: float,
    blur: float,
) -> np.ndarray:
    """`crop` may have been shrunk; the other measures are in the photo's pixels, from the crop's corner."""
    import cv2

    step = side / _BLUR_RESOLUTION
    canvas_to_crop = placement(step, step, *-padding[0])
    width, height = np.ceil((extent + padding.sum(axis=0)) / step).astype(int)
    as_shrunk = placement(*(crop.shape[1::-1] / extent))
    canvas = warp(*shrink_for(crop, as_shrunk @ canvas_to_crop), (height, width)).astype(np.float32)
    blurred = cv2.GaussianBlur(canvas, (0, 0), blur * _BLUR_RESOLUTION)

    # The depth into the padding: 0 at the crop's edge, 1 at the canvas's, negative inside the crop.
    centres = (np.indices((width, height)).T + 0.5) * step - padding[0]
    depth = np.maximum(-centres / padding[0], (centres - extent) / padding[1]).max(axis=2).astype(np.float32)
    median = np.median(_mix(canvas, blurred, 3 * depth + 1), axis=(0, 1))

    to_canvas, size = np.linalg.inv(canvas_to_crop) @ to_crop, framed.shape[:2]
    depth = warp(depth, to_canvas, size, weights=True)
    soft = _mix(framed.astype(np.float32), warp(blurred, to_canvas, size), 3 * depth + 1)
    return _mix(soft, median, depth).round().clip(0, 255).astype(np.uint8)


def _mix(start: np.ndarray, end: np.ndarray, share: np.ndarray) -> np.ndarray:
    return start + (end - start) * share.clip(0, 1)[..., None]
