"""Projection against 120 plain W+ steps at full size, on aligned photos. Each takes about a minute on two cores.

    python benchmarks/projection.py PHOTO... [--domain faces] [--quality balanced]

Both are judged on the generator's own full picture at the preview's size, before any detail is carried. Times are
the process's CPU time, with the networks loaded.
"""

import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import typer
from torch import Tensor

import styleflow_core as styleflow
from styleflow_core.networks.resizing import resize
from styleflow_core.photos.framing import cut_out, whole_frame
from styleflow_core.plugin import open_photo
from styleflow_core.projection.perceptual import PIXEL_WEIGHT

PLAIN_STEPS, PLAIN_RATE = 120, 0.02


def feature_distance(first: list[Tensor], second: list[Tensor]) -> Tensor:
    return torch.stack([(a - b).square().sum(1).mean() for a, b in zip(first, second, strict=True)]).mean()


def plain(model: styleflow.Model, target: Tensor) -> Tensor:
    """Adam on every row from the mean w, with NVIDIA's schedule and no prior, on the distances that are reported."""
    generator, perceptual = model.parts.generator, model.parts.perceptual
    ws, wanted = generator.broadcast(generator.w_avg[None]).requires_grad_(), perceptual(target)
    optimiser = torch.optim.Adam([ws])
    for step in range(PLAIN_STEPS):
        optimiser.param_groups[0]["lr"] = PLAIN_RATE * min(1, (step + 1) / 6, 4 * (1 - step / PLAIN_STEPS))
        drawn = resize(generator.synthesize(ws), model.parts.preview.size)
        loss = feature_distance(perceptual(drawn), wanted) + PIXEL_WEIGHT * (drawn - target).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return ws.detach()


def ours(model: styleflow.Model, photo: Path, quality: str) -> Tensor:
    return torch.from_numpy(model.from_photo(photo, aligned=True, quality=quality).latent)


def judged(model: styleflow.Model, target: Tensor, search: Callable[[], Tensor]) -> dict[str, float]:
    start = time.process_time()
    ws = search()
    seconds, perceptual = time.process_time() - start, model.parts.perceptual
    drawn = resize(model.parts.generator.synthesize(ws), model.parts.preview.size).clamp(-1, 1)
    return {
        "seconds": round(seconds, 1),
        "PSNR": round(10 * (4 / (drawn - target).square().mean()).log10().item(), 2),
        "perceptual": round(feature_distance(perceptual(drawn), perceptual(target)).item(), 4),
    }


def main(photos: list[Path], domain: str = "faces", quality: list[str] | None = None) -> None:
    model = styleflow.load(domain, device="cpu")
    ours(model, photos[0], "fast")  # loads the networks
    for path in photos:
        photo = open_photo(path)
        target = resize(
            cut_out(photo, whole_frame(photo), model.parts.generator.size), model.parts.preview.size
        )
        baseline = judged(model, target, partial(plain, model, target))
        print(path.name, "plain", json.dumps(baseline), flush=True)
        for name in quality or ["balanced"]:
            figures = judged(model, target, partial(ours, model, path, name))
            sooner = round(baseline["seconds"] / figures["seconds"], 1)
            print(path.name, name, json.dumps(figures | {"times sooner": sooner}), flush=True)


if __name__ == "__main__":
    typer.run(main)
