"""The segmenter's recipe, on made-up photos and features."""

import json
import zipfile
from io import BytesIO

import numpy as np
import torch
from PIL import Image
from styleflow_cars.recipe.regions import teacher
from styleflow_cars.recipe.regions.__main__ import examples_of
from styleflow_cars.recipe.regions.car_parks import car_park
from styleflow_cars.recipe.regions.photos import outlined_photos, read_outlines
from styleflow_cars.recipe.regions.training import train
from styleflow_cars.region_network import GRID, RegionNetwork
from styleflow_cars.regions import CLASSES

from styleflow_core.plugin import Dino


def write_archive(path):
    """Red boxes whose upper part is outlined as glass."""
    photo, picture = Image.new("RGB", (120, 90), "grey"), BytesIO()
    photo.paste((190, 20, 20), (20, 20, 100, 70))
    photo.save(picture, "png")
    lines = [20, 20, 100, 20, 100, 35, 20, 35], [20, 35, 100, 35, 100, 70, 20, 70]
    coco = {
        "categories": [{"id": 0, "name": "front_glass"}, {"id": 1, "name": "hood"}],
        "images": [{"id": n, "path": f"train{n}.png"} for n in (100, 101, 103)],
        "annotations": [
            {"image_id": n, "category_id": kind, "segmentation": [line]}
            for n in (100, 101, 103)
            for kind, line in enumerate(lines)
        ],
    }
    with zipfile.ZipFile(path, "w") as files:
        files.writestr("trainingset/annotations.json", json.dumps(coco))
        for image in coco["images"]:
            files.writestr(f"trainingset/{image['path']}", picture.getvalue())


def test_the_recipe_holds_photos_out_obeys_the_outlines_and_saves_a_network(tmp_path, monkeypatch):
    monkeypatch.setattr(teacher, "STEPS", 2)
    write_archive(archive := tmp_path / "parts.zip")
    photos = outlined_photos(archive)
    assert [photo.name for photo in photos] == ["train101", "train103"]
    assert [name for name, *_ in read_outlines(archive, held_out=True)] == ["train100"]
    features = torch.randn(2, *GRID, Dino.CHANNELS).half()
    shares = teacher.teach(photos, features)
    assert [CLASSES[shares[0][0, :, row, 128].argmax()] for row in (40, 110)] == ["glass", "paint"]
    assert car_park(photos, shares, 0)[0].pixels.dtype == np.uint8
    train(examples_of(photos, features, shares) * 4, tmp_path / "segmenter.safetensors", 2)
    assert RegionNetwork.load(tmp_path / "segmenter.safetensors").out.weight.isfinite().all()
