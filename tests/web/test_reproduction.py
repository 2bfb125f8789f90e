"""The command and the code that the editor shows give the very pixels that it exports."""

import io
import shlex
import subprocess
from pathlib import Path

import group_photos
import numpy as np
import pytest
from PIL import Image

from styleflow_core.cli.main import main

CHANGES = ["level=1.5", "hue=blue", "glow=warm:0.5", "heading=200", "lit=dark"]


@pytest.fixture
def check(toy_folder, serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    client = serve("toy", model=str(toy_folder))

    def check(origin, changes, strokes=(), **upload):
        if isinstance(origin, Path):
            settings = {"name": origin.name, **upload}
            origin = client.post("/uploads/open", params=settings, content=origin.read_bytes()).json()[
                "origin"
            ]
        recipe = {"origin": origin, "changes": changes, "strokes": strokes}
        view = client.post("/domains/toy/commands.png", json=recipe).json()
        exported = np.array(
            Image.open(io.BytesIO(client.post("/domains/toy/picture.png", json=recipe).content))
        )
        if view["start_file"]:
            start = client.post("/domains/toy/latent.npz", json={"origin": origin})
            Path(view["start_file"]).write_bytes(start.content)
        if view["mask_file"]:
            Path(view["mask_file"]).write_bytes(client.post("/domains/toy/mask.png", json=recipe).content)
        # A real shell splits the command. Its words then run here, where the toy domain is installed.
        script = f"styleflow() {{ printf '%s\\0' \"$@\"; }}; {view['shell']}"
        words = subprocess.check_output(["sh", "-c", script], text=True).split("\0")[:-1]
        assert words == shlex.split(view["shell"])[1:]
        output = Path(words[-1])
        for make in (lambda: main(words), lambda: exec(view["python"], {})):
            make()
            assert np.array_equal(np.array(Image.open(output)), exported)
            output.unlink()

    return check


def test_generated_pictures(check):
    for changes in ([], CHANGES):
        check({"kind": "seed", "seed": 3}, changes)
        check({"kind": "sample", "seed": 4, "conditions": ["hue=red", "lit=bright"]}, changes)


def test_photos(check, photo, toy):
    check(photo, CHANGES, quality="fast")
    toy.from_seed(2).save("aligned.jpg")
    check(Path("aligned.jpg"), CHANGES[:1], quality="fast", aligned=True)


def test_groups_and_the_brush(check, toy, monkeypatch):
    group_photos.install(monkeypatch)
    strokes = [{"protects": True, "radius": 0.1, "points": [[0.2, 0.1], [0.7, 0.2]]}]
    changes = ["1:level=-1.5", "0:level=1.5", "1:hue=red"]
    check(group_photos.pair_photo(toy, Path("pair.png")), changes, strokes, quality="fast")
    check({"kind": "seed", "seed": 3}, CHANGES[:2], strokes)


def test_latent_files(check, toy):
    toy.from_seed(2).edit(level=-1).save_latent('"one".npz')
    check(Path('"one".npz'), CHANGES)
    np.save("many.npy", np.concatenate([toy.from_seed(seed).latent for seed in range(3)]))
    check(Path("many.npy"), CHANGES, index=2)
