"""bfloat16, on the processors where it is faster."""

import torch


def quick_precision() -> torch.autocast:
    """Others emulate it, many times more slowly than they compute in float32."""
    return torch.autocast("cpu", enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16")))
