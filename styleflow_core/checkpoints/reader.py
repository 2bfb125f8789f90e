"""The one reader of other programs' files. No code in a file ever runs."""

import io
import mmap
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load

from styleflow_core.checkpoints.archives import Archive
from styleflow_core.checkpoints.containers import read_pickle, read_torch_zip
from styleflow_core.checkpoints.numpy_arrays import read_npy
from styleflow_core.checkpoints.pickles import CutShort, Hostile
from styleflow_core.errors import StyleFlowError


class Unsupported(Exception):
    """A sound file of a kind that cannot be run. The argument completes "The file holds …"."""


def read_checkpoint(path: Path) -> Any:
    """The content of a pickle, PyTorch, safetensors, `.npy` or `.npz` file, whatever its suffix.

    Tensors arrive on the CPU and without gradients; NumPy arrays are read-only. Mappings and `argparse`
    namespaces become dicts, and any other object an inert `Record`.
    """
    with explaining(path):
        head = _head(path)
        if _is_safetensors(head):
            return load(path.read_bytes())
        if head.startswith(b"PK\x03\x04"):
            return _read_zip(path)
        if not head.startswith((b"\x80", b"\x93NUMPY")):
            raise StyleFlowError(f"{path} is {_describe(head)}")
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as stream:
            return read_pickle(stream) if head[0] == 0x80 else read_npy(stream, read_pickle)


def is_our_own(path: Path) -> bool:
    """Whether `storage.tensors` wrote the file."""
    with explaining(path):
        if not _is_safetensors(_head(path)):
            return False
        with safe_open(path, "pt") as file:
            return "styleflow" in (file.metadata() or {})


@contextmanager
def explaining(path: Path) -> Iterator[None]:
    """Turn whatever reading `path` raises into one line for the user."""
    try:
        yield
    except StyleFlowError:
        raise
    except Unsupported as error:
        raise StyleFlowError(
            f"{path} holds {error}, which StyleFlow cannot run. Use another checkpoint."
        ) from None
    except Hostile as error:
        raise StyleFlowError(
            f"{path} tries to run code ({error.args[0][:60]!r}), which was not run. Do not trust this file."
        ) from None
    except PermissionError:
        raise StyleFlowError(f"{path} may not be read. Check its permissions.") from None
    except Exception as error:  # the content is arbitrary, and so is the way in which it fails
        if _is_cut_short(error):
            raise StyleFlowError(
                f"{path} is truncated: it ends too early. Download or copy it again."
            ) from None
        raise StyleFlowError(f"{path} is damaged, or in an unknown layout. Download it again.") from error


def _head(path: Path) -> bytes:
    if path.is_dir():
        raise StyleFlowError(f"{path} is a folder, where a file is needed. Name the file inside it.")
    if not path.exists():
        raise StyleFlowError(f"{path} does not exist. Check the path.")
    with path.open("rb") as file:
        return file.read(64)


def _is_safetensors(head: bytes) -> bool:
    return head[4:9] == b"\0\0\0\0{"


def _describe(head: bytes) -> str:
    if not head:
        return "empty. Download or copy it again."
    if head.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer, not the file itself. Run `git lfs pull` in its repository."
    if head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
        return "an HTML page, which a download gave in place of the file. Download it with a browser."
    return "not a pickle, PyTorch, safetensors or NumPy file. Check the path, and unpack it if it is packed."


def _is_cut_short(error: Exception) -> bool:
    if isinstance(error, SafetensorError):
        return any(word in str(error).lower() for word in ("length", "incomplete"))
    return isinstance(error, CutShort)


def _read_zip(path: Path) -> Any:
    if not zipfile.is_zipfile(path):  # its table of contents comes last
        raise CutShort
    with Archive(path) as archive:
        names = archive.namelist()
        if pickles := [name for name in names if name.partition("/")[2] == "data.pkl"]:
            return read_torch_zip(archive, pickles[0])
        if arrays := [name for name in names if name.endswith(".npy") and not name.startswith("__MACOSX/")]:
            return {
                name.removesuffix(".npy"): read_npy(io.BytesIO(archive.content(name)), read_pickle)
                for name in dict.fromkeys(arrays)
            }
    raise StyleFlowError(
        f"{path} is a zip file, but not PyTorch's or NumPy's. Unpack it and name a file inside."
    )
