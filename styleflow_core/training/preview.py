"""Fit a preview head to a generator.

The head must learn how the late rows colour a picture, which takes many codes and few pixels of each. So
early features are computed once, and each step finishes small windows of them under fresh late rows.
"""

import math
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from styleflow_core.networks.generators.generator import Generator, StagedGenerator
from styleflow_core.networks.preview import HeadSettings, Preview, PreviewHead
from styleflow_core.networks.resizing import resize
from styleflow_core.networks.signatures import signature_of
from styleflow_core.training.loop import Schedule, optimise, seeded

WINDOW = 20
BORDER = 2  # of a window, in features: there `finish` sees padding
BANK_BYTES = 1 << 30
BATCH = 12


def random_codes(generator: Generator, count: int) -> Tensor:
    """W+ codes as edits and projection leave them: from one w for all rows to a different w in each."""
    device = generator.w_avg.device
    w = generator.map(torch.randn(2 * count, generator.z_dim).to(device)) - generator.w_avg
    base, pool = w[:count, None], w[count:]
    others = pool[torch.randint(count, (count, generator.rows))]
    mixing = torch.rand(count, 1, 1).to(device).square() * torch.pi / 2
    truncation = 0.5 + 0.6 * torch.rand(count, 1, 1).to(device)
    return generator.w_avg + truncation * (mixing.cos() * base + mixing.sin() * others)


def train_preview(generator: StagedGenerator, output: Path, steps: int) -> Preview:
    late_rows, device = list(generator.late_rows), generator.w_avg.device
    with seeded(0), torch.no_grad():
        example = generator.features(random_codes(generator, 1))
        _, channels, height, width = example.shape
        # The bank is in half precision, which an unclamped generator's features can overflow.
        unit = 2.0 ** max(math.frexp(example.abs().max().item())[1] - 8, 0)
        codes = random_codes(generator, max(min(BANK_BYTES // (2 * channels * height * width), steps), 8))
        bank = torch.empty(len(codes), height, width, channels, dtype=torch.float16).permute(0, 3, 1, 2)
        for index, ws in enumerate(tqdm(codes, "features", delay=2)):
            bank[index] = generator.features(ws[None])[0] / unit
        enlarge = max(Preview(generator).size[0] // height, 1)
        late = codes[:, late_rows].flatten(1)
        head = PreviewHead(HeadSettings(channels=channels, late_width=late.shape[1], enlarge=enlarge)).to(
            device
        )
        head.feature_scale.copy_(2 * unit * bank[:16].float().square().mean((0, 2, 3)).sqrt().clamp_min(1e-6))
        head.late_centre.copy_(generator.w_avg.repeat(len(late_rows)))
        head.late_scale.copy_((late - head.late_centre).norm(dim=1).mean() / 2)
    windowed = generator.finish_is_local and min(height, width) > WINDOW
    tall, wide, border = (WINDOW, WINDOW, BORDER * enlarge) if windowed else (height, width, 0)
    batch = BATCH if windowed else 2

    def loss_at(step: int) -> Tensor:
        with torch.no_grad():
            chosen, tops, lefts = (
                torch.randint(n, (batch,)) for n in (len(bank), height - tall + 1, width - wide + 1)
            )
            windows = [
                bank[i, :, y : y + tall, x : x + wide] for i, y, x in zip(chosen, tops, lefts, strict=True)
            ]
            features = unit * torch.stack(windows).to(
                device, torch.float32, memory_format=torch.channels_last
            )
            ws = random_codes(generator, 32)[:batch]
            wanted = resize(generator.finish(features, ws), (tall * enlarge, wide * enlarge))
        error = F.pad(head(features, ws[:, late_rows]) - wanted, [-border] * 4)
        return error.abs().mean()

    preview = Preview(generator, head)
    job = {"generator": signature_of(generator).model_dump()}
    optimise(head, loss_at, Schedule(steps, 4e-3), output=output, save=preview.save, job=job)
    head.requires_grad_(False)
    return preview


@torch.no_grad()
def preview_psnr(preview: Preview, count: int = 16) -> float:
    """Against the reduced full picture, in dB, on W+ codes that training did not draw."""
    with seeded(2**31):
        codes = random_codes(preview.generator, count)
    error = preview(codes).clamp(-1, 1) - Preview(preview.generator)(codes).clamp(-1, 1)
    return (10 * (4 / error.square().mean((1, 2, 3))).log10()).mean().item()
