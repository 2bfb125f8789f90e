"""Two ways to read a latent's attributes: from its render, and more cheaply from its preview."""

from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from styleflow_core.domain.attributes import Reading
from styleflow_core.networks.coding import Coding
from styleflow_core.networks.preview import Preview

Measure = Callable[[Tensor], Mapping[str, Reading]]
"""From one W+ code (rows, width) to the readings of its picture."""


@dataclass(frozen=True)
class ReadingsOf:
    render: Measure
    preview: Measure | None = None
    """None where there is nothing quicker."""

    @classmethod
    def pictures(cls, preview: Preview, read: Callable[[Tensor], Mapping[str, Reading]]) -> "ReadingsOf":
        @torch.no_grad()
        def measure(ws: Tensor, render: bool) -> Mapping[str, Reading]:
            return read(preview.of(ws, render=render))

        return cls(partial(measure, render=True), partial(measure, render=False) if preview.head else None)

    def calibrated(self, ws: Tensor, known: Mapping[str, Reading], codings: Mapping[str, Coding]) -> Measure:
        """The preview's measure, less its error at a code whose render's readings are `known`."""
        preview = self.preview
        if preview is None:
            return self.render
        seen = preview(ws)
        errors = {
            name: coding.step(ws.new_tensor([seen[name]]), ws.new_tensor([known[name]]))
            for name, coding in codings.items()
            if coding.standardised
        }

        def measure(code: Tensor) -> Mapping[str, Reading]:
            readings: ChainMap[str, Reading] = ChainMap({}, preview(code))  # type: ignore[arg-type]
            for name, error in errors.items():
                coding = codings[name]
                readings[name] = coding.decode(
                    coding.advance(coding.encode(ws.new_tensor([readings[name]])), error)
                )[0].tolist()
            return readings

        return measure
