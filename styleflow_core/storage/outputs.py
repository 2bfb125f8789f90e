"""What may be replaced: a file that StyleFlow made, or any that the user gives up. An input never is."""

import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from styleflow_core.errors import StyleFlowError

Inputs = Iterable[Path | None]


def protect_inputs(outputs: Iterable[Path], inputs: Inputs) -> None:
    """Files are compared, not names, so no link or other spelling gets past."""
    read = {_identity(path) for path in inputs if path} - {None}
    for output in outputs:
        if _identity(output) in read:
            raise StyleFlowError(f"{output} is an input, and would be overwritten. Choose another output.")


def check_output(
    output: Path, is_ours: Callable[[Path], bool], inputs: Inputs = (), *, overwrite: bool = False
) -> None:
    """Raise unless `output` may be written. `is_ours` recognises the kind of file that is about to go there."""
    protect_inputs([output], inputs)
    target = output.resolve()
    if not target.exists():
        return
    if not target.is_file():
        raise StyleFlowError(f"{output} is not a file. Choose another output.")
    if overwrite:
        return
    status = target.stat()
    if not status.st_mode & stat.S_IWUSR:
        reason = "is read-only"
    elif status.st_size and not is_ours(target):
        reason = "exists, and is not an earlier result of this kind from StyleFlow"
    else:
        return
    raise StyleFlowError(
        f"{output} {reason}. Choose another output, or give --overwrite (overwrite=True in Python)."
    )


def _identity(path: Path) -> tuple[int, int] | None:
    target = path.resolve()  # as `atomic_path` does: absent/../a.png is a.png
    if not target.exists():
        return None
    status = target.stat()
    return status.st_dev, status.st_ino
