"""The generator's recipe from end to end, on a few drawn cars, with narrow and untrained networks."""

import csv
import io
import zipfile
from dataclasses import replace

import pytest
import torch
from PIL import Image, ImageDraw
from styleflow_cars.attributes import ATTRIBUTES, COLOR
from styleflow_cars.layout import HEIGHT, LARGEST_HEIGHT, LARGEST_WIDTH, WIDTH
from styleflow_cars.recipe import __main__ as recipe
from styleflow_cars.recipe import mapping, outlines, tuning
from styleflow_cars.recipe.drawing import SETTINGS, Course
from styleflow_cars.recipe.prior import Prior
from styleflow_cars.recipe.staging import placed
from styleflow_cars.recipe.stanford import read_cars

import styleflow_core as styleflow
from styleflow_core.cli.main import main
from styleflow_core.networks.signatures import signature_of
from styleflow_core.plugin import Stage, build_backbone, load_generator, read_labelled_pictures
from styleflow_core.training.generator import critic

BODIES = ("sedan", "suv", "minivan", "wagon", "")
COUNT = 20
COURSES = [
    Course(Stage(2, 64, 2, 0, 0.02, recipe.VIEWS), invented=1),
    Course(Stage(2, 128, 2, 0.1, 0.02, recipe.VIEWS, anneal=True), invented=1, forgetting=0.5),
]
NARROW = SETTINGS.model_copy(update={"channels": (8,) * 6})


def untrained(name, size, pretrained, stages=None):
    if name.startswith("vit_"):
        return build_backbone("resnet18", size, stages=4)
    return build_backbone(name, size, stages=stages)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path, table = tmp_path_factory.mktemp("stanford") / "cars.zip", io.StringIO()
    rows = csv.writer(table)
    rows.writerow(["file", "body", "color", "color_confidence", "azimuth_deg", "elevation_deg"])
    with zipfile.ZipFile(path, "w") as files:
        for index in range(COUNT):
            color, photo = COLOR.choices[index % 10], Image.new("RGB", (120, 50 + 2 * index), "tan")
            ImageDraw.Draw(photo).ellipse((4, 4, 100, photo.height - 4), color)
            with files.open(f"images/{index}.png", "w") as file:
                photo.save(file, "PNG")
            rows.writerow([f"{index}.png", BODIES[index % 5], color, 0.9, 17 * index, 5])
        files.writestr("labels.csv", table.getvalue())
    return path


@pytest.fixture(scope="module")
def work(archive):
    folder = archive.parent / "work"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(outlines, "build_backbone", untrained)
        patch.setattr(outlines, "STEPS", 2)
        patch.setattr(mapping, "SAMPLES", 15_000)
        patch.setattr(critic, "build_backbone", untrained)
        recipe.train(recipe.prepare(archive, folder), folder, COURSES, NARROW)
    return folder


def test_cars_are_turned_to_face_left_and_unknown_bodies_have_no_type(archive):
    cars = read_cars(archive)
    assert [car.type for car in cars[:5]] == ["sedan", "suv", "van", "", ""]
    assert (cars[1].mirrored, cars[1].azimuth) == (False, 17)
    assert (cars[10].mirrored, cars[10].azimuth) == (True, 10)


@pytest.mark.parametrize("size", [(224, 70), (150, 140)])
def test_a_car_keeps_its_proportions(size):
    box = placed(Image.new("RGB", size), torch.ones(1, 8, 8))[4]
    width, height = box.any(0).sum().item(), box.any(1).sum().item()
    assert width / height == pytest.approx(size[0] / size[1], rel=0.03)
    assert width == LARGEST_WIDTH or height == LARGEST_HEIGHT


def test_the_saved_generator_draws_from_z_what_the_painter_draws_from_codes(archive, work):
    generator = load_generator(work / "generator.safetensors")
    painter = recipe.train(recipe.prepare(archive, work), work, COURSES, NARROW)
    z = torch.randn(50, generator.z_dim, generator=torch.Generator().manual_seed(1))
    w = painter.embed(Prior(recipe.prepare(archive, work).codes).codes(z))
    assert (generator.truncate(generator.map(z), 0.7) - w).abs().max() < 0.05 * w.std()
    ws = generator.broadcast(w[:2])
    assert generator.size == (HEIGHT, WIDTH)
    assert torch.allclose(generator.synthesize(ws), painter.generator.synthesize(ws), atol=0.01)


def test_noise_can_be_found_for_given_labels(archive, work):
    codes = recipe.prepare(archive, work).codes
    codes, prior = codes[codes.type.any(1)], Prior(codes)
    found = prior.codes(prior.noise_for(codes, torch.ones(())))
    assert torch.equal(found.type, codes.type) and torch.equal(found.color, codes.color)
    assert (found.azimuth - codes.azimuth).cos().min() > 0.999


def test_a_tuned_generator_is_wider_and_takes_the_same_codes(archive, work, tmp_path, monkeypatch):
    monkeypatch.setattr(critic, "build_backbone", untrained)
    original, staged = load_generator(work / "generator.safetensors"), recipe.prepare(archive, work)
    stage = replace(tuning.STAGE, steps=2, batch=2, views=recipe.VIEWS[:1])
    tuned = tuning.tune(
        original, staged.pixels[~staged.held_out], staged.codes, tmp_path / "t", stage, (12,) * 6
    )
    tuned = load_generator(recipe.save(tuned, tmp_path / "tuned.safetensors"))
    ws = original.broadcast(original.draw([0, 1], 0.7))
    assert tuned.settings.channels == (12,) * 6
    assert torch.allclose(tuned.synthesize(ws), original.synthesize(ws), atol=0.02)
    assert signature_of(original).same_or_tuned(signature_of(tuned))
    assert not signature_of(original).same_generator(signature_of(tuned))


def test_attribute_networks_hold_out_the_photos_that_the_generator_does(archive, work):
    held_out = read_labelled_pictures(work / "scenes", ATTRIBUTES, (32, 48)).split()[1]
    assert held_out.labels["azimuth"][:, 0].tolist() == [0, 170] * 4
    assert recipe.prepare(archive, work).held_out.nonzero()[:, 0].tolist() == [0, 10]


def test_the_papers_backbone_trains(work, tmp_path):
    output = tmp_path / "resnet.safetensors"
    options = "--domain cars --backbone resnet152.a1_in1k --no-pretrained --size 48x32 --enlarge 1 --epochs 1"
    assert main(["train", "attributes", str(work / "staged"), *options.split(), "-o", str(output)]) == 0
    reader = styleflow.load("cars", labellers=[str(output)], device="cpu").parts.attribute_function
    assert reader.functions[0].settings.backbone == "resnet152.a1_in1k"
    readings = reader(torch.zeros(1, 3, 384, 512))
    assert {name: reading.shape[1] for name, reading in readings.items()} == {
        "type": 7,
        "color": 10,
        "azimuth": 1,
    }
