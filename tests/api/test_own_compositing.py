"""What a plugin and a model folder can say about how edits show in a photo."""

import json
import shutil

import numpy as np
import pytest
import torch

import styleflow_core as styleflow
from styleflow_core.plugin import Composite, Domain, Effect


def halves(picture, subject):
    left = (torch.arange(picture.width) < picture.width / 2).float().expand(picture.height, -1)
    return {"left": left, "right": 1 - left}


def changed_columns(model, photo):
    edited = model.from_photo(photo, quality="fast").shift(level=1)
    return (np.asarray(edited.image()) != np.asarray(photo)).any((0, 2)), edited


def test_an_edit_shows_only_in_the_regions_that_its_attribute_names(toy):
    effect = {"effect": Effect(recolours=("left",))}
    declared = {
        "segmenter": lambda: halves,
        "regions": {"left": "subject", "right": "subject"},
        "attributes": tuple(attribute.model_copy(update=effect) for attribute in toy.domain.attributes),
    }
    model = styleflow.load(toy.domain.model_copy(update=declared), device="cpu")
    changed, edited = changed_columns(model, toy.from_seed(0).image())
    assert changed[:32].all() and not changed[32:].any()
    assert edited.edits[0].reached == pytest.approx(model.attributes(edited.image())["level"], abs=0.02)


def test_what_is_reported_is_what_a_plugins_compositor_shows_and_the_code_is_not_pushed(toy):
    idle = {"compositor": lambda: lambda materials: Composite(materials.photo.picture)}
    photo = toy.from_seed(0).image()
    changed, edited = changed_columns(styleflow.load(toy.domain.model_copy(update=idle), device="cpu"), photo)
    assert not changed.any() and edited.edits[0].failed
    assert np.allclose(edited.latent, changed_columns(toy, photo)[1].latent)


def test_a_model_folders_boxes_limit_where_new_content_goes(toy, toy_folder, tmp_path):
    manifest = shutil.copytree(toy_folder, tmp_path / "model") / "model.json"
    redraws = {"level": [[0, 0, 0.5, 1]], "lit": []}
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"redraws": redraws}))
    model = styleflow.load(toy.domain, tmp_path / "model", device="cpu")
    tools, subject = model.parts.compositing, model.subjects(toy.from_seed(0).image())[0]
    assert tools.redrawable(["level", "lit"], subject)[0, 0, 10, [5, -5]].tolist() == pytest.approx([1, 0])
    assert tools.redrawable(["hue"], subject).min() > 0.99
    boxed, nowhere = tools.effects(["level", "lit"])
    assert boxed.redraws and nowhere.recolours and not (nowhere.redraws or nowhere.replaces)


def test_an_effect_may_name_only_declared_regions(toy):
    attribute = toy.domain.attributes[0].model_copy(update={"effect": Effect(moves=("tail",))})
    with pytest.raises(ValueError, match="tail, which is no region"):
        Domain(name="x", attributes=(attribute,), attribute_functions={"none": dict})
