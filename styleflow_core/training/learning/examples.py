"""The pictures that an attribute is learnt from: two folders, or a table of labels."""

import csv
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import pstdev
from typing import Self

import torch
from torch import Tensor

from styleflow_core.domain.attributes import Attribute, Binary, Categorical, Continuous
from styleflow_core.errors import StyleFlowError
from styleflow_core.photos.formats import PICTURE_SUFFIXES
from styleflow_core.storage.fingerprints import fingerprint
from styleflow_core.training.label_table import cells_under, read_label_table

FEWEST = 8  # on each side, or of each choice
MOST = 4000
MOST_CHOICES = 12
LARGEST = 1e12
TOLERANCE = 0.15  # deviations of a number's labels
_NUMBER = re.compile(r"[-+−]?[\d.,' ]+([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Examples:
    attributes: Sequence[Attribute]
    files: Sequence[Path]
    labels: Mapping[str, Tensor]
    """(N, width) for each attribute; NaN where a picture has none."""

    @classmethod
    def in_folders(cls, attribute: str | Attribute, yes: Path, no: Path) -> Self:
        declared = Binary(name=attribute) if isinstance(attribute, str) else attribute
        if not isinstance(declared, Binary):
            raise StyleFlowError(
                f"{declared.name} is not binary, so two folders cannot label it. Give a table."
            )
        having, lacking = _pictures_in(yes), _pictures_in(no)
        labels = torch.tensor([[1.0]] * len(having) + [[0.0]] * len(lacking))
        return cls([declared], [*having, *lacking], {declared.name: labels})._checked()

    @classmethod
    def in_table(cls, attributes: Sequence[str | Attribute], path: Path) -> Self:
        """An attribute that is only named takes its kind from its column."""
        if not path.is_file():
            raise StyleFlowError(f"{path} is not a file. Give a CSV table of pictures and labels.")
        content = path.read_bytes()
        try:
            given = [_of_column(a, cells_under(content, a)) if isinstance(a, str) else a for a in attributes]
            table = read_label_table(content, given)
            if unlabelled := [each.name for each in given if each.name not in table.labels]:
                raise StyleFlowError(f"has no labels for {', '.join(unlabelled)}. Add a column of that name.")
            files = [_listed(path.parent, cell, line) for line, cell in table.files.items()]
        except (StyleFlowError, csv.Error) as error:
            fault = (
                error if isinstance(error, StyleFlowError) else f"cannot be read ({error}). Check its quotes."
            )
            raise StyleFlowError(f"{path} {fault}") from None
        labels = {name: torch.tensor(column) for name, column in table.labels.items()}
        declared = [
            _in_its_range(each, labels[each.name]) if isinstance(asked, str) else each
            for asked, each in zip(attributes, given, strict=True)
        ]
        labelled = torch.cat(list(labels.values()), 1).isfinite().any(1).nonzero().flatten().tolist()
        return cls(declared, files, labels).only(labelled)._checked()

    def only(self, kept: Sequence[int]) -> Self:
        labels = {name: column[list(kept)] for name, column in self.labels.items()}
        return type(self)(self.attributes, [self.files[index] for index in kept], labels)

    def labelled(self, name: str) -> Tensor:
        """The examples that have that label, shuffled, so that the first few are a fair sample."""
        rows = self.labels[name].isfinite().all(1).nonzero().flatten()
        return rows[torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))]

    def distinct(self, contents: Sequence[str]) -> list[int]:
        """The first of each picture, given what tells them apart. A copy would be its own held-out test."""
        rows, first = torch.cat(list(self.labels.values()), 1).nan_to_num(math.inf), dict[str, int]()
        for index, content in enumerate(contents):
            twin = first.setdefault(content, index)
            if not torch.equal(rows[twin], rows[index]):
                raise StyleFlowError(
                    f"{self.files[twin]} and {self.files[index]} are the same picture, with different labels. "
                    "Remove one of them."
                )
        return list(first.values())

    def require_enough(self) -> None:
        for attribute in self.attributes:
            column = self.labels[attribute.name]
            for value, count in _counts(attribute, column[column.isfinite().all(1)]).items():
                if count < FEWEST:
                    raise StyleFlowError(
                        f"Only {count} different, usable picture(s) show {value}. "
                        f"Give at least {FEWEST}; about 20 work well."
                    )

    def _checked(self) -> Self:
        if len(self.files) > MOST:
            raise StyleFlowError(f"There are {len(self.files)} pictures. Choose at most {MOST}.")
        examples = self.only(self.distinct([fingerprint([file], {}) for file in self.files]))
        examples.require_enough()
        return examples


def _pictures_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise StyleFlowError(f"{folder} is not a folder. Give one that holds pictures.")
    visible = [file for file in sorted(folder.iterdir()) if file.is_file() and not file.name.startswith(".")]
    if pictures := [file for file in visible if file.suffix.lower() in PICTURE_SUFFIXES]:
        return pictures
    raise StyleFlowError(f"{folder} holds no pictures. Put about 20 there, not in folders of their own.")


def _listed(folder: Path, cell: str, line: int) -> Path:
    written = cell.replace("\\", "/")
    for file in (folder / written, folder / "images" / written):
        if file.is_file():
            return file
    raise StyleFlowError(
        f"names {cell!r} on line {line}, which is not there. Put it beside the table or in images/."
    )


def _of_column(name: str, cells: Sequence[str]) -> Attribute:
    """Yes and no, or numbers, or else choices."""
    words, binary = list(dict.fromkeys(cell.lower() for cell in cells)), Binary(name=name)
    if {*words} <= {"0", "1", "0.0", "1.0"}.union(*binary.end_names):
        return binary
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    if 2 * len(numbers) > len(cells):
        return Continuous(name=name, low=-LARGEST, high=LARGEST, limits=(-LARGEST, LARGEST), tolerance=1)
    if not 2 <= len(words) <= MOST_CHOICES:
        raise StyleFlowError(f"has {len(words)} different word(s) for {name}. Use from 2 to {MOST_CHOICES}.")
    return Categorical(name=name, choices=tuple(words))


def _in_its_range(attribute: Attribute, labels: Tensor) -> Attribute:
    if type(attribute) is not Continuous:
        return attribute
    numbers = [float(f"{number:.7g}") for number in labels[labels.isfinite()].tolist()]
    if min(numbers) == max(numbers):
        raise StyleFlowError(
            f"Every picture has {attribute.name} {numbers[0]:g}. Give some that differ in it."
        )
    tolerance = float(f"{TOLERANCE * pstdev(numbers):.2g}")
    return Continuous(name=attribute.name, low=min(numbers), high=max(numbers), tolerance=tolerance)


def _counts(attribute: Attribute, labels: Tensor) -> dict[str, int]:
    """How many pictures there are of each value that needs some."""
    name = attribute.name
    if not attribute.words:
        above = int((labels > labels.mean()).sum())
        return {f"a high {name}": above, f"a low {name}": len(labels) - above}
    places = Counter((labels.argmax(1) if attribute.width > 1 else labels[:, 0].round().int()).tolist())
    return {f"{name}={word}": places[index] for index, word in enumerate(attribute.words)}
