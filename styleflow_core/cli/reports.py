"""What commands print about the pictures that they wrote, and the status that they end with."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from typer import Exit

from styleflow_core.editing.changes import Edit

FAILED, FELL_SHORT = 1, 3


class Outcome(Edit):
    """An edit, with the number of its subject where the command names any."""

    subject: int | None = None

    def __str__(self) -> str:
        return super().__str__() if self.subject is None else f"{self.subject}:{super().__str__()}"


@dataclass
class Report:
    as_json: bool = False
    errors: int = 0
    fell_short: bool = False

    def picture(
        self, source: Path | None, output: Path, edits: Sequence[Edit], *, up_to_date: bool = False
    ) -> None:
        self.fell_short |= any(edit.failed for edit in edits)
        if self.as_json:
            changes = [
                {"name": edit.change.name, "change": str(edit.change)}
                | edit.model_dump(exclude={"change"}, exclude_none=True)
                for edit in edits
            ]
            files = {"file": source and str(source), "output": str(output)}
            print(json.dumps({**files, "up_to_date": up_to_date, "changes": changes}), flush=True)
        else:
            print(f"{output} is up to date" if up_to_date else output, *edits, sep="\n  ", flush=True)

    def finish(self) -> None:
        if self.errors or self.fell_short:
            raise Exit(FAILED if self.errors else FELL_SHORT)
