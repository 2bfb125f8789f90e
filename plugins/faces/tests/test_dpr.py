import csv
import zipfile

import numpy as np
import pytest
import torch
from PIL import Image
from styleflow_faces.attributes import ATTRIBUTES
from styleflow_faces.dpr import DPRLighting
from styleflow_faces.labels import write_labelled_set
from styleflow_faces.lighting import PRESETS, shaded_sphere

from styleflow_core.plugin import to_tensor
from styleflow_core.training.labelled_pictures import read_labelled_pictures

CHECKPOINTS = {512: "trained_model_03.t7", 1024: "trained_model_1024_03.t7"}
ON_GREY = {512: [0.2156, 0.7731, 0.0490, -0.0188], 1024: [-0.1584, 0.8906, 0.0569, 0.0223]}


@pytest.mark.parametrize("side", CHECKPOINTS)
def test_it_matches_dprs_own_program(shared, side):
    dpr = DPRLighting(shared / "data/dpr" / CHECKPOINTS[side])
    light = dpr(to_tensor(Image.open(shared / "data/photos/ffhq-01223.png")))["light"][0]
    assert (
        np.abs(light.numpy() - np.load(shared / "data/dpr/ffhq-01223.expected.npz")[f"light_{side}"]).max()
        < 0.01
    )
    on_grey = dpr.coefficients(dpr.features(torch.full((1, 1, side, side), 0.5)))[0, :4]
    assert on_grey.tolist() == pytest.approx(ON_GREY[side], abs=1e-3)


def test_the_recipe_writes_a_set_that_the_trainer_reads(shared, tmp_path):
    with (
        zipfile.ZipFile(shared / "data/ffhq-faceapi-128.zip") as whole,
        zipfile.ZipFile(tmp_path / "a.zip", "w") as part,
    ):
        header, *lines = whole.read("labels.csv").decode().splitlines()
        lines = [
            next(line for line in lines if kind in line) for kind in ("NoGlasses", "Reading", "Sunglasses")
        ]
        part.writestr("labels.csv", "\n".join([header, *lines]))
        for name, *_ in csv.reader(lines):
            part.writestr(f"images/{name}", whole.read(f"images/{name}"))
    write_labelled_set(tmp_path / "a.zip", tmp_path / "set", shared / "data/dpr" / CHECKPOINTS[1024])
    labels = read_labelled_pictures(tmp_path / "set", ATTRIBUTES, (128, 128)).labels
    assert set(labels) == {attribute.name for attribute in ATTRIBUTES}
    assert torch.cat([labels["glasses"], labels["sunglasses"]], 1).tolist() == [[0, 0], [1, 0], [1, 1]]


def test_each_presets_sphere_is_brightest_on_its_side():
    usual = (0.8, -0.15, 0.27, 0, 0, 0, -0.13, 0, 0.03)
    grey = {
        name: np.asarray(shaded_sphere(ATTRIBUTES[-1].target(name, usual)))[..., 0] * 1.0 for name in PRESETS
    }
    assert grey["left"][:, :48].mean() > grey["left"][:, 48:].mean() + 30
    assert grey["right"][:, 48:].mean() > grey["right"][:, :48].mean() + 30
    assert grey["above"][:48].mean() > grey["above"][48:].mean() + 60
