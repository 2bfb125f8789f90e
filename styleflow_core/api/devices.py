"""Where the networks run."""

import os

import torch

from styleflow_core.errors import StyleFlowError


def choose_device(name: str | None) -> torch.device:
    """The named device, or the best one present. Under `torchrun`, each worker takes its own GPU."""
    if name is None:
        if torch.cuda.is_available():
            name = f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % torch.cuda.device_count()}"
        else:
            name = "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        device = torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise StyleFlowError(
            f"There is no device {name!r} here. Use cpu, or cuda or mps where present."
        ) from None
    if device.type == "cuda":
        torch.cuda.set_device(device)
    return device
