"""However the editor ends, it leaves no photo behind."""

import tempfile

import pytest

import styleflow_core as styleflow
from styleflow_core.web.scratch import LOCK, PREFIX, scratch_folder


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_no_file_is_kept_while_a_photo_is_projected_or_edited(temporary, client, photo, monkeypatch):
    seen, project = [], styleflow.Model.from_photo

    def watched(*given, **more):
        seen.append(list(temporary.glob("styleflow*")))
        return project(*given, **more)

    monkeypatch.setattr(styleflow.Model, "from_photo", watched)
    origin = client.post("/uploads/open?name=me.png&quality=fast", content=photo.read_bytes()).json()[
        "origin"
    ]
    client.post("/domains/toy/picture.png", json={"origin": origin, "changes": ["lit=1"]}).raise_for_status()
    client.post("/domains/toy/work.styleflow", json={"origin": origin}).raise_for_status()
    assert seen == [[]] and not list(temporary.glob("styleflow*"))


def test_the_next_editor_removes_what_a_killed_one_was_reading(temporary, serve):
    (abandoned := temporary / f"{PREFIX}killed").mkdir()
    for name in (LOCK, "upload"):
        (abandoned / name).touch()
    with scratch_folder() as in_use:
        serve("toy").get("/domains").raise_for_status()
        assert in_use.exists() and not abandoned.exists()
