import json
import zipfile

import numpy as np
import pytest
import torch
from foreign_checkpoints import (
    nvidia_module,
    random_codes,
    random_stylegan1,
    random_stylegan2,
    rosinality_state,
    write_e4e,
    write_nvidia,
    write_nvidia_module,
    write_pti,
    write_rosinality,
    write_tensorflow,
)
from safetensors.torch import save_file

from styleflow_core.checkpoints.generators import load_generator, save_generator
from styleflow_core.errors import StyleFlowError
from styleflow_core.storage.tensors import save_tensors

GOLDEN = [
    "stylegan1-nvlabs-tf.pkl",
    "stylegan2-nvlabs-tf.pkl",
    "stylegan2-nvlabs-torch.pkl",
    "stylegan2-rosinality.pt",
]
FULL_SIZE = {"z_dim": 512, "w_dim": 512, "mapping_width": 512, "mapping_depth": 8}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "generator.bin"


def write_converted(path, generator):
    save_generator(generator, path)
    return path


def assert_same(loaded, original, tolerance=1e-4):
    assert (loaded.rows, loaded.size) == (original.rows, original.size)
    assert not loaded.training and not any(weight.requires_grad for weight in loaded.parameters())
    ws = random_codes(original)
    torch.testing.assert_close(loaded.draw([3], 0.5), original.draw([3], 0.5), atol=tolerance, rtol=0)
    torch.testing.assert_close(loaded.synthesize(ws), original.synthesize(ws), atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", GOLDEN)
def test_matches_the_original_programs(shared, name):
    path = shared / "golden" / name
    expected = {
        key: torch.from_numpy(value) for key, value in np.load(path.with_suffix(".expected.npz")).items()
    }
    generator = load_generator(path)
    torch.testing.assert_close(generator.w_avg, expected["w_avg"])
    torch.testing.assert_close(generator.map(expected["z"]), expected["w"], atol=1e-4, rtol=0)
    torch.testing.assert_close(generator.synthesize(expected["ws"]), expected["image"], atol=1e-3, rtol=0)


@pytest.mark.parametrize("write", [write_tensorflow, write_nvidia, write_pti, write_converted])
@pytest.mark.parametrize(
    "settings",
    [{"mapping_depth": 1}, {"architecture": "resnet", "clamp": 1.5}, {"architecture": "orig"}],
    ids=["skip", "resnet", "orig"],
)
def test_nvidia_architectures(path, write, settings):
    original = random_stylegan2(**settings)
    assert_same(load_generator(write(path, original)), original)


def test_mapping_options_are_honoured(path):
    original = random_stylegan2(mapping_rate=0.5, normalise_z=False)
    write_tensorflow(path, original, protocol=3, mapping_lrmul=0.5, normalize_latents=False)
    assert_same(load_generator(path), original)
    assert_same(load_generator(write_converted(path, original)), original)
    original = random_stylegan2(mapping_rate=0.5)
    assert_same(load_generator(write_nvidia(path, original)), original)


@pytest.mark.parametrize("write", [write_rosinality, write_e4e])
def test_rosinality_layouts(path, write):
    original = random_stylegan2()
    assert_same(load_generator(write(path, original)), original)


@pytest.mark.parametrize("options", [{}, {"fused_scale": True}, {"fused_scale": False}])
def test_stylegan1(path, options):
    original = random_stylegan1(channels=(8, 8, 6, 6, 4, 4))
    assert_same(load_generator(write_tensorflow(path, original, **options)), original, 1e-3)
    assert_same(load_generator(write_converted(path, original)), original, 0)


@pytest.mark.parametrize("save", [lambda state, path: torch.save({"g_ema": state}, path), save_file])
def test_missing_noise_and_mean_are_made_up_the_same_way_each_time(path, save):
    original = random_stylegan2()
    save(rosinality_state(original, noise=False), path)
    first, second = load_generator(path), load_generator(path)
    assert_same(first, second, 0)
    assert 0.9 < first.blocks[-1].conv.noise.std() < 1.1
    torch.testing.assert_close(first.w_avg, original.map(torch.randn(20_000, 6)).mean(0), atol=0.1, rtol=0)


def test_a_grey_generator_draws_rgb(path):
    original = random_stylegan2()
    red = original.synthesize(random_codes(original))[:, :1]
    for block in original.blocks:
        block.to_rgb.weight.data, block.to_rgb.bias.data = block.to_rgb.weight[:1], block.to_rgb.bias[:1]
    grey = load_generator(write_nvidia(path, original)).synthesize(random_codes(original))
    torch.testing.assert_close(grey, red.expand(-1, 3, -1, -1))


def test_converting_keeps_a_shape_that_is_not_square_and_can_halve_the_file(path):
    original = random_stylegan2(constant_size=(4, 6), channels=(32, 32, 16))
    assert_same(load_generator(write_converted(path, original)), original, 0)
    whole = path.stat().st_size
    save_generator(original, path, half=True)
    assert path.stat().st_size < 0.55 * whole
    assert_same(load_generator(path), original, 0.03)


def write_nan(path):
    generator = random_stylegan2()
    generator.blocks[1].conv.bias[0] = torch.nan
    write_rosinality(path, generator)


def write_incomplete(path):
    state = rosinality_state(random_stylegan2())
    del state["convs.1.conv.modulation.bias"]
    torch.save({"g_ema": state}, path)


def write_misshapen(path):
    torch.save(
        {"g_ema": rosinality_state(random_stylegan2()) | {"convs.1.activate.bias": torch.ones(3)}}, path
    )


def write_vast(path):
    generator = random_stylegan2(channels=(2, 2, 2))
    generator.constant.data = torch.zeros(2, 1, 1 << 16)
    torch.save({"g_ema": rosinality_state(generator, noise=False)}, path)


def write_truncated(path):
    path.write_bytes(write_converted(path, random_stylegan2()).read_bytes()[:-100])


def write_stylegan3(path):
    write_nvidia_module(path, nvidia_module({}, {"synthesis": nvidia_module({}, {"input": nvidia_module()})}))


def write_broken_wheel(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data/SynthesisNetwork.xml", "")


def tensorflow_with(make, name, **options):
    return lambda path: write_tensorflow(path, make(), extra={name: torch.ones(())}, **options)


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (write_stylegan3, "StyleGAN3"),
        (lambda path: write_nvidia(path, random_stylegan2(), c_dim=10), "class-conditional"),
        (lambda path: write_nvidia(path, random_stylegan2(), taps=(1, 1, 1, 1)), "resample_filter"),
        (tensorflow_with(random_stylegan2, "LabelEmbed/weight"), "class-conditional"),
        (tensorflow_with(random_stylegan1, "LabelConcat/weight"), "class-conditional"),
        (tensorflow_with(random_stylegan2, "ToRGB_lod0/weight"), "config b, c or d"),
        (tensorflow_with(random_stylegan1, "lod"), "growing has not finished"),
        (tensorflow_with(random_stylegan2, "other", nonlinearity="relu"), "nonlinearity"),
        (write_broken_wheel, "MobileStyleGAN"),
        (write_nan, "NaN"),
        (write_incomplete, "damaged"),
        (write_misshapen, "damaged"),
        (write_vast, "more than 4096 px"),
        (write_truncated, "is truncated"),
        (lambda path: torch.save(torch.zeros(18, 512), path), "holds no generator"),
        (lambda path: save_tensors(path, "flow", {}, {}), "StyleFlow flow file"),
        (lambda path: save_tensors(path, "generator", {}, {"network": "newer"}), "Upgrade"),
        (lambda path: path.write_text(json.dumps({})), "not a pickle"),
        (lambda path: None, "does not exist"),
    ],
)
def test_refusals_name_the_cause(path, write, words):
    write(path)
    with pytest.raises(StyleFlowError) as caught:
        load_generator(path)
    assert words in str(caught.value).replace(str(path), "") and "\n" not in str(caught.value)


@pytest.fixture(scope="module")
def config_f():
    return random_stylegan2(**FULL_SIZE, channels=(512,) * 5 + (256, 128, 64, 32))


def assert_draws_1024(generator):
    picture = generator.synthesize(generator.broadcast(generator.draw([0], 0.7)))
    assert generator.rows == 18 and picture.shape == (1, 3, 1024, 1024) and 0.1 < picture.std() < 20


@pytest.mark.parametrize("write", [write_tensorflow, write_nvidia, write_rosinality, write_e4e])
def test_full_size_stylegan2(path, config_f, write):
    generator = load_generator(write(path, config_f))
    path.unlink()
    torch.testing.assert_close(generator.state_dict(), config_f.state_dict())
    assert_draws_1024(generator)


def test_full_size_stylegan1(path):
    write_tensorflow(path, random_stylegan1(**FULL_SIZE, channels=(512,) * 4 + (256, 128, 64, 32, 16)))
    generator = load_generator(path)
    path.unlink()
    assert_draws_1024(generator)
