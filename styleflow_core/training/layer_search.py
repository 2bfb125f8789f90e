"""Measure a layer map: for each attribute, the rows that deliver its change with the least drift."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

import torch
from torch import Tensor
from tqdm import tqdm

from styleflow_core.domain.attributes import Angle, Attribute, Categorical, Reading, Vector
from styleflow_core.domain.layer_map import Subset
from styleflow_core.editing.correction import Attempt, land
from styleflow_core.editing.editor import Editor
from styleflow_core.networks.preview import Preview
from styleflow_core.networks.resizing import resize

FIRST_SEED = 2_000_000
CHECKS = 3
SHORTFALL_WEIGHT = 3.0
ATTRIBUTE_DRIFT_WEIGHT = 0.5

Read = Callable[[Tensor], Mapping[str, Reading]]
"""From one picture to its readings."""


@dataclass(frozen=True)
class _Trial:
    start: Attempt
    picture: Tensor
    goals: Mapping[str, Reading]


@dataclass(frozen=True)
class _Outcome:
    delivered: float
    picture_drift: float
    attribute_drift: float
    gain: float


@torch.no_grad()
def search_subsets(
    editor: Editor, preview: Preview, read: Read, pictures: int
) -> Iterator[tuple[str, Subset, str]]:
    """Each attribute's name, its subset, and a line on how that did. `pictures` edits judge each candidate."""
    generator = preview.generator
    codes = generator.broadcast(generator.draw(list(range(FIRST_SEED, FIRST_SEED + 4 * pictures)), 0.7))
    drawn = preview(codes).split(1)
    readings = [read(picture) for picture in drawn]
    starts = [
        Attempt(editor.encode(ws, reading), reading) for ws, reading in zip(codes, readings, strict=True)
    ]
    for name, attribute in tqdm(editor.flow.attributes.items(), "layer map"):
        trials = [
            _Trial(start, picture, {name: _far_goal(editor, attribute, start.readings[name], index)})
            for index, (start, picture) in enumerate(zip(starts, drawn, strict=True))
        ]
        # An edit that drags other attributes along by the domain's own rules says little about drift.
        trials.sort(key=lambda trial: _drags_others(editor, trial))
        yield name, *_search(editor, name, trials[:pictures], preview, read)


def _search(
    editor: Editor, name: str, trials: Sequence[_Trial], preview: Preview, read: Read
) -> tuple[Subset, str]:
    """Narrow the span of rows from either end, in ever smaller steps, for as long as the cost falls."""
    row_count = preview.generator.rows
    outcomes: dict[range, _Outcome] = {}

    def outcome(rows: range, gain: float) -> _Outcome:
        if rows not in outcomes:
            each = [
                _try(editor, name, trial, Subset(rows=tuple(rows), gain=gain), preview, read)
                for trial in trials
            ]
            *means, gains = zip(*(vars(one).values() for one in each), strict=True)
            outcomes[rows] = _Outcome(*map(fmean, means), gain=min(max(median(gains), 0.5), 3))  # type: ignore[misc]
        return outcomes[rows]

    best = range(row_count)
    everything = outcome(best, 1)

    def cost(rows: range) -> float:
        found = outcome(rows, outcomes[best].gain)
        drift = (
            found.picture_drift / max(everything.picture_drift, 1e-6)
            + ATTRIBUTE_DRIFT_WEIGHT * found.attribute_drift
        )
        return SHORTFALL_WEIGHT * (1 - found.delivered) + drift / max(found.delivered, 0.05)

    for stride in sorted({max(row_count // 3, 1), 2, 1}, reverse=True):
        while True:
            moves = [(stride, 0), (0, -stride)] + [(-1, 0), (0, 1)] * (stride == 1)
            spans = [range(max(best.start + a, 0), min(best.stop + b, row_count)) for a, b in moves]
            better = min([best, *filter(None, spans)], key=cost)
            if better == best:
                break
            best = better
    found = outcomes[best]
    report = (
        f"rows {best[0]}-{best[-1]} deliver {found.delivered:.0%} and change the picture "
        f"{found.picture_drift / max(everything.picture_drift, 1e-6):.0%} as much as all rows, "
        f"which deliver {everything.delivered:.0%}"
    )
    return Subset(rows=tuple(best), gain=round(found.gain, 2)), report


def _try(editor: Editor, name: str, trial: _Trial, subset: Subset, preview: Preview, read: Read) -> _Outcome:
    flow, start = editor.flow, trial.start
    seen = {id(start.readings): trial.picture}

    def measure(ws: Tensor) -> Mapping[str, Reading]:
        picture = preview(ws[None])
        kept.append(read(picture))
        seen[id(kept[-1])] = picture
        return kept[-1]

    kept: list[Mapping[str, Reading]] = []
    end = land(start, trial.goals, {}, {name: subset}, measure, CHECKS)
    attribute, goal = flow.attributes[name], trial.goals[name]
    asked = max(attribute.distance(start.readings[name], goal), attribute.tolerance)
    left = max(attribute.distance(end.readings[name], goal) - attribute.tolerance, 0)
    others = [
        min(other.distance(start.readings[key], end.readings[key]) / (4 * other.tolerance), 2)
        for key, other in flow.attributes.items()
        if key != name
    ]
    change = resize(seen[id(end.readings)] - trial.picture, (preview.size[0] // 4, preview.size[1] // 4))
    pushed = (end.encoding.conditions - start.encoding.conditions)[subset.rows[0]].norm()
    needed = (
        editor.encode(start.encoding.ws, {**start.readings, name: goal}).conditions
        - start.encoding.conditions
    )[0]
    gain = (pushed / needed.norm().clamp_min(1e-6)).item()
    return _Outcome(max(1 - left / asked, 0), change.abs().mean().item(), fmean(others or [0]), gain)


def _far_goal(editor: Editor, attribute: Attribute, now: Reading, index: int) -> Reading:
    """A large change that is still within the data."""
    match attribute:
        case Categorical():
            current = attribute.choices.index(str(attribute.value(now)))
            return attribute.target(attribute.choices[current - 1 - index % (attribute.width - 1)], now)
        case Angle():
            return attribute.shifted(40 * (-1) ** index, now)
        case Vector():
            return attribute.target(list(attribute.presets)[index % len(attribute.presets)], now)
    flow = editor.flow
    codes = flow.examples[:, flow.columns[attribute.name]]
    ends = flow.codings[attribute.name].decode(codes.cpu().quantile(torch.tensor([0.005, 0.995]), 0)).tolist()
    return max(ends, key=lambda end: attribute.distance(now, end))


def _drags_others(editor: Editor, trial: _Trial) -> bool:
    readings, attributes = trial.start.readings, editor.flow.attributes
    return any(
        attributes[name].distance(readings[name], goal) > 2 * attributes[name].tolerance
        for name, goal in editor.with_implied(trial.goals, readings).items()
        if name not in trial.goals
    )
