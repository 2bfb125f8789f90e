"""Labels for hair, lipstick, eyes and mouth, from Face API's predictions and MediaPipe's face mesh."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from tqdm import tqdm

from styleflow_core.plugin import Subject, resize
from styleflow_faces.segmenter import FaceSegmenter

WEIGHTS = Path(__file__).parents[1] / "weights"
SIDE = 256
HELD_OUT_EVERY = 10
HAIR_COLUMNS = {"black": "black", "brown": "brown", "blond": "blond", "red": "red", "grey": "gray"}
# Points of the mesh.
OUTER_CORNERS, LIDS = (33, 263), ((159, 145), (386, 374))
INNER_LIPS, LOWER_LIP, CHEEKS = (13, 14), (15, 16, 85, 315, 86, 316), (205, 425, 199, 50, 280)
# As shares of the span of both eyes: the gap that is half open, and the change that adds one to its logit.
EYE_GAP, MOUTH_GAP = (0.055, 0.007), (0.07, 0.014)
BARE_LIPS, RED_LIPS = 10, 20  # in `lip_redness`
DRAWN_REDDER = 14  # the photos' compression dulls lips, and the generator heightens them
LEAST_HAIR, SURE_OF_HAIR = 0.05, 0.6
PER_VALUE = 120


def meshes(files: Sequence[Path]) -> np.ndarray:
    """(N, 478) points x + iy, as shares of the side. NaN where no face is found."""
    from mediapipe.python.solutions.face_mesh import FaceMesh

    mesh, points = (
        FaceMesh(static_image_mode=True, refine_landmarks=True),
        np.full((len(files), 478), np.nan, complex),
    )
    for index, file in enumerate(tqdm(files, "face meshes")):
        if faces := mesh.process(pixels_of(file)).multi_face_landmarks:
            points[index] = [complex(point.x, point.y) for point in faces[0].landmark]
    return points


def pixels_of(file: Path) -> np.ndarray:
    return np.array(Image.open(file).convert("RGB").resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def eye_gap(points: np.ndarray) -> np.ndarray:
    return np.mean([abs(points[:, upper] - points[:, lower]) for upper, lower in LIDS], 0) / _span(points)


def mouth_gap(points: np.ndarray) -> np.ndarray:
    return abs(points[:, INNER_LIPS[0]] - points[:, INNER_LIPS[1]]) / _span(points)


def lip_redness(pixels: np.ndarray, points: np.ndarray) -> float:
    """CIELAB's a* of the lower lip, less the skin's."""
    x, y = (np.clip(SIDE * part, 0, SIDE - 1).astype(int) for part in (points.real, points.imag))
    red = cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB)[y, x, 1]
    return float(np.median(red[list(LOWER_LIP)]) - np.median(red[list(CHEEKS)]))


def hair_colours(files: Sequence[Path]) -> np.ndarray:
    """(N, 3): the median CIELAB colour of what the segmenter takes for hair. NaN where there is little."""
    segmenter, colours = FaceSegmenter(WEIGHTS), np.full((len(files), 3), np.nan)
    whole = Subject(SIDE * np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]))
    for index, file in enumerate(tqdm(files, "hair")):
        pixels = pixels_of(file)
        hair = (
            resize(segmenter(Image.fromarray(pixels), whole)["hair"][None, None], (SIDE, SIDE))[0, 0].numpy()
            > 0.8
        )
        if hair.mean() > LEAST_HAIR:
            colours[index] = np.median(cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB)[hair], 0)
    return colours


def label(
    rows: Sequence[Mapping[str, str]], files: Sequence[Path], points: np.ndarray
) -> dict[str, dict[int, str]]:
    """For each attribute, the labels of some pictures, spread evenly over its values.

    The photos come first, with Face API's `rows`. Generated pictures follow, which are sharp, as users' photos are.
    """
    found = [i for i in range(len(files)) if i % HELD_OUT_EVERY and np.isfinite(points[i]).all()]
    photos, drawn = [i for i in found if i < len(rows)], [i for i in found if i >= len(rows)]
    eyes_seen = [i for i in photos if rows[i]["glasses"] in ("NoGlasses", "ReadingGlasses")]
    eyes, mouth = (
        1 / (1 + np.exp((half - gap(points)) / unit))
        for gap, (half, unit) in ((eye_gap, EYE_GAP), (mouth_gap, MOUTH_GAP))
    )
    redness = {i: lip_redness(pixels_of(files[i]), points[i]) for i in found}
    return {
        "hair": _hair(rows, files, photos, drawn),
        "lipstick": _lipstick(rows, redness, photos, drawn),
        "eyes": _spread(eyes, (eyes_seen, drawn), (0.15, 0.6, 0.97, 0.998)),
        "mouth": _spread(mouth, (photos, drawn), (0.01, 0.1, 0.9, 0.999)),
    }


def write_table(path: Path, files: Sequence[Path], labels: Mapping[str, Mapping[int, str]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as table:
        writer = csv.writer(table)
        writer.writerow(["file", *labels])
        for index in sorted(set().union(*labels.values())):
            writer.writerow([files[index].resolve(), *(column.get(index, "") for column in labels.values())])


def _span(points: np.ndarray) -> np.ndarray:
    return abs(points[:, OUTER_CORNERS[0]] - points[:, OUTER_CORNERS[1]])


def _spread(values: np.ndarray, sets: Iterable[Sequence[int]], edges: Sequence[float]) -> dict[int, str]:
    bands: dict[tuple[int, int], list[int]] = {}
    for number, indices in enumerate(sets):
        for index in indices:
            bands.setdefault((number, int(np.digitize(values[index], edges))), []).append(index)
    return {index: f"{values[index]:.4f}" for band in bands.values() for index in band[:PER_VALUE]}


def _hair(
    rows: Sequence[Mapping[str, str]], files: Sequence[Path], photos: Sequence[int], drawn: Sequence[int]
) -> dict[int, str]:
    """Face API's clearest heads of each colour give it a Gaussian in CIELAB, which names the generated ones."""
    bare = np.array([i for i in photos if rows[i]["headwear"] == "0" and 0 < float(rows[i]["bald"]) < 0.4])
    scores = np.array(
        [[float(rows[i][f"hair_{column}"] or 0) for column in HAIR_COLUMNS.values()] for i in bare]
    )
    labels: dict[int, str] = {}
    likelihoods, colours = [], hair_colours([files[i] for i in drawn])
    for place, name in enumerate(HAIR_COLUMNS):
        lead = scores[:, place] - np.delete(scores, place, 1).max(1)
        clearest = bare[np.argsort(-lead)[: min(PER_VALUE, (lead > 0).sum())]].tolist()
        labels |= dict.fromkeys(clearest, name)
        seen = np.ma.compress_rows(np.ma.masked_invalid(hair_colours([files[i] for i in clearest])))
        off, spread = colours - seen.mean(0), np.cov(seen.T)
        likelihoods.append(
            np.exp(-(off @ np.linalg.inv(spread) * off).sum(1) / 2) / np.sqrt(np.linalg.det(spread))
        )
    for name, shares in zip(HAIR_COLUMNS, likelihoods / np.sum(likelihoods, 0), strict=True):
        labels |= dict.fromkeys(np.array(drawn)[shares > SURE_OF_HAIR][:PER_VALUE].tolist(), name)
    return labels


def _lipstick(
    rows: Sequence[Mapping[str, str]],
    redness: Mapping[int, float],
    photos: Sequence[int],
    drawn: Sequence[int],
) -> dict[int, str]:
    """Face API sees lip make-up on most women, so the lips must also be plainly red, or plainly not."""
    wearing = [i for i in photos if rows[i]["lip_makeup"] == "1" and redness[i] > RED_LIPS]
    bare = [
        i for i in photos if rows[i]["gender"] == "female" and redness[i] < BARE_LIPS
    ]  # or it would read gender
    wearing += [i for i in drawn if redness[i] > RED_LIPS + DRAWN_REDDER]
    bare_drawn = [i for i in drawn if redness[i] < BARE_LIPS + DRAWN_REDDER]
    return dict.fromkeys(wearing, "1") | dict.fromkeys(bare[:PER_VALUE] + bare_drawn[: 3 * PER_VALUE], "0")
