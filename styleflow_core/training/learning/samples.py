"""A small training set for an add-on's flow: generated pictures, read by the model and by the new head."""

from collections.abc import Sequence

import torch
from torch import Tensor
from tqdm import tqdm

from styleflow_core.domain.attributes import Attribute
from styleflow_core.flow.attribute_flow import codings_of
from styleflow_core.models.parts import Parts
from styleflow_core.training.dataset import FIRST_SEED, Dataset

TRUNCATION = 0.85
BATCH = 4
USUAL = 0.6  # of the samples. The others are chosen for the new attributes' extremes, which can be rare
CANDIDATES = 60  # codes to choose from, for each that is drawn
RIDGE = 0.2


@torch.no_grad()
def draw_samples(parts: Parts, new: Sequence[Attribute], count: int) -> Dataset:
    generator, usual = parts.generator, round(USUAL * count)
    with tqdm(desc="generated pictures", total=count, delay=2, mininterval=1) as bar:
        first = generator.draw(list(range(FIRST_SEED, FIRST_SEED + usual)), TRUNCATION)
        readings = _read(parts, first, bar)
        z = torch.randn(
            CANDIDATES * (count - usual), generator.z_dim, generator=torch.Generator().manual_seed(0)
        )
        candidates = generator.truncate(generator.map(z.to(parts.device)), TRUNCATION).cpu()
        second = _extremes(candidates, first.cpu(), _ends(new, readings), count - usual).to(parts.device)
        more = _read(parts, second, bar)
    w, readings = (
        torch.cat([first, second]).cpu(),
        {name: torch.cat([readings[name], more[name]]) for name in more},
    )
    order = torch.randperm(len(w), generator=torch.Generator().manual_seed(0))
    order = order[torch.cat(list(readings.values()), 1).isfinite().all(1)[order]]
    return Dataset(w[order], {name: values[order] for name, values in readings.items()}, parts.signature)


def _read(parts: Parts, w: Tensor, bar: tqdm) -> dict[str, Tensor]:
    function, batches = parts.attribute_function, []
    for batch in w.split(BATCH):
        pictures = parts.preview.cheapest(parts.generator.broadcast(batch))
        batches.append(function(pictures) | function.added(pictures))
        bar.update(len(batch))
    return {name: torch.cat([batch[name] for batch in batches]).cpu() for name in batches[0]}


def _ends(attributes: Sequence[Attribute], readings: dict[str, Tensor]) -> Tensor:
    """(N, ends): how near each picture is to each choice, and to both ends of each scale."""
    codes = [coding.encode(readings[name]) for name, coding in codings_of(attributes, raw=False).items()]
    return torch.cat([code if code.shape[1] > 1 else torch.cat([code, -code], 1) for code in codes], 1)


def _extremes(candidates: Tensor, w: Tensor, ends: Tensor, count: int) -> Tensor:
    """The candidates that a linear guess puts nearest to each end."""
    centred = w - w.mean(0)
    spread = centred.T @ centred
    ridge = RIDGE * spread.diagonal().mean() * torch.eye(len(spread))
    guesses = candidates @ torch.linalg.solve(spread + ridge, centred.T @ (ends - ends.mean(0)))
    in_turn = guesses.topk(count, 0).indices.flatten().tolist()
    return candidates[list(dict.fromkeys(in_turn))[:count]]
