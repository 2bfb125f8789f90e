import numpy as np
import pytest
import torch
from e4e_tensors import random_state
from foreign_checkpoints import (
    random_stylegan1,
    random_stylegan2,
    write_e4e,
    write_rosinality,
    write_tensorflow,
)
from toy_domain import DOMAIN

import styleflow_core as styleflow
from styleflow_core.networks import preview
from styleflow_core.projection.projectors import STEPS
from styleflow_core.training.fitting import fit
from styleflow_core.training.flow import FlowTraining


@pytest.mark.parametrize("make", [random_stylegan1, random_stylegan2])
def test_fit_makes_every_part_for_either_stylegan(make, tmp_path, monkeypatch):
    monkeypatch.setattr(preview, "SIDE", 32)
    write_tensorflow(tmp_path / "network.pkl", make(channels=(8, 8, 8, 4, 4)))
    source = styleflow.load(DOMAIN, generator=tmp_path / "network.pkl", device="cpu")
    quick = {
        "samples": 100,
        "preview_steps": 5,
        "flow_training": FlowTraining(epochs=1),
        "search_pictures": 1,
    }
    fit(source.parts, tmp_path / "model", **quick)
    model = styleflow.load(DOMAIN, tmp_path / "model", device="cpu")
    assert model.parts.preview.head is not None
    assert set(model.parts.layer_map.subsets) == {attribute.name for attribute in DOMAIN.attributes}
    start = model.from_seed(1)
    assert (start.preview().size, start.image().size) == ((32, 32), (64, 64))
    assert model.parts.flow.signature.same_space(source.parts.signature)


def test_projection_without_a_preview_stops_early_and_still_finds_the_picture(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(preview, "SIDE", 32)
    write_rosinality(tmp_path / "network.pt", random_stylegan2(channels=(8, 8, 8, 4, 4)))
    model = styleflow.load(DOMAIN, generator=tmp_path / "network.pt", device="cpu")
    wanted, full_renders = model.from_seed(3).image(), []
    model.parts.generator.blocks[-1].register_forward_hook(lambda *_: full_renders.append(1))
    found = model.from_photo(wanted, aligned=True)
    assert len(full_renders) < sum(STEPS["balanced"]) / 2

    def error(picture):
        return np.abs(np.asarray(picture.render(), float) - np.asarray(wanted)).mean()

    assert error(found) < 0.5 * error(model.from_seed(0, truncation=0))


def test_an_encoder_gives_the_code_for_its_own_generator_only(tmp_path):
    generator = random_stylegan2(channels=(8, 8, 4), w_dim=16)
    file = write_e4e(tmp_path / "e4e.pt", generator, random_state(base=2, heads=generator.rows))
    model = styleflow.load(DOMAIN, generator=file, encoder=file, device="cpu")
    photo = model.from_seed(1).image()
    projected = model.from_photo(photo, aligned=True)
    assert torch.allclose(
        torch.from_numpy(projected.latent), model.parts.encoder(projected.state.scene.framed)
    )
    with pytest.raises(styleflow.StyleFlowError, match="another generator"):
        styleflow.load(DOMAIN, generator="bands", encoder=file, device="cpu").from_photo(photo)
