import pytest
import torch
from styleflow_core.compositing.background import Outlines
from styleflow_core.compositing.detail import carry_detail

from styleflow_core.networks.resizing import resize
from styleflow_core.training.loop import seeded
from styleflow_core.training.matte import coarse_masks


@pytest.fixture
def likeness():
    with seeded(0):
        return resize(torch.rand(1, 3, 24, 24) - 0.5, (256, 256))


def with_mole(picture, x):
    marked = picture.clone()
    marked[..., 120:126, x : x + 6] -= 0.4
    return marked


def test_detail_moves_with_the_picture(likeness):
    moved = likeness.roll(10, 3)
    result, unmoved = carry_detail(with_mole(likeness, 100), likeness, moved)
    assert (result - with_mole(moved, 110))[..., 100:150, 80:140].abs().max() < 0.1
    assert unmoved[..., 100:150, 80:140].max() == 0


def test_detail_is_dropped_where_the_content_changes_and_kept_under_new_light(likeness):
    covered = likeness.clone()
    covered[..., 100:150, 80:130] = 0.9 * (torch.arange(50) // 5 % 2)
    photo = with_mole(likeness, 100)
    assert (carry_detail(photo, likeness, covered)[0] - covered).abs().max() < 0.05
    assert (carry_detail(photo, likeness, likeness + 0.2)[0] - (photo + 0.2)).abs().max() < 0.05


def test_new_content_shows_only_where_the_edit_is_meant_to_draw(likeness):
    stripes = torch.zeros_like(likeness)
    stripes[..., 100:150, 40:80] = stripes[..., 100:150, 170:210] = 0.4 * (-1) ** torch.arange(40)
    photo = with_mole(likeness, 190)
    result, _ = carry_detail(photo, likeness, likeness + stripes, [(0, 0, 0.5, 1)])
    assert (result - likeness - stripes)[..., :100].abs().max() < 0.05
    assert (result - photo)[..., 150:].abs().max() < 0.1


def test_a_colour_that_the_likeness_missed_survives_a_slight_redrawing(likeness):
    photo, edited = likeness.clone(), likeness.clone()
    photo[:, 0, 120:130, 100:110] += 0.2
    photo[:, 2, 120:130, 100:110] -= 0.2
    edited[..., 100:150, 80:130] += 0.16 * (-1) ** torch.arange(50)
    red, _, blue = (carry_detail(photo, likeness, edited)[0] - edited)[0, :, 122:128, 102:108].mean((1, 2))
    assert red - blue > 0.3


def test_the_background_stays_and_the_subject_leaves_no_ghost(likeness):
    def scene(ground, left):
        picture, matte = ground.clone(), torch.zeros(1, 1, 64, 64)
        picture[..., 80:176, left : left + 80] = 0.6 + likeness[..., :96, :80]
        matte[..., 20:44, left // 4 : left // 4 + 20] = 1
        return picture, matte

    ground = likeness / 4 - 0.5
    (photo, was), (drawn, _), (wanted, now) = scene(ground, 56), scene(ground + 0.2, 56), scene(ground, 80)
    result, _ = carry_detail(photo, drawn, scene(ground + 0.4, 80)[0], (), Outlines(was, now))
    assert torch.equal(result[..., :40, :], photo[..., :40, :])
    assert (result - wanted)[..., 100:156, 96:144].abs().mean() < 0.03
    assert (result - wanted)[..., 100:156, 52:72].abs().mean() < 0.1


@pytest.mark.parametrize("sign", [1, -1])
def test_coarse_masks_take_the_middle_for_the_subject(sign):
    truth = torch.zeros(6, 1, 16, 16)
    truth[..., 4:12, 5:11] = 1
    with seeded(0):
        patches = sign * (2 * truth - 1) * torch.randn(32, 1, 1) + 0.1 * torch.randn(6, 32, 16, 16)
    assert (coarse_masks(patches) - truth).abs().max() < 0.1
