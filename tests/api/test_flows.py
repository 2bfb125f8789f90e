"""The flow, latents and pictures as a researcher uses them in Python."""

import io

import numpy as np
import pytest
import torch
from PIL import Image

import styleflow_core as styleflow
from styleflow_core.plugin import Categorical, Continuous

OWN = [Continuous(name="size", low=-5, high=5, tolerance=0.1), Categorical(name="side", choices=("l", "r"))]


@pytest.fixture
def batch(toy):
    pictures = [toy.from_seed(seed) for seed in range(3)]
    labels = {name: [picture.attributes[name] for picture in pictures] for name in toy.flow.attributes}
    return np.concatenate([picture.latent for picture in pictures]), labels


def test_there_and_back_in_every_shape(toy, batch):
    ws, labels = batch
    z = toy.flow.to_noise(ws, labels)
    assert isinstance(z, np.ndarray) and z.shape == ws.shape
    assert np.allclose(toy.flow.from_noise(z, labels), ws, atol=0.02)
    assert np.allclose(toy.flow.to_noise(ws[:, 0], labels), z[:, 0], atol=1e-3)
    last = {name: values[2] for name, values in labels.items()}
    assert np.allclose(toy.flow.to_noise(ws[2, 0], last), z[2, 0], atol=1e-3)
    raised = toy.from_latents(toy.flow.from_noise(z, labels | {"height": 1}))
    assert [picture.attributes["level"] for picture in raised] == pytest.approx([1] * 3, abs=0.25)


def test_the_density_is_that_of_the_map_and_torch_keeps_its_gradients(toy, batch):
    w, labels = torch.tensor(batch[0][0, 0]), {name: values[0] for name, values in batch[1].items()}
    jacobian = torch.autograd.functional.jacobian(lambda w: toy.flow.to_noise(w, labels), w)
    gaussian = torch.distributions.Normal(0, 1).log_prob(toy.flow.to_noise(w, labels)).sum()
    density = toy.flow.log_prob(w, labels)
    assert density.item() == pytest.approx((gaussian + jacobian.slogdet()[1]).item(), abs=0.1)
    level = torch.tensor(labels["level"] + 1, requires_grad=True)
    elsewhere = toy.flow.log_prob(w, labels | {"level": level})
    elsewhere.backward()
    assert elsewhere < density and level.grad < 0
    assert toy.flow.log_prob(*batch).shape == (3, 6)


@pytest.mark.parametrize(
    ("spoil", "told"),
    [
        (lambda w, labels: (w[..., :5], labels), r"Give \(24,\)"),
        (lambda w, labels: (w * np.nan, labels), "NaN"),
        (lambda w, labels: (w, {"level": 1}), "also needs lit, hue"),
        (lambda w, labels: (w, labels | {"levle": 1}), "Unknown attribute 'levle'"),
        (lambda w, labels: (w, labels | {"level": [1, 2]}), "each of the 3 codes"),
        (lambda w, labels: (w, labels | {"hue": "pink"}), "red, green, blue"),
        (lambda w, labels: (w, labels | {"hue": [0, 1, 2]}), "by name"),
    ],
)
def test_mistakes_are_named(toy, batch, spoil, told):
    with pytest.raises(styleflow.StyleFlowError, match=told):
        toy.flow.to_noise(*spoil(*batch))


def test_a_picture_comes_from_an_array_and_shows_itself(toy):
    picture = toy.from_seed(4)
    for array in (picture.latent, picture.latent[0].astype(float), torch.tensor(picture.latent[0, 0])):
        assert np.array_equal(toy.from_latent(array).image(), picture.image())
    with pytest.raises(styleflow.StyleFlowError, match="The array holds 2 code"):
        toy.from_latent(picture.latent.repeat(2, 0))
    assert np.array_equal(Image.open(io.BytesIO(picture._repr_png_())), picture.image())


def test_a_flow_is_trained_on_ones_own_arrays(tmp_path):
    w = np.random.default_rng(0).normal(size=(600, 4))
    w = w[w[:, 1].argsort()]
    labels, path = {"size": 2 * w[:, 0], "side": np.where(w[:, 1] > 0, "r", "l")}, tmp_path / "f.safetensors"
    styleflow.train_flow(w, labels, OWN, path, epochs=5, device="cpu")
    flow = styleflow.load_flow(path, OWN, device="cpu")
    drawn = flow.from_noise(np.random.default_rng(1).normal(size=(200, 4)), {"size": 2, "side": "l"})
    assert drawn[:, 0] == pytest.approx(np.ones(200), abs=0.1) and (drawn[:, 1] < 0).mean() > 0.8
    (tmp_path / "mine.txt").write_text("mine")
    with pytest.raises(styleflow.StyleFlowError, match="exists"):
        styleflow.train_flow(w, labels, OWN, tmp_path / "mine.txt")


def test_such_a_flow_edits_its_domains_pictures(toy, tmp_path):
    pictures = [toy.from_seed(seed, truncation=1) for seed in range(200)]
    w, levels = np.concatenate([p.latent for p in pictures]), [p.attributes["level"] for p in pictures]
    styleflow.train_flow(w, {"level": levels}, "toy", tmp_path / "f.safetensors", epochs=2, device="cpu")
    model = styleflow.load("toy", flow=tmp_path / "f.safetensors", device="cpu")
    assert model.from_seed(300).edit(level=1).edits[0].on_target
