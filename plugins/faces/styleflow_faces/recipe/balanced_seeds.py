"""Seeds for the flow's data set, with rare faces made common: python -m styleflow_faces.recipe.balanced_seeds seeds.txt

The generator draws few old, bald, bearded, hatted or tilted faces, and most of its old faces are European. A flow
fitted to that makes people European as it ages them. So a first set of faces is read, and a regression guesses
from w the attributes of many more. Rare ones are then chosen more often, as is every age of every group of
look-alikes.
"""

from pathlib import Path

import torch
import typer
from torch import Tensor
from tqdm import tqdm

import styleflow_core
from styleflow_core.plugin import atomic_path
from styleflow_faces.identity import DlibIdentity

POOL = range(5_000_000, 5_200_000)
READ = 1500
TRUNCATION = 0.85
BALANCED = ("age", "yaw", "pitch", "baldness", "beard", "hat", "glasses", "sunglasses", "smile")
GROUPS = 6
MOST_WEIGHT = 12.0


@torch.no_grad()
def choose(output: Path, count: int = 14_000) -> None:
    torch.manual_seed(0)
    model, identity = styleflow_core.load("faces", device="cpu"), DlibIdentity()
    generator, flow = model.parts.generator, model.parts.flow
    w = torch.cat([generator.draw(POOL[at : at + 5000], TRUNCATION) for at in range(0, len(POOL), 5000)])
    readings, looks = [], []
    for codes in tqdm(generator.broadcast(w[:READ]).split(10), "reading"):
        pictures = model.parts.preview(codes)
        readings.append(flow.condition(model.parts.attribute_function(pictures)))
        looks.append(identity(pictures))
    conditions, embeddings = torch.cat(readings), torch.cat(looks)
    guessed = {name: _guess(w, conditions[:, flow.columns[name]])[:, 0] for name in BALANCED}
    # Look-alikes, whatever their age, gender and pose.
    groups = _clusters(_guess(w, embeddings - _guess(conditions, embeddings)))
    weights = [_rarity(_bands(values)) for values in guessed.values()]
    weights.append(_rarity(GROUPS * _bands(guessed["age"]) + groups))
    weight = torch.stack(weights).amax(0).clamp_max(MOST_WEIGHT) ** 2
    with atomic_path(output) as scratch:
        scratch.write_text("\n".join(str(POOL[index]) for index in _shuffled(weight.multinomial(count))))


def _guess(known: Tensor, first: Tensor) -> Tensor:
    """Ridge regression of `first`, which has values for the first rows of `known`, continued to all rows."""
    x = known - known[: len(first)].mean(0)
    gram = x[: len(first)].T @ x[: len(first)]
    ridge = 0.05 * gram.diagonal().mean() * torch.eye(len(gram))
    return x @ torch.linalg.solve(gram + ridge, x[: len(first)].T @ (first - first.mean(0)))


def _bands(values: Tensor) -> Tensor:
    """Five of equal width."""
    low, high = values.quantile(torch.tensor([0.002, 0.998]))
    return (5 * (values - low) / (high - low)).long().clamp(0, 4)


def _rarity(cells: Tensor) -> Tensor:
    counts = cells.bincount().float()
    return (counts.max() / counts[cells]).sqrt()


def _clusters(points: Tensor) -> Tensor:
    centres = points[:GROUPS]
    for _ in range(20):
        nearest = torch.cdist(points, centres).argmin(1)
        centres = torch.stack([points[nearest == group].mean(0) for group in range(GROUPS)])
    return nearest


def _shuffled(indices: Tensor) -> list[int]:
    return indices[torch.randperm(len(indices))].tolist()


if __name__ == "__main__":
    typer.run(choose)
