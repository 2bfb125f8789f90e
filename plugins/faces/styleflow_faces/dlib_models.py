"""dlib's networks, each loaded once, on first use. They keep scratch state, so callers hold `LOCK`."""

import threading
from collections.abc import Callable
from contextlib import chdir
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import dlib

LOCK = threading.Lock()


def file(name: str) -> Path:
    # Through the package's metadata: importing it needs pkg_resources, which setuptools has dropped.
    package = distribution("face-recognition-models")
    return Path(str(package.locate_file(f"face_recognition_models/models/{name}.dat")))


@cache
def fast_detector() -> Any:
    return dlib.get_frontal_face_detector()


@cache
def careful_detector() -> Any:
    return _load(dlib.cnn_face_detection_model_v1, "mmod_human_face_detector")


@cache
def landmark_finder(points: int) -> Any:
    return _load(dlib.shape_predictor, f"shape_predictor_{points}_face_landmarks")


def _load(network: Callable[[str], Any], name: str) -> Any:
    path = file(name)
    if str(path).isascii():
        return network(str(path))
    # On Windows dlib takes a path's UTF-8 for the local code page, and it reads no open files. The working folder is
    # shared by all threads, so it is borrowed only here.
    with chdir(path.parent):
        return network(path.name)


def detect_aligned(pixels: Any, least_score: float) -> tuple[Any, float]:
    """The box and score of the face that an FFHQ-aligned square is aligned to.

    Where the detector misses it, the box that it draws on average, and `least_score`.
    """
    usual = dlib.rectangle(*(round(share * len(pixels)) for share in (0.17, 0.28, 0.79, 0.90)))
    boxes, scores, _ = fast_detector().run(pixels, 0, least_score)
    for box, score in zip(boxes, scores, strict=True):
        if box.intersect(usual).area() > 0.45 * max(box.area(), usual.area()):
            return box, score
    return usual, least_score
