"""Measure a layer map: for each attribute, the rows that deliver its change with the least drift, looking real."""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import NamedTuple

import torch
from torch import Tensor
from tqdm import tqdm

from styleflow_core.domain.attributes import Reading
from styleflow_core.domain.layer_map import LayerMap, Subset
from styleflow_core.editing.correction import Aim, Attempt, land
from styleflow_core.editing.editor import Editor
from styleflow_core.editing.tasks import Request, training_request
from styleflow_core.networks.preview import Preview
from styleflow_core.networks.resizing import resize

FIRST_SEED = 2_000_000
POOL = 30  # pictures to choose from, for each one that is used
CHECKS = 3
# A set of rows costs its change to the picture, as a share of what all rows change, plus these.
SHORTFALL_WEIGHT = 3.0
ATTRIBUTE_DRIFT_WEIGHT = 0.5
BREADTH_WEIGHT = 0.6
MAHALANOBIS_WEIGHT = 0.16  # few rows must be pushed hard, which leaves less room for further edits
# Rows that must be driven further than the flow would take them draw a caricature, which readings do not notice.
OVERDRIVE_WEIGHT = 1.2


class _Trial(NamedTuple):
    start: Attempt
    picture: Tensor
    request: Request


class _Outcome(NamedTuple):
    delivered: float
    """Of the hardest third of the trials."""
    mean_delivered: float
    picture_drift: float
    attribute_drift: float
    mahalanobis: float
    gain: float


