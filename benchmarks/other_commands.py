"""Whole commands on a folder of portraits and on a car: `python benchmarks/other_commands.py FOLDER CAR`."""

import tempfile
from pathlib import Path

import typer
from timing import python, styleflow


def main(photos: Path, car: Path) -> None:
    files = sorted(photos.resolve().glob("*.jpg"))
    with tempfile.TemporaryDirectory() as folder:
        for name, target in (("photos", photos), ("car.jpg", car), ("face.jpg", files[0])):
            Path(folder, name).symlink_to(target.resolve())
        baseline = sorted(python(["-c", "import torch"], folder) for _ in range(3))[1].seconds
        print(f"import torch: {baseline:.2f} s; {len(files)} photos")
        for command in (
            "edit --domain cars car.jpg --set color=teal -o teal.jpg",
            "edit --domain faces face.jpg --set hair=red -o red.jpg",
            "sweep --domain faces face.jpg --over age=30..65 --frames 8 -o ages.gif",
            "sample --domain faces --set glasses=1 -n 12 -o samples",
            "edit --domain faces photos --set age=60 -o older",
        ):
            cost = styleflow(command, folder)
            print(
                f"{command}: {cost.seconds:.1f} s, {cost.seconds / baseline:.1f} of that, {cost.gigabytes:.2f} GB",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
