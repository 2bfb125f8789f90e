import gc
import weakref

import numpy as np
import pytest
import torch

import styleflow_core as styleflow
from styleflow_core.checkpoints.generators import load_generator
from styleflow_core.domain.fetching import fetch
from styleflow_core.networks.generators import mobilestylegan
from styleflow_core.training.preview import preview_psnr


@pytest.fixture(scope="module")
def parts():
    return styleflow.load("faces", device="cpu").parts


def test_it_matches_openvino(parts, shared):
    golden = {
        key: torch.from_numpy(array).float()
        for key, array in np.load(shared / "golden/mobilestylegan.expected.npz").items()
    }
    generator = parts.generator
    w = generator.draw([85, 265], truncation=1)
    pictures = generator.synthesize(generator.broadcast(w))
    assert (w - golden["w"]).abs().max() < 1e-3
    assert (pictures[..., ::8, ::8] - golden["image_every_8th"]).abs().max() < 1e-3
    assert (pictures[..., 480:544, 480:544] - golden["image_centre"]).abs().max() < 1e-3
    assert (
        generator.synthesize(golden["ws"])[..., ::8, ::8] - golden["ws_image_every_8th"]
    ).abs().max() < 1e-3


def test_strips_and_conversion_change_nothing(parts, monkeypatch):
    ws = parts.generator.draw(list(range(18)), 0.7)[None]
    in_strips = parts.generator.synthesize(ws)
    monkeypatch.setattr(mobilestylegan, "STRIP_BYTES", 1 << 40)
    from_the_wheel = load_generator(fetch(parts.manifest.generator))
    assert (from_the_wheel.synthesize(ws) - in_strips).abs().max() < 1e-4


def test_it_is_differentiable_in_every_row_that_it_uses(parts):
    generator = parts.generator
    ws = generator.broadcast(generator.draw([1], 0.7)).requires_grad_()
    generator.synthesize(ws).square().mean().backward()
    assert (ws.grad[0].norm(dim=1) == 0).nonzero().flatten().tolist() == [15, 16]
    step = 0.01 * ws.grad / ws.grad.norm()
    with torch.no_grad():
        ahead, behind = (generator.synthesize(ws + sign * step).square().mean() for sign in (1, -1))
    assert (ahead - behind).item() == pytest.approx(2 * (ws.grad * step).sum().item(), rel=0.05)


def test_the_preview_agrees_with_the_picture_for_mixed_codes(parts):
    assert preview_psnr(parts.preview, count=6) > 25


def test_a_render_leaves_nothing_for_the_garbage_collector(parts):
    """Commands collect seldom, so features held in a cycle would pile up over a long job."""
    ws = parts.generator.broadcast(parts.generator.draw([1], 0.7))
    features = parts.generator.features(ws)
    storage = weakref.ref(features.untyped_storage())
    gc.disable()
    try:
        parts.generator.finish(features, ws)
        del features
        assert storage() is None
    finally:
        gc.enable()
