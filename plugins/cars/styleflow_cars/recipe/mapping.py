"""Give the painter's generator a mapping network, so that it draws from z alone like any other StyleGAN2.

The prior and the painter's embedding are both piecewise linear, so four layers can hold them without training.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_cars.recipe.drawing import SLOPE, Painter
from styleflow_cars.recipe.prior import Prior
from styleflow_core.plugin import StyleGAN2

TRUNCATION = 0.7  # the default, at which w is to be just the painter's
CLEAR = 8.0  # a bias that keeps a unit on the straight side of its activation
SAMPLES = 40_000


@torch.no_grad()
def with_mapping(painter: Painter, prior: Prior) -> StyleGAN2:
    generator = painter.generator
    z = torch.randn(SAMPLES, generator.z_dim, generator=torch.Generator().manual_seed(0))
    codes = prior.codes(z)
    w = painter.embed(codes)
    generator.w_avg = w.mean(0)
    untruncated = generator.w_avg.lerp(w, 1 / TRUNCATION)
    parts = (painter.form, codes.form()), (painter.look, codes.look())
    hinges = [
        entry[:, None] - F.pad(knots, (0, 1), value=-CLEAR)
        for entry, knots in zip(z.T, prior.knots(), strict=True)
    ]
    # What each layer is to compute before its activation. The third undoes the fourth's activation in advance.
    wanted = [
        torch.cat(hinges, 1),
        torch.cat([y for part, x in parts for y in (part.inner(x), part.straight(x) + CLEAR)], 1),
        -untruncated,
        F.leaky_relu(untruncated, 1 / SLOPE) / math.sqrt(2),
    ]
    x = z
    stored = generator.mapping.state_dict()
    for index, outputs in enumerate(wanted):
        weight, bias = _linear_fit(x, outputs)
        # Units past those wanted stay at zero.
        weights, biases = (stored[f"layers.{index}.{name}"].zero_() for name in ("weight", "bias"))
        weights[: len(weight), : x.shape[1]] = weight * math.sqrt(weights.shape[1])
        biases[: len(bias)] = bias
        x = math.sqrt(2) * F.leaky_relu(F.linear(x, weight, bias), SLOPE)
    return generator


def _linear_fit(inputs: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor]:
    x, y = inputs.double(), outputs.double()
    centred = x - x.mean(0)
    weight = torch.linalg.solve(centred.T @ centred + 1e-7 * torch.eye(x.shape[1]), centred.T @ y)
    return weight.T.float(), (y - x @ weight).mean(0).float()
