import tracemalloc

import numpy as np
import pytest
import torch
from icc_profiles import LINEAR_GREY, WIDE_GAMUT
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage import data
from skimage.draw import polygon2mask

from styleflow_core.domain.protocols import Subject
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.pictures import to_image, to_tensor
from styleflow_core.photos.framing import centre_crop, cut_out, paste_back, whole_frame
from styleflow_core.projection.photos import Photo

COFFEE = Photo(data.coffee())  # 600 × 400
CHEQUERS = Photo((np.indices((400, 600)).sum(axis=0) % 2 * 80 + 88).astype(np.uint8))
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
        cut_out(COFFEE, subject, (160, 160)) - plain_recipe(COFFEE.pixels, subject.corners, 160)
    ).abs()
    assert difference.mean() < 1.2 * LEVEL and difference.quantile(0.99) < 10 * LEVEL


def test_an_aligned_picture_goes_in_and_out_exactly():
    subject = whole_frame(COFFEE)
    before = cut_out(COFFEE, subject, (400, 600))
    assert torch.equal(before, to_tensor(COFFEE.srgb()))
    after = before.flip(3)
    for keep in (None, torch.zeros(1, 1, 400, 600)):
        assert np.array_equal(paste_back(COFFEE, subject, before, after, keep).pixels, to_image(after))


def test_a_centre_crop_has_the_frames_shape_and_fades_only_inside_the_photo():
    assert centre_crop(COFFEE, (1, 3)).corners.tolist() == [[0, 100], [600, 100], [600, 300], [0, 300]]
    subject = centre_crop(CHEQUERS, (64, 64))
    before = cut_out(CHEQUERS, subject, (64, 64))
    change = paste_back(CHEQUERS, subject, before, before + 40 * LEVEL).pixels.astype(int) - CHEQUERS.pixels
    assert (change[:, 130:470] == 40).all() and not change[:, :101].any() and not change[:, 499:].any()
    assert np.abs(np.diff(change[0])).max() <= 4


def test_fine_patterns_do_not_alias_either_way():
    assert cut_out(CHEQUERS, square(300, 200, 250, 17), (64, 64)).std() < LEVEL
    flat, subject = Photo(np.full((400, 600, 3), 128, np.uint8)), square(300, 200, 50, 17)
    before = cut_out(flat, subject, (400, 600))
    pasted = paste_back(flat, subject, before, to_tensor(CHEQUERS.srgb()))
    assert np.abs(pasted.pixels - 128.0).max() <= 2


@pytest.mark.parametrize("side", [60, 300, 700])
def test_a_change_lands_where_it_was_made(side):
    flat, subject = Photo(np.full((400, 600, 3), 50, np.uint8)), square(300.3, 200.6, side, 30)
    before = cut_out(flat, subject, (128, 128))
    after = before.clone()
    after[..., 40:56, 72:88] += 1
    change = paste_back(flat, subject, before, after).pixels[..., 0] - 50.0
    centre = ((np.indices(change.shape) + 0.5) * change).sum(axis=(1, 2))[::-1] / change.sum()
    top_left, top_right, _, bottom_left = subject.corners
    expected = top_left + (top_right - top_left) * 80 / 128 + (bottom_left - top_left) * 48 / 128
    assert centre == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("keep", [None, torch.zeros(1, 1, 64, 64)])
def test_all_but_the_mask_is_untouched(keep):
    photo = Photo(COFFEE.pixels, CHEQUERS.pixels, WIDE_GAMUT, b"exif")
    mask = np.zeros((100, 100))
    mask[:, :45] = 1
    subject = square(150, 200, 380, 30, mask)
    before = cut_out(photo, subject, (64, 64))
    assert np.array_equal(paste_back(photo, subject, before, before.clone(), keep).pixels, photo.pixels)

    pasted = paste_back(photo, subject, before, -before, keep)
    a, b, c, d = subject.corners[:, ::-1] - 0.5
    left_half = polygon2mask((400, 600), [a, (a + b) / 2, (c + d) / 2, d])
    changed = (pasted.pixels != photo.pixels).any(axis=2)
    assert not changed[~left_half].any() and changed[left_half].mean() > 0.8
    assert pasted.alpha is photo.alpha and (pasted.profile, pasted.exif) == (WIDE_GAMUT, b"exif")


def test_keep_decides_where_fine_detail_stays():
    subject = square(300, 200, 400)
    before = cut_out(CHEQUERS, subject, (50, 50))
    keep = torch.ones(1, 1, 50, 50)
    keep[..., 25:] = 0
    pixels = paste_back(CHEQUERS, subject, before, before + 20 * LEVEL, keep).pixels
    assert np.array_equal(pixels[:, 150:280], CHEQUERS.pixels[:, 150:280] + 20)
    assert np.abs(pixels[:, 320:450] - 148.0).max() <= 1


@pytest.mark.parametrize(
    ("colour", "profile"), [((180, 120, 90), WIDE_GAMUT), (60, LINEAR_GREY), (60, None)], ids="wlg"
)
def test_the_change_is_converted_into_the_photos_colours(colour, profile):
    photo = Photo(np.full((32, 32, *np.shape(colour)), colour, np.uint8), profile=profile)
    before = cut_out(photo, whole_frame(photo), (16, 16))
    after = before + LEVEL * (30 if photo.is_grey else torch.tensor([-60, 50, 0]).view(3, 1, 1))
    pasted = paste_back(photo, whole_frame(photo), before, after)
    assert pasted.is_grey == photo.is_grey
    assert (cut_out(pasted, whole_frame(photo), (16, 16)) - after).abs().max() < 2.1 * LEVEL


def test_colours_beyond_srgb_survive_an_edit():
    photo = Photo(np.full((8, 8, 3), (0, 230, 0), np.uint8), profile=WIDE_GAMUT)
    before = cut_out(photo, whole_frame(photo), (8, 8))
    red, green, _ = paste_back(photo, whole_frame(photo), before, before - 10 * LEVEL).pixels[4, 4]
    assert red == 0 and 215 < green < 225


def test_cutting_from_48_megapixels_reads_only_the_frame():
    photo = Photo(np.broadcast_to(np.uint8([10, 20, 30]), (6000, 8000, 3)))
    cut_out(COFFEE, square(0, 0, 50), (8, 8))  # imports are not the subject here
    tracemalloc.start()
    framed = cut_out(photo, square(100, 3000, 600, 10), (128, 128))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6 and to_image(framed).getcolors() == [(128 * 128, (10, 20, 30))]


def test_a_frame_that_misses_the_photo_is_an_error():
    with pytest.raises(StyleFlowError, match="outside the photo"):
        cut_out(COFFEE, square(2000, 200, 100), (8, 8))
