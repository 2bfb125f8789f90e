"""From labelled pictures to edits, for a domain that has no generator: `python benchmarks/new_domain.py FOLDER`.

It draws pictures of balloons, runs the commands of docs/training.md on them, and times each. The edits are judged
from their pixels, by the rules that drew the pictures.
"""

import colorsys
import csv
import os
import random
import sys
from pathlib import Path

import numpy as np
import typer
from PIL import Image, ImageDraw
from timing import styleflow as run

import styleflow_core as styleflow

SIDE, COUNT, SEEDS = 64, 1500, range(40)
HUES = {"red": 0.0, "yellow": 0.15, "green": 0.33}
PLUGIN = """
from pathlib import Path
from styleflow_core import plugin

ATTRIBUTES = (
    plugin.Continuous(name="size", low=0.3, high=0.6, tolerance=0.015),
    plugin.Categorical(name="colour", choices=("red", "yellow", "green")),
    plugin.Binary(name="night"),
)

@plugin.hookimpl
def styleflow_domains():
    def network():
        return plugin.AttributeNetwork.load(Path(__file__).with_name("attributes.safetensors"), ATTRIBUTES)

    return [plugin.Domain(name="balloons", attributes=ATTRIBUTES, attribute_functions={"network": network})]
"""
COMMANDS = (
    "train generator pictures -o generator.safetensors",
    "train attributes pictures --domain balloons --size 64 --epochs 8 --jitter 0 -o attributes.safetensors",
    "fit --domain balloons --generator generator.safetensors --samples 4000 --search-pictures 4 -o model",
)


def balloon(chance: random.Random) -> tuple[Image.Image, float, str, bool]:
    size, colour, night = chance.uniform(0.3, 0.6), chance.choice(list(HUES)), chance.random() < 0.5
    side = 4 * SIDE
    sky = (
        np.linspace((40, 60, 130), (5, 5, 40), side)
        if night
        else np.linspace((90, 150, 250), (200, 225, 255), side)
    )
    picture = Image.fromarray((sky[:, None] * chance.uniform(0.85, 1)).repeat(side, 1).astype(np.uint8))
    x, y, r = side * chance.uniform(0.4, 0.6), side * chance.uniform(0.38, 0.5), side * size / 2
    paint = tuple(
        round(255 * c) for c in colorsys.hsv_to_rgb(HUES[colour] + chance.uniform(0, 0.02), 0.9, 0.9)
    )
    pen = ImageDraw.Draw(picture)
    pen.line((x, y, x + chance.uniform(-20, 20), side), (150, 150, 170), 4)
    pen.ellipse((x - r, y - 1.15 * r, x + r, y + 1.15 * r), paint)
    pen.ellipse((x - 0.6 * r, y - 0.75 * r, x - 0.25 * r, y - 0.3 * r), (255, 255, 225))
    return picture.reduce(4), size, colour, night


def measured(picture: Image.Image) -> tuple[float, str, bool]:
    pixels = np.asarray(picture, float)
    inside = pixels[..., :2].max(2) > pixels[..., 2] + 20
    hue = (colorsys.rgb_to_hsv(*np.median(pixels[inside], 0))[0] + 0.1) % 1 - 0.1
    size = 2 * (inside.mean() / 1.15 / np.pi) ** 0.5
    return size, min(HUES, key=lambda name: abs(HUES[name] - hue)), np.median(pixels[~inside][:, 2]) < 160


def main(folder: Path) -> None:
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    with Path("pictures/labels.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", "size", "colour", "night"])
        for index in range(COUNT):
            picture, size, colour, night = balloon(random.Random(index))
            picture.save(f"pictures/{index}.png")
            table.writerow([f"{index}.png", size, colour, int(night)])
    # What `pip install` would leave, in the folder that commands run in.
    Path("balloons.py").write_text(PLUGIN)
    Path("balloons-1.dist-info").mkdir(exist_ok=True)
    Path("balloons-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: balloons\nVersion: 1\n")
    Path("balloons-1.dist-info/entry_points.txt").write_text("[styleflow]\nballoons = balloons\n")
    for command in COMMANDS:
        print(f"{command}: {run(command, '.').seconds / 60:.1f} minutes", flush=True)
    sys.path.insert(0, str(Path.cwd()))
    model, landed, sheet = styleflow.load("balloons", "model"), [], Image.new("RGB", (16 * SIDE, 4 * SIDE))
    for seed in SEEDS:
        start = model.from_seed(seed)
        size, colour, night = measured(start.image())
        other = random.Random(seed).choice([name for name in HUES if name != colour])
        wanted = (
            (0.55 if size < 0.45 else 0.35, colour, night),
            (size, other, night),
            (size, colour, not night),
        )
        edits = start.edit(size=wanted[0][0]), start.edit(colour=other), start.edit(night=int(not night))
        found = [measured(edit.image()) for edit in edits]
        landed.append(
            [abs(a[0] - b[0]) < 0.04 and a[1:] == b[1:] for a, b in zip(found, wanted, strict=True)]
        )
        for row, picture in enumerate((start, *edits)):
            sheet.paste(picture.image(), (seed * SIDE, row * SIDE))
    sheet.save("edits.png")
    for name, share in zip(("size", "colour", "night"), np.mean(landed, 0), strict=True):
        print(f"{name}: {share:.0%} of {len(SEEDS)} edits land, and hold the other two")


if __name__ == "__main__":
    typer.run(main)
