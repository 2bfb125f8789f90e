"""Write a file whole or not at all."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_SCRATCH = ".partial-"
_ANY_SCRATCH = _SCRATCH + "[0-9a-f]" * 32 + "*"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(target.parent)
    scratch = target.with_name(f"{_SCRATCH}{uuid.uuid4().hex}{path.suffix}")
    with _claimed(scratch, wait=True):
        yield scratch
        scratch.replace(target)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _remove_abandoned(folder: Path) -> None:
    """A killed process cannot clean up, but its lock goes with it."""
    for scratch in folder.glob(_ANY_SCRATCH):
        with suppress(OSError), _claimed(scratch, wait=False):  # still being written, or another user's
            pass


@contextmanager
def _claimed(scratch: Path, *, wait: bool) -> Iterator[None]:
    """Hold a scratch file's lock, and remove both afterwards."""
    from filelock import FileLock

    lock = scratch.with_suffix(".lock")
    held = FileLock(lock).acquire(blocking=wait)
    try:
        with held:
            yield
    finally:
        scratch.unlink(missing_ok=True)
        with suppress(PermissionError):  # on Windows, while another writer is testing it
            lock.unlink(missing_ok=True)
