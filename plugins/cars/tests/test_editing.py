"""The shipped model, as a user meets it."""

import json
import re
import shlex
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import styleflow_core as styleflow
from styleflow_core.cli.main import main


@pytest.fixture(scope="module")
def cars():
    return styleflow.load("cars", device="cpu")


@pytest.fixture(scope="module")
def car_park(cars):
    """A large car on the right and a small one on the left."""
    photo = Image.new("RGB", (720, 400), (120, 118, 112))
    photo.paste(cars.from_seed(3).image().resize((384, 256)), (320, 100))
    photo.paste(cars.from_seed(4).image(), (20, 40))
    return photo


def turn(before, after):
    return (after["azimuth"] - before["azimuth"] + 180) % 360 - 180


def test_the_readmes_edit_needs_no_download(cars, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STYLEFLOW_CACHE", str(tmp_path / "cache"))
    edit = "edit --domain cars --seed 3 --set color=red --set type=suv --set azimuth+=40 -o car.png"
    assert main(edit.split()) == 0
    capsys.readouterr()
    assert main(["attributes", "--domain", "cars", "car.png", "--aligned", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["attributes"]
    assert (found["color"], found["type"]) == ("red", "suv")
    assert turn(cars.from_seed(3).attributes, found) == pytest.approx(40, abs=10)
    assert not [path for path in tmp_path.glob("cache/**/*") if path.is_file()]


def test_red_paint_is_red_and_leaves_the_rest(cars):
    car = cars.from_seed(4)
    red = car.edit(colour="red")
    middle = np.asarray(red.image(), float)[55:85, 50:140].mean((0, 1))
    assert middle[0] > 1.5 * max(middle[1:])
    assert red.attributes["type"] == car.attributes["type"]
    assert abs(turn(car.attributes, red.attributes)) < 6


def test_a_sweep_goes_all_the_way_round(cars):
    frames = [frame.attributes for frame in cars.from_seed(4).sweep("azimuth", [0, 360], 9)]
    assert [turn(*pair) for pair in pairwise(frames)] == pytest.approx([45] * 8, abs=15)


def test_cars_are_found_largest_first(cars, car_park):
    centres = [subject.corners.mean(0) for subject in cars.subjects(car_park)]
    assert np.abs(np.array(centres) - [(512, 228), (116, 104)]).max() < 20
    with pytest.raises(styleflow.StyleFlowError, match="No car was found"):
        cars.subjects(Image.new("RGB", (300, 200), "grey"))


def test_a_photo_changes_only_around_its_car(cars, car_park):
    car = cars.from_photo(car_park, quality="fast")
    assert car.image().tobytes() == car_park.tobytes()
    edited = car.edit(color="yellow").image()
    assert cars.attributes(edited)["color"] == "yellow"
    assert np.array_equal(np.asarray(edited)[:, :280], np.asarray(car_park)[:, :280])


def test_the_manuals_examples(tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs/cars.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for line in re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1].splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
        assert Path(line.split()[-1]).exists()
    assert len(list(Path("pickups").glob("*.png"))) == 4
