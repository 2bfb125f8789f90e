"""Pictures with a table of labels: a folder or a zip file that holds `labels.csv`."""

import csv
import math
import sys
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from tqdm import tqdm

from styleflow_core.domain.attributes import Attribute
from styleflow_core.errors import StyleFlowError
from styleflow_core.photos.formats import PICTURE_SUFFIXES
from styleflow_core.photos.opening import open_photo
from styleflow_core.training.label_table import LabelTable, read_label_table

TABLE = "labels.csv"
HELD_OUT_EVERY = 10
FEWEST = 3  # one to hold out, and two for a batch's statistics


@dataclass(frozen=True)
class LabelledPictures:
    pixels: Tensor
    """(N, 3, height, width) bytes."""
    labels: Mapping[str, Tensor]
    """(N, width) for each attribute; NaN where a label is missing."""

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, chosen: Tensor) -> "LabelledPictures":
        return LabelledPictures(
            self.pixels[chosen], {name: label[chosen] for name, label in self.labels.items()}
        )

    def pictures(self) -> Tensor:
        return self.pixels / 127.5 - 1

    def split(self) -> tuple["LabelledPictures", "LabelledPictures"]:
        """The part to train on, and every tenth picture, held out."""
        if len(self) < FEWEST:
            raise StyleFlowError(
                f"{TABLE} has {len(self)} row(s), too few to learn from. Label at least {FEWEST} pictures."
            )
        held_out = torch.arange(len(self)) % HELD_OUT_EVERY == 0
        return self[~held_out], self[held_out]


def read_labelled_pictures(
    path: Path, attributes: Sequence[Attribute], size: tuple[int, int]
) -> LabelledPictures:
    """`labels.csv` has a `file` column and one for each attribute, with values as `--set` takes them.

    Pictures lie beside the table or in `images/`. Missing labels are allowed, and named on standard error.
    """
    with _files_in(path) as everything:
        files = _from_table_folder(path, everything)
        try:
            table = read_label_table(files[TABLE](), attributes)
            pictures = _pictures_of(table, list(files))
        except (StyleFlowError, csv.Error) as error:
            problem = (
                error if isinstance(error, StyleFlowError) else f"cannot be read ({error}). Check its quotes."
            )
            raise StyleFlowError(f"{TABLE} in {path} {problem}") from None
        for gap in _gaps(table, attributes, set(files) - set(pictures)):
            print(f"warning: {TABLE} has {gap}.", file=sys.stderr)
        pixels = _decoded(path, {name: files[name] for name in pictures}, size)
    return LabelledPictures(pixels, {name: torch.tensor(column) for name, column in table.labels.items()})


def read_pictures(path: Path, size: tuple[int, int]) -> Tensor:
    """Every picture in a folder or zip file and its subfolders, as bytes. No table is needed."""
    with _files_in(path) as files:
        return _decoded(path, {name: files[name] for name in _picture_names(files)}, size)


def _picture_names(names: Iterable[str]) -> list[str]:
    visible = [file for file in map(PurePosixPath, sorted(names)) if not file.name.startswith(".")]
    return [str(file) for file in visible if file.suffix.lower() in PICTURE_SUFFIXES]


def _decoded(path: Path, files: Mapping[str, Callable[[], bytes]], size: tuple[int, int]) -> Tensor:
    pixels = torch.empty(len(files), 3, *size, dtype=torch.uint8)
    for index, name in enumerate(tqdm(files, "reading pictures", delay=2)):
        try:
            picture = open_photo(files[name]()).srgb().resize(size[::-1], Image.Resampling.LANCZOS)
        except StyleFlowError as error:
            raise StyleFlowError(f"{name} in {path}: {error}") from None
        pixels[index] = torch.from_numpy(np.array(picture)).permute(2, 0, 1)
    return pixels


@contextmanager
def _files_in(path: Path) -> Iterator[dict[str, Callable[[], bytes]]]:
    """A reader for each file of a folder or zip file."""
    if not path.exists():
        raise StyleFlowError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        # `**` skips linked folders.
        found = [file for pattern in ("**/*", "*/*") for file in path.glob(pattern)]
        yield {file.relative_to(path).as_posix(): file.read_bytes for file in found if file.is_file()}
        return
    try:
        with zipfile.ZipFile(path) as archive:
            yield {name.replace("\\", "/"): partial(archive.read, name) for name in archive.namelist()}
    except zipfile.BadZipFile:
        raise StyleFlowError(
            f"{path} is no folder and no sound zip file. Give one that holds the pictures."
        ) from None


def _from_table_folder(
    path: Path, files: Mapping[str, Callable[[], bytes]]
) -> dict[str, Callable[[], bytes]]:
    """Zipping a folder puts its name before every path, so the table need not be at the top."""
    tables = sorted(name for name in files if PurePosixPath(name).name.lower() == TABLE)
    tables = [name for name in tables if "/" not in name] or tables
    if not tables:
        raise StyleFlowError(
            f"{path} holds no {TABLE}. Give a folder or zip file with pictures and that table."
        )
    if len(tables) > 1:
        raise StyleFlowError(f"{path} holds several tables ({_some(tables)}). Give the folder of one.")
    top = tables[0][: -len(TABLE)]
    beside = {name.removeprefix(top): read for name, read in files.items() if name.startswith(top)}
    return beside | {TABLE: files[tables[0]]}


def _pictures_of(table: LabelTable, names: Sequence[str]) -> list[str]:
    """Each row's file. A table that was made on Windows or macOS can differ in case, accents and slashes."""
    exact, alike = set(names), dict[str, list[str]]()
    for name in names:
        alike.setdefault(_folded(name), []).append(name)
    lines: dict[str, int] = {}
    missing = []
    for line, cell in table.files.items():
        written = PurePosixPath(cell.replace("\\", "/"))
        places = [str(written), f"images/{written}"]
        found = [place for place in places if place in exact][:1]
        found = found or [name for place in places for name in alike.get(_folded(place), ())]
        if len(found) != 1:
            missing.append(f"{cell!r} on line {line}")
        elif (first := lines.setdefault(found[0], line)) != line:
            raise StyleFlowError(
                f"names {cell!r} on lines {first} and {line}. Keep one row for each picture."
            )
    if missing:
        raise StyleFlowError(
            f"names pictures that are not there: {_some(missing)}. "
            "Put them beside it or in images/, or remove their rows."
        )
    return list(lines)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _gaps(table: LabelTable, attributes: Sequence[Attribute], unused_files: set[str]) -> Iterator[str]:
    if absent := [attribute.name for attribute in attributes if attribute.name not in table.labels]:
        yield f"no labels for {', '.join(absent)}"
    for name, column in table.labels.items():
        rows = zip(table.files.items(), column, strict=True)
        if empty := [f"{file} (line {line})" for (line, file), reading in rows if math.isnan(reading[0])]:
            yield f"no {name} for {_some(empty)}"
    if unlisted := _picture_names(unused_files):
        yield f"no row for {_some(unlisted)}"


def _some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
