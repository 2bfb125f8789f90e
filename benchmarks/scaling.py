"""Time and peak memory of whole commands, with ten times the photos, samples or training data."""

import shutil
import tempfile
from pathlib import Path

import typer
from timing import styleflow

COMMANDS = {
    "photos": (2, "edit --domain faces photos{n} --set smile=1 --quality fast -o edited{n}"),
    "samples": (8, "sample --domain faces --set glasses=1 -n {n} -o samples{n}"),
    "labelled samples": (30, "dataset --domain faces -n {n} -o data{n}"),
    "training samples": (30, "train flow data{n} --domain faces --batch 32 -o flow{n}.safetensors"),
}


def main(photo: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for count in (2, 20):
            Path(folder, f"photos{count}").mkdir()
            for index in range(count):
                shutil.copy(photo, Path(folder, f"photos{count}", f"{index}{photo.suffix}"))
        for what, (count, command) in COMMANDS.items():
            few, many = (styleflow(command.format(n=n), folder) for n in (count, 10 * count))
            print(
                f"{count} and {10 * count} {what}: {few.seconds:.1f} and {many.seconds:.1f} s,"
                f" {many.seconds / few.seconds:.1f} times; {few.gigabytes:.2f} and {many.gigabytes:.2f} GB",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
