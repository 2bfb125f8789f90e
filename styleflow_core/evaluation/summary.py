"""From each seed's record to the report."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

import torch
from torch.nn import functional as F

from styleflow_core.editing.methods import DEFAULT
from styleflow_core.editing.tasks import mean_drift
from styleflow_core.evaluation.intervals import fid, mean, rate
from styleflow_core.evaluation.records import SEQUENCE, Outcome, Record
from styleflow_core.evaluation.report import Geometry, Report, Scores, Setting, Verdict

FEWEST = 5  # pictures for a verdict
AT_EQUAL_CHANGE = ("distance", "drift")
MEASURES: dict[str, Callable[[Outcome], float | None]] = {
    "distance": lambda outcome: outcome.distance,
    "drift": lambda outcome: mean_drift(outcome.drifts) if outcome.drifts else None,
    "error": lambda outcome: outcome.error,
    "inconsistency": lambda outcome: outcome.inconsistency,
}


def summarise(
    setting: Setting, records: Sequence[Record], baselines: Sequence[str], ablations: Sequence[str]
) -> Report:
    def table(
        methods: Sequence[str], seeds: Sequence[Record], edits: Sequence[str]
    ) -> dict[str, dict[str, Scores]]:
        return {
            method: {
                edit: _scores(cases, setting.identity_threshold)
                for edit in edits
                if len(cases := [(r, r.outcomes[method][edit]) for r in seeds if edit in r.outcomes[method]])
                > 1
            }
            for method in methods
        }

    edits = [*setting.edits, SEQUENCE]
    ablated = [record for record in records if ablations and record.outcomes.keys() >= {*ablations}]
    flows = [
        method for method in (*ablations, *baselines) if any(method in record.routes for record in records)
    ]
    return Report(
        setting=setting,
        methods=table([DEFAULT, *baselines], records, edits),
        verdicts=tuple(
            verdict
            for edit in edits
            for baseline in baselines
            for verdict in _verdicts(records, edit, baseline)
        ),
        ablations=table([DEFAULT, *ablations], ablated, edits[:-1]) if ablated else {},
        geometry={method: dict(_geometries(records, method, edits)) for method in flows},
    )


def _scores(cases: Sequence[tuple[Record, Outcome]], threshold: float | None) -> Scores:
    outcomes = [outcome for _, outcome in cases]
    measures = MEASURES | {"own_error": lambda outcome: outcome.own_error}
    bystanders = dict.fromkeys(name for outcome in outcomes for name in outcome.drifts)
    return Scores(
        count=len(outcomes),
        matched=rate([outcome.matched for outcome in outcomes]),
        delivered=mean([outcome.delivered for outcome in outcomes]),
        cosine=mean([outcome.cosine for outcome in outcomes]),
        same=rate([outcome.distance < threshold for outcome in outcomes]) if threshold else None,
        drifts={name: fmean(o.drifts[name] for o in outcomes if name in o.drifts) for name in bystanders},
        fid=fid(*(torch.tensor([each.features for each in side]) for side in zip(*cases, strict=True))),
        **{name: mean([x for x in map(of, outcomes) if x is not None]) for name, of in measures.items()},
    )


def _verdicts(records: Sequence[Record], edit: str, baseline: str) -> Iterator[Verdict]:
    both = [
        (r.outcomes[DEFAULT][edit], r.outcomes[baseline][edit])
        for r in records
        if edit in r.outcomes[baseline]
    ]
    for measure, of in MEASURES.items():
        fair = [(of(a), of(b)) for a, b in both if b.matched or measure not in AT_EQUAL_CHANGE]
        pairs = [(ours, theirs) for ours, theirs in fair if ours is not None and theirs is not None]
        if len(pairs) >= FEWEST and (difference := mean([ours - theirs for ours, theirs in pairs])):
            yield Verdict(
                edit=edit,
                measure=measure,  # type: ignore[arg-type]
                rival=baseline,
                count=len(pairs),
                ours=fmean(pair[0] for pair in pairs),
                theirs=fmean(pair[1] for pair in pairs),
                difference=difference,
                outcome="win" if difference.high < 0 else "loss" if difference.low > 0 else "tie",
            )


def _geometries(
    records: Sequence[Record], method: str, edits: Sequence[str]
) -> Iterator[tuple[str, Geometry]]:
    for edit in edits:
        cases = [
            (r.changes[edit], r.routes[method][edit]) for r in records if edit in r.routes.get(method, {})
        ]
        if not cases:
            continue
        steps = torch.tensor([route.step for _, route in cases])
        angles = (F.normalize(steps) @ F.normalize(steps).T).clamp(-1, 1).acos().rad2deg()
        # Only the same change to two pictures is compared.
        alike = torch.tensor([[a == b for b, _ in cases] for a, _ in cases]).fill_diagonal_(False)
        each = [row[chosen].mean().item() for row, chosen in zip(angles, alike, strict=True) if chosen.any()]
        geometry = Geometry(
            length=mean(steps.norm(dim=1).tolist()),
            angle=mean(each),
            widest_angle=(angles * alike).max().item(),
            bend=mean([route.bend for _, route in cases]),
        )
        yield edit, geometry
