"""Fit the residual correction by descent through the generator: the same change, with less harm to the rest."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from styleflow_core.domain.protocols import IdentityMetric
from styleflow_core.editing.editor import Editor
from styleflow_core.editing.residual import KIND, Residual, ResidualSettings
from styleflow_core.editing.tasks import Request, Seen, training_request
from styleflow_core.errors import StyleFlowError
from styleflow_core.flow.normalisation import ConditionalWhitening
from styleflow_core.networks.coding import Readings
from styleflow_core.networks.precision import HalfPrecision, quick_precision
from styleflow_core.networks.preview import Preview
from styleflow_core.networks.signatures import signature_of
from styleflow_core.projection.latent_prior import LatentPrior
from styleflow_core.projection.perceptual import Perceptual, coarsened
from styleflow_core.storage.tensors import holds
from styleflow_core.training.loop import Schedule, optimise, seeded

FIRST_SEED = 4_000_000
COMPONENTS = 160
BATCH = 4
LEARNING_RATE = 3e-3
SATURATED_REACH = 0.9  # the very end of a saturating scale is seldom read
# Identity and looks count as shares of what the flow alone loses, and drift in tolerances.
LOOKS_WEIGHT, DRIFT_WEIGHT, MISS_WEIGHT, SIZE_WEIGHT = 0.25, 0.7, 1.5, 0.1
PRICE_RATE = 0.05
CANDIDATES = 40


class Start(NamedTuple):
    ws: Tensor
    picture: Tensor
    readings: Seen
    embedding: Tensor


class Case(NamedTuple):
    start: Start
    request: Request


class _Effects(NamedTuple):
    """Of a batch of edits."""

    progress: Tensor
    identity: Tensor
    looks: Tensor
    drift: Tensor
    size: Tensor


@dataclass(frozen=True, eq=False)
class ResidualTraining:
    editor: Editor
    preview: Preview
    read: Callable[[Tensor], Readings]
    """With gradients."""
    perceptual: Perceptual
    identity: IdentityMetric | None
    edits: int
    """How many to learn from, for each attribute."""

    def run(self, names: Sequence[str], prior: LatentPrior, output: Path) -> Residual:
        """Attributes that `output` holds already are kept."""
        flow, generator = self.editor.flow, self.preview.generator
        signature = signature_of(generator)
        if not len(flow.examples):
            raise StyleFlowError(
                "This flow does not say what values occur. Use one from `styleflow train flow`."
            )
        if holds(output, KIND):
            residual = Residual.load(output, flow, self.editor.layer_map, signature)
        else:
            kept = min(COMPONENTS, generator.w_dim)
            settings = ResidualSettings(
                rows=generator.rows, width=generator.w_dim, components=kept, signature=signature
            )
            residual = Residual(settings, flow, self.editor.layer_map).to(prior.mean.device)
            residual.centre, residual.axes = prior.mean, prior.axes[:, :kept]
            residual.deviations = prior.deviations[:kept]
        for name in names:
            if name not in residual.settings.attributes:
                self._train(residual, name, output)
        return residual.requires_grad_(False)

    def _train(self, residual: Residual, name: str, output: Path) -> None:
        with seeded(0):
            part = residual.add(name, two_ways=name in self.editor.layer_map.falling)
        flow = self.editor.flow
        if isinstance(flow.cnf.first, ConditionalWhitening):
            part.usual = (
                part.unit * flow.cnf.first.slopes[flow.columns[name]] @ residual.axes / residual.deviations
            )
        reach = 1 if flow.codings[name].standardised else SATURATED_REACH

        def effects(indices: range) -> _Effects:
            return self._effects(residual, name, [self._case(name, i) for i in indices])

        with torch.no_grad():
            usual = _Effects(*(each.mean().clamp_min(1e-6) for each in effects(range(-4 * BATCH, 0))))
        # Doing nothing does no harm, so progress earns a price, which rises for as long as edits fall short.
        price = torch.ones((), device=residual.centre.device)
        trained = torch.nn.ModuleList([part])
        trained.register_buffer("price", price)

        def loss_at(step: int) -> Tensor:
            found = effects(range(step * BATCH, (step + 1) * BATCH))
            if not found.progress.requires_grad:
                raise StyleFlowError(
                    f"The attribute function gives no gradient for {name}, so it cannot have a residual."
                )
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
            save=residual.save,
            job={"attribute": name, "fitted_to": residual.fitted_to()},
        )

    def _case(self, name: str, index: int) -> Case:
        """A large change to a random picture: by turns down and up, if some picture has room for that."""
        chance, cases = random.Random(index), []
        for start in chance.sample(self._starts, CANDIDATES):
            if request := training_request(self.editor, name, start.readings, chance.getrandbits(16)):
                cases.append(Case(start, request))
                if not request.attribute.is_one_way or request.is_falling == index % 2:
                    break
        if not cases:
            raise StyleFlowError(
                f"{name} hardly varies in this generator's pictures, so it cannot have a residual."
            )
        return cases[-1]

    def _effects(self, residual: Residual, name: str, cases: Sequence[Case]) -> _Effects:
        flow, coding = self.editor.flow, self.editor.flow.codings[name]
        codes, sizes = zip(*(self._edited(residual, name, case) for case in cases), strict=True)
        pictures = self._halved_preview.draw(torch.stack(codes), render=False).clamp(-1, 1)
        after, embeddings = self._seen(pictures)
        before = {key: pictures.new_tensor([case.start.readings[key] for case in cases]) for key in after}
        drifts = torch.zeros(len(cases), device=pictures.device)
        for key, attribute in flow.attributes.items():
            moved = flow.codings[key].difference(before[key], after[key])
            held = [attribute in case.request.bystanders for case in cases]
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
            coding.progress(
                before[name], after[name], pictures.new_tensor([case.request.goal for case in cases])
            ),
            (embeddings - torch.stack([case.start.embedding for case in cases])).norm(dim=1),
            torch.cat([(edited - original).flatten(1) for edited, original in maps], 1).norm(dim=1),
            drifts,
            torch.stack(sizes),
        )

    def _edited(self, residual: Residual, name: str, case: Case) -> tuple[Tensor, Tensor]:
        """The code after an edit's first attempt, and the size of the residual's share in it."""
        ws, readings = case.start.ws, case.start.readings
        subset = self.editor.subset(name, len(ws), None, falling=case.request.is_falling)
        start = self.editor.encode(ws, readings)
        end = start.stepped(name, readings[name], case.request.goal, subset)
        white = residual.whitened(ws, start.conditions[:1], end.conditions[subset.rows[0], None])
        return end.ws + residual.coloured(white), white.square().sum(1).mean()

    @cached_property
    @torch.no_grad()
    def _starts(self) -> list[Start]:
        generator, starts = self.preview.generator, []
        seeds = list(range(FIRST_SEED, FIRST_SEED + max(self.edits // 2, CANDIDATES)))
        w = generator.draw(seeds, 1)
        truncations = torch.linspace(0.6, 0.95, len(w), device=w.device)[:, None]
        for codes in tqdm(generator.broadcast(generator.w_avg.lerp(w, truncations)).split(8), "pictures"):
            pictures = self._halved_preview.draw(codes, render=False).clamp(-1, 1)
            readings, embeddings = self._seen(pictures)
            for index, (ws, small) in enumerate(zip(codes, coarsened(pictures).half(), strict=True)):
                seen = {name: values[index].tolist() for name, values in readings.items()}
                starts.append(Start(ws, small, seen, embeddings[index]))
        return starts

    @cached_property
    def _halved_preview(self) -> HalfPrecision:
        return HalfPrecision(self.preview)

    def _seen(self, pictures: Tensor) -> tuple[Readings, Tensor]:
        readings = self.read(pictures)
        if self.identity is None:
            return readings, pictures.new_empty(len(pictures), 0)
        with quick_precision(pictures.device):
            return readings, self.identity(pictures).float()
