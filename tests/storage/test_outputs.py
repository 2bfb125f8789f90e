"""A file is replaced only if StyleFlow made it or --overwrite is given, and an input never is."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from PIL.ExifTags import Base

import styleflow_core as styleflow
from styleflow_core import StyleFlowError
from styleflow_core.storage.atomic import atomic_path, write_text

pytestmark = pytest.mark.usefixtures("toy")
EDIT = "edit --domain toy --set level=1 --quality fast"


@pytest.fixture
def photo(toy, run):
    """Writes a picture as a camera would, with no mark of ours."""

    def write(name, seed=1):
        Path(name).parent.mkdir(exist_ok=True)
        toy.from_seed(seed).image().save(name)
        return Path(name)

    return write


@pytest.mark.parametrize(
    ("line", "target"),
    [
        ("render --domain toy --latent me.npz -o .", "me.png"),
        (f"{EDIT} --latent me.npz -o .", "me.png"),
        (f"{EDIT} 2023 -o 2024", "2024/b.jpg"),
        (f"{EDIT} -o a.jpg 2023/b.jpg", "a.jpg"),
        (f"{EDIT} --seed 1 -o absent/../a.jpg", "a.jpg"),
        (f"{EDIT} --seed 1 -o new.png --save-latent a.npz", "a.npz"),
        ("project --domain toy --quality fast 2023/b.jpg -o a.npz", "a.npz"),
        ("sample --domain toy -o a.jpg", "a.jpg"),
        ("transfer --domain toy --seed 1 --from-seed 2 --copy level -o a.jpg", "a.jpg"),
        *(
            (f"sweep --domain toy --seed 1 --over level=0..+1 --frames 2 -o a.{s}", f"a.{s}")
            for s in ("png", "gif", "mp4")
        ),
        ("train layers --domain toy --pictures 1 -o a.json", "a.json"),
        ("train trim --domain toy --attribute level --edits 4 -o a.safetensors", "a.safetensors"),
    ],
)
def test_another_s_file_needs_overwrite_and_our_own_does_not(run, toy, photo, line, target):
    photo("2023/b.jpg")
    toy.from_seed(1).save_latent("me.npz")
    target = Path(target)
    if target.suffix in (".png", ".jpg", ".gif"):
        photo(target, seed=2)
    else:
        target.write_text("{}")
    theirs = target.read_bytes()
    status, _, errors = run(line)
    assert status == 1 and "--overwrite" in errors and target.read_bytes() == theirs
    assert run(line, "--overwrite")[0] == 0 and target.read_bytes() != theirs
    assert run(line)[0] == 0
    assert not Path("absent").exists()


@pytest.mark.parametrize("output", ["me.png", "absent/../me.png", "hard.png", "soft.png", "mask.png", "."])
def test_an_input_stays_even_if_it_is_ours_and_overwrite_is_given(run, toy, output):
    toy.from_seed(1).save("me.png")
    Image.new("L", (64, 48), 255).save("mask.png")
    os.link("me.png", "hard.png")
    Path("soft.png").symlink_to("me.png")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, errors = run(f"{EDIT} me.png --mask mask.png --overwrite -o {output}")
    assert status == 1 and "is an input" in errors
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_python_keeps_the_same_rule_after_a_change_of_folder(toy, photo, tmp_path, monkeypatch):
    other = photo("deeper/other.png").resolve()
    Image.new("L", (64, 48), 255).save("mask.png")
    opened = [toy.from_photo(source, quality="fast") for source in (photo("me.png"), Image.open("me.png"))]
    monkeypatch.chdir("deeper")
    for picture in opened:
        with pytest.raises(StyleFlowError, match="is an input"):
            picture.save("../me.png", overwrite=True)
    with pytest.raises(StyleFlowError, match="is an input"):
        opened[0].save(tmp_path / "mask.png", "../mask.png", overwrite=True)
    for save in (opened[0].save, lambda path: styleflow.save_sheet([[(opened[0].image(), "a")]], path)):
        with pytest.raises(StyleFlowError, match="overwrite=True"):
            save(other)
    opened[0].save(other, overwrite=True)
    assert Image.open(other).getexif()[Base.Software] == "StyleFlow"


def test_a_result_that_was_locked_or_retouched_is_no_longer_ours(toy, run):
    picture = toy.from_seed(1)
    picture.save("locked.png")
    Path("locked.png").chmod(0o444)
    with pytest.raises(StyleFlowError, match="read-only"):
        picture.save("locked.png")
    with Image.open("locked.png") as result:
        exif = result.getexif()
        exif[Base.Software] = "Another editor"
        result.save("retouched.png", exif=exif)
    with pytest.raises(StyleFlowError, match="overwrite"):
        picture.save("retouched.png")


def test_our_file_of_another_kind_is_not_replaced(toy_folder, run):
    Path("a.safetensors").write_bytes((toy_folder / "flow.safetensors").read_bytes())
    assert "--overwrite" in run("train encoder --domain toy -o a.safetensors")[2]


@pytest.mark.parametrize(
    "line",
    [
        "train encoder --model model -o model/flow.safetensors",
        "train trim --model model -o model/flow.safetensors",
        "train flow model/dataset -o model/dataset/1000000-1000199.safetensors",
    ],
)
def test_training_never_replaces_what_it_reads(toy_folder, run, line):
    shutil.copytree(toy_folder, "model")
    status, _, errors = run(f"{line} --domain toy --overwrite")
    assert status == 1 and "is an input" in errors


def test_samples_of_other_conditions_share_a_folder(run):
    for conditions, files in (("hue=red", 2), ("hue=blue", 4), ("hue=blue", 4), ("hue=red", 4)):
        assert run(f"sample --domain toy --set {conditions} -n 2 -o out")[0] == 0
        assert len(list(Path("out").glob("*.png"))) == files


def test_what_a_killed_run_left_goes_and_a_running_one_s_stays(tmp_path):
    program = (
        "import os, pathlib; from styleflow_core.storage.atomic import atomic_path\n"
        "with atomic_path(pathlib.Path('a.txt')) as scratch: scratch.write_text('half'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert list(tmp_path.glob(".partial-*.txt"))
    with atomic_path(tmp_path / "slow.txt") as scratch:
        scratch.write_text("whole")
        write_text(tmp_path / "b.txt", "b")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"slow.txt": "whole", "b.txt": "b"}
