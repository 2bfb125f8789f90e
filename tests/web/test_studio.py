import gc

import numpy as np
import pytest

from styleflow_core.compositing.scene import Scene
from styleflow_core.models.pictures import PictureState
from styleflow_core.photos.photo import Photo
from styleflow_core.web.recipes import FileOrigin, Recipe, SeedOrigin
from styleflow_core.web.studio import KEPT_PICTURES, KEPT_UPLOADS, Studio


@pytest.fixture
def studio(toy):
    return Studio("toy", {"device": "cpu"})


def alive(kind):
    gc.collect()
    return sum(type(thing) is kind for thing in gc.get_objects())


def test_a_thousand_edits_keep_a_bounded_number_of_pictures_and_lose_none(studio, toy):
    # Most of these are within the tolerance of the one before, which keeps the test quick.
    changes = [f"level={index // 50 % 2}" for index in range(1000)]
    before, remade = alive(PictureState), []
    for depth in range(1, 1001):
        studio.picture(Recipe(origin=SeedOrigin(seed=1), changes=changes[:depth]), remade.append)
    assert len(remade) == 1000
    assert alive(PictureState) - before <= KEPT_PICTURES + 1  # and the unedited one
    early = studio.picture(Recipe(origin=SeedOrigin(seed=1), changes=changes[:60]), remade.append)
    assert len(remade) == 1060
    assert np.array_equal(early.latent, toy.from_seed(1).edit(*changes[:60]).latent)


def test_only_a_few_photos_stay_in_memory(studio, toy, photo):
    toy.from_photo(photo, quality="fast").save_latent(latent := photo.with_suffix(".npz"))
    before = alive(Scene)
    for _ in range(KEPT_UPLOADS + 3):
        origin = FileOrigin(kind="photo", key=studio.keep(toy.from_latent(latent)), name="a.png")
        studio.picture(Recipe(origin=origin, changes=["level=1", "lit=0"]), lambda share: None)
    assert alive(Scene) - before == KEPT_UPLOADS


def test_the_steps_of_a_history_keep_no_copies_of_its_photo(studio, toy, photo):
    origin = FileOrigin(kind="photo", key=studio.keep(toy.from_photo(photo, quality="fast")), name="a.png")
    counts = []
    for depth in range(1, 5):
        changes = ["level=1", "level=-1", "hue=red", "hue=blue"][:depth]
        studio.picture(Recipe(origin=origin, changes=changes), lambda share: None).photo()
        counts.append(alive(Photo))
    assert counts[-1] == counts[0]
