"""Editing photos with the networks loaded, in OpenVINO renders: `python benchmarks/photo_edits.py PHOTO...`."""

import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import typer
from peer import openvino_render
from timing import timed

import styleflow_core as styleflow

CHANGES = ("age=60", "glasses=1", "yaw+=15", "light=left")


def main(photos: list[Path], device: str = "cpu") -> None:
    faces = styleflow.load("faces", device=device)
    render = openvino_render(faces, faces.parts.generator.draw([7], 0.7).cpu())
    times: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "edited.jpg")

        def first(photo: Path, change: str) -> styleflow.Picture:
            opened = faces.from_photo(photo)
            opened.edit(change).save(output)
            return opened

        def measure(photo: Path, change: str, further: str) -> None:
            seconds, opened = timed(lambda: first(photo, change))
            times["open, edit and save"].append(seconds)
            times["a further edit, at full size"].append(timed(lambda: opened.edit(further).image())[0])
            time.sleep(0.1)  # so that each one's threads have stopped spinning when the other starts
            times["OpenVINO render"] += [timed(render)[0] for _ in range(3)]
            time.sleep(0.1)

        first(photos[0], CHANGES[0])
        for index, photo in enumerate(photos):
            measure(photo, CHANGES[index % len(CHANGES)], CHANGES[(index + 1) % len(CHANGES)])
    unit = median(times["OpenVINO render"])
    for name, taken in times.items():
        print(
            f"{name}: {median(taken):.2f} s, {median(taken) / unit:.1f} renders (at most {max(taken) / unit:.1f})"
        )


if __name__ == "__main__":
    typer.run(main)
