"""Where the networks run."""

import os

import torch

from styleflow_core.errors import StyleFlowError, warn


def choose_device(name: str | None) -> torch.device:
    """The named device, or the best one that works. Under `torchrun`, each worker takes its own GPU."""
    best = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return _working(name or best)
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0].partition(". ")[0]
    if name:
        raise StyleFlowError(f"There is no device {name!r} that works here ({cause}). Use cpu.")
    warn(f"torch lists a {best} device but cannot run on it ({cause}), so the CPU is used.")
    return torch.device("cpu")


def _working(name: str) -> torch.device:
    if name == "cuda" and "LOCAL_RANK" in os.environ:
        name = f"cuda:{int(os.environ['LOCAL_RANK']) % max(torch.cuda.device_count(), 1)}"
    # A card that this build of torch has no kernels for is still listed, and can still allocate.
    probe = torch.ones(1, device=name) + 1
    probe.item()
    if probe.device.type == "cuda":
        torch.cuda.set_device(probe.device)
    return probe.device
