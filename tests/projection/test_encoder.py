import shutil

import numpy as np
import pytest
import torch
from foreign_checkpoints import random_stylegan2
from toy_domain import DOMAIN, Bands

import styleflow_core as styleflow
from styleflow_core.domain.registry import installed
from styleflow_core.networks import precision
from styleflow_core.networks.preview import Preview
from styleflow_core.training import encoder, fitting
from styleflow_core.training.loop import seeded


@pytest.fixture(autouse=True)
def few_probes(monkeypatch):
    for name in ("PREVIEW_PROBES", "RENDER_PROBES", "HELD_OUT"):
        monkeypatch.setattr(encoder, name, 40)


@pytest.fixture
def fitted(toy, toy_folder, tmp_path, monkeypatch):
    """The toy model's folder, fitted again with an encoder."""
    monkeypatch.setattr(fitting, "ENCODER_PAYS_FROM", 0)
    shutil.copytree(toy_folder, tmp_path / "model")
    fitting.fit(toy.parts, tmp_path / "model", samples=64, overwrite=True)
    return tmp_path / "model"


def test_the_encoder_from_fit_speeds_up_projection_for_its_own_latent_space(
    toy, fitted, tmp_path, monkeypatch
):
    photo = toy.from_seed(3, truncation=1).image()

    def error(model):
        found = model.from_photo(photo, aligned=True, quality="fast").render()
        return np.abs(np.asarray(found, float) - np.asarray(photo)).mean()

    model = styleflow.load(DOMAIN, fitted, device="cpu")
    assert model.parts.projector.search.curvature is not None
    assert (
        error(model) < 0.3 * np.abs(np.asarray(toy.from_seed(0, 0).image(), float) - np.asarray(photo)).mean()
    )
    assert not list(fitted.glob("encoder.safetensors.*"))

    other = styleflow.load(DOMAIN, generator="other", encoder=fitted / "encoder.safetensors", device="cpu")
    with pytest.raises(styleflow.StyleFlowError, match="train encoder"):
        other.from_photo(photo, aligned=True)
    # One that only came along with a declared model is no mistake of the user's.
    monkeypatch.setitem(installed().domains, "toy", DOMAIN.model_copy(update={"models": {"own": fitted}}))
    assert styleflow.load("toy", "own", generator="other", device="cpu").parts.encoder is None


def test_train_encoder_explains_unseen_codes(toy, run):
    status, out, _ = run("train encoder --domain toy --pictures 200 -o encoder.safetensors")
    assert status == 0
    assert int(out.split("explains ")[1].split("%")[0]) > 10


def test_a_saved_projection_is_edited_without_drawing_it_again(toy, tmp_path, monkeypatch):
    projected = toy.from_photo(toy.from_seed(3).image(), aligned=True, quality="fast")
    projected.save_latent(tmp_path / "photo.npz")
    wanted, drawn, synthesize = projected.edit(level=1).image(), [], Bands.synthesize
    monkeypatch.setattr(Bands, "synthesize", lambda self, ws: drawn.append(ws) or synthesize(self, ws))
    assert toy.from_latent(tmp_path / "photo.npz").edit(level=1).image() == wanted
    assert drawn and not any(np.array_equal(ws, projected.latent) for ws in drawn)


class Fussy(Bands):
    def synthesize(self, ws):
        ws.detach().numpy()  # which has no bfloat16
        return super().synthesize(ws)


@pytest.mark.parametrize("make", [Fussy, lambda: random_stylegan2(channels=(8, 8, 4))])
def test_quick_drawing_agrees_with_the_preview_for_any_generator(make, monkeypatch):
    monkeypatch.setattr(precision, "pays", lambda device: True)
    with seeded(0), torch.no_grad():
        preview = Preview(generator := make())
        ws = generator.broadcast(generator.draw([1], 1))
        assert (precision.HalfPrecision(preview).draw(ws, render=True) - preview(ws)).abs().mean() < 0.05
    assert generator.w_avg.dtype == torch.float32
