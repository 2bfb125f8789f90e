"""Teach the edge network on masks that are exact, and then spoilt.

Half are made up: a piece of a car's paint, cut to a smooth shape and laid over another piece of its photo. The
others are the real edges of vivid cars.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_cars.edge_network import EdgeNetwork
from styleflow_cars.recipe.regions.disguises import disguised
from styleflow_cars.recipe.regions.training import Example
from styleflow_cars.region_network import PAINT
from styleflow_core.plugin import Schedule, optimise, resize

SIDE, PIECE, STRIDE = 48, 24, 8
BATCH = 24
MISPLACED = 3.0  # pixels


def train_edges(examples: Sequence[Example], output: Path, steps: int) -> None:
    torch.manual_seed(0)
    network, pieces = EdgeNetwork(), [pair for each in examples for pair in _pieces(each)]
    real = [edge for each in examples for edge in _real_edges(each)]

    def loss_at(step: int) -> Tensor:
        made_up = _made_up(torch.stack([pieces[index] for index in torch.randint(len(pieces), (BATCH // 2,))]))
        chosen = torch.stack([real[index] for index in torch.randint(len(real), (BATCH // 2,))])
        batch = torch.cat([made_up, chosen.float()]).rot90(step, (2, 3))
        pictures = batch[:, :3] + 0.025 * torch.rand(BATCH, 1, 1, 1) * torch.randn(BATCH, 1, SIDE, SIDE)
        logits = network(pictures, _spoilt(batch[:, 3:]))
        return F.binary_cross_entropy_with_logits(logits[..., 4:-4, 4:-4], batch[:, 3:, 4:-4, 4:-4])

    job = {"examples": len(examples)}
    optimise(network, loss_at, Schedule(steps, 8e-3, 0.01), output=output, save=network.save, job=job)


def _pieces(example: Example) -> list[Tensor]:
    """Each is some pure paint's three channels, and those of a piece with none."""
    share = F.avg_pool2d(example.shares[:, PAINT].float(), PIECE, STRIDE)[0]
    on, off = (_cut(example.picture, where, PIECE, 6) for where in (share > 0.93, share < 0.07))
    return [torch.cat(pair) for pair in zip(on, off, strict=False)]


def _real_edges(example: Example) -> list[Tensor]:
    if example.paint is None:
        return []
    mask, random = example.shares[:, [PAINT]].float(), np.random.default_rng(int(torch.randint(1 << 30, ())))
    mixed = (F.avg_pool2d(mask, SIDE, STRIDE)[0, 0] - 0.5).abs() < 0.35
    pictures = example.picture, *(disguised(example.picture.float(), example.paint, random) for _ in range(3))
    return [each.half() for picture in pictures for each in _cut(torch.cat([picture, mask], 1), mixed, SIDE, 6)]


def _cut(picture: Tensor, where: Tensor, side: int, most: int) -> list[Tensor]:
    corners = STRIDE * where.nonzero()
    return [picture[0, :, y : y + side, x : x + side] for y, x in corners[torch.randperm(len(corners))[:most]]]


def _made_up(pieces: Tensor) -> Tensor:
    """Pictures, with their masks as a fourth channel."""
    count, (paint, rest) = len(pieces), resize(pieces.float(), (SIDE, SIDE)).split(3, 1)
    first, second = _field(count, 2, 3).split(1, 1)
    bend = torch.where(torch.rand(count, 1, 1, 1) < 0.5, first, first.minimum(second + 0.4))
    bend = bend * torch.randn(count, 1, 1, 1).sign()
    depth = bend / (torch.hypot(*torch.gradient(bend, dim=(2, 3))) + 1e-3)
    mask = (depth * (1.5 + 3 * torch.rand(count, 1, 1, 1))).sigmoid()
    seam = (3 * depth + 16 * torch.rand(count, 1, 1, 1)).sigmoid() * (torch.rand(count, 1, 1, 1) < 0.4)
    rest = rest.lerp(0.3 * rest - 0.7, seam)
    return torch.cat([rest.lerp(paint, mask), mask], 1)


def _spoilt(masks: Tensor) -> Tensor:
    count = len(masks)
    grid = F.affine_grid(torch.eye(2, 3).expand(count, 2, 3), list(masks.shape), align_corners=False)
    way = _field(count, 2, 5) * torch.rand(count, 1, 1, 1) * 2 * MISPLACED / SIDE
    moved = F.grid_sample(masks, grid + way.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)
    slight, heavy = (resize(resize(moved, (side, side)), (SIDE, SIDE)) for side in (22, 7))
    soft = slight.lerp(heavy, torch.rand(count, 1, 1, 1))
    return (soft.logit(0.02) * (0.6 + 0.7 * torch.rand(count, 1, 1, 1)) + 0.7 * _field(count, 1, 4)).sigmoid()


def _field(count: int, channels: int, knots: int) -> Tensor:
    return F.interpolate(torch.randn(count, channels, knots, knots), (SIDE, SIDE), mode="bicubic", align_corners=True)
