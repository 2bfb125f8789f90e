"""Folders for the moments in which an upload or a download has to be a file. The editor keeps no others."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from filelock import FileLock

PREFIX, LOCK = "styleflow-editor-", "in-use.lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix=PREFIX) as folder, FileLock(Path(folder, LOCK)):
        yield Path(folder)


def remove_abandoned() -> None:
    """A killed editor cannot clean up, but its locks go with it."""
    for lock in Path(gettempdir()).glob(f"{PREFIX}*/{LOCK}"):
        with suppress(OSError):  # still in use, or another user's
            FileLock(lock).acquire(blocking=False).lock.release()
            shutil.rmtree(lock.parent)
