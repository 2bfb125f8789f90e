"""A table of labels, as spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from styleflow_core.domain.attributes import Attribute
from styleflow_core.errors import StyleFlowError

FILE = "file"
_FILE_HEADINGS = (FILE, "filename", "file_name", "image")
_MISSING = ("", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none")
_THOUSAND_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"(?P<whole>[-+]?\d{1,3}([.,'\s])\d{3}(\2\d{3})*)(?!\2)[.,](?P<fraction>\d+)")


@dataclass(frozen=True)
class LabelTable:
    files: dict[int, str]
    """Each row's picture, by line number."""
    labels: dict[str, list[list[float]]]
    """A reading for each row, NaN where the cell is empty. Attributes with no label at all are left out."""


def read_label_table(content: bytes, attributes: Sequence[Attribute]) -> LabelTable:
    """An error's message continues a sentence that starts with the table's name."""
    meanings = dict.fromkeys(_FILE_HEADINGS, FILE) | {
        name: attribute.name for attribute in attributes for name in (attribute.name, *attribute.aliases)
    }
    rows = dict(_rows(_lines(content), meanings))
    labels = {
        a.name: _column(a, {line: row.get(a.name, "") for line, row in rows.items()}) for a in attributes
    }
    labelled = {name: column for name, column in labels.items() if any(not math.isnan(r[0]) for r in column)}
    if not labelled:
        raise StyleFlowError("has no labels under its header. Add a row for each picture.")
    return LabelTable({line: row.get(FILE, "") for line, row in rows.items()}, labelled)


def cells_under(content: bytes, name: str) -> list[str]:
    """The filled cells of a column that no attribute describes yet. `none` can be a choice, and is among them."""
    rows = _rows(_lines(content), dict.fromkeys(_FILE_HEADINGS, FILE) | {name: name})
    return [row[name] for _, row in rows if row.get(name, "").lower() not in {*_MISSING} - {"none"}]


def _lines(content: bytes) -> list[str]:
    try:
        return io.StringIO(content.decode("utf-8-sig"), newline="").readlines()
    except UnicodeDecodeError:
        raise StyleFlowError("is not UTF-8 text. Save it as 'CSV UTF-8'.") from None


def _rows(lines: list[str], meanings: dict[str, str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its line number, and its cells by attribute."""
    start, delimiter, header = _header(lines, meanings)
    columns = [meanings.get(_heading(cell), "") for cell in header]
    if twice := [name for name in columns if name and columns.count(name) > 1]:
        raise StyleFlowError(f"has two columns for {twice[0]}. Remove or rename one.")
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    line = start + 1
    for raw in reader:
        cells = [cell.strip() for cell in raw]
        if any(cells[len(header) :]):
            raise StyleFlowError(
                f"has more cells on line {line} than in its header. Quote values that hold {delimiter!r}."
            )
        if any(cells) and cells != header:
            yield line, dict(zip(columns, cells, strict=False))
        line = start + reader.line_num + 1


def _header(lines: list[str], meanings: dict[str, str]) -> tuple[int, str, list[str]]:
    """The line number, delimiter and cells of the first line that names the file column and an attribute."""
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            named = {meanings[heading] for heading in map(_heading, cells) if heading in meanings}
            if FILE in named and len(named) > 1:
                return number, delimiter, [cell.strip() for cell in cells]
    names = ", ".join(dict.fromkeys(name for name in meanings.values() if name != FILE))
    raise StyleFlowError(
        f"has no header with both {FILE!r} and an attribute. Name its columns {FILE}, {names}."
    )


def _heading(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def _column(attribute: Attribute, cells: dict[int, str]) -> list[list[float]]:
    words = [word.lower() for word in attribute.words]  # `none` can be one, and is then no empty cell
    given = {
        line: cell for line, cell in cells.items() if cell.lower() in words or cell.lower() not in _MISSING
    }
    numbers = {line: cell.replace("−", "-") for line, cell in given.items() if cell.lower() not in words}
    if attribute.width == 1:
        numbers = _with_decimal_points(attribute.name, numbers)
    given |= numbers
    return [
        _reading(attribute, given[line], line) if line in given else [math.nan] * attribute.width
        for line in cells
    ]


def _with_decimal_points(name: str, cells: dict[int, str]) -> dict[int, str]:
    """1,234 can be a thousand or a decimal. The rest of its column must settle which."""
    doubtful = {line: cell for line, cell in cells.items() if _THOUSAND_OR_DECIMAL.fullmatch(cell)}
    plain = [cell for line, cell in cells.items() if line not in doubtful]
    marks = {mark for cell in plain for mark in re.findall(r"[.,]", cell)[-1:]}
    for line, cell in doubtful.items():
        if {cell[-4]} != (marks or {"."}):
            raise StyleFlowError(
                f"has {name} {cell} on line {line}, which could be a thousand or a decimal. "
                "Write the column with decimal points, and without thousands separators."
            )
    return {line: _plain_number(cell) for line, cell in cells.items()}


def _plain_number(cell: str) -> str:
    if grouped := _GROUPED.fullmatch(cell):
        return f"{re.sub(r'[^-0-9]', '', grouped['whole'])}.{grouped['fraction']}"
    return re.sub(r"^([-+]?\d*),(\d+([eE][-+]?\d+)?)$", r"\1.\2", cell)


def _reading(attribute: Attribute, cell: str, line: int) -> list[float]:
    try:
        return list(attribute.label(cell))
    except StyleFlowError as error:
        raise StyleFlowError(f"has a fault on line {line}: {error}") from None
