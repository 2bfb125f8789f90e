import json
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from styleflow_core.projection.photos import read_record

pytestmark = pytest.mark.usefixtures("toy")


def pixels(path):
    return np.asarray(Image.open(path)).astype(int)


def measured(run, path):
    return json.loads(run(f"attributes --domain toy --json {path}")[1])["attributes"]


def test_help_and_listings_do_not_import_torch():
    program = (
        "import sys; from styleflow_core.cli.main import main\n"
        "assert [main([word]) for word in ('--help', 'domains', 'models')] == [0, 0, 0]\n"
        "assert not {'torch', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


def test_domains_lists_attributes(run):
    (toy,) = [domain for domain in json.loads(run("domains --json")[1]) if domain["name"] == "toy"]
    assert [a["kind"] for a in toy["attributes"]] == [
        "continuous",
        "binary",
        "categorical",
        "angle",
        "vector",
    ]


def test_an_edit_is_reported_recorded_and_continued_from_its_latent(run):
    status, out, _ = run(
        "edit --domain toy --seed 1 --set height=1 --set hue=blue -o a.png --save-latent a.npz"
    )
    assert status == 0
    assert "level: was" in out
    assert read_record(Image.open("a.png"))["edits"] == ["level=1", "hue=blue"]
    assert np.load("a.npz")["w"].shape == (1, 6, 24)
    run("render --domain toy --latent a.npz -o again.png")
    assert np.array_equal(pixels("a.png"), pixels("again.png"))
    run("edit --domain toy --latent a.npz --set level-=2 -o b.png")
    found = measured(run, "b.png")
    assert (found["level"], found["hue"]) == (pytest.approx(-1, abs=0.2), "blue")


def test_a_photo_changes_only_in_its_frame_and_reopens_from_its_projection(run, toy):
    photo = Image.new("RGB", (100, 48), "teal")
    photo.paste(toy.from_seed(5).image(), (18, 0))
    photo.save("photo.png")
    assert run("edit --domain toy photo.png --set level=1.5 -o direct.png")[0] == 0
    changed = (pixels("direct.png") != pixels("photo.png")).any((0, 2))
    assert not changed[:18].any() and not changed[82:].any()
    assert measured(run, "direct.png")["level"] == pytest.approx(1.5, abs=0.3)
    run("project --domain toy photo.png -o photo.npz")
    Path("photo.png").unlink()
    run("edit --domain toy --latent photo.npz --set level=1.5 -o later.png")
    run("edit --domain toy --latent photo.npz --set level+=0 -o same.png")
    assert np.array_equal(pixels("later.png"), pixels("direct.png"))
    assert np.array_equal(pixels("same.png"), np.asarray(photo))


def test_a_mask_confines_the_change(run):
    mask = Image.new("L", (64, 48))
    mask.paste(255, (0, 0, 32, 48))
    mask.save("mask.png")
    run("render --domain toy --seed 1 -o a.png")
    run("edit --domain toy --seed 1 --set level+=1 --mask mask.png -o b.png")
    assert (pixels("a.png") != pixels("b.png")).any((0, 2)).tolist() == [True] * 32 + [False] * 32


def test_many_photos_survive_a_bad_one_keep_their_names_apart_and_resume(run, toy):
    toy.from_seed(1).save("one/a.png")
    toy.from_seed(2).save("two/a.png")
    Path("one/bad.jpg").write_text("not a picture")
    line = "edit --domain toy one two --quality fast -o out --set"
    status, _, errors = run(line, "level=1")
    assert status == 1 and "bad.jpg" in errors
    assert len(list(Path("out").iterdir())) == 2
    assert run(line, "level=1")[1].count("up to date") == 2
    toy.from_seed(3).save("two/a.png")
    assert run(line, "level=1")[1].count("up to date") == 1
    assert run(line, "level=0")[1].count("up to date") == 0


def test_sample_and_a_batch_of_latents_fill_a_folder(run):
    run("sample --domain toy --set hue=red -n 3 -o samples")
    assert [measured(run, path)["hue"] for path in Path("samples").glob("*.png")] == ["red"] * 3
    np.save("batch.npy", np.random.default_rng(0).normal(size=(2, 6, 24)))
    run("edit --domain toy --latent batch.npy --set lit=1 -o batch")
    assert sorted(path.name for path in Path("batch").iterdir()) == ["batch-0000.png", "batch-0001.png"]


def test_transfer_copies_only_what_is_named(run):
    run("render --domain toy --seed 1 -o 1.png")
    run("edit --domain toy --seed 2 --set level=-1 -o 2.png")
    run("transfer --domain toy --seed 1 --from 2.png --copy level,glow -o mixed.png")
    first, second, mixed = (measured(run, f"{name}.png") for name in (1, 2, "mixed"))
    assert abs(first["level"] - second["level"]) > 0.3
    assert [mixed["level"], *mixed["glow"]] == pytest.approx([second["level"], *second["glow"]], abs=0.12)
    assert mixed["heading"] == first["heading"]


def test_sweeps_pass_evenly_through_their_stops(run, toy):
    levels = [picture.attributes["level"] for picture in toy.from_seed(1).sweep("level", [-1, 1], 9)]
    assert levels == pytest.approx(list(np.linspace(-1, 1, 9)), abs=0.12)
    headings = [picture.attributes["heading"] for picture in toy.from_seed(2).sweep("heading", [20, 340], 9)]
    assert headings == pytest.approx(list(np.linspace(20, 340, 9)), abs=10)
    for name in ("a.png", "a.gif", "a.mp4"):
        assert (
            run(f"sweep --domain toy --seed 1 --over level=-1..1 --over hue=red..blue --frames 4 -o {name}")[
                0
            ]
            == 0
        )
    assert Image.open("a.png").width == 4 * 64 + 3 * 4
    assert Image.open("a.gif").n_frames == 6
    with av.open("a.mp4") as video:
        assert len(list(video.decode(video=0))) == 4


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("edit --domain boy --seed 1 --set level=1 -o x.png", "toy"),
        ("edit --domain toy --seed 1 --set size=1 -o x.png", "level, lit, hue, heading, glow"),
        ("edit --domain toy --seed 1 --set hue=pink -o x.png", "red, green, blue"),
        ("edit --domain toy --seed 1 --set glow=hot -o x.png", "warm, cold"),
        ("edit --domain toy --seed 1 --set level=11 -o x.png", "from -10 to 10"),
        ("edit --domain toy --seed 1 --set level=nan -o x.png", "from -10 to 10"),
        ("edit --domain toy --seed 1 --set hue+=1 -o x.png", "no order"),
        ("edit --domain toy --seed 1 --set level -o x.png", "NAME=VALUE"),
        ("edit --domain toy --seed 1 --set level=1 --rows 3-1 -o x.png", "like 0-3,7"),
        ("edit --domain toy --seed 1 --set level=1 --model other -o x.png", "bands"),
        ("edit --domain toy --seed 1 --set level=1 --device abacus -o x.png", "no device"),
        ("edit --domain toy --seed 1 --set level=1 --generator other -o x.png", "styleflow fit"),
        ("edit --domain toy --seed 1 --set level=1 --model bands --generator other -o x.png", "latent space"),
        ("edit --domain toy --seed 99999999999 --set level=1 -o x.png", "seed"),
        ("edit --domain toy --set level=1 -o x.png", "exactly one"),
        ("edit --domain toy --seed 1 -o x.png", "--set"),
        ("edit --domain toy --seed 1 --set level=1", "--output"),
        ("edit --domain toy text.png --set level=1 -o x.png", "text.png"),
        ("edit --domain toy absent.png --set level=1 -o x.png", "absent.png"),
        ("edit --domain toy in.png --set level=1 -o in.png", "overwritten"),
        ("edit --domain toy in.png --set level=1 -o .", "overwritten"),
        ("edit --domain toy in.png --set level=1 --subject 1 -o x.png", "no subject 1"),
        ("edit --domain toy --latent in.npz --set level=1 -o x.png --save-latent in.npz", "overwritten"),
        ("render --domain toy --generator other --latent in.npz -o x.png", "model 'bands'"),
        ("render --domain toy --latent text.png -o x.png", "text.png"),
        ("render --domain toy --seed 1 -o in.npz/x.png", "in.npz"),
        ("edit --domain toy --seed 1 --set level=+1 -o x.png", "level+=1 to add 1, or level=1"),
        ("edit --domain toy in.png --set level=1 -o x.pdf", ".jpg"),
        ("render --domain toy --seed 1 -o x.pdf", ".jpg"),
        ("fit --domain toy --encoder e.safetensors -o model", "trains an encoder"),
        ("train attributes . --domain toy --size 0 -o x.safetensors", "--size"),
        ("sample --domain toy --set level+=1 -o x", "NAME=VALUE"),
        ("train flow absent --domain toy -o x.safetensors", "absent"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing_behind(run, toy, tmp_path, line, told):
    Path("text.png").write_text("not a picture")
    toy.from_seed(1).save("in.png")
    toy.from_seed(1).save_latent("in.npz")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, errors = run(line)
    assert status != 0 and out == ""
    assert errors.count("\n") == 1 and told in errors
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
