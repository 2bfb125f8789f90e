"""Face API replies as attributes, whether they are fresh or were saved years ago."""

import csv
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from styleflow_core.plugin import PICTURE_SUFFIXES, StyleFlowError, atomic_path

# Our attribute: the service's field that holds it, and how to read that field.
FIELDS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "gender": ("gender", lambda gender: {"female": 0, "male": 1}.get(gender.lower())),
    "glasses": ("glasses", lambda kind: kind.lower() != "noglasses"),
    "sunglasses": ("glasses", lambda kind: kind.lower() in ("sunglasses", "swimminggoggles")),
    "yaw": ("headPose", lambda pose: pose["yaw"]),
    "pitch": ("headPose", lambda pose: pose["pitch"]),
    "baldness": ("hair", lambda hair: None if hair.get("invisible") else hair["bald"]),
    "beard": ("facialHair", lambda hair: hair["beard"]),
    "age": ("age", float),
    "smile": ("smile", float),
}


def parse_reply(content: bytes, origin: str) -> dict[str, float]:
    """What the reply says about its first face, which is the largest. Empty if it has none."""
    try:
        match json.loads(content):
            case []:
                return {}
            case [{"faceAttributes": dict(found)}, *_] | {"faceAttributes": dict(found)}:
                values = {
                    name: read(found[key])
                    for name, (key, read) in FIELDS.items()
                    if found.get(key) is not None
                }
                return {name: float(value) for name, value in values.items() if value is not None}
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise StyleFlowError(f"{origin} is not a Face API reply with attributes. Check where it comes from.")


def read_saved_replies(folder: Path) -> dict[str, dict[str, float]]:
    """The attributes in each `NAME.json` or `NAME.jpg.json`, by the picture's stem, NAME."""
    replies = {}
    for path in sorted(folder.glob("[!.]*.json")):
        name = path.with_suffix("")
        stem = name.stem if name.suffix.lower() in PICTURE_SUFFIXES else name.name
        replies[stem] = parse_reply(path.read_bytes(), str(path))
    if not replies:
        raise StyleFlowError(f"There are no .json files in {folder}. Name the folder of the saved replies.")
    return replies


def write_labels(folder: Path, csv_path: Path, *, overwrite: bool = False) -> int:
    """Write a row for each picture whose reply beside it shows a face, and return how many there are."""
    if csv_path.exists() and not overwrite:
        raise StyleFlowError(f"{csv_path} exists. Choose another output, or give overwrite=True.")
    replies = read_saved_replies(folder)
    rows = [
        {"file": Path(os.path.relpath(path, csv_path.parent)).as_posix(), **replies[path.stem]}
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in PICTURE_SUFFIXES and replies.get(path.stem)
    ]
    if not rows:
        raise StyleFlowError(
            f"No picture in {folder} has a reply with a face. Put NAME.json beside NAME.jpg."
        )
    with atomic_path(csv_path) as scratch, scratch.open("w", newline="", encoding="utf-8") as table:
        writer = csv.DictWriter(
            table, ["file", *(name for name in FIELDS if any(name in row for row in rows))]
        )
        writer.writeheader()
        writer.writerows(rows)
    return len(rows)
