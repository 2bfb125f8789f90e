"""Many inputs, one output each: which files they are, where each goes, and what is done already."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from styleflow_core.errors import StyleFlowError
from styleflow_core.photos.formats import PICTURE_SUFFIXES


def is_picture_name(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def expand(paths: Iterable[Path]) -> list[Path]:
    """Folders give the pictures directly inside them. Each file comes once."""
    files: dict[Path, Path] = {}
    for path in paths:
        inside = sorted(filter(is_picture_name, path.glob("[!.]*"))) if path.is_dir() else [path]
        if not inside:
            raise StyleFlowError(f"{path} holds no pictures.")
        for file in inside:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def plan_outputs(inputs: Sequence[Path], output: Path) -> list[Path]:
    """In a folder each keeps its name. Inputs that share one get a tag of their own path added."""
    if is_picture_name(output):
        if len(inputs) > 1:
            raise StyleFlowError(
                f"{len(inputs)} pictures cannot go into the one file {output}. Give a folder."
            )
        planned = [output]
    else:
        names = [Path(path.name) if is_picture_name(path) else Path(f"{path.stem}.png") for path in inputs]
        uses = Counter(str(name).lower() for name in names)
        planned = [
            output / (name if uses[str(name).lower()] == 1 else name.with_stem(f"{name.stem}-{_tag(path)}"))
            for path, name in zip(inputs, names, strict=True)
        ]
    identities = {_identity(path) for path in inputs if path.exists()}
    for path in planned:
        if path.exists() and _identity(path) in identities:
            raise StyleFlowError(f"{path} is an input, and would be overwritten. Choose another output.")
    return planned


def fingerprint(files: Iterable[Path], settings: Mapping[str, Any]) -> str:
    """Changes when a file's content or a setting does."""
    digests = [json.dumps(settings, sort_keys=True, default=str)]
    for path in files:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:24]


def _tag(path: Path) -> str:
    return hashlib.sha256(bytes(path.resolve())).hexdigest()[:8]


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
