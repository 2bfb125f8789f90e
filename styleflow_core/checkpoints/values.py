"""A file's entries, as the named float32 tensors that the rest of the core works with."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor


def is_numeric(value: Any) -> bool:
    if isinstance(value, Tensor):
        return not value.is_complex()
    return isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf"


def as_float(value: Any) -> Tensor:
    if isinstance(value, Tensor):
        return value.float()
    if not is_numeric(value):
        raise ValueError("not an array of numbers")
    with np.errstate(over="ignore", invalid="ignore"):  # callers report what is not finite
        return torch.from_numpy(np.array(value, np.float32))


def under(entries: Mapping[Any, Any], prefix: str) -> dict[str, Any]:
    """The entries whose names start with `prefix`, without it."""
    return {
        str(name).removeprefix(prefix): value
        for name, value in entries.items()
        if str(name).startswith(prefix)
    }


def renamed(entries: Mapping[str, Any], substitutions: Mapping[str, str]) -> dict[str, Tensor]:
    """The arrays among `entries`, each name having been through all the regular expressions in turn."""
    tensors = {}
    for name, value in entries.items():
        for pattern, replacement in substitutions.items():
            name = re.sub(pattern, replacement, name)
        if is_numeric(value):
            tensors[name] = as_float(value)
    return tensors
