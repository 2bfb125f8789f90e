import numpy as np
import pytest
import torch
from icc_profiles import LINEAR_GREY, WIDE_GAMUT
from skimage import data

from styleflow_core.domain.protocols import Subject
from styleflow_core.networks.maps import displaced
from styleflow_core.networks.pictures import to_image
from styleflow_core.photos.canvas import Canvas
from styleflow_core.photos.framing import whole_frame
from styleflow_core.photos.pasting import paste_back
from styleflow_core.photos.photo import Photo

COFFEE = Photo(data.coffee())  # 600 × 400
CHEQUERS = Photo((np.indices((400, 600)).sum(axis=0) % 2 * 80 + 88).astype(np.uint8))
LEVEL = 1 / 127.5


def square(x, y, side, degrees=0.0):
    corners = complex(x, y) + np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) * side / 2 * 1j ** (degrees / 90)
    return Subject(np.stack([corners.real, corners.imag], axis=1))


def whole(photo, side):
    canvas = Canvas.around(whole_frame(photo), photo, side, 0.5)
    return canvas, canvas.cut(photo)


def test_a_canvas_of_the_photos_size_goes_in_and_out_exactly():
    canvas, before = whole(COFFEE, 600)
    after = before.flip(3)
    for detail in (None, torch.zeros(1, 1, 400, 600)):
        assert np.array_equal(paste_back(COFFEE, canvas, before, after, None, detail).pixels, to_image(after))


def test_a_fine_drawing_does_not_alias_on_a_small_subject():
    canvas = Canvas.around(square(300, 200, 50, 17), COFFEE, 640, 0.5)
    chequers = torch.from_numpy(CHEQUERS.pixels[:, :400] - 128.0).float()[None, None]
    assert canvas.place(chequers)[canvas.in_frame() > 0].abs().max() <= 2


@pytest.mark.parametrize("side", [60, 300, 700])
def test_a_change_lands_where_it_was_drawn(side):
    flat, subject = Photo(np.full((400, 600, 3), 50, np.uint8)), square(300.3, 200.6, side, 30)
    canvas, mark = Canvas.around(subject, flat, 200, 0.5), torch.zeros(1, 3, 128, 128)
    mark[..., 40:56, 72:88] = 1
    before = canvas.cut(flat)
    change = (
        paste_back(flat, canvas, before, before + canvas.place(mark) * canvas.in_frame()).pixels[..., 0]
        - 50.0
    )
    centre = ((np.indices(change.shape) + 0.5) * change).sum(axis=(1, 2))[::-1] / change.sum()
    top_left, top_right, _, bottom_left = subject.corners
    expected = top_left + (top_right - top_left) * 80 / 128 + (bottom_left - top_left) * 48 / 128
    assert centre == pytest.approx(expected, abs=0.1)


def test_a_flow_turns_with_the_frame():
    canvas = Canvas.around(square(300, 200, 100, 90), COFFEE, 640, 0.5)
    rightwards = torch.tensor([1.0, 0]).view(1, 2, 1, 1).repeat(1, 1, 50, 50)
    assert canvas.place_flow(rightwards)[0, :, 100, 100].tolist() == pytest.approx([0, 2], abs=1e-4)


def test_what_did_not_change_is_untouched():
    photo = Photo(COFFEE.pixels, CHEQUERS.pixels, WIDE_GAMUT, b"exif")
    canvas, before = whole(photo, 150)
    after, shift, detail = before.clone(), torch.zeros(1, 2, 100, 150), torch.ones(1, 1, 100, 150)
    after[..., :50], shift[..., :50], detail[..., :50] = -before[..., :50], 1.5, 0
    pasted = paste_back(photo, canvas, before, after, shift, detail)
    changed = (pasted.pixels != photo.pixels).any(axis=2)
    assert not changed[:, 210:].any() and changed[:, :190].mean() > 0.8
    assert pasted.alpha is photo.alpha and (pasted.profile, pasted.exif) == (WIDE_GAMUT, b"exif")


def test_detail_finer_than_the_canvas_stays_where_it_is_kept():
    canvas, before = whole(CHEQUERS, 75)
    detail = torch.ones(1, 1, 50, 75)
    detail[..., 38:] = 0
    pixels = paste_back(CHEQUERS, canvas, before, before + 20 * LEVEL, None, detail).pixels
    assert np.array_equal(pixels[:, :280], CHEQUERS.pixels[:, :280] + 20)
    assert np.abs(pixels[:, 320:] - 148.0).max() <= 1


def test_detail_finer_than_the_canvas_follows_a_move():
    canvas, before = whole(COFFEE, 150)
    shift = torch.tensor([2.0, -1]).view(1, 2, 1, 1).repeat(1, 1, 50, 75)
    pixels = paste_back(COFFEE, canvas, before, displaced(before, shift), shift).pixels
    assert np.array_equal(pixels[8:, :-16], COFFEE.pixels[:-8, 16:])


@pytest.mark.parametrize(
    ("colour", "profile"), [((180, 120, 90), WIDE_GAMUT), (60, LINEAR_GREY), (60, None)], ids="wlg"
)
def test_the_change_is_converted_into_the_photos_colours(colour, profile):
    photo = Photo(np.full((32, 32, *np.shape(colour)), colour, np.uint8), profile=profile)
    canvas, before = whole(photo, 16)
    after = before + LEVEL * (30 if photo.is_grey else torch.tensor([-60, 50, 0]).view(3, 1, 1))
    pasted = paste_back(photo, canvas, before, after)
    assert pasted.is_grey == photo.is_grey
    assert (canvas.cut(pasted) - after).abs().max() < 2.1 * LEVEL


def test_colours_beyond_srgb_survive_an_edit():
    photo = Photo(np.full((8, 8, 3), (0, 230, 0), np.uint8), profile=WIDE_GAMUT)
    canvas, before = whole(photo, 8)
    red, green, _ = paste_back(photo, canvas, before, before - 10 * LEVEL).pixels[4, 4]
    assert red == 0 and 215 < green < 225
