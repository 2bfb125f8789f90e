import pytest
import torch
from toy_domain import DOMAIN

import styleflow_core as styleflow
from styleflow_core.training.fitting import fit_encoder


@pytest.fixture
def made():
    return []


@pytest.fixture
def domain(made):
    def make(generator):
        made.append(generator)
        return lambda picture: torch.zeros(1, generator.rows, generator.w_dim)

    return DOMAIN.model_copy(update={"projector": make})


def test_a_plugin_s_projector_is_made_once_and_says_that_it_has_no_quality(toy, toy_folder, domain, made):
    model, photo = styleflow.load(domain, toy_folder, device="cpu"), toy.from_seed(1).image()
    assert not model.from_photo(photo).latent.any()
    with pytest.warns(styleflow.StyleFlowWarning, match="'best' has no effect"):
        model.from_photo(photo, quality="best")
    assert len(made) == 1


def test_a_chosen_encoder_takes_its_place(toy, toy_folder, domain, made, tmp_path):
    fit_encoder(toy.parts, tmp_path / "encoder.safetensors", 8)
    model = styleflow.load(domain, toy_folder, encoder=tmp_path / "encoder.safetensors", device="cpu")
    assert model.from_photo(toy.from_seed(1).image(), quality="fast").latent.any() and not made
