"""Turn pictures with Face API's predictions into a labelled set for `styleflow train attributes`.

python -m styleflow_faces.labels ffhq-faceapi-128.zip FOLDER [--dpr CHECKPOINT]
"""

import csv
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

import typer
from tqdm import tqdm

from styleflow_core.plugin import atomic_path, fetch, open_photo, to_tensor
from styleflow_faces.dpr import DPRLighting
from styleflow_faces.sources import DPR


def face_api_labels(row: Mapping[str, str]) -> dict[str, str | int]:
    glasses = row["glasses"].lower()
    return {
        **{name: row[name] for name in ("file", "gender", "yaw", "pitch", "beard", "age", "smile")},
        "glasses": int(glasses != "noglasses"),
        "sunglasses": int(glasses in ("sunglasses", "swimminggoggles")),
        "baldness": row["bald"],
        "hat": int(float(row["bald"]) == 0),  # Face API gives exactly 0 when it cannot see the hair
    }


def write_labelled_set(archive: Path, folder: Path, dpr: Path | None = None) -> None:
    lighting = DPRLighting(dpr or fetch(DPR))
    labels = []
    with zipfile.ZipFile(archive) as files:
        for row in tqdm(list(csv.DictReader(io.StringIO(files.read("labels.csv").decode()))), "lighting"):
            picture = open_photo(Path(files.extract(f"images/{row['file']}", folder)))
            light = lighting(to_tensor(picture.srgb()))["light"][0].tolist()
            labels.append(face_api_labels(row) | {"light": ",".join(f"{entry:.4f}" for entry in light)})
    with (
        atomic_path(folder / "labels.csv") as scratch,
        scratch.open("w", newline="", encoding="utf-8") as table,
    ):
        writer = csv.DictWriter(table, list(labels[0]))
        writer.writeheader()
        writer.writerows(labels)


if __name__ == "__main__":
    typer.run(write_labelled_set)
