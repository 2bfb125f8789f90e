"""Each photo as a few numbers, from which the generator learns to draw it.

A code is the photo's labels, then what they leave open: whitened principal components of its shape and of its
colours. Those are close to normal noise whatever the labels are, so any labels go with any noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_cars.attributes import AZIMUTH, COLOR, TYPE
from styleflow_cars.recipe.stanford import Car

HARMONICS, SHAPE_WIDTH, TINT_WIDTH = AZIMUTH.harmonics, 40, 14
FORM_WIDTH = 2 * HARMONICS + TYPE.width + SHAPE_WIDTH
LOOK_WIDTH = COLOR.width + TINT_WIDTH


@dataclass(frozen=True)
class Codes:
    azimuth: Tensor
    """(N, 1) radians."""
    type: Tensor
    color: Tensor
    shape: Tensor
    tint: Tensor

    def __getitem__(self, chosen: Tensor | slice) -> Self:
        return type(self)(**{name: part[chosen] for name, part in vars(self).items()})

    def mirrored(self, flip: Tensor) -> Self:
        """Only the azimuth changes: it is the same car."""
        return replace(self, azimuth=torch.where(flip[:, None], torch.pi - self.azimuth, self.azimuth))

    def form(self) -> Tensor:
        """What decides the car's outline. Labels are scaled up to weigh as much as the components."""
        return torch.cat([2 * harmonics(self.azimuth, HARMONICS), 3 * self.type, _fading(self.shape)], 1)

    def look(self) -> Tensor:
        """What decides the colours."""
        return torch.cat([3 * self.color, _fading(self.tint)], 1)


def harmonics(angle: Tensor, count: int) -> Tensor:
    order = torch.arange(1, count + 1)
    return torch.cat([(order * angle).cos(), (order * angle).sin()], 1) / order.repeat(2).sqrt()


def find_codes(
    cars: Sequence[Car], patches: Tensor, outlines: Tensor, masks: Tensor, pictures: Tensor
) -> Codes:
    """`patches` and `outlines` lie over the stretched photos. `masks` and `pictures` are staged, and small."""
    azimuth = torch.tensor([[car.azimuth] for car in cars]).deg2rad()
    types = torch.tensor([[car.type == name for name in TYPE.choices] for car in cars]).float()
    colors = torch.tensor([[car.color == name for name in COLOR.choices] for car in cars]).float()
    by_type = (types[:, :, None] * F.pad(harmonics(azimuth, 2), (0, 1), value=1)[:, None]).flatten(1)
    labels = torch.cat([harmonics(azimuth, HARMONICS), by_type, colors], 1)

    on_car = F.adaptive_avg_pool2d(outlines.float(), (patches.shape[2], patches.shape[3]))
    channels = torch.pca_lowrank(patches[::16].float().movedim(1, -1).flatten(0, 2), 48)[2]
    parts = torch.cat([torch.einsum("nchw,cd->ndhw", p.float(), channels) for p in patches.split(256)])
    parts = F.avg_pool2d((parts - parts.mean((0, 2, 3), keepdim=True)) * on_car, 2, 1)
    shape = torch.cat([_unexplained(parts, labels), 0.6 * _unexplained(masks, labels)], 1)
    shape = _whitened(shape, SHAPE_WIDTH)
    nearby = (20 * ((azimuth - azimuth.T).cos() - 1)).exp()  # some components matter in some views alone
    shape = shape / (nearby @ shape.square() / nearby.sum(1, keepdim=True)).sqrt().clamp_min(1e-6)

    def bands(weights: Tensor, count: int) -> Tensor:
        pool = torch.nn.AdaptiveAvgPool2d((count, 1))
        return (pool(pictures * weights) / (pool(weights) + 0.02)).flatten(1)

    colours = torch.cat([bands(1 - masks, 8), 2 * bands(masks, 4)], 1)
    tint = _whitened(_unexplained(colours, labels), TINT_WIDTH)
    return Codes(azimuth, types, colors, shape.clamp(-3, 3), tint.clamp(-3, 3))


def _unexplained(values: Tensor, labels: Tensor) -> Tensor:
    """What a linear fit to the labels leaves, at unit total variance."""
    values = values.flatten(1) - values.flatten(1).mean(0)
    fit = torch.linalg.solve(labels.T @ labels + 0.1 * torch.eye(labels.shape[1]), labels.T @ values)
    rest = values - labels @ fit
    return rest / rest.var(0).sum().sqrt()


def _whitened(values: Tensor, count: int) -> Tensor:
    components = torch.pca_lowrank(values, min(count + 16, *values.shape), niter=4)[0][:, :count]
    return F.pad(components * len(values) ** 0.5, (0, count - components.shape[1]))


def _fading(components: Tensor) -> Tensor:
    """Later components say less, and get less of the generator's attention."""
    return components * 1.5 * torch.arange(1, components.shape[1] + 1) ** -0.3
