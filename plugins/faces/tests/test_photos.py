"""The segmenter and the compositor on a real photo."""

import gc
import weakref

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from skimage import data

import styleflow_core as styleflow

PHOTO = Image.fromarray(data.astronaut())
PLACES = {
    "face": (222, 92),
    "hair": (225, 35),
    "background": (330, 60),
    "clothes": (150, 300),
    "eyes": (203, 101),
}


@pytest.fixture(scope="module")
def faces():
    return styleflow.load("faces", device="cpu")


@pytest.fixture(scope="module")
def pair(faces):
    """The portrait's left part, with its mirror image close beside it."""
    left = PHOTO.crop((0, 0, 290, 512))
    photo = Image.fromarray(np.hstack([left, ImageOps.mirror(left)]))
    first = min(faces.subjects(photo), key=lambda subject: subject.corners[:, 0].mean())
    return faces.from_photo(photo, subject=first, quality="fast")


def changed(before, after):
    return (np.asarray(before.image()) != np.asarray(after.image())).any(2)


def test_the_segmenter_finds_each_region_at_the_photos_resolution(faces):
    masks = faces.domain.segmenter()(PHOTO, faces.subjects(PHOTO)[0])
    assert masks["hair"].shape == (512, 512)
    for name, (x, y) in PLACES.items():
        assert max(masks, key=lambda region: masks[region][y, x]) == name


def test_a_bare_wall_beside_the_frame_is_not_hair(faces):
    photo = Image.new("RGB", (700, 480), "gray")
    photo.paste(faces.from_seed(1).image().resize((400, 400)), (40, 40))
    hair = faces.domain.segmenter()(photo, faces.subjects(photo)[0])["hair"]
    assert hair[70, 240] > 0.9 and hair[:, 480:].max() < 0.05


def test_a_turn_leaves_the_neighbours_face_alone(pair):
    turned = pair.shift(yaw=15)
    assert turned.edits[0].delivered > 0.6
    assert not changed(pair, turned)[70:165, 320:400].any()


def test_glasses_change_only_the_eyes_surroundings(pair):
    where = changed(pair, pair.edit(glasses=1))
    assert where[85:120, 190:260].mean() > 0.5
    assert not where[:60].any() and not where[145:].any() and not where[:, 310:].any()


def test_ageing_keeps_the_skins_tone_and_the_preview_agrees(faces, pair):
    older = pair.edit(age=65)
    before, after = (np.asarray(each.image(), float)[80:150, 195:255].mean((0, 1)) for each in (pair, older))
    assert np.abs(after - before).max() < 8
    assert faces.attributes(older.preview(), aligned=True)["age"] > pair.attributes["age"] + 8


def test_going_there_and_back_gives_the_photo(pair):
    assert not changed(pair, pair.edit(age=65).edit(age=pair.attributes["age"])).any()


def test_several_edits_reopen_as_the_same_picture(faces, pair, tmp_path):
    edited = pair.shift(yaw=10).edit(glasses=1).edit(age=60)
    edited.save_latent(tmp_path / "edited.npz")
    assert not changed(edited, faces.from_latent(tmp_path / "edited.npz")).any()


def test_a_turn_before_an_edit_does_not_change_what_that_edit_draws(pair):
    turned, alone = pair.shift(yaw=15), pair.edit(glasses=1)
    both = turned.edit(glasses=1)
    assert torch.allclose(both.state.steps["glasses"], alone.state.steps["glasses"], atol=0.02)
    assert torch.equal(both.state.steps["yaw"], turned.state.steps["yaw"])
    assert [edit.change.name for edit in both.edits] == ["yaw", "glasses"] and both.edits[1].delivered > 0.9


def test_an_edited_photo_is_freed_without_the_garbage_collector(faces):
    gc.disable()
    try:
        edited = faces.from_photo(PHOTO, quality="fast").edit(glasses=1)
        scene = weakref.ref(edited.state.scene)
        del edited
        assert scene() is None
    finally:
        gc.enable()


def test_glasses_stay_on_through_a_later_edit(pair):
    assert pair.edit(glasses=1).edit(age=65).attributes["glasses"] > 0.9


def test_a_later_edit_leaves_an_earlier_one_alone_outside_its_own_regions(pair):
    older = pair.edit(age=65)
    where = changed(older, older.edit(glasses=1))
    assert where.any() and not where[:60].any() and not where[145:].any()


def test_another_gender_shows_in_the_photo(pair):
    edited = pair.edit(gender="male")
    assert edited.edits[0].delivered > 0.5 and not changed(pair, edited)[300:].any()
