"""Many inputs, one output each: which files they are, where each goes, and what is done already."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from styleflow_core.errors import StyleFlowError, warn
from styleflow_core.photos.formats import PICTURE_SUFFIXES
from styleflow_core.storage.outputs import protect_inputs

# A suffix of a file, unlike the end of take.2 or age0.5.
_FILE_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{1,3}", re.IGNORECASE)
NAMED_SKIPS = 5


def is_picture_name(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def names_a_file(output: Path) -> bool:
    """Whether `-o` means one picture, and not a folder."""
    if output.is_dir():
        return False
    if _FILE_SUFFIX.fullmatch(output.suffix) and not is_picture_name(output):
        raise StyleFlowError(
            f"Cannot write a picture as {output.suffix}. Use one of {', '.join(sorted(PICTURE_SUFFIXES))}, "
            f"or make the folder {output} first."
        )
    return is_picture_name(output)


def expand(paths: Iterable[Path]) -> list[Path]:
    """Folders give the pictures directly inside them. Each file comes once."""
    files: dict[Path, Path] = {}
    for path in paths:
        for file in _pictures_in(path) if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def plan_outputs(inputs: Sequence[Path], output: Path) -> list[Path]:
    """In a folder each keeps its name. Inputs that share one get a tag of their own path added."""
    if _is_one_file(output, len(inputs)):
        planned = [output]
    else:
        names = [Path(path.name) if is_picture_name(path) else Path(f"{path.stem}.png") for path in inputs]
        uses = Counter(str(name).lower() for name in names)
        planned = [
            output / (name if uses[str(name).lower()] == 1 else tagged(name, bytes(path.resolve())))
            for path, name in zip(inputs, names, strict=True)
        ]
    protect_inputs(planned, inputs)
    return planned


def numbered(output: Path, stem: str, count: int) -> list[Path]:
    """Where pictures go that have no file of their own to be named after."""
    if _is_one_file(output, count):
        return [output]
    return [output / (f"{stem}.png" if count == 1 else f"{stem}-{index:04d}.png") for index in range(count)]


def of_seeds(output: Path, seeds: Sequence[int]) -> list[Path]:
    return [output] if _is_one_file(output, len(seeds)) else [output / f"seed{seed}.png" for seed in seeds]


def tagged(path: Path, identity: bytes) -> Path:
    return path.with_stem(f"{path.stem}-{hashlib.sha256(identity).hexdigest()[:8]}")


def _is_one_file(output: Path, count: int) -> bool:
    if (one := names_a_file(output)) and count > 1:
        raise StyleFlowError(f"{count} pictures cannot go into the one file {output}. Give a folder.")
    return one


def _pictures_in(folder: Path) -> list[Path]:
    pictures, skipped = [], []
    for entry in sorted(folder.glob("[!.]*")):
        if entry.is_dir():
            skipped.append(f"{entry.name}/")
        elif is_picture_name(entry):
            pictures.append(entry)
        else:
            skipped.append(entry.name)
    if not pictures:
        raise StyleFlowError(f"{folder} holds no pictures. Subfolders are not searched, so name them.")
    if skipped:
        more = f" and {len(skipped) - NAMED_SKIPS} more" if len(skipped) > NAMED_SKIPS else ""
        warn(f"In {folder}, only pictures are read. Skipped: {', '.join(skipped[:NAMED_SKIPS])}{more}.")
    return pictures
