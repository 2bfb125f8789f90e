"""Random numbers are drawn on the CPU and then moved, so that a seed gives the same ones on every device."""

import torch
from torch import Tensor
from torch.nn import functional as F


def normal_like(like: Tensor) -> Tensor:
    return torch.randn_like(like, device="cpu").to(like.device)


def dropout(x: Tensor, share: float, training: bool) -> Tensor:
    return x * F.dropout(torch.ones_like(x, device="cpu"), share).to(x.device) if training else x
