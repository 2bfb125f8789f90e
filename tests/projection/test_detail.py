import pytest
import torch

from styleflow_core.networks.resizing import resize
from styleflow_core.projection.background import keep_background
from styleflow_core.projection.detail import carry_detail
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


def test_the_background_stays_and_uncovered_ground_takes_its_colour(likeness):
    was_subject, is_subject = torch.zeros(2, 1, 1, 64, 64)
    was_subject[..., 20:44, 14:34] = is_subject[..., 20:44, 26:46] = 1
    redrawn = likeness + 0.3
    result, _ = keep_background(likeness, redrawn, was_subject, is_subject)
    assert torch.equal(result[..., :40, :], likeness[..., :40, :])
    assert torch.allclose(result[..., 100:156, 120:170], redrawn[..., 100:156, 120:170])
    assert (result - likeness)[..., 100:156, 64:88].abs().max() < 0.05


@pytest.mark.parametrize("sign", [1, -1])
def test_coarse_masks_take_the_middle_for_the_subject(sign):
    truth = torch.zeros(6, 1, 16, 16)
    truth[..., 4:12, 5:11] = 1
    with seeded(0):
        patches = sign * (2 * truth - 1) * torch.randn(32, 1, 1) + 0.1 * torch.randn(6, 32, 16, 16)
    assert (coarse_masks(patches) - truth).abs().max() < 0.1
