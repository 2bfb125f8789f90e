"""The `labels.csv` of a folder of samples. Rows of earlier runs stay, as their pictures do."""

import csv
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from styleflow_core.domain.attributes import Value
from styleflow_core.storage.atomic import atomic_path
from styleflow_core.storage.outputs import check_output

if TYPE_CHECKING:
    from styleflow_core.api.picture import Picture

FILE, MET = "file", "conditions_met"


class SampleTable:
    def __init__(self, folder: Path, *, overwrite: bool) -> None:
        self._path = folder / "labels.csv"
        check_output(self._path, lambda path: bool(_our_rows(path)), overwrite=overwrite)
        self._rows: dict[str, dict[str, str]] = {}

    def add(self, picture: "Picture", path: Path, latent: Path | None, pair: str | None) -> None:
        asked = {each.change.name: each.change.value for each in picture.conditions}
        row = {FILE: path.name}
        for name, value in picture.attributes.items():
            row[name] = _cell(value)
            if name in asked:
                row[f"asked_{name}"] = _cell(asked[name])
        row[MET] = str(int(all(each.on_target for each in picture.conditions)))
        self._rows[path.name] = row | {"pair_id": pair or "", "latent_file": latent.name if latent else ""}

    def write(self) -> None:
        earlier = {
            row[FILE]: row for row in _our_rows(self._path) if (self._path.parent / row[FILE]).is_file()
        }
        rows = (earlier | self._rows).values()
        columns = dict.fromkeys(name for row in rows for name, cell in row.items() if name and cell)
        with atomic_path(self._path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(columns), extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)


def _our_rows(path: Path) -> list[dict[str, str]]:
    with suppress(OSError, UnicodeError, csv.Error), path.open(encoding="utf-8-sig", newline="") as file:
        return [row for row in csv.DictReader(file) if row.get(FILE) and MET in row]
    return []


def _cell(value: Value) -> str:
    if isinstance(value, str):
        return value
    entries = [value] if isinstance(value, float | int) else value
    return ",".join(f"{round(entry, 4) + 0.0:g}" for entry in entries)
