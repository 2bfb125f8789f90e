"""A made-up domain with known attributes: six coloured bands, each drawn by one row of W+.

The first five bands show one attribute each, one of every kind. The last shows none.
"""

import torch
from torch.nn import functional as F

from styleflow_core.networks.backbones import build_backbone
from styleflow_core.networks.generators.generator import Generator
from styleflow_core.plugin import Angle, Binary, Categorical, Continuous, Domain, Vector
from styleflow_core.training.loop import seeded

ROW_OF = {"level": 0, "lit": 1, "hue": 2, "heading": 3, "glow": 4}
ATTRIBUTES = (
    Continuous(name="level", aliases=("height",), low=-10, high=10, tolerance=0.1),
    Binary(name="lit", labels=("dark", "bright")),
    Categorical(name="hue", choices=("red", "green", "blue")),
    Angle(name="heading"),
    Vector(name="glow", size=2, presets={"warm": (0.8, -0.8), "cold": (-0.8, None)}, tolerance=0.1),
)


class Bands(Generator):
    z_dim, w_dim, rows, size = 24, 24, 6, (48, 64)

    def __init__(self, seed=0):
        super().__init__()
        random = torch.Generator().manual_seed(seed)
        self.register_buffer("mixing", torch.randn(24, 24, generator=random) / 24**0.5)
        self.register_buffer("colours", torch.randn(6, 24, 3, generator=random) / 24**0.5)
        self.register_buffer("w_avg", self.estimate_w_avg())

    def map(self, z):
        return F.leaky_relu(z, 0.6) @ self.mixing + 0.5

    def synthesize(self, ws):
        colours = (torch.einsum("nrw,rwc->ncr", ws - self.w_avg, self.colours) / 2).tanh()
        return F.interpolate(colours[..., None], self.size)


def read_bands(pictures):
    bands = 2 * F.adaptive_avg_pool2d(pictures, (6, 1))[..., 0].clamp(-0.999, 0.999).atanh()
    return {
        "level": bands[:, 0, 0],
        "lit": (6 * bands[:, 0, 1]).sigmoid(),
        "hue": (6 * bands[:, :, 2]).softmax(1),
        "heading": torch.atan2(bands[:, 0, 3], bands[:, 1, 3]).rad2deg() % 360,
        "glow": bands[:, :2, 4],
    }


DOMAIN = Domain(
    name="toy",
    attributes=ATTRIBUTES,
    attribute_functions={"exact": lambda: read_bands},
    generators={"bands": Bands, "other": lambda: Bands(seed=1)},
)


def untrained_backbone(name, size, **_):
    """Stands in for the perceptual network, so that nothing is downloaded."""
    with seeded(0):
        return build_backbone(name, size, stages=1)
