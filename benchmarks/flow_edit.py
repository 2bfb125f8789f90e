"""The flow's part of an edit, against the paper's procedure: every row, Dormand–Prince at 1e-5, with the trace."""

from collections import defaultdict
from functools import partial
from statistics import fmean, median

import torch
import typer
from timing import timed
from torch import Tensor

import styleflow_core as styleflow
from styleflow_core.domain.attributes import Reading
from styleflow_core.editing.baselines import Through
from styleflow_core.editing.changes import Change
from styleflow_core.editing.editor import Editor
from styleflow_core.editing.methods import PUBLISHED
from styleflow_core.editing.tasks import Request
from styleflow_core.evaluation.baseline_fitting import files_of
from styleflow_core.flow.cnf import ConditionalFlow, Solver
from styleflow_core.models.baselines import baselines_folder

CHANGES = ("yaw+=20", "age+=25", "smile=0", "light=left", "glasses=1")


def conditions(editor: Editor, ws: Tensor, request: Request, gain: float) -> tuple[Tensor, Tensor]:
    """Before and after, for every row."""
    name, before = request.attribute.name, editor.encode(ws, request.start).conditions
    asked: dict[str, Reading] = {**request.start, name: request.goal}
    return before, before.lerp(editor.encode(ws, asked).conditions, gain)


def as_published(cnf: ConditionalFlow, ws: Tensor, before: Tensor, after: Tensor) -> Tensor:
    a, b = cnf.standardise(before), cnf.standardise(after)
    noise = cnf.integrate_with_trace(cnf.first(ws, a), a, 0, 1, 1, Solver())[0]
    return cnf.first.inverse(cnf.integrate_with_trace(noise, b, 1, 0, 1, Solver())[0], b)


@torch.no_grad()
def main(pictures: int = 4) -> None:
    faces = styleflow.load("faces", device="cpu")
    editor, tight = faces.parts.editor, Solver(tolerance=1e-7)
    flows = {"our flow": editor}
    flows["a likelihood flow"] = Through.load(
        files_of(baselines_folder(faces.parts), PUBLISHED)[1], editor
    ).editor
    times, errors = defaultdict(list), []
    for seed in range(pictures):
        state = faces.from_seed(seed).state.latent_state
        for text in CHANGES:
            request = Request.of(editor, Change.parse(text), state.readings)
            if request.size <= request.attribute.tolerance:
                continue
            subset = editor.subset(request.attribute.name, len(state.ws), None, falling=False)
            seconds, edited = timed(partial(Through(editor), state.ws, request, subset))
            times["ours"].append(seconds)
            for title, each in flows.items():
                ends = conditions(each, state.ws, request, subset.gain)
                times[title].append(timed(partial(as_published, each.flow.cnf, state.ws, *ends))[0])
            before, after = conditions(editor, state.ws[:1], request, subset.gain)
            exact = editor.flow.cnf.from_noise(
                editor.flow.cnf.to_noise(state.ws[:1], before, tight), after, tight
            )
            errors.append(((edited[subset.rows[0]] - exact).norm() / (exact - state.ws[0]).norm()).item())
    ours = median(times["ours"])
    print(
        f"ours: {1000 * ours:.1f} ms; {fmean(errors):.2%} from the converged edit, {max(errors):.2%} at most"
    )
    for title in flows:
        theirs = median(times[title])
        print(f"the paper's procedure on {title}: {1000 * theirs:.0f} ms, {theirs / ours:.0f} times as long")


if __name__ == "__main__":
    typer.run(main)
