"""A model under test, and each thing that can be seen in one of its pictures, worked out at most once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import torch
from torch import Tensor

from styleflow_core.domain.attributes import Attribute, Reading
from styleflow_core.domain.protocols import IdentityMetric
from styleflow_core.editing.editor import Editor, State
from styleflow_core.editing.readings import ReadingsOf
from styleflow_core.networks.generators.generator import Generator
from styleflow_core.networks.resizing import resize

Read = Callable[[Tensor], Mapping[str, Reading]]
"""From one picture (1, 3, height, width) to its readings."""
TRUNCATION = 0.7
FEATURE_SIDE = 128


@dataclass(frozen=True, eq=False)
class Bench:
    editor: Editor
    generator: Generator
    draw: Callable[[Tensor], Tensor]
    """From one W+ code (rows, width) to the picture that is scored."""
    read: Read
    """Steers the edits."""
    judge: Read
    """Scores them."""
    perceptual: Callable[[Tensor], list[Tensor]]
    identity: IdentityMetric | None
    preview: Callable[[Tensor], Tensor] | None = None
    """Cheaper than `draw`, for the default method to search with."""

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        return self.editor.flow.attributes

    @cached_property
    def view(self) -> Callable[[Tensor], "View"]:
        # Tensors hash by identity. An edit's result is one of the codes that it has just looked at.
        return lru_cache(maxsize=16)(lambda ws: View(self, ws))

    @property
    def readings_of(self) -> ReadingsOf:
        preview = self.preview
        return ReadingsOf(
            lambda ws: self.view(ws).readings, (lambda ws: self.read(preview(ws))) if preview else None
        )

    def of_seed(self, seed: int) -> "View":
        return self.view(self.generator.broadcast(self.generator.draw([seed], TRUNCATION))[0])


@dataclass(frozen=True, eq=False)
class View:
    bench: Bench
    ws: Tensor

    @cached_property
    def picture(self) -> Tensor:
        return self.bench.draw(self.ws).clamp(-1, 1)

    @cached_property
    def readings(self) -> Mapping[str, Reading]:
        return self.bench.read(self.picture)

    @cached_property
    def judged(self) -> Mapping[str, Reading]:
        return self.bench.judge(self.picture)

    @property
    def state(self) -> State:
        return State(self.ws, self.readings, self.readings)

    @cached_property
    def embedding(self) -> Tensor:
        """The domain's identity. Without one, feature maps, so that distances are perceptual ones."""
        if self.bench.identity:
            return self.bench.identity(self.picture)[0]
        return torch.cat([x.flatten() / (x[0, 0].numel() * len(self._maps)) ** 0.5 for x in self._maps])

    @property
    def features(self) -> Tensor:
        """For FID: the last map, averaged, at a root mean square of about one."""
        last = self._maps[-1][0]
        return last.mean((1, 2)) * len(last) ** 0.5

    def distance(self, other: "View") -> float:
        return (self.embedding - other.embedding).norm().item()

    @cached_property
    def _maps(self) -> list[Tensor]:
        height, width = self.picture.shape[2:]
        factor = max(min(height, width) // FEATURE_SIDE, 1)
        return self.bench.perceptual(resize(self.picture, (height // factor, width // factor)))
