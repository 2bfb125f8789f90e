"""Fit a matte without labels.

Over pictures of one kind of thing, the first principal component of DINOv2's patch features parts the thing
from its surroundings (Oquab et al. 2023). That gives coarse masks, and the generator's features sharpen them.
"""

from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from styleflow_core.flow.normalisation import principal_axes
from styleflow_core.networks.backbones import build_backbone
from styleflow_core.networks.generators.generator import StagedGenerator
from styleflow_core.networks.matte import Matte, reduced
from styleflow_core.networks.preview import Preview
from styleflow_core.networks.resizing import resize
from styleflow_core.networks.signatures import signature_of
from styleflow_core.training.loop import Schedule, batch_at, optimise, seeded
from styleflow_core.training.preview import random_codes

TEACHER, PATCH = "vit_small_patch14_dinov2.lvd142m", 14
PATCHES = 16  # along the shorter side
EPOCHS, BATCH = 16, 8


def train_matte(generator: StagedGenerator, preview: Preview, output: Path, pictures: int) -> None:
    device = generator.w_avg.device
    with seeded(0), torch.no_grad():
        height, width = (PATCH * round(PATCHES * side / min(generator.size)) for side in generator.size)
        teacher = (
            build_backbone(TEACHER, (height + 2 * PATCH, width + 2 * PATCH), pretrained=True)
            .to(device)
            .eval()
        )
        features, patches = [], []
        for ws in tqdm(random_codes(generator, pictures).split(4), "masks"):
            features.append(reduced(generator.features(ws)).half())
            # The outermost patches are unreliable, so they go to a border.
            bordered = F.pad(resize(preview(ws).clamp(-1, 1), (height, width)), [PATCH] * 4, "replicate")
            patches.append(teacher(bordered)[-1][:, :, 1:-1, 1:-1])
        bank, masks = torch.cat(features), coarse_masks(torch.cat(patches))
        matte = Matte(bank.shape[1]).to(device)

    def loss_at(step: int) -> Tensor:
        chosen = batch_at(step, pictures, BATCH)
        fine = matte(bank[chosen].float())
        indecision = (fine * (1 - fine)).mean()
        return (
            F.binary_cross_entropy(resize(fine, (masks.shape[2], masks.shape[3])), masks[chosen])
            + 0.3 * indecision
        )

    signature = signature_of(generator)
    schedule = Schedule(max(EPOCHS * pictures // BATCH, 1), 5e-3, 0.05)
    optimise(
        matte,
        loss_at,
        schedule,
        output=output,
        save=partial(matte.save, signature=signature),
        job=signature.model_dump(),
    )


def coarse_masks(patches: Tensor) -> Tensor:
    """(N, channels, h, w) to (N, 1, h, w) in 0…1. The subject is whichever side holds the pictures' middles."""
    tokens = F.layer_norm(patches.permute(0, 2, 3, 1), [patches.shape[1]])
    tokens = tokens - tokens.mean((0, 1, 2))
    scores = tokens @ principal_axes(tokens.flatten(0, 2))[0][:, 0]
    scores = scores / scores[:, scores.shape[1] // 2, scores.shape[2] // 2].mean()
    inside, outside = scores[scores > 0].median(), scores[scores <= 0].median()
    # A patch that only touches the subject already scores well above the background.
    return (((scores - outside) / (inside - outside) - 0.3) / 0.55).clamp(0, 1)[:, None]
