"""A labelled sheet of sequential edits: `python -m styleflow_faces.demo sheet.jpg`."""

from pathlib import Path

import typer
from tqdm import tqdm

import styleflow_core as styleflow

SEQUENCES = {
    85: ("yaw+=20", "smile=1", "glasses=1", "age=60", "light=left"),
    14: ("light=right", "beard=0.6", "yaw-=20", "baldness=0.9", "age+=20"),
    265: ("age=10", "age=45", "smile=0", "pitch+=12", "sunglasses=1"),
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
