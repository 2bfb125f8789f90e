"""The shipped model, as users meet it. docs/results.md has the figures; these guard against breakage."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

import styleflow_core as styleflow
from styleflow_core.cli.main import main
from styleflow_core.plugin import to_tensor


@pytest.fixture(scope="module")
def faces():
    return styleflow.load("faces", device="cpu")


@pytest.fixture(scope="module")
def distance(faces):
    identity = faces.domain.identity()
    return lambda first, second: (identity(to_tensor(first)) - identity(to_tensor(second))).norm().item()


def test_sequential_edits_show_in_the_full_picture(faces):
    start = faces.from_seed(4).shift(yaw=15)
    found = faces.attributes(start.edit(glasses=1, age=55, expression=0).image(), aligned=True)
    assert found["yaw"] == pytest.approx(start.attributes["yaw"], abs=5)
    assert found["age"] == pytest.approx(55, abs=8)
    assert found["glasses"] > 0.7
    assert max(found["smile"], found["sunglasses"], found["gender"]) < 0.4


def test_a_turned_face_is_the_same_person_and_another_seed_is_not(faces, distance):
    face = faces.from_seed(1)
    assert (
        distance(face.image(), face.shift(yaw=20).image())
        < 0.6
        < distance(face.image(), faces.from_seed(2).image())
    )


def test_light_comes_from_the_side_that_is_named(faces):
    def left_less_right(side):
        grey = np.asarray(faces.from_seed(9).edit(light=side).image().convert("L"), float)[450:750]
        return grey[:, 320:480].mean() - grey[:, 544:704].mean()

    assert left_less_right("left") > 10 and left_less_right("right") < -10


def test_an_unaligned_photo_is_edited_in_place(faces, tmp_path):
    photo, edited = tmp_path / "photo.png", tmp_path / "edited.png"
    Image.fromarray(data.astronaut()).save(photo)
    line = f"edit --domain faces {photo} --set age=60 --set glasses=1 --quality fast -o {edited}"
    assert main(line.split()) == 0
    changed = (np.asarray(Image.open(edited)) != data.astronaut()).any(2)
    assert not changed[260:].any() and not changed[:, 370:].any()
    found = faces.attributes(edited)
    assert found["glasses"] > 0.5 and found["age"] > 48


def test_a_photo_without_a_face_gives_one_line(tmp_path, capsys):
    Image.fromarray(data.coffee()).save(tmp_path / "cup.png")
    assert main(f"edit --domain faces {tmp_path}/cup.png --set age=60 -o {tmp_path}/out.png".split()) == 1
    errors = capsys.readouterr().err
    assert errors.count("\n") == 1 and "No face" in errors
    assert not (tmp_path / "out.png").exists()


@pytest.mark.parametrize("name", ["e4e-01223.pt", "projected_w.npz", "sg2latents.pickle"])
def test_codes_projected_for_stylegan2_are_refused_and_its_models_named(faces, shared, name):
    with pytest.raises(styleflow.StyleFlowError, match="--model stylegan2"):
        faces.from_latents(shared / "data/latents" / name)


def test_a_bare_code_of_this_generator_opens(faces, tmp_path):
    code = faces.from_seed(3, truncation=1).edit(age=60, glasses=1).latent
    np.save(tmp_path / "code.npy", code)
    assert np.array_equal(faces.from_latent(tmp_path / "code.npy").latent, code)
