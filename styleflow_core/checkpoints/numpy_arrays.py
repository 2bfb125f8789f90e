"""NumPy's arrays, from pickles and `.npy` files. None is allocated from its declared shape."""

import math
import re
import tokenize
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib import format as npy

from styleflow_core.checkpoints.pickles import CutShort, Record


def read_npy(stream: Any, unpickle: Callable[[Any], Any]) -> Any:
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    try:
        shape, fortran, dtype = read_header(stream)
    except (ValueError, tokenize.TokenError) as error:
        raise (ValueError if stream.read(1) else CutShort)("bad header") from error
    if dtype.hasobject:
        return unpickle(stream)
    data = stream.read()
    if len(data) < math.prod(shape) * dtype.itemsize:
        raise CutShort
    return _from_buffer(data, dtype, shape, "F" if fortran else "C")


def _from_buffer(data: Any, dtype: Any, shape: tuple[int, ...], order: Any = "C") -> Any:
    if not isinstance(dtype, np.dtype) or dtype.hasobject or not dtype.itemsize:
        return Record("numpy.ndarray")
    if isinstance(data, str):  # Python 2 wrote bytes as text
        data = data.encode("latin-1")
    return np.frombuffer(data, dtype, element_count(shape)).reshape(shape, order=order)


def element_count(shape: Any) -> int:
    if len(shape) > 32 or not all(isinstance(side, int) and 0 <= side < 2**63 for side in shape):
        raise ValueError("not a shape")
    return math.prod(shape)


def _scalar(dtype: Any, data: Any) -> Any:
    array = _from_buffer(data, dtype, ())
    return array if isinstance(array, Record) else array[()]


def _finish_dtype(record: Record) -> Any:
    code, byte_order = record.arguments[0], record.state[1]
    if not re.fullmatch(r"[biufcSUO]\d+", code):
        return record
    return np.dtype(object if code[0] == "O" else code).newbyteorder(byte_order)


def _finish_array(record: Record) -> Any:
    """An array of objects is read as a flat list, or as its one object if it has no axes."""
    shape, dtype, fortran, data = record.state[-4:]
    if isinstance(data, list):
        return data if shape else data[0]
    return _from_buffer(data, dtype, shape, "F" if fortran else "C")


BUILDERS: dict[str, Callable[..., Any]] = {
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _from_buffer,
}
FINISHERS = {"numpy.dtype": _finish_dtype, "numpy.core.multiarray._reconstruct": _finish_array}
