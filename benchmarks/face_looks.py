"""Edit hair, lipstick, eyes and mouth in photos, and judge by the face mesh of mediapipe 0.10.21.

python benchmarks/face_looks.py WORK PHOTO...
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from styleflow_faces.recipe import look_labels as labels

import styleflow_core as styleflow
from styleflow_core.plugin import open_photo, to_image

REDDER = 10  # in `lip_redness`
COLOURS = ("black", "brown", "blond", "red", "grey")

work, faces = Path(sys.argv[1]), styleflow.load("faces")
work.mkdir(exist_ok=True)
identity, counts, rows = faces.domain.identity(), defaultdict(lambda: np.zeros(4, int)), []


def looked_at(picture):
    frame = faces.parts.frames.cut(
        open_photo(picture.image()), picture.state.scene.subject, (labels.SIDE,) * 2
    )
    to_image(frame).save(file := work / "frame.png")
    points = labels.meshes([file])
    return (
        to_image(frame),
        identity(frame)[0],
        {
            "eyes": labels.eye_gap(points)[0] > labels.EYE_GAP[0],
            "mouth": labels.mouth_gap(points)[0] > labels.MOUTH_GAP[0],
            "lipstick": labels.lip_redness(labels.pixels_of(file), points[0]),
        },
    )


for turn, photo in enumerate(sys.argv[2:]):
    start = faces.from_photo(photo)
    image, person, before = looked_at(start)
    other = [colour for colour in COLOURS if colour != start.attributes["hair"]][turn % 4]
    changes = {
        "hair": other,
        "lipstick": 1,
        "eyes": int(not before["eyes"]),
        "mouth": int(not before["mouth"]),
    }
    rows.append([(image, start.attributes["hair"])])
    for name, value in changes.items():
        end = start.edit(**{name: value})
        image, embedding, after = looked_at(end)
        switched = after[name] > before[name] + REDDER if name == "lipstick" else after.get(name) == value
        with torch.no_grad():
            counts[name] += (
                1,
                switched,
                not end.edits[0].failed,
                bool(torch.dist(person, embedding) < identity.threshold),
            )
        rows[-1].append((image, f"{name}={value} {end.edits[0].delivered:.0%}"))
for name, (edits, switched, delivered, same) in counts.items():
    judged = "" if name == "hair" else f"{switched} switch by the mesh, "
    print(f"{name}: of {edits}, {judged}{delivered} deliver half by the report, {same} keep the identity")
styleflow.save_sheet(rows, work / "edits.png")
