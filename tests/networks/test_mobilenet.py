import timm
import torch

from styleflow_core.networks import mobilenet
from styleflow_core.training.loop import seeded


def test_it_is_timms_network():
    with seeded(0):
        theirs = timm.create_model(mobilenet.NAME, features_only=True)
        pictures = torch.randn(4, 3, 64, 96)
    ours = mobilenet.MobileNetV3()
    ours.load_state_dict(theirs.state_dict())
    assert torch.allclose(ours(pictures)[-1], theirs(pictures)[-1], atol=1e-4)
