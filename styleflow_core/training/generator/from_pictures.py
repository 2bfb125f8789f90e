"""A small StyleGAN2 from pictures alone: it redraws each from its code, and draws new codes convincingly."""

import copy
import shutil
import sys
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from styleflow_core.checkpoints.generators import save_generator
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.backbones import build_backbone
from styleflow_core.networks.generators.stylegan2 import StyleGAN2, StyleGAN2Settings
from styleflow_core.networks.resizing import resize
from styleflow_core.storage.tensors import digest
from styleflow_core.training import workers
from styleflow_core.training.estimates import in_words
from styleflow_core.training.generator.codes import SEEN_AT, fit_mapping, principal_codes
from styleflow_core.training.generator.critic import RESNET, usual_views
from styleflow_core.training.generator.stages import Lesson, Pupil, Stage, step_seconds, train_stage
from styleflow_core.training.loop import seeded

FEWEST = 50
W_DIM, WIDEST, NARROWEST = 48, 160, 24
LEAST_CONSTANT = 4  # pixels on the shorter side of the first block
BATCH, INVENTED = 12, 4
NOISE = 0.12  # on the codes, which fills the gaps between them


def settings_for(size: tuple[int, int]) -> StyleGAN2Settings:
    doublings = (min(size) // LEAST_CONSTANT).bit_length() - 1
    if doublings < 2 or any(side % (1 << doublings) for side in size):
        raise StyleFlowError(
            f"A generator cannot be {size[1]}x{size[0]}. Its sides must halve evenly until the shorter is under 8,"
            " and be at least 16, like 64, 96x64 or 160x128."
        )
    return StyleGAN2Settings(
        channels=tuple(max(8 * round(WIDEST * 0.68**block / 8), NARROWEST) for block in range(doublings + 1)),
        constant_size=(size[0] >> doublings, size[1] >> doublings),
        z_dim=W_DIM,
        w_dim=W_DIM,
        mapping_depth=4,
        mapping_width=192,
        mapping_rate=1,
        normalise_z=False,
    )


def train_generator(pixels: Tensor, output: Path, steps: int, device: torch.device) -> StyleGAN2:
    """`pixels` (N, 3, height, width) are bytes. Unfinished stages lie in a folder beside `output`."""
    if len(pixels) < FEWEST:
        raise StyleFlowError(
            f"There are {len(pixels)} pictures. A generator needs {FEWEST}, and likes thousands."
        )
    height, width = size = pixels.shape[2], pixels.shape[3]
    with seeded(0):
        pupil = Pupil(settings_for(size))
        backbone = build_backbone(RESNET, SEEN_AT, pretrained=True, stages=4).eval().to(device)
        codes = principal_codes(pixels, backbone, W_DIM)
        fit_mapping(pupil.generator.mapping, W_DIM, codes)
    generator = pupil.generator
    generator.w_avg.copy_(generator.estimate_w_avg())
    pupil.to(device)
    views = usual_views(size)
    stages = (
        Stage(max(2 * steps // 5, 1), height // 2, BATCH, 0.12, 0.03, views),
        Stage(max(3 * steps // 5, 1), height, BATCH, 0.2, 0.02, views, anneal=True, averaging=0.03),
    )

    def lesson_for(stage: Stage) -> Lesson:
        chosen = torch.randint(len(pixels), (BATCH,))
        photos = resize(pixels[chosen].to(device) / 127.5 - 1, (stage.height, stage.height * width // height))
        own = generator.broadcast((codes[chosen] + NOISE * torch.randn(BATCH, W_DIM)).to(device))
        return Lesson(photos, torch.cat([own, _invented(generator)]), own.new_zeros(BATCH + INVENTED, 1))

    if workers.rank() == 0:
        seconds = sum(
            each.steps * step_seconds(copy.deepcopy(pupil), lesson_for(each), each) for each in stages
        )
        print(
            f"Training takes {in_words(seconds)} here. If it is stopped, the same command resumes it.",
            file=sys.stderr,
        )
    work = output.with_name(f"{output.name}.{digest(pixels, torch.tensor([steps]))[:8]}.stages")
    files = [work / f"{index}.safetensors" for index in range(len(stages))]
    for stage, file, earlier in zip(stages, files, [None, *files], strict=False):
        trained = train_stage(pupil, partial(lesson_for, stage), stage, file, earlier).generator
    workers.wait_for_all()
    if workers.rank() == 0:
        save_generator(trained, output)
        shutil.rmtree(work)
    return trained


def _invented(generator: StyleGAN2) -> Tensor:
    """New codes as users will draw them: truncated, and with the later rows of another, as an edit leaves them."""
    device = generator.w_avg.device
    w = generator.map(torch.randn(INVENTED, W_DIM).to(device))
    w = generator.w_avg.lerp(w, torch.empty(INVENTED, 1).uniform_(0.7, 1).to(device))
    own = torch.arange(generator.rows)[:, None] < torch.randint(1, 2 * generator.rows, (INVENTED, 1, 1))
    return torch.where(own.to(device), w[:, None], w.roll(1, 0)[:, None])
