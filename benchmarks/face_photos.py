"""Whether edited photos still show the same person, and whether the edits work, by a judge that did not steer them.

    python benchmarks/face_photos.py JUDGE.safetensors --photo PHOTO --photo ...   each is tilted into a larger frame
    python benchmarks/face_photos.py JUDGE.safetensors --thumbnails ffhq-faceapi-128.zip
    python benchmarks/face_photos.py JUDGE.safetensors --seeds 20                  generated faces, to compare with

It prints a JSON line for each face and then a summary. docs/results.md says how to train the judge.
"""

import csv
import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from statistics import median
from typing import Any

import torch
import typer
from PIL import Image
from torch import Tensor

import styleflow_core as styleflow
from styleflow_core.photos.framing import cut_out, whole_frame
from styleflow_core.plugin import AttributeNetwork, Subject, open_photo
from styleflow_core.training.labelled_pictures import HELD_OUT_EVERY

Case = tuple[str, styleflow.Picture, Subject]
FIRST_SEED = 5000


def tilted(faces: styleflow.Model, paths: Sequence[Path]) -> Iterator[Case]:
    for index, path in enumerate(paths):
        face = open_photo(path).srgb().resize((640, 640), Image.Resampling.LANCZOS)
        frame = face.resize((8, 8)).resize((1100, 900), Image.Resampling.BICUBIC)
        turned = face.convert("RGBA").rotate(12 * (-1) ** index, Image.Resampling.BICUBIC, expand=True)
        frame.paste(turned, (150, 50), turned)
        subject = faces.subjects(frame)[0]
        yield path.stem, faces.from_photo(frame, subject=subject), subject


def held_out(faces: styleflow.Model, archive: Path, wearers: int, others: int) -> Iterator[Case]:
    """The first so many with and without glasses."""
    with zipfile.ZipFile(archive) as files:
        rows = list(csv.DictReader(io.StringIO(files.read("labels.csv").decode())))[::HELD_OUT_EVERY]
        for wears, count in ((True, wearers), (False, others)):
            for row in islice((row for row in rows if (row["glasses"] != "NoGlasses") == wears), count):
                photo = open_photo(files.read(f"images/{row['file']}"))
                yield Path(row["file"]).stem, faces.from_photo(photo, aligned=True), whole_frame(photo)


def generated(faces: styleflow.Model, count: int) -> Iterator[Case]:
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        face = faces.from_seed(seed)
        yield str(seed), face, whole_frame(face.image())


class Examiner:
    def __init__(self, faces: styleflow.Model, judge_file: Path) -> None:
        assert faces.domain.identity
        self.domain, self.identity = faces.domain, faces.domain.identity()
        self.judge = AttributeNetwork.load(judge_file, faces.domain.attributes)

    def __call__(
        self, index: int, face: styleflow.Picture, subject: Subject
    ) -> tuple[dict[str, Any], list[Any]]:
        """Each edit's identity distance and delivered shares, and the pictures."""
        image, person, before = self._look(face, subject)
        light = ("left", "right")[index % 2]
        smile, turn = float(before["smile"] < 0.5), -15 if before["yaw"] > 0 else 15
        lit = self.domain.attribute("light").target(light, before["light"].tolist())
        goals = {"smile": smile, "light": torch.tensor(lit), "yaw": before["yaw"] + turn, "glasses": 0.0}
        results = {
            "smile": face.edit(smile=smile),
            "light": face.edit(light=light),
            "yaw": face.shift(yaw=turn),
        }
        results["smile light yaw"] = results["smile"].edit(light=light).shift(yaw=turn)
        if before["glasses"] > 0.5:
            results["glasses"] = face.edit(glasses=0)
        figures, row = {}, [(image, "photo")]
        for names, result in results.items():
            image, shown, after = self._look(result, subject)
            figures[names] = {"distance": round((shown - person).norm().item(), 3)}
            for name in names.split():
                asked = goals[name] - before[name]
                figures[names][name] = round(
                    (asked @ (after[name] - before[name]) / (asked @ asked)).item(), 3
                )
            if names in ("smile", "glasses"):
                figures[names]["switched"] = bool((after[names] > 0.5) == goals[names])
            row.append((image, names))
        return figures, row

    def _look(
        self, face: styleflow.Picture, subject: Subject
    ) -> tuple[Image.Image, Tensor, dict[str, Tensor]]:
        image = face.image()
        framed = cut_out(open_photo(image), subject, (256, 256))
        return (
            image,
            self.identity(framed),
            {name: reading[0] for name, reading in self.judge(framed).items()},
        )


def summary(outcomes: Sequence[dict[str, Any]], threshold: float) -> dict[str, Any]:
    figures: dict[str, Any] = {
        "same person": f"{sum(o['distance'] < threshold for o in outcomes)} of {len(outcomes)}"
    }
    for key in outcomes[0]:
        values = [outcome[key] for outcome in outcomes]
        figures |= {key: sum(values)} if key == "switched" else {f"median {key}": round(median(values), 2)}
    return figures


@torch.no_grad()
def main(
    judge: Path,
    photo: list[Path] | None = None,
    thumbnails: Path | None = None,
    wearers: int = 30,
    others: int = 10,
    seeds: int = 0,
    sheets: Path | None = None,
) -> None:
    faces = styleflow.load("faces", device="cpu")
    examine, found = Examiner(faces, judge), []
    small = held_out(faces, thumbnails, wearers, others) if thumbnails else ()
    for index, (name, face, subject) in enumerate(
        chain(tilted(faces, photo or ()), small, generated(faces, seeds))
    ):
        figures, row = examine(index, face, subject)
        print(json.dumps({name: figures}), flush=True)
        found.append(figures)
        if sheets:
            styleflow.save_sheet([row], sheets / f"{name}.png", min(row[0][0].width, 1100))
    for edit in dict.fromkeys(chain(*found)):
        print(
            edit,
            json.dumps(summary([face[edit] for face in found if edit in face], examine.identity.threshold)),
        )


if __name__ == "__main__":
    typer.run(main)
