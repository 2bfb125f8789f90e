import pytest
import torch

from styleflow_core.compositing.dyeing import dye
from styleflow_core.compositing.painting import colour_of
from styleflow_core.domain.colours import Colour

LOCK = (..., slice(None), slice(60, 140))
BLOND = Colour.parse("#9f805b")
NOTHING = torch.zeros(1, 1, 200, 200)
INSIDE = (..., slice(None), slice(80, 120))


def lock_of(level):
    """Upright strands before a pale wall."""
    picture, mask = torch.full((1, 3, 200, 200), 0.6), torch.zeros(1, 1, 200, 200)
    picture[LOCK] = level + 0.08 * torch.randn(80, generator=torch.Generator().manual_seed(0))
    picture[LOCK] += torch.tensor([0.04, 0, -0.04]).view(3, 1, 1)
    mask[LOCK] = 1
    return picture, mask


@pytest.mark.parametrize("level", [-0.75, 0.2])
@pytest.mark.parametrize("asked", ["#1c1917", "#9f805b", "#8a2be2"])
def test_strands_take_the_colour_and_keep_their_order(level, asked):
    (picture, mask), colour = lock_of(level), Colour.parse(asked)
    dyed = dye(picture, mask, colour, 200, NOTHING)
    assert colour_of(dyed, mask).distance(colour) < 0.05
    assert (
        torch.corrcoef(torch.stack([each[INSIDE].mean(1).flatten() for each in (picture, dyed)]))[0, 1] > 0.85
    )
    assert torch.equal(dyed[..., :50], picture[..., :50])


def test_a_mask_that_is_too_wide_does_not_dye_the_wall():
    picture, mask = lock_of(-0.75)
    mask[..., 58:142] = 1
    assert (dye(picture, mask, Colour(200, 0, 0), 200, NOTHING) - picture)[..., 58].abs().max() < 0.1


def test_a_mere_sliver_of_fibres_is_dyed_too():
    picture, mask = lock_of(-0.75)
    sliver = 0 * mask
    sliver[..., 100] = 0.7
    assert dye(picture, sliver, Colour(200, 0, 0), 200, NOTHING).isfinite().all()


def test_with_no_fibres_nothing_changes():
    picture, mask = lock_of(0)
    assert torch.equal(dye(picture, 0 * mask, Colour(200, 0, 0), 200, NOTHING), picture)


def test_lightened_fibres_keep_darker_roots_beside_their_surface():
    (picture, mask), scalp = lock_of(-0.75), NOTHING.clone()
    scalp[..., 180:, :], mask[..., 180:, :] = 1, 0
    shade = dye(picture, mask, BLOND, 200, scalp)[INSIDE].mean(1)[0]
    assert shade[170:178].mean() < shade[:150].mean() - 0.2


def test_flat_black_fibres_are_lightened_less_and_get_strands_along_their_run():
    picture, mask = lock_of(-0.75)
    faint = picture.lerp(torch.tensor(-0.8), 0.95 * mask)
    clear, flat = (dye(each, mask, BLOND, 200, NOTHING)[INSIDE].mean(1)[0] for each in (picture, faint))
    assert -0.7 < flat.mean() < clear.mean() - 0.2
    assert flat.diff(dim=1).std() > 3 * flat.diff(dim=0).std() > 0
    assert flat.std() > 5 * faint[INSIDE].std()


def test_a_black_and_white_photo_stays_so():
    picture, mask = lock_of(-0.4)
    dyed = dye(picture.mean(1, keepdim=True).expand_as(picture), mask, BLOND, 200, NOTHING)
    assert dyed.std(1).max() < 1e-3 and dyed[INSIDE].mean() > -0.2
