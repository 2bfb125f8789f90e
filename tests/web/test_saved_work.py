import io
import json
import zipfile

import pytest

from styleflow_core.web import saved_work

STEPS = [{"parent": 0, "changes": ["level=1"]}, {"parent": 0, "changes": ["hue=red", "lit=1"]}]


def reopen(client, content):
    return client.post("/uploads/toy/open?name=mine.styleflow", content=content).json()


def test_work_on_a_photo_reopens_in_another_run_of_the_editor(serve, photo):
    first, second = serve("toy"), serve("toy")
    opened = first.post("/uploads/toy/open?name=me.png&quality=fast", content=photo.read_bytes()).json()
    history = opened | {"steps": STEPS, "current": 2}
    reopened = reopen(second, first.post("/domains/toy/work.styleflow", json=history).content)

    def picture(client, history):
        recipe = {"origin": history["origin"], "changes": history["steps"][1]["changes"]}
        return client.post("/domains/toy/image", json=recipe)

    assert (reopened["steps"], reopened["current"], reopened["origin"]["name"]) == (STEPS, 2, "me.png")
    assert picture(second, reopened).raise_for_status().content == picture(first, history).content
    assert "was restarted since me.png" in picture(second, history).json()["error"]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda work: work.update(format_version=2), "has format version 2"),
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
