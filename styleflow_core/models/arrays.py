"""A caller's own arrays of codes and labels, as checked tensors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.declaration import Domain
from styleflow_core.errors import StyleFlowError


def as_tensor(array: Any, name: str) -> Tensor:
    """In single precision. A tensor keeps its device and gradient."""
    try:
        tensor = array.float() if isinstance(array, Tensor) else torch.from_numpy(np.array(array, np.float32))
    except (TypeError, ValueError):
        raise StyleFlowError(f"{name} must be an array of numbers.") from None
    if not tensor.numel() or not tensor.isfinite().all():
        raise StyleFlowError(f"{name} must not be empty, nor hold NaN or infinite values.")
    return tensor


def as_readings(domain: Domain, labels: Mapping[str, Any], count: int) -> dict[str, Tensor]:
    """Each (count, width), from one value for all or one for each."""
    return {
        domain.attribute(name).name: _readings(domain.attribute(name), values, count)
        for name, values in labels.items()
    }


def _readings(attribute: Attribute, values: Any, count: int) -> Tensor:
    """Numbers are readings as they stand. Words are read as in a table of labels."""
    if not isinstance(values, Tensor):
        cells = np.atleast_1d(np.array(values, object))
        if any(isinstance(cell, str) for cell in cells):
            values = [attribute.label(cell) if isinstance(cell, str) else np.ravel(cell) for cell in cells]
    given, width = as_tensor(values, f"The values of {attribute.name}"), attribute.width
    readings = given[..., None] if width == 1 and given.ndim < 2 else given
    if readings.shape not in ((width,), (1, width), (count, width)):
        each = f"{width} numbers or a name" if width > 1 else "a number"
        raise StyleFlowError(
            f"{attribute.name} has shape {tuple(given.shape)}. Give {each}, once or for each of the {count} codes."
        )
    if attribute.code.name == "log_probabilities" and (
        fault := attribute.unmet_range(readings.reshape(-1, width).tolist())
    ):
        raise StyleFlowError(f"Give {attribute.name} by name, or as {fault}.")
    return readings.expand(count, width)
