"""`styleflow learn` on the toy domain, judged by the pictures' own pixels."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from toy_domain import Bands
from toy_examples import BLUE, drawn, ground, write_sides

import styleflow_core as styleflow
from styleflow_core.networks.signatures import signature_of
from styleflow_core.projection import perceptual
from styleflow_core.web.views import model_view

SEEDS = range(6)


@pytest.fixture
def rusty(toy, lesson):
    return styleflow.load("toy", lesson[0])


def test_it_says_how_well_it_reads_and_writes_a_sheet(lesson):
    outcome = lesson[1]
    assert outcome.legibility.accuracy > 0.9 and outcome.switched >= 10
    assert "24 examples held out" in str(outcome) and Image.open(outcome.sheet).width > 6 * 64


def test_the_new_attribute_switches_its_own_row_alone(rusty):
    for start in map(rusty.from_seed, SEEDS):
        more, less = start.edit(rust=1), start.edit(rust=0)
        assert ground(more.image()) > 0.2 and ground(less.image()) < -0.2
        assert more.attributes["rust"] > 0.8 and less.attributes["rust"] < 0.2
        assert np.array_equal(more.latent[:, :5], start.latent[:, :5])


def test_old_edits_and_latents_are_as_they_were_and_load_nothing_new(toy, rusty, tmp_path, monkeypatch):
    monkeypatch.delattr(perceptual, "build_backbone")
    old, new = (model.from_seed(1).edit("level+=1", "hue=red", "heading+=60") for model in (toy, rusty))
    assert np.array_equal(old.latent, new.latent) and old.edits == new.edits
    old.save_latent(tmp_path / "old.npz")
    new.save_latent(tmp_path / "new.npz")
    first, second = rusty.from_latent(tmp_path / "old.npz"), toy.from_latent(tmp_path / "new.npz")
    assert np.array_equal(first.edit(lit=0).latent, second.edit(lit=0).latent)


def test_a_saved_latent_takes_and_keeps_the_new_attribute(toy, rusty, tmp_path):
    toy.from_seed(1).edit(lit=1).save_latent(tmp_path / "old.npz")
    edited = rusty.from_latent(tmp_path / "old.npz").edit(rust=0).edit(rust=1)
    edited.save_latent(tmp_path / "new.npz")
    again = rusty.from_latent(tmp_path / "new.npz").edit(hue="blue")
    assert ground(again.image()) == ground(edited.image()) > 0.2
    with pytest.raises(styleflow.StyleFlowError, match=r"edits of rust.*--model"):
        toy.from_latent(tmp_path / "new.npz")


def test_photos_sweeps_and_samples_take_it(rusty):
    image = rusty.from_seed(2).edit(rust=0).image()
    assert rusty.attributes(image)["rust"] < 0.2
    assert ground(rusty.from_photo(image, quality="fast").edit(rust=1).image()) > ground(image) + 0.3
    reds = [ground(frame.image()) for frame in rusty.from_seed(2).sweep("rust", [0, 1], 4)]
    assert reds == sorted(reds) and reds[-1] > reds[0] + 0.5
    for picture in rusty.sample(3, rust=1, hue="green"):
        assert ground(picture.image()) > 0.2 and all(each.on_target for each in picture.conditions)


def test_it_outlives_a_retrained_generator_but_not_another(toy, lesson):
    def retrained(ancestors):
        generator = Bands()
        generator.colours, generator.ancestors = generator.colours.roll(1, 0), ancestors
        domain = toy.domain.model_copy(update={"generators": {"bands": lambda: generator}})
        return styleflow.load(domain, lesson[0]).parts

    heir = retrained((signature_of(Bands()).weights,))
    assert "rust" in heir.editor.of("rust").flow.attributes
    stranger = retrained(())
    with pytest.raises(styleflow.StyleFlowError, match="learnt on another generator"):
        stranger.editor_of(stranger.manifest.add_ons[0])


def test_a_number_from_a_table_goes_on_top(toy, lesson, run, tmp_path):
    rows = ["file,frost,note"]
    for index, image in enumerate(drawn(range(200, 250))):
        image.save(f"{index}.png")
        rows.append(f"{index}.png,{50 + 50 * ground(image, BLUE):.1f},x")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    shutil.copytree(lesson[0], "first")
    status, output, errors = run("learn frost --domain toy --labels labels.csv --model first -o second")
    assert status == 0 and "frost is read with a mean error" in output, errors
    shutil.rmtree("first")
    assert run(output.splitlines()[-1].removeprefix("Try it: styleflow "))[0] == 0
    status, report, errors = run(
        "edit --domain toy --model second --seed 3 --set rust=1 --set frost=30 -o a.png"
    )
    assert status == 0, report + errors
    assert ground(Image.open("a.png")) > 0.2
    assert ground(Image.open("a.png"), BLUE) == pytest.approx(-0.4, abs=0.15)
    both, one = (styleflow.load("toy", model).from_seed(3).edit(rust=0) for model in ("second", lesson[0]))
    assert np.array_equal(both.latent, one.latent)


def test_a_table_of_words_gives_choices(toy, run, tmp_path):
    rows = ["file,soil"]
    for index, image in enumerate(drawn(range(300, 380))):
        image.save(f"{index}.png")
        rows.append(f"{index}.png,{['Clay', 'moss', 'slate'][np.asarray(image)[-1, 0].argmax()]}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    assert run("learn soil --domain toy --labels labels.csv -o soils")[0] == 0
    start = styleflow.load("toy", "soils").from_seed(1)
    reached = [
        np.asarray(start.edit(soil=soil).image())[-1, 0].argmax() for soil in ("clay", "moss", "slate")
    ]
    assert reached == [0, 1, 2]


def test_a_learnt_folder_is_not_lost_by_accident(toy, lesson, run, tmp_path):
    shutil.copytree(lesson[0], "mine")
    write_sides(tmp_path)
    errors = run("learn moss --domain toy --yes yes --no no -o mine")[2]
    assert "rust, which would be lost" in errors and "--model mine" in errors
    assert "has rust already" in run("learn rust --domain toy --yes yes --no no --model mine -o more")[2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "version"),
        ({"base": "gone"}, "gone, which is not there"),
        ({"domain": "other"}, "a model for other"),
        ({"add_ons": [{"attributes": [{"kind": "binary", "name": "../rust"}]}]}, "not a valid learnt model"),
        ({"add_ons": [{"attributes": [{"kind": "binary", "name": "lit"}]}]}, "which toy has itself"),
    ],
)
def test_a_faulty_folder_is_refused_in_one_line(toy, lesson, run, tmp_path, change, message):
    record = shutil.copytree(lesson[0], tmp_path / "mine") / "learnt.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | change))
    status, _, errors = run("render --domain toy --model mine --seed 1 -o a.png")
    assert status == 1 and message in errors and errors.count("\n") == 1


def test_the_editor_gives_it_a_control(rusty):
    assert model_view(rusty)["attributes"][-1]["name"] == "rust"
