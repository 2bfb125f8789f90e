"""Several subjects in one picture, in Python and the shell."""

import json
from pathlib import Path

import group_photos
import numpy as np
import pytest
from group_photos import LEFT, RIGHT
from PIL import Image

import styleflow_core as styleflow
from styleflow_core.photos.photo import Photo
from styleflow_core.plugin import Subject


@pytest.fixture
def model(toy, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    group_photos.install(monkeypatch)
    group_photos.pair_photo(toy, "pair.png")
    return styleflow.load("toy", device="cpu")


@pytest.fixture
def start(model):
    return model.from_photo("pair.png", quality="fast")


def pixels(picture):
    return np.asarray(Image.open(picture) if isinstance(picture, str) else picture.image())


def test_each_subject_keeps_its_own_edits_in_one_picture(model, start):
    first, second = start.edit(level=1.5), start.subject(1).edit(level=-1.5)
    both = first.subject(1).edit(level=-1.5)
    assert np.array_equal(pixels(both)[LEFT], pixels(first)[LEFT])
    assert np.array_equal(pixels(both)[RIGHT], pixels(second)[RIGHT])
    levels = [model.attributes(both.image(), subject=index)["level"] for index in (0, 1)]
    assert levels == pytest.approx([1.5, -1.5], abs=0.4)
    assert both.record()["edits"] == ["0:level=1.5", "1:level=-1.5"]

    back = both.subject(0)
    assert (back.subject_index, back.edits) == (0, first.edits)
    assert np.array_equal(pixels(back), pixels(both))
    written = start.edit("1:level=-1.5", "level=1.5")
    assert written.subject_index == 0 and np.array_equal(pixels(written), pixels(both))
    assert np.array_equal(pixels(next(both.sweep("lit", [0, 1], 2)))[LEFT], pixels(first)[LEFT])
    with pytest.raises(styleflow.StyleFlowError, match="is an input"):
        both.save("pair.png", overwrite=True)


def test_a_mask_counts_for_all_and_a_latent_keeps_all(model, start):
    mask = Image.new("L", start.size)
    mask.paste(255, (50, 0, 180, 90))
    both = start.masked(mask).edit("0:level=1.5", "1:level=-1.5").subject(1)
    changed = np.flatnonzero((pixels(both) != pixels("pair.png")).any((0, 2)))
    assert (changed.min(), changed.max()) == (50, 179)
    both.save_latent("both.npz")
    reopened = model.from_latent("both.npz")
    assert reopened.subject_index == 1 and np.array_equal(reopened.latent, both.latent)
    assert np.abs(pixels(reopened).astype(int) - pixels(both)).max() <= 2


def test_where_subjects_overlap_the_later_edit_builds_on_the_earlier(toy, model, monkeypatch):
    frame = model.subjects("pair.png")[0].corners
    group_photos.install(
        monkeypatch, framer=lambda photo: [Subject(frame), Subject(frame + np.array([4, 0]))]
    )
    start = styleflow.load("toy", device="cpu").from_photo("pair.png", quality="fast")
    first, second = start.edit(level=1.5), start.subject(1).edit(glow="warm")
    original, both = pixels("pair.png").astype(int), pixels(first.subject(1).edit(glow="warm"))
    for alone, place in ((first, (16, 58)), (second, (63, 58))):
        change, shown = (each[place] - original[place] for each in (pixels(alone), both))
        assert np.abs(change).max() > 20
        assert shown == pytest.approx(change, abs=0.15 * np.abs(change).max())


def test_a_photo_is_saved_without_a_copy_as_an_image(run, start, monkeypatch):
    one, both = start.edit("level=1.5"), start.edit("0:level=1.5", "1:level=-1.5")
    expected = [pixels(each) for each in (one, both, one)]
    monkeypatch.delattr(Photo, "image")
    one.save("0.png")
    both.save("1.png")
    assert run("edit --domain toy pair.png --quality fast --set level=1.5 -o 2.png")[0] == 0
    assert np.array_equal([pixels(f"{index}.png") for index in range(3)], expected)


def test_the_shell_names_subjects_in_changes_and_reports(run, start):
    line = "edit --domain toy --quality fast -o both.png --set 1:level=-1.5 --set level=1.5"
    status, out, errors = run(line, "pair.png")
    assert (status, errors) == (0, "") and "\n  1:level: was" in out and "\n  0:level: was" in out
    expected = pixels(start.edit("1:level=-1.5", "level=1.5"))
    assert np.array_equal(pixels("both.png"), expected)
    start.save_latent("pair.npz")
    changes = json.loads(run(line, "--latent", "pair.npz", "--json")[1])["changes"]
    assert [(change["subject"], change["asked"]) for change in changes] == [(1, -1.5), (0, 1.5)]
    assert np.array_equal(pixels("both.png"), expected)

    run("edit --domain toy pair.png --quality fast --subject all --set lit=1 --set 1:level=1 -o all.png")
    assert np.array_equal(pixels("all.png"), pixels(start.edit("0:lit=1", "1:lit=1", "1:level=1")))
    assert "has 2 subjects" in run("edit --domain toy pair.png --quality fast --set lit=1 -o one.png")[2]


@pytest.mark.parametrize(
    ("rest", "told"),
    [
        ("pair.png --set 2:level=1", "no subject 2"),
        ("pair.png --set 1:size=1", "Unknown attribute 'size'"),
        ("--seed 1 --set 0:level=1", "Only a photo"),
    ],
)
def test_a_subject_that_is_not_there_is_one_line(run, model, rest, told):
    status, _, errors = run(f"edit --domain toy -o x.png {rest}")
    assert status == 1 and errors.count("\n") == 1 and told in errors and not Path("x.png").exists()


def test_subjects_are_listed_and_numbered(run, model):
    out = run("subjects --domain toy pair.png -o numbered.png")[1]
    assert out.splitlines()[1] == "subject 1: centre (162, 44), frame 64 px wide"
    assert all((pixels("numbered.png")[side] != pixels("pair.png")[side]).any() for side in (LEFT, RIGHT))
    listed = [json.loads(line) for line in run("subjects --domain toy pair.png --json")[1].splitlines()]
    assert [(each["subject"], each["corners"][0]) for each in listed] == [(0, [10, 9]), (1, [130, 20])]
    assert "is an input" in run("subjects --domain toy pair.png -o pair.png")[2]
