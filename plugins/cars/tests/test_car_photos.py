"""Edits of a photo's own car. The photo is a generated car on a rough wall, so that no one's picture is needed."""

import colorsys

import numpy as np
import pytest
from PIL import Image

import styleflow_core as styleflow
from styleflow_core.errors import StyleFlowWarning
from styleflow_core.models.parts import Parts

BODY, FAR = np.s_[205:255, 250:470], np.s_[:, :110]


@pytest.fixture(scope="module")
def cars():
    return styleflow.load("cars", device="cpu")


@pytest.fixture(scope="module")
def photo(cars):
    photo = Image.fromarray(np.random.default_rng(0).integers(110, 130, (440, 720, 1), "uint8").repeat(3, 2))
    photo.paste(cars.from_seed(3).edit(color="red", azimuth=20).image().resize((384, 256)), (168, 92))
    return photo


@pytest.fixture(scope="module")
def car(cars, photo):
    return cars.from_photo(photo, quality="fast")


def body_of(image):
    return np.median(np.asarray(image)[BODY], (0, 1))


def test_an_exact_colour_needs_no_projection_and_spares_the_rest(cars, photo, monkeypatch):
    monkeypatch.setattr(Parts, "projector", property(lambda parts: pytest.fail("It was projected.")))
    violet = cars.from_photo(photo).edit(color="#8a2be2").image()
    assert 360 * colorsys.rgb_to_hsv(*body_of(violet))[0] == pytest.approx(271, abs=10)
    assert 0.03 < (np.asarray(violet) != np.asarray(photo)).any(2).mean() < 0.2


def test_black_goes_to_white_and_back(cars, car):
    black = car.edit(color="black").image()
    white = cars.from_photo(black).edit(color="white").image()
    again = cars.from_photo(white).edit(color="black").image()
    assert body_of(black).max() < 60 and body_of(white).min() > 180 and body_of(again).max() < 70


def test_what_the_car_has_already_changes_nothing(car, photo):
    assert car.edit(**car.attributes).image().tobytes() == photo.tobytes()


def test_a_small_turn_keeps_the_photos_pixels(car, photo):
    turned = car.shift(azimuth=12)
    assert turned.edits[0].delivered > 0.3
    assert np.array_equal(np.asarray(turned.image())[FAR], np.asarray(photo)[FAR])


def test_a_large_turn_keeps_the_paint_and_says_that_it_is_softer(car, photo):
    with pytest.warns(StyleFlowWarning, match="softer than the photo"):
        turned = car.shift(azimuth=130)
        image = turned.image()
        blue = turned.edit(color="blue").image()
    assert body_of(blue).argmax() == 2
    assert turned.edits[0].delivered > 0.8 and turned.attributes["color"] == "red"
    assert np.array_equal(np.asarray(image)[FAR], np.asarray(photo)[FAR])
