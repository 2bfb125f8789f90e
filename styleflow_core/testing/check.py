"""One check, and the ways it can end."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from styleflow_core.errors import StyleFlowError


class Skip(Exception):
    """The check does not apply, for the reason given."""


@dataclass(frozen=True)
class Outcome:
    status: Literal["passed", "failed", "skipped"]
    reason: str = ""
    error: Exception | None = None


@dataclass(frozen=True)
class Check:
    name: str
    function: Callable[[], object]

    def run(self) -> Outcome:
        try:
            with torch.no_grad():
                self.function()
        except Skip as reason:
            return Outcome("skipped", str(reason))
        except Exception as error:  # a plugin's code can raise anything, and the other checks must still run
            told = str(error) if isinstance(error, StyleFlowError) else f"{type(error).__name__}: {error}"
            return Outcome("failed", " ".join(told.split()), error)
        return Outcome("passed")


def require(condition: object, fault: str) -> None:
    if not condition:
        raise StyleFlowError(fault)


def require_floats(what: str, value: object, shape: tuple[int, ...]) -> None:
    if not isinstance(value, Tensor):
        raise StyleFlowError(f"{what} must be a tensor, and is a {type(value).__name__}.")
    require(value.shape == shape, f"{what} must be shaped {shape}, and is {tuple(value.shape)}.")
    require(value.dtype == torch.float32, f"{what} must be float32, and is {value.dtype}.")
    require(value.isfinite().all(), f"{what} holds NaN or infinity.")
