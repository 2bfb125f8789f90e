"""Find the faces in a photo and frame each as FFHQ does.

The fast detector proposes faces from turned copies of the photo, with a low bar. Each is then aligned
and looked at again: upright and centred, a real face scores far higher, and a pattern on a suit does not.
"""

import numpy as np
from PIL.Image import Image

from styleflow_core.plugin import Subject
from styleflow_faces import dlib_models
from styleflow_faces.alignment import Frame, head_mask
from styleflow_faces.views import frame_view, whole_views

_TILTS = (-30, 30, -60, 60, -90, 90)
# Each round lists (longer side, angles). A later round runs only if no face has been found.
_ROUNDS = (
    ((480, (0, *_TILTS)), (1600, (0,))),
    ((1200, _TILTS), (200, (0, *_TILTS))),
    ((3200, (0,)),),
)
_MOST_ENLARGEMENT = 3  # the detector needs faces 80 pixels wide, and below a third of that little is left

_PROPOSED, _CERTAIN = -0.5, 0.9  # scores of the fast detector
_CONFIRMED = 0.5  # a score of the careful one
_MOST_REFUSALS = 5  # in a round: the careful detector is slow, and proposals come best first


class FaceFramer:
    def __call__(self, photo: Image, /) -> list[Subject]:
        """The faces of an upright RGB photo, largest first."""
        with dlib_models.LOCK:
            faces = [(Frame.from_landmarks(points), points) for points in _find_faces(photo)]
        faces.sort(key=lambda face: -abs(face[0].right))
        return [Subject(frame.corners(), head_mask(frame, points)) for frame, points in faces]


def _find_faces(photo: Image) -> list[np.ndarray]:
    for searches in _ROUNDS:
        faces: list[np.ndarray] = []
        refusals = 0
        for points in _proposals(photo, searches):
            if any(_same_face(points, face) for face in faces):
                continue
            confirmed = _confirm(photo, points, patient=refusals < _MOST_REFUSALS)
            if confirmed is None:
                refusals += 1
            elif not any(_same_face(confirmed, face) for face in faces):
                faces.append(confirmed)
        if faces:
            return faces
    return []


def _proposals(photo: Image, searches: tuple[tuple[int, tuple[int, ...]], ...]) -> list[np.ndarray]:
    """Rough landmarks, the likeliest face first."""
    scored = []
    for side, angles in searches:
        for view in whole_views(photo, min(side, _MOST_ENLARGEMENT * max(photo.size)), angles):
            boxes, scores, _ = dlib_models.fast_detector().run(view.pixels, 0, _PROPOSED)
            scored += [(score, view.landmarks(box)) for box, score in zip(boxes, scores, strict=True)]
    return [points for _, points in sorted(scored, key=lambda proposal: -proposal[0])]


def _confirm(photo: Image, points: np.ndarray, *, patient: bool) -> np.ndarray | None:
    """Exact landmarks, if this is a face."""
    for side in (256, 384):  # twice, because landmarks are best on a face that is already upright
        view = frame_view(photo, Frame.from_landmarks(points), side)
        box, score = dlib_models.detect_aligned(view.pixels, _PROPOSED)
        points = view.landmarks(box)
    if score >= _CERTAIN or (patient and score > _PROPOSED and _second_opinion(photo, points) >= _CONFIRMED):
        return points
    return None


def _second_opinion(photo: Image, points: np.ndarray) -> float:
    view = frame_view(photo, Frame.from_landmarks(points), 160)
    found = dlib_models.careful_detector()(view.pixels, 0)
    return max((face.confidence for face in found if face.rect.contains(80, 90)), default=0.0)


def _same_face(a: np.ndarray, b: np.ndarray) -> bool:
    # Generous, because the cheek and ear of a turned head can pass for a second face.
    return bool(abs(a.mean() - b.mean()) < max(a.std(), b.std(), 0.9 * (a.std() + b.std())))
