"""Every method's edits of one seed, as the judge sees them."""

import base64
import io
import random
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean

import torch
from torch.nn import functional as F

from styleflow_core.domain.layer_map import Subset
from styleflow_core.editing.baselines import Baseline
from styleflow_core.editing.changes import Change
from styleflow_core.editing.editor import EditOptions, Editor, State
from styleflow_core.editing.tasks import Request, Task
from styleflow_core.evaluation.bench import Bench, View
from styleflow_core.evaluation.matching import Match, match
from styleflow_core.evaluation.records import SEQUENCE, Outcome, Record, Route
from styleflow_core.networks.pictures import to_image
from styleflow_core.networks.signatures import rounded

IN_A_ROW = 3
TRIES = 5
ROUTE_POINTS = 10
THUMBNAIL = 160


class Trial:
    def __init__(self, bench: Bench, tasks: Mapping[str, Task], seed: int, *, illustrated: bool) -> None:
        self.bench, self.seed, self.illustrated = bench, seed, illustrated
        self.start = start = bench.of_seed(seed)
        turns = random.Random(seed)  # so that one edit's direction says nothing of another's
        chosen = {
            title: task.choose(bench.editor, turns.getrandbits(30), start.readings, start.judged)
            for title, task in tasks.items()
        }
        self.changes = {title: change for title, change in chosen.items() if change}
        self.requests = {t: Request.of(bench.editor, c, start.judged) for t, c in self.changes.items()}
        self.steered = {t: Request.of(bench.editor, c, start.readings) for t, c in self.changes.items()}
        first = list(tasks)[:IN_A_ROW]
        self.sequence = first if len(first) > 1 and all(title in self.changes for title in first) else []

    def blank_record(self, job: str) -> Record:
        return Record(
            job=job,
            seed=self.seed,
            changes={title: str(change) for title, change in self.changes.items()},
            features=rounded(self.start.features),
            picture=self._thumbnail(self.start),
        )

    def of_default(self) -> dict[str, Outcome]:
        editor, singles = self.bench.editor, self._default_singles
        pairs = self._pairs(editor, singles)
        orders = self._inconsistencies(pairs)
        outcomes = {
            title: self._outcome([title], view, matched=True).model_copy(
                update=self._errors(title, view) | {"inconsistency": orders.get(title)}
            )
            for title, (_, view) in singles.items()
        }
        if self.sequence:
            state, view = pairs[0]
            for title in self.sequence[2:]:
                state, view = self._edit(editor, state, title)
            outcomes[SEQUENCE] = self._outcome(self.sequence, view, matched=True)
        return outcomes

    def of_baseline(self, baseline: Baseline, *, sequences: bool) -> dict[str, Outcome]:
        singles = {title: self._edit(baseline, self.start.state, title) for title in self.changes}
        orders = self._inconsistencies(self._pairs(baseline, singles)) if sequences else {}
        matches = {title: self._match(baseline, title, view) for title, (_, view) in singles.items()}
        outcomes = {
            title: self._outcome([title], found.view, matched=found.matched).model_copy(
                update=self._errors(title, singles[title][1]) | {"inconsistency": orders.get(title)}
            )
            for title, found in matches.items()
        }
        if sequences and self.sequence:
            ws, seen = self.start.ws, dict(self.start.readings)
            for title in self.sequence:  # each at the strength that matched alone
                ws = baseline.move(ws, seen, self._absolute(title), matches[title].strength)
                seen[self.steered[title].attribute.name] = self.steered[title].goal
            matched = all(matches[title].matched for title in self.sequence)
            outcomes[SEQUENCE] = self._outcome(self.sequence, self.bench.view(ws), matched=matched)
        return outcomes

    def routes(self, baseline: Baseline) -> dict[str, Route]:
        """In W, as the condition moves in a straight line to what was asked."""
        w, shares = self.start.ws[:1], torch.linspace(0, 1, ROUTE_POINTS + 1)[1:].tolist()
        routes = {}
        for title, request in self.steered.items():
            mover = baseline.movers[request.attribute.name]
            way = torch.cat([mover(w, request, Subset(rows=(0,), gain=share)) for share in shares]) - w
            aside = (way - way.new_tensor(shares)[:, None] * way[-1]).norm(dim=1).mean()
            routes[title] = Route(step=rounded(way[-1]), bend=(aside / way[-1].norm().clamp_min(1e-9)).item())
        return routes

    @cached_property
    def _default_singles(self) -> dict[str, tuple[State, View]]:
        return {title: self._edit(self.bench.editor, self.start.state, title) for title in self.changes}

    def _edit(self, method: Editor | Baseline, state: State, title: str) -> tuple[State, View]:
        edited = method.apply(state, self._absolute(title), self.bench.readings_of, EditOptions())
        return edited, self.bench.view(edited.ws)

    def _absolute(self, title: str) -> Change:
        """So that an edit has one goal, wherever it comes in a sequence."""
        change, request = self.changes[title], self.steered[title]
        return Change.of(change.name, request.attribute.value(request.goal)) if change.relative else change

    def _match(self, baseline: Baseline, title: str, unscaled: View) -> Match:
        def attempt(strength: float) -> View:
            if strength == 1:
                return unscaled
            return self.bench.view(
                baseline.move(self.start.ws, self.start.readings, self._absolute(title), strength)
            )

        progress = self.requests[title].coded_progress
        target = progress(self._default_singles[title][1].judged)
        return match(attempt, lambda view: progress(view.judged), target, TRIES)

    def _pairs(
        self, method: Editor | Baseline, singles: Mapping[str, tuple[State, View]]
    ) -> list[tuple[State, View]]:
        """Each edit of the sequence, followed by the next; the last is followed by the first."""
        following = self.sequence[1:] + self.sequence[:1]
        return [self._edit(method, singles[a][0], b) for a, b in zip(self.sequence, following, strict=True)]

    def _inconsistencies(self, pairs: Sequence[tuple[State, View]]) -> dict[str, float]:
        """The paper's score: an attribute when edited first against when edited last, as a share of the change."""
        scores = {}
        for index, title in enumerate(self.sequence):
            request = self.requests[title]
            first, last = (pairs[at][1].judged[request.attribute.name] for at in (index, index - 1))
            scores[title] = request.attribute.distance(first, last) / request.size
        return scores

    def _errors(self, title: str, view: View) -> dict[str, float]:
        return {
            "error": self.requests[title].error(view.judged),
            "own_error": self.steered[title].error(view.readings),
        }

    def _outcome(self, titles: Sequence[str], view: View, *, matched: bool) -> Outcome:
        drifts = [self.requests[title].drifts(view.judged) for title in titles]
        return Outcome(
            delivered=fmean(self.requests[title].delivered(view.judged) for title in titles),
            distance=view.distance(self.start),
            cosine=F.cosine_similarity(view.embedding, self.start.embedding, 0).item(),
            drifts={name: drift for name, drift in drifts[0].items() if all(name in each for each in drifts)},
            matched=matched,
            features=rounded(view.features),
            picture=self._thumbnail(view),
        )

    def _thumbnail(self, view: View) -> str | None:
        if not self.illustrated:
            return None
        image, file = to_image(view.picture), io.BytesIO()
        image.thumbnail((THUMBNAIL, THUMBNAIL))
        image.save(file, "JPEG", quality=85)
        return base64.b64encode(file.getvalue()).decode()
