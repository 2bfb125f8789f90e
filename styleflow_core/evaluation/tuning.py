"""Give a baseline its best direction, rows and gain, by the measures that it will be scored on.

The pictures are not those of the evaluation, and the judge has no part in it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median
from typing import NamedTuple

from styleflow_core.domain.layer_map import Subset
from styleflow_core.editing.baselines import Mover
from styleflow_core.editing.tasks import Request, Task, mean_drift
from styleflow_core.evaluation.bench import Bench, View
from styleflow_core.evaluation.matching import Match, match
from styleflow_core.networks.coding import coding_for

FIRST_SEED = 3_000_000
POOL = 8  # pictures to choose from, for each one that is used
SATURATED_REACH = 0.85  # the very end of a saturating scale is seldom read
SHORTFALL_WEIGHT = 3.0
TRIES = 3

Cases = Sequence[tuple[View, Request]]


class Tuned(NamedTuple):
    mover: Mover
    rising: Subset
    falling: Subset | None


class _Score(NamedTuple):
    gain: float
    shortfall: float
    distance: float
    drift: float


@dataclass(frozen=True, eq=False)
class Tuner:
    bench: Bench
    pictures: int
    """How many edits judge each choice."""

    def tune(self, task: Task, movers: Sequence[Mover], *, search_rows: bool) -> Tuned:
        """Without `search_rows`, the rows are the model's own."""
        subsets: dict[bool, Subset] = {}
        rows, name = self.bench.generator.rows, task.attribute.name
        for falling, cases in self._cases(task).items():
            usual = self.bench.editor.subset(name, rows, None, falling=falling)
            search = _Search(self.bench, cases, usual.rows)
            movers = [min(movers, key=lambda mover: search.cost(mover, usual.rows))] if movers[1:] else movers
            subsets[falling] = search.subset(
                movers[0], search.best_rows(movers[0]) if search_rows else usual.rows
            )
        rising = (
            subsets.get(False)
            or subsets.get(True)
            or self.bench.editor.subset(name, rows, None, falling=False)
        )
        return Tuned(movers[0], rising, subsets.get(True))

    @cached_property
    def _pool(self) -> list[View]:
        return [self.bench.of_seed(FIRST_SEED + index) for index in range(POOL * self.pictures)]

    def _cases(self, task: Task) -> dict[bool, Cases]:
        """By whether they lower the attribute, where that may take other rows than raising it."""
        editor = self.bench.editor
        groups: dict[bool, list[tuple[View, Request]]] = {False: [], True: []}
        for turn, view in enumerate(self._pool):
            if change := task.choose(editor, turn, view.readings):
                request = Request.of(editor, change, view.readings)
                groups[request.is_falling].append((view, request))
        enough = (self.pictures + 1) // 2
        return {falling: cases[: self.pictures] for falling, cases in groups.items() if len(cases) >= enough}


class _Search:
    def __init__(self, bench: Bench, cases: Cases, usual_rows: tuple[int, ...]) -> None:
        self.bench, self.cases, self.usual_rows = bench, cases, usual_rows
        self.reach = 1 if coding_for(cases[0][1].attribute).standardised else SATURATED_REACH
        self.scores: dict[tuple[Mover, tuple[int, ...]], _Score] = {}

    def subset(self, mover: Mover, rows: tuple[int, ...]) -> Subset:
        scored = self.scores.get((mover, rows))
        gain = scored.gain if scored else self._matches(mover, rows)[0]
        return Subset(rows=rows, gain=float(f"{gain / self.reach:.3g}"))

    def best_rows(self, mover: Mover) -> tuple[int, ...]:
        """From the model's rows or all of them, move either end of the span for as long as the cost falls."""
        count = self.bench.generator.rows
        best = min(self.usual_rows, tuple(range(count)), key=lambda rows: self.cost(mover, rows))
        for stride in (2, 1):
            while True:
                moves = ((stride, 0), (-stride, 0), (0, stride), (0, -stride))
                spans = [tuple(range(max(best[0] + a, 0), min(best[-1] + 1 + b, count))) for a, b in moves]
                better = min([best, *filter(None, spans)], key=lambda rows: self.cost(mover, rows))
                if better == best:
                    break
                best = better
        return best

    def cost(self, mover: Mover, rows: tuple[int, ...]) -> float:
        """Lost identity and drift count equally, each against the first choice that was tried."""
        if (mover, rows) not in self.scores:
            self.scores[mover, rows] = self._score(mover, rows)
        score, first = self.scores[mover, rows], next(iter(self.scores.values()))
        harm = (score.distance / max(first.distance, 1e-6) + score.drift / max(first.drift, 0.1)) / 2
        return harm + SHORTFALL_WEIGHT * score.shortfall

    def _score(self, mover: Mover, rows: tuple[int, ...]) -> _Score:
        gain, matches = self._matches(mover, rows)
        each = []
        for (start, request), found in zip(self.cases, matches, strict=True):
            share = max(found.progress / self.reach, 0.05)  # harm is for each unit of change
            shortfall = 0 if found.matched else max(1 - share, 0)
            drift = mean_drift(request.drifts(found.view.readings))
            each.append((shortfall, found.view.distance(start) / share, drift / share))
        return _Score(gain, *map(fmean, zip(*each, strict=True)))

    def _matches(self, mover: Mover, rows: tuple[int, ...]) -> tuple[float, list[Match]]:
        """The median gain that reaches the goal, and each case at its own."""
        known = [score.gain for (tried, _), score in self.scores.items() if tried is mover]
        guess = median(known or [1.0])

        def matched(start: View, request: Request) -> Match:
            return match(
                lambda strength: self.bench.view(
                    mover(start.ws, request, Subset(rows=rows, gain=guess * strength))
                ),
                lambda view: request.coded_progress(view.readings),
                self.reach,
                TRIES if known else 2 * TRIES,
            )

        matches = [matched(*case) for case in self.cases]
        return guess * median(found.strength for found in matches), matches
