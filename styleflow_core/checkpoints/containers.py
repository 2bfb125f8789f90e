"""Pickles with arrays and tensors in them: plain, in PyTorch's zip file, and in its older stream."""

import io
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

from styleflow_core.checkpoints import numpy_arrays
from styleflow_core.checkpoints.archives import Archive
from styleflow_core.checkpoints.pickles import CutShort, Record, dictionary, unpickle

STREAM_MAGIC = 0x1950A86A20F9469CFC6C
MOST_REPEATED_ELEMENTS = 1 << 22  # of a broadcast view, which is larger than its storage

_DTYPES = {
    "torch.FloatStorage": torch.float32,
    "torch.DoubleStorage": torch.float64,
    "torch.HalfStorage": torch.float16,
    "torch.BFloat16Storage": torch.bfloat16,
    "torch.LongStorage": torch.int64,
    "torch.IntStorage": torch.int32,
    "torch.ShortStorage": torch.int16,
    "torch.CharStorage": torch.int8,
    "torch.ByteStorage": torch.uint8,
    "torch.BoolStorage": torch.bool,
    "torch.ComplexFloatStorage": torch.complex64,
    "torch.storage.UntypedStorage": torch.uint8,  # of newer types, whose tensors stay records
}


def read_pickle(stream: Any) -> Any:
    """A plain pickle, or the older PyTorch stream, whose first pickle is a magic number."""
    value = _unpickle(stream)
    return _read_stream(stream) if isinstance(value, int) and value == STREAM_MAGIC else value


def read_torch_zip(archive: Archive, pickle_name: str) -> Any:
    folder = pickle_name.removesuffix("data.pkl")
    if f"{folder}byteorder" in archive.namelist():
        _require_our_byte_order(archive.content(f"{folder}byteorder").decode())

    @cache
    def content(key: str) -> Tensor:
        data = bytearray(archive.content(f"{folder}data/{key}"))
        return torch.frombuffer(data, dtype=torch.uint8) if data else torch.empty(0, dtype=torch.uint8)

    def storage(identifier: Any) -> Tensor:
        dtype, key, _ = _describe_storage(identifier)
        return content(key).view(dtype)

    return _unpickle(io.BytesIO(archive.content(pickle_name)), storage)


def _read_stream(stream: Any) -> Any:
    _unpickle(stream)  # the format's version
    _require_our_byte_order("little" if _unpickle(stream)["little_endian"] else "big")
    storages: dict[str, Tensor] = {}
    unclaimed = _bytes_left(stream)

    def storage(identifier: Any) -> Tensor:
        """Its values follow the pickle, and are filled in afterwards."""
        nonlocal unclaimed
        dtype, key, count = _describe_storage(identifier)
        if key not in storages:
            unclaimed -= count * dtype.itemsize
            if unclaimed < 0:
                raise CutShort
            storages[key] = torch.empty(count, dtype=dtype)
        if len(identifier) > 5 and identifier[5]:
            _, start, length = identifier[5]
            return storages[key][start : start + length]
        return storages[key]

    value = _unpickle(stream, storage)
    keys = _unpickle(stream)
    if sorted(keys) != sorted(storages):
        raise ValueError("storages without values")
    for key in keys:
        target = storages[key]
        count, data = stream.read(8), stream.read(target.nbytes)
        if len(count) + len(data) < 8 + target.nbytes:
            raise CutShort
        if int.from_bytes(count, "little") != len(target):
            raise ValueError("a storage of the wrong length")
        target.view(torch.uint8).numpy().data[:] = data
    return value


def _describe_storage(identifier: Any) -> tuple[torch.dtype, str, int]:
    """The device that it was saved from is of no interest."""
    _, kind, key, _, count = identifier[:5]
    if not isinstance(key, str):
        raise ValueError("not a storage key")
    return _DTYPES[kind.dotted.replace(".cuda.", ".")], key, numpy_arrays.element_count([count])


def _require_our_byte_order(order: str) -> None:
    if order != sys.byteorder:
        raise ValueError("written with another byte order")


def _bytes_left(stream: Any) -> int:
    here = stream.tell()
    stream.seek(0, io.SEEK_END)
    end = stream.tell()
    stream.seek(here)
    return end - here


def _tensor(
    storage: Tensor, offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: Any
) -> Tensor:
    if numpy_arrays.element_count(shape) > max(Tensor.numel(storage), MOST_REPEATED_ELEMENTS):
        raise ValueError("a tensor larger than its storage")
    # as_strided checks that the view stays inside the storage.
    return storage.as_strided(shape, strides, int(storage.storage_offset()) + offset)


def _nvidia_object(description: dict[str, Any]) -> Record:
    """Its source text is dropped here."""
    return Record("nvidia." + description["class_name"], state=description["state"])


def _latin1(text: str, _encoding: str) -> bytes:
    return text.encode("latin-1")  # how protocol 2 writes bytes


def _first(value: Any = (), *_: Any) -> Any:
    return value


def _unpickle(stream: Any, storage: Callable[[Any], Tensor] | None = None) -> Any:
    return unpickle(stream, _BUILDERS, _FINISHERS, storage)


_BUILDERS: dict[str, Callable[..., Any]] = {
    **numpy_arrays.BUILDERS,
    "_codecs.encode": _latin1,
    "builtins.bytes": lambda: b"",
    "builtins.set": _first,
    "collections.OrderedDict": dictionary,
    "collections.defaultdict": lambda *_: {},
    "dnnlib.util.EasyDict": dictionary,
    "torch.Size": _first,
    "torch._utils._rebuild_tensor": _tensor,
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch._utils._rebuild_parameter": _first,
    "torch._utils._rebuild_parameter_with_state": _first,
    "torch.storage._load_from_bytes": lambda data: read_pickle(io.BytesIO(data)),
    "torch_utils.persistence._reconstruct_persistent_obj": _nvidia_object,
}
_FINISHERS = {**numpy_arrays.FINISHERS, "argparse.Namespace": lambda record: record.state}
