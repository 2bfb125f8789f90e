"""Train a finished generator further, with more channels, so that every code still draws the same subject."""

import copy
import math

import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.networks.generators.stylegan2 import StyleGAN2
from styleflow_core.networks.precision import training_precision
from styleflow_core.networks.signatures import signature_of
from styleflow_core.training.generator.stages import Lesson, Pupil

COARSENESS = 8  # pixels to a side of the cells in which the two generators must agree
LEEWAY = 0.055  # their mean difference that costs nothing, on the −1…1 scale


class Tuned(Pupil):
    """Starts out drawing just what `original` does."""

    def __init__(self, original: StyleGAN2, channels: tuple[int, ...]) -> None:
        ancestors = (*original.settings.ancestors, signature_of(original).weights)
        super().__init__(original.settings.model_copy(update={"channels": channels, "ancestors": ancestors}))
        _widen(original, self.generator.to(original.w_avg.device))
        self.original = copy.deepcopy(original).requires_grad_(False)

    def infidelity(self, lesson: Lesson, drawn: Tensor, real: list[Tensor], fake: list[Tensor]) -> Tensor:
        with torch.no_grad(), training_precision(drawn.device):
            earlier = self.original.synthesize(lesson.ws)
        difference = F.avg_pool2d(drawn - earlier, COARSENESS).abs().mean((1, 2, 3))
        return 10 * F.relu(difference - LEEWAY).mean()


@torch.no_grad()
def _widen(original: StyleGAN2, generator: StyleGAN2) -> None:
    """New channels compute something from the start, but nothing listens to them yet."""
    wide = generator.state_dict()
    for name, tensor in original.state_dict().items():
        if tensor.ndim == 4 and name.endswith(".weight"):
            wide[name].mul_(tensor.std().item())[: len(tensor)] = 0
        if name.endswith(
            "to_rgb.weight"
        ):  # the only layer without demodulation, which would undo its scaling
            tensor = tensor * math.sqrt(wide[name].shape[1] / tensor.shape[1])
        wide[name][tuple(map(slice, tensor.shape))] = tensor
