"""Whether edited photos still show the same person. Each aligned photo is first tilted into a larger frame.

python benchmarks/face_photos.py PHOTO... [--sheet FILE]
"""

import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

import torch
import typer
from PIL import Image
from tqdm import tqdm

import styleflow_core as styleflow
from styleflow_core.plugin import open_photo
from styleflow_core.projection.framing import cut_out


def unaligned(path: Path, tilt: float) -> Image.Image:
    face = open_photo(path).srgb().resize((640, 640), Image.Resampling.LANCZOS)
    frame = face.resize((8, 8)).resize((1100, 900), Image.Resampling.BICUBIC)
    tilted = face.convert("RGBA").rotate(tilt, Image.Resampling.BICUBIC, expand=True)
    frame.paste(tilted, (150, 50), tilted)
    return frame


@torch.no_grad()
def main(photos: list[Path], sheet: Path | None = None) -> None:
    faces = styleflow.load("faces", device="cpu")
    assert faces.domain.identity
    identity = faces.domain.identity()
    distances, delivered, rows = defaultdict(list), defaultdict(list), []
    for index, path in enumerate(tqdm(photos)):
        photo = unaligned(path, 12 * (-1) ** index)
        subject = faces.subjects(photo)[0]
        face = faces.from_photo(photo, subject=subject)
        singles = {
            "smile": [f"smile={int(face.attributes['smile'] < 0.5)}"],  # type: ignore[operator]
            "light": [f"light={('left', 'right')[index % 2]}"],
            "yaw": [f"yaw+={-15 if face.attributes['yaw'] > 0 else 15}"],  # type: ignore[operator]
        }
        person, row = identity(cut_out(open_photo(photo), subject, (256, 256))), [(photo, path.name)]
        for name, changes in (singles | {"all three": [change for (change,) in singles.values()]}).items():
            edited = face.edit(*changes)
            row.append((edited.image(), name))
            distances[name].append(
                (identity(cut_out(open_photo(row[-1][0]), subject, (256, 256))) - person).norm().item()
            )
            delivered[name].append(fmean(edit.delivered for edit in edited.edits))
        rows.append(row)
    for name, found in distances.items():
        same = f"{sum(distance < identity.threshold for distance in found)} of {len(found)}"
        figures = {
            "median distance": round(median(found), 2),
            "median delivered": round(median(delivered[name]), 2),
        }
        print(name, json.dumps({"same person": same, **figures}))
    if sheet:
        styleflow.save_sheet(rows, sheet, 400)


if __name__ == "__main__":
    typer.run(main)
