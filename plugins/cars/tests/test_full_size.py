"""The model on NVIDIA's generator. Its file cannot be had here, so a narrow one of the same shape stands in."""

import numpy as np
import pytest
import torch
from foreign_checkpoints import random_stylegan2, write_tensorflow
from PIL import Image

import styleflow_core as styleflow
from styleflow_core.cli.main import main
from styleflow_core.domain.sources import Download
from styleflow_core.models import generators
from styleflow_core.plugin import fetch, load_generator
from styleflow_core.training import encoder


@pytest.fixture(scope="module")
def config_f(tmp_path_factory):
    path = tmp_path_factory.mktemp("nvidia") / "stylegan2-car-config-f.pkl"
    write_tensorflow(path, random_stylegan2(channels=(8,) * 4 + (2,) * 4, z_dim=16, w_dim=16))
    return path


@pytest.fixture
def model(config_f, monkeypatch):
    def instead(source):
        return (
            config_f if isinstance(source, Download) and source.filename == config_f.name else fetch(source)
        )

    monkeypatch.setattr(generators, "fetch", instead)
    return styleflow.load("cars", "stylegan2", device="cpu")


def test_the_bars_are_cut_off(model, config_f):
    whole, generator = load_generator(config_f), model.parts.generator
    ws = whole.broadcast(whole.draw([1], 0.7))
    assert (generator.rows, model.from_seed(1).image().size) == (16, (512, 384))
    assert torch.equal(generator.synthesize(ws), whole.synthesize(ws)[:, :, 64:448])
    assert torch.equal(generator.early_output(ws, 192), whole.early_output(ws, 256)[:, :, 32:224])
    staged = generator.finish(generator.features(ws), ws)
    assert torch.allclose(staged[:, :, 24:-24], generator.synthesize(ws)[:, :, 24:-24], atol=1e-4)


def test_it_says_how_to_get_a_flow(model):
    with pytest.raises(styleflow.StyleFlowError, match="styleflow fit"):
        model.from_seed(1).edit(color="red")


def test_a_photos_frame_takes_its_shape(model):
    car = styleflow.load("cars", device="cpu").from_seed(3).image()
    photo = Image.new("RGB", (400, 260), "grey")
    photo.paste(car, (100, 60))
    corners = model.subjects(photo)[0].corners
    width, height = corners[2] - corners[0]
    assert width / height == pytest.approx(4 / 3)
    assert corners.mean(0) == pytest.approx((196, 124), abs=12)


def test_fit_builds_everything_and_says_how_long_it_takes(model, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(encoder, "PREVIEW_PROBES", 20)
    monkeypatch.setattr(encoder, "RENDER_PROBES", 20)
    monkeypatch.setattr(encoder, "HELD_OUT", 20)
    options = "--domain cars --model stylegan2 -n 40 --preview-steps 3 --search-pictures 1 --epochs 1"
    assert main(["fit", *options.split(), "-o", str(tmp_path / "fitted")]) == 0
    assert "A whole fit takes" in capsys.readouterr().err
    fitted = styleflow.load("cars", tmp_path / "fitted", device="cpu")
    car = fitted.from_seed(1)
    turned = car.edit("azimuth+=40", checks=1)
    assert (turned.image().size, turned.preview().size) == ((512, 384), (256, 192))
    assert set(fitted.parts.layer_map.subsets) == {"type", "color", "azimuth"}
    assert fitted.parts.encoder is not None
    assert not np.array_equal(turned.latent, car.latent)
