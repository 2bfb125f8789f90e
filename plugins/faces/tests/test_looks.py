"""The learnt attributes, judged by pixels."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

import styleflow_core as styleflow

CROWN, CHEEK, LOWER_LIP, EYES = (
    np.s_[35:50, 205:240],
    np.s_[115:128, 195:210],
    np.s_[152:156, 215:232],
    np.s_[96:106, 195:255],
)
SUIT = np.s_[280:, :]


@pytest.fixture(scope="module")
def faces():
    return styleflow.load("faces", device="cpu")


@pytest.fixture(scope="module")
def photo(faces):
    return faces.from_photo(Image.fromarray(data.astronaut()), quality="fast")


def change(photo, **values):
    return np.asarray(photo.edit(**values).image(), int) - data.astronaut()


def test_hair_takes_any_colour_and_the_face_stays(photo):
    red, _, blue = np.median((changed := change(photo, hair="navy"))[CROWN] + data.astronaut()[CROWN], (0, 1))
    assert blue > red + 50 and not changed[CHEEK].any() and not changed[SUIT].any()


def test_lipstick_reddens_the_lips_alone(photo):
    red, green, _ = (changed := change(photo, lipstick=1))[LOWER_LIP].mean((0, 1))
    assert red - green > 10 and not changed[CHEEK].any()


def test_the_eyes_close_and_the_mouth_stays(photo):
    changed = change(photo, eyes="closed")
    assert np.abs(changed[EYES]).mean() > 8 and not changed[LOWER_LIP].any()


def test_a_generated_face_keeps_its_code_under_new_hair(faces):
    start = faces.from_seed(4)
    dyed = start.edit(hair="black")
    assert dyed.edits[0].asked == "#1c1917"
    assert np.array_equal(dyed.latent, start.latent) and dyed.edits[0].on_target
    assert (
        np.asarray(dyed.image())[100:200, 500:700].mean()
        < np.asarray(start.image())[100:200, 500:700].mean() / 2
    )
