"""A labelled sheet of sequential edits: `python -m styleflow_faces.demo sheet.jpg`."""

from pathlib import Path

import typer
from tqdm import tqdm

import styleflow_core as styleflow

SEQUENCES = {
    9: ("yaw+=15", "smile=0", "glasses=1", "light=left", "age=45"),
    14: ("smile=1", "beard=0.4", "yaw-=15", "baldness=0.9", "sunglasses=1"),
    18: ("age=8", "age=50", "smile=0", "yaw+=15", "light=left"),
}


def demo(output: Path) -> None:
    faces = styleflow.load("faces")
    rows = []
    for seed, changes in tqdm(SEQUENCES.items(), "editing"):
        face = faces.from_seed(seed)
        row = [(face.image(), f"seed {seed}")]
        for change in changes:
            face = face.edit(change)
            row.append((face.image(), f"then {change}"))
        rows.append(row)
    styleflow.save_sheet(rows, output)
    print(output)


if __name__ == "__main__":
    typer.run(demo)
