import pytest
import torch
from torch.nn import functional as F

from styleflow_core.networks.convolutions import depthwise, pointwise
from styleflow_core.training.loop import seeded


@pytest.fixture(autouse=True)
def without_onednn(monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)


@pytest.mark.parametrize(("side", "padding", "stride"), [(3, 1, 1), (4, 1, 1), (3, 1, 2), (5, 2, 2)])
def test_depthwise_gives_torchs_result_and_gradients(side, padding, stride):
    with seeded(0):
        x, kernel = torch.randn(2, 5, 9, 12).requires_grad_(), torch.randn(5, 1, side, side).requires_grad_()
    ours, theirs = depthwise(x, kernel, padding, stride), F.conv2d(x, kernel, None, stride, padding, groups=5)
    torch.testing.assert_close(ours, theirs)
    gradients = [torch.autograd.grad(y.square().mean(), (x, kernel)) for y in (ours, theirs)]
    torch.testing.assert_close(*gradients)


def test_pointwise_gives_torchs_result():
    with seeded(0):
        x, kernel, bias = torch.randn(2, 5, 4, 6), torch.randn(7, 5), torch.randn(7)
    torch.testing.assert_close(pointwise(x, kernel, bias), F.conv2d(x, kernel[..., None, None], bias))
