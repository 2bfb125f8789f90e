"""What a command says, and its status, match what it wrote."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.usefixtures("toy")


def test_an_edit_that_delivers_nothing_is_written_and_ends_with_3_every_time(run, toy):
    toy.from_seed(1).save("in/a.png")
    line = "edit --domain toy in --quality fast --rows 5 --set level+=1 -o out"
    for again in (False, True):
        status, out, _ = run(line)
        assert status == 3 and "fell short" in out and ("up to date" in out) == again
    assert Path("out/a.png").exists()
    assert run("edit --domain toy --seed 1 --rows 5 --set level+=1 -o a.png")[0] == 3


def test_a_truncated_result_is_made_again(run, toy):
    toy.from_seed(1).save("in/a.png")
    line = "edit --domain toy in --quality fast --set level=1 -o out"
    run(line)
    whole = Path("out/a.png").read_bytes()
    Path("out/a.png").write_bytes(whole[:-60])
    assert "up to date" not in run(line)[1]
    assert Path("out/a.png").read_bytes() == whole


def test_json_is_one_object_a_picture(run, toy):
    toy.from_seed(1).save("in/a.png")
    line = "edit --domain toy in --quality fast --set height=1 --set hue=blue --json -o out"
    first, second = (json.loads(run(line)[1]) for _ in range(2))
    assert (first["file"], first["output"]) == (str(Path("in/a.png")), str(Path("out/a.png")))
    assert second == first | {"up_to_date": True}
    level, hue = first["changes"]
    assert (level["name"], level["asked"], level["on_target"]) == ("level", 1, True)
    assert level["reached"] == pytest.approx(1, abs=0.2) and level["before"] != level["reached"]
    assert hue["reached"] == "blue"
    out = run("edit --domain toy --seed 1 --set level=1 --json -o a.png --save-latent a.npz")[1]
    assert json.loads(out)["file"] is None


def test_a_sample_names_the_conditions_that_it_does_not_meet(run):
    status, out, _ = run("sample --domain toy --set level=10 --set hue=red -o a.png")
    assert status == 3 and "level=10 is not met" in out and "hue" not in out
    assert run("sample --domain toy --set level=1 -o a.png")[:2] == (0, "a.png\n")


@pytest.mark.parametrize("colour", [(0, 0, 0, 255), (255, 255, 255, 0)], ids=["black", "transparent"])
@pytest.mark.parametrize("source", ["--seed 1", "in.png"])
def test_what_a_mask_hides_is_not_reported_as_reached(run, toy, colour, source):
    toy.from_seed(1).save("in.png")
    Image.new("RGBA", (64, 48), colour).save("mask.png")
    status, out, _ = run(f"edit --domain toy {source} --set level+=1 --mask mask.png -o a.png")
    assert status == 3 and "at 0% of the change" in out
    assert np.array_equal(Image.open("a.png"), Image.open("in.png"))


@pytest.mark.parametrize("source", ["--seed 1", "in.png"])
def test_a_saved_latent_keeps_its_mask(run, toy, source):
    toy.from_seed(1).save("in.png")
    mask = Image.new("L", (64, 48))
    mask.paste(255, (0, 0, 48, 48))
    mask.save("mask.png")
    run(f"edit --domain toy {source} --set level+=1 --mask mask.png -o a.png --save-latent a.npz")
    assert np.array_equal(toy.from_latent("a.npz").image(), Image.open("a.png"))
    run("edit --domain toy --latent a.npz --set glow=warm -o b.png")
    changed = (np.asarray(Image.open("b.png")) != np.asarray(Image.open("in.png"))).any((0, 2))
    assert changed.tolist() == [True] * 48 + [False] * 16


def test_what_a_folder_holds_besides_pictures_is_named(run, toy):
    for name in ("a.jfif", "deeper/b.png"):
        toy.from_seed(1).save(f"in/{name}")
    Path("in/c.cr3").write_text("raw")
    status, _, errors = run("edit --domain toy in --quality fast --set level=1 -o out")
    assert status == 0 and "warning: In in" in errors and "c.cr3, deeper/" in errors
    assert Image.open("out/a.jfif").format == "JPEG"


@pytest.mark.parametrize(("name", "is_folder"), [("a.jfif", False), ("take.2", True), ("level0.5", True)])
def test_an_output_is_a_file_or_a_folder_by_its_suffix(run, name, is_folder):
    assert run(f"render --domain Toy --seed 1 -o {name}")[0] == 0
    assert Path(name).is_dir() == is_folder


def test_help_and_the_release(run):
    assert run("-h")[1] == run("--help")[1] == run("")[1] != ""
    assert "--overwrite" in run("edit -h")[1]
    status, out, _ = run("--version")
    assert status == 0 and out.split()[0] == "styleflow" and out.split()[1][0].isdigit()
