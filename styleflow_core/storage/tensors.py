"""Our own weight files: safetensors with a kind, a format version and JSON details."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from styleflow_core.errors import StyleFlowError
from styleflow_core.storage.atomic import atomic_path
from styleflow_core.storage.versions import require_version

FORMAT_VERSION = 1


def save_tensors(
    path: Path, kind: str, tensors: Mapping[str, Tensor], details: Mapping[str, Any], *, half: bool = False
) -> None:
    """With `half`, matrices and kernels are stored in 16 bits. Vectors are small and stay exact."""
    stored = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    if half:
        stored = {name: t.half() if t.is_floating_point() and t.ndim > 1 else t for name, t in stored.items()}
    header = {"kind": kind, "format_version": FORMAT_VERSION, "details": dict(details)}
    with atomic_path(path) as scratch:
        scratch.write_bytes(save(stored, {"styleflow": json.dumps(header)}))


def holds(path: Path, kind: str) -> bool:
    """Whether `save_tensors` wrote the file, as this kind."""
    with suppress(SafetensorError, KeyError, ValueError, OSError), safe_open(path, "pt") as file:
        return json.loads((file.metadata() or {})["styleflow"])["kind"] == kind
    return False


def digest(*tensors: Tensor) -> str:
    """Tells one set of tensors from another."""
    hashed = hashlib.sha256()
    for tensor in tensors:
        hashed.update(tensor.cpu().contiguous().numpy().data)
    return hashed.hexdigest()[:16]


def load_tensors(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors, floats as float32, and the details that `save_tensors` wrote."""
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["styleflow"])
            # Copies, so that nothing depends on the mapped file or its alignment.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 - not a dict
    except FileNotFoundError:
        raise StyleFlowError(f"{path} does not exist. Check the path of the {kind} file.") from None
    except (SafetensorError, KeyError, ValueError, OSError):
        raise StyleFlowError(f"{path} is not a StyleFlow {kind} file, or is damaged.") from None
    if header["kind"] != kind:
        raise StyleFlowError(f"{path} is a StyleFlow {header['kind']} file, where a {kind} file is needed.")
    require_version(path, header["format_version"], FORMAT_VERSION)
    return {name: t.float() if t.is_floating_point() else t for name, t in tensors.items()}, header["details"]
