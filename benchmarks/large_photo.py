"""A whole command on a photo, and on it enlarged to 48 megapixels: `python benchmarks/large_photo.py PHOTO`."""

import shutil
import tempfile
from pathlib import Path

import typer
from PIL import Image, ImageOps
from timing import styleflow, timed

PIXELS = 48e6


def main(photo: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (
            Path(shutil.copy(photo, Path(folder, f"small{photo.suffix}"))),
            Path(folder, "large.jpg"),
        )
        with Image.open(photo) as image:
            ImageOps.scale(image, (PIXELS / image.width / image.height) ** 0.5).save(large, quality=92)
        codec = timed(lambda: Image.open(large).save(Path(folder, "copy.jpg"), quality=92))[0]
        print(f"decoding and encoding the large one: {codec:.1f} s")
        for file in (small, large):
            cost = styleflow(
                f"edit --domain faces {file.name} --set age=60 -o edited-{file.stem}.jpg", folder
            )
            print(f"{file.stem}: {cost.seconds:.1f} s, {cost.gigabytes:.2f} GB")


if __name__ == "__main__":
    typer.run(main)
