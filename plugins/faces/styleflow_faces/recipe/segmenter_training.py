"""Distil the teacher's regions into the segmenter's network."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.plugin import Schedule, batch_at, build_backbone, optimise, quick_precision
from styleflow_faces.recipe.collages import UNKNOWN, Collages
from styleflow_faces.recipe.examples import Example
from styleflow_faces.region_network import BACKBONE, SIDE, RegionNetwork
from styleflow_faces.regions import CLASSES

BATCH = 8


def train(examples: Sequence[Example], output: Path, steps: int) -> dict[str, float]:
    """Gives each region's intersection over union with the teacher's, on every tenth example, held out."""
    collages = Collages([example for index, example in enumerate(examples) if index % 10])
    torch.manual_seed(0)
    network = RegionNetwork()
    network.backbone.load_state_dict(build_backbone(BACKBONE, (SIDE, SIDE), pretrained=True).state_dict())
    body: Any = network.backbone.body
    early = [body.conv_stem, body.bn1, body.blocks[:3]]
    for part in early:  # the largest maps cost the most, and have the least to learn
        part.requires_grad_(False)

    def loss_at(step: int) -> Tensor:
        for part in early:
            part.eval()
        chosen = batch_at(step, len(collages.examples), BATCH).tolist()
        pictures, regions = collages.batch(chosen, np.random.default_rng([step, steps]))
        with quick_precision(pictures.device):
            logits = network(pictures)
        known = regions != UNKNOWN
        logs, regions = logits.permute(0, 2, 3, 1)[known].float().log_softmax(1), regions[known]
        return F.nll_loss(logs, regions) + 1 - _overlaps(logs.exp(), regions).mean()

    groups: list[dict[str, Any]] = [
        {"params": [p for p in body.parameters() if p.requires_grad], "lr": 0.25},
        {"params": [p for name, p in network.named_parameters() if not name.startswith("backbone")]},
    ]
    optimiser = torch.optim.AdamW(groups, lr=1.0, fused=True)
    job = {"examples": len(examples)}
    optimise(
        network,
        loss_at,
        Schedule(steps, 4e-3),
        output=output,
        save=network.save,
        job=job,
        optimisers=[optimiser],
    )
    held_out = Collages(examples[::10])
    pictures, regions = held_out.batch(range(len(held_out.examples)), np.random.default_rng(0))
    with torch.no_grad():
        found = torch.cat([network(part).argmax(1) for part in pictures.split(BATCH)])[regions != UNKNOWN]
    overlaps = _overlaps(F.one_hot(found, len(CLASSES)).float(), regions[regions != UNKNOWN])
    return dict(zip(CLASSES, overlaps.tolist(), strict=True))


def _overlaps(shares: Tensor, regions: Tensor) -> Tensor:
    """Each class's intersection over union, so that small ones count."""
    common = shares.new_zeros(len(CLASSES)).index_add(0, regions, shares.gather(1, regions[:, None])[:, 0])
    return (common + 10) / (shares.sum(0) + regions.bincount(minlength=len(CLASSES)) - common + 10)
