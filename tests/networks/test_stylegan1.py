import pytest
import torch
from foreign_checkpoints import random_codes, random_stylegan1
from torch.nn import functional as F

from styleflow_core.networks.generators.stylegan_layers import StyleGANSettings


def plain_synthesis(generator, ws):
    taps = torch.tensor([1.0, 2, 1]) / 4
    x = generator.constant.repeat(len(ws), 1, 1, 1)
    for row, layer in enumerate(generator.layers):
        if row:
            x = x if row % 2 else F.interpolate(x, scale_factor=2)
            x = F.conv2d(x, layer.weight * (2 / 9 / x.shape[1]) ** 0.5, padding=1)
        if row and row % 2 == 0:
            x = F.conv2d(x, torch.outer(taps, taps).repeat(x.shape[1], 1, 1, 1), padding=1, groups=x.shape[1])
        x = x + layer.noise * layer.noise_strength[:, None, None] + layer.bias[:, None, None]
        style = ws[:, row] @ layer.style.weight.T / generator.w_dim**0.5 + layer.style.bias
        gain, shift = style[:, :, None, None].chunk(2, 1)
        x = F.instance_norm(F.leaky_relu(x, 0.2), eps=1e-8) * (1 + gain) + shift
    return F.conv2d(x, generator.rgb_weight / x.shape[1] ** 0.5, generator.rgb_bias)


def test_pictures_and_gradients_match_the_plain_formulation():
    generator = random_stylegan1()
    ws = random_codes(generator).requires_grad_()
    pictures = generator.synthesize(ws), plain_synthesis(generator, ws)
    torch.testing.assert_close(*pictures, atol=1e-3, rtol=0)
    gradients = [torch.autograd.grad(picture.sin().mean(), ws)[0] for picture in pictures]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("blocks", "side"), [(2, 8), (6, 32), (8, 64)])
def test_the_second_stage_reads_only_late_rows(blocks, side):
    generator = random_stylegan1(channels=(4,) * blocks)
    ws = random_codes(generator, 1)
    features = generator.features(ws)
    assert features.shape == (1, 4, side, side)
    late = torch.full_like(ws, torch.nan)
    late[:, generator.late_rows] = ws[:, generator.late_rows]
    torch.testing.assert_close(generator.finish(features, late), generator.synthesize(ws))


def test_half_precision_is_close(monkeypatch):
    generator = random_stylegan1()
    ws = random_codes(generator)
    exact = generator.synthesize(ws)
    monkeypatch.setattr(StyleGANSettings, "working_dtype", lambda *_: torch.float16)
    mixed = generator.synthesize(ws)
    assert mixed.dtype == torch.float32 and 0 < (mixed - exact).abs().mean() < 0.01
