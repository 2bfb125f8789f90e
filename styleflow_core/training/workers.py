"""Sharing a job between the processes that `torchrun` starts. Without it there is one worker."""

import atexit
import os
from collections.abc import Iterable, Sequence
from typing import TypeVar

import torch
from torch import Tensor, distributed

T = TypeVar("T")


def rank() -> int:
    return int(os.environ.get("RANK", 0))


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def share(work: Sequence[T]) -> Sequence[T]:
    """This worker's part."""
    return work[rank() :: count()]


def wait_for_all() -> None:
    if _connect():
        distributed.all_reduce(torch.zeros(1))


def average(tensors: Iterable[Tensor]) -> None:
    """In place, over the workers."""
    if _connect():
        for tensor in tensors:
            distributed.all_reduce(tensor)
            tensor /= count()


def _connect() -> bool:
    if count() > 1 and not distributed.is_initialized():
        nccl = torch.cuda.is_available() and distributed.is_nccl_available()  # Windows has no NCCL
        distributed.init_process_group("cpu:gloo,cuda:nccl" if nccl else "gloo")
        atexit.register(distributed.destroy_process_group)
    return count() > 1
