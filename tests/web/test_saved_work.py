import io
import json
import zipfile
from pathlib import Path

import group_photos
import numpy as np
import pytest
from PIL import Image

from styleflow_core.web import saved_work

STROKE = {"protects": True, "radius": 0.1, "points": [[0.5, 0.3]]}
STEPS = [
    {"parent": 0, "changes": ["level=1"], "strokes": []},
    {"parent": 0, "changes": ["hue=red", "lit=1"], "strokes": []},
    {"parent": 2, "changes": [], "strokes": [STROKE]},
]
VERSION_1 = Path(__file__).parents[1] / "stored" / "1"


def reopen(client, content):
    return client.post("/uploads/open?name=mine.styleflow", content=content).json()


def test_work_on_a_photo_reopens_in_another_run_of_the_editor(serve, photo):
    first, second = serve("toy"), serve("toy")
    opened = first.post("/uploads/open?name=me.png&quality=fast", content=photo.read_bytes()).json()
    history = {"origin": opened["origin"], "steps": STEPS, "current": 2}
    reopened = reopen(second, first.post("/domains/toy/work.styleflow", json=history).content)

    def picture(client, history):
        recipe = {"origin": history["origin"], "changes": history["steps"][1]["changes"]}
        return client.post("/domains/toy/image", json=recipe)

    assert (reopened["steps"], reopened["current"], reopened["origin"]["name"]) == (STEPS, 2, "me.png")
    assert picture(second, reopened).raise_for_status().content == picture(first, history).content
    assert "no longer has me.png" in picture(second, history).json()["error"]


def test_work_of_version_1_opens_whole_and_gains_its_other_subjects(serve, monkeypatch):
    group_photos.install(monkeypatch)
    client = serve("toy", model=str(VERSION_1 / "model"))
    history = reopen(client, (VERSION_1 / "pair.styleflow").read_bytes())
    assert [step["changes"] for step in history["steps"]] == [["level=-1"], ["level=1.5", "hue=red"]]
    assert (history["current"], history["origin"]["index"]) == (2, 1)

    def edited_sides(*changes):
        before, after = (
            np.array(Image.open(io.BytesIO(client.post("/domains/toy/picture.png", json=recipe).content)))
            for recipe in ({"origin": history["origin"], "changes": each} for each in ((), changes))
        )
        return [(before[side] != after[side]).any() for side in (group_photos.LEFT, group_photos.RIGHT)]

    assert edited_sides("level=-1") == [False, True]
    assert edited_sides("0:level=1.5", "level=-1") == [True, True]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda work: work.update(format_version=3), "has format version 3"),
        (lambda work: work.update(domain="boats"), "belongs to boats"),
        (lambda work: work["signature"].update(weights=[1.0]), "has another generator"),
        (lambda work: work["history"]["steps"][0].update(parent=1), "does not come before"),
        (lambda work: work.update(model="m" * saved_work.MOST_BYTES["work.json"]), "larger than"),
        (
            lambda work: work["history"].update(origin={"kind": "photo", "key": "0" * 32, "name": "a"}),
            "damaged",
        ),
    ],
)
def test_unsound_work_is_refused(client, spoil, words):
    history = {"origin": {"kind": "seed", "seed": 1}, "steps": STEPS}
    saved = client.post("/domains/toy/work.styleflow", json=history).content
    work = json.loads(zipfile.ZipFile(io.BytesIO(saved)).read("work.json"))
    spoil(work)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("work.json", json.dumps(work))
    error = reopen(client, file.getvalue())["error"]
    assert error.startswith("mine.styleflow ")
    assert words in error
