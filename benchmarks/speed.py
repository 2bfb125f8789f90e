"""Every speed benchmark in turn: `python benchmarks/speed.py PHOTO [--data DATA]`. It needs the `benchmark` extra."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from timing import styleflow

SAMPLES = 2000


def main(
    photo: Annotated[Path, typer.Argument(help="Of a face.")],
    data: Annotated[
        Path | None, typer.Option(help="From `styleflow dataset`; otherwise one is made.")
    ] = None,
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if data is None:
            styleflow(f"dataset --domain faces -n {SAMPLES} -o data", folder)
        scripts: dict[str, list[object]] = {
            "flow_edit": [],
            "flow_training": [data or Path(folder, "data")],
            "render": [],
            "photo_edits": [photo] * 4,
            "large_photo": [photo],
            "commands": [photo],
            "scaling": [photo],
            "web": ["--domain", "faces"],
        }
        failed = []
        for script, arguments in scripts.items():
            print(f"\n{script}.py", flush=True)
            if subprocess.call(
                [sys.executable, Path(__file__).with_name(f"{script}.py"), *map(str, arguments)]
            ):
                failed.append(script)
    if failed:
        raise SystemExit(f"Failed: {', '.join(failed)}.")


if __name__ == "__main__":
    typer.run(main)
