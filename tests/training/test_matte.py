import pytest
import torch

from styleflow_core.training.loop import seeded
from styleflow_core.training.matte import coarse_masks


@pytest.mark.parametrize("sign", [1, -1])
def test_coarse_masks_take_the_middle_for_the_subject(sign):
    truth = torch.zeros(6, 1, 16, 16)
    truth[..., 4:12, 5:11] = 1
    with seeded(0):
        patches = sign * (2 * truth - 1) * torch.randn(32, 1, 1) + 0.1 * torch.randn(6, 32, 16, 16)
    assert (coarse_masks(patches) - truth).abs().max() < 0.1
