"""How near the generated cars are to the held-out photos, staged as for training: FID, KID and coverage.

    python benchmarks/car_pictures.py WORK

WORK is the folder of `python -m styleflow_cars.recipe`. Training photos give the best score that can be had.
"""

from pathlib import Path

import torch
import typer
from styleflow_cars.layout import HEIGHT, WIDTH
from styleflow_cars.recipe.preparation import Staged
from torch import Tensor

import styleflow_core as styleflow
from styleflow_core.evaluation.intervals import frechet_distance
from styleflow_core.plugin import build_backbone

NETWORK = "resnet50.a1_in1k"  # no part of training saw it


def kernel_distance(first: Tensor, second: Tensor) -> float:
    """The unbiased estimate of Bińkowski et al. (2018), with their cubic kernel."""

    def kernel(a: Tensor, b: Tensor) -> Tensor:
        return (a.double() @ b.double().T / a.shape[1] + 1) ** 3

    within = sum(kernel(x, x).fill_diagonal_(0).sum() / (len(x) * (len(x) - 1)) for x in (first, second))
    return (within - 2 * kernel(first, second).mean()).item()


def coverage(real: Tensor, drawn: Tensor, neighbours: int = 5) -> float:
    """The share of real pictures with a drawn one nearer than their fifth real neighbour (Naeem et al. 2020)."""
    radii = torch.cdist(real, real).kthvalue(neighbours + 1).values
    return (torch.cdist(real, drawn).amin(1) < radii).float().mean().item()


@torch.no_grad()
def main(work: Path, first_seed: int = 5000, generator: Path | None = None, truncation: float = 0.7) -> None:
    cars = styleflow.load("cars", generator=generator).parts
    network = build_backbone(NETWORK, (HEIGHT, WIDTH), pretrained=True).eval().to(cars.device)

    def features(pictures: Tensor) -> Tensor:
        return torch.cat(
            [network(part.clamp(-1, 1))[-1].mean((2, 3)) for part in pictures.to(cars.device).split(8)]
        ).cpu()

    staged = Staged.load(work / "staged.safetensors")
    count = int(staged.held_out.sum())
    flip = (torch.arange(count) % 2 == 1)[:, None, None, None]  # staged photos all face left
    unseen, seen = (
        staged.pixels[chosen][:count] / 127.5 - 1 for chosen in (staged.held_out, ~staged.held_out)
    )
    codes = cars.generator.broadcast(
        cars.generator.draw(list(range(first_seed, first_seed + count)), truncation)
    )
    candidates = {
        "generated": torch.cat([cars.generator.synthesize(ws) for ws in codes.split(8)]),
        "training photos": seen.flip(3).where(flip, seen),
    }
    reference = features(unseen.flip(3).where(flip, unseen))
    for name, pictures in candidates.items():
        found = features(pictures)
        scores = f"FID {frechet_distance(reference, found):.1f}, KID {kernel_distance(reference, found):.4f}"
        print(f"{count} {name}: {scores}, coverage {coverage(reference, found):.0%}")


if __name__ == "__main__":
    typer.run(main)
