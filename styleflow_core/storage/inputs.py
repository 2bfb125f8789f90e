"""An input is never overwritten."""

from collections.abc import Iterable
from pathlib import Path

from styleflow_core.errors import StyleFlowError


def refuse_to_overwrite(output: Path, inputs: Iterable[Path | None]) -> None:
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise StyleFlowError(f"{output} is an input, and would be overwritten. Choose another output.")
