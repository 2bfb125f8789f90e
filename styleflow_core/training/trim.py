"""Fit a trim by gradient descent through the generator: the same change delivered, with less harm to the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from styleflow_core.domain.attributes import Angle
from styleflow_core.domain.protocols import IdentityMetric
from styleflow_core.editing.editor import Editor
from styleflow_core.editing.trim import KIND, Trim, TrimSettings
from styleflow_core.errors import StyleFlowError
from styleflow_core.flow.normalisation import ConditionalWhitening
from styleflow_core.networks.coding import Readings
from styleflow_core.networks.precision import Sketcher, quick_precision
from styleflow_core.networks.preview import Preview
from styleflow_core.networks.signatures import signature_of
from styleflow_core.projection.latent_prior import LatentPrior
from styleflow_core.projection.perceptual import Perceptual, coarsened
from styleflow_core.storage.tensors import holds
from styleflow_core.training.loop import Schedule, optimise, seeded
from styleflow_core.training.trim_cases import CANDIDATES, Case, Start, choose_case

FIRST_SEED = 4_000_000
COMPONENTS = 160
BATCH = 4
LEARNING_RATE = 3e-3
SATURATED_REACH = 0.9  # the very end of a saturating scale is seldom read
# Identity and looks count as shares of what the flow alone loses, and drift in tolerances.
LOOKS_WEIGHT, DRIFT_WEIGHT, MISS_WEIGHT, SIZE_WEIGHT = 0.25, 0.7, 1.5, 0.1
PRICE_RATE = 0.05


class _Effects(NamedTuple):
    """Of a batch of edits."""

    progress: Tensor
    identity: Tensor
    looks: Tensor
    drift: Tensor
    size: Tensor


@dataclass(frozen=True, eq=False)
class TrimTraining:
    editor: Editor
    preview: Preview
    read: Callable[[Tensor], Readings]
    """With gradients."""
    perceptual: Perceptual
    identity: IdentityMetric | None
    edits: int
    """How many to learn from, for each attribute."""

    def run(self, names: Sequence[str], prior: LatentPrior, output: Path) -> Trim:
        """Attributes that `output` holds already are kept."""
        flow, generator = self.editor.flow, self.preview.generator
        signature = signature_of(generator)
        if not len(flow.examples):
            raise StyleFlowError(
                "This flow does not say what values occur. Use one from `styleflow train flow`."
            )
        if holds(output, KIND):
            trim = Trim.load(output, flow, self.editor.layer_map, signature)
        else:
            kept = min(COMPONENTS, generator.w_dim)
            settings = TrimSettings(
                rows=generator.rows, width=generator.w_dim, components=kept, signature=signature
            )
            trim = Trim(settings, flow, self.editor.layer_map).to(prior.mean.device)
            trim.centre, trim.axes = prior.mean, prior.axes[:, :kept]
            trim.deviations = prior.deviations[:kept]
        for name in names:
            if name not in trim.settings.attributes:
                self._train(trim, name, output)
        return trim.requires_grad_(False)

    def _train(self, trim: Trim, name: str, output: Path) -> None:
        with seeded(0):
            part = trim.add(name, two_ways=name in self.editor.layer_map.falling)
        flow = self.editor.flow
        if isinstance(flow.cnf.first, ConditionalWhitening):
            part.usual = part.unit * flow.cnf.first.slopes[flow.columns[name]] @ trim.axes / trim.deviations
        reach = 1 if flow.codings[name].standardised else SATURATED_REACH

        def effects(indices: range) -> _Effects:
            return self._effects(trim, name, [choose_case(flow, name, self._starts, i) for i in indices])

        with torch.no_grad():
            usual = _Effects(*(each.mean().clamp_min(1e-6) for each in effects(range(-4 * BATCH, 0))))
        # Doing nothing does no harm, so progress earns a price, which rises for as long as edits fall short.
        price = torch.ones((), device=trim.centre.device)
        trained = torch.nn.ModuleList([part])
        trained.register_buffer("price", price)

        def loss_at(step: int) -> Tensor:
            found = effects(range(step * BATCH, (step + 1) * BATCH))
            if not found.progress.requires_grad:
                raise StyleFlowError(f"The labeller gives no gradient for {name}, so it cannot have a trim.")
            looks = found.looks / usual.looks
            identity = found.identity / usual.identity if found.identity.requires_grad else looks
            harm = identity + LOOKS_WEIGHT * looks + DRIFT_WEIGHT * found.drift + SIZE_WEIGHT * found.size
            short = reach - found.progress
            price.add_(PRICE_RATE * short.mean().item())
            return (harm + price * short + MISS_WEIGHT * short.square()).mean()

        optimise(
            trained,
            loss_at,
            Schedule(max(self.edits // BATCH, 1), LEARNING_RATE),
            output=output,
            save=trim.save,
            job={"attribute": name, "fitted_to": trim.fitted_to()},
        )

    def _effects(self, trim: Trim, name: str, cases: Sequence[Case]) -> _Effects:
        flow, coding = self.editor.flow, self.editor.flow.codings[name]
        codes, sizes = zip(*(self._edited(trim, name, case) for case in cases), strict=True)
        pictures = self._sketcher.draw(torch.stack(codes), rough=True).clamp(-1, 1)
        after, embeddings = self._seen(pictures)
        before = {key: pictures.new_tensor([case.start.readings[key] for case in cases]) for key in after}
        asked = coding.step(before[name], pictures.new_tensor([case.goal for case in cases]))
        drifts = torch.zeros(len(cases), device=pictures.device)
        goals = [self.editor.with_implied({name: case.goal}, case.start.readings) for case in cases]
        for key, attribute in flow.attributes.items():
            was, now = before[key], after[key]
            moved = flow.codings[key].step(was, now) if isinstance(attribute, Angle) else now - was
            held = [key not in each for each in goals]
            # Smooth near zero, where a reading is mostly noise.
            drift = F.smooth_l1_loss(moved / attribute.tolerance, torch.zeros_like(moved), reduction="none")
            drifts = drifts + drifts.new_tensor(held) * drift.sum(1) / max(len(flow.attributes) - 1, 1)
        originals = torch.stack([case.start.picture for case in cases]).float()
        maps = zip(
            self.perceptual.compared(coarsened(pictures)),
            self.perceptual.compared(originals),
            strict=True,
        )
        return _Effects(
            (coding.step(before[name], after[name]) * asked).sum(1) / asked.square().sum(1).clamp_min(1e-6),
            (embeddings - torch.stack([case.start.embedding for case in cases])).norm(dim=1),
            torch.cat([(edited - original).flatten(1) for edited, original in maps], 1).norm(dim=1),
            drifts,
            torch.stack(sizes),
        )

    def _edited(self, trim: Trim, name: str, case: Case) -> tuple[Tensor, Tensor]:
        """The code after an edit's first attempt, and the size of the trim's share in it."""
        ws, readings = case.start.ws, case.start.readings
        subset = self.editor.subset(name, len(ws), None, falling=case.goal[0] < readings[name][0])
        start = self.editor.encode(ws, readings)
        end = start.stepped(name, readings[name], case.goal, subset)
        white = trim.whitened(ws, start.conditions[:1], end.conditions[subset.rows[0], None])
        return end.ws + trim.coloured(white), white.square().sum(1).mean()

    @cached_property
    @torch.no_grad()
    def _starts(self) -> list[Start]:
        generator, starts = self.preview.generator, []
        seeds = list(range(FIRST_SEED, FIRST_SEED + max(self.edits // 2, CANDIDATES)))
        w = generator.draw(seeds, 1)
        truncations = torch.linspace(0.6, 0.95, len(w), device=w.device)[:, None]
        for codes in tqdm(generator.broadcast(generator.w_avg.lerp(w, truncations)).split(8), "pictures"):
            pictures = self._sketcher.draw(codes, rough=True).clamp(-1, 1)
            readings, embeddings = self._seen(pictures)
            for index, (ws, small) in enumerate(zip(codes, coarsened(pictures).half(), strict=True)):
                seen = {name: values[index].tolist() for name, values in readings.items()}
                starts.append(Start(ws, small, seen, embeddings[index]))
        return starts

    @cached_property
    def _sketcher(self) -> Sketcher:
        return Sketcher(self.preview)

    def _seen(self, pictures: Tensor) -> tuple[Readings, Tensor]:
        readings = self.read(pictures)
        if self.identity is None:
            return readings, pictures.new_empty(len(pictures), 0)
        with quick_precision(pictures.device):
            return readings, self.identity(pictures).float()
