"""Measure a layer map: for each attribute, the rows that deliver its change with the least drift, looking real."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import NamedTuple

import torch
from torch import Tensor
from tqdm import tqdm

from styleflow_core.domain.attributes import Angle, Attribute, Categorical, Continuous, Reading, Vector
from styleflow_core.domain.layer_map import LayerMap, Subset
from styleflow_core.editing.correction import Aim, Attempt, land
from styleflow_core.editing.editor import Editor
from styleflow_core.networks.preview import Preview
from styleflow_core.networks.resizing import resize

FIRST_SEED = 2_000_000
POOL = 30  # pictures to choose from, for each one that is used
CHECKS = 3
TURNS = (70, -120, 170, -70, 120, -170)  # degrees; a small turn needs fewer rows than the far side does
# A set of rows costs its change to the picture, as a share of what all rows change, plus these.
SHORTFALL_WEIGHT = 3.0
ATTRIBUTE_DRIFT_WEIGHT = 0.5
BREADTH_WEIGHT = 0.6
STRAIN_WEIGHT = 0.16  # few rows must be pushed hard, which leaves less room for further edits
# Rows that must be driven further than the flow would take them draw a caricature, which readings do not notice.
OVERDRIVE_WEIGHT = 1.2


class _Trial(NamedTuple):
    start: Attempt
    picture: Tensor
    goal: Reading


class _Outcome(NamedTuple):
    delivered: float
    picture_drift: float
    attribute_drift: float
    strain: float
    gain: float


@dataclass(frozen=True)
class LayerSearch:
    editor: Editor
    preview: Preview
    read: Callable[[Tensor], Mapping[str, Reading]]
    pictures: int
    """How many edits judge each set of rows."""

    @torch.no_grad()
    def run(self) -> LayerMap:
        generator, pool = self.preview.generator, []
        seeds = list(range(FIRST_SEED, FIRST_SEED + POOL * self.pictures))
        for ws in tqdm(generator.broadcast(generator.draw(seeds, 0.75)), "pictures", delay=2):
            picture = self.preview(ws[None])
            readings = self.read(picture)
            pool.append((Attempt(self.editor.encode(ws, readings), readings), self._coarse(picture)))
        subsets, falling = {}, {}
        for name, attribute in tqdm(self.editor.flow.attributes.items(), "layer map"):
            subsets[name] = self._narrow(name, self._trials(attribute, pool, 1), name)
            if isinstance(attribute, Continuous) and not attribute.mirror_negates:
                trials = self._trials(attribute, pool, 0)
                # Too few pictures may have a rare attribute to lose. Then the rows that add it must do.
                span = attribute.distance(trials[0].goal, self._goal(attribute, trials[0].goal, 1, 0))
                if all(
                    attribute.distance(trial.start.readings[name], trial.goal) > span / 3 for trial in trials
                ):
                    falling[name] = self._narrow(name, trials, f"{name}, falling")
        return LayerMap(subsets=subsets, falling=falling)

    def _trials(self, attribute: Attribute, pool: Sequence[tuple[Attempt, Tensor]], end: int) -> list[_Trial]:
        """Large changes within the data: towards its low `end` (0) or its high one (1), where it has ends."""
        name, flow = attribute.name, self.editor.flow
        trials = [
            _Trial(start, picture, self._goal(attribute, start.readings[name], end, index))
            for index, (start, picture) in enumerate(pool)
        ]
        distances = [attribute.distance(trial.start.readings[name], trial.goal) for trial in trials]

        def unsuitable(index: int) -> tuple[bool, bool]:
            """Too small a change, or one that the domain's own rules make drag others along."""
            readings = trials[index].start.readings
            implied = self.editor.with_implied({name: trials[index].goal}, readings)
            drags = any(
                flow.attributes[key].distance(readings[key], goal) > 3 * flow.attributes[key].tolerance
                for key, goal in implied.items()
                if key != name
            )
            return distances[index] < 0.4 * max(distances), drags

        return [trials[index] for index in sorted(range(len(trials)), key=unsuitable)[: self.pictures]]

    def _goal(self, attribute: Attribute, now: Reading, end: int, index: int) -> Reading:
        match attribute:
            case Categorical():
                current = attribute.choices.index(str(attribute.value(now)))
                return attribute.target(attribute.choices[current - 1 - index % (attribute.width - 1)], now)
            case Angle():
                return attribute.shifted(TURNS[index % len(TURNS)], now)
            case Vector():
                return attribute.target(list(attribute.presets)[index % len(attribute.presets)], now)
        flow = self.editor.flow
        coding, codes = flow.codings[attribute.name], flow.examples[:, flow.columns[attribute.name]].cpu()
        tail = 0.03 if coding.standardised else 0.005
        return coding.decode(codes.quantile(1 - tail if end else tail, 0, keepdim=True))[0].tolist()

    def _narrow(self, name: str, trials: Sequence[_Trial], title: str) -> Subset:
        """Move either end of the span of rows, in ever smaller steps, for as long as the cost falls."""
        row_count = self.preview.generator.rows
        outcomes: dict[range, _Outcome] = {}

        def outcome(rows: range, gain: float) -> _Outcome:
            if rows not in outcomes:
                each = [self._try(name, trial, Subset(rows=tuple(rows), gain=gain)) for trial in trials]
                delivered, picture, others, strain, gains = zip(*each, strict=True)
                if isinstance(
                    self.editor.flow.attributes[name], Angle
                ):  # a full turn meets its worst views too
                    delivered = tuple(sorted(delivered)[: max(len(each) // 6, 1)])
                gain = min(max(median(gains), 0.5), 2)
                outcomes[rows] = _Outcome(
                    fmean(delivered), max(fmean(picture), 1e-6), fmean(others), fmean(strain), gain
                )
            return outcomes[rows]

        best = range(row_count)
        everything = outcome(best, 1)

        def cost(rows: range) -> float:
            found = outcome(rows, outcomes[best].gain)
            drift = (
                found.picture_drift / everything.picture_drift
                + ATTRIBUTE_DRIFT_WEIGHT * found.attribute_drift
            )
            breadth = BREADTH_WEIGHT * len(rows) / row_count
            unreal = STRAIN_WEIGHT * found.strain + OVERDRIVE_WEIGHT * max(found.gain - 1, 0)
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
        flow, start = self.editor.flow, trial.start
        drawn = {start.encoding.ws: trial.picture}

        def measure(ws: Tensor) -> Mapping[str, Reading]:
            picture = self.preview(ws[None])
            drawn[ws] = self._coarse(picture)
            return self.read(picture)

        end = land(start, {name: Aim(trial.goal, subset, patience=3)}, measure, CHECKS)
        attribute, before = flow.attributes[name], start.readings[name]
        asked = max(attribute.distance(before, trial.goal), attribute.tolerance)
        left = max(attribute.miss(before, end.readings[name], trial.goal) - attribute.tolerance, 0)
        others = [
            min(other.distance(start.readings[key], end.readings[key]) / (4 * other.tolerance), 2)
            for key, other in flow.attributes.items()
            if key != name
        ]
        change = (drawn[end.encoding.ws] - trial.picture).abs().mean().item()
        pushed = (end.encoding.conditions - start.encoding.conditions)[subset.rows[0]].norm()
        exact = self.editor.encode(start.encoding.ws, {**start.readings, name: trial.goal}).conditions
        gain = pushed / (exact - start.encoding.conditions)[0].norm().clamp_min(1e-6)
        return _Outcome(
            max(1 - left / asked, 0), change, fmean(others or [0]), flow.strain(end.encoding.ws), gain.item()
        )

    def _coarse(self, picture: Tensor) -> Tensor:
        return resize(picture, (max(self.preview.size[0] // 4, 1), max(self.preview.size[1] // 4, 1)))
