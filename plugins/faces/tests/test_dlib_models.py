import shutil
from pathlib import Path

import dlib
from styleflow_faces import dlib_models


def test_a_network_opens_from_a_folder_that_dlib_cannot_name_on_windows(tmp_path, monkeypatch):
    folder = tmp_path / "Åsa 写真"
    folder.mkdir()
    copy = Path(shutil.copy(dlib_models.file("mmod_human_face_detector"), folder))
    real, working_folder = dlib.cnn_face_detection_model_v1, Path.cwd()
    monkeypatch.setattr(dlib_models, "file", lambda _: copy)
    monkeypatch.setattr(
        dlib, "cnn_face_detection_model_v1", lambda name: real(name.encode().decode("latin-1"))
    )
    assert isinstance(dlib_models.careful_detector.__wrapped__(), real)
    assert Path.cwd() == working_folder
