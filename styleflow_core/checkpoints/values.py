"""Numbers from a file, as the float32 tensors that the rest of the core works with."""

from typing import Any

import numpy as np
import torch
from torch import Tensor


def is_numeric(value: Any) -> bool:
    return isinstance(value, Tensor) or (isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf")


def as_float(value: Any) -> Tensor:
    if isinstance(value, Tensor):
        return value.float()
    if not is_numeric(value):
        raise ValueError("not an array of numbers")
    with np.errstate(over="ignore", invalid="ignore"):  # callers report what is not finite
        return torch.from_numpy(np.array(value, np.float32))
