import pytest
import torch
from foreign_checkpoints import SMALL, plain_synthesis, random_codes, random_stylegan2
from torch.nn import functional as F

from styleflow_core.networks.generators import stylegan2, winograd
from styleflow_core.networks.generators.stylegan2 import StyleGAN2, StyleGAN2Settings

ARCHITECTURES = pytest.mark.parametrize("architecture", ["skip", "resnet", "orig"])
DEEP = (8, 8, 8, 6, 6, 4)


def assert_close(actual, expected, tolerance=1e-4):
    torch.testing.assert_close(actual, expected, atol=tolerance * expected.abs().max().item(), rtol=0)


@ARCHITECTURES
@pytest.mark.parametrize("clamp", [None, 1.5])
@pytest.mark.parametrize("shortcuts", [False, True], ids=["whole", "strips and Winograd"])
def test_pictures_and_gradients_match_the_plain_formulation(architecture, clamp, shortcuts, monkeypatch):
    if shortcuts:
        monkeypatch.setattr(stylegan2, "STRIP_BYTES", 5000)
        monkeypatch.setattr(winograd, "pays", lambda *_: True)
    generator = random_stylegan2(architecture=architecture, clamp=clamp, constant_size=(4, 6))
    ws = random_codes(generator)
    assert_close(generator.synthesize(ws), plain_synthesis(generator, ws))
    ws.requires_grad_()
    ours, plain = (
        torch.autograd.grad(picture.sin().sum(), ws)[0]
        for picture in (generator.synthesize(ws), plain_synthesis(generator, ws))
    )
    assert_close(ours, plain, 1e-3)


@pytest.mark.parametrize("size", [(1, 1), (8, 8), (13, 22)])
def test_winograd_is_a_convolution(size, monkeypatch):
    monkeypatch.setattr(winograd, "CHUNK_BYTES", 15_000)
    torch.manual_seed(0)
    x, kernel = torch.randn(2, 5, *size), torch.randn(7, 5, 3, 3)
    assert_close(winograd.convolution(kernel)(x), F.conv2d(x, kernel, padding=1), 1e-5)


@ARCHITECTURES
@pytest.mark.parametrize(("blocks", "side"), [(2, 8), (4, 32), (6, 32), (8, 64)])
def test_stages_make_the_whole_and_the_second_reads_only_late_rows(architecture, blocks, side):
    generator = random_stylegan2(architecture=architecture, channels=(4,) * blocks)
    ws = random_codes(generator, 1)
    features = generator.features(ws)
    assert features.shape == (1, 7 if architecture == "skip" or side == generator.size[0] else 4, side, side)
    late = torch.full_like(ws, torch.nan)
    late[:, generator.late_rows] = ws[:, generator.late_rows]
    assert_close(generator.finish(features, late), generator.synthesize(ws))


def test_a_window_of_the_features_gives_that_window_of_the_picture():
    generator = random_stylegan2(channels=DEEP)
    ws = random_codes(generator)
    window = generator.finish(generator.features(ws)[:, :, :12, :20], ws)
    assert window.shape == (2, 3, 48, 80)
    assert_close(window[:, :, :-10, :-10], generator.synthesize(ws)[:, :, :38, :70])


@ARCHITECTURES
def test_half_precision_survives_large_styles(architecture, monkeypatch):
    generator = random_stylegan2(architecture=architecture, channels=DEEP)
    for block in generator.blocks[1:]:
        block.up.style.weight *= 1e5
    ws = random_codes(generator)
    exact = generator.synthesize(ws)
    monkeypatch.setattr(StyleGAN2Settings, "working_dtype", lambda *_: torch.float16)
    mixed = generator.synthesize(ws)
    assert not torch.equal(mixed, exact)
    assert_close(mixed, exact, 1e-2)


@ARCHITECTURES
def test_a_new_generator_learns(architecture):
    torch.manual_seed(0)
    generator = StyleGAN2(StyleGAN2Settings(**SMALL, architecture=architecture, constant_size=(2, 3)))
    z, target = torch.randn(4, 6), torch.rand(4, 3, 1, 1) * 2 - 1
    optimiser, losses = torch.optim.Adam(generator.parameters(), 0.05), []
    for _ in range(30):
        generator.redraw_noise()
        optimiser.zero_grad()
        loss = (generator.synthesize(generator.broadcast(generator.map(z))) - target).square().mean()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert all(parameter.grad.any() for parameter in generator.parameters())
    assert 0.3 < losses[0] < 10 and losses[-1] < losses[0] / 5


def test_noise_changes_only_when_redrawn():
    generator = random_stylegan2()
    ws = random_codes(generator)
    before = generator.synthesize(ws)
    assert torch.equal(generator.train().synthesize(ws), before)
    generator.redraw_noise()
    assert not torch.allclose(generator.synthesize(ws), before, atol=0.01)
