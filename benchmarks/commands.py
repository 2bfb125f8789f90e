"""Whole commands with a warm cache, against importing torch: `python benchmarks/commands.py PHOTO`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

COMMANDS = (
    "--help",
    "domains",
    "render --domain faces --seed 7 -o face.png",
    "edit --domain faces --seed 7 --set age=60 -o face.png",
    "attributes --domain faces PHOTO",
    "edit --domain faces PHOTO --set age=60 --set glasses=1 -o face.jpg",
    "project --domain faces PHOTO -o face.npz",
    "edit --domain faces --latent face.npz --set age=60 -o face.jpg",
)


def seconds(arguments: list[str], folder: str) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return median(times)


def main() -> None:
    photo = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        baseline = seconds(["-c", "import torch"], folder)
        print(f"import torch: {baseline:.2f} s")
        for command in COMMANDS:
            words = [photo if word == "PHOTO" else word for word in command.split()]
            taken = seconds(["-m", "styleflow_core", *words], folder)
            print(f"{command}: {taken:.2f} s, {taken / baseline:.2f} of that")


if __name__ == "__main__":
    main()
