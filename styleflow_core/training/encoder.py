"""Fit an encoder to a generator, from the generator's own pictures and the codes that drew them."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from styleflow_core.domain.signature import Signature
from styleflow_core.networks.encoder import SIZE, Encoder, EncoderSettings, describe
from styleflow_core.networks.precision import HalfPrecision, quick_precision
from styleflow_core.networks.preview import Preview
from styleflow_core.networks.resizing import resize
from styleflow_core.networks.signatures import signature_of
from styleflow_core.projection.latent_prior import LatentPrior
from styleflow_core.projection.perceptual import Perceptual
from styleflow_core.storage.tensors import load_tensors, save_tensors
from styleflow_core.training import workers
from styleflow_core.training.augmentation import augment
from styleflow_core.training.dataset import FIRST_SEED
from styleflow_core.training.encoder_curvature import curvature_of, probe
from styleflow_core.training.loop import Schedule, batch_at, optimise, seeded

KIND = "encoder's training shard"
TRUNCATION = 0.9
EPOCHS, BATCH = 10, 64
HELD_OUT, SHARD = 200, 50
PREVIEW_PROBES, RENDER_PROBES = 500, 200


def train_encoder(preview: Preview, perceptual: Perceptual, output: Path, pictures: int) -> float:
    """Gives the share of w's visible variance that it explains, on further pictures that it was not trained on."""
    generator, halved, signature = preview.generator, HalfPrecision(preview), signature_of(preview.generator)
    device, shards = generator.w_avg.device, _Shards(output.with_name(output.name + ".shards"), signature)
    with torch.no_grad():
        w = generator.draw(
            [FIRST_SEED + i for i in range(max(pictures + HELD_OUT, PREVIEW_PROBES))], TRUNCATION
        )
        codes, prior = generator.broadcast(w), LatentPrior.of(generator)
        bank = shards.of("pictures", partial(_features, halved, perceptual), codes[: pictures + HELD_OUT])
        probes = (
            shards.of(name, partial(probe, halved, perceptual, render=name == "renders"), codes[:count])
            for name, count in (("previews", PREVIEW_PROBES), ("renders", RENDER_PROBES))
        )
        curvature = torch.stack([curvature_of(some.to(device), prior) for some in probes])
    with seeded(0):
        settings = EncoderSettings(channels=bank.shape[3], curvature=curvature.shape)
        encoder = Encoder(settings, signature).to(device)
    encoder.curvature.copy_(curvature)
    encoder.centre.copy_(w.mean(0))
    encoder.scale.copy_(w.var(0).mean().sqrt())
    # Errors count by how much they show, but softened, or a few directions would have all the attention.
    visible = curvature[0, 0].T / (w @ curvature[0, 0].T).std(0).clamp_min(1e-6).sqrt()
    variance = (w @ visible).var(0).mean()

    def unexplained(chosen: Tensor) -> Tensor:
        with quick_precision(device):
            guess = encoder(bank[chosen].to(device).float().permute(0, 3, 1, 2))
        return ((guess - w[chosen]) @ visible).square().mean() / variance

    optimise(
        encoder,
        lambda step: unexplained(batch_at(step, pictures, BATCH)),
        Schedule(max(EPOCHS * pictures // BATCH, 20), 1e-3, 0.3),
        output=output,
        save=encoder.save,
        job={"generator": signature.model_dump(), "pictures": pictures},
    )
    if workers.rank() == 0:
        shutil.rmtree(shards.folder)
    with torch.no_grad():
        return 1 - unexplained(torch.arange(pictures, len(bank))).item()


@dataclass(frozen=True)
class _Shards:
    """Drawing takes most of the time, so its results are kept for a run that resumes."""

    folder: Path
    signature: Signature

    def of(self, name: str, work: Callable[[Tensor], Tensor], codes: Tensor) -> Tensor:
        parts = enumerate(tqdm(codes.split(SHARD), name, delay=2))
        return torch.cat([self._one(f"{name}-{i}-{len(part)}", partial(work, part), i) for i, part in parts])

    def _one(self, name: str, work: Callable[[], Tensor], seed: int) -> Tensor:
        path = self.folder / f"{name}.safetensors"
        if path.exists():
            tensors, details = load_tensors(path, KIND)
            if Signature(**details["signature"]).same_generator(self.signature):
                return tensors["values"].half() if details["half"] else tensors["values"]
        with seeded(seed):
            values = work().cpu()
        details = {"signature": self.signature.model_dump(), "half": values.dtype == torch.half}
        save_tensors(path, KIND, {"values": values}, details)
        return values


def _features(halved: HalfPrecision, perceptual: Perceptual, codes: Tensor) -> Tensor:
    """(N, GRID, GRID, channels), in 16 bits."""
    drawn = _spoilt(torch.cat([resize(halved.draw(ws, render=False), SIZE) for ws in codes.split(10)]))
    with quick_precision(codes.device):
        features = torch.cat([describe(perceptual.backbone, batch) for batch in drawn.split(10)])
    return features.permute(0, 2, 3, 1).half().contiguous()


def _spoilt(pictures: Tensor) -> Tensor:
    """Photos have other grain than generated pictures, and things around the subject that no code draws."""
    down, across = (torch.linspace(-1, 1, side, device=pictures.device) for side in SIZE)
    blobs = resize(torch.randn(len(pictures), 1, 5, 5).to(pictures.device), SIZE)
    clutter = (4 * (blobs + down[:, None] ** 2 + across**2 - 1.8)).clamp(0, 1)
    others = pictures.roll((1, SIZE[0] // 2, SIZE[1] // 2), (0, 2, 3))
    return augment(pictures.lerp(others, clutter), jitter=0.004)
