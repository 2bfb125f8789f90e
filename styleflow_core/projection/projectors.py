"""From a framed subject to its code: by a network or a plugin in one pass, or by a search from a good guess."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from styleflow_core.domain.protocols import Projector, Subject
from styleflow_core.errors import warn
from styleflow_core.flow.attribute_flow import AttributeFlow
from styleflow_core.networks.coding import Readings
from styleflow_core.networks.encoder import Encoder, describe
from styleflow_core.networks.resizing import resize
from styleflow_core.projection.attention import compared_size, place_weights
from styleflow_core.projection.optimisation import LatentSearch

Progress = Callable[[float], None]
QUALITY = "balanced"
STEPS = {"fast": (20, 0), QUALITY: (30, 17), "best": (60, 60)}
"""On the preview, and then on the render, whose sharpness and fine colours the preview cannot tell."""


@dataclass(frozen=True, eq=False)
class DirectProjector:
    project: Projector

    def __call__(self, framed: Tensor, subject: Subject, quality: str, progress: Progress) -> Tensor:
        if quality != QUALITY:
            warn(f"The quality {quality!r} has no effect: this model's projector has no such setting.")
        return self.project(framed).detach()[0]


@dataclass(frozen=True, eq=False)
class SearchingProjector:
    search: LatentSearch
    read: Callable[[Tensor], Readings]
    flow: AttributeFlow | None
    encoder: Encoder | None
    steps: Mapping[str, tuple[int, int]]
    """In place of `STEPS`, for the qualities that it names."""

    @torch.no_grad()
    def __call__(self, framed: Tensor, subject: Subject, quality: str, progress: Progress) -> Tensor:
        start = typical = self.search.preview.generator.w_avg[None]
        if self.flow:  # its likeliest w with the photo's attributes
            condition = self.flow.condition(self.read(framed))
            start = typical = self.flow.cnf.from_noise(torch.zeros_like(typical), condition)
        if self.encoder:
            # It sees colours and shapes, and the attribute function sees small things that it misses.
            start = typical.lerp(self.encoder(describe(self.search.perceptual.backbone, framed)), 0.5)
        size = compared_size(subject, self.search.preview.size)
        weight, steps = place_weights(subject, size).to(framed.device), {**STEPS, **self.steps}[quality]
        return self.search(resize(framed, size), start, typical, weight, steps, progress)[0]