@dataclass(frozen=True)
class LayerSearch:
    editor: Editor
    preview: Preview
    read: Callable[[Tensor], Mapping[str, Reading]]
    pictures: int
    """How many edits judge each set of rows."""

    @torch.no_grad()
    def run(self, names: Sequence[str] = ()) -> LayerMap:
        """For the named attributes, or else all of the flow's."""
        generator, pool = self.preview.generator, []
        seeds = list(range(FIRST_SEED, FIRST_SEED + POOL * self.pictures))
        for ws in tqdm(generator.broadcast(generator.draw(seeds, 0.75)), "pictures", delay=2):
            picture = self.preview(ws[None])
            readings = self.read(picture)
            pool.append((Attempt(self.editor.encode(ws, readings), readings), self._coarse(picture)))
        subsets, falling = {}, {}
        for name in tqdm(names or self.editor.flow.attributes, "layer map"):
            trials = self._trials(name, pool)
            lowering = [trial for trial in trials if trial.request.is_falling][: self.pictures]
            raising = [trial for trial in trials if not trial.request.is_falling][: self.pictures]
            if raising or lowering:
                subsets[name] = self._narrow(name, raising or lowering, name)
            else:
                tqdm.write(f"{name}: it varies too little to measure, so it keeps all rows", sys.stderr)
                subsets[name] = Subset(rows=tuple(range(generator.rows)))
            # Too few pictures may have a rare attribute to lose. Then the rows that add it must do.
            if raising and len(lowering) == self.pictures:
                falling[name] = self._narrow(name, lowering, f"{name}, falling")
        return LayerMap(subsets=subsets, falling=falling)

    def _trials(self, name: str, pool: Sequence[tuple[Attempt, Tensor]]) -> list[_Trial]:
        """Last come the changes that the domain's own rules make drag others along."""
        requests = (
            training_request(self.editor, name, start.readings, turn) for turn, (start, _) in enumerate(pool)
        )
        trials = [_Trial(*each, request) for each, request in zip(pool, requests, strict=True) if request]

        def drags(trial: _Trial) -> bool:
            readings, attributes = trial.start.readings, self.editor.flow.attributes
            implied = self.editor.with_implied({name: trial.request.goal}, readings)
            return any(
                attributes[key].distance(readings[key], goal) > 3 * attributes[key].tolerance
                for key, goal in implied.items()
                if key != name
            )

        return sorted(trials, key=drags)

    def _narrow(self, name: str, trials: Sequence[_Trial], title: str) -> Subset:
        """Move either end of the span of rows, in ever smaller steps, for as long as the cost falls."""
        row_count = self.preview.generator.rows
        outcomes: dict[range, _Outcome] = {}

        def outcome(rows: range, gain: float) -> _Outcome:
            if rows not in outcomes:
                each = [self._try(name, trial, Subset(rows=tuple(rows), gain=gain)) for trial in trials]
                delivered, _, picture, others, mahalanobis, gains = zip(*each, strict=True)
                # Rows must serve the harder edits too, such as a turn to the far side.
                hardest = sorted(delivered)[: max(len(each) // 3, 1)]
                gain = min(max(median(gains), 0.5), 2)
                outcomes[rows] = _Outcome(
                    fmean(hardest),
                    fmean(delivered),
                    max(fmean(picture), 1e-6),
                    fmean(others),
                    fmean(mahalanobis),
                    gain,
                )
            return outcomes[rows]

        best = range(row_count)
        everything = outcome(best, 1)

        def cost(rows: range) -> float:
            found = outcome(rows, outcomes[best].gain)
            # If the hardest edit fails with any rows, those that do nothing would cost least.
            if found.mean_delivered < everything.mean_delivered / 2:
                return math.inf
            drift = (
                found.picture_drift / everything.picture_drift
                + ATTRIBUTE_DRIFT_WEIGHT * found.attribute_drift
            )
            breadth = BREADTH_WEIGHT * len(rows) / row_count
            unreal = MAHALANOBIS_WEIGHT * found.mahalanobis + OVERDRIVE_WEIGHT * max(found.gain - 1, 0)
            shortfall = SHORTFALL_WEIGHT * (1 - found.delivered)
            return shortfall + drift / max(found.delivered, 0.05) + breadth + unreal

        for stride in sorted({max(row_count // 3, 1), 2, 1}, reverse=True):
            while True:
                moves = [(stride, 0), (0, -stride), (0, -2 * stride)] + [(-1, 0), (0, 1)] * (stride == 1)
                spans = [range(max(best.start + a, 0), min(best.stop + b, row_count)) for a, b in moves]
                better = min([best, *filter(None, spans)], key=cost)
                if better == best:
                    break
                best = better
        found = outcomes[best]
        tqdm.write(
            f"{title}: rows {best[0]}-{best[-1]} deliver {found.delivered:.0%} (all rows: {everything.delivered:.0%})"
            f" with {found.picture_drift / everything.picture_drift:.0%} of the change to the picture",
            sys.stderr,
        )
        return Subset(rows=tuple(best), gain=round(found.gain, 2))

    def _try(self, name: str, trial: _Trial, subset: Subset) -> _Outcome:
        flow, start, request = self.editor.flow, trial.start, trial.request
        drawn = {start.encoding.ws: trial.picture}

        def measure(ws: Tensor) -> Mapping[str, Reading]:
            picture = self.preview(ws[None])
            drawn[ws] = self._coarse(picture)
            return self.read(picture)

        end = land(start, {name: Aim(request.goal, subset, patience=3)}, measure, CHECKS)
        delivered = max(
            1 - max(request.error(end.readings) - request.attribute.tolerance / request.size, 0), 0
        )
        others = [min(drift / 4, 2) for drift in request.drifts(end.readings).values()]
        change = (drawn[end.encoding.ws] - trial.picture).abs().mean().item()
        pushed = (end.encoding.conditions - start.encoding.conditions)[subset.rows[0]].norm()
        exact = self.editor.encode(start.encoding.ws, {**start.readings, name: request.goal}).conditions
        gain = pushed / (exact - start.encoding.conditions)[0].norm().clamp_min(1e-6)
        return _Outcome(
            delivered, delivered, change, fmean(others or [0]), flow.mahalanobis(end.encoding.ws), gain.item()
        )

    def _coarse(self, picture: Tensor) -> Tensor:
        return resize(picture, (max(self.preview.size[0] // 4, 1), max(self.preview.size[1] // 4, 1)))
