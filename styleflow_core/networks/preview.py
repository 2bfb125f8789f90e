"""A cheap, small picture that agrees with the generator's own: for labelling, checking edits and projection."""

from functools import lru_cache
from pathlib import Path
from typing import Self, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.domain.frozen import Frozen
from styleflow_core.domain.signature import Signature
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.convolutions import Depthwise
from styleflow_core.networks.generators.generator import Generator, StagedGenerator
from styleflow_core.networks.resizing import reduced_size, resize
from styleflow_core.networks.signatures import signature_of
from styleflow_core.storage.tensors import load_tensors, save_tensors

KIND = "preview"
SIDE = 256
STYLE_GAIN = 0.15  # styles touch every pixel at once, so they must learn more slowly than the layers


class HeadSettings(Frozen):
    channels: int
    late_width: int
    """The length of all the late rows, end to end."""
    enlarge: int
    hidden: tuple[int, int] = (64, 32)


class PreviewHead(nn.Module):
    """Stands in for `StagedGenerator.finish`: three light layers, modulated by the late rows."""

    feature_scale: Tensor
    late_centre: Tensor
    late_scale: Tensor

    def __init__(self, settings: HeadSettings) -> None:
        super().__init__()
        self.settings = settings
        wide, narrow = settings.hidden
        outputs = 3 * settings.enlarge**2
        self.sizes = [wide, wide, narrow, narrow, 3]
        self.styles = nn.Sequential(
            nn.Linear(settings.late_width, 192), nn.SiLU(), nn.Linear(192, sum(self.sizes))
        )
        self.first, self.second = nn.Linear(settings.channels, wide), nn.Linear(wide, narrow)
        self.spatial = Depthwise(wide, 3, bias=True)
        self.out = nn.Linear(narrow, outputs)
        nn.init.dirac_(self.spatial.weight, wide)
        self.register_buffer("feature_scale", torch.ones(settings.channels))
        self.register_buffer("late_centre", torch.zeros(settings.late_width))
        self.register_buffer("late_scale", torch.ones(()))

    def forward(self, features: Tensor, late: Tensor) -> Tensor:
        styles = STYLE_GAIN * self.styles((late.flatten(1) - self.late_centre) / self.late_scale)
        gain1, shift1, gain2, shift2, tint = styles[:, None, None].split(self.sizes, -1)
        x = F.linear(features.permute(0, 2, 3, 1), self.first.weight / self.feature_scale, self.first.bias)
        x = F.leaky_relu(torch.addcmul(shift1, x, 1 + gain1), 0.2)
        x = self.second(self.spatial(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1))
        x = self.out(F.leaky_relu(torch.addcmul(shift2, x, 1 + gain2), 0.2))
        return F.pixel_shuffle(x.permute(0, 3, 1, 2), self.settings.enlarge) + tint.permute(0, 3, 1, 2)


class Preview:
    """W+ to small pictures. Without a fitted head these are the full pictures, reduced."""

    def __init__(self, generator: Generator, head: PreviewHead | None = None) -> None:
        self.generator, self.head = generator, head
        self.size = reduced_size(generator.size, SIDE)
        # What an edit last measured is what gets shown next. Tensors hash by identity, and codes never change.
        self.features = lru_cache(maxsize=1)(lambda ws: cast(StagedGenerator, generator).features(ws[None]))
        self.render = lru_cache(maxsize=1)(self._render)
        self._cached = lru_cache(maxsize=1)(lambda ws: self._from_features(self.features(ws), ws[None]))

    def __call__(self, ws: Tensor) -> Tensor:
        # On a CPU, one picture's features fit the cache and a batch's do not.
        return torch.cat([self._draw(part) for part in ws.split(1 if ws.is_cpu else 16)])

    def of(self, ws: Tensor, *, render: bool) -> Tensor:
        """One code's picture (1, 3, h, w) at the preview's size; if `render`, reduced from the render."""
        return resize(self.render(ws), self.size) if render or self.head is None else self._cached(ws)

    @property
    def needs_head(self) -> bool:
        """Whether fitting one would make it cheaper."""
        can_have_one = isinstance(self.generator, StagedGenerator) and self.size != self.generator.size
        return can_have_one and self.head is None

    def cheapest(self, ws: Tensor) -> Tensor:
        """The cheapest picture there is. It is the preview itself unless that `needs_head`."""
        return (
            resize(self.generator.early_output(ws, self.size[0]), self.size) if self.needs_head else self(ws)
        )

    def _draw(self, ws: Tensor) -> Tensor:
        if self.head is None or not isinstance(self.generator, StagedGenerator):
            return resize(self.generator.synthesize(ws), self.size)
        return self._from_features(self.generator.features(ws), ws)

    def _from_features(self, features: Tensor, ws: Tensor) -> Tensor:
        assert self.head and isinstance(self.generator, StagedGenerator)
        return resize(self.head(features, ws[:, list(self.generator.late_rows)]), self.size)

    def _render(self, ws: Tensor) -> Tensor:
        generator = self.generator
        if (
            isinstance(generator, StagedGenerator)
            and type(generator).synthesize is StagedGenerator.synthesize
        ):
            return generator.finish(self.features(ws), ws[None])  # the preview has usually made them already
        return generator.synthesize(ws[None])

    def save(self, path: Path) -> None:
        assert self.head is not None
        details = {
            "settings": self.head.settings.model_dump(),
            "signature": signature_of(self.generator).model_dump(),
        }
        save_tensors(path, KIND, self.head.state_dict(), details, half=True)

    @classmethod
    def load(cls, path: Path, generator: Generator) -> Self:
        tensors, details = load_tensors(path, KIND)
        fitted_to, given = Signature(**details["signature"]), signature_of(generator)
        if not fitted_to.same_or_tuned(given):
            raise StyleFlowError(f"{path} was fitted to another generator. Run `styleflow fit` on this one.")
        if not fitted_to.same_generator(given):  # the head would hide just what the tuning changed
            return cls(generator)
        head = PreviewHead(HeadSettings(**details["settings"]))
        head.load_state_dict(tensors)
        return cls(generator, head.to(generator.w_avg.device).eval().requires_grad_(False))
