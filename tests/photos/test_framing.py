import tracemalloc

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage import data

from styleflow_core.domain.declaration import Padding
from styleflow_core.domain.protocols import Subject
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.pictures import to_image, to_tensor
from styleflow_core.photos.framing import centre_crop, cut_out, whole_frame
from styleflow_core.projection.photos import Photo

COFFEE = Photo(data.coffee())  # 600 × 400
CHEQUERS = Photo((np.indices((400, 600)).sum(axis=0) % 2 * 80 + 88).astype(np.uint8))
FFHQ = Padding(blur=0.02, fade=0.3)
LEVEL = 1 / 127.5


def square(x, y, side, degrees=0.0, mask=None):
    corners = complex(x, y) + np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) * side / 2 * 1j ** (degrees / 90)
    return Subject(np.stack([corners.real, corners.imag], axis=1), mask)


def plain_recipe(pixels, corners, size):
    """FFHQ's crop, pad and warp, step by step at full resolution."""
    side = np.linalg.norm(corners[1] - corners[0])
    border = max(round(0.1 * side), 3)
    low, high = np.floor(corners.min(0)).astype(int) - border, np.ceil(corners.max(0)).astype(int) + border
    start, stop = np.maximum(low, 0), np.minimum(high, pixels.shape[1::-1])
    canvas, corners = pixels[start[1] : stop[1], start[0] : stop[0]].astype(float), corners - start
    overhang = np.array([start - low, high - stop])
    if overhang.max() > border - 4:
        (left, top), (right, bottom) = np.maximum(overhang, round(0.3 * side))
        canvas = np.pad(canvas, [(top, bottom), (left, right), (0, 0)], "reflect")
        y, x = np.indices(canvas.shape[:2])
        depth = 1 - np.min([x / left, y / top, x[:, ::-1] / right, y[::-1] / bottom], axis=0)[..., None]
        canvas += (gaussian_filter(canvas, [0.02 * side, 0.02 * side, 0]) - canvas) * (3 * depth + 1).clip(
            0, 1
        )
        canvas += (np.median(canvas, axis=(0, 1)) - canvas) * depth.clip(0, 1)
        corners = corners + np.array([left, top])
    quad, image = corners[[0, 3, 2, 1]].ravel(), Image.fromarray(canvas.round().astype(np.uint8))
    large = image.transform((4 * size, 4 * size), Image.Transform.QUAD, quad, Image.Resampling.BILINEAR)
    return to_tensor(large.resize((size, size), Image.Resampling.LANCZOS))


@pytest.mark.parametrize(
    "subject",
    [
        square(300, 200, 250, 20),
        square(60, 70, 300, -25),
        square(300, 200, 640, 5),
        square(585, 200, 70, 100),
    ],
)
def test_cutting_follows_the_recipe(subject):
    difference = (
        cut_out(COFFEE, subject, (160, 160), FFHQ) - plain_recipe(COFFEE.pixels, subject.corners, 160)
    ).abs()
    assert difference.mean() < 1.2 * LEVEL and difference.quantile(0.99) < 10 * LEVEL


def test_an_aligned_picture_is_cut_out_exactly():
    assert torch.equal(cut_out(COFFEE, whole_frame(COFFEE), (400, 600)), to_tensor(COFFEE.srgb()))


def test_a_centre_crop_has_the_frames_shape():
    assert centre_crop(COFFEE, (1, 3)).corners.tolist() == [[0, 100], [600, 100], [600, 300], [0, 300]]


def test_fine_patterns_do_not_alias():
    assert cut_out(CHEQUERS, square(300, 200, 250, 17), (64, 64)).std() < LEVEL


def test_cutting_from_48_megapixels_reads_only_the_frame():
    photo = Photo(np.broadcast_to(np.uint8([10, 20, 30]), (6000, 8000, 3)))
    cut_out(COFFEE, square(0, 0, 50), (8, 8))  # imports are not the subject here
    tracemalloc.start()
    framed = cut_out(photo, square(100, 3000, 600, 10), (128, 128), FFHQ)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6 and to_image(framed).getcolors() == [(128 * 128, (10, 20, 30))]


def test_a_frame_that_misses_the_photo_is_an_error():
    with pytest.raises(StyleFlowError, match="outside the photo"):
        cut_out(COFFEE, square(2000, 200, 100), (8, 8))
