"""Bring a generator's colours to a photo's, so that what an edit draws has the photo's cast and saturation.

The map is the linear one that turns one spread of colours into the other with the least movement (Pitié and Kokaram
2007). It needs no pixel to correspond.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from styleflow_core.networks.maps import mean_over

LEAST_SPREAD = 0.05  # on the pictures' scale: a direction in which colours vary less says nothing


@dataclass(frozen=True, eq=False)
class ColourMap:
    matrix: Tensor
    offset: Tensor

    @classmethod
    def between(cls, drawn: Tensor, photo: Tensor, where: Tensor) -> Self:
        """All three have one size."""
        (drawn_mean, source), (photo_mean, target) = _moments(drawn, where), _moments(photo, where)
        # A photo with one hue all over, such as a black-and-white one, must not gain another.
        second_hue = torch.linalg.eigvalsh(_moments(photo, torch.ones_like(where))[1])[1]
        root = _root(source + LEAST_SPREAD**2 * torch.eye(3))
        target = target + (30 * second_hue).clamp(0, LEAST_SPREAD**2) * torch.eye(3)
        matrix = root.inverse() @ _root(root @ target @ root) @ root.inverse()
        return cls(matrix, photo_mean - matrix @ drawn_mean)

    def __call__(self, picture: Tensor) -> Tensor:
        return torch.einsum("ij,njhw->nihw", self.matrix, picture) + self.offset[:, None, None]


def _moments(picture: Tensor, where: Tensor) -> tuple[Tensor, Tensor]:
    mean = mean_over(picture, where)
    centred = (picture - mean)[0].flatten(1)
    return mean.flatten(), (centred * where.flatten()) @ centred.T / where.sum().clamp_min(1e-6)


def _root(matrix: Tensor) -> Tensor:
    values, axes = torch.linalg.eigh(matrix)
    return axes * values.clamp_min(0).sqrt() @ axes.T
