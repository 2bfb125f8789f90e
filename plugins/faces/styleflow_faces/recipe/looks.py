"""Rebuild the learnt attributes: python -m styleflow_faces.recipe.looks FFHQ MORE.csv WORK FOLDER"""

import csv
import json
from pathlib import Path

import numpy as np
import typer
from PIL import Image

from styleflow_core import Model, learn, load
from styleflow_core.plugin import Binary, Categorical, atomic_path
from styleflow_faces import regions, styleflow_domains
from styleflow_faces.recipe import look_labels

DRAWN = range(4_000_000, 4_000_700)
# The search adds row 11. Previews, on which it judges, hide how garish that makes the render's lips.
LIPSTICK_SUBSET = {"rows": [6, 7, 8, 9, 10], "gain": 0.85}
RENDER_EVERY = 5  # edits read both previews and renders
LOOKS = (
    Categorical(
        name="hair",
        description="its colour",
        choices=tuple(look_labels.HAIR_COLUMNS),
        synonyms={"gray": "grey", "blonde": "blond", "ginger": "red"},
        swatches={
            "black": "#1c1917",
            "brown": "#48342a",
            "blond": "#9f805b",
            "red": "#74402a",
            "grey": "#85817d",
        },
        effect=regions.HAIR_COLOUR,
    ),
    Binary(name="lipstick", effect=regions.LIPSTICK),
    Binary(name="eyes", labels=("closed", "open"), effect=regions.EYES, end_tolerance=0.01),
    Binary(name="mouth", labels=("closed", "open"), effect=regions.SMILE),
)


def draw(model: Model, folder: Path) -> list[Path]:
    files = [folder / f"{index:04}.png" for index in range(len(DRAWN))]
    for index, (seed, file) in enumerate(zip(DRAWN, files, strict=True)):
        if not file.exists():
            picture = model.from_seed(seed, truncation=1)
            image = picture.preview() if index % RENDER_EVERY else picture.render()
            with atomic_path(file) as scratch:
                image.resize((look_labels.SIDE,) * 2, Image.Resampling.BOX).save(scratch)
    return files


def write_labels(ffhq: Path, more: Path, work: Path, drawn: list[Path]) -> Path:
    first, second = (
        csv.DictReader(table.read_text(encoding="utf-8").splitlines())
        for table in (ffhq / "labels.csv", more)
    )
    further = {row["file"]: row for row in second}
    rows = [row | further[row["file"]] for row in first]
    files, meshes = [ffhq / "images" / row["file"] for row in rows] + drawn, work / "meshes.npy"
    if not meshes.exists():
        np.save(meshes, look_labels.meshes(files))
    look_labels.write_table(work / "labels.csv", files, look_labels.label(rows, files, np.load(meshes)))
    return work / "labels.csv"


def rebuild(ffhq: Path, more: Path, work: Path, output: Path) -> None:
    """FFHQ holds images/ and Face API's labels.csv, and MORE its further predictions. It needs mediapipe 0.10.21."""
    faces = styleflow_domains()[0].model_copy(update={"learnt": ()})
    labels = write_labels(ffhq, more, work, draw(load(faces), work / "drawn"))
    print(*learn(LOOKS, faces, output, labels=labels, aligned=True), sep="\n")
    layers = output / LOOKS[0].name / "layers.json"
    measured = json.loads(layers.read_text(encoding="utf-8"))
    measured["subsets"]["lipstick"] = LIPSTICK_SUBSET
    with atomic_path(layers) as scratch:
        scratch.write_text(json.dumps(measured), encoding="utf-8")


if __name__ == "__main__":
    typer.run(rebuild)
