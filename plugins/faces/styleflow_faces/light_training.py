"""Distil DPR into the light network: `python -m styleflow_faces.light_training FOLDER OUTPUT [--dpr FILE]`.

Nine numbers a picture are too few to learn from, so the network also learns each place's share in them.
"""

import json
from pathlib import Path

import torch
import typer
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from styleflow_core.plugin import Schedule, batch_at, fetch, optimise, read_labelled_pictures, score
from styleflow_faces.attributes import ATTRIBUTES
from styleflow_faces.dpr import DPRLighting
from styleflow_faces.light_network import MAP_SIDE, SIDE, LightNetwork
from styleflow_faces.sources import DPR

BATCH = 16


def train(
    folder: Path, output: Path, dpr: Path | None = None, epochs: float = 12, start: Path | None = None
) -> None:
    data, held_out = read_labelled_pictures(folder, ATTRIBUTES, (SIDE, SIDE)).split()
    teacher = DPRLighting(dpr or fetch(DPR))
    pixels = torch.cat([data.pixels, data.pixels.flip(3)])  # to DPR, a mirror image is a new picture
    maps = _feature_maps(teacher, pixels)
    labels = teacher.coefficients(maps)
    torch.manual_seed(0)
    network = LightNetwork.load(start).requires_grad_() if start else LightNetwork()
    network.centre, network.spread = labels.mean(0), labels.std(0)
    labels = (labels - network.centre) / network.spread
    shares = _shares(maps, labels)
    scale = shares.std()

    def loss_at(step: int) -> Tensor:
        chosen = batch_at(step, len(pixels), BATCH)
        light, local = network.standardised(pixels[chosen] / 127.5 - 1)
        error = (local - shares[chosen]) / scale
        by_place = error.square().mean() + 2 * F.avg_pool2d(error, 4).square().mean()
        return by_place + 0.4 * (light - labels[chosen]).square().mean()

    schedule = Schedule(max(round(epochs * len(pixels) / BATCH), 1), 4e-3, weight_decay=0.03)
    optimise(network, loss_at, schedule, output=output, save=network.save, job={"pictures": len(pixels)})
    print(json.dumps(score(network, held_out, ATTRIBUTES, torch.device("cpu"))))


def _feature_maps(dpr: DPRLighting, pixels: Tensor) -> Tensor:
    maps = torch.empty(len(pixels), dpr.first.shape[1], MAP_SIDE, MAP_SIDE)
    for index, picture in enumerate(tqdm(pixels, "DPR")):
        maps[index] = F.adaptive_avg_pool2d(dpr.features(dpr.prepare(picture[None] / 127.5 - 1))[0], MAP_SIDE)
    return maps


def _shares(maps: Tensor, labels: Tensor) -> Tensor:
    """DPR's last layers are nearly linear, so their linear fit can be applied before the mean."""
    means = maps.mean((2, 3))
    centred = means - means.mean(0)
    slopes = torch.linalg.solve(centred.T @ centred + 1e-4 * torch.eye(means.shape[1]), centred.T @ labels)
    return torch.einsum("nchw,ck->nkhw", maps - means.mean(0)[:, None, None], slopes)


if __name__ == "__main__":
    typer.run(train)
