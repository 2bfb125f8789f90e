"""Files that earlier releases wrote. Never regenerate them: a new format version gets a new folder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from toy_domain import DOMAIN

import styleflow_core as styleflow
from styleflow_core.editing.residual import Residual
from styleflow_core.training.dataset import read_dataset

VERSION_1 = Path(__file__).parent / "stored" / "1"


def test_a_model_a_latent_and_a_data_set_of_version_1_open_whole():
    model = styleflow.load(DOMAIN, VERSION_1 / "model", device="cpu")
    picture = model.from_latent(VERSION_1 / "photo.npz")
    assert [str(edit.change) for edit in picture.edits] == ["level=1", "hue=blue"]
    with np.load(VERSION_1 / "photo.npz") as stored:
        assert np.array_equal(picture.latent, stored["w"])
        assert np.array_equal(picture.state.scene.photo.pixels, stored["photo"])
    stored_picture, photo = (
        np.asarray(Image.open(VERSION_1 / "photo.png"), int),
        picture.state.scene.photo.pixels,
    )
    # Version 1 pasted what was drawn in the generator's colours. It now takes on the photo's cast.
    cast = np.abs(photo - np.asarray(picture.state.scene.reconstruction[0].permute(1, 2, 0), int)).max((0, 1))
    edited = stored_picture != photo
    assert (np.abs(np.asarray(picture.image()) - stored_picture) <= 3 + edited * cast).all()
    assert picture.edit(level=-1).attributes["level"] == pytest.approx(-1, abs=0.2)
    assert read_dataset(VERSION_1 / "model" / "dataset").w.shape == (200, 24)


def test_a_trim_of_version_1_gives_the_same_step():
    parts = styleflow.load(DOMAIN, VERSION_1 / "model", device="cpu").parts
    residual, before = (
        Residual.load(VERSION_1 / "trim.safetensors", parts.flow, parts.layer_map, parts.signature),
        parts.flow.examples[:1],
    )
    step = residual(torch.ones(6, 24), before, before + torch.eye(*before.shape))
    assert step[:, 0].tolist() == pytest.approx(
        [-0.0002, -0.0022, -0.0023, -0.0048, -0.0027, -0.0011], abs=1e-4
    )


def test_a_later_version_is_refused_by_name(tmp_path):
    manifest = shutil.copytree(VERSION_1 / "model", tmp_path / "model") / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 2, "new": 1}))
    with pytest.raises(styleflow.StyleFlowError, match="format version 2"):
        styleflow.load(DOMAIN, tmp_path / "model")
