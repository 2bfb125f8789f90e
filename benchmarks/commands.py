"""Whole commands with a warm cache, against importing torch: `python benchmarks/commands.py [PHOTO]`."""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from timing import python, styleflow

COMMANDS = (
    "--help",
    "domains",
    "render --domain faces --seed 7 -o face.png",
    "edit --domain faces --seed 7 --set age=60 -o face.png",
    "edit --domain cars --seed 3 --set color=red --set type=suv --set azimuth+=40 -o car.png",
)
PHOTO_COMMANDS = (
    "attributes --domain faces PHOTO",
    "edit --domain faces PHOTO --set age=60 -o face.jpg",
    "edit --domain faces PHOTO --set age=60 --set glasses=1 -o face.jpg",
    "project --domain faces PHOTO -o face.npz",
    "edit --domain faces --latent face.npz --set age=60 -o face.jpg",
)


def main(photo: Annotated[Path | None, typer.Argument()] = None, rounds: int = 3) -> None:
    with tempfile.TemporaryDirectory() as folder:
        name = Path(shutil.copy(photo, Path(folder, f"photo{photo.suffix}"))).name if photo else ""
        baseline = sorted(python(["-c", "import torch"], folder) for _ in range(rounds))[rounds // 2].seconds
        print(f"import torch: {baseline:.2f} s")
        for command in COMMANDS + (PHOTO_COMMANDS if photo else ()):
            cost = sorted(styleflow(command.replace("PHOTO", name), folder) for _ in range(rounds))[
                rounds // 2
            ]
            print(
                f"{command}: {cost.seconds:.2f} s, {cost.seconds / baseline:.2f} of that, {cost.gigabytes:.2f} GB"
            )


if __name__ == "__main__":
    typer.run(main)
