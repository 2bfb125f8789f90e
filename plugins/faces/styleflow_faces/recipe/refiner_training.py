"""Distil the fine teacher's regions into the refiner. Patches are learnt on whole pictures, and edges on small cuts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.plugin import Schedule, batch_at, optimise
from styleflow_faces.refiner import DOUBT, GRID, PIXELS, Refiner, evidence_of
from styleflow_faces.regions import CLASSES

HAIR = CLASSES.index("hair")
BATCH, CUTS, CUT = 5, 3, 5  # pictures, cuts from each, and patches along a cut
INTEREST = torch.tensor([2.5 if name in ("hair", "eyes", "lips", "mouth") else 1 for name in CLASSES]).view(
    -1, 1, 1
)
BLIND = 0.25  # the share of pictures that come without DINOv2's features, as drawings do
STRANDS = 6  # the weight of the error in the gradient of the hair's matte
RIM = 4  # pixels of a cut that see too little to be scored


@dataclass(frozen=True, eq=False)
class _CloseUp:
    tensors: Mapping[str, Tensor]

    def maps(self, top: int = 0, left: int = 0, side: int = GRID) -> tuple[Tensor, Tensor, Tensor]:
        """Over these patches: colours in 0…1 with their evidence, rough shares, and wanted ones (0 off the photo)."""

        tensors = {**self.tensors, "evidence": self._evidence}

        def part(name: str, step: int = PIXELS) -> Tensor:
            return tensors[name][..., top * step :, left * step :][..., : side * step, : side * step]

        hair = part("hair") / 255
        wanted = torch.zeros(len(CLASSES), *hair.shape).scatter_(
            0, part("numbers")[None].long(), 1 - hair[None]
        )
        wanted[HAIR] = hair
        pixels = torch.cat([part("pixels") / 255, part("evidence")])
        return pixels, part("rough", PIXELS // 2) / 255, wanted * part("known")

    @cached_property
    def patches(self) -> tuple[Tensor, Tensor]:
        """Their rough shares and their wanted ones."""
        rough, wanted = (F.adaptive_avg_pool2d(shares, GRID) for shares in self.maps()[1:])
        return rough, wanted

    @cached_property
    def _evidence(self) -> Tensor:
        return evidence_of(self.tensors["pixels"][None] / 127.5 - 1, self.tensors["rough"][None] / 255)[
            0
        ].half()

    def random_cut(self) -> tuple[int, int]:
        """Mostly where regions meet, or where the rough answer is wrong."""
        rough, wanted = self.patches
        interest = (wanted * (1 - wanted) + (rough - wanted).abs()) * wanted.sum(0).round()
        middle = int(((interest * INTEREST).sum(0) + 0.01).flatten().multinomial(1))
        top, left = (torch.tensor(divmod(middle, GRID)) - torch.randint(1, CUT - 1, (2,))).clamp(
            0, GRID - CUT
        )
        return int(top), int(left)


def train(close_ups: Sequence[Mapping[str, Tensor]], output: Path, steps: int) -> None:
    examples = [_CloseUp(each) for each in close_ups]
    torch.manual_seed(0)
    network = Refiner()
    for last in (network.out, network.named):  # it starts from the rough answer
        torch.nn.init.zeros_(last.weight)

    def loss_at(step: int) -> Tensor:
        chosen = [examples[index] for index in batch_at(step, len(examples), BATCH)]
        features = torch.stack([each.tensors["features"] for each in chosen]).float()
        features *= torch.rand(len(chosen), 1, 1, 1) > BLIND
        rough, wanted = map(torch.stack, zip(*(each.patches for each in chosen), strict=True))

        def mirrored(x: Tensor) -> Tensor:
            return x.flip(3) if step % 2 else x

        rough = _shaken(rough)
        meanings = mirrored(network.read_patches(mirrored(features), mirrored(rough)))
        named = _cross_entropy(network.named(meanings) + (rough + DOUBT).log(), wanted)
        cuts = [
            (meaning[:, top : top + CUT, left : left + CUT], *each.maps(top, left, CUT))
            for each, meaning in zip(chosen, meanings, strict=True)
            for top, left in (each.random_cut() for _ in range(CUTS))
        ]
        meanings, pixels, rough, wanted = (mirrored(torch.stack(x)) for x in zip(*cuts, strict=True))
        pixels = torch.cat([_retouched(pixels[:, :3]), pixels[:, 3:]], 1)
        logits = network.outline(meanings, pixels, _shaken(rough))
        logits, wanted = (x[..., RIM:-RIM, RIM:-RIM].contiguous() for x in (logits, wanted))
        error = logits.softmax(1)[:, HAIR] * wanted.sum(1) - wanted[:, HAIR]
        strands = sum(error.diff(dim=axis).abs().mean() for axis in (1, 2))
        return named + _cross_entropy(logits, wanted) + error.abs().mean() + STRANDS * strands

    schedule = Schedule(steps, 4e-3, 0.05)
    optimise(network, loss_at, schedule, output=output, save=network.save, job={})


def _cross_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    return -(wanted * logits.log_softmax(1)).sum() / wanted.sum().clamp_min(1)


def _shaken(rough: Tensor) -> Tensor:
    """The region network has seen these portraits, and errs more on others."""
    blobs = F.interpolate(torch.randn(*rough.shape[:2], 5, 5), rough.shape[2:], mode="bilinear")
    shaken = rough * (torch.rand(len(rough), 1, 1, 1) * 1.5 * blobs).exp()
    return shaken / shaken.sum(1, keepdim=True).clamp_min(1e-6)


def _retouched(pictures: Tensor) -> Tensor:
    """From 0…1 to −1…1."""

    def factor(deviation: float, channels: int = 1) -> Tensor:
        return (deviation * torch.randn(len(pictures), channels, 1, 1)).exp()

    coloured = pictures.mean(1, keepdim=True).lerp(pictures, factor(0.3))
    return 2 * (coloured * factor(0.15) * factor(0.05, 3)).clamp(0, 1) ** factor(0.2) - 1
