"""Turn a source into a checked file on disk.

A cached file has a stamp beside it that says it passed its check, so later runs neither hash it nor touch the
network. If it has changed since, it is checked again, and fetched again if damaged. A file that the user put there
by hand has no stamp yet, and is checked once.
"""

import hashlib
import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from styleflow_core.domain.downloads import RemoteFile, download, origin
from styleflow_core.domain.sources import Download, HubFile, LocalFile, Source
from styleflow_core.errors import StyleFlowError, warn
from styleflow_core.storage.atomic import write_text


def cache_folder() -> Path:
    """Where fetched files are kept: STYLEFLOW_CACHE, or else the platform's folder for caches."""
    if chosen := os.environ.get("STYLEFLOW_CACHE"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("styleflow", appauthor=False)


def parse_source(text: str) -> Source:
    """What a user typed: a path, or `hf://owner/repository/file`."""
    if match := re.fullmatch(r"hf://([^/]+/[^/]+)/(.*[^/])", text):
        return HubFile(repository=match[1], filename=match[2])
    if re.match(r"\w{2,}://", text):
        raise StyleFlowError(f"Cannot fetch {text}. Give a path, or hf://owner/repository/file.")
    return LocalFile(path=Path(text).expanduser())


def is_cached(source: Source) -> bool:
    """Whether `fetch` can do without the network."""
    return source.path.exists() if isinstance(source, LocalFile) else _cache_path(source).is_file()


def fetch(source: Source) -> Path:
    """The source's file, downloaded and checked on first use."""
    if isinstance(source, LocalFile):
        if not source.path.exists():
            raise StyleFlowError(f"{source.path} does not exist. Check the path.")
        return source.path
    path = _cache_path(source)
    if not _is_sound(source, path):
        try:
            _fill_cache(source, path)
        except OSError as error:
            raise StyleFlowError(
                f"Cannot write to {path.parent} ({error.strerror}). Set STYLEFLOW_CACHE to another folder."
            ) from error
    return path


def _cache_path(source: RemoteFile) -> Path:
    # The checksum is part of the place, so a source that is pinned anew never meets the old file.
    identity = source.sha256 or _git_blob(source) or origin(source)
    folder = hashlib.sha256(identity.encode()).hexdigest()
    return cache_folder() / "downloads" / folder[:12] / Path(source.filename).name


def _fill_cache(source: RemoteFile, path: Path) -> None:
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        if _is_sound(source, path):  # another process fetched it while this one waited
            return
        if path.is_file() and _stamp_path(path).exists():
            warn(f"{path} was damaged in the cache, and is fetched again.")
            path.unlink()
        _stamp_path(path).unlink(missing_ok=True)
        if not path.is_file():
            _download_checked(source, path)
        elif fault := _fault(source, path):
            raise StyleFlowError(f"{path} is not the expected file ({fault}). Delete it and try again.")
        write_text(_stamp_path(path), _stamp(path))


def _download_checked(source: RemoteFile, path: Path) -> None:
    print(f"Downloading {path.name} from {origin(source)}. Licence: {source.licence}", file=sys.stderr)
    scratch = path.parent / ".partial"
    shutil.rmtree(scratch, ignore_errors=True)  # what a killed process left
    scratch.mkdir()
    try:
        arrived = download(source, scratch)
        if fault := _fault(source, arrived):
            raise StyleFlowError(fault)
        arrived.replace(path)
    except StyleFlowError as cause:
        raise StyleFlowError(
            f"Could not download {path.name} from {origin(source)} ({cause}). "
            f"Try again, or get the file by hand and save it as {path}."
        ) from cause
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _fault(source: RemoteFile, path: Path) -> str | None:
    """What is wrong with the file, if anything."""
    with path.open("rb") as file:
        # File hosts answer with a notice about quotas, and status 200, in place of the file.
        if file.read(256).lstrip().lower().startswith((b"<!doctype html", b"<html")):
            return "it is a web page"
        blob_header = b"blob %d\0" % path.stat().st_size
        for expected, hasher in (
            (source.sha256, hashlib.sha256),
            (_git_blob(source), lambda: hashlib.sha1(blob_header)),
        ):
            file.seek(0)
            if expected and hashlib.file_digest(file, hasher).hexdigest() != expected.lower():
                return "its checksum is wrong"
    return None


def _git_blob(source: RemoteFile) -> str | None:
    return source.git_blob if isinstance(source, Download) else None


def _stamp_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.checked")


def _stamp(path: Path) -> str:
    # The size alone: a cache that is copied to another machine gets new dates, and may be read-only there.
    return str(path.stat().st_size)


def _is_sound(source: RemoteFile, path: Path) -> bool:
    stamp = _stamp_path(path)
    try:
        if stamp.read_text(encoding="utf-8") != _stamp(path):
            return False
        if path.stat().st_mtime_ns <= stamp.stat().st_mtime_ns:
            return True
        if _fault(source, path):
            return False
    except (OSError, UnicodeDecodeError):
        return False
    with suppress(OSError):  # a read-only cache is checked each time
        stamp.touch()
    return True
