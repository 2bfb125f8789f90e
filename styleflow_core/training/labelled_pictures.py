"""Pictures with a table of labels: a folder or a zip file that holds `labels.csv`."""

import csv
import io
import math
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from tqdm import tqdm

from styleflow_core.domain.attributes import Attribute, Continuous, Vector
from styleflow_core.errors import StyleFlowError
from styleflow_core.projection.photos import open_photo

HELD_OUT_EVERY = 10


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
        held_out = torch.arange(len(self)) % HELD_OUT_EVERY == 0
        return self[~held_out], self[held_out]


def read_labelled_pictures(
    path: Path, attributes: Sequence[Attribute], size: tuple[int, int]
) -> LabelledPictures:
    """`labels.csv` has a `file` column and one for each attribute, with values as `--set` takes them.

    An empty cell is a missing label. Pictures lie beside the table or in `images/`.
    """
    root = zipfile.Path(path) if zipfile.is_zipfile(path) else path
    if not (root / "labels.csv").is_file():
        raise StyleFlowError(
            f"{path} holds no labels.csv. Give a folder or zip file with pictures and that table."
        )
    rows = list(_rows((root / "labels.csv").read_bytes()))
    if not rows:
        raise StyleFlowError(f"labels.csv in {path} has no rows under a header with a 'file' column.")
    labelled = [attribute for attribute in attributes if any(row.get(attribute.name) for _, row in rows)]
    if not labelled:
        raise StyleFlowError(f"labels.csv has none of the columns {', '.join(a.name for a in attributes)}.")
    labels = {
        a.name: torch.tensor([_label(a, row.get(a.name), line) for line, row in rows]) for a in labelled
    }
    pixels = torch.empty(len(rows), 3, *size, dtype=torch.uint8)
    for index, (line, row) in enumerate(tqdm(rows, "reading pictures", delay=2)):
        name = row.get("file", "").replace("\\", "/")
        found = [file for file in (root / name, root / "images" / name) if file.is_file()]
        try:
            if not found:
                raise StyleFlowError(f"There is no such picture in {path}.")
            picture = open_photo(found[0].read_bytes()).srgb().resize(size[::-1], Image.Resampling.LANCZOS)
        except StyleFlowError as error:
            raise StyleFlowError(f"labels.csv, line {line}, {name!r}: {error}") from None
        pixels[index] = torch.from_numpy(np.array(picture)).permute(2, 0, 1)
    return LabelledPictures(pixels, labels)


def _rows(content: bytes) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its line number. The header is the first line with a `file` cell."""
    try:
        lines = io.StringIO(content.decode("utf-8-sig"), newline="").readlines()
    except UnicodeDecodeError:
        raise StyleFlowError("labels.csv is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    for start, line in enumerate(lines):
        for delimiter in ",;\t":
            header = [cell.strip().lower() for cell in next(csv.reader([line], delimiter=delimiter), [])]
            if "file" in header and len(header) > 1:
                reader = csv.reader(lines[start + 1 :], delimiter=delimiter)
                for cells in reader:
                    number = start + 1 + reader.line_num
                    if any(cell.strip() for cell in cells[len(header) :]):
                        raise StyleFlowError(f"labels.csv, line {number}, has more cells than the header.")
                    if any(cell.strip() for cell in cells):
                        yield number, dict(zip(header, map(str.strip, cells), strict=False))
                return


def _label(attribute: Attribute, cell: str | None, line: int) -> list[float]:
    if not cell:
        return [math.nan] * attribute.width
    if not isinstance(attribute, Vector) and cell.count(",") == 1 and len(cell.partition(",")[2]) != 3:
        cell = cell.replace(",", ".")  # a decimal comma; 1,234 could also be a thousand, and is refused
    if type(attribute) is Continuous:  # real subjects can lie outside the range that edits may ask for
        attribute = attribute.model_copy(update={"low": -math.inf, "high": math.inf})
    try:
        return list(attribute.target(cell, [0.0] * attribute.width))
    except StyleFlowError as error:
        raise StyleFlowError(f"labels.csv, line {line}: {error}") from None
