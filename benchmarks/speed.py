"""Every speed benchmark in turn: `python benchmarks/speed.py PHOTO`. It needs the `benchmark` extra."""

import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer


def main(photo: Annotated[Path, typer.Argument(help="Of a face.")]) -> None:
    scripts: dict[str, list[object]] = {
        "flow_edit": [],
        "render": [],
        "photo_edits": [photo] * 4,
        "large_photo": [photo],
        "commands": [photo],
        "scaling": [photo],
        "web": ["--domain", "faces", "--photo", photo],
    }
    failed = []
    for script, arguments in scripts.items():
        print(f"\n{script}.py", flush=True)
        if subprocess.call([sys.executable, Path(__file__).with_name(f"{script}.py"), *map(str, arguments)]):
            failed.append(script)
    if failed:
        raise SystemExit(f"Failed: {', '.join(failed)}.")


if __name__ == "__main__":
    typer.run(main)
