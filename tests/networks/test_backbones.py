import pytest
import timm
import torch

from styleflow_core.networks import mobilenet, resnet
from styleflow_core.training.loop import seeded


@pytest.mark.parametrize(
    ("name", "make"), [(mobilenet.NAME, mobilenet.MobileNetV3), (resnet.NAME, resnet.ResNet18)]
)
def test_it_is_timms_network(name, make):
    with seeded(0):
        theirs = timm.create_model(name, features_only=True)
        pictures = torch.randn(4, 3, 64, 96)
    ours = make()
    ours.load_state_dict(theirs.state_dict())
    for our_map, their_map in zip(ours(pictures), theirs(pictures), strict=True):
        assert torch.allclose(our_map, their_map, atol=1e-4)
