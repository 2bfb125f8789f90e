"""bfloat16 for work that tolerates a percent of error, on the processors where it is about twice as fast."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor

from styleflow_core.networks.preview import Preview
from styleflow_core.networks.resizing import resize

TOLERANCE = 0.03  # mean error of a picture, on the −1…1 scale


def pays(device: torch.device) -> bool:
    """Other processors emulate it, many times more slowly than they compute in float32."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def quick_precision(device: torch.device) -> torch.autocast:
    return torch.autocast("cpu", enabled=pays(device))


def training_precision(device: torch.device) -> torch.autocast:
    """As `quick_precision`, and on CUDA too. A recorded CUDA graph cannot use the cache."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(), cache_enabled=False)
    return quick_precision(device)


class HalfPrecision:
    """Draws at the preview's size, with a bfloat16 copy of the networks if that gives the same picture."""

    def __init__(self, preview: Preview) -> None:
        self.size, self._copy = preview.size, _halved(preview)
        self._preview = self._copy or preview

    def draw(self, ws: Tensor, *, render: bool) -> Tensor:
        """The cheapest picture there is, or else the render, reduced."""
        network = self._preview.generator.synthesize if render else self._preview.cheapest
        return resize(_in_bfloat16(network, ws) if self._copy else network(ws), self.size)


def _in_bfloat16(network: Callable[[Tensor], Tensor], ws: Tensor) -> Tensor:
    with quick_precision(ws.device):
        return network(ws.bfloat16()).float()


@torch.no_grad()
def _halved(preview: Preview) -> Preview | None:
    generator = preview.generator
    if not pays(generator.w_avg.device):
        return None
    trial = generator.broadcast(generator.w_avg[None])
    try:
        copy = Preview(deepcopy(generator).bfloat16(), preview.head and deepcopy(preview.head).bfloat16())
        error = (_in_bfloat16(copy.cheapest, trial) - preview.cheapest(trial)).abs().mean()
    except (RuntimeError, TypeError):  # a plugin's generator can be any module
        return None
    return copy if error < TOLERANCE else None
