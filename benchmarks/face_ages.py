"""How well ages are read: on the London Set's own ages, and by the age network on held-out UTKFace crops.

python benchmarks/face_ages.py LONDON utkface-ages.zip
"""

import csv
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import torch
import typer

import styleflow_core as styleflow
from styleflow_core.plugin import read_labelled_pictures


def show(errors: dict[str, list[float]]) -> None:
    for group, each in sorted(errors.items()):
        print(
            f"  {group}: {len(each)} photos, bias {fmean(each):+.1f}, mean error {fmean(map(abs, each)):.1f}"
        )


@torch.no_grad()
def main(london: Path, crops: Path) -> None:
    faces, errors, minors = styleflow.load("faces", device="cpu"), defaultdict(list), 0
    for person in csv.DictReader((london / "people.csv").read_text().splitlines()):
        if person["age"].isdecimal():
            age, read = (
                int(person["age"]),
                faces.attributes(london / "neutral" / f"{person['id']}.jpg")["age"],
            )
            minors += read < 18
            for group in ("all", f"age {min(max(age // 10, 2), 4)}0s", person["gender"], person["ethnicity"]):
                errors[group].append(read - age)
    print(f"London: {minors} adults read as under 18")
    show(errors)

    network, errors = faces.parts.attribute_function.functions[0].age, defaultdict(list)
    held_out = read_labelled_pictures(crops, network.attributes, network.settings.picture_size).split()[1]
    readings = torch.cat([network.read_cropped(batch)["age"] for batch in held_out.pictures().split(16)])
    for read, age in zip(readings.flatten().tolist(), held_out.labels["age"].flatten().tolist(), strict=True):
        for group in ("all", f"age {min(int(age) // 10, 7)}0s"):
            errors[group].append(read - age)
    print("UTKFace")
    show(errors)


if __name__ == "__main__":
    typer.run(main)
